#include "report/forecast_report.hpp"

#include <monge/prediction/grid.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "report/drawing.hpp"
#include "report/page.hpp"
#include "report/wording.hpp"

namespace monge::program {
namespace {

constexpr index_t most_charted_series = 24;
constexpr index_t most_printed_series = 20;

constexpr std::array<std::string_view, forecast_forms.size()> form_meanings{
    "The last distribution.",
    "The average of all the distributions, quantile by quantile.",
    "From the last distribution back to the average.",
    "From an average of the recent distributions back to that of all.",
    "Each quantile follows a straight line that is fitted to its past.",
    "Each quantile goes on from its last value at its mean rate.",
    "Each value moves as far as that value has moved in a typical step.",
    "The cumulative hazard at each value goes on changing by a steady factor."};

/// One number for each step, with its band.
struct banded_path {
  vector<double> value;
  vector<double> lower;
  vector<double> upper;
};

class forecast_story {
 public:
  forecast_story(const forecast_command& command, const data_set& data,
                 const std::vector<series_outlook>& outlooks)
      : command_(&command),
        outlooks_(&outlooks),
        about_(data, common_units::yes, command.input.threads),
        levels_(fan_levels(data.known_levels)),
        band_(fmt::format("{:g}% band", 100 * command.predictive_level)) {}

  [[nodiscard]] const std::string& quantity() const { return about_.covariate; }

  [[nodiscard]] std::string headline() const {
    if (outlooks_->size() > 1) {
      return fmt::format("{} series of {} are forecast {} ahead.", with_commas(outlooks_->size()),
                         quantity(), count_of(command_->steps, "step"));
    }
    const series_outlook& only = outlooks_->front();
    const std::vector<std::string> row = forecast_row(only);
    const std::string when =
        only.series.times.kind == time_kind::number ? time_name(only) + " " : "";
    return fmt::format(
        "The {} of {} was {} for {}. It is forecast to be {} for {}, with a {} of {}.",
        summary_name(), quantity(), row[2], when + row[1], row[4], when + row[3], band_, row[5]);
  }

  /// The backtest against no change, as far ahead as was asked or could be tested.
  [[nodiscard]] verdict judgement() const {
    std::size_t better = 0;
    double ratios = 0;
    for (const series_outlook& each : *outlooks_) {
      better += error_ratio(each) < 1 ? 1 : 0;
      ratios += error_ratio(each);
    }
    const std::size_t all = outlooks_->size();
    std::string heading =
        all > 1       ? fmt::format("In the backtest it beat “no change” in {} of {} series.",
                                    with_commas(better), with_commas(all))
        : better == 1 ? "In the backtest it beat “no change”."
                      : "In the backtest it did no better than “no change”.";
    return {better == all ? tone::good : tone::neutral, std::move(heading),
            fmt::format("Its error was {:.2f} times as large{}.", ratios / double(all),
                        all > 1 ? " on average" : "")};
  }

  /// What a reader must know to use the figures.
  [[nodiscard]] std::vector<std::string> cautions() const {
    index_t reach = command_->steps;
    std::map<index_t, std::size_t> seasons;  // How many series have each period.
    for (const series_outlook& each : *outlooks_) {
      reach = std::min(reach, each.backtest.horizon());
      if (each.period > 1) ++seasons[each.period];
    }
    std::vector<std::string> sentences;
    if (reach < command_->steps) {
      sentences.push_back(fmt::format(
          "{} backtest reaches {} ahead. Further on, the forecast and its bands are extrapolated.",
          outlooks_->size() > 1 ? "The shortest" : "The", count_of(reach, "step")));
    }
    for (const auto& [period, count] : seasons) {
      sentences.push_back(
          fmt::format("A seasonal cycle of {} steps is continued{}.", period,
                      outlooks_->size() > 1 ? " in " + with_commas(count) + " series" : ""));
    }
    if (about_.censored()) {
      sentences.push_back(fmt::format(
          "Some distributions are censored, so only the quantiles from {} to {} are forecast. "
          "Cells for the others, and for the mean, are empty.",
          percent(about_.data->known_levels.lower), percent(about_.data->known_levels.upper)));
    }
    return sentences;
  }

  [[nodiscard]] page_table forecast_table(index_t most) const {
    page_table table{.header = {"Series", "Last time", "Its " + summary_name(), "Time ahead",
                                "Forecast", band_}};
    for (const series_outlook* each : spread(most)) table.rows.push_back(forecast_row(*each));
    return table;
  }

  [[nodiscard]] page_table backtest_table(index_t most) const {
    page_table table{.header = {"Series", "Steps", "Error", "No change", "Heaviest forms"}};
    for (const series_outlook* each : spread(most)) {
      const index_t k = tested_steps(*each) - 1;
      const std::vector<double> errors = mean_errors(*each);
      const rounding number = rounding::for_distances(errors);
      table.rows.push_back({short_name(each->series.name),
                            k == 0 ? "1" : fmt::format("1 to {}", k + 1), number(errors[0]),
                            number(errors[1]), heaviest_forms(each->backtest.weights.row(k))});
    }
    return table;
  }

  [[nodiscard]] std::string selection(index_t most) const {
    return selection_note(spread(most).size(), outlooks_->size(), "spread over their names");
  }

  [[nodiscard]] std::string error_meaning() const {
    return fmt::format(
        "An error is the mean W₂ distance, the root-mean-square gap between forecast and observed "
        "quantiles, {}.",
        about_.data->logarithmic ? "on the scale of natural logarithms" : "in the data's units");
  }

  void add_fan_charts(page& report) const {
    plot::figure figure = wide_figure("Forecasts of " + quantity());
    for (const series_outlook* each : spread(most_charted_series)) {
      const matrix<double> seen = observed(*each, charted_times(*each));
      const vector<double> past = positions(*each, each->series.size() - seen.rows(), seen.rows());
      const vector<double> future = positions(*each, each->series.size(), command_->steps);
      const auto add_panel = [&](const std::string& what) -> plot::panel& {
        return figure.add({.title = plot::shorten(each->series.name, 24) + ": " + what,
                           .x = {.label = time_name(*each)},
                           .y = about_.axis(quantity())});
      };

      plot::panel& fan = add_panel(summary_name());
      fan.line(past, seen.col(levels_.size()), {.label = "Observed", .color = observed_color});
      draw_band(fan, future, summary(each->outer),
                {.label = band_, .color = model_color, .opacity = 0.15});
      draw_band(
          fan, future, summary(each->inner),
          {.label = fmt::format("{:g}% band", 100 * inner_band_level(command_->predictive_level)),
           .color = model_color,
           .opacity = 0.3});
      draw_path(fan, future, summary(each->outer), {.label = "Forecast", .color = model_color});

      plot::panel& spread_panel = add_panel("quantiles");
      for (index_t j = 0; j < levels_.size(); ++j) {
        const plot::color color = plot::palette(j + 1);
        spread_panel.line(past, seen.col(j), {.color = color, .width = 1});
        draw_band(spread_panel, future, at_level(each->outer, j), {.color = color, .opacity = 0.2});
        draw_path(spread_panel, future, at_level(each->outer, j),
                  {.label = level_name(levels_[j]), .color = color});
      }
    }
    report.figure(figure, {.file = "forecast",
                           .caption = fmt::format(
                               "A {} is for the value that will be observed at one time, and takes "
                               "in the uncertainty of the trend.{}",
                               band_, selection(most_charted_series)),
                           .open_panels = 8,
                           .folded_as = "Show more series"});
  }

  void add_backtest_charts(page& report) const {
    plot::figure figure = outlooks_->size() > 2 ? unit_figure("Errors in the backtest")
                                                : wide_figure("Errors in the backtest", 260);
    for (const series_outlook* each : spread(most_charted_series)) {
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
                           .caption = error_meaning() + selection(most_charted_series),
                           .open_panels = open_panels,
                           .folded_as = "Show more series"});
  }

 private:
  static std::string level_name(double level) {
    return level == 0.5 ? "median" : fmt::format("{:.3g}% quantile", 100 * level);
  }

  static banded_path at_level(const series_forecast<double>& ahead, index_t j) {
    return {ahead.mean.col(j), ahead.predictive_lower.col(j), ahead.predictive_upper.col(j)};
  }

  /// A band of one step is drawn as a bar, and a path of one step as a point.
  static void draw_band(plot::panel& panel, const vector<double>& x, const banded_path& path,
                        plot::style look) {
    if (x.size() > 1) return panel.band(x, path.lower, path.upper, look);
    look.width = 7;
    panel.segments(x, path.lower, x, path.upper, look);
  }

  static void draw_path(plot::panel& panel, const vector<double>& x, const banded_path& path,
                        const plot::style& look) {
    if (x.size() > 1) return panel.line(x, path.value, look);
    panel.points(x, path.value, look);
  }

  static vector<double> positions(const series_outlook& each, index_t from, index_t count) {
    return vector<double>::NullaryExpr(
        count, [&](index_t k) { return each.series.times.position(from + k); });
  }

  static vector<double> no_change_errors(const series_outlook& each) {
    return each.backtest.form_errors.col(index_of(forecast_form::no_change));
  }

  /// The one or two forms that have a tenth of the weight or more.
  static std::string heaviest_forms(vector<double> weights) {
    std::string text;
    for (int rank = 0; rank < 2 && weights.maxCoeff() >= 0.1; ++rank) {
      index_t m = 0;
      const double weight = weights.maxCoeff(&m);
      weights[m] = 0;
      text += fmt::format("{}{} {:.0f}%", rank > 0 ? ", " : "", to_string(forecast_forms.at(m)),
                          100 * weight);
    }
    return text;
  }

  [[nodiscard]] std::vector<const series_outlook*> spread(index_t most) const {
    std::vector<const series_outlook*> chosen;
    for (const index_t i : spread_over(std::ssize(*outlooks_), most))
      chosen.push_back(&(*outlooks_)[i]);
    return chosen;
  }

  /// A distribution is summed up by its mean or, where that is unknown, by the middle fan level.
  [[nodiscard]] std::string summary_name() const {
    return about_.censored() ? level_name(levels_[1]) : "mean";
  }

  [[nodiscard]] banded_path summary(const series_forecast<double>& ahead) const {
    if (about_.censored()) return at_level(ahead, 1);
    return {ahead.average, ahead.average_lower, ahead.average_upper};
  }

  [[nodiscard]] std::string time_name(const series_outlook& each) const {
    return each.series.times.kind == time_kind::number ? short_name(clean(command_->input.by))
                                                       : "Year";
  }

  /// Enough of the past to judge the forecast by, without squeezing it or its seasons.
  [[nodiscard]] index_t charted_times(const series_outlook& each) const {
    return std::max<index_t>(each.period > 1 ? 4 * each.period : 100, index_t{2} * command_->steps);
  }

  /// The mean errors of the forecast and of no change, over the steps that were asked for and
  /// tested.
  [[nodiscard]] std::vector<double> mean_errors(const series_outlook& each) const {
    const index_t steps = tested_steps(each);
    return {each.backtest.error.head(steps).mean(), no_change_errors(each).head(steps).mean()};
  }

  [[nodiscard]] index_t tested_steps(const series_outlook& each) const {
    return std::min<index_t>(command_->steps, each.backtest.horizon());
  }

  /// It is 1 where neither errs, and where the two differ only by rounding.
  [[nodiscard]] double error_ratio(const series_outlook& each) const {
    const std::vector<double> errors = mean_errors(each);
    const double ratio = errors[0] / errors[1];
    return std::isfinite(ratio) && std::abs(ratio - 1) > 1e-9 ? ratio : 1;
  }

  /// The latest distributions in the data's units: their fan quantiles, and then their summary.
  [[nodiscard]] matrix<double> observed(const series_outlook& each, index_t most) const {
    const variable& side = about_.data->before;
    matrix<double> rows(std::min(each.series.size(), most), levels_.size() + 1);
    for (index_t k = 0; k < rows.rows(); ++k) {
      const index_t law = each.series.laws[each.series.size() - rows.rows() + k];
      const vector<double> values = about_.in_own_units(quantiles_of(side, law, levels_));
      rows.row(k) << values.transpose(), about_.censored() ? values[1] : mean_value(law);
    }
    return rows;
  }

  [[nodiscard]] double mean_value(index_t law) const {
    return std::visit(
        [&](const auto& laws) {
          const vector<double> curve = detail::grid_curve<double>(laws[law], "series", law);
          return about_.in_own_units(curve).dot(level_grid<double>::get().weights);
        },
        about_.data->before.measures);
  }

  [[nodiscard]] std::vector<std::string> forecast_row(const series_outlook& each) const {
    const index_t k = command_->steps - 1;
    const banded_path path = summary(each.outer);
    const interval<double> band{path.lower[k], path.upper[k]};
    const vector<double> last = observed(each, 1).row(0);
    const double spread_now = last[2] > last[0] ? last[2] - last[0] : std::abs(last[3]);
    const rounding number = rounding::for_estimate(spread_now / 4, band.width());
    return {short_name(each.series.name),
            each.series.times.label(each.series.size() - 1),
            number(last[3]),
            each.series.times.label(each.series.size() + k),
            number(path.value[k]),
            number.range(band)};
  }

  const forecast_command* command_;
  const std::vector<series_outlook>* outlooks_;
  study about_;
  vector<double> levels_;
  std::string band_;
};

/// Adds a blank line, and then the table with its columns lined up.
void add_table_lines(std::vector<std::string>& lines, page_table table) {
  table.rows.insert(table.rows.begin(), table.header);
  const std::size_t first = lines.size() + 1;
  lines.resize(first + table.rows.size());
  for (std::size_t j = 0; j < table.header.size(); ++j) {
    std::size_t width = 0;
    for (const auto& row : table.rows) width = std::max(width, row[j].size());
    for (std::size_t i = 0; i < table.rows.size(); ++i) {
      lines[first + i] += j == 0 ? fmt::format("{:<{}}", table.rows[i][j], width)
                                 : fmt::format("  {:>{}}", table.rows[i][j], width);
    }
  }
}

}  // namespace

vector<double> fan_levels(const interval<double>& known) {
  vector<double> levels{{0.1, 0.5, 0.9}};
  if (known.contains(levels[0]) && known.contains(levels[2])) return levels;
  for (double& level : levels) {
    const double rounded = std::round(20 * known.from_unit(level)) / 20;
    level = known.width() >= 0.5 ? std::clamp(rounded, known.lower, known.upper)
                                 : known.from_unit(level);
  }
  if (levels[0] < 0.5 && levels[2] > 0.5) levels[1] = 0.5;
  return levels;
}

std::vector<std::string> add_forecast_report(output_folder& out, const forecast_command& command,
                                             const data_set& data,
                                             const std::vector<series_outlook>& outlooks) {
  const forecast_story story(command, data, outlooks);
  page report(out, "Forecast", "Forecasting " + story.quantity(),
              fmt::format("{} in {} series, from {}.", count_of(data.units.size(), "distribution"),
                          with_commas(outlooks.size()), count_of(data.rows, "row")));
  report.opening(story.headline(), story.judgement());
  report.list(story.cautions());

  report.section("The forecast");
  if (outlooks.size() > 1) report.table(story.forecast_table(most_table_rows));
  story.add_fan_charts(report);

  report.section("The backtest");
  report.paragraph(fmt::format(
      "Each series was cut off at earlier times, the origins, and forecast from there. {} “No "
      "change” repeats the last distribution. backtest.csv has every form's error and weight.",
      command.form ? fmt::format("The form is {}, as was asked.", to_string(*command.form))
                   : "The forecast blends several forms, with more weight on those that erred "
                     "less. At each origin, the weights came only from errors known by then."));
  report.table(story.backtest_table(most_table_rows));
  if (std::ssize(outlooks) > most_table_rows) report.note(story.selection(most_table_rows));
  story.add_backtest_charts(report);
  page_table meanings{.folded_as = "Show what each form is"};
  for (const forecast_form form : forecast_forms) {
    meanings.rows.push_back(
        {std::string(to_string(form)), std::string(form_meanings.at(index_of(form)))});
  }
  report.table(meanings);
  add_settings(report, data, command.invocation,
               {.rows = {{"Steps", std::to_string(command.steps)}}});
  report.finish();

  std::vector<std::string> lines{story.headline()};
  if (outlooks.size() > 1) add_table_lines(lines, story.forecast_table(most_printed_series));
  lines.push_back("\n" + story.judgement().sentences());
  add_table_lines(lines, story.backtest_table(most_printed_series));
  lines.push_back("\n" + story.error_meaning() + story.selection(most_printed_series));
  for (const std::string& caution : story.cautions()) lines.push_back(caution);
  return lines;
}

}  // namespace monge::program
