#include "report/digest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

namespace monge::program {
namespace {

/// With hyphens for minus signs, so that a number can be pasted into a program.
std::string with_hyphens(std::string text) {
  constexpr std::string_view minus = "−";
  for (auto at = text.find(minus); at != std::string::npos; at = text.find(minus, at))
    text.replace(at, minus.size(), "-");
  return text;
}

void print_aligned(const page_table& table, console& messages) {
  std::vector<std::vector<std::string>> rows = table.rows;
  rows.insert(rows.begin(), table.header);
  std::vector<std::ptrdiff_t> widths(table.header.size());
  for (const auto& row : rows) {
    for (std::size_t k = 0; k < row.size(); ++k) {
      const auto starts_character = [](char byte) { return (byte & 0xc0) != 0x80; };
      widths[k] =
          std::max(widths[k], std::count_if(row[k].begin(), row[k].end(), starts_character));
    }
  }
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t k = 0; k < row.size(); ++k) line += fmt::format("  {:>{}}", row[k], widths[k]);
    messages.line(with_hyphens(line));
  }
}

void print_part(const std::vector<std::string>& sentences, const page_table& table,
                console& messages) {
  if (sentences.empty()) return;
  messages.line("");
  for (const std::string& sentence : sentences) {
    if (!sentence.empty()) messages.line(with_hyphens(sentence));
  }
  if (table.rows.empty()) return;
  messages.line("");
  print_aligned(table, messages);
}

}  // namespace

void print(const verdict& judgement, console& messages) {
  if (judgement.kind == tone::warning) {
    messages.warning(judgement.sentences());
  } else {
    messages.line(judgement.sentences());
  }
}

void print(const fit_digest& digest, console& messages) {
  print_part(digest.change, digest.change_table, messages);
  print_part(digest.map, digest.map_table, messages);
  messages.line("");
  for (const verdict& judgement : digest.verdicts) print(judgement, messages);
}

}  // namespace monge::program
