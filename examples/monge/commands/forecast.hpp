// monge forecast: its settings and options.
#pragma once

#include <monge/prediction/forecast/results.hpp>

#include <optional>
#include <string>
#include <vector>

#include "errors.hpp"
#include "input/options.hpp"
#include "output/console.hpp"

namespace monge::program {

struct forecast_command {
  input_options input{};
  int steps = 1;
  std::vector<double> quantiles{};  ///< Levels; by default every per cent.
  double predictive_level = 0.9;
  std::optional<forecast_form> form{};
  std::optional<int> period{};
  std::string out{};
  std::string invocation{};
};

exit_status run_forecast(const forecast_command& command, console& messages);

}  // namespace monge::program
