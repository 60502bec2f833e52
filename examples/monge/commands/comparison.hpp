// The commands that compare units: monge fit --by, and monge effects.
#pragma once

#include "errors.hpp"
#include "input/data_set.hpp"
#include "output/console.hpp"
#include "output/folder.hpp"
#include "settings.hpp"

namespace monge::program {

/// Refuses the options of `fit` that do not go with --by.
void check_by_options(const fit_command& command);

/// As `publish_map`, with a map for each category of --by.
exit_status publish_comparison(const fit_command& command, const data_set& data, output_folder& out,
                               console& messages);

/// Of the command's model, only the seed and the threads are set.
exit_status run_effects(const fit_command& command, console& messages);

}  // namespace monge::program
