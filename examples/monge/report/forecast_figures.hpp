// The figures of `monge forecast`.
#pragma once

#include "report/outlook.hpp"
#include "report/page.hpp"

namespace monge::program {

/// For each series, the past and the forecast of its summary and of its fan quantiles.
void add_fan_charts(page& report, const forecast_study& all);

/// For each series, the errors of the forecast and of no change, by the steps ahead.
void add_backtest_charts(page& report, const forecast_study& all);

}  // namespace monge::program
