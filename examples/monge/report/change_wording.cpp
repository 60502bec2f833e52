#include "report/change_wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "report/drawing.hpp"

namespace monge::program {
namespace {

double resolution_of(const study& about, const summary_change<double>& at) {
  const double size = std::abs(as_told(about, at.change));
  const double width = as_told(about, at.band.upper) - as_told(about, at.band.lower);
  const bool is_measured = std::isfinite(width) && width > 1e-9 * size;
  return is_measured ? std::max(width / 10, size / 1e6) : size / 100;
}

}  // namespace

std::string p_digits(double p) {
  if (p < 0.001) return "<0.001";
  const double scale = p < 0.1 ? 1000 : 100;
  return rounding(1 / scale)(std::ceil(scale * p - 1e-9) / scale);
}

std::string p_phrase(double p) { return p < 0.001 ? "p < 0.001" : "p = " + p_digits(p); }

double as_told(const study& about, double difference) {
  return about.data->logarithmic ? 100 * std::expm1(difference) : difference;
}

vector<double> as_told(const study& about, const vector<double>& differences) {
  return differences.unaryExpr([&](double each) { return as_told(about, each); });
}

change_digits::change_digits(const study& about, const summary_change<double>& typical)
    : about_(&about),
      unit_(about.data->logarithmic ? "%" : ""),
      digits_(resolution_of(about, typical)) {}

std::string change_digits::size(double change) const {
  return digits_(std::abs(as_told(*about_, change))).append(unit_);
}

std::string change_digits::with_sign(double change) const {
  return digits_.with_sign(as_told(*about_, change)).append(unit_);
}

std::string change_digits::range(const interval<double>& band) const {
  if (!std::isfinite(band.width())) return "–";
  return with_sign(band.lower) + " to " + with_sign(band.upper);
}

std::string with_interval(const study& about, const summary_change<double>& at) {
  const change_digits digits(about, at);
  return fmt::format("{} ({})", digits.with_sign(at.change), digits.range(at.band));
}

std::string by_how_much(const study& about, const summary_change<double>& at, std::string_view up,
                        std::string_view down) {
  const change_digits digits(about, at);
  // The verb gives the sign, so an interval that stays on one side of 0 needs none.
  std::string range = digits.range(at.band);
  if (std::isfinite(at.band.width()) && !at.band.contains(0)) {
    const auto [least, most] = at.band.lower > 0 ? std::pair(at.band.lower, at.band.upper)
                                                 : std::pair(at.band.upper, at.band.lower);
    range = digits.size(least) + " to " + digits.size(most);
  }
  return fmt::format("{} by {} (95% interval {})", at.change > 0 ? up : down,
                     digits.size(at.change), range);
}

std::string_view mean_name(const study& about) {
  return about.data->logarithmic ? "geometric mean" : "mean";
}

std::string percentiles_that_moved(const change_estimate<double>& change, double direction) {
  const vector<double> percentiles = 100 * change.levels;
  const auto moved = [&](index_t j) {
    return j >= 0 && j < percentiles.size() && change.p_values[j] <= significance &&
           direction * change.bands.mean[j] > 0;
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

std::string clear_differences(const study& about, const change_estimate<double>& difference,
                              std::string_view of) {
  std::vector<std::string> clauses;
  if (!about.censored() && difference.mean.p_value <= significance) {
    clauses.push_back(fmt::format("{}the {} is {}", of, mean_name(about),
                                  by_how_much(about, difference.mean, "higher", "lower")));
  }
  if (!about.censored() && difference.spread.p_value <= significance) {
    clauses.push_back(
        fmt::format("{}the spread is {}", of,
                    by_how_much(about, difference.spread, of.empty() ? "wider" : "higher",
                                of.empty() ? "narrower" : "lower")));
  }
  for (const double direction : {1, -1}) {
    const std::string where = percentiles_that_moved(difference, direction);
    if (where.empty()) continue;
    clauses.push_back(fmt::format("{} {} {}", of.empty() ? "values are" : "the change is",
                                  direction > 0 ? "higher" : "lower", where));
  }
  if (!clauses.empty()) return fmt::to_string(fmt::join(clauses, "; "));
  return fmt::format("{}the {} is different, although no single percentile clearly is", of,
                     difference.shape_p_value <= significance ? "shape" : "known part");
}

std::vector<change_row> change_rows(const study& about, const change_estimate<double>& change) {
  std::vector<change_row> rows;
  const curve_bands<double>& bands = change.bands;
  for (index_t j = 0; j < change.levels.size(); ++j) {
    const long percentile = std::lround(100 * change.levels[j]);
    if (std::count(table_percentiles.begin(), table_percentiles.end(), percentile) == 0) continue;
    rows.push_back(
        {fmt::format("{}th", percentile),
         {change.before[j], bands.mean[j], {bands.lower[j], bands.upper[j]}, change.p_values[j]}});
  }
  if (!about.censored()) {
    rows.push_back({about.data->logarithmic ? "Geometric mean" : "Mean", change.mean});
  }
  return rows;
}

plot::panel& add_difference_panel(plot::figure& figure, plot::panel_options options,
                                  const study& about, const vector<double>& x,
                                  const curve_bands<double>& bands, std::string label,
                                  std::string zero_label) {
  if (about.data->logarithmic) options.y.label += ", %";
  plot::panel& panel = figure.add(std::move(options));
  const auto told = [&](const vector<double>& curve) { return as_told(about, curve); };
  draw_bands(panel, x, bands, told, std::move(label));
  panel.horizontal_line(0, {.label = std::move(zero_label), .color = plot::black, .width = 1});
  return panel;
}

std::string thinning_note(index_t pairs) {
  return fmt::format(
      "In {}, the two samples differ in size, which alone would make their percentiles differ. "
      "There the larger was thinned at random to the size of the smaller.",
      count_of(static_cast<std::size_t>(pairs), "pair"));
}

std::vector<std::string> omissions(const study& about) {
  std::vector<std::string> sentences;
  if (const auto weightless =
          std::count(about.data->weights.begin(), about.data->weights.end(), 0.0);
      weightless > 0) {
    sentences.push_back(fmt::format("Left out for a weight of zero: {}.",
                                    count_of(static_cast<std::size_t>(weightless), "unit")));
  }
  if (about.censored()) {
    const interval<double>& known = about.data->known_levels;
    sentences.push_back(fmt::format(
        "Only percentiles {:.3g} to {:.3g} are used, and no mean is given. Beyond them some "
        "distributions are censored, by an open bin or a top code.",
        100 * known.lower, 100 * known.upper));
  }
  return sentences;
}

}  // namespace monge::program
