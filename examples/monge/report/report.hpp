// Each function adds report.html, and its figures as figures/*.svg, to a command's results.
#pragma once

#include <monge/basis/builtin.hpp>
#include <monge/core/types.hpp>
#include <monge/inference.hpp>
#include <monge/prediction/predictor.hpp>
#include <monge/prediction/scores.hpp>
#include <monge/regression/posterior.hpp>

#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "input/data_set.hpp"
#include "model/model_file.hpp"
#include "output/folder.hpp"
#include "report/digest.hpp"
#include "report/verdict.hpp"
#include "settings.hpp"

namespace monge::program {

/// The bands with NaN at every point outside `known`.
[[nodiscard]] inline map_bands<double> only_within(map_bands<double> bands,
                                                   const interval<double>& known) {
  for (vector<double>* curve : {&bands.mean, &bands.lower, &bands.upper, &bands.simultaneous_lower,
                                &bands.simultaneous_upper, &bands.above_identity}) {
    *curve = (bands.x.array() >= known.lower && bands.x.array() <= known.upper)
                 .select(*curve, std::nan(""));
  }
  return bands;
}

/// What `fit` found, on the scale of the measures.
struct fit_results {
  const posterior<builtin_basis<double>>* fitted;
  map_bands<double>
      bands;  ///< At even points over the domain, and NaN where only censored data lie.
  vector<double> truth{};  ///< The true map at the same points, if the data are simulated.
  /// These two are absent if the sides cannot be compared.
  std::optional<change_estimate<double>> change{};
  std::optional<map_points<double>> unchanged_map{};
};

[[nodiscard]] run_digest add_fit_report(output_folder& out, const fit_command& command,
                                        const data_set& data, const fit_results& results);

/// A model's response to a covariate, both as quantiles on the level grid. Threads share it.
using response_model = std::function<vector<double>(const vector<double>& covariate)>;

/// The same for a model that also looks up the unit's other covariates. Without a main
/// distribution, `covariate` is empty.
using unit_model = std::function<vector<double>(index_t unit, const vector<double>& covariate)>;

/// For any model but the map.
[[nodiscard]] run_digest add_model_report(output_folder& out, const fit_command& command,
                                          const data_set& data, const fitted_model<double>& fitted,
                                          const unit_model& model);

/// `ran_chains` says whether each fold's map is a posterior mean.
[[nodiscard]] run_digest add_validation_report(output_folder& out, const validate_command& command,
                                               const data_set& data,
                                               const validation<double>& scores, bool ran_chains);

/// A model's prediction for a unit of the data, at the levels.
using unit_predictor =
    std::function<prediction<double>(index_t unit, const vector<double>& levels)>;

/// What is kept of each unit's prediction.
struct unit_summaries {
  std::vector<estimate<double>> centers;  ///< The mean, or what `known_part` puts in its place.
  vector<double> mass_outside;

  /// The number of units that have mass outside the model's domain.
  [[nodiscard]] std::size_t extrapolated() const {
    return static_cast<std::size_t>((mass_outside.array() > 0).count());
  }
};

[[nodiscard]] run_digest add_prediction_report(output_folder& out, const predict_command& command,
                                               const data_set& data, const saved_model& saved,
                                               const unit_summaries& predictions,
                                               const unit_predictor& predict);

/// Whether the fit of a saved model converged.
[[nodiscard]] verdict saved_verdict(const saved_model& saved);

}  // namespace monge::program
