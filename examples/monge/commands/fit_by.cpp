// monge fit --by: a map and a change for each category of a column, and their differences.
#include <monge/inference.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "commands/change.hpp"
#include "commands/comparison.hpp"
#include "commands/fitting.hpp"
#include "commands/map_files.hpp"
#include "output/provenance.hpp"
#include "report/comparison_report.hpp"
#include "report/covariate_mass.hpp"

namespace monge::program {
namespace {

template <class Entry>
std::vector<Entry> entries_under(const std::vector<Entry>& all, const unit_column& by,
                                 std::size_t category) {
  std::vector<Entry> kept;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (by.values[i] == static_cast<double>(category)) kept.push_back(all[i]);
  }
  return kept;
}

/// The pairs of one category, as a data set of their own.
data_set pairs_under(const data_set& data, std::size_t category) {
  const auto kept = [&](const auto& all) { return entries_under(all, *data.by, category); };
  const auto side = [&](const variable& whole) -> variable {
    return {
        whole.name,
        std::visit([&](const auto& laws) -> distributions { return kept(laws); }, whole.measures),
        whole.domain, kept(whole.counts)};
  };
  data_set part;
  part.units = kept(data.units);
  part.before = side(data.before);
  part.after = side(data.after);
  part.groups = kept(data.groups);
  part.weights = kept(data.weights);
  part.smooth = data.smooth;
  part.logarithmic = data.logarithmic;
  part.known_levels = data.known_levels;
  part.life_tables_from_birth = data.life_tables_from_birth;
  part.same_units = data.same_units;
  part.rows = data.rows;
  part.missing_values = data.missing_values;
  part.notes = data.notes;
  return part;
}

interval<double> covariate_range(const data_set& part) {
  const level_weights known =
      level_weights::trimmed(part.known_levels.lower, part.known_levels.upper);
  return std::visit(
      [&](const auto& laws) { return domain_of(laws, "before", part.weights, known); },
      part.before.measures);
}

change_comparison<double> changes_by_category(const data_set& data, const fit_options& options) {
  return visit_pairs(data, [&](const auto& before, const auto& after) {
    return compare_changes(before, after, to_unit_variable(*data.by),
                           change_options_of(data, options));
  });
}

void add_change_tables(output_folder& out, const data_set& data, const fit_options& options,
                       const change_comparison<double>& found) {
  const std::vector<std::string>& names = data.by->categories;
  const change_comparison<double> own =
      data.logarithmic ? changes_by_category(without_logarithms(data), options) : found;
  bands_table changes({"value", "level"}, data.logarithmic);
  for (std::size_t k = 0; k < names.size(); ++k)
    changes.add({names[k]}, own.changes[k], found.changes[k]);
  out.add("change.csv", std::move(changes).finish());
  bands_table differences({"value", "against", "level"}, data.logarithmic);
  for (std::size_t k = 0; k < found.differences.size(); ++k) {
    const change_difference<double>& each = found.differences[k];
    differences.add({names[each.value], names[each.against]}, own.differences[k].difference,
                    each.difference);
  }
  out.add("change_differences.csv", std::move(differences).finish());
}

/// In logarithms, a difference d stands for the earlier map times exp(d) - 1.
std::string differences_table(const data_set& data, const map_comparison<double>& found) {
  const std::vector<std::string>& names = data.by->categories;
  bands_table table({"value", "against", "x"}, data.logarithmic);
  for (const map_difference<double>& each : found.differences) {
    curve_bands<double> own = each.bands;
    vector<double> x = each.x;
    for (index_t j = 0; data.logarithmic && j < x.size(); ++j) {
      const double earlier = std::exp(found.maps[each.against].mean(x[j]));
      for (vector<double>* curve :
           {&own.mean, &own.lower, &own.upper, &own.simultaneous_lower, &own.simultaneous_upper}) {
        (*curve)[j] = earlier * std::expm1((*curve)[j]);
      }
      x[j] = std::exp(x[j]);
    }
    table.add({names[each.value], names[each.against]}, x, own, each.bands, each.p_values);
  }
  return std::move(table).finish();
}

std::string comparison_json(const comparison_results& results, const data_set& data,
                            const fit_command& command) {
  nlohmann::ordered_json json = sizes_json("pairs", data);
  json["by"] = data.by->name;
  json["difference_p_value"] = results.maps.p_value;
  if (results.changes) {
    json["change_difference_p_value"] = results.changes->p_value;
    json["change_p_value"] = results.least_change_p_value();
  }
  json["converged"] = results.maps.status == solver_status::converged;
  json["rhat_max"] = results.worst_convergence().rhat_max;
  json["ess_min"] = results.worst_convergence().ess_min;
  double least_rate = HUGE_VAL;
  for (std::size_t k = 0; k < results.maps.maps.size(); ++k) {
    const double rate = results.maps.maps[k].info().learning_rate.value_or(HUGE_VAL);
    least_rate = std::min(least_rate, rate);
    json["categories"].push_back(
        {{"value", data.by->categories[k]},
         {"folder", category_folder(k)},
         {"pairs", std::count(data.by->values.begin(), data.by->values.end(), double(k))},
         {"learning_rate", rate}});
  }
  json["learning_rate"] = least_rate;
  json["logarithmic"] = data.logarithmic;
  json["seed"] = seed_json(command.model.seed);
  return with_provenance(json, data.notes, command.invocation);
}

}  // namespace

void check_by_options(const fit_command& command) {
  if (command.input.by.empty()) return;
  if (!command.outcome.empty()) refuse("--by does not go with --outcome");
  if (command.kind != "map") refuse("--by compares maps; leave out --model");
  if (!command.input.covariates.empty() || !command.input.predictors.empty()) {
    refuse(
        "--by does not go with --covariate or --predictor; to compare categories with covariates "
        "held, "
        "give them all as --covariate to monge effects");
  }
  if (command.model.learning_rate || command.model.calibration != "jackknife") {
    refuse("--by needs the default calibration; leave out --learning-rate and --calibration");
  }
}

exit_status publish_comparison(const fit_command& command, const data_set& data, output_folder& out,
                               console& messages) {
  const fit_options options = to_fit_options(command.model, command.input.threads, data, messages);
  comparison_results results;
  results.maps = in_users_words([&] {
    return visit_pairs(data, [&](const auto& before, const auto& after) {
      return compare_maps(before, after, to_unit_variable(*data.by), with_domains(data, options));
    });
  });
  if (data.same_units && !known_percents(data.known_levels).empty()) {
    results.changes = changes_by_category(data, options);
    add_change_tables(out, data, options, *results.changes);
  }

  std::vector<map_bands<double>> bands;
  for (std::size_t k = 0; k < results.maps.maps.size(); ++k) {
    const data_set part = pairs_under(data, k);
    const map_posterior& map = results.maps.maps[k];
    const interval<double> known = covariate_range(part);
    bands.push_back(known_bands(map, known));
    fit_results own{&map, bands.back()};
    if (results.changes) own.change = results.changes->changes[k];
    add_map_files(out, category_folder(k), command, part, own);
    const covariate_mass mass(part, bands.back().x, options.threads);
    results.bulk.push_back(
        {std::max(known.lower, mass.quantile(0.005)), std::min(known.upper, mass.quantile(0.995))});
  }
  out.add("map.csv", map_table(bands, data));
  out.add("differences.csv", differences_table(data, results.maps));
  out.add("summary.json", comparison_json(results, data, command));
  const run_digest digest = add_comparison_report(out, command, data, results);
  return finish_run(out, digest, results.maps.status == solver_status::converged, messages);
}

}  // namespace monge::program
