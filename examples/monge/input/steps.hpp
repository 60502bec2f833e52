// The steps from the gathered rows to the data set. Each notes what it left out or assumed, names
// the line of an error, and gives a result that does not depend on the order of the rows.
#pragma once

#include "input/data_set.hpp"
#include "input/gather.hpp"

namespace monge::program {

/// Leaves out the units that lack a side and those that are totals of the others, and puts the rest
/// in the natural order of their names. Refuses a lack that suggests a slip or a wrong option.
void choose_units(gathered_rows& rows, const input_options& options, data_set& data);

/// Sets the groups, weights, covariates and values of --by.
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
