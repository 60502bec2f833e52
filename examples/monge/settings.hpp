// What each command was asked to do.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "input/options.hpp"

namespace monge::program {

/// The regression's options, in the words of the command line. One that is not given is left to the
/// library.
struct model_settings {
  int degree = 50;
  std::string basis = "auto";
  std::string top = "free";
  std::string scaling = "each-coordinate";  ///< Of points in several dimensions.
  std::optional<double> inclusion{};
  std::optional<double> learning_rate{};
  std::string calibration = "jackknife";
  std::string sampler = "auto";
  int chains = 4;
  std::optional<int> draws{};
  std::uint64_t seed = 1;

  friend bool operator==(const model_settings&, const model_settings&) = default;
};

struct fit_command {
  input_options input{};
  model_settings model{};
  std::string out{};
  std::string invocation{};  ///< The command line, quoted for a shell.
  std::string kind = "map";  ///< Which model.
  std::string outcome{};     ///< The column of a response that is one number for each unit.
};

struct validate_command {
  input_options input{};
  model_settings model{};
  std::optional<int> folds{};
  bool posterior = false;
  double predictive_level = 0.9;
  std::string out{};
  std::string invocation{};
  std::string outcome{};
};

struct predict_command {
  std::string model_file{};
  input_options input{};
  std::vector<double> quantiles{};  ///< Levels; by default every per cent.
  std::vector<double> cdf{};        ///< Values of the response.
  std::vector<double> density{};
  double level = 0.95;
  double predictive_level = 0.9;
  std::string out{};
  std::string invocation{};
};

struct simulate_command {
  int pairs = 100;
  double true_inclusion = 0.2;
  fit_command fit{};  ///< It has no input.
};

}  // namespace monge::program
