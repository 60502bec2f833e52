#include <monge/transport.hpp>

#include <array>
#include <vector>

#include "support/cancelling.hpp"
#include "transport/problems.hpp"

using namespace transport_test;

TEST_CASE("every long transport call reports its progress and can be cancelled") {
  using namespace monge;
  random_engine rng(1);
  std::vector<point_cloud<double>> clouds;
  for (const index_t size : {12, 9, 10}) clouds.emplace_back(normal_matrix(rng, size, 2));
  const point_cloud<double> x(normal_matrix(rng, 600, 2)), y(uniform_matrix(rng, 600, 2));
  const MatrixXd histograms = uniform_matrix(rng, 3, 12);
  const power_cost cost(clouds[0].points(), clouds[0].points());
  using callback = const progress_callback&;

  check_cancels([&](callback p) { return optimal_transport(x, y, 2, {.progress = p}).status; });
  check_cancels([&](callback p) { return optimal_assignment(cost, {.progress = p}).status; });
  check_cancels([&](callback p) {
    return sinkhorn_divergence(clouds[0], clouds[1], {.regularization = 1, .progress = p}).status;
  });
  check_cancels([&](callback p) {
    return fixed_support_barycenter(histograms, cost, {.progress = p}).status;
  });
  check_cancels([&](callback p) {
    return free_support_barycenter(clouds, clouds[0], {.free_masses = true, .progress = p}).status;
  });
  check_cancels([&](callback p) {
    return entropic_barycenter(histograms, cost, {.regularization = 1, .progress = p}).status;
  });
  const std::vector<gaussian<double>> laws{{VectorXd::Zero(2), MatrixXd{{2, 1}, {1, 3}}},
                                           {VectorXd::Zero(2), MatrixXd{{1, 0}, {0, 5}}}};
  check_cancels([&](callback p) { return gaussian_barycenter(laws, {.progress = p}).status; });
  check_cancels_by_throwing(
      [&](callback p) { return wasserstein_distance(x, y, 2, {.progress = p}); });
  check_cancels_by_throwing([&](callback p) {
    return nested_wasserstein_distance(clouds, clouds, 2, {.threads = 2, .progress = p});
  });
  CHECK_THROWS_WITH(wasserstein_distance(x, y, 2, {.max_iterations = 1}),
                    mentions("max_iterations"));
}

TEST_CASE("a solver that was cancelled solves the next problem") {
  monge::random_engine rng(2);
  const MatrixXd cost = uniform_matrix(rng, 400, 400);
  const VectorXd masses = VectorXd::Ones(400);
  monge::transport_solver<double> solver;
  const auto at_first_pivots = [](const monge::progress_report& report) {
    return report.done == 0;
  };
  CHECK(solver.solve(masses, masses, cost, {.progress = at_first_pivots}).status ==
        solver_status::cancelled);
  check_optimal(masses, masses, cost, solver.solve(masses, masses, cost, {.warm_start = true}));
}

TEST_CASE("points and weights are taken as users hold them") {
  const monge::point_cloud line(std::vector{0, 4}, {0.25, 0.75});
  CHECK(line.points() == MatrixXd{{0}, {4}});
  CHECK(line.weights() == Eigen::Vector2d(0.25, 0.75));
  const MatrixXd rows{{1, 2}, {3, 4}, {5, 6}};
  CHECK(monge::point_cloud(std::vector<std::vector<double>>{{1, 2}, {3, 4}, {5, 6}}).points() ==
        rows);
  CHECK(monge::point_cloud(std::vector<std::array<int, 2>>{{1, 2}, {3, 4}, {5, 6}}).points() ==
        rows);
  CHECK(monge::point_cloud(std::vector<Eigen::Vector2d>{{1, 2}, {3, 4}, {5, 6}}).points() == rows);
  CHECK_THROWS_WITH(monge::point_cloud(std::vector<std::vector<double>>{{1, 2}, {3}}),
                    mentions("points[1] has 1 coordinates"));
  CHECK_THAT(monge::exact_transport({1, 1}, {1, 3}, MatrixXd{{0, 1}, {1, 0}}).cost,
             WithinAbs(0.25, 1e-15));

  const std::vector ends{monge::point_cloud(std::vector{0.0}),
                         monge::point_cloud(std::vector{4.0})};
  const auto center = [&](const monge::free_support_options<>& options) {
    return monge::free_support_barycenter(ends, ends[0], options).barycenter.points()(0, 0);
  };
  CHECK(center({.weights = {.25, .75}}) == 3);
  CHECK(center({.weights = {1, 3}}) == 3);
  CHECK(center({.weights = std::vector{1, 3}}) == 3);
  CHECK(center({.weights = 2 * Eigen::RowVector2d(1, 3)}) == 3);
}

TEST_CASE("the barycentric map of an entropic plan is a soft choice between the targets") {
  // From {-1, 1} to itself, the odds of staying are exp(4 / epsilon).
  const std::vector points{-1.0, 1.0};
  const auto plan =
      monge::sinkhorn({1, 1}, {1, 1}, MatrixXd{{0, 4}, {4, 0}}, {.regularization = 3});
  CHECK(monge::barycentric_map(plan, points)
            .isApprox(std::tanh(2.0 / 3) * MatrixXd{{-1}, {1}}, 1e-8));
}
