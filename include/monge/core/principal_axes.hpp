// Eigenvalues and principal axes, largest first.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/points.hpp>
#include <monge/core/types.hpp>

#include <Eigen/Eigenvalues>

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
  spectrum<Real> modes(gram);
  modes.keep(std::min(most, components_for<Real>(modes.values, share * gram.trace())));
  if (few) modes.axes = product(columns, modes.axes).colwise().normalized();
  return {std::move(modes), gram.trace()};
}

}  // namespace monge::detail
