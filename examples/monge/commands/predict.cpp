// monge predict: a saved model applied to new covariates.
#include <monge/prediction/functionals.hpp>
#include <monge/prediction/predictor.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "commands/commands.hpp"
#include "errors.hpp"
#include "input/data_set.hpp"
#include "input/text.hpp"
#include "model/covariates.hpp"
#include "model/known_part.hpp"
#include "model/model_file.hpp"
#include "output/csv.hpp"
#include "output/folder.hpp"
#include "output/unit_table.hpp"
#include "report/report.hpp"
#include "report/wording.hpp"

namespace monge::program {
namespace {

constexpr double blank = std::numeric_limits<double>::quiet_NaN();
constexpr estimate<double> unknown{blank, blank, blank, blank, blank};

estimate<double> estimate_at(const prediction<double>& p, index_t j) {
  return {p.mean[j], p.lower[j], p.upper[j], p.predictive_lower[j], p.predictive_upper[j]};
}

csv_writer& add_estimate(csv_writer& csv, const estimate<double>& e) {
  csv.number(e.value).number(e.lower).number(e.upper);
  return csv.number(e.predictive_lower).number(e.predictive_upper);
}

/// Adds quantiles.csv and means.csv, and keeps of each unit only what the summaries need.
unit_summaries add_predictions(const unit_tables& tables, const data_set& data,
                               const known_part& known, const unit_predictor& predict,
                               const vector<double>& levels) {
  unit_summaries results{std::vector<estimate<double>>(data.units.size()),
                         vector<double>(tables.units)};
  const auto write_quantiles = [&](csv_writer& csv, index_t i) {
    const prediction<double> p = predict(i, levels);
    for (index_t j = 0; j < levels.size(); ++j) {
      csv.text(data.units[i]).number(levels[j]);
      const bool is_known = known.levels.contains(levels[j]);
      add_estimate(csv, is_known ? estimate_at(p, j) : unknown)
          .number(is_known ? p.curve_lower[j] : blank)
          .number(is_known ? p.curve_upper[j] : blank)
          .end_row();
    }
    results.mass_outside[i] = p.mass_outside;
    results.centers[i] =
        known.is_whole()
            ? p.average
            : estimate_at(predict(i, vector<double>::Constant(1, known.summary_level())), 0);
  };
  tables.add("quantiles.csv",
             {"unit", "level", "mean", "lower", "upper", "predictive_lower", "predictive_upper",
              "curve_lower", "curve_upper"},
             write_quantiles);
  tables.add(
      "means.csv",
      {"unit", "mean", "lower", "upper", "predictive_lower", "predictive_upper", "mass_outside"},
      [&](csv_writer& csv, index_t i) {
        add_estimate(csv.text(data.units[i]), known.is_whole() ? results.centers[i] : unknown)
            .number(results.mass_outside[i])
            .end_row();
      });
  return results;
}

/// The values that a unit's known quantiles reach.
interval<double> known_values(const known_part& known, const unit_predictor& predict,
                              index_t unit) {
  interval<double> values = detail::whole_line<double>();
  if (known.is_whole()) return values;
  const vector<double> ends =
      predict(unit, vector<double>{{known.levels.lower, known.levels.upper}}).mean;
  if (known.levels.lower > 0) values.lower = ends[0];
  if (known.levels.upper < 1) values.upper = ends[1];
  return values;
}

/// New tables are read on the scale of the fit, and their bins are closed and smoothed alike.
input_options as_in_training(input_options input, const saved_model& saved) {
  ask_for_covariates(input, saved);
  const table_form form = form_of(input);
  if (const auto& ends = saved.given_domain) input.open_ends = {ends->lower, ends->upper};
  if (input.logarithmic && !saved.fitted.logarithmic)
    refuse("the model was not fitted to logarithms; leave out --log");
  input.logarithmic = saved.fitted.logarithmic;
  input.smooth = input.smooth ||
                 (saved.smooth && (form == table_form::histogram || form == table_form::rates));
  return input;
}

}  // namespace

exit_status run_predict(const predict_command& command, console& messages) {
  std::vector<std::string> inputs = input_paths(command.input);
  inputs.push_back(command.model_file);
  output_folder out(command.out, inputs);
  const saved_model saved = read_model(command.model_file);
  const predictor<double> model(
      saved.fitted, {.level = command.level, .predictive_level = command.predictive_level});
  const data_set data = read_data_set(as_in_training(command.input, saved));
  const covariate_table<double> others =
      other_covariates(data, /*named=*/false).coded_as(saved.fitted.covariates);
  const known_part known(saved, data);
  if (!(known.levels.width() > 0))
    refuse("no quantile is known both in these tables and in those of the fit");
  messages.notes(data.notes);

  vector<double> levels = percent_levels();
  if (!command.quantiles.empty()) {
    levels = vector<double>::Map(command.quantiles.data(), std::ssize(command.quantiles));
    sort_values(std::span(levels.data(), command.quantiles.size()));
  }
  const unit_predictor predict = [&](index_t unit, const vector<double>& at) {
    return visit_main(data, unit,
                      [&](const auto& x) { return model.predict(x, at, others.unit(unit)); });
  };

  const unit_tables tables{&out, &messages, std::ssize(data.units), command.input.threads};
  const unit_summaries results = add_predictions(tables, data, known, predict, levels);
  // `estimates_of(covariate, others)` gives an estimate for each of `points`.
  const auto add_pointwise = [&](const char* name, const std::vector<double>& points,
                                 const auto& estimates_of) {
    if (points.empty()) return;
    const auto write_points = [&](csv_writer& csv, index_t i) {
      const std::vector<estimate<double>> estimates =
          visit_main(data, i, [&](const auto& x) { return estimates_of(x, others.unit(i)); });
      const interval<double> reached = known_values(known, predict, i);
      for (std::size_t j = 0; j < points.size(); ++j) {
        csv.text(data.units[i]).number(points[j]);
        add_estimate(csv, reached.contains(points[j]) ? estimates[j] : unknown).end_row();
      }
    };
    tables.add(name,
               {"unit", "value", "mean", "lower", "upper", "predictive_lower", "predictive_upper"},
               write_points);
  };
  add_pointwise("cdf.csv", command.cdf, [&](const auto& x, const vector<double>& more) {
    return predict_cdf(model, x, command.cdf, more);
  });
  add_pointwise("density.csv", command.density, [&](const auto& x, const vector<double>& more) {
    return predict_density(model, x, command.density, {}, more);
  });
  const run_digest digest = add_prediction_report(out, command, data, saved, results, predict);
  return finish_run(out, digest, saved.fitted.converged(), messages);
}

}  // namespace monge::program
