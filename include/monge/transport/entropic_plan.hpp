// What entropic transport returns, and the plan that its potentials stand for.
#pragma once

#include <monge/core/cancellation.hpp>
#include <monge/core/parallel.hpp>
#include <monge/transport/cost_blocks.hpp>
#include <monge/transport/log_sum.hpp>
#include <monge/transport/point_cloud.hpp>

#include <vector>

namespace monge {

/// The coupling that minimises <P, C> + epsilon KL(P | a x b). It has the form
/// P_ij = a_i b_j exp((f_i + g_j - C_ij) / epsilon).
template <RealNumber Real>
struct sinkhorn_result {
  Real cost = 0;              ///< <P, C>; +infinity if the problem is infeasible.
  Real regularized_cost = 0;  ///< <P, C> + epsilon KL(P | a x b), which is a.f + b.g.
  /// P, if it has at most `max_stored` entries. Otherwise this is empty: see `apply_plan`.
  matrix<Real> plan{};
  vector<Real> source_potential{};  ///< f.
  vector<Real> target_potential{};  ///< g, with b.g = 0.
  Real marginal_error = 0;          ///< L1 distance of the plan's marginals from a and b.
  index_t iterations = 0;           ///< Passes over the affinities.
  solver_status status = solver_status::unchecked;
  vector<Real> source_masses{};  ///< a, normalised.
  vector<Real> target_masses{};  ///< b, normalised.
  Real regularization = 0;       ///< epsilon.
};

/// For calls that compute a plan from its potentials. They return bare matrices, so they throw
/// `cancelled_error` if they are cancelled.
struct plan_options {
  int threads = 0;  ///< Used from two million costs upwards; 0 is one per processor.
  progress_callback progress{};
};

namespace detail {

/// Calls `use(k, masses)` with each column of the plan, or with each row if `down` is the targets.
template <class Real, class Use>
void for_each_plan_line(const sinkhorn_result<Real>& transport, const block_reader<Real>& read,
                        side down, const plan_options& options, const Use& use) {
  // Each side as log mass + potential / epsilon.
  const Real rate = 1 / transport.regularization;
  array<Real> along =
      transport.source_masses.array().log() + rate * transport.source_potential.array();
  array<Real> across =
      transport.target_masses.array().log() + rate * transport.target_potential.array();
  if (down == side::targets) along.swap(across);
  const progress_watch watch(options.progress, "applying the plan", across.size());
  const int threads = along.size() * across.size() < 2'000'000 ? 1 : options.threads;
  std::vector<vector<Real>> lines(worker_count(across.size(), threads), vector<Real>(along.size()));
  parallel_for(across.size(), threads, [&](index_t k, int worker) {
    watch.advance();
    vector<Real>& line = lines[worker];
    read(down, 0, k, line);
    line = along + across[k] - rate * line.array();
    truncated_exp(as_span(line), affinity_depth<Real>());
    use(k, line);
  });
}

template <class Real>
[[nodiscard]] matrix<Real> plan_from_potentials(const sinkhorn_result<Real>& transport,
                                                const block_reader<Real>& read,
                                                const plan_options& options) {
  matrix<Real> plan(transport.source_masses.size(), transport.target_masses.size());
  for_each_plan_line(transport, read, side::sources, options,
                     [&](index_t j, const vector<Real>& column) { plan.col(j) = column; });
  return plan;
}

template <class Real, class Cost>
void check_plan_and_cost(std::string_view function, const sinkhorn_result<Real>& transport,
                         const Cost& cost, const plan_options& options) {
  check_plan(function, transport);
  check_cost_shape(function, cost, transport.source_masses.size(), transport.target_masses.size());
  check_non_negative(function, "threads", options.threads);
}

}  // namespace detail

/// P times `values`, which has a row for each target. `cost` is the one that `sinkhorn` was given.
/// This takes one pass over the costs, in O(n + m) memory. Throws std::invalid_argument unless
/// `transport` has converged and the sizes agree.
template <RealNumber Real, TransportCost Cost, Observations Values>
[[nodiscard]] matrix<Real> apply_plan(const sinkhorn_result<Real>& transport, const Cost& cost,
                                      const Values& values, const plan_options& options = {}) {
  constexpr std::string_view name = "apply_plan";
  detail::check_plan_and_cost(name, transport, cost, options);
  const matrix<Real> columns = detail::read_points<Real>(name, "values", values);
  detail::check_size(name, "values", columns.rows(), transport.target_masses.size());
  if (transport.plan.size() > 0) return detail::product(transport.plan, columns);
  matrix<Real> result(transport.source_masses.size(), columns.cols());
  detail::for_each_plan_line(
      transport, detail::read_blocks<Real>(cost), detail::side::targets, options,
      [&](index_t i, const vector<Real>& row) { result.row(i) = row.transpose() * columns; });
  return result;
}

/// The plan as an n x m matrix, whether or not it was stored. Throws as `apply_plan` does, and
/// beyond `max_dense_entries`.
template <RealNumber Real, TransportCost Cost>
[[nodiscard]] matrix<Real> dense_plan(const sinkhorn_result<Real>& transport, const Cost& cost,
                                      const plan_options& options = {}) {
  detail::check_plan_and_cost("dense_plan", transport, cost, options);
  if (transport.plan.size() > 0) return transport.plan;
  const index_t n = transport.source_masses.size(), m = transport.target_masses.size();
  detail::check_dense("dense_plan", "transport", n, m, "use apply_plan");
  return detail::plan_from_potentials(transport, detail::read_blocks<Real>(cost), options);
}

/// Row i is the mean of the targets under row i of the plan. A source without mass gets NaN. The
/// cost and the errors are those of `apply_plan`.
template <RealNumber Real, TransportCost Cost, Observations Points>
[[nodiscard]] matrix<Real> barycentric_map(const sinkhorn_result<Real>& transport, const Cost& cost,
                                           const Points& target_points,
                                           const plan_options& options = {}) {
  constexpr std::string_view name = "barycentric_map";
  detail::check_plan_and_cost(name, transport, cost, options);
  matrix<Real> targets = detail::read_points<Real>(name, "targets", target_points);
  detail::check_size(name, "targets", targets.rows(), transport.target_masses.size());
  // A column of ones gives the mass that each source sends.
  const index_t d = targets.cols();
  targets.conservativeResize(Eigen::NoChange, d + 1);
  targets.col(d).setOnes();
  const matrix<Real> sums = apply_plan(transport, cost, targets, options);
  return sums.leftCols(d).array().colwise() / sums.col(d).array();
}

/// The same from a stored plan. Throws std::invalid_argument if there is none.
template <RealNumber Real, Observations Points>
[[nodiscard]] matrix<Real> barycentric_map(const sinkhorn_result<Real>& transport,
                                           const Points& target_points) {
  detail::check_plan("barycentric_map", transport);
  if (transport.plan.size() == 0) {
    detail::reject("barycentric_map", "the plan of transport is larger than max_stored; ",
                   "call barycentric_map(transport, cost, targets)");
  }
  // A stored plan does not read its cost.
  return barycentric_map(
      transport, [](index_t, index_t) { return Real(0); }, target_points);
}

}  // namespace monge
