// Two published calibrations that resample the groups of a summary, as alternatives to the default.
// Neither removes the bias of finite samples.
#pragma once

#include <monge/basis/concepts.hpp>
#include <monge/calibration/error_model.hpp>
#include <monge/calibration/syring_martin.hpp>
#include <monge/core/check.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/least_squares.hpp>
#include <monge/loss/wasserstein_loss.hpp>
#include <monge/mcmc/chains.hpp>
#include <monge/prior/concepts.hpp>
#include <monge/regression/fit_loss.hpp>
#include <monge/regression/posterior.hpp>
#include <monge/regression/sample_posterior.hpp>

#include <atomic>
#include <cstdint>
#include <utility>

namespace monge {

/// The paper's posterior at Syring and Martin's rate. It costs `syring_martin_rate` and one fit,
/// and refuses what they do, and a given `learning_rate`.
template <MonotoneBasis Basis, DensityPrior P>
[[nodiscard]] posterior<Basis> fit_syring_martin(const wasserstein_loss<Basis>& loss,
                                                 const P& prior, posterior_options options = {}) {
  if (options.learning_rate) detail::reject("fit_syring_martin", "it chooses learning_rate itself");
  const auto found = syring_martin_rate(
      loss, prior,
      {.seed = options.seed, .threads = options.threads, .progress = options.progress});
  if (found.status == solver_status::cancelled) return posterior<Basis>::cancelled(loss.space());
  options.learning_rate = found.learning_rate;
  posterior<Basis> result = fit(loss, prior, options);
  if (!result.converged() || found.status == solver_status::converged) return result;
  posterior_info info = result.info();
  info.status = found.status;
  return {loss.space(), result.coefficients(), std::move(info)};
}

struct bootstrap_options {
  index_t chains = run_options{}.chains;  ///< Independent streams of draws.
  index_t draws = run_options{}.draws;    ///< Of each.
  std::uint64_t seed = 0;
  int threads = 0;
  progress_callback progress{};
};

/// The loss-likelihood bootstrap of Lyddon, Holmes and Walker (2019). Each of `chains` times
/// `draws` independent draws minimises the loss under Dirichlet weights on the groups. It has no
/// prior and no learning rate, and so shows no uncertainty where there are no data. A draw costs
/// O(size^3). Refuses the counts that `sample` does.
template <MonotoneBasis Basis>
[[nodiscard]] posterior<Basis> fit_loss_bootstrap(const wasserstein_loss<Basis>& loss,
                                                  const bootstrap_options& options = {}) {
  using Real = accumulator_t<scalar_t<Basis>>;
  const auto& summary = loss.summary();
  static_cast<void>(detail::independent_groups("fit_loss_bootstrap", summary.group_weights()));

  // As a kernel that forgets its state, the bootstrap gets the chains' threads, seeds and progress.
  struct resampler {
    using value_type = Real;
    using state = vector<Real>;
    const loss_summary<Basis>* groups;
    vector<Real> estimate;
    std::atomic<bool>* failed;

    [[nodiscard]] state init(random_engine& /*rng*/) const { return estimate; }
    [[nodiscard]] vector<value_type> coefficients(const state& theta) const { return theta; }
    void step(state& theta, random_engine& rng) const {
      const auto fitted = simplex_least_squares(
          groups->loss(draw_dirichlet(rng, vector<Real>::Ones(groups->groups()))), estimate);
      if (fitted.status != solver_status::converged) *failed = true;
      theta = fitted.coefficients;
    }
  };
  std::atomic<bool> failed = false;
  auto draws = sample(resampler{&summary, simplex_least_squares(loss.form()).coefficients, &failed},
                      {.chains = options.chains,
                       .draws = options.draws,
                       .warmup = 0,
                       .seed = options.seed,
                       .threads = options.threads,
                       .progress = options.progress});
  if (draws.status == solver_status::cancelled) return posterior<Basis>::cancelled(loss.space());

  const vector<Real> points = monitored_points(loss.space());
  posterior_info info{.chains = options.chains, .monitored_points = points.template cast<double>()};
  detail::assess_draws(draws.coefficients, loss.space().unit_design(points),
                       {.threads = options.threads}, info);
  // Independent draws need not mix, and may be constant on noise-free data.
  info.status = failed ? solver_status::iteration_limit : solver_status::converged;
  return {loss.space(), std::move(draws.coefficients), std::move(info)};
}

}  // namespace monge
