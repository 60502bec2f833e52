// Multilevel Wasserstein means (Ho, Nguyen, Yurochkin, Bui, Huynh and Phung, 2017): clusters within
// each of m groups of points, and clusters of the groups, found together by minimising
//
//     sum_j [ W_2^2(G_j, P_j) + (pooling / m) min_i W_2^2(G_j, H_i) ].
//
// P_j is the data of group j, G_j its local measure, and H_i a global measure. All costs are
// squared and all plans exact, so that each step lowers this very objective.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/points.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/mixture/family.hpp>
#include <monge/mixture/kmeans.hpp>
#include <monge/mixture/wasserstein_kmeans.hpp>
#include <monge/transport/exact.hpp>
#include <monge/transport/point_cloud.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace monge {

struct multilevel_options {
  index_t local_atoms = 4;    ///< At most, in each G_j.
  index_t global_atoms = 6;   ///< At most, in each H_i.
  bool shared_atoms = false;  ///< All G_j put their weights on one set of `local_atoms` atoms.
  double pooling = 1;  ///< The pull of H_i on G_j. At m, it is as strong as the group's data.
  index_t starts = 6;
  double tolerance =
      1e-4;  ///< Of a round's gain, as a share of the objective and of its second term.
  index_t max_iterations = 500;
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0: one for each processor.
  progress_callback progress{};
};

template <RealNumber Real>
struct multilevel_result {
  std::vector<point_cloud<Real>> local;   ///< G_j, for each group.
  std::vector<point_cloud<Real>> global;  ///< H_i, for each cluster.
  std::vector<index_t> labels;            ///< The cluster of each group.
  accumulator_t<Real> objective;
  std::vector<accumulator_t<Real>> trace;  ///< The objective at the start and after each round.
  solver_status status = solver_status::unchecked;  ///< If `cancelled`, the lists are empty.
};

namespace detail {

/// The lower level: the groups' data and their local measures.
template <class Real>
class local_measures {
 public:
  /// Starts from k-means, in each group or on all points together.
  local_measures(const std::vector<matrix<Real>>& groups, const multilevel_options& options,
                 progress_watch watch)
      : shared_(options.shared_atoms),
        threads_(options.threads),
        watch_(std::move(watch)),
        costs_(std::ssize(groups)) {
    for (const matrix<Real>& group : groups) data_.emplace_back(group);
    measures_ = data_;
    random_engine shared_rng(options.seed);
    const point_cloud<Real> pooled =
        shared_ ? pooled_centers(data_, options.local_atoms, shared_rng, watch_) : data_[0];
    for_each_group([&](index_t j, transport_solver<Real>& solver) {
      if (shared_) {
        vector<Real> counts = vector<Real>::Zero(pooled.size());
        for (const index_t atom : nearest_centers(groups[j], pooled.points())) counts[atom] += 1;
        measures_[j] = {pooled.points(), counts};
      } else {
        random_engine rng(~options.seed, static_cast<std::uint64_t>(j));
        measures_[j] = pooled_centers(std::vector{data_[j]}, options.local_atoms, rng, watch_);
      }
      costs_[j] = squared_w2(measures_[j], data_[j], solver, watch_);
    });
  }

  [[nodiscard]] const std::vector<point_cloud<Real>>& measures() const { return measures_; }
  [[nodiscard]] accumulator_t<Real> cost() const {
    return costs_.template cast<accumulator_t<Real>>().sum();
  }

  /// Lowers W_2^2(G_j, P_j) + pull W_2^2(G_j, H) for each group and its centre H: first the best
  /// weights for the atoms as they are, then each atom to the mean of the mass coupled to it.
  void update(const wasserstein_kmeans<Real>& upper, Real pull) {
    std::vector<flow> flows(data_.size());
    for_each_group([&](index_t j, transport_solver<Real>& solver) {
      flows[j] =
          route(data_[j], measures_[j].points(), upper.centers()[upper.labels()[j]], pull, solver);
    });
    flow all = flows[0];
    for (std::size_t j = 1; shared_ && j < flows.size(); ++j) {
      all.masses += flows[j].masses;
      all.shifts += flows[j].shifts;
    }
    for_each_group([&](index_t j, transport_solver<Real>& solver) {
      const flow& moving = shared_ ? all : flows[j];
      matrix<Real> atoms = measures_[j].points();
      for (index_t s = 0; s < atoms.rows(); ++s) {
        if (moving.masses[s] > 0) atoms.row(s) += moving.shifts.row(s) / moving.masses[s];
      }
      measures_[j] = {atoms, flows[j].masses};
      costs_[j] = squared_w2(measures_[j], data_[j], solver, watch_);
    });
  }

 private:
  /// The mass through each atom, and that mass times the way to the atom's best place.
  struct flow {
    vector<Real> masses;
    matrix<Real> shifts;
  };

  /// Glued together, the two plans lead from a point x through an atom s to an atom y of the
  /// centre. With free weights each pair takes its cheapest s, so the best weights come from one
  /// transport problem with the cost min_s |x - s|^2 + pull |s - y|^2.
  flow route(const point_cloud<Real>& data, const matrix<Real>& atoms,
             const point_cloud<Real>& center, Real pull, transport_solver<Real>& solver) const {
    matrix<Real> inward(data.size(), atoms.rows());
    matrix<Real> outward(center.size(), atoms.rows());
    matrix<Real> costs = matrix<Real>::Constant(data.size(), center.size(), infinity<Real>());
    for (index_t s = 0; s < atoms.rows(); ++s) {
      squared_distances(atoms, s, data.points(), 0, std::span(&inward(0, s), data.size()));
      squared_distances(atoms, s, center.points(), 0, std::span(&outward(0, s), center.size()));
      outward.col(s) *= pull;
      for (index_t y = 0; y < center.size(); ++y) {
        costs.col(y).array() = costs.col(y).array().min(inward.col(s).array() + outward(y, s));
      }
    }
    flow through{vector<Real>::Zero(atoms.rows()), matrix<Real>::Zero(atoms.rows(), atoms.cols())};
    for (const auto& entry :
         solver.solve(data.weights(), center.weights(), costs, {.progress = watch_.inner()}).plan) {
      index_t s = 0;
      (inward.row(entry.source) + outward.row(entry.target)).minCoeff(&s);
      through.masses[s] += entry.mass;
      through.shifts.row(s) += entry.mass / (1 + pull) *
                               (data.points().row(entry.source) - atoms.row(s) +
                                pull * (center.points().row(entry.target) - atoms.row(s)));
    }
    return through;
  }

  template <class Body>
  void for_each_group(Body body) const {
    std::vector<transport_solver<Real>> solvers(worker_count(costs_.size(), threads_));
    parallel_for(costs_.size(), threads_, [&](index_t j, int worker) { body(j, solvers[worker]); });
  }

  bool shared_;
  int threads_;
  progress_watch watch_;
  std::vector<point_cloud<Real>> data_;
  std::vector<point_cloud<Real>> measures_;
  vector<Real> costs_;
};

template <class Real>
[[nodiscard]] multilevel_result<Real> run_multilevel(const std::vector<matrix<Real>>& groups,
                                                     index_t clusters,
                                                     const multilevel_options& options,
                                                     const progress_watch& watch) {
  constexpr std::string_view function = "multilevel_means";
  check_positive(function, "clusters", clusters);
  if (clusters > std::ssize(groups)) {
    reject(function, "clusters is ", clusters, ", more than the ", groups.size(), " groups");
  }
  check_positive(function, "local_atoms", options.local_atoms);
  check_positive(function, "global_atoms", options.global_atoms);
  check_between(function, "pooling", options.pooling, 1e-12, 1e12);
  check_positive(function, "starts", options.starts);
  check_non_negative(function, "tolerance", options.tolerance);
  check_non_negative(function, "max_iterations", options.max_iterations);

  index_t all = 0, largest = 0;
  for (const matrix<Real>& group : groups) {
    all += group.rows();
    largest = std::max(largest, group.rows());
  }
  const index_t local = std::min(options.local_atoms, options.shared_atoms ? all : largest);
  const index_t global = std::min(options.global_atoms, all);
  check_dense(function, "the largest group, with local_atoms and global_atoms,", largest,
              local + global);
  check_dense(function, "local_atoms and global_atoms", local, global);

  local_measures<Real> lower(groups, options, watch);
  std::optional<wasserstein_kmeans<Real>> best;
  for (index_t start = 0; start < options.starts; ++start) {
    wasserstein_kmeans<Real> trial(lower.measures(), clusters, options.global_atoms, start,
                                   options.seed, options.threads, watch);
    for (int round = 0; round < 2; ++round) {
      trial.move_centers(lower.measures(), false);
      trial.assign(lower.measures());
    }
    if (!best || trial.cost() < best->cost()) best = std::move(trial);
    watch.advance();
  }

  wasserstein_kmeans<Real>& upper = *best;
  const Real pull = Real(options.pooling) / Real(groups.size());
  std::vector<accumulator_t<Real>> trace{lower.cost() + pull * upper.cost()};
  solver_status status = solver_status::iteration_limit;
  watch.begin("clustering", options.max_iterations);
  while (status != solver_status::converged && std::ssize(trace) <= options.max_iterations) {
    const accumulator_t<Real> upper_before = upper.cost();
    lower.update(upper, pull);
    upper.move_centers(lower.measures(), true);
    upper.assign(lower.measures());
    const accumulator_t<Real> objective = lower.cost() + pull * upper.cost();
    // The second term is about 1 / m of the whole, so it is watched on its own as well.
    const auto tolerance = std::max<accumulator_t<Real>>(options.tolerance, 16 * epsilon<Real>());
    if (trace.back() - objective <= tolerance * objective &&
        upper_before - upper.cost() <= tolerance * upper.cost()) {
      status = solver_status::converged;
    }
    trace.push_back(objective);
    watch.advance();
  }
  return {lower.measures(), upper.centers(),  upper.labels(),
          trace.back(),     std::move(trace), status};
}

}  // namespace detail

/// Clusters a range of samples into `clusters` clusters. A measure has fewer atoms than allowed if
/// it has fewer distinct points to cover, and a cluster is empty only if the groups are too alike
/// to fill it. A round solves O(m clusters) small transport problems. Throws std::invalid_argument
/// for an empty group, groups of different dimensions, more clusters than groups, or if the points
/// of a group times the atoms pass `max_dense_entries`.
template <RealNumber Real = double, ObservationGroups Groups>
[[nodiscard]] multilevel_result<Real> multilevel_means(const Groups& groups, index_t clusters,
                                                       const multilevel_options& options = {}) {
  const auto read = [](std::string_view name, const auto& group) {
    return detail::to_points<Real>(name, group);
  };
  const std::vector<matrix<Real>> samples =
      detail::to_group_list<Real>("multilevel_means", groups, read);
  const detail::progress_watch watch(options.progress, "trying starts", options.starts);
  multilevel_result<Real> result{
      {}, {}, {}, detail::not_reached<accumulator_t<Real>>(), {}, solver_status::cancelled};
  static_cast<void>(
      watch.completes([&] { result = detail::run_multilevel(samples, clusters, options, watch); }));
  return result;
}

}  // namespace monge
