// Posterior draws of a mixing measure, and their summary in Wasserstein distance. Nothing here
// follows an atom from one draw to the next, so label switching has no effect.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/random.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/diagnostics/convergence.hpp>
#include <monge/mixture/distance.hpp>
#include <monge/mixture/kmeans.hpp>
#include <monge/mixture/mixing_measure.hpp>
#include <monge/transport/barycenter.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

namespace monge {

/// Each list has one entry a draw, chain after chain.
template <MixtureFamily Family>
struct mixture_posterior {
  std::vector<mixing_measure<Family>> draws{};  ///< Of G; in a hierarchy, the base measure.
  /// In a hierarchy, the weights that the groups (columns) give to G's atoms. See `group_draws`.
  std::vector<matrix<double>> group_weights{};
  std::vector<index_t> clusters{};  ///< The number of atoms that hold a point.
  std::vector<double> log_likelihood{};
  std::vector<double> concentration{};
  std::vector<double> group_concentration{};  ///< In a hierarchy.
  index_t chains = 0;
  index_t thinning = 1;  ///< Sweeps between draws.
  /// Of the log-likelihood, W_1 to one of the draws, and the concentrations, in that order.
  convergence_report convergence{};
};

/// The draws of one group's own mixing measure Q_j in a hierarchy.
template <MixtureFamily Family>
[[nodiscard]] std::vector<mixing_measure<Family>> group_draws(
    const mixture_posterior<Family>& posterior, index_t group) {
  if (posterior.group_weights.empty()) detail::reject("group_draws", "posterior has no groups");
  detail::check_between("group_draws", "group", group, 0, posterior.group_weights[0].cols() - 1);
  std::vector<mixing_measure<Family>> draws;
  draws.reserve(posterior.draws.size());
  for (std::size_t s = 0; s < posterior.draws.size(); ++s) {
    draws.emplace_back(posterior.draws[s].family(), posterior.draws[s].atoms(),
                       vector<double>(posterior.group_weights[s].col(group)));
  }
  return draws;
}

/// W_r from each draw to `reference`. Against a known truth, this shows posterior contraction.
template <MixtureFamily Family>
[[nodiscard]] vector<scalar_t<Family>> distances_to(
    const std::vector<mixing_measure<Family>>& draws, const mixing_measure<Family>& reference,
    scalar_t<Family> order = 2, int threads = 0) {
  using Real = scalar_t<Family>;
  const point_cloud<Real> target = to_point_cloud(reference);
  vector<Real> distances(std::ssize(draws));
  std::vector<transport_solver<Real>> solvers(worker_count(distances.size(), threads));
  parallel_for(distances.size(), threads, [&](index_t s, int worker) {
    distances[s] = wasserstein_distance(to_point_cloud(draws[s]), target, order, solvers[worker]);
  });
  return distances;
}

struct mixture_summary_options {
  double level = 0.95;  ///< The probability of the credible ball.
  double order = 2;     ///< Of the distance in which the ball is measured.
  int threads = 0;
};

template <MixtureFamily Family>
struct mixture_summary {
  mixing_measure<Family> center;       ///< A W_2 barycentre of the draws, heaviest atom first.
  scalar_t<Family> radius;             ///< Of the smallest credible ball around the centre.
  vector<scalar_t<Family>> distances;  ///< From each draw to the centre.
  solver_status status;                ///< Of the search for the barycentre.
};

/// The measure with at most `atoms` atoms that minimises the mean of W_2^2 to the draws (to 200 of
/// them, evenly spaced), and a credible ball around it. It is the Bayes estimate under that loss.
template <MixtureFamily Family>
[[nodiscard]] mixture_summary<Family> summarize(const std::vector<mixing_measure<Family>>& draws,
                                                index_t atoms,
                                                const mixture_summary_options& options = {}) {
  using Real = scalar_t<Family>;
  if (draws.empty()) detail::reject("summarize", "draws is empty");
  detail::check_positive("summarize", "atoms", atoms);
  detail::check_fraction("summarize", "level", options.level);
  detail::check_order("summarize", options.order);
  const Family& family = draws.front().family();
  std::vector<point_cloud<Real>> clouds;
  const std::size_t used = std::min<std::size_t>(draws.size(), 200);
  for (std::size_t s = 0; s < used; ++s) {
    clouds.push_back(to_point_cloud(draws[s * draws.size() / used]));
    detail::check_same_dimension("summarize", clouds.front(), clouds.back());
  }
  random_engine rng;
  const auto found =
      free_support_barycenter(clouds, detail::pooled_centers(clouds, atoms, rng),
                              {.free_masses = true, .tolerance = 1e-4, .threads = options.threads});

  const vector<Real> negated = -found.barycenter.weights();
  std::vector<atom_t<Family>> center_atoms;
  std::vector<Real> weights;
  for (const index_t j : sorted_order(detail::as_span(negated))) {
    if (negated[j] == 0) break;
    center_atoms.push_back(family.atom_at(found.barycenter.points().row(j).transpose()));
    weights.push_back(-negated[j]);
  }
  mixing_measure<Family> center(family, std::move(center_atoms), weights);
  vector<Real> distances = distances_to(draws, center, Real(options.order), options.threads);
  vector<Real> sorted = distances;
  sort_values(detail::as_span(sorted));
  const auto inside =
      static_cast<index_t>(std::ceil(options.level * static_cast<double>(sorted.size())));
  return {std::move(center), sorted[inside - 1], std::move(distances), found.status};
}

/// The same for G, with as many atoms as the median number of clusters.
template <MixtureFamily Family>
[[nodiscard]] mixture_summary<Family> summarize(const mixture_posterior<Family>& posterior,
                                                const mixture_summary_options& options = {}) {
  if (posterior.clusters.empty()) detail::reject("summarize", "posterior has no draws");
  std::vector<index_t> clusters = posterior.clusters;
  const auto middle = clusters.begin() + std::ssize(clusters) / 2;
  std::nth_element(clusters.begin(), middle, clusters.end());
  return summarize(posterior.draws, *middle, options);
}

}  // namespace monge
