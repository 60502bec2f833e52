#include <monge/transport/exact.hpp>

#include <algorithm>
#include <array>
#include <cmath>

#include "transport/problems.hpp"

using namespace transport_test;
namespace {

/// Increasing points in (0, 1), but for the last `distant`, which lie up to `reach` further on.
MatrixXd line_with_outliers(monge::random_engine& rng, index_t size, index_t distant,
                            double reach) {
  MatrixXd points = uniform_matrix(rng, size, 1);
  points.bottomRows(distant).array() +=
      reach * (2 * uniform_matrix(rng, distant, 1).array()).ceil();
  std::sort(points.data(), points.data() + size);
  return points;
}

MatrixXd eighth_powers(const MatrixXd& x, const MatrixXd& y) {
  return squared_distances(x, y).array().square().square();
}

/// The cost of coupling increasing points in their order, which is the least. It begins at the
/// distant end, so that light masses there keep their digits.
double cost_in_order(VectorXd a, VectorXd b, const MatrixXd& cost) {
  a /= a.sum();
  b /= b.sum();
  double total = 0;
  for (index_t i = a.size() - 1, j = b.size() - 1; i >= 0 && j >= 0; a[i] == 0 ? --i : --j) {
    const double mass = std::min(a[i], b[j]);
    total += mass * cost(i, j);
    a[i] -= mass;
    b[j] -= mass;
  }
  return total;
}

}  // namespace

TEST_CASE("light outliers count in full, however far below the rounding of the total they are") {
  monge::random_engine rng(11);
  for (int trial = 0; trial < 600; ++trial) {
    const index_t least = trial % 50 == 0 ? 120 : 4;
    const index_t n = least + monge::draw_index(rng, 12), m = least + monge::draw_index(rng, 12);
    const index_t sources = monge::draw_index(rng, n / 2), targets = monge::draw_index(rng, m / 2);
    const double light = std::array{1e-12, 1e-15, 1e-18, 1e-30}[trial % 4];
    const double reach = std::pow(light, -0.125) * std::array{0.3, 1.0, 30.0}[trial % 3];
    const MatrixXd x = line_with_outliers(rng, n, sources, reach);
    const MatrixXd cost = eighth_powers(x, line_with_outliers(rng, m, targets, reach));
    VectorXd a = random_masses(rng, n), b = random_masses(rng, m);
    a.tail(sources) *= light;
    b.tail(targets) *= light;
    CAPTURE(trial);
    const auto result = monge::exact_transport(a, b, cost);
    REQUIRE(result.status == solver_status::converged);
    // The solver may lose 2e-10 of the cost in each of a few places.
    CHECK_THAT(result.cost, WithinRel(cost_in_order(a, b, cost), 1e-9));
    CHECK(std::abs(result.duality_gap) < 1e-9 * result.cost);
    CHECK(std::ssize(result.plan) < n + m);
    double violation = 0;
    for (index_t j = 0; j < m; ++j) {
      for (index_t i = 0; i < n; ++i) {
        const double u = result.source_potential[i], v = result.target_potential[j];
        violation =
            std::max(violation, (u + v - cost(i, j)) / (result.cost + std::abs(u) + std::abs(v)));
      }
    }
    CHECK(violation < 1e-9);
  }
}

TEST_CASE("light outliers of large clouds count in full") {
  monge::random_engine rng(12);
  const MatrixXd x = line_with_outliers(rng, 530, 9, 1e8),
                 y = line_with_outliers(rng, 520, 20, 1e8);
  VectorXd a = random_masses(rng, 530), b = random_masses(rng, 520);
  a.tail(9) *= 1e-16;
  b.tail(20) *= 1e-16;
  CHECK_THAT(monge::exact_transport(a, b, monge::power_cost(x, y)).cost,
             WithinRel(cost_in_order(a, b, squared_distances(x, y)), 1e-9));
}

TEST_CASE("a little mass that goes a long way leaves the rest of the plan optimal") {
  monge::random_engine rng(13);
  for (const index_t half : {4, 16, 64}) {
    // Whole masses with a total of 2^44 suffer no rounding. One unit must change clusters.
    VectorXd a = ones(2 * half) * (0x1p43 / double(half)), b = a;
    a[0] += 1;
    a[half] -= 1;
    MatrixXd x(2 * half, 1), y(2 * half, 1);
    for (MatrixXd* points : {&x, &y}) {
      *points << line_with_outliers(rng, half, 0, 0),
          line_with_outliers(rng, half, 0, 0).array() + 30;
    }
    const MatrixXd cost = eighth_powers(x, y);
    CHECK_THAT(monge::exact_transport(a, b, cost).cost,
               WithinRel(cost_in_order(a, b, cost), 1e-12));
  }
}

TEST_CASE("nearly equal laws with thin tails keep every point and have the least cost") {
  const index_t n = 201;
  const MatrixXd x = VectorXd::LinSpaced(n, -1, 1), cost = eighth_powers(x, x);
  // Both laws fall from their first point on, by 170 orders of magnitude.
  const VectorXd a = (-100 * (x.array() + 1).square()).exp(),
                 b = (-90 * (x.array() + 1).square()).exp();
  const auto result = monge::exact_transport(a, b, cost);
  CHECK_THAT(result.cost, WithinRel(cost_in_order(a, b, cost), 1e-9));
  const MatrixXd plan = monge::dense_plan(result);
  CHECK(plan.rowwise().sum().minCoeff() > 0);
  CHECK(plan.colwise().sum().minCoeff() > 0);
}

TEST_CASE("a light shortfall is not forced across forbidden pairs") {
  const MatrixXd cost{{0, forbidden}, {forbidden, 3}};
  const auto result = monge::exact_transport(column({1, 1e-20}), column({1, 2e-20}), cost);
  CHECK(result.status == solver_status::converged);
  CHECK_THAT(result.marginal_error, WithinRel(1e-20, 1e-12));
}
