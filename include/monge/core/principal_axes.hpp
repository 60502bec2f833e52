// Eigenvalues and principal axes, largest first.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/dense.hpp>
#include <monge/core/inner_products.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>

#include <Eigen/Eigenvalues>

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>

namespace monge::detail {

/// The eigenvalues of a positive semi-definite matrix that stand clear of rounding, largest first,
/// and their eigenvectors as columns.
template <class Real>
struct spectrum {
  vector<Real> values;
  matrix<Real> axes;

  explicit spectrum(const matrix<Real>& symmetric) {
    const Eigen::SelfAdjointEigenSolver<matrix<Real>> solver(symmetric);
    if (solver.info() != Eigen::Success) reject("spectrum", "the eigenvalues did not converge");
    const vector<Real>& rising = solver.eigenvalues();
    const index_t last = rising.size() - 1;
    const Real noise =
        std::max<Real>(rising[last], 0) * std::min<Real>(10'000 * epsilon<Real>(), Real(1e-5));
    values.resize(count_above(rising, noise));
    axes.resize(rising.size(), values.size());
    for (index_t k = 0; k < values.size(); ++k) {
      values[k] = rising[last - k];
      std::ranges::copy(column(solver.eigenvectors(), last - k), column(axes, k).begin());
    }
  }

  void keep(index_t count) {
    values = vector<Real>(values.head(count));
    axes = matrix<Real>(axes.leftCols(count));
  }
};

/// How many of the leading `variances` it takes to add up to `enough`.
template <class Real>
[[nodiscard]] index_t components_for(const vector<Real>& variances, Real enough) {
  index_t count = 0;
  for (; count < variances.size() && enough > 0; ++count) enough -= variances[count];
  return count;
}

/// Adds a column to orthonormal ones by Gram-Schmidt, twice over, unless they already span it.
template <class Real>
void append_orthonormal(matrix<Real>& directions, vector<Real> direction) {
  using std::sqrt;
  const Real length = sqrt(dot(direction, direction));
  for (index_t k = 0; k < 2 * directions.cols(); ++k) {
    const auto known = column(directions, k % directions.cols());
    add_scaled(direction, -dot(known, direction), known);
  }
  const Real left = sqrt(dot(direction, direction));
  if (left <= 100 * epsilon<Real>() * length) return;
  multiply(direction, 1 / left);
  matrix<Real> more(directions.rows(), directions.cols() + 1);
  std::copy_n(direction.data(), direction.size(),
              std::copy_n(directions.data(), directions.size(), more.data()));
  directions = std::move(more);
}

/// The leading eigenpairs that add up to `enough`, but at most `most`, by subspace iteration from a
/// random start. Nothing, if that takes more than 16 or they do not soon settle to rounding.
template <class Real>
[[nodiscard]] std::optional<spectrum<Real>> leading_spectrum(const matrix<Real>& symmetric,
                                                             const Real& enough, index_t most) {
  random_engine rng;
  matrix<Real> images(symmetric.rows(), 24);
  for (Real& entry : as_span(images)) entry = Real(draw_normal(rng));
  for (int iteration = 0; iteration < 30; ++iteration) {
    matrix<Real> basis(symmetric.rows(), 0);
    for (index_t k = 0; k < images.cols(); ++k) append_orthonormal<Real>(basis, images.col(k));
    images = product(symmetric, basis);
    spectrum<Real> ritz(inner_products(basis, images));
    images = product(images, ritz.axes);
    ritz.keep(std::min(most, components_for(ritz.values, enough)));
    if (ritz.values.size() > 16 && iteration >= 2) break;

    ritz.axes = product(basis, ritz.axes);
    bool settled = ritz.values.size() <= 16;
    for (index_t k = 0; settled && k < ritz.values.size(); ++k) {
      vector<Real> residual = images.col(k);
      add_scaled(residual, -ritz.values[k], column(ritz.axes, k));
      settled = dot(residual, residual) <= square<Real>(1000 * epsilon<Real>() * ritz.values[0]);
    }
    if (settled) return ritz;
  }
  return std::nullopt;
}

template <class Real>
struct principal_result {
  spectrum<Real> modes;  ///< The axes, and the sum of squares along each.
  Real total;            ///< The sum of squares along all.
};

/// The fewest principal axes of `count` centred points that hold `share` of their sum of squares,
/// but at most `most`. `points(first, size)` gives some of them as rows of a matrix C. As C C'
/// and C' C have the same positive eigenvalues, the smaller is decomposed.
template <class Real>
[[nodiscard]] principal_result<Real> principal_axes(
    index_t dimension, index_t count, const std::function<matrix<Real>(index_t, index_t)>& points,
    const Real& share, index_t most) {
  using std::sqrt;
  const bool few = count < dimension;
  const index_t size = std::min(count, dimension);
  matrix<Real> gram = zeros<Real>(size, size);
  const matrix<Real> columns = few ? transposed(points(0, count)) : matrix<Real>();
  if (few) gram = inner_products(columns, columns);
  constexpr index_t batch = 256;  // It stays in the cache.
  for (index_t first = 0; !few && first < count; first += batch) {
    const matrix<Real> rows = points(first, std::min(batch, count - first));
    add_scaled(gram, 1, inner_products(rows, rows));
  }
  Real total = 0;
  for (index_t j = 0; j < size; ++j) total += gram(j, j);

  std::optional<spectrum<Real>> modes;
  if (size >= 100) modes = leading_spectrum<Real>(gram, share * total, most);
  if (!modes) modes.emplace(gram);
  modes->keep(std::min(most, components_for<Real>(modes->values, share * total)));
  if (few) modes->axes = product(columns, modes->axes);
  for (index_t k = 0; k < modes->axes.cols(); ++k) {
    const auto axis = column(modes->axes, k);
    multiply(axis, 1 / sqrt(dot(axis, axis)));
  }
  return {std::move(*modes), total};
}

}  // namespace monge::detail
