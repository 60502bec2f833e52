// The quadratic programme inside Newton's method for weights on fixed atoms.
#pragma once

#include <monge/core/points.hpp>
#include <monge/core/types.hpp>

#include <Eigen/SparseCholesky>

#include <algorithm>
#include <utility>
#include <vector>

namespace monge::detail {

/// A step p that lowers p' H p / 2 - g' p subject to w + p >= 0, to its minimum if that takes few
/// changes. H is positive definite. This active-set method moves many atoms at each factorisation:
/// it releases all that pull away from zero, and then drops all that a step would take below zero.
/// Only where that fails to gain does it stop at the first bound, which always gains.
template <class Real>
[[nodiscard]] vector<Real> nonnegative_step(const matrix<Real>& hessian, const vector<Real>& ascent,
                                            const vector<Real>& weights) {
  const index_t count = weights.size();
  // Atoms in order on the line overlap only their neighbours, so that H is banded.
  using sparse = Eigen::SparseMatrix<Real, Eigen::ColMajor>;
  const sparse banded = hessian.sparseView();
  const auto slope_at = [&](const vector<Real>& step) -> vector<Real> {
    return ascent - banded * step;
  };
  // Moves to a minimum on some of the `free` atoms, with the others at zero weight.
  const auto descend = [&](vector<Real> step, std::vector<index_t> free, bool cautious) {
    for (bool blocked = true; blocked;) {
      sparse part = banded;  // An atom that is not free gets an equation of its own.
      vector<Real> is_free = vector<Real>::Zero(count);
      is_free(as_span(free)).setOnes();
      part.prune(
          [&](index_t i, index_t j, const Real&) { return i == j || is_free[i] * is_free[j] > 0; });
      const Eigen::SimplicialLLT<sparse, Eigen::Upper, Eigen::NaturalOrdering<int>> factor(part);
      if (factor.info() != Eigen::Success) break;
      const vector<Real> move = take_rows(vector<Real>(factor.solve(slope_at(step))), free);
      Real length = 1;
      const auto reach = [&](index_t t) -> Real {  // The length at which atom t has no weight.
        const Real room = std::max<Real>(weights[free[t]] + step[free[t]], 0);
        return room + move[t] < 0 ? Real(room / -move[t]) : infinity<Real>();
      };
      for (index_t t = 0; t < move.size(); ++t) length = std::min(length, reach(t));
      std::vector<index_t> kept;
      for (index_t t = 0; t < move.size(); ++t) {
        const bool stays = reach(t) > (cautious ? length : Real(1));
        step[free[t]] = stays ? Real(step[free[t]] + length * move[t]) : Real(-weights[free[t]]);
        if (stays) kept.push_back(free[t]);
      }
      blocked = kept.size() < free.size();
      free = std::move(kept);
    }
    return step;
  };

  vector<Real> step = vector<Real>::Zero(count);
  vector<Real> slope = ascent;
  for (int round = 0; round < 20; ++round) {
    std::vector<index_t> free;
    bool released = round == 0;
    for (index_t s = 0; s < count; ++s) {
      const bool held = weights[s] + step[s] <= 0;
      if (held && slope[s] <= 64 * epsilon<Real>()) continue;
      free.push_back(s);
      released = released || held;
    }
    if (!released) break;
    for (const bool cautious : {false, true}) {
      const vector<Real> next = descend(step, free, cautious);
      const vector<Real> next_slope = slope_at(next);
      if (!cautious && !((next - step).dot(slope + next_slope) > 0)) continue;
      step = next;
      slope = next_slope;
      break;
    }
  }
  return step.cwiseMax(-weights);
}

}  // namespace monge::detail
