#include <monge/core/random.hpp>
#include <monge/core/sort.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "support/catch.hpp"

using namespace monge;

TEMPLATE_TEST_CASE("values that differ by rounding alone are sorted", "", float, double) {
  random_engine rng(1);
  for (const double base : {1.0, -0.5, 1e-20, 0.0}) {
    for (int trial = 0; trial < 60; ++trial) {
      std::vector<TestType> values(200 + 50 * trial, static_cast<TestType>(base));
      const double spread_share = draw_uniform(rng);
      for (TestType& value : values) {
        if (draw_uniform(rng) < spread_share) value *= static_cast<TestType>(draw_uniform(rng));
        while (draw_uniform(rng) < 0.2) value = std::nextafter(value, TestType(-1));
      }
      if (trial % 10 == 0) {
        values.front() = std::numeric_limits<TestType>::infinity();
        values.back() = -values.front();
      }
      std::vector<TestType> expected = values;
      std::sort(expected.begin(), expected.end());
      sort_values(std::span(values));
      CHECK(std::equal(values.begin(), values.end(), expected.begin()));
    }
  }
}
