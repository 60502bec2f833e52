// Gibbs moves along lines on which the map hardly changes.
//
// Write u = theta / c, so that the cap c is 1 / sum(u). With m active coefficients and a uniform
// slab, (theta, c) has density exp(-omega loss(theta)) c^-(m + 1) times the inclusion odds of each
// active coefficient, on {0 <= theta <= c, sum(theta) = 1}. So given theta the cap is Pareto, and
// given the cap, theta on any line is a truncated normal, with an atom where a coefficient is 0.
// An exponential slab differs only in that 1 / c is Gamma(m), and c sets no limit to theta.
//
// Some passes visit coefficient k only with a probability v(theta_k). Given that it is visited,
// its law on the line is multiplied by v, and moves that keep that law keep the posterior.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/loss_concepts.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/mcmc/kernel.hpp>
#include <monge/mcmc/line_walker.hpp>
#include <monge/mcmc/mirror.hpp>
#include <monge/mcmc/padded.hpp>
#include <monge/mcmc/partners.hpp>
#include <monge/mcmc/slab.hpp>
#include <monge/mcmc/truncated_normal.hpp>
#include <monge/prior/concepts.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

namespace monge {

/// A kernel for the same posterior as `metropolis_within_gibbs`, for quadratic losses, whose steps
/// scale with the learning rate. Each coefficient moves together with a few active partners that
/// make up for it, and may enter or leave the model in the same move. With r the numerical rank of
/// the loss's matrix, making the kernel costs O(size r^2), and a step O(r) for each active
/// coefficient.
template <DensityPrior P>
class line_gibbs {
 public:
  using value_type = scalar_t<P>;
  using state = typename P::state;

  /// Refuses a `learning_rate` that is negative or makes the loss overflow, and a prior whose slabs
  /// are not as `DensityPrior` says.
  template <QuadraticLoss L>
  line_gibbs(const L& loss, P prior, const kernel_options& options = {})
      : prior_(std::move(prior)),
        learning_rate_(options.learning_rate),
        form_(energy_of(loss, learning_rate_)),
        slab_(detail::checked_slab(prior_, form_.size())) {}

  [[nodiscard]] double learning_rate() const { return learning_rate_; }
  [[nodiscard]] const P& prior() const { return prior_; }
  [[nodiscard]] state init(random_engine& rng) const { return prior_.draw(form_.size(), rng); }
  [[nodiscard]] vector<value_type> coefficients(const state& s) const {
    return monge::coefficients(s);
  }

  void step(state& s, random_engine& rng) const {
    sweep moves(*this, s, rng);
    moves.draw_cap();
    moves.move_each(24);
    moves.move_cap();
    moves.hop_each();
    moves.finish();
    prior_.update(s, rng);
  }

  /// A cheap part of a step, with few partners and visits, which suits small learning rates. It
  /// leaves the hyperparameters as they are.
  void move_lightly(state& s, random_engine& rng) const {
    sweep moves(*this, s, rng, 2);
    moves.draw_cap();
    moves.move_each(6);
    moves.hop_each();
    moves.finish();
  }

  /// The part of a step that leaves theta as it is: it redraws the cap and the hyperparameters.
  void redraw_rest(state& s, random_engine& rng) const {
    sweep moves(*this, s, rng);
    moves.draw_cap();
    moves.finish();
    prior_.update(s, rng);
  }

  /// Moves `count` coefficients that are chosen at random. Unlike a step, this is reversible, so it
  /// can serve as a Metropolis proposal.
  void move_at_random(state& s, random_engine& rng, index_t count) const {
    sweep moves(*this, s, rng);
    moves.move_at_random(count);
    moves.finish();
  }

 private:
  using Real = value_type;

  template <QuadraticLoss L>
  [[nodiscard]] static detail::line_form<Real> energy_of(const L& loss, double rate) {
    detail::check_non_negative("line_gibbs", "learning_rate", rate);
    const matrix<Real> hessian =
        Real(rate) * matrix<scalar_t<L>>(loss.gram()).template cast<Real>();
    detail::check_all_finite("line_gibbs", "learning_rate times the loss", hessian);
    return {hessian, Real(-rate) * vector<scalar_t<L>>(loss.linear()).template cast<Real>()};
  }

  /// One pass. While it runs, the state's weights hold theta.
  class sweep {
   public:
    sweep(const line_gibbs& kernel, state& s, random_engine& rng,
          index_t most_partners = detail::partners<Real>::most)
        : most_partners_(most_partners),
          prior_(kernel.prior_),
          slab_(kernel.slab_),
          state_(s),
          theta_(s.weights),
          rng_(rng),
          cap_(1 / theta_.sum()),
          energy_(kernel.form_),
          partners_(kernel.form_.hessian) {
      active_.reserve(static_cast<std::size_t>(theta_.size()));
      theta_ *= cap_;
      for (index_t k = 0; k < theta_.size(); ++k) {
        if (theta_[k] == 0) continue;
        active_.push_back(k);
        energy_.shift(k, theta_[k]);
      }
    }

    void draw_cap() {
      const auto count = static_cast<double>(active_.size());
      if (slab_ == detail::slab_kind::exponential) {
        cap_ = Real(1 / draw_gamma(rng_, count));
        return;
      }
      try_cap(theta_.maxCoeff() * Real(std::exp(draw_exponential(rng_) / count)), 0);
      if (!needs_metropolis()) return;
      // A slab may favour caps far from the Pareto law's, so also walk on log c.
      const double leap = draw_normal(rng_) * std::exp(-3 * draw_uniform(rng_));
      try_cap(cap_ * Real(std::exp(leap)), -count * leap);
    }

    /// Visits every active coefficient, and about as many of the others, or else about `fewest`.
    void move_each(double fewest) {
      constexpr double mirrors = 0.9;  // The fresh draws among them keep the tails mixing.
      choose_spacing();
      const double least_chance = fewest / double(theta_.size());
      index_t before = 0;  // The number of active coefficients before k.
      bool stale = true;
      for (index_t k = 0; k < theta_.size(); ++k) {
        const double odds = prior_.inclusion_odds(k, state_);
        const double chance = std::min(std::max(odds, least_chance), 1.0);
        if (theta_[k] == 0 && draw_uniform(rng_) > chance) continue;
        stale = visit(k, before, stale, {.atom = chance / odds, .mirrors = mirrors});
        before += stale ? 1 : 0;
      }
    }

    /// The cap stays within about c / m of the largest coefficient, so one draw hardly moves it,
    /// and the number of active coefficients can only follow. So it is drawn many times, and after
    /// each draw the coefficients just under it are visited, and as many others that may go there.
    void move_cap() {
      if (slab_ != detail::slab_kind::uniform) return;
      const auto count = std::ssize(active_);
      const double shell =
          2 / double(count);  // Its share of the cap: two coefficients, on average.
      if (shell >= 1) return;
      const double rate = -std::log1p(-shell);
      const auto gap = [&] { return static_cast<index_t>(draw_exponential(rng_) / rate); };
      for (index_t round = 0; round < count / 4; ++round) {
        draw_cap();
        // In a crowd, several partners would include one that is at the cap too.
        if (draw_uniform(rng_) < inclusion()) {
          partners_.set(1, 1 + draw_index(rng_, count) / 3, ridge());
        } else {
          choose_spacing();
        }
        const detail::damping others{static_cast<double>(cap_) * (1 - shell), shell};
        for (index_t i = 0, chosen = gap(); i < count; ++i) {
          if (i == chosen) {
            chosen += 1 + gap();
          } else if (theta_[active_[i]] < others.edge) {
            continue;
          }
          visit(active_[i], i, true, {.atom = 0, .mirrors = 1, .damped = others});
        }
      }
    }

    void move_at_random(index_t count) {
      choose_spacing();
      for (index_t i = 0; i < count; ++i) {
        const index_t k = draw_index(rng_, theta_.size());
        const index_t before =
            std::lower_bound(active_.begin(), active_.end(), k) - active_.begin();
        visit(k, before, true, {.atom = 1 / prior_.inclusion_odds(k, state_)});
      }
    }

    /// Metropolis moves that hand an active coefficient whole to an inactive one nearby, without
    /// passing another. Where few are active, that is how the places of the map's steps change.
    void hop_each() {
      const double inclusion = this->inclusion();
      if (inclusion >= 0.5) return;
      const double log_reach = std::log(1 + 0.3 / inclusion);  // Up to a third of a usual gap.
      const auto count = std::ssize(active_);
      choose_spacing();
      for (index_t i = 0; i < count; ++i) {
        if (draw_uniform(rng_) < 2 * inclusion) continue;  // In a crowd, line moves do as well.
        const double leap = 2 * draw_uniform(rng_) - 1;
        const auto to = active_[i] + static_cast<index_t>(
                                         std::copysign(std::exp(std::abs(leap) * log_reach), leap));
        const bool is_free = to > (i > 0 ? active_[i - 1] : -1) &&
                             to < (i + 1 < count ? active_[i + 1] : theta_.size());
        if (is_free && hop(i, to)) active_[i] = to;
      }
    }

    void finish() { theta_ /= cap_; }

   private:
    /// What a visit does on its line.
    struct move_kind {
      double atom;               ///< The mass at theta_k = 0, over the cap: v(0) / odds.
      double mirrors = 0;        ///< The share of moves that overrelax, if there is no atom.
      detail::damping damped{};  ///< v elsewhere. Only for moves that all overrelax.
    };

    [[nodiscard]] double inclusion() const {
      return 1 / (1 + 1 / prior_.inclusion_odds(0, state_));
    }

    /// One distant partner moves the map's broad shape and frees a crowd at the cap, which matters
    /// when most coefficients are active; many near ones follow the ridges of a sharp posterior.
    /// The choice may look at the hyperparameters, but not at the weights that are about to move.
    void choose_spacing() {
      const double inclusion = this->inclusion();
      const bool single = draw_uniform(rng_) < 0.6 * inclusion;
      const index_t wanted = single ? 1 : std::min(most_partners_, 3 + draw_index(rng_, 4));
      const double reach = inclusion * double(theta_.size()) / double(2 * wanted * wanted);
      partners_.set(wanted, 1 + static_cast<index_t>(reach * draw_uniform(rng_)), ridge());
    }

    /// The precision of a uniform law on (0, c): it keeps the partners' moves modest.
    [[nodiscard]] Real ridge() const { return 12 / (cap_ * cap_); }

    /// The most that a coefficient can be.
    [[nodiscard]] Real limit() const {
      return slab_ == detail::slab_kind::exponential ? Real(1) : cap_;
    }

    /// Along a line the sum of theta is fixed, and so is a uniform or an exponential density.
    [[nodiscard]] bool needs_metropolis() const { return slab_ == detail::slab_kind::other; }

    /// Moves theta_k, which has `before` active coefficients before it, and returns whether it is
    /// then active. Unless they are `stale`, the partners are those of an inactive neighbour.
    bool visit(index_t k, index_t before, bool stale, const move_kind& kind) {
      const bool was_active = theta_[k] > 0;
      const index_t others = std::ssize(active_) - (was_active ? 1 : 0);
      if (others == 0) return true;
      partners_.with_count(others, [&](auto count) {
        detail::run_inlined<Real>([&] {
          if (stale || was_active) partners_.template choose<count>(active_, before, was_active);
          move(partners_.template line<count>(k), kind);
        });
      });
      const bool is_active = theta_[k] > 0;
      if (is_active && !was_active) active_.insert(active_.begin() + before, k);
      if (was_active && !is_active) active_.erase(active_.begin() + before);
      return is_active;
    }

    [[nodiscard]] bool accepts(double log_ratio) { return log_ratio > -draw_exponential(rng_); }

    [[nodiscard, gnu::noinline]] double log_slab(index_t k, const Real& theta,
                                                 const Real& cap) const {
      if (theta == 0) return 0;
      const auto u = static_cast<double>(theta / cap);
      return u < 1 ? prior_.log_slab_density(k, u) : -detail::infinity<double>();
    }

    /// The change in the slabs' log density from theta to theta + t d.
    [[nodiscard, gnu::noinline]] double log_slab_ratio(
        std::span<const detail::coefficient_change<Real>> direction, const Real& t) const {
      double sum = 0;
      for (const auto& [j, d_j] : direction)
        sum += log_slab(j, theta_[j] + t * d_j, cap_) - log_slab(j, theta_[j], cap_);
      return sum;
    }

    /// Moves to `cap`; any other slab than those two enters through a Metropolis ratio.
    void try_cap(const Real& cap, double log_ratio) {
      if (needs_metropolis()) {
        for (const index_t k : active_) {
          log_ratio += log_slab(k, theta_[k], cap) - log_slab(k, theta_[k], cap_);
        }
        if (!accepts(log_ratio)) return;
      }
      cap_ = cap;
    }

    /// Moves theta_k = s along the line theta + (s - theta_k) d.
    template <index_t Count>
    void move(const detail::partner_line<Real, Count>& line, const move_kind& kind) {
      const auto& [direction, curvature] = line;
      const auto partners = std::span(direction).template subspan<1>();
      const index_t k = direction[0].k;
      const Real current = theta_[k];
      Real lower = 0;
      Real upper = limit();
#pragma GCC unroll 8
      for (const auto& [j, d_j] : partners) {
        const Real reciprocal = 1 / (d_j + Real(1e-100));  // A share of 0 sets no limit.
        const Real empty = current - theta_[j] * reciprocal;
        const Real full = empty + limit() * reciprocal;
        lower = std::max(lower, std::min(empty, full));
        upper = std::min(upper, std::max(empty, full));
      }
      if (!(lower < upper)) return;
      const detail::line_conditional law{
          static_cast<double>(energy_.aim(direction) - curvature * current),
          static_cast<double>(curvature), static_cast<double>(lower), static_cast<double>(upper),
          lower > 0 ? 0 : static_cast<double>(cap_) * kind.atom};
      const bool mirrors = law.atom == 0 && draw_uniform(rng_) < kind.mirrors;
      const Real value(
          mirrors ? detail::mirror_on_line(rng_, law, static_cast<double>(current), kind.damped)
                  : detail::draw_on_line(rng_, law));
      if (value == current || (mirrors && !(value > 0))) return;

      const Real t = value - current;
#pragma GCC unroll 8
      for (const auto& [j, d_j] : partners) {
        if (!(theta_[j] + t * d_j > 0)) return;  // Only by rounding.
      }
      if (needs_metropolis() && !accepts(log_slab_ratio(direction, t))) return;
      theta_[k] = value;
#pragma GCC unroll 8
      for (const auto& [j, d_j] : partners) theta_[j] += t * d_j;
      energy_.advance(direction, t);
    }

    /// Proposes that `to` takes the place of active coefficient i. The move back has the same
    /// partners, and so is the exact opposite.
    [[gnu::noinline]] bool hop(index_t i, index_t to) {
      const index_t from = active_[i];
      const Real mass = theta_[from];
      std::array<detail::coefficient_change<Real>, detail::partners<Real>::most + 2> entries{
          {{to, 1}, {from, -1}}};
      std::size_t used = 2;
      if (active_.size() > 1) {
        partners_.with_count(std::ssize(active_) - 1, [&](auto count) {
          detail::run_inlined<Real>([&] {
            partners_.template choose<count>(active_, i, true);
            const auto taken = partners_.template line<count>(to).direction;
            const auto freed = partners_.template line<count>(from).direction;
            for (index_t j = 1; j <= count; ++j)
              entries[used++] = {taken[j].k, taken[j].amount - freed[j].amount};
          });
        });
      }
      const auto direction = std::span(entries).first(used);
      for (const auto& [j, d_j] : direction.subspan(2)) {
        const Real moved = theta_[j] + mass * d_j;
        if (!(moved > 0 && moved < limit())) return false;
      }
      const Real slope = energy_.aim(direction);
      double log_ratio =
          -static_cast<double>(mass * (slope + mass * energy_.curvature(direction) / 2));
      const double odds_to = prior_.inclusion_odds(to, state_);
      const double odds_from = prior_.inclusion_odds(from, state_);
      if (odds_to != odds_from) log_ratio += std::log(odds_to / odds_from);
      if (needs_metropolis()) log_ratio += log_slab_ratio(direction, mass);
      if (!accepts(log_ratio)) return false;
      for (const auto& [j, d_j] : direction) theta_[j] += mass * d_j;
      energy_.advance(direction, mass);
      return true;
    }

    index_t most_partners_;
    const P& prior_;
    detail::slab_kind slab_;
    const state& state_;
    vector<Real>& theta_;
    random_engine& rng_;
    Real cap_;
    detail::line_walker<Real> energy_;
    detail::partners<Real> partners_;
    std::vector<index_t> active_;  ///< In increasing order.
  };

  P prior_;
  double learning_rate_;
  detail::line_form<Real> form_;  ///< Omega times the loss.
  detail::slab_kind slab_;
};

}  // namespace monge
