// Chains that run until the map has converged.
#pragma once

#include <monge/basis/concepts.hpp>
#include <monge/basis/map_space.hpp>
#include <monge/core/check.hpp>
#include <monge/core/types.hpp>
#include <monge/diagnostics/convergence.hpp>
#include <monge/mcmc/chains.hpp>
#include <monge/mcmc/kernel.hpp>
#include <monge/regression/posterior.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>

namespace monge {

/// The options of `sample_posterior`: a run that goes on until it has converged.
struct run_options {
  index_t chains = 4;
  index_t draws = 1000;         ///< Kept, per chain.
  index_t max_steps = 300'000;  ///< Per chain. No run is repeated if it would pass this.
  convergence_criteria criteria{};
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 for one per processor.
  progress_callback progress{};
};

/// Where convergence is judged, on [0, 1]: at 0.05, 0.10, ..., 0.95, and wherever the mean of the
/// rising functions reaches those values, which follows the knots of a spline. The coefficients
/// themselves are not judged, since many different ones give nearly the same map.
template <MonotoneBasis Basis, class Wide = accumulator_t<scalar_t<Basis>>>
[[nodiscard]] vector<Wide> monitored_points(const map_space<Basis>& space) {
  const Wide bottom = space.functions(0).sum();
  const Wide rise = space.functions(1).sum() - bottom;
  std::array<double, 38> points{};
  std::size_t count = 0;
  for (int j = 1; j < 20; ++j) {
    points[count++] = j / 20.0;
    interval<double> bracket;
    for (int bit = 0; bit < 24 || (bit < 44 && bracket.lower == 0); ++bit) {
      const double middle = bracket.from_unit(0.5);
      const bool reached = space.functions(Wide(middle)).sum() - bottom >= rise * j / 20;
      (reached ? bracket.upper : bracket.lower) = middle;
    }
    if (std::abs(bracket.upper - j / 20.0) > 1e-3) points[count++] = bracket.upper;
  }
  return detail::to_vector<Wide>(std::span(points.data(), count));
}

namespace detail {

/// Records the quantities `functions` theta and their diagnostics in `info`, and returns whether
/// these meet the criteria.
template <class Wide>
bool assess_draws(const matrix<Wide>& draws, const matrix<Wide>& functions,
                  const run_options& options, posterior_info& info) {
  check_size("sample_posterior", "a draw of kernel", draws.cols(), functions.cols());
  matrix<Wide> values = product(draws, functions.transpose());
  if constexpr (std::same_as<Wide, double>) {
    info.monitored = std::move(values);
  } else {
    info.monitored = values.template cast<double>();
  }
  info.convergence =
      assess_convergence(info.monitored, info.chains, options.criteria, options.threads);
  return info.convergence.converged;
}

/// Draws from a kernel until the quantities `functions` theta meet the criteria, and records in
/// `info` how that went. A cancelled run has no draws.
template <Kernel K, class Wide = scalar_t<K>>
[[nodiscard]] matrix<Wide> converged_draws(const K& kernel, const matrix<Wide>& functions,
                                           const run_options& options, posterior_info& info) {
  check_positive("sample_posterior", "draws", options.draws);
  chain_set chains(kernel, {.chains = options.chains,
                            .seed = options.seed,
                            .threads = options.threads,
                            .progress = options.progress});
  info.chains = options.chains;
  if constexpr (requires { kernel.learning_rate(); }) info.learning_rate = kernel.learning_rate();
  const auto assess = [&](const matrix<Wide>& draws) {
    return assess_draws(draws, functions, options, info);
  };
  const auto cancelled = [&] {
    info = {.status = solver_status::cancelled};
    return matrix<Wide>(0, functions.cols());
  };

  constexpr index_t warmup = 200;
  constexpr index_t pilot_draws = 150;
  constexpr index_t pilot_thinning = 2;
  const auto pilot = chains.run(kernel, warmup, pilot_draws, pilot_thinning, "warming up");
  if (pilot.status == solver_status::cancelled) return cancelled();
  assess(pilot.coefficients);

  // A draw costs about a step to diagnose, summarise and write. So about two are kept for each
  // independent one, after the first step, which a pilot of thinned draws cannot resolve.
  auto least = double(pilot.coefficients.rows());
  for (const chain_diagnostics& point : info.convergence.quantities)
    least = std::fmin(least, point.ess_bulk);
  const double lag = (double(pilot_thinning * pilot.coefficients.rows()) / least - 1) / 1.75;
  // The runs grow threefold, so all of them together take at most half as long again as the last.
  const index_t longest = std::max<index_t>(1, 2 * options.max_steps / (3 * options.draws));
  const auto thinning = std::clamp<index_t>(std::lround(lag), 1, std::min<index_t>(longest, 15));
  const bool attainable = double(options.chains * options.draws) >= 1.5 * options.criteria.min_ess;

  auto draws =
      chains.run_until(kernel, options.draws, thinning, attainable ? longest : thinning, assess);
  if (draws.status == solver_status::cancelled) return cancelled();
  info.status = draws.status;
  info.thinning = draws.thinning;
  return std::move(draws.coefficients);
}

}  // namespace detail

/// Draws from a kernel until the map meets the criteria. A pilot run sets the thinning; a run that
/// falls short becomes warm-up for one three times as long. If `max_steps` stops that, or if too
/// few draws are asked for ever to meet the criteria, the posterior's status says so. It costs 500
/// steps of each chain and then `draws` times the thinning for each run, and refuses what
/// `chain_set` and `assess_convergence` do.
template <Kernel K, MonotoneBasis Basis>
[[nodiscard]] posterior<Basis> sample_posterior(const K& kernel, const map_space<Basis>& space,
                                                const run_options& options = {}) {
  using Wide = accumulator_t<scalar_t<Basis>>;
  static_assert(std::same_as<scalar_t<K>, Wide>, "the kernel and the basis differ in scalar type");
  const vector<Wide> points = monitored_points(space);
  posterior_info info{.monitored_points = points.template cast<double>()};
  matrix<Wide> draws = detail::converged_draws(kernel, space.unit_design(points), options, info);
  return {space, std::move(draws), std::move(info)};
}

}  // namespace monge
