// The learning rate at which a calibrated fit samples the paper's posterior.
#pragma once

#include <monge/calibration/constants.hpp>
#include <monge/calibration/error_model.hpp>
#include <monge/calibration/local_residuals.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/types.hpp>
#include <monge/mcmc/chains.hpp>
#include <monge/mcmc/mixed_kernel.hpp>
#include <monge/prior/concepts.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

namespace monge {

/// The options of `choose_learning_rate`.
struct rate_options {
  std::uint64_t seed = 0;
  int threads = 0;
  progress_callback progress{};  ///< If it cancels, the call throws `cancelled_error`.
};

namespace detail {

/// Runs short chains, and multiplies the rate by `excess(draws, rate)`, the ratio of their variance
/// to the one that is wanted, until it settles.
template <class Real, DensityPrior P, class Excess>
[[nodiscard]] double search_rate(const quadratic_loss<Real>& target, const P& prior, double first,
                                 double highest, const Excess& excess,
                                 const rate_options& options) {
  double rate = std::min(highest, first);
  const auto kernel = [&] { return mixed_kernel(target, prior, {.learning_rate = rate}); };
  chain_set chains(
      kernel(), {.seed = ~options.seed, .threads = options.threads, .progress = options.progress});
  constexpr int most_rounds = 8;
  constexpr double settled = 2;  // The search ends with a change by less than this factor.
  for (int round = 0; round < most_rounds; ++round) {
    const auto pilot = chains.run(kernel(), round == 0 ? 100 : 30, 100, 1, "calibrating");
    if (pilot.status == solver_status::cancelled) throw cancelled_error();
    const double factor =
        std::clamp(excess(draw_moments<Real>(pilot.coefficients), rate), 0.05, 20.0);
    const double previous = std::exchange(rate, std::min(rate * factor, highest));
    if (rate < settled * previous && previous < settled * rate) break;
  }
  return rate;
}

}  // namespace detail

/// (C3) The rate at which the posterior's variance of T(x) is a small share of the sampling
/// variance of its mean. The median of that share over the covariates counts, so that a noisy tail
/// does not set the rate for the bulk. It need not be exact, since `calibrate` measures the error
/// at whatever rate is used. Finding it costs at most eight rounds of four short chains.
template <RealNumber Real, DensityPrior P>
[[nodiscard]] double choose_learning_rate(const error_model<Real>& errors, const P& prior,
                                          const rate_options& options = {}) {
  namespace constant = detail::calibration;
  using local_type = detail::local_residuals<Real>;
  const double share =
      (errors.is_quadratic() ? constant::variance_share : constant::stand_in_variance_share) +
      constant::variance_share_per_group / errors.groups();
  const matrix<Real>& design = errors.design();
  const local_type local = errors.local_residuals(errors.least_squares());
  const auto total = static_cast<double>(local.mass.sum());

  // Ten interquartile ranges of T(X) stand for the part of the domain that the bulk takes up.
  const vector<Real> map = design * errors.least_squares();
  const double bulk = 10 * (detail::mass_quantile(map, local.mass, 0.75) -
                            detail::mass_quantile(map, local.mass, 0.25));
  const double highest =
      max_total_rate / (total * detail::square(std::clamp(bulk, constant::least_sliver, 1.0)));

  // If half of the coefficients are free, the posterior's variance is about size / (2 omega total).
  const double variance = detail::mass_quantile(local.variance, local.mass, 0.5);
  const double first = double(design.cols()) / (2 * total * share * variance);

  const auto excess = [&](const detail::draw_moments<Real>& draws, double rate) {
    const vector<Real> posterior =
        detail::product(design, draws.covariance).cwiseProduct(design).rowwise().sum();
    // At too low a rate the jackknife also counts jumps between sparse models, so the local
    // residuals' own variance bounds it.
    const vector<Real> sampling =
        local_type::row_squares(
            detail::product(design, errors.jackknife(draws, rate, options.progress)))
            .cwiseMin(2 * local.variance);
    const vector<Real> ratios =
        (posterior.array().abs() + Real(1e-30)) / (sampling.array() + Real(1e-40));
    return detail::mass_quantile(ratios, local.mass, 0.5) / share;
  };
  return detail::search_rate(errors.target(), prior, first, highest, excess, options);
}

}  // namespace monge
