#include <monge/dependence/rank_tests.hpp>

#include "dependence/samples.hpp"
#include "support/catch.hpp"

#include <cmath>

using namespace monge;
using Eigen::MatrixXd;

namespace {

MatrixXd doubly_centered_distances(const MatrixXd& points) {
  MatrixXd distances = distance_matrix(points, points);
  distances.rowwise() -= distances.colwise().mean().eval();
  distances.colwise() -= distances.rowwise().mean().eval();
  return distances;
}

}  // namespace

TEST_CASE("the rank energy is its definition") {
  random_engine rng(1);
  const index_t d = GENERATE(1, 2, 4);
  const MatrixXd pooled = normal_points(rng, 23, d);
  const MatrixXd ranks = multivariate_ranks(pooled);
  const MatrixXd a = ranks.topRows(14);
  const MatrixXd b = ranks.bottomRows(9);
  const double energy = 2 * distance_matrix(a, b).mean() - distance_matrix(a, a).mean() -
                        distance_matrix(b, b).mean();
  CHECK_THAT(rank_energy(MatrixXd(pooled.topRows(14)), MatrixXd(pooled.bottomRows(9))),
             WithinRel(14. * 9 / 23 * energy, 1e-12));
}

TEST_CASE("the rank distance covariance is its definition") {
  random_engine rng(2);
  const index_t dx = GENERATE(1, 3);
  const index_t dy = GENERATE(1, 2);
  const MatrixXd x = normal_points(rng, 21, dx);
  const MatrixXd y = normal_points(rng, 21, dy);
  const MatrixXd y_reference =
      dy == 1 ? reference_points(21, 1) : halton_points(21, dx + dy).rightCols(dy);
  const MatrixXd a = doubly_centered_distances(multivariate_ranks(x));
  const MatrixXd b = doubly_centered_distances(multivariate_ranks(y, y_reference));
  CHECK_THAT(rank_distance_covariance(x, y), WithinRel(a.cwiseProduct(b).sum() / 21, 1e-12));
}

TEST_CASE("the thresholds for 200 points match an independent simulation") {
  // Each side's simulation error is about 1%, and 1.5% for the tail of the energy on the line.
  const auto check = [](const null_distribution<double>& null, double at_10, double at_5) {
    CHECK_THAT(null.critical_value(0.10), WithinRel(at_10, 0.025));
    CHECK_THAT(null.critical_value(0.05), WithinRel(at_5, 0.025));
  };
  check(rank_energy_null(100, 100, 1, {.permutations = 20000, .threads = 1}), 0.695, 0.920);
  check(rank_energy_null(100, 100, 2, {.permutations = 20000, .threads = 1}), 0.913, 1.105);
  check(rank_distance_covariance_null(200, 1, 1, {.permutations = 20000, .threads = 1}), 0.188,
        0.237);
  check(rank_distance_covariance_null(200, 2, 2, {.permutations = 3000, .threads = 1}), 0.357,
        0.394);
}

TEST_CASE("p-values and thresholds count draws, ties included") {
  const null_distribution<double> null(Eigen::VectorXd::LinSpaced(19, 19, 1));
  CHECK(null.p_value(20) == 0.05);
  CHECK(null.p_value(19 + 1e-13) == 0.1);
  CHECK(null.p_value(0) == 1);
  CHECK(null.critical_value(0.05) == 19);
  CHECK(null.critical_value(0.1) == 18);
  CHECK(std::isinf(null.critical_value(0.01)));
}

TEST_CASE("both rank tests hold their level, for heavy tails and for ties") {
  const index_t d = GENERATE(1, 2);
  const bool ties = GENERATE(false, true);
  random_engine rng(3);
  const auto sample = [&](index_t n) -> MatrixXd {
    if (ties) return rounded_points(rng, n, d).cwiseMax(0);
    const MatrixXd numerators = normal_points(rng, n, d);
    return numerators.cwiseQuotient(normal_points(rng, n, d));
  };
  const permutation_options draws{.permutations = 9999, .threads = 1};
  const auto energy = rank_energy_null(8, 12, d, draws);
  const auto covariance = rank_distance_covariance_null(16, d, d, draws);
  const int trials = 1000;
  const auto level = [&](const auto& null, index_t m, index_t n, const auto& statistic) {
    return rejection_rate(trials, [&](int trial) {
      const MatrixXd x = sample(m);
      return null.p_value(statistic(x, sample(n), {.seed = static_cast<std::uint64_t>(trial)}));
    });
  };
  CHECK_THAT(level(energy, 8, 12, rank_energy<MatrixXd, MatrixXd>),
             WithinAbs(0.05, level_tolerance(trials)));
  CHECK_THAT(level(covariance, 16, 16, rank_distance_covariance<MatrixXd, MatrixXd>),
             WithinAbs(0.05, level_tolerance(trials)));
}

TEST_CASE("the rank tests see differences that means and correlations miss") {
  const index_t d = GENERATE(1, 2);
  random_engine rng(4);
  const permutation_options draws{.permutations = 99, .threads = 1};
  CHECK(rejection_rate(10, [&](int) {
          const MatrixXd x = normal_points(rng, 60, d);
          return rank_energy_test(x, MatrixXd(4 * normal_points(rng, 60, d)), draws).p_value;
        }) >= 0.9);
  CHECK(rejection_rate(10, [&](int) {
          const MatrixXd x = normal_points(rng, 100, d);
          const MatrixXd y = x.cwiseAbs2() + 0.2 * normal_points(rng, 100, d);
          return rank_independence_test(x, y, draws).p_value;
        }) >= 0.9);
}

TEST_CASE("the rank tests take single points and constants") {
  const permutation_options draws{.permutations = 99, .threads = 1};
  const MatrixXd one = MatrixXd::Ones(1, 2);
  CHECK(rank_energy_test(one, one, draws).p_value == 1);
  CHECK(rank_independence_test(one, one, draws).p_value == 1);
  const MatrixXd constant = MatrixXd::Ones(200, GENERATE(1, 2));
  CHECK(rank_energy_test(constant, constant, draws).p_value > 0.01);
  CHECK(rank_independence_test(constant, constant, draws).p_value > 0.01);
}

TEST_CASE("bad input to the rank tests is refused") {
  const MatrixXd x = MatrixXd::Identity(4, 2);
  CHECK_THROWS_WITH(rank_energy_test(x, column_of({1, 2})), mentions("dimension 2"));
  CHECK_THROWS_WITH(rank_energy_test(x, MatrixXd(0, 2)), mentions("y is empty (0 x 2)"));
  CHECK_THROWS_WITH(rank_independence_test(x, column_of({1, 2})), mentions("must be pairs"));
  CHECK_THROWS_WITH(rank_independence_test(x, x, {.permutations = 0}), mentions("permutations"));
  CHECK_THROWS_WITH(rank_energy_null(0, 5, 1), mentions("x_size"));
  CHECK_THROWS_WITH(rank_distance_covariance_null(200'000, 1, 2), mentions("limit"));
}

TEST_CASE("with one seed for every data set, the test holds its level on ties") {
  random_engine rng(1);
  const auto rare_ones = [&] {
    return MatrixXd::NullaryExpr(100, 1, [&] { return draw_uniform(rng) < 0.1 ? 1.0 : 0.0; })
        .eval();
  };
  int rejections = 0;
  for (int trial = 0; trial < 400; ++trial) {
    const MatrixXd x = rare_ones();
    rejections += rank_energy(x, rare_ones()) > 0.920 ? 1 : 0;  // The 5% threshold.
  }
  CHECK_THAT(rejections / 400.0, WithinAbs(0.05, 0.035));
  const MatrixXd zeros = MatrixXd::Zero(100, 1);
  CHECK(rank_energy_test(zeros, zeros).p_value == 1);
}
