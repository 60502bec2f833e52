// One file, read row by row. It knows of cells, numbers and dates, and nothing of distributions.
#pragma once

#include <cmath>
#include <ctime>

#include "input/header.hpp"
#include "input/numbers.hpp"
#include "input/options.hpp"

namespace monge::program {

/// Memory is that of the file's first thousand lines. Errors name the file, line and column.
class table {
 public:
  table(const input_file& file, std::istream& standard_input, const wanted_header& wanted,
        const input_options& options)
      : options_(options),
        source_(file, standard_input, options.encoding),
        start_(read_start(source_)),
        header_(find_header(start_, file.name, wanted)),
        row_(body(), header_.body_line, header_.separator, &source_),
        numbers_(options.decimal, header_.separator,
                 [this](const cell_place& at) { return header_.place(at.line, at.column); }) {
    for (const std::string& code : options.missing) missing_codes_.push_back(parse_plain(code));
  }

  [[nodiscard]] const table_header& header() const { return header_; }
  [[nodiscard]] number_reader& numbers() { return numbers_; }

  /// Declares, before the first row is read, that a column holds numbers.
  table_column number_column(table_column column) { return number_columns_.emplace_back(column); }
  table_column number_column(const std::string& name) { return number_column(header_.find(name)); }

  /// The same for the coordinates of a point, which must be different columns.
  std::vector<table_column> number_columns(const std::vector<std::string>& names) {
    std::vector<table_column> columns;
    for (const std::string& name : names) {
      const table_column column = number_column(name);
      const auto is_same = [&](table_column other) {
        return other.index == column.index && other.part == column.part;
      };
      if (any_of(columns, is_same))
        refuse("{}: column {} is named twice as a coordinate", header_.file, quote(name));
      columns.push_back(column);
    }
    return columns;
  }

  /// Moves to the next row. At the end, refuses a file whose decimal mark is in doubt.
  [[nodiscard]] bool next() {
    if (row_.line() == 0) look_for_decimal_mark();
    if (!row_.next()) {
      numbers_.finish();
      return false;
    }
    if (row_.is_misquoted()) refuse_row("a quotation mark is not closed where its cell ends");
    if (row_.text().size() > limits::row_bytes) {
      refuse_row(fmt::format("longer than the limit of {} bytes", limits::row_bytes));
    }
    if (row_.next_line() > row_.line() + 1 && has_swallowed_rows()) {
      refuse_row(fmt::format(
          "a quotation mark here and one on line {} make one cell of what look like separate rows; "
          "remove them if they are ditto or inch marks",
          row_.next_line() - 1));
    }
    const std::size_t expected = header_.names.size();
    if (header_.separator == aligned && row_.size() != expected) row_.split_at_gaps(expected);
    return true;
  }

  /// The row's cells as they were written.
  [[nodiscard]] const row_reader& row() const { return row_; }

  /// Whether the row has as many cells as the header, less any empty ones at the end.
  [[nodiscard]] bool has_full_width() const {
    return row_.size() == header_.cells || row_.width() == header_.names.size();
  }

  /// The cell after --replace.
  [[nodiscard]] std::string_view cell(std::size_t i) const { return replaced(row_[i], options_); }

  /// The same, or the part of its date. It lasts until the next call.
  [[nodiscard]] std::string_view text(table_column column) {
    const std::string_view written = cell(column.index);
    if (column.part == date_part::none || written.empty()) return written;
    date_ = written;
    std::tm date{};
    const char* rest = strptime(date_.c_str(), options_.date_format.c_str(), &date);
    const int year = 1900 + date.tm_year;
    if (rest == nullptr || is_digit(*rest) || year < 1000) {
      refuse_cell(column, fmt::format("{} is not a date of the form {}; give its form, as in "
                                      "--date-format %d/%m/%Y",
                                      quote(written), clean(options_.date_format)));
    }
    if (column.part == date_part::month)
      return date_ = fmt::format("{}-{:02}", year, date.tm_mon + 1);
    return date_ = fmt::to_string(column.part == date_part::year ? year : date.tm_mon + 1);
  }

  /// The cell's number, which may be infinite, or NaN if it has none or has a code of --missing.
  [[nodiscard]] double try_number(table_column column, field kind = field::position) {
    const std::string_view written = text(column);
    // A number from --replace has a decimal point, whatever the file has.
    double value =
        written.data() == row_[column.index].data() ? not_a_number : parse_plain(written);
    if (std::isnan(value) && !contains(options_.missing, written)) {
      value = numbers_.read(written, {row_.line(), column.index, kind});
    }
    return contains(missing_codes_, value) ? not_a_number : value;
  }

  /// A finite number, or NaN where the cell is missing.
  [[nodiscard]] double number(table_column column, field kind = field::position) {
    const double value = try_number(column, kind);
    if (std::isfinite(value) || (std::isnan(value) && is_missing(column))) return value;
    refuse_cell(
        column,
        quote(text(column)) +
            " is not a finite number; name it with --missing, or give it a value with --replace");
  }

  /// Whether a cell that has no number is empty, or has a word or code for a missing value.
  [[nodiscard]] bool is_missing(table_column column) const {
    const std::string_view written = cell(column.index);
    const auto is_written = [&](const auto& code) {
      return code == written || fold(code) == fold(written);
    };
    return program::is_missing(written) || any_of(options_.missing, is_written) ||
           contains(missing_codes_, parse_any(written));
  }

  [[nodiscard]] std::string place(table_column column) const {
    return header_.place(row_.line(), column.index);
  }

  [[noreturn]] void refuse_cell(table_column column, std::string_view problem) const {
    refuse("{}: {}{}", place(column), problem, encoding_hint(row_[column.index]));
  }

  [[noreturn]] void refuse_row(std::string_view problem) const {
    refuse("{}, line {}: {}{}", header_.file, row_.line(), problem, encoding_hint(row_.text()));
  }

 private:
  /// Enough of the file to hold the header and some rows below it.
  static std::string read_start(text_source& source) {
    std::string start;
    for (std::size_t line = 0; line < limits::lines_above_header + 50; ++line) {
      if (start.size() > limits::row_bytes || !source.append_line(start)) break;
    }
    return start;
  }

  [[nodiscard]] std::string_view body() const {
    return std::string_view(start_).substr(header_.body_start);
  }

  /// The first numbers may be ambiguous where later ones are not.
  void look_for_decimal_mark() {
    for (row_reader ahead(body(), 1, header_.separator); ahead.next() && !ahead.is_misquoted();) {
      for (const table_column column : number_columns_) {
        if (numbers_.take_mark_from(ahead[column.index])) return;
      }
    }
  }

  /// Whether two or more of the row's lines, without quotation marks, have a number where rows do.
  [[nodiscard]] bool has_swallowed_rows() const {
    std::size_t last = 0;
    for (const table_column column : number_columns_) last = std::max(last, column.index);
    std::string unquoted(row_.text());
    std::erase(unquoted, '"');
    int rows = 0;
    for (row_reader line(unquoted, 1, header_.separator); line.next();) {
      std::size_t i = last;
      while (i < line.size() && std::isnan(parse_any(line[i]))) ++i;
      rows += i < line.size() ? 1 : 0;
    }
    return rows > 1 && !number_columns_.empty();
  }

  const input_options& options_;
  text_source source_;
  std::string start_;
  table_header header_;
  row_reader row_;
  number_reader numbers_;
  std::vector<table_column> number_columns_;
  std::vector<double> missing_codes_;
  std::string date_;
};

}  // namespace monge::program
