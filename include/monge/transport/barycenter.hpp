// Exact Wasserstein barycentres (Agueh and Carlier 2012): the law Q that minimises
// sum_k weight_k OT(Q, P_k), on a given support or on a given number of atoms.
#pragma once

#include <monge/core/parallel.hpp>
#include <monge/transport/barycenter_inputs.hpp>
#include <monge/transport/barycenter_program.hpp>
#include <monge/transport/point_cloud.hpp>

#include <cmath>
#include <utility>
#include <vector>

namespace monge {

template <RealNumber Real = double>
struct fixed_support_options {
  weight_list<Real> weights{};  ///< Of the inputs, normalised to total 1. Equal by default.
  index_t max_iterations = 1000;
  double tolerance = 1e-7;  ///< Of the duality gap, relative to the objective.
  progress_callback progress{};
};

template <RealNumber Real = double>
struct free_support_options {
  weight_list<Real> weights{};  ///< Of the inputs, normalised to total 1. Equal by default.
  bool free_masses = false;     ///< Whether to optimise the atoms' masses too.
  index_t max_iterations = 1000;
  double tolerance = 1e-7;  ///< Of the last gain, relative to the objective.
  int threads = 0;          ///< 0 is one per processor. Small problems use one.
  progress_callback progress{};
};

template <RealNumber Real>
struct fixed_support_result {
  vector<Real> masses{};
  Real objective = 0;    ///< By exact transport from `masses`.
  Real duality_gap = 0;  ///< The objective is at most this far above its minimum.
  index_t iterations = 0;
  solver_status status = solver_status::unchecked;
};

template <RealNumber Real>
struct free_support_result {
  point_cloud<Real> barycenter;
  Real objective = 0;  ///< sum_k weight_k W_2^2(barycenter, input_k).
  index_t iterations = 0;
  solver_status status = solver_status::unchecked;
};

namespace detail {

/// Checks the options, and returns the normalised weights of `count` inputs.
template <class Options>
[[nodiscard]] auto barycenter_weights(std::string_view function, index_t count,
                                      const Options& options) {
  check_positive(function, "max_iterations", options.max_iterations);
  check_non_negative(function, "tolerance", options.tolerance);

  return input_weights(function, count, options.weights);
}

/// `masses_of(k)` gives the masses of input k.
template <class Real, class MassesOf>
void check_inputs_size(std::string_view function, index_t atoms, const vector<Real>& weights,
                       const MassesOf& masses_of) {
  std::vector<index_t> sizes;
  for (index_t k = 0; k < weights.size(); ++k) {
    if (weights[k] > 0) sizes.push_back((masses_of(k).array() > 0).count());
  }
  check_program_size(function, atoms, sizes);
}

/// Adds an input to the programme, leaving out whatever has no mass or weight.
template <class Real>
void add_input(std::vector<barycenter_input<Real>>& inputs, const vector<Real>& masses,
               const matrix<Real>& cost, const Real& weight) {
  if (weight == 0) return;
  const std::vector<index_t> kept = positive_places(masses);
  inputs.push_back(
      {take_rows(masses, kept) / masses.sum(), weight * cost(Eigen::indexing::all, as_span(kept))});
}

template <class Real, class Clouds>
[[nodiscard]] std::vector<barycenter_input<Real>> cloud_inputs(const Clouds& clouds,
                                                               const matrix<Real>& support,
                                                               const vector<Real>& weights) {
  std::vector<barycenter_input<Real>> inputs;
  for (index_t k = 0; k < weights.size(); ++k) {
    if (weights[k] == 0) continue;
    const power_cost<Real> lazy(support, clouds[k].points());
    check_dense("fixed_support_barycenter", "the support and a cloud", lazy.rows(), lazy.cols());
    matrix<Real> cost(lazy.rows(), lazy.cols());
    for (index_t j = 0; j < cost.cols(); ++j) lazy.fill(true, j, cost.col(j).data());
    add_input(inputs, clouds[k].weights(), cost, weights[k]);
  }
  return inputs;
}

template <class Real>
[[nodiscard]] fixed_support_result<Real> certified_masses(
    const std::vector<barycenter_input<Real>>& inputs, const fixed_support_options<Real>& options,
    transport_solver<Real>& solver, const progress_watch& watch) {
  using std::abs;
  const Real tolerance = std::max<Real>(Real(options.tolerance), 1024 * epsilon<Real>());
  const barycenter_masses<Real> found =
      optimal_masses<Real>(inputs, tolerance / 20, options.max_iterations, solver, watch);
  const auto evaluate = [&](const vector<Real>& masses) {
    Real objective = 0;
    for (const auto& input : inputs) {
      objective += solver.solve(masses, input.masses, input.cost, {.progress = watch.inner()}).cost;
    }
    return fixed_support_result<Real>{masses / masses.sum(), objective,
                                      objective - found.lower_bound, found.iterations};
  };
  fixed_support_result<Real> result = evaluate(found.masses);
  // An interior point leaves a trace of mass on the atoms that should have none.
  const vector<Real> cleared =
      (found.masses.array() < tolerance * found.masses.maxCoeff()).select(0, found.masses);
  if (cleared != found.masses) {
    fixed_support_result<Real> other = evaluate(cleared);
    if (other.objective <= result.objective) result = std::move(other);
  }
  Real rounding = 0;
  for (const auto& input : inputs) {
    rounding += 1024 * epsilon<Real>() * input.cost.cwiseAbs().colwise().mean().dot(input.masses);
  }
  const bool certified = result.duality_gap <= tolerance * abs(result.objective) + rounding;
  result.status = certified ? solver_status::converged : solver_status::iteration_limit;
  return result;
}

template <class Real>
[[nodiscard]] fixed_support_result<Real> solve_fixed_support(
    const std::vector<barycenter_input<Real>>& inputs, const fixed_support_options<Real>& options,
    transport_solver<Real>& solver) {
  const progress_watch watch(options.progress, "finding the masses", options.max_iterations);
  fixed_support_result<Real> result{
      {}, not_reached<Real>(), not_reached<Real>(), 0, solver_status::cancelled};
  static_cast<void>(
      watch.completes([&] { result = certified_masses(inputs, options, solver, watch); }));
  return result;
}

}  // namespace detail

/// The barycentre of histograms, one in each row of `histograms`. `cost(i, j)` is finite and joins
/// atom i of the barycentre to bin j. The minimum is global, and certified by the duality gap. For
/// N inputs of n bins and m atoms, each of about 20 iterations costs O(N m^2 (m + n)); two inputs
/// take one transport problem. Throws std::invalid_argument for a negative mass, sizes that do not
/// agree, more than 5,000 atoms with three or more inputs, or tables beyond `max_dense_entries`:
/// these hold N m (7 n + m) numbers, or 4 m n and n^2 for two inputs.
template <class Histograms, SizedCost Cost, RealNumber Real = cost_scalar_t<Cost>>
requires detail::EigenDense<Histograms>
[[nodiscard]] fixed_support_result<Real> fixed_support_barycenter(
    const Histograms& histograms, const Cost& cost,
    const fixed_support_options<std::type_identity_t<Real>>& options = {}) {
  constexpr std::string_view name = "fixed_support_barycenter";
  const vector<Real> weights = detail::barycenter_weights(name, histograms.rows(), options);
  const matrix<Real> masses = detail::read_histograms<Real>(name, histograms);
  detail::check_inputs_size(name, cost.rows(), weights, [&](index_t k) { return masses.col(k); });
  const matrix<Real> costs = detail::finite_cost_matrix<Real>(name, cost, histograms.cols());
  std::vector<detail::barycenter_input<Real>> inputs;
  for (index_t k = 0; k < weights.size(); ++k) {
    detail::add_input<Real>(inputs, masses.col(k), costs, weights[k]);
  }
  transport_solver<Real> solver;
  return detail::solve_fixed_support(inputs, options, solver);
}

/// The W_2 barycentre of point clouds among the laws on the rows of `support`. The cost and the
/// errors are as above.
template <PointClouds Clouds, Observations Support,
          RealNumber Real = detail::measures_scalar_t<Clouds>>
[[nodiscard]] fixed_support_result<Real> fixed_support_barycenter(
    const Clouds& clouds, const Support& support,
    const fixed_support_options<std::type_identity_t<Real>>& options = {}) {
  constexpr std::string_view name = "fixed_support_barycenter";
  const vector<Real> weights = detail::barycenter_weights(name, std::ssize(clouds), options);
  const point_cloud<Real> atoms(support);
  for (const auto& cloud : clouds) detail::check_same_dimension(name, atoms, cloud);
  detail::check_inputs_size(name, atoms.size(), weights,
                            [&](index_t k) { return clouds[k].weights(); });
  transport_solver<Real> solver;
  return detail::solve_fixed_support(detail::cloud_inputs(clouds, atoms.points(), weights), options,
                                     solver);
}

/// A W_2 barycentre with as many atoms as `start`. Each iteration moves every atom to the weighted
/// mean of the points coupled to it and, with `free_masses`, re-solves the masses once the atoms
/// have settled. The objective never rises, and the minimum reached is local. An iteration solves
/// one transport problem for each input. Throws std::invalid_argument if the dimensions differ;
/// with `free_masses`, the limits of `fixed_support_barycenter` apply.
template <PointClouds Clouds, RealNumber Real>
[[nodiscard]] free_support_result<Real> free_support_barycenter(
    const Clouds& clouds, const point_cloud<Real>& start,
    const free_support_options<std::type_identity_t<Real>>& options = {}) {
  constexpr std::string_view name = "free_support_barycenter";
  const index_t count = std::ssize(clouds);
  const vector<Real> weights = detail::barycenter_weights(name, count, options);
  detail::check_non_negative(name, "threads", options.threads);
  const detail::progress_watch watch(options.progress, "moving the atoms", options.max_iterations);
  index_t pairs = 0;
  for (const auto& cloud : clouds) {
    detail::check_same_dimension(name, start, cloud);
    pairs += start.size() * cloud.size();
  }
  if (options.free_masses) {
    detail::check_inputs_size(name, start.size(), weights,
                              [&](index_t k) { return clouds[k].weights(); });
  }
  const int threads = pairs < 20000 ? 1 : options.threads;
  // A large problem keeps a solver for each input, to start from its last potentials.
  const bool warm = pairs >= 2000 * count;
  std::vector<transport_solver<Real>> solvers(warm ? count : worker_count(count, threads));

  // Column k of `pulls` holds, for every atom, the mass-weighted sum of its steps to input k.
  matrix<Real> pulls(start.points().size(), count);
  vector<Real> costs(count);
  const auto evaluate = [&](const point_cloud<Real>& atoms) {
    pulls.setZero();
    costs.setZero();
    parallel_for(count, threads, [&](index_t k, int worker) {
      if (weights[k] == 0) return;
      const matrix<Real>&x = atoms.points(), &y = clouds[k].points();
      const transport_result<Real>& transport = solvers[warm ? k : worker].solve(
          atoms.weights(), clouds[k].weights(), power_cost<Real>(x, y),
          {.warm_start = warm, .progress = watch.inner()});
      if (!detail::is_finite(transport.cost)) detail::reject(name, "squared distances overflow");
      costs[k] = transport.cost;
      Eigen::Map<matrix<Real>> pull(pulls.col(k).data(), x.rows(), x.cols());
      for (const auto& entry : transport.plan) {
        pull.row(entry.source) += entry.mass * (y.row(entry.target) - x.row(entry.source));
      }
    });
    return weights.dot(costs);
  };

  free_support_result<Real> result{start, detail::not_reached<Real>(), 0,
                                   solver_status::iteration_limit};
  // Returns whether the candidate gains more than the tolerance.
  const auto adopt = [&](point_cloud<Real> candidate) {
    const Real before = result.objective, after = evaluate(candidate);
    if (after <= before) {
      result.barycenter = std::move(candidate);
      result.objective = after;
    }
    return before - after > Real(options.tolerance) * before;
  };
  const auto improves = [&] {
    const point_cloud<Real>& atoms = result.barycenter;
    const matrix<Real> pull = (pulls * weights).eval().reshaped(atoms.size(), atoms.dimension());
    matrix<Real> points = atoms.points();
    for (index_t i = 0; i < atoms.size(); ++i) {
      if (atoms.weights()[i] > 0) points.row(i) += pull.row(i) / atoms.weights()[i];
    }
    if (adopt({points, atoms.weights()})) return true;
    if (!options.free_masses) return false;
    const auto inputs = detail::cloud_inputs(clouds, atoms.points(), weights);
    const fixed_support_options<Real> inner{.tolerance = options.tolerance,
                                            .progress = watch.inner()};
    return adopt({atoms.points(), detail::solve_fixed_support(inputs, inner, solvers[0]).masses});
  };
  const bool completed = watch.completes([&] {
    result.objective = evaluate(start);
    while (result.status != solver_status::converged &&
           result.iterations < options.max_iterations) {
      ++result.iterations;
      if (!improves()) result.status = solver_status::converged;
      watch.advance();
    }
  });
  if (!completed) result.status = solver_status::cancelled;
  return result;
}

}  // namespace monge
