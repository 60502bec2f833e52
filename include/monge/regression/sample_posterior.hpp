// Chains that run until the map has converged.
#pragma once

#include <monge/basis/concepts.hpp>
#include <monge/basis/map_space.hpp>
#include <monge/core/check.hpp>
#include <monge/core/dense.hpp>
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
  const Wide bottom = detail::sum(space.functions(0));
  const Wide rise = detail::sum(space.functions(1)) - bottom;
  std::array<double, 38> points{};
  std::size_t count = 0;
  for (int j = 1; j < 20; ++j) {
    points[count++] = j / 20.0;
    interval<double> bracket;
    while (bracket.width() > 1e-6) {
      const double middle = bracket.from_unit(0.5);
      const bool reached = detail::sum(space.functions(Wide(middle))) - bottom >= rise * j / 20;
      (reached ? bracket.upper : bracket.lower) = middle;
    }
    if (std::abs(bracket.upper - j / 20.0) > 1e-3) points[count++] = bracket.upper;
  }
  return detail::to_vector<Wide>(std::span(points.data(), count));
}

namespace detail {

/// Judges draws of T at the monitored points.
template <class Wide>
class map_monitor {
 public:
  template <MonotoneBasis Basis>
  explicit map_monitor(const map_space<Basis>& space)
      : points_(monitored_points(space)), functions_(transposed(space.unit_design(points_))) {}

  /// Records the values and the verdict.
  void assess(const chain_draws<Wide>& draws, const run_options& options,
              posterior_info& info) const {
    check_size("sample_posterior", "a draw of kernel", draws.coefficients.cols(),
               functions_.rows());
    info.monitored_points = converted<double>(points_);
    info.monitored = converted<double>(product(draws.coefficients, functions_));
    info.convergence =
        assess_convergence(info.monitored, draws.chains, options.criteria, options.threads);
    info.status =
        info.convergence.converged ? solver_status::converged : solver_status::iteration_limit;
  }

 private:
  vector<Wide> points_;
  matrix<Wide> functions_;  ///< One point a column.
};

}  // namespace detail

/// Draws from a kernel until the map meets the criteria. A pilot run sets the thinning; a run that
/// falls short becomes warm-up for one three times as long. If `max_steps` stops that, or if too
/// few draws are asked for ever to meet the criteria, the posterior's status says so.
template <Kernel K, MonotoneBasis Basis>
[[nodiscard]] posterior<Basis> sample_posterior(const K& kernel, const map_space<Basis>& space,
                                                const run_options& options = {}) {
  using Wide = accumulator_t<scalar_t<Basis>>;
  static_assert(std::same_as<scalar_t<K>, Wide>, "the kernel and the basis differ in scalar type");
  detail::check_positive("sample_posterior", "draws", options.draws);
  chain_set chains(kernel, {.chains = options.chains,
                            .seed = options.seed,
                            .threads = options.threads,
                            .progress = options.progress});
  posterior_info info{.chains = options.chains, .thinning = 2};
  if constexpr (requires { kernel.learning_rate(); }) info.learning_rate = kernel.learning_rate();

  const detail::map_monitor<Wide> monitor(space);
  chain_draws<Wide> draws;
  index_t steps = 0;
  const auto run = [&](index_t warmup, index_t kept, std::string_view stage) {
    draws = chains.run(kernel, warmup, kept, info.thinning, stage);
    steps += warmup + kept * info.thinning;
    if (!draws.cancelled) monitor.assess(draws, options, info);
  };

  run(250, 250, "warming up");
  if (!draws.cancelled) {
    // Keeping about two draws for each independent one wastes neither steps nor storage.
    double least = double(draws.coefficients.rows());
    for (const chain_diagnostics& point : info.convergence.quantities) {
      least = std::fmin(least, point.ess_bulk);
    }
    const double lag = 0.5 * double(info.thinning * draws.coefficients.rows()) / least;
    const auto longest = std::max<index_t>(1, options.max_steps / (4 * options.draws));
    info.thinning = std::clamp<index_t>(std::lround(lag), 1, std::min<index_t>(longest, 15));
    run(0, options.draws, "sampling");
  }
  const bool attainable = double(options.chains * options.draws) >= 1.5 * options.criteria.min_ess;
  while (!draws.cancelled && !info.convergence.converged && attainable &&
         steps + 3 * info.thinning * options.draws <= options.max_steps) {
    info.thinning *= 3;
    run(0, options.draws, "sampling longer");
  }
  if (draws.cancelled) return posterior<Basis>::cancelled(space);
  return {space, std::move(draws.coefficients), std::move(info)};
}

}  // namespace monge
