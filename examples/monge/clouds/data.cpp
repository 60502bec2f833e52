#include "clouds/data.hpp"

#include <algorithm>

#include "commands/fitting.hpp"
#include "errors.hpp"

namespace monge::program {

data_set read_cloud_pairs(const input_options& input) {
  if (std::ssize(input.values) > max_cloud_dimension) {
    refuse("--values names {} columns, past the limit of {} dimensions", input.values.size(),
           max_cloud_dimension);
  }
  return read_data_set(input);
}

std::vector<point_cloud<double>> clouds_of(const variable& side) {
  std::vector<point_cloud<double>> clouds;
  clouds.reserve(side.clouds.size());
  for (const point_rows& rows : side.clouds) clouds.emplace_back(rows.points, rows.masses);
  return clouds;
}

cloud_fit_options to_cloud_options(const model_settings& model, int threads, const data_set& data,
                                   console& messages) {
  const fit_options on_line = to_fit_options(model, threads, data, messages);
  return {.degree = model.degree,
          .scaling = scaling_of(model),
          .weights = on_line.weights,
          .groups = on_line.groups,
          .allow_far_values = true,  // The reader has screened them, and can name their rows.
          .learning_rate = on_line.learning_rate,
          .chains = on_line.chains,
          .draws = on_line.draws,
          .seed = on_line.seed,
          .threads = on_line.threads,
          .progress = on_line.progress};
}

matrix<double> pooled_points(const variable& side, const vector<double>& shares, index_t count) {
  index_t all = 0;
  for (index_t unit = 0; unit < shares.size(); ++unit)
    all += shares[unit] > 0 ? side.clouds[unit].masses.size() : 0;
  matrix<double> taken(std::min(count, all), std::ssize(side.coordinates));
  index_t next = 0;
  double reached = 0;
  for (index_t unit = 0; unit < shares.size(); ++unit) {
    const point_rows& cloud = side.clouds[unit];
    const double total = cloud.masses.sum();
    for (index_t i = 0; i < cloud.masses.size(); ++i) {
      reached += cloud.masses[i] / total * shares[unit] * double(taken.rows());
      while (next < taken.rows() && double(next) + 0.5 < reached)
        taken.row(next++) = cloud.points.row(i);
    }
  }
  return taken.topRows(next);
}

matrix<double> band_columns(const cloud_bands<double>& bands, bool logarithmic) {
  matrix<double> columns(bands.mean.rows(), 3 * bands.mean.cols());
  for (index_t k = 0; k < bands.mean.cols(); ++k)
    columns.middleCols(3 * k, 3) << bands.mean.col(k), bands.lower.col(k), bands.upper.col(k);
  return in_own_units(columns, logarithmic);
}

}  // namespace monge::program
