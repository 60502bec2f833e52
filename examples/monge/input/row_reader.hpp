// From lines of text to rows of cells, through libcsv.
#pragma once

#include <csv.h>

#include "input/text_source.hpp"

namespace monge::program {

/// The separator of a table whose columns are lined up with spaces.
inline constexpr char aligned = ' ';

/// Steps through the rows of a text whose lines all end in '\n'. A quoted cell may span lines.
class row_reader {
 public:
  /// Where `text` ends, `more` may supply further lines.
  row_reader(std::string_view text, std::size_t first_line, char separator,
             text_source* more = nullptr)
      : separator_(separator), more_(more), rest_(text), next_line_(first_line) {
    csv_init(&parser_, lenient);
    csv_set_blk_size(&parser_, 1 << 14);
  }
  row_reader(const row_reader&) = delete;
  row_reader& operator=(const row_reader&) = delete;
  ~row_reader() { csv_free(&parser_); }

  /// Moves to the next row that has some text.
  [[nodiscard]] bool next() {
    empty_rows_ = 0;
    do {
      start_row(separator_, lenient);
      text_.clear();
      for (line_ = next_line_; !complete_; ++next_line_) {
        const std::size_t start = text_.size();
        if (start > limits::row_bytes || !append_line()) return start > 0;
        parse(text().substr(start));
      }
      // A quotation mark inside a cell, as in 5" pipe, is harmless. Two stray ones could swallow
      // the rows between them, so a row of several lines has to follow the rules of CSV to the
      // letter.
      if (next_line_ > line_ + 1) parse_again(text_, separator_, lenient | CSV_STRICT);
      if (width() == 0 && text_.find_first_not_of(" \n") != std::string::npos) ++empty_rows_;
    } while (complete_ && width() == 0);
    return true;
  }

  /// Splits the row of an aligned table again, now only at gaps of two or more spaces, unless that
  /// misses a `wanted` number of cells.
  void split_at_gaps(std::size_t wanted = 0) {
    std::string tabbed;
    std::string_view text = trim(text_);
    for (std::size_t gap = text.find("  "); gap != std::string::npos; gap = text.find("  ")) {
      tabbed.append(text.substr(0, gap)) += '\t';
      text = trim(text.substr(gap));
    }
    parse_again(tabbed.append(text) += '\n', '\t', lenient);
    if (wanted > 0 && width() != wanted) parse_again(text_, aligned, lenient);
  }

  /// Trimmed, and empty past the row's end.
  [[nodiscard]] std::string_view operator[](std::size_t column) const {
    if (column >= size()) return {};
    return trim({cells_.data() + starts_[column], starts_[column + 1] - starts_[column]});
  }

  /// The number of cells, less the empty ones at the end.
  [[nodiscard]] std::size_t width() const {
    std::size_t count = size();
    while (count > 0 && (*this)[count - 1].empty()) --count;
    return count;
  }

  /// The rows of empty cells, other than blank lines, that the last `next` passed over.
  [[nodiscard]] std::size_t empty_rows() const { return empty_rows_; }

  [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }
  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] std::size_t next_line() const { return next_line_; }
  [[nodiscard]] std::string_view text() const { return text_; }

  /// Whether a quotation mark is not closed, or the row spans lines only because of a stray one.
  [[nodiscard]] bool is_misquoted() const { return !complete_; }

 private:
  static constexpr unsigned char lenient = CSV_REPALL_NL | CSV_EMPTY_IS_NULL;

  bool append_line() {
    const std::size_t size = rest_.find('\n') + 1;
    text_ += rest_.substr(0, size);
    rest_.remove_prefix(size);
    return size > 0 || (more_ != nullptr && more_->append_line(text_));
  }

  void start_row(char separator, unsigned char options) {
    csv_set_opts(&parser_, options);
    csv_set_delim(&parser_, static_cast<unsigned char>(separator));
    cells_.clear();
    starts_.resize(1);
    complete_ = false;
  }

  void parse(std::string_view text) {
    const auto on_cell = [](void* cell, std::size_t length, void* reader) {
      auto& self = *static_cast<row_reader*>(reader);
      if (cell == nullptr && self.parser_.delim_char == aligned) return;  // One space of several.
      self.cells_ += std::string_view(static_cast<const char*>(cell), length);
      self.starts_.push_back(self.cells_.size());
    };
    const auto on_end = [](int, void* reader) {
      static_cast<row_reader*>(reader)->complete_ = true;
    };
    csv_parse(&parser_, text.data(), text.size(), on_cell, on_end, this);
  }

  /// Parses `text` as the whole row.
  void parse_again(std::string_view text, char separator, unsigned char options) {
    start_row(separator, options);
    parse(text);
    csv_fini(&parser_, nullptr, nullptr, nullptr);
  }

  csv_parser parser_{};
  char separator_;
  text_source* more_;
  std::string_view rest_;
  std::string text_;
  std::size_t line_ = 0;
  std::size_t next_line_;
  std::size_t empty_rows_ = 0;
  std::string cells_;                   ///< One after another.
  std::vector<std::size_t> starts_{0};  ///< Where each cell starts, and where the last ends.
  bool complete_ = false;
};

}  // namespace monge::program
