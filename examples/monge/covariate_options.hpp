// The input options that only some commands use. A command that does not add one refuses it.
#pragma once

#include "input/options.hpp"
#include "option_group.hpp"

namespace monge::program {

inline void add_by_option(CLI::App& command, input_options& input) {
  option_group(command, "Which rows go together")
      .text("--by", "COL", "Compare the values of this column; a unit may have several", input.by);
}

inline void add_covariate_option(CLI::App& command, input_options& input) {
  option_group(command, "Covariates")
      .texts("--covariate", "COL",
             "A number or category for each unit, or COL:category; may be repeated",
             input.covariates);
}

inline void add_predictor_option(CLI::App& command, input_options& input) {
  option_group(command, "Covariates")
      .texts("--predictor", "VALUE",
             "Rows with this value are a further covariate distribution; may be repeated",
             input.predictors);
}

/// All that a model can be fitted to beside a pair of distributions.
inline void add_prediction_inputs(CLI::App& command, input_options& input, std::string& outcome) {
  add_covariate_option(command, input);
  add_predictor_option(command, input);
  option_group(command, "Where the responses are")
      .text("--outcome", "COL", "The response is one number for each unit", outcome);
}

}  // namespace monge::program
