// monge validate: how well each model predicts units that it has not seen.
#include <nlohmann/json.hpp>

#include <string>
#include <utility>

#include "commands/commands.hpp"
#include "commands/models.hpp"
#include "input/data_set.hpp"
#include "input/text.hpp"
#include "model/covariates.hpp"
#include "output/csv.hpp"
#include "output/folder.hpp"
#include "output/provenance.hpp"
#include "output/unit_table.hpp"
#include "report/report.hpp"

namespace monge::program {
namespace {

/// A figure that is undefined is written as null.
std::string validation_json(const validation<double>& result, const data_set& data,
                            const validate_command& command) {
  nlohmann::ordered_json json{
      {"pairs", result.units.size()},
      {"groups", result.groups.size()},
      {"folds", result.folds},
      {"leave_one_out", result.folds == std::ssize(result.groups)},
      {"map_estimate", runs_chains(command) ? "posterior mean" : "least squares"},
      {"predictive_level", result.predictive_level},
      {"known_levels", {data.known_levels.lower, data.known_levels.upper}},
      {"best", result.best().name}};
  for (const model_score<double>& score : result.models) {
    auto& entry = json["models"][score.name];
    entry = {
        {"mean_w2", score.mean_w2.value}, {"standard_error", score.mean_w2.standard_error},
        {"excess", score.excess.value},   {"excess_standard_error", score.excess.standard_error},
        {"r_squared", score.r_squared},   {"coverage", score.coverage},
        {"band_width", score.band_width}, {"unconverged_folds", score.unconverged_folds}};
    entry["curve_coverage"] = score.curve_coverage;
    for (const index_t i : result.worst(score.name, 5)) {
      entry["worst"].push_back({{"unit", data.units[result.units[i]]}, {"w2", score.distances[i]}});
    }
  }
  json["seed"] = seed_json(command.model.seed);
  return with_provenance(json, data.notes, command.invocation);
}

void add_scores(const unit_tables& tables, const validation<double>& result, const data_set& data) {
  const auto write_rows = [&](csv_writer& csv, index_t i) {
    for (const model_score<double>& score : result.models) {
      csv.text(data.units[result.units[i]]).integer(result.fold[i] + 1).text(score.name);
      csv.number(score.distances[i])
          .number(score.coverages[i])
          .number(score.band_widths[i])
          .end_row();
    }
  };
  tables.add("scores.csv", {"unit", "fold", "model", "w2", "coverage", "band_width"}, write_rows);
}

void add_held_out(const unit_tables& tables, const validation<double>& result,
                  const data_set& data) {
  csv_writer header;
  header.text("unit").text("level").text("observed");
  for (const model_score<double>& score : result.models) header.text(score.name);
  header.end_row();
  tables.add("held_out.csv", std::move(header), [&](csv_writer& csv, index_t i) {
    for (index_t j = 0; j < result.levels.size(); ++j) {
      csv.text(data.units[result.units[i]]).number(result.levels[j]).number(result.observed(i, j));
      for (const model_score<double>& score : result.models) csv.number(score.predicted(i, j));
      csv.end_row();
    }
  });
}

}  // namespace

exit_status run_validate(const validate_command& command, console& messages) {
  output_folder out(command.out, input_paths(command.input));
  const data_set data = read_training_data(command.input, command.outcome);
  messages.notes(data.notes);
  const validation<double> result = validate_models(command, data, messages);

  out.add("validation.json", validation_json(result, data, command));
  const unit_tables tables{&out, &messages, std::ssize(result.units), command.input.threads};
  add_scores(tables, result, data);
  add_held_out(tables, result, data);
  const run_digest digest = add_validation_report(out, command, data, result, runs_chains(command));
  const auto converged = [](const model_score<double>& each) {
    return each.unconverged_folds == 0;
  };
  return finish_run(out, digest, all_of(result.models, converged), messages);
}

}  // namespace monge::program
