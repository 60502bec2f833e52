// Each function adds report.html, and its figures as figures/*.svg, to a command's results.
#pragma once

#include <monge/basis/builtin.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/predictor.hpp>
#include <monge/prediction/scores.hpp>
#include <monge/regression/posterior.hpp>

#include <functional>
#include <string>
#include <vector>

#include "input/data_set.hpp"
#include "model/model_file.hpp"
#include "output/folder.hpp"
#include "report/verdict.hpp"
#include "settings.hpp"

namespace monge::program {

/// `bands` are at even points over the domain. `truth` is at the same points, or empty.
void add_fit_report(output_folder& out, const fit_command& command, const data_set& data,
                    const posterior<builtin_basis<double>>& fitted, const map_bands<double>& bands,
                    const vector<double>& truth);

/// A model's response to a covariate, both as quantiles on the level grid. Threads share it.
using response_model = std::function<vector<double>(const vector<double>& covariate)>;

/// For any model but the map.
void add_model_report(output_folder& out, const fit_command& command, const data_set& data,
                      const fitted_model<double>& fitted, const response_model& model);

/// `ran_chains` says whether each fold's map is a posterior mean.
void add_validation_report(output_folder& out, const validate_command& command,
                           const data_set& data, const validation<double>& scores, bool ran_chains);

/// A model's prediction for a unit of the data, at the levels.
using unit_predictor =
    std::function<prediction<double>(index_t unit, const vector<double>& levels)>;

/// `predictions` has one for each unit of `data`, at any levels.
void add_prediction_report(output_folder& out, const predict_command& command, const data_set& data,
                           const saved_model& saved,
                           const std::vector<prediction<double>>& predictions,
                           const unit_predictor& predict);

// The console repeats these parts of the reports.
[[nodiscard]] verdict fit_verdict(const posterior<builtin_basis<double>>& fitted,
                                  const model_settings& model);
[[nodiscard]] verdict saved_verdict(const saved_model& saved);
[[nodiscard]] std::string truth_sentence(const map_bands<double>& bands,
                                         const vector<double>& truth);

}  // namespace monge::program
