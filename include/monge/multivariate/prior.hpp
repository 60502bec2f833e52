// A spike-and-slab prior that chooses among directions.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/prior/spike_slab.hpp>

#include <algorithm>
#include <vector>

namespace monge::detail {

/// The paper's prior with an exponential slab, but with a p_gamma for each direction, so that a
/// direction's curves tend to be in or out together. Each direction's straight line is always
/// active, since a few of them can make any affine map, and the choice of which would mean nothing.
/// So is a last coefficient, the slack.
template <class Real>
class direction_prior {
 public:
  using value_type = Real;

  struct state {
    vector<Real> weights;
    std::vector<double> inclusion;  ///< Each direction's p_gamma, which is Beta(1, 2) at first.
  };

  /// `sizes` has the number of coefficients of each direction. `favor` multiplies the odds of
  /// every curve, which acts as a slab that is so many times narrower.
  direction_prior(const std::vector<index_t>& sizes, double favor) : sizes_(sizes), favor_(favor) {
    for (index_t r = 0; r < std::ssize(sizes); ++r) {
      owners_.push_back(nobody);
      owners_.insert(owners_.end(), sizes[r] - 1, r);
    }
    owners_.push_back(nobody);
  }

  [[nodiscard]] state draw(index_t size, random_engine& rng) const {
    check_size("direction_prior", "a draw", size, owners_.size());
    state drawn{vector<Real>::Zero(size), std::vector<double>(sizes_.size())};
    for (double& p : drawn.inclusion) p = draw_inclusion(0, 0, rng);
    for (index_t k = 0; k < size; ++k) {
      if (owners_[k] == nobody || draw_uniform(rng) < drawn.inclusion[owners_[k]])
        drawn.weights[k] = draw_slab(k, rng);
    }
    return drawn;
  }

  [[nodiscard]] double inclusion_odds(index_t k, const state& s) const {
    if (owners_[k] == nobody) return infinity<double>();
    return favor_ * s.inclusion[owners_[k]] / (1 - s.inclusion[owners_[k]]);
  }

  [[nodiscard]] double draw_slab(index_t k, random_engine& rng) const {
    return slab_.draw_slab(k, rng);
  }
  [[nodiscard]] double log_slab_density(index_t k, double u) const {
    return slab_.log_slab_density(k, u);
  }
  [[nodiscard]] bool has_uniform_slab() const { return false; }
  [[nodiscard]] bool has_exponential_slab() const { return true; }

  void update(state& s, random_engine& rng) const {
    for (index_t r = 0, first = 0; r < std::ssize(sizes_); first += sizes_[r++]) {
      const index_t active = (s.weights.segment(first + 1, sizes_[r] - 1).array() > 0).count();
      s.inclusion[r] = draw_inclusion(active, sizes_[r] - 1 - active, rng);
    }
  }

  /// For each direction, the share of the draws (the rows) in which it has an active curve.
  [[nodiscard]] vector<double> inclusion(const matrix<Real>& draws) const {
    vector<double> shares(std::ssize(sizes_));
    for (index_t r = 0, first = 0; r < shares.size(); first += sizes_[r++]) {
      const vector<Real> rises = draws.middleCols(first + 1, sizes_[r] - 1).rowwise().sum();
      shares[r] = double((rises.array() > 0).count()) / double(draws.rows());
    }
    return shares;
  }

 private:
  static constexpr index_t nobody = -1;

  /// Never quite 0 or 1, so that the odds are positive and finite.
  [[nodiscard]] static double draw_inclusion(index_t active, index_t idle, random_engine& rng) {
    return std::clamp(draw_beta(rng, 1 + double(active), 2 + double(idle)), 1e-12, 1 - 1e-12);
  }

  spike_slab_prior<Real> slab_ = flat_prior<Real>();
  std::vector<index_t> sizes_;
  double favor_;
  std::vector<index_t> owners_;  ///< The direction of each curve.
};

}  // namespace monge::detail
