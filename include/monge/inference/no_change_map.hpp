// What the map from covariate to response would look like if nothing had changed.
#pragma once

#include <monge/core/broken_line.hpp>
#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/random.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/inference/thinning.hpp>
#include <monge/inference/units.hpp>
#include <monge/measure/concepts.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <vector>

namespace monge {

struct no_change_options {
  interval<double> known_levels{};  ///< As in `change_options`.
  std::vector<double> weights{};    ///< One a pair.
  /// Removes the flattening that comes of finite samples. To set the result beside a posterior,
  /// give its `info().corrected_for_sampling`.
  bool correct_for_sampling = true;
  std::uint64_t seed = 0;
};

/// Points on a rising curve, to be joined by straight lines.
template <RealNumber Real = double>
struct map_points {
  vector<Real> x;
  vector<Real> y;
};

namespace detail {

/// The weighted means of x and y in stretches of x that hold less mass towards both ends. Equal
/// values of x share a stretch, so the means of x increase.
template <class Real>
[[nodiscard]] map_points<Real> local_means(const vector<Real>& x, const vector<Real>& y,
                                           const vector<Real>& masses) {
  constexpr int stretches = 16;
  const Real total = masses.sum();
  const std::vector<index_t> order = sorted_order(as_span(x));
  std::vector<Real> x_means;
  std::vector<Real> y_means;
  Real reached = 0;
  for (std::size_t next = 0, k = 1; next < order.size(); ++k) {
    const Real end = total * Real(square(std::sin(std::numbers::pi / 2 * double(k) / stretches)));
    std::vector<index_t> inside;
    for (; next < order.size(); ++next) {
      const bool tied = !inside.empty() && x[order[next]] == x[inside.back()];
      if (k < stretches && reached >= end && !tied) break;
      inside.push_back(order[next]);
      reached += masses[order[next]];
    }
    if (inside.empty()) continue;
    const vector<Real> shares = masses(inside) / masses(inside).sum();
    x_means.push_back(std::clamp<Real>(shares.dot(x(inside)), x[inside.front()], x[inside.back()]));
    y_means.push_back(shares.dot(y(inside)));
  }
  return {to_vector<Real>(x_means), to_vector<Real>(y_means)};
}

}  // namespace detail

/// The mean response at the same rank as each value of the covariate, with every pair taken in both
/// orders. Where units vary between their two sides this is flatter than the identity, and so is
/// the map of `fit` although nothing has changed. It is a guide for a figure, from at most 512
/// evenly chosen pairs; `estimate_change` has the test.
///
/// It reads 64 quantiles of each of those laws, or twice that to correct for sampling. Throws
/// `std::invalid_argument` if there are no pairs, if the sides or the weights differ in number, or
/// if a quantile is not finite.
template <MeasureRange Before, MeasureRange After,
          class Real = accumulator_t<scalar_t<measure_t<Before>>>>
[[nodiscard]] map_points<Real> no_change_map(const Before& before, const After& after,
                                             const no_change_options& options = {}) {
  constexpr std::string_view name = "no_change_map";
  constexpr index_t most_pairs = 512;
  constexpr index_t points = 64;  // Of each law.
  detail::check_size(name, "after", std::size(after), std::size(before));
  detail::check_known_levels(name, options.known_levels);
  const detail::grouped_units units(name, static_cast<index_t>(std::size(before)), options.weights,
                                    {});
  std::vector<index_t> all;
  for (const auto& members : units.members) all.insert(all.end(), members.begin(), members.end());
  const index_t pairs = std::min(units.units, most_pairs);
  const interval<Real> known = options.known_levels.cast<Real>();
  const vector<Real> levels = vector<Real>::LinSpaced(points, known.from_unit(Real(0.5) / points),
                                                      known.from_unit(1 - Real(0.5) / points));

  random_engine rng(options.seed);
  const auto map_with = [&](bool halves) {
    const auto curve = [&](const auto& law) -> vector<Real> {
      const index_t draws = halves ? detail::sample_size(law) / 2 : 0;
      return quantiles(detail::thinned(rng, law, draws), levels).template cast<Real>();
    };
    matrix<Real> x(2 * points, pairs);
    matrix<Real> y(2 * points, pairs);
    matrix<Real> masses(2 * points, pairs);
    for (index_t k = 0; k < pairs; ++k) {
      const index_t i = all[k * units.units / pairs];
      x.col(k) << curve(before[i]), curve(after[i]);
      y.col(k) << x.col(k).tail(points), x.col(k).head(points);
      masses.col(k).setConstant(Real(units.shares[i]));
    }
    detail::check_all_finite(name, "quantiles", x);
    return detail::local_means<Real>(x.reshaped(), y.reshaped(), masses.reshaped());
  };
  map_points<Real> map = map_with(false);
  if (options.correct_for_sampling) {
    // Halving the samples doubles the flattening that they cause.
    const map_points<Real> halved = map_with(true);
    map.y += (map.y - map.x) - broken_line<Real>(halved.x, halved.y - halved.x, map.x);
  }
  std::partial_sum(map.y.begin(), map.y.end(), map.y.begin(),
                   [](const Real& a, const Real& b) { return std::max(a, b); });
  return map;
}

}  // namespace monge
