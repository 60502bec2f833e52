#include "report/change_finding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "report/drawing.hpp"

namespace monge::program {
namespace {

constexpr double significance = 0.05;

/// The fewest whose signs can give a p-value of 5%: 2^(1 - 6) = 0.031.
constexpr index_t fewest_tested_groups = 6;

/// Rounded up, so that a p-value never seems to pass a limit that it misses.
std::string p_digits(double p) {
  if (p < 0.001) return "<0.001";
  const double scale = p < 0.1 ? 1000 : 100;
  return rounding(1 / scale)(std::ceil(scale * p - 1e-9) / scale);
}

std::string p_phrase(double p) { return p < 0.001 ? "p < 0.001" : "p = " + p_digits(p); }

/// A difference as it is told: one of logarithms becomes a percentage.
double as_told(const study& about, double difference) {
  return about.data->logarithmic ? 100 * std::expm1(difference) : difference;
}

/// Writes a change, and others of its size, with the digits that its interval warrants.
class change_digits {
 public:
  change_digits(const study& about, const summary_change<double>& typical)
      : about_(&about), digits_(resolution(about, typical)) {}

  [[nodiscard]] std::string size(double change) const {
    return digits_(std::abs(as_told(*about_, change))) + unit();
  }
  [[nodiscard]] std::string with_sign(double change) const {
    return digits_.with_sign(as_told(*about_, change)) + unit();
  }
  [[nodiscard]] std::string range(const interval<double>& band) const {
    if (!std::isfinite(band.width())) return "–";
    return with_sign(band.lower) + " to " + with_sign(band.upper);
  }

 private:
  static double resolution(const study& about, const summary_change<double>& at) {
    const double size = std::abs(as_told(about, at.change));
    const double width = as_told(about, at.band.upper) - as_told(about, at.band.lower);
    const bool is_measured = std::isfinite(width) && width > 1e-9 * size;
    return is_measured ? std::max(width / 10, size / 1e6) : size / 100;
  }
  [[nodiscard]] const char* unit() const { return about_->data->logarithmic ? "%" : ""; }

  const study* about_;
  rounding digits_;
};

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
  return fmt::format("The {} {} by {} (95% interval {}).", subject, at.change > 0 ? up : down,
                     digits.size(at.change), digits.range(at.band));
}

}  // namespace

bool change_finding::testable() const { return change_->groups >= fewest_tested_groups; }

std::string change_finding::mean_sentence() const {
  return summary_sentence(*about_, about_->data->logarithmic ? "geometric mean" : "mean",
                          change_->mean, "rose", "fell");
}

std::string change_finding::spread_sentence() const {
  return summary_sentence(*about_,
                          about_->data->logarithmic
                              ? "spread (the typical factor between a value and the median)"
                              : "spread (the mean distance from the median)",
                          change_->spread, "grew", "shrank");
}

std::string change_finding::percentiles_that_moved(double direction) const {
  const vector<double> percentiles = 100 * change_->levels;
  const auto moved = [&](index_t j) {
    return j >= 0 && j < percentiles.size() && change_->p_values[j] <= significance &&
           direction * change_->bands.mean[j] > 0;
  };
  std::vector<index_t> all;
  std::vector<std::string> runs;
  for (index_t j = 0; j < percentiles.size(); ++j) {
    if (!moved(j)) continue;
    all.push_back(j);
    if (!moved(j - 1)) {
      runs.push_back(fmt::format("{:.0f}", percentiles[j]));
    } else if (!moved(j + 1)) {
      runs.back() += fmt::format(" to {:.0f}", percentiles[j]);
    }
  }
  if (all.empty()) return "";
  if (runs.size() <= 3) {
    return fmt::format("at percentile{} {}", all.size() > 1 ? "s" : "", joined(runs, "and"));
  }
  return fmt::format("at {} of the percentiles from {:.0f} to {:.0f}", all.size(),
                     percentiles[all.front()], percentiles[all.back()]);
}

std::string change_finding::levels_sentence() const {
  const std::string up = percentiles_that_moved(1);
  const std::string down = percentiles_that_moved(-1);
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
  struct row {
    std::string name;
    summary_change<double> at;
  };
  std::vector<row> rows;
  for (index_t j = 0; j < change_->levels.size(); ++j) {
    const long percentile = std::lround(100 * change_->levels[j]);
    if (std::ranges::count(table_percentiles, percentile) == 0) continue;
    const curve_bands<double>& bands = change_->bands;
    rows.push_back({fmt::format("{}th", percentile),
                    {change_->before[j],
                     bands.mean[j],
                     {bands.lower[j], bands.upper[j]},
                     change_->p_values[j]}});
  }
  if (!about_->censored()) {
    rows.push_back({about_->data->logarithmic ? "Geometric mean" : "Mean", change_->mean});
  }

  std::vector<double> baselines;
  baselines.reserve(rows.size());
  for (const row& each : rows) baselines.push_back(about_->in_own_units(each.at.before));
  const rounding baseline_digits = rounding::to_tell_apart(baselines);
  page_table table{.header = {"Percentile", about_->covariate, "Change", "95% interval", "p"}};
  for (const row& each : rows) {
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
  const auto told = [&](const vector<double>& differences) -> vector<double> {
    return differences.unaryExpr([&](double each) { return as_told(*about_, each); });
  };
  const plot::axis along{.label = "Percentile", .lower = 0, .upper = 100};
  plot::figure figure = wide_figure("The change at each percentile", 320);
  plot::panel& change = figure.add(
      {.title = about_->data->logarithmic ? "Response over covariate" : "Response less covariate",
       .x = along,
       .y = {.label =
                 "Change in " + about_->quantity() + (about_->data->logarithmic ? ", %" : "")}});
  draw_bands(change, percentiles, bands, told, "Mean change");
  change.horizontal_line(0, {.label = "No change", .color = plot::black, .width = 1});

  plot::panel& sides = figure.add(
      {.title = "The average distributions", .x = along, .y = about_->axis(about_->quantity())});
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
      "spread "
      "and the shape, and a change is stated only where p is at most 0.05. So only one report in "
      "twenty states a change that is not there, and an interval may just miss zero where none is "
      "stated.");
  if (change_->thinned_pairs > 0) {
    report.note(fmt::format(
        "In {}, the two samples differ in size, which alone would make their percentiles differ. "
        "There the larger was thinned at random to the size of the smaller.",
        count_of(static_cast<std::size_t>(change_->thinned_pairs), "pair")));
  }
}

}  // namespace monge::program
