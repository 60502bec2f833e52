// Writes SVG elements, in pixels and to a tenth of one.
#pragma once

#include "plot/style.hpp"
#include "plot/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace monge::plot::detail {

struct point {
  double x = 0;
  double y = 0;
};

struct box {
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;

  [[nodiscard]] double right() const { return left + width; }
  [[nodiscard]] double bottom() const { return top + height; }
};

struct lettering {
  double size = 12;
  std::string_view anchor = "start";
  double rotation = 0;
  bool bold = false;
  color ink = black;
};

/// The members that append are kept out of line, for the sake of compile time.
class svg_writer {
 public:
  /// Markup, as it is.
  [[gnu::noinline]] svg_writer& operator<<(std::string_view markup) {
    out_ += markup;
    return *this;
  }

  svg_writer& operator<<(double pixels) { return decimal(tenths(pixels), 10); }

  [[gnu::noinline]] svg_writer& operator<<(color ink) {
    std::array<char, 8> digits{};
    std::snprintf(digits.data(), digits.size(), "#%06x", ink.rgb & 0xffffff);
    return *this << digits.data();
  }

  template <class Value>
  [[gnu::noinline]] svg_writer& attribute(std::string_view name, Value value) {
    return *this << " " << name << "=\"" << value << "\"";
  }

  void opacity(std::string_view name, double value) {
    if (!(value < 1)) return;
    *this << " " << name << "=\"";
    decimal(tenths(100 * value), 1000) << "\"";
  }

  /// The attributes that put an element in `place`.
  svg_writer& position(const box& place) {
    attribute("x", place.left).attribute("y", place.top);
    return attribute("width", place.width).attribute("height", place.height);
  }

  [[gnu::noinline]] void text(point at, std::string_view words, const lettering& font) {
    if (words.empty()) return;
    (*this << "<text").attribute("x", at.x).attribute("y", at.y).attribute("font-size", font.size);
    if (font.anchor != "start") attribute("text-anchor", font.anchor);
    if (font.bold) attribute("font-weight", "bold");
    if (font.ink != black) attribute("fill", font.ink);
    if (font.rotation != 0) {
      *this << " transform=\"rotate(" << font.rotation << " " << at.x << " " << at.y << ")\"";
    }
    *this << ">" << escape(words) << "</text>";
  }

  /// Path data through `points`. A point is left out if the line runs straight on through it, to
  /// within the rounding, so the size depends on the shape drawn and not on the number of points.
  [[gnu::noinline]] void polyline(std::span<const point> points) {
    *this << "M" << points[0].x << " " << points[0].y << "l";
    if (points.size() == 1) *this << "0 0";
    for (std::size_t from = 0; from + 1 < points.size();) {
      const std::size_t to = end_of_straight(points, from);
      if (from > 0) *this << " ";
      decimal(tenths(points[to].x) - tenths(points[from].x), 10) << " ";
      decimal(tenths(points[to].y) - tenths(points[from].y), 10);
      from = to;
    }
  }

  void segment(point from, point to) { polyline(std::array{from, to}); }

  [[nodiscard]] std::string take() { return std::move(out_); }

 private:
  /// Far beyond any panel, yet within what renderers draw.
  static long tenths(double pixels) { return std::lround(10 * std::clamp(pixels, -1e6, 1e6)); }

  /// The last point that keeps moving along the strip in which the line leaves `points[from]`.
  static std::size_t end_of_straight(std::span<const point> points, std::size_t from) {
    const point start = points[from];
    const point heading{points[from + 1].x - start.x, points[from + 1].y - start.y};
    const double length = std::hypot(heading.x, heading.y);
    double reached = length * length;
    std::size_t to = from + 1;
    for (; to + 1 < points.size(); ++to) {
      const point step{points[to + 1].x - start.x, points[to + 1].y - start.y};
      const double along = step.x * heading.x + step.y * heading.y;
      const double across = step.x * heading.y - step.y * heading.x;
      if (!(along >= reached && std::abs(across) < 0.15 * length)) break;
      reached = along;
    }
    return to;
  }

  /// `scaled` / `unit`, with no more digits than it has.
  [[gnu::noinline]] svg_writer& decimal(long scaled, double unit) {
    std::array<char, 32> digits{};
    const double value = static_cast<double>(scaled) / unit;
    out_.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value,
                                             std::chars_format::fixed)
                                   .ptr);
    return *this;
  }

  std::string out_;
};

}  // namespace monge::plot::detail
