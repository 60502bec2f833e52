// The kernels' inner loop, y += a x on a few dozen numbers. At that length a general loop spends
// most of its time on the ends, so columns are padded with zeros to whole vector registers.
#pragma once

#include <monge/core/dense.hpp>
#include <monge/core/packet.hpp>
#include <monge/core/types.hpp>

namespace monge::detail {

inline constexpr index_t padding = 8;

/// A copy of a matrix or vector, with rows of zeros added to reach a multiple of `padding`.
template <class Real, class Dense>
[[nodiscard]] matrix<Real> padded(const Dense& values) {
  matrix<Real> copy = zeros<Real>((values.rows() + padding - 1) / padding * padding, values.cols());
  for (index_t j = 0; j < values.cols(); ++j) {
    for (index_t i = 0; i < values.rows(); ++i)
      column(copy, j)[i] = static_cast<Real>(values(i, j));
  }
  return copy;
}

/// sum += factor times column k of a padded matrix.
template <class Real>
[[gnu::always_inline]] inline void add_column(vector<Real>& sum, const Real factor,
                                              const matrix<Real>& columns, index_t k) {
  const Real* from = column(columns, k).data();
  Real* const end = sum.data() + sum.size();
  for (Real* to = sum.data(); to != end; to += padding, from += padding) {
#pragma GCC unroll 4
    for (index_t i = 0; i < padding; i += lanes<Real>) {
      store<Real>(to + i, load(to + i) + factor * load(from + i));
    }
  }
}

}  // namespace monge::detail
