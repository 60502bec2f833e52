#include <monge/functional/transport_operator.hpp>

#include "support/catch.hpp"

TEST_CASE("cross-validation does not depend on the number of threads", "[threads]") {
  monge::random_engine rng(1);
  Eigen::MatrixXd source(6, 2);
  Eigen::MatrixXd target(5, 2);
  for (double& value : source.reshaped()) value = monge::draw_normal(rng);
  for (double& value : target.reshaped()) value = monge::draw_normal(rng);
  const auto one = monge::fit_transport_operator(source, target, {.threads = 1});
  const auto three = monge::fit_transport_operator(source, target, {.threads = 3});
  CHECK(one.linear == three.linear);
  CHECK(one.candidates.back().score == three.candidates.back().score);
}
