// The rows of all files, gathered by unit and side, and the steps from them to the data set.
#pragma once

#include <unordered_map>

#include "input/data_set.hpp"
#include "input/labels.hpp"
#include "input/row_filter.hpp"
#include "input/time_labels.hpp"

namespace monge::program {

/// Lines are counted on from one file to the next.
using line_number = std::uint32_t;

struct bin {
  double lower;
  double upper;  ///< As in `bin_label`.
  double mass;   ///< Or rate.
  line_number line;
};

/// A row whose label is no bin. It is a total if its mass is that of the bins, and else an error.
struct unlabeled_row {
  double mass;
  line_number line;
  std::string error;
};

/// The numbers of one distribution, in the order of their rows: either values or bins.
struct series {
  std::string title{};  ///< `"SWE" (1983)`.
  std::vector<double> values{};
  std::vector<std::vector<double>> further{};  ///< The coordinates of points after the first.
  std::vector<double> masses{};  ///< Of the values, or their levels, if there are any.
  std::vector<line_number> lines{};
  std::vector<index_t> blocks{};  ///< Of the sample values, if there are any.
  std::vector<index_t> seasons{};
  std::vector<bin> bins{};
  std::vector<unlabeled_row> unlabeled{};
  double sum = 0;                ///< Of the sample values.
  bool is_called_total = false;  ///< Whether the first row has a cell that says "Total".
  /// The error for the first missing mass or quantile. It stands unless all of them are missing.
  std::string hole{};
};

/// What a unit has in one of the traits' columns.
struct trait_cell {
  std::string text{};
  double number = not_a_number;
  bool is_missing = false;
  line_number line = 0;  ///< 0 until it is read.

  [[nodiscard]] std::string shown() const {
    return std::isnan(number) ? '"' + clean(text) + '"' : fmt::to_string(number + 0.0);
  }
};

/// The rows of a unit or, with --by, those that have one value.
struct unit_rows {
  std::string name{};
  std::string title{};  ///< With the value of --by.
  line_number first_line = 0;
  std::size_t rows = 0;  ///< Those that gave a number.
  std::vector<series> sides{};
  std::vector<trait_cell> traits{};
};

struct gathered_rows {
  std::vector<side> sides;
  std::vector<trait> traits;
  row_filter filter;
  std::vector<unit_rows> units{};
  std::unordered_map<std::string, std::size_t> index{};  ///< Of units, as written and as cleaned.
  std::map<std::string, unit_rows> listed{};             ///< The rows of the --units file, by name.
  std::string listed_columns{};                          ///< Its columns, to end a message with.
  occurrences missing{};                                 ///< The sample values that were skipped.
  std::map<std::string, bin_label> labels{};             ///< Those that are more than a number.
  std::set<std::string> ignored_columns{};
  time_labels blocks{};
  time_labels seasons{};
  std::map<std::size_t, std::string> files{};  ///< By their first lines.
  std::size_t lines = 0;                       ///< Of the files that are finished.

  /// "file, line 7".
  [[nodiscard]] std::string place(std::size_t line) const {
    const auto file = std::prev(files.upper_bound(line));
    return fmt::format("{}, line {}", file->second, line - file->first + 1);
  }

  /// `file, line 7: in "SWE" (1983),`
  [[nodiscard]] std::string place(std::size_t line, const series& law) const {
    return place(line) + ": in " + law.title + ",";
  }

  /// Counts a row that turned out to be a total.
  void leave_out(std::size_t line) {
    filter.not_data.add([&] { return place(line); });
  }
};

[[nodiscard]] gathered_rows gather_rows(const input_options& options, std::istream& standard_input);

// Each step notes what it left out or assumed, names the line of an error, and gives a result that
// does not depend on the order of the rows.

/// Leaves out the units that lack a side and those that are totals of the others, and puts the rest
/// in the natural order of their names. Refuses a lack that suggests a slip or a wrong option.
void choose_units(gathered_rows& rows, const input_options& options, data_set& data);

/// Sets the groups, weights, covariates and categories of --by.
void build_traits(const gathered_rows& rows, const input_options& options, data_set& data);

/// These set the measures and counts of every side, and narrow the known levels.
void build_from_values(gathered_rows& rows, const input_options& options, data_set& data);
void build_from_bins(gathered_rows& rows, const input_options& options, data_set& data);

/// Where side `i` goes.
[[nodiscard]] variable& variable_of(const gathered_rows& rows, std::size_t i, data_set& data);

/// The number of observations that `masses` count, or 0 if they are not whole. Refuses masses
/// whose total is zero or infinite.
[[nodiscard]] index_t count_masses(const std::vector<double>& masses, const std::string& place);

}  // namespace monge::program
