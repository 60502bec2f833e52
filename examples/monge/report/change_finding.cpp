#include "report/change_finding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "report/change_wording.hpp"
#include "report/drawing.hpp"

namespace monge::program {
namespace {

/// The fewest whose signs can give a p-value of 5%: 2^(1 - 6) = 0.031.
constexpr index_t fewest_tested_groups = 6;

/// "The mean rose by 2.1 (95% interval +1.5 to +2.7).", or that it did not clearly do so.
std::string summary_sentence(const study& about, std::string_view subject,
                             const summary_change<double>& at, std::string_view up,
                             std::string_view down) {
  const change_digits digits(about, at);
  if (at.change == 0 && at.band.width() == 0) return fmt::format("The {} is the same.", subject);
  if (at.p_value > significance) {
    return fmt::format("The difference in the {} is not clear: {} (95% interval {}).", subject,
                       digits.with_sign(at.change), digits.range(at.band));
  }
  return fmt::format("The {} {}.", subject, by_how_much(about, at, up, down));
}

}  // namespace

bool change_finding::testable() const { return change_->groups >= fewest_tested_groups; }

std::string change_finding::mean_sentence() const {
  const std::string_view subject =
      about_->data->life_tables_from_birth ? "mean (life expectancy at birth)" : mean_name(*about_);
  return summary_sentence(*about_, subject, change_->mean, "rose", "fell");
}

std::string change_finding::spread_sentence() const {
  return summary_sentence(*about_,
                          about_->data->logarithmic
                              ? "spread (the typical factor between a value and the median)"
                              : "spread (the mean distance from the median)",
                          change_->spread, "grew", "shrank");
}

std::string change_finding::levels_sentence() const {
  const std::string up = percentiles_that_moved(*change_, 1);
  const std::string down = percentiles_that_moved(*change_, -1);
  if (up.empty() && down.empty()) {
    return change_->shape_p_value <= significance
               ? "The shape is different, although no single percentile clearly moved."
               : "No single percentile clearly moved.";
  }
  if (up.empty()) return fmt::format("Values fell {}.", down);
  return fmt::format("Values rose {}{}{}.", up, down.empty() ? "" : ", and fell ", down);
}

std::string change_finding::headline() const {
  if (!testable()) {
    return fmt::format("There are too few {}s to test for a change: it takes {}, and there {} {}.",
                       about_->data->groups.empty() ? "pair" : "group", fewest_tested_groups,
                       change_->groups == 1 ? "is" : "are", change_->groups);
  }
  const bool changed = change_->p_value <= significance;
  std::string text = fmt::format("{} from {} to {} ({}).",
                                 changed ? "The distributions changed" : "There is no clear change",
                                 about_->covariate, about_->response, p_phrase(change_->p_value));
  if (!changed) return text;
  if (about_->censored()) return text + " " + levels_sentence();
  if (change_->mean.p_value <= significance) return text + " " + mean_sentence();
  if (change_->spread.p_value <= significance) return text + " " + spread_sentence();
  return text + " " + levels_sentence();
}

std::vector<std::string> change_finding::details() const {
  std::vector<std::string> sentences;
  if (testable() && !about_->censored()) sentences = {mean_sentence(), spread_sentence()};
  if (change_->p_value <= significance) sentences.push_back(levels_sentence());
  const std::string said = headline();
  std::erase_if(sentences, [&](const std::string& each) { return said.ends_with(each); });
  if (about_->units == common_units::presumably)
    sentences.emplace_back("The comparison presumes that both sides are in the same units.");
  return sentences;
}

page_table change_finding::table() const {
  const std::vector<change_row> rows = change_rows(*about_, *change_);
  std::vector<double> baselines;
  baselines.reserve(rows.size());
  for (const change_row& each : rows) baselines.push_back(about_->in_own_units(each.at.before));
  const rounding baseline_digits = rounding::to_tell_apart(baselines);
  page_table table{.header = {"Percentile", about_->covariate, "Change", "95% interval", "p"}};
  for (const change_row& each : rows) {
    const change_digits digits(*about_, each.at);
    table.rows.push_back({each.name, baseline_digits(about_->in_own_units(each.at.before)),
                          digits.with_sign(each.at.change), digits.range(each.at.band),
                          testable() ? p_digits(each.at.p_value) : "–"});
  }
  return table;
}

void change_finding::add_figure(page& report) const {
  const vector<double> percentiles = 100 * change_->levels;
  const curve_bands<double>& bands = change_->bands;
  plot::figure figure = wide_figure("The change at each percentile", 320);
  add_difference_panel(
      figure,
      {.title = about_->data->logarithmic ? "Response over covariate" : "Response less covariate",
       .x = percentile_axis(),
       .y = {.label = "Change in " + about_->quantity()}},
      *about_, percentiles, bands, "Mean change", "No change");

  plot::panel& sides = figure.add({.title = "The average distributions",
                                   .x = percentile_axis(),
                                   .y = about_->axis(about_->quantity())});
  sides.line(percentiles, about_->in_own_units(change_->before),
             {.label = about_->covariate, .color = covariate_color});
  sides.line(percentiles, about_->in_own_units(change_->before + bands.mean),
             {.label = about_->response, .color = observed_color, .width = 1.2});
  report.figure(figure,
                {.file = "change",
                 .caption = "The pointwise band holds the mean change at any one percentile "
                            "in 95% of studies, and the simultaneous band at all of them at "
                            "once. The change is the gap between the two averages."});
}

void change_finding::add_section(page& report) const {
  report.section("The change");
  report.paragraph(
      about_->data->logarithmic
          ? "At each percentile, the change is the geometric mean over the units of the response "
            "divided by the covariate, told as a percentage. In change.csv, the columns that start "
            "with ratio hold that ratio, and the others the mean difference in the data's units."
          : "At each percentile, the change is the mean over the units of the response less the "
            "covariate. It is computed from the data directly, without the map. change.csv has the "
            "numbers.");
  add_figure(report);
  report.table(table());
  report.note(
      "Each interval stands alone. Each p-value allows for all the percentiles, the mean, the "
      "spread and the shape, and a change is stated only where p is at most 0.05. So only one "
      "report in "
      "twenty states a change that is not there, and an interval may just miss zero where none is "
      "stated.");
  if (change_->thinned_pairs > 0) report.note(thinning_note(change_->thinned_pairs));
}

}  // namespace monge::program
