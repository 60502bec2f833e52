// How far the posterior mean may lie from the true map, judged from the groups of pairs.
#pragma once

#include <monge/basis/concepts.hpp>
#include <monge/core/check.hpp>
#include <monge/core/dense.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/polynomial_mesh.hpp>
#include <monge/loss/quadratic_loss.hpp>
#include <monge/loss/wasserstein_loss.hpp>
#include <monge/measure/empirical.hpp>
#include <monge/regression/sampling_bias.hpp>

#include <algorithm>
#include <cmath>
#include <string_view>

namespace monge {

/// The fewest independent pairs, or groups of pairs, from which the bands can be calibrated.
inline constexpr index_t min_calibration_groups = 5;

namespace detail {

/// The effective number of independent groups, by Kish's formula.
template <class Real>
[[nodiscard]] double independent_groups(std::string_view function, const vector<Real>& weights) {
  const index_t groups = count_above(weights, 0);
  if (groups < min_calibration_groups) {
    reject(function, "choosing the learning rate needs at least ", min_calibration_groups,
           " independent pairs or groups, but there are ", groups, ": give a learning rate");
  }
  const auto effective = static_cast<double>(square(sum(weights)) / dot(weights, weights));
  if (effective < 1.5) {
    reject(function, "one pair or group has ",
           std::lround(100 * static_cast<double>(largest(weights) / sum(weights))),
           "% of the weight, so the others cannot show its error: give a learning rate");
  }
  return std::max(3.0, effective);
}

template <class Real>
class error_model {
 public:
  template <MonotoneBasis Basis>
  explicit error_model(const wasserstein_loss<Basis>& loss)
      : error_model(loss, loss.summary().masses()) {}

  [[nodiscard]] double groups() const { return groups_; }
  [[nodiscard]] const Real& total_weight() const { return total_weight_; }

  [[nodiscard]] bias_remedies<Real> remedies(const vector<Real>& theta) const {
    return bias_.remedies(2 * loss_(theta), times(mesh_.design(), theta));
  }

  /// The loss with b moved so as to remove the sampling bias, near theta. With e the extrapolation,
  /// p the pooling and G the design, b becomes (1 - p) (b + e G' blur) + p (A theta + pooled
  /// score).
  [[nodiscard]] quadratic_loss<Real> corrected_loss(const bias_remedies<Real>& remedy,
                                                    const vector<Real>& theta) const {
    vector<Real> linear = loss_.linear();
    add_scaled(linear, remedy.extrapolation, times(transposed_design_, row_sums(bias_.blur())));
    if (remedy.pooling > 0) {
      multiply(linear, 1 - remedy.pooling);
      add_scaled(linear, remedy.pooling, times(loss_.gram(), theta));
      add_scaled(linear, remedy.pooling, bias_.pooled_score(theta));
    }
    return {loss_.gram(), linear, loss_.constant()};
  }

  /// Column g is how far the posterior mean moves when group g is left out, scaled so that the
  /// columns' outer products sum to its jackknife covariance. `response` is omega times the
  /// posterior covariance: the derivative of the posterior mean with respect to b.
  [[nodiscard]] matrix<Real> jackknife(const bias_remedies<Real>& remedy, const vector<Real>& mean,
                                       const matrix<Real>& response) const {
    // Gradient g is -G' residual_g + p pooled_g, less the group's share w_g / W of their total.
    matrix<Real> gradients = integrate(residuals(remedy, mean));
    multiply(gradients, -1);
    if (remedy.pooling > 0) add_scaled(gradients, remedy.pooling, bias_.pooled_gradients());
    const vector<Real> total = row_sums(gradients);
    for (index_t g = 0; g < weights_.size(); ++g) {
      add_scaled(column(gradients, g), -weights_[g] / total_weight_, total);
    }

    // The shift solves (A - A_g) shift = gradient, as far as the prior lets it. `response` is a
    // noisy inverse of A that knows the prior, so a few steps of descent along it add the group's
    // leverage and remove Monte Carlo noise, yet stay bounded where one group is all the data.
    // Each round takes length (A - A_g) step off the gradient.
    matrix<Real> shifts = zeros<Real>(gradients.rows(), gradients.cols());
    for (int round = 0; round < 4; ++round) {
      const matrix<Real> steps = product(response, gradients);
      const matrix<Real> pulls = product(loss_.gram(), steps);
      matrix<Real> masses = product(mesh_.design(), steps);
      for (index_t i = 0; i < masses.size(); ++i) masses.data()[i] *= covariate_.data()[i];
      const matrix<Real> held = integrate(masses);  // Column g is A_g times its step.
      for (index_t g = 0; g < shifts.cols(); ++g) {
        const Real descent = dot(column(steps, g), column(gradients, g));
        const Real curvature = dot(column(steps, g), column(pulls, g));
        const Real length =
            curvature > descent && descent > 0 ? Real(descent / curvature) : Real(1);
        add_scaled(column(shifts, g), length, column(steps, g));
        add_scaled(column(gradients, g), -length, column(pulls, g));
        add_scaled(column(gradients, g), length, column(held, g));
      }
    }
    multiply(shifts, Real(std::sqrt(1 - 1 / groups_)));
    return shifts;
  }

  /// The posterior's variance of T(x) over its sampling variance: the median over the covariates'
  /// mass, so that a noisy tail does not set the rate for the bulk. At too low a rate the jackknife
  /// also counts jumps between sparse models, so the local residuals' own variance bounds it.
  [[nodiscard]] double variance_ratio(const vector<Real>& mean, const matrix<Real>& covariance,
                                      const matrix<Real>& shifts) const {
    // At node x: G(x)' covariance G(x) / min(sum over g of (G(x)' shift_g)^2, 2 local variance).
    const matrix<Real> spread = product(covariance, transposed_design_);
    const matrix<Real> moves = product(transposed(shifts), transposed_design_);
    const local_means local = average_locally(residuals({}, mean));
    vector<double> ratios(mass_.size());
    for (index_t j = 0; j < mass_.size(); ++j) {
      const auto error = static_cast<double>(
          std::min<Real>(dot(column(moves, j), column(moves, j)), 2 * local.variance[j]));
      const auto variance =
          static_cast<double>(dot(column(spread, j), column(transposed_design_, j)));
      ratios[j] = (std::abs(variance) + 1e-30) / (error + 1e-40);
    }
    return quantile(empirical_measure<double>(ratios, mass_), 0.5);
  }

  /// The interquartile range of T(X) over the covariates' mass.
  [[nodiscard]] double bulk_spread(const vector<Real>& theta) const {
    const empirical_measure<double> law(times(mesh_.design(), theta), mass_);
    return quantile(law, 0.75) - quantile(law, 0.25);
  }

  /// The scale of the error that more pairs would not remove, at each of the map's levels
  /// theta_0 + ... + theta_k. It has two sources: a local mean residual beyond its standard error,
  /// where the basis cannot follow the map, and what may remain of the sampling bias.
  [[nodiscard]] vector<Real> systematic_error(const bias_remedies<Real>& remedy,
                                              const vector<Real>& mean) const {
    using std::abs, std::sqrt;
    const local_means misfit = average_locally(residuals(remedy, mean));
    const vector<Real> blur = row_sums(mesh_.blurred(bias_.blur()));
    // These constants come from simulation. Blurring flattens the misfit at a kink about fourfold,
    // but a kink leaves no more than 0.3 of a coefficient's mean size. The remedies leave up to
    // 0.7 of the first-order sampling bias.
    const Real flattening = 4;
    const Real kink = Real(0.3) / Real(mean.size());
    const Real leftover(0.7);
    vector<Real> squares(mass_.size());
    for (index_t j = 0; j < mass_.size(); ++j) {
      const Real seen = std::max<Real>(0, square(misfit.mean[j]) - 3 * misfit.variance[j]);
      squares[j] = std::max(seen, std::min<Real>(square(flattening) * seen, square(kink))) +
                   square<Real>(leftover * remedy.extrapolation * blur[j] / mass_[j]);
    }

    // Level k governs the map where G_k - G_(k+1) is large, and must allow for the worst of that.
    const matrix<Real>& design = mesh_.design();
    vector<Real> scales(design.cols() - 1);
    for (index_t k = 0; k < scales.size(); ++k) {
      Real most_reach = 0;
      Real worst = 0;
      for (index_t j = 0; j < design.rows(); ++j) {
        const Real reach = abs(design(j, k) - design(j, k + 1));
        most_reach = std::max(most_reach, reach);
        worst = std::max<Real>(worst, reach * squares[j]);
      }
      scales[k] = most_reach > 0 ? Real(sqrt(worst / most_reach)) : Real(0);
    }
    return scales;
  }

 private:
  template <class Basis, class Masses>
  error_model(const wasserstein_loss<Basis>& loss, Masses masses)
      : weights_(loss.summary().group_weights()),
        groups_(independent_groups("calibrate", weights_)),
        total_weight_(sum(weights_)),
        loss_(loss.form()),
        mesh_(loss.summary().mesh()),
        transposed_design_(transposed(mesh_.design())),
        covariate_(std::move(masses.covariate)),
        response_(std::move(masses.response)),
        local_masses_(mesh_.blurred(covariate_)),
        mass_(row_sums(local_masses_)),
        bias_(loss, response_) {
    for (Real& mass : as_span(mass_)) mass = std::max<Real>(mass, total_weight_ * Real(1e-12));
  }

  [[nodiscard]] matrix<Real> integrate(const matrix<Real>& masses) const {
    return product(transposed_design_, masses);
  }

  /// Each group's response less the map, as masses on the nodes, in the share that is not pooled:
  /// (1 - p) (response + e blur - T covariate).
  [[nodiscard]] matrix<Real> residuals(const bias_remedies<Real>& remedy,
                                       const vector<Real>& theta) const {
    matrix<Real> masses = response_;
    add_scaled(masses, remedy.extrapolation, bias_.blur());
    add_scaled(masses, -1, scaled_rows(times(mesh_.design(), theta), covariate_));
    multiply(masses, 1 - remedy.pooling);
    return masses;
  }

  struct local_means {
    vector<Real> mean;
    vector<Real> variance;  ///< Of that mean, between groups.
  };

  /// The mean of the groups' residuals near each node.
  [[nodiscard]] local_means average_locally(const matrix<Real>& residual_masses) const {
    const matrix<Real> sums = mesh_.blurred(residual_masses);
    local_means local{row_sums(sums), filled<Real>(mass_.size(), 0)};
    for (index_t j = 0; j < mass_.size(); ++j) {
      local.mean[j] /= mass_[j];
      for (index_t g = 0; g < sums.cols(); ++g) {
        local.variance[j] +=
            square<Real>((sums(j, g) - local.mean[j] * local_masses_(j, g)) / mass_[j]);
      }
    }
    return local;
  }

  vector<Real> weights_;
  double groups_;
  Real total_weight_;
  quadratic_loss<Real> loss_;
  polynomial_mesh<Real> mesh_;
  matrix<Real> transposed_design_;
  matrix<Real> covariate_;
  matrix<Real> response_;
  matrix<Real> local_masses_;  ///< Of each group's covariates, near each node.
  vector<Real> mass_;          ///< Of them all.
  sampling_bias<Real> bias_;
};

}  // namespace detail
}  // namespace monge
