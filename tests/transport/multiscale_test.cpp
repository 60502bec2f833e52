#include <monge/transport/cloud_search.hpp>
#include <monge/transport/point_cloud.hpp>

#include <array>
#include <cmath>

#include "transport/problems.hpp"

using namespace transport_test;
namespace {

MatrixXd powers_of_distances(const MatrixXd& x, const MatrixXd& y, double order) {
  const MatrixXd squares = squared_distances(x, y);
  return order == 2 ? squares : MatrixXd(squares.array().pow(order / 2));
}

MatrixXd grid_points(index_t rows, index_t cols) {
  MatrixXd points(rows * cols, 2);
  for (index_t k = 0; k < points.rows(); ++k)
    points.row(k) << double(k % cols), std::floor(double(k) / double(cols));
  return points;
}

/// Solves between clouds that are large enough for the coarse-to-fine method.
void check_clouds(const MatrixXd& x, const VectorXd& a, const MatrixXd& y, const VectorXd& b,
                  double order = 2) {
  check_optimal(a, b, powers_of_distances(x, y, order),
                monge::exact_transport(a, b, monge::power_cost(x, y, order)));
}

}  // namespace

TEST_CASE("the search of a cloud finds the least cost less price, whatever the prices and hint") {
  monge::random_engine rng(1);
  for (int trial = 0; trial < 120; ++trial) {
    const index_t m = std::array{1, 16, 17, 150, 700}[trial % 5], d = 1 + trial % 3;
    const double order = std::array{2.0, 1.0, 3.0, 1.3}[trial % 4];
    MatrixXd y = normal_matrix(rng, m, d), x = 2 * normal_matrix(rng, 12, d);
    if (trial % 7 == 0) y = y.array().round();
    if (trial % 7 == 1) y.array() /= normal_matrix(rng, m, d).array();
    x.row(0) = y.row(0);
    VectorXd prices = 0.5 * y.rowwise().squaredNorm() + y.col(0);
    if (trial % 11 < 4) prices = normal_matrix(rng, m, 1);
    monge::detail::cloud_search<double> search(y, order, 1);
    search.set_prices(prices.data());
    const MatrixXd values = powers_of_distances(x, y, order).rowwise() - prices.transpose();
    for (index_t i = 0; i < x.rows(); ++i) {
      CAPTURE(trial, i);
      const auto scan =
          search.scan(x, i, static_cast<int>(monge::draw_index(rng, m)), i % 2 == 0 ? 0 : 0.8);
      const double least = values.row(i).minCoeff(), rounding = 1e-13 * (1 + std::abs(least));
      CHECK_THAT(scan.minimum, WithinAbs(least, rounding));
      CHECK_THAT(values(i, scan.best_column()), WithinAbs(least, rounding));
    }
  }
}

TEST_CASE("large clouds of every kind come with a valid certificate") {
  const int kind = GENERATE(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10);
  CAPTURE(kind);
  monge::random_engine rng(2 + kind);
  const index_t n = 560, m = 530;
  MatrixXd x = normal_matrix(rng, n, 2), y = uniform_matrix(rng, m, 2);
  VectorXd a = random_masses(rng, n), b = random_masses(rng, m);
  if (kind == 1) x.array() /= normal_matrix(rng, n, 2).array();        // Cauchy tails.
  if (kind == 2) y = 20 * (3 * y).array().round() + 0.01 * y.array();  // Tight clusters.
  if (kind == 3) x.col(1) = 2 * x.col(0);                              // On a line.
  if (kind == 4) y.array() += 1e6;                                     // Far apart.
  if (kind == 5) x.setConstant(3);                                     // One point.
  if (kind == 6 || kind == 7) {                                        // Repeated points.
    x = (5 * x).array().round();
    y = (15 * y).array().round();
  }
  if (kind == 7 || kind == 8) {  // Masses over many orders of magnitude.
    a = (-200 * uniform_matrix(rng, n, 1)).array().exp();
    b = (-200 * uniform_matrix(rng, m, 1)).array().exp();
  }
  check_clouds(x, a, y, b, kind == 9 ? 1 : kind == 10 ? 3 : 2);
}

TEST_CASE("images with ties and empty pixels are solved exactly") {
  const MatrixXd pixels = grid_points(27, 27);
  VectorXd a = ones(pixels.rows()), b = a;
  double order = 2;
  SECTION("two cut corners") {
    a = (pixels.rowwise().sum().array() > 12).cast<double>();
    b = (pixels.rowwise().sum().array() < 40).cast<double>();
    order = GENERATE(1, 2);
  }
  SECTION("a slope against a flat image") { a = pixels.col(0); }
  SECTION("almost the same image") { a[0] += 1e-6; }
  check_clouds(pixels, a, pixels, b, order);
}

TEST_CASE("clouds of unequal size, on a line or in three dimensions, are solved exactly") {
  monge::random_engine rng(3);
  const auto shape =
      GENERATE(std::array{260, 1100, 2}, std::array{600, 600, 1}, std::array{1030, 1030, 3});
  check_clouds(normal_matrix(rng, shape[0], shape[2]), ones(shape[0]),
               uniform_matrix(rng, shape[1], shape[2]), ones(shape[1]));
}

TEST_CASE("one source with half of all the mass takes few extra pivots") {
  monge::random_engine rng(7);
  const MatrixXd x = uniform_matrix(rng, 700, 2), y = normal_matrix(rng, 700, 2);
  VectorXd a = ones(700);
  const index_t spread = monge::exact_transport(a, ones(700), monge::power_cost(x, y)).iterations;
  a[0] = 700;
  const auto heavy = monge::exact_transport(a, ones(700), monge::power_cost(x, y));
  check_optimal(a, ones(700), squared_distances(x, y), heavy);
  CHECK(heavy.iterations < 2 * spread);
}

TEST_CASE("repeated colours of equal mass are still matched one to one") {
  monge::random_engine rng(4);
  const index_t n = 3000;
  const MatrixXd x = (6 * uniform_matrix(rng, n, 3)).array().floor();
  const MatrixXd y = x.colwise().reverse().array() + 2;
  const auto result = monge::optimal_transport(monge::point_cloud(x), monge::point_cloud(y));
  CHECK_THAT(result.cost, WithinRel(12, 1e-12));
  CHECK(std::ssize(result.plan) == n);
  CHECK(result.marginal_error < 1e-13);
  CHECK(monge::barycentric_map(result, y).isApprox(MatrixXd(x.array() + 2)));
}

TEST_CASE("a large cloud of floats is moved by its shift") {
  monge::random_engine rng(5);
  const Eigen::MatrixXf x = (4096 * uniform_matrix(rng, 700, 2)).array().round().cast<float>();
  const monge::point_cloud<float> from(x), to(x.array() + 500);
  CHECK_THAT(monge::wasserstein_distance(from, to), WithinRel(500 * std::sqrt(2.0F), 1e-6F));
  CHECK(monge::wasserstein_distance(from, from) == 0);
}

TEST_CASE("the coarse-to-fine method stops at its limit, or when cancelled") {
  monge::random_engine rng(6);
  const monge::point_cloud from(normal_matrix(rng, 600, 2)), to(uniform_matrix(rng, 600, 2));
  for (const index_t limit : {0, 50, 1500}) {
    const auto result = monge::optimal_transport(from, to, 2, {.max_iterations = limit});
    CHECK(result.status == solver_status::iteration_limit);
    CHECK(result.iterations == limit);
  }
  const auto early = [](const monge::progress_report& report) { return report.done < 500; };
  CHECK(monge::optimal_transport(from, to, 2, {.progress = early}).status ==
        solver_status::cancelled);
}
