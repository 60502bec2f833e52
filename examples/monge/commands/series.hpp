// The commands that add a column to a table: `monge apply` and `monge correct`.
#pragma once

#include <monge/prediction/correction/options.hpp>

#include <string>

#include "errors.hpp"
#include "input/options.hpp"
#include "output/console.hpp"

namespace monge::program {

struct apply_command {
  std::string model_file{};
  input_options input{};
  bool inverse = false;
  double level = 0.95;
  std::string out{};
};

struct correct_command {
  input_options input{};
  std::string new_file{};
  correction_options options{.seed = 1};
  std::string out{};
  std::string invocation{};
};

exit_status run_apply(const apply_command& command, console& messages);
exit_status run_correct(const correct_command& command, console& messages);

}  // namespace monge::program
