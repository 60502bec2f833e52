// What a model's file holds. docs/prediction.md describes the format.
#pragma once

#include <monge/core/interval.hpp>
#include <monge/prediction/fitted_model.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace monge {

/// The version that is written. Every earlier one can be read.
inline constexpr int model_file_version = 2;

/// A model, and what a reader should know of where it came from. All but `fitted` may be left out.
struct saved_model {
  fitted_model<double> fitted;
  std::string covariate = "covariate";  ///< Names for axes.
  std::string response = "response";
  std::size_t pairs = 0;             ///< 0 if it is not known.
  std::optional<double> rhat_max{};  ///< Of a map's chains.
  std::optional<double> ess_min{};
  // How the covariates were read, so that new ones are read alike.
  std::optional<interval<double>> given_domain{};
  bool smooth = false;
  interval<double> known_levels{0, 1};  ///< Beyond these levels, some training law was censored.
  /// The labels of the rows that held the main distribution and each further one, if there are any.
  std::vector<std::string> selected{};
};

}  // namespace monge
