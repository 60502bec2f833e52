// The reports of `monge fit --by` and `monge effects`. Each returns what the console repeats.
#pragma once

#include <monge/inference.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "input/data_set.hpp"
#include "output/folder.hpp"
#include "report/digest.hpp"
#include "settings.hpp"

namespace monge::program {

/// What `fit --by` found, on the scale of the measures.
struct comparison_results {
  map_comparison<double> maps{};
  std::optional<change_comparison<double>> changes{};  ///< Absent if the sides cannot be compared.
  std::vector<interval<double>> bulk{};  ///< The central 99% of each category's covariates.

  /// Of no change in any category.
  [[nodiscard]] double least_change_p_value() const;
  [[nodiscard]] convergence_report worst_convergence() const;
};

/// The folder of the results that holds one category's model and draws.
[[nodiscard]] inline std::string category_folder(std::size_t category) {
  return "category-" + std::to_string(category + 1);
}

[[nodiscard]] run_digest add_comparison_report(output_folder& out, const fit_command& command,
                                               const data_set& data,
                                               const comparison_results& results);

[[nodiscard]] run_digest add_effects_report(output_folder& out, const fit_command& command,
                                            const data_set& data,
                                            const effects_estimate<double>& found);

}  // namespace monge::program
