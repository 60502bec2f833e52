// The numbers by which laws are compared.
#pragma once

#include <monge/core/interval.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/inference/thinning.hpp>
#include <monge/measure/concepts.hpp>

#include <algorithm>
#include <vector>

namespace monge::detail {

/// The mean of Q - `origin` over a range of levels: exact for a law of straight pieces, and
/// otherwise by the midpoint rule.
template <class Real, Measure M>
[[nodiscard]] Real mean_quantile(const M& m, const interval<Real>& range, const Real& origin) {
  Real sum = 0;
  if constexpr (PiecewiseLinearMeasure<M>) {
    for (index_t i = locate(m, range.lower).piece; i < m.size(); ++i) {
      const interval<Real> piece{Real(start_level(m, i)), Real(m.level(i))};
      if (piece.lower >= range.upper) break;
      const interval<Real> part{std::max(piece.lower, range.lower),
                                std::min(piece.upper, range.upper)};
      if (!(part.width() > 0)) continue;
      const interval<Real> values{Real(m.lower(i)) - origin, Real(m.upper(i)) - origin};
      sum += part.width() * values.from_unit(piece.to_unit(part.from_unit(Real(0.5))));
    }
    return sum / range.width();
  } else {
    constexpr int points = 256;
    for (int k = 0; k < points; ++k) {
      sum += Real(quantile(m, scalar_t<M>(range.from_unit(Real(k + 0.5) / points)))) - origin;
    }
    return sum / points;
  }
}

/// What is compared of each law: its quantiles at `levels`, its mean, its spread, and its quantiles
/// less its mean. The last two let a change of shape be seen where units also shift at random.
template <class Real, Measure M>
[[nodiscard]] vector<Real> law_profile(const M& m, const vector<Real>& levels,
                                       const interval<Real>& known) {
  const Real middle = known.from_unit(Real(0.5));
  const Real median(quantile(m, scalar_t<M>(middle)));
  const Real below = mean_quantile(m, {known.lower, middle}, median);
  const Real above = mean_quantile(m, {middle, known.upper}, median);
  const Real mean = median + (above + below) / 2;
  const vector<Real> curve = quantiles(m, levels).template cast<Real>();
  vector<Real> profile(2 * levels.size() + 2);
  profile << curve, mean, (above - below) / 2, curve.array() - mean;
  return profile;
}

/// The sizes of those four parts.
[[nodiscard]] inline std::vector<index_t> profile_families(index_t levels) {
  return {levels, 1, 1, levels};
}

/// The profile of `size` of a law's draws, or of all if `size` is 0. `total` is the number of draws
/// that its masses count, or 0 if they are not counts.
template <class Real, Measure M>
[[nodiscard]] vector<Real> thinned_profile(random_engine& rng, const M& m, index_t total,
                                           index_t size, const vector<Real>& levels,
                                           const interval<Real>& known) {
  if (size == 0 || (total > 0 && size >= total)) return law_profile(m, levels, known);
  return law_profile(total > 0 ? thinned_table(rng, m, total, size) : thinned(rng, m, size), levels,
                     known);
}

}  // namespace monge::detail
