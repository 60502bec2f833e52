#include <monge/prediction/models/isotonic.hpp>

#include <array>
#include <cmath>
#include <vector>

#include "support/catch.hpp"
#include "support/shifted_laws.hpp"

namespace {
using namespace monge;
using namespace shifted_laws;

pairs point_masses(const std::vector<double>& x, const std::vector<double>& y) {
  pairs points;
  for (const double value : x) points.before.push_back(uniform(value, 0));
  for (const double value : y) points.after.push_back(uniform(value, 0));
  return points;
}

template <class Real>
auto isotonic_of(const training_set<Real>& data) {
  return detail::fit_isotonic(detail::sampled_set<Real>(data));
}

TEST_CASE("a broken line goes on with the slope of its chord") {
  const vector<double> knots{{0, 1, 4}};
  const auto map = broken_line_map(knots, vector<double>{{1, 7, 9}});
  CHECK(map.extended(std::array{2.5, 0.5, -1.0, 4.0, 6.0}) == vector<double>{{8, 4, -1, 9, 13}});
  CHECK_THAT(map(2.5), WithinAbs(8, 1e-14));
  CHECK(broken_line_map(vector<double>{{2.0}}, vector<double>{{5.0}}).extended(std::array{9})[0] ==
        5);
  CHECK_THROWS_WITH(broken_line_map<double>(knots, -knots), mentions("values[1]"));
}

TEST_CASE("the grid's weights integrate its broken line exactly") {
  const auto& grid = level_grid<double>::get();
  const vector<double> curve = grid.levels.array().cube();
  CHECK_THAT(curve.dot(grid.weights), WithinAbs(mean(grid_measure(curve)), 1e-14));
  CHECK_THAT(curve.dot(grid.weights), WithinAbs(0.25, 1e-5));
}

TEST_CASE("on point masses the isotonic model is the weighted isotonic regression") {
  const pairs points = point_masses({0, 1, 2, 3, 4}, {1, 5, 2, 6, 8});
  const auto fitted =
      isotonic_of(training_set<double>(points.before, points.after, {.weights = {1, 1, 2, 1, 1}}));
  // By hand: 5 and 2 pool to (5 + 2 x 2) / 3. Without its unit, each point is interpolated.
  const std::array all{1.0, 3.0, 3.0, 6.0, 8.0};
  const std::array held_out{3 - 5.0 / 3, 1.5, 5.5, 5.5, 6 + 5.0 / 3};
  for (int i = 0; i < 5; ++i) {
    CHECK_THAT(fitted.model.mean.extended(std::array{i})[0], WithinAbs(all[i], 1e-10));
    CHECK_THAT(fitted.held_out.quantiles(i, 7), WithinAbs(held_out[i], 1e-10));
  }
}

TEST_CASE("the isotonic model leaves out whole groups") {
  const pairs points = point_masses({0, 1, 2, 3}, {0, 10, 11, 12});
  const auto fitted =
      isotonic_of(training_set<double>(points.before, points.after, {.groups = {5, 9, 9, 2}}));
  CHECK_THAT(fitted.held_out.quantiles(1, 0), WithinAbs(4, 1e-10));
  CHECK_THAT(fitted.held_out.quantiles(2, 0), WithinAbs(8, 1e-10));
}

TEMPLATE_TEST_CASE("the isotonic model recovers a curved map", "", double, long double) {
  std::vector<piecewise_measure<TestType>> before;
  std::vector<piecewise_measure<TestType>> after;
  const vector<TestType> levels = vector<TestType>::LinSpaced(201, 0, 1);
  for (const TestType start : {0.0, 0.5, 1.0}) {
    const vector<TestType> x = levels.array() + start;
    before.push_back(quantile_table(levels, x));
    after.push_back(quantile_table(levels, vector<TestType>(x.array().square())));
  }
  const auto fitted = isotonic_of(training_set<TestType>(before, after));
  // Bins at most 1/32 wide: the means of x^2 and their chords are each within h^2 / 4.
  for (const double x : {0.1, 0.7, 1.3, 1.9}) {
    CHECK_THAT(double(fitted.model.mean(TestType(x))), WithinAbs(x * x, 5e-4));
  }
}

}  // namespace
