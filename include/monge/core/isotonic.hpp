// Monotone least squares.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <vector>

namespace monge {

/// The non-decreasing v that minimises the sum of weights[i] (v[i] - values[i])^2, by pooling
/// adjacent violators in O(n). Weights are positive. Applied to a curve over levels, this is the
/// projection onto quantile functions.
template <RealNumber Real>
[[nodiscard]] vector<Real> isotonic_regression(vector<Real> values, const vector<Real>& weights) {
  detail::check_size("isotonic_regression", "weights", weights.size(), values.size());
  detail::check_all_finite("isotonic_regression", "values", values);
  if (!(weights.array() > 0).all()) {
    detail::reject("isotonic_regression", "weights must be positive");
  }
  if (std::is_sorted(values.data(), values.data() + values.size())) return values;

  struct pool {
    Real mean;
    Real weight;
    index_t start;
  };
  std::vector<pool> pools;
  pools.reserve(std::size_t(values.size()));
  for (index_t i = 0; i < values.size();) {
    pool last{values[i], weights[i], i};
    const auto absorb = [&](const Real& mean, const Real& weight) {
      last.weight += weight;
      last.mean += (mean - last.mean) * (weight / last.weight);
    };
    for (++i;; pools.pop_back()) {
      for (; i < values.size() && values[i] < last.mean; ++i) absorb(values[i], weights[i]);
      if (pools.empty() || pools.back().mean <= last.mean) break;
      absorb(pools.back().mean, pools.back().weight);
      last.start = pools.back().start;
    }
    pools.push_back(last);
  }
  for (index_t end = values.size(); !pools.empty(); end = pools.back().start, pools.pop_back()) {
    std::fill(values.data() + pools.back().start, values.data() + end, pools.back().mean);
  }
  return values;
}

}  // namespace monge
