// The few operations on whole vectors and matrices that `fit` is written in. Eigen holds the
// numbers and has an expression for each of these, but compiles each distinct expression afresh, at
// about a tenth of a second apiece. These are compiled once for a scalar type.
//
// An argument named x or y is any numbers that are adjacent in memory: a vector, a `column` or a
// whole matrix.
#pragma once

#include <monge/core/packet.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <cassert>
#include <span>
#include <utility>

namespace monge::detail {

template <class Real>
[[nodiscard]] std::span<Real> column(matrix<Real>& a, index_t j) {
  return {a.data() + j * a.rows(), static_cast<std::size_t>(a.rows())};
}

template <class Real>
[[nodiscard]] std::span<const Real> column(const matrix<Real>& a, index_t j) {
  return {a.data() + j * a.rows(), static_cast<std::size_t>(a.rows())};
}

template <class Real>
[[nodiscard, gnu::noinline]] vector<Real> filled(index_t size, const Real& value) {
  vector<Real> x(size);
  std::fill_n(x.data(), size, value);
  return x;
}

template <class Real>
[[nodiscard, gnu::noinline]] matrix<Real> zeros(index_t rows, index_t columns) {
  matrix<Real> a(rows, columns);
  std::fill_n(a.data(), a.size(), Real(0));
  return a;
}

/// An Eigen vector or matrix in another scalar type. Costs nothing if the type is the same.
template <class To, class Dense>
[[nodiscard]] auto converted(Dense values) {
  if constexpr (std::same_as<To, typename Dense::Scalar>) {
    return values;
  } else {
    return values.template cast<To>().eval();
  }
}

namespace kernels {

template <class Real>
[[nodiscard, gnu::noinline]] Real sum(const Real* x, index_t size) {
  constexpr index_t step = lanes<Real>;
  packet<Real> even{};
  packet<Real> odd{};
  index_t i = 0;
  for (; i + 2 * step <= size; i += 2 * step) {
    even += load(x + i);
    odd += load(x + i + step);
  }
  Real total = 0;
  for (; i < size; ++i) total += x[i];
  return total + lane_total<Real>(even + odd);
}

template <class Real>
[[nodiscard, gnu::noinline]] Real dot(const Real* x, const Real* y, index_t size) {
  constexpr index_t step = lanes<Real>;
  packet<Real> even{};
  packet<Real> odd{};
  index_t i = 0;
  for (; i + 2 * step <= size; i += 2 * step) {
    even += load(x + i) * load(y + i);
    odd += load(x + i + step) * load(y + i + step);
  }
  Real total = 0;
  for (; i < size; ++i) total += x[i] * y[i];
  return total + lane_total<Real>(even + odd);
}

template <class Real>
[[gnu::noinline]] void add_scaled(Real* y, Real factor, const Real* x, index_t size) {
  index_t i = 0;
  for (; i + lanes<Real> <= size; i += lanes<Real>) {
    store(y + i, load(y + i) + factor * load(x + i));
  }
  for (; i < size; ++i) y[i] += factor * x[i];
}

template <class Real>
[[gnu::noinline]] void multiply(Real* y, Real factor, index_t size) {
  index_t i = 0;
  for (; i + lanes<Real> <= size; i += lanes<Real>) store(y + i, factor * load(y + i));
  for (; i < size; ++i) y[i] *= factor;
}

template <class Real>
[[gnu::noinline]] void shift(Real* y, Real offset, index_t size) {
  index_t i = 0;
  for (; i + lanes<Real> <= size; i += lanes<Real>) store<Real>(y + i, offset + load(y + i));
  for (; i < size; ++i) y[i] += offset;
}

template <class Real>
[[nodiscard, gnu::noinline]] index_t count_above(const Real* x, Real bound, index_t size) {
  index_t count = 0;
  index_t i = 0;
  if constexpr (lanes<Real> != 1) {
    decltype(load(x) > bound) counts{};  // A true lane is -1.
    for (; i + lanes<Real> <= size; i += lanes<Real>) counts -= load(x + i) > bound;
    for (index_t lane = 0; lane < lanes<Real>; ++lane) count += counts[lane];
  }
  for (; i < size; ++i) count += x[i] > bound ? 1 : 0;
  return count;
}

}  // namespace kernels

template <class X>
[[nodiscard]] auto sum(const X& x) {
  return kernels::sum(x.data(), static_cast<index_t>(x.size()));
}

/// Over the length of x; y may be longer.
template <class X, class Y>
[[nodiscard]] auto dot(const X& x, const Y& y) {
  assert(std::cmp_less_equal(x.size(), y.size()));
  return kernels::dot(x.data(), y.data(), static_cast<index_t>(x.size()));
}

/// y += factor x.
template <class Y, class X>
void add_scaled(Y&& y, const typename X::value_type& factor, const X& x) {
  assert(std::cmp_equal(x.size(), y.size()));
  kernels::add_scaled(y.data(), factor, x.data(), static_cast<index_t>(x.size()));
}

/// y *= factor.
template <class Y>
void multiply(Y&& y, const scalar_t<Y>& factor) {
  kernels::multiply(y.data(), factor, static_cast<index_t>(y.size()));
}

/// Adds `offset` to each element of y.
template <class Y>
void shift(Y&& y, const scalar_t<Y>& offset) {
  kernels::shift(y.data(), offset, static_cast<index_t>(y.size()));
}

template <class X>
[[nodiscard]] scalar_t<X> largest(const X& x) {
  return *std::max_element(x.data(), x.data() + x.size());
}

template <class X>
[[nodiscard]] index_t count_above(const X& x, const scalar_t<X>& bound) {
  return kernels::count_above(x.data(), bound, static_cast<index_t>(x.size()));
}

/// y += a x.
template <class Real>
[[gnu::noinline]] void add_times(std::span<Real> y, const matrix<Real>& a,
                                 std::span<const Real> x) {
  assert(a.cols() == std::ssize(x));
  for (index_t j = 0; j < a.cols(); ++j) add_scaled(y, x[j], column(a, j));
}

/// a x.
template <class Real>
[[nodiscard, gnu::noinline]] vector<Real> times(const matrix<Real>& a, const vector<Real>& x) {
  vector<Real> y = filled<Real>(a.rows(), 0);
  add_times(as_span(y), a, as_span(x));
  return y;
}

template <class Real>
[[nodiscard, gnu::noinline]] vector<Real> row_sums(const matrix<Real>& a) {
  return times(a, filled<Real>(a.cols(), 1));
}

template <class Real>
[[nodiscard, gnu::noinline]] vector<Real> row_of(const matrix<Real>& a, index_t i) {
  vector<Real> x = filled<Real>(a.cols(), 0);
  for (index_t j = 0; j < a.cols(); ++j) x.data()[j] = column(a, j)[i];
  return x;
}

template <class Real>
[[gnu::noinline]] void set_row(matrix<Real>& a, index_t i, const vector<Real>& x) {
  assert(a.cols() == x.size());
  for (index_t j = 0; j < a.cols(); ++j) column(a, j)[i] = x.data()[j];
}

/// A matrix whose one column is x.
template <class Real>
[[nodiscard]] matrix<Real> as_column(const vector<Real>& x) {
  matrix<Real> a = zeros<Real>(x.size(), 1);
  std::copy_n(x.data(), x.size(), a.data());
  return a;
}

/// `count` rows of a, from row `first` on.
template <class Real>
[[nodiscard, gnu::noinline]] matrix<Real> rows_of(const matrix<Real>& a, index_t first,
                                                  index_t count) {
  assert(first + count <= a.rows());
  matrix<Real> part = zeros<Real>(count, a.cols());
  for (index_t j = 0; j < a.cols(); ++j) {
    std::copy_n(column(a, j).data() + first, count, column(part, j).data());
  }
  return part;
}

template <class Real>
[[nodiscard, gnu::noinline]] matrix<Real> transposed(const matrix<Real>& a) {
  matrix<Real> result = zeros<Real>(a.cols(), a.rows());
  constexpr index_t strip = 16;  // Whole cache lines are read and written.
  for (index_t first = 0; first < a.rows(); first += strip) {
    const index_t last = std::min(first + strip, a.rows());
    for (index_t j = 0; j < a.cols(); ++j) {
      for (index_t i = first; i < last; ++i) column(result, i)[j] = column(a, j)[i];
    }
  }
  return result;
}

/// diag(factors) a.
template <class Real>
[[nodiscard, gnu::noinline]] matrix<Real> scaled_rows(const vector<Real>& factors,
                                                      const matrix<Real>& a) {
  assert(a.rows() == factors.size());
  matrix<Real> result = a;
  for (index_t j = 0; j < a.cols(); ++j) {
    for (index_t i = 0; i < a.rows(); ++i) column(result, j)[i] *= factors.data()[i];
  }
  return result;
}

}  // namespace monge::detail
