// The table that `monge correct` corrects.
#pragma once

#include <monge/prediction/correction/series_correction.hpp>

#include <cstddef>
#include <string>
#include <vector>

#include "commands/series.hpp"
#include "input/data_set.hpp"

namespace monge::program {

struct corrected_table {
  std::string csv{};
  std::size_t rows = 0;
  std::size_t corrected = 0;
  std::size_t extrapolated = 0;
  std::size_t unranked = 0;
  /// For each unit, its values and their corrections in the data's own units, without missing ones.
  std::vector<std::vector<double>> before{};
  std::vector<std::vector<double>> after{};
  std::string empty_rows{};  ///< A sentence on the rows that have no results, if there are any.
};

/// Reads the file of --apply, and corrects each row by the correction of its unit in `data`.
[[nodiscard]] corrected_table correct_table(const correct_command& command, const data_set& data,
                                            const std::vector<series_correction<double>>& fitted);

}  // namespace monge::program
