// The proposals of one step of the paper's kernel. None depends on the other coefficients, so all
// are drawn ahead, without branches.
#pragma once

#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/mcmc/padded.hpp>
#include <monge/prior/concepts.hpp>

#include <cmath>
#include <span>
#include <vector>

namespace monge::detail {

struct proposal {
  index_t k;
  index_t gamma;
  double u;  ///< 0 where gamma is, and otherwise from the slab, whose density cancels from (14).
};

/// Holds those that would change something.
class proposals {
 public:
  explicit proposals(index_t size)
      : room_(static_cast<std::size_t>(size)), hurdles_(padded_size(size)) {}

  [[nodiscard]] std::span<const proposal> list() const { return std::span(room_).first(count_); }

  /// For each, log(U / ratio), where the uniform variate U decides, and `ratio` is what is left of
  /// the prior's ratio and the proposal's.
  [[nodiscard]] const double* log_hurdles() const { return hurdles_.data(); }

  /// Each gamma_k flips with probability q_gamma, which leaves the prior's ratio for gamma_k.
  template <Prior P>
  void draw_as_paper(const P& prior, const typename P::state& s, double flip_probability,
                     random_engine& rng) {
    draw(prior, s, rng, [=](double chance, bool was_active, double odds) {
      return odds == infinity<double>() || was_active != (chance < flip_probability);
    });
    double odds = 1;
    double log_odds = 0;  // Kept, since most priors give every k the same odds.
    for (index_t i = 0; i < count_; ++i) {
      const double own = prior.inclusion_odds(room_[i].k, s);
      if (own == infinity<double>()) continue;
      if (own != odds) log_odds = std::log(odds = own);
      hurdles_[i] -= double(room_[i].gamma - index_t{s.weights[room_[i].k] > 0}) * log_odds;
    }
  }

  /// It turns on with probability min{1, odds} and off with min{1, 1 / odds}. That is reversible
  /// for the prior, so the ratio is 1.
  template <Prior P>
  void draw_as_prior(const P& prior, const typename P::state& s, random_engine& rng) {
    draw(prior, s, rng, [](double chance, bool was_active, double odds) {
      return (int{was_active} & int{chance * odds > 1}) | (int{!was_active} & int{chance < odds});
    });
  }

 private:
  /// `gamma_of(chance, was_active, odds)` gives the proposed gamma_k from a uniform variate.
  template <class P, class Rule>
  [[gnu::noinline]] void draw(const P& prior, const typename P::state& s, random_engine& shared,
                              const Rule& gamma_of) {
    run_inlined<scalar_t<P>>([&] {
      random_engine rng = shared;  // Local copies can stay in registers.
      proposal* const room = room_.data();
      double* const hurdles = hurdles_.data();
      const index_t size = s.weights.size();
      index_t count = 0;
      for (index_t k = 0; k < size; ++k) {
        const bool was_active = s.weights[k] > 0;
        const index_t gamma = gamma_of(draw_uniform(rng), was_active, prior.inclusion_odds(k, s));
        room[count].k = k;
        room[count].gamma = gamma;
        count += gamma | index_t{was_active};
      }
      for (index_t i = 0; i < count; ++i) {
        room[i].u = double(room[i].gamma) * prior.draw_slab(room[i].k, rng);
        hurdles[i] = draw_uniform(rng);
      }
      count_ = count;
      shared = rng;
    });
    const index_t whole = padded_size(count_);
    hurdles_.segment(count_, whole - count_).setOnes();
    hurdles_.head(whole) = hurdles_.head(whole).array().log();
  }

  std::vector<proposal> room_;
  vector<double> hurdles_;
  index_t count_ = 0;
};

}  // namespace monge::detail
