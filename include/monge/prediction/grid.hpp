// The levels at which the prediction models hold a quantile function. In this folder a matrix of
// such curves has one column for each unit.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/piecewise.hpp>
#include <monge/prediction/columns.hpp>
#include <monge/prediction/monotone.hpp>

#include <cmath>
#include <numbers>
#include <string_view>

namespace monge {

/// The scalar type of the models that are fitted to a range of measures: at least `double`.
template <MeasureRange Measures>
using model_scalar_t = accumulator_t<scalar_t<measure_t<Measures>>>;

/// The levels sin^2(pi (j + 1/2) / 512), which crowd into the tails, where quantile functions bend.
/// The weights integrate the broken line through a curve's values exactly.
template <RealNumber Real = double>
struct level_grid {
  static constexpr index_t size = 256;
  static constexpr index_t blocks = 32;  ///< Runs of neighbouring levels.
  static constexpr index_t block_size = size / blocks;

  vector<Real> levels;
  vector<Real> weights;
  vector<Real> block_weights;

  [[nodiscard]] static const level_grid& get() {
    static const level_grid grid;
    return grid;
  }

 private:
  level_grid() : levels(size), weights(size), block_weights(detail::filled<Real>(blocks, 0)) {
    for (index_t j = 0; j < size; ++j) {
      levels[j] = detail::square(std::sin(std::numbers::pi * (double(j) + 0.5) / (2 * size)));
    }
    Real start = 0;
    for (index_t j = 0; j < size; ++j) {
      const Real end = j + 1 < size ? Real((levels[j] + levels[j + 1]) / 2) : Real(1);
      weights[j] = end - start;
      block_weights[j / block_size] += weights[j];
      start = end;
    }
  }
};

/// The levels (j + 1/2) / count.
template <RealNumber Real = double>
[[nodiscard]] vector<Real> midpoint_levels(index_t count) {
  detail::check_positive("midpoint_levels", "count", count);
  vector<Real> levels(count);
  for (index_t j = 0; j < count; ++j) levels[j] = (Real(j) + Real(0.5)) / Real(count);
  return levels;
}

/// The law of a non-decreasing curve on the grid.
template <RealNumber Real>
[[nodiscard]] piecewise_measure<Real> grid_measure(const vector<Real>& curve) {
  return quantile_table(level_grid<Real>::get().levels, curve);
}

namespace detail {

template <class Real>
[[nodiscard]] bool all_finite(vector<Real> values) {
  multiply(values, 0);  // NaN exactly where a value is not finite.
  return sum(values) == 0;
}

template <class Real>
[[nodiscard]] vector<Real> clipped(vector<Real> values, const interval<Real>& range) {
  values = values.cwiseMax(range.lower).cwiseMin(range.upper);
  return values;
}

/// A law's quantiles, which must be finite. `name` and `unit` say which law it is.
template <class Real, Measure M>
[[nodiscard]] vector<Real> finite_quantiles(const M& m, const vector<Real>& levels,
                                            std::string_view name, index_t unit = 0) {
  vector<Real> values = converted<Real>(quantiles(m, levels));
  if (!all_finite(values))
    reject("quantiles", name, "[", unit, "] has a quantile that is not finite");
  return values;
}

template <class Real, MeasureRange Measures>
[[nodiscard]] matrix<Real> grid_quantiles(const Measures& measures, std::string_view name) {
  matrix<Real> curves(level_grid<Real>::size, static_cast<index_t>(std::size(measures)));
  for (index_t i = 0; i < curves.cols(); ++i) {
    curves.col(i) = finite_quantiles(measures[i], level_grid<Real>::get().levels, name, i);
  }
  return curves;
}

/// The mean of each curve over each block of levels.
template <class Real>
[[nodiscard]] matrix<Real> block_means(const matrix<Real>& curves) {
  using Grid = level_grid<Real>;
  const Grid& grid = Grid::get();
  matrix<Real> means(Grid::blocks, curves.cols());
  for (index_t i = 0; i < curves.cols(); ++i) {
    for (index_t b = 0; b < Grid::blocks; ++b) {
      const Real* const weights = grid.weights.data() + b * Grid::block_size;
      const Real* const values = column(curves, i).data() + b * Grid::block_size;
      Real total = 0;
      for (index_t j = 0; j < Grid::block_size; ++j) total += weights[j] * values[j];
      means(b, i) = total / grid.block_weights[b];
    }
  }
  return means;
}

/// The root of the weighted sum of a curve's squares; for a difference of quantile functions, W_2.
template <class Real>
[[nodiscard]] Real curve_norm(const vector<Real>& curve,
                              const vector<Real>& weights = level_grid<Real>::get().weights) {
  using std::sqrt;
  const Real unit = magnitude(curve);
  return unit * sqrt((curve * Real(1 / unit)).cwiseAbs2().dot(weights));
}

/// The quantile function with values in `range` that is nearest to a curve on the grid.
template <class Real>
[[nodiscard]] vector<Real> nearest_quantiles(vector<Real> curve, const interval<Real>& range) {
  return clipped(isotonic_regression(std::move(curve), level_grid<Real>::get().weights), range);
}

template <class Real>
[[nodiscard]] interval<Real> whole_line() {
  return {-infinity<Real>(), infinity<Real>()};
}

/// A curve on the grid, read at other levels.
template <class Real>
[[nodiscard]] vector<Real> at_levels(const vector<Real>& curve, const vector<Real>& levels) {
  return detail::along_line(level_grid<Real>::get().levels, curve, levels);
}

}  // namespace detail

/// W_2 between two quantile functions on the grid.
template <RealNumber Real>
[[nodiscard]] Real grid_distance(const vector<Real>& a, const vector<Real>& b) {
  detail::check_size("grid_distance", "a", a.size(), level_grid<Real>::size);
  detail::check_size("grid_distance", "b", b.size(), level_grid<Real>::size);
  return detail::curve_norm(detail::plus_scaled(a, -1, b));
}

}  // namespace monge
