// A self-contained web page. Every string that it is given is text, never markup.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "output/folder.hpp"
#include "plot/plot.hpp"
#include "report/verdict.hpp"

namespace monge::program {

struct page_table {
  std::vector<std::string> header{};  ///< Empty for a list of names and values.
  std::vector<std::vector<std::string>> rows{};
  std::string folded_as{};  ///< If given, the table is closed behind these words.
};

struct page_figure {
  std::string file{};  ///< Its name in figures/, without the extension.
  std::string caption{};
  std::size_t open_panels = SIZE_MAX;  ///< Any more are closed behind `folded_as`.
  std::string folded_as{};
};

class page {
 public:
  /// `out` must outlive the page.
  page(output_folder& out, std::string_view kind, std::string_view title,
       std::string_view subtitle);

  /// The finding and the verdict on it. A warning comes first.
  void opening(std::string_view finding, const verdict& judgement);
  void section(std::string_view heading);
  void paragraph(std::string_view text);
  void note(std::string_view text);
  void list(const std::vector<std::string>& items);  ///< Empty items are passed over.
  void callout(const verdict& judgement);
  void command(std::string_view line);
  void table(const page_table& content);

  /// Shows the figure, and adds it to the folder as a file of its own.
  void figure(const plot::figure& drawing, const page_figure& place);

  /// Adds report.html to the folder.
  void finish();

 private:
  void element(std::string_view tag, std::string_view text, std::string_view style_class = {});

  output_folder* out_;
  std::string html_;
  int figures_ = 0;
};

}  // namespace monge::program
