// The ways to give the cost of moving unit mass from source i to target j: an Eigen matrix, a
// callable (i, j), `power_cost` or `point_cost`. All but the matrix are evaluated on demand.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/points.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <utility>

namespace monge {

/// `cost(i, j)` is a number that is the same at every call; +infinity forbids the pair. If `rows()`
/// and `cols()` exist, they are checked against the numbers of sources and targets. If `fill` also
/// exists, as in `power_cost`, whole rows and columns are read through it.
template <class C>
concept TransportCost = requires(const C& cost, index_t i) {
  requires std::numeric_limits<std::remove_cvref_t<decltype(cost(i, i))>>::is_specialized;
};

/// A cost that knows the numbers of its sources and targets.
template <class C>
concept SizedCost = TransportCost<C> && requires(const C& cost) {
  { cost.rows() } -> std::convertible_to<index_t>;
  { cost.cols() } -> std::convertible_to<index_t>;
};

namespace detail {

template <class T>
concept EigenDense = requires {
  typename T::PlainObject;
};

template <class T>
using real_for_t = std::conditional_t<std::numeric_limits<T>::is_integer, double, T>;

/// The scalar type of results for points: their own, or `double` for integers.
template <Observations Points>
using sample_scalar_t = real_for_t<typename coordinate_of<Points>::type>;

/// Raises each value to a power. The usual powers are many times quicker than `pow`.
template <class Real>
void raise_to(std::span<Real> numbers, const std::type_identity_t<Real>& power) {
  using std::pow;
  if (power == 1) return;
  Eigen::Map<Eigen::Array<Real, Eigen::Dynamic, 1>> values(numbers.data(), std::ssize(numbers));
  if (2 * power == 1) {
    values = values.sqrt();
  } else if (2 * power == 3) {
    values *= values.sqrt();
  } else if (power == 2) {
    values = values.square();
  } else {
    for (Real& value : numbers) value = pow(value, power);
  }
}

}  // namespace detail

/// The scalar type of results for a cost: its own, or `double` if costs are integers.
template <TransportCost C>
using cost_scalar_t =
    detail::real_for_t<std::remove_cvref_t<std::invoke_result_t<const C&, index_t, index_t>>>;

namespace detail {

/// What a `power_cost` is made of: the cost is |scale (x_i - y_j)|^order.
template <class Real>
struct cloud_geometry {
  matrix<Real> x, y;
  Real order, scale;
};

/// Potentials on the points x, of masses a, that are optimal for the squared distance if y is x
/// moved and stretched along each axis. For other clouds they are a guess, which may not be finite.
template <class Real>
[[nodiscard]] vector<Real> stretch_potentials(const matrix<Real>& x, const vector<Real>& a,
                                              const matrix<Real>& y, const vector<Real>& b,
                                              const Real& scale) {
  using std::sqrt;
  vector<Real> potentials = vector<Real>::Zero(x.rows());
  for (index_t k = 0; k < x.cols(); ++k) {
    const Real x_mean = a.dot(x.col(k)), y_mean = b.dot(y.col(k));
    const auto squares = [&](const matrix<Real>& points, const Real& center) {
      return ((points.col(k).array() - center) * scale).square().matrix();
    };
    const Real variance = a.dot(squares(x, x_mean));
    const Real stretch = variance > 0 ? sqrt(b.dot(squares(y, y_mean)) / variance) : 0;
    potentials += squares(x, y_mean) - stretch * squares(x, x_mean);
  }
  return potentials;
}

/// No row of x is further than this from a row of y.
template <class Real>
[[nodiscard]] Real distance_bound(const matrix<Real>& x, const matrix<Real>& y) {
  using std::sqrt;
  const Real widest = std::max<Real>((x.colwise().maxCoeff() - y.colwise().minCoeff()).maxCoeff(),
                                     (y.colwise().maxCoeff() - x.colwise().minCoeff()).maxCoeff());
  return widest * sqrt(Real(x.cols()));
}

}  // namespace detail

/// (|x_i - y_j| / unit)^order for the Euclidean norm, where points are the rows of x and y.
template <RealNumber Real>
class power_cost {
 public:
  template <class X, class Y>
  power_cost(const Eigen::MatrixBase<X>& x, const Eigen::MatrixBase<Y>& y,
             std::type_identity_t<Real> order = 2, std::type_identity_t<Real> unit = 1)
      : x_(x.template cast<Real>()), y_(y.template cast<Real>()), order_(order), scale_(1 / unit) {
    if (x_.cols() != y_.cols()) {
      detail::reject("power_cost", "x has dimension ", x_.cols(), ", but y has ", y_.cols());
    }
    detail::check_all_finite("power_cost", "x", x_);
    detail::check_all_finite("power_cost", "y", y_);
    detail::check_positive("power_cost", "order", order);
    detail::check_positive("power_cost", "unit", unit);
  }

  [[nodiscard]] index_t rows() const { return x_.rows(); }
  [[nodiscard]] index_t cols() const { return y_.rows(); }

  [[nodiscard]] Real operator()(index_t i, index_t j) const {
    Real cost = 0;
    detail::squared_distances<Real>(x_, i, y_, j, {&cost, 1}, scale_);
    detail::raise_to<Real>({&cost, 1}, order_ / 2);
    return cost;
  }

  /// Writes row i, or column i if `transposed`, with vector instructions.
  void fill(bool transposed, index_t i, Real* out) const {
    const matrix<Real>& one = transposed ? y_ : x_;
    const matrix<Real>& all = transposed ? x_ : y_;
    detail::squared_distances(one, i, all, 0, std::span(out, all.rows()), scale_);
    detail::raise_to(std::span(out, all.rows()), order_ / 2);
  }

  /// For the solvers: a copy in their precision, with the sides exchanged if `transposed`.
  template <class Work>
  [[nodiscard]] detail::cloud_geometry<Work> geometry(bool transposed) const {
    return {(transposed ? y_ : x_).template cast<Work>(),
            (transposed ? x_ : y_).template cast<Work>(), Work(order_), Work(scale_)};
  }

 private:
  matrix<Real> x_, y_;
  Real order_, scale_;
};

template <class X, class Y, class... Numbers>
power_cost(const Eigen::MatrixBase<X>&, const Eigen::MatrixBase<Y>&, Numbers...)
    -> power_cost<detail::real_for_t<typename X::Scalar>>;

/// function(x_i, y_j), which receives rows of x and y as Eigen row vectors.
template <class Scalar, class Function>
class point_cost {
 public:
  template <class X, class Y>
  point_cost(const Eigen::MatrixBase<X>& x, const Eigen::MatrixBase<Y>& y, Function function)
      : x_(x), y_(y), function_(std::move(function)) {}

  [[nodiscard]] index_t rows() const { return x_.rows(); }
  [[nodiscard]] index_t cols() const { return y_.rows(); }
  [[nodiscard]] auto operator()(index_t i, index_t j) const {
    return function_(x_.row(i), y_.row(j));
  }

 private:
  row_major_matrix<Scalar> x_, y_;
  Function function_;
};

template <class X, class Y, class Function>
point_cost(const Eigen::MatrixBase<X>&, const Eigen::MatrixBase<Y>&, Function)
    -> point_cost<typename X::Scalar, Function>;

namespace detail {

/// Returns the costs from one point to the listed points of the other side, either where they
/// already lie or in `buffer`, which has room for that whole side. The list is increasing. Solvers
/// see costs only this way, so they are compiled once for all kinds of cost.
template <class Real>
using line_reader =
    std::function<const Real*(index_t point, std::span<const int> others, Real* buffer)>;

enum class cost_layout { by_rows, by_columns, computed };

/// A cost of any kind, read by rows or by columns. It refers to the cost it was made from.
template <class Real>
struct cost_view {
  line_reader<Real> row, column;
  cost_layout layout = cost_layout::computed;
};

template <class Real, bool Transposed, class Cost>
const Real* read_line(const Cost& cost, index_t point, std::span<const int> others, Real* buffer) {
  const auto count = std::ssize(others);
  const auto at = [&](index_t other) {
    return static_cast<Real>(Transposed ? cost(other, point) : cost(point, other));
  };
  if constexpr (requires { cost.fill(Transposed, point, buffer); }) {
    const index_t all = Transposed ? cost.rows() : cost.cols();
    if (8 * count >= all) {
      cost.fill(Transposed, point, buffer);
      if (count < all) {
        for (index_t k = 0; k < count; ++k) buffer[k] = buffer[others[k]];
      }
      return buffer;
    }
  }
  if (others.back() != count - 1) {
    for (index_t k = 0; k < count; ++k) buffer[k] = at(others[k]);
    return buffer;
  }
  if constexpr (EigenDense<Cost>) {
    if constexpr (std::same_as<typename Cost::Scalar, Real> && Cost::IsRowMajor != Transposed) {
      return cost.data() + point * cost.outerStride();
    }
  }
  for (index_t k = 0; k < count; ++k) buffer[k] = at(k);
  return buffer;
}

template <TransportCost Cost>
void check_cost_shape(std::string_view function, const Cost& cost, index_t rows, index_t cols) {
  if constexpr (SizedCost<Cost>) {
    if (cost.rows() != rows || cost.cols() != cols) {
      reject(function, "cost is ", cost.rows(), " x ", cost.cols(), ", but a has size ", rows,
             " and b has size ", cols);
    }
  }
}

/// Calls `use` with a view of `cost`, which must have the given shape. An Eigen expression is
/// evaluated once; a stored matrix is not copied.
template <class Real, TransportCost Cost, class Use>
void with_cost_view(std::string_view function, const Cost& cost, index_t rows, index_t cols,
                    Use use) {
  check_cost_shape(function, cost, rows, cols);
  const auto view = [&](const auto& source, cost_layout layout) {
    use(cost_view<Real>{[&source](index_t i, std::span<const int> others, Real* buffer) {
                          return read_line<Real, false>(source, i, others, buffer);
                        },
                        [&source](index_t j, std::span<const int> others, Real* buffer) {
                          return read_line<Real, true>(source, j, others, buffer);
                        },
                        layout});
  };
  if constexpr (EigenDense<Cost>) {
    using Scalar = typename Cost::Scalar;
    using stored = std::conditional_t<Cost::IsRowMajor, row_major_matrix<Scalar>, matrix<Scalar>>;
    view(Eigen::Ref<const stored>(cost),
         Cost::IsRowMajor ? cost_layout::by_rows : cost_layout::by_columns);
  } else {
    view(cost, cost_layout::computed);
  }
}

/// The position of the first cost that is NaN or -infinity, or -1.
template <class Real>
[[nodiscard]] index_t find_invalid_cost(const Real* costs, index_t count) {
  // Either value spoils the sum, which vectorises where a search does not.
  if (vector<Real>::Map(costs, count).sum() > -infinity<Real>()) return -1;
  const Real* found =
      std::find_if(costs, costs + count, [](const Real& c) { return !(c > -infinity<Real>()); });
  return found == costs + count ? -1 : found - costs;
}

template <class Real>
[[noreturn]] void reject_cost(std::string_view function, index_t i, index_t j, const Real& cost) {
  reject(function, "cost(", i, ", ", j, ") is ", cost, ", but must be finite or +infinity");
}

}  // namespace detail
}  // namespace monge
