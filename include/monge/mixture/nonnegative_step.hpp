// The quadratic programme inside Newton's method for weights on fixed atoms.
#pragma once

#include <monge/core/dense.hpp>
#include <monge/core/points.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace monge::detail {

/// Solves H x = b on the rows and columns in `free`, in place, by Cholesky's method. The zeros at
/// the top of each column stay in the factor and are skipped, so atoms in order on the line, which
/// overlap only their neighbours, cost linear time. Returns false if H is not positive definite.
template <class Real>
bool solve_in_envelope(const matrix<Real>& hessian, const std::vector<index_t>& tops,
                       const std::vector<index_t>& free, vector<Real>& x) {
  using std::sqrt;
  const index_t size = std::ssize(free);
  std::vector<index_t> first(size);
  std::vector<vector<Real>> factor(size);  // Rows first[j] to j of each column j.
  const auto part = [&](index_t j, index_t from, index_t to) {
    return as_span(factor[j]).subspan(from - first[j], to - from);
  };
  for (index_t j = 0; j < size; ++j) {
    first[j] = std::lower_bound(free.begin(), free.end(), tops[free[j]]) - free.begin();
    factor[j].resize(j + 1 - first[j]);
    for (index_t i = first[j]; i <= j; ++i) {
      const index_t from = std::max(first[i], first[j]);
      const Real rest = hessian(free[i], free[j]) - dot(part(i, from, i), part(j, from, i));
      if (i == j && !(rest > 0)) return false;
      factor[j][i - first[j]] = i == j ? Real(sqrt(rest)) : Real(rest / factor[i][i - first[i]]);
    }
    x[j] -= dot(part(j, first[j], j), as_span(x).subspan(first[j]));
    x[j] /= factor[j][j - first[j]];
  }
  for (index_t j = size - 1; j >= 0; --j) {
    x[j] /= factor[j][j - first[j]];
    add_scaled(as_span(x).subspan(first[j], j - first[j]), -x[j], part(j, first[j], j));
  }
  return true;
}

/// A step p that lowers p' H p / 2 - g' p subject to w + p >= 0, to its minimum if that takes few
/// changes. H is positive definite. This active-set method moves many atoms at each factorisation:
/// it releases all that pull away from zero, and then drops all that a step would take below zero.
/// Only where that fails to gain does it stop at the first bound, which always gains.
template <class Real>
[[nodiscard]] vector<Real> nonnegative_step(const matrix<Real>& hessian, const vector<Real>& ascent,
                                            const vector<Real>& weights) {
  const index_t count = weights.size();
  std::vector<index_t> tops(count, 0);
  for (index_t s = 0; s < count; ++s) {
    while (tops[s] < s && hessian(tops[s], s) == 0) ++tops[s];
  }
  const auto slope_at = [&](const vector<Real>& step) {
    vector<Real> slope = ascent;
    for (index_t s = 0; s < count; ++s) {
      const auto above = column(hessian, s).subspan(tops[s], s - tops[s]);
      add_scaled(as_span(slope).subspan(tops[s], above.size()), -step[s], above);
      slope[s] -= hessian(s, s) * step[s] + dot(above, as_span(step).subspan(tops[s]));
    }
    return slope;
  };
  // Moves to a minimum on some of the `free` atoms, with the others at zero weight.
  const auto descend = [&](vector<Real> step, std::vector<index_t> free, bool cautious) {
    for (bool blocked = true; blocked;) {
      vector<Real> move = take_rows(slope_at(step), free);
      if (!solve_in_envelope(hessian, tops, free, move)) break;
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

  vector<Real> step = filled<Real>(count, 0);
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
