// The report of `monge correct`.
#pragma once

#include <monge/prediction/correction/series_correction.hpp>

#include <optional>
#include <string>
#include <vector>

#include "commands/new_series.hpp"
#include "commands/series.hpp"
#include "input/data_set.hpp"
#include "output/folder.hpp"
#include "report/digest.hpp"

namespace monge::program {

struct correction_results {
  std::vector<series_correction<double>> fitted{};  ///< For each unit.
  std::optional<corrected_table> table{};

  [[nodiscard]] bool converged() const;

  /// The mean over the units.
  [[nodiscard]] double mean_of(double series_correction<double>::*figure) const;
};

/// Such as "by rank (ratio), smooth bias".
[[nodiscard]] std::string form_name(const correction_form& form, bool has_seasons);

[[nodiscard]] run_digest add_correction_report(output_folder& out, const correct_command& command,
                                               const data_set& data,
                                               const correction_results& results);

}  // namespace monge::program
