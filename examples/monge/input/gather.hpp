// The rows of all files, gathered by unit and side.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <map>
#include <string>
#include <vector>

#include "input/labels.hpp"
#include "input/options.hpp"
#include "input/row_filter.hpp"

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
  std::vector<double> masses{};  ///< Of the values, or their levels, if there are any.
  std::vector<line_number> lines{};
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
  std::map<std::string, unit_rows> listed{};     ///< The rows of the --units file, by name.
  occurrences missing{};                         ///< The sample values that were skipped.
  std::map<std::string, placed_label> labels{};  ///< Those that are more than a number.
  std::vector<std::string> ignored_columns{};
  std::map<std::size_t, std::string> files{};  ///< By their first lines.

  /// "file, line 7".
  [[nodiscard]] std::string place(std::size_t line) const;

  /// `file, line 7: in "SWE" (1983),`
  [[nodiscard]] std::string place(std::size_t line, const series& law) const {
    return place(line) + ": in " + law.title + ",";
  }
};

[[nodiscard]] gathered_rows gather_rows(const input_options& options, std::istream& standard_input);

}  // namespace monge::program
