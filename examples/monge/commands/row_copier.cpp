#include "commands/row_copier.hpp"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <utility>

#include "errors.hpp"
#include "input/files.hpp"
#include "input/text.hpp"

namespace monge::program {
namespace {

input_file only_file(const std::string& path) {
  const std::vector<input_file> files = list_files({path});
  if (files.size() > 1) refuse("{} holds {} tables; name one of them", clean(path), files.size());
  return files[0];
}

/// No spreadsheet runs a number, such as -1e-5 or +3, or a lone sign, as a formula.
void copy_cell(csv_writer& csv, std::string_view cell) {
  const bool is_signed = cell.starts_with('-') || cell.starts_with('+');
  if (is_signed && (cell.size() == 1 || !std::isnan(parse_any(cell)))) {
    csv.verbatim(cell);
  } else {
    csv.text(cell);
  }
}

}  // namespace

row_copier::row_copier(const std::string& path, std::vector<std::string> columns,
                       const input_options& options)
    : table_(only_file(path), std::cin, {.columns = std::move(columns)}, options) {}

std::string row_copier::header(const std::vector<std::string>& added) const {
  const table_header& header = table_.header();
  csv_writer csv;
  for (const std::string& name : header.names) copy_cell(csv, name);
  for (const std::string& name : added) {
    if (std::find(header.names.begin(), header.names.end(), name) != header.names.end()) {
      refuse("{} has a column {} already; rename it, so that the results can have that name",
             header.file, quote(name));
    }
    csv.text(name);
  }
  csv.end_row();
  return std::move(csv).finish();
}

bool row_copier::next() {
  if (empty_rows_ > 0) return --empty_rows_ > 0 || has_row_;
  if (!has_row_) return false;
  const row_reader& row = table_.row();
  const std::size_t line = row.next_line();
  has_row_ = table_.next();
  // In a table of one column, a blank line before the last row is a missing value.
  const std::size_t columns = table_.header().names.size();
  empty_rows_ = has_row_ && columns == 1 ? row.line() - line : row.empty_rows();
  if (has_row_ && row.width() > columns) {
    table_.refuse_row(fmt::format("the row has {}, but the header has {}",
                                  count_of(row.width(), "cell"), columns));
  }
  return has_row_ || empty_rows_ > 0;
}

void row_copier::write_cells(csv_writer& csv) const {
  for (std::size_t i = 0; i < table_.header().names.size(); ++i)
    copy_cell(csv, is_empty() ? "" : table_.row()[i]);
}

std::string empty_rows_sentence(const std::vector<empty_rows>& causes) {
  std::vector<std::string> parts;
  for (const empty_rows& each : causes) {
    if (each.count > 0) parts.push_back(count_of(each.count, "row") + " " + each.cause);
  }
  return parts.empty() ? "" : "The results are empty for " + joined(parts, "and") + ".";
}

}  // namespace monge::program
