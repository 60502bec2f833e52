// From the gathered rows to the library's measures.
#pragma once

#include "input/data_set.hpp"
#include "input/gather.hpp"
#include "input/options.hpp"

namespace monge::program {

/// Each of these sets the measures of both sides of `data`, whose domains are set already, narrows
/// its known levels, and notes what it assumed. It empties the series of `rows`, and an error names
/// its line. The result does not depend on the order of the rows.
void build_samples(gathered_rows& rows, const input_options& options, data_set& data);
void build_quantile_tables(gathered_rows& rows, const input_options& options, data_set& data);
void build_histograms(gathered_rows& rows, const input_options& options, data_set& data);

/// Refuses masses whose `total` is zero or infinite.
void check_total(double total, const gathered_rows& rows, const unit_rows& unit, std::size_t side);

/// The share of a law below which an open bin or a top code is not worth treating as censored.
inline constexpr double negligible_share = 0.01;

}  // namespace monge::program
