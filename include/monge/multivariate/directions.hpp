// The default directions, and the splines along each.
#pragma once

#include <monge/basis/builtin.hpp>
#include <monge/basis/map_space.hpp>
#include <monge/core/check.hpp>
#include <monge/core/principal_axes.hpp>
#include <monge/core/types.hpp>
#include <monge/multivariate/options.hpp>
#include <monge/multivariate/pairs.hpp>
#include <monge/multivariate/ridge_space.hpp>
#include <monge/regression/knots.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

namespace monge {

/// Unit vectors as rows, the axes first. In the plane there are eight at even angles. Above it the
/// axes are followed by the diagonals of each two of them, and in space by those of the cube too.
/// A fit adds the axes of the pooled Gaussian map, so that any such map is in its family.
template <RealNumber Real = double>
[[nodiscard]] matrix<Real> ridge_directions(index_t dimension) {
  detail::check_between("ridge_directions", "dimension", dimension, 1, max_cloud_dimension);
  const index_t d = dimension;
  matrix<Real> rows = matrix<Real>::Identity(d * d + (d == 2 || d == 3 ? 4 : 0), d);
  index_t r = d;
  for (const double sign : {1.0, -1.0}) {
    for (index_t i = 0; i < d; ++i) {
      for (index_t j = i + 1; j < d; ++j, ++r) {
        rows(r, i) = 1;
        rows(r, j) = Real(sign);
      }
    }
    const Real eighth(std::tan(std::numbers::pi / 8));
    if (d == 2) rows.middleRows(r, 2) << 1, Real(sign) * eighth, eighth, Real(sign);
    if (d == 3) rows.middleRows(r, 2) << 1, Real(sign), 1, 1, Real(sign), -1;
    r += d == 2 || d == 3 ? 2 : 0;
  }
  return rows.rowwise().normalized();
}

namespace detail {

/// The directions of a fit, and how many rising functions each may have.
template <class Real>
struct direction_plan {
  matrix<Real> rows;
  std::vector<index_t> degrees;
};

template <class Real>
[[nodiscard]] direction_plan<Real> plan_directions(const cloud_pairs<Real>& pairs,
                                                   const cloud_fit_options& options) {
  const index_t d = pairs.dimension();
  check_between("fit", "degree", options.degree, 1, max_cloud_coefficients);
  if (options.directions.size() > 0) {
    check_size("fit", "a row of directions", options.directions.cols(), d);
    check_all_finite("fit", "directions", options.directions);
    check_positive("fit", "the least length of directions",
                   options.directions.rowwise().norm().minCoeff());
    const matrix<Real> rows = options.directions.template cast<Real>();
    return {rows.rowwise().normalized(), std::vector<index_t>(rows.rows(), options.degree)};
  }

  // There are d (d - 1) diagonals, so in many dimensions they share ten directions' functions.
  direction_plan<Real> plan{ridge_directions<Real>(d), std::vector<index_t>(d, options.degree)};
  const index_t shared = 10 * options.degree / std::max<index_t>(10, plan.rows.rows() - d);
  plan.degrees.resize(plan.rows.rows(), std::max<index_t>(1, shared));

  // An axis at an angle t to the nearest direction is served while sin(t)^2 times the ratio of the
  // stretches stays well under 1. In the plane, sin(t)^2 is at most 0.04.
  const spectrum<Real> stretches(pooled_gaussian_map(pairs).linear);
  for (index_t k = 0; k < stretches.axes.cols(); ++k) {
    const Real evenness = stretches.values.minCoeff() / stretches.values.maxCoeff();
    const vector<Real> axis = stretches.axes.col(k);
    const Real squared_sine = 1 - (plan.rows * axis).cwiseAbs2().maxCoeff();
    if (squared_sine < Real(0.4) * std::min(evenness, Real(0.1))) continue;
    plan.rows.conservativeResize(plan.rows.rows() + 1, d);
    plan.rows.row(plan.rows.rows() - 1) = axis;
    plan.degrees.push_back(options.degree);
  }
  return plan;
}

/// The space whose basis along each direction is `make_basis(degree, law, domain)`, where `law` is
/// that of the pooled covariates along it. A direction along which they do not vary is left out.
template <class Basis, class Real, class MakeBasis>
[[nodiscard]] ridge_space<Basis> make_ridge_space(const cloud_pairs<Real>& pairs,
                                                  const cloud_fit_options& options,
                                                  const MakeBasis& make_basis) {
  using Given = scalar_t<Basis>;
  const direction_plan<Real> plan = plan_directions(pairs, options);
  index_t points = 0;
  for (const auto& cloud : pairs.before.clouds) points += cloud.size();
  constexpr index_t enough_for_knots = 4096;
  const index_t stride = 1 + points / enough_for_knots;
  const auto affordable = static_cast<index_t>(double(points) / points_per_function);

  std::vector<map_space<Basis>> ridges;
  std::vector<index_t> kept;
  for (index_t r = 0; r < plan.rows.rows(); ++r) {
    const vector<Real> direction = plan.rows.row(r);
    interval<Real> range{infinity<Real>(), -infinity<Real>()};
    std::vector<Real> values;
    std::vector<Real> masses;
    random_engine rng;  // A fixed stride could fall in step with the order of the rows.
    for (index_t i = 0, k = 0; i < pairs.size(); ++i) {
      const auto& cloud = pairs.before.clouds[i];
      const vector<Real> along = cloud.points() * direction;
      range = {std::min(range.lower, along.minCoeff()), std::max(range.upper, along.maxCoeff())};
      for (; k < along.size(); k += 1 + draw_index(rng, 2 * stride - 1)) {
        values.push_back(along[k]);
        masses.push_back(pairs.weights[i] * cloud.weights()[k]);
      }
      k -= along.size();
    }
    if (!(range.width() > 1e-4 * pairs.before.ranges.minCoeff())) continue;
    const index_t degree = std::clamp<index_t>(affordable / plan.rows.rows(), 1, plan.degrees[r]);
    const auto domain = range.template cast<Given>();
    ridges.emplace_back(make_basis(degree, empirical_measure<Given>(values, masses), domain),
                        domain, interval<Given>{}, top_end::pinned);
    kept.push_back(r);
  }
  if (kept.empty()) reject("fit", "before does not vary along any of directions");
  return {pairs.before.scaling, pairs.after.scaling, take_rows(plan.rows, kept), std::move(ridges)};
}

/// The same with cubic I-splines, whose knots are at the covariates' quantiles.
template <class Given, class Real>
[[nodiscard]] ridge_space<builtin_basis<Given>> make_spline_ridges(
    const cloud_pairs<Real>& pairs, const cloud_fit_options& options) {
  return make_ridge_space<builtin_basis<Given>>(
      pairs, options,
      [](index_t degree, const empirical_measure<Given>& law, const interval<Given>& domain) {
        if (degree <= 3) return builtin_basis<Given>(degree);
        const auto splines = isplines_at_quantiles(degree, std::array{law}, domain);
        return builtin_basis<Given>(splines.degree(), splines.knots());
      });
}

}  // namespace detail
}  // namespace monge
