// Confidence bands for estimates whose errors are sums over independent groups.
#pragma once

#include <monge/core/bands.hpp>
#include <monge/core/random.hpp>
#include <monge/core/student.hpp>
#include <monge/core/types.hpp>
#include <monge/inference/sign_flips.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace monge::detail {

/// Estimates, and what each independent group adds to their errors.
template <class Real>
struct linear_estimate {
  vector<Real> value;
  matrix<Real> pulls;      ///< A row for each group. A column's length is its standard error.
  vector<Real> freedom;    ///< The degrees of freedom of each standard error.
  vector<Real> allowance;  ///< The scale of any further error, which the groups do not show.

  [[nodiscard]] vector<Real> errors() const {
    matrix<Real> parts(pulls.rows() + 1, pulls.cols());
    parts << pulls, allowance.transpose();
    return parts.colwise().stableNorm();
  }

  /// Widens the allowance until no error is below `least`.
  void raise_errors_to(const vector<Real>& least) {
    using std::sqrt;
    for (index_t j = 0; j < least.size(); ++j) {
      const Real shown = pulls.col(j).stableNorm();
      if (!(least[j] > shown)) continue;
      allowance[j] = std::max<Real>(allowance[j], least[j] * sqrt(1 - square(shown / least[j])));
    }
  }

  [[nodiscard]] vector<Real> skewness() const {
    const vector<Real> scale = errors().cwiseMax((std::numeric_limits<Real>::min)());
    return (pulls.array().rowwise() / scale.transpose().array()).cube().colwise().sum();
  }
};

/// The degrees of freedom of a sum of squared residuals whose means are `parts`, by Satterthwaite's
/// rule: (sum a)^2 / sum a^2, less 1 for the fit.
template <class Real>
[[nodiscard]] Real satterthwaite_freedom(const vector<Real>& parts) {
  return std::max<Real>(1, square(parts.sum()) / parts.squaredNorm() - 1);
}

/// a - b, where a row of pulls stands for the same group in both. What a group adds to both then
/// cancels, as in a crossover, and the degrees of freedom are the fewer of the two.
///
/// Where no group is in both they are Welch's, but no more than if all groups were equally noisy.
/// Otherwise a small arm whose error is too low by chance would also gain degrees of freedom, and
/// among many columns that happens somewhere.
template <class Real>
[[nodiscard]] linear_estimate<Real> difference_of(const linear_estimate<Real>& a,
                                                  const linear_estimate<Real>& b) {
  using std::hypot;
  linear_estimate<Real> found{a.value - b.value, a.pulls - b.pulls, a.freedom.cwiseMin(b.freedom),
                              a.allowance};
  const bool parallel = !((a.pulls.array() != 0).rowwise().any() &&  //
                          (b.pulls.array() != 0).rowwise().any())
                             .any();
  for (index_t j = 0; j < a.value.size(); ++j) {
    found.allowance[j] = hypot(a.allowance[j], b.allowance[j]);
    const Real error = found.pulls.col(j).stableNorm();
    if (!parallel || error == 0) continue;
    const auto welch = [&](const Real& share) -> Real {  // Of a in the variance.
      return 1 / (square(share) / a.freedom[j] + square(1 - share) / b.freedom[j]);
    };
    found.freedom[j] = std::min(welch(square(a.pulls.col(j).stableNorm() / error)),
                                welch((b.freedom[j] + 1) / (a.freedom[j] + b.freedom[j] + 2)));
  }
  return found;
}

/// Uniformly random directions among the groups.
///
/// For n normal groups, t = sqrt(n - 1) c / sqrt(1 - c^2), where c is the cosine between a column
/// of pulls and such a direction. One direction for all the columns keeps their dependence, that of
/// their standard errors included, and is never degenerate however few the groups or tied the data.
template <class Real>
class random_directions {
 public:
  random_directions(random_engine& rng, index_t groups, index_t count) {
    matrix<Real> normals(groups, count);
    for (Real& multiplier : as_span(normals)) multiplier = Real(draw_normal(rng));
    rows_ = unit_columns(normals).transpose();
  }

  /// For each direction, the largest |c| of any column. It is below 1.
  [[nodiscard]] vector<Real> largest_cosines(const matrix<Real>& pulls) const {
    return product(rows_, unit_columns(pulls))
        .cwiseAbs()
        .rowwise()
        .maxCoeff()
        .cwiseMin(1 - epsilon<Real>());
  }

 private:
  matrix<Real> rows_;
};

/// The probability in one tail of each column's own interval at which so many `columns` hold
/// together with probability `level`, from their `largest_cosines`.
template <class Real>
[[nodiscard]] Real simultaneous_tail(const vector<Real>& cosines, index_t groups, index_t columns,
                                     double level) {
  using std::sqrt;
  vector<Real> both_ways(2 * cosines.size());
  both_ways << cosines, -cosines;
  const Real c = central_interval(both_ways, level).upper;
  const Real freedom(groups - 1);
  const Real tail = student_tail<Real>(freedom, c * sqrt(freedom / (1 - c * c)));
  const Real alone((1 - level) / 2);
  return std::clamp<Real>(tail, alone / Real(columns), alone);  // Bonferroni's is enough.
}

/// Student's intervals, value -+ t se, for every column. The simultaneous ones hold the first
/// `joint` columns at once, whose `largest_cosines` are given. With one group they are infinite.
///
/// Skewed pulls move the quantiles of t by k (2 t^2 + 1) / 6, where k is the skewness of the
/// estimate (Hall 1992). Few groups tell k poorly, so only the end that moves outwards is moved.
template <class Real>
[[nodiscard]] curve_bands<Real> multiplier_bands(const linear_estimate<Real>& estimate,
                                                 index_t joint, const vector<Real>& cosines,
                                                 double level) {
  const vector<Real>& value = estimate.value;
  if (estimate.pulls.rows() < 2) {
    const vector<Real> unbounded = vector<Real>::Constant(value.size(), infinity<Real>());
    return {value, -unbounded, unbounded, -unbounded, unbounded};
  }
  const vector<Real> error = estimate.errors();
  const vector<Real> skewness = estimate.skewness();
  const auto student = [&](const Real& tail) -> vector<Real> {
    return estimate.freedom.unaryExpr(
        [&](const Real& freedom) -> Real { return student_point(freedom, tail); });
  };
  const auto end = [&](const Real& side, const vector<Real>& t) -> vector<Real> {
    return value.array() +
           side * error.array() *
               (t.array() + (side * skewness.array()).max(0) * (2 * t.array().square() + 1) / 6);
  };
  const vector<Real> alone = student(Real((1 - level) / 2));
  const vector<Real> together =
      student(simultaneous_tail(cosines, estimate.pulls.rows(), joint, level));
  return {value, end(-1, alone), end(1, alone), end(-1, together), end(1, together)};
}

template <class Real>
[[nodiscard]] curve_bands<Real> first_points(const curve_bands<Real>& bands, index_t count) {
  return {bands.mean.head(count), bands.lower.head(count), bands.upper.head(count),
          bands.simultaneous_lower.head(count), bands.simultaneous_upper.head(count)};
}

}  // namespace monge::detail
