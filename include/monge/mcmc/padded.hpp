// The kernels' inner loop, y += a x on a few dozen numbers. At that length a general loop spends
// most of its time on the ends, so columns are padded with zeros to whole vector registers.
#pragma once

#include <monge/core/dense.hpp>
#include <monge/core/packet.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <array>
#include <span>

namespace monge::detail {

template <class Real>
inline constexpr index_t padding = std::max<index_t>(8, lanes<Real>);

/// A copy of a matrix or vector, with rows of zeros added to reach a multiple of `padding`.
template <class Real, class Dense>
[[nodiscard]] matrix<Real> padded(const Dense& values) {
  matrix<Real> copy = zeros<Real>(
      (values.rows() + padding<Real> - 1) / padding<Real> * padding<Real>, values.cols());
  for (index_t j = 0; j < values.cols(); ++j) {
    for (index_t i = 0; i < values.rows(); ++i)
      column(copy, j)[i] = static_cast<Real>(values(i, j));
  }
  return copy;
}

/// A multiple of a column of a padded matrix.
template <class Real>
struct column_term {
  Real factor;
  const Real* column;
};

/// Adds some terms to `sum`, in one pass over it.
template <class Real>
[[gnu::always_inline]] inline void add_columns(vector<Real>& sum,
                                               std::span<const column_term<Real>> terms) {
  constexpr index_t packets = padding<Real> / lanes<Real>;
  const std::span<Real> to = as_span(sum);
  for (index_t i = 0; i < std::ssize(to); i += padding<Real>) {
    std::array<packet<Real>, packets> held;
#pragma GCC unroll 4
    for (index_t p = 0; p < packets; ++p) held[p] = load(&to[i + p * lanes<Real>]);
    for (const column_term<Real>& term : terms) {
#pragma GCC unroll 4
      for (index_t p = 0; p < packets; ++p)
        held[p] += term.factor * load(term.column + i + p * lanes<Real>);
    }
#pragma GCC unroll 4
    for (index_t p = 0; p < packets; ++p) store<Real>(&to[i + p * lanes<Real>], held[p]);
  }
}

/// sum += factor times column k of a padded matrix.
template <class Real>
[[gnu::always_inline]] inline void add_column(vector<Real>& sum, const Real& factor,
                                              const matrix<Real>& columns, index_t k) {
  const column_term<Real> term{factor, column(columns, k).data()};
  add_columns<Real>(sum, {&term, 1});
}

}  // namespace monge::detail
