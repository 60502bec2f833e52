// The options that say what is in the tables. A command adds those that it reads, and no others.
#pragma once

#include <cstddef>
#include <string>

#include "arguments/help.hpp"
#include "arguments/option_group.hpp"
#include "input/options.hpp"

namespace monge::program {

inline void add_selection_options(CLI::App& command, input_options& input) {
  option_group rows(command, section::rows);
  rows.text_pairs("--select", "COL VALUE", "Use only the rows with this value; may be repeated",
                  input.select);
  rows.text_pairs("--skip", "COL VALUE", "Leave out the rows with this value; may be repeated",
                  input.skip);
}

inline void add_reading_options(CLI::App& command, input_options& input) {
  option_group reading(command, section::reading);
  reading.texts("--missing", "TEXT", "A further code for a missing value; may be repeated",
                input.missing);
  reading.text_pairs("--replace", "TEXT NEW",
                     "Read a cell or a wide table's header as NEW; may be repeated", input.replace);
  reading.text("--encoding", "NAME",
               "Such as windows-1252 (default: UTF-8, or the byte-order mark)", input.encoding);
  reading.choice(
      "--decimal", {"point", "comma"}, "The decimal mark, where 1,234 is ambiguous",
      [&](std::size_t i) { input.decimal = i == 0 ? decimal_mark::point : decimal_mark::comma; });
  reading.text("--date-format", "FORM", "Of DATE:year and DATE:month (default: %Y-%m-%d)",
               input.date_format);
}

/// Tables with a value in each row.
inline void add_sample_options(CLI::App& command, input_options& input) {
  command.add_option("FILE", input.files, "Tables, folders of them, or - for standard input")
      ->option_text("...")
      ->required();
  option_group(command, section::rows)
      .texts("--unit", "COL",
             "What a row belongs to, such as a patient or DATE:month; may be repeated (default: "
             "its file)",
             input.unit);
  add_selection_options(command, input);
  option_group(command, section::form).texts("--values", "COL", "A sample value", input.values);

  option_group scale(command, section::scale);
  scale.flag("--log", "Work on logarithms; results are in the data's own units", input.logarithmic);
  scale.text("--label", "TEXT", "Their name and units, for axes", input.label);
  scale.range("--domain", "Their range (default: from the data)", input.domain);
  add_reading_options(command, input);
}

/// Tables of samples, histograms, death rates or quantiles.
inline void add_distribution_options(CLI::App& command, input_options& input) {
  add_sample_options(command, input);
  option_group form(command, section::form);
  form.add(
      "--bins", "LOWER [UPPER]", "A bin's edges; one column may hold labels such as 1-4 or 110+",
      [&](const words& given) {
        input.bins = given;
        std::erase(input.bins, "");  // CLI11 pads to two words.
      },
      1, 2);
  form.text("--mass", "COL", "The bin's mass or count, or the sample value's weight", input.mass);
  form.text("--rates", "COL", "The bin's death rate per person-year, in place of --mass",
            input.rates);
  form.text("--levels", "COL", "The level, such as 0.25 or 25%, of which --values is the quantile",
            input.levels);
  form.choice("--wide", {"bins", "rates", "levels"},
              "A whole distribution, with a column for each bin or level",
              [&](std::size_t i) { input.wide = static_cast<wide_columns>(i); });

  option_group reading(command, section::reading);
  reading.add("--rates-per", "N", "The person-years that a rate is per (default: 1)",
              [&](const words& given) {
                input.rates_per =
                    to_number("--rates-per", given[0], 1.0, 1e9, "a number such as 1000 or 100000");
              });
  reading.flag("--smooth", "Join the bins by a monotone cubic distribution function", input.smooth);
}

/// The second side of pairs of samples.
inline void add_response_options(CLI::App& command, input_options& input) {
  option_group sides(command, section::responses);
  sides.add(
      "--pair", "COL X Y", "Rows with X in this column are the covariate, with Y the response",
      [&](const words& given) { input.pair = given; }, 3);
  sides.texts("--response-file", "FILE", "In another file or folder; may be repeated",
              input.response_files);
  sides.texts("--response-values", "COL", "In the same rows, in place of --values",
              input.response_values);

  option_group scale(command, section::scale);
  scale.text("--response-label", "TEXT", "The responses' name and units", input.response_label);
  scale.range("--response-domain", "The responses' range (default: --domain)",
              input.response_domain);
}

inline void add_covariate_options(CLI::App& command, input_options& input) {
  option_group covariates(command, section::covariates);
  covariates.texts("--covariate", "COL",
                   "A number or category for each unit, or COL:category; may be repeated",
                   input.covariates);
  covariates.text("--units", "FILE", "A table of what each unit has, joined on the --unit columns",
                  input.units_file);
}

inline void add_predictor_option(CLI::App& command, input_options& input) {
  option_group(command, section::covariates)
      .texts("--predictor", "VALUE",
             "Rows with this value are a further covariate distribution; may be repeated",
             input.predictors);
}

/// Pairs of distributions in any form, and what their units have.
inline void add_pair_options(CLI::App& command, input_options& input) {
  add_distribution_options(command, input);
  add_response_options(command, input);
  option_group sides(command, section::responses);
  sides.text("--response-mass", "COL", "In the same rows, in place of --mass", input.response_mass);
  sides.text("--response-rates", "COL", "In the same rows, in place of --rates",
             input.response_rates);
  add_covariate_options(command, input);
  option_group units(command, section::rows);
  units.text("--group", "COL",
             "Units that depend on each other, such as a family, share a value here", input.group);
  units.text("--weight", "COL", "The weight of each unit in the loss", input.weight);
}

/// All that a model of the response can be fitted to.
inline void add_training_options(CLI::App& command, input_options& input, std::string& outcome) {
  add_pair_options(command, input);
  command.get_option("--values")
      ->description("A sample value; for points, repeat it for each coordinate");
  add_predictor_option(command, input);
  option_group(command, section::responses)
      .text("--outcome", "COL", "The response is one number for each unit", outcome);
}

inline void add_block_option(CLI::App& command, input_options& input) {
  option_group(command, section::rows)
      .text("--block", "COL", "Independent stretches of long series, such as years or DATE:year",
            input.block);
}

}  // namespace monge::program
