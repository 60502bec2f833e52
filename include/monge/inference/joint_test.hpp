// Tests of many estimates at once, by the rule that their bands follow.
#pragma once

#include <monge/core/bands.hpp>
#include <monge/core/random.hpp>
#include <monge/core/student.hpp>
#include <monge/core/types.hpp>
#include <monge/inference/multiplier_bands.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace monge::detail {

/// For each column, the probability in one tail at which its interval of `multiplier_bands` just
/// reaches zero: that of the t which solves t + k (2 t^2 + 1) / 6 = |value| / se.
template <class Real>
[[nodiscard]] vector<Real> tails_at_zero(const linear_estimate<Real>& estimate) {
  using std::abs, std::sqrt;
  constexpr double largest_ratio = 1e12;  // For values without any error.
  const vector<Real> errors = estimate.errors();
  const vector<Real> skewness = estimate.skewness();
  vector<Real> tails = vector<Real>::Constant(errors.size(), Real(0.5));
  for (index_t j = 0; j < tails.size(); ++j) {
    const Real& value = estimate.value[j];
    if (value == 0) continue;
    const Real k = std::max<Real>(0, value > 0 ? Real(-skewness[j]) : skewness[j]);
    const Real ratio = std::clamp<Real>(abs(value) / errors[j] - k / 6, 0, Real(largest_ratio));
    const Real t = 2 * ratio / (1 + sqrt(1 + 4 * k * ratio / 3));
    tails[j] = student_tail(estimate.freedom[j], t);
  }
  return tails;
}

/// The single-step maximum of Westfall and Young (1993), over any number of estimates whose pulls
/// come from the same groups. Its null law comes from `random_directions`.
///
/// A column's statistic is 1 / (1 - c^2), for the cosine c that has its tail probability. Columns
/// come in families, and each is measured against the upper decile of its family's largest. A tail
/// probability is nearly a power of that statistic, so every family counts alike.
template <class Real>
class joint_test {
 public:
  joint_test(std::uint64_t seed, index_t groups, index_t resamples)
      : directions_([&] {
          random_engine rng(seed);
          return random_directions<Real>(rng, groups, resamples);
        }()),
        resamples_(resamples) {}

  /// Adds an estimate whose columns come in consecutive `families` of these sizes. Returns their
  /// bands, of which the simultaneous ones hold the first family.
  curve_bands<Real> add(const linear_estimate<Real>& estimate, const std::vector<index_t>& families,
                        double level) {
    constexpr double least_tail = 1e-30;
    const Real freedom(estimate.pulls.rows() - 1);
    vector<Real> observed = tails_at_zero(estimate).unaryExpr([&](const Real& tail) -> Real {
      return 1 + square(student_point(freedom, std::max(tail, Real(least_tail)))) / freedom;
    });
    vector<Real> largest = vector<Real>::Zero(resamples_);
    curve_bands<Real> bands;
    index_t first = 0;
    for (const index_t size : families) {
      const vector<Real> cosines =
          directions_.largest_cosines(estimate.pulls.middleCols(first, size));
      if (first == 0) bands = multiplier_bands(estimate, size, cosines, level);
      const vector<Real> maxima = (1 - cosines.array().square()).inverse();
      // No family may count for more than one column does, though all its pulls be zero.
      const Real decile = std::max<Real>(central_interval(maxima, 0.8).upper,
                                         1 + square(student_point(freedom, Real(0.05))) / freedom);
      observed.segment(first, size) /= decile;
      largest = largest.cwiseMax(maxima / decile);
      first += size;
    }
    observed_.push_back(observed);
    largest_.push_back(largest);
    return bands;
  }

  [[nodiscard]] index_t size() const { return std::ssize(observed_); }

  /// Of each column of the k-th estimate, adjusted for all the columns of all the estimates.
  [[nodiscard]] vector<double> p_values(index_t k) const {
    const vector<Real> null = largest_among(0, size());
    return observed_[k].unaryExpr([&](const Real& each) { return share_reaching(null, each); });
  }

  /// Of the hypothesis that `count` estimates from `first` on are all zero.
  [[nodiscard]] double p_value(index_t first, index_t count) const {
    Real most = 0;
    for (index_t k = first; k < first + count; ++k) most = std::max(most, observed_[k].maxCoeff());
    return share_reaching(largest_among(first, count), most);
  }

 private:
  [[nodiscard]] vector<Real> largest_among(index_t first, index_t count) const {
    vector<Real> largest = vector<Real>::Zero(resamples_);
    for (index_t k = first; k < first + count; ++k) largest = largest.cwiseMax(largest_[k]);
    return largest;
  }

  [[nodiscard]] static double share_reaching(const vector<Real>& null, const Real& statistic) {
    return double(1 + (null.array() >= statistic).count()) / double(1 + null.size());
  }

  random_directions<Real> directions_;
  index_t resamples_;
  std::vector<vector<Real>> observed_;
  std::vector<vector<Real>> largest_;  ///< Of each estimate, in each direction.
};

}  // namespace monge::detail
