// A closed interval of the line.
#pragma once

#include <monge/core/types.hpp>

namespace monge {

/// The closed interval from `lower` to `upper`, by default [0, 1]. Nothing here checks their order.
template <class Real>
struct interval {
  Real lower = 0;
  Real upper = 1;

  [[nodiscard]] Real width() const { return upper - lower; }
  [[nodiscard]] bool contains(const Real& x) const { return x >= lower && x <= upper; }

  /// The affine maps between this interval and [0, 1].
  [[nodiscard]] Real to_unit(const Real& x) const { return (x - lower) / width(); }
  [[nodiscard]] Real from_unit(const Real& t) const { return t == 1 ? upper : lower + t * width(); }

  template <class Other>
  [[nodiscard]] interval<Other> cast() const {
    return {static_cast<Other>(lower), static_cast<Other>(upper)};
  }

  friend bool operator==(const interval&, const interval&) = default;
};

}  // namespace monge
