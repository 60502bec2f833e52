// Distances among many measures, and between measures of measures.
#pragma once

#include <monge/core/parallel.hpp>
#include <monge/measure.hpp>
#include <monge/transport/point_cloud.hpp>

#include <ranges>
#include <vector>

namespace monge {

/// An indexable collection of point clouds, or of measures on the line.
template <class R>
concept Measures = PointClouds<R> || MeasureRange<R>;

/// For calls that take many distances. They return bare numbers, so they throw `cancelled_error`
/// if they are cancelled.
struct distances_options {
  int threads = 0;  ///< 0 is one per processor.
  progress_callback progress{};
};

namespace detail {

/// Fills the matrix of distances, or only the part below its diagonal.
template <class Real, class First, class Second>
[[nodiscard]] matrix<Real> distance_table(const First& first, const Second& second,
                                          const Real& order, const distances_options& options,
                                          bool lower_only) {
  check_order("pairwise_distances", order);
  // Mirroring the table, or transporting on it, takes a second one.
  check_dense("pairwise_distances", "the measures", std::ssize(first), std::ssize(second), {},
              max_dense_entries / 2);
  matrix<Real> distances = matrix<Real>::Zero(std::ssize(first), std::ssize(second));
  std::vector<transport_solver<Real>> solvers(worker_count(distances.size(), options.threads));
  const progress_watch watch(options.progress, "taking distances", distances.size());
  parallel_for(distances.size(), options.threads, [&](index_t task, int worker) {
    const index_t i = task % distances.rows(), j = task / distances.rows();
    watch.advance();
    if (lower_only && i <= j) return;
    if constexpr (PointClouds<First>) {
      distances(i, j) = wasserstein_distance(first[i], second[j], order, solvers[worker],
                                             {.progress = watch.inner()});
    } else {
      distances(i, j) = wasserstein_distance(first[i], second[j], order);
    }
  });
  return distances;
}

}  // namespace detail

/// W_r from each of `first` (rows) to each of `second`. Each pair takes one transport problem, or
/// one merge on the line. Throws std::invalid_argument for an order below 1, clouds of different
/// dimensions, or more than 250 million pairs.
template <Measures First, Measures Second, RealNumber Real = detail::measures_scalar_t<First>>
[[nodiscard]] matrix<Real> pairwise_distances(const First& first, const Second& second,
                                              std::type_identity_t<Real> order = 2,
                                              const distances_options& options = {}) {
  return detail::distance_table<Real>(first, second, order, options, false);
}

/// The symmetric matrix of W_r among `measures`. It takes half the work, and has the same errors.
template <Measures All, RealNumber Real = detail::measures_scalar_t<All>>
[[nodiscard]] matrix<Real> pairwise_distances(const All& measures,
                                              std::type_identity_t<Real> order = 2,
                                              const distances_options& options = {}) {
  const matrix<Real> lower = detail::distance_table<Real>(measures, measures, order, options, true);
  return lower + lower.transpose();
}

/// W_r between two laws on measures, with W_r itself as the ground distance (Nguyen 2016). It is at
/// least W_r between the two mean measures. It costs `pairwise_distances`, whose errors it shares,
/// and one more transport problem.
template <Measures First, Masses A, Measures Second, Masses B,
          RealNumber Real = detail::measures_scalar_t<First>>
[[nodiscard]] Real nested_wasserstein_distance(const First& first, const A& first_weights,
                                               const Second& second, const B& second_weights,
                                               std::type_identity_t<Real> order = 2,
                                               const distances_options& options = {}) {
  constexpr std::string_view name = "nested_wasserstein_distance";
  vector<Real> a, b;
  detail::read_masses(name, "first_weights", first_weights, a);
  detail::read_masses(name, "second_weights", second_weights, b);
  detail::check_size(name, "first_weights", a.size(), std::ssize(first));
  detail::check_size(name, "second_weights", b.size(), std::ssize(second));
  detail::check_order(name, order);
  const matrix<Real> inner = pairwise_distances(first, second, order, options);
  detail::check_all_finite(name, "the inner distance", inner);
  return detail::distance_on_ground<Real>(a, b, inner, order,
                                          {options.progress, "transporting", 1});
}

/// The same with equal weights.
template <Measures First, Measures Second, RealNumber Real = detail::measures_scalar_t<First>>
[[nodiscard]] Real nested_wasserstein_distance(const First& first, const Second& second,
                                               std::type_identity_t<Real> order = 2,
                                               const distances_options& options = {}) {
  return nested_wasserstein_distance(first, vector<Real>::Ones(std::ssize(first)), second,
                                     vector<Real>::Ones(std::ssize(second)), order, options);
}

}  // namespace monge
