// Linear interpolation between knots, level beyond the first and the last.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <utility>

namespace monge {
namespace detail {

/// Calls `visit(j, from, to, fraction)` for each point x[j], which lies that fraction of the way
/// from one knot to the next. Beyond an end, both are that end. A point a few knots past the one
/// before is found by walking, and any other by bisection.
template <class Real, class Visit>
void for_each_segment(const vector<Real>& knots, const vector<Real>& x, Visit visit) {
  const Real* const knot = knots.data();
  const index_t last = knots.size() - 1;
  index_t k = 0;
  for (index_t j = 0; j < x.size(); ++j) {
    const Real& point = x[j];
    if (!(point > knot[0] && point < knot[last])) {
      const index_t end = point <= knot[0] ? 0 : last;
      visit(j, end, end, Real(0));
      continue;
    }
    if (point < knot[k] || point > knot[std::min(k + 32, last)]) {
      k = std::upper_bound(knot, knot + last, point) - knot - 1;
    }
    while (point >= knot[k + 1]) ++k;
    visit(j, k, k + 1, Real((point - knot[k]) / (knot[k + 1] - knot[k])));
  }
}

/// A broken line for each row of `values`, which has a column for each knot.
template <class Real>
[[nodiscard]] matrix<Real> broken_lines(const vector<Real>& knots, const matrix<Real>& values,
                                        const vector<Real>& x) {
  matrix<Real> result(values.rows(), x.size());
  for_each_segment(knots, x, [&](index_t j, index_t from, index_t to, const Real& fraction) {
    result.col(j) = (1 - fraction) * values.col(from) + fraction * values.col(to);
  });
  return result;
}

/// That part of the way from one value to another. Rounding never takes it above both.
template <class Real>
[[nodiscard]] Real part_way(const Real& from, const Real& to, const Real& part) {
  return std::min<Real>(from + part * (to - from), std::max(from, to));
}

/// `broken_line` without its checks.
template <class Real>
[[nodiscard]] vector<Real> along_line(const vector<Real>& knots, const vector<Real>& y,
                                      vector<Real> x) {
  for_each_segment(knots, x, [&](index_t j, index_t from, index_t to, const Real& part) {
    x[j] = part_way(y[from], y[to], part);
  });
  return x;
}

}  // namespace detail

/// The broken line through (knots[k], values[k]) at each of `x`. The knots must increase strictly.
/// If the values do not decrease, rounding never makes the line do so. A point costs O(log knots),
/// or O(1) if it closely follows the one before. Refuses knots that are missing or out of order,
/// and knots or points that are not finite.
template <RealNumber Real>
[[nodiscard]] vector<Real> broken_line(const vector<Real>& knots, const vector<Real>& values,
                                       vector<Real> x) {
  if (knots.size() == 0) detail::reject("broken_line", "knots is empty");
  detail::check_size("broken_line", "values", values.size(), knots.size());
  detail::check_all_finite("broken_line", "knots", knots);
  detail::check_all_finite("broken_line", "x", x);
  for (index_t k = 1; k < knots.size(); ++k) {
    if (knots[k] <= knots[k - 1]) detail::reject("broken_line", "knots[", k, "] is out of order");
  }
  return detail::along_line(knots, values, std::move(x));
}

}  // namespace monge
