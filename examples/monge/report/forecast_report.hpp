// The report of `monge forecast`.
#pragma once

#include <vector>

#include "commands/forecast.hpp"
#include "input/data_set.hpp"
#include "output/folder.hpp"
#include "report/digest.hpp"
#include "report/outlook.hpp"

namespace monge::program {

[[nodiscard]] run_digest add_forecast_report(output_folder& out, const forecast_command& command,
                                             const data_set& data,
                                             const std::vector<series_outlook>& outlooks);

}  // namespace monge::program
