// Draws marks whose points are in pixels, and the legend that explains them.
#pragma once

#include "plot/panel.hpp"
#include "plot/svg.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace monge::plot::detail {

inline void open_group(svg_writer& svg, shape kind, const style& look) {
  const color ink = look.color.value_or(black);
  const double width = look.width.value_or(1);
  svg << "<g";
  if (is_filled(kind) || kind == shape::points) {
    svg.attribute("fill", ink).opacity("fill-opacity", look.opacity.value_or(1));
  } else {
    svg.attribute("fill", "none").attribute("stroke", ink).attribute("stroke-width", width);
    svg.opacity("stroke-opacity", look.opacity.value_or(1));
    if (look.dash == stroke::dashed) {
      svg << " stroke-dasharray=\"" << 3 + 1.5 * width << " " << 2 + 1.6 * width << "\"";
    }
  }
  svg << ">";
}

/// The caps on a segment, as path data.
inline void draw_caps(svg_writer& svg, point from, point to) {
  const double length = std::hypot(to.x - from.x, to.y - from.y);
  if (!(length > 0 && std::isfinite(length))) return;
  const point across{3 * (to.y - from.y) / length, -3 * (to.x - from.x) / length};
  for (const point end : {from, to}) {
    svg.segment({end.x + across.x, end.y + across.y}, {end.x - across.x, end.y - across.y});
  }
}

/// The head of an arrow, as path data. It is at most half as long as the arrow.
inline void draw_head(svg_writer& svg, point from, point to) {
  const double length = std::hypot(to.x - from.x, to.y - from.y);
  if (!(length > 0 && std::isfinite(length))) return;
  const double share = std::min(5 / length, 0.5);
  const point back{share * (from.x - to.x), share * (from.y - to.y)};
  for (const double side : {-0.5, 0.5})
    svg.segment(to, {to.x + back.x + side * back.y, to.y + back.y - side * back.x});
}

/// Each run of points between gaps is an element of its own, so that translucent ones add up.
inline void draw_mark(svg_writer& svg, shape kind, const style& look,
                      std::span<const point> pixels) {
  open_group(svg, kind, look);
  for (std::size_t first = 0; first < pixels.size();) {
    std::size_t end = first;
    while (end < pixels.size() && !std::isnan(pixels[end].x + pixels[end].y)) ++end;
    const std::span<const point> run = pixels.subspan(first, end - first);
    first = end + 1;
    if (kind == shape::points) {
      for (const point& at : run) {
        (svg << "<circle").attribute("cx", at.x).attribute("cy", at.y);
        svg.attribute("r", look.radius) << "/>";
      }
    } else if (run.size() >= (kind == shape::line ? 1U : 2U)) {
      svg << "<path d=\"";
      svg.polyline(run);
      if (kind == shape::errors) draw_caps(svg, run[0], run[1]);
      if (kind == shape::arrows) draw_head(svg, run[0], run[1]);
      svg << (is_filled(kind) ? "z\"/>" : "\"/>");
    }
  }
  svg << "</g>\n";
}

/// The labelled marks, in rows above the axes, where they can cover no data. Marks that share a
/// label share an entry.
class legend {
 public:
  static constexpr double row_height = 17;

  legend() = default;

  explicit legend(const std::vector<mark>& marks) {
    for (const mark& each : marks) {
      if (!each.look.label.empty() && each.kind != shape::text) marks_.push_back(&each);
    }
  }

  [[nodiscard]] bool empty() const { return marks_.empty(); }

  bool operator==(const legend& other) const {
    return std::equal(
        marks_.begin(), marks_.end(), other.marks_.begin(), other.marks_.end(),
        [](const mark* a, const mark* b) { return a->kind == b->kind && a->look == b->look; });
  }

  /// Takes over the entries whose labels are new.
  void merge(const legend& other) {
    const std::vector<const mark*> known = marks_;
    for (const mark* each : other.marks_) {
      const auto same = [&](const mark* old) { return old->look.label == each->look.label; };
      if (std::none_of(known.begin(), known.end(), same)) marks_.push_back(each);
    }
  }

  /// A legend for each label.
  [[nodiscard]] std::vector<legend> entries() const {
    std::vector<legend> parts;
    for (const mark* each : marks_) {
      auto part = std::find_if(parts.begin(), parts.end(), [&](const legend& other) {
        return other.marks_[0]->look.label == each->look.label;
      });
      if (part == parts.end()) part = parts.emplace(part);
      part->marks_.push_back(each);
    }
    return parts;
  }

  /// Of the first entry.
  [[nodiscard]] double width() const {
    return key_width + 5 + wide_font * text_width(marks_.at(0)->look.label, font);
  }

  [[nodiscard]] double height(double width) const {
    svg_writer unused;
    return draw(unused, {}, width);
  }

  /// Returns the height taken.
  double draw(svg_writer& svg, point corner, double width) const {
    point next{0, 0};
    for (std::size_t i = 0; i < marks_.size(); ++i) {
      const std::string& label = marks_[i]->look.label;
      const auto same = [&](const mark* other) { return other->look.label == label; };
      if (std::any_of(marks_.data(), &marks_[i], same)) continue;
      const std::string words = shorten(label, font, width - key_width - 5);
      const double needed = key_width + 5 + text_width(words, font);
      if (next.x > 0 && next.x + needed > width) next = {0, next.y + row_height};
      const point at{corner.x + next.x, corner.y + next.y + row_height / 2};
      for (const mark* each : marks_) {
        if (same(each)) draw_key(svg, *each, at);
      }
      svg.text({at.x + key_width + 5, at.y + 4}, words, {.size = font});
      next.x += needed + 14;
    }
    return empty() ? 0 : next.y + row_height;
  }

 private:
  static constexpr double font = 11.5;
  static constexpr double key_width = 20;

  /// Faint, thin marks are strengthened, as one alone would hardly show.
  static void draw_key(svg_writer& svg, const mark& sample, point at) {
    mark key{.look = sample.look};
    const double right = at.x + key_width;
    if (is_filled(sample.kind)) {
      key.add_rectangle({at.x, at.y - 5}, {right, at.y + 5});
    } else {
      key.look.opacity = std::max(key.look.opacity.value_or(1), 0.6);
      key.look.width = std::clamp(key.look.width.value_or(1), 1.0, 8.0);
      key.look.radius = std::clamp(key.look.radius, 2.5, 5.0);
      if (sample.kind == shape::points) {
        key.add({{at.x + key_width / 2, at.y}});
      } else {
        key.add({at, {right, at.y}});
      }
    }
    draw_mark(svg, sample.kind, key.look, key.points);
  }

  std::vector<const mark*> marks_;
};

}  // namespace monge::plot::detail
