// monge effects: what each covariate does to every quantile of the response.
#include <monge/inference/effects.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "commands/change.hpp"
#include "commands/comparison.hpp"
#include "commands/fitting.hpp"
#include "commands/map_files.hpp"
#include "input/text.hpp"
#include "output/csv.hpp"
#include "output/provenance.hpp"
#include "report/comparison_report.hpp"

namespace monge::program {
namespace {

effects_estimate<double> effects_in(const data_set& data, const fit_options& options,
                                    bool has_baseline) {
  std::vector<unit_variable> terms;
  terms.reserve(data.covariates.size());
  for (const unit_column& column : data.covariates) terms.push_back(to_unit_variable(column));
  const change_options settings = change_options_of(data, options);
  return in_users_words([&] {
    if (!has_baseline) {
      return std::visit([&](const auto& laws) { return estimate_effects(laws, terms, settings); },
                        data.after.measures);
    }
    return visit_pairs(data, [&](const auto& before, const auto& after) {
      return estimate_effects(before, after, terms, settings);
    });
  });
}

/// A category's term is COLUMN=CATEGORY.
std::string effects_table(const data_set& data, const effects_estimate<double>& in_own_units,
                          const effects_estimate<double>& found) {
  bands_table table({"term", "against", "level"}, data.logarithmic);
  for (std::size_t t = 0; t < found.terms.size(); ++t) {
    const unit_column& column = data.covariates[t];
    const bool is_number = column.categories.empty();
    for (std::size_t c = 0; c < found.terms[t].curves.size(); ++c) {
      const effect_curve<double>& curve = found.terms[t].curves[c];
      table.add({is_number ? column.name : column.name + "=" + column.categories[curve.category],
                 is_number ? "" : column.categories[0]},
                in_own_units.terms[t].curves[c].change, curve.change);
    }
  }
  return std::move(table).finish();
}

std::string tests_table(const data_set& data, const effects_estimate<double>& found) {
  csv_writer csv{"term", "p_value", "adjusted_p_value"};
  for (std::size_t t = 0; t < found.terms.size(); ++t) {
    const term_effect<double>& term = found.terms[t];
    csv.text(data.covariates[t].name).number(term.p_value).number(term.adjusted_p_value).end_row();
  }
  csv.text("all").number(found.p_value).number(found.p_value).end_row();
  return std::move(csv).finish();
}

std::string effects_json(const data_set& data, const fit_command& command,
                         const effects_estimate<double>& found) {
  nlohmann::ordered_json json = sizes_json("units", data);
  json["p_value"] = found.p_value;
  json["r_squared"] = found.r_squared;
  json["adjusted_r_squared"] = found.adjusted_r_squared;
  if (has_responses(command.input)) json["baseline_r_squared"] = found.baseline_r_squared;
  if (found.thinned_to > 0) json["thinned_to"] = found.thinned_to;
  json["logarithmic"] = data.logarithmic;
  json["seed"] = seed_json(command.model.seed);
  return with_provenance(json, data.notes, command.invocation);
}

}  // namespace

exit_status run_effects(const fit_command& command, console& messages) {
  if (command.input.covariates.empty())
    refuse("say whose effects to estimate, with --covariate COL");
  output_folder out(command.out, input_paths(command.input));
  const data_set data = read_data_set(command.input);
  messages.notes(data.notes);
  for (const unit_column& column : data.covariates) {
    if (column.name == "all")
      refuse("tests.csv keeps the name 'all' for every term; rename that column");
  }
  if (known_percents(data.known_levels).empty()) {
    refuse("no percentile is known for every unit, as open bins or top codes censor them all");
  }

  const fit_options options = to_fit_options(command.model, command.input.threads, data, messages);
  const bool has_baseline = has_responses(command.input);
  const effects_estimate<double> found = effects_in(data, options, has_baseline);
  out.add("effects.csv", effects_table(data,
                                       data.logarithmic ? effects_in(without_logarithms(data),
                                                                     options, has_baseline)
                                                        : found,
                                       found));
  out.add("tests.csv", tests_table(data, found));
  out.add("summary.json", effects_json(data, command, found));
  const run_digest digest = add_effects_report(out, command, data, found);
  return finish_run(out, digest, /*converged=*/true, messages);
}

}  // namespace monge::program
