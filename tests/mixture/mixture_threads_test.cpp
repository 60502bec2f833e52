#include <monge/mixture.hpp>

#include "mixture/simulation.hpp"
#include "support/catch.hpp"

using namespace monge;

TEST_CASE("mixture results do not depend on the number of threads", "[threads]") {
  random_engine rng(1);
  const gaussian_location family(1.0);
  const Eigen::MatrixXd x = draw_sample(rng, mixing_measure(family, {0, 3}, {1, 2}), 9000).points;
  const Eigen::MatrixXd few = x.topRows(100);
  const auto groups = mixture_support::multilevel_simulation(rng, 12).groups;
  const auto results = [&](int threads) {
    const gibbs_options brief{.draws = 10, .warmup = 0, .threads = threads};
    return std::vector{
        fit_mixture(family, x, 2, {.starts = 2, .threads = threads}).log_likelihood,
        deconvolve_on_grid(family, x, {-1, 0, 1, 2, 3}, {.threads = threads}).log_likelihood,
        summarize(sample_mixture(family, few, dirichlet_process{}, brief), {.threads = threads})
            .radius,
        multilevel_means(groups, 2, {.starts = 2, .threads = threads}).objective};
  };
  CHECK(results(1) == results(3));
}
