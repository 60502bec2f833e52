#include <monge/transport/divergence.hpp>
#include <monge/transport/gaussian.hpp>

#include <cmath>
#include <functional>
#include <numbers>
#include <vector>

#include "transport/problems.hpp"

using namespace transport_test;

using monge::hellinger_distance;
using monge::kullback_leibler;
using monge::total_variation;
using normal_law = monge::gaussian<double>;

auto log_normal_density(double mean, double deviation) {
  return [=](double x) {
    const double z = (x - mean) / deviation;
    return -z * z / 2 - std::log(deviation * std::sqrt(2 * std::numbers::pi));
  };
}

std::function<double(double)> normal_density(double mean, double deviation) {
  return monge::density_from_log(log_normal_density(mean, deviation));
}

void check_inequalities(double variation, double hellinger, double entropy) {
  CHECK(hellinger * hellinger <= variation);
  CHECK(variation <= std::sqrt(2) * hellinger);
  CHECK(std::sqrt(2) * hellinger <= std::sqrt(entropy));
}

TEST_CASE("the three divergences of discrete laws have their known values") {
  const VectorXd p = column({1, 1, 0}), q = column({1, 2, 1});
  CHECK(total_variation(p, q) == 0.25);
  CHECK_THAT(hellinger_distance(p, q), WithinRel(std::sqrt(0.5 - std::sqrt(0.125)), 1e-15));
  CHECK_THAT(kullback_leibler(p, q), WithinRel(std::log(2) / 2, 1e-15));
  CHECK(kullback_leibler(q, p) == forbidden);
  CHECK_THAT(kullback_leibler(column({1, 0, 0}), p), WithinRel(std::log(2), 1e-15));
  CHECK_THAT(kullback_leibler(column({0.5 + 1e-9, 0.5 - 1e-9}), ones(2)), WithinRel(2e-18, 1e-6));
  CHECK_THROWS_WITH(total_variation(p, ones(2)), mentions("q has size 2"));
  CHECK_THROWS_WITH(hellinger_distance(column({1, -1, 1}), q), mentions("p[1]"));
}

TEST_CASE("long, strided and extreme masses give the sum of their terms") {
  monge::random_engine rng(40);
  MatrixXd rows = uniform_matrix(rng, 2, 1300);
  rows.col(3).setZero();
  rows(0, 700) = 0;
  const VectorXd p = rows.row(0) / rows.row(0).sum(), q = rows.row(1) / rows.row(1).sum();
  double expected = 0;
  for (index_t k = 0; k < p.size(); ++k) expected += p[k] > 0 ? p[k] * std::log(p[k] / q[k]) : 0;
  CHECK_THAT(kullback_leibler(p, q), WithinRel(expected, 1e-13));
  CHECK_THAT(kullback_leibler(rows.row(0), rows.row(1)), WithinRel(expected, 1e-13));
  CHECK(kullback_leibler(p, p) == 0);
  CHECK(kullback_leibler(q, p) == forbidden);
  CHECK(kullback_leibler(column({1, 1e-320}), column({1, 0})) == forbidden);
  CHECK_THAT(kullback_leibler(column({1, 0}), column({1e-310, 1})),
             WithinRel(310 * std::log(10), 1e-13));
  CHECK_THROWS_WITH(kullback_leibler(column({1, NAN}), ones(2)), mentions("p[1]"));
}

TEST_CASE("h^2 <= V <= sqrt(2) h <= sqrt(KL)") {
  monge::random_engine rng(41);
  for (int trial = 0; trial < 200; ++trial) {
    const VectorXd shapes = VectorXd::Constant(2 + trial % 9, trial % 2 == 0 ? 0.3 : 50);
    const VectorXd p = monge::draw_dirichlet(rng, shapes), q = monge::draw_dirichlet(rng, shapes);
    check_inequalities(total_variation(p, q), hellinger_distance(p, q), kullback_leibler(p, q));
  }
  for (int trial = 0; trial < 10; ++trial) {
    const auto p = normal_density(monge::draw_normal(rng), 0.5 + monge::draw_uniform(rng));
    const std::function<double(double)> q = [](double x) { return std::exp(-std::abs(x)) / 2; };
    const std::vector<double> line{-forbidden, 0, forbidden};
    check_inequalities(total_variation(p, q, line), hellinger_distance(p, q, line),
                       kullback_leibler(p, q, line));
  }
}

TEST_CASE("quadrature of normal densities agrees with the closed forms") {
  const std::vector<double> line{-forbidden, forbidden};
  for (const double shift : {1e-4, 0.37, 3.0, 12.0}) {
    CAPTURE(shift);
    const auto p = normal_density(0, 1), q = normal_density(shift, 0.7);
    CHECK_THAT(total_variation(p, normal_density(shift, 1), line),
               WithinAbs(std::erf(shift / std::sqrt(8)), 1e-12));
    const normal_law g{column({0}), column({1})}, h{column({shift}), column({0.49})};
    CHECK_THAT(hellinger_distance(p, q, line), WithinRel(hellinger_distance(g, h), 1e-11));
    CHECK_THAT(kullback_leibler(p, q, line), WithinRel(kullback_leibler(g, h), 1e-11));
  }
  CHECK(hellinger_distance(normal_density(0, 1), normal_density(0, 1), line) == 0);
}

TEST_CASE("densities may be singular, heavy-tailed or of different supports") {
  using density = std::function<double(double)>;
  const density root = [](double x) { return 0.5 / std::sqrt(x); },
                flat = [](double) { return 1.0; };
  const density half = [](double x) { return x < 0.5 ? 2.0 : 0.0; };
  CHECK_THAT(total_variation(root, flat, {0, 1}), WithinAbs(0.25, 1e-11));
  CHECK_THAT(kullback_leibler(root, flat, {0, 1}), WithinAbs(1 - std::log(2), 1e-11));
  CHECK_THAT(kullback_leibler(half, flat, {0, 0.5, 1}), WithinAbs(std::log(2), 1e-14));
  CHECK(kullback_leibler(flat, half, {0, 0.5, 1}) == forbidden);
  // Doubles come no nearer to the pole at 1 than 1e-16, which leaves out a mass of 1e-8.
  const density arcsine = [](double x) { return std::numbers::inv_pi / std::sqrt(x * (1 - x)); };
  CHECK_THAT(kullback_leibler(flat, arcsine, {0, 1}),
             WithinAbs(std::log(std::numbers::pi) - 1, 1e-7));
  const auto cauchy = [](double center) -> density {
    return [=](double x) { return std::numbers::inv_pi / (1 + (x - center) * (x - center)); };
  };
  CHECK_THAT(kullback_leibler(cauchy(0), cauchy(3), {-forbidden, forbidden}),
             WithinAbs(std::log(1 + 9.0 / 4), 1e-11));
}

TEST_CASE("missed mass and underflow are errors, not wrong numbers") {
  const auto wide = normal_density(0, 1), narrow = normal_density(0, 0.1);
  const std::vector<double> line{-forbidden, forbidden};
  CHECK_THROWS_WITH(total_variation(wide, normal_density(1e4, 0.01), line),
                    mentions("q integrates to"));
  CHECK_THROWS_WITH(total_variation(wide, wide, {1, 0}), mentions("breakpoints must increase"));
  CHECK_THROWS_WITH(kullback_leibler(wide, narrow, line), mentions("density_from_log"));
  CHECK_THAT(kullback_leibler(wide, monge::density_from_log(log_normal_density(0, 0.1)), line),
             WithinRel(49.5 - std::log(10), 1e-11));
}

normal_law random_normal_law(monge::random_engine& rng, index_t rank) {
  const MatrixXd factor = normal_matrix(rng, 4, rank);
  return {normal_matrix(rng, 4, 1), factor * factor.transpose()};
}

TEST_CASE("the Gaussian map is symmetric, pushes one law to the other and costs W2") {
  monge::random_engine rng(42);
  for (const index_t rank : {1, 3, 6}) {
    const normal_law g = random_normal_law(rng, 6), h = random_normal_law(rng, rank);
    const auto map = monge::gaussian_map(g, h);
    CHECK(map.linear.isApprox(map.linear.transpose(), 1e-10));
    CHECK(Eigen::SelfAdjointEigenSolver<MatrixXd>(map.linear).eigenvalues()[0] > -1e-10);
    CHECK((map.linear * g.covariance * map.linear).isApprox(h.covariance, 1e-10));
    CHECK(map(g.mean.transpose()).isApprox(h.mean.transpose()));
    const MatrixXd move = map.linear - MatrixXd::Identity(4, 4);
    const double cost = (g.mean - h.mean).squaredNorm() + (move * g.covariance * move).trace();
    CHECK_THAT(monge::wasserstein_distance(g, h), WithinRel(std::sqrt(cost), 1e-10));
    CHECK_THAT(monge::wasserstein_distance(h, g), WithinRel(std::sqrt(cost), 1e-10));
    CHECK(monge::wasserstein_distance(h, h) < (rank < 4 ? 1e-7 : 1e-13));
  }
  const normal_law point{column({0, 0}), MatrixXd::Zero(2, 2)};
  CHECK_THAT(monge::wasserstein_distance(point, {column({1, 2}), MatrixXd{{3, 1}, {1, 1}}}),
             WithinRel(3, 1e-15));
}

TEST_CASE("Gaussian maps are right for variances of very different sizes, and for none") {
  const auto law = [](const VectorXd& variances) {
    return normal_law{VectorXd::Zero(variances.size()), variances.asDiagonal()};
  };
  const normal_law from = law(column({1e10, 1, 1e-10, 4})), to = law(column({4e10, 9, 1e-10, 0}));
  const MatrixXd image = monge::gaussian_map(from, to)(MatrixXd{{1e5, 1, 1e-5, 2}});
  CHECK_THAT(image(0, 0), WithinRel(2e5, 1e-12));
  CHECK_THAT(image(0, 1), WithinRel(3, 1e-12));
  CHECK_THAT(image(0, 2), WithinRel(1e-5, 1e-12));
  CHECK(image(0, 3) == 0);
  // Laws on different axes: every coupling costs the same.
  CHECK_THAT(monge::wasserstein_distance(law(column({1, 9, 0})), law(column({4, 0, 16}))),
             WithinRel(std::sqrt(26), 1e-13));
}

TEST_CASE("the maps from a Gaussian barycentre average to the identity") {
  monge::random_engine rng(43);
  const std::vector laws{random_normal_law(rng, 5), random_normal_law(rng, 6),
                         random_normal_law(rng, 9)};
  const VectorXd weights = column({0.2, 0.3, 0.5});
  const auto result = monge::gaussian_barycenter(laws, {.weights = weights});
  CHECK(result.status == solver_status::converged);
  MatrixXd mean = MatrixXd::Zero(4, 4);
  for (int k = 0; k < 3; ++k)
    mean += weights[k] * monge::gaussian_map(result.barycenter, laws[k]).linear;
  CHECK(mean.isIdentity(1e-10));
}

TEST_CASE("Gaussian maps and barycentres keep their digits at every spread of scales") {
  monge::random_engine rng(47);
  for (const double decades : {1.0, 2.0, 2.5, 3.0, 4.0, 5.0}) {
    CAPTURE(decades);
    const VectorXd scales = (VectorXd::LinSpaced(6, 0, decades) * std::log(10.0)).array().exp();
    std::vector<monge::gaussian<double>> laws;
    while (laws.size() < 3) {
      const MatrixXd x = normal_matrix(rng, 20, 6) * scales.asDiagonal();
      laws.push_back({VectorXd::Zero(6), x.transpose() * x});
    }
    const MatrixXd linear = monge::gaussian_map(laws[0], laws[1]).linear;
    const MatrixXd error = linear * laws[0].covariance * linear - laws[1].covariance;
    CHECK(error.cwiseQuotient(scales * scales.transpose()).norm() < 1e-9);
    CHECK(monge::gaussian_barycenter(laws).status == solver_status::converged);
  }
}

TEST_CASE("Gaussian divergences add over independent coordinates, in any basis") {
  const MatrixXd basis{{2, 1}, {-1, 3}};
  const auto mixed = [&](const VectorXd& mean, const VectorXd& variances) {
    return normal_law{basis * mean, basis * MatrixXd(variances.asDiagonal()) * basis.transpose()};
  };
  const normal_law p = mixed(column({0, 0}), column({1, 1})),
                   q = mixed(column({2, 0}), column({1, 4}));
  CHECK_THAT(kullback_leibler(p, q), WithinRel(2 + std::log(2) - 0.375, 1e-13));
  CHECK_THAT(hellinger_distance(p, q),
             WithinRel(std::sqrt(1 - std::exp(-0.5) * std::sqrt(0.8)), 1e-13));
  CHECK_THROWS_WITH(kullback_leibler(p, {p.mean, basis}), mentions("not symmetric"));
  CHECK_THROWS_WITH(monge::wasserstein_distance(p, {p.mean, -p.covariance}), mentions("negative"));
  CHECK_THROWS_WITH(hellinger_distance(p, {ones(1), ones(1)}), mentions("mean has size 1"));
}

TEST_CASE("the Gaussian map is accurate where variances differ by 1e12") {
  using Eigen::MatrixXd, Eigen::VectorXd;
  // The Monge map is the one symmetric positive map that carries one covariance to the other.
  monge::random_engine rng(3);
  for (int trial = 0; trial < 40; ++trial) {
    VectorXd scales(6);
    for (double& scale : scales) scale = std::pow(1e-3, double(monge::draw_index(rng, 3)));
    const VectorXd others = trial % 2 == 0 ? scales : scales.reverse().eval();
    const auto law = [&](const VectorXd& sizes) {
      const MatrixXd rows = transport_test::normal_matrix(rng, 12, 6) * sizes.asDiagonal();
      return monge::gaussian<double>{VectorXd::Zero(6), monge::detail::column_gram(rows)};
    };
    const auto from = law(scales), to = law(others);
    const MatrixXd map = monge::gaussian_map(from, to).linear;
    const auto relative = [](const MatrixXd& error, const MatrixXd& size) {
      const VectorXd unit = size.diagonal().cwiseSqrt().cwiseInverse();
      return (unit.asDiagonal() * error * unit.asDiagonal()).norm();
    };
    using monge::detail::product;
    CHECK(relative(map - map.transpose(), map) < 1e-9);
    CHECK(relative(product(product(map, from.covariance), map.transpose()) - to.covariance,
                   to.covariance) < 1e-9);
  }
}
