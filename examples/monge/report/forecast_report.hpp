// The report of `monge forecast`.
#pragma once

#include <monge/prediction/forecast/results.hpp>

#include <string>
#include <vector>

#include "commands/forecast.hpp"
#include "input/data_set.hpp"
#include "input/timeline.hpp"
#include "output/folder.hpp"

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

/// Returns the lines that the console repeats.
[[nodiscard]] std::vector<std::string> add_forecast_report(
    output_folder& out, const forecast_command& command, const data_set& data,
    const std::vector<series_outlook>& outlooks);

}  // namespace monge::program
