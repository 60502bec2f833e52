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

/// Liu's surrogate transition. Moves of `line_gibbs` on a quadratic stand-in S at a rate omega' are
/// reversible for the posterior of S at that rate, so accepting them with probability
///
///   min{1, exp(-omega (L(proposed) - L(current)) + omega' (S(proposed) - S(current)))}
///
/// samples that of the loss L exactly, however poor S is. A step makes two proposals. One has
/// omega' = omega and many moves, whose number warm-up sets. The other is a few at a far lower
/// omega', which reach and leave the places where L rises more slowly than S, as a robust loss
/// does. Now and then a step of the paper's kernel goes where S would never propose. A step costs
/// about three values of L. Refuses a stand-in of another size, and a value of L that is NaN.
template <Loss L, QuadraticLoss S, DensityPrior P>
class stand_in_kernel {
 public:
  using value_type = scalar_t<P>;

  struct state {
    typename P::state position;
    value_type loss;      ///< L there.
    value_type stand_in;  ///< S there.
    double moves = 1;     ///< The most in a proposal.
  };

  /// With `sampler_kind::paper`, every step is one of `metropolis_within_gibbs`.
  stand_in_kernel(const L& loss, const S& stand_in, const P& prior,
                  const kernel_options& options = {},
                  sampler_kind sampler = sampler_kind::automatic)
      : loss_(loss),
        stand_in_(stand_in),
        line_(stand_in, prior, options),
        wide_(stand_in, prior, {.learning_rate = options.learning_rate / widening}),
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
    return at(std::move(start), 1);
  }

  void step(state& s, random_engine& rng) const { move(s, rng, 1); }

  /// Aims at accepting half of the long proposals, with at most two moves for each coefficient.
  void adapt(state& s, random_engine& rng) const { move(s, rng, 1.2); }

 private:
  static constexpr double widening = 10;
  static constexpr index_t most_wide_moves = 4;

  [[nodiscard]] state at(typename P::state position, double moves) const {
    const vector<value_type> theta = monge::coefficients(position);
    return {std::move(position), detail::checked_loss(loss_, theta),
            detail::checked_loss(stand_in_, theta), moves};
  }

  /// The length of the long proposals then grows or shrinks by `factor`.
  void move(state& s, random_engine& rng, double factor) const {
    if (draw_uniform(rng) < paper_share_) {
      paper_.step(s.position, rng);
      s = at(std::move(s.position), s.moves);
      return;
    }
    line_.redraw_rest(s.position, rng);
    try_moves(s, rng, wide_, 1 + draw_index(rng, most_wide_moves));
    const bool accepted = try_moves(s, rng, line_, 1 + draw_index(rng, std::lround(s.moves)));
    s.moves =
        std::clamp(accepted ? s.moves * factor : s.moves / factor, 1.0, 2 * double(loss_.size()));
  }

  bool try_moves(state& s, random_engine& rng, const line_gibbs<P>& proposer, index_t count) const {
    typename P::state position = s.position;
    proposer.move_at_random(position, rng, count);
    state proposed = at(std::move(position), s.moves);
    const double log_ratio =
        -learning_rate() * static_cast<double>(proposed.loss - s.loss) +
        proposer.learning_rate() * static_cast<double>(proposed.stand_in - s.stand_in);
    if (!(log_ratio > -draw_exponential(rng))) return false;
    s = std::move(proposed);
    return true;
  }

  L loss_;
  S stand_in_;
  line_gibbs<P> line_;
  line_gibbs<P> wide_;
  metropolis_within_gibbs<L, P> paper_;
  double paper_share_;
};

}  // namespace monge
