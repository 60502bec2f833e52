// The commands that compare units: monge fit --by, and monge effects.
#pragma once

#include <stdexcept>
#include <string_view>

#include "errors.hpp"
#include "input/data_set.hpp"
#include "output/console.hpp"
#include "output/folder.hpp"
#include "settings.hpp"

namespace monge::program {

/// Refuses the options of `fit` that do not go with --by.
void check_by_options(const fit_command& command);

/// As `publish_map`, with a map for each value of --by.
exit_status publish_maps_by_value(const fit_command& command, const data_set& data,
                                  output_folder& out, console& messages);

/// Of the command's model, only the seed and the threads are set.
exit_status run_effects(const fit_command& command, console& messages);

/// Returns `call()`. The library's refusals name columns and categories, so they are passed on
/// without the name of its function.
template <class Call>
auto in_users_words(const Call& call) {
  try {
    return call();
  } catch (const std::invalid_argument& error) {
    const std::string_view text = error.what();
    refuse("{}", text.starts_with("monge::") ? text.substr(text.find(": ") + 2) : text);
  }
}

}  // namespace monge::program
