// applied.csv: each row of a table of any length, followed by what a map makes of it.
#pragma once

#include <monge/core/types.hpp>

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "commands/series.hpp"
#include "input/row_filter.hpp"
#include "output/folder.hpp"
#include "report/verdict.hpp"

namespace monge::program {

struct mapped_rows {
  matrix<double> bands;  ///< The mean, the lower end and the upper end for each of --values.
  std::vector<bool> extrapolated;
};

/// Takes a batch of rows, with a finite number for each of --values.
using row_map = std::function<mapped_rows(const matrix<double>& values)>;

struct applied_counts {
  std::size_t mapped = 0;
  occurrences extrapolated{};
  std::string empty_rows{};  ///< A sentence on the rows that have no results, if there are any.
};

/// The warning on the extrapolated values or points, which `noun` names, and which lie `where`.
[[nodiscard]] verdict extrapolation_verdict(const applied_counts& counts, std::string_view noun,
                                            std::string_view where);

/// The names of the columns of `mapped_rows::bands`.
[[nodiscard]] std::vector<std::string> band_names(const std::vector<std::string>& columns);

/// The table and the model. Refuses more than one table.
[[nodiscard]] std::vector<std::string> apply_inputs(const apply_command& command);

/// Memory is that of one batch. If the model is `logarithmic`, every value must be positive.
[[nodiscard]] applied_counts add_applied_table(output_folder& out, const input_options& input,
                                               bool logarithmic, const row_map& map);

}  // namespace monge::program
