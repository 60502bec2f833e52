#include <monge/mixture.hpp>

#include <boost/math/quadrature/gauss_kronrod.hpp>

#include <cmath>
#include <numbers>
#include <vector>

#include "mixture/simulation.hpp"
#include "support/catch.hpp"

using namespace monge;

namespace {

template <class Family>
double density_at(const mixing_measure<Family>& measure, double x) {
  return std::exp(log_density(measure, std::vector{x})[0]);
}

/// h^2 between two mixtures on the line. The pieces end at whole numbers, where the kinks are.
template <class Family>
double integrated_squared_hellinger(const mixing_measure<Family>& a,
                                    const mixing_measure<Family>& b) {
  const auto overlap = [&](double x) { return std::sqrt(density_at(a, x) * density_at(b, x)); };
  double affinity = 0;
  for (int x = -40; x < 40; ++x)
    affinity += boost::math::quadrature::gauss<double, 15>::integrate(overlap, double(x), x + 1.0);
  return 1 - affinity;
}

template <class Family>
void check_hellinger_closed_form(const Family& family, atom_t<Family> a, atom_t<Family> b) {
  const double integral = integrated_squared_hellinger(mixing_measure(family, {a}, {1}),
                                                       mixing_measure(family, {b}, {1}));
  CHECK_THAT(family.squared_hellinger(a, b), WithinAbs(integral, 1e-12));
}

}  // namespace

TEST_CASE("mixture densities match their formulas") {
  const double root = std::sqrt(2 * std::numbers::pi);
  CHECK_THAT(density_at(mixing_measure(gaussian_location(2.0), {0, 3}, {1, 3}), 1),
             WithinRel((std::exp(-0.125) + 3 * std::exp(-0.5)) / (8 * root), 1e-14));
  CHECK_THAT(density_at(mixing_measure(gaussian_location_scale<>(), {{1, 0.5}}, {1}), 2),
             WithinRel(2 * std::exp(-2.0) / root, 1e-14));
  CHECK_THAT(density_at(mixing_measure(laplace_location(0.5), {1}, {1}), -1),
             WithinRel(std::exp(-4.0), 1e-14));
  const mixing_measure inflated(poisson_kernel<>(), {0, 2}, {1, 1});
  CHECK_THAT(density_at(inflated, 0), WithinRel((1 + std::exp(-2.0)) / 2, 1e-14));
  CHECK_THAT(density_at(inflated, 3), WithinRel(std::exp(-2.0) * 8 / 12, 1e-14));
  CHECK(density_at(mixing_measure(poisson_kernel<>(), {0}, {1}), 1) == 0);

  // The covariance has determinant 3, and (1, -1) has squared Mahalanobis length 2.
  const mixing_measure plane(multivariate_gaussian<>(2),
                             {{Eigen::Vector2d(1, 2), Eigen::MatrixXd{{2, 1}, {1, 2}}}}, {1});
  CHECK_THAT(log_density(plane, Eigen::MatrixXd{{2, 1}})[0],
             WithinAbs(-1 - std::log(root * root * std::sqrt(3.0)), 1e-14));

  // Far in the tail the density underflows, and its logarithm must not.
  CHECK_THAT(
      log_density(mixing_measure(gaussian_location<>(), {0, 1}, {1, 1}), std::vector{1001.0})[0],
      WithinRel(-5e5 - std::log(2 * root), 1e-14));
}

TEST_CASE("the families' Hellinger distances match quadrature") {
  check_hellinger_closed_form(gaussian_location(1.5), -1, 2);
  check_hellinger_closed_form(gaussian_location_scale<>(), {-1, 0.7}, {1, 2});
  check_hellinger_closed_form(laplace_location(0.8), -1, 2);
  const mixing_measure low(poisson_kernel<>(), {2}, {1});
  const mixing_measure high(poisson_kernel<>(), {5}, {1});
  double affinity = 0;
  for (int x = 0; x < 60; ++x) affinity += std::sqrt(density_at(low, x) * density_at(high, x));
  CHECK_THAT(composite_hellinger_distance(low, high), WithinAbs(std::sqrt(1 - affinity), 1e-13));
}

TEST_CASE("distances between mixing measures ignore labels and split atoms") {
  const gaussian_location family(1.0);
  const mixing_measure a(family, {3, 0, 1}, {5, 2, 3});
  const mixing_measure b(family, {2, -1}, {3, 1});
  CHECK_THAT(wasserstein_distance(a, b, 1), WithinAbs(1.05, 1e-14));
  CHECK_THAT(wasserstein_distance(a, b), WithinAbs(std::sqrt(1.15), 1e-14));
  const mixing_measure relabelled(family, {-1, 2, 7, 2}, {1, 1, 0, 2});
  CHECK(wasserstein_distance(b, relabelled) == 0);
  CHECK(composite_hellinger_distance(b, relabelled) == 0);

  const mixing_measure narrow(gaussian_location_scale<>(), {{0, 1}}, {1});
  const mixing_measure wide(gaussian_location_scale<>(), {{4, 4}}, {1});
  CHECK_THAT(wasserstein_distance(narrow, wide), WithinAbs(5, 1e-14));
  CHECK_THAT(composite_distance(narrow, wide, mean_precision_distance<double>),
             WithinAbs(4 + 15.0 / 16, 1e-14));

  // For commuting covariances the coordinates give W_2 between the Gaussians themselves.
  const multivariate_gaussian<> plane(2);
  const gaussian<> tilted{Eigen::Vector2d(1, 2), Eigen::MatrixXd{{5, 4}, {4, 5}}};
  const mixing_measure round(plane, {{Eigen::Vector2d(1, 0), Eigen::MatrixXd::Identity(2, 2)}},
                             {1});
  CHECK_THAT(wasserstein_distance(mixing_measure(plane, {tilted}, {1}), round),
             WithinAbs(std::sqrt(8.0), 1e-14));
  CHECK(plane.atom_at(plane.coordinates(tilted)).covariance.isApprox(tilted.covariance));
}

TEST_CASE("the composite distance of order 2 bounds the mixtures' Hellinger distance") {
  random_engine rng(1);
  const auto draw = [&] {
    return draw_dirichlet_process(
        rng, 1, gaussian_location<>(), [](random_engine& r) { return 2 * draw_normal(r); }, 0.01);
  };
  for (int trial = 0; trial < 10; ++trial) {
    const auto a = draw();
    const auto b = draw();
    CHECK(std::sqrt(integrated_squared_hellinger(a, b)) <= composite_hellinger_distance(a, b, 2));
  }
  // Order 1 does not: move a weight of 0.01 far away.
  const mixing_measure one(gaussian_location<>(), {0}, {1});
  const mixing_measure two(gaussian_location<>(), {0, 20}, {99, 1});
  CHECK(std::sqrt(integrated_squared_hellinger(one, two)) >
        composite_hellinger_distance(one, two, 1));
}

TEST_CASE("responsibilities and posterior means follow Bayes' rule") {
  const mixing_measure measure(gaussian_location<>(), {-1, 1}, {1, 1});
  const std::vector points{-0.3, 2.0};
  CHECK_THAT(responsibilities(measure, points)(1, 1), WithinAbs(1 / (1 + std::exp(-4.0)), 1e-15));
  CHECK_THAT(posterior_means(measure, points)(0, 0), WithinAbs(std::tanh(-0.3), 1e-15));
  CHECK(classify(measure, points) == std::vector<index_t>{0, 1});
}

TEST_CASE("pooled moments keep their digits far from the origin") {
  random_engine rng(2);
  const Eigen::MatrixXd noise = mixture_support::normal_vector(rng, 500).reshaped(100, 5);
  Eigen::VectorXd weights = Eigen::VectorXd::Zero(100);
  weights.head(70) = draw_dirichlet(rng, Eigen::VectorXd::Ones(70));
  const Eigen::MatrixXd points = noise.array() + 1e7;
  sample_moments<double> sum(5, true);
  sum.add(points.topRows(60), weights.head(60));
  sum.add(points.bottomRows(40), weights.tail(40));  // Mostly zeros.
  const Eigen::MatrixXd centered = noise.rowwise() - weights.transpose().lazyProduct(noise).eval();
  CHECK(sum.scatter().isApprox(centered.transpose().lazyProduct(weights.asDiagonal() * centered),
                               1e-7));
}

TEST_CASE("Dirichlet-process draws have the process's mean and variance") {
  // G(A) ~ Beta(c p, c (1 - p)) for a set of base probability p = 0.3 and c = 2.
  random_engine rng(3);
  const mixing_measure base(gaussian_location<>(), {0, 1}, {7, 3});
  const auto draw_atom = [](random_engine& r) { return draw_uniform(r) < 0.3 ? 1.0 : 0.0; };
  for (const bool sticks : {true, false}) {
    Eigen::ArrayXd masses(10000);
    for (double& mass : masses) {
      const auto draw = sticks ? draw_dirichlet_process(rng, 2, base.family(), draw_atom)
                               : draw_dirichlet_process(rng, 2, base);
      mass = detail::to_vector<double>(draw.atoms()).dot(draw.weights());
    }
    CHECK_THAT(masses.mean(), WithinAbs(0.3, 0.01));  // About four standard errors.
    CHECK_THAT((masses - 0.3).square().mean(), WithinAbs(0.07, 0.004));
  }
  CHECK(draw_dirichlet_process(rng, 1e-320, base).weights().maxCoeff() == 1);
  CHECK(draw_stick_weights(rng, 1e-320).front() == 1);
}

TEST_CASE("Dirichlet processes with shared sticks are as far apart as their bases") {
  // The bases are N(0, 1) and N(1, 4): optimally coupled by 1 + 2 x, with W_2^2 = 2.
  random_engine rng(4);
  Eigen::ArrayXd costs(2000);
  for (double& cost : costs) {
    const auto a = draw_dirichlet_process(rng, 1, gaussian_location<>(), draw_normal, 1e-4);
    std::vector<double> moved = a.atoms();
    for (double& x : moved) x = 1 + 2 * x;
    cost = std::pow(wasserstein_distance(a, mixing_measure(a.family(), moved, a.weights())), 2);
  }
  CHECK_THAT(costs.mean(), WithinAbs(2, 0.16));  // Four standard errors.
}

TEST_CASE("bad families, atoms and points are refused by name") {
  random_engine rng;
  const gaussian_location family(1.0);
  const mixing_measure measure(family, {0}, {1});
  const mixing_measure zero(poisson_kernel<>(), {0}, {1});
  CHECK_THROWS_WITH(gaussian_location(0.0), mentions("sd is 0"));
  CHECK_THROWS_WITH(gaussian_location(1.0, 2), mentions("isotropic_gaussian"));
  CHECK_THROWS_WITH(laplace_location(-1.0), mentions("scale"));
  CHECK_THROWS_WITH(multivariate_gaussian<>(0), mentions("dimension"));
  CHECK_THROWS_WITH(gaussian_location_scale(-1.0), mentions("variance_floor"));
  CHECK_THROWS_WITH(mixing_measure(family, {}, {1}), mentions("atoms is empty"));
  CHECK_THROWS_WITH(mixing_measure(family, {0, 1}, {1}), mentions("weights has size 1"));
  CHECK_THROWS_WITH(mixing_measure(family, {0, 1}, {1.5, -0.5}), mentions("weights[1]"));
  CHECK_THROWS_WITH(mixing_measure(family, {NAN}, {1}), mentions("location"));
  CHECK_THROWS_WITH(mixing_measure(gaussian_location_scale<>(), {{0, 0}}, {1}), mentions("sd"));
  CHECK_THROWS_WITH(mixing_measure(poisson_kernel<>(), {-1}, {1}), mentions("rate"));
  CHECK_THROWS_WITH(mixing_measure(multivariate_gaussian<>(2),
                                   {{Eigen::Vector2d(0, 0), Eigen::MatrixXd::Ones(2, 2)}}, {1}),
                    mentions("positive definite"));
  CHECK_THROWS_WITH(log_density(measure, std::vector<double>{}), mentions("points is empty"));
  CHECK_THROWS_WITH(log_density(measure, std::vector<double>{0, NAN}), mentions("points[1]"));
  CHECK_THROWS_WITH(log_density(measure, std::vector{1e200}), mentions("overflow"));
  CHECK_THROWS_WITH(log_density(measure, Eigen::MatrixXd{{1, 2}}), mentions("2 columns"));
  CHECK_THROWS_WITH(log_density(zero, std::vector{1.5}), mentions("count"));
  CHECK_THROWS_WITH(classify(zero, std::vector{0.0, 1.0}), mentions("row 1"));
  CHECK_THROWS_WITH(composite_hellinger_distance(measure, measure, 0.5), mentions("order"));
  CHECK_THROWS_WITH(
      composite_hellinger_distance(measure, mixing_measure(gaussian_location(2.0), {0}, {1})),
      mentions("families differ"));
  CHECK_THROWS_WITH(draw_dirichlet_process(rng, 0, measure), mentions("concentration"));
  CHECK_THROWS_WITH(draw_stick_weights(rng, 1e9), mentions("1e8 atoms"));
}

TEST_CASE("values that differ by rounding alone do not set the scale") {
  matrix<double> points(30, 1);
  for (index_t i = 0; i < 30; ++i) points(i) = std::floor(double(i) / 3) + 1e-14 * double(i % 3);
  CHECK_THAT(detail::local_variances(points)[0], WithinRel(8.25, 0.05));
}
