// The kernels' inner loop, y += a x on a few dozen numbers. At that length a general loop spends
// most of its time on the ends, so columns are padded with zeros to whole vector registers.
#pragma once

#include <monge/core/types.hpp>

#include <span>

namespace monge::detail {

inline constexpr int padding = 8;

template <class Real>
using strip = Eigen::Array<Real, padding, 1>;

[[nodiscard]] constexpr index_t padded_size(index_t size) {
  return (size + padding - 1) / padding * padding;
}

/// A copy with rows of zeros added to reach a multiple of `padding`.
template <class Real>
[[nodiscard]] matrix<Real> padded(const matrix<Real>& values) {
  matrix<Real> copy = matrix<Real>::Zero(padded_size(values.rows()), values.cols());
  copy.topRows(values.rows()) = values;
  return copy;
}

/// A change in one coefficient.
template <class Real>
struct coefficient_change {
  index_t k;
  Real amount;
};

/// sum += multiple times the padded column that starts at `column`.
template <class Real>
[[gnu::always_inline]] inline void add_multiple(std::span<Real> sum, const Real multiple,
                                                const Real* column) {
  for (std::size_t i = 0; i < sum.size(); i += padding)
    strip<Real>::Map(sum.data() + i) += multiple * strip<Real>::Map(column + i);
}

}  // namespace monge::detail
