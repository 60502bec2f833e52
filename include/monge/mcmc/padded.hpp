// The kernels' inner loop, y += a x on a few dozen numbers. At that length a general loop spends
// most of its time on the ends, so columns are padded with zeros to whole vector registers.
#pragma once

#include <monge/core/types.hpp>

#include <span>

namespace monge::detail {

inline constexpr int padding = 8;

/// A copy with rows of zeros added to reach a multiple of `padding`.
template <class Real>
[[nodiscard]] matrix<Real> padded(const matrix<Real>& values) {
  matrix<Real> copy =
      matrix<Real>::Zero((values.rows() + padding - 1) / padding * padding, values.cols());
  copy.topRows(values.rows()) = values;
  return copy;
}

/// A change in one coefficient.
template <class Real>
struct coefficient_change {
  index_t k;
  Real amount;
};

/// sum += columns times the changes, in one pass over `sum`.
template <class Real>
[[gnu::always_inline]] inline void add_columns(vector<Real>& sum, const matrix<Real>& columns,
                                               std::span<const coefficient_change<Real>> changes) {
  using strip = Eigen::Array<Real, padding, 1>;
  const index_t rows = columns.rows();
  const Real* const from = columns.data();
  Real* const to = sum.data();
  for (index_t i = 0; i < rows; i += padding) {
    strip held = strip::Map(to + i);
    for (const auto& change : changes)
      held += change.amount * strip::Map(from + change.k * rows + i);
    strip::Map(to + i) = held;
  }
}

template <class Real>
[[gnu::always_inline]] inline void add_column(vector<Real>& sum, const matrix<Real>& columns,
                                              const coefficient_change<Real>& change) {
  add_columns<Real>(sum, columns, {&change, 1});
}

}  // namespace monge::detail
