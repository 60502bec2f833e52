// The program's calls that fit prediction models, which are slow to compile.
#pragma once

#include <monge/prediction/scores.hpp>

#include "commands/fitting.hpp"
#include "input/data_set.hpp"
#include "model/model_file.hpp"
#include "settings.hpp"

namespace monge::program {

[[nodiscard]] saved_model model_of_posterior(const map_posterior& posterior, const data_set& data);

/// Any model but the map.
[[nodiscard]] saved_model fit_closed_form(const fit_command& command, const data_set& data,
                                          console& messages);

/// Whether each fold's map is a posterior mean, and not the least-squares map.
[[nodiscard]] bool runs_chains(const validate_command& command);

[[nodiscard]] validation<double> validate_models(const validate_command& command,
                                                 const data_set& data, console& messages);

}  // namespace monge::program
