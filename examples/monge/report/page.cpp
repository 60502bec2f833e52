#include "report/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <sstream>
#include <utility>

namespace monge::program {
namespace {

// The policy forbids scripts and every request, whatever the page might come to hold.
constexpr std::string_view page_head = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: only light; --rule: #d9dde1; --muted: #565e66; }
* { box-sizing: border-box; }
body { margin: 0; background: #fff; color: #1d2227; overflow-wrap: anywhere;
  font: 16px/1.55 Helvetica, Arial, "Liberation Sans", sans-serif; }
main { max-width: 980px; margin: 0 auto; padding: 44px 24px 64px; }
h1, h2, .finding { font-family: Charter, Georgia, "Liberation Serif", serif; }
h1 { margin: 4px 0 6px; font-size: 2.15rem; line-height: 1.15; }
h2 { margin: 44px 0 10px; padding-top: 18px; border-top: 1px solid var(--rule); font-size: 1.5rem; line-height: 1.2; }
p, ul, figcaption, .callout { max-width: 760px; }
p { margin: 0 0 12px; }
ul { margin: 0 0 16px; padding-left: 20px; }
li { margin-bottom: 5px; }
.kind { margin: 0; color: #00629a; font-size: .78rem; font-weight: 600; letter-spacing: .07em; text-transform: uppercase; }
.subtitle { max-width: none; margin-bottom: 24px; color: var(--muted); }
.finding { margin-bottom: 16px; font-size: 1.4rem; line-height: 1.38; }
.note, figcaption { color: var(--muted); font-size: .875rem; line-height: 1.5; }
.callout { margin: 0 0 16px; padding: 10px 14px; border-left: 4px solid; font-size: .94rem; }
.good { border-color: #00875f; background: #eef8f4; }
.neutral { border-color: #8a939b; background: #f4f6f7; }
.warning { border-color: #c24e00; background: #fff3e8; }
figure { margin: 20px 0 26px; }
figcaption { margin-top: 6px; }
figcaption b { color: #1d2227; }
.legend { display: flex; flex-wrap: wrap; gap: 0 14px; margin-bottom: 2px; }
.legend > svg { width: auto; max-width: 100%; height: 19px; overflow: visible; }
.panels { display: grid; grid-template-columns: repeat(var(--columns), minmax(0, 1fr)); }
.panels > svg { width: 100%; height: auto; }
.of1, .of2 { --columns: 2; } .of3 { --columns: 3; } .of4 { --columns: 4; }
.table { margin: 14px 0 18px; overflow-x: auto; }
table { border-collapse: collapse; border-block: 1.5px solid #1d2227; font-size: .92rem; font-variant-numeric: tabular-nums; overflow-wrap: normal; }
th, td { padding: 5px 0 5px 28px; text-align: right; }
td { white-space: nowrap; }
thead th { border-bottom: 1px solid #1d2227; line-height: 1.25; vertical-align: bottom; }
tbody tr + tr { border-top: 1px solid #eceff1; }
tbody th { font-weight: normal; }
tr > :first-child { padding-left: 0; text-align: left; }
.terms { max-width: 760px; } .terms th { color: var(--muted); vertical-align: top; }
.terms td { text-align: left; white-space: normal; overflow-wrap: anywhere; }
pre { margin: 0 0 16px; padding: 12px 14px; background: #f4f6f7; white-space: pre-wrap;
  font: .84rem/1.5 ui-monospace, Menlo, Consolas, "Liberation Mono", monospace; }
code { font: .9em ui-monospace, Menlo, Consolas, "Liberation Mono", monospace; white-space: nowrap; }
details { margin: 8px 0; }
summary { color: #00629a; font-size: .92rem; cursor: pointer; }
@media screen and (max-width: 800px) { .of4 { --columns: 3; } }
@media screen and (max-width: 620px) {
  main { padding: 24px 14px 40px; }
  h1 { font-size: 1.65rem; } h2 { font-size: 1.3rem; } .finding { font-size: 1.2rem; }
  .of1, .of2, .of3 { --columns: 1; } .of4 { --columns: 2; } .of3 { max-width: 310px; }
  .legend > svg { height: 17px; }
  table { font-size: .8rem; } th, td { padding-left: 8px; } td { white-space: normal; }
  .stacked, .stacked tbody { display: block; } .stacked thead { display: none; }
  .stacked tr { display: grid; grid-template-columns: repeat(auto-fill, minmax(100px, 1fr)); padding-bottom: 4px; }
  .stacked th { grid-column: 1 / -1; padding-bottom: 0; font-weight: 600; overflow-wrap: anywhere; }
  .stacked td { padding: 2px 8px 2px 0; text-align: left; overflow-wrap: anywhere; }
  .stacked td::before { content: attr(data-name); display: block; color: var(--muted); font-size: .72rem; }
  .stacked td:empty { display: none; }
}
@media print {
  main { padding: 0; } body { font-size: 10.5pt; }
  figure, tr, .callout { break-inside: avoid; } h2 { break-after: avoid; }
  details:not([open]) { display: none; }
}
</style>
)";

/// Escaped, with the program's commands and options set as code so that no line breaks inside one.
std::string prose(std::string_view text) {
  std::string html = plot::escape(text);
  for (const std::string_view start : {" --", "(--", " monge "}) {
    for (std::size_t at = html.find(start); at != std::string::npos;
         at = html.find(start, at + 1)) {
      const std::size_t end =
          html.find_first_not_of("abcdefghijklmnopqrstuvwxyz-", at + start.size());
      html.insert(std::min(end, html.size()), "</code>").insert(at + 1, "<code>");
    }
  }
  return html;
}

/// Whether the columns fit side by side in the 332 pixels that a small phone leaves, with lines
/// broken between words. The bold header is wider by a tenth.
bool fits_a_phone(const page_table& content) {
  std::vector<double> widths(content.header.size());
  const auto measure = [&](const std::vector<std::string>& row, double font) {
    for (std::size_t k = 0; k < std::min(row.size(), widths.size()); ++k) {
      std::istringstream cell(row[k]);
      for (std::string word; cell >> word;)
        widths[k] = std::max(widths[k], 8 + plot::detail::text_width(word, font));
    }
  };
  constexpr double size = 12.8 * plot::detail::wide_font;
  measure(content.header, 1.1 * size);
  for (const std::vector<std::string>& row : content.rows) measure(row, size);
  return std::accumulate(widths.begin(), widths.end(), -8.0) <= 332;
}

}  // namespace

page::page(output_folder& out, std::string_view kind, std::string_view title,
           std::string_view subtitle)
    : out_(&out), html_(page_head) {
  element("title", title);
  html_ += "</head>\n<body>\n<main>\n";
  element("p", kind, "kind");
  element("h1", title);
  element("p", subtitle, "subtitle");
}

void page::element(std::string_view tag, std::string_view text, std::string_view style_class) {
  const std::string attribute =
      style_class.empty() ? "" : fmt::format(" class=\"{}\"", style_class);
  html_ += fmt::format("<{0}{1}>{2}</{0}>\n", tag, attribute, plot::escape(text));
}

void page::opening(std::string_view finding, const verdict& judgement) {
  if (judgement.kind == tone::warning) callout(judgement);
  element("p", finding, "finding");
  if (judgement.kind != tone::warning) callout(judgement);
}

void page::section(std::string_view heading) { element("h2", heading); }
void page::paragraph(std::string_view text) { html_ += "<p>" + prose(text) + "</p>\n"; }
void page::note(std::string_view text) { html_ += "<p class=\"note\">" + prose(text) + "</p>\n"; }
void page::command(std::string_view line) { element("pre", line); }

void page::list(const std::vector<std::string>& items) {
  html_ += "<ul>\n";
  for (const std::string& item : items) {
    if (!item.empty()) html_ += "<li>" + prose(item) + "</li>\n";
  }
  html_ += "</ul>\n";
}

void page::callout(const verdict& judgement) {
  constexpr std::array classes{"good", "neutral", "warning"};
  html_ += fmt::format("<p class=\"callout {}\"><strong>{}</strong> {}</p>\n",
                       classes.at(static_cast<std::size_t>(judgement.kind)),
                       plot::escape(judgement.heading), prose(judgement.text));
}

void page::table(const page_table& content) {
  if (!content.folded_as.empty()) {
    html_ += "<details>";
    element("summary", content.folded_as);
  }
  // On a phone, each row of a wide table becomes a block in which every cell names its column.
  const bool is_stacked = !fits_a_phone(content);
  html_ += "<div class=\"table\">";
  if (content.header.empty()) {
    html_ += "<table class=\"terms\">";
  } else {
    html_ += is_stacked ? "<table class=\"stacked\"><thead><tr>" : "<table><thead><tr>";
    for (const std::string& name : content.header) element("th", name);
    html_ += "</tr></thead>";
  }
  html_ += "<tbody>";
  for (const std::vector<std::string>& row : content.rows) {
    html_ += "<tr>";
    for (std::size_t k = 0; k < row.size(); ++k) {
      if (is_stacked && k > 0) {
        html_ += fmt::format("<td data-name=\"{}\">{}</td>\n", plot::escape(content.header.at(k)),
                             plot::escape(row[k]));
      } else {
        element(k == 0 ? "th" : "td", row[k]);
      }
    }
    html_ += "</tr>";
  }
  html_ += "</tbody></table></div>\n";
  if (!content.folded_as.empty()) html_ += "</details>\n";
}

void page::figure(const plot::figure& drawing, const page_figure& place) {
  plot::rendering pieces = drawing.render();
  const std::string file = fmt::format("figures/{}.svg", place.file);
  const std::string title = plot::escape(drawing.options().title);
  const auto add_panels = [&](std::size_t first, std::size_t end) {
    html_ += fmt::format(R"(<div class="panels of{}" role="img" aria-label="{}">)",
                         drawing.options().columns, title);
    for (std::size_t i = first; i < end; ++i) html_ += pieces.panels[i];
    html_ += "</div>\n";
  };

  html_ += "<figure>\n<div class=\"legend\">";
  for (const std::string& entry : pieces.legend) html_ += entry;
  html_ += "</div>\n";
  const std::size_t open = std::min(place.open_panels, pieces.panels.size());
  add_panels(0, open);
  if (open < pieces.panels.size()) {
    html_ += "<details>";
    element("summary", place.folded_as);
    add_panels(open, pieces.panels.size());
    html_ += "</details>\n";
  }
  html_ += fmt::format("<figcaption><b>Figure {}. {}.</b> {} ({})</figcaption>\n</figure>\n",
                       ++figures_, title, plot::escape(place.caption), file);
  out_->add(file, std::move(pieces.whole));
}

void page::finish() {
  html_ += "</main>\n</body>\n</html>\n";
  out_->add("report.html", std::move(html_));
}

}  // namespace monge::program
