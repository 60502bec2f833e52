#include "report/forecast_figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "report/drawing.hpp"

namespace monge::program {
namespace {

constexpr index_t most_charted_series = 24;

std::string band_name(double level) { return fmt::format("{:g}% band", 100 * level); }

/// A band of one step is drawn as a bar, and a path of one step as a point.
void draw_band(plot::panel& panel, const vector<double>& x, const banded_path& path,
               plot::style look) {
  if (x.size() > 1) return panel.band(x, path.lower, path.upper, look);
  look.width = 7;
  panel.segments(x, path.lower, x, path.upper, look);
}

void draw_path(plot::panel& panel, const vector<double>& x, const banded_path& path,
               const plot::style& look) {
  if (x.size() > 1) return panel.line(x, path.value, look);
  panel.points(x, path.value, look);
}

vector<double> time_positions(const series_outlook& each, index_t from, index_t count) {
  return vector<double>::NullaryExpr(
      count, [&](index_t k) { return each.series.times.position(from + k); });
}

/// Enough of the past to judge the forecast by, without squeezing it or its seasons.
index_t charted_times(const series_outlook& each, index_t steps) {
  return std::max<index_t>(each.period > 1 ? 4 * each.period : 100, 2 * steps);
}

}  // namespace

void add_fan_charts(page& report, const forecast_study& all) {
  const std::string band = band_name(all.command->predictive_level);
  plot::figure figure = wide_figure("Forecasts of " + all.quantity);
  for (const series_outlook* each : all.spread(most_charted_series)) {
    const matrix<double> seen = all.observed(*each, charted_times(*each, all.command->steps));
    const vector<double> past =
        time_positions(*each, each->series.size() - seen.rows(), seen.rows());
    const vector<double> future = time_positions(*each, each->series.size(), all.command->steps);
    const auto add_panel = [&](const std::string& what) -> plot::panel& {
      return figure.add({.title = plot::shorten(each->series.name, 24) + ": " + what,
                         .x = {.label = all.time_name(*each)},
                         .y = all.about.axis(all.quantity)});
    };

    plot::panel& fan = add_panel(all.summary_name());
    fan.line(past, seen.col(all.levels.size()), {.label = "Observed", .color = observed_color});
    draw_band(fan, future, all.summary(each->outer),
              {.label = band, .color = model_color, .opacity = 0.15});
    draw_band(fan, future, all.summary(each->inner),
              {.label = band_name(inner_band_level(all.command->predictive_level)),
               .color = model_color,
               .opacity = 0.3});
    draw_path(fan, future, all.summary(each->outer), {.label = "Forecast", .color = model_color});

    plot::panel& spread_panel = add_panel("quantiles");
    for (index_t j = 0; j < all.levels.size(); ++j) {
      const plot::color color = plot::palette(j + 1);
      spread_panel.line(past, seen.col(j), {.color = color, .width = 1});
      draw_band(spread_panel, future, at_level(each->outer, j), {.color = color, .opacity = 0.2});
      draw_path(spread_panel, future, at_level(each->outer, j),
                {.label = level_name(all.levels[j]), .color = color});
    }
  }
  report.figure(figure, {.file = "forecast",
                         .caption = fmt::format(
                             "A {} is for the value that will be observed at one time, and takes "
                             "in the uncertainty of the trend.{}",
                             band, all.selection(most_charted_series)),
                         .open_panels = 8,
                         .folded_as = "Show more series"});
}

void add_backtest_charts(page& report, const forecast_study& all) {
  plot::figure figure = all.outlooks->size() > 2 ? unit_figure("Errors in the backtest")
                                                 : wide_figure("Errors in the backtest", 260);
  for (const series_outlook* each : all.spread(most_charted_series)) {
    const index_t reach = each->backtest.horizon();
    const vector<double> steps = vector<double>::LinSpaced(reach, 1, double(reach));
    plot::panel& panel = figure.add({.title = plot::shorten(each->series.name, 20),
                                     .x = {.label = "Steps ahead"},
                                     .y = {.label = "Mean W₂", .lower = 0}});
    draw_path(panel, steps, {no_change_errors(*each), {}, {}},
              {.label = "No change", .color = plot::gray});
    draw_path(panel, steps, {each->backtest.error, {}, {}},
              {.label = "Forecast", .color = model_color});
  }
  report.figure(figure, {.file = "backtest",
                         .caption = all.error_meaning() + all.selection(most_charted_series),
                         .open_panels = open_panels,
                         .folded_as = "Show more series"});
}

}  // namespace monge::program
