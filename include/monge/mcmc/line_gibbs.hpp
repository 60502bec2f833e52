// Gibbs moves along lines on which the map hardly changes.
//
// Write u = theta / c, so that the cap c is 1 / sum(u). With m active coefficients and a uniform
// slab, (theta, c) has density exp(-omega loss(theta)) c^-(m + 1) times the inclusion odds of each
// active coefficient, on {0 <= theta <= c, sum(theta) = 1}. So given theta the cap is Pareto, and
// given the cap, theta on any line is a truncated normal, with an atom where a coefficient is 0.
// An exponential slab differs only in that 1 / c is Gamma(m), and c sets no limit to theta.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/loss_concepts.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/mcmc/kernel.hpp>
#include <monge/mcmc/loss_walker.hpp>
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
/// make up for it, and may enter or leave the model in the same move.
template <DensityPrior P>
class line_gibbs {
 public:
  using value_type = scalar_t<P>;
  using state = typename P::state;

  template <QuadraticLoss L>
  line_gibbs(const L& loss, P prior, const kernel_options& options = {})
      : prior_(std::move(prior)), learning_rate_(options.learning_rate) {
    detail::check_non_negative("line_gibbs", "learning_rate", learning_rate_);
    const detail::padded_form<Real> form(loss);
    slab_ = detail::checked_slab(prior_, form.size());
    hessian_ = Real(learning_rate_) * form.gram;
    gradient_at_zero_ = Real(-learning_rate_) * form.linear;
    detail::check_all_finite("line_gibbs", "learning_rate times the loss", hessian_);
  }

  [[nodiscard]] double learning_rate() const { return learning_rate_; }
  [[nodiscard]] state init(random_engine& rng) const { return prior_.draw(hessian_.cols(), rng); }
  [[nodiscard]] vector<value_type> coefficients(const state& s) const {
    return monge::coefficients(s);
  }

  void step(state& s, random_engine& rng) const {
    sweep moves(*this, s, rng);
    moves.draw_cap();
    detail::run_inlined<Real>([&] { moves.move_each(); });
    moves.swap_neighbors();
    moves.finish();
    prior_.update(s, rng);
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

  /// One pass. While it runs, the state's weights hold theta.
  class sweep {
   public:
    sweep(const line_gibbs& kernel, state& s, random_engine& rng)
        : hessian_(kernel.hessian_),
          prior_(kernel.prior_),
          slab_(kernel.slab_),
          state_(s),
          theta_(s.weights),
          rng_(rng),
          cap_(1 / theta_.sum()),
          gradient_(kernel.gradient_at_zero_) {
      active_.reserve(static_cast<std::size_t>(theta_.size()));
      theta_ *= cap_;
      for (index_t k = 0; k < theta_.size(); ++k) {
        if (theta_[k] == 0) continue;
        active_.push_back(k);
        shift(k, theta_[k]);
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

    void move_each() {
      const spacing apart = draw_spacing();
      detail::partners<Real> partners(hessian_, ridge());
      index_t before = 0;  // The number of active coefficients before k.
      bool stale = true;
      for (index_t k = 0; k < theta_.size(); ++k) {
        stale = visit(k, before, apart, partners, stale);
        before += stale ? 1 : 0;
      }
    }

    void move_at_random(index_t count) {
      const spacing apart = draw_spacing();
      detail::partners<Real> partners(hessian_, ridge());
      for (index_t i = 0; i < count; ++i) {
        const index_t k = draw_index(rng_, theta_.size());
        const index_t before =
            std::lower_bound(active_.begin(), active_.end(), k) - active_.begin();
        visit(k, before, apart, partners, true);
      }
    }

    /// Metropolis moves that hand a coefficient whole to an inactive neighbour.
    void swap_neighbors() {
      for (index_t k = draw_index(rng_, 2); k + 1 < theta_.size(); k += 2) {
        if ((theta_[k] > 0) == (theta_[k + 1] > 0)) continue;
        const index_t from = theta_[k] > 0 ? k : k + 1;
        const index_t to = 2 * k + 1 - from;
        const Real mass = theta_[from];
        const Real curvature = hessian_(to, to) - 2 * hessian_(to, from) + hessian_(from, from);
        double log_ratio =
            -static_cast<double>(mass * (gradient_[to] - gradient_[from] + mass * curvature / 2));
        const double odds_to = prior_.inclusion_odds(to, state_);
        const double odds_from = prior_.inclusion_odds(from, state_);
        if (odds_to != odds_from) log_ratio += std::log(odds_to / odds_from);
        if (needs_metropolis()) log_ratio += log_slab(to, mass, cap_) - log_slab(from, mass, cap_);
        if (!accepts(log_ratio)) continue;
        std::swap(theta_[from], theta_[to]);
        shift(to, mass);
        shift(from, -mass);
      }
    }

    void finish() { theta_ /= cap_; }

   private:
    struct spacing {
      index_t partners;
      index_t stride;
    };

    /// One distant partner moves the map's broad shape and frees a crowd at the cap, which matters
    /// when most coefficients are active; many near ones follow the ridges of a sharp posterior.
    /// The choice may look at the hyperparameters, but not at the weights that are about to move.
    [[nodiscard]] spacing draw_spacing() {
      const double inclusion = 1 / (1 + 1 / prior_.inclusion_odds(0, state_));
      const bool single = draw_uniform(rng_) < 0.6 * inclusion;
      const index_t wanted = single ? 1 : 3 + draw_index(rng_, 4);
      const double reach = inclusion * double(theta_.size()) / double(2 * wanted * wanted);
      return {wanted, 1 + static_cast<index_t>(reach * draw_uniform(rng_))};
    }

    /// The precision of a uniform law on (0, c): it keeps the partners' moves modest.
    [[nodiscard]] Real ridge() const { return 12 / (cap_ * cap_); }

    /// Along a line the sum of theta is fixed, and so is a uniform or an exponential density.
    [[nodiscard]] bool needs_metropolis() const { return slab_ == detail::slab_kind::other; }

    /// Moves theta_k, which has `before` active coefficients before it, and returns whether it is
    /// then active. Unless they are `stale`, the partners are those of an inactive neighbour.
    bool visit(index_t k, index_t before, const spacing& apart, detail::partners<Real>& partners,
               bool stale) {
      const bool was_active = theta_[k] > 0;
      if (was_active && active_.size() == 1) return true;
      if (stale || was_active)
        partners.choose(active_, before, was_active, apart.partners, apart.stride);
      move(k, partners);
      const bool is_active = theta_[k] > 0;
      if (is_active && !was_active) active_.insert(active_.begin() + before, k);
      if (was_active && !is_active) active_.erase(active_.begin() + before);
      return is_active;
    }

    /// Follows a change in theta_k in the gradient.
    void shift(index_t k, const Real& change) {
      detail::add_column(gradient_, hessian_, {k, change});
    }

    [[nodiscard]] bool accepts(double log_ratio) { return log_ratio > -draw_exponential(rng_); }

    [[nodiscard, gnu::noinline]] double log_slab(index_t k, const Real& theta,
                                                 const Real& cap) const {
      if (theta == 0) return 0;
      const auto u = static_cast<double>(theta / cap);
      return u < 1 ? prior_.log_slab_density(k, u) : -detail::infinity<double>();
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

    /// Redraws theta_k = s on the line where partner j holds base_j - share_j s.
    void move(index_t k, detail::partners<Real>& partners) {
      const Real curvature = partners.share_out(k);
      const index_t count = partners.size();
      const Real current = theta_[k];
      std::array<Real, detail::partners<Real>::most> base;
      Real slope = gradient_[k] - curvature * current;
      Real lower = 0;
      const Real limit = slab_ == detail::slab_kind::exponential ? Real(1) : cap_;
      Real upper = limit;
      for (index_t j = 0; j < count; ++j) {
        const Real& share = partners.share(j);
        base[j] = theta_[partners[j]] + share * current;
        slope -= share * gradient_[partners[j]];
        const Real reciprocal = 1 / (share + Real(1e-100));  // A share of 0 sets no limit.
        const Real empty = base[j] * reciprocal;
        const Real full = (base[j] - limit) * reciprocal;
        lower = std::max(lower, std::min(empty, full));
        upper = std::min(upper, std::max(empty, full));
      }
      if (!(lower < upper)) return;
      const double atom =
          lower > 0 ? 0 : static_cast<double>(cap_) / prior_.inclusion_odds(k, state_);
      const Real value(detail::draw_on_line(
          rng_, {static_cast<double>(slope), static_cast<double>(curvature),
                 static_cast<double>(lower), static_cast<double>(upper), atom}));
      if (value == current) return;

      double log_ratio = 0;
      for (index_t j = 0; j < count; ++j) {
        base[j] -= partners.share(j) * value;
        if (!(base[j] > 0)) return;  // Only by rounding.
      }
      if (needs_metropolis()) {
        log_ratio = log_slab(k, value, cap_) - log_slab(k, current, cap_);
        for (index_t j = 0; j < count; ++j) {
          log_ratio += log_slab(partners[j], base[j], cap_) -
                       log_slab(partners[j], theta_[partners[j]], cap_);
        }
        if (!accepts(log_ratio)) return;
      }
      theta_[k] = value;
      std::array<detail::coefficient_change<Real>, detail::partners<Real>::most + 1> changes;
      changes[count] = {k, value - current};
      for (index_t j = 0; j < count; ++j) {
        changes[j] = {partners[j], base[j] - theta_[partners[j]]};
        theta_[partners[j]] = base[j];
      }
      detail::add_columns<Real>(gradient_, hessian_, std::span(changes).first(count + 1));
    }

    const matrix<Real>& hessian_;
    const P& prior_;
    detail::slab_kind slab_;
    const state& state_;
    vector<Real>& theta_;
    random_engine& rng_;
    Real cap_;
    vector<Real> gradient_;        ///< Of omega times the loss.
    std::vector<index_t> active_;  ///< In increasing order.
  };

  matrix<Real> hessian_;           ///< omega A.
  vector<Real> gradient_at_zero_;  ///< -omega b.
  P prior_;
  detail::slab_kind slab_;
  double learning_rate_;
};

}  // namespace monge
