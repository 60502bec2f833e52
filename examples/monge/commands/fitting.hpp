// The program's one call of monge::fit, which is slow to compile.
#pragma once

#include <monge/basis/builtin.hpp>
#include <monge/regression/fit.hpp>
#include <monge/regression/posterior.hpp>

#include <string_view>

#include "input/data_set.hpp"
#include "output/console.hpp"
#include "settings.hpp"

namespace monge::program {

using map_posterior = posterior<builtin_basis<double>>;

/// Progress goes to `messages`, which must outlive the result.
[[nodiscard]] fit_options to_fit_options(const model_settings& model, const data_set& data,
                                         console& messages);

[[nodiscard]] map_posterior fit_map(const data_set& data, const fit_options& options,
                                    std::string_view calibration = "sandwich");

}  // namespace monge::program
