// The plan and potentials of exact transport for every point, and the proof that they are optimal.
#pragma once

#include <monge/core/points.hpp>
#include <monge/transport/cloud_search.hpp>
#include <monge/transport/cost.hpp>
#include <monge/transport/simplex_pricing.hpp>
#include <monge/transport/simplex_problem.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>
#include <utility>
#include <vector>

namespace monge::detail {

template <RealNumber Real>
struct working_plan {
  struct side {
    vector<Real> masses;  ///< Of total 1.
    vector<Real> potential;
    vector<Real> shortfall;  ///< The masses less the plan's marginal.
  };

  struct arc {
    std::array<int, 2> ends;
    Real mass, cost;
  };

  std::array<side, 2> sides;  ///< The sources and the targets.
  std::vector<arc> arcs;
  bool transposed = false;   ///< Whether the method's rows are the targets.
  Real negligible_mass = 0;  ///< What the rounding of masses may leave unmatched.
  Real cost = 0, absolute_cost = 0;
  Real excused_gap = 0;  ///< What is due to shortfalls that forbidden pairs hold in place.

  [[nodiscard]] side& rows() { return sides[transposed]; }
  [[nodiscard]] side& columns() { return sides[!transposed]; }

  /// Flows that are only the residue of rounding are left out, as they would put a root of machine
  /// precision into a distance of zero. Points without flow are left to `complete`.
  template <class Solution>
  void read(const simplex_problem<Real>& problem, const Solution& solution) {
    for (side& each : sides) each.potential.setConstant(each.masses.size(), unset());
    negligible_mass = problem.negligible_mass / problem.total;
    excused_gap = 0;
    arcs.clear();
    solution.for_each_arc([&](int i, int j, const Real& flow, const Real& arc_cost) {
      if (flow > problem.negligible_mass ||
          1024 * flow > std::min(problem.rows.masses[i], problem.columns.masses[j])) {
        arcs.push_back({ends(problem.rows.points[i], problem.columns.points[j]),
                        flow / problem.total, arc_cost});
        columns().potential[problem.columns.points[j]] = solution.column_potential(j);
      }
    });
    for (int i = 0; i < problem.rows.size(); ++i) {
      rows().potential[problem.rows.points[i]] = solution.row_potential(i);
    }
  }

  /// Gives each point without a potential its c-transform, the largest feasible one, or zero if all
  /// its pairs are forbidden. If it has a mass, too small to register, the best partner takes that.
  /// With a `geometry` of the rows and columns, most pairs need no look.
  void complete(const simplex_context<Real>& context, const cloud_geometry<Real>* geometry) {
    complete_side(false, context, geometry);
    complete_side(true, context, geometry);
    tally();
  }

  /// Adds up the costs and the shortfalls, and shifts the potentials so that b.v = 0.
  void tally() {
    using std::abs;
    cost = absolute_cost = 0;
    for (side& each : sides) each.shortfall = each.masses;
    for (const arc& each : arcs) {
      cost += each.mass * each.cost;
      absolute_cost += each.mass * abs(each.cost);
      for (const int s : {0, 1}) sides[s].shortfall[each.ends[s]] -= each.mass;
    }
    const Real center = sides[1].masses.dot(sides[1].potential);
    sides[0].potential.array() += center;
    sides[1].potential.array() -= center;
  }

  [[nodiscard]] Real duality_gap() const {
    return cost - sides[0].masses.dot(sides[0].potential) - sides[1].masses.dot(sides[1].potential);
  }

  /// How far the plan may miss a mass through rounding alone. A point that is lighter than the
  /// average is allowed less, in proportion.
  [[nodiscard]] Real allowance(const Real& mass) const {
    const Real count(sides[0].masses.size() + sides[1].masses.size());
    return 2 * negligible_mass * std::min<Real>(1, count * mass);
  }

  /// How much all larger shortfalls together may change the cost: 2e-10 of it, in `double`.
  [[nodiscard]] Real tolerated_cost() const { return 1e6 * epsilon<Real>() * absolute_cost; }

  [[nodiscard]] bool meets_masses() const {
    using std::abs;
    for (const side& each : sides) {
      for (index_t k = 0; k < each.masses.size(); ++k) {
        if (abs(each.shortfall[k]) > allowance(each.masses[k])) return false;
      }
    }
    return true;
  }

  /// Whether the rounding of the masses and of the potentials explains the duality gap.
  [[nodiscard]] bool certified() const {
    using std::abs;
    constexpr int roundings = 1024;  // Of a potential: a few of the simplex method's margins.
    Real explained = 2 * tolerated_cost() + excused_gap + (std::numeric_limits<Real>::min)();
    for (const side& each : sides) {
      for (index_t k = 0; k < each.masses.size(); ++k) {
        const Real& mass = each.masses[k];
        explained +=
            (allowance(mass) + roundings * epsilon<Real>() * mass) * abs(each.potential[k]);
      }
    }
    return abs(duality_gap()) <= explained;
  }

  /// Throws if one of the costs from a row to the listed columns is NaN or -infinity.
  void validate(int row, std::span<const int> listed, const Real* costs) const {
    const index_t k = find_invalid_cost(costs, std::ssize(listed));
    if (k < 0) return;
    const std::array<int, 2> pair = ends(row, listed[k]);
    reject_cost("exact_transport", pair[0], pair[1], costs[k]);
  }

 private:
  [[nodiscard]] static Real unset() { return infinity<Real>(); }

  [[nodiscard]] std::array<int, 2> ends(int row, int column) const {
    return {transposed ? column : row, transposed ? row : column};
  }

  [[nodiscard]] static std::vector<int> points_of(const side& one, bool with_potential) {
    std::vector<int> points;
    for (int k = 0; k < one.potential.size(); ++k) {
      if ((one.potential[k] != unset()) == with_potential) points.push_back(k);
    }
    return points;
  }

  void complete_side(bool of_rows, const simplex_context<Real>& context,
                     const cloud_geometry<Real>* geometry) {
    side &own = of_rows ? rows() : columns(), &other = of_rows ? columns() : rows();
    const std::vector<int> open = points_of(own, false);
    if (open.empty()) return;
    const std::vector<int> known = points_of(other, true);
    std::vector<arc> best(own.masses.size());
    const auto offer = [&](int k, int partner, const Real& pair_cost) {
      const Real value = pair_cost - other.potential[partner];
      if (!(value < own.potential[k])) return;
      own.potential[k] = value;
      best[k] = {of_rows ? ends(k, partner) : ends(partner, k), own.masses[k], pair_cost};
    };
    if (!geometry) {
      const std::vector<int>& listed = of_rows ? known : open;
      for (const int i : of_rows ? open : known) {
        const Real* costs = (*context.read)(i, listed, context.buffer);
        validate(i, listed, costs);
        for (const int j : listed) offer(of_rows ? i : j, of_rows ? j : i, *costs++);
      }
    } else if constexpr (std::same_as<Real, double>) {
      const std::vector<index_t> partners(known.begin(), known.end());
      const vector<Real> prices = take_rows(other.potential, partners);
      c_transform(take_rows(of_rows ? geometry->x : geometry->y, {open.begin(), open.end()}),
                  take_rows(of_rows ? geometry->y : geometry->x, partners), prices.data(),
                  *geometry, context.watch, [&](index_t k, const cloud_scan<Real>& scan) {
                    offer(open[k], known[scan.best_column()], scan.cost(scan.best_lane()));
                  });
    }
    for (const int k : open) {
      if (own.potential[k] == unset()) {
        own.potential[k] = 0;
      } else if (own.masses[k] > 0) {
        arcs.push_back(best[k]);
      }
    }
  }
};

}  // namespace monge::detail
