// Sums and products over matrices that have a column for each unit, in the terms of core/dense.hpp.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/dense.hpp>
#include <monge/core/inner_products.hpp>
#include <monge/core/types.hpp>

#include <string_view>
#include <utility>

namespace monge::detail {

/// columns' v.
template <class Real>
[[nodiscard]] vector<Real> column_dots(const matrix<Real>& columns, const vector<Real>& v) {
  vector<Real> dots(columns.cols());
  for (index_t i = 0; i < columns.cols(); ++i) dots[i] = dot(column(columns, i), v);
  return dots;
}

/// a + factor b, for two vectors or two matrices.
template <class Plain>
[[nodiscard]] Plain plus_scaled(Plain a, const scalar_t<Plain>& factor, const Plain& b) {
  add_scaled(a, factor, b);
  return a;
}

/// a diag(factors).
template <class Real>
[[nodiscard]] matrix<Real> scaled_columns(matrix<Real> a, const vector<Real>& factors) {
  for (index_t i = 0; i < a.cols(); ++i) multiply(column(a, i), factors[i]);
  return a;
}

/// The sum of weights[i] a_i b_i' over the columns of two matrices.
template <class Real>
[[nodiscard]] matrix<Real> cross_moment(const matrix<Real>& a, const matrix<Real>& b,
                                        const vector<Real>& weights) {
  return product(a, scaled_rows(weights, transposed(b)));
}

/// Each column less `center`.
template <class Real>
[[nodiscard]] matrix<Real> columns_less(matrix<Real> columns, const vector<Real>& center) {
  for (index_t i = 0; i < columns.cols(); ++i) add_scaled(column(columns, i), -1, center);
  return columns;
}

/// The mean of the columns, for weights that total 1. A constant row gives exactly that constant.
template <class Real>
[[nodiscard]] vector<Real> mean_column(const matrix<Real>& columns, const vector<Real>& weights) {
  const vector<Real> first = columns.col(0);
  vector<Real> offset = filled<Real>(columns.rows(), 0);
  for (index_t i = 1; i < columns.cols(); ++i) offset += weights[i] * (columns.col(i) - first);
  return plus_scaled(first, 1, offset);
}

/// Each column less their mean.
template <class Real>
[[nodiscard]] matrix<Real> centered(matrix<Real> columns, const vector<Real>& weights) {
  const vector<Real> center = mean_column(columns, weights);
  return columns_less(std::move(columns), center);
}

/// The largest size of an entry, or 1 if all are zero: a unit in which squares neither overflow nor
/// underflow.
template <class Plain, class Real = typename Plain::Scalar>
[[nodiscard]] Real magnitude(const Plain& values) {
  const Real largest = values.size() == 0 ? Real(0) : Real(values.cwiseAbs().maxCoeff());
  return largest >= (std::numeric_limits<Real>::min)() ? largest : Real(1);
}

/// Requires a matrix of the given shape with finite entries.
template <class Plain>
void check_shape(std::string_view function, std::string_view name, const Plain& values,
                 index_t rows, index_t columns = 1) {
  if (values.rows() != rows || values.cols() != columns) {
    reject(function, name, " is ", values.rows(), " x ", values.cols(), ", but must be ", rows,
           " x ", columns);
  }
  check_all_finite(function, name, values);
}

}  // namespace monge::detail
