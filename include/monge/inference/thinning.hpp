// Random parts of samples. The bias of a sample's quantiles depends on its size.
#pragma once

#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/sampling_blur.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/empirical.hpp>
#include <monge/measure/piecewise.hpp>

#include <concepts>
#include <unordered_set>
#include <utility>
#include <vector>

namespace monge::detail {

/// The bias of m draws is like a shift of 1 / (2 m) in level, which past so many is under 1% of the
/// step between per cents. Thinning a table costs time for every draw, so larger ones are left
/// alone.
inline constexpr index_t most_counted = 5000;

/// The number of values in a sample, or 0 if the law is not known to be one. Weighted values among
/// which one weighs ten times the average, as the dry days in a table of counts, are none: no part
/// of them stands for the whole.
template <Measure M>
[[nodiscard]] index_t sample_size(const M& m) {
  if constexpr (is_empirical<M>) {
    constexpr int heaviest = 10;
    if (m.has_equal_weights()) return m.size();
    if (is_finite(draw_count(m)) && m.weights().maxCoeff() * double(m.size()) < heaviest)
      return m.size();
  }
  return 0;
}

/// `count` of a sample's values, at random and without replacement. Any other law, and a sample of
/// no more values, is returned whole, as is every law if `count` is 0.
template <Measure M>
[[nodiscard]] M thinned(random_engine& rng, const M& m, index_t count) {
  if constexpr (is_empirical<M>) {
    if (count > 0 && count < sample_size(m)) {
      const std::vector<index_t> kept = random_subset(rng, m.size(), count);
      const vector<scalar_t<M>> values = m.values()(kept);
      if (m.has_equal_weights()) return M(values);
      return M(values, vector<accumulator_t<scalar_t<M>>>(m.weights()(kept)));
    }
  }
  return m;
}

/// The same for `total` draws that were counted by value or in bins: the table that `count` of them
/// would have given. Floyd's selection takes no longer for a large `total`.
template <Measure M>
[[nodiscard]] M thinned_table(random_engine& rng, const M& m, index_t total, index_t count) {
  using Real = scalar_t<M>;
  if constexpr (is_empirical<M> || std::same_as<M, piecewise_measure<Real>>) {
    vector<Real> counts = vector<Real>::Zero(m.size());
    std::unordered_set<index_t> taken;
    for (index_t last = total - count; last < total; ++last) {
      index_t rank = draw_index(rng, last + 1);
      if (!taken.insert(rank).second) taken.insert(rank = last);
      counts[locate(m, (double(rank) + 0.5) / double(total)).piece] += 1;
    }
    const auto each = [&](auto end) -> vector<Real> {
      return vector<Real>::NullaryExpr(m.size(), end);
    };
    const vector<Real> lower = each([&](index_t i) { return m.lower(i); });
    if constexpr (is_empirical<M>) {
      return M(lower, counts);
    } else {
      return histogram(lower, each([&](index_t i) { return m.upper(i); }), counts);
    }
  } else {
    reject("change_options", "counts go only with an empirical_measure or a piecewise_measure");
  }
}

}  // namespace monge::detail
