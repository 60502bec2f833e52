// Entropic transport, and the Sinkhorn divergence.
#pragma once

#include <monge/transport/entropic_plan.hpp>
#include <monge/transport/entropic_solver.hpp>
#include <monge/transport/exact.hpp>
#include <monge/transport/point_cloud.hpp>

#include <optional>
#include <utility>

namespace monge {

struct sinkhorn_options {
  double regularization = 0;  ///< epsilon, in the units of the cost. It must be given.
  double tolerance = 1e-9;    ///< The marginal error at which to stop.
  index_t max_iterations = 50000;
  /// The most pairs for which the affinities, and then the plan, are stored. A larger problem needs
  /// only O(n + m) memory, but a pass takes several times as long, and calls the cost from all the
  /// threads. By default the plan of a cost matrix is always stored, and any other up to 25 million
  /// pairs.
  std::optional<index_t> max_stored{};
  int threads = 0;  ///< Used from two million costs upwards; 0 is one per processor.
  progress_callback progress{};
};

namespace detail {

/// 200 MB of `double`, or 5,000 points a side.
inline constexpr index_t default_max_stored = 25'000'000;

/// Checks the options for a problem of n x m pairs.
template <class Real>
[[nodiscard]] entropic_settings<Real> read_settings(std::string_view function,
                                                    const sinkhorn_options& options, index_t n,
                                                    index_t m, bool given_as_matrix) {
  check_positive(function, "regularization", options.regularization);
  check_positive(function, "1 / regularization", 1 / options.regularization);
  check_positive(function, "tolerance", options.tolerance);
  check_positive(function, "max_iterations", options.max_iterations);
  check_non_negative(function, "max_stored", options.max_stored.value_or(0));
  check_non_negative(function, "threads", options.threads);
  const bool stored =
      n * m <= options.max_stored.value_or(given_as_matrix ? n * m : default_max_stored);
  if (stored) check_dense(function, "the plan", n, m, "set max_stored to 0");
  return {Real(options.regularization),
          Real(options.tolerance),
          options.max_iterations,
          stored,
          options.threads,
          {options.progress, "scaling", options.max_iterations}};
}

/// Normalised masses, with those below the least set to zero.
template <class Real, Masses M>
[[nodiscard]] array<Real> entropic_masses(std::string_view function, std::string_view name,
                                          const M& given) {
  vector<Real> masses;
  const Real total = read_masses(function, name, given, masses);
  masses /= total;
  return (masses.array() < least_entropic_mass<Real>()).select(0, masses.array());
}

/// Solves on grids where the cost has them, which leaves no plan, and otherwise on all the costs.
/// `p` and `q` are the `entropic_masses` of `a` and `b`.
template <class Real, Masses A, Masses B, TransportCost Cost>
[[nodiscard]] sinkhorn_result<Real> solve_entropic(const A& a, const B& b, const array<Real>& p,
                                                   const array<Real>& q, const Cost& cost,
                                                   const entropic_settings<Real>& settings) {
  if constexpr (GeometricCost<Cost, Real>) {
    const std::optional<grid_pair<Real>> grids = find_grids<Real>(cost);
    // The separable kernel adds exponents of this size, and their rounding must stay harmless.
    if (grids && grids->largest_cost() / settings.regularization * epsilon<Real>() < Real(1e-8)) {
      return grid_transport(p, q, *grids, settings);
    }
  }
  const auto feasible = [&] {
    const auto barrier = [&](index_t i, index_t j) {
      const auto value = static_cast<Real>(cost(i, j));
      return value < infinity<Real>() ? Real(0) : value;
    };
    return exact_transport(a, b, barrier, {.progress = settings.watch.inner()}).status !=
           solver_status::infeasible;
  };
  return entropic_transport<Real>(p, q, read_blocks<Real>(cost), settings, feasible);
}

}  // namespace detail

/// Entropic transport between the masses a and b, each normalised to total 1. Costs are as for
/// `exact_transport`. A pass costs O(n m), and tens of passes are usual. For a `power_cost` of
/// order 2 between grids of side s, such as the pixels of images, a pass costs O((n + m) s). The
/// plan is the only n x m storage, and `max_stored` decides whether there is one.
///
/// Throws std::invalid_argument for a negative mass, a cost that is NaN or -infinity, sizes that do
/// not agree, or a stored plan beyond `max_dense_entries`.
template <Masses A = detail::braced<>, Masses B = detail::braced<>, TransportCost Cost>
[[nodiscard]] sinkhorn_result<cost_scalar_t<Cost>> sinkhorn(const A& a, const B& b,
                                                            const Cost& cost,
                                                            const sinkhorn_options& options) {
  using Real = cost_scalar_t<Cost>;
  using Work = accumulator_t<Real>;
  constexpr std::string_view name = "sinkhorn";
  const detail::array<Work> p = detail::entropic_masses<Work>(name, "a", a);
  const detail::array<Work> q = detail::entropic_masses<Work>(name, "b", b);
  detail::check_cost_shape(name, cost, p.size(), q.size());
  const auto settings =
      detail::read_settings<Work>(name, options, p.size(), q.size(), detail::EigenDense<Cost>);
  sinkhorn_result<Work> result;
  const bool completed = settings.watch.completes([&] {
    result = detail::solve_entropic(a, b, p, q, cost, settings);
    if (settings.stored && result.plan.size() == 0 && result.status != solver_status::infeasible) {
      result.plan = detail::plan_from_potentials(result, detail::read_blocks<Work>(cost),
                                                 {options.threads, settings.watch.inner()});
    }
  });
  if (!completed) {
    const Work none = detail::not_reached<Work>();
    result = {.cost = none,
              .regularized_cost = none,
              .marginal_error = none,
              .status = solver_status::cancelled};
  }
  if constexpr (std::same_as<Real, Work>) {
    return result;
  } else {
    return {static_cast<Real>(result.cost),
            static_cast<Real>(result.regularized_cost),
            result.plan.template cast<Real>(),
            result.source_potential.template cast<Real>(),
            result.target_potential.template cast<Real>(),
            static_cast<Real>(result.marginal_error),
            result.iterations,
            result.status,
            result.source_masses.template cast<Real>(),
            result.target_masses.template cast<Real>(),
            static_cast<Real>(result.regularization)};
  }
}

/// Both are T(from, to) - T(from, from) / 2 - T(to, to) / 2, for two meanings of T.
template <RealNumber Real>
struct sinkhorn_divergence_result {
  Real divergence = 0;     ///< T is the regularised cost. This is the Sinkhorn divergence.
  Real debiased_cost = 0;  ///< T is the transport cost <P, C> alone.
  solver_status status = solver_status::unchecked;
};

/// Entropic transport at the cost |x - y|^order, corrected to vanish between equal clouds. It costs
/// one `sinkhorn`, and about a dozen passes over half the pairs within each cloud. Throws
/// std::invalid_argument if the dimensions differ, or if the order or an option is out of range.
template <RealNumber Real>
[[nodiscard]] sinkhorn_divergence_result<Real> sinkhorn_divergence(
    const point_cloud<Real>& from, const point_cloud<Real>& to, const sinkhorn_options& options,
    std::type_identity_t<Real> order = 2) {
  using Work = accumulator_t<Real>;
  constexpr std::string_view name = "sinkhorn_divergence";
  detail::check_same_dimension(name, from, to);
  const power_cost<Work> cost(from.points(), to.points(), Work(order));
  const auto settings = detail::read_settings<Work>(name, options, from.size(), to.size(), false);
  if (from.size() == to.size() && from.points() == to.points() && from.weights() == to.weights()) {
    return {.status = solver_status::converged};
  }
  const detail::array<Work> p = detail::entropic_masses<Work>(name, "from", from.weights());
  const detail::array<Work> q = detail::entropic_masses<Work>(name, "to", to.weights());
  const auto to_itself = [&](const point_cloud<Real>& cloud, const detail::array<Work>& masses) {
    auto own = detail::read_settings<Work>(name, options, cloud.size(), cloud.size(), false);
    own.watch = settings.watch;
    const matrix<Work> points = cloud.points().template cast<Work>();
    return detail::self_transport<Work>(masses, {points, points, Work(order), 1}, own);
  };

  sinkhorn_divergence_result<Work> sum{.status = solver_status::converged};
  const auto add = [&](const sinkhorn_result<Work>& term, const Work& weight) {
    sum.divergence += weight * term.regularized_cost;
    sum.debiased_cost += weight * term.cost;
    if (term.status != solver_status::converged) sum.status = term.status;
  };
  const bool completed = settings.watch.completes([&] {
    add(to_itself(from, p), Work(-0.5));
    settings.watch.begin("scaling", options.max_iterations);
    add(to_itself(to, q), Work(-0.5));
    settings.watch.begin("scaling", options.max_iterations);
    add(detail::solve_entropic(from.weights(), to.weights(), p, q, cost, settings), 1);
  });
  if (!completed) {
    return {detail::not_reached<Real>(), detail::not_reached<Real>(), solver_status::cancelled};
  }
  return {static_cast<Real>(sum.divergence), static_cast<Real>(sum.debiased_cost), sum.status};
}

}  // namespace monge
