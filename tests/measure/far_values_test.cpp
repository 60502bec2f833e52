// Codes and slips are found, and honest heavy tails are left alone.
#include <monge/core/random.hpp>
#include <monge/measure/empirical.hpp>
#include <monge/measure/far_values.hpp>
#include <monge/measure/piecewise.hpp>

#include <cmath>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "support/catch.hpp"

namespace far_values_test {
namespace {

using sample_set = std::vector<std::vector<double>>;

sample_set draw_samples(int laws, int size, const std::function<double()>& draw) {
  sample_set samples(laws, std::vector<double>(size));
  for (auto& sample : samples) {
    for (double& value : sample) value = draw();
  }
  return samples;
}

auto find_in(const sample_set& samples) {
  std::vector<monge::empirical_measure<double>> laws;
  for (const auto& sample : samples) laws.emplace_back(sample);
  return monge::far_values(laws);
}

TEST_CASE("a code is far, alone or repeated, at any origin and scale") {
  monge::random_engine rng(1);
  for (const double code : {-9999.0, 99999.0, 999.0, -999.0, 9.97e36}) {
    for (const auto& [laws, size] : {std::pair{30, 100}, {10, 20}, {200, 1}, {4, 5000}}) {
      for (const double shift : {0.0, 1e9}) {
        CAPTURE(code, laws, size, shift);
        sample_set samples =
            draw_samples(laws, size, [&] { return shift + 100 + 15 * monge::draw_normal(rng); });
        CHECK(find_in(samples).empty());
        for (const int count : {1, 2}) {
          samples[count][0] = shift + code;
          const auto found = find_in(samples);
          REQUIRE(found.size() == 1);
          CHECK(found[0].value == shift + code);
          CHECK(found[0].law == 1);
          CHECK(found[0].count == count);
        }
      }
    }
  }
}

TEST_CASE("far values do not hide each other") {
  monge::random_engine rng(2);
  sample_set samples = draw_samples(20, 50, [&] { return monge::draw_normal(rng); });
  samples[0][0] = 999999;
  samples[3][0] = -9999;
  samples[5][0] = 999;
  std::vector<double> values;
  for (const auto& each : find_in(samples)) values.push_back(each.value);
  CHECK(values == std::vector<double>{-9999, 999, 999999});
}

TEST_CASE("codes are found among scores and in rain") {
  monge::random_engine rng(3);
  sample_set scores =
      draw_samples(20, 50, [&] { return std::ceil(10 * monge::draw_uniform(rng)); });
  for (auto& sample : scores) sample[0] = 99;
  CHECK(find_in(scores).size() == 1);
  sample_set rain = draw_samples(
      20, 300, [&] { return std::fmax(0, -5 * std::log(monge::draw_uniform(rng)) - 4); });
  rain[0][0] = 150;
  CHECK(find_in(rain).empty());
  rain[1][0] = -999;
  REQUIRE(find_in(rain).size() == 1);
  CHECK(find_in(rain)[0].value == -999);
}

TEST_CASE("honest data are almost never far") {
  monge::random_engine rng(4);
  const auto uniform = [&] { return monge::draw_uniform(rng); };
  const auto normal = [&] { return monge::draw_normal(rng); };
  const std::map<std::string, std::function<double()>> kinds{
      {"log-normal", [&] { return std::exp(2 * normal()); }},
      {"Pareto", [&] { return std::pow(uniform(), -1 / 1.5); }},
      {"whole Pareto", [&] { return std::floor(std::pow(uniform(), -1 / 1.5)); }},
      {"Student", [&] { return normal() / std::sqrt(-std::log(uniform())); }},
      {"rare rain", [&] { return uniform() < 0.97 ? 0 : std::exp(1.5 * normal()); }},
      {"zero-inflated", [&] { return uniform() < 0.3 ? 0 : 1000 + normal(); }},
      {"binary", [&] { return uniform() < 0.01 ? 1.0 : 0.0; }},
      {"two clusters", [&] { return normal() + (uniform() < 0.2 ? 1000 : 0); }},
      {"two whole clusters", [&] { return std::round(uniform()) + (uniform() < 0.4 ? 1000 : 0); }}};
  for (const auto& kind : kinds) {
    int flagged = 0;
    for (int trial = 0; trial < 1000; ++trial) {
      flagged += find_in(draw_samples(10, 10 + trial % 100, kind.second)).empty() ? 0 : 1;
    }
    CAPTURE(kind.first);
    CHECK(flagged <= 5);
  }
}

TEST_CASE("neither a unit that lies apart nor a wide bin is far") {
  monge::random_engine rng(5);
  sample_set samples = draw_samples(50, 4, [&] { return monge::draw_normal(rng); });
  for (double& value : samples[0]) value += 1000;
  CHECK(find_in(samples).empty());
  const std::vector bins(20, monge::histogram(std::vector{0, 1, 2, 99999}, std::vector{9, 9, 1}));
  CHECK(monge::far_values(bins).empty());
  CHECK(find_in({}).empty());
}

TEST_CASE("data pile up on a top code, and not on the last of their rounded values") {
  monge::random_engine rng(6);
  const auto top_of = [&](const std::function<double(double)>& record) {
    std::vector<monge::empirical_measure<double>> laws;
    for (const auto& sample :
         draw_samples(20, 200, [&] { return record(100 * monge::draw_uniform(rng)); })) {
      laws.emplace_back(sample);
    }
    return monge::piled_end(laws);
  };
  CHECK(top_of([](double x) { return std::fmin(x, 97); }) == 97);
  CHECK(top_of([](double x) { return std::fmin(std::round(x), 90); }) == 90);
  CHECK_FALSE(top_of([](double x) { return std::round(x); }));
  CHECK_FALSE(top_of([](double x) { return std::fmin(std::round(x / 5), 10); }));
}

}  // namespace
}  // namespace far_values_test
