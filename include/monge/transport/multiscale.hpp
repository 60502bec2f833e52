// Exact transport between large clouds in few dimensions, from coarse to fine.
#pragma once

#include <monge/core/distinct_rows.hpp>
#include <monge/transport/cloud_search.hpp>
#include <monge/transport/network_simplex.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace monge::detail {

/// Distinct points with masses, in an order that keeps neighbours close in memory.
template <RealNumber Real>
struct atom_list {
  matrix<Real> points;
  std::vector<Real> masses;

  [[nodiscard]] int size() const { return static_cast<int>(masses.size()); }

  [[nodiscard]] mass_list<Real> listed() const {
    mass_list<Real> list{std::vector<int>(masses.size()), masses};
    std::iota(list.points.begin(), list.points.end(), 0);
    return list;
  }

  /// Cells of about four atoms, each gathered at its centre of mass.
  [[nodiscard]] atom_list coarsened() const {
    atom_list coarse{matrix<Real>::Zero(size(), points.cols()), {}};
    for_each_cell(points, 6, [&](point_cell members) {
      Real mass = 0;
      for (const index_t k : members) mass += masses[k];
      for (const index_t k : members)
        coarse.points.row(coarse.size()) += masses[k] / mass * points.row(k);
      coarse.masses.push_back(mass);
    });
    coarse.points.conservativeResize(coarse.size(), Eigen::NoChange);
    return coarse;
  }
};

/// One side of a problem with its equal points merged, and the way back.
template <RealNumber Real>
class merged_side {
 public:
  merged_side(const matrix<Real>& points, const mass_list<Real>& list) : left_(list.masses) {
    const distinct_rows<Real> distinct(take_rows(points, {list.points.begin(), list.points.end()}));
    std::vector<index_t> order;
    for_each_cell(distinct.points, 8, [&](point_cell members) {
      order.insert(order.end(), members.begin(), members.end());
    });
    atoms_ = {take_rows(distinct.points, order), std::vector<Real>(order.size())};
    std::vector<int> place(order.size());
    for (int k = 0; k < atoms_.size(); ++k) place[order[k]] = k;
    for (const index_t label : distinct.label) atom_of_.push_back(place[label]);

    // An atom's members queue by mass, so that the largest is left with the rounding.
    front_.assign(order.size(), none);
    next_.resize(left_.size());
    const std::vector<index_t> by_mass = sorted_order(as_span(left_));
    for (auto k = by_mass.rbegin(); k != by_mass.rend(); ++k) {
      next_[*k] = std::exchange(front_[atom_of_[*k]], static_cast<int>(*k));
      atoms_.masses[atom_of_[*k]] += left_[*k];
    }
  }

  [[nodiscard]] const atom_list<Real>& atoms() const { return atoms_; }
  [[nodiscard]] int atom_of(int member) const { return atom_of_[member]; }

  /// The member whose turn it is to carry the atom's flow, and how much it can still take.
  [[nodiscard]] int front(int atom) const { return front_[atom]; }
  [[nodiscard]] Real room(int atom) const {
    return next_[front_[atom]] == none ? infinity<Real>() : left_[front_[atom]];
  }

  void take(int atom, const Real& flow) {
    if (flow < room(atom)) {
      left_[front_[atom]] -= flow;
    } else {
      front_[atom] = next_[front_[atom]];
    }
  }

 private:
  static constexpr int none = -1;

  atom_list<Real> atoms_;
  std::vector<Real> left_;
  std::vector<int> atom_of_, front_, next_;
};

/// The network simplex method on a pyramid of problems. Each gathers the points of the one below in
/// fours, and its potentials are the guess for that one. Profitable arcs are found by
/// `cloud_search`, which misses none, so the finest problem is solved exactly whatever the guess.
template <RealNumber Real>
class multiscale_simplex {
 public:
  /// Whether this applies, and beats scanning all pairs. Boxes exclude little when the points are
  /// few for their dimension; the sizes are where the two methods met on uniform and Gaussian
  /// clouds.
  [[nodiscard]] static bool suits(const simplex_problem<Real>& problem,
                                  const cloud_geometry<Real>& geometry) {
    using std::pow;
    const index_t n = problem.rows.size(), m = problem.columns.size(), d = geometry.x.cols();
    if (d > max_dimension || geometry.order < 1) return false;
    const index_t fewest = index_t{64} << std::max<index_t>(d, 2);
    if (std::min(n, m) < fewest || n * m < 4 * fewest * fewest) return false;
    const Real longest = distance_bound(geometry.x, geometry.y) * geometry.scale;
    return is_finite(pow(longest, 2 * std::max<Real>(geometry.order, 2)));
  }

  multiscale_simplex(const cloud_geometry<Real>& geometry, network_simplex<Real>& simplex,
                     const simplex_context<Real>& context)
      : geometry_(geometry), simplex_(simplex), context_(context) {}

  /// The problem's rows are points of `geometry.x`, and its columns of `geometry.y`. `solution` is
  /// written if the status is `converged`.
  solver_status solve(const simplex_problem<Real>& problem, basic_solution<Real>& solution) {
    merged_side<Real> rows(geometry_.x, problem.rows), columns(geometry_.y, problem.columns);
    total_ = problem.total;
    negligible_mass_ = problem.negligible_mass;
    const bool turned = 2 * rows.atoms().size() <= columns.atoms().size();
    const atom_list<Real>&x = (turned ? columns : rows).atoms(),
          &y = (turned ? rows : columns).atoms();
    const solver_status status = solve_level(x, y, false);
    if (status != solver_status::converged) return status;

    const spanning_tree<Real>& tree = simplex_.tree();
    const auto potentials = [&](const merged_side<Real>& side, int count, bool of_rows) {
      std::vector<Real> values(count);
      for (int k = 0; k < count; ++k) {
        const int atom = side.atom_of(k);
        values[k] = of_rows ? tree.row_potential(atom) : tree.column_potential(atom);
      }
      return values;
    };
    solution.row_potentials = potentials(rows, problem.rows.size(), !turned);
    solution.column_potentials = potentials(columns, problem.columns.size(), turned);
    solution.arcs.clear();
    tree.for_each_arc([&](int i, int j, Real flow, const Real& cost) {
      if (turned) std::swap(i, j);
      while (flow > 0) {
        const Real part = std::min({flow, rows.room(i), columns.room(j)});
        solution.arcs.push_back({rows.front(i), columns.front(j), part, cost});
        rows.take(i, part);
        columns.take(j, part);
        flow -= part;
      }
    });
    return status;
  }

  [[nodiscard]] index_t pivots() const { return pivots_; }

 private:
  static constexpr int max_dimension = 6;
  static constexpr int min_columns_to_search = 128;

  /// Tries the search from a few rows. Where many columns are nearly as good as the best, as when
  /// the rows lie on a line, it excludes too little to beat a pass over all costs.
  [[nodiscard]] static bool search_pays(cloud_search<Real>& search, const matrix<Real>& x,
                                        const std::vector<Real>& guess) {
    // A leaf, with the boxes above it, takes as long as 80 costs. Full passes also pivot as they
    // go, which on lines and at order 1 was worth about 6,000 columns. Up to 30 leaves always paid.
    constexpr index_t trials = 32;
    const index_t allowed = std::max<index_t>(30, (std::ssize(guess) - 6000) / 80);
    search.set_prices(guess.data());
    index_t leaves = 0;
    for (index_t k = 0; k < trials; ++k) {
      const index_t i = k * x.rows() / trials;
      const int best = search.scan(x, i, search.hint_for(x, i)).best_column();
      leaves += search.scan(x, i, best, 1).leaves;
    }
    return leaves <= trials * allowed;
  }

  solver_status solve_level(const atom_list<Real>& x, const atom_list<Real>& y, bool rough) {
    const simplex_problem<Real> problem{x.listed(), y.listed(), total_, negligible_mass_};
    const power_cost<Real> cost(x.points, y.points, geometry_.order, 1 / geometry_.scale);
    const line_reader<Real> read = [&](index_t i, std::span<const int> others, Real* buffer) {
      context_.watch.poll();
      return read_line<Real, false>(cost, i, others, buffer);
    };
    std::vector<Real> buffer(y.size()), guess;
    simplex_context<Real> context{&read, buffer.data(), {}, 0, context_.watch};
    const cloud_geometry<Real> level{x.points, y.points, geometry_.order, geometry_.scale};
    std::optional<cloud_search<Real>> search;
    if (y.size() >= min_columns_to_search) {
      guess = coarse_guess(x, y);
      context.search = &search.emplace(y.points, geometry_.order, geometry_.scale);
      context.geometry = &level;
      if (!rough && !search_pays(*search, x.points, guess)) context.search = nullptr;
    }
    context.rough = rough;
    context.max_pivots = context_.max_pivots - pivots_;
    const solver_status status = simplex_.solve(problem, context, guess, false);
    pivots_ += simplex_.pivots();
    return status;
  }

  /// Potentials for y: the c-transform of those that the coarse problem gives its rows.
  [[nodiscard]] std::vector<Real> coarse_guess(const atom_list<Real>& x, const atom_list<Real>& y) {
    const atom_list<Real> coarse = x.coarsened();
    solve_level(coarse, 2 * y.size() > x.size() ? y.coarsened() : y, true);
    std::vector<Real> values(coarse.size());
    for (int i = 0; i < coarse.size(); ++i) values[i] = simplex_.tree().row_potential(i);
    std::vector<Real> guess(y.size());
    c_transform(y.points, coarse.points, values.data(), geometry_, context_.watch,
                [&](index_t j, const cloud_scan<Real>& scan) { guess[j] = scan.minimum; });
    return guess;
  }

  const cloud_geometry<Real>& geometry_;
  network_simplex<Real>& simplex_;
  const simplex_context<Real>& context_;
  Real total_ = 0, negligible_mass_ = 0;
  index_t pivots_ = 0;
};

}  // namespace monge::detail
