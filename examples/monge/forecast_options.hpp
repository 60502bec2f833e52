// The options of monge forecast, beyond those for its input.
#pragma once

#include <cstddef>

#include "commands/forecast.hpp"
#include "limits.hpp"
#include "option_group.hpp"

namespace monge::program {

inline void add_forecast_options(CLI::App& command, forecast_command& forecast) {
  forecast.input.by_is_time = true;
  command.remove_option(command.get_option("--units"));  // A series has no covariates to join.
  option_group options(command, "Options");
  options
      .text("--time", "COL", "Evenly spaced numbers, months, quarters or dates, or DATE:month",
            forecast.input.by)
      ->required();
  options.whole("--steps", "How many times to forecast", forecast.steps, 1,
                int{most_forecast_steps});
  command.get_option("--steps")->required();
  options.list("--quantiles", "P,P,...", "The levels to forecast (default: 0.01 to 0.99)",
               forecast.quantiles, 0, 1, "from 0 to 1");
  options.band_level("--predictive-level", "Of the bands (default: 0.9)",
                     forecast.predictive_level);
  words forms{"auto"};
  for (const forecast_form form : forecast_forms) forms.emplace_back(to_string(form));
  options.choice("--form", forms, "Default: auto, a blend that a backtest weighs",
                 [&forecast](std::size_t i) {
                   if (i > 0) forecast.form = forecast_forms.at(i - 1);
                 });
  options.whole("--period", "The steps in a seasonal cycle, or 1 for none (default: from the data)",
                forecast.period, 1, int{most_forecast_steps});
  options.whole("--threads", "Default: 0, one per processor", forecast.input.threads, 0,
                limits::threads);
}

}  // namespace monge::program
