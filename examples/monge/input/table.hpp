// One file, read row by row. It knows of cells, numbers and dates, and nothing of distributions.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "input/files.hpp"
#include "input/header.hpp"
#include "input/numbers.hpp"
#include "input/options.hpp"
#include "input/row_reader.hpp"
#include "input/text_source.hpp"

namespace monge::program {

/// table rows(file, ...); const auto v = rows.number_column("v"); while (rows.next())
/// rows.number(v);
///
/// Memory is that of the file's first thousand lines. Errors name the file, line and column.
class table {
 public:
  table(const input_file& file, std::istream& standard_input, const wanted_header& wanted,
        const input_options& options);

  [[nodiscard]] const table_header& header() const { return header_; }

  /// Declares, before the first row is read, that a column holds numbers.
  table_column number_column(table_column column);
  table_column number_column(const std::string& name) { return number_column(header_.find(name)); }

  /// Moves to the next row. At the end, refuses a file whose decimal mark is in doubt.
  [[nodiscard]] bool next();

  /// The row's cells as they were written.
  [[nodiscard]] const row_reader& row() const { return row_; }

  /// Whether the row has as many cells as the header, less any empty ones at the end.
  [[nodiscard]] bool has_full_width() const { return has_full_width_; }

  /// The cell after --replace.
  [[nodiscard]] std::string_view cell(std::size_t column) const {
    return replaced(row_[column], *options_);
  }

  /// The same, or the part of its date. It lasts until the next call.
  [[nodiscard]] std::string_view text(table_column column);

  /// The cell's number, which may be infinite, or NaN if it has none or has a code of --missing.
  [[nodiscard]] double try_number(table_column column, field kind);

  /// A finite number, or NaN where the cell is missing.
  [[nodiscard]] double number(table_column column, field kind = field::position);

  /// Whether a cell that has no number is empty, or has a word or code for a missing value.
  [[nodiscard]] bool is_missing(table_column column) const;

  [[nodiscard]] number_reader& numbers() { return numbers_; }
  [[nodiscard]] std::string place(table_column column) const;
  [[noreturn]] void refuse_cell(table_column column, std::string_view problem) const;
  [[noreturn]] void refuse_row(std::string_view problem) const;

 private:
  void look_for_decimal_mark();
  [[nodiscard]] bool has_swallowed_rows() const;

  const input_options* options_;
  text_source source_;
  std::string start_;
  table_header header_;
  row_reader row_;
  number_reader numbers_;
  std::vector<std::size_t> number_columns_;
  std::vector<double> missing_codes_;
  std::string date_;
  bool has_full_width_ = false;
};

}  // namespace monge::program
