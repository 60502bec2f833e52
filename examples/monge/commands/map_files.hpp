// The files that describe one posterior of the map.
#pragma once

#include <monge/core/interval.hpp>

#include <nlohmann/json.hpp>

#include <filesystem>
#include <span>
#include <string>

#include "commands/fitting.hpp"
#include "input/data_set.hpp"
#include "output/folder.hpp"
#include "report/report.hpp"
#include "settings.hpp"

namespace monge::program {

/// The map at even points over the domain, and NaN outside `known`.
[[nodiscard]] inline map_bands<double> known_bands(const map_posterior& posterior,
                                                   const interval<double>& known) {
  return only_within(posterior.bands(201), known);
}

/// map.csv. With --by there is a map for each value, which the first column names.
[[nodiscard]] std::string map_table(std::span<const map_bands<double>> maps, const data_set& data);

/// Adds the draws, summary.json and model.json to a `subfolder`, which may be empty.
void add_map_files(output_folder& out, const std::filesystem::path& subfolder,
                   const fit_command& command, const data_set& data, const fit_results& results);

}  // namespace monge::program
