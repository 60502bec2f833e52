// Points as the rows of a matrix: reading them, choosing among them, and distances between them.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>

#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

namespace monge {
namespace detail {

template <class R>
concept NumberRow = ContiguousNumbers<R> && !requires {
  requires R::IsVectorAtCompileTime == 0;
};

template <class P>
concept RangeOfRows = requires(const P& rows) {
  std::size(rows);
  requires NumberRow<std::remove_cvref_t<decltype(*std::begin(rows))>>;
};

}  // namespace detail

/// Points as a user holds them: the rows of an Eigen matrix, contiguous numbers that are points on
/// the line, or a range with the contiguous coordinates of each point.
template <class P>
concept Observations = ContiguousNumbers<P> || detail::RangeOfRows<P> || requires(const P& p) {
  p.derived().rows();
};

/// Weights in a list of options: {0.25, 0.75}, an Eigen vector, or any contiguous numbers. It holds
/// a copy, which the call that reads it checks.
template <RealNumber Real = double>
class weight_list {
 public:
  weight_list() = default;
  weight_list(std::initializer_list<Real> weights) : values_(detail::to_vector<Real>(weights)) {}

  template <class Weights>
  requires detail::NumberRow<Weights> ||(Weights::IsVectorAtCompileTime != 0)
      weight_list(const Weights& weights) {  // NOLINT(*-explicit-*)
    if constexpr (requires { weights.derived(); }) {
      values_ = weights.matrix().template cast<Real>();
    } else {
      values_ = detail::to_vector<Real>(weights);
    }
  }

  [[nodiscard]] const vector<Real>& values() const { return values_; }

 private:
  vector<Real> values_;
};

namespace detail {

/// The type of one coordinate.
template <class P>
struct coordinate_of {
  using type = std::remove_cvref_t<decltype(*std::begin(std::declval<const P&>()))>;
};

template <class P>
requires requires { typename P::Scalar; }
struct coordinate_of<P> {
  using type = typename P::Scalar;
};

template <class P>
requires(RangeOfRows<P> && !requires { typename P::Scalar; }) struct coordinate_of<P>
    : coordinate_of<std::remove_cvref_t<decltype(*std::begin(std::declval<const P&>()))>> {
};

/// A copy with a point in each row. The points must be finite, and there must be some.
template <class Real, Observations Points>
[[nodiscard]] matrix<Real> read_points(std::string_view function, std::string_view name,
                                       const Points& points) {
  matrix<Real> copy;
  if constexpr (requires { points.derived().rows(); }) {
    copy = points.derived().matrix().template cast<Real>();
  } else if constexpr (RangeOfRows<Points>) {
    index_t i = 0;
    for (const auto& point : points) {
      if (i == 0) copy.resize(std::ssize(points), std::ssize(point));
      if (std::ssize(point) != copy.cols()) {
        reject(function, name, "[", i, "] has ", std::ssize(point), " coordinates, but ", name,
               "[0] has ", copy.cols());
      }
      copy.row(i++) = to_vector<Real>(point);
    }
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

}  // namespace detail
}  // namespace monge
