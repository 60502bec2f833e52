// The layout of --help: an example first, and the options that few people need last.
#pragma once

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace monge::program {

/// The sections of a command's help.
namespace section {

inline constexpr const char* rows = "Which rows go together";
inline constexpr const char* form = "What a row holds";
inline constexpr const char* responses = "Where the responses are";
inline constexpr const char* covariates = "Categories and covariates";
inline constexpr const char* results = "Results";
inline constexpr const char* scale = "The values";
inline constexpr const char* reading = "Rarely needed: reading";
inline constexpr const char* model = "Rarely needed: the model";
inline constexpr const char* running = "Rarely needed: the run";

inline constexpr std::array in_order{rows,  form,    responses, covariates, results,
                                     scale, reading, model,     running};

}  // namespace section

/// A command's footer holds its examples, which are set right below its purpose.
class help_layout : public CLI::Formatter {
 public:
  help_layout() { column_width(indent); }

  std::string make_help(const CLI::App* command, std::string name,
                        CLI::AppFormatMode mode) const override {
    std::string text =
        fmt::format("{}.\n\n{}\n\n{}{}", command->get_description(), command->get_footer(),
                    make_usage(command, name), make_positionals(command));
    if (command->get_parent() == nullptr) {
      return text + make_subcommands(command, mode) + make_groups(command, mode) +
             std::string(closing_words);
    }
    for (const char* title : section::in_order) {
      const std::vector<const CLI::Option*> options = command->get_options(
          [title](const CLI::Option* option) { return option->get_group() == title; });
      if (!options.empty()) text += make_group(title, false, options);
    }
    return text;
  }

  /// Broken between words, so that the help fits a terminal of 80 columns.
  std::string make_option_desc(const CLI::Option* option) const override {
    constexpr std::size_t room = 80 - indent;
    std::string text = option->get_description();
    for (std::size_t start = 0; text.size() - start > room;) {
      const std::size_t space = text.rfind(' ', start + room);
      if (space == std::string::npos || space < start) break;
      text[space] = '\n';
      start = space + 1;
    }
    return text;
  }

 private:
  static constexpr std::size_t indent = 27;
  static constexpr std::string_view closing_words = R"(
monge COMMAND --help gives a command's examples and options.

The exit status is 0 on success, 1 if results could not be written, 2 for bad
input, and 3 if results were written but the fit did not converge.
)";
};

}  // namespace monge::program
