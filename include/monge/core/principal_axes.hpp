// Eigenvalues and principal axes, largest first.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/points.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>

#include <Eigen/Eigenvalues>
#include <Eigen/QR>

#include <algorithm>
#include <functional>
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
    const Real noise =
        std::max<Real>(rising.maxCoeff(), 0) * std::min<Real>(10'000 * epsilon<Real>(), Real(1e-5));
    const index_t count = (rising.array() > noise).count();
    values = rising.tail(count).reverse();
    axes = solver.eigenvectors().rightCols(count).rowwise().reverse();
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

/// The leading eigenpairs that add up to `enough`, but at most `most`. Smooth curves need few, and
/// subspace iteration finds those in O(n^2), where the whole decomposition would dominate a fit.
template <class Real>
[[nodiscard]] spectrum<Real> leading_spectrum(const matrix<Real>& symmetric, const Real& enough,
                                              index_t most) {
  constexpr index_t width = 24, trusted = 16, least_size = 100, most_rounds = 30;
  random_engine rng;
  matrix<Real> images(symmetric.rows(), width);
  for (Real& entry : as_span(images)) entry = Real(draw_normal(rng));
  for (index_t round = 0; symmetric.rows() >= least_size && round < most_rounds; ++round) {
    const matrix<Real> basis =
        images.householderQr().householderQ() * matrix<Real>::Identity(images.rows(), width);
    images = product(symmetric, basis);
    spectrum<Real> ritz(product(basis.transpose(), images));
    ritz.keep(std::min(most, components_for(ritz.values, enough)));
    if (ritz.values.size() > trusted && round >= 2) break;
    const matrix<Real> moved = product(images, ritz.axes);
    ritz.axes = product(basis, ritz.axes);
    const Real residual = (moved - ritz.axes * ritz.values.asDiagonal()).norm();
    if (ritz.values.size() <= trusted && residual <= 1000 * epsilon<Real>() * ritz.values.sum())
      return ritz;
  }
  spectrum<Real> whole(symmetric);
  whole.keep(std::min(most, components_for(whole.values, enough)));
  return whole;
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
  const bool few = count < dimension;
  const matrix<Real> columns =
      few ? matrix<Real>(points(0, count).transpose()) : matrix<Real>(0, dimension);
  matrix<Real> gram = column_gram(columns);
  constexpr index_t batch = 256;  // It stays in the cache.
  for (index_t first = 0; !few && first < count; first += batch) {
    gram += column_gram(points(first, std::min(batch, count - first)));
  }
  spectrum<Real> modes = leading_spectrum<Real>(gram, share * gram.trace(), most);
  if (few) modes.axes = product(columns, modes.axes).colwise().normalized();
  return {std::move(modes), gram.trace()};
}

}  // namespace monge::detail
