#include <monge/transport/sliced.hpp>

#include <cmath>
#include <numbers>

#include "support/catch.hpp"
#include "support/cloud_designs.hpp"

using cloud_designs::normal_points;

TEST_CASE("the sliced distance of a shift is its closed form") {
  monge::random_engine rng(1);
  const monge::index_t dimension = GENERATE(1, 2, 5);
  const Eigen::MatrixXd x = normal_points(20, dimension, rng);
  Eigen::MatrixXd y = x;
  y.col(0).array() += 3;
  const monge::point_cloud from(x), to(y);
  // The relative error of 4,000 directions is at most 0.011.
  CHECK_THAT(sliced_wasserstein_distance(from, to, 2, {.directions = 4000}),
             WithinRel(3 / std::sqrt(double(dimension)), 0.04));
  if (dimension == 2) {
    CHECK_THAT(sliced_wasserstein_distance(from, to, 1, {.directions = 4000}),
               WithinRel(6 / std::numbers::pi, 0.04));
  }
}

TEST_CASE("the sliced distance honours weights, stays below W2 and ignores threads", "[threads]") {
  monge::random_engine rng(2);
  const Eigen::MatrixXd x = normal_points(3, 3, rng);
  Eigen::MatrixXd repeated(4, 3);
  repeated << x, x.row(0);
  const monge::point_cloud weighted(x, {2, 1, 1}), other(normal_points(600, 3, rng));
  const double sliced = sliced_wasserstein_distance(weighted, other, 2, {.threads = 1});
  CHECK_THAT(sliced_wasserstein_distance(monge::point_cloud(repeated), other),
             WithinRel(sliced, 1e-12));
  CHECK(sliced_wasserstein_distance(weighted, other, 2, {.threads = 3}) == sliced);
  CHECK(sliced <= wasserstein_distance(weighted, other));
  CHECK(sliced_wasserstein_distance(other, other) == 0);

  CHECK_THROWS_WITH(
      sliced_wasserstein_distance(other, monge::point_cloud(normal_points(2, 2, rng))),
      mentions("dimensions 3 and 2"));
  CHECK_THROWS_WITH(sliced_wasserstein_distance(other, other, 0.5), mentions("order"));
  CHECK_THROWS_WITH(sliced_wasserstein_distance(other, other, 2, {.directions = 0}),
                    mentions("directions"));
}
