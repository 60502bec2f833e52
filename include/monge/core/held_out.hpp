// What every cross-validation needs: folds that keep groups whole, and the error of a mean score.
#pragma once

#include <monge/core/random.hpp>
#include <monge/core/types.hpp>

#include <cmath>
#include <cstdint>
#include <vector>

namespace monge {

/// A weighted mean over units. Its standard error treats groups as independent, and ignores that
/// the folds share training data.
template <RealNumber Real = double>
struct mean_estimate {
  Real value = 0;
  Real standard_error = 0;
};

namespace detail {

/// The positions of each group's units. Every unit is in exactly one group.
using group_members = std::vector<std::vector<index_t>>;

/// Each unit's fold, after the groups are shuffled and dealt in turn into so many folds.
[[nodiscard]] inline std::vector<index_t> deal_groups(const group_members& groups, index_t units,
                                                      index_t folds, std::uint64_t seed) {
  const index_t count = std::ssize(groups);
  random_engine rng(seed);
  const auto order = folds < count ? random_order(rng, count) : identity_order(count);
  std::vector<index_t> fold(static_cast<std::size_t>(units));
  for (index_t k = 0; k < count; ++k) {
    for (const index_t i : groups[order[k]]) fold[i] = k % folds;
  }
  return fold;
}

/// The mean m of `values`, with weights that total 1. For G groups its variance is G / (G - 1)
/// times the sum of the groups' squared totals of weight x (value - m).
template <class Real>
[[nodiscard]] mean_estimate<Real> grouped_mean(const vector<Real>& values,
                                               const vector<Real>& weights,
                                               const group_members& groups) {
  using std::sqrt;
  const Real mean = values.dot(weights);
  vector<Real> totals = vector<Real>::Zero(std::ssize(groups));
  for (index_t g = 0; g < totals.size(); ++g) {
    for (const index_t i : groups[g]) totals[g] += weights[i] * (values[i] - mean);
  }
  return {mean, sqrt(Real(totals.size()) / Real(totals.size() - 1)) * totals.stableNorm()};
}

}  // namespace detail
}  // namespace monge
