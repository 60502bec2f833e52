// Many exponentials at once, without the slow subnormal numbers.
#pragma once

#include <monge/core/types.hpp>

#include <cmath>
#include <span>

namespace monge::detail {

/// Replaces each x by max(exp(x) - exp(-depth), 0): continuous, and exactly zero below -depth.
template <class Real>
void truncated_exp(std::span<Real> values, const std::type_identity_t<Real>& depth) {
  using std::exp;
  Eigen::Map<Eigen::Array<Real, Eigen::Dynamic, 1>> x(values.data(), std::ssize(values));
  x = (x.max(-depth - 1).exp() - Real(exp(-depth))).max(Real(0));
}

}  // namespace monge::detail
