// monge predict: a saved model applied to new covariates.
#include <monge/core/parallel.hpp>
#include <monge/prediction/functionals.hpp>
#include <monge/prediction/predictor.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "commands/commands.hpp"
#include "input/data_set.hpp"
#include "input/text.hpp"
#include "model/model_file.hpp"
#include "output/csv.hpp"
#include "output/folder.hpp"
#include "report/report.hpp"

namespace monge::program {
namespace {

using predictions = std::vector<prediction<double>>;

csv_writer& add_estimate(csv_writer& csv, const estimate<double>& e) {
  csv.number(e.value).number(e.lower).number(e.upper);
  return csv.number(e.predictive_lower).number(e.predictive_upper);
}

std::string quantile_rows(const predictions& results, const data_set& data) {
  csv_writer csv{"unit", "level", "mean", "lower", "upper", "predictive_lower", "predictive_upper"};
  for (std::size_t i = 0; i < results.size(); ++i) {
    const prediction<double>& p = results[i];
    for (index_t j = 0; j < p.levels.size(); ++j) {
      csv.text(data.units[i]).number(p.levels[j]);
      add_estimate(
          csv, {p.mean[j], p.lower[j], p.upper[j], p.predictive_lower[j], p.predictive_upper[j]})
          .end_row();
    }
  }
  return std::move(csv).finish();
}

std::string average_rows(const predictions& results, const data_set& data) {
  csv_writer csv{"unit",        "mean", "lower", "upper", "predictive_lower", "predictive_upper",
                 "mass_outside"};
  for (std::size_t i = 0; i < results.size(); ++i) {
    add_estimate(csv.text(data.units[i]), results[i].average)
        .number(results[i].mass_outside)
        .end_row();
  }
  return std::move(csv).finish();
}

/// `estimates_of(covariate)` gives an estimate for each of `points`.
template <class Function>
std::string pointwise_rows(const data_set& data, const std::vector<double>& points, int threads,
                           Function estimates_of) {
  std::vector<std::vector<estimate<double>>> estimates(data.units.size());
  parallel_for(std::ssize(estimates), threads, [&](index_t i, int /*worker*/) {
    estimates[i] =
        std::visit([&](const auto& all) { return estimates_of(all[i]); }, data.before.measures);
  });
  csv_writer csv{"unit", "value", "mean", "lower", "upper", "predictive_lower", "predictive_upper"};
  for (std::size_t i = 0; i < estimates.size(); ++i) {
    for (std::size_t j = 0; j < points.size(); ++j) {
      add_estimate(csv.text(data.units[i]).number(points[j]), estimates[i][j]).end_row();
    }
  }
  return std::move(csv).finish();
}

/// New bins are closed and smoothed as those of the fit were.
input_options as_in_training(input_options input, const saved_model& saved) {
  const table_form form = form_of(input);
  input.open_ends = saved.given_domain;
  input.smooth = input.smooth ||
                 (saved.smooth && (form == table_form::histogram || form == table_form::rates));
  return input;
}

void print_predictions(const predictions& results, const data_set& data, const saved_model& saved,
                       const predict_command& command, console& messages) {
  messages.line(fmt::format("Predicted {} for {} with the {} model.", saved.response,
                            count_of(results.size(), "unit"), to_string(saved.fitted.kind)));
  constexpr std::size_t shown = 10;
  messages.line(fmt::format("\n{:<20} {:>10}   {:g}% predictive interval", "unit", "mean",
                            100 * command.predictive_level));
  for (std::size_t i = 0; i < std::min(shown, results.size()); ++i) {
    const estimate<double>& e = results[i].average;
    messages.line(fmt::format("{:<20.20} {:>#10.4g}   {:#.4g} to {:#.4g}", data.units[i], e.value,
                              e.predictive_lower, e.predictive_upper));
  }
  messages.line(results.size() > shown ? fmt::format("and {} more\n", results.size() - shown) : "");

  const auto beyond =
      std::ranges::count_if(results, [](const auto& p) { return p.mass_outside > 0; });
  if (beyond > 0) {
    const auto most = std::ranges::max_element(results, {}, &prediction<double>::mass_outside);
    messages.warning(
        fmt::format("the model is extrapolated for {} with mass outside its domain, {:g} to {:g}; "
                    "{} has the most, {:.3g}%",
                    count_of(static_cast<std::size_t>(beyond), "unit"), saved.fitted.domain.lower,
                    saved.fitted.domain.upper, quote(data.units[most - results.begin()]),
                    100 * most->mass_outside));
  }
  if (!saved.fitted.has_residuals()) {
    messages.warning(
        "the model was fitted to one pair or group, so its predictive bands are unbounded");
  }
  if (!saved.fitted.converged()) messages.warning(saved_verdict(saved).sentences());
}

}  // namespace

exit_status run_predict(const predict_command& command, console& messages) {
  std::vector<std::string> inputs = command.input.files;
  inputs.push_back(command.model_file);
  output_folder out(command.out, inputs);
  const saved_model saved = load_model(command.model_file);
  const predictor<double> model(
      saved.fitted, {.level = command.level, .predictive_level = command.predictive_level});
  const data_set data = read_data_set(as_in_training(command.input, saved));
  messages.notes(data.notes);

  vector<double> levels = percent_levels();
  if (!command.quantiles.empty()) {
    levels = vector<double>::Map(command.quantiles.data(), std::ssize(command.quantiles));
    sort_values(std::span(levels.data(), command.quantiles.size()));
  }
  const int threads = command.input.threads;
  const predictions results =
      std::visit([&](const auto& all) { return model.predict(all, levels, {}, threads); },
                 data.before.measures);

  out.add("quantiles.csv", quantile_rows(results, data));
  out.add("means.csv", average_rows(results, data));
  if (!command.cdf.empty()) {
    out.add("cdf.csv", pointwise_rows(data, command.cdf, threads, [&](const auto& x) {
              return predict_cdf(model, x, command.cdf);
            }));
  }
  if (!command.density.empty()) {
    out.add("density.csv", pointwise_rows(data, command.density, threads, [&](const auto& x) {
              return predict_density(model, x, command.density);
            }));
  }
  add_prediction_report(
      out, command, data, saved, results, [&](index_t unit, const vector<double>& at) {
        return std::visit([&](const auto& all) { return model.predict(all[unit], at); },
                          data.before.measures);
      });
  out.commit();
  print_predictions(results, data, saved, command, messages);
  messages.line(out.describe());
  return saved.fitted.converged() ? exit_status::success : exit_status::not_converged;
}

}  // namespace monge::program
