// Finding a table's header, which also settles its separator.
#pragma once

#include <functional>
#include <optional>

#include "input/row_reader.hpp"

namespace monge::program {

enum class date_part : std::uint8_t { none, year, month, month_of_year };

/// A column, counted from 0, or a part of the dates in it.
struct table_column {
  std::size_t index = 0;
  date_part part = date_part::none;
};

struct table_header {
  std::string file{};
  std::size_t line = 0;
  char separator = ',';
  std::vector<std::string> names{};
  std::size_t cells = 0;       ///< Also counts the empty ones after the last name.
  std::size_t body_start = 0;  ///< The bytes of the file up to the header's end.
  std::size_t body_line = 0;

  /// The columns that an option may mean by "age" or "date:month". Of two that differ only in case,
  /// such as a life table's lx and Lx, it means the one that is written as it is.
  [[nodiscard]] std::vector<table_column> named(const std::string& name) const {
    const bool is_exact = contains(names, name);
    const std::string folded = fold(name);
    std::vector<table_column> found;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (is_exact ? names[i] == name : fold(names[i]) == folded) found.push_back({i});
    }
    for (const auto& [suffix, part] : {std::pair{":year", date_part::year},
                                       {":month", date_part::month},
                                       {":month-of-year", date_part::month_of_year}}) {
      if (!found.empty() || !name.ends_with(suffix)) continue;
      found = named(name.substr(0, name.rfind(':')));
      for (table_column& column : found) column.part = part;
    }
    return found;
  }

  [[nodiscard]] bool has(const std::string& name) const { return !named(name).empty(); }

  /// The one column of that name, which the header must have.
  [[nodiscard]] table_column find(const std::string& name) const {
    if (named(name).size() < 2) return named(name).at(0);
    refuse("{}, line {}: more than one column is named {}", file, line, quote(name));
  }

  /// `file, line 7, column "age"`.
  [[nodiscard]] std::string place(std::size_t at_line, std::size_t column) const {
    return fmt::format("{}, line {}, column {}", file, at_line, quote(names[column]));
  }

  /// Whether the next row of `text` has as many cells.
  [[nodiscard]] bool fits_next_row(std::string_view text) const {
    row_reader row(text.substr(body_start, 1 << 20), body_line, separator);
    if (!row.next() || row.is_misquoted()) return false;
    if (separator == aligned && row.width() != names.size()) row.split_at_gaps();
    return row.width() == names.size();
  }
};

/// What tells the header from the rows above it.
struct wanted_header {
  std::vector<std::string> columns{};
  /// For a wide table: whether these names include enough bins or levels.
  std::function<bool(const std::vector<std::string>&)> is_wide_enough{};
  std::string hint{};  ///< To end the message with, if there is no such row.

  [[nodiscard]] std::vector<std::string> lacked_by(const table_header& header) const {
    std::vector<std::string> lacked = columns;
    std::erase_if(lacked, [&](const std::string& name) { return header.has(name); });
    return lacked;
  }

  /// Any row that has all that is wanted ranks above any other, and at `sure()` there is no need to
  /// look further down. Of the others, those with more of the wanted columns come first, then those
  /// that look like a table's.
  [[nodiscard]] std::pair<std::size_t, std::size_t> rank(const table_header& header,
                                                         std::string_view text) const {
    const std::size_t lacked = lacked_by(header).size();
    const bool is_aligned = header.separator == aligned;
    if (lacked > 0 || (is_wide_enough && !is_wide_enough(header.names))) {
      const bool is_table = header.names.size() > 1 && header.fits_next_row(text);
      return {columns.size() - lacked, !is_table ? 0 : is_aligned ? 1 : 2};
    }
    // A title may use the columns' names as words. So a row split at spaces is sure only if the
    // next row has as many cells.
    if (is_aligned) return {header.fits_next_row(text) ? sure() : sure() - 1, 0};
    return {sure(), header.names.size()};
  }

  [[nodiscard]] std::size_t sure() const { return columns.size() + 2; }
};

/// The first row in `start`, the first lines of a file, that is as wanted with some separator.
[[nodiscard]] inline table_header find_header(std::string_view start, const std::string& file,
                                              const wanted_header& wanted) {
  std::optional<table_header> best;
  std::pair<std::size_t, std::size_t> best_rank;
  for (std::size_t at = 0, line = 1; line <= limits::lines_above_header + 1 && at < start.size();
       at = start.find('\n', at) + 1, ++line) {
    std::size_t end = at;  // Names may hold line breaks, but not many.
    for (int i = 0; i < 20 && end < start.size(); ++i) end = start.find('\n', end) + 1;
    bool at_gaps = true;  // Spaces are tried twice: first only gaps of two or more, then all.
    for (const char separator : {'\t', ',', ';', '|', aligned, aligned}) {
      if (separator == aligned && best_rank.first == wanted.sure()) break;
      row_reader row(start.substr(at, end - at), line, separator);
      if (!row.next() || row.line() != line || row.is_misquoted()) continue;
      if (separator == aligned && std::exchange(at_gaps, false)) row.split_at_gaps();
      if (row.size() > limits::columns) {
        refuse("{}, line {}: more than the limit of {} columns", file, line, limits::columns);
      }
      table_header found{file,           line, separator, {}, row.size(), at + row.text().size(),
                         row.next_line()};
      for (std::size_t i = 0, width = row.width(); i < width; ++i) found.names.emplace_back(row[i]);
      const auto rank = wanted.rank(found, start);
      if (!best || rank > best_rank) std::tie(best, best_rank) = std::pair(std::move(found), rank);
    }
    if (best_rank.first == wanted.sure()) break;
  }
  if (!best) refuse("{}: there is no table in it", file);
  if (best_rank.first > wanted.columns.size()) return *best;
  if (start.substr(0, 4096).find('\0') != std::string::npos) {
    refuse(
        "{}: this is not UTF-8 text. Unpack an archive, save a spreadsheet as CSV, or name the "
        "encoding, as in --encoding utf-16le",
        file);
  }
  const std::vector<std::string> lacked = wanted.lacked_by(*best);
  refuse("{}, line {}: there {}. The columns are {}{}{}", file, best->line,
         lacked.empty() ? "are not two columns named as --wide needs, such as 0-4 or 25%"
                        : "is no column " + quote_list(lacked),
         quote_list(best->names, 40), wanted.hint,
         encoding_hint(start.substr(0, best->body_start)));
}

}  // namespace monge::program
