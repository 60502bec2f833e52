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

namespace monge {

/// One step of `line_gibbs`, which mixes at large learning rates, then up to seven of the paper's
/// kernel, which is cheaper and mixes at small ones. Warm-up sets how many from the number of the
/// paper's proposals that succeed, and never from the clock, so that a seed fixes the result.
template <QuadraticLoss L, DensityPrior P>
class mixed_kernel {
 public:
  using value_type = scalar_t<P>;

  struct state {
    typename P::state position;
    double acceptance = 0;  ///< Moves in a step of the paper's kernel: a mean over the warm-up.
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
    const bool mixes = sampler_ == sampler_kind::automatic;
    if (mixes) line_.step(s.position, rng);
    if (!mixes || s.acceptance >= 1) paper_.step(s.position, rng, paper_steps(s));
  }

  void adapt(state& s, random_engine& rng) const {
    if (sampler_ == sampler_kind::paper) return step(s, rng);
    line_.step(s.position, rng);
    s.acceptance += (paper_.step(s.position, rng, paper_steps(s)) - s.acceptance) / 30;
  }

 private:
  [[nodiscard]] static int paper_steps(const state& s) {
    return 1 + static_cast<int>(std::min(s.acceptance / 4, 6.0));
  }

  metropolis_within_gibbs<L, P> paper_;
  line_gibbs<P> line_;
  sampler_kind sampler_;
};

}  // namespace monge
