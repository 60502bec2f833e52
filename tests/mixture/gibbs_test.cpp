#include <monge/mixture.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

#include "mixture/simulation.hpp"
#include "support/catch.hpp"

using namespace monge;

TEST_CASE("the Dirichlet-process posterior matches a sum over all partitions") {
  const std::vector<double> x{0, 1, 7};
  const gamma_prior<> prior{2, 0.5};
  // A cluster's factor: concentration (size - 1)! times its marginal likelihood, without the x!.
  const auto cluster = [&](double size, double total) {
    return 1.5 * std::tgamma(size) * std::pow(prior.rate, prior.shape) / std::tgamma(prior.shape) *
           std::tgamma(prior.shape + total) / std::pow(prior.rate + size, prior.shape + total);
  };
  Eigen::Array3d exact(cluster(3, 8), 0, cluster(1, 0) * cluster(1, 1) * cluster(1, 7));
  for (const double alone : x) exact[1] += cluster(1, alone) * cluster(2, 8 - alone);
  exact /= exact.sum();

  const auto posterior = sample_mixture(poisson_kernel<>(), prior, x, dirichlet_process{1.5},
                                        {.draws = 2500, .threads = 1});
  CHECK(posterior.status == solver_status::converged);
  for (index_t clusters = 1; clusters <= 3; ++clusters) {
    const auto count = std::count(posterior.clusters.begin(), posterior.clusters.end(), clusters);
    CHECK_THAT(static_cast<double>(count) / 10000, WithinAbs(exact[clusters - 1], 0.025));
  }
  CHECK_THAT(posterior.log_likelihood[7],
             WithinAbs(log_density(posterior.draws[7], x).sum(), 1e-10));
}

TEST_CASE("the Wasserstein summary is blind to label switching") {
  const gaussian_location family(1.0);
  const std::vector draws{mixing_measure(family, {0, 10}, {1, 3}),
                          mixing_measure(family, {12, 2}, {3, 1}),
                          mixing_measure(family, {11, 1, 11}, {2, 1, 1})};
  const auto summary = summarize(draws, 2, {.threads = 1});
  REQUIRE(summary.center.size() == 2);
  CHECK_THAT(summary.center.atoms()[0], WithinAbs(11, 1e-9));
  CHECK_THAT(summary.center.atoms()[1], WithinAbs(1, 1e-9));
  CHECK_THAT(summary.center.weights()[0], WithinAbs(0.75, 1e-9));
  CHECK_THAT(summary.radius, WithinAbs(1, 1e-6));
  // The distances are 0, 1 and 1, and the radius has rank (3 + 1) level among them.
  CHECK_THAT(summarize(draws, 2, {.level = 0.25, .threads = 1}).radius, WithinAbs(0, 1e-4));
}

TEST_CASE("with default priors the credible ball holds the truth") {
  random_engine rng(1);
  const auto truth = mixture_support::random_gaussian_mixture(rng, 2, 2, 10);
  const Eigen::MatrixXd x = draw_sample(rng, truth, 200).points;
  const auto posterior = sample_mixture(truth.family(), x, finite_mixture{2},
                                        {.draws = 300, .warmup = 100, .threads = 1});
  CHECK(posterior.status == solver_status::converged);
  const auto summary = summarize(posterior, {.threads = 1});
  CHECK(wasserstein_distance(summary.center, truth) < summary.radius);
  CHECK(composite_hellinger_distance(summary.center, truth) < 0.15);
}

TEST_CASE("a small group borrows strength from the others") {
  random_engine rng(2);
  const mixing_measure base(gaussian_location<>(), {-4, 0, 4}, {1, 1, 1});
  const gibbs_options options{
      .chains = 2, .draws = 100, .warmup = 100, .thinning = 1, .threads = 1};
  std::vector<mixing_measure<gaussian_location<>>> truths;
  std::vector<Eigen::MatrixXd> groups;
  for (int j = 0; j < 12; ++j) {
    truths.push_back(draw_dirichlet_process(rng, 1, base));
    groups.push_back(draw_sample(rng, truths.back(), j < 8 ? 5 : 100).points);
  }
  const normal_prior<> prior{0, 5};
  const auto together =
      sample_mixture(base.family(), prior, groups, hierarchical_dirichlet_process{}, options);
  double shared_error = 0;
  double lone_error = 0;
  for (index_t j = 0; j < 8; ++j) {
    const auto alone =
        sample_mixture(base.family(), prior, groups[j], dirichlet_process{}, options);
    shared_error += distances_to(group_draws(together, j), truths[j], 1, {.threads = 1}).mean();
    lone_error += distances_to(alone.draws, truths[j], 1, {.threads = 1}).mean();
  }
  CHECK(shared_error < 0.8 * lone_error);
}

TEST_CASE("the samplers give defined results on degenerate input") {
  const gibbs_options brief{.chains = 2, .draws = 20, .warmup = 5, .threads = 1};
  const auto check_defined = [](const auto& posterior) {
    CHECK(posterior.status == solver_status::iteration_limit);  // Too few draws to tell.
    CHECK(std::isfinite(summarize(posterior, {.threads = 1}).radius));
  };
  const std::vector<double> tied{2, 2, 2};
  check_defined(
      sample_mixture(gaussian_location_scale<>(), std::vector{0.0}, finite_mixture{5}, brief));
  check_defined(
      sample_mixture(gaussian_location_scale<>(), tied, dirichlet_process{1e-100}, brief));
  check_defined(sample_mixture(gaussian_location_scale<>(),
                               normal_inverse_gamma<>{0, 1, 1e-3, 1e-3}, tied, dirichlet_process{},
                               brief));
  check_defined(
      sample_mixture(poisson_kernel<>(), std::vector<double>{0, 0}, dirichlet_process{}, brief));
  check_defined(sample_mixture(multivariate_gaussian<>(3), Eigen::MatrixXd{{1, 0, 2}, {2, 0, 4}},
                               finite_mixture{3}, brief));
  check_defined(sample_mixture(gaussian_location<>(), std::vector{tied, {1.0}},
                               hierarchical_dirichlet_process{{1}, {1e-100}}, brief));
}

TEST_CASE("the samplers refuse bad input by name") {
  const gaussian_location family(1.0);
  const std::vector<double> x{0, 1};
  const hierarchical_dirichlet_process hierarchy;
  CHECK_THROWS_WITH(sample_mixture(family, x, finite_mixture{}), mentions("components"));
  CHECK_THROWS_WITH(sample_mixture(family, x, dirichlet_process{-1}), mentions("concentration"));
  CHECK_THROWS_WITH(sample_mixture(family, x, dirichlet_process{1e9}, {.threads = 1}),
                    mentions("atoms"));
  CHECK_THROWS_WITH(sample_mixture(family, x, dirichlet_process{1, gamma_prior<>{0, 1}}),
                    mentions("shape"));
  CHECK_THROWS_WITH(sample_mixture(family, normal_prior<>{0, 0}, x, dirichlet_process{}),
                    mentions("sd"));
  CHECK_THROWS_WITH(sample_mixture(family, x, dirichlet_process{}, {.draws = 0}),
                    mentions("draws"));
  CHECK_THROWS_WITH(sample_mixture(family, x, dirichlet_process{}, {.thinning = 0}),
                    mentions("thinning"));
  CHECK_THROWS_WITH(sample_mixture(family, std::vector{x, {}}, hierarchy),
                    mentions("group 1: points is empty"));
  CHECK_THROWS_WITH(sample_mixture(family, std::vector<std::vector<double>>{}, hierarchy),
                    mentions("groups is empty"));
  CHECK_THROWS_WITH(normal_inverse_wishart<>{}.check(multivariate_gaussian<>(2)),
                    mentions("degrees"));
  CHECK_THROWS_WITH(group_draws(mixture_posterior<gaussian_location<>>{}, 0),
                    mentions("no groups"));
  CHECK_THROWS_WITH(summarize(std::vector{mixing_measure(family, {0}, {1})}, 1, {.level = 1}),
                    mentions("level"));
}
