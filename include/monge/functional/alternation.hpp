// Local minimisation of J(L) = W2^2(L # source, target) + penalty |L|^2 for samples of coefficient
// rows a_l and b_k. Two steps alternate, and neither raises J:
//
//   P = the optimal coupling for the cost |L a_l - b_k|^2,
//   L' = (A' A / n + penalty I)^-1 A' P B, which is ridge regression on the coupled targets.
//
// J is not convex. For half masses at -1 and 1 on both sides, J(L) = (|L| - 1)^2 + penalty L^2 has
// two minimisers. So the search follows several starts.
#pragma once

#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/transport/cost.hpp>
#include <monge/transport/exact.hpp>
#include <monge/transport/plan.hpp>
#include <monge/transport/sinkhorn.hpp>

#include <Eigen/Cholesky>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace monge::detail {

struct alternation_settings {
  double regularization = 0;
  double tolerance = 0;
  index_t max_iterations = 0;
  int threads = 1;
  progress_watch watch{};
};

/// An operator with the coupling that is optimal for it.
template <class Real>
struct coupled_operator {
  matrix<Real> transposed{};  ///< L', which acts on rows from the right.
  std::vector<plan_entry<Real>> plan{};
  matrix<Real> moments{};  ///< A' P B.
  Real transport_cost = 0;
  Real objective = 0;
  index_t iterations = 0;
  solver_status status = solver_status::unchecked;
};

template <class Real>
class alternation {
 public:
  using state = coupled_operator<Real>;

  /// With `offset`, the operator acts between the centred samples.
  alternation(const matrix<Real>& source, const matrix<Real>& target, bool offset,
              alternation_settings settings)
      : settings_(std::move(settings)),
        source_center_(Real(offset ? 1 : 0) * source.colwise().mean()),
        target_mean_(target.colwise().mean()),
        target_center_(Real(offset ? 1 : 0) * target_mean_),
        source_(source.rowwise() - source_center_),
        target_(target.rowwise() - target_mean_),
        gram_(column_gram(source_) / Real(source.rows())),
        source_masses_(uniform_masses<Real>(source.rows())),
        target_masses_(uniform_masses<Real>(target.rows())) {}

  /// The constant term of the map that belongs to `s`.
  [[nodiscard]] vector<Real> offset(const state& s) const {
    return target_center_ - source_center_ * s.transposed;
  }

  [[nodiscard]] matrix<Real> apply(const state& s, const matrix<Real>& rows) const {
    return product(rows.rowwise() - source_center_, s.transposed).rowwise() + target_center_;
  }

  /// Starts at `transposed`.
  [[nodiscard]] state start_at(const matrix<Real>& transposed) {
    state s{.transposed = transposed};
    couple(s, false);
    return s;
  }

  /// Starts at `first`, at its negative, and then at random operators, up to `count` in all.
  [[nodiscard]] std::vector<state> starts(const matrix<Real>& first, index_t count,
                                          random_engine& rng) {
    std::vector<state> states;
    for (index_t k = 0; k < count; ++k) {
      matrix<Real> start = first;
      if (k == 1) start = -first;
      if (k >= 2) {
        // Random mixtures of the targets send the source where the targets vary most.
        matrix<Real> mixing(target_.rows(), first.rows());
        for (Real& entry : as_span(mixing)) entry = Real(draw_normal(rng));
        start = product(mixing.transpose(), target_);
      }
      // The optimal coupling ignores the operator's size, but an entropic one does not.
      const Real spread = product(source_, start).norm();
      if (spread > 0) start *= target_.norm() / spread;
      states.push_back(start_at(start));
    }
    return states;
  }

  /// Takes each state down to a local minimum for `penalty`. States that meet are merged, and the
  /// best is moved to the front; of equally good ones, the earliest.
  void descend(std::vector<state>& states, const Real& penalty) {
    using std::abs;
    matrix<Real> system = gram_;
    system.diagonal().array() += (std::max)(penalty, Real(16 * epsilon<Real>() * gram_.trace()));
    const Eigen::LDLT<matrix<Real>> ridge(system);

    const Real slack = (std::max)(Real(settings_.tolerance), Real(64 * epsilon<Real>()));
    std::vector<state> minima;
    for (state& s : states) {
      bool settled = false;
      Real before = infinity<Real>();
      for (s.iterations = 0; !settled && s.iterations < settings_.max_iterations; ++s.iterations) {
        s.transposed = ridge.solve(s.moments);
        const matrix<Real> old_moments = std::move(s.moments);
        couple(s, s.iterations > 0);
        s.objective = s.transport_cost + penalty * s.transposed.squaredNorm();
        settled = s.moments == old_moments || before - s.objective <= slack * abs(s.objective);
        before = s.objective;
      }
      if (!settled) s.status = solver_status::iteration_limit;
      const auto meets = [&](const state& other) {
        return other.moments.isApprox(s.moments, slack);
      };
      if (std::none_of(minima.begin(), minima.end(), meets)) minima.push_back(std::move(s));
    }
    for (state& s : minima) {
      if (s.objective < minima[0].objective * (1 - slack)) std::swap(s, minima[0]);
    }
    states = std::move(minima);
  }

 private:
  /// Finds the coupling for the state's operator, and what follows from it.
  void couple(state& s, bool warm_start) {
    // Both sides are taken relative to the target's mean. The costs are computed as they are
    // needed.
    const row gap = target_center_ - target_mean_;
    const power_cost<Real> cost(product(source_, s.transposed).rowwise() + gap, target_);
    if (settings_.regularization > 0) {
      const auto result = sinkhorn(source_masses_, target_masses_, cost,
                                   {.regularization = settings_.regularization,
                                    .max_stored = max_dense_entries,
                                    .threads = settings_.threads,
                                    .progress = settings_.watch.inner()});
      s.plan.clear();
      s.plan.reserve(result.plan.size());
      for (index_t l = 0; l < cost.rows(); ++l) {
        for (index_t k = 0; k < cost.cols(); ++k) s.plan.push_back({l, k, result.plan(l, k)});
      }
      s.transport_cost = result.regularized_cost;
      s.status = result.status;
    } else {
      const auto& result =
          solver_.solve(source_masses_, target_masses_, cost,
                        {.warm_start = warm_start, .progress = settings_.watch.inner()});
      s.plan = result.plan;
      s.transport_cost = result.cost;
      s.status = result.status;
    }

    matrix<Real> pulled = -source_masses_ * gap;  // P B.
    for (const auto& entry : s.plan)
      pulled.row(entry.source) += entry.mass * target_.row(entry.target);
    s.moments = product(source_.transpose(), pulled);
  }

  using row = Eigen::Matrix<Real, 1, Eigen::Dynamic>;

  alternation_settings settings_;
  row source_center_, target_mean_, target_center_;
  matrix<Real> source_;  ///< A, less its centre.
  matrix<Real> target_;  ///< B, less its mean.
  matrix<Real> gram_;
  vector<Real> source_masses_;
  vector<Real> target_masses_;
  transport_solver<Real> solver_;
};

}  // namespace monge::detail
