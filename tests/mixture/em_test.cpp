#include <monge/mixture.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "mixture/simulation.hpp"
#include "support/catch.hpp"

using namespace monge;

namespace {

/// One step of EM for Gaussians, straight from the textbook.
auto textbook_em_step(const mixing_measure<multivariate_gaussian<>>& from,
                      const Eigen::MatrixXd& x) {
  const Eigen::MatrixXd chances = responsibilities(from, x);
  const Eigen::VectorXd counts = chances.colwise().sum();
  std::vector<gaussian<>> atoms;
  for (index_t j = 0; j < from.size(); ++j) {
    const Eigen::VectorXd mean = x.transpose().lazyProduct(chances.col(j)) / counts[j];
    const Eigen::MatrixXd centered = x.rowwise() - mean.transpose();
    const Eigen::MatrixXd weighted = chances.col(j).asDiagonal() * centered;
    atoms.push_back({mean, centered.transpose().lazyProduct(weighted) / counts[j]});
  }
  return mixing_measure(from.family(), atoms, counts);
}

/// The path never falls, ends at the likelihood of the result, and ends where EM cannot go on.
template <class Family>
void check_em_ascent(const mixing_measure<Family>& truth, index_t components, std::uint64_t seed) {
  random_engine rng(seed);
  const Eigen::MatrixXd x = draw_sample(rng, truth, 400).points;
  const auto fit = fit_mixture(truth.family(), x, components, {.seed = seed, .threads = 1});
  CHECK(fit.status == solver_status::converged);
  CHECK(std::is_sorted(fit.trace.begin(), fit.trace.end()));
  CHECK_THAT(fit.log_likelihood, WithinRel(log_density(fit.measure, x).sum(), 1e-12));
  CHECK(fit.log_likelihood >= log_density(truth, x).sum());
  const auto further = fit_mixture(fit.measure, x, {.max_iterations = 1});
  CHECK_THAT(further.log_likelihood, WithinAbs(fit.log_likelihood, 1e-5));

  // A call always takes its first step, so nothing can hide a fall here.
  mixing_measure current = truth;
  for (int step = 0; step < 10; ++step) {
    const double before = log_density(current, x).sum();
    current = fit_mixture(current, x, {.max_iterations = 1}).measure;
    CHECK(log_density(current, x).sum() >= before - 1e-10);
  }
}

}  // namespace

TEST_CASE("EM follows the textbook iteration") {
  random_engine rng(1);
  const index_t dimension = GENERATE(1, 2, 6, 11);
  const auto truth =
      mixture_support::random_gaussian_mixture(rng, 3, dimension, dimension == 6 ? 12 : 3);
  const Eigen::MatrixXd x = draw_sample(rng, truth, 700).points;
  auto expected = truth;
  for (int step = 0; step < 3; ++step) expected = textbook_em_step(expected, x);
  const auto fit =
      fit_mixture(truth, x, {.tolerance = 0, .max_iterations = 3, .accelerate = false});
  CHECK(fit.measure.weights().isApprox(expected.weights(), 1e-8));
  for (index_t j = 0; j < 3; ++j) {
    CHECK(fit.measure.atoms()[j].mean.isApprox(expected.atoms()[j].mean, 1e-8));
    CHECK(fit.measure.atoms()[j].covariance.isApprox(expected.atoms()[j].covariance, 1e-8));
  }
}

TEST_CASE("EM's likelihood never falls, with the right number of atoms or too many") {
  const std::uint64_t seed = GENERATE(1, 2, 3);
  const index_t components = GENERATE(2, 4);
  random_engine rng(seed);
  check_em_ascent(mixing_measure(gaussian_location<>(), {0, 2}, {1, 2}), components, seed);
  check_em_ascent(mixing_measure(gaussian_location_scale<>(), {{0, 1}, {2, 3}}, {1, 2}), components,
                  seed);
  check_em_ascent(mixing_measure(poisson_kernel<>(), {0, 4}, {1, 2}), components, seed);
  check_em_ascent(mixture_support::random_gaussian_mixture(rng, 2, 3, 4), components, seed);
}

TEST_CASE("EM finds the known maximum for the death notices, faster with extrapolation") {
  // Days in 1910-12 on which The Times announced 0, ..., 9 deaths of women over 80 (Hasselblad
  // 1969).
  const std::vector<double> deaths{0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
  em_options options{.tolerance = 1e-13, .weights = {162, 267, 271, 185, 111, 61, 27, 8, 3, 1}};
  const mixing_measure start(poisson_kernel<>(), {1, 2.5}, {0.3, 0.7});
  const auto fast = fit_mixture(start, deaths, options);
  CHECK_THAT(fast.log_likelihood, WithinAbs(-1989.94586, 1e-5));
  CHECK_THAT(fast.measure.weights()[0], WithinAbs(0.3599, 2e-4));
  CHECK_THAT(fast.measure.atoms()[0], WithinAbs(1.2561, 3e-4));
  CHECK_THAT(fast.measure.atoms()[1], WithinAbs(2.6634, 3e-4));
  CHECK_THAT(fast.bic, WithinAbs(2 * 1989.94586 + 3 * std::log(1096.0), 1e-4));
  options.accelerate = false;
  CHECK(fit_mixture(start, deaths, options).iterations > 5 * fast.iterations);
  options.max_iterations = 20;
  CHECK(fit_mixture(start, deaths, options).status == solver_status::iteration_limit);
}

TEST_CASE("EM does not depend on the data's units or on the voids between clusters") {
  random_engine rng(5);
  const mixing_measure truth(gaussian_location_scale<>(), {{0, 1}, {1e7, 2}, {1e7 + 20, 1}},
                             {1, 1, 1});
  const Eigen::MatrixXd x = draw_sample(rng, truth, 900).points;
  const auto fit = fit_mixture(truth.family(), x, 3, {.threads = 1});
  CHECK_FALSE(fit.degenerate);
  CHECK(composite_hellinger_distance(fit.measure, truth) < 0.1);
  for (const double unit : {1e-100, 1e100}) {
    const auto scaled = fit_mixture(truth.family(), Eigen::MatrixXd(unit * x), 3, {.threads = 1});
    CHECK_THAT(scaled.log_likelihood + 900 * std::log(unit), WithinAbs(fit.log_likelihood, 1e-4));
  }
}

TEST_CASE("starts on a sample of many points still find a small, far cluster") {
  random_engine rng(8);
  const mixing_measure truth(gaussian_location_scale<>(), {{0, 1}, {5, 1}, {300, 1}},
                             {1, 1, 0.0006});
  const Eigen::MatrixXd x = draw_sample(rng, truth, 20000).points;
  const auto fit = fit_mixture(truth.family(), x, 3, {.threads = 1});
  CHECK(std::is_sorted(fit.trace.begin(), fit.trace.end()));
  CHECK_THAT(fit.log_likelihood,
             WithinAbs(fit_mixture(truth, x, {.threads = 1}).log_likelihood, 1e-3));
}

TEST_CASE("EM works in single precision") {
  random_engine rng(6);
  const mixing_measure truth(gaussian_location_scale<float>(), {{0, 1}, {5, 0.5F}}, {1, 2});
  const Eigen::MatrixXf x = draw_sample(rng, truth, 3000).points;
  const auto fit = fit_mixture(truth.family(), x, 2, {.threads = 1});
  CHECK(fit.status == solver_status::converged);
  CHECK(fit.log_likelihood >= log_density(truth, x).cast<double>().sum());
}

TEST_CASE("EM gives defined results on degenerate input") {
  const gaussian_location_scale family;
  SECTION("one point") {
    const auto fit = fit_mixture(family, std::vector{3.0}, 1);
    CHECK(fit.degenerate);
    CHECK(fit.measure.atoms()[0].mean == 3);
    CHECK(std::isfinite(fit.log_likelihood));
  }
  SECTION("ties rest on the floor") {
    const auto fit = fit_mixture(gaussian_location_scale(1e-4), std::vector<double>{0, 0, 0, 1}, 2);
    CHECK(fit.degenerate);
    CHECK_THAT(fit.log_likelihood, WithinAbs(3 * std::log(0.75) + std::log(0.25) -
                                                 2 * std::log(2e-4 * std::numbers::pi),
                                             1e-12));
  }
  SECTION("constant and collinear columns leave the clusters as they are") {
    random_engine rng(7);
    const auto sample = draw_sample(rng, mixing_measure(family, {{0, 1}, {12, 1}}, {1, 1}), 200);
    Eigen::MatrixXd x(200, 4);
    x << sample.points, Eigen::VectorXd::Constant(200, 0.1), 3 * sample.points,
        Eigen::VectorXd::Zero(200);
    const auto fit = fit_mixture(multivariate_gaussian<>(4), x, 2, {.threads = 1});
    CHECK(fit.degenerate);
    CHECK(std::is_sorted(fit.trace.begin(), fit.trace.end()));
    CHECK(mixture_support::adjusted_mutual_information(classify(fit.measure, x), sample.labels) >
          0.999);
  }
  SECTION("an empty cluster keeps its atom, with weight zero") {
    const mixing_measure start(family, {{0, 1}, {1000, 1}}, {1, 1});
    const auto fit = fit_mixture(start, std::vector<double>{-1, 0, 1});
    CHECK(fit.measure.weights()[1] == 0);
    CHECK(fit.measure.atoms()[1].mean == 1000);
    CHECK_THAT(fit.measure.atoms()[0].sd, WithinAbs(std::sqrt(2.0 / 3), 1e-15));
  }
  SECTION("what cannot be fitted is refused") {
    const std::vector<double> x{1, 1, 2};
    CHECK_THROWS_WITH(fit_mixture(family, x, 3), mentions("distinct points"));
    CHECK_THROWS_WITH(
        fit_mixture(multivariate_gaussian<>(2), Eigen::MatrixXd::Ones(5, 2).eval(), 2),
        mentions("distinct points"));
    CHECK_THROWS_WITH(fit_mixture(family, x, 0), mentions("components"));
    CHECK_THROWS_WITH(fit_mixture(family, x, 1, {.starts = 0}), mentions("starts"));
    CHECK_THROWS_WITH(fit_mixture(family, x, 1, {.tolerance = NAN}), mentions("tolerance"));
    CHECK_THROWS_WITH(fit_mixture(family, x, 1, {.weights = {1, 2}}), mentions("weights"));
    CHECK_THROWS_WITH(fit_mixture(mixing_measure(poisson_kernel<>(), {0}, {1}), x),
                      mentions("start"));
    CHECK_THROWS_WITH(fit_mixture(gaussian_location(1e-200), x, 1), mentions("underflows"));
  }
}
