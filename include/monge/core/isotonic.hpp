// Monotone least squares.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/dense.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <span>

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

  // The finished pools are a stack, whose means overwrite the values that have been read.
  const index_t size = values.size();
  const std::span<Real> means = detail::as_span(values);
  vector<Real> room(size);
  const std::span<Real> totals = detail::as_span(room);
  vector<index_t> ends(size);
  index_t pools = 0;
  for (index_t i = 0; i < size; ++pools) {
    Real mean = means[i];
    Real total = weights.data()[i++];
    const auto absorb = [&](const Real& other, const Real& weight) {
      total += weight;
      mean += (other - mean) * (weight / total);
    };
    for (;;) {
      for (; i < size && means[i] < mean; ++i) absorb(means[i], weights.data()[i]);
      if (pools == 0 || means[pools - 1] <= mean) break;
      --pools;
      absorb(means[pools], totals[pools]);
    }
    means[pools] = mean;
    totals[pools] = total;
    ends[pools] = i;
  }
  while (pools-- > 0) {
    std::fill(&means[pools == 0 ? 0 : ends[pools - 1]], means.data() + ends[pools],
              Real(means[pools]));
  }
  return values;
}

}  // namespace monge
