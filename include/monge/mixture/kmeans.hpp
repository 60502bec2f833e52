// Weighted k-means, which gives the other methods their starting points.
#pragma once

#include <monge/core/points.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/mixture/family.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace monge::detail {

template <class Real>
struct partition {
  matrix<Real> centers;  ///< One a row.
  vector<Real> masses;   ///< The weight of each centre's points.
  std::vector<index_t> labels;
};

/// The nearest centre of each point.
template <class Real>
[[nodiscard]] std::vector<index_t> nearest_centers(const matrix<Real>& points,
                                                   const matrix<Real>& centers,
                                                   const progress_watch& watch = {}) {
  std::vector<index_t> labels(points.rows(), 0);
  vector<Real> distances(centers.rows());
  for (index_t i = 0; i < points.rows(); ++i) {
    if (i % mixture_block == 0) watch.poll();
    squared_distances(points, i, centers, 0, as_span(distances));
    distances.minCoeff(&labels[i]);
  }
  return labels;
}

/// Greedy k-means++: each centre is the best of a few points drawn in proportion to their squared
/// distance from the centres so far. Returns fewer than `count` if the distinct points run out.
template <class Real>
[[nodiscard]] matrix<Real> seed_centers(const matrix<Real>& points, const vector<Real>& weights,
                                        index_t count, random_engine& rng,
                                        const progress_watch& watch = {}) {
  std::vector<index_t> chosen{draw_categorical(rng, weights)};
  vector<Real> costs(points.rows());
  vector<Real> trial(points.rows());
  vector<Real> best(points.rows());
  squared_distances(points, chosen[0], points, 0, as_span(costs));
  costs.array() *= weights.array();
  const int trials = 2 + static_cast<int>(std::log(static_cast<double>(count)));
  while (std::ssize(chosen) < count && costs.sum() > 0) {
    watch.poll();
    chosen.push_back(0);
    for (int t = 0; t < trials; ++t) {
      const index_t row = draw_categorical(rng, costs);
      squared_distances(points, row, points, 0, as_span(trial));
      trial = trial.cwiseProduct(weights).cwiseMin(costs);
      if (t > 0 && trial.sum() >= best.sum()) continue;
      best.swap(trial);
      chosen.back() = row;
    }
    costs.swap(best);
  }
  return take_rows(points, chosen);
}

/// At most `count` clusters, after at most `rounds` of Lloyd's method beyond the first. A centre
/// that loses its points stays where it is, with mass zero.
template <class Real>
[[nodiscard]] partition<Real> kmeans(const matrix<Real>& points, const vector<Real>& weights,
                                     index_t count, index_t rounds, random_engine& rng,
                                     const progress_watch& watch = {}) {
  partition<Real> result{seed_centers(points, weights, count, rng, watch), {}, {}};
  for (index_t round = 0; round <= rounds; ++round) {
    std::vector<index_t> labels = nearest_centers(points, result.centers, watch);
    if (labels == result.labels) break;
    result.masses.setZero(result.centers.rows());
    matrix<Real> pulls = matrix<Real>::Zero(result.centers.rows(), points.cols());
    for (index_t i = 0; i < points.rows(); ++i) {
      result.masses[labels[i]] += weights[i];
      pulls.row(labels[i]) += weights[i] * (points.row(i) - result.centers.row(labels[i]));
    }
    result.centers.array() +=
        pulls.array().colwise() / (result.masses.array() > 0).select(result.masses.array(), 1);
    result.labels = std::move(labels);
  }
  return result;
}

/// About `size` of the points, each weighted by the inverse of its chance to be taken, so that sums
/// over them are unbiased. A third of the chances go by weight, a third by squared distance to the
/// nearest of `count` centres, and a third equally to those clusters: small, far groups are kept.
template <class Real>
[[nodiscard]] counted_points<Real> weighted_sample(const counted_points<Real>& data, index_t count,
                                                   index_t size, random_engine& rng,
                                                   const progress_watch& watch = {}) {
  const partition<Real> clusters = kmeans(data.points, data.counts, count, 0, rng, watch);
  vector<Real> costs = (data.points - take_rows(clusters.centers, clusters.labels))
                           .rowwise()
                           .squaredNorm()
                           .cwiseProduct(data.counts);
  if (costs.sum() > 0) costs /= costs.sum();
  std::vector<index_t> rows;
  std::vector<Real> counts;
  for (index_t i = 0; i < costs.size(); ++i) {
    const Real share = data.counts[i] / static_cast<Real>(data.total) + costs[i] +
                       data.counts[i] / (Real(count) * clusters.masses[clusters.labels[i]]);
    const Real chance = std::min<Real>(Real(size) * share / 3, 1);
    if (draw_uniform(rng) >= chance) continue;
    rows.push_back(i);
    counts.push_back(data.counts[i] / chance);
  }
  const vector<Real> weights = to_vector<Real>(counts);
  return {take_rows(data.points, rows), weights, weights.sum()};
}

/// A point cloud on at most `atoms` k-means centres of the points of all the clouds together.
template <class Cloud>
[[nodiscard]] Cloud pooled_centers(const std::vector<Cloud>& clouds, index_t atoms,
                                   random_engine& rng, const progress_watch& watch = {}) {
  using Real = scalar_t<Cloud>;
  index_t rows = 0;
  for (const Cloud& cloud : clouds) rows += cloud.size();
  matrix<Real> points(rows, clouds.front().dimension());
  vector<Real> weights(rows);
  for (const Cloud& cloud : clouds) {
    rows -= cloud.size();
    points.middleRows(rows, cloud.size()) = cloud.points();
    weights.segment(rows, cloud.size()) = cloud.weights();
  }
  const partition<Real> pooled = kmeans(points, weights, atoms, 20, rng, watch);
  return {pooled.centers, pooled.masses};
}

}  // namespace monge::detail
