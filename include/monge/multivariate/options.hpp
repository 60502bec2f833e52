// The options and limits of the regression between point clouds.
#pragma once

#include <monge/core/progress.hpp>
#include <monge/core/types.hpp>
#include <monge/regression/sample_posterior.hpp>

#include <cstdint>
#include <optional>
#include <vector>

namespace monge {

inline constexpr index_t max_cloud_dimension = 12;

/// The most coefficients of a map between clouds. The default directions need at most 408.
inline constexpr index_t max_cloud_coefficients = 1000;

/// The units in which distances are measured. They decide which map is the optimal one.
enum class scaling_kind {
  each_coordinate,  ///< Each coordinate of each side has variance 1, so its unit does not matter.
  common,           ///< The coordinates share one unit, as places on a map do.
};

/// The options of `fit` for point clouds.
struct cloud_fit_options {
  index_t degree = 10;  ///< The most rising splines along one direction.
  scaling_kind scaling = scaling_kind::each_coordinate;
  matrix<double> directions{};    ///< As rows, in scaled coordinates. Default: `ridge_directions`.
  std::vector<double> weights{};  ///< One a pair.
  std::vector<index_t> groups{};  ///< One label a pair, shared by pairs that are dependent.
  bool allow_far_values = false;  ///< Says that what `far_values` finds in a coordinate is real.
  /// With more covariate points than this in all, each large cloud gives a random share of its own.
  index_t max_points = 250'000;
  /// Gives the posterior at this rate, with the widest range of a scaled response as 1. Clouds of
  /// up to 2,000 points are then coupled whole, and nothing is corrected. Default: calibrated.
  std::optional<double> learning_rate{};
  index_t chains = run_options{}.chains;
  index_t draws = run_options{}.draws;          ///< Per chain.
  index_t max_steps = run_options{}.max_steps;  ///< Per chain.
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 for one per processor.
  progress_callback progress{};
};

}  // namespace monge
