// A user's own sample type.
#pragma once

#include <cmath>
#include <cstddef>
#include <span>

/// Sorted values that live elsewhere, with no more than a quantile function.
struct sorted_view {
  using value_type = double;
  std::span<const double> values;

  friend double quantile(const sorted_view& m, double p) {
    const auto rank = static_cast<std::size_t>(std::ceil(p * double(m.values.size())));
    return m.values[rank == 0 ? 0 : rank - 1];
  }
};
