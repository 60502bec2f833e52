#include <monge/dependence/rank_tests.hpp>
#include <monge/dependence/transport_dependency.hpp>

#include "dependence/samples.hpp"
#include "support/catch.hpp"

TEST_CASE("null distributions do not depend on the number of threads", "[threads]") {
  monge::random_engine rng(1);
  const Eigen::MatrixXd x = normal_points(rng, 12, 2);
  const Eigen::MatrixXd y = normal_points(rng, 12, 2);
  const auto draws = [&](int threads) {
    const monge::permutation_options options{.permutations = 70, .seed = 5, .threads = threads};
    Eigen::MatrixXd all(70, 3);
    all << monge::rank_energy_test(x, y, options).null.draws(),
        monge::rank_independence_test(x, y, options).null.draws(),
        monge::transport_dependency_test(x, y, {.copies = 2}, options).null.draws();
    return all;
  };
  CHECK(draws(1) == draws(3));
}
