#include <monge/transport/sinkhorn.hpp>

#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "transport/problems.hpp"

using namespace transport_test;

using monge::sinkhorn;

/// A plan of the Gibbs form that has the right marginals is the unique optimum.
void check_entropic(const VectorXd& a, const VectorXd& b, const MatrixXd& cost, double epsilon,
                    const monge::sinkhorn_result<double>& result) {
  REQUIRE(result.status == solver_status::converged);
  const VectorXd p = a / a.sum(), q = b / b.sum();
  double mismatch = 0, transport = 0, entropy = 0;
  for (index_t j = 0; j < b.size(); ++j) {
    for (index_t i = 0; i < a.size(); ++i) {
      const double exponent =
          (result.source_potential[i] + result.target_potential[j] - cost(i, j)) / epsilon;
      const double mass = std::exp(std::log(p[i]) + std::log(q[j]) + exponent);
      mismatch += std::abs(result.plan(i, j) - mass);
      if (mass == 0) continue;
      transport += mass * cost(i, j);
      entropy += mass * exponent;
    }
  }
  CHECK(mismatch < 1e-8);
  CHECK((result.plan.rowwise().sum() - p).lpNorm<1>() < 1.1e-9);
  CHECK((result.plan.colwise().sum().transpose() - q).lpNorm<1>() < 1.1e-9);
  CHECK_THAT(result.cost, WithinRel(transport, 1e-8));
  CHECK_THAT(result.regularized_cost, WithinRel(transport + epsilon * entropy, 1e-6));
}

TEST_CASE("Sinkhorn matches the closed form in spite of underflow and empty bins") {
  const double expected = 1 / (1 + std::exp(1.0));
  const auto shifted =
      sinkhorn(ones(2), ones(2), MatrixXd{{1000, 1001}, {1001, 1000}}, {.regularization = 1});
  CHECK_THAT(shifted.cost, WithinAbs(1000 + expected, 1e-10));
  const auto empty = sinkhorn(column({0.5, 0, 0.5}), ones(2), MatrixXd{{0, 1}, {5, 5}, {1, 0}},
                              {.regularization = 1});
  CHECK_THAT(empty.cost, WithinAbs(expected, 1e-12));
  CHECK(empty.plan.row(1).isZero(0));
  CHECK(empty.source_potential.allFinite());
  const auto single = sinkhorn(std::array{1.0F, 1.0F}, std::array{1.0F, 1.0F},
                               Eigen::MatrixXf{{0, 1}, {1, 0}}, {.regularization = 1});
  CHECK_THAT(double(single.cost), WithinAbs(expected, 1e-7));
}

TEST_CASE("Sinkhorn converges from large to tiny regularisation, on problems of every kind") {
  monge::random_engine rng(11);
  for (int kind = 0; kind < 6; ++kind) {
    MatrixXd x = normal_matrix(rng, 40, 2), y = 3 * uniform_matrix(rng, 55, 2);
    VectorXd a = random_masses(rng, 40), b = random_masses(rng, 55);
    if (kind == 1) x.array() /= normal_matrix(rng, 40, 2).array();
    if (kind == 2) y = 10 * y.array().round() + 0.1 * y.array();
    if (kind == 3) {
      a = (-40 * x.rowwise().squaredNorm()).array().exp();
      b = (-40 * y.rowwise().squaredNorm()).array().exp();
      a[3] = b[4] = 0;
    }
    MatrixXd cost = squared_distances(x, y);
    if (kind >= 4) {
      cost = (uniform_matrix(rng, 40, 55).array() < 0.4).select(kind == 4 ? forbidden : 1e18, cost);
    }
    const double exact = monge::exact_transport(a, b, cost).cost;
    for (const double epsilon : {100.0, 1.0, 0.03, 0.001}) {
      CAPTURE(kind, epsilon);
      const auto result = sinkhorn(a, b, cost, {.regularization = epsilon});
      check_entropic(a, b, cost, epsilon, result);
      // The relative entropy of a coupling is at most the logarithm of either size.
      CHECK(result.regularized_cost >= exact * (1 - 1e-9));
      CHECK(result.regularized_cost <= exact + epsilon * std::log(40));
      const monge::row_major_matrix<double> by_rows = cost;
      check_entropic(a, b, cost, epsilon, sinkhorn(a, b, by_rows, {.regularization = epsilon}));
    }
  }
}

TEST_CASE("Sinkhorn gives one plan for every shape, kind of cost and choice of storage") {
  monge::random_engine rng(13);
  for (const auto& [n, m] :
       {std::pair(3, 6000), {6000, 3}, {1, 9}, {9, 1}, {70, 1100}, {300, 67}}) {
    CAPTURE(n, m);
    const MatrixXd x = uniform_matrix(rng, n, 2), y = uniform_matrix(rng, m, 2);
    VectorXd a = random_masses(rng, n), b = random_masses(rng, m);
    if (n > 1) a[1] = 0;
    if (m > 1) b[m - 1] = 0;
    const MatrixXd cost = squared_distances(x, y);
    const auto stored = sinkhorn(a, b, cost, {.regularization = 0.2});
    check_entropic(a, b, cost, 0.2, stored);
    const monge::row_major_matrix<double> by_rows = cost;
    CHECK(sinkhorn(a, b, by_rows, {.regularization = 0.2}).plan.isApprox(stored.plan, 1e-12));

    const monge::power_cost computed(x, y);
    auto result = sinkhorn(a, b, computed, {.regularization = 0.2, .max_stored = 0});
    REQUIRE(result.plan.size() == 0);
    CHECK((result.source_potential - stored.source_potential).lpNorm<Eigen::Infinity>() < 1e-7);
    CHECK((result.target_potential - stored.target_potential).lpNorm<Eigen::Infinity>() < 1e-7);
    CHECK(monge::apply_plan(result, computed, y).isApprox(stored.plan * y, 1e-7));
    CHECK(monge::barycentric_map(result, by_rows, y)
              .row(0)
              .isApprox(monge::barycentric_map(stored, y).row(0), 1e-7));
    CHECK_THROWS_WITH(monge::barycentric_map(result, y), mentions("larger than max_stored"));
    result.plan = monge::dense_plan(result, computed);
    check_entropic(a, b, cost, 0.2, result);
  }
}

TEST_CASE("Sinkhorn without storage keeps forbidden pairs empty, and names a bad cost") {
  monge::random_engine rng(14);
  for (const auto& [n, m] : {std::pair(6, 90), {90, 6}, {70, 80}}) {
    const VectorXd a = random_masses(rng, n), b = random_masses(rng, m);
    MatrixXd cost = uniform_matrix(rng, n, m);
    cost.diagonal().setConstant(forbidden);
    const auto read = [&](index_t i, index_t j) { return cost(i, j); };
    const monge::sinkhorn_options options{.regularization = 0.01, .max_stored = 0};
    auto result = sinkhorn(a, b, read, options);
    result.plan = monge::dense_plan(result, read);
    check_entropic(a, b, cost, 0.01, result);
    CHECK(result.plan.diagonal().isZero(0));
    cost(4, 2) = -forbidden;
    CHECK_THROWS_WITH(sinkhorn(a, b, read, options), mentions("cost(4, 2)"));
  }
}

TEST_CASE("a plan too large to store is refused before it is allocated") {
  const auto cost = [](index_t, index_t) { return 1.0; };
  const VectorXd masses = ones(30000);
  CHECK_THROWS_WITH(sinkhorn(masses, masses, cost, {.regularization = 1, .max_stored = 1 << 30}),
                    mentions("the plan would need a table of 30000 x 30000"));
  CHECK_THROWS_WITH(sinkhorn(masses, masses, cost, {.regularization = 1, .max_stored = -1}),
                    mentions("max_stored is -1"));
  const monge::sinkhorn_result<double> solved{
      .status = solver_status::converged, .source_masses = masses, .target_masses = masses};
  CHECK_THROWS_WITH(monge::dense_plan(solved, cost), mentions("use apply_plan"));
  CHECK_THROWS_WITH(monge::apply_plan(solved, cost, ones(2)), mentions("values has size 2"));
  CHECK_THROWS_WITH(monge::apply_plan(solved, MatrixXd::Ones(2, 2), masses),
                    mentions("cost is 2 x 2"));
}

TEST_CASE("on grids, the separable kernel gives the plan of the dense one") {
  monge::random_engine rng(15);
  // One grid lacks some pixels and is in no order. The other has uneven steps.
  std::vector<index_t> kept = monge::detail::random_order(rng, 17 * 18);
  kept.resize(270);
  const MatrixXd x = monge::detail::take_rows(pixel_places(17, 18), kept);
  const MatrixXd y = pixel_places(16, 17).array().pow(1.1) - 2;
  VectorXd a = random_masses(rng, x.rows()), b = random_masses(rng, y.rows());
  a[5] = 0;
  b.head(20).setZero();
  const monge::power_cost separable(x, y, 2, 2);
  REQUIRE(monge::detail::find_grids<double>(separable));
  const MatrixXd cost = squared_distances(x, y) / 4;
  for (const double epsilon : {10.0, 0.15}) {
    CAPTURE(epsilon);
    const auto result = sinkhorn(a, b, separable, {.regularization = epsilon});
    check_entropic(a, b, cost, epsilon, result);
    const auto dense = sinkhorn(a, b, cost, {.regularization = epsilon});
    CHECK((result.source_potential - dense.source_potential).lpNorm<Eigen::Infinity>() < 1e-5);
    CHECK((result.target_potential - dense.target_potential).lpNorm<Eigen::Infinity>() < 1e-5);
  }

  MatrixXd repeated = y;
  repeated.row(1) = y.row(0);
  CHECK_FALSE(monge::detail::find_grids<double>(monge::power_cost(x, repeated)));
  CHECK_FALSE(monge::detail::find_grids<double>(monge::power_cost(x, y, 1)));
}

TEST_CASE("the Sinkhorn divergence is the sum of its three terms, however they are solved") {
  monge::random_engine rng(16);
  const auto check = [](const monge::point_cloud<double>& x, const monge::point_cloud<double>& y,
                        double epsilon, double order) {
    CAPTURE(x.size(), epsilon, order);
    const auto term = [&](const auto& from, const auto& to) {
      const MatrixXd cost = squared_distances(from.points(), to.points()).array().pow(order / 2);
      return sinkhorn(from.weights(), to.weights(), cost, {.regularization = epsilon});
    };
    const auto xy = term(x, y), xx = term(x, x), yy = term(y, y);
    for (const index_t max_stored : {0, 1000000}) {
      const auto result = monge::sinkhorn_divergence(
          x, y, {.regularization = epsilon, .max_stored = max_stored}, order);
      CHECK(result.status == solver_status::converged);
      CHECK_THAT(
          result.divergence,
          WithinRel(xy.regularized_cost - (xx.regularized_cost + yy.regularized_cost) / 2, 1e-9));
      CHECK_THAT(result.debiased_cost, WithinRel(xy.cost - (xx.cost + yy.cost) / 2, 1e-6));
    }
  };
  const MatrixXd points = normal_matrix(rng, 30, 2);
  VectorXd fading = (-30 * points.rowwise().squaredNorm()).array().exp();
  fading[3] = 0;
  const monge::point_cloud other(normal_matrix(rng, 25, 2), random_masses(rng, 25));
  for (const double epsilon : {5.0, 0.1, 0.003}) {
    for (const double order : {1.0, 2.0, 4.0}) {
      check(monge::point_cloud(points), other, epsilon, order);
    }
    check({points, fading}, other, epsilon, 2);
  }
  const MatrixXd pixels = pixel_places(16, 16);
  check({pixels, random_masses(rng, 256)}, {pixels, pixels.col(0)}, 8, 2);
}

TEST_CASE("a translated volume is at its squared shift in Sinkhorn divergence") {
  // 10,648 voxels make 1e8 pairs, of which the separable kernel visits none.
  const index_t side = 22;
  MatrixXd voxels(side * side * side, 3);
  for (index_t k = 0; k < side; ++k) {
    voxels.middleRows(k * side * side, side * side) << pixel_places(side, side),
        VectorXd::Constant(side * side, double(k));
  }
  const VectorXd masses = (-(voxels.array() - 9).square().rowwise().sum() / 40).exp();
  const MatrixXd moved = voxels.rowwise() + Eigen::RowVector3d(1, -2, 0.5);
  const auto result =
      monge::sinkhorn_divergence(monge::point_cloud(voxels, masses),
                                 monge::point_cloud(moved, masses), {.regularization = 60});
  CHECK_THAT(result.divergence, WithinRel(5.25, 1e-9));
}

TEST_CASE("Sinkhorn does not depend on the scale of the costs") {
  const MatrixXd cost{{6, 5, 4}, {7, 2, 9}, {8, 6, 5}};
  const double expected = sinkhorn(ones(3), ones(3), cost, {.regularization = 0.5}).cost;
  for (const double scale : {1e-200, 1e200}) {
    CHECK_THAT(
        sinkhorn(ones(3), ones(3), MatrixXd(scale * cost), {.regularization = scale / 2}).cost,
        WithinRel(scale * expected, 1e-8));
  }
}

TEST_CASE("the Sinkhorn divergence and the debiased transport cost are named apart") {
  const monge::point_cloud pair(column({0, 1})), middle(column({0.5}));
  const auto result = monge::sinkhorn_divergence(pair, middle, {.regularization = 1});
  CHECK_THAT(result.divergence, WithinAbs(0.0600572534791, 1e-12));
  CHECK_THAT(result.debiased_cost, WithinAbs(0.115529289315, 1e-11));
  monge::random_engine rng(12);
  const monge::point_cloud source(normal_matrix(rng, 30, 2), random_masses(rng, 30));
  CHECK(monge::sinkhorn_divergence(source, source, {.regularization = 0.1}).divergence == 0);
  // A translation adds its squared length, whatever the regularisation.
  const monge::point_cloud moved(MatrixXd(source.points().array() + 2), source.weights());
  CHECK_THAT(monge::sinkhorn_divergence(source, moved, {.regularization = 0.1}).divergence,
             WithinRel(8, 1e-9));
}

TEST_CASE("Sinkhorn reports failure and names a bad argument") {
  MatrixXd cost{{1, forbidden}, {1, 3}};
  const VectorXd a = column({0.6, 0.4});
  CHECK(sinkhorn(a, ones(2), cost, {.regularization = 1}).status == solver_status::infeasible);
  // The only coupling leaves an allowed pair empty, so no finite potentials reach it.
  CHECK_THAT(sinkhorn(ones(2), ones(2), cost, {.regularization = 1}).cost, WithinAbs(2, 1e-8));
  cost(0, 1) = 9;
  const auto stopped = sinkhorn(a, ones(2), cost, {.regularization = 0.1, .max_iterations = 2});
  CHECK(stopped.status == solver_status::iteration_limit);
  CHECK(stopped.marginal_error > 1e-9);
  CHECK_THROWS_WITH(sinkhorn(a, a, cost, {}), mentions("regularization is 0"));
  CHECK_THROWS_WITH(sinkhorn(a, ones(3), cost, {.regularization = 1}), mentions("b has size 3"));
  CHECK_THROWS_WITH(sinkhorn(column({2, -1}), a, cost, {.regularization = 1}), mentions("a[1]"));
  cost(0, 1) = std::nan("");
  CHECK_THROWS_WITH(sinkhorn(a, a, cost, {.regularization = 1}), mentions("cost(0, 1)"));
}

TEST_CASE("constraints that force allowed pairs to zero do not round the costs away") {
  // Mass may only move to a later block, so it stays within its own block of two.
  for (const double barrier : {forbidden, 1e18}) {
    const MatrixXd cost = MatrixXd::NullaryExpr(40, 40, [&](index_t i, index_t j) {
      return j / 2 < i / 2 ? barrier : (i == j ? 0.0 : 1.0);
    });
    const VectorXd masses = VectorXd::Ones(40);
    const auto result = sinkhorn(masses, masses, cost, {.regularization = 1});
    CHECK(result.status == solver_status::converged);
    CHECK_THAT(result.cost, WithinAbs(1 / (1 + std::exp(1.0)), 1e-6));
  }
}
