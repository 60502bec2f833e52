// Points as the rows of a matrix: reading them, choosing among them, and distances between them.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/packet.hpp>
#include <monge/core/types.hpp>

#include <array>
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

/// out[j] = |scale (row `first` + j of `all` - row i of `one`)|^2. Differences are taken before
/// squares, so that points far from the origin lose no accuracy.
template <class Real>
void squared_distances(const matrix<Real>& one, index_t i, const matrix<Real>& all, index_t first,
                       std::span<Real> out, std::type_identity_t<Real> scale = 1) {
  constexpr index_t step = lanes<Real>;
  index_t j = 0;
  for (; j + 4 * step <= std::ssize(out); j += 4 * step) {
    std::array<packet<Real>, 4> sums{};
    for (index_t k = 0; k < all.cols(); ++k) {
      const Real* from = all.data() + k * all.rows() + first + j;
#pragma GCC unroll 4
      for (int t = 0; t < 4; ++t) {
        const packet<Real> gap = (load(from + t * step) - one(i, k)) * scale;
        sums[t] += gap * gap;
      }
    }
#pragma GCC unroll 4
    for (int t = 0; t < 4; ++t) store(&out[j + t * step], sums[t]);
  }
  for (; j < std::ssize(out); ++j) {
    Real sum = 0;
    for (index_t k = 0; k < all.cols(); ++k) {
      sum += square<Real>((all(first + j, k) - one(i, k)) * scale);
    }
    out[j] = sum;
  }
}

}  // namespace monge::detail
