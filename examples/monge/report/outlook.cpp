#include "report/outlook.hpp"

#include <monge/prediction/grid.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <variant>

#include "report/drawing.hpp"

namespace monge::program {
namespace {

double mean_value(const study& about, index_t law) {
  return std::visit(
      [&](const auto& laws) {
        const vector<double> curve = detail::grid_curve<double>(laws[law], "series", law);
        return about.in_own_units(curve).dot(level_grid<double>::get().weights);
      },
      about.data->before.measures);
}

bool is_life_expectancy(const study& about) {
  return about.data->life_tables_from_birth && !about.censored();
}

bool is_age_at_death(const input_options& input) {
  return form_of(input) == table_form::rates && input.label.empty();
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

std::string level_name(double level) {
  return level == 0.5 ? "median" : fmt::format("{:.3g}% quantile", 100 * level);
}

banded_path at_level(const series_forecast<double>& ahead, index_t j) {
  return {ahead.mean.col(j), ahead.predictive_lower.col(j), ahead.predictive_upper.col(j)};
}

vector<double> no_change_errors(const series_outlook& each) {
  return each.backtest.form_errors.col(index_of(forecast_form::no_change));
}

forecast_study::forecast_study(const forecast_command& asked, const data_set& data,
                               const std::vector<series_outlook>& all)
    : command(&asked),
      outlooks(&all),
      about(data, common_units::yes, asked.input.threads),
      quantity(is_age_at_death(asked.input) ? "age at death" : about.covariate),
      levels(fan_levels(data.known_levels)) {}

std::vector<const series_outlook*> forecast_study::spread(index_t most) const {
  std::vector<const series_outlook*> chosen;
  for (const index_t i : spread_over(std::ssize(*outlooks), most))
    chosen.push_back(&(*outlooks)[i]);
  return chosen;
}

std::string forecast_study::selection(index_t most) const {
  return selection_note(spread(most).size(), outlooks->size(), "spread over their names");
}

banded_path forecast_study::summary(const series_forecast<double>& ahead) const {
  if (about.censored()) return at_level(ahead, 1);
  return {ahead.average, ahead.average_lower, ahead.average_upper};
}

std::string forecast_study::summary_name() const {
  if (is_life_expectancy(about)) return "life expectancy";
  return about.censored() ? level_name(levels[1]) : "mean";
}

std::string forecast_study::subject() const {
  if (is_life_expectancy(about)) return "Life expectancy at birth";
  return fmt::format("The {} {}{}", summary_name(), is_age_at_death(command->input) ? "" : "of ",
                     quantity);
}

std::string forecast_study::time_name(const series_outlook& each) const {
  return each.series.times.kind == time_kind::number ? short_name(clean(command->input.by))
                                                     : "Year";
}

std::string forecast_study::error_meaning() const {
  return fmt::format(
      "An error is the mean W₂ distance, the root-mean-square gap between forecast and observed "
      "quantiles, {}.",
      about.data->logarithmic ? "on the scale of natural logarithms" : "in the data's units");
}

matrix<double> forecast_study::observed(const series_outlook& each, index_t most) const {
  matrix<double> rows(std::min(each.series.size(), most), levels.size() + 1);
  for (index_t k = 0; k < rows.rows(); ++k) {
    const index_t law = each.series.laws[each.series.size() - rows.rows() + k];
    const vector<double> values = about.in_own_units(quantiles_of(about.data->before, law, levels));
    rows.row(k) << values.transpose(), about.censored() ? values[1] : mean_value(about, law);
  }
  return rows;
}

}  // namespace monge::program
