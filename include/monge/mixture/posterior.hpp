// Posterior draws of a mixing measure, and their summary in Wasserstein distance. Nothing here
// follows an atom from one draw to the next, so label switching has no effect.
#pragma once

#include <monge/core/bands.hpp>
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
#include <monge/transport/nested.hpp>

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
  /// In a hierarchy, the weights that the groups (rows) give to G's atoms. See `group_draws`.
  std::vector<matrix<double>> group_weights{};
  std::vector<index_t> clusters{};  ///< The number of atoms that hold a point.
  std::vector<double> log_likelihood{};
  std::vector<double> concentration{};
  std::vector<double> group_concentration{};  ///< In a hierarchy.
  index_t chains = 0;
  index_t thinning = 1;  ///< Sweeps between draws.
  /// Of the log-likelihood, W_1 to one of the draws, and the concentrations, in that order.
  convergence_report convergence{};
  solver_status status = solver_status::unchecked;  ///< If `cancelled`, there are no draws.
};

/// The draws of one group's own mixing measure Q_j in a hierarchy. It copies the atoms of each
/// draw. Throws std::invalid_argument if there is no such group.
template <MixtureFamily Family>
[[nodiscard]] std::vector<mixing_measure<Family>> group_draws(
    const mixture_posterior<Family>& posterior, index_t group) {
  if (posterior.group_weights.empty()) detail::reject("group_draws", "posterior has no groups");
  detail::check_between("group_draws", "group", group, 0, posterior.group_weights[0].rows() - 1);
  std::vector<mixing_measure<Family>> draws;
  draws.reserve(posterior.draws.size());
  for (std::size_t s = 0; s < posterior.draws.size(); ++s) {
    draws.emplace_back(posterior.draws[s].family(), posterior.draws[s].atoms(),
                       vector<double>(posterior.group_weights[s].row(group)));
  }
  return draws;
}

/// W_r from each draw to `reference`. Against a known truth, this shows posterior contraction. It
/// takes one transport problem for each draw, and has the errors of `wasserstein_distance`. Throws
/// `cancelled_error` if it is cancelled.
template <MixtureFamily Family>
[[nodiscard]] vector<scalar_t<Family>> distances_to(
    const std::vector<mixing_measure<Family>>& draws, const mixing_measure<Family>& reference,
    scalar_t<Family> order = 2, const distances_options& options = {}) {
  using Real = scalar_t<Family>;
  const point_cloud<Real> target = to_point_cloud(reference);
  vector<Real> distances(std::ssize(draws));
  std::vector<transport_solver<Real>> solvers(worker_count(distances.size(), options.threads));
  const detail::progress_watch watch(options.progress, "taking distances", distances.size());
  parallel_for(distances.size(), options.threads, [&](index_t s, int worker) {
    distances[s] = wasserstein_distance(to_point_cloud(draws[s]), target, order, solvers[worker],
                                        {.progress = watch.inner()});
    watch.advance();
  });
  return distances;
}

struct density_options {
  double level = 0.95;  ///< Of the bands.
  progress_callback progress{};
};

/// The posterior mean of the mixture density at each point, which is the predictive density of a
/// new observation, with credible bands. Throws `cancelled_error` if it is cancelled. It costs
/// `log_density` for each draw and has its errors, and there must be a draw.
template <MixtureFamily Family, Observations Points>
[[nodiscard]] curve_bands<scalar_t<Family>> posterior_density(
    const std::vector<mixing_measure<Family>>& draws, const Points& observations,
    const density_options& options = {}) {
  using Real = scalar_t<Family>;
  constexpr std::string_view function = "posterior_density";
  if (draws.empty()) detail::reject(function, "draws is empty");
  detail::check_fraction(function, "level", options.level);
  const matrix<Real> points = detail::to_points(function, draws.front().family(), observations);
  const detail::progress_watch watch(options.progress, "taking densities", points.rows());
  matrix<Real> densities;  // A row for each draw, at one block of the points.
  const auto at_point = [&](index_t j) -> vector<Real> {
    if (j % detail::mixture_block == 0) {
      const matrix<Real> block =
          points.middleRows(j, std::min(detail::mixture_block, points.rows() - j));
      densities.resize(std::ssize(draws), block.rows());
      for (index_t s = 0; s < densities.rows(); ++s) {
        watch.poll();
        densities.row(s) = log_density(draws[s], block).unaryExpr([](const Real& x) -> Real {
          using std::exp;
          return exp(x);  // Eigen's own never reaches 0.
        });
      }
    }
    watch.advance();
    return densities.col(j % detail::mixture_block);
  };
  return central_bands<Real>(points.rows(), at_point, options.level);
}

/// The same for the draws of G.
template <MixtureFamily Family, Observations Points>
[[nodiscard]] curve_bands<scalar_t<Family>> posterior_density(
    const mixture_posterior<Family>& posterior, const Points& observations,
    const density_options& options = {}) {
  return posterior_density(posterior.draws, observations, options);
}

struct mixture_summary_options {
  double level = 0.95;  ///< The probability of the credible ball.
  double order = 2;     ///< Of the distance in which the ball is measured.
  int threads = 0;
  progress_callback progress{};
};

template <MixtureFamily Family>
struct mixture_summary {
  mixing_measure<Family> center;       ///< A W_2 barycentre of the draws, heaviest atom first.
  scalar_t<Family> radius;             ///< Of the credible ball around the centre.
  vector<scalar_t<Family>> distances;  ///< From each draw to the centre.
  solver_status status = solver_status::unchecked;  ///< Of the search for the barycentre.
};

namespace detail {

/// The bound below which a new draw falls with probability `level`: one end of a central interval.
template <class Real>
[[nodiscard]] Real upper_bound_of(const vector<Real>& draws, double level) {
  const interval<Real> ends = central_interval(draws, std::abs(2 * level - 1));
  return level < 0.5 ? ends.lower : ends.upper;
}

/// The measure on the cloud's points of positive weight, heaviest first.
template <MixtureFamily Family>
[[nodiscard]] mixing_measure<Family> from_point_cloud(const Family& family,
                                                      const point_cloud<scalar_t<Family>>& cloud) {
  const vector<scalar_t<Family>> negated = -cloud.weights();
  std::vector<index_t> order = sorted_order(as_span(negated));
  order.resize((negated.array() < 0).count());
  std::vector<atom_t<Family>> atoms;
  atoms.reserve(order.size());
  for (const index_t j : order) atoms.push_back(family.atom_at(cloud.points().row(j).transpose()));
  return {family, std::move(atoms), take_rows(cloud.weights(), order)};
}

}  // namespace detail

/// The measure with at most `atoms` atoms that minimises the mean of W_2^2 to the draws (to 200 of
/// them, evenly spaced), and a credible ball around it. It is the Bayes estimate under that loss.
/// Its mixture is no estimate of the density: for that, use `posterior_density`. It costs one
/// `free_support_barycenter` and `distances_to`. Throws std::invalid_argument if there is no draw,
/// or if `atoms` or an option is out of range.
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
  const detail::progress_watch watch(options.progress, "summarizing", 2);
  mixture_summary<Family> summary{
      draws.front(), detail::not_reached<Real>(), {}, solver_status::cancelled};
  static_cast<void>(watch.completes([&] {
    random_engine rng;
    const auto found =
        free_support_barycenter(clouds, detail::pooled_centers(clouds, atoms, rng, watch),
                                {.free_masses = true,
                                 .tolerance = 1e-4,
                                 .threads = options.threads,
                                 .progress = watch.inner()});
    watch.advance();
    const mixing_measure<Family> center = detail::from_point_cloud(family, found.barycenter);
    const vector<Real> distances =
        distances_to(draws, center, Real(options.order), {options.threads, watch.inner()});
    watch.advance();
    summary = {center, detail::upper_bound_of(distances, options.level), distances, found.status};
  }));
  return summary;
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
