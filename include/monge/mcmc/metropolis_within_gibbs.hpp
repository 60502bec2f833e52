// The paper's sampler, section 3.4.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/loss_concepts.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/mcmc/kernel.hpp>
#include <monge/mcmc/loss_walker.hpp>
#include <monge/prior/concepts.hpp>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <utility>
#include <vector>

namespace monge {
namespace detail {

/// Whether x > log(r), for r >= 0. Read as an integer, a double is its own base-2 logarithm to
/// within 0.0861. That is 0.0597 in natural logarithms, and nearly always decides.
[[nodiscard]] inline bool exceeds_log(double x, double r) {
  const double rough =
      (double(std::bit_cast<std::int64_t>(r)) * 0x1p-52 - 1023) * std::numbers::ln2;
  return x > (std::abs(x - rough) > 0.06 && std::abs(rough) < 700 ? rough : std::log(r));
}

}  // namespace detail

/// One step visits each k, proposes (gamma_k, u_k) jointly, and then redraws p_gamma. It works with
/// any loss. Its proposals ignore the data, so it mixes well at small learning rates and stalls at
/// large ones.
template <Loss L, Prior P>
class metropolis_within_gibbs {
 public:
  using value_type = scalar_t<P>;
  using state = typename P::state;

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
    const double omega = options_.learning_rate;
    walker loss(target_, s.weights);
    index_t active = (s.weights.array() > 0).count();
    index_t accepted = 0;
    std::vector<proposal> room(static_cast<std::size_t>(s.weights.size()));
    for (int repeat = 0; repeat < steps; ++repeat) {
      for (const proposal& next : propose(s, rng, room)) {
        const index_t remaining = active + index_t{next.u > 0} - index_t{s.weights[next.k] > 0};
        if (remaining == 0) continue;

        // Equation (14): accept with probability min{1, exp(-omega rise) prior_ratio}, where `rise`
        // is n R_n at the proposed theta less n R_n at the current one.
        const auto rise = static_cast<double>(loss.rise(next.k, value_type(next.u)));
        if (!detail::exceeds_log(-omega * rise, next.uniform / next.prior_ratio)) continue;

        loss.accept(next.k, value_type(next.u));
        active = remaining;
        ++accepted;
      }
      prior_.update(s, rng);
    }
    return double(accepted) / steps;
  }

 private:
  using walker = detail::loss_walker<L, value_type>;

  struct proposal {
    index_t k;
    double u;            ///< The proposed u_k, which is 0 where the proposed gamma_k is.
    double prior_ratio;  ///< pi(proposed gamma_k) / pi(gamma_k).
    double uniform;      ///< The variate that decides.
  };

  /// A step's proposals that would change something: gamma_k flips with probability q_gamma, and an
  /// active u_k is drawn from its slab, whose density therefore cancels from equation (14). No
  /// proposal depends on the other coefficients, so all are drawn ahead, without branches.
  std::span<const proposal> propose(const state& s, random_engine& shared,
                                    std::vector<proposal>& room) const {
    random_engine rng = shared;  // A local copy can stay in registers.
    std::size_t count = 0;
    for (index_t k = 0; k < s.weights.size(); ++k) {
      const bool was_active = s.weights[k] > 0;
      const bool is_active = was_active != (draw_uniform(rng) < options_.flip_probability);
      const double odds = prior_.inclusion_odds(k, s);
      const std::array<double, 3> ratios{1 / odds, 1, odds};
      room[count] = {k, double(is_active) * prior_.draw_slab(k, rng),
                     ratios[1 + int{is_active} - int{was_active}], draw_uniform(rng)};
      count += int{is_active} | (int{was_active} & int{odds < detail::infinity<double>()});
    }
    shared = rng;
    return {room.data(), count};
  }

  typename walker::target target_;
  P prior_;
  kernel_options options_;
};

}  // namespace monge
