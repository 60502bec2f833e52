// Student's law, which widens every band whose variance is itself estimated.
#pragma once

#include <monge/core/math_policy.hpp>
#include <monge/core/types.hpp>

#include <boost/math/distributions/students_t.hpp>

namespace monge::detail {

/// Levels and p-values need no more than double precision, whatever the scalar.
using student_law = boost::math::students_t_distribution<double, double_precision>;

/// P(T > t).
template <class Real>
[[nodiscard]] Real student_tail(const Real& freedom, const Real& t) {
  return Real(cdf(student_law(static_cast<double>(freedom)), -static_cast<double>(t)));
}

/// The t with P(T > t) = `tail`.
template <class Real>
[[nodiscard]] Real student_point(const Real& freedom, const Real& tail) {
  return Real(-quantile(student_law(static_cast<double>(freedom)), static_cast<double>(tail)));
}

/// The half-width of the central interval that has probability `level`.
template <class Real>
[[nodiscard]] Real student_factor(const Real& freedom, double level) {
  return Real(student_point(static_cast<double>(freedom), (1 - level) / 2));
}

}  // namespace monge::detail
