// monge apply, with a map of points.
#include <monge/io/cloud_model.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

#include "clouds/commands.hpp"
#include "clouds/data.hpp"
#include "commands/row_mapper.hpp"
#include "input/text.hpp"
#include "model/model_file.hpp"
#include "report/digest.hpp"

namespace monge::program {
namespace {

/// The model's coordinate for each of `columns`. They are matched by name if they are the model's
/// own, and otherwise in their order, unless that would move one that has a coordinate's name.
std::vector<index_t> match_coordinates(const std::vector<std::string>& columns,
                                       const saved_cloud_model& saved, const std::string& file,
                                       console& messages) {
  const std::vector<std::string>& names = saved.covariate;
  if (std::ssize(columns) != saved.fitted.dimension()) {
    refuse("{} is a map of {}{}, but --values names {}", clean(file),
           count_of(static_cast<std::size_t>(saved.fitted.dimension()), "coordinate"),
           names.empty() ? "" : " (" + quote_list(names) + ")", columns.size());
  }
  std::vector<index_t> in_order = detail::identity_order(std::ssize(columns));
  if (names.empty()) return in_order;
  std::vector<index_t> by_name;
  for (const std::string& column : columns) {
    auto found = std::find(names.begin(), names.end(), clean(column));
    const auto is_alike = [&](const std::string& name) { return fold(name) == fold(column); };
    if (found == names.end()) found = std::find_if(names.begin(), names.end(), is_alike);
    by_name.push_back(found - names.begin());
  }
  if (std::is_permutation(by_name.begin(), by_name.end(), in_order.begin())) return by_name;

  std::vector<std::string> renamed;
  for (const index_t k : in_order) {
    if (by_name[k] == k) continue;
    if (by_name[k] < std::ssize(names)) {
      refuse(
          "--values has {} in place {}, but {} has it in place {}; name the columns in the "
          "model's order: {}",
          quote(columns[k]), k + 1, clean(file), by_name[k] + 1, quote_list(names));
    }
    renamed.push_back(fmt::format("{} for {}", quote(columns[k]), quote(names[k])));
  }
  messages.warning(
      fmt::format("the model's coordinates have other names, so by their order it took {}",
                  joined(renamed, "and")));
  return in_order;
}

/// Column k of `given`, and of the results, is the model's `coordinate[k]`. A point so far out that
/// the map would overflow has no results.
mapped_rows map_points_in(const matrix<double>& given, const std::vector<index_t>& coordinate,
                          const saved_cloud_model& saved, double level) {
  matrix<double> points(given.rows(), given.cols());
  points(Eigen::indexing::all, coordinate) = given;
  if (saved.logarithmic) points = points.array().log();
  const matrix<double> scaled = saved.fitted.space().before().to_scaled(points);
  std::vector<index_t> near;
  for (index_t i = 0; i < points.rows(); ++i) {
    if ((scaled.row(i).array().abs() < 1e100).all()) near.push_back(i);
  }
  mapped_rows rows{matrix<double>::Constant(points.rows(), 3 * points.cols(), not_a_number),
                   saved.fitted.extrapolates(points)};
  if (near.empty()) return rows;
  cloud_bands<double> bands =
      saved.fitted.band(matrix<double>(points(near, Eigen::indexing::all)), level);
  for (matrix<double>* part : {&bands.mean, &bands.lower, &bands.upper})
    *part = (*part)(Eigen::indexing::all, coordinate).eval();
  rows.bands(near, Eigen::indexing::all) = band_columns(bands, saved.logarithmic);
  return rows;
}

}  // namespace

exit_status run_cloud_apply(const apply_command& command, console& messages) {
  output_folder out(command.out, apply_inputs(command));
  std::ifstream file = open_model(command.model_file);
  const saved_cloud_model saved =
      in_users_words([&] { return load_cloud_model(file, clean(command.model_file)); });
  const std::vector<index_t> coordinate =
      match_coordinates(command.input.values, saved, command.model_file, messages);

  const auto map = [&](const matrix<double>& given) {
    return map_points_in(given, coordinate, saved, command.level);
  };
  const applied_counts counts = add_applied_table(out, command.input, saved.logarithmic, map);

  run_digest digest{.work = fmt::format("Mapped {}.", count_of(counts.mapped, "point")),
                    .passages = {{{counts.empty_rows}}}};
  if (counts.extrapolated.count > 0)
    digest.verdicts.push_back(extrapolation_verdict(counts, "point", "beyond the training points"));
  const convergence_report& found = saved.fitted.info().convergence;
  if (!saved.fitted.converged())
    digest.verdicts.push_back(chains_verdict(false, found.rhat_max, found.ess_min));
  return finish_run(out, digest, saved.fitted.converged(), messages);
}

}  // namespace monge::program
