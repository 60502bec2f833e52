// The colours, sizes and small tools that the report's figures share.
#pragma once

#include <monge/core/broken_line.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "input/data_set.hpp"
#include "plot/plot.hpp"
#include "report/page.hpp"
#include "report/wording.hpp"

namespace monge::program {

inline constexpr plot::color covariate_color = plot::orange;
inline constexpr plot::color observed_color = plot::black;
inline constexpr plot::color model_color = plot::blue;

/// A figure has at most this many units as curves or as panels, whatever the size of the data.
inline constexpr index_t most_curves = 60;
inline constexpr index_t most_panels = 48;
inline constexpr index_t open_panels = 12;
inline constexpr index_t most_table_rows = 300;

/// Panels two abreast. Alone on a phone, each is near its natural size.
[[nodiscard]] inline plot::figure wide_figure(std::string title, double height = 310) {
  return plot::figure({.title = std::move(title),
                       .columns = 2,
                       .panel_width = 400,
                       .panel_height = height,
                       .one_legend = true});
}

/// Panels four abreast, or two on a phone.
[[nodiscard]] inline plot::figure unit_figure(std::string title) {
  return plot::figure({.title = std::move(title),
                       .columns = 4,
                       .panel_width = 205,
                       .panel_height = 195,
                       .one_legend = true});
}

/// A unit's name, cut to fit above its panel or beside an axis.
[[nodiscard]] inline std::string unit_label(const data_set& data, index_t unit) {
  return plot::shorten(data.units[unit], 20);
}

[[nodiscard]] inline plot::axis cumulative_axis() {
  return {.label = "Cumulative share", .lower = -0.01, .upper = 1.01};
}

/// Moves the ends of an axis to take in `x`, if it is finite. This gives panels a common scale.
inline void stretch_to(plot::axis& axis, double x) {
  if (!std::isfinite(x)) return;
  axis.lower = std::min(axis.lower.value_or(x), x);
  axis.upper = std::max(axis.upper.value_or(x), x);
}

[[nodiscard]] inline plot::axis with_margins(plot::axis axis) {
  if (!axis.lower || !axis.upper) return axis;
  const double lower = axis.place_of(*axis.lower);
  const double upper = axis.place_of(*axis.upper);
  stretch_to(axis, axis.value_at(lower - 0.03 * (upper - lower)));
  stretch_to(axis, axis.value_at(upper + 0.03 * (upper - lower)));
  return axis;
}

/// The place in the page of distribution functions for `shown` of `all` units, in `panel_order`.
[[nodiscard]] inline page_figure unit_panels(std::size_t shown, std::size_t all,
                                             std::string_view order, std::string_view more) {
  page_figure place{.file = "distributions",
                    .caption = "A curve gives the share of a distribution at or below each value.",
                    .open_panels = open_panels};
  if (!more.empty()) place.caption += fmt::format(" {}", more);
  if (shown > place.open_panels) {
    place.caption += fmt::format(" The first {} units are spread over all {}, {}.", open_panels,
                                 with_commas(all), order);
    place.folded_as = "Show " + count_of(shown - place.open_panels, "more unit");
  } else if (shown > 1) {
    place.caption += fmt::format(" The units run {}.", order);
  }
  return place;
}

/// The mean and both bands of a `curve_bands` or a `map_bands`, each passed through `shown`.
template <class Bands, class Transform>
void draw_bands(plot::panel& panel, const vector<double>& x, const Bands& bands,
                const Transform& shown, std::string label) {
  panel.line({}, {}, {.label = std::move(label), .color = model_color});
  panel.band(x, shown(bands.lower), shown(bands.upper),
             {.label = "95% band, pointwise", .color = model_color, .opacity = 0.28});
  panel.band(x, shown(bands.simultaneous_lower), shown(bands.simultaneous_upper),
             {.label = "95% band, simultaneous", .color = model_color, .opacity = 0.13});
  panel.line(x, shown(bands.mean), {.color = model_color});
}

/// Many curves as one mark.
struct curve_bundle {
  void add(const plot::numbers& xs, const plot::numbers& ys) {
    for (std::size_t j = 0; j < xs.size(); ++j) {
      x.push_back(xs[j]);
      y.push_back(ys[j]);
    }
    x.push_back(std::numeric_limits<double>::quiet_NaN());
    y.push_back(std::numeric_limits<double>::quiet_NaN());
    ++count;
  }

  void draw(plot::panel& panel, plot::color color, std::string label) const {
    panel.line(x, y,
               {.label = std::move(label),
                .color = color,
                .width = 0.7,
                .opacity = count > 15 ? 0.35 : 0.7});
  }

  std::vector<double> x;
  std::vector<double> y;
  index_t count = 0;
};

/// At most `most` of the positions 0 to size - 1, evenly spaced and with both ends.
[[nodiscard]] inline std::vector<index_t> spread_over(index_t size, index_t most) {
  std::vector<index_t> chosen(static_cast<std::size_t>(std::min(size, most)));
  const index_t gaps = std::max<index_t>(1, std::ssize(chosen) - 1);
  for (index_t k = 0; k < std::ssize(chosen); ++k) chosen[k] = (k * (size - 1) + gaps / 2) / gaps;
  return chosen;
}

/// The same for the entries of `values` from least to greatest.
[[nodiscard]] inline std::vector<index_t> spread_by_rank(const vector<double>& values,
                                                         index_t most) {
  const std::vector<index_t> order =
      sorted_order(std::span(values.data(), static_cast<std::size_t>(values.size())));
  std::vector<index_t> chosen = spread_over(values.size(), most);
  for (index_t& k : chosen) k = order[k];
  return chosen;
}

/// The units that get a panel each: first those that stay open, which span the ranks of `values`.
[[nodiscard]] inline std::vector<index_t> panel_order(const vector<double>& values) {
  const std::vector<index_t> ranked = spread_by_rank(values, most_panels);
  std::vector<index_t> chosen;
  for (const index_t k : spread_over(std::ssize(ranked), open_panels)) chosen.push_back(ranked[k]);
  for (const index_t unit : ranked) {
    if (std::count(chosen.begin(), chosen.end(), unit) == 0) chosen.push_back(unit);
  }
  return chosen;
}

[[nodiscard]] inline vector<double> quantiles_of(const variable& side, index_t unit,
                                                 const vector<double>& levels) {
  return std::visit([&](const auto& measures) { return quantiles(measures[unit], levels); },
                    side.measures);
}

/// The median of a law whose quantiles at increasing `levels` are `curve`.
[[nodiscard]] inline double median_of(const vector<double>& levels, const vector<double>& curve) {
  return broken_line<double>(levels, curve, vector<double>::Constant(1, 0.5))[0];
}

/// The levels at which curves are drawn: closer together in the tails, which they follow to 0.3% of
/// the `known` levels.
[[nodiscard]] inline vector<double> drawn_levels(const interval<double>& known = {}) {
  const vector<double> angles = vector<double>::LinSpaced(121, 0.055, std::numbers::pi / 2 - 0.055);
  return known.lower + known.width() * angles.array().sin().square();
}

}  // namespace monge::program
