// Syring and Martin's learning rate, by resampling the groups of a summary.
#pragma once

#include <monge/basis/concepts.hpp>
#include <monge/calibration/constants.hpp>
#include <monge/calibration/error_model.hpp>
#include <monge/core/check.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/least_squares.hpp>
#include <monge/loss/wasserstein_loss.hpp>
#include <monge/mcmc/chains.hpp>
#include <monge/mcmc/mixed_kernel.hpp>
#include <monge/prior/concepts.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace monge {

/// The options of `syring_martin_rate`.
struct syring_martin_options {
  double level = 0.95;
  index_t resamples = 64;
  double tolerance = 0.005;  ///< On the coverage.
  index_t max_iterations = 20;
  std::uint64_t seed = 0;
  int threads = 0;
  progress_callback progress{};
};

/// The rate that was found, or the last that was tried if `status` is not `converged`.
struct syring_martin_result {
  double learning_rate;
  double coverage;  ///< Over the resamples and over the covariates' mass, at that rate.
  index_t iterations;
  solver_status status = solver_status::unchecked;
};

/// Syring and Martin's rule, which the paper cites: the rate at which the pointwise bands of
/// resampled data hold the full data's least-squares map as often as they claim. Each iteration
/// costs a chain of about 1,000 steps for each resample. Refuses fewer than
/// `min_calibration_groups` groups, a `level` outside (0, 1), and counts that are not positive.
/// Check `status` on the result.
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
  const auto& mesh = loss.by_group().mesh();
  const vector<double> occupied = (weights.array() > 0).template cast<double>();
  const matrix<Real> design = mesh.design().transpose();
  const vector<double> mass =
      mesh.blurred(loss.by_group().masses().covariate.rowwise().sum()).template cast<double>();
  const least_squares_result<Real> least = simplex_least_squares(loss.form());
  const vector<Real> estimate = mesh.design() * least.coefficients;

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
  detail::progress_meter meter(options.progress, "calibrating",
                               options.max_iterations * options.resamples);
  for (double rate = result.learning_rate; result.iterations < options.max_iterations;) {
    parallel_for(options.resamples, options.threads, [&](index_t i, int /*worker*/) {
      if (meter.advance()) coverages[i] = coverage_of(i, rate);
    });
    if (meter.cancelled()) {
      result.status = solver_status::cancelled;
      break;
    }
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

}  // namespace monge
