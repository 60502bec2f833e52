// Whether values are so skewed that a linear axis would crowd most of them into a corner.
#pragma once

#include <monge/core/sort.hpp>

#include <cmath>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "input/data_set.hpp"
#include "report/drawing.hpp"

namespace monge::program {

/// The `plot::axis::knee` for a sample, or 0 if a linear axis serves. Skewed values are never
/// negative, and three quarters of them lie below a sixth of their 99.5th percentile, as they do in
/// a lognormal law whose sigma is 1. The knee leaves two to three decades above it.
[[nodiscard]] inline double knee_of(std::vector<double> values) {
  if (values.empty()) return 0;
  sort_values(std::span(values));
  const double top = values[(values.size() - 1) * 199 / 200];
  if (values[0] < 0 || !std::isnormal(top / 1000) || values[values.size() * 3 / 4] >= top / 6)
    return 0;
  return std::pow(10.0, std::floor(std::log10(top)) - 2);
}

/// The same for the pooled laws of the units that a figure would show.
[[nodiscard]] inline double knee_of(const variable& side) {
  const vector<double> levels = vector<double>::LinSpaced(250, 0.002, 0.998);
  const index_t units =
      std::visit([](const auto& laws) { return std::ssize(laws); }, side.measures);
  std::vector<double> pooled;
  for (const index_t unit : spread_over(units, most_curves)) {
    for (const double value : quantiles_of(side, unit, levels)) pooled.push_back(value);
  }
  return knee_of(std::move(pooled));
}

}  // namespace monge::program
