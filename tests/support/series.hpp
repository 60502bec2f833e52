// Long series for the tests and benchmarks of one pair and of corrections.
#pragma once

#include <monge/core/random.hpp>
#include <monge/core/types.hpp>

#include <cmath>
#include <vector>

/// Standard normal values, each with this correlation to the one before.
inline monge::vector<double> normal_series(monge::random_engine& rng, monge::index_t size,
                                           double memory) {
  monge::vector<double> values(size);
  double last = monge::draw_normal(rng);
  for (double& value : values)
    value = last = memory * last + std::sqrt(1 - memory * memory) * monge::draw_normal(rng);
  return values;
}

/// The months and years of days, in years of twelve months of 30 days.
struct calendar {
  explicit calendar(monge::index_t year_count) : size(360 * year_count), cycle(size) {
    for (monge::index_t day = 0; day < size; ++day) {
      months.push_back(day / 30 % 12 + 1);
      years.push_back(day / 360);
      cycle[day] = std::cos(double(months.back()) * std::acos(-1.0) / 6);
    }
  }

  monge::index_t size;
  monge::vector<double> cycle;  ///< From -1 in June to 1 in December.
  std::vector<monge::index_t> months;
  std::vector<monge::index_t> years;
};
