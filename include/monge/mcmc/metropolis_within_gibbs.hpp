// The paper's sampler, section 3.4.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/loss_concepts.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/mcmc/kernel.hpp>
#include <monge/mcmc/loss_walker.hpp>
#include <monge/mcmc/proposals.hpp>
#include <monge/prior/concepts.hpp>

#include <optional>
#include <utility>

namespace monge {

/// One step visits each k, proposes (gamma_k, u_k) jointly, and then redraws p_gamma. It works with
/// any loss. Its proposals ignore the data, so it mixes well at small learning rates and stalls at
/// large ones. A proposal costs one evaluation of the loss, or O(1) if that is quadratic, and then
/// O(size) if it is accepted.
template <Loss L, Prior P>
class metropolis_within_gibbs {
 public:
  using value_type = scalar_t<P>;
  using state = typename P::state;

  /// Refuses a negative `learning_rate`, and a `flip_probability` outside (0, 1).
  metropolis_within_gibbs(const L& loss, P prior, const kernel_options& options = {})
      : target_(loss), prior_(std::move(prior)), options_(options) {
    detail::check_non_negative("metropolis_within_gibbs", "learning_rate", options.learning_rate);
    detail::check_fraction("metropolis_within_gibbs", "flip_probability", options.flip_probability);
  }

  [[nodiscard]] double learning_rate() const { return options_.learning_rate; }
  [[nodiscard]] state init(random_engine& rng) const { return prior_.draw(target_.size(), rng); }
  [[nodiscard]] vector<value_type> coefficients(const state& s) const {
    return monge::coefficients(s);
  }

  /// Takes `steps` steps. Returns the mean number of moves accepted in one.
  double step(state& s, random_engine& rng, int steps = 1) const {
    vector<value_type> room;
    walker loss(target_, s.weights, room);
    detail::proposals next(s.weights.size());
    index_t accepted = 0;
    for (int repeat = 0; repeat < steps; ++repeat) {
      next.draw_as_paper(prior_, s, options_.flip_probability, rng);
      accepted += decide(next, loss);
      prior_.update(s, rng);
    }
    return double(accepted) / steps;
  }

  /// Takes `steps` steps that depart from the paper's to mix faster: gamma_k flips as often as its
  /// prior allows, and a prior's `reflect`, if it has one, stands in for its `update`. Before each,
  /// `interlude()` may move the weights by another kernel, and returns whether it did. Returns the
  /// share of the proposals that were accepted.
  template <class Interlude>
  double step_with(state& s, random_engine& rng, int steps, const Interlude& interlude) const {
    vector<value_type> room;
    std::optional<walker> loss;
    detail::proposals next(s.weights.size());
    index_t accepted = 0;
    index_t proposed = 0;
    for (int repeat = 0; repeat < steps; ++repeat) {
      if (interlude() || !loss) loss.emplace(target_, s.weights, room);
      next.draw_as_prior(prior_, s, rng);
      proposed += std::ssize(next.list());
      accepted += decide(next, *loss);
      if constexpr (requires { prior_.reflect(s, rng); }) {
        prior_.reflect(s, rng);
      } else {
        prior_.update(s, rng);
      }
    }
    return double(accepted) / double(proposed);
  }

 private:
  using walker = detail::loss_walker<L, value_type>;

  /// Equation (14): accepts each proposal in turn with probability min{1, exp(-omega rise) ratio},
  /// where `rise` is n R_n at the proposed theta less n R_n at the current one. Returns how many.
  [[gnu::noinline]] index_t decide(const detail::proposals& next, walker& shared) const {
    walker loss = shared;  // Its running sums can then stay in registers.
    const double omega = options_.learning_rate;
    index_t accepted = 0;
    const double* log_hurdle = next.log_hurdles();
    for (const detail::proposal& each : next.list()) {
      const double hurdle = *log_hurdle++;
      const value_type u(each.u);
      if (!(-omega * static_cast<double>(loss.rise(each.k, u)) > hurdle)) continue;
      loss.accept(each.k, u);
      ++accepted;
    }
    shared = loss;
    return accepted;
  }

  typename walker::target target_;
  P prior_;
  kernel_options options_;
};

}  // namespace monge
