// The default kernel.
#pragma once

#include <monge/core/loss_concepts.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/mcmc/kernel.hpp>
#include <monge/mcmc/line_gibbs.hpp>
#include <monge/mcmc/metropolis_within_gibbs.hpp>
#include <monge/prior/concepts.hpp>

#include <algorithm>
#include <cmath>

namespace monge {

/// Steps of `line_gibbs`, which mixes at large learning rates, and of the paper's kernel, which is
/// cheaper and mixes at small ones. Warm-up sets their shares from how many of the paper's
/// proposals succeed, and never from the clock, so that a seed fixes the result. Its costs and
/// errors are those of the two.
template <QuadraticLoss L, DensityPrior P>
class mixed_kernel {
 public:
  using value_type = scalar_t<P>;

  struct state {
    typename P::state position;
    double acceptance = 0;  ///< The share of the paper's proposals that succeeded in warm-up.
  };

  /// With `sampler_kind::paper` it gives the very draws of `metropolis_within_gibbs`.
  mixed_kernel(const L& loss, const P& prior, const kernel_options& options = {},
               sampler_kind sampler = sampler_kind::automatic)
      : paper_(loss, prior, options), line_(loss, prior, options), sampler_(sampler) {}

  [[nodiscard]] double learning_rate() const { return paper_.learning_rate(); }
  [[nodiscard]] state init(random_engine& rng) const { return {line_.init(rng)}; }
  [[nodiscard]] vector<value_type> coefficients(const state& s) const {
    return line_.coefficients(s.position);
  }

  void step(state& s, random_engine& rng) const {
    if (sampler_ == sampler_kind::paper) return static_cast<void>(paper_.step(s.position, rng));
    if (s.acceptance < least_acceptance) return line_.step(s.position, rng);
    // Line steps fall from every step at that acceptance to one in twenty from about 0.4 on.
    const double line_share = std::max(0.05, 1 - 6 * (s.acceptance - least_acceptance));
    if (draw_uniform(rng) < line_share) line_.step(s.position, rng);
    // The number of active coefficients diffuses over its range, which grows with the size.
    const double most = std::min(1 + double(s.position.weights.size()) / 10, 6.0);
    const int steps = static_cast<int>(std::min(std::ceil(replacements / s.acceptance), most));
    paper_.step_with(s.position, rng, steps, [&] { return help_if_sparse(s.position, rng); });
  }

  void adapt(state& s, random_engine& rng) const {
    if (sampler_ == sampler_kind::paper) return step(s, rng);
    line_.step(s.position, rng);
    const double share = paper_.step_with(s.position, rng, 1, [] { return false; });
    s.acceptance += (share - s.acceptance) / 30;
  }

 private:
  // These gave the most effective draws a second on three tables of deaths and on simulated
  // samples, at degrees from 50 to 1,000.
  static constexpr double least_acceptance = 0.25;  ///< Below it, line steps alone are faster.
  static constexpr double replacements = 2.5;       ///< Of each coefficient, in a step.
  static constexpr double few_active = 8;

  /// With few active coefficients each matters so much that the paper's proposals fail, and line
  /// moves are cheap. The choice looks only at the hyperparameters, which those moves leave alone.
  bool help_if_sparse(typename P::state& position, random_engine& rng) const {
    const double odds = line_.prior().inclusion_odds(0, position);
    const double scarcity = few_active / (odds * double(position.weights.size()));
    if (draw_uniform(rng) > scarcity * scarcity * scarcity) return false;
    line_.move_lightly(position, rng);
    return true;
  }

  metropolis_within_gibbs<L, P> paper_;
  line_gibbs<P> line_;
  sampler_kind sampler_;
};

}  // namespace monge
