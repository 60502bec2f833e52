// The options that only `monge apply`, `monge correct` and a fit of one pair have.
#pragma once

#include <cstdint>
#include <limits>

#include "commands/series.hpp"
#include "limits.hpp"
#include "option_group.hpp"

namespace monge::program {

inline void add_block_option(CLI::App& command, input_options& input) {
  option_group(command, "Which rows go together")
      .text("--block", "COL", "Independent stretches of long series, such as years or DATE:year",
            input.block);
}

inline void add_apply_options(CLI::App& command, apply_command& apply) {
  command.add_option("MODEL", apply.model_file, "The model.json that fit wrote")
      ->option_text(" ")
      ->required();
  command.add_option("FILE", apply.input.files, "A table, or - for standard input")
      ->option_text(" ")
      ->required();
  option_group options(command, "Options");
  options.text("--values", "COL", "The column to map", apply.input.values)->required();
  options.flag("--inverse", "Map responses back to covariates", apply.inverse);
  options.band_level("--level", "Of the bands (default: 0.95)", apply.level);
  options.text_pairs("--select", "COL VALUE", "Map only the rows with this value; may be repeated",
                     apply.input.select);
  options.text_pairs("--skip", "COL VALUE", "Do not map the rows with this value; may be repeated",
                     apply.input.skip);
}

inline void add_correct_options(CLI::App& command, correct_command& correct) {
  add_block_option(command, correct.input);
  option_group(command, "Which rows go together")
      .text("--season", "COL", "Correct each of these apart, such as months or DATE:month",
            correct.input.season);
  option_group options(command, "Correction");
  options.text("--apply", "FILE", "The model's new series (default: only report the errors)",
               correct.new_file);
  correction_options& how = correct.options;
  options.choice(
      "--method", {"auto", "value", "rank"},
      "value is empirical quantile mapping, rank quantile delta mapping (default: a blend)",
      [&how](std::size_t i) {
        if (i > 0) how.by = i == 1 ? mapping_kind::value : mapping_kind::rank;
      });
  options.choice("--adjustment", {"auto", "difference", "ratio"},
                 "Default: auto, a ratio where there are dry days", [&how](std::size_t i) {
                   if (i > 0)
                     how.adjustment = i == 1 ? adjustment_kind::difference : adjustment_kind::ratio;
                 });
  options.whole("--nodes", "The number of quantiles that are matched (default: 200)", how.nodes,
                index_t{2}, max_correction_nodes);
  options.whole("--seed", "Orders tied dry days (default: 1)", how.seed, std::uint64_t{0},
                std::numeric_limits<std::uint64_t>::max());
  options.whole("--threads", "No effect on the results", correct.input.threads, 0, limits::threads);
}

}  // namespace monge::program
