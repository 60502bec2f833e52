// Random parts of samples. The bias of a sample's quantiles depends on its size.
#pragma once

#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/half_samples.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/empirical.hpp>

#include <vector>

namespace monge::detail {

/// The number of draws that a law consists of, or 0 if it is no sample. Weighted values among which
/// one weighs ten times the average, as the dry days in a table of counts, are a table of the law:
/// no part of them stands for the whole.
template <Measure M>
[[nodiscard]] index_t draw_count(const M& m) {
  if constexpr (is_empirical<M>) {
    constexpr int heaviest = 10;
    if (m.has_equal_weights()) return m.size();
    if (is_sample(m) && m.weights().maxCoeff() * double(m.size()) < heaviest) return m.size();
  }
  return 0;
}

/// `count` of a sample's values with their weights, at random and without replacement. Any other
/// law, and a sample of no more values, is returned whole, as is every law if `count` is 0.
template <Measure M>
[[nodiscard]] M thinned(random_engine& rng, const M& m, index_t count) {
  if constexpr (is_empirical<M>) {
    if (count > 0 && count < draw_count(m)) {
      std::vector<index_t> kept;
      for (index_t i = 0; std::ssize(kept) < count; ++i) {
        if (draw_index(rng, m.size() - i) < count - std::ssize(kept)) kept.push_back(i);
      }
      const vector<scalar_t<M>> values = m.values()(kept);
      if (m.has_equal_weights()) return M(values);
      return M(values, vector<accumulator_t<scalar_t<M>>>(m.weights()(kept)));
    }
  }
  return m;
}

}  // namespace monge::detail
