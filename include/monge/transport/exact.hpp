// Exact Kantorovich transport between two sets of masses.
#pragma once

#include <monge/core/cancellation.hpp>
#include <monge/core/check.hpp>
#include <monge/transport/augmenting_paths.hpp>
#include <monge/transport/cost.hpp>
#include <monge/transport/mending.hpp>
#include <monge/transport/multiscale.hpp>
#include <monge/transport/network_simplex.hpp>
#include <monge/transport/plan.hpp>
#include <monge/transport/working_plan.hpp>

#include <algorithm>
#include <array>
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
    const std::array<Work, 2> totals{detail::read_masses(name, "a", a, source().masses),
                                     detail::read_masses(name, "b", b, target().masses)};
    const Work rounding = detail::mass_rounding<Work, A>() + detail::mass_rounding<Work, B>();
    detail::with_cost_view<Work>(
        name, cost, source().masses.size(), target().masses.size(),
        [&](const detail::cost_view<Work>& view) {
          pose(view.layout, totals, rounding);
          if constexpr (in_double && requires { cost.template geometry<Work>(true); }) {
            if (problem_.columns.size() >= min_points_for_geometry)
              geometry_ = cost.template geometry<Work>(plan_.transposed);
          }
          run(view, options);
        });
    return result_;
  }

  /// Sets the potentials from which a warm start begins. They need not be feasible.
  void start_from(const vector<Real>& source_potential, const vector<Real>& target_potential) {
    detail::check_all_finite("start_from", "source_potential", source_potential);
    detail::check_all_finite("start_from", "target_potential", target_potential);
    source().potential = source_potential.template cast<Work>();
    target().potential = target_potential.template cast<Work>();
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

  using side = typename detail::working_plan<Work>::side;

  /// What a warm start can use.
  enum class memory { nothing, potentials, tree };

  enum class method { simplex, paths, multiscale };

  side& source() { return plan_.sides[0]; }
  side& target() { return plan_.sides[1]; }

  /// The simplex method sees the longer side as rows, or else the side that is quicker to read.
  void pose(detail::cost_layout layout, const std::array<Work, 2>& totals, const Work& rounding) {
    const index_t n = source().masses.size(), m = target().masses.size();
    if (n + m > max_points) detail::reject(name, "a and b hold over ", max_points, " masses");
    plan_.transposed = layout == detail::cost_layout::by_columns ? 2 * m > n : m >= 2 * n;
    std::swap(problem_, previous_);
    geometry_.reset();
    problem_.balance(problem_.rows.select(plan_.rows().masses, totals[plan_.transposed]),
                     problem_.columns.select(plan_.columns().masses, totals[!plan_.transposed]),
                     rounding);
    source().masses /= totals[0];
    target().masses /= totals[1];
  }

  void run(const detail::cost_view<Work>& view, const transport_options& options) {
    const index_t n = source().masses.size(), m = target().masses.size();
    const index_t max_pivots =
        options.max_iterations.value_or((std::numeric_limits<index_t>::max)());
    detail::check_non_negative(name, "max_iterations", max_pivots);
    const memory kept = std::exchange(memory_, memory::nothing);
    const bool warm = options.warm_start && kept != memory::nothing &&
                      source().potential.size() == n && target().potential.size() == m;
    const detail::progress_watch watch(options.progress, "transporting", max_pivots);
    const detail::line_reader<Work>& read = plan_.transposed ? view.column : view.row;
    const detail::line_reader<Work> polled = [&](index_t i, std::span<const int> others,
                                                 Work* buffer) {
      watch.poll();
      return read(i, others, buffer);
    };
    buffer_.resize(plan_.columns().masses.size());
    const auto validate = [this](int i, const Work* costs) {
      plan_.validate(problem_.rows.points[i], problem_.columns.points, costs);
    };
    const bool resume = warm && kept == memory::tree && problem_.rows == previous_.rows &&
                        problem_.columns == previous_.columns;
    result_.plan.clear();
    result_.iterations = 0;
    const bool completed = watch.completes([&] {
      const detail::simplex_context<Work> context{options.progress ? &polled : &read,
                                                  buffer_.data(), validate, max_pivots, watch};
      result_.status = find_plan(context, warm, resume, options.max_iterations.has_value());
      if (result_.status != solver_status::converged) return;
      plan_.complete(context, method_ == method::multiscale ? &*geometry_ : nullptr);
      const bool met = plan_.meets_masses() || detail::plan_mender<Work>(plan_, view).run(watch);
      if (!met || !plan_.certified()) {
        result_.status = solver_status::iteration_limit;
        return;
      }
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
          paths_.solve(table(context), n,
                       guess(plan_.rows(), problem_.rows, warm || guess_by_stretching()))) {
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
        simplex_.solve(problem_, context, guess(plan_.columns(), problem_.columns, warm), resume);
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
    plan_.rows().potential = detail::stretch_potentials(
        geometry_->x, plan_.rows().masses, geometry_->y, plan_.columns().masses, geometry_->scale);
    return detail::is_finite(plan_.rows().potential.squaredNorm());
  }

  /// The costs of a square problem, row after row: where they lie, or else in `table_`.
  const Work* table(const detail::simplex_context<Work>& context) {
    const std::vector<int>&rows = problem_.rows.points, &columns = problem_.columns.points;
    const index_t n = std::ssize(rows);
    const auto read = [&](int i) { return (*context.read)(i, columns, buffer_.data()); };
    const Work* first = read(rows[0]);
    if (first != buffer_.data() && read(rows.back()) - first == (n - 1) * n) return first;
    if (table_.size() < n * n) table_.resize(n * n);
    for (index_t k = 0; k < n; ++k) std::copy_n(read(rows[k]), n, &table_[k * n]);
    return table_.data();
  }

  template <class Solution>
  solver_status read_solution(const Solution& solution) {
    plan_.read(problem_, solution);
    return solver_status::converged;
  }

  void write_result() {
    result_.plan.reserve(plan_.arcs.size());
    for (const auto& arc : plan_.arcs) {
      result_.plan.push_back({arc.ends[0], arc.ends[1], static_cast<Real>(arc.mass)});
    }
    const auto before = [](const auto& a, const auto& b) {
      return std::pair(a.source, a.target) < std::pair(b.source, b.target);
    };
    if (!std::is_sorted(result_.plan.begin(), result_.plan.end(), before))
      std::sort(result_.plan.begin(), result_.plan.end(), before);
    result_.cost = static_cast<Real>(plan_.cost);
    result_.source_potential = source().potential.template cast<Real>();
    result_.target_potential = target().potential.template cast<Real>();
    result_.duality_gap = static_cast<Real>(plan_.duality_gap());
    result_.marginal_error = static_cast<Real>(source().shortfall.cwiseAbs().sum() +
                                               target().shortfall.cwiseAbs().sum());
  }

  detail::working_plan<Work> plan_;
  method method_ = method::simplex;
  memory memory_ = memory::nothing;
  detail::simplex_problem<Work> problem_, previous_;
  detail::network_simplex<Work> simplex_;
  std::optional<detail::cloud_geometry<Work>> geometry_;
  detail::augmenting_paths<> paths_;
  vector<Work> table_;
  std::vector<Work> guess_, buffer_;
  transport_result<Real> result_;
};

/// The cheapest coupling of the masses a and b, each normalised to total 1, with its dual
/// potentials and a certificate. Costs may be negative, and +infinity forbids a pair.
///
/// Memory is O(n + m). Time is about that of twenty passes over the costs, and much less for a
/// `power_cost` of order 1 or more in up to six dimensions. Throws `std::invalid_argument` if the
/// shapes disagree, a mass is negative or not finite, a side has no mass, or a cost is NaN or
/// -infinity. An infeasible or unfinished problem is told by `status`, which is `converged` only if
/// the potentials prove the plan optimal, up to the rounding of each mass and potential.
template <Masses A = detail::braced<>, Masses B = detail::braced<>, TransportCost Cost>
[[nodiscard]] transport_result<cost_scalar_t<Cost>> exact_transport(
    const A& a, const B& b, const Cost& cost, const transport_options& options = {}) {
  transport_solver<cost_scalar_t<Cost>> solver;
  solver.solve(a, b, cost, options);
  return std::move(solver).result();
}

}  // namespace monge
