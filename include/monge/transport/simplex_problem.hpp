// A transport problem as the simplex method sees it, its coarse version, and its solution.
#pragma once

#include <monge/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace monge::detail {

/// Points with positive masses.
template <RealNumber Real>
struct mass_list {
  std::vector<int> points;  ///< Increasing indices into the cost.
  std::vector<Real> masses;

  [[nodiscard]] int size() const { return static_cast<int>(points.size()); }
  bool operator==(const mass_list&) const = default;

  /// Lists the positive entries of `all`, whose sum is `total`, scaled by a power of two. Equal
  /// masses become ones. Returns their new total.
  Real select(const vector<Real>& all, const Real& total) {
    using std::frexp;
    points.clear();
    masses.clear();
    int exponent = 0;
    const Real largest = all.maxCoeff(), unit = largest / (2 * frexp(largest, &exponent));
    bool equal = true;
    for (int k = 0; k < all.size(); ++k) {
      const Real mass = all[k] / unit;
      if (mass == 0) continue;
      equal = equal && all[k] == largest;
      points.push_back(k);
      masses.push_back(mass);
    }
    if (!equal) return total / unit;
    std::fill(masses.begin(), masses.end(), Real(1));
    return Real(size());
  }

  /// A stratified sample in proportion to mass, in which each draw brings the mass `unit`.
  [[nodiscard]] mass_list sample(int draws, const Real& total, const Real& unit) const {
    mass_list drawn;
    Real passed = masses[0];
    double jitter = 0.5;
    for (int draw = 0, k = 0; draw < draws; ++draw) {
      jitter += std::numbers::phi - 1;
      if (jitter >= 1) jitter -= 1;
      const Real level = Real((draw + jitter) / draws) * total;
      while (passed < level && k + 1 < size()) passed += masses[++k];
      if (drawn.points.empty() || drawn.points.back() != points[k]) {
        drawn.points.push_back(points[k]);
        drawn.masses.push_back(0);
      }
      drawn.masses.back() += unit;
    }
    return drawn;
  }
};

template <RealNumber Real>
struct simplex_problem {
  mass_list<Real> rows, columns;
  Real total = 0;            ///< The mass of each side.
  Real negligible_mass = 0;  ///< What the rounding of masses may leave unmatched.

  /// Multiplies each side by the other's total, so that counts and equal masses balance exactly.
  /// `rounding` is the relative error of the masses as they were given.
  void balance(const Real& supply, const Real& demand, const Real& rounding) {
    using std::sqrt;
    for (Real& mass : rows.masses) mass *= demand;
    for (Real& mass : columns.masses) mass *= supply;
    total = supply * demand;
    // Roundings mostly cancel, but those of the many rows that share a column may all agree.
    const Real n(rows.size()), m(columns.size());
    negligible_mass = total * (rounding + epsilon<Real>() * (sqrt(n + m) + n / m));
  }

  /// Whether both sides have equally many equal masses.
  [[nodiscard]] bool is_assignment() const {
    return rows.masses == columns.masses &&
           std::all_of(rows.masses.begin(), rows.masses.end(),
                       [&](const Real& mass) { return mass == Real(rows.size()); });
  }

  /// A quarter of the rows, and no more columns than that.
  [[nodiscard]] simplex_problem coarsened() const {
    const int draws = rows.size() / 4;
    simplex_problem coarse{rows.sample(draws, total, total), columns, total * Real(draws),
                           negligible_mass * Real(draws)};
    if (draws < columns.size()) {
      coarse.columns = columns.sample(draws, total, total);
    } else {
      for (Real& mass : coarse.columns.masses) mass *= Real(draws);
    }
    return coarse;
  }
};

/// A plan and potentials, by places in the problem, to be read as a `spanning_tree` is.
template <RealNumber Real>
struct basic_solution {
  struct arc {
    int row, column;
    Real flow, cost;
  };

  std::vector<arc> arcs;
  std::vector<Real> row_potentials, column_potentials;

  template <class Visit>
  void for_each_arc(Visit visit) const {
    for (const arc& each : arcs) visit(each.row, each.column, each.flow, each.cost);
  }
  [[nodiscard]] const Real& row_potential(int i) const { return row_potentials[i]; }
  [[nodiscard]] const Real& column_potential(int j) const { return column_potentials[j]; }
};

}  // namespace monge::detail
