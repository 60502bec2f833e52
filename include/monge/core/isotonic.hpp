// Monotone least squares.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <vector>

namespace monge {

/// The non-decreasing v that minimises the sum of weights[i] (v[i] - values[i])^2, by pooling
/// adjacent violators in O(n). A value of weight zero moves no other. Applied to a curve over
/// levels, this is the projection onto quantile functions. Refuses values that are not finite, and
/// weights that are negative, all zero or of another number.
template <RealNumber Real>
[[nodiscard]] vector<Real> isotonic_regression(vector<Real> values, const vector<Real>& weights) {
  detail::check_size("isotonic_regression", "weights", weights.size(), values.size());
  detail::check_all_finite("isotonic_regression", "values", values);
  if (values.size() > 0) detail::check_masses("isotonic_regression", "weights", weights);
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
      // Where one side has no weight, the other's mean is kept exactly.
      last.mean = weight == last.weight
                      ? mean
                      : Real(last.mean + (mean - last.mean) * (weight / last.weight));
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

/// The same for any contiguous ranges, or lists in braces.
template <RealNumber Real = double, ContiguousNumbers Values = detail::braced<Real>,
          ContiguousNumbers Weights = detail::braced<Real>>
requires(!std::same_as<Values, vector<element_t<Values>>> || !std::same_as<Weights, Values>)
    [[nodiscard]] vector<Real> isotonic_regression(const Values& values, const Weights& weights) {
  return isotonic_regression(detail::to_vector<Real>(values), detail::to_vector<Real>(weights));
}

}  // namespace monge
