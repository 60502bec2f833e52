// monge correct: quantile mapping of a model's series towards observations.
#include <monge/core/parallel.hpp>
#include <monge/prediction/correction/fit_correction.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "commands/new_series.hpp"
#include "commands/series.hpp"
#include "input/data_set.hpp"
#include "input/text.hpp"
#include "output/csv.hpp"
#include "output/folder.hpp"
#include "output/provenance.hpp"
#include "report/correction_report.hpp"

namespace monge::program {
namespace {

using corrections = std::vector<series_correction<double>>;

data_set read_training(const correct_command& command) {
  input_options input = command.input;
  if (input.logarithmic && command.options.adjustment == adjustment_kind::ratio)
    refuse("with --log a difference is a ratio already; leave out --adjustment ratio");
  input.keeps_order = true;
  return read_data_set(input);
}

series_correction<double> fit_unit(const data_set& data, std::size_t unit,
                                   correction_options options) {
  const ordered_rows& model = data.before.rows[unit];
  const ordered_rows& observed = data.after.rows[unit];
  options.model_seasons = model.seasons;
  options.observed_seasons = observed.seasons;
  options.cyclic_seasons = data.seasons_are_ordered;
  options.response_domain = data.after.domain;
  options.logarithmic = data.logarithmic;
  try {
    return fit_correction(long_series(model.values, model.blocks),
                          long_series(observed.values, observed.blocks), options);
  } catch (const std::invalid_argument& error) {
    refuse("in {}, {}", quote(data.units[unit]), without_function(error));
  }
}

std::string season_errors(const data_set& data, const corrections& fitted) {
  csv_writer csv{"unit", "season", "uncorrected_w2", "corrected_w2"};
  for (std::size_t unit = 0; unit < fitted.size(); ++unit) {
    const series_correction<double>& each = fitted[unit];
    for (index_t s = 0; s < std::ssize(each.seasons); ++s) {
      csv.text(data.units[unit]).text(data.seasons.empty() ? "" : data.seasons[each.seasons[s]]);
      csv.number(each.uncorrected_errors[s]).number(each.corrected_errors[s]).end_row();
    }
  }
  return std::move(csv).finish();
}

std::string correction_summary(const correct_command& command, const data_set& data,
                               const correction_results& results) {
  nlohmann::ordered_json json;
  json["converged"] = results.converged();
  json["uncorrected_w2"] = results.mean_of(&series_correction<double>::uncorrected_error);
  json["corrected_w2"] = results.mean_of(&series_correction<double>::corrected_error);
  for (std::size_t unit = 0; unit < results.fitted.size(); ++unit) {
    const series_correction<double>& each = results.fitted[unit];
    nlohmann::ordered_json entry{{"unit", data.units[unit]},
                                 {"uncorrected_w2", each.uncorrected_error},
                                 {"corrected_w2", each.corrected_error},
                                 {"dry_days", each.has_dry_days()},
                                 {"folds", each.folds}};
    for (const weighted_form<double>& part : each.forms) {
      entry["forms"].push_back({{"form", form_name(part.form, each.seasons.size() > 1)},
                                {"weight", part.weight},
                                {"w2", part.error}});
    }
    json["units"].push_back(std::move(entry));
  }
  if (results.table) {
    json["corrected_values"] = results.table->corrected;
    json["extrapolated_values"] = results.table->extrapolated;
  }
  json["logarithmic"] = data.logarithmic;
  return with_provenance(json, data.notes, command.invocation);
}

}  // namespace

exit_status run_correct(const correct_command& command, console& messages) {
  std::vector<std::string> inputs = input_paths(command.input);
  if (!command.new_file.empty()) inputs.push_back(command.new_file);
  output_folder out(command.out, inputs);
  const data_set data = read_training(command);
  messages.notes(data.notes);

  correction_results results{.fitted = corrections(data.units.size())};
  parallel_for(std::ssize(data.units), command.input.threads, [&](index_t unit, int /*worker*/) {
    results.fitted[unit] = fit_unit(data, static_cast<std::size_t>(unit), command.options);
  });
  if (!command.new_file.empty()) {
    results.table = correct_table(command, data, results.fitted);
    out.add("corrected.csv", std::exchange(results.table->csv, {}));
  }
  out.add("errors.csv", season_errors(data, results.fitted));
  out.add("summary.json", correction_summary(command, data, results));
  const run_digest digest = add_correction_report(out, command, data, results);
  return finish_run(out, digest, results.converged(), messages);
}

}  // namespace monge::program
