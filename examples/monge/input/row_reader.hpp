// From lines of text to rows of cells. A line in which every separator ends a cell is cut where it
// lies, which is several times faster than copying; libcsv parses all others.
#pragma once

#include <csv.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "input/text.hpp"

namespace monge::program {

/// The separator of a table whose columns are lined up with spaces.
inline constexpr char aligned = ' ';

/// Steps through the rows of a text whose lines all end in '\n'. A quoted cell may span lines.
class row_reader {
 public:
  row_reader(std::string_view text, std::size_t first_line, char separator);
  row_reader(const row_reader&) = delete;
  row_reader& operator=(const row_reader&) = delete;
  ~row_reader() { csv_free(&parser_); }

  /// Moves to the next row that has some text. Where there is none, `rest()` is empty, or else
  /// starts with a row whose quotation mark is not closed.
  [[nodiscard]] bool next();

  /// Splits the row of an aligned table again, now only at gaps of two or more spaces.
  void split_at_gaps();

  [[nodiscard]] std::size_t size() const { return size_; }

  /// Trimmed, and empty past the row's end.
  [[nodiscard, gnu::always_inline]] std::string_view operator[](std::size_t column) const {
    if (column >= size_) return {};
    const std::string_view cell = raw_cell(column);
    return trim(has_quotes_ && cell.starts_with('"') ? cell.substr(1, cell.size() - 2) : cell);
  }

  /// The number of cells, less the empty ones at the end.
  [[nodiscard]] std::size_t width() const;

  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] std::string_view text() const { return row_; }

  /// Whether the row spans lines only because of a stray quotation mark.
  [[nodiscard]] bool is_misquoted() const { return misquoted_; }

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] std::size_t rest_line() const { return rest_line_; }

 private:
  [[nodiscard, gnu::always_inline]] std::string_view raw_cell(std::size_t column) const {
    return {cells_ + starts_[column], starts_[column + 1] - starts_[column] - 1};
  }

  bool cut_line();
  bool parse_row();
  void take_row(std::size_t length, std::size_t lines);
  void start_parsing();
  void split(std::string_view text, char separator);
  void parse(std::string_view text);

  csv_parser parser_{};
  char separator_;
  std::string_view rest_;
  std::size_t rest_line_;
  std::string_view row_;
  std::size_t line_ = 0;
  const char* cells_ = nullptr;      ///< In the text or in `copies_`; one byte follows each cell.
  std::vector<std::size_t> starts_;  ///< Where each cell starts, and the one after the last would.
  std::size_t size_ = 0;
  std::string copies_;
  bool has_quotes_ = false;  ///< Whether cells still have their quotation marks.
  bool complete_ = false;
  bool misquoted_ = false;
};

}  // namespace monge::program
