// The forecasts of `monge forecast`, as its sentences, tables and figures read them.
#pragma once

#include <monge/prediction/forecast/results.hpp>

#include <string>
#include <vector>

#include "commands/forecast.hpp"
#include "input/data_set.hpp"
#include "input/timeline.hpp"
#include "report/wording.hpp"

namespace monge::program {

/// What the report shows of one series.
struct series_outlook {
  time_series series{};
  forecast_backtest<double> backtest{};
  index_t period = 1;
  interval<double> domain{};        ///< On the scale of the measures.
  series_forecast<double> outer{};  ///< At the `fan_levels`, with the bands that were asked for.
  series_forecast<double> inner{};  ///< The same with bands of the `inner_band_level`.
};

/// The levels 0.1, 0.5 and 0.9, or three others if some of those are not known.
[[nodiscard]] vector<double> fan_levels(const interval<double>& known);

[[nodiscard]] inline double inner_band_level(double outer) { return outer > 0.5 ? 0.5 : outer / 2; }

/// "median", or such as "10% quantile".
[[nodiscard]] std::string level_name(double level);

/// One number for each step, with its band.
struct banded_path {
  vector<double> value;
  vector<double> lower;
  vector<double> upper;
};

[[nodiscard]] banded_path at_level(const series_forecast<double>& ahead, index_t j);

/// For each step of the backtest.
[[nodiscard]] vector<double> no_change_errors(const series_outlook& each);

/// What every part of the report refers to. The arguments must outlive it.
struct forecast_study {
  forecast_study(const forecast_command& asked, const data_set& data,
                 const std::vector<series_outlook>& all);

  /// At most `most` of the series, spread over their names.
  [[nodiscard]] std::vector<const series_outlook*> spread(index_t most) const;
  /// A sentence to end a caption with if that leaves some out.
  [[nodiscard]] std::string selection(index_t most) const;

  /// A distribution is summed up by its mean or, where that is unknown, by the middle fan level.
  [[nodiscard]] banded_path summary(const series_forecast<double>& ahead) const;
  [[nodiscard]] std::string summary_name() const;
  /// The same at the start of a sentence: "The mean of income".
  [[nodiscard]] std::string subject() const;
  [[nodiscard]] std::string time_name(const series_outlook& each) const;
  [[nodiscard]] std::string error_meaning() const;

  /// The latest distributions in the data's units: their fan quantiles, and then their summary.
  [[nodiscard]] matrix<double> observed(const series_outlook& each, index_t most) const;

  const forecast_command* command;
  const std::vector<series_outlook>* outlooks;
  study about;
  std::string quantity;
  vector<double> levels;  ///< The `fan_levels`.
};

}  // namespace monge::program
