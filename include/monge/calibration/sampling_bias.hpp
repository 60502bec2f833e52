// (C1) The removal of the bias of finite samples, which loss/sampling_blur.hpp describes.
//
// Two estimates avoid that bias. The first undoes the blur by the leading terms of exp(e L), and
// fails where a quantile function is rough on the blur's own scale. The second is the map between
// the pooled covariates and the pooled responses, which is not blurred at all, though noise between
// units biases it the other way. It gets weight only where that noise is the smaller trouble.
#pragma once

#include <monge/calibration/constants.hpp>
#include <monge/calibration/local_residuals.hpp>
#include <monge/calibration/pooled_map.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/node_masses.hpp>
#include <monge/loss/polynomial_mesh.hpp>

#include <algorithm>

namespace monge::detail {

template <class Real>
struct sampling_bias {
  /// What is added to the response masses Y.
  matrix<Real> correction;
  /// The square of the bias that may remain at each node.
  vector<Real> remainder;
  bool is_removed = false;

  /// `residual` is the summed squared distance of the least-squares map from the responses.
  sampling_bias(const polynomial_mesh<Real>& mesh, const node_masses<Real>& masses,
                const matrix<Real>& local_covariate, const Real& residual)
      : correction(masses.first_blur), remainder(vector<Real>::Zero(masses.covariate.rows())) {
    if (!(masses.sampling_noise > 0)) return;
    is_removed = masses.single_draws <= Real(calibration::most_single_draws) * masses.weights.sum();

    // Independent draws leave residuals at least as large as sampling alone would give, and e is 1.
    // Values that fit much more closely are not such draws (they may be a grid of quantiles, or the
    // same items measured twice), and are blurred that much less.
    const Real e = std::clamp<Real>(2 * residual / masses.sampling_noise, 0, 1);
    const matrix<Real> last_term = (e + e * e / 2) * masses.second_blur;
    correction = e * masses.first_blur + last_term;
    const local_residuals<Real> local(mesh, local_covariate, last_term);
    remainder = Real(square(calibration::bias_remainder)) * local.mean.cwiseAbs2();

    const vector<Real> from = masses.pooled_covariates.rowwise().sum();
    const vector<Real> to = masses.pooled_responses.rowwise().sum();
    const vector<Real> mass = masses.covariate.rowwise().sum();
    if (from.sum() < Real(0.999) * mass.sum() || !resolves(from) || !resolves(to)) return;
    // The residual that sampling does not explain, with the histograms' own squared error.
    const Real between_units = std::max<Real>(0, residual - masses.sampling_noise) +
                               Real(calibration::least_between_units) * masses.sampling_noise +
                               mass.sum() / square(Real(from.size()));
    const Real pooling = e * (1 - between_units / masses.roughness);
    if (!(pooling > 0)) return;

    // As masses: each group's covariates carry the pooled map, and its pull on that map is
    // (1 - w_g / W) (the map - the map without it).
    const vector<Real> pooled = pooled_map(from, to, mesh.nodes());
    matrix<Real> response = pooled.asDiagonal() * masses.covariate;
    for (index_t g = 0; g < response.cols(); ++g) {
      const vector<Real> without =
          pooled_map<Real>(from - masses.pooled_covariates.col(g),
                           to - masses.pooled_responses.col(g), mesh.nodes());
      const Real others = 1 - masses.weights[g] / masses.weights.sum();
      response.col(g) += others * mass.cwiseProduct(pooled - without);
    }
    const matrix<Real> gap = response - masses.response - correction;
    correction += pooling * gap;
    // The variance of a choice between the two estimates, with these weights as its probabilities.
    remainder =
        (1 - pooling) *
        (remainder + pooling * local_residuals<Real>(mesh, local_covariate, gap).mean.cwiseAbs2());
  }
};

}  // namespace monge::detail
