// Evenly spread points, to which multivariate ranks refer. Each point is a row.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>

#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/prime.hpp>

#include <algorithm>
#include <string_view>
#include <vector>

namespace monge {
namespace detail {

inline constexpr index_t max_reference_entries = index_t{1} << 28;

inline void check_reference_shape(std::string_view function, index_t count, index_t dimension) {
  check_between(function, "dimension", dimension, 1, 9000);
  check_between(function, "count", count, 1, max_reference_entries / dimension);
}

}  // namespace detail

/// Points 1 to `count` of Halton's sequence in the unit cube. Coordinate k of point i is i written
/// in the base of the k-th prime, and mirrored about the radix point. Like the other sets here, it
/// costs O(count dimension), and throws std::invalid_argument for a size below 1, more than 9,000
/// dimensions, or more than 2^28 coordinates in all.
template <RealNumber Real = double>
[[nodiscard]] matrix<Real> halton_points(index_t count, index_t dimension) {
  using Wide = accumulator_t<Real>;
  detail::check_reference_shape("halton_points", count, dimension);
  matrix<Real> points(count, dimension);
  std::vector<index_t> mirrored(count + 1, 0);  // In units of 1 / denominator.
  for (index_t k = 0; k < dimension; ++k) {
    const index_t base = boost::math::prime(static_cast<unsigned>(k));
    index_t denominator = 1;
    while (denominator <= count) denominator *= base;
    // A number is an earlier one plus 1 in its leading digit, which is worth `place`.
    for (index_t place = 1; place <= count; place *= base) {
      const index_t worth = denominator / (place * base);
      for (index_t i = place; i < std::min(place * base, count + 1); ++i) {
        mirrored[i] = mirrored[i - place] + worth;
        points(i - 1, k) = static_cast<Real>(Wide(mirrored[i]) / Wide(denominator));
      }
    }
  }
  return points;
}

/// The default reference, as in Deb and Sen: 1/n, 2/n, ..., 1 on the line, and otherwise Halton's.
template <RealNumber Real = double>
[[nodiscard]] matrix<Real> reference_points(index_t count, index_t dimension) {
  detail::check_reference_shape("reference_points", count, dimension);
  if (dimension > 1) return halton_points<Real>(count, dimension);
  return vector<Real>::LinSpaced(count, 1, Real(count)) / Real(count);
}

/// The centres of the per_axis^dimension equal cells of the unit cube.
template <RealNumber Real = double>
[[nodiscard]] matrix<Real> lattice_points(index_t per_axis, index_t dimension) {
  detail::check_between("lattice_points", "per_axis", per_axis, 1, detail::max_reference_entries);
  index_t count = 1;
  for (index_t k = 0; k == 0 || k < dimension; ++k) {
    count *= per_axis;
    detail::check_reference_shape("lattice_points", count, dimension);
  }
  matrix<Real> points(count, dimension);
  for (index_t i = 0; i < count; ++i) {
    for (index_t k = 0, rest = i; k < dimension; ++k, rest /= per_axis) {
      points(i, k) = Real(2 * (rest % per_axis) + 1) / Real(2 * per_axis);
    }
  }
  return points;
}

/// Points of the unit ball with the radii i / (count + 1) and evenly spread directions. Against
/// these, the norm of a rank says how far out a point lies, and the points whose ranks have norm at
/// most q form a central region that holds the share q of the sample.
template <RealNumber Real = double>
[[nodiscard]] matrix<Real> ball_points(index_t count, index_t dimension) {
  detail::check_reference_shape("ball_points", count, dimension);
  // Normal vectors have uniform directions. Odd bases never give 1/2, so none of these is zero.
  const matrix<double> uniforms = halton_points<double>(count, dimension + 1).rightCols(dimension);
  matrix<Real> points =
      uniforms.unaryExpr([](double u) { return Real(boost::math::erf_inv(2 * u - 1)); });
  for (index_t i = 0; i < count; ++i) {
    if (dimension == 1) points(i, 0) = i % 2 == 0 ? -1 : 1;
    points.row(i) *= Real(i + 1) / Real(count + 1) / points.row(i).norm();
  }
  return points;
}

}  // namespace monge
