// Which units take part.
#pragma once

#include <string>
#include <vector>

#include "input/gather.hpp"

namespace monge::program {

/// Leaves out, with a note, the units that lack a side and those that are totals of the others, and
/// puts the rest in the natural order of their names. Refuses a lack that suggests a slip of typing
/// or a wrong option.
void choose_units(gathered_rows& rows, const input_options& options,
                  std::vector<std::string>& notes);

}  // namespace monge::program
