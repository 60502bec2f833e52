// Domains and knots taken from the data.
#pragma once

#include <monge/basis/ispline.hpp>
#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/empirical.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string_view>
#include <vector>

namespace monge {

namespace detail {

/// The indices of the laws that count: those without a weight of zero.
[[nodiscard, gnu::noinline]] inline std::vector<index_t> weighted_indices(
    std::string_view name, std::size_t count, const std::vector<double>& weights) {
  if (count == 0) reject("domain_of", name, " is empty");
  if (!weights.empty()) check_size("domain_of", "weights", weights.size(), count);
  std::size_t kept = count;
  for (const double weight : as_span(weights)) kept -= weight == 0 ? 1 : 0;
  if (kept == 0) reject("domain_of", "weights are all zero");
  std::vector<index_t> indices(kept);
  for (std::size_t i = 0, next = 0; i < count; ++i) {
    if (weights.empty() || weights[i] != 0) indices[next++] = static_cast<index_t>(i);
  }
  return indices;
}

[[nodiscard]] inline double crowd_to_ends(double t) {
  return (1 - std::cos(std::numbers::pi * t)) / 2;
}

/// About `points` quantiles that stand for the laws pooled, as positions in `domain`. Evenly chosen
/// laws each give their own shift of a grid of levels.
template <MeasureRange Measures, class Real>
[[nodiscard]] empirical_measure<double> pooled_law(const Measures& measures,
                                                   const std::vector<double>& weights,
                                                   const interval<Real>& domain, index_t points) {
  const auto indices = weighted_indices("before", std::size(measures), weights);
  const index_t laws = std::min<index_t>(std::ssize(indices), points / 32);
  vector<double> values(points / laws * laws);
  vector<double> masses(values.size());
  for (index_t i = 0; i < values.size(); ++i) {
    const double t = (double(i) + 0.5) / double(values.size());
    const auto& law = measures[indices[(i % laws) * std::ssize(indices) / laws]];
    const auto level = static_cast<scalar_t<decltype(law)>>(crowd_to_ends(t));
    values[i] = static_cast<double>(domain.to_unit(quantile(law, level)));
    masses[i] = std::sin(std::numbers::pi * t);
  }
  return {values, masses};
}

}  // namespace detail

/// The smallest interval that holds every law, widened if that is a single point. A law whose
/// weight is zero does not count. `name` is for error messages.
template <MeasureRange Measures, class Real = scalar_t<measure_t<Measures>>>
[[nodiscard]] interval<Real> domain_of(const Measures& measures, std::string_view name = "measures",
                                       const std::vector<double>& weights = {}) {
  using std::abs;
  interval<Real> hull{detail::infinity<Real>(), -detail::infinity<Real>()};
  for (const index_t i : detail::weighted_indices(name, std::size(measures), weights)) {
    const interval<Real> range = bounds(measures[i]);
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

/// Cubic I-splines with `rising` rising functions, and knots at quantiles of the pooled covariates.
/// The levels (1 - cos(pi j / n)) / 2 crowd towards both ends, where a little mass can move far.
/// Knots that coincide, as on tied data, count once.
template <MeasureRange Measures, class Real = scalar_t<measure_t<Measures>>>
[[nodiscard]] ispline_basis<Real> isplines_at_quantiles(index_t rising, const Measures& covariates,
                                                        const interval<Real>& domain,
                                                        const std::vector<double>& weights = {}) {
  const auto even = ispline_basis<Real>::even(rising);
  const auto pooled =
      detail::pooled_law(covariates, weights, domain, std::max<index_t>(16384, 64 * rising));
  const double closest = 1e-5;
  std::vector<Real> knots = even.knots();
  std::size_t kept = 0;
  for (const Real& t : detail::as_span(knots)) {
    const Real knot(quantile(pooled, detail::crowd_to_ends(static_cast<double>(t))));
    if (knot > (kept == 0 ? Real(0) : knots[kept - 1]) + closest && knot < 1 - closest) {
      knots[kept++] = knot;
    }
  }
  knots.erase(knots.begin() + kept, knots.end());
  return ispline_basis<Real>(knots, even.degree());
}

}  // namespace monge
