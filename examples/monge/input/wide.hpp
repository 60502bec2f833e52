// The columns of a wide table, in which a row is a whole distribution.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "input/header.hpp"
#include "input/options.hpp"

namespace monge::program {

/// A column that stands for a bin or a level.
struct wide_column {
  std::size_t index;
  std::string label;  ///< Its name as a long table would have it: 95% for p95.
};

/// The columns named as bins or levels, plainly (0-4, 25%) or among shared words (age_0, p25).
[[nodiscard]] std::vector<wide_column> find_wide_columns(std::span<const std::string> names,
                                                         wide_columns kind);

/// Takes those columns out of `names`, in which the columns that options name are already empty.
/// Refuses names that could be misread, and those left behind that may be bins or levels too.
[[nodiscard]] std::vector<wide_column> take_wide_columns(const table_header& header,
                                                         std::vector<std::string>& names,
                                                         wide_columns kind);

}  // namespace monge::program
