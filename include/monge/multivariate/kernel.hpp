// The kernel for maps between clouds.
#pragma once

#include <monge/core/interval.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/quadratic_loss.hpp>
#include <monge/mcmc/line_gibbs.hpp>
#include <monge/mcmc/truncated_normal.hpp>
#include <monge/multivariate/prior.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace monge::detail {

/// `line_gibbs` lets a coefficient's neighbours make up for it. Here whole directions can also make
/// up for each other, so its step alternates with a sweep of conjugate moves. The coefficients are
/// visited in random order, and each moves with all the active ones before it, along the line on
/// which the map changes least. Away from the bounds such moves are independent of each other, so
/// that one sweep is an exact draw. The last coefficient is the slack of a `simplex_form`.
template <class Real>
class ridge_kernel {
 public:
  using value_type = Real;
  using state = typename direction_prior<Real>::state;

  /// Chains begin at the coefficients `start`, or by default at a draw from the prior.
  ridge_kernel(const quadratic_loss<Real>& loss, const direction_prior<Real>& prior, double rate,
               vector<Real> start = {})
      : line_(loss, prior, {.learning_rate = rate}),
        prior_(prior),
        hessian_(Real(rate) * loss.gram()),
        pull_(Real(rate) * loss.linear()),
        start_(std::move(start)) {}

  [[nodiscard]] double learning_rate() const { return line_.learning_rate(); }
  [[nodiscard]] state init(random_engine& rng) const {
    state s = line_.init(rng);
    if (start_.size() > 0) s.weights = start_ * Real((start_.array() > 0).count());
    return s;
  }
  [[nodiscard]] vector<Real> coefficients(const state& s) const { return line_.coefficients(s); }

  void step(state& s, random_engine& rng) const {
    conjugate_sweep(s, rng);
    line_.step(s, rng);
  }

  /// Leaves the hyperparameters and the sum of the weights as they are.
  void conjugate_sweep(state& s, random_engine& rng) const {
    const index_t slack = pull_.size() - 1;
    const Real cap = 1 / s.weights.sum();
    vector<Real> theta = cap * s.weights;
    // A ridge keeps the partners' moves modest, and no one size suits all the coefficients.
    const Real ridge = Real(std::exp(2.5 + 7 * draw_uniform(rng))) / (cap * cap);

    // Over the partners S, `lines` is the upper triangular D with D' (H_SS + ridge I) D = I.
    std::vector<index_t> partners;
    matrix<Real> lines(slack, slack);
    vector<Real> gradient(slack), column(slack), along(slack), shares(slack);
    for (const index_t k : random_order(rng, slack)) {
      const index_t m = std::ssize(partners);
      for (index_t j = 0; j < m; ++j) column[j] = hessian_(partners[j], k);
      along.head(m).noalias() = lines.topLeftCorner(m, m).transpose() * column.head(m);
      shares.head(m).noalias() = lines.topLeftCorner(m, m) * along.head(m);
      const Real rest = std::max<Real>(hessian_(k, k) - along.head(m).squaredNorm(), 0);
      const Real curvature = std::max<Real>(rest - ridge * shares.head(m).squaredNorm(), 0);
      gradient[m] = hessian_.col(k).dot(theta) - pull_[k];
      const Real slope = gradient[m] - shares.head(m).dot(gradient.head(m));

      // As theta_k rises by 1, each partner falls by its share, and the slack by what is left of 1.
      const Real current = theta[k];
      interval<Real> room{0, 1};
      const auto confine = [&](index_t j, const Real& share) {
        if (share > 0) room.upper = std::min<Real>(room.upper, current + theta[j] / share);
        if (share < 0) room.lower = std::max<Real>(room.lower, current + theta[j] / share);
      };
      for (index_t j = 0; j < m; ++j) confine(partners[j], shares[j]);
      const Real left = 1 - shares.head(m).sum();
      confine(slack, left);
      const double atom = room.lower > 0 ? 0 : double(cap) / prior_.inclusion_odds(k, s);
      if (room.lower < room.upper) {
        theta[k] = Real(draw_on_line(rng, {double(slope - curvature * current), double(curvature),
                                           double(room.lower), double(room.upper), atom}));
      }

      if (const Real change = theta[k] - current; change != 0) {
        const Real least(1e-100);  // Rounding must not switch a partner off.
        for (index_t j = 0; j < m; ++j)
          theta[partners[j]] = std::max<Real>(theta[partners[j]] - change * shares[j], least);
        theta[slack] = std::max<Real>(theta[slack] - change * left, least);
        gradient.head(m) += change * ridge * shares.head(m);
        gradient[m] += change * rest;
      }
      if (theta[k] == 0) continue;
      using std::sqrt;
      const Real length = sqrt(rest + ridge);
      lines.col(m).head(m) = -shares.head(m) / length;
      lines.row(m).head(m).setZero();
      lines(m, m) = 1 / length;
      partners.push_back(k);
    }
    s.weights = theta / cap;
  }

 private:
  line_gibbs<direction_prior<Real>> line_;
  direction_prior<Real> prior_;
  matrix<Real> hessian_;  ///< omega A.
  vector<Real> pull_;     ///< omega b.
  vector<Real> start_;
};

}  // namespace monge::detail
