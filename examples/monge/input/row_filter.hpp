// Which rows of a table count: those that --skip, --select and --pair pick, less totals and
// remarks.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "input/options.hpp"
#include "input/table.hpp"

namespace monge::program {

/// How often something happened, and where it first did.
struct occurrences {
  std::size_t count = 0;
  std::string first{};

  template <class Place>
  void add(Place place) {
    if (count++ == 0) first = place();
  }
};

/// The form in which cells are compared with wanted values: any letter case, without a closing full
/// stop, and 1983.0 as 1983.
[[nodiscard]] std::string loose_form(std::string_view text);

/// Whether a name such as "Total", "Subtotal:" or "Ohio total" says that its row is a sum.
[[nodiscard]] bool names_total(std::string_view text);

/// Whether a total is a sum, but for the rounding of published figures.
[[nodiscard]] inline bool is_sum(double total, double sum) {
  return std::abs(total - sum) <= 0.005 * std::abs(total);
}

/// Whether any cell of the row names a total.
[[nodiscard]] bool says_total(const table& rows);

/// What one option asks of one column.
class column_filter {
 public:
  static constexpr std::size_t none = SIZE_MAX;

  enum class purpose : std::uint8_t { skip, select, pair };

  column_filter(purpose use, std::string name, std::vector<std::string> wanted);

  void start(const table& rows);

  /// The index of the wanted value that `cell` equals, or `none`.
  [[nodiscard]] std::size_t match(std::string_view cell);

  /// The same for the row's cell. Keeps count of the rows that it turns away.
  [[nodiscard]] std::size_t admit(table& rows, table_column numbers);

  /// Refuses a table in which each label stood only on the first row of its block.
  void finish() const;

  [[nodiscard]] purpose use() const { return use_; }
  [[nodiscard]] table_column column() const { return column_; }
  [[nodiscard]] std::size_t turned_away() const { return turned_away_; }

  /// Some of the values that were not wanted.
  [[nodiscard]] std::vector<std::string> others() const { return {others_.begin(), others_.end()}; }

  [[nodiscard]] std::string note() const;
  [[nodiscard]] std::string why_no_rows() const;

 private:
  /// What tells merged cells from a column that is merely empty on some rows.
  struct merge_signs {
    std::optional<bool> starts_filled{};
    std::size_t last = none;  ///< The wanted value in the last cell that was filled.
    std::size_t run = 0;      ///< The rows that it had one after another.
    bool was_empty = false;
    bool repeats = false;
    occurrences below_label{};  ///< Empty cells beside a number, below a label that stands once.
  };

  purpose use_;
  std::string name_;
  std::vector<std::string> wanted_;
  std::vector<std::string> loose_;
  std::map<std::string, std::size_t, std::less<>> known_;
  std::set<std::string, std::less<>> others_;
  std::size_t turned_away_ = 0;
  table_column column_;
  merge_signs merged_;
};

/// One filter serves all the files, and remembers what it left out.
class row_filter {
 public:
  explicit row_filter(const input_options& options);

  /// Adds the names of the columns that it needs.
  static void add_columns(const input_options& options, std::vector<std::string>& names);

  /// `numbers` is a column in which every row of data has a number.
  void start(const table& rows, table_column numbers);

  /// The row's place among the values of --pair (0 without it), or nothing if it does not count.
  /// Refuses a row whose cells may have slipped into other columns.
  [[nodiscard]] std::optional<std::size_t> admit(table& rows);

  void finish() const;

  /// Counts a row that turned out to be a total.
  void leave_out(const std::string& place);

  /// The values of --pair's column that were neither of the two.
  [[nodiscard]] std::vector<std::string> unpaired_values() const;

  [[nodiscard]] std::string why_no_rows() const;
  void add_notes(std::vector<std::string>& notes) const;

 private:
  void check_width(table& rows);

  std::vector<column_filter> filters_;  ///< That of --pair comes last.
  table_column numbers_;
  occurrences not_data_;
};

}  // namespace monge::program
