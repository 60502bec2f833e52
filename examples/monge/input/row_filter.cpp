#include "input/row_filter.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "errors.hpp"
#include "input/text.hpp"

namespace monge::program {
namespace {

constexpr std::size_t remembered_values = 1000;
constexpr std::size_t listed_values = 8;

/// A footnote, comment or rule. A label such as "Less than $10,000 a year" is none.
bool is_prose(std::string_view text) {
  return text.starts_with("# ") || text.starts_with("* ") || text.starts_with("---") ||
         text.find(": ") != std::string::npos ||
         std::count(text.begin(), text.end(), ' ') >= (has_digit(text) ? 6 : 3);
}

/// Prose alone on its row, the header again, or a row of units such as "(mg)" right below it.
bool is_remark(const table& rows, table_column numbers) {
  const row_reader& row = rows.row();
  const table_header& header = rows.header();
  const std::string_view cell = row[numbers.index];
  if (!cell.empty() && cell == header.names[numbers.index] && row[0] == header.names[0])
    return true;
  if (row.line() == header.body_line && row[0].empty() && !is_missing(cell) &&
      !has_digit(row.text()))
    return true;
  if (row.line() == header.body_line && (cell.starts_with('(') || cell.starts_with('['))) {
    return std::isnan(parse_any(cell.substr(1, cell.size() - 2)));
  }
  if (header.separator == aligned) return !rows.has_full_width() && row[0].ends_with(':');
  return row.width() == 1 && !is_digit(row[0].front()) && is_prose(row[0]);
}

}  // namespace

std::string loose_form(std::string_view text) {
  std::string form = fold(text);
  if (form.size() > 1 && form.ends_with('.')) form.pop_back();
  const std::size_t mark = form.find_first_not_of("0123456789");
  if (mark != std::string::npos && mark > 0 && (form[mark] == '.' || form[mark] == ',') &&
      form.find_first_not_of('0', mark + 1) == std::string::npos) {
    form.resize(mark);
  }
  return form;
}

bool names_total(std::string_view text) {
  if (text.size() < 3 || is_digit(text.back())) return false;
  std::string name = fold(text);
  if (name.ends_with(':')) name.pop_back();
  return is_one_of(name, {"sum", "all ages"}) ||
         is_one_of(name.substr(name.find_last_of(" -") + 1), {"total", "totals", "subtotal"});
}

bool says_total(const table& rows) {
  for (std::size_t i = 0; i < rows.row().size(); ++i) {
    if (names_total(rows.cell(i))) return true;
  }
  return false;
}

column_filter::column_filter(purpose use, std::string name, std::vector<std::string> wanted)
    : use_(use), name_(std::move(name)), wanted_(std::move(wanted)) {
  for (const std::string& value : wanted_) loose_.push_back(loose_form(value));
  // Only the exact values may differ.
  if (std::set(loose_.begin(), loose_.end()).size() < loose_.size()) loose_.clear();
}

void column_filter::start(const table& rows) {
  column_ = rows.header().find(name_);
  merged_ = {};
}

std::size_t column_filter::match(std::string_view cell) {
  for (std::size_t i = 0; i < wanted_.size(); ++i) {
    if (cell == wanted_[i]) return i;
  }
  if (const auto known = known_.find(cell); known != known_.end()) return known->second;
  const auto found = std::find(loose_.begin(), loose_.end(), loose_form(cell));
  const auto index =
      found == loose_.end() ? none : static_cast<std::size_t>(found - loose_.begin());
  return known_[std::string(cell)] = index;
}

std::size_t column_filter::admit(table& rows, table_column numbers) {
  const std::string_view cell = rows.text(column_);
  const std::size_t index = match(cell);
  if (use_ == purpose::skip) {
    turned_away_ += index == none ? 0 : 1;
    return index == none ? 0 : none;
  }
  if (index == none) {
    ++turned_away_;
    if (others_.size() < remembered_values && !others_.contains(cell)) others_.emplace(cell);
  }

  if (!merged_.starts_filled) merged_.starts_filled = !cell.empty();
  if (!cell.empty() || index != none) {
    merged_.run =
        index != none && index == merged_.last && !merged_.was_empty ? merged_.run + 1 : 1;
    merged_.repeats = merged_.repeats || merged_.run > 1;
    merged_.last = index;
  } else if (merged_.last != none && merged_.run == 1 && has_digit(rows.row()[numbers.index]) &&
             (merged_.below_label.count > 1 || !says_total(rows))) {
    merged_.below_label.add([&] { return rows.place(column_); });
  }
  merged_.was_empty = cell.empty();
  return index;
}

void column_filter::finish() const {
  // A column that marks some rows for --select is empty on the others, but seldom in this pattern.
  const bool is_merged =
      use_ == purpose::pair
          ? merged_.below_label.count > 1
          : merged_.below_label.count > 0 && merged_.starts_filled == true && !merged_.repeats;
  if (!is_merged) return;
  refuse(
      "{}: the cell is empty below a label, as merged cells are. Repeat the label on each row, or "
      "leave such rows out with --skip {} ''",
      merged_.below_label.first, quote(name_));
}

std::string column_filter::note() const {
  const std::string rows = count_of(turned_away_, "row");
  if (use_ == purpose::skip) {
    return fmt::format("Left out {} with {} in column {}.", rows, quote(wanted_[0]), quote(name_));
  }
  return fmt::format("Left out {} with other values in column {}: {}.", rows, quote(name_),
                     quote_list(others(), listed_values));
}

std::string column_filter::why_no_rows() const {
  if (use_ == purpose::skip) return "--skip leaves no rows";
  const auto garbled = std::find_if_not(others_.begin(), others_.end(), is_utf8);
  return fmt::format("no row has {}{} in column {}, which holds {}{}", quote(wanted_[0]),
                     wanted_.size() > 1 ? " or " + quote(wanted_[1]) : "", quote(name_),
                     quote_list(others(), listed_values),
                     garbled == others_.end() ? "" : encoding_hint(*garbled));
}

row_filter::row_filter(const input_options& options) {
  using use = column_filter::purpose;
  for (const auto& [name, value] : options.skip) filters_.push_back({use::skip, name, {value}});
  for (const auto& [name, value] : options.select) filters_.push_back({use::select, name, {value}});
  if (options.pair.empty()) return;
  std::vector<std::string> values(options.pair.begin() + 1, options.pair.end());
  values.insert(values.end(), options.predictors.begin(), options.predictors.end());
  filters_.emplace_back(use::pair, options.pair[0], values);
}

void row_filter::add_columns(const input_options& options, std::vector<std::string>& names) {
  for (const selection& each : options.skip) names.push_back(each.column);
  for (const selection& each : options.select) names.push_back(each.column);
  if (!options.pair.empty()) names.push_back(options.pair[0]);
}

void row_filter::start(const table& rows, table_column numbers) {
  numbers_ = numbers;
  for (column_filter& filter : filters_) filter.start(rows);
}

std::optional<std::size_t> row_filter::admit(table& rows) {
  if (is_remark(rows, numbers_)) {
    leave_out(fmt::format("{}, line {}", rows.header().file, rows.row().line()));
    return std::nullopt;
  }
  if (!rows.has_full_width()) check_width(rows);
  std::size_t side = 0;
  for (column_filter& filter : filters_) {
    side = filter.admit(rows, numbers_);
    if (side == column_filter::none) return std::nullopt;
  }
  return side;
}

/// A row that no filter could pick, such as a footnote, may have any width.
void row_filter::check_width(table& rows) {
  const row_reader& row = rows.row();
  const std::size_t expected = rows.header().names.size();
  const std::size_t found = row.width();
  bool in_place = true;  // Whether the wanted values are in their columns.
  for (column_filter& filter : filters_) {
    const auto matches = [&](std::size_t i) {
      return filter.match(rows.cell(i)) != column_filter::none;
    };
    if (filter.use() == column_filter::purpose::skip) {
      if (matches(filter.column().index)) return;
    } else if (filter.column().part == date_part::none && !matches(filter.column().index)) {
      in_place = false;
      bool is_present = false;
      for (std::size_t i = 0; i < found && !is_present; ++i) is_present = matches(i);
      if (!is_present) return;
    }
  }
  // The empty cells at the end may have been left out.
  if (found < expected && in_place && rows.header().separator != aligned) return;
  rows.refuse_row(fmt::format(
      "the row has {}, but the header has {}{}", count_of(found, "cell"), expected,
      found > expected ? "; a name or number that holds the separator needs quotation marks" : ""));
}

void row_filter::finish() const {
  for (const column_filter& filter : filters_) filter.finish();
}

void row_filter::leave_out(const std::string& place) {
  not_data_.add([&] { return place; });
}

std::vector<std::string> row_filter::unpaired_values() const {
  if (filters_.empty() || filters_.back().use() != column_filter::purpose::pair) return {};
  return filters_.back().others();
}

/// Blames the last filter that turned rows away, which is the one that no row got past.
std::string row_filter::why_no_rows() const {
  for (auto filter = filters_.rbegin(); filter != filters_.rend(); ++filter) {
    if (filter->turned_away() > 0) return filter->why_no_rows();
  }
  return "there are no rows below the header";
}

void row_filter::add_notes(std::vector<std::string>& notes) const {
  for (const column_filter& filter : filters_) {
    if (filter.turned_away() > 0) notes.push_back(filter.note());
  }
  if (not_data_.count == 0) return;
  notes.push_back(fmt::format("Left out {} of totals or remarks (first at {}).",
                              count_of(not_data_.count, "row"), not_data_.first));
}

}  // namespace monge::program
