// Lays a panel out in its cell of a figure, and draws it.
#pragma once

#include "plot/axis.hpp"
#include "plot/marks.hpp"
#include "plot/panel.hpp"
#include "plot/svg.hpp"

#include <algorithm>
#include <vector>

namespace monge::plot::detail {

/// The room around the axes, for labels, title and legend.
struct margins {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;
};

class panel_layout {
 public:
  /// The panel must outlive the layout.
  panel_layout(const panel& source, bool with_legend)
      : panel_(&source),
        x_(source.options().x),
        y_(source.options().y),
        legend_(with_legend ? legend(source.marks()) : legend()) {
    bool has_bars = false;
    bool has_rug = false;
    for (const mark& each : source.marks()) {
      has_bars = has_bars || each.kind == shape::bars;
      has_rug = has_rug || each.kind == shape::rug;
      for (const point& at : each.points) {
        if (each.kind != shape::rule && !std::isfinite(at.x + at.y)) continue;
        x_.include(at.x);
        if (!has_own_scale(each.kind)) y_.include(at.y);
      }
    }
    x_.settle(has_bars);
    y_.settle(has_bars);
    if (has_rug) y_.leave_room_below(rug_height);
  }

  /// Fits the axes into `cell` less `room`, and returns the room that their labels then need.
  margins place(const box& cell, const margins& room) {
    const panel_options& options = panel_->options();
    cell_ = cell;
    frame_ = {cell.left + room.left, cell.top + room.top,
              std::max(cell.width - room.left - room.right, 20.0),
              std::max(cell.height - room.top - room.bottom, 20.0)};
    if (options.equal_scales) {
      const double aspect = std::clamp(y_.extent() / x_.extent(), 0.02, 50.0);
      frame_.width = std::min(frame_.width, frame_.height / aspect);
      frame_.height = frame_.width * aspect;
    }
    choose_ticks();

    const double x_labels = slanted_ ? 0.65 * widest_label(x_ticks_) + 18 : 20;
    const double y_labels = widest_label(y_ticks_) * (options.y.categories.empty() ? 1 : wide_font);
    margins needed{.left = 16 + y_labels + (options.y.label.empty() ? 0 : 20),
                   .top = 10 + heading_height(),
                   .right = 16,
                   .bottom = 6 + (x_ticks_.empty() ? 0 : x_labels)};
    below_ticks_ = needed.bottom;
    if (!options.x.label.empty()) needed.bottom += 18;
    for (const tick& each : x_ticks_) {
      const double width = text_width(each.label, tick_font);
      const double along = frame_.width * x_.fraction(each.value);
      needed.left = std::max(needed.left, (slanted_ ? 0.8 : 0.5) * width - along + 4);
      if (!slanted_) needed.right = std::max(needed.right, width / 2 + along - frame_.width + 4);
    }
    return needed;
  }

  [[nodiscard]] const box& cell() const { return cell_; }

  void draw(svg_writer& svg) const {
    const double legend_top = frame_.top - 4 - legend_.height(heading_width());
    const panel_options& options = panel_->options();
    const double room = options.note.empty()
                            ? heading_width()
                            : frame_.width - text_width(options.note, tick_font) - 2;
    // Bold letters are wider by a tenth.
    const double title_size = text_width(options.title, 14) <= room ? 13 : 11.5;
    svg.text({frame_.left, cell_.top + 20}, shorten(options.title, 1.07 * title_size, room),
             {.size = title_size, .bold = true});
    svg.text({frame_.right(), cell_.top + 20}, options.note,
             {.size = tick_font, .anchor = "end", .ink = {0x555555}});
    legend_.draw(svg, {frame_.left, legend_top}, heading_width());
    draw_axes(svg);
    // An inner viewport clips without an id, which would clash among the figures of a page.
    (svg << "<svg").position(frame_) << " viewBox=\"" << frame_.left << " " << frame_.top << " "
                                     << frame_.width << " " << frame_.height << "\">\n";
    for (const mark& each : panel_->marks()) draw(svg, each);
    svg << "</svg>\n";
  }

 private:
  [[nodiscard]] double heading_width() const { return cell_.right() - frame_.left - 6; }

  [[nodiscard]] double heading_height() const {
    return (panel_->options().title.empty() ? 0 : 19) + legend_.height(heading_width());
  }

  void choose_ticks() {
    y_ticks_ = y_.ticks(frame_.height, y_.options().categories.empty() ? 26 : 12);
    const auto names = static_cast<double>(x_.options().categories.size());
    x_ticks_ = x_.ticks(frame_.width, names > 0 ? 16 : 38);
    const double spacing = widest_label(x_ticks_) + 8;
    slanted_ = spacing * names > frame_.width;
    if (names == 0 && spacing > 30) x_ticks_ = x_.ticks(frame_.width, spacing + 8);
  }

  [[nodiscard]] double x_pixel(double x) const {
    return frame_.left + frame_.width * x_.fraction(x);
  }

  [[nodiscard]] double y_pixel(double y) const {
    const double rise = frame_.height * y_.fraction(y);
    return y_.options().categories.empty() ? frame_.bottom() - rise : frame_.top + rise;
  }

  void draw_axes(svg_writer& svg) const {
    constexpr color label_ink{0x444444};
    const double bottom = frame_.bottom();
    svg << R"(<path fill="none" stroke="#e9e9e9" stroke-width="0.8" d=")";
    for (const tick& each : x_ticks_) {
      svg.segment({x_pixel(each.value), frame_.top}, {x_pixel(each.value), bottom});
    }
    for (const tick& each : y_ticks_) {
      svg.segment({frame_.left, y_pixel(each.value)}, {frame_.right(), y_pixel(each.value)});
    }
    svg << R"("/><path fill="none" stroke="#666666" stroke-width="0.9" d=")";
    svg.segment({frame_.left, frame_.top}, {frame_.left, bottom});
    svg.segment({frame_.left, bottom}, {frame_.right(), bottom});
    for (const tick& each : x_ticks_) {
      svg.segment({x_pixel(each.value), bottom}, {x_pixel(each.value), bottom + 4});
    }
    for (const tick& each : y_ticks_) {
      svg.segment({frame_.left - 4, y_pixel(each.value)}, {frame_.left, y_pixel(each.value)});
    }
    svg << "\"/>\n";

    for (const tick& each : x_ticks_) {
      const point at{x_pixel(each.value) + (slanted_ ? 3 : 0), bottom + (slanted_ ? 14 : 17)};
      svg.text(at, each.label,
               {tick_font, slanted_ ? "end" : "middle", slanted_ ? -40.0 : 0.0, false, label_ink});
    }
    for (const tick& each : y_ticks_) {
      svg.text({frame_.left - 7, y_pixel(each.value) + 4}, each.label,
               {.size = tick_font, .anchor = "end", .ink = label_ink});
    }
    svg.text({frame_.left + frame_.width / 2, bottom + below_ticks_ + 10},
             shorten(x_.options().label, 12, frame_.width + 30), {.anchor = "middle"});
    svg.text({frame_.left - widest_label(y_ticks_) - 17, frame_.top + frame_.height / 2},
             shorten(y_.options().label, 12, frame_.height + 30),
             {.anchor = "middle", .rotation = -90});
    svg << "\n";
  }

  [[nodiscard]] std::vector<point> rule_pixels(const mark& rule) const {
    std::vector<point> pixels;
    const point at = rule.points.empty() ? point{gap, gap} : rule.points[0];
    const bool is_straight =
        x_.options().log == y_.options().log && x_.options().knee == y_.options().knee;
    const int pieces = is_straight ? 1 : 200;
    for (int i = 0; i <= pieces; ++i) {
      const double share = static_cast<double>(i) / pieces;
      const double x = std::isnan(at.x) ? x_.value_at(share) : at.x;
      const double y = std::isnan(at.x) ? x : y_.value_at(share);
      pixels.push_back({x_pixel(x), y_pixel(std::isnan(at.y) ? y : at.y)});
    }
    return pixels;
  }

  [[nodiscard]] std::vector<point> pixels_of(const mark& source) const {
    if (source.kind == shape::rule) return rule_pixels(source);
    // Areas and intervals that reach zero run off a log axis, where a point would be left out.
    const bool runs_off = is_filled(source.kind) || source.kind == shape::errors;
    std::vector<point> pixels;
    for (const point& at : source.points) {
      const bool shown = runs_off ? std::isfinite(at.x) && std::isfinite(at.y)
                                  : x_.can_show(at.x) && y_.can_show(at.y);
      const bool is_rug = has_own_scale(source.kind);
      const double y = is_rug ? frame_.bottom() - frame_.height * at.y : y_pixel(at.y);
      pixels.push_back({shown ? x_pixel(at.x) : gap, y});
    }
    return pixels;
  }

  void draw(svg_writer& svg, const mark& source) const {
    const std::vector<point> pixels = pixels_of(source);
    if (source.kind != shape::text) {
      draw_mark(svg, source.kind, source.look, pixels);
    } else if (const point at = pixels[0]; !std::isnan(at.x)) {
      const bool fits = at.x + 6 + text_width(source.words, tick_font) < frame_.right();
      svg.text({at.x + (fits ? 6 : -6), at.y + 4}, source.words,
               {.size = tick_font,
                .anchor = fits ? "start" : "end",
                .ink = source.look.color.value_or(black)});
    }
  }

  const panel* panel_;
  scale x_;
  scale y_;
  legend legend_;
  box cell_;
  box frame_;
  std::vector<tick> x_ticks_;
  std::vector<tick> y_ticks_;
  bool slanted_ = false;    ///< The names of the categories on x do not fit side by side.
  double below_ticks_ = 0;  ///< From the x axis to its label.
};

}  // namespace monge::plot::detail
