// A grid of panels, as an SVG document.
#pragma once

#include "plot/layout.hpp"
#include "plot/panel.hpp"
#include "plot/svg.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <list>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace monge::plot {

struct figure_options {
  std::string title{};
  int columns = 1;
  double panel_width = 460;  ///< In pixels, with labels and legend.
  double panel_height = 320;
  bool one_legend = false;  ///< Merges the panels' legends even where they differ.
};

/// A figure as one document, and in pieces that a web page can arrange to suit its width.
struct rendering {
  std::string whole;
  std::vector<std::string> legend;  ///< An SVG for each entry, if the panels share a legend.
  std::vector<std::string> panels;
};

class figure {
 public:
  explicit figure(figure_options options = {}) : options_(std::move(options)) {
    if (!(options_.columns >= 1 && options_.panel_width >= 1 && options_.panel_height >= 1)) {
      throw std::invalid_argument("plot: columns, panel_width and panel_height must be positive");
    }
  }

  /// Panels fill the grid row by row. The reference lasts as long as the figure.
  panel& add(panel_options options = {}) { return panels_.emplace_back(std::move(options)); }

  [[nodiscard]] const figure_options& options() const { return options_; }

  /// Valid as a file and inside HTML, where `max-width: 100%; height: auto` makes it scale.
  [[nodiscard]] std::string svg() const { return render().whole; }

  /// The pieces are valid inside HTML only.
  [[nodiscard]] rendering render() const {
    const std::size_t columns = std::clamp<std::size_t>(panels_.size(), 1, options_.columns);
    const std::size_t rows = (panels_.size() + columns - 1) / columns;
    const double width = static_cast<double>(columns) * options_.panel_width;
    const bool titled = !options_.title.empty();
    const detail::legend shared = shared_legend();
    const double legend_top = titled ? 30 : 4;
    const double top = legend_top + shared.height(width - 20);
    const double height = top + static_cast<double>(rows) * options_.panel_height;

    detail::svg_writer out;
    open(out, {0, 0, width, height}, R"( xmlns="http://www.w3.org/2000/svg" role="img")");
    out << "<title>" << escape(options_.title) << "</title>";
    (out << "<rect").position({0, 0, width, height}) << " fill=\"#ffffff\"/>\n";
    if (titled) {
      // A long title is set smaller before it is cut. Bold letters are wider by a tenth.
      const double room = (width - 20) / 1.08;
      const double size = std::clamp(room / detail::text_width(options_.title, 1), 11.0, 15.0);
      out.text({10, 21}, detail::shorten(options_.title, size, room + 1),
               {.size = size, .bold = true});
    }
    shared.draw(out, {10, legend_top}, width - 20);

    rendering result;
    for (const detail::legend& entry : shared.entries()) {
      const double length = entry.width();
      result.legend.push_back(piece({-1, 0, length + 1, detail::legend::row_height},
                                    [&](auto& svg) { entry.draw(svg, {}, length + 1); }));
    }
    for (const detail::panel_layout& layout : lay_out(columns, top, shared.empty())) {
      detail::svg_writer body;
      layout.draw(body);
      const std::string markup = body.take();
      out << markup;
      result.panels.push_back(piece(layout.cell(), [&](auto& svg) { svg << markup; }));
    }
    result.whole = (out << "</svg>\n").take();
    return result;
  }

  /// Makes the file's folder if need be.
  void save(const std::filesystem::path& file) const {
    if (file.has_parent_path()) std::filesystem::create_directories(file.parent_path());
    std::ofstream stream(file, std::ios::binary);
    stream << svg();
    stream.close();
    if (!stream) throw std::runtime_error("plot: cannot write " + file.string());
  }

 private:
  /// The start tag of an SVG that shows `view` at its natural size.
  static void open(detail::svg_writer& out, const detail::box& view, std::string_view attributes) {
    out << "<svg" << attributes << " viewBox=\"" << view.left << " " << view.top << " "
        << view.width << " " << view.height << "\"";
    out.attribute("width", view.width).attribute("height", view.height).attribute("fill", black);
    out << R"( font-family="Helvetica, Arial, 'Liberation Sans', sans-serif")"
        << R"( stroke-linecap="round" stroke-linejoin="round">)"
        << "\n";
  }

  template <class Draw>
  [[nodiscard]] static std::string piece(const detail::box& view, Draw draw) {
    detail::svg_writer out;
    open(out, view, "");
    draw(out);
    return (out << "</svg>\n").take();
  }

  /// Several panels that all have the same legend show it once.
  [[nodiscard]] detail::legend shared_legend() const {
    if (panels_.size() < (options_.one_legend ? 1U : 2U)) return {};
    detail::legend first(panels_.front().marks());
    for (const panel& each : panels_) {
      const detail::legend next(each.marks());
      if (next != first && !options_.one_legend) return {};
      first.merge(next);
    }
    return first;
  }

  /// Axes line up along rows and columns. Margins and ticks depend on each other, so the margins
  /// grow over a few rounds.
  [[nodiscard]] std::vector<detail::panel_layout> lay_out(std::size_t columns, double top,
                                                          bool with_legends) const {
    std::vector<detail::panel_layout> layouts;
    layouts.reserve(panels_.size());
    for (const panel& each : panels_) layouts.emplace_back(each, with_legends);
    std::vector<detail::margins> of_column(columns);
    std::vector<detail::margins> of_row(layouts.size());
    for (int round = 0; round < 4; ++round) {
      for (std::size_t i = 0; i < layouts.size(); ++i) {
        const std::size_t row_index = i / columns;
        detail::margins& column = of_column[i % columns];
        detail::margins& row = of_row[row_index];
        const detail::box cell{static_cast<double>(i % columns) * options_.panel_width,
                               top + static_cast<double>(row_index) * options_.panel_height,
                               options_.panel_width, options_.panel_height};
        const auto needed =
            layouts[i].place(cell, {column.left, row.top, column.right, row.bottom});
        column.left = std::max(column.left, needed.left);
        column.right = std::max(column.right, needed.right);
        row.top = std::max(row.top, needed.top);
        row.bottom = std::max(row.bottom, needed.bottom);
      }
    }
    return layouts;
  }

  figure_options options_;
  std::list<panel> panels_;
};

}  // namespace monge::plot
