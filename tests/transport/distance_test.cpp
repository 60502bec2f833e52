#include <monge/measure.hpp>
#include <monge/transport/nested.hpp>
#include <monge/transport/point_cloud.hpp>

#include <cmath>
#include <vector>

#include "transport/problems.hpp"

using namespace transport_test;

using cloud = monge::point_cloud<double>;
using monge::wasserstein_distance;

cloud random_cloud(monge::random_engine& rng, index_t dimension) {
  const index_t size = 1 + monge::draw_index(rng, 15);
  const MatrixXd points = normal_matrix(rng, size, dimension);
  return {points, random_masses(rng, size)};
}

/// Lays a cloud on a line of the plane, where its distances need the general solver.
cloud in_plane(const cloud& line) {
  return {line.points() * Eigen::RowVector2d(0, 1), line.weights()};
}

TEST_CASE("the distance between clouds has its known values") {
  for (const double total : {1.0, 10.0}) {
    const cloud x(column({3, 0, 1}), total * column({0.5, 0.2, 0.3}));
    const cloud y(column({2, -1}), column({3, 1}));
    CHECK_THAT(wasserstein_distance(x, y, 1), WithinRel(1.05, 1e-14));
    CHECK_THAT(wasserstein_distance(x, y, 2), WithinRel(std::sqrt(1.15), 1e-14));
  }
  const VectorXd places = column({0, 1, 2});
  CHECK_THAT(wasserstein_distance(cloud(places, column({0.7, 0.3, 0})),
                                  cloud(places, column({0, 0.3, 0.7})), 1),
             WithinRel(1.4, 1e-14));
  CHECK(wasserstein_distance(cloud(column({0})), cloud(column({3}))) == 3);
  CHECK(monge::optimal_transport(cloud(column({0})), cloud(column({3}))).cost == 9);
  const cloud pair = in_plane(cloud(column({0, 1})));
  CHECK_THAT(wasserstein_distance(pair, in_plane(cloud(column({0, 1.01}))), 200),
             WithinRel(0.00996540262828, 1e-11));
  CHECK_THAT(wasserstein_distance(pair, in_plane(cloud(column({0, 101}))), 200),
             WithinRel(99.6540262828, 1e-11));
}

TEST_CASE("clouds along a line are as far apart as their quantile functions") {
  monge::random_engine rng(31);
  for (int trial = 0; trial < 20; ++trial) {
    const cloud x = random_cloud(rng, 1), y = random_cloud(rng, 1);
    for (const double order : {1.0, 1.5, 2.0, 3.0, 4.0, 40.0, 1000.0}) {
      CAPTURE(trial, order);
      CHECK_THAT(wasserstein_distance(in_plane(x), in_plane(y), order),
                 WithinRel(wasserstein_distance(x, y, order), 1e-11));
    }
  }
}

TEST_CASE("the distance between clouds is a metric that scales with the points") {
  monge::random_engine rng(32);
  for (int trial = 0; trial < 60; ++trial) {
    const double order = 1 + trial % 3;
    const cloud x = random_cloud(rng, 3), y = random_cloud(rng, 3), z = random_cloud(rng, 3);
    const double xy = wasserstein_distance(x, y, order);
    const cloud reversed(x.points().colwise().reverse(), 3 * x.weights().reverse());
    CHECK(wasserstein_distance(x, reversed, order) == 0);
    CHECK_THAT(wasserstein_distance(y, x, order), WithinRel(xy, 1e-13));
    CHECK(xy <= wasserstein_distance(x, z, order) + wasserstein_distance(z, y, order));
    CHECK(xy <= wasserstein_distance(x, y, order + 1) * (1 + 1e-13));
    const double scale = trial % 2 == 0 ? 1e-200 : 1e200;
    CHECK_THAT(wasserstein_distance(cloud(scale * x.points(), x.weights()),
                                    cloud(scale * y.points(), y.weights()), order),
               WithinRel(scale * xy, 1e-13));
  }
}

TEST_CASE("tight clusters far apart are each matched exactly") {
  monge::random_engine rng(33);
  for (const index_t size : {10, 200}) {
    MatrixXd x = normal_matrix(rng, 2 * size, 2), y = normal_matrix(rng, 2 * size, 2);
    x.bottomRows(size).array() += 1e9;
    y.bottomRows(size).array() += 1e9;
    const double nearby =
        monge::optimal_transport(cloud(x.topRows(size)), cloud(y.topRows(size))).cost;
    const double distant =
        monge::optimal_transport(cloud(x.bottomRows(size)), cloud(y.bottomRows(size))).cost;
    CHECK_THAT(wasserstein_distance(cloud(x), cloud(y)),
               WithinRel(std::sqrt((nearby + distant) / 2), 1e-12));
  }
}

TEST_CASE("the barycentric map recovers the gradient of a convex function") {
  monge::random_engine rng(34);
  const MatrixXd x = normal_matrix(rng, 50, 2), images = x * MatrixXd{{2, 1}, {1, 3}};
  const cloud to(images.colwise().reverse());
  CHECK(monge::barycentric_map(monge::optimal_transport(cloud(x), to), to.points())
            .isApprox(images, 1e-14));
}

TEST_CASE("displacement interpolation moves at constant speed") {
  monge::random_engine rng(35);
  const cloud x = random_cloud(rng, 2), y = random_cloud(rng, 2);
  const auto transport = monge::optimal_transport(x, y);
  const double length = std::sqrt(transport.cost);
  for (const double t : {0.0, 0.3, 1.0}) {
    const cloud between = monge::displacement_interpolation(x, y, transport, t);
    CHECK_THAT(wasserstein_distance(x, between), WithinAbs(t * length, 1e-13));
    CHECK_THAT(wasserstein_distance(between, y), WithinAbs((1 - t) * length, 1e-13));
  }
  CHECK_THROWS_WITH(monge::displacement_interpolation(x, y, transport, 2), mentions("t is 2"));
}

cloud mean_measure(const std::vector<cloud>& clouds, const VectorXd& weights) {
  MatrixXd points(0, clouds.front().dimension());
  VectorXd masses;
  for (index_t k = 0; k < weights.size(); ++k) {
    const index_t size = clouds[k].size();
    points.conservativeResize(points.rows() + size, Eigen::NoChange);
    masses.conservativeResize(points.rows());
    points.bottomRows(size) = clouds[k].points();
    masses.tail(size) = weights[k] * clouds[k].weights();
  }
  return {points, masses};
}

TEST_CASE("the nested distance is at least the distance between the mean measures") {
  monge::random_engine rng(36);
  for (int trial = 0; trial < 24; ++trial) {
    const double order = 1 + trial % 3;
    std::vector<cloud> first, second;
    for (int k = 0; k < 4; ++k) first.push_back(random_cloud(rng, 2));
    for (int k = 0; k < 3; ++k) second.push_back(random_cloud(rng, 2));
    const VectorXd a = random_masses(rng, 4), b = random_masses(rng, 3);
    CHECK(monge::nested_wasserstein_distance(first, a, second, b, order, {.threads = 1}) >=
          wasserstein_distance(mean_measure(first, a), mean_measure(second, b), order));
  }
}

TEST_CASE("Dirichlet processes of equal concentration are as far apart as their bases") {
  monge::random_engine rng(37);
  const cloud g = random_cloud(rng, 2), h = random_cloud(rng, 2);
  const auto transport = monge::optimal_transport(g, h);
  const index_t arcs = std::ssize(transport.plan);
  MatrixXd from(arcs, 2), to(arcs, 2);
  VectorXd shapes(arcs);
  for (index_t k = 0; k < arcs; ++k) {
    from.row(k) = g.points().row(transport.plan[k].source);
    to.row(k) = h.points().row(transport.plan[k].target);
    shapes[k] = 5 * transport.plan[k].mass;
  }
  // The two marginals of a process based on the optimal coupling are the two processes. For these
  // samples the nested distance equals that of their mean measures, which tend to the bases.
  std::vector<cloud> first, second;
  for (int draw = 0; draw < 60; ++draw) {
    const VectorXd weights = monge::draw_dirichlet(rng, shapes);
    first.emplace_back(from, weights);
    second.emplace_back(to, weights);
  }
  const double nested = monge::nested_wasserstein_distance(first, second, 2, {.threads = 1});
  CHECK_THAT(nested, WithinRel(wasserstein_distance(mean_measure(first, ones(60)),
                                                    mean_measure(second, ones(60))),
                               1e-12));
  // The mean of a function under a draw has variance Var / (concentration + 1).
  const VectorXd costs = (from - to).rowwise().squaredNorm();
  const double variance = shapes.dot(costs.cwiseAbs2()) / 5 - transport.cost * transport.cost;
  CHECK_THAT(nested * nested, WithinAbs(transport.cost, 4 * std::sqrt(variance / 6 / 60)));
}

TEST_CASE("the nested distance between laws on point masses is the distance on the line") {
  using line = monge::empirical_measure<double>;
  const std::vector first{line(column({0})), line(column({1}))};
  const std::vector second{line(column({1.01})), line(column({0}))};
  CHECK_THAT(monge::nested_wasserstein_distance(first, second, 200, {.threads = 1}),
             WithinRel(0.00996540262828, 1e-11));
  CHECK_THROWS_WITH(monge::nested_wasserstein_distance(first, ones(3), second, ones(2)),
                    mentions("first_weights has size 3"));
}

TEST_CASE("clouds name a bad argument") {
  CHECK_THROWS_WITH(cloud(ones(2), ones(3)), mentions("weights has size 3"));
  CHECK_THROWS_WITH(cloud(ones(2), column({1.5, -0.5})), mentions("weights[1]"));
  CHECK_THROWS_WITH(cloud(column({0, forbidden})), mentions("points[1]"));
  CHECK_THROWS_WITH(cloud(MatrixXd(0, 2)), mentions("points is empty"));
  const cloud flat(ones(2)), plane(MatrixXd::Ones(2, 2));
  CHECK_THROWS_WITH(wasserstein_distance(flat, plane), mentions("dimensions 1 and 2"));
  CHECK_THROWS_WITH(wasserstein_distance(flat, flat, 0.5), mentions("order is 0.5"));
}

TEST_CASE("a plan is optimal even where its costs underflow, and overflow is an error") {
  const monge::point_cloud<double> from(MatrixXd{{0, 0}, {0.01, 0}});
  const monge::point_cloud<double> nearby(MatrixXd{{0.011, 0}, {0.001, 0}});
  const auto transport = monge::optimal_transport(from, nearby, 200);
  REQUIRE(transport.plan.size() == 2);
  CHECK(transport.plan[0].target == 1);
  const monge::point_cloud<double> distant(MatrixXd{{0, 0}, {101, 0}});
  CHECK_THROWS_WITH(monge::optimal_transport(from, distant, 200),
                    mentions("overflows at order 200"));
}
