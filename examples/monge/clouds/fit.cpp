// monge fit, on pairs of clouds.
#include <monge/io/cloud_model.hpp>
#include <monge/multivariate/fit.hpp>

#include <nlohmann/json.hpp>

#include <cmath>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "clouds/commands.hpp"
#include "clouds/data.hpp"
#include "clouds/report.hpp"
#include "commands/fitting.hpp"
#include "commands/row_mapper.hpp"
#include "output/csv.hpp"
#include "output/provenance.hpp"
#include "report/covariate_mass.hpp"

namespace monge::program {
namespace {

/// A grid would lie mostly where there are no data, so the points are some of the covariates.
std::string cloud_map_table(const cloud_posterior<double>& posterior, const data_set& data) {
  const matrix<double> x = pooled_points(data.before, unit_shares(data), 201);
  matrix<double> table(x.rows(), 4 * x.cols());
  table << in_own_units(x, data.logarithmic), band_columns(posterior.band(x), data.logarithmic);
  csv_writer csv;
  for (const std::string& name : data.before.coordinates) csv.text(name);
  for (const std::string& name : band_names(data.before.coordinates)) csv.text(name);
  csv.end_row();
  for (index_t i = 0; i < table.rows(); ++i) {
    for (const double value : table.row(i)) csv.number(value);
    csv.end_row();
  }
  return std::move(csv).finish();
}

std::string directions_table(const cloud_posterior<double>& posterior, const data_set& data) {
  csv_writer csv;
  for (const std::string& name : data.before.coordinates) csv.text(name + "_component");
  csv.text("inclusion").end_row();
  for (index_t r = 0; r < posterior.directions().rows(); ++r) {
    for (const double component : posterior.directions().row(r)) csv.number(component);
    csv.number(posterior.inclusion()[r]).end_row();
  }
  return std::move(csv).finish();
}

std::string cloud_summary(const cloud_posterior<double>& posterior, const data_set& data,
                          const fit_command& command) {
  const auto listed = [](const vector<double>& all) { return std::vector(all.begin(), all.end()); };
  nlohmann::ordered_json json = sizes_json("pairs", data);
  json.update(posterior_json(posterior.info(), command.model));
  json["covariate"] = data.before.coordinates;
  json["response"] = data.after.coordinates;
  json["logarithmic"] = data.logarithmic;
  json["scaling"] = command.model.scaling;
  json["covariate_scales"] = listed(posterior.space().before().scale);
  json["response_scales"] = listed(posterior.space().after().scale);
  json["shrinkage"] = posterior.parts().shrinkage;
  json["degree"] = command.model.degree;
  return with_provenance(json, data.notes, command.invocation);
}

std::string cloud_model_text(const cloud_posterior<double>& posterior, const data_set& data) {
  std::ostringstream text;
  save_model(text, saved_cloud_model{posterior, data.before.coordinates, data.after.coordinates,
                                     data.units.size(), data.logarithmic});
  return text.str();
}

}  // namespace

exit_status run_cloud_fit(const fit_command& command, console& messages) {
  output_folder out(command.out, input_paths(command.input));
  data_set data = read_cloud_pairs(command.input);
  if (!command.model.learning_rate && data.units.size() > 1) check_calibration(data);
  if (!command.model.learning_rate && data.units.size() == 1) {
    data.notes.emplace_back(
        "There is one pair, so its points were taken for independent draws. If they are a series "
        "in time or belong to several units, the bands are too narrow: name years or units with "
        "--unit.");
  }
  messages.notes(data.notes);
  const cloud_posterior<double> posterior = in_users_words([&] {
    return fit(clouds_of(data.before), clouds_of(data.after),
               to_cloud_options(command.model, command.input.threads, data, messages));
  });

  out.add("map.csv", cloud_map_table(posterior, data));
  out.add("directions.csv", directions_table(posterior, data));
  out.add("summary.json", cloud_summary(posterior, data, command));
  out.add("model.json", cloud_model_text(posterior, data));
  const run_digest digest = add_cloud_fit_report(out, command, data, posterior);
  return finish_run(out, digest, posterior.converged(), messages);
}

}  // namespace monge::program
