// The rows of all files, gathered by unit and side.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "input/labels.hpp"
#include "input/options.hpp"
#include "input/row_filter.hpp"

namespace monge::program {

/// A row whose label is no bin. It is a total if its mass is that of the bins, and else an error.
struct unlabeled_row {
  double mass;
  std::uint32_t line;
  std::string error;
};

/// The numbers of one distribution, in the order of their rows. Lines are counted on from one file
/// to the next.
struct series {
  std::vector<double> positions{};  ///< Values, or the lower ends of bins.
  std::vector<double> uppers{};     ///< Only for bins, as in `bin_label`.
  std::vector<double> masses{};     ///< Masses, rates or levels, if there are any.
  std::vector<std::uint32_t> lines{};
  std::vector<unlabeled_row> unlabeled{};
  std::size_t rows = 0;          ///< Those that gave a number.
  double sum = 0;                ///< Of the sample values.
  bool is_called_total = false;  ///< Whether the first row has a cell that says "Total".
  /// The error for the first missing mass or quantile. It stands unless all of them are missing.
  std::string hole{};
};

struct unit_rows {
  std::string name{};
  std::string group{};
  double weight = 1;
  std::size_t first_line = 0;
  std::array<series, 2> sides{};
};

struct gathered_rows {
  explicit gathered_rows(const input_options& options)
      : sides(has_responses(options) ? 2 : 1), filter(options) {}

  std::size_t sides;
  row_filter filter;
  std::vector<unit_rows> units{};
  occurrences missing{};                         ///< The sample values that were skipped.
  std::map<std::string, placed_label> labels{};  ///< Those that are more than a number.
  std::array<std::string, 2> quantities{};  ///< The columns of values or bins, as they are spelled.
  std::array<std::string, 2> side_names{};  ///< What tells the sides apart, such as "1983".
  std::set<std::string> ignored_columns{};
  std::map<std::size_t, std::string> files{};  ///< By their first lines.

  /// "file, line 7".
  [[nodiscard]] std::string place(std::size_t line) const;

  /// `file, line 7: in "SWE" (1983),`
  [[nodiscard]] std::string place(std::size_t line, const unit_rows& unit, std::size_t side) const;
};

[[nodiscard]] gathered_rows gather_rows(const input_options& options, std::istream& standard_input);

}  // namespace monge::program
