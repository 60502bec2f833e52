// Many exponentials at once, without the slow subnormal numbers.
#pragma once

#include <monge/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <span>

namespace monge::detail {

/// Replaces each x by max(exp(x) - exp(-depth), 0): continuous, and exactly zero below -depth.
template <class Real>
void truncated_exp(std::span<Real> values, const std::type_identity_t<Real>& depth) {
  using std::exp;
  const Real least = exp(-depth);
  // Where a sample of the entries finds few that matter, those are taken one by one.
  std::size_t found = 0;
  for (std::size_t i = 0; i < values.size(); i += 8) found += values[i] > -depth ? 1 : 0;
  if (32 * found < values.size()) {
    for (Real& x : values) x = x <= -depth ? Real(0) : std::max<Real>(exp(x) - least, 0);
  } else {
    auto all = Eigen::Array<Real, Eigen::Dynamic, 1>::Map(values.data(), std::ssize(values));
    all = (all.max(-depth - 1).exp() - least).max(Real(0));
  }
}

}  // namespace monge::detail
