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

/// Judges draws of T at the monitored points.
template <class Wide>
class map_monitor {
 public:
  template <MonotoneBasis Basis>
  explicit map_monitor(const map_space<Basis>& space)
      : points_(monitored_points(space)), functions_(space.unit_design(points_).transpose()) {}

  /// Records the values and their diagnostics, and returns whether these meet the criteria.
  bool assess(const matrix<Wide>& draws, const run_options& options, posterior_info& info) const {
    check_size("sample_posterior", "a draw of kernel", draws.cols(), functions_.rows());
    info.monitored_points = points_.template cast<double>();
    info.monitored = product(draws, functions_).template cast<double>();
    info.convergence =
        assess_convergence(info.monitored, info.chains, options.criteria, options.threads);
    return info.convergence.converged;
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
  posterior_info info{.chains = options.chains};
  if constexpr (requires { kernel.learning_rate(); }) info.learning_rate = kernel.learning_rate();
  const detail::map_monitor<Wide> monitor(space);

  constexpr index_t warmup = 200;
  constexpr index_t pilot_draws = 150;
  constexpr index_t pilot_thinning = 2;
  const auto pilot = chains.run(kernel, warmup, pilot_draws, pilot_thinning, "warming up");
  if (pilot.status == solver_status::cancelled) return posterior<Basis>::cancelled(space);
  monitor.assess(pilot.coefficients, options, info);

  // Keeping about three draws for each independent one wastes neither steps nor storage.
  auto least = double(pilot.coefficients.rows());
  for (const chain_diagnostics& point : info.convergence.quantities)
    least = std::fmin(least, point.ess_bulk);
  const double lag = double(pilot_thinning * pilot.coefficients.rows()) / (3 * least);
  // The runs grow threefold, so all of them together take at most half as long again as the last.
  const index_t longest = std::max<index_t>(1, 2 * options.max_steps / (3 * options.draws));
  const auto thinning = std::clamp<index_t>(std::lround(lag), 1, std::min<index_t>(longest, 15));
  const bool attainable = double(options.chains * options.draws) >= 1.5 * options.criteria.min_ess;

  auto draws = chains.run_until(
      kernel, options.draws, thinning, attainable ? longest : thinning,
      [&](const matrix<Wide>& kept) { return monitor.assess(kept, options, info); });
  if (draws.status == solver_status::cancelled) return posterior<Basis>::cancelled(space);
  info.status = draws.status;
  info.thinning = draws.thinning;
  return {space, std::move(draws.coefficients), std::move(info)};
}

}  // namespace monge
