// Entropic transport, and the Sinkhorn divergence.
#pragma once

#include <monge/transport/exact.hpp>
#include <monge/transport/point_cloud.hpp>
#include <monge/transport/scaling.hpp>

#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

namespace monge {

struct sinkhorn_options {
  double regularization = 0;  ///< epsilon, in the units of the cost. It must be given.
  double tolerance = 1e-9;    ///< The marginal error at which to stop.
  index_t max_iterations = 50000;
  int threads = 0;  ///< Used from two million costs upwards; 0 is one per processor.
  progress_callback progress{};
};

/// The coupling that minimises <P, C> + epsilon KL(P | a x b). It has the form
/// P_ij = a_i b_j exp((f_i + g_j - C_ij) / epsilon).
template <RealNumber Real>
struct sinkhorn_result {
  Real cost = 0;                    ///< <P, C>; +infinity if the problem is infeasible.
  Real regularized_cost = 0;        ///< <P, C> + epsilon KL(P | a x b), which is a.f + b.g.
  matrix<Real> plan{};              ///< P.
  vector<Real> source_potential{};  ///< f.
  vector<Real> target_potential{};  ///< g, with b.g = 0.
  Real marginal_error = 0;          ///< L1 distance of the plan's marginals from a and b.
  index_t iterations = 0;           ///< Passes over the affinities.
  solver_status status = solver_status::unchecked;
};

namespace detail {

/// Smaller masses would not register against the affinities. It is 5e-79 for `double`.
template <class Real>
[[nodiscard]] Real least_entropic_mass() {
  using std::exp;
  return exp(-affinity_depth<Real>() / 2);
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

/// Gives each point without mass the soft minimum of cost less the other side's potential, which is
/// its potential's limit as the mass vanishes. It gets zero if all its pairs are forbidden.
template <class Real>
void extend_soft_potential(const line_reader<Real>& read, const array<Real>& mass,
                           array<Real>& potential, const array<Real>& other_mass,
                           const array<Real>& other_potential, const Real& regularization) {
  if (mass.minCoeff() > 0) return;
  std::vector<int> all(other_mass.size());
  std::iota(all.begin(), all.end(), 0);
  const array<Real> logarithms = other_mass.log();
  array<Real> values(other_mass.size());
  for (index_t k = 0; k < mass.size(); ++k) {
    if (mass[k] > 0) continue;
    const Real* costs = read(k, all, values.data());
    values =
        logarithms + (other_potential - array<Real>::Map(costs, values.size())) / regularization;
    potential[k] = -regularization * log_sum_exp(values);
    if (!is_finite(potential[k])) potential[k] = 0;
  }
}

/// Works on the problem or on its transpose, whichever has the columns that are quick to read.
/// `feasible()` is called only if some pair is forbidden.
template <class Real>
[[nodiscard]] sinkhorn_result<Real> entropic_transport(array<Real> a, array<Real> b,
                                                       const cost_view<Real>& view,
                                                       const sinkhorn_options& options,
                                                       const progress_watch& watch,
                                                       const std::function<bool()>& feasible) {
  const bool flipped = view.layout == cost_layout::by_rows;
  if (flipped) a.swap(b);
  const line_reader<Real>& columns = flipped ? view.row : view.column;
  const line_reader<Real>& rows = flipped ? view.column : view.row;
  affinity_matrix<Real> affinity(columns, a.size(), b, options.threads, watch);

  array<Real> f = array<Real>::Constant(a.size(), infinity<Real>());
  bool forbids = false;
  for (index_t j = 0; j < b.size(); ++j) {
    const Eigen::Map<const array<Real>> costs = affinity.costs(j);
    if (!is_finite(costs.sum())) {
      const index_t i = find_invalid_cost(costs.data(), costs.size());
      if (i >= 0) reject_cost("sinkhorn", flipped ? j : i, flipped ? i : j, costs[i]);
      forbids = true;
    }
    if (b[j] > 0) f = f.min(costs);
  }
  if (forbids && !feasible()) {
    return {.cost = infinity<Real>(),
            .regularized_cost = infinity<Real>(),
            .marginal_error = 2,
            .status = solver_status::infeasible};
  }
  // Points that can go nowhere passed that test only because their mass is below rounding.
  a = (f < infinity<Real>()).select(a, 0);
  f = (a > 0).select(f, -infinity<Real>());
  for (index_t j = 0; forbids && j < b.size(); ++j) {
    if ((affinity.costs(j) - f).minCoeff() == infinity<Real>()) b[j] = 0;
  }

  const Real regularization(options.regularization);
  matrix_scaling<Real> scaling(affinity, a, b, std::move(f));
  sinkhorn_result<Real> result;
  result.status = scaling.solve(regularization, Real(options.tolerance), options.max_iterations);
  result.iterations = scaling.sweeps();
  result.marginal_error = scaling.marginal_error();
  result.plan.swap(affinity.entries());
  const array<Real> u = scaling.row_scaling(), v = scaling.column_scaling();
  for (index_t j = 0; j < b.size(); ++j) {
    if (b[j] == 0) continue;
    result.plan.col(j).array() *= u * v[j];
    result.cost +=
        (result.plan.col(j).array() * affinity.costs(j).min((std::numeric_limits<Real>::max)()))
            .sum();
  }

  f = (a > 0).select(scaling.row_potential(), 0);
  array<Real> g = (b > 0).select(scaling.column_potential(), 0);
  extend_soft_potential(rows, a, f, b, g, regularization);
  extend_soft_potential<Real>(columns, b, g, a.max(least_entropic_mass<Real>()), f, regularization);
  result.regularized_cost = (a * f).sum() + (b * g).sum();
  if (flipped) {
    result.plan.transposeInPlace();
    f.swap(g);
  }
  const Real center = ((flipped ? a : b) * g).sum();
  result.source_potential = f + center;
  result.target_potential = g - center;
  return result;
}

}  // namespace detail

/// Entropic transport between the masses a and b, each normalised to total 1. Costs are as for
/// `exact_transport`. The plan is the only n x m storage, but for a copy if the cost is a row-major
/// matrix that is not square.
template <Masses A = detail::braced<>, Masses B = detail::braced<>, TransportCost Cost>
[[nodiscard]] sinkhorn_result<cost_scalar_t<Cost>> sinkhorn(const A& a, const B& b,
                                                            const Cost& cost,
                                                            const sinkhorn_options& options) {
  using Real = cost_scalar_t<Cost>;
  using Work = accumulator_t<Real>;
  constexpr std::string_view name = "sinkhorn";
  detail::check_positive(name, "regularization", options.regularization);
  detail::check_positive(name, "1 / regularization", 1 / options.regularization);
  detail::check_positive(name, "tolerance", options.tolerance);
  detail::check_positive(name, "max_iterations", options.max_iterations);
  detail::check_non_negative(name, "threads", options.threads);
  const detail::array<Work> p = detail::entropic_masses<Work>(name, "a", a);
  const detail::array<Work> q = detail::entropic_masses<Work>(name, "b", b);
  sinkhorn_result<Work> result;
  const detail::progress_watch watch(options.progress, "scaling", options.max_iterations);
  const auto feasible = [&] {
    const auto barrier = [&](index_t i, index_t j) {
      const auto value = static_cast<Work>(cost(i, j));
      return value < detail::infinity<Work>() ? Work(0) : value;
    };
    return exact_transport(a, b, barrier, {.progress = watch.inner()}).status ==
           solver_status::converged;
  };
  detail::with_cost_view<Work>(
      name, cost, p.size(), q.size(), [&](const detail::cost_view<Work>& view) {
        if (watch.completes([&] {
              result = detail::entropic_transport<Work>(p, q, view, options, watch, feasible);
            })) {
          return;
        }
        result.cost = result.regularized_cost = result.marginal_error = detail::not_reached<Work>();
        result.status = solver_status::cancelled;
      });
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
            result.status};
  }
}

/// Row i is the mean of the targets under row i of the plan. A source without mass gets NaN.
template <RealNumber Real, Observations Points>
[[nodiscard]] matrix<Real> barycentric_map(const sinkhorn_result<Real>& transport,
                                           const Points& target_points) {
  constexpr std::string_view name = "barycentric_map";
  detail::check_plan(name, transport);
  const matrix<Real> targets = detail::read_points<Real>(name, "targets", target_points);
  detail::check_size(name, "targets", targets.rows(), transport.plan.cols());
  const vector<Real> sent = transport.plan.rowwise().sum();
  return detail::product(transport.plan, targets).array().colwise() / sent.array();
}

/// Both are T(from, to) - T(from, from) / 2 - T(to, to) / 2, for two meanings of T.
template <RealNumber Real>
struct sinkhorn_divergence_result {
  Real divergence = 0;     ///< T is the regularised cost. This is the Sinkhorn divergence.
  Real debiased_cost = 0;  ///< T is the transport cost <P, C> alone.
  solver_status status = solver_status::unchecked;
};

/// Entropic transport at the cost |x - y|^order, corrected to vanish between equal clouds.
template <RealNumber Real>
[[nodiscard]] sinkhorn_divergence_result<Real> sinkhorn_divergence(
    const point_cloud<Real>& from, const point_cloud<Real>& to, const sinkhorn_options& options,
    std::type_identity_t<Real> order = 2) {
  detail::check_same_dimension("sinkhorn_divergence", from, to);
  sinkhorn_divergence_result<Real> result{.status = solver_status::converged};
  const auto add = [&](const point_cloud<Real>& x, const point_cloud<Real>& y, const Real& weight) {
    if (result.status == solver_status::cancelled) return;
    const sinkhorn_result<Real> term = sinkhorn(
        x.weights(), y.weights(), power_cost<Real>(x.points(), y.points(), order), options);
    result.divergence += weight * term.regularized_cost;
    result.debiased_cost += weight * term.cost;
    if (term.status != solver_status::converged) result.status = term.status;
  };
  add(from, from, Real(-0.5));
  add(to, to, Real(-0.5));
  add(from, to, 1);
  return result;
}

}  // namespace monge
