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

void print_passage(passage part, console& messages) {
  std::erase(part.sentences, "");
  if (!part.sentences.empty()) messages.line("");
  for (const std::string& sentence : part.sentences) messages.line(with_hyphens(sentence));
  if (part.table.rows.empty()) return;
  messages.line("");
  print_aligned(part.table, messages);
}

}  // namespace

void open_report(page& report, const run_digest& digest, const std::vector<std::string>& more) {
  std::vector<std::string> sentences;
  for (const passage& part : digest.passages)
    sentences.insert(sentences.end(), part.sentences.begin(), part.sentences.end());
  sentences.insert(sentences.end(), more.begin(), more.end());
  std::erase(sentences, "");
  report.opening(sentences.at(0), digest.verdicts.at(0));
  for (std::size_t k = 1; k < digest.verdicts.size(); ++k) report.callout(digest.verdicts[k]);
  report.list({sentences.begin() + 1, sentences.end()});
}

exit_status finish_run(output_folder& out, const run_digest& digest, bool converged,
                       console& messages) {
  out.commit();
  messages.line(digest.work);
  for (const passage& part : digest.passages) print_passage(part, messages);
  messages.line("");
  for (const verdict& judgement : digest.verdicts) {
    const std::string text = with_hyphens(judgement.sentences());
    judgement.kind == tone::warning ? messages.warning(text) : messages.line(text);
  }
  messages.line(out.describe());
  return converged ? exit_status::success : exit_status::not_converged;
}

}  // namespace monge::program
