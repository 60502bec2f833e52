// Inner products between the columns of tall matrices. For few columns, a general matrix product
// would spend most of its time on packing them.
#pragma once

#include <monge/core/packet.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <array>

namespace monge::detail {

/// Entry 2 i + j is the inner product of x[i] and y[j]. The eight sums are held in registers.
template <class Real>
[[nodiscard, gnu::noinline]] std::array<Real, 8> inner_product_tile(
    const std::array<const Real*, 4>& x, const std::array<const Real*, 2>& y, index_t size) {
  constexpr index_t step = lanes<Real>;
  std::array<packet<Real>, 8> sums{};
  index_t k = 0;
  for (; k + step <= size; k += step) {
#pragma GCC unroll 8
    for (int t = 0; t < 8; ++t) sums[t] += load(x[t / 2] + k) * load(y[t % 2] + k);
  }
  std::array<Real, 8> totals;
#pragma GCC unroll 8
  for (int t = 0; t < 8; ++t) {
    Eigen::Array<Real, step, 1> parts;
    store(parts.data(), sums[t]);
    totals[t] = parts.sum();
  }
  for (; k < size; ++k) {
#pragma GCC unroll 8
    for (int t = 0; t < 8; ++t) totals[t] += x[t / 2][k] * y[t % 2][k];
  }
  return totals;
}

/// a' b. If a and b are one object, symmetry saves half of the work.
template <class Real>
[[nodiscard]] matrix<Real> inner_products(const matrix<Real>& a, const matrix<Real>& b) {
  const bool symmetric = &a == &b;
  const index_t rows = a.cols(), cols = b.cols();
  matrix<Real> result(rows, cols);
  const auto x = [&](index_t i) { return a.data() + std::min(i, rows - 1) * a.rows(); };
  const auto y = [&](index_t j) { return b.data() + std::min(j, cols - 1) * b.rows(); };
  for (index_t i = 0; i < rows; i += 4) {
    for (index_t j = symmetric ? i : 0; j < cols; j += 2) {
      const std::array<Real, 8> tile = inner_product_tile<Real>(
          {x(i), x(i + 1), x(i + 2), x(i + 3)}, {y(j), y(j + 1)}, a.rows());
      for (index_t v = 0; v < std::min<index_t>(2, cols - j); ++v) {
        for (index_t u = 0; u < std::min<index_t>(4, rows - i); ++u) {
          result(i + u, j + v) = tile[2 * u + v];
          if (symmetric) result(j + v, i + u) = tile[2 * u + v];
        }
      }
    }
  }
  return result;
}

}  // namespace monge::detail
