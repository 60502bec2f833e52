// The quantile functions of Boost.Math's laws on the integers. Boost rounds theirs outwards, as
// suits a confidence interval, or does not round at all, and so describes another law than its
// `cdf`. The overloads here are more constrained than Boost's, so they are chosen wherever both are
// seen.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>

#include <boost/math/distributions/fwd.hpp>

#include <cmath>

namespace monge {
namespace detail {

/// The smallest integer k with P(X <= k) >= p, by doubling and then bisection. A level that is past
/// a step by rounding alone counts as at it.
template <class Law, class Real>
[[nodiscard]] Real integer_quantile(const Law& law, const Real& p) {
  using std::floor;
  check_between("quantile", "p", p, 0, 1);
  const auto first = static_cast<Real>(support(law).first);
  const auto last = static_cast<Real>(support(law).second);
  if (p == 1) return last < (std::numeric_limits<Real>::max)() ? last : infinity<Real>();
  const auto reaches = [&](const Real& k) {
    return k >= last || cdf(law, k) >= p * (1 - 4 * epsilon<Real>());
  };
  Real low = first - 1;
  Real high = first;
  for (Real step = 1; !reaches(high); step *= 2) {
    low = high;
    high += step;
  }
  for (;;) {
    const Real middle = floor(low / 2 + high / 2);
    if (middle <= low || middle >= high) return high;
    (reaches(middle) ? high : low) = middle;
  }
}

}  // namespace detail

/// Each of these gives the smallest integer k with P(X <= k) >= p, by O(log k) calls of `cdf`. At p
/// = 1 an unbounded law gives infinity. Throws `std::invalid_argument` unless p is in [0, 1].
template <RealNumber Real, class Policy>
[[nodiscard]] Real quantile(const boost::math::binomial_distribution<Real, Policy>& m,
                            const Real& p) {
  return detail::integer_quantile(m, p);
}

template <RealNumber Real, class Policy>
[[nodiscard]] Real quantile(const boost::math::geometric_distribution<Real, Policy>& m,
                            const Real& p) {
  return detail::integer_quantile(m, p);
}

template <RealNumber Real, class Policy>
[[nodiscard]] Real quantile(const boost::math::hypergeometric_distribution<Real, Policy>& m,
                            const Real& p) {
  return detail::integer_quantile(m, p);
}

template <RealNumber Real, class Policy>
[[nodiscard]] Real quantile(const boost::math::negative_binomial_distribution<Real, Policy>& m,
                            const Real& p) {
  return detail::integer_quantile(m, p);
}

template <RealNumber Real, class Policy>
[[nodiscard]] Real quantile(const boost::math::poisson_distribution<Real, Policy>& m,
                            const Real& p) {
  return detail::integer_quantile(m, p);
}

}  // namespace monge
