#include "report/forecast_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "report/drawing.hpp"
#include "report/forecast_figures.hpp"
#include "report/page.hpp"
#include "report/wording.hpp"

namespace monge::program {
namespace {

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

/// The forecasts and their backtests in words and tables.
class forecast_story {
 public:
  explicit forecast_story(const forecast_study& all)
      : all_(&all),
        interval_(fmt::format("{:g}% predictive interval", 100 * all.command->predictive_level)) {}

  [[nodiscard]] std::string headline() const {
    const std::vector<series_outlook>& outlooks = *all_->outlooks;
    if (outlooks.size() == 1) {
      const std::vector<std::string> row = forecast_row(outlooks[0]);
      const std::string when = outlooks[0].series.times.kind == time_kind::number
                                   ? all_->time_name(outlooks[0]) + " "
                                   : "";
      return fmt::format("{} was {} for {}. It is forecast to be {} for {}, with a {} of {}.",
                         all_->subject(), row[2], when + row[1], row[4], when + row[3], interval_,
                         row[5]);
    }
    const auto last = [&](const series_outlook& each) {
      return all_->summary(each.outer).value[all_->command->steps - 1];
    };
    const auto [least, most] =
        std::minmax_element(outlooks.begin(), outlooks.end(),
                            [&](const auto& a, const auto& b) { return last(a) < last(b); });
    const std::vector<std::string> low = forecast_row(*least);
    const std::vector<std::string> high = forecast_row(*most);
    return fmt::format("{} is forecast to range from {} (“{}” in {}) to {} (“{}” in {}).",
                       all_->subject(), low[4], low[0], low[3], high[4], high[0], high[3]);
  }

  /// The backtest against no change, as far ahead as was asked or could be tested.
  [[nodiscard]] verdict judgement() const {
    std::size_t better = 0;
    double ratios = 0;
    for (const series_outlook& each : *all_->outlooks) {
      better += error_ratio(each) < 1 ? 1 : 0;
      ratios += error_ratio(each);
    }
    const std::size_t count = all_->outlooks->size();
    std::string heading =
        count > 1 ? fmt::format("In the backtest the forecast beat “no change” in {} of {} series.",
                                with_commas(better), with_commas(count))
        : better == 1 ? "In the backtest the forecast beat “no change”."
                      : "In the backtest the forecast did no better than “no change”.";
    return {better == count ? tone::good : tone::neutral, std::move(heading),
            fmt::format("Its error was {:.2f} times as large{}.", ratios / double(count),
                        count > 1 ? " on average" : "")};
  }

  /// What a reader must know to use the figures.
  [[nodiscard]] std::vector<std::string> cautions() const {
    index_t reach = all_->command->steps;
    std::map<index_t, std::size_t> seasons;  // How many series have each period.
    for (const series_outlook& each : *all_->outlooks) {
      reach = std::min(reach, each.backtest.horizon());
      if (each.period > 1) ++seasons[each.period];
    }
    std::vector<std::string> sentences;
    if (reach < all_->command->steps) {
      sentences.push_back(fmt::format(
          "{} backtest reaches {} ahead. Further on, the forecast and its bands are extrapolated.",
          all_->outlooks->size() > 1 ? "The shortest" : "The", count_of(reach, "step")));
    }
    for (const auto& [period, count] : seasons) {
      sentences.push_back(
          fmt::format("A seasonal cycle of {} steps is continued{}.", period,
                      all_->outlooks->size() > 1 ? " in " + with_commas(count) + " series" : ""));
    }
    sentences.push_back(censoring_sentence(all_->about.data->known_levels, "forecast"));
    return sentences;
  }

  [[nodiscard]] page_table forecast_table(index_t most) const {
    page_table table{.header = {"Series", "Last time", "Its " + all_->summary_name(),
                                "Forecast for", "Forecast", interval_}};
    for (const series_outlook* each : all_->spread(most)) table.rows.push_back(forecast_row(*each));
    return table;
  }

  [[nodiscard]] page_table backtest_table(index_t most) const {
    page_table table{.header = {"Series", "Steps", "Error", "No change", "Heaviest forms"}};
    for (const series_outlook* each : all_->spread(most)) {
      const index_t k = tested_steps(*each) - 1;
      const std::vector<double> errors = mean_errors(*each);
      const rounding number = rounding::for_distances(errors);
      table.rows.push_back({short_name(each->series.name),
                            k == 0 ? "1" : fmt::format("1 to {}", k + 1), number(errors[0]),
                            number(errors[1]), heaviest_forms(each->backtest.weights.row(k))});
    }
    return table;
  }

 private:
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

  /// The mean errors of the forecast and of no change, over the steps that were asked for and
  /// tested.
  [[nodiscard]] std::vector<double> mean_errors(const series_outlook& each) const {
    const index_t steps = tested_steps(each);
    return {each.backtest.error.head(steps).mean(), no_change_errors(each).head(steps).mean()};
  }

  [[nodiscard]] index_t tested_steps(const series_outlook& each) const {
    return std::min<index_t>(all_->command->steps, each.backtest.horizon());
  }

  /// It is 1 where neither errs, and where the two differ only by rounding.
  [[nodiscard]] double error_ratio(const series_outlook& each) const {
    const std::vector<double> errors = mean_errors(each);
    const double ratio = errors[0] / errors[1];
    return std::isfinite(ratio) && std::abs(ratio - 1) > 1e-9 ? ratio : 1;
  }

  [[nodiscard]] std::vector<std::string> forecast_row(const series_outlook& each) const {
    const index_t k = all_->command->steps - 1;
    const banded_path path = all_->summary(each.outer);
    const interval<double> band{path.lower[k], path.upper[k]};
    const vector<double> last = all_->observed(each, 1).row(0);
    const double spread_now = last[2] > last[0] ? last[2] - last[0] : std::abs(last[3]);
    const rounding number = rounding::for_estimate(spread_now / 4, band.width());
    return {short_name(each.series.name),
            each.series.times.label(each.series.size() - 1),
            number(last[3]),
            each.series.times.label(each.series.size() + k),
            number(path.value[k]),
            number.range(band)};
  }

  const forecast_study* all_;
  std::string interval_;
};

}  // namespace

run_digest add_forecast_report(output_folder& out, const forecast_command& command,
                               const data_set& data, const std::vector<series_outlook>& outlooks) {
  const forecast_study all(command, data, outlooks);
  const forecast_story story(all);
  passage ahead{story.cautions()};
  ahead.sentences.insert(ahead.sentences.begin(), story.headline());
  if (outlooks.size() > 1) ahead.table = story.forecast_table(most_printed_series);
  run_digest digest{
      .work = fmt::format("Forecast {} series of {}, {} ahead.", with_commas(outlooks.size()),
                          all.quantity, count_of(command.steps, "step")),
      .passages = {ahead},
      .verdicts = {story.judgement()}};

  page report(out, "Forecast", "Forecasting " + all.quantity,
              fmt::format("{} in {} series, from {}.", count_of(data.units.size(), "distribution"),
                          with_commas(outlooks.size()), count_of(data.rows, "row")));
  open_report(report, digest);

  report.section("The forecast");
  if (outlooks.size() > 1) report.table(story.forecast_table(most_table_rows));
  add_fan_charts(report, all);

  report.section("The backtest");
  report.paragraph(fmt::format(
      "Each series was cut off at earlier times, the origins, and forecast from there. {} “No "
      "change” repeats the last distribution. backtest.csv has every form's error and weight.",
      command.form ? fmt::format("The form is {}, as was asked.", to_string(*command.form))
                   : "The forecast blends several forms, with more weight on those that erred "
                     "less. At each origin, the weights came only from errors known by then."));
  report.table(story.backtest_table(most_table_rows));
  if (std::ssize(outlooks) > most_table_rows) report.note(all.selection(most_table_rows));
  add_backtest_charts(report, all);
  page_table meanings{.folded_as = "Show what each form is"};
  for (const forecast_form form : forecast_forms) {
    meanings.rows.push_back(
        {std::string(to_string(form)), std::string(form_meanings.at(index_of(form)))});
  }
  report.table(meanings);
  add_settings(report, data, command.invocation,
               {.rows = {{"Steps", std::to_string(command.steps)}}});
  report.finish();

  digest.passages.push_back({{"The backtest forecast each series from its own past. " +
                              all.error_meaning() + all.selection(most_printed_series)},
                             story.backtest_table(most_printed_series)});
  return digest;
}

}  // namespace monge::program
