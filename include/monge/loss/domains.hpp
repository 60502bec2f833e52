// The domains that the data span.
#pragma once

#include <monge/basis/map_space.hpp>
#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/level_weights.hpp>
#include <monge/measure/concepts.hpp>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <vector>

namespace monge {

namespace detail {

/// The indices of the laws that count: those without a weight of zero.
[[nodiscard, gnu::noinline]] inline std::vector<index_t> weighted_indices(
    std::string_view name, std::size_t count, const std::vector<double>& weights) {
  if (count == 0) reject("domain_of", name, " is empty");
  if (!weights.empty()) check_size("domain_of", "weights", weights.size(), count);
  std::vector<index_t> indices;
  for (index_t i = 0; i < static_cast<index_t>(count); ++i) {
    if (weights.empty() || weights[i] != 0) indices.push_back(i);
  }
  if (indices.empty()) reject("domain_of", "weights are all zero");
  return indices;
}

/// The range of a law over the levels that have weight.
template <Measure M, class Real = scalar_t<M>>
[[nodiscard]] interval<Real> weighted_bounds(const M& m, const level_weights& levels) {
  const interval<double> support = levels.support();
  interval<Real> range = bounds(m);
  // The quantile function is continuous from the left, so the lower end lies just past its level.
  const Real nudge = 1 + 8 * std::max<Real>(epsilon<Real>(), Real(epsilon<double>()));
  if (support.lower > 0) range.lower = quantile(m, std::min<Real>(Real(support.lower) * nudge, 1));
  if (support.upper < 1) range.upper = quantile(m, Real(support.upper));
  return range;
}

/// Requires pair number `pair` to lie within the domains.
template <MonotoneBasis Basis, Measure X, Measure Y>
void check_inside(const map_space<Basis>& space, const level_weights& levels, index_t pair,
                  const X& covariate, const Y& response) {
  const auto check = [&](std::string_view side, const auto& m, std::string_view name,
                         const interval<scalar_t<Basis>>& domain) {
    const auto range = weighted_bounds(m, levels).template cast<scalar_t<Basis>>();
    if (!domain.contains(range.lower) || !domain.contains(range.upper)) {
      reject("loss_summary", side, "[", pair, "] runs from ", range.lower, " to ", range.upper,
             ", outside ", name, " [", domain.lower, ", ", domain.upper, "]");
    }
  };
  check("before", covariate, "domain", space.domain());
  check("after", response, "response_domain", space.response_domain());
}

}  // namespace detail

/// The smallest interval that holds every law, widened if that is a single point. A law whose
/// weight is zero does not count, nor do such levels. `name` is for error messages. It costs two
/// quantiles of each law. Refuses no laws, an unbounded one, and weights that are all zero or of
/// another number.
template <MeasureRange Measures, class Real = scalar_t<measure_t<Measures>>>
[[nodiscard]] interval<Real> domain_of(const Measures& measures, std::string_view name = "measures",
                                       const std::vector<double>& weights = {},
                                       const level_weights& levels = {}) {
  using std::abs;
  interval<Real> hull{detail::infinity<Real>(), -detail::infinity<Real>()};
  for (const index_t i : detail::weighted_indices(name, std::size(measures), weights)) {
    const interval<Real> range = detail::weighted_bounds(measures[i], levels);
    if (!detail::is_finite(range.width())) {
      detail::reject("domain_of", name, "[", i, "] runs from ", range.lower, " to ", range.upper,
                     ", but the model needs bounded laws: truncate it or tabulate its quantiles");
    }
    hull = {std::min(hull.lower, range.lower), std::max(hull.upper, range.upper)};
  }
  if (hull.width() > 0) return hull;
  const Real margin = hull.lower == 0 ? Real(1) : Real(abs(hull.lower) / 2);
  return {hull.lower - margin, hull.upper + margin};
}

namespace detail {

/// `domain_of(responses)`, with `margin` times its width added at each end. The map's true value at
/// the largest covariate lies above the largest response about half of the time, and bands must
/// have room for that. An end that half of the responses share, such as age 0, is a real bound and
/// stays, and values that all have one sign keep it.
template <MeasureRange Measures, class Real = scalar_t<measure_t<Measures>>>
[[nodiscard]] interval<Real> roomy_domain_of(const Measures& responses, double margin,
                                             const std::vector<double>& weights,
                                             const level_weights& levels) {
  interval<Real> hull = domain_of(responses, "after", weights, levels);
  if (margin == 0) return hull;
  const std::vector<index_t> indices = weighted_indices("after", std::size(responses), weights);
  interval<index_t> sharing{0, 0};
  for (const index_t i : indices) {
    const interval<Real> range = weighted_bounds(responses[i], levels);
    sharing.lower += range.lower == hull.lower ? 1 : 0;
    sharing.upper += range.upper == hull.upper ? 1 : 0;
  }
  const auto room = [&](index_t count) -> Real {
    return count > 1 && 2 * count >= std::ssize(indices) ? Real(0)
                                                         : Real(Real(margin) * hull.width());
  };
  interval<Real> roomy{hull.lower - room(sharing.lower), hull.upper + room(sharing.upper)};
  if (hull.lower >= 0) roomy.lower = std::max<Real>(roomy.lower, 0);
  if (hull.upper <= 0) roomy.upper = std::min<Real>(roomy.upper, 0);
  return roomy;
}

}  // namespace detail
}  // namespace monge
