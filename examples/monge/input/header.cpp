#include "input/header.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "errors.hpp"
#include "input/row_reader.hpp"
#include "input/text.hpp"
#include "limits.hpp"

namespace monge::program {
namespace {

/// The columns that `name` may mean. Of two that differ only in case, such as a life table's lx and
/// Lx, it means the one that is written as it is.
std::vector<table_column> columns_named(const std::vector<std::string>& names,
                                        const std::string& name) {
  const bool is_exact = std::find(names.begin(), names.end(), name) != names.end();
  const std::string folded = fold(name);
  std::vector<table_column> found;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (is_exact ? names[i] == name : fold(names[i]) == folded) found.push_back({i});
  }
  for (const auto& [suffix, part] : {std::pair{":year", date_part::year},
                                     {":month", date_part::month},
                                     {":month-of-year", date_part::month_of_year}}) {
    if (!found.empty() || !name.ends_with(suffix)) continue;
    found = columns_named(names, name.substr(0, name.rfind(':')));
    for (table_column& column : found) column.part = part;
  }
  return found;
}

/// Tries each line with each separator, and remembers the nearest miss for the error message.
class header_search {
 public:
  header_search(std::string_view start, const std::string& file, const wanted_header& wanted)
      : start_(start), file_(&file), wanted_(&wanted) {}

  table_header find() {
    // A title may use the columns' names as words. So a row split at spaces counts at once only if
    // the next row has as many cells.
    std::optional<table_header> doubtful;
    std::size_t at = 0;
    for (std::size_t line = 1; line <= limits::lines_above_header + 1 && at < start_.size();
         ++line) {
      std::optional<table_header> best;
      for (const char separator : {'\t', ',', ';', '|'}) {
        auto found = read(at, line, separator, false);
        if (found && (!best || found->names.size() > best->names.size())) best = std::move(found);
      }
      if (best) return *best;
      for (const bool at_gaps : {true, false}) {
        auto found = read(at, line, aligned, at_gaps);
        if (found && fits_next_row(*found)) return *found;
        if (found && !doubtful) doubtful = std::move(found);
      }
      at = start_.find('\n', at) + 1;
    }
    if (!doubtful) refuse_table();
    return *doubtful;
  }

 private:
  /// The row that starts on this line, if it could be the header.
  std::optional<table_header> read(std::size_t at, std::size_t line, char separator, bool at_gaps) {
    std::size_t end = at;  // Names may hold line breaks, but not many.
    for (int i = 0; i < 20 && end < start_.size(); ++i) end = start_.find('\n', end) + 1;
    row_reader row(start_.substr(at, end - at), line, separator);
    if (!row.next() || row.line() != line || row.is_misquoted()) return std::nullopt;
    if (at_gaps) row.split_at_gaps();
    if (row.size() > limits::columns) {
      refuse("{}, line {}: more than the limit of {} columns", *file_, line, limits::columns);
    }

    table_header found{.file = *file_,
                       .line = line,
                       .separator = separator,
                       .cells = row.size(),
                       .body_start = at + row.text().size(),
                       .body_line = row.next_line()};
    for (std::size_t i = 0, width = row.width(); i < width; ++i) found.names.emplace_back(row[i]);
    std::vector<std::string> missing;
    for (const std::string& name : wanted_->columns) {
      if (columns_named(found.names, name).empty()) missing.push_back(name);
    }
    if (missing.empty() && (!wanted_->is_wide_enough || wanted_->is_wide_enough(found.names))) {
      return found;
    }

    // Rows with more of the wanted columns come first, then those that look like a table's.
    const int looks = found.names.size() < 2 || !fits_next_row(found) ? 0
                      : separator == aligned                          ? 1
                                                                      : 2;
    const std::pair rank(wanted_->columns.size() - missing.size(), looks);
    if (!nearest_ || rank > nearest_rank_) {
      nearest_ = std::move(found);
      nearest_rank_ = rank;
      nearest_lacks_ = std::move(missing);
    }
    return std::nullopt;
  }

  [[nodiscard]] bool fits_next_row(const table_header& header) const {
    row_reader row(start_.substr(header.body_start, 1 << 20), header.body_line, header.separator);
    if (!row.next() || row.is_misquoted()) return false;
    if (header.separator == aligned && row.width() != header.names.size()) row.split_at_gaps();
    return row.width() == header.names.size();
  }

  [[noreturn]] void refuse_table() const {
    if (!nearest_) refuse("{}: there is no table in it", *file_);
    if (start_.substr(0, 4096).find('\0') != std::string::npos) {
      refuse(
          "{}: this is not UTF-8 text. Unpack an archive, save a spreadsheet as CSV, or name the "
          "encoding, as in --encoding utf-16le",
          *file_);
    }
    refuse("{}, line {}: there {}. The columns are {}{}{}", *file_, nearest_->line,
           nearest_lacks_.empty() ? "are not two columns named as --wide needs, such as 0-4 or 25%"
                                  : "is no column " + quote_list(nearest_lacks_),
           quote_list(nearest_->names, 40), wanted_->hint,
           encoding_hint(start_.substr(0, nearest_->body_start)));
  }

  std::string_view start_;
  const std::string* file_;
  const wanted_header* wanted_;
  std::optional<table_header> nearest_;
  std::pair<std::size_t, int> nearest_rank_;
  std::vector<std::string> nearest_lacks_;
};

}  // namespace

table_column table_header::find(const std::string& name) const {
  const std::vector<table_column> found = columns_named(names, name);
  if (found.size() > 1) {
    refuse("{}, line {}: more than one column is named {}", file, line, quote(name));
  }
  return found.at(0);
}

bool table_header::has(const std::string& name) const {
  return !columns_named(names, name).empty();
}

std::string table_header::place(std::size_t at_line, std::size_t column) const {
  return fmt::format("{}, line {}, column {}", file, at_line, quote(names[column]));
}

table_header find_header(std::string_view start, const std::string& file,
                         const wanted_header& wanted) {
  return header_search(start, file, wanted).find();
}

}  // namespace monge::program
