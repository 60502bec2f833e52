// Two published calibrations that resample the groups of a summary, as alternatives to the default.
// Neither removes the bias of finite samples.
#pragma once

#include <monge/basis/concepts.hpp>
#include <monge/core/check.hpp>
#include <monge/core/dense.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/diagnostics/convergence.hpp>
#include <monge/loss/least_squares.hpp>
#include <monge/loss/wasserstein_loss.hpp>
#include <monge/mcmc/chains.hpp>
#include <monge/mcmc/mixed_kernel.hpp>
#include <monge/prior/concepts.hpp>
#include <monge/regression/calibration.hpp>
#include <monge/regression/fit.hpp>
#include <monge/regression/posterior.hpp>
#include <monge/regression/sample_posterior.hpp>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

namespace monge {

struct syring_martin_options {
  double level = 0.95;
  index_t resamples = 64;
  double tolerance = 0.005;  ///< On the coverage.
  index_t max_iterations = 20;
  std::uint64_t seed = 0;
  int threads = 0;
  progress_callback progress{};
};

struct syring_martin_result {
  double learning_rate;
  double coverage;  ///< Over the resamples and over the covariates' mass, at that rate.
  index_t iterations;
  solver_status status;
};

/// Syring and Martin's rule, which the paper cites: the rate at which the pointwise bands of
/// resampled data hold the full data's least-squares map as often as they claim.
template <MonotoneBasis Basis, DensityPrior P>
[[nodiscard]] syring_martin_result syring_martin_rate(const wasserstein_loss<Basis>& loss,
                                                      const P& prior,
                                                      const syring_martin_options& options = {}) {
  using Real = scalar_t<P>;
  detail::check_fraction("syring_martin_rate", "level", options.level);
  detail::check_positive("syring_martin_rate", "resamples", options.resamples);
  detail::check_positive("syring_martin_rate", "max_iterations", options.max_iterations);
  const auto& summary = loss.summary();
  const vector<Real> weights = summary.group_weights();
  static_cast<void>(detail::independent_groups("syring_martin_rate", weights));
  const vector<double> occupied = (weights.array() > 0).template cast<double>();
  const matrix<Real> design = summary.mesh().design().transpose();
  const vector<double> mass =
      summary.mesh().blurred(summary.masses().covariate.rowwise().sum()).template cast<double>();
  const least_squares_result<Real> least = simplex_least_squares(loss);
  const vector<Real> estimate = detail::times(summary.mesh().design(), least.coefficients);

  const auto coverage_of = [&](index_t resample, double rate) {
    random_engine rng(options.seed, static_cast<std::uint64_t>(max_chains + 1 + resample));
    vector<Real> multiples = vector<Real>::Zero(weights.size());
    for (index_t i = 0; i < std::lround(occupied.sum()); ++i)
      multiples[draw_categorical(rng, occupied)] += 1;
    const mixed_kernel kernel(summary.loss(multiples), prior, {.learning_rate = rate});
    const auto draws = sample(
        kernel,
        {.chains = 1, .draws = 300, .warmup = 150, .thinning = 3, .seed = rng(), .threads = 1});
    const matrix<Real> maps = detail::product(draws.coefficients, design);
    double covered = 0;
    for (index_t j = 0; j < mass.size(); ++j) {
      const index_t beyond = std::max((maps.col(j).array() < estimate[j] - Real(1e-9)).count(),
                                      (maps.col(j).array() > estimate[j] + Real(1e-9)).count());
      if (double(beyond) <= double(maps.rows()) * (1 + options.level) / 2) covered += mass[j];
    }
    return covered / mass.sum();
  };

  const auto total = static_cast<double>(weights.sum());
  const double highest = max_total_rate / total;
  syring_martin_result result{1e5 / total, 0, 0, solver_status::iteration_limit};
  interval<double> bracket{0, detail::infinity<double>()};
  vector<double> coverages(options.resamples);
  for (double rate = result.learning_rate; result.iterations < options.max_iterations;) {
    if (options.progress &&
        !options.progress({"calibrating", result.iterations, options.max_iterations})) {
      result.status = solver_status::cancelled;
      break;
    }
    parallel_for(options.resamples, options.threads,
                 [&](index_t i, int /*worker*/) { coverages[i] = coverage_of(i, rate); });
    result = {rate, coverages.mean(), result.iterations + 1, result.status};
    (result.coverage > options.level ? bracket.lower : bracket.upper) = rate;
    if (std::abs(result.coverage - options.level) <= options.tolerance ||
        bracket.lower == highest || bracket.upper < 1.05 * bracket.lower) {
      result.status = least.status;
      break;
    }
    // Near 95%, the share missed grows about as the square of the rate.
    rate = std::min(highest,
                    rate * std::sqrt((1 - options.level) / std::max(1 - result.coverage, 1e-3)));
    if (!(rate > bracket.lower && rate < bracket.upper))
      rate = std::sqrt(bracket.lower * bracket.upper);
  }
  return result;
}

/// The paper's posterior at Syring and Martin's rate.
template <MonotoneBasis Basis, DensityPrior P>
[[nodiscard]] posterior<Basis> fit_syring_martin(const wasserstein_loss<Basis>& loss,
                                                 const P& prior, fit_options options = {}) {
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

/// The loss-likelihood bootstrap of Lyddon, Holmes and Walker (2019). Each of `chains` times
/// `draws` independent draws minimises the loss under Dirichlet weights on the groups. It has no
/// prior and no learning rate, and so shows no uncertainty where there are no data.
template <MonotoneBasis Basis>
[[nodiscard]] posterior<Basis> fit_loss_bootstrap(const wasserstein_loss<Basis>& loss,
                                                  const fit_options& options = {}) {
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
  auto draws = sample(resampler{&summary, simplex_least_squares(loss).coefficients, &failed},
                      {.chains = options.chains,
                       .draws = options.draws,
                       .warmup = 0,
                       .seed = options.seed,
                       .threads = options.threads,
                       .progress = options.progress});
  if (draws.cancelled) return posterior<Basis>::cancelled(loss.space());

  posterior_info info{.chains = options.chains};
  detail::map_monitor<Real>(loss.space()).assess(draws, {.threads = options.threads}, info);
  // Independent draws need not mix, and may be constant on noise-free data.
  info.status = failed ? solver_status::iteration_limit : solver_status::converged;
  return {loss.space(), std::move(draws.coefficients), std::move(info)};
}

}  // namespace monge
