// The covariates of a data set as the prediction models take them, and name them.
#pragma once

#include <monge/io/saved_model.hpp>
#include <monge/prediction/covariates.hpp>

#include <string>
#include <variant>
#include <vector>

#include "input/data_set.hpp"

namespace monge::program {

[[nodiscard]] inline bool has_main(const data_set& data) { return !data.before.name.empty(); }

[[nodiscard]] inline bool has_others(const data_set& data) {
  return !data.covariates.empty() || !data.predictors.empty();
}

/// The predictors, then the numbers and categories. `named` is false for new units, whose
/// predictors may be of another year than the model's.
[[nodiscard]] covariate_table<double> other_covariates(const data_set& data, bool named = true);

/// The main distribution first, if there is one, and then in that order.
[[nodiscard]] std::vector<std::string> covariate_names(const data_set& data);
[[nodiscard]] std::vector<std::string> covariate_names(const saved_model& saved);

/// "age and sex", or "12 covariates".
[[nodiscard]] std::string covariate_phrase(const std::vector<std::string>& names);

/// What a model learns from: "6 pairs", or without a main distribution "6 units".
[[nodiscard]] std::string count_of_cases(std::size_t count, bool are_pairs);

/// Reads the data of `fit` or `validate`. If `outcome` names a column, each unit's response is the
/// point mass at its number there.
[[nodiscard]] data_set read_training_data(input_options input, const std::string& outcome);

/// Returns `function(laws)` for the main distributions, or for as many `no_distribution`s.
template <class Function>
decltype(auto) visit_main(const data_set& data, Function&& function) {
  if (!has_main(data)) return function(std::vector<no_distribution>(data.units.size()));
  return std::visit(function, data.before.measures);
}

/// Returns `function(law)` for one unit's.
template <class Function>
decltype(auto) visit_main(const data_set& data, index_t unit, Function&& function) {
  if (!has_main(data)) return function(no_distribution{});
  return std::visit([&](const auto& all) { return function(all[unit]); }, data.before.measures);
}

/// Tells the reader which columns and rows a saved model needs.
void ask_for_covariates(input_options& input, const saved_model& saved);

/// A sentence for each number that lies beyond the training units' in some new unit.
[[nodiscard]] std::vector<std::string> beyond_training(const data_set& data,
                                                       const saved_model& saved);

}  // namespace monge::program
