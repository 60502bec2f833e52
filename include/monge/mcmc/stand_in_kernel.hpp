// A kernel for a loss that is not quadratic, at learning rates where the paper's kernel stalls.
#pragma once

#include <monge/core/loss_concepts.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/mcmc/kernel.hpp>
#include <monge/mcmc/line_gibbs.hpp>
#include <monge/mcmc/loss_walker.hpp>
#include <monge/mcmc/metropolis_within_gibbs.hpp>
#include <monge/prior/concepts.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace monge {

/// Liu's surrogate transition. Moves of `line_gibbs` on a quadratic stand-in S are reversible for
/// the posterior of S, so accepting them with probability
///
///   min{1, exp(-omega [(L - S)(proposed) - (L - S)(current)])}
///
/// samples that of the loss L exactly, however poor S is. Warm-up sets how many moves make one
/// proposal. Now and then a step of the paper's kernel reaches where S would never propose.
template <Loss L, QuadraticLoss S, DensityPrior P>
class stand_in_kernel {
 public:
  using value_type = scalar_t<P>;

  struct state {
    typename P::state position;
    value_type excess;  ///< L - S there.
    double moves = 1;   ///< In a proposal.
  };

  /// With `sampler_kind::paper`, every step is one of `metropolis_within_gibbs`.
  stand_in_kernel(const L& loss, const S& stand_in, const P& prior,
                  const kernel_options& options = {},
                  sampler_kind sampler = sampler_kind::automatic)
      : loss_(loss),
        stand_in_(stand_in),
        line_(stand_in, prior, options),
        paper_(loss, prior, options),
        // A step of the paper's kernel evaluates the loss once for each coefficient.
        paper_share_(sampler == sampler_kind::paper ? 1 : 0.5 / double(loss.size())) {
    detail::check_size("stand_in_kernel", "stand_in", stand_in.size(), loss.size());
  }

  [[nodiscard]] double learning_rate() const { return line_.learning_rate(); }
  [[nodiscard]] vector<value_type> coefficients(const state& s) const {
    return monge::coefficients(s.position);
  }

  /// Chains start near the posterior of S, since far from it S is no guide to L.
  [[nodiscard]] state init(random_engine& rng) const {
    constexpr int steps = 100;
    typename P::state start = line_.init(rng);
    for (int i = 0; i < steps; ++i) line_.step(start, rng);
    return {start, excess(start)};
  }

  /// Returns whether theta may have moved.
  bool step(state& s, random_engine& rng) const {
    if (draw_uniform(rng) < paper_share_) {
      paper_.step(s.position, rng);
      s.excess = excess(s.position);
      return true;
    }
    line_.redraw_rest(s.position, rng);
    typename P::state proposed = s.position;
    line_.move_at_random(proposed, rng, std::lround(s.moves));
    const value_type there = excess(proposed);
    if (learning_rate() * static_cast<double>(there - s.excess) > draw_exponential(rng))
      return false;
    s.position = std::move(proposed);
    s.excess = there;
    return true;
  }

  /// Aims at accepting half of the proposals, with at most two moves for each coefficient.
  void adapt(state& s, random_engine& rng) const {
    constexpr double factor = 1.1;
    s.moves = std::clamp(step(s, rng) ? s.moves * factor : s.moves / factor, 1.0,
                         2 * double(loss_.size()));
  }

 private:
  [[nodiscard]] value_type excess(const typename P::state& position) const {
    const vector<value_type> theta = monge::coefficients(position);
    return detail::checked_loss(loss_, theta) - detail::checked_loss(stand_in_, theta);
  }

  L loss_;
  S stand_in_;
  line_gibbs<P> line_;
  metropolis_within_gibbs<L, P> paper_;
  double paper_share_;
};

}  // namespace monge
