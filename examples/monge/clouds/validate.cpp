// monge validate, on pairs of clouds.
#include <monge/multivariate/validation.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <string>
#include <utility>

#include "clouds/commands.hpp"
#include "clouds/data.hpp"
#include "clouds/report.hpp"
#include "output/csv.hpp"
#include "output/provenance.hpp"

namespace monge::program {
namespace {

std::string cloud_validation_json(const cloud_validation<double>& result, const data_set& data,
                                  const validate_command& command) {
  nlohmann::ordered_json json{{"pairs", result.units.size()},
                              {"folds", result.folds},
                              {"distance", result.sliced ? "sliced" : "exact"},
                              {"converged", result.status == solver_status::converged},
                              {"logarithmic", data.logarithmic},
                              {"scaling", command.model.scaling},
                              {"best", ranked_models(result)[0].name}};
  for (const cloud_score<double>& model : result.models) {
    json["models"][model.name] = {{"mean_w2", model.mean_w2.value},
                                  {"standard_error", model.mean_w2.standard_error},
                                  {"excess", model.excess.value},
                                  {"excess_standard_error", model.excess.standard_error}};
  }
  json["seed"] = seed_json(command.model.seed);
  return with_provenance(json, data.notes, command.invocation);
}

std::string cloud_score_table(const cloud_validation<double>& result, const data_set& data) {
  csv_writer csv{"unit", "fold", "model", "w2"};
  for (index_t i = 0; i < std::ssize(result.units); ++i) {
    for (const cloud_score<double>& model : result.models) {
      csv.text(data.units[result.units[i]]).integer(result.fold[i] + 1).text(model.name);
      csv.number(model.distances[i]).end_row();
    }
  }
  return std::move(csv).finish();
}

}  // namespace

exit_status run_cloud_validate(const validate_command& command, console& messages) {
  output_folder out(command.out, input_paths(command.input));
  const data_set data = read_cloud_pairs(command.input);
  messages.notes(data.notes);
  if (data.units.size() == 1)
    refuse("validate holds pairs out, and there is only one; tell the pairs apart with --unit");
  cloud_validation_options options{
      .map = to_cloud_options(command.model, command.input.threads, data, messages)};
  if (command.folds) options.folds = *command.folds;
  const cloud_validation<double> result = in_users_words(
      [&] { return validate(clouds_of(data.before), clouds_of(data.after), options); });

  out.add("validation.json", cloud_validation_json(result, data, command));
  out.add("scores.csv", cloud_score_table(result, data));
  const run_digest digest = add_cloud_validation_report(out, command, data, result);
  return finish_run(out, digest, result.status == solver_status::converged, messages);
}

}  // namespace monge::program
