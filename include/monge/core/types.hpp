// The scalar concept, and the vector, matrix and status types that every module shares.
#pragma once

// A header that is not found ends the compilation, where #error would let thousands of errors
// follow.
#if __cplusplus < 202002L && !(defined(_MSVC_LANG) && _MSVC_LANG >= 202002L)
#include <monge needs C++20: compile with -std=c++20 or later>
#endif
#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "monge needs NaN and infinity: compile without -ffast-math, -ffinite-math-only and -Ofast"
#endif

#include <Eigen/Core>

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace monge {

/// The signed type of every size and index.
using index_t = Eigen::Index;

/// A floating-point type: built in, or a class such as Boost's `cpp_bin_float_50`.
template <class T>
concept RealNumber = std::numeric_limits<T>::is_specialized && !std::numeric_limits<T>::is_integer;

/// The type in which sums of `Real` are kept: `double` for `float`, otherwise `Real` itself.
template <RealNumber Real>
using accumulator_t =
    std::conditional_t<(std::numeric_limits<Real>::digits < std::numeric_limits<double>::digits),
                       double, Real>;

/// The scalar type of a measure, basis, loss or kernel. Boost.Math's distributions use this name.
template <class T>
using scalar_t = typename std::remove_cvref_t<T>::value_type;

/// A column of numbers.
template <class Real>
using vector = Eigen::Matrix<Real, Eigen::Dynamic, 1>;

/// Stored by columns, also where a program makes rows Eigen's default.
template <class Real>
using matrix = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor>;

template <class Real>
using row_major_matrix = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Numbers that lie next to each other in memory: `std::vector`, `std::array`, `std::span`, a
/// built-in array or an Eigen vector.
template <class R>
concept ContiguousNumbers = requires(const R& r) {
  requires std::numeric_limits<std::remove_cvref_t<decltype(*std::data(r))>>::is_specialized;
  { std::size(r) } -> std::convertible_to<std::size_t>;
};

/// The element type of such a range.
template <ContiguousNumbers R>
using element_t = std::remove_cvref_t<decltype(*std::data(std::declval<const R&>()))>;

/// How an iterative method ended. Every result of one has a member `status`, which is `unchecked`
/// until the method has judged it.
enum class solver_status { unchecked, converged, iteration_limit, infeasible, cancelled };

/// The status in words, such as "iteration limit".
[[nodiscard]] constexpr std::string_view to_string(solver_status status) {
  switch (status) {
    case solver_status::unchecked:
      return "unchecked";
    case solver_status::converged:
      return "converged";
    case solver_status::iteration_limit:
      return "iteration limit";
    case solver_status::infeasible:
      return "infeasible";
    case solver_status::cancelled:
      break;
  }
  return "cancelled";
}

namespace detail {

/// The default for a parameter that takes `ContiguousNumbers`, which lets a caller write {7, 1}.
template <class Real = double>
using braced = std::initializer_list<Real>;

template <class Real>
[[nodiscard]] Real epsilon() {
  return std::numeric_limits<Real>::epsilon();
}

template <class Real>
[[nodiscard]] Real infinity() {
  return std::numeric_limits<Real>::infinity();
}

template <class Real>
[[nodiscard]] Real square(const Real& x) {
  return x * x;
}

/// The matrix product a b. Eigen compiles its product afresh for each pair of operand types, at a
/// second apiece, so formulas go through this one, where the operands are plain matrices.
template <class A, class B, class Real = typename A::Scalar>
[[nodiscard]] matrix<Real> product(const A& a, const B& b) {
  if constexpr (std::same_as<A, matrix<Real>> && std::same_as<B, matrix<Real>>) {
    return a * b;
  } else {
    return product<matrix<Real>, matrix<Real>>(a, b);
  }
}

/// A writable or read-only span over a vector's elements.
template <class V>
[[nodiscard]] auto as_span(V& v) {
  return std::span(std::data(v), static_cast<std::size_t>(std::size(v)));
}

/// The places of the weights that are above zero.
template <class Real>
[[nodiscard]] std::vector<index_t> positive_places(const vector<Real>& weights) {
  std::vector<index_t> places;
  for (index_t i = 0; i < weights.size(); ++i) {
    if (weights[i] > 0) places.push_back(i);
  }
  return places;
}

/// A copy of `numbers` as `Real`. Honours the stride of an Eigen row or column.
template <class Real, ContiguousNumbers R>
[[nodiscard]] vector<Real> to_vector(const R& numbers) {
  if constexpr (std::same_as<R, vector<Real>>) {
    return numbers;
  } else {
    vector<Real> copy(static_cast<index_t>(std::size(numbers)));
    auto from = std::begin(numbers);
    for (Real& to : as_span(copy)) to = static_cast<Real>(*from++);
    return copy;
  }
}

/// Runs a hot loop with everything that it calls inlined, which -O2 alone does not do. That is only
/// for built-in scalars: with multiprecision arithmetic inlined, compiling would take many minutes.
template <std::floating_point Real, class Loop>
[[gnu::flatten]] void run_inlined(Loop loop) {
  loop();
}

template <class Real, class Loop>
void run_inlined(Loop loop) {
  loop();
}

}  // namespace detail
}  // namespace monge
