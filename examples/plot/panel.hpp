// One pair of axes and the marks on it, in the data's coordinates.
#pragma once

#include "plot/axis.hpp"
#include "plot/style.hpp"
#include "plot/svg.hpp"

#include <cmath>
#include <initializer_list>
#include <limits>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace monge::plot {

/// Coordinates, from a braced list or from any range of numbers, Eigen's vectors included.
class numbers {
 public:
  numbers(std::initializer_list<double> values) : values_(values) {}

  template <class Range>
  requires requires(const Range& range) { static_cast<double>(*range.begin()); }
  numbers(const Range& range) {
    for (const auto& value : range) values_.push_back(static_cast<double>(value));
  }

  [[nodiscard]] std::size_t size() const { return values_.size(); }
  double operator[](std::size_t i) const { return values_[i]; }

 private:
  std::vector<double> values_;
};

struct panel_options {
  std::string title{};
  std::string note{};  ///< A few words at the right end of the title's line.
  axis x{};
  axis y{};
  bool equal_scales = false;  ///< A unit is as long on x as on y.
};

namespace detail {

inline constexpr double gap = std::numeric_limits<double>::quiet_NaN();

enum class shape {
  line,  ///< Through the points; one that cannot be shown breaks it.
  area,  ///< Polygons, with a gap between them.
  bars,  ///< The same, rising from zero.
  rug,   ///< The same, with y as a share of the panel's height.
  span,  ///< As a rug, but with no room set aside for it.
  points,
  errors,  ///< Lines with a cap at each end.
  arrows,  ///< Lines with a head at the second end.
  rule,    ///< Across the panel at the one coordinate given, or y = x if none is.
  text
};

/// The share of a panel's height that a rug takes.
inline constexpr double rug_height = 0.14;

[[nodiscard]] inline bool has_own_scale(shape kind) {
  return kind == shape::rug || kind == shape::span;
}

[[nodiscard]] inline bool is_filled(shape kind) {
  return kind == shape::area || kind == shape::bars || has_own_scale(kind);
}

struct mark {
  shape kind = shape::line;
  style look{};  ///< With every default filled in.
  std::vector<point> points{};
  std::string words{};

  [[gnu::noinline]] void add(std::initializer_list<point> more) {
    for (const point& each : more) points.push_back(each);
  }

  void add_rectangle(point from, point to) {
    if (!std::isfinite(from.x + from.y + to.x + to.y)) return;
    add({from, {to.x, from.y}, to, {from.x, to.y}, {gap, gap}});
  }
};

}  // namespace detail

/// Marks are drawn in the order in which they are added. Values that are not finite are left out.
class panel {
 public:
  explicit panel(panel_options options) : options_(std::move(options)) {}

  /// NaN breaks the line, so that one mark can hold many curves.
  void line(const numbers& x, const numbers& y, const style& look = {}) {
    detail::mark& added = add(shape::line, look, {x.size(), y.size()});
    for (std::size_t i = 0; i < x.size(); ++i) added.add({{x[i], y[i]}});
  }

  void points(const numbers& x, const numbers& y, const style& look = {}) {
    line(x, y, look);
    marks_.back().kind = shape::points;
  }

  void band(const numbers& x, const numbers& lower, const numbers& upper, const style& look = {}) {
    detail::mark& added = add(shape::area, look, {x.size(), lower.size(), upper.size()});
    for (std::size_t first = 0; first < x.size();) {
      std::size_t end = first;
      while (end < x.size() && std::isfinite(x[end] + lower[end] + upper[end])) ++end;
      for (std::size_t i = first; i < end; ++i) added.add({{x[i], upper[i]}});
      for (std::size_t i = end; i-- > first;) added.add({{x[i], lower[i]}});
      added.add({{detail::gap, detail::gap}});
      first = end + 1;
    }
  }

  void horizontal_band(const numbers& y, const numbers& lower, const numbers& upper,
                       const style& look = {}) {
    band(y, lower, upper, look);
    for (detail::point& corner : marks_.back().points) std::swap(corner.x, corner.y);
  }

  void segments(const numbers& x0, const numbers& y0, const numbers& x1, const numbers& y1,
                const style& look = {}) {
    add_pairs(shape::line, x0, y0, x1, y1, look);
  }

  /// From (x0, y0) to (x1, y1).
  void arrows(const numbers& x0, const numbers& y0, const numbers& x1, const numbers& y1,
              const style& look = {}) {
    add_pairs(shape::arrows, x0, y0, x1, y1, look);
  }

  void horizontal_error_bars(const numbers& y, const numbers& lower, const numbers& upper,
                             const style& look = {}) {
    add_pairs(shape::errors, lower, y, upper, y, look);
  }

  /// The outline of a histogram, which has one more edge than heights.
  void steps(const numbers& edges, const numbers& heights, const style& look = {}) {
    detail::mark& added = add(shape::line, look, {edges.size(), heights.size() + 1});
    for (std::size_t i = 0; i < heights.size(); ++i) {
      added.add({{edges[i], heights[i]}, {edges[i + 1], heights[i]}});
    }
  }

  /// A histogram along the bottom of the panel, on a scale of its own.
  void rug(const numbers& edges, const numbers& heights, const style& look = {}) {
    double tallest = std::numeric_limits<double>::min();
    for (std::size_t i = 0; i < heights.size(); ++i) {
      if (std::isfinite(heights[i])) tallest = std::max(tallest, heights[i]);
    }
    // One polygon, so that no seams show between the bins.
    detail::mark& added = add(shape::rug, look, {edges.size(), heights.size() + 1});
    double end = detail::gap;
    for (std::size_t i = 0; i < heights.size(); ++i) {
      if (!std::isfinite(edges[i] + edges[i + 1] + heights[i])) continue;
      if (edges[i] != end) added.add({{end, 0}, {edges[i], 0}});
      end = edges[i + 1];
      const double top = detail::rug_height / tallest * heights[i];
      added.add({{edges[i], top}, {end, top}});
    }
    added.add({{end, 0}});
  }

  /// Shades the panel from bottom to top between two values of x.
  void span(double from, double to, const style& look = {}) {
    add(shape::span, look, {}).add_rectangle({from, 0}, {to, 1});
  }

  /// Here `look.width` is in the data's units, 0.7 by default.
  void horizontal_bars(const numbers& y, const numbers& lengths, const style& look = {}) {
    detail::mark& added = add(shape::bars, look, {y.size(), lengths.size()});
    const double half = look.width.value_or(0.7) / 2;
    added.look.width = 1;
    for (std::size_t i = 0; i < y.size(); ++i) {
      added.add_rectangle({0, y[i] - half}, {lengths[i], y[i] + half});
    }
  }

  void horizontal_line(double y, const style& look = {}) {
    if (std::isfinite(y)) add(shape::rule, look, {}).add({{detail::gap, y}});
  }

  void vertical_line(double x, const style& look = {}) {
    if (std::isfinite(x)) add(shape::rule, look, {}).add({{x, detail::gap}});
  }

  /// The line y = x.
  void diagonal(const style& look = {}) { add(shape::rule, look, {}); }

  /// Words beside a point, on the side that has room.
  void text(double x, double y, std::string words, const style& look = {}) {
    detail::mark& added = add(shape::text, look, {});
    added.add({{x, y}});
    added.words = std::move(words);
  }

  [[nodiscard]] const panel_options& options() const { return options_; }
  [[nodiscard]] const std::vector<detail::mark>& marks() const { return marks_; }

 private:
  using shape = detail::shape;

  [[gnu::noinline]] detail::mark& add(shape kind, style look,
                                      std::initializer_list<std::size_t> sizes) {
    for (const std::size_t size : sizes) {
      if (size != *sizes.begin()) throw std::invalid_argument("plot: a mark's sizes do not match");
    }
    if (!look.color) {
      if (kind == shape::rule || has_own_scale(kind)) {
        look.color = gray;
      } else if (kind == shape::text) {
        look.color = black;
      } else {
        look.color = palette(look.label.empty() ? 0 : colors_used_++);
      }
    }
    const double fill = kind == shape::bars ? 0.75 : 0.25;
    look.opacity = look.opacity.value_or(is_filled(kind) ? fill : 1);
    look.width = look.width.value_or(kind == shape::line ? 1.8 : 1.2);
    look.dash = look.dash.value_or(kind == shape::rule ? stroke::dashed : stroke::solid);
    marks_.push_back({.kind = kind, .look = std::move(look)});
    return marks_.back();
  }

  void add_pairs(shape kind, const numbers& x0, const numbers& y0, const numbers& x1,
                 const numbers& y1, const style& look) {
    detail::mark& added = add(kind, look, {x0.size(), y0.size(), x1.size(), y1.size()});
    for (std::size_t i = 0; i < x0.size(); ++i) {
      added.add({{x0[i], y0[i]}, {x1[i], y1[i]}, {detail::gap, detail::gap}});
    }
  }

  panel_options options_;
  std::vector<detail::mark> marks_;
  int colors_used_ = 0;
};

}  // namespace monge::plot
