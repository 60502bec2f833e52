#include <monge/transport/assignment.hpp>
#include <monge/transport/exact.hpp>

#include <array>
#include <set>

#include "transport/problems.hpp"

using namespace transport_test;

using monge::exact_transport;

TEST_CASE("small problems agree with brute force, whatever the costs' sizes") {
  monge::random_engine rng(1);
  monge::transport_solver<double> solver;
  for (int trial = 0; trial < 1200; ++trial) {
    const index_t n = 1 + trial % 5;
    MatrixXd cost = uniform_matrix(rng, n, n);
    for (double& c : cost.reshaped()) {
      const bool special = monge::draw_uniform(rng) < 0.45;
      const std::array kinds{c - 0.5,
                             std::floor(3 * c),
                             special ? forbidden : c,
                             special ? 1e18 : c,
                             special ? 1e300 : 1e-200 * c,
                             std::pow(c, 60)};
      c = kinds[(trial / 5) % kinds.size()];
    }
    CAPTURE(trial, cost);
    const double expected = best_permutation(cost) / double(n);
    const auto& result = solver.solve(ones(n), ones(n), cost);
    if (expected == forbidden) {
      CHECK(result.status == solver_status::infeasible);
      CHECK(result.cost == forbidden);
    } else {
      CHECK_THAT(result.cost, WithinRel(expected, 1e-10));
    }
  }
}

TEST_CASE("problems of every shape and kind come with a valid certificate") {
  monge::random_engine rng(2);
  const std::vector<std::array<index_t, 2>> shapes{{1, 9},   {9, 1},    {7, 12},   {33, 31},
                                                   {90, 70}, {12, 700}, {900, 40}, {530, 500}};
  for (const auto& shape : shapes) {
    const index_t n = shape[0], m = shape[1];
    for (int kind = 0; kind < 9; ++kind) {
      CAPTURE(n, m, kind);
      MatrixXd x = normal_matrix(rng, n, 2), y = normal_matrix(rng, m, 2);
      VectorXd a = random_masses(rng, n), b = random_masses(rng, m);
      if (kind == 1) x.array() /= normal_matrix(rng, n, 2).array();  // Cauchy tails.
      if (kind == 2) y = 20 * y.array().round() + 0.01 * y.array();  // Tight clusters.
      if (kind == 3) {                                               // Ties everywhere.
        x = x.array().round();
        y = y.array().round();
        a = ones(n);
        b = ones(m);
      }
      if (kind == 4) {  // Empty bins.
        for (index_t i = 1; i < n; i += 3) a[i] = 0;
        for (index_t j = 1; j < m; j += 2) b[j] = 0;
      }
      if (kind == 5) {  // Masses over many orders of magnitude.
        a = (-30 * x.rowwise().squaredNorm()).array().exp();
        b = (-30 * y.rowwise().squaredNorm()).array().exp();
      }
      MatrixXd cost = squared_distances(x, y);
      if (kind == 6) cost = normal_matrix(rng, n, m);
      if (kind == 7) cost.setConstant(0.1);
      if (kind == 8) cost = cost.cwiseSqrt();
      check_optimal(a, b, cost, exact_transport(a, b, cost));
    }
  }
}

TEST_CASE("every way of giving the cost has the same optimum") {
  monge::random_engine rng(3);
  for (const index_t m : {45, 400}) {
    const MatrixXd x = normal_matrix(rng, 37, 3), y = normal_matrix(rng, m, 3);
    const MatrixXd cost = squared_distances(x, y);
    const VectorXd a = random_masses(rng, 37), b = random_masses(rng, m);
    const auto check = [&](const auto& given) {
      check_optimal(a, b, cost, exact_transport(a, b, given));
    };
    MatrixXd framed = MatrixXd::Zero(40, m + 2);
    framed.block(1, 1, 37, m) = cost;
    check(monge::row_major_matrix<double>(cost));
    check(framed.block(1, 1, 37, m));
    check(0.5 * (cost + cost));
    check([&](index_t i, index_t j) { return cost(i, j); });
    check(monge::power_cost(x, y));
    check(monge::point_cost(x, y,
                            [](const auto& p, const auto& q) { return (p - q).squaredNorm(); }));
  }
}

TEST_CASE("masses may be counts in any container, and the plan is sorted") {
  const Eigen::MatrixXi cost{{1, 16}, {4, 1}, {1, 4}};
  const auto result = exact_transport(std::vector{5, 2, 3}, std::array{3.0, 1.0}, cost);
  CHECK_THAT(result.cost, WithinRel(1.15, 1e-15));
  CHECK(monge::dense_plan(result).isApprox(MatrixXd{{0.5, 0}, {0, 0.2}, {0.25, 0.05}}));
  CHECK(std::is_sorted(result.plan.begin(), result.plan.end(), [](const auto& p, const auto& q) {
    return std::pair(p.source, p.target) < std::pair(q.source, q.target);
  }));
}

TEST_CASE("a huge unused cost changes nothing, and an infinite one forbids its pair") {
  const auto optimum = [](const MatrixXd& cost) {
    return exact_transport(ones(3), ones(3), cost).cost;
  };
  for (const double huge : {1e18, std::numeric_limits<double>::max()}) {
    CHECK_THAT(optimum(MatrixXd{{8, 4, huge}, {9, 7, 2}, {8, 2, 4}}), WithinRel(4, 1e-15));
  }
  CHECK_THAT(optimum(MatrixXd{{2, 1, forbidden}, {1, 2, forbidden}, {forbidden, forbidden, 0}}),
             WithinRel(2.0 / 3, 1e-15));
}

TEST_CASE("blocks that balance only up to rounding are solved apart") {
  monge::random_engine rng(4);
  for (const double wall : {forbidden, 1e18, 1e300}) {
    for (const index_t size : {3, 20, 170}) {
      CAPTURE(wall, size);
      MatrixXd cost = MatrixXd::Constant(3 * size, 3 * size, wall);
      VectorXd a(3 * size), b(3 * size);
      double expected = 0;
      for (index_t first = 0; first < 3 * size; first += size) {
        const MatrixXd block = uniform_matrix(rng, size, size);
        const VectorXd supply = random_masses(rng, size), demand = random_masses(rng, size);
        cost.block(first, first, size, size) = block;
        a.segment(first, size) = supply;
        b.segment(first, size) = demand;
        expected += exact_transport(supply, demand, block).cost / 3;
      }
      CHECK_THAT(exact_transport(a, b, cost).cost, WithinRel(expected, 1e-12));
    }
  }
}

TEST_CASE("the plan does not depend on the scale of the costs") {
  const MatrixXd cost{{6, 5, 4}, {7, 2, 9}, {8, 6, 5}};
  const MatrixXd plan = monge::dense_plan(exact_transport(ones(3), ones(3), cost));
  for (const double scale : {1e-16, 1e-300, 1e16, 1e300}) {
    const auto result = exact_transport(ones(3), ones(3), MatrixXd(scale * cost));
    CHECK_THAT(result.cost, WithinRel(13.0 / 3 * scale, 1e-15));
    CHECK(monge::dense_plan(result) == plan);
  }
}

TEST_CASE("an infeasible problem says so") {
  const MatrixXd narrow{{1, forbidden}, {1, 1}};
  CHECK(exact_transport(column({0.6, 0.4}), ones(2), narrow).status == solver_status::infeasible);
  CHECK(exact_transport(column({0.5 + 1e-12, 0.5}), ones(2), narrow).cost == forbidden);
  CHECK(exact_transport(ones(2), ones(2), narrow).cost == 1);
  monge::random_engine rng(5);
  MatrixXd cost = uniform_matrix(rng, 300, 300);
  cost.topRightCorner(100, 201).setConstant(forbidden);
  CHECK(exact_transport(ones(300), ones(300), cost).status == solver_status::infeasible);
  cost(7, 299) = 1e6;
  check_optimal(ones(300), ones(300), cost, exact_transport(ones(300), ones(300), cost));
}

TEST_CASE("an iteration limit gives the optimum or no number at all") {
  const MatrixXd cost = squared_distances(column({0, 1, 2, 3}), column({3.5, 2.5, 1.5, 0.5}));
  for (index_t limit = 0; limit < 10; ++limit) {
    const auto result = exact_transport(ones(4), ones(4), cost, {.max_iterations = limit});
    CHECK(result.iterations <= limit);
    CHECK((result.status == solver_status::converged ? result.cost == 0.25
                                                     : std::isnan(result.cost)));
  }
  monge::random_engine rng(6);
  const MatrixXd large = uniform_matrix(rng, 300, 300);
  CHECK(exact_transport(ones(300), ones(300), large, {.max_iterations = 5}).status ==
        solver_status::iteration_limit);
}

TEST_CASE("a warm start saves pivots on a similar problem and is harmless on any other") {
  monge::random_engine rng(7);
  const MatrixXd x = normal_matrix(rng, 150, 2), y = 2 * uniform_matrix(rng, 140, 2);
  const VectorXd a = random_masses(rng, 150), b = random_masses(rng, 140);
  monge::transport_solver<double> solver;
  const index_t cold = solver.solve(a, b, squared_distances(x, y)).iterations;
  const MatrixXd nearby = squared_distances(x + 0.001 * normal_matrix(rng, 150, 2), y);
  const auto& warm = solver.solve(a, b, nearby, {.warm_start = true});
  check_optimal(a, b, nearby, warm);
  CHECK(warm.iterations < cold);
  for (const double scale : {1e30, 1e-30, 1.0}) {
    const MatrixXd other = scale * uniform_matrix(rng, 150, 140);
    check_optimal(a, b, other, solver.solve(a, b, other, {.warm_start = true}));
  }
  const MatrixXd turned = nearby.transpose();
  check_optimal(b, a, turned, solver.solve(b, a, turned, {.warm_start = true}));
}

TEST_CASE("a warm start survives changed masses, newly forbidden pairs and given potentials") {
  monge::random_engine rng(9);
  MatrixXd cost = squared_distances(normal_matrix(rng, 520, 2), uniform_matrix(rng, 500, 2));
  const VectorXd a = random_masses(rng, 520), b = random_masses(rng, 500);
  monge::transport_solver<double> solver;
  const auto first = solver.solve(a, b, cost);
  CHECK(solver.solve(a, b, cost, {.warm_start = true}).iterations == 0);
  for (std::size_t k = 0; k < 40; ++k) cost(first.plan[k].source, first.plan[k].target) = forbidden;
  check_optimal(a, b, cost, solver.solve(a, b, cost, {.warm_start = true}));
  check_optimal(ones(520), b, cost, solver.solve(ones(520), b, cost, {.warm_start = true}));

  monge::transport_solver<double> other;
  other.start_from(first.source_potential, first.target_potential);
  const auto& started = other.solve(a, b, cost, {.warm_start = true});
  check_optimal(a, b, cost, started);
  CHECK(started.iterations < first.iterations);
}

TEST_CASE("a mass far below rounding still has its place in the plan") {
  const VectorXd a = column({1, 1e-40, 1}), b = column({1e-60, 1, 1});
  const MatrixXd plan = monge::dense_plan(
      exact_transport(a, b, squared_distances(column({0, 1, 2}), column({-1, 0, 2}))));
  CHECK(plan.row(1).sum() > 0);
  CHECK(plan.col(0).sum() > 0);
}

TEST_CASE("assignments agree with brute force, square or wide") {
  monge::random_engine rng(8);
  for (int trial = 0; trial < 120; ++trial) {
    const index_t m = 1 + trial % 6, n = 1 + monge::draw_index(rng, m);
    const MatrixXd cost = (4 * normal_matrix(rng, n, m)).array().round();
    auto result = monge::optimal_assignment(cost);
    REQUIRE(std::ssize(result.target) == n);
    CHECK(result.cost == best_permutation(cost));
    std::sort(result.target.begin(), result.target.end());
    CHECK(std::adjacent_find(result.target.begin(), result.target.end()) == result.target.end());
  }
  CHECK(monge::optimal_assignment(MatrixXd{{1, forbidden}, {1, forbidden}}).status ==
        solver_status::infeasible);
  CHECK_THROWS_WITH(monge::optimal_assignment(MatrixXd(3, 2)), mentions("cost is 3 x 2"));
}

TEST_CASE("square problems of equal masses come with a valid certificate") {
  monge::random_engine rng(10);
  monge::transport_solver<double> solver;
  for (const index_t n : {2, 7, 8, 9, 17, 48, 64, 101, 150}) {
    for (int kind = 0; kind < 9; ++kind) {
      CAPTURE(n, kind);
      MatrixXd x = normal_matrix(rng, n, 2), y = uniform_matrix(rng, n, 2);
      if (kind == 1) x = x.array().round();  // Repeated points.
      if (kind == 2) y = x;
      if (kind == 3) y = x + 1e-7 * y;
      if (kind == 4) x.array() /= normal_matrix(rng, n, 2).array();
      MatrixXd cost = squared_distances(x, y);
      if (kind < 5)
        check_optimal(ones(n), ones(n), cost,
                      solver.solve(ones(n), ones(n), monge::power_cost(x, y)));
      if (kind > 4) cost = normal_matrix(rng, n, n);
      if (kind == 6) cost = cost.array().round();
      if (kind == 7) cost = (cost.array() > 0).select(forbidden, cost);
      if (kind == 7) cost.diagonal().setOnes();
      if (kind == 8) cost = x.col(0) * y.col(0).transpose();
      const auto& result = solver.solve(ones(n), ones(n), cost, {.warm_start = kind % 2 == 0});
      check_optimal(ones(n), ones(n), cost, result);
      const auto check_matching = [&](const monge::assignment_result<double>& matching) {
        double total = 0;
        for (index_t i = 0; i < n; ++i) total += cost(i, matching.target[i]);
        CHECK_THAT(total / double(n), WithinAbs(result.cost, 1e-12 * (1 + std::abs(result.cost))));
        CHECK(std::ssize(std::set(matching.target.begin(), matching.target.end())) == n);
      };
      check_matching(monge::optimal_assignment(cost));
      check_matching(monge::optimal_assignment(monge::row_major_matrix<double>(cost)));
    }
  }
}

TEST_CASE("a dense plan past the limit is refused") {
  monge::transport_result<double> result;
  result.source_potential = result.target_potential = VectorXd::Zero(30000);
  CHECK_THROWS_WITH(monge::dense_plan(result), mentions("30000 x 30000"));
}

TEST_CASE("exact transport names a bad argument") {
  MatrixXd cost = MatrixXd::Ones(3, 3);
  CHECK_THROWS_WITH(exact_transport(ones(2), ones(3), cost), mentions("a has size 2"));
  CHECK_THROWS_WITH(exact_transport(ones(3), column({1.5, -0.5, 0}), cost),
                    mentions("b[1] is -0.5"));
  CHECK_THROWS_WITH(exact_transport(column({0, 0, 0}), ones(3), cost), mentions("all zero"));
  CHECK_THROWS_WITH(exact_transport(VectorXd(), ones(3), cost), mentions("a is empty"));
  CHECK_THROWS_WITH(exact_transport(ones(3), ones(3), cost, {.max_iterations = -1}),
                    mentions("max_iterations"));
  for (const double bad : {std::nan(""), -forbidden}) {
    cost(1, 2) = bad;
    CHECK_THROWS_WITH(exact_transport(ones(3), ones(3), cost), mentions("cost(1, 2)"));
    CHECK_THROWS_WITH(exact_transport(column({1, 0, 1}), ones(3), cost), mentions("cost(1, 2)"));
    CHECK_THROWS_WITH(exact_transport(ones(3), column({1, 1, 0}), cost), mentions("cost(1, 2)"));
    MatrixXd large = MatrixXd::Ones(400, 400);
    large.col(123).setConstant(bad);
    CHECK_THROWS_WITH(exact_transport(ones(400), ones(400), large), mentions(", 123)"));
  }
}

TEST_CASE("exact transport works in other precisions") {
  const auto fine = exact_transport(ones(30), ones(30), [](index_t i, index_t j) {
    return 1 + 1e-16L * static_cast<long double>((i + j - 29) * (i + j - 29));
  });
  CHECK(std::abs(fine.cost - 1) < 64 * std::numeric_limits<long double>::epsilon());

  const Eigen::MatrixXf cost{{1, 16}, {4, 1}, {1, 4}};
  const monge::transport_result<float> result =
      exact_transport(std::array{0.5F, 0.2F, 0.3F}, std::array{0.75F, 0.25F}, cost);
  CHECK_THAT(result.cost, WithinRel(1.15F, 1e-6F));
}
