#include <monge/mixture.hpp>

#include <cmath>
#include <vector>

#include "mixture/simulation.hpp"
#include "support/cancelling.hpp"

using namespace monge;

TEST_CASE("every long mixture call reports its progress and can be cancelled") {
  random_engine rng(1);
  const gaussian_location family(1.0);
  const mixing_measure truth(family, {0, 8}, {1, 2});
  const Eigen::MatrixXd x = draw_sample(rng, truth, 40).points;
  const auto groups = mixture_support::multilevel_simulation(rng, 8).groups;
  const std::vector draws{truth, mixing_measure(family, {1, 7}, {1, 1})};
  using callback = const progress_callback&;

  check_cancels([&](callback p) { return fit_mixture(family, x, 2, {.progress = p}).status; });
  check_cancels([&](callback p) { return fit_mixture(truth, x, {.progress = p}).status; });
  check_cancels([&](callback p) { return deconvolve(family, x, {.progress = p}).status; });
  check_cancels([&](callback p) {
    return deconvolve_on_grid(family, x, {0, 4, 8}, {.progress = p}).status;
  });
  check_cancels([&](callback p) {
    return sample_mixture(family, x, finite_mixture{2},
                          {.draws = 200, .warmup = 20, .threads = 2, .progress = p})
        .status;
  });
  check_cancels([&](callback p) { return summarize(draws, 2, {.progress = p}).status; });
  check_cancels([&](callback p) {
    return multilevel_means(groups, 2, {.starts = 2, .threads = 1, .progress = p}).status;
  });
  check_cancels_by_throwing(
      [&](callback p) { return distances_to(draws, truth, 2, {.progress = p}); });
  check_cancels_by_throwing(
      [&](callback p) { return posterior_density(draws, x, {.progress = p}); });
}

TEST_CASE("clusters of floats keep their own spread however far apart they lie") {
  const float distance = GENERATE(10.0F, 1e3F, 1e5F, 1e6F);
  const std::vector x{-1.0F, 0.0F, 1.0F, distance - 1, distance, distance + 1};
  const auto fit = fit_mixture(gaussian_location_scale<float>(), x, 2);
  CHECK_FALSE(fit.degenerate);
  for (const auto& atom : fit.measure.atoms())
    CHECK_THAT(atom.sd, WithinRel(std::sqrt(2.0F / 3), 1e-4F));
  const auto full = fit_mixture(multivariate_gaussian<float>(1), x, 2);
  for (const auto& atom : full.measure.atoms())
    CHECK_THAT(atom.covariance(0, 0), WithinRel(2.0F / 3, 1e-4F));
}

TEST_CASE("the posterior mean density of one Poisson rate is negative binomial") {
  // The rate's posterior is Gamma(2 + 8, 0.5 + 3).
  const auto posterior =
      sample_mixture(poisson_kernel<>(), gamma_prior<>{2, 0.5}, std::vector{0, 1, 7},
                     finite_mixture{1}, {.draws = 2000, .threads = 1});
  const Eigen::VectorXd counts = Eigen::VectorXd::LinSpaced(300, 0, 299).reverse();
  const curve_bands<double> density = posterior_density(posterior, counts);
  CHECK_THAT(density.mean.sum(), WithinAbs(1, 1e-12));
  for (index_t j = 292; j < 300; ++j) {
    const double k = counts[j];
    const double exact = std::tgamma(10 + k) / std::tgamma(10) / std::tgamma(k + 1) *
                         std::pow(3.5 / 4.5, 10) / std::pow(4.5, k);
    CHECK_THAT(density.mean[j], WithinAbs(exact, 0.003));  // Four standard errors.
    CHECK(density.lower[j] < exact);
    CHECK(density.upper[j] > exact);
  }
}

TEST_CASE("mixture calls refuse tables past their limits before they allocate") {
  const gaussian_location family(1.0);
  const Eigen::VectorXd x = Eigen::VectorXd::LinSpaced(30000, 0, 1e6);
  const std::vector<double> atoms(x.begin(), x.end());
  const mixing_measure large(family, atoms, Eigen::VectorXd(Eigen::VectorXd::Ones(x.size())));
  CHECK_THROWS_WITH(responsibilities(large, x), mentions("table of 30000 x 30000"));
  CHECK_THROWS_WITH(composite_hellinger_distance(large, large), mentions("a and b would need"));
  CHECK_THROWS_WITH(multivariate_gaussian<>(5001), mentions("use isotropic_gaussian"));
  CHECK_THROWS_WITH(sample_mixture(family, x, finite_mixture{20000}, {.draws = 2000}),
                    mentions("draws and components"));
  CHECK_THROWS_WITH(multilevel_means(std::vector{atoms, atoms}, 1, {.local_atoms = 20000}),
                    mentions("local_atoms"));
}
