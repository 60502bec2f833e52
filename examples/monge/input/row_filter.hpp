// Which rows of a table count: those that --skip, --select and --pair pick, less totals and
// remarks.
#pragma once

#include <fmt/ranges.h>

#include <iterator>
#include <map>

#include "input/table.hpp"

namespace monge::program {

/// How often something happened, and where it first did.
struct occurrences {
  std::size_t count = 0;
  std::string first{};

  void add(std::invocable auto place) {
    if (count++ == 0) first = place();
  }
};

/// Whether a name such as "Total", "Subtotal:" or "Ohio total" says that its row is a sum.
[[nodiscard]] inline bool names_total(std::string_view text) {
  if (text.size() < 3 || is_digit(text.back())) return false;
  std::string name = fold(text);
  if (name.ends_with(':')) name.pop_back();
  return is_one_of(name, {"sum", "all ages"}) ||
         is_one_of(name.substr(name.find_last_of(" -") + 1), {"total", "totals", "subtotal"});
}

/// Whether any cell of the row names a total.
[[nodiscard]] inline bool says_total(const table& rows) {
  for (std::size_t i = 0; i < rows.row().size(); ++i) {
    if (names_total(rows.cell(i))) return true;
  }
  return false;
}

/// Whether a total is a sum, but for the rounding of published figures.
[[nodiscard]] inline bool is_sum(double total, double sum) {
  return std::abs(total - sum) <= 0.005 * std::abs(total);
}

/// Prose alone on its row, the header again, or a row of units such as "(mg)" right below it.
/// `numbers` is a column in which every row of data has a number.
[[nodiscard]] inline bool is_remark(const table& rows, table_column numbers) {
  const row_reader& row = rows.row();
  const table_header& header = rows.header();
  const std::string_view cell = row[numbers.index];
  const std::string_view first = row[0];
  if (!cell.empty() && cell == header.names[numbers.index] && first == header.names[0]) return true;
  if (row.line() == header.body_line) {
    if (first.empty() && (cell.empty() || !is_missing(cell)) && !has_digit(row.text())) return true;
    const bool is_bracketed = cell.starts_with('(') || cell.starts_with('[');
    const bool is_interval = has_digit(cell) && contains(cell, ',');
    if (is_bracketed) return !is_interval && std::isnan(parse_any(cell.substr(1, cell.size() - 2)));
  }
  if (header.separator == aligned) return !rows.has_full_width() && first.ends_with(':');
  if (row.width() != 1 || is_digit(first.front())) return false;
  // A footnote, comment or rule. A label such as "Less than $10,000 a year" is none.
  return first.starts_with("# ") || first.starts_with("* ") || first.starts_with("---") ||
         first.find(": ") != std::string::npos ||
         std::count(first.begin(), first.end(), ' ') >= (has_digit(first) ? 6 : 3);
}

/// One filter serves all the files, and remembers what it left out.
class row_filter {
 public:
  explicit row_filter(const input_options& options) {
    for (const auto& [name, value] : options.skip) rules_.push_back({purpose::skip, name, {value}});
    for (const auto& [name, value] : options.select)
      rules_.push_back({purpose::select, name, {value}});
    if (options.pair.empty()) return;
    std::vector<std::string> values(options.pair.begin() + 1, options.pair.end());
    values.insert(values.end(), options.predictors.begin(), options.predictors.end());
    rules_.push_back({purpose::pair, options.pair[0], values});
  }

  /// Adds the names of the columns that it needs.
  static void add_columns(const input_options& options, std::vector<std::string>& names) {
    const row_filter filter(options);
    for (const rule& each : filter.rules_) names.push_back(each.name);
  }

  /// `numbers` is a column in which every row of data has a number.
  void start(const table& rows, table_column numbers) {
    numbers_ = numbers;
    for (rule& each : rules_) each.file = {.column = rows.header().find(each.name)};
  }

  /// The row's place among the values of --pair (0 without it), or nothing if it does not count.
  /// Refuses a row whose cells may have slipped into other columns.
  [[nodiscard]] std::optional<std::size_t> admit(table& rows) {
    if (is_remark(rows, numbers_)) {
      not_data.add(
          [&] { return fmt::format("{}, line {}", rows.header().file, rows.row().line()); });
      return std::nullopt;
    }
    if (!rows.has_full_width()) check_width(rows);
    std::size_t index = 0;
    for (rule& each : rules_) {
      const std::string_view cell = rows.text(each.file.column);
      auto known = each.seen.find(cell);
      if (known == each.seen.end()) known = each.seen.emplace(cell, each.match(cell)).first;
      index = known->second;
      if (each.use != purpose::skip) watch_for_merging(each.file, index, cell.empty(), rows);
      if ((index == none) == (each.use == purpose::skip)) continue;
      ++each.turned_away;
      return std::nullopt;
    }
    return index == none ? 0 : index;
  }

  /// Refuses a table in which each label stood only on the first row of its block. A column that
  /// marks some rows for --select is empty on the others, but seldom in this pattern.
  void finish() const {
    for (const rule& each : rules_) {
      const std::size_t count = each.file.below_label.count;
      const bool is_regular = each.file.starts_filled == true && !each.file.repeats;
      if (each.use == purpose::pair ? count < 2 : count == 0 || !is_regular) continue;
      refuse(
          "{}: the cell is empty below a label, as merged cells are. Repeat the label on each row, "
          "or leave such rows out with --skip {} ''",
          each.file.below_label.first, quote(each.name));
    }
  }

  /// The values of --pair's column that were not asked for.
  [[nodiscard]] std::vector<std::string> unpaired_values() const {
    if (rules_.empty() || rules_.back().use != purpose::pair) return {};
    return rules_.back().others();
  }

  /// Blames the last rule that turned rows away, which is the one that no row got past.
  [[nodiscard]] std::string why_no_rows() const {
    const auto last = std::find_if(rules_.rbegin(), rules_.rend(),
                                   [](const rule& each) { return each.turned_away > 0; });
    if (last == rules_.rend()) return "there are no rows below the header";
    if (last->use == purpose::skip) return "--skip leaves no rows";
    const bool is_narrowed = std::any_of(std::next(last), rules_.rend(),
                                         [](const rule& each) { return each.turned_away > 0; });
    return fmt::format(
        "{}no row has {}{} in column {}, which holds {}{}",
        is_narrowed
            ? "a row must pass every --select and --skip, and of those that pass the others, "
            : "",
        quote(last->wanted[0]), last->wanted.size() > 1 ? " or " + quote(last->wanted[1]) : "",
        quote(last->name), quote_list(last->others(), listed_values),
        encoding_hint(fmt::to_string(fmt::join(last->others(), " "))));
  }

  void add_notes(std::vector<std::string>& notes) const {
    for (const rule& each : rules_) {
      if (each.turned_away == 0) continue;
      const bool skips = each.use == purpose::skip;
      notes.push_back(fmt::format("Left out {} with {} in column {}{}.",
                                  count_of(each.turned_away, "row"),
                                  skips ? quote(each.wanted[0]) : "other values", quote(each.name),
                                  skips ? "" : ": " + quote_list(each.others(), listed_values)));
    }
    if (not_data.count == 0) return;
    notes.push_back(fmt::format("Left out {} of totals or remarks (first at {}).",
                                count_of(not_data.count, "row"), not_data.first));
  }

  occurrences not_data;  ///< Remarks, and the rows that later turned out to be totals.

 private:
  static constexpr std::size_t none = SIZE_MAX;
  static constexpr std::size_t listed_values = 8;

  enum class purpose : std::uint8_t { skip, select, pair };

  /// A rule's column in the present file, and what tells merged cells from cells that are merely
  /// empty.
  struct column_state {
    table_column column{};
    std::optional<bool> starts_filled{};
    std::size_t last = none;  ///< The wanted value in the last cell that was filled.
    std::size_t run = 0;      ///< The rows that it had one after another.
    bool was_empty = false;
    bool repeats = false;
    occurrences below_label{};  ///< Empty cells beside a number, below a label that stands once.
  };

  /// What one option asks of one column.
  struct rule {
    purpose use;
    std::string name;
    std::vector<std::string> wanted;
    std::map<std::string, std::size_t, std::less<>> seen{};  ///< The match of each cell so far.
    std::size_t turned_away = 0;
    column_state file{};

    /// The index of the wanted value that `cell` is, exactly or else as the only one loosely.
    [[nodiscard]] std::size_t match(std::string_view cell) const {
      std::vector<std::size_t> alike;
      for (std::size_t i = 0; i < wanted.size(); ++i) {
        if (cell == wanted[i]) return i;
        if (loose_form(cell) == loose_form(wanted[i])) alike.push_back(i);
      }
      return alike.size() == 1 ? alike[0] : none;
    }

    [[nodiscard]] std::vector<std::string> others() const {
      std::vector<std::string> cells;
      for (const auto& [cell, index] : seen) {
        if (index == none) cells.push_back(cell);
      }
      return cells;
    }
  };

  void watch_for_merging(column_state& state, std::size_t index, bool is_empty,
                         const table& rows) const {
    if (!state.starts_filled) state.starts_filled = !is_empty;
    if (!is_empty || index != none) {
      state.run = index != none && index == state.last && !state.was_empty ? state.run + 1 : 1;
      state.repeats = state.repeats || state.run > 1;
      state.last = index;
    } else if (state.last != none && state.run == 1 && has_digit(rows.row()[numbers_.index]) &&
               (state.below_label.count > 1 || !says_total(rows))) {
      state.below_label.add([&] { return rows.place(state.column); });
    }
    state.was_empty = is_empty;
  }

  /// A row that no rule could pick, such as a footnote, may have any width.
  void check_width(const table& rows) const {
    const std::size_t expected = rows.header().names.size();
    const std::size_t found = rows.row().width();
    bool in_place = true;  // Whether the wanted values are in their columns.
    for (const rule& each : rules_) {
      const auto matches = [&](std::size_t i) { return each.match(rows.cell(i)) != none; };
      const auto [index, part] = each.file.column;
      if (each.use == purpose::skip && matches(index)) return;
      if (each.use == purpose::skip || part != date_part::none || matches(index)) continue;
      in_place = false;
      std::size_t i = 0;
      while (i < found && !matches(i)) ++i;
      if (i == found) return;
    }
    // The empty cells at the end may have been left out.
    if (found < expected && in_place && rows.header().separator != aligned) return;
    rows.refuse_row(fmt::format(
        "the row has {}, but the header has {}{}", count_of(found, "cell"), expected,
        found > expected ? "; a name or number that holds the separator needs quotation marks"
                         : ""));
  }

  std::vector<rule> rules_;  ///< That of --pair comes last.
  table_column numbers_;
};

}  // namespace monge::program
