// Monotone least squares.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/dense.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <span>
#include <vector>

namespace monge {

/// The non-decreasing v that minimises the sum of weights[i] (v[i] - values[i])^2, by pooling
/// adjacent violators in O(n). Weights are positive. Applied to a curve over levels, this is the
/// projection onto quantile functions.
template <RealNumber Real>
[[nodiscard]] vector<Real> isotonic_regression(vector<Real> values, const vector<Real>& weights) {
  detail::check_size("isotonic_regression", "weights", weights.size(), values.size());
  detail::check_all_finite("isotonic_regression", "values", values);
  if (detail::count_above(weights, 0) < weights.size()) {
    detail::reject("isotonic_regression", "weights must be positive");
  }
  if (std::is_sorted(values.data(), values.data() + values.size())) return values;

  // A pool's mean and weight are kept at its last index, with the index where it starts.
  vector<Real> totals = weights;
  const std::span<Real> mean = detail::as_span(values);
  const std::span<Real> weight = detail::as_span(totals);
  std::vector<index_t> start(mean.size());
  for (index_t i = 0; i < values.size(); ++i) {
    start[i] = i;
    for (index_t before = i - 1; before >= 0 && mean[before] > mean[i]; before = start[i] - 1) {
      weight[i] += weight[before];
      mean[i] += (mean[before] - mean[i]) * (weight[before] / weight[i]);
      start[i] = start[before];
    }
  }
  for (index_t last = values.size() - 1; last >= 0; last = start[last] - 1) {
    for (index_t i = start[last]; i < last; ++i) mean[i] = mean[last];
  }
  return values;
}

}  // namespace monge
