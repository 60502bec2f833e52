// Pairs of point clouds, checked and in scaled coordinates.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/points.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/wasserstein_loss.hpp>
#include <monge/measure/empirical.hpp>
#include <monge/measure/far_values.hpp>
#include <monge/multivariate/limits.hpp>
#include <monge/multivariate/options.hpp>
#include <monge/multivariate/scaling.hpp>
#include <monge/transport/gaussian.hpp>
#include <monge/transport/point_cloud.hpp>

#include <cmath>
#include <string_view>
#include <vector>

namespace monge::detail {

/// One side of the pairs.
template <class Real>
struct cloud_side {
  std::vector<point_cloud<Real>> clouds;  ///< Scaled, and without points of weight zero.
  cloud_scaling<Real> scaling;
  gaussian<Real> pooled;  ///< The moments of all the scaled points.
  vector<Real> ranges;    ///< Of each scaled coordinate.
  matrix<Real> limits;    ///< The `piled_limits`, in the data's units.

  /// `given` are in the data's units, and `shares` total 1.
  cloud_side(std::string_view name, std::vector<point_cloud<Real>> given,
             const vector<Real>& shares, scaling_kind kind)
      : clouds(std::move(given)) {
    const index_t d = clouds[0].dimension();
    vector<Real> least = clouds[0].points().row(0);
    vector<Real> greatest = least;
    for (const auto& cloud : clouds) {
      least = least.cwiseMin(cloud.points().colwise().minCoeff().transpose());
      greatest = greatest.cwiseMax(cloud.points().colwise().maxCoeff().transpose());
    }
    for (index_t j = 0; j < d; ++j) {
      if (least[j] < greatest[j]) continue;
      reject("fit", "coordinate ", j, " of ", name, " is constant, at ", least[j],
             ": leave it out");
    }

    // The moments are taken in the unit cube, where no offset or unit can spoil them.
    const cloud_scaling<Real> cube{least, greatest - least};
    check_all_finite("fit", "the ranges of the coordinates", cube.scale);
    vector<Real> mean = vector<Real>::Zero(d);
    for (index_t i = 0; i < shares.size(); ++i)
      mean += shares[i] * (cube.to_scaled(clouds[i].points()).transpose() * clouds[i].weights());
    const cloud_scaling<Real> centered{least + mean.cwiseProduct(cube.scale), cube.scale};
    matrix<Real> covariance = matrix<Real>::Zero(d, d);
    for (index_t i = 0; i < shares.size(); ++i) {
      covariance +=
          shares[i] * column_gram(matrix<Real>(clouds[i].weights().cwiseSqrt().asDiagonal() *
                                               centered.to_scaled(clouds[i].points())));
    }

    scaling = {centered.center, covariance.diagonal().cwiseSqrt().cwiseProduct(cube.scale)};
    matrix<Real> extremes(2, d);
    extremes << least.transpose(), greatest.transpose();
    limits = piled_limits(clouds, shares, extremes, scaling.scale);
    if (kind == scaling_kind::common) scaling.scale.setConstant(Real(scaling.scale.maxCoeff()));
    ranges = cube.scale.cwiseQuotient(scaling.scale);
    pooled = {vector<Real>::Zero(d), ranges.asDiagonal() * covariance * ranges.asDiagonal()};
    for (auto& cloud : clouds) cloud = {scaling.to_scaled(cloud.points()), cloud.weights()};
  }
};

/// The chosen clouds as `Real`, without their points of weight zero.
template <class Real, PointClouds Clouds>
[[nodiscard]] std::vector<point_cloud<Real>> read_clouds(std::string_view name,
                                                         const Clouds& clouds,
                                                         const std::vector<index_t>& chosen,
                                                         index_t dimension) {
  std::vector<point_cloud<Real>> copies;
  for (const index_t i : chosen) {
    const auto& cloud = clouds[i];
    if (cloud.dimension() != dimension) {
      reject("fit", name, "[", i, "] has dimension ", cloud.dimension(), ", but before[", chosen[0],
             "] has dimension ", dimension);
    }
    std::vector<index_t> rows = identity_order(cloud.size());
    std::erase_if(rows, [&](index_t row) { return cloud.weights()[row] == 0; });
    copies.emplace_back(take_rows(cloud.points(), rows), take_rows(cloud.weights(), rows));
  }
  return copies;
}

/// One far value would set its coordinate's scale, and so change the whole map.
template <class Real>
void check_no_far_coordinate(std::string_view name, const std::vector<point_cloud<Real>>& clouds,
                             const std::vector<index_t>& indices) {
  for (index_t j = 0; j < clouds[0].dimension(); ++j) {
    std::vector<empirical_measure<Real>> laws;
    laws.reserve(clouds.size());
    for (const auto& cloud : clouds)
      laws.emplace_back(vector<Real>(cloud.points().col(j)), cloud.weights());
    const auto strays = far_values(laws);
    if (strays.empty()) continue;
    reject("fit", "coordinate ", j, " of ", name, "[", indices[strays[0].law], "] holds ",
           strays[0].value,
           ", which is so far from all other values that it would decide the fit: remove it if it "
           "is a slip or a code for a missing value, or else set allow_far_values");
  }
}

/// The pairs of positive weight.
template <class Real>
struct cloud_pairs {
  std::vector<index_t> indices;  ///< In the data as given.
  vector<Real> weights;
  std::vector<index_t> groups;  ///< Numbered from 0.
  cloud_side<Real> before;
  cloud_side<Real> after;

  [[nodiscard]] index_t size() const { return weights.size(); }
  [[nodiscard]] index_t dimension() const { return before.ranges.size(); }
};

template <class Real, PointClouds Before, PointClouds After>
[[nodiscard]] cloud_pairs<Real> read_pairs(const Before& before, const After& after,
                                           const cloud_fit_options& options) {
  const std::size_t count = std::size(before);
  if (count == 0) reject("fit", "before is empty");
  check_size("fit", "after", std::size(after), count);
  if (!options.groups.empty()) check_size("fit", "groups", options.groups.size(), count);
  vector<Real> weights = vector<Real>::Ones(static_cast<index_t>(count));
  if (!options.weights.empty()) weights = to_vector<Real>(options.weights);
  check_size("fit", "weights", weights.size(), count);
  const Real total = check_masses("fit", "weights", weights);

  const std::vector<index_t> indices = weighted_indices("before", count, options.weights);
  weights = take_rows(weights, indices);
  std::vector<index_t> labels = indices;
  if (!options.groups.empty()) {
    for (index_t& label : labels) label = options.groups[label];
  }
  const index_t dimension = before[indices[0]].dimension();
  if (dimension > max_cloud_dimension) {
    reject("fit", "the clouds have dimension ", dimension, ", but the limit is ",
           max_cloud_dimension);
  }
  auto x = read_clouds<Real>("before", before, indices, dimension);
  auto y = read_clouds<Real>("after", after, indices, dimension);
  if (!options.allow_far_values) {
    check_no_far_coordinate("before", x, indices);
    check_no_far_coordinate("after", y, indices);
  }
  return {indices,
          weights,
          numbered_labels(labels),
          {"before", std::move(x), weights / total, options.scaling},
          {"after", std::move(y), weights / total, options.scaling}};
}

/// The optimal map between Gaussian laws with the two sides' pooled moments, in scaled coordinates.
/// A trace of noise gives it a meaning where one coordinate is a combination of the others.
template <class Real>
[[nodiscard]] affine_map<Real> pooled_gaussian_map(const cloud_pairs<Real>& pairs) {
  gaussian<Real> from = pairs.before.pooled;
  gaussian<Real> to = pairs.after.pooled;
  from.covariance.diagonal() *= 1 + Real(1e-9);
  to.covariance.diagonal() *= 1 + Real(1e-9);
  return gaussian_map(from, to);
}

}  // namespace monge::detail
