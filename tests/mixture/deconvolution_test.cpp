#include <monge/mixture.hpp>

#include <cmath>
#include <vector>

#include "mixture/simulation.hpp"
#include "support/catch.hpp"

using namespace monge;

namespace {

/// Recomputes the optimality conditions from the densities alone.
template <class Family>
void check_certificate(const Family& family, const Eigen::MatrixXd& x) {
  const auto result = deconvolve(family, x, {.threads = 1});
  REQUIRE(result.status == solver_status::converged);
  const Eigen::ArrayXd mixture = log_density(result.measure, x);
  CHECK_THAT(result.log_likelihood, WithinRel(mixture.sum(), 1e-12));
  Eigen::VectorXd gradient(result.gradient.size());
  for (index_t j = 0; j < gradient.size(); ++j) {
    const mixing_measure single(family, {result.grid[j]}, {1});
    gradient[j] = (log_density(single, x).array() - mixture).exp().mean();
  }
  CHECK(gradient.maxCoeff() <= 1 + 1.01e-8);
  CHECK(gradient.isApprox(result.gradient, 1e-9));
}

}  // namespace

TEST_CASE("deconvolution meets its optimality conditions") {
  random_engine rng(GENERATE(1, 2, 3));
  const auto noisy = [&](const auto& family) {
    return draw_sample(rng, mixing_measure(family, {1, 3, 9}, {2, 2, 1}), 300).points;
  };
  check_certificate(gaussian_location(0.7), noisy(gaussian_location(0.7)));
  check_certificate(laplace_location(0.5), noisy(laplace_location(0.5)));
  check_certificate(poisson_kernel<>(), noisy(poisson_kernel<>()));
  check_certificate(isotropic_gaussian<>(1, 2),
                    mixture_support::normal_vector(rng, 300, 0, 2).reshaped(150, 2));
}

TEST_CASE("deconvolution copes with points that need many atoms, up to its limit") {
  random_engine rng(5);
  check_certificate(gaussian_location<>(), mixture_support::normal_vector(rng, 200, 0, 30));
  CHECK_THROWS_WITH(
      deconvolve(gaussian_location<>(), mixture_support::normal_vector(rng, 10000, 0, 1e6)),
      mentions("limit of 20000"));
}

TEST_CASE("deconvolution of two points has the known solution") {
  // Points at -a and a: one atom at 0 if a <= 1, and otherwise atoms at +-t with t = a tanh(a t).
  const auto nearby = deconvolve(gaussian_location<>(), std::vector{-0.8, 0.8});
  CHECK(wasserstein_distance(nearby.measure, mixing_measure(gaussian_location<>(), {0}, {1})) <
        0.02);
  double t = 1;
  for (int step = 0; step < 100; ++step) t = 1.5 * std::tanh(1.5 * t);
  const auto distant = deconvolve(gaussian_location<>(), std::vector{-1.5, 1.5});
  CHECK(wasserstein_distance(distant.measure,
                             mixing_measure(gaussian_location<>(), {-t, t}, {1, 1}),
                             1) < 0.03);  // The grid's step.
}

TEST_CASE("the gap bounds the likelihood still to be gained") {
  random_engine rng(4);
  const Eigen::MatrixXd x = mixture_support::normal_vector(rng, 500, 0, 2);
  const auto best = deconvolve(gaussian_location<>(), x);
  for (const index_t iterations : {0, 1, 3}) {
    const auto early = deconvolve(gaussian_location<>(), x, {.max_iterations = iterations});
    CHECK(early.status == solver_status::iteration_limit);
    CHECK(early.log_likelihood < best.log_likelihood);
    CHECK(early.log_likelihood + 500 * early.gap >= best.log_likelihood);
  }
}

TEST_CASE("deconvolution gives defined results on degenerate input") {
  const gaussian_location family(1.0);
  CHECK(deconvolve(family, std::vector{2.0, 2.0}).measure.atoms() == std::vector{2.0});
  CHECK(deconvolve(poisson_kernel<>(), std::vector{0.0}).log_likelihood == 0);

  // An outlier gets an atom of its own, and leaves the grid fine elsewhere.
  const auto outlier = deconvolve(family, std::vector{0.0, 0.5, 1e9}, {.weights = {2, 2, 1}});
  CHECK(outlier.status == solver_status::converged);
  CHECK_THAT(outlier.measure.atoms().front(), WithinAbs(0.25, 0.051));
  CHECK_THAT(outlier.measure.weights().tail(1)[0], WithinAbs(0.2, 1e-7));

  const auto repeated = deconvolve_on_grid(family, std::vector{0.0, 0.0, 50.0}, {0, 0, 50, 1000});
  CHECK(wasserstein_distance(repeated.measure, mixing_measure(family, {0, 50}, {2, 1}), 1) < 1e-6);
  CHECK_THROWS_WITH(deconvolve_on_grid(family, std::vector{0.0}, {}), mentions("grid is empty"));
  CHECK_THROWS_WITH(deconvolve_on_grid(poisson_kernel<>(), std::vector{1.0}, {0}),
                    mentions("no atom"));
}
