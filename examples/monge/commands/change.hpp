// The change between the two sides of a data set, and change.csv.
#pragma once

#include <monge/inference.hpp>
#include <monge/regression/fit.hpp>

#include <cstdint>
#include <string>

#include "input/data_set.hpp"

namespace monge::program {

/// On the scale of the measures. Of `options`, the seed, the threads and the progress are read.
[[nodiscard]] change_estimate<double> change_of(const data_set& data, const fit_options& options);

[[nodiscard]] map_points<double> unchanged_map_of(const data_set& data, bool correct_for_sampling,
                                                  std::uint64_t seed);

/// The first columns are differences in the data's own units. If the measures are logarithms, the
/// ratios that `change` stands for follow.
[[nodiscard]] std::string change_table(const data_set& data, const fit_options& options,
                                       const change_estimate<double>& change);

}  // namespace monge::program
