// The program's one call of monge::fit, which is slow to compile.
#pragma once

#include <monge/basis/builtin.hpp>
#include <monge/regression/fit.hpp>
#include <monge/regression/posterior.hpp>

#include <nlohmann/json.hpp>

#include <string_view>

#include "input/data_set.hpp"
#include "output/console.hpp"
#include "settings.hpp"

namespace monge::program {

using map_posterior = posterior<builtin_basis<double>>;

/// Progress goes to `messages`, which must outlive the result.
[[nodiscard]] fit_options to_fit_options(const model_settings& model, int threads,
                                         const data_set& data, console& messages);

/// Refuses too few independent pairs to calibrate on. The library does too, but cannot name the
/// option.
void check_calibration(const data_set& data);

/// What summary.json says of any posterior.
[[nodiscard]] nlohmann::ordered_json posterior_json(const posterior_info& info,
                                                    const model_settings& model);

/// Whether the data are one pair of samples, whose parts stand in for pairs.
[[nodiscard]] inline bool is_one_series(const data_set& data) {
  return data.before.rows.size() == 1 && data.after.rows.size() == 1 && data.units.size() == 1;
}

/// Adds notes on how the bands of one pair are found, and whether they may be too narrow. Refuses
/// a --block that would have no effect.
void describe_series(const fit_command& command, data_set& data);

/// Domains that are not given hold the censored levels too, so that a saved map takes whole laws.
[[nodiscard]] fit_options with_domains(const data_set& data, fit_options options);

[[nodiscard]] map_posterior fit_map(const data_set& data, const fit_options& options,
                                    std::string_view calibration = "jackknife");

}  // namespace monge::program
