// What a pair of samples says about its own sampling noise.
#pragma once

#include <monge/core/dense.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/empirical.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>

namespace monge::detail {

/// Whether a law looks like draws. Weighted values that are evenly spread, such as ages with counts
/// of deaths, are a table of the law itself: between draws, most gaps differ much from the last.
template <class Real>
[[nodiscard]] bool is_sample(const empirical_measure<Real>& m) {
  using std::abs;
  if (m.has_equal_weights()) return m.size() > 1;
  index_t regular = 0;
  for (index_t i = 2; i < m.size(); ++i) {
    const Real gap = m.lower(i) - m.lower(i - 1);
    regular += abs(gap - (m.lower(i - 1) - m.lower(i - 2))) < gap / 4 ? 1 : 0;
  }
  return m.size() >= 8 && 2 * regular < m.size() - 2;
}

template <class M>
struct halved {
  std::array<M, 2> halves;
  accumulator_t<scalar_t<M>> first_share;  ///< Of the mass.
};

/// A sample split at random into two of half the size, by selection sampling, which keeps both
/// sorted.
template <class Real>
[[nodiscard]] halved<empirical_measure<Real>> random_halves(random_engine& rng,
                                                            const empirical_measure<Real>& m) {
  using Wide = accumulator_t<Real>;
  if (!is_sample(m)) return {{m, m}, Wide(0.5)};
  const index_t half = m.size() / 2;
  const index_t rest = m.size() - half;
  const bool weighted = !m.has_equal_weights();
  std::array<vector<Real>, 2> values{vector<Real>(half), vector<Real>(rest)};
  std::array<vector<Wide>, 2> masses{vector<Wide>(weighted ? half : 0),
                                     vector<Wide>(weighted ? rest : 0)};
  const std::span<const Real> all = as_span(m.values());
  random_engine own = rng;  // A local copy can stay in registers.
  for (index_t i = 0, taken = 0; i < std::ssize(all); ++i) {
    // Only a whole-number comparison depends on the last choice.
    const auto drawn = static_cast<index_t>(draw_uniform(own) * double(std::ssize(all) - i));
    const index_t side = drawn < half - taken ? 0 : 1;
    const index_t place = taken + side * (i - 2 * taken);  // `taken`, or else i - taken.
    values[side].data()[place] = all[i];
    if (weighted) masses[side].data()[place] = m.level(i) - start_level(m, i);
    taken += 1 - side;
  }
  rng = own;
  using law = empirical_measure<Real>;
  if (!weighted) {
    return {{law(std::move(values[0])), law(std::move(values[1]))}, Wide(half) / Wide(m.size())};
  }
  if (sum(masses[0]) == 0 || sum(masses[1]) == 0) return {{m, m}, Wide(0.5)};
  return {{law(values[0], masses[0]), law(values[1], masses[1])}, sum(masses[0])};
}

/// Adds a sample to a histogram with even bins over `domain`.
template <class Real, class Wide>
void add_to_histogram(std::span<Wide> bins, const interval<Wide>& domain,
                      const empirical_measure<Real>& m, const Wide& weight) {
  const Wide per_unit = Wide(bins.size()) / domain.width();
  const Wide each = weight / Wide(m.size());
  for (index_t i = 0; i < m.size(); ++i) {
    const auto bin = static_cast<index_t>((Wide(m.lower(i)) - domain.lower) * per_unit);
    bins[std::clamp<index_t>(bin, 0, std::ssize(bins) - 1)] +=
        m.has_equal_weights() ? each : Wide(weight * Wide(m.level(i) - start_level(m, i)));
  }
}

}  // namespace monge::detail
