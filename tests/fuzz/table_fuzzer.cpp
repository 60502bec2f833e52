// A libFuzzer target for the table reader. An input's first byte picks the options, and the rest is
// the file. Besides crashes, it looks for errors that name no file and for messages that are not
// UTF-8.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "input/text.hpp"
#include "program/support.hpp"

namespace {

using monge::program::data_set;
using monge::program::input_options;
using monge::program::wide_columns;

/// Letters from A pick a form; lower case adds a domain.
input_options options_for(std::uint8_t choice) {
  const std::vector<input_options> forms{
      {.wide = wide_columns::bins},
      {.unit = {"u"}, .pair = {"r", "x", "y"}, .values = {"v"}},
      {.unit = {"u", "g"},
       .select = {{"r", "1"}},
       .group = "g",
       .weight = "w",
       .values = {"v"},
       .mass = "m"},
      {.bins = {"v"}, .mass = "m"},
      {.bins = {"v", "w"}, .mass = "m"},
      {.bins = {"v"}, .rates = "m"},
      {.values = {"v"}, .levels = "m"},
      {.unit = {"u"}, .wide = wide_columns::levels},
      {.bins = {"v", "w"}, .mass = "m", .smooth = true},
      {.encoding = "shift_jis", .unit = {"u"}, .wide = wide_columns::rates},
      {.missing = {"-9"},
       .replace = {{"Low", "1"}},
       .unit = {"u:month"},
       .skip = {{"r", "1"}},
       .values = {"v"},
       .response_values = {"w"},
       .logarithmic = true},
      {.unit = {"u"}, .bins = {"v"}, .mass = "m", .response_mass = "w", .logarithmic = true},
      {.unit = {"u"},
       .pair = {"r", "x", "y"},
       .predictors = {"1"},
       .by = "g",
       .covariates = {"w"},
       .bins = {"v"},
       .mass = "m"},
      {.covariates = {"u", "g:category"}, .wide = wide_columns::levels},
      {.covariates = {"v", "g"}, .prediction = {{.categories = {"g"}, .has_distribution = false}}},
      {.unit = {"u"}, .pair = {"r", "x", "y"}, .values = {"v", "w"}, .mass = "m"}};
  input_options options = forms[choice % 32 % forms.size()];
  if (choice >= 'a') options.domain = {options.logarithmic ? 0.5 : 0, 100};
  return options;
}

void require(bool holds, const std::string& problem) {
  if (holds) return;
  std::cerr << problem << '\n';
  std::abort();
}

std::optional<data_set> try_reading(const std::string& text, const input_options& options) {
  try {
    return program_test::read_text(text, options);
  } catch (const std::invalid_argument& error) {
    const std::string message = error.what();
    require(message.starts_with("standard input") && monge::program::is_utf8(message), message);
    return std::nullopt;
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  if (size == 0) return 0;
  if (const auto data = try_reading({bytes + 1, bytes + size}, options_for(bytes[0]))) {
    for (const std::string& note : data->notes) require(monge::program::is_utf8(note), note);
  }
  return 0;
}
