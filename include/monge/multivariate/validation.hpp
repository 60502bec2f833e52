// Out-of-sample validation of maps between clouds.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/held_out.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/types.hpp>
#include <monge/multivariate/directions.hpp>
#include <monge/multivariate/loss.hpp>
#include <monge/multivariate/options.hpp>
#include <monge/multivariate/pairs.hpp>
#include <monge/transport/point_cloud.hpp>
#include <monge/transport/sliced.hpp>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace monge {

struct cloud_validation_options {
  /// The degree, scaling, directions, weights, groups, seed, threads and progress are read.
  cloud_fit_options map{};
  index_t folds = 10;  ///< Groups are dealt at random into at most this many.
  /// If any cloud has more points than this, all are scored by the sliced distance.
  index_t max_exact_points = 2000;
};

/// Distances are in the responses' scaled coordinates, so their unit is a standard deviation.
template <RealNumber Real = double>
struct cloud_score {
  std::string name{};
  vector<Real> distances{};  ///< From each unit's predicted cloud to its observed one.
  mean_estimate<Real> mean_w2{};
  mean_estimate<Real> excess{};  ///< The paired difference from the best model.
};

/// What `validate` returns for clouds. `operator[]` finds a model by name, and refuses an unknown
/// one.
template <RealNumber Real = double>
struct cloud_validation {
  std::vector<index_t> units{};  ///< Those of positive weight, as indices into the data.
  std::vector<index_t> fold{};   ///< The fold in which each was held out.
  index_t folds = 0;
  bool sliced = false;  ///< Whether the distances are sliced ones, which are smaller.
  /// `identity` (no change), `marginal` (a map for each coordinate), `gaussian` (the affine map
  /// between the pooled moments) and `map`. After `cancelled` there are none.
  std::vector<cloud_score<Real>> models{};
  solver_status status = solver_status::unchecked;  ///< Converged if every fit was.

  [[nodiscard]] const cloud_score<Real>& operator[](std::string_view name) const {
    for (const cloud_score<Real>& model : models) {
      if (model.name == name) return model;
    }
    detail::reject("cloud_validation", "there is no model named ", name);
  }
};

namespace detail {

inline constexpr std::array<std::string_view, 4> cloud_models{"identity", "marginal", "gaussian",
                                                              "map"};

/// The models of one fold. The maps are those of least squares, as in `validate` on the line.
template <class Real>
class fold_cloud_maps {
 public:
  using clouds = std::vector<point_cloud<Real>>;

  fold_cloud_maps(const clouds& before, const clouds& after, cloud_fit_options options) {
    const auto pairs = read_pairs<Real>(before, after, options);
    gaussian_ = pooled_gaussian_map(pairs);
    limits_ = pairs.after.limits;
    add(pairs, options);
    options.directions.resize(0, 0);
    for (index_t j = 0; j < pairs.dimension(); ++j)
      add(read_pairs<Real>(coordinate(before, j), coordinate(after, j), options), options);
  }

  [[nodiscard]] bool converged() const { return converged_; }

  /// The images of x, in the order of `cloud_models`.
  [[nodiscard]] std::array<matrix<Real>, 4> operator()(const matrix<Real>& x) const {
    matrix<Real> marginal = x;
    for (index_t j = 0; j < x.cols(); ++j) marginal.col(j) = maps_[j + 1](matrix<Real>(x.col(j)));
    const auto& space = maps_[0].space;
    return {
        x, within_limits(marginal, limits_),
        within_limits(space.after().from_scaled(gaussian_(space.before().to_scaled(x))), limits_),
        within_limits(maps_[0](x), limits_)};
  }

 private:
  [[nodiscard]] static clouds coordinate(clouds all, index_t j) {
    for (auto& cloud : all) cloud = {matrix<Real>(cloud.points().col(j)), cloud.weights()};
    return all;
  }

  void add(const cloud_pairs<Real>& pairs, const cloud_fit_options& options) {
    const cloud_loss loss(make_spline_ridges<Real>(pairs, options), pairs, options,
                          pairs.dimension() == 1);
    maps_.push_back({loss.space(), loss.form().coefficients(loss.least_squares().coefficients)});
    converged_ = converged_ && loss.least_squares().status == solver_status::converged;
  }

  affine_map<Real> gaussian_;
  matrix<Real> limits_;
  std::vector<ridge_map<builtin_basis<Real>>> maps_;  ///< The map, then each coordinate's.
  bool converged_ = true;
};

/// Row i has the distances of pair i's predictions, from the folds that do not hold it.
template <class Real>
[[nodiscard]] matrix<Real> held_out_distances(const cloud_pairs<Real>& pairs,
                                              const std::vector<point_cloud<Real>>& before,
                                              const std::vector<point_cloud<Real>>& after,
                                              const cloud_fit_options& options,
                                              cloud_validation<Real>& result) {
  matrix<Real> distances(pairs.size(), std::ssize(cloud_models));
  progress_meter meter(options.progress, "validating", pairs.size());
  cloud_fit_options training = options;
  training.groups = pairs.groups;
  training.allow_far_values = true;  // The whole data have been checked.
  training.progress = [&](const progress_report&) { return meter.advance(0); };
  training.weights.resize(result.fold.size());
  for (index_t f = 0; f < result.folds; ++f) {
    for (index_t i = 0; i < pairs.size(); ++i)
      training.weights[i] = result.fold[i] == f ? 0 : static_cast<double>(pairs.weights[i]);
    const fold_cloud_maps<Real> maps(before, after, training);
    if (!maps.converged()) result.status = solver_status::iteration_limit;
    parallel_for(pairs.size(), options.threads, [&](index_t i, int /*worker*/) {
      if (result.fold[i] != f) return;
      const point_cloud<Real>& observed = pairs.after.clouds[i];
      index_t model = 0;
      for (const matrix<Real>& images : maps(before[i].points())) {
        const point_cloud<Real> guess(pairs.after.scaling.to_scaled(images), before[i].weights());
        distances(i, model++) = result.sliced
                                    ? sliced_wasserstein_distance(
                                          guess, observed, 2, {.seed = options.seed, .threads = 1})
                                    : wasserstein_distance(guess, observed);
      }
      meter.advance_or_throw();
    });
  }
  return distances;
}

}  // namespace detail

/// Scores four ways to predict after[i] from before[i], each fitted without the fold that holds
/// pair i. It takes about as long as the plans of one `fit` for each fold. It throws what `fit`
/// does, but needs only two independent pairs.
template <PointClouds Before, PointClouds After,
          class Real = accumulator_t<detail::measures_scalar_t<Before>>>
[[nodiscard]] cloud_validation<Real> validate(const Before& before, const After& after,
                                              const cloud_validation_options& options = {}) {
  const auto pairs = detail::read_pairs<Real>(before, after, options.map);
  const auto x = detail::read_clouds<Real>("before", before, pairs.indices, pairs.dimension());
  const auto y = detail::read_clouds<Real>("after", after, pairs.indices, pairs.dimension());
  const index_t groups = 1 + *std::max_element(pairs.groups.begin(), pairs.groups.end());
  if (options.folds < 2)
    detail::reject("validate", "folds is ", options.folds, ", but must be at least 2");
  if (groups < 2) detail::reject("validate", "there is one pair or group, but two are needed");

  cloud_validation<Real> result{.units = pairs.indices,
                                .folds = std::min(groups, options.folds),
                                .status = solver_status::converged};
  detail::group_members members(groups);
  for (index_t i = 0; i < pairs.size(); ++i) {
    members[pairs.groups[i]].push_back(i);
    result.sliced |= std::max(x[i].size(), y[i].size()) > options.max_exact_points;
  }
  result.fold = detail::deal_groups(members, pairs.size(), result.folds, options.map.seed);
  matrix<Real> distances;
  try {
    distances = detail::held_out_distances(pairs, x, y, options.map, result);
  } catch (const cancelled_error&) {
    return {.status = solver_status::cancelled};
  }

  const vector<Real> shares = pairs.weights / pairs.weights.sum();
  index_t best = 0;
  (distances.transpose() * shares).minCoeff(&best);
  for (index_t k = 0; k < distances.cols(); ++k) {
    result.models.push_back(
        {std::string(detail::cloud_models[k]), distances.col(k),
         detail::grouped_mean<Real>(distances.col(k), shares, members),
         detail::grouped_mean<Real>(distances.col(k) - distances.col(best), shares, members)});
  }
  return result;
}

}  // namespace monge
