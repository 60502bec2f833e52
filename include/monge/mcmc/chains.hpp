// Markov chains on threads. Each chain has its own random stream, so that the draws depend on the
// seed alone.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/mcmc/kernel.hpp>

#include <concepts>
#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

namespace monge {

inline constexpr index_t max_chains = 1024;
inline constexpr index_t max_stored_coefficients = 1'000'000'000;

/// The options of `sample`: a run of fixed length.
struct sample_options {
  index_t chains = 4;
  index_t draws = 1000;  ///< Kept, per chain.
  index_t warmup = 500;  ///< Steps before the first draw.
  index_t thinning = 1;  ///< Steps from one draw to the next.
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 for one per processor.
  progress_callback progress{};
};

/// The draws that a run has kept.
template <RealNumber Real>
struct chain_draws {
  matrix<Real> coefficients;  ///< One draw a row, chain after chain. Empty if cancelled.
  index_t chains = 0;
  index_t thinning = 1;
  solver_status status = solver_status::unchecked;  ///< A run of fixed length is not judged.
};

namespace detail {

template <class State>
struct chain {
  State state;
  random_engine rng;
};

/// Moves each chain on by `advance(state, rng, warming)`, for the `warmup`, `draws` and `thinning`
/// of `plan`, and calls `keep(chain, draw, state)` at each draw. Returns false if cancelled.
template <class State, class Advance, class Keep>
bool run_chains(std::vector<chain<State>>& chains, const sample_options& plan,
                std::string_view stage, const Advance& advance, const Keep& keep) {
  const index_t steps = plan.warmup + plan.draws * plan.thinning;
  progress_meter meter(plan.progress, stage, std::ssize(chains) * steps);
  parallel_for(std::ssize(chains), plan.threads, [&](index_t i, int /*worker*/) {
    chain<State> own = chains[i];  // A copy shares no cache line with the other chains.
    for (index_t step = 1; step <= steps && meter.advance(); ++step) {
      const index_t past = step - plan.warmup;
      advance(own.state, own.rng, past <= 0);
      if (past > 0 && past % plan.thinning == 0) keep(i, past / plan.thinning - 1, own.state);
    }
    chains[i] = std::move(own);
  });
  return !meter.cancelled();
}

/// Runs the chains as `plan` says, until `has_converged()` judges the draws that were kept to be
/// good. A run that falls short becomes warm-up for one with three times the thinning, unless that
/// would pass `most_thinning`. `plan.thinning` is left as that of the last run.
template <class State, class Advance, class Keep, class Judge>
solver_status run_until_converged(std::vector<chain<State>>& chains, sample_options& plan,
                                  index_t most_thinning, const Advance& advance, const Keep& keep,
                                  const Judge& has_converged) {
  for (std::string_view stage = "sampling";; stage = "sampling longer") {
    if (!run_chains(chains, plan, stage, advance, keep)) return solver_status::cancelled;
    if (has_converged()) return solver_status::converged;
    if (3 * plan.thinning > most_thinning) return solver_status::iteration_limit;
    plan.thinning *= 3;
    plan.warmup = 0;
  }
}

}  // namespace detail

/// Chains that keep their place between runs, even when the kernel's target changes. A run costs
/// chains (warmup + draws thinning) steps. Refuses more than `max_chains` chains, more than
/// `max_stored_coefficients` numbers in all the draws, and counts below 1, or below 0 for `warmup`.
template <Kernel K>
class chain_set {
 public:
  using value_type = scalar_t<K>;

  /// Takes `chains`, `seed`, `threads` and `progress` from the options.
  chain_set(const K& kernel, const sample_options& options) : plan_(options) {
    detail::check_between("sample", "chains", options.chains, 1, max_chains);
    for (index_t i = 0; i < options.chains; ++i) {
      random_engine rng(options.seed, static_cast<std::uint64_t>(i));
      auto start = kernel.init(rng);
      chains_.push_back({std::move(start), rng});
    }
  }

  /// Warms up for `warmup` steps, then keeps `draws` draws of each chain, `thinning` steps apart.
  [[nodiscard]] chain_draws<value_type> run(const K& kernel, index_t warmup, index_t draws,
                                            index_t thinning, std::string_view stage = "sampling") {
    return drive(kernel, warmup, draws, thinning,
                 [&](const auto& advance, const auto& keep, const auto&) {
                   const bool ended = detail::run_chains(chains_, plan_, stage, advance, keep);
                   return ended ? solver_status::unchecked : solver_status::cancelled;
                 });
  }

  /// Runs again with more thinning, up to `most_thinning`, until `has_converged(coefficients)`.
  template <std::predicate<const matrix<value_type>&> Judge>
  [[nodiscard]] chain_draws<value_type> run_until(const K& kernel, index_t draws, index_t thinning,
                                                  index_t most_thinning,
                                                  const Judge& has_converged) {
    return drive(kernel, 0, draws, thinning,
                 [&](const auto& advance, const auto& keep, const auto& kept) {
                   return detail::run_until_converged(chains_, plan_, most_thinning, advance, keep,
                                                      [&] { return has_converged(kept); });
                 });
  }

 private:
  using state = typename K::state;

  /// Checks a plan, and lets `runner(advance, keep, kept)` carry it out.
  template <class Runner>
  chain_draws<value_type> drive(const K& kernel, index_t warmup, index_t draws, index_t thinning,
                                const Runner& runner) {
    const auto count = static_cast<index_t>(chains_.size());
    const index_t size = kernel.coefficients(chains_[0].state).size();
    detail::check_non_negative("sample", "warmup", warmup);
    detail::check_between("sample", "draws", draws, 1, max_stored_coefficients / (count * size));
    detail::check_between("sample", "thinning", thinning, 1, max_stored_coefficients);
    plan_.warmup = warmup;
    plan_.draws = draws;
    plan_.thinning = thinning;
    matrix<value_type> kept(count * draws, size);
    const auto advance = [&](state& own, random_engine& rng, [[maybe_unused]] bool warming) {
      if constexpr (AdaptiveKernel<K>) {
        if (warming) return static_cast<void>(kernel.adapt(own, rng));
      }
      kernel.step(own, rng);
    };
    const auto keep = [&](index_t i, index_t draw, state& own) {
      kept.row(i * draws + draw) = vector<value_type>(kernel.coefficients(own));
    };
    const solver_status status = runner(std::function<void(state&, random_engine&, bool)>(advance),
                                        std::function<void(index_t, index_t, state&)>(keep), kept);
    if (status == solver_status::cancelled) kept.resize(0, size);
    return {std::move(kept), count, plan_.thinning, status};
  }

  std::vector<detail::chain<state>> chains_;
  sample_options plan_;
};

/// A run of fixed length. `sample_posterior` also checks convergence, and runs on until it holds.
/// Its cost and errors are those of `chain_set`.
template <Kernel K>
[[nodiscard]] chain_draws<scalar_t<K>> sample(const K& kernel, const sample_options& options = {}) {
  return chain_set(kernel, options).run(kernel, options.warmup, options.draws, options.thinning);
}

}  // namespace monge
