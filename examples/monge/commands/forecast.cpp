// monge forecast: continues each unit's series of distributions.
#include "commands/forecast.hpp"

#include <monge/core/parallel.hpp>
#include <monge/prediction/chosen.hpp>
#include <monge/prediction/forecast/forecaster.hpp>
#include <monge/prediction/predictor.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <string>
#include <tuple>
#include <utility>

#include "input/data_set.hpp"
#include "input/numbers.hpp"
#include "input/text.hpp"
#include "input/timeline.hpp"
#include "output/csv.hpp"
#include "output/folder.hpp"
#include "output/provenance.hpp"
#include "report/forecast_report.hpp"

namespace monge::program {
namespace {

constexpr double most_forecast_rows = 20e6;

void check_series_lengths(const std::vector<time_series>& all, const forecast_command& command,
                          const data_set& data) {
  const index_t needed = shortest_series_for(command.period.value_or(1));
  for (const time_series& series : all) {
    const std::string start = fmt::format("{}: the series {} is too short",
                                          data.times[series.laws[0]].place, quote(series.name));
    const std::string length =
        fmt::format("it has {}, from {} to {}", count_of(series.size(), "time"),
                    series.times.label(0), series.times.label(series.size() - 1));
    if (series.size() < needed) {
      refuse("{}{}: {}, and a backtest needs {}", start,
             needed > shortest_series ? " for its --period" : " to forecast", length, needed);
    }
    if (command.steps > furthest_forecast(series.size())) {
      refuse("{} for --steps {}: {}, which is enough for {} steps", start, command.steps, length,
             furthest_forecast(series.size()));
    }
  }
}

/// The given domain, or else what the table can hold: its bins, or the ages that its life tables
/// reach. An open bin that holds real mass sets no end.
template <class Laws>
std::optional<interval<double>> series_domain(const Laws& laws, const data_set& data,
                                              const input_options& input) {
  if (data.before.domain) return data.before.domain;
  std::optional<interval<double>> range = data.bin_range;
  if (form_of(input) == table_form::rates) {
    range = bounds(laws[0]);
    for (std::size_t t = 1; t < std::size(laws); ++t) {
      range = {std::min(range->lower, bounds(laws[t]).lower),
               std::max(range->upper, bounds(laws[t]).upper)};
    }
  }
  if (range && data.known_levels.upper < 1) range->upper = HUGE_VAL;
  if (range && data.known_levels.lower > 0)
    range->lower = range->lower >= 0 && !data.logarithmic ? 0 : -HUGE_VAL;
  return range;
}

/// The second has the levels and the inner band that the fan charts need.
std::pair<series_forecast<double>, series_outlook> forecast_series(const time_series& series,
                                                                   const data_set& data,
                                                                   const forecast_command& command,
                                                                   const vector<double>& levels) {
  const forecaster<double> model = std::visit(
      [&](const auto& measures) {
        const auto laws = detail::chosen_measures(measures, series.laws);
        return forecaster<double>(laws, {.form = command.form,
                                         .period = command.period,
                                         .domain = series_domain(laws, data, command.input),
                                         .known_levels = data.known_levels,
                                         .logarithmic = data.logarithmic});
      },
      data.before.measures);
  const vector<double> drawn = fan_levels(data.known_levels);
  return {model.forecast(command.steps, levels, command.predictive_level),
          {series, model.backtest(), model.period(), model.domain(),
           model.forecast(command.steps, drawn, command.predictive_level),
           model.forecast(command.steps, drawn, inner_band_level(command.predictive_level))}};
}

csv_writer& start_step(csv_writer& csv, const time_series& series, index_t step) {
  const std::string time = series.times.label(series.size() + step);
  csv.text(series.name);
  return time.starts_with('-') ? csv.number(parse_plain(time)) : csv.text(time);
}

void add_forecast_tables(output_folder& out, const std::vector<series_outlook>& outlooks,
                         const std::vector<series_forecast<double>>& forecasts) {
  csv_writer quantiles{"unit", "time", "level", "mean", "predictive_lower", "predictive_upper"};
  csv_writer means{"unit", "time", "mean", "predictive_lower", "predictive_upper"};
  csv_writer backtests{"unit", "steps", "origins", "form", "mean_w2", "weight"};
  for (std::size_t i = 0; i < outlooks.size(); ++i) {
    const time_series& series = outlooks[i].series;
    const series_forecast<double>& ahead = forecasts[i];
    for (index_t k = 0; k < ahead.mean.rows(); ++k) {
      start_step(means, series, k).number(ahead.average[k]).number(ahead.average_lower[k]);
      means.number(ahead.average_upper[k]).end_row();
      for (index_t j = 0; j < ahead.levels.size(); ++j) {
        start_step(quantiles, series, k).number(ahead.levels[j]).number(ahead.mean(k, j));
        quantiles.number(ahead.predictive_lower(k, j)).number(ahead.predictive_upper(k, j));
        quantiles.end_row();
      }
    }
    const forecast_backtest<double>& test = outlooks[i].backtest;
    for (index_t k = 0; k < test.horizon(); ++k) {
      const auto start_row = [&](std::string_view form) -> csv_writer& {
        return backtests.text(series.name).integer(k + 1).integer(test.origins[k]).text(form);
      };
      start_row("forecast").number(test.error[k]).empty().end_row();
      for (const forecast_form form : forecast_forms) {
        start_row(to_string(form)).number(test.form_errors(k, index_of(form)));
        backtests.number(test.weights(k, index_of(form))).end_row();
      }
    }
  }
  out.add("quantiles.csv", std::move(quantiles).finish());
  out.add("means.csv", std::move(means).finish());
  out.add("backtest.csv", std::move(backtests).finish());
}

/// An infinite end of a domain is written as null.
std::string forecast_json(const std::vector<series_outlook>& outlooks, const data_set& data,
                          const forecast_command& command) {
  const auto own = [&](double x) { return data.logarithmic ? std::exp(x) : x; };
  nlohmann::ordered_json json{{"steps", command.steps},
                              {"predictive_level", command.predictive_level},
                              {"known_levels", {data.known_levels.lower, data.known_levels.upper}}};
  for (const series_outlook& each : outlooks) {
    json["series"].push_back({{"unit", each.series.name},
                              {"times", each.series.size()},
                              {"period", each.period},
                              {"domain", {own(each.domain.lower), own(each.domain.upper)}},
                              {"backtest_steps", each.backtest.horizon()}});
  }
  return with_provenance(json, data.notes, command.invocation);
}

}  // namespace

exit_status run_forecast(const forecast_command& command, console& messages) {
  output_folder out(command.out, input_paths(command.input));
  const data_set data = read_data_set(command.input);
  messages.notes(data.notes);
  const std::vector<time_series> all = split_into_series(data, command.input);
  check_series_lengths(all, command, data);
  const vector<double> levels = command.quantiles.empty()
                                    ? percent_levels<double>()
                                    : detail::to_vector<double>(command.quantiles);
  const double rows = double(all.size()) * command.steps * double(levels.size());
  if (rows > most_forecast_rows) {
    refuse("the units, --steps and --quantiles ask for {:.0f} rows, past the limit of {:.0f}", rows,
           most_forecast_rows);
  }

  std::vector<series_forecast<double>> forecasts(all.size());
  std::vector<series_outlook> outlooks(all.size());
  std::atomic<int> done = 0;
  parallel_for(std::ssize(all), command.input.threads, [&](index_t i, int) {
    std::tie(forecasts[i], outlooks[i]) = forecast_series(all[i], data, command, levels);
    messages.progress("Forecasting", ++done / double(all.size()));
  });

  add_forecast_tables(out, outlooks, forecasts);
  out.add("summary.json", forecast_json(outlooks, data, command));
  const run_digest digest = add_forecast_report(out, command, data, outlooks);
  return finish_run(out, digest, /*converged=*/true, messages);
}

}  // namespace monge::program
