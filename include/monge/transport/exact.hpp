// Exact Kantorovich transport between two sets of masses.
#pragma once

#include <monge/core/cancellation.hpp>
#include <monge/core/check.hpp>
#include <monge/transport/augmenting_paths.hpp>
#include <monge/transport/cost.hpp>
#include <monge/transport/multiscale.hpp>
#include <monge/transport/network_simplex.hpp>
#include <monge/transport/plan.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

namespace monge {

struct transport_options {
  /// The most pivots to make. By default the method runs until it has proved optimality. With a
  /// limit, small assignments too are solved by pivots.
  std::optional<index_t> max_iterations{};
  /// Start from the solver's last solution, if that had the same shape: from its plan if the masses
  /// are the same too, and otherwise from its potentials. Large clouds in few dimensions always
  /// start from their own coarse versions.
  bool warm_start = false;
  progress_callback progress{};  ///< Counts the result's `iterations`.
};

/// Solves transport problems one after another in the same memory, which is O(n + m) plus at most
/// 5 MB of costs. A solver serves one thread at a time.
template <RealNumber Real = double>
class transport_solver {
 public:
  /// As `exact_transport`. The result stays valid until the next call.
  template <Masses A = detail::braced<>, Masses B = detail::braced<>, TransportCost Cost>
  const transport_result<Real>& solve(const A& a, const B& b, const Cost& cost,
                                      const transport_options& options = {}) {
    source_.total = detail::read_masses(name, "a", a, source_.masses);
    target_.total = detail::read_masses(name, "b", b, target_.masses);
    const Work rounding = detail::mass_rounding<Work, A>() + detail::mass_rounding<Work, B>();
    detail::with_cost_view<Work>(
        name, cost, source_.masses.size(), target_.masses.size(),
        [&](const detail::cost_view<Work>& view) {
          pose(view.layout, rounding);
          if constexpr (in_double && requires { cost.template geometry<Work>(true); }) {
            if (problem_.columns.size() >= min_points_for_geometry)
              geometry_ = cost.template geometry<Work>(transposed_);
          }
          run(view, options);
        });
    return result_;
  }

  /// Sets the potentials from which a warm start begins. They need not be feasible.
  void start_from(const vector<Real>& source_potential, const vector<Real>& target_potential) {
    detail::check_all_finite("start_from", "source_potential", source_potential);
    detail::check_all_finite("start_from", "target_potential", target_potential);
    source_.potential = source_potential.template cast<Work>();
    target_.potential = target_potential.template cast<Work>();
    memory_ = memory::potentials;
  }

  /// Hands over the last result.
  [[nodiscard]] transport_result<Real> result() && { return std::move(result_); }

 private:
  using Work = accumulator_t<Real>;
  static constexpr std::string_view name = "exact_transport";
  static constexpr index_t max_points = index_t{1} << 28;

  /// The methods for assignments and for clouds are written for the lanes of doubles.
  static constexpr bool in_double = std::same_as<Work, double>;
  static constexpr int min_points_for_geometry = 12;

  struct side {
    vector<Work> masses, potential, served;
    Work total = 0;
  };

  /// What a warm start can use.
  enum class memory { nothing, potentials, tree };

  enum class method { simplex, paths, multiscale };

  [[nodiscard]] static Work unset() { return detail::infinity<Work>(); }

  // The simplex method sees the longer side as rows, or else the side that is quicker to read.
  side& row_side() { return transposed_ ? target_ : source_; }
  side& column_side() { return transposed_ ? source_ : target_; }

  void run(const detail::cost_view<Work>& view, const transport_options& options) {
    const index_t n = source_.masses.size(), m = target_.masses.size();
    if (n + m > max_points) detail::reject(name, "a and b hold over ", max_points, " masses");
    const index_t max_pivots =
        options.max_iterations.value_or((std::numeric_limits<index_t>::max)());
    detail::check_non_negative(name, "max_iterations", max_pivots);
    const memory kept = std::exchange(memory_, memory::nothing);
    const bool warm = options.warm_start && kept != memory::nothing &&
                      source_.potential.size() == n && target_.potential.size() == m;
    const detail::progress_watch watch(options.progress, "transporting", max_pivots);
    const detail::line_reader<Work>& read = transposed_ ? view.column : view.row;
    const detail::line_reader<Work> polled = [&](index_t i, std::span<const int> others,
                                                 Work* buffer) {
      watch.poll();
      return read(i, others, buffer);
    };
    read_ = options.progress ? &polled : &read;
    buffer_.resize(column_side().masses.size());
    const auto validate_row = [this](int i, const Work* costs) {
      validate(problem_.rows.points[i], problem_.columns.points, costs);
    };
    const bool resume = warm && kept == memory::tree && problem_.rows == previous_.rows &&
                        problem_.columns == previous_.columns;
    result_.plan.clear();
    result_.iterations = 0;
    const bool completed = watch.completes([&] {
      const detail::simplex_context<Work> context{read_, buffer_.data(), validate_row, max_pivots,
                                                  watch};
      result_.status = find_plan(context, warm, resume, options.max_iterations.has_value());
      if (result_.status != solver_status::converged) return;
      complete_columns(watch);
      complete_rows(watch);
      write_result();
      memory_ = method_ == method::simplex ? memory::tree : memory::potentials;
    });
    if (!completed) result_.status = solver_status::cancelled;
    if (result_.status == solver_status::converged) return;
    result_.cost = result_.status == solver_status::infeasible
                       ? detail::infinity<Real>()
                       : std::numeric_limits<Real>::quiet_NaN();
    result_.source_potential.setZero(n);
    result_.target_potential.setZero(m);
    result_.marginal_error = 2;
    result_.duality_gap = detail::infinity<Real>();
  }

  /// Chooses a method, and reads its solution if it finds one.
  solver_status find_plan(const detail::simplex_context<Work>& context, bool warm, bool resume,
                          bool limited) {
    if constexpr (in_double) {
      const int n = problem_.rows.size();
      if (n <= paths_.max_size && problem_.is_assignment() && !resume && !limited &&
          paths_.solve(table(), n,
                       guess(row_side(), problem_.rows, warm || guess_by_stretching()))) {
        method_ = method::paths;
        result_.iterations = paths_.paths();
        context.watch.advance(result_.iterations);
        return read_solution(paths_);
      }
      if (geometry_ && detail::multiscale_simplex<Work>::suits(problem_, *geometry_)) {
        method_ = method::multiscale;
        detail::multiscale_simplex<Work> pyramid(*geometry_, simplex_, context);
        detail::basic_solution<Work> solution;
        const solver_status status = pyramid.solve(problem_, solution);
        result_.iterations = pyramid.pivots();
        return status == solver_status::converged ? read_solution(solution) : status;
      }
    }
    method_ = method::simplex;
    const solver_status status =
        simplex_.solve(problem_, context, guess(column_side(), problem_.columns, warm), resume);
    result_.iterations = simplex_.pivots();
    return status == solver_status::converged ? read_solution(simplex_.tree()) : status;
  }

  /// The potentials of the listed points, as a guess to start from; none unless `known`.
  std::span<const Work> guess(const side& own, const detail::mass_list<Work>& list, bool known) {
    guess_.clear();
    if (!known) return guess_;
    for (const int k : list.points) guess_.push_back(own.potential[k]);
    return guess_;
  }

  /// Guesses the rows' potentials from the clouds' means and spreads, and returns whether it could.
  bool guess_by_stretching() {
    if (!geometry_ || geometry_->order != 2) return false;
    row_side().potential = detail::stretch_potentials(geometry_->x, row_side().masses, geometry_->y,
                                                      column_side().masses, geometry_->scale);
    return detail::is_finite(row_side().potential.squaredNorm());
  }

  /// The costs of a square problem, row after row: where they lie, or else in `table_`.
  const Work* table() {
    const std::vector<int>&rows = problem_.rows.points, &columns = problem_.columns.points;
    const index_t n = std::ssize(rows);
    const auto read = [&](int i) { return (*read_)(i, columns, buffer_.data()); };
    const Work* first = read(rows[0]);
    if (first != buffer_.data() && read(rows.back()) - first == (n - 1) * n) return first;
    if (table_.size() < n * n) table_.resize(n * n);
    for (index_t k = 0; k < n; ++k) std::copy_n(read(rows[k]), n, &table_[k * n]);
    return table_.data();
  }

  void validate(index_t row, std::span<const int> columns, const Work* costs) const {
    const index_t k = detail::find_invalid_cost(costs, std::ssize(columns));
    if (k < 0) return;
    const index_t column = columns[k];
    detail::reject_cost(name, transposed_ ? column : row, transposed_ ? row : column, costs[k]);
  }

  /// Lists the positive masses, scaled by a power of two, and returns their total. Equal masses
  /// become ones. The side's own masses are normalised.
  static Work select(side& from, detail::mass_list<Work>& list) {
    using std::frexp;
    list.points.clear();
    list.masses.clear();
    int exponent = 0;
    const Work largest = from.masses.maxCoeff(), unit = largest / (2 * frexp(largest, &exponent));
    bool equal = true;
    for (int k = 0; k < from.masses.size(); ++k) {
      const Work mass = from.masses[k] / unit;
      if (mass == 0) continue;
      equal = equal && from.masses[k] == largest;
      list.points.push_back(k);
      list.masses.push_back(mass);
    }
    from.masses /= from.total;
    if (!equal) return from.total / unit;
    std::fill(list.masses.begin(), list.masses.end(), Work(1));
    return Work(list.size());
  }

  /// Multiplies each side by the other's total, so that counts and equal masses balance exactly.
  void pose(detail::cost_layout layout, const Work& rounding) {
    using std::sqrt;
    const index_t sources = source_.masses.size(), targets = target_.masses.size();
    transposed_ =
        layout == detail::cost_layout::by_columns ? 2 * targets > sources : targets >= 2 * sources;
    std::swap(problem_, previous_);
    geometry_.reset();
    const Work supply = select(row_side(), problem_.rows);
    const Work demand = select(column_side(), problem_.columns);
    for (Work& mass : problem_.rows.masses) mass *= demand;
    for (Work& mass : problem_.columns.masses) mass *= supply;
    problem_.total = supply * demand;
    // Roundings mostly cancel, but those of the many rows that share a column may all agree.
    const Work n(problem_.rows.size()), m(problem_.columns.size());
    problem_.negligible_mass =
        problem_.total * (rounding + detail::epsilon<Work>() * (sqrt(n + m) + n / m));
  }

  void add_entry(index_t row, index_t column, const Work& mass, const Work& cost) {
    row_side().served[row] += mass;
    column_side().served[column] += mass;
    cost_ += mass * cost;
    entries_.push_back(
        {transposed_ ? column : row, transposed_ ? row : column, static_cast<Real>(mass)});
  }

  /// Flows that are only the residue of rounding are left out, as they would put a root of machine
  /// precision into a distance of zero.
  template <class Solution>
  solver_status read_solution(const Solution& solution) {
    const detail::mass_list<Work>&rows = problem_.rows, &columns = problem_.columns;
    for (side* each : {&source_, &target_}) {
      each->served.setZero(each->masses.size());
      each->potential.setConstant(each->masses.size(), unset());
    }
    cost_ = 0;
    entries_.clear();
    solution.for_each_arc([&](int i, int j, const Work& flow, const Work& cost) {
      if (flow > problem_.negligible_mass ||
          1024 * flow > std::min(rows.masses[i], columns.masses[j])) {
        add_entry(rows.points[i], columns.points[j], flow / problem_.total, cost);
        column_side().potential[columns.points[j]] = solution.column_potential(j);
      }
    });
    for (int i = 0; i < rows.size(); ++i) {
      row_side().potential[rows.points[i]] = solution.row_potential(i);
    }
    return solver_status::converged;
  }

  /// The costs from a row to the columns in `indices_`.
  const Work* read_checked(index_t row) {
    const Work* costs = (*read_)(row, indices_, buffer_.data());
    validate(row, indices_, costs);
    return costs;
  }

  /// For each row, or column, without a potential, calls `visit(point, other, cost)` with the one
  /// of `others` at which cost - potential is least.
  template <class Visit>
  void search(bool of_rows, const std::vector<int>& others, const detail::progress_watch& watch,
              Visit visit) {
    if constexpr (in_double) {
      const vector<Work>& own = (of_rows ? row_side() : column_side()).potential;
      const std::vector<index_t> known(others.begin(), others.end());
      std::vector<index_t> open;
      for (index_t k = 0; k < own.size(); ++k) {
        if (own[k] == unset()) open.push_back(k);
      }
      const vector<Work> prices =
          detail::take_rows((of_rows ? column_side() : row_side()).potential, known);
      const matrix<Work>&x = geometry_->x, &y = geometry_->y;
      detail::c_transform(detail::take_rows(of_rows ? x : y, open),
                          detail::take_rows(of_rows ? y : x, known), prices.data(), *geometry_,
                          watch, [&](index_t k, const detail::cloud_scan<Work>& scan) {
                            visit(static_cast<int>(open[k]), others[scan.best_column()],
                                  scan.cost(scan.best_lane()));
                          });
    }
  }

  /// A column that received nothing gets its c-transform, the largest feasible potential, or zero
  /// if all its pairs are forbidden. If it has a mass, too small to register, that row supplies it.
  void complete_columns(const detail::progress_watch& watch) {
    const vector<Work>& u = row_side().potential;
    vector<Work>& v = column_side().potential;
    indices_.clear();
    for (int j = 0; j < v.size(); ++j) {
      if (v[j] == unset()) indices_.push_back(j);
    }
    if (indices_.empty()) return;
    suppliers_.resize(v.size());
    if (method_ == method::multiscale) {
      search(false, problem_.rows.points, watch, [&](int j, int i, const Work& cost) {
        v[j] = cost - u[i];
        suppliers_[j] = {i, cost};
      });
    } else {
      for (const int i : problem_.rows.points) {
        const Work* cost = read_checked(i);
        for (const int j : indices_) {
          if (*cost - u[i] < v[j]) {
            v[j] = *cost - u[i];
            suppliers_[j] = {i, *cost};
          }
          ++cost;
        }
      }
    }
    for (const int j : indices_) {
      if (v[j] == unset()) {
        v[j] = 0;
      } else if (column_side().masses[j] > 0) {
        add_entry(suppliers_[j].first, j, column_side().masses[j], suppliers_[j].second);
      }
    }
  }

  /// The same potentials for the rows without mass.
  void complete_rows(const detail::progress_watch& watch) {
    vector<Work>& u = row_side().potential;
    const vector<Work>& v = column_side().potential;
    if (problem_.rows.size() == u.size()) return;
    indices_.resize(v.size());
    std::iota(indices_.begin(), indices_.end(), 0);
    if (method_ == method::multiscale) {
      search(true, indices_, watch, [&](int i, int j, const Work& cost) { u[i] = cost - v[j]; });
    }
    for (index_t i = 0; i < u.size(); ++i) {
      if (u[i] == unset()) u[i] = (vector<Work>::Map(read_checked(i), v.size()) - v).minCoeff();
      if (u[i] == unset()) u[i] = 0;
    }
  }

  void write_result() {
    const auto before = [](const auto& a, const auto& b) {
      return std::pair(a.source, a.target) < std::pair(b.source, b.target);
    };
    if (!std::is_sorted(entries_.begin(), entries_.end(), before))
      std::sort(entries_.begin(), entries_.end(), before);
    result_.plan.swap(entries_);
    const Work center = target_.masses.dot(target_.potential);
    source_.potential.array() += center;
    target_.potential.array() -= center;
    result_.cost = static_cast<Real>(cost_);
    result_.source_potential = source_.potential.template cast<Real>();
    result_.target_potential = target_.potential.template cast<Real>();
    result_.duality_gap = static_cast<Real>(cost_ - source_.masses.dot(source_.potential) -
                                            target_.masses.dot(target_.potential));
    result_.marginal_error = static_cast<Real>((source_.served - source_.masses).cwiseAbs().sum() +
                                               (target_.served - target_.masses).cwiseAbs().sum());
  }

  side source_, target_;
  bool transposed_ = false;
  method method_ = method::simplex;
  memory memory_ = memory::nothing;
  const detail::line_reader<Work>* read_ = nullptr;
  detail::simplex_problem<Work> problem_, previous_;
  detail::network_simplex<Work> simplex_;
  std::optional<detail::cloud_geometry<Work>> geometry_;
  detail::augmenting_paths<> paths_;
  vector<Work> table_;
  std::vector<Work> guess_, buffer_;
  std::vector<int> indices_;
  std::vector<std::pair<int, Work>> suppliers_;
  std::vector<plan_entry<Real>> entries_;
  Work cost_ = 0;
  transport_result<Real> result_;
};

/// The cheapest coupling of the masses a and b, each normalised to total 1, with its dual
/// potentials and a certificate. Costs may be negative, and +infinity forbids a pair.
///
/// Memory is O(n + m). Time is about that of twenty passes over the costs, and much less for a
/// `power_cost` of order 1 or more in up to six dimensions. Throws `std::invalid_argument` if the
/// shapes disagree, a mass is negative or not finite, a side has no mass, or a cost is NaN or
/// -infinity. An infeasible or unfinished problem is told by `status`.
template <Masses A = detail::braced<>, Masses B = detail::braced<>, TransportCost Cost>
[[nodiscard]] transport_result<cost_scalar_t<Cost>> exact_transport(
    const A& a, const B& b, const Cost& cost, const transport_options& options = {}) {
  transport_solver<cost_scalar_t<Cost>> solver;
  solver.solve(a, b, cost, options);
  return std::move(solver).result();
}

}  // namespace monge
