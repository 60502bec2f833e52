// The paper's sampler, section 3.4.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/dense.hpp>
#include <monge/core/loss_concepts.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/mcmc/kernel.hpp>
#include <monge/mcmc/padded.hpp>
#include <monge/prior/concepts.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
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

/// Any loss, evaluated afresh at u / sum(u) for each proposal.
template <Loss L, class Real>
class opaque_target {
 public:
  explicit opaque_target(L loss) : loss_(std::move(loss)) {}

  [[nodiscard]] index_t size() const { return static_cast<index_t>(loss_.size()); }

  class walker {
   public:
    walker(const opaque_target& target, vector<Real>& u) : loss_(&target.loss_), u_(&u) {
      current_ = evaluate(u);
    }

    /// The rise in loss if u_k were `value`.
    [[nodiscard]] Real propose(index_t k, const Real& value) {
      vector<Real> moved = *u_;
      moved[k] = value;
      proposed_ = evaluate(moved);
      return proposed_ - current_;
    }

    void accept(index_t k, const Real& value) {
      (*u_)[k] = value;
      current_ = proposed_;
    }

   private:
    [[nodiscard]] Real evaluate(const vector<Real>& u) const {
      const auto value =
          static_cast<Real>((*loss_)((u / u.sum()).template cast<scalar_t<L>>().eval()));
      if (!(value > -infinity<Real>())) reject("metropolis_within_gibbs", "loss returned ", value);
      return value;
    }

    const L* loss_;
    vector<Real>* u_;
    Real current_ = 0;
    Real proposed_ = 0;
  };

 private:
  L loss_;
};

/// A quadratic loss, which at u / sum(u) is u'Au / (2 sum(u)^2) - b'u / sum(u). With running sums a
/// proposal costs O(1), and only an accepted one O(size).
template <class Real>
class quadratic_target {
 public:
  template <QuadraticLoss L>
  explicit quadratic_target(const L& loss)
      : gram_(padded<Real, matrix<scalar_t<L>>>(loss.gram())),
        linear_(converted<Real, vector<scalar_t<L>>>(loss.linear())) {}

  [[nodiscard]] index_t size() const { return linear_.size(); }

  class walker {
   public:
    walker(const quadratic_target& target, vector<Real>& u) : target_(&target), u_(&u) {
      refresh();
    }

    [[nodiscard]] Real propose(index_t k, const Real& value) {
      const Real change = value - (*u_)[k];
      proposed_.total = current_.total + change;
      if (cancels()) {
        vector<Real> moved = *u_;
        moved[k] = value;
        return walker(*target_, moved).current_.loss - current_.loss;
      }
      proposed_.square =
          current_.square + change * (2 * product_[k] + change * target_->gram_(k, k));
      proposed_.linear = current_.linear + change * target_->linear_[k];
      proposed_.set_loss();
      return proposed_.loss - current_.loss;
    }

    void accept(index_t k, const Real& value) {
      const Real change = value - std::exchange((*u_)[k], value);
      if (cancels()) return refresh();
      add_column(product_, change, target_->gram_, k);
      current_ = proposed_;
      largest_ = std::max(largest_, current_.total);
    }

   private:
    struct sums {
      Real total = 0;
      Real square = 0;
      Real linear = 0;
      Real loss = 0;
      void set_loss() { loss = (square / 2 - linear * total) / (total * total); }
    };

    /// Whether so little of sum(u) would be left that the running sums lose their digits.
    [[nodiscard]] bool cancels() const { return proposed_.total * 16 < largest_; }

    [[gnu::noinline]] void refresh() {
      const vector<Real>& u = *u_;
      product_ = filled<Real>(target_->gram_.rows(), 0);
      for (index_t k = 0; k < u.size(); ++k) {
        if (u[k] > 0) add_column(product_, u[k], target_->gram_, k);
      }
      current_ = {sum(u), dot(u, product_), dot(u, target_->linear_)};
      current_.set_loss();
      largest_ = current_.total;
    }

    const quadratic_target* target_;
    vector<Real>* u_;
    vector<Real> product_;  ///< A u.
    sums current_;
    sums proposed_;
    Real largest_ = 0;
  };

 private:
  matrix<Real> gram_;
  vector<Real> linear_;
};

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
    typename target::walker loss(target_, s.weights);
    index_t active = detail::count_above(s.weights, 0);
    index_t accepted = 0;
    proposals drawn(target_.size());
    for (int repeat = 0; repeat < steps; ++repeat) {
      propose(s, rng, drawn);
      for (index_t i = 0; i < drawn.count; ++i) {
        const index_t k = drawn.indices[i];
        const value_type value(drawn.values[i]);
        const index_t remaining = active + index_t{value > 0} - index_t{s.weights[k] > 0};
        if (remaining == 0) continue;
        const auto rise = static_cast<double>(loss.propose(k, value));
        if (detail::exceeds_log(-options_.learning_rate * rise, drawn.thresholds[i])) {
          loss.accept(k, value);
          active = remaining;
          ++accepted;
        }
      }
      prior_.update(s, rng);
    }
    return double(accepted) / steps;
  }

 private:
  using target = std::conditional_t<QuadraticLoss<L>, detail::quadratic_target<value_type>,
                                    detail::opaque_target<L, value_type>>;

  /// A step's proposals that would change something.
  struct proposals {
    explicit proposals(index_t size) : indices(size), values(size), thresholds(size) {}
    std::vector<index_t> indices;
    std::vector<double> values;      ///< The proposed u_k.
    std::vector<double> thresholds;  ///< U pi(gamma_k) / pi(proposed gamma_k), for a uniform U.
    index_t count = 0;
  };

  /// No proposal depends on the other coefficients, so all are drawn ahead, without branches. The
  /// slab is its own proposal, and its density cancels from equation (14).
  void propose(const state& s, random_engine& shared, proposals& drawn) const {
    random_engine rng = shared;  // A local copy can stay in registers.
    index_t count = 0;
    for (index_t k = 0; k < target_.size(); ++k) {
      const bool was_active = s.weights[k] > 0;
      const bool is_active = was_active != (draw_uniform(rng) < options_.flip_probability);
      const double odds = prior_.inclusion_odds(k, s);
      const std::array<double, 3> prior_ratio{odds, 1, 1 / odds};
      drawn.indices[count] = k;
      drawn.values[count] = double(is_active) * prior_.draw_slab(k, rng);
      drawn.thresholds[count] =
          draw_uniform(rng) * prior_ratio[1 + int{is_active} - int{was_active}];
      count += int{is_active} | (int{was_active} & int{odds < detail::infinity<double>()});
    }
    shared = rng;
    drawn.count = count;
  }

  target target_;
  P prior_;
  kernel_options options_;
};

}  // namespace monge
