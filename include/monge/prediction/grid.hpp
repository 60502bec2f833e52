// The levels at which the prediction models hold a quantile function. In this folder a matrix of
// such curves has one row for each unit.
#pragma once

#include <monge/core/broken_line.hpp>
#include <monge/core/check.hpp>
#include <monge/core/isotonic.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/piecewise.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <string_view>
#include <utility>
#include <vector>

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
  vector<Real> ends;  ///< Each level stands for a cell of levels, which ends halfway to the next.
  vector<Real> weights;
  vector<Real> block_weights;

  /// The one grid, which is made at the first call.
  [[nodiscard]] static const level_grid& get() {
    static const level_grid grid;
    return grid;
  }

 private:
  level_grid()
      : levels(size), ends(size), weights(size), block_weights(vector<Real>::Zero(blocks)) {
    for (index_t j = 0; j < size; ++j) {
      levels[j] = detail::square(std::sin(std::numbers::pi * (double(j) + 0.5) / (2 * size)));
    }
    Real start = 0;
    for (index_t j = 0; j < size; ++j) {
      const Real end = j + 1 < size ? Real((levels[j] + levels[j + 1]) / 2) : Real(1);
      ends[j] = end;
      weights[j] = end - start;
      block_weights[j / block_size] += weights[j];
      start = end;
    }
  }
};

/// The levels (j + 1/2) / count. Throws std::invalid_argument unless `count` is positive.
template <RealNumber Real = double>
[[nodiscard]] vector<Real> midpoint_levels(index_t count) {
  detail::check_positive("midpoint_levels", "count", count);
  return (vector<Real>::LinSpaced(count, 0, Real(count - 1)).array() + Real(0.5)) / Real(count);
}

/// The law of a curve on the grid. Throws std::invalid_argument unless it has 256 finite values
/// that do not decrease.
template <RealNumber Real>
[[nodiscard]] piecewise_measure<Real> grid_measure(const vector<Real>& curve) {
  return quantile_table(level_grid<Real>::get().levels, curve);
}

namespace detail {

/// The largest size of an entry, or 1 if all are zero: a unit in which squares neither overflow nor
/// underflow.
template <class Plain, class Real = typename Plain::Scalar>
[[nodiscard]] Real magnitude(const Plain& values) {
  const Real largest = values.size() == 0 ? Real(0) : Real(values.cwiseAbs().maxCoeff());
  return largest >= (std::numeric_limits<Real>::min)() ? largest : Real(1);
}

/// What rounding may add up to in a result of this size.
template <class Real>
[[nodiscard]] Real rounding_of(const Real& size) {
  return 64 * epsilon<Real>() * size;
}

/// Requires a part of a fitted model to have the given shape and finite entries.
template <class Plain>
void check_shape(std::string_view name, const Plain& values, index_t rows, index_t columns = 1) {
  if (values.rows() != rows || values.cols() != columns) {
    reject("fitted_model", name, " is ", values.rows(), " x ", values.cols(), ", but must be ",
           rows, " x ", columns);
  }
  check_all_finite("fitted_model", name, values);
}

template <class Real>
void check_leverage(std::string_view name, const vector<Real>& values, index_t size) {
  check_shape(name, values, size);
  if ((values.array() < 0).any()) reject("fitted_model", name, " has a negative entry");
}

template <class Real>
[[nodiscard]] vector<Real> clipped(const vector<Real>& values, const interval<Real>& range) {
  return values.cwiseMax(range.lower).cwiseMin(range.upper);
}

/// Raises each value to the largest before it, which undoes falls that come of rounding.
template <class Real>
[[nodiscard]] vector<Real> running_maximum(vector<Real> values) {
  for (index_t j = 1; j < values.size(); ++j) values[j] = std::max(values[j], values[j - 1]);
  return values;
}

/// The mean of the rows, for weights that total 1. A constant column gives exactly that constant.
template <class Real>
[[nodiscard]] vector<Real> mean_row(const matrix<Real>& rows, const vector<Real>& weights) {
  vector<Real> means = rows.row(0);
  for (index_t j = 0; j < means.size(); ++j)
    means[j] += ((rows.col(j).array() - rows(0, j)) * weights.array()).sum();
  return means;
}

template <class Real>
[[nodiscard]] matrix<Real> centered(const matrix<Real>& rows, const vector<Real>& weights) {
  return rows.rowwise() - mean_row(rows, weights).transpose();
}

/// A law's quantiles, which must be finite. `name` and `unit` say which law it is.
template <class Real, Measure M>
[[nodiscard]] vector<Real> finite_quantiles(const M& m, const vector<Real>& levels,
                                            std::string_view name, index_t unit = 0) {
  vector<Real> values = quantiles(m, levels).template cast<Real>();
  if (!values.allFinite())
    reject("quantiles", name, "[", unit, "] has a quantile that is not finite");
  return values;
}

/// Cuts a law at the ends of its pieces and of the grid's cells, and calls `visit(cell, mass,
/// mean)` for each slice.
template <class Real, PiecewiseLinearMeasure M, class Visit>
void for_each_slice(const M& m, Visit visit) {
  const vector<Real>& ends = level_grid<Real>::get().ends;
  index_t cell = 0;
  Real from = 0;
  for (index_t piece = 0; piece < m.size(); ++piece) {
    const interval<Real> levels{from, std::min<Real>(m.level(piece), 1)};
    const interval<Real> values{m.lower(piece), m.upper(piece)};
    while (from < levels.upper) {
      while (ends[cell] <= from) ++cell;
      const Real to = std::min(ends[cell], levels.upper);
      visit(cell, to - from, values.from_unit(levels.to_unit((from + to) / 2)));
      from = to;
    }
  }
}

/// A law as a curve on the grid: its quantile at each level or, where its quantile function breaks
/// within that level's cell, its mean over the cell. So a rare, large value keeps its exact share
/// of the law's mean.
template <class Real, Measure M>
[[nodiscard]] vector<Real> grid_curve(const M& m, std::string_view name, index_t unit = 0) {
  const auto& grid = level_grid<Real>::get();
  vector<Real> curve = finite_quantiles(m, grid.levels, name, unit);
  if constexpr (PiecewiseLinearMeasure<M>) {
    Eigen::ArrayX<Real> excess = Eigen::ArrayX<Real>::Zero(curve.size());
    Eigen::ArrayXi slices = Eigen::ArrayXi::Zero(curve.size());
    for_each_slice<Real>(m, [&](index_t cell, const Real& mass, const Real& mean) {
      excess[cell] += mass * (mean - curve[cell]);
      ++slices[cell];
    });
    curve.array() += (slices > 1).select(excess / grid.weights.array(), Real(0));
    curve = running_maximum(clipped(curve, bounds(m).template cast<Real>()));
  }
  return curve;
}

template <class Real, MeasureRange Measures>
[[nodiscard]] matrix<Real> grid_curves(const Measures& measures, std::string_view name) {
  matrix<Real> curves(static_cast<index_t>(std::size(measures)), level_grid<Real>::size);
  for (index_t i = 0; i < curves.rows(); ++i)
    curves.row(i) = grid_curve<Real>(measures[i], name, i);
  return curves;
}

/// The mean of each curve over each block of levels.
template <class Real>
[[nodiscard]] matrix<Real> block_means(const matrix<Real>& curves) {
  using Grid = level_grid<Real>;
  matrix<Real> means(curves.rows(), Grid::blocks);
  for (index_t b = 0; b < Grid::blocks; ++b) {
    means.col(b) =
        curves.middleCols(b * Grid::block_size, Grid::block_size)
            .lazyProduct(Grid::get().weights.segment(b * Grid::block_size, Grid::block_size)) /
        Grid::get().block_weights[b];
  }
  return means;
}

/// The same for one curve.
template <class Real>
[[nodiscard]] vector<Real> curve_blocks(const vector<Real>& curve) {
  return block_means<Real>(curve.transpose()).transpose();
}

/// The root of the weighted sum of each row's squares; for a difference of quantile functions, W_2.
template <class Real>
[[nodiscard]] vector<Real> curve_norms(
    const matrix<Real>& curves, const vector<Real>& weights = level_grid<Real>::get().weights) {
  const Real unit = magnitude(curves);
  const matrix<Real> squares = (curves * Real(1 / unit)).cwiseAbs2();
  return unit * (squares * weights).cwiseSqrt();
}

template <class Real>
[[nodiscard]] Real curve_norm(const vector<Real>& curve,
                              const vector<Real>& weights = level_grid<Real>::get().weights) {
  return curve.cwiseProduct(weights.cwiseSqrt()).stableNorm();
}

/// The root of the weighted mean of the curves' squared W_2 distances from their barycentre.
template <class Real>
[[nodiscard]] Real spread_of(const matrix<Real>& curves, const vector<Real>& weights) {
  return curve_norm(curve_norms(centered(curves, weights)), weights);
}

/// The quantile function with values in `range` that is nearest to a curve on the grid.
template <class Real>
[[nodiscard]] vector<Real> nearest_quantiles(vector<Real> curve, const interval<Real>& range) {
  // Most curves are in order already, and need no check of the weights.
  if (!(is_finite(curve.sum()) && std::is_sorted(curve.data(), curve.data() + curve.size())))
    curve = isotonic_regression(std::move(curve), level_grid<Real>::get().weights);
  return clipped(curve, range);
}

template <class Real>
[[nodiscard]] interval<Real> whole_line() {
  return {-infinity<Real>(), infinity<Real>()};
}

/// Reads curves on the grid at other levels, whose places on it are found once.
template <class Real>
class level_reader {
 public:
  explicit level_reader(vector<Real> levels) : levels_(std::move(levels)) {
    places_.reserve(static_cast<std::size_t>(levels_.size()));
    for_each_segment(level_grid<Real>::get().levels, levels_,
                     [&](index_t /*j*/, index_t from, index_t to, const Real& part) {
                       places_.push_back({from, to, part});
                     });
  }

  [[nodiscard]] const vector<Real>& levels() const { return levels_; }

  [[nodiscard]] vector<Real> operator()(const vector<Real>& curve) const {
    vector<Real> values(levels_.size());
    for (index_t j = 0; j < values.size(); ++j)
      values[j] = part_way(curve[places_[j].from], curve[places_[j].to], places_[j].part);
    return values;
  }

 private:
  struct place {
    index_t from;
    index_t to;
    Real part;
  };
  vector<Real> levels_;
  std::vector<place> places_;
};

}  // namespace detail

/// W_2 between two quantile functions on the grid. Throws std::invalid_argument for another size.
template <RealNumber Real>
[[nodiscard]] Real grid_distance(const vector<Real>& a, const vector<Real>& b) {
  detail::check_size("grid_distance", "a", a.size(), level_grid<Real>::size);
  detail::check_size("grid_distance", "b", b.size(), level_grid<Real>::size);
  return detail::curve_norm<Real>(a - b);
}

}  // namespace monge
