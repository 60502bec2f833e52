// From lines of text to rows of cells, through libcsv.
#pragma once

#include <csv.h>

#include <cstddef>
#include <functional>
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
  /// Where `text` ends, `more` supplies further lines, or none.
  row_reader(std::string_view text, std::size_t first_line, char separator,
             std::function<std::string()> more = {});
  row_reader(const row_reader&) = delete;
  row_reader& operator=(const row_reader&) = delete;
  ~row_reader() { csv_free(&parser_); }

  /// Moves to the next row that has some text.
  [[nodiscard]] bool next();

  /// Splits the row of an aligned table again, now only at gaps of two or more spaces, unless that
  /// misses a `wanted` number of cells.
  void split_at_gaps(std::size_t wanted = 0);

  [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }

  /// Trimmed, and empty past the row's end.
  [[nodiscard]] std::string_view operator[](std::size_t column) const {
    if (column >= size()) return {};
    return trim({cells_.data() + starts_[column], starts_[column + 1] - starts_[column]});
  }

  /// The number of cells, less the empty ones at the end.
  [[nodiscard]] std::size_t width() const;

  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] std::size_t next_line() const { return next_line_; }
  [[nodiscard]] std::string_view text() const { return text_; }

  /// Whether a quotation mark is not closed, or the row spans lines only because of a stray one.
  [[nodiscard]] bool is_misquoted() const { return !complete_; }

 private:
  std::string_view take_line();
  void start_row();
  void parse(std::string_view text);
  void parse_again(std::string_view text, char separator, unsigned char options);

  csv_parser parser_{};
  char separator_;
  std::function<std::string()> more_;
  std::string block_;
  std::string_view rest_;
  std::string text_;
  std::size_t line_ = 0;
  std::size_t next_line_;
  std::string cells_;                   ///< One after another.
  std::vector<std::size_t> starts_{0};  ///< Where each cell starts, and where the last ends.
  bool complete_ = false;
};

}  // namespace monge::program
