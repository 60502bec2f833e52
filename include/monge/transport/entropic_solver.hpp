// The three ways in which an entropic problem is solved: for any cost, between grids, and from a
// cloud to itself.
#pragma once

#include <monge/core/random.hpp>
#include <monge/transport/affinity.hpp>
#include <monge/transport/entropic_plan.hpp>
#include <monge/transport/grid_affinity.hpp>
#include <monge/transport/scaling.hpp>
#include <monge/transport/self_affinity.hpp>

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

namespace monge::detail {

template <class Real>
struct entropic_settings {
  Real regularization, tolerance;
  index_t max_iterations;
  bool stored;  ///< Whether affinities are kept between passes.
  int threads;
  progress_watch watch;
};

/// Smaller masses would not register against the affinities. It is 5e-79 for `double`.
template <class Real>
[[nodiscard]] Real least_entropic_mass() {
  using std::exp;
  return exp(-affinity_depth<Real>() / 2);
}

/// Gives each point without mass the soft minimum of cost less the other side's potential, which is
/// its potential's limit as the mass vanishes. It gets zero if all its pairs are forbidden.
template <class Real>
void extend_soft_potential(const block_reader<Real>& read, side other, const array<Real>& mass,
                           array<Real>& potential, const array<Real>& other_mass,
                           const array<Real>& other_potential, const Real& regularization) {
  if (mass.minCoeff() > 0) return;
  const array<Real> logarithms = other_mass.log();
  array<Real> values(other_mass.size());
  for (index_t k = 0; k < mass.size(); ++k) {
    if (mass[k] > 0) continue;
    read(other, 0, k, matrix<Real>::Map(values.data(), values.size(), 1));
    values = logarithms + (other_potential - values) / regularization;
    potential[k] = -regularization * log_sum_exp(values);
    if (!is_finite(potential[k])) potential[k] = 0;
  }
}

/// Completes `result` with the masses and their potentials.
template <class Real>
void set_potentials(sinkhorn_result<Real>& result, const array<Real>& a, const array<Real>& f,
                    const array<Real>& b, const array<Real>& g) {
  const Real center = (b * g).sum();
  result.regularized_cost = (a * f).sum() + center;
  result.source_potential = f + center;
  result.target_potential = g - center;
  result.source_masses = a;
  result.target_masses = b;
}

template <class Real, Affinities<Real> K>
[[nodiscard]] sinkhorn_result<Real> run_scaling(matrix_scaling<Real>& scaling, K& affinities,
                                                const entropic_settings<Real>& settings) {
  const solver_status status = scaling.solve(affinities, settings.regularization,
                                             settings.tolerance, settings.max_iterations);
  return {.marginal_error = scaling.marginal_error(),
          .iterations = scaling.sweeps(),
          .status = status,
          .regularization = settings.regularization};
}

/// Scales the sources against a sample of the targets. That problem has nearly the same potential
/// and curvature, so it saves about a third of the sweeps, for the price of half of one.
template <class Real>
void rehearse_on_sample(matrix_scaling<Real>& scaling, const block_reader<Real>& read,
                        index_t sources, const array<Real>& b,
                        const entropic_settings<Real>& settings) {
  constexpr index_t least_size = 128, thinning = 32, most_sweeps = 100;
  if (sources <= narrow_size || b.size() < 8 * least_size) return;
  // One target is drawn from each of these equal shares of the mass.
  std::vector<index_t> chosen(std::max(least_size, b.size() / thinning));
  const Real share = 1 / Real(chosen.size());
  random_engine rng;
  index_t j = 0;
  Real through = b[0];
  for (std::size_t k = 0; k < chosen.size(); ++k) {
    const Real level = (Real(k) + Real(draw_uniform(rng))) * share;
    while (through < level && j + 1 < b.size()) through += b[++j];
    chosen[k] = j;
  }
  const auto read_sample = [&](side down, index_t row, index_t column, block_ref<Real> out) {
    for (index_t q = 0; q < out.cols(); ++q) read(down, row, chosen[column + q], out.col(q));
  };
  const progress_callback polling = settings.watch.inner();
  affinity_matrix<Real> sample(read_sample, side::sources, sources,
                               array<Real>::Constant(std::ssize(chosen), share), false,
                               settings.threads, {polling, "rehearsing", most_sweeps});
  scaling.solve(sample, settings.regularization, Real(1e-5), most_sweeps);
}

/// For any cost. `feasible()` is called only if some pair is forbidden.
template <class Real>
[[nodiscard]] sinkhorn_result<Real> entropic_transport(array<Real> a, array<Real> b,
                                                       const block_reader<Real>& read,
                                                       const entropic_settings<Real>& settings,
                                                       const std::function<bool()>& feasible) {
  // The ascent works on the rows, so a few targets take the place of many sources.
  const bool flipped = b.size() <= narrow_size && a.size() > b.size();
  const side rows = flipped ? side::targets : side::sources;
  if (flipped) a.swap(b);
  affinity_matrix<Real> affinity(read, rows, a.size(), std::move(b), settings.stored,
                                 settings.threads, settings.watch);
  bool forbids = false;
  array<Real> f = affinity.row_minima(forbids);
  if (forbids && !feasible()) {
    return {.cost = infinity<Real>(),
            .regularized_cost = infinity<Real>(),
            .marginal_error = 2,
            .status = solver_status::infeasible};
  }
  // Points that can go nowhere passed that test only because their mass is below rounding.
  a = (f < infinity<Real>()).select(a, 0);
  f = (a > 0).select(f, -infinity<Real>());
  if (forbids) affinity.close_unreachable(f);
  b = affinity.column_masses();

  matrix_scaling<Real> scaling(a, std::move(f));
  if (!settings.stored && !forbids) rehearse_on_sample(scaling, read, a.size(), b, settings);
  sinkhorn_result<Real> result = run_scaling(scaling, affinity, settings);
  result.cost = affinity.finish(scaling.row_scaling(), scaling.column_scaling());
  result.plan = affinity.take_plan();

  f = (a > 0).select(scaling.row_potential(), 0);
  array<Real> g = affinity.offsets() + scaling.column_shift();
  g = (b > 0).select(g, 0);
  extend_soft_potential(read, opposite(rows), a, f, b, g, settings.regularization);
  extend_soft_potential<Real>(read, rows, b, g, a.max(least_entropic_mass<Real>()), f,
                              settings.regularization);
  flipped ? set_potentials(result, b, g, a, f) : set_potentials(result, a, f, b, g);
  return result;
}

/// Between grids. The result holds no plan.
template <class Real>
[[nodiscard]] sinkhorn_result<Real> grid_transport(const array<Real>& a, const array<Real>& b,
                                                   const grid_pair<Real>& grids,
                                                   const entropic_settings<Real>& settings) {
  const Real& scale = settings.regularization;
  const log_kernel<Real> to_sources = grids.to_sources(scale);
  const auto soft_minimum = [&](const array<Real>& g) -> array<Real> {
    return -scale * to_sources(b.log() + g / scale);
  };
  grid_affinity<Real> affinity(grids, b, settings.watch);
  matrix_scaling<Real> scaling(
      a, (a > 0).select(soft_minimum(array<Real>::Zero(b.size())), -infinity<Real>()));
  sinkhorn_result<Real> result = run_scaling(scaling, affinity, settings);
  const array<Real> g = affinity.offsets() + scaling.column_shift();
  const array<Real> f = (a > 0).select(scaling.row_potential(), soft_minimum(g));
  result.cost = grids.transport_cost(a.log() + f / scale, b.log() + g / scale, scale);
  set_potentials(result, a, f, b, g);
  return result;
}

/// From a cloud to itself. The result holds only the two costs, and the evidence of convergence.
template <class Real>
[[nodiscard]] sinkhorn_result<Real> self_transport(const array<Real>& a, cloud_geometry<Real> cloud,
                                                   const entropic_settings<Real>& settings) {
  self_affinity<Real> affinity(std::move(cloud), settings.regularization, settings.stored,
                               settings.threads, settings.watch);
  matrix_scaling<Real> scaling(a, array<Real>::Zero(a.size()));
  sinkhorn_result<Real> result = run_scaling(scaling, affinity, settings);
  const array<Real> f = scaling.row_potential() + scaling.column_shift()[0];
  result.regularized_cost = 2 * (a * f).sum();
  result.cost = affinity.transport_cost(a * (f / settings.regularization).exp());
  return result;
}

}  // namespace monge::detail
