// How far the posterior mean may lie from the true map, judged from the groups of pairs.
//
// The Gibbs posterior spreads as if the noise were white, but a pair's noise is a smooth curve, so
// no one learning rate suits every x. Calibration therefore samples at a high rate, where the
// posterior's own spread stands mainly for what the data leave open, and then adds to each draw the
// errors that this file measures. docs/calibration.md gives the formulas the same numbers.
#pragma once

#include <monge/calibration/constants.hpp>
#include <monge/calibration/jackknife.hpp>
#include <monge/calibration/local_residuals.hpp>
#include <monge/calibration/sampling_bias.hpp>
#include <monge/core/check.hpp>
#include <monge/core/loss_concepts.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/group_sums.hpp>
#include <monge/loss/least_squares.hpp>
#include <monge/loss/quadratic_loss.hpp>

#include <Eigen/Cholesky>

#include <algorithm>
#include <cmath>
#include <vector>

namespace monge {

/// A loss that knows each group's part in it: a `wasserstein_loss`, or a `summed_loss`, which is
/// how a loss of your own gets calibrated.
template <class L>
concept GroupedLoss = Loss<L> && requires(const L& loss) {
  loss.by_group();
  loss.form();
  loss.space();
};

namespace detail {

/// The inverse of A + (size^2 / rate) I along the simplex. The ridge is the precision of a flat
/// prior.
template <class Real>
[[nodiscard]] matrix<Real> inverse_on_simplex(const matrix<Real>& gram, double rate) {
  const matrix<Real> identity = matrix<Real>::Identity(gram.rows(), gram.cols());
  const matrix<Real> inverse =
      (gram + Real(double(gram.size()) / rate) * identity).ldlt().solve(identity);
  const vector<Real> sums = inverse.rowwise().sum();
  return inverse - product(sums, sums.transpose()) / sums.sum();
}

}  // namespace detail

/// What the groups of a loss say about the errors of its fit. It needs `min_calibration_groups`.
/// In the formulas, G is the basis at the mesh's nodes, and column g of X and of Y holds the masses
/// of group g's covariates and responses, so that A_g = G' diag(X_g) G and b_g = G' Y_g. Making it
/// costs one `simplex_least_squares` and a few products with G. It refuses fewer groups than that,
/// and one group with nearly all the weight.
template <RealNumber Real>
class error_model {
 public:
  template <GroupedLoss L>
  explicit error_model(const L& loss)
      : error_model(loss.form(), loss.by_group().mesh(), loss.by_group().masses()) {
    if constexpr (!QuadraticLoss<L>) invert_stand_in_ = detail::inverse_on_simplex<Real>;
  }

  [[nodiscard]] bool is_quadratic() const { return invert_stand_in_ == nullptr; }

  /// The effective number of independent groups.
  [[nodiscard]] double groups() const { return groups_; }

  /// The groups that have any weight. The others only keep a place, as in a streamed summary.
  [[nodiscard]] std::vector<index_t> weighted_groups() const {
    return detail::positive_places(shares_);
  }

  /// (C1) The loss less the bias of finite samples is loss(theta) - tilt' theta.
  [[nodiscard]] const vector<Real>& tilt() const { return tilt_; }

  /// That loss, or its stand-in if it is not quadratic.
  [[nodiscard]] const quadratic_loss<Real>& target() const { return target_; }

  /// Whether there were samples, and nearly all had the two draws or more that show their bias.
  [[nodiscard]] bool corrects_for_sampling() const { return corrects_; }

  /// The least-squares coefficients of the loss.
  [[nodiscard]] const vector<Real>& least_squares() const { return least_squares_; }

  /// G.
  [[nodiscard]] const matrix<Real>& design() const { return mesh_.design(); }

  /// For the library's own use: the local means and variances of the residuals of the map theta.
  [[nodiscard]] detail::local_residuals<Real> local_residuals(const vector<Real>& theta) const {
    return {mesh_, local_covariate_, residuals(theta)};
  }

  /// (C2) Column g is how far the posterior mean moves when group g is left out, scaled so that the
  /// columns' outer products sum to its jackknife covariance. The move s_g solves
  /// (A - A_g) s_g = gradient_g, as far as the prior lets it.
  [[nodiscard]] matrix<Real> jackknife(const detail::draw_moments<Real>& draws, double rate,
                                       const progress_callback& progress) const {
    using detail::product;
    // Each group's gradient A_g theta - b_g, less its share of their total.
    matrix<Real> gradients = -product(transposed_design_, residuals(draws.mean));
    gradients -= product(gradients.rowwise().sum(), shares_.transpose());

    // The derivative of the posterior mean with respect to b is omega times the covariance. It is a
    // noisy inverse of A that knows the prior, and the true curvature of any loss.
    const matrix<Real> inverse = Real(rate) * draws.covariance;
    const Real scale(std::sqrt(1 - 1 / groups_));
    if (!is_quadratic()) {
      // At a corner of the loss, as W_1 has, that curvature is too local. The stand-in's is
      // smoothed, but overstates a loss that is no sum over levels. So the one with the larger
      // moves is taken.
      const vector<Real> leverage = scale / (1 - shares_.array());
      const matrix<Real> local = product(inverse, gradients) * leverage.asDiagonal();
      const matrix<Real> smooth =
          product(invert_stand_in_(target_.gram(), rate), gradients) * leverage.asDiagonal();
      const auto size = [&](const matrix<Real>& moves) -> Real {
        return product(target_.gram(), moves).cwiseProduct(moves).sum();
      };
      return size(local) > size(smooth) ? local : smooth;
    }

    const auto own_part = [&](const matrix<Real>& steps) {
      return product(transposed_design_, covariate_.cwiseProduct(product(design(), steps)));
    };
    return scale * detail::leave_out_moves(target_.gram(), own_part, inverse, gradients, progress);
  }

  /// What is known of each of the map's heights theta_0 + ... + theta_k. These are its control
  /// points: T is the sum of height_k B_k, with B_k = G_k - G_(k+1).
  struct height_errors {
    vector<Real> systematic;  ///< (C4) The scale of the error that more pairs would not remove.
    vector<Real> sampling;    ///< The same from what is left of the samples' bias alone.
    vector<double> freedom;   ///< (C5) The effective number of groups under B_k, less 1.
  };

  /// Those errors for the map theta. They cost a few products with G.
  [[nodiscard]] height_errors errors_of_heights(const vector<Real>& theta) const {
    using std::sqrt;
    namespace constant = detail::calibration;
    const detail::local_residuals<Real> local = local_residuals(theta);
    const double peak =
        mesh_.sees_beyond_basis() ? constant::misfit_peak : constant::hidden_misfit_peak;
    // At each node: the misfit of the basis or the prior, and what is left of the samples' bias.
    const vector<Real> squares =
        Real(detail::square(peak)) * local.excess(constant::misfit_threshold) + remainder_;

    const index_t count = design().cols() - 1;
    const matrix<Real> bumps = (design().leftCols(count) - design().rightCols(count)).cwiseAbs();
    const matrix<Real> masses = detail::product(local_covariate_.transpose(), bumps);
    height_errors errors{vector<Real>::Zero(count), vector<Real>::Zero(count),
                         vector<double>::Constant(count, groups_ - 1)};
    for (index_t k = 0; k < count; ++k) {
      if (!(masses.col(k).sum() > 0)) continue;
      const auto largest_under = [&](const vector<Real>& at_nodes) -> Real {
        return sqrt(bumps.col(k).cwiseProduct(at_nodes).maxCoeff() / bumps.col(k).maxCoeff());
      };
      errors.systematic[k] = largest_under(squares);
      errors.sampling[k] = largest_under(remainder_);
      const auto effective =
          static_cast<double>(detail::square(masses.col(k).sum()) / masses.col(k).squaredNorm());
      errors.freedom[k] = std::clamp(effective - 1, constant::least_freedom, groups_ - 1);
    }
    return errors;
  }

 private:
  error_model(const quadratic_loss<Real>& loss, const detail::polynomial_mesh<Real>& mesh,
              detail::node_masses<Real> masses)
      : groups_(detail::independent_groups("calibrate", masses.weights)),
        shares_(masses.weights / masses.weights.sum()),
        mesh_(mesh),
        transposed_design_(mesh.design().transpose()),
        least_squares_(simplex_least_squares(loss).coefficients),
        target_(loss) {
    local_covariate_ = mesh.blurred(masses.covariate);
    const detail::sampling_bias<Real> bias(mesh, masses, local_covariate_,
                                           2 * loss(least_squares_));
    tilt_ = transposed_design_ * vector<Real>(bias.correction.rowwise().sum());
    target_ = {loss.gram(), loss.linear() + tilt_, loss.constant()};
    remainder_ = bias.remainder;
    corrects_ = bias.is_removed;
    response_ = masses.response + bias.correction;
    covariate_ = std::move(masses.covariate);
  }

  /// Each group's responses less the map, as masses on the nodes: Y - diag(T) X.
  [[nodiscard]] matrix<Real> residuals(const vector<Real>& theta) const {
    const vector<Real> map = design() * theta;
    return response_ - map.asDiagonal() * covariate_;
  }

  double groups_;
  vector<Real> shares_;  ///< Of the weight, by group.
  detail::polynomial_mesh<Real> mesh_;
  matrix<Real> transposed_design_;
  vector<Real> least_squares_;
  quadratic_loss<Real> target_;
  matrix<Real> (*invert_stand_in_)(const matrix<Real>&, double) = nullptr;
  bool corrects_ = false;
  vector<Real> tilt_;
  vector<Real> remainder_;  ///< The square of what is left of the samples' bias.
  matrix<Real> covariate_;
  matrix<Real> response_;  ///< Without that bias.
  matrix<Real> local_covariate_;
};

template <GroupedLoss L>
error_model(const L&) -> error_model<scalar_t<L>>;

}  // namespace monge
