// monge predict: a saved model applied to new covariates.
#include <monge/core/parallel.hpp>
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
#include "report/report.hpp"
#include "report/wording.hpp"

namespace monge::program {
namespace {

using predictions = std::vector<prediction<double>>;

constexpr double blank = std::numeric_limits<double>::quiet_NaN();
constexpr estimate<double> unknown{blank, blank, blank, blank, blank};

estimate<double> estimate_at(const prediction<double>& p, index_t j) {
  return {p.mean[j], p.lower[j], p.upper[j], p.predictive_lower[j], p.predictive_upper[j]};
}

csv_writer& add_estimate(csv_writer& csv, const estimate<double>& e) {
  csv.number(e.value).number(e.lower).number(e.upper);
  return csv.number(e.predictive_lower).number(e.predictive_upper);
}

std::string quantile_rows(const predictions& results, const data_set& data,
                          const known_part& known) {
  csv_writer csv{
      "unit",        "level",      "mean", "lower", "upper", "predictive_lower", "predictive_upper",
      "curve_lower", "curve_upper"};
  for (std::size_t i = 0; i < results.size(); ++i) {
    const prediction<double>& p = results[i];
    for (index_t j = 0; j < p.levels.size(); ++j) {
      csv.text(data.units[i]).number(p.levels[j]);
      const bool is_known = known.levels.contains(p.levels[j]);
      add_estimate(csv, is_known ? estimate_at(p, j) : unknown)
          .number(is_known ? p.curve_lower[j] : blank)
          .number(is_known ? p.curve_upper[j] : blank)
          .end_row();
    }
  }
  return std::move(csv).finish();
}

std::string average_rows(const predictions& results, const data_set& data,
                         const known_part& known) {
  csv_writer csv{"unit",        "mean", "lower", "upper", "predictive_lower", "predictive_upper",
                 "mass_outside"};
  for (std::size_t i = 0; i < results.size(); ++i) {
    add_estimate(csv.text(data.units[i]), known.is_whole() ? results[i].average : unknown)
        .number(results[i].mass_outside)
        .end_row();
  }
  return std::move(csv).finish();
}

/// `estimates_of(covariate, unit)` gives an estimate for each of `points`. Those that lie beyond
/// the quantiles that are known are left empty.
template <class Function>
std::string pointwise_rows(const data_set& data, const known_part& known,
                           const unit_predictor& predict, const std::vector<double>& points,
                           int threads, Function estimates_of) {
  std::vector<std::vector<estimate<double>>> estimates(data.units.size());
  parallel_for(std::ssize(estimates), threads, [&](index_t i, int /*worker*/) {
    estimates[i] = visit_main(data, i, [&](const auto& x) { return estimates_of(x, i); });
    if (known.is_whole()) return;
    const vector<double> ends =
        predict(i, vector<double>{{known.levels.lower, known.levels.upper}}).mean;
    for (std::size_t j = 0; j < points.size(); ++j) {
      if ((known.levels.lower > 0 && points[j] < ends[0]) ||
          (known.levels.upper < 1 && points[j] > ends[1]))
        estimates[i][j] = unknown;
    }
  });
  csv_writer csv{"unit", "value", "mean", "lower", "upper", "predictive_lower", "predictive_upper"};
  for (std::size_t i = 0; i < estimates.size(); ++i) {
    for (std::size_t j = 0; j < points.size(); ++j) {
      add_estimate(csv.text(data.units[i]).number(points[j]), estimates[i][j]).end_row();
    }
  }
  return std::move(csv).finish();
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

void print_predictions(const predictions& results, const data_set& data, const saved_model& saved,
                       const predict_command& command, console& messages) {
  messages.line(fmt::format("Predicted {} for {} with the {} model.", saved.response,
                            count_of(results.size(), "unit"), to_string(saved.fitted.kind)));
  const known_part known(saved, data);
  if (!known.is_whole()) messages.line(known.sentence());
  constexpr std::size_t shown = 10;
  messages.line(fmt::format("\n{:<20} {:>12}   {:g}% predictive interval", "unit",
                            known.summary_name(), 100 * command.predictive_level));
  for (std::size_t i = 0; i < std::min(shown, results.size()); ++i) {
    const estimate<double>& e = results[i].average;
    const rounding number =
        rounding::to_tell_apart({e.predictive_lower, e.value, e.predictive_upper});
    messages.line(fmt::format("{:<20.20} {:>12}   {}", data.units[i], number(e.value),
                              number.range({e.predictive_lower, e.predictive_upper})));
  }
  messages.line(results.size() > shown ? fmt::format("and {} more\n", results.size() - shown) : "");

  const auto beyond = std::count_if(results.begin(), results.end(),
                                    [](const auto& p) { return p.mass_outside > 0; });
  if (beyond > 0) {
    const auto most = std::max_element(
        results.begin(), results.end(),
        [](const auto& a, const auto& b) { return a.mass_outside < b.mass_outside; });
    const interval<double> domain = in_own_units(saved, saved.fitted.domain);
    messages.warning(
        fmt::format("the model is extrapolated for {} with mass outside its domain, {:g} to {:g}; "
                    "{} has the most, {:.3g}%",
                    count_of(static_cast<std::size_t>(beyond), "unit"), domain.lower, domain.upper,
                    quote(data.units[most - results.begin()]), 100 * most->mass_outside));
  }
  for (const std::string& sentence : beyond_training(data, saved))
    messages.warning("the model is extrapolated: " + sentence);
  if (!saved.fitted.has_residuals()) {
    messages.warning(
        "the model was fitted to one pair or group, so its predictive bands are unbounded");
  }
  if (!saved.fitted.converged()) messages.warning(saved_verdict(saved).sentences());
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
  const int threads = command.input.threads;
  const auto progress = [&](const progress_report& report) {
    messages.progress(report.stage,
                      static_cast<double>(report.done) / static_cast<double>(report.total));
    return true;
  };
  predictions results = visit_main(
      data, [&](const auto& all) { return model.predict(all, levels, others, threads, progress); });
  const unit_predictor predict = [&](index_t unit, const vector<double>& at) {
    return visit_main(data, unit,
                      [&](const auto& x) { return model.predict(x, at, others.unit(unit)); });
  };

  out.add("quantiles.csv", quantile_rows(results, data, known));
  out.add("means.csv", average_rows(results, data, known));
  if (!command.cdf.empty()) {
    out.add("cdf.csv", pointwise_rows(data, known, predict, command.cdf, threads,
                                      [&](const auto& x, index_t i) {
                                        return predict_cdf(model, x, command.cdf, others.unit(i));
                                      }));
  }
  if (!command.density.empty()) {
    out.add("density.csv", pointwise_rows(data, known, predict, command.density, threads,
                                          [&](const auto& x, index_t i) {
                                            return predict_density(model, x, command.density, {},
                                                                   others.unit(i));
                                          }));
  }
  if (!known.is_whole()) {  // The report and the console then show a quantile in place of the mean.
    parallel_for(std::ssize(results), threads, [&](index_t i, int /*worker*/) {
      results[i].average =
          estimate_at(predict(i, vector<double>::Constant(1, known.summary_level())), 0);
    });
  }
  add_prediction_report(out, command, data, saved, results, predict);
  out.commit();
  print_predictions(results, data, saved, command, messages);
  messages.line(out.describe());
  return saved.fitted.converged() ? exit_status::success : exit_status::not_converged;
}

}  // namespace monge::program
