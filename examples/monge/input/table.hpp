// From one file to its batches of numbers.
#pragma once

#include <cstddef>
#include <functional>
#include <iosfwd>
#include <string>

#include "input/batch.hpp"
#include "input/header.hpp"
#include "input/options.hpp"

namespace monge::program {

using batch_sink = std::function<void(const table_header&, const batch&)>;

/// Parses a table on several threads, and hands its batches to `sink` in the file's order.
/// Refuses more than `most_lines` lines, and returns the number there were.
std::size_t read_table(std::istream& stream, const std::string& name, const input_options& options,
                       std::size_t most_lines, const batch_sink& sink);

}  // namespace monge::program
