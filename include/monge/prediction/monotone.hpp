// Maps that are straight between knots.
#pragma once

#include <monge/core/broken_line.hpp>
#include <monge/core/check.hpp>
#include <monge/core/isotonic.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <vector>

namespace monge {

namespace detail {

/// Raises each value to the largest before it, which undoes falls that come of rounding.
template <class Real>
[[nodiscard]] vector<Real> running_maximum(vector<Real> values) {
  for (index_t j = 1; j < values.size(); ++j) values[j] = std::max(values[j], values[j - 1]);
  return values;
}

}  // namespace detail

/// A non-decreasing map that is straight between its knots. Beyond them it goes on with the slope
/// of the chord from its first knot to its last, which is steadier than the slope at either end.
template <RealNumber Real = double>
class piecewise_map {
 public:
  using value_type = Real;

  /// Knots that increase strictly, and values that do not decrease.
  piecewise_map(vector<Real> knots, vector<Real> values)
      : knots_(std::move(knots)), values_(std::move(values)) {
    if (knots_.size() == 0) detail::reject("piecewise_map", "knots is empty");
    detail::check_size("piecewise_map", "values", values_.size(), knots_.size());
    detail::check_all_finite("piecewise_map", "knots", knots_);
    detail::check_all_finite("piecewise_map", "values", values_);
    const index_t last = knots_.size() - 1;
    for (index_t k = 1; k <= last; ++k) {
      if (!(knots_[k] > knots_[k - 1] && values_[k] >= values_[k - 1])) {
        detail::reject("piecewise_map", "knots[", k, "] or values[", k, "] is out of order");
      }
    }
    if (last > 0) slope_ = (values_[last] - values_[0]) / (knots_[last] - knots_[0]);
  }

  [[nodiscard]] const vector<Real>& knots() const { return knots_; }
  [[nodiscard]] const vector<Real>& values() const { return values_; }

  [[nodiscard]] vector<Real> operator()(const vector<Real>& x) const {
    vector<Real> y = detail::along_line(knots_, values_, x);
    for (index_t j = 0; j < x.size(); ++j) {
      y[j] += slope_ * (x[j] - std::clamp(x[j], knots_[0], knots_[knots_.size() - 1]));
    }
    return y;
  }

  [[nodiscard]] Real operator()(const Real& x) const { return (*this)(detail::filled(1, x))[0]; }

 private:
  vector<Real> knots_;
  vector<Real> values_;
  Real slope_ = 0;
};

}  // namespace monge
