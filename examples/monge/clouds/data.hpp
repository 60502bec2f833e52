// From the tables to the library's clouds and options.
#pragma once

#include <monge/multivariate/options.hpp>
#include <monge/multivariate/posterior.hpp>
#include <monge/transport/point_cloud.hpp>

#include <vector>

#include "input/data_set.hpp"
#include "output/console.hpp"
#include "settings.hpp"

namespace monge::program {

/// As `read_data_set`, but a dimension past the limit is refused before anything is read.
[[nodiscard]] data_set read_cloud_pairs(const input_options& input);

[[nodiscard]] std::vector<point_cloud<double>> clouds_of(const variable& side);

[[nodiscard]] inline scaling_kind scaling_of(const model_settings& model) {
  return model.scaling == "common" ? scaling_kind::common : scaling_kind::each_coordinate;
}

/// Progress goes to `messages`, which must outlive the result.
[[nodiscard]] cloud_fit_options to_cloud_options(const model_settings& model, int threads,
                                                 const data_set& data, console& messages);

/// At most `count` points that stand for the mixture of the clouds with these `shares`, which total
/// 1. They are taken at even steps of the cumulative mass.
[[nodiscard]] matrix<double> pooled_points(const variable& side, const vector<double>& shares,
                                           index_t count);

/// Points as the user gave them, from the scale of the clouds, which may be logarithmic.
[[nodiscard]] inline matrix<double> in_own_units(const matrix<double>& points, bool logarithmic) {
  return logarithmic ? matrix<double>(points.array().exp()) : points;
}

/// Each coordinate's mean, lower end and upper end side by side, in the data's own units.
[[nodiscard]] matrix<double> band_columns(const cloud_bands<double>& bands, bool logarithmic);

}  // namespace monge::program
