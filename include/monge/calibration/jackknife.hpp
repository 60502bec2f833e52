// (C2) How far the posterior mean moves when one group of pairs is left out.
#pragma once

#include <monge/calibration/constants.hpp>
#include <monge/core/check.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <string_view>

namespace monge::detail {

/// The effective number of independent groups, by Kish's formula.
template <class Real>
[[nodiscard]] double independent_groups(std::string_view function, const vector<Real>& weights) {
  const index_t groups = (weights.array() > 0).count();
  if (groups < min_calibration_groups) {
    reject(function, "choosing the learning rate needs at least ", min_calibration_groups,
           " independent pairs or groups, but there are ", groups, ": give a learning rate");
  }
  const auto effective = static_cast<double>(square(weights.sum()) / weights.squaredNorm());
  if (effective < calibration::fewest_effective_groups) {
    reject(function, "one pair or group has ",
           std::lround(100 * static_cast<double>(weights.maxCoeff() / weights.sum())),
           "% of the weight, so the others cannot show its error: give a learning rate");
  }
  return std::max(calibration::least_freedom + 1, effective);
}

template <class Real>
struct draw_moments {
  vector<Real> mean;
  matrix<Real> covariance;

  explicit draw_moments(matrix<Real> draws) : mean(draws.colwise().mean()) {
    draws.rowwise() -= mean.transpose();
    covariance = product(draws.transpose(), draws) / Real(draws.rows());
  }
};

/// Column g solves (A - A_g) s_g = gradient_g, by steps of descent along `inverse`, a rough inverse
/// of A. The steps add the group's leverage and remove Monte Carlo noise. `own_part(S)` gives the
/// matrix whose column g is A_g times column g of S.
template <class Real, class OwnPart>
[[nodiscard]] matrix<Real> leave_out_moves(const matrix<Real>& gram, const OwnPart& own_part,
                                           const matrix<Real>& inverse, matrix<Real> gradients,
                                           const progress_callback& progress) {
  matrix<Real> moves = matrix<Real>::Zero(gradients.rows(), gradients.cols());
  progress_meter meter(progress, "calibrating", 2 * calibration::jackknife_steps);
  for (int round = 0; round < calibration::jackknife_steps; ++round) {
    const matrix<Real> steps = product(inverse, gradients);
    const matrix<Real> pulls = product(gram, steps);
    meter.advance_or_throw();
    const matrix<Real> own = own_part(steps);
    meter.advance_or_throw();
    for (index_t g = 0; g < moves.cols(); ++g) {
      const Real descent = steps.col(g).dot(gradients.col(g));
      const Real curvature = steps.col(g).dot(pulls.col(g));
      const Real length = curvature > descent && descent > 0 ? Real(descent / curvature) : Real(1);
      moves.col(g) += length * steps.col(g);
      gradients.col(g) -= length * (pulls.col(g) - own.col(g));
    }
  }
  return moves;
}

/// (C5) How uncertain the jackknife's variances V_k = sum over g of s_gk^2 are themselves. Group g
/// pulls V_k by w_gk = s_gk^2 - V_k / n, so the V_k have covariance W' W.
template <class Real>
struct variance_errors {
  vector<Real> variances;  ///< V.
  vector<double> freedom;  ///< Satterthwaite's 2 V_k^2 / var(V_k).
  matrix<Real> pulls;      ///< W, with columns of length 1.

  /// `moves` has a group in each row. Empty ones must be left out, since they would count in n.
  explicit variance_errors(const matrix<Real>& moves) : pulls(moves.cwiseAbs2()) {
    variances = pulls.colwise().sum();
    pulls.rowwise() -= variances.transpose() / Real(pulls.rows());
    const vector<Real> errors = pulls.colwise().norm().cwiseMax(Real(1e-100));
    pulls *= errors.cwiseInverse().asDiagonal();
    freedom = 2 * variances.cwiseQuotient(errors).cwiseAbs2().template cast<double>();
    freedom = freedom.cwiseMax(calibration::least_freedom);
  }
};

/// sqrt(freedom / chi-squared), which turns a normal variate into Student's, at the quantile of the
/// normal score z. By Wilson and Hilferty's approximation, so that one z serves every freedom.
[[nodiscard]] inline double student_scale(double freedom, double z) {
  const double spread = 2 / (9 * freedom);
  constexpr double least_root = 0.1;  // The approximation reaches 0, where the law does not.
  const double root = std::max(1 - spread + z * std::sqrt(spread), least_root);
  return 1 / (root * std::sqrt(root));
}

}  // namespace monge::detail
