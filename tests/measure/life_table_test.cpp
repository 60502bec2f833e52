// Life tables against closed forms, and against a cohort whose every death is known.
#include <monge/measure/life_table.hpp>

#include <cmath>
#include <limits>
#include <vector>

#include "support/catch.hpp"

namespace life_table_test {
namespace {

using numbers = std::vector<double>;

constexpr double open_end = std::numeric_limits<double>::infinity();
constexpr double missing = std::numeric_limits<double>::quiet_NaN();

/// The survivors under Gompertz's law with a modal age at death of 85.
double survivors(double age) { return std::exp(-std::exp(-8.5) * std::expm1(0.1 * age)); }

double years_lived(double from, double to) {
  constexpr int steps = 2000;
  double sum = 0;
  for (int i = 0; i < steps; ++i) sum += survivors(from + (i + 0.5) * (to - from) / steps);
  return sum * (to - from) / steps;
}

/// Its exact rates in groups of one `width`, the last of which starts at `top` and ends at `end`.
struct gompertz_table {
  numbers ages;
  numbers rates;

  gompertz_table(int width, int top, double end = 140) {
    for (int age = 0; age <= top; age += width) {
      const double next = age == top ? end : age + width;
      ages.push_back(age);
      rates.push_back((survivors(age) - survivors(next)) / years_lived(age, next));
    }
  }
};

TEST_CASE("those who die in a first group of five years die young") {
  using monge::detail::share_lived;
  constexpr auto both = monge::population_sex::both;
  // Three in four die in infancy, and the others from 1 to 5.
  const double years =
      0.75 * share_lived(0, 1, 0.05, both) + 0.25 * (1 + 4 * share_lived(1, 5, 0.05, both));
  CHECK_THAT(5 * share_lived(0, 5, 0, both), WithinAbs(years, 0.15));
}

TEST_CASE("a constant death rate gives a life expectancy of its inverse") {
  for (const numbers& ages :
       {numbers{0, 1, 5, 10, 20, open_end}, numbers{0, 1, 2, 3, 4, open_end}}) {
    for (const double rate : {0.02, 0.15}) {
      CHECK_THAT(mean(monge::life_table(ages, numbers(5, rate))), WithinAbs(1 / rate, 1e-9));
    }
  }
}

TEST_CASE("infants die as in the mortality database's protocol") {
  const auto check = [](monge::population_sex sex, double m, double a) {
    const auto law = monge::life_table(numbers{0, 1, open_end}, numbers{m, 0.02}, {.sex = sex});
    CHECK_THAT(cdf(law, 1.0), WithinAbs(m / (1 + (1 - a) * m), 1e-6));
  };
  check(monge::population_sex::female, 0.007, 0.134643);
  check(monge::population_sex::male, 0.05, 0.191331);
  check(monge::population_sex::both, 0.2, 0.30663);
}

TEST_CASE("the open group's rate gives the ages beyond it") {
  for (const int width : {1, 5}) {
    for (const int top : {65, 85, 100}) {
      CAPTURE(width, top);
      const gompertz_table table(width, top);
      const auto law = monge::life_table(table.ages, table.rates);
      CHECK_THAT(mean(law), WithinAbs(years_lived(0, 140), width == 1 ? 0.01 : 0.1));
      for (const double age : {90.0, 95.0, 100.0}) {
        CHECK_THAT(1 - cdf(law, age), WithinAbs(survivors(age), width == 1 ? 0.002 : 0.01));
      }
    }
  }
}

TEST_CASE("a top age takes the few who outlive it") {
  const gompertz_table table(1, 85);
  CHECK(bounds(monge::life_table(table.ages, table.rates, {.top = 105})).upper == 105);
  CHECK_THROWS_WITH(monge::life_table(table.ages, table.rates, {.top = 90}), mentions("outlives"));
}

TEST_CASE("rates may end only where few are left") {
  gompertz_table table(1, 110);
  table.rates[109] = table.rates[110] = missing;
  CHECK_THAT(mean(monge::life_table(table.ages, table.rates)),
             WithinAbs(years_lived(0, 140), 0.01));
  table.rates[60] = missing;
  CHECK_THROWS_WITH(monge::life_table(table.ages, table.rates), mentions("missing at age 60"));
  for (const int width : {1, 5}) {
    for (const int top : {20, 60, 75, 85}) {
      const gompertz_table cut(width, top, top + width);
      CHECK_THROWS_WITH(monge::life_table(cut.ages, cut.rates), mentions("still alive"));
    }
  }
}

TEST_CASE("rates that are not per person-year, and ages out of order, are rejected") {
  for (const double per : {100.0, 1000.0, 1e5}) {
    gompertz_table table(5, 85);
    for (double& rate : table.rates) rate *= per;
    CHECK_THROWS_WITH(monge::life_table(table.ages, table.rates), mentions("per person-year"));
  }
  CHECK_THROWS_WITH(monge::life_table(numbers{1, 5, 15, 25}, numbers{0.3, 0.1, 0.6}),
                    mentions("per person-year"));
  CHECK_THROWS_WITH(monge::life_table(numbers{0, 0}, numbers{0.1, 0.1}), mentions("ages[1]"));
  CHECK_THROWS_WITH(monge::life_table(numbers{0}, numbers{-1}), mentions("is -1"));
  CHECK_THROWS_WITH(monge::life_table(numbers{0}, numbers{0.1, 0.1}), mentions("ages"));
  CHECK_THROWS_WITH(monge::life_table(numbers{}, numbers{}), mentions("empty"));
}

}  // namespace
}  // namespace life_table_test
