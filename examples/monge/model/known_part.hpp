// What a prediction can tell when the training laws, or the new ones, are censored.
#pragma once

#include <monge/core/interval.hpp>
#include <monge/io/saved_model.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "input/data_set.hpp"

namespace monge::program {

struct known_part {
  known_part(const saved_model& saved, const data_set& data)
      : levels{std::max(saved.known_levels.lower, data.known_levels.lower),
               std::min(saved.known_levels.upper, data.known_levels.upper)} {}

  [[nodiscard]] bool is_whole() const { return levels == interval<double>{0, 1}; }

  /// A unit is summed up by its mean or, where that is unknown, by the quantile at this level.
  [[nodiscard]] double summary_level() const {
    if (levels.contains(0.5)) return 0.5;
    const double rounded = std::round(100 * levels.from_unit(0.5)) / 100;
    return levels.contains(rounded) ? rounded : levels.from_unit(0.5);
  }

  [[nodiscard]] std::string summary_name() const {
    if (is_whole()) return "mean";
    return summary_level() == 0.5 ? "median"
                                  : fmt::format("{:.3g}% quantile", 100 * summary_level());
  }

  interval<double> levels;
};

}  // namespace monge::program
