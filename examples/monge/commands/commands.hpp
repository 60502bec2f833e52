// The commands.
#pragma once

#include <functional>

#include "errors.hpp"
#include "output/console.hpp"
#include "output/folder.hpp"
#include "settings.hpp"

namespace monge::program {

struct data_set;

exit_status run_fit(const fit_command& command, console& messages);
exit_status run_fit_model(const fit_command& command, console& messages);
exit_status run_validate(const validate_command& command, console& messages);
exit_status run_predict(const predict_command& command, console& messages);
exit_status run_simulate(const simulate_command& command, console& messages);

/// What `fit` and `simulate` share: fits the map, adds its files to `out`, commits them and prints
/// the summary. `truth` is the map that made simulated data.
exit_status publish_map(const fit_command& command, const data_set& data, output_folder& out,
                        console& messages, const std::function<double(double)>& truth = {});

}  // namespace monge::program
