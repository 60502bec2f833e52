#include <monge/transport/barycenter.hpp>
#include <monge/transport/nested.hpp>
#include <monge/transport/sinkhorn.hpp>

#include <vector>

#include "transport/problems.hpp"

using namespace transport_test;

TEST_CASE("transport results do not depend on the number of threads", "[threads]") {
  monge::random_engine rng(51);
  std::vector<monge::point_cloud<double>> clouds;
  clouds.reserve(5);
  for (int k = 0; k < 5; ++k) clouds.emplace_back(normal_matrix(rng, 65 + k, 2));

  const MatrixXd distances = monge::pairwise_distances(clouds, 2, {.threads = 3});
  CHECK(distances == monge::pairwise_distances(clouds, 2, {.threads = 1}));
  CHECK(distances.isApprox(monge::pairwise_distances(clouds, clouds, 2, {.threads = 2}), 1e-13));
  CHECK(distances(3, 1) == monge::wasserstein_distance(clouds[3], clouds[1]));

  const auto barycenter = [&](int threads) {
    return monge::free_support_barycenter(clouds, clouds[0], {.threads = threads}).barycenter;
  };
  CHECK(barycenter(1).points() == barycenter(3).points());

  const monge::power_cost cost(uniform_matrix(rng, 1500, 1), uniform_matrix(rng, 1400, 1));
  const auto entropic = [&](int threads) {
    return monge::sinkhorn(ones(1500), ones(1400), cost, {.regularization = 5, .threads = threads})
        .cost;
  };
  CHECK(entropic(1) == entropic(2));

  const monge::point_cloud many(uniform_matrix(rng, 2100, 1)), few(uniform_matrix(rng, 1030, 1));
  const auto on_demand = [&](int threads) {
    return monge::sinkhorn_divergence(
               many, few,
               {.regularization = 5, .tolerance = 1e-3, .max_stored = 0, .threads = threads})
        .debiased_cost;
  };
  CHECK(on_demand(1) == on_demand(3));
}
