// Points as the rows of a matrix: reading them, choosing among them, and distances between them.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>

#include <span>
#include <string_view>
#include <vector>

namespace monge::detail {

/// A copy of the rows of an Eigen object, or of a range of single numbers as one column. They must
/// be finite, and not empty.
template <class Real, class Points>
[[nodiscard]] matrix<Real> read_points(std::string_view function, std::string_view name,
                                       const Points& points) {
  matrix<Real> copy;
  if constexpr (requires { points.derived().rows(); }) {
    copy = points.derived().matrix().template cast<Real>();
  } else {
    copy = to_vector<Real>(points);
  }
  if (copy.size() == 0) {
    reject(function, name, " is empty (", copy.rows(), " x ", copy.cols(),
           "), but needs at least one point (row) and one coordinate (column)");
  }
  check_all_finite(function, name, copy);
  return copy;
}

/// Row i of the result is row order[i] of `points`. What takes the result then sees a plain matrix,
/// and is not compiled again for Eigen's indexed view.
template <class Points>
[[nodiscard]] typename Points::PlainObject take_rows(const Points& points,
                                                     const std::vector<index_t>& order) {
  return points(as_span(order), Eigen::indexing::all);
}

/// A' A, exactly symmetric.
template <class A, class Real = typename A::Scalar>
[[nodiscard]] matrix<Real> column_gram(const A& a) {
  const matrix<Real>& columns = a;
  matrix<Real> lower = matrix<Real>::Zero(a.cols(), a.cols());
  if (a.size() > 0) lower.template selfadjointView<Eigen::Lower>().rankUpdate(columns.transpose());
  return lower.template selfadjointView<Eigen::Lower>();
}

/// out[j] = |scale (row `first` + j of `all` - row i of `one`)|^2. Differences are taken before
/// squares, so that points far from the origin lose no accuracy.
template <class Real>
void squared_distances(const matrix<Real>& one, index_t i, const matrix<Real>& all, index_t first,
                       std::span<Real> out, std::type_identity_t<Real> scale = 1) {
  // A strip of sums stays in registers while the coordinates go by.
  using strip = Eigen::Array<Real, 16, 1>;
  index_t j = 0;
  run_inlined<Real>([&] {
    for (; j + strip::SizeAtCompileTime <= std::ssize(out); j += strip::SizeAtCompileTime) {
      strip sums = strip::Zero();
      for (index_t k = 0; k < all.cols(); ++k) {
        sums += ((strip::Map(&all(first + j, k)) - one(i, k)) * scale).square();
      }
      strip::Map(&out[j]) = sums;
    }
  });
  for (; j < std::ssize(out); ++j) {
    out[j] = ((all.row(first + j) - one.row(i)) * scale).squaredNorm();
  }
}

}  // namespace monge::detail
