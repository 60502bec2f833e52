// Simulated series of samples, with and without a trend.
#pragma once

#include <monge/core/random.hpp>
#include <monge/measure/empirical.hpp>

#include <array>
#include <cmath>
#include <numbers>
#include <string_view>
#include <vector>

namespace series_designs {

inline constexpr std::array<std::string_view, 8> kinds{
    "independent", "persistent", "walk", "drifting walk", "line", "widening", "seasonal", "rain"};

/// Samples of 200 gamma values, whose location, scale or share of zeros changes as `kind` says.
inline std::vector<monge::empirical_measure<double>> simulate(std::string_view kind, int length,
                                                              monge::random_engine& rng) {
  std::vector<monge::empirical_measure<double>> series;
  double location = 0;
  double scale = 1;
  for (int t = 0; t < length; ++t) {
    const double shock = 0.3 * monge::draw_normal(rng);
    if (kind == "independent") location = shock;
    if (kind == "persistent") location = 0.7 * location + shock;
    if (kind == "walk") location += shock;
    if (kind == "drifting walk") location += 0.2 + shock;
    if (kind == "line") location = 0.03 * t + shock;
    if (kind == "widening") scale *= std::exp(0.02 + shock / 15);
    if (kind == "seasonal") location = 2 * std::sin(std::numbers::pi * t / 6) + shock;
    std::vector<double> values(200);
    for (double& value : values) {
      value = scale * monge::draw_gamma(rng, 4) / 2;
      value = kind == "rain" ? std::max(0.0, value - 2 + shock) : value + location - 1;
    }
    series.emplace_back(values);
  }
  return series;
}

}  // namespace series_designs
