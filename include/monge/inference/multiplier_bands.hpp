// Confidence bands for estimates whose errors are sums over independent groups.
#pragma once

#include <monge/core/bands.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/inference/sign_flips.hpp>

#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <cmath>

namespace monge::detail {

/// Estimates, and what each independent group adds to their errors.
template <class Real>
struct linear_estimate {
  vector<Real> value;
  matrix<Real> pulls;  ///< A row for each group. A column's length is its standard error.
  Real freedom;        ///< The degrees of freedom of those standard errors.
};

/// The probability in one tail of each column's own interval at which all the columns hold together
/// with probability `level`.
///
/// For n normal groups, t = sqrt(n - 1) c / sqrt(1 - c^2), where c is the cosine between a column
/// and a uniformly random direction. One direction for all the columns keeps their dependence, that
/// of their standard errors included, and is never degenerate however few the groups or tied the
/// data.
template <class Real>
[[nodiscard]] Real simultaneous_tail(random_engine& rng, const matrix<Real>& pulls, double level,
                                     index_t resamples) {
  using std::sqrt;
  matrix<Real> directions(pulls.rows(), resamples);
  for (Real& multiplier : as_span(directions)) multiplier = Real(draw_normal(rng));
  const vector<Real> cosines = product(unit_columns(directions).transpose(), unit_columns(pulls))
                                   .cwiseAbs()
                                   .rowwise()
                                   .maxCoeff();
  vector<Real> both_ways(2 * resamples);
  both_ways << cosines, -cosines;
  const Real c = std::min<Real>(central_interval(both_ways, level).upper, 1 - epsilon<Real>());
  const Real freedom(pulls.rows() - 1);
  const Real tail =
      cdf(boost::math::students_t_distribution<Real>(freedom), -c * sqrt(freedom / (1 - c * c)));
  const Real alone((1 - level) / 2);
  return std::clamp<Real>(tail, alone / Real(pulls.cols()), alone);  // Bonferroni's is enough.
}

/// Student's intervals, value -+ t se, for every column. The simultaneous ones hold the first
/// `joint` columns at once. With one group they are infinite.
///
/// Skewed pulls move the quantiles of t by k (2 t^2 + 1) / 6, where k is the skewness of the
/// estimate (Hall 1992). Few groups tell k poorly, so only the end that moves outwards is moved.
template <class Real>
[[nodiscard]] curve_bands<Real> multiplier_bands(random_engine& rng,
                                                 const linear_estimate<Real>& estimate,
                                                 index_t joint, double level, index_t resamples) {
  const vector<Real>& value = estimate.value;
  if (estimate.pulls.rows() < 2) {
    const vector<Real> unbounded = vector<Real>::Constant(value.size(), infinity<Real>());
    return {value, -unbounded, unbounded, -unbounded, unbounded};
  }
  const vector<Real> error = estimate.pulls.colwise().stableNorm();
  const vector<Real> skewness = unit_columns(estimate.pulls).array().cube().colwise().sum();
  const auto end = [&](const Real& side, const Real& tail) -> vector<Real> {
    const Real t = -quantile(boost::math::students_t_distribution<Real>(estimate.freedom), tail);
    return value.array() +
           side * error.array() * (t + (side * skewness.array()).max(0) * (2 * t * t + 1) / 6);
  };
  const Real alone((1 - level) / 2);
  const Real together =
      simultaneous_tail<Real>(rng, estimate.pulls.leftCols(joint), level, resamples);
  return {value, end(-1, alone), end(1, alone), end(-1, together), end(1, together)};
}

}  // namespace monge::detail
