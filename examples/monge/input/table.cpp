#include "input/table.hpp"

#include <boost/algorithm/string/split.hpp>

#include <algorithm>
#include <cmath>
#include <ctime>

#include "errors.hpp"
#include "input/text.hpp"
#include "limits.hpp"

namespace monge::program {
namespace {

/// Enough of the file to hold the header and some rows below it.
std::string read_start(text_source& source) {
  std::string start;
  while (source.lines() < limits::lines_above_header + 50 && start.size() < limits::row_bytes) {
    const std::string block = source.next();
    if (block.empty()) break;
    start += block;
  }
  return start;
}

std::vector<std::string> split_at(std::string_view text, char separator) {
  std::vector<std::string> parts;
  return boost::split(parts, text, [&](char c) { return c == separator; });
}

}  // namespace

table::table(const input_file& file, std::istream& standard_input, const wanted_header& wanted,
             const input_options& options)
    : options_(&options),
      source_(file, standard_input, options.encoding),
      start_(read_start(source_)),
      header_(find_header(start_, file.name, wanted)),
      row_(std::string_view(start_).substr(header_.body_start), header_.body_line,
           header_.separator, [this] { return source_.next(); }),
      numbers_(header_, options.decimal) {
  for (const std::string& code : options.missing) missing_codes_.push_back(parse_plain(code));
}

table_column table::number_column(table_column column) {
  number_columns_.push_back(column.index);
  return column;
}

/// The first numbers may be ambiguous where later ones are not.
void table::look_for_decimal_mark() {
  row_reader ahead(std::string_view(start_).substr(header_.body_start), 1, header_.separator);
  while (ahead.next() && !ahead.is_misquoted()) {
    for (const std::size_t column : number_columns_) {
      if (const auto mark = proven_mark(ahead[column])) return numbers_.expect(*mark);
    }
  }
}

bool table::next() {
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
  has_full_width_ = row_.size() == header_.cells || row_.width() == expected;
  return true;
}

/// Whether two or more of the row's lines, split at every separator, have a number where rows do.
bool table::has_swallowed_rows() const {
  if (number_columns_.empty()) return false;
  const std::size_t last = *std::max_element(number_columns_.begin(), number_columns_.end());
  int rows = 0;
  for (const std::string& line : split_at(row_.text(), '\n')) {
    std::vector<std::string> cells = split_at(line, header_.separator);
    for (std::size_t i = last; i < cells.size(); ++i) {
      std::erase(cells[i], '"');
      if (std::isnan(parse_any(trim(cells[i])))) continue;
      if (++rows == 2) return true;
      break;
    }
  }
  return false;
}

std::string_view table::text(table_column column) {
  const std::string_view cell = this->cell(column.index);
  if (column.part == date_part::none || cell.empty()) return cell;
  date_ = cell;
  std::tm date{};
  const char* rest = strptime(date_.c_str(), options_->date_format.c_str(), &date);
  const int year = 1900 + date.tm_year;
  if (rest == nullptr || is_digit(*rest) || year < 1000) {
    refuse_cell(column, fmt::format("{} is not a date of the form {}; give its form, as in "
                                    "--date-format %d/%m/%Y",
                                    quote(cell), clean(options_->date_format)));
  }
  date_ = column.part == date_part::year    ? fmt::to_string(year)
          : column.part == date_part::month ? fmt::format("{}-{:02}", year, date.tm_mon + 1)
                                            : fmt::to_string(date.tm_mon + 1);
  return date_;
}

double table::try_number(table_column column, field kind) {
  const std::string_view cell = text(column);
  // A number from --replace has a decimal point, whatever the file has.
  double value = cell.data() == row_[column.index].data() ? not_a_number : parse_plain(cell);
  if (std::isnan(value)) {
    const auto& codes = options_->missing;
    if (std::find(codes.begin(), codes.end(), cell) != codes.end()) return not_a_number;
    value = numbers_.read(cell, {row_.line(), column.index, kind});
  }
  const auto& codes = missing_codes_;
  return std::find(codes.begin(), codes.end(), value) == codes.end() ? value : not_a_number;
}

double table::number(table_column column, field kind) {
  const double value = try_number(column, kind);
  if (std::isfinite(value) || (std::isnan(value) && is_missing(column))) return value;
  refuse_cell(column, quote(text(column)) +
                          " is not a finite number; name it with --missing, or give it a value "
                          "with --replace");
}

bool table::is_missing(table_column column) const {
  const std::string_view cell = this->cell(column.index);
  return program::is_missing(cell) ||
         std::any_of(options_->missing.begin(), options_->missing.end(), [&](const auto& code) {
           return code == cell || fold(code) == fold(cell) || parse_any(cell) == parse_plain(code);
         });
}

std::string table::place(table_column column) const {
  return header_.place(row_.line(), column.index);
}

void table::refuse_cell(table_column column, std::string_view problem) const {
  refuse("{}: {}{}", place(column), problem, encoding_hint(row_[column.index]));
}

void table::refuse_row(std::string_view problem) const {
  refuse("{}, line {}: {}{}", header_.file, row_.line(), problem, encoding_hint(row_.text()));
}

}  // namespace monge::program
