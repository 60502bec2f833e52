#include <monge/dependence.hpp>

#include <cmath>
#include <vector>

#include "dependence/samples.hpp"
#include "support/cancelling.hpp"

using namespace monge;

TEST_CASE("every long dependence call reports its progress and can be cancelled") {
  random_engine rng(1);
  const Eigen::MatrixXd x = normal_points(rng, 15, 2), y = normal_points(rng, 15, 2);
  using callback = const progress_callback&;
  const auto few = [](callback p) {
    return permutation_options{.permutations = 40, .threads = 2, .progress = p};
  };
  const additive_gamma_model<double> model(2, 0.5);

  check_cancels([&](callback p) { return energy_test(x, y, few(p)).status; });
  check_cancels([&](callback p) { return rank_energy_test(x, y, few(p)).status; });
  check_cancels([&](callback p) { return rank_independence_test(x, y, few(p)).status; });
  check_cancels([&](callback p) { return transport_dependency_test(x, y, {}, few(p)).status; });
  check_cancels([&](callback p) { return transport_dependency(x, y, {.progress = p}).status; });
  check_cancels([&](callback p) { return wiesel_correlation(x, y, {.progress = p}).status; });
  check_cancels_by_throwing([&](callback p) { return multivariate_ranks(x, {.progress = p}); });
  check_cancels_by_throwing([&](callback p) { return rank_energy_null(9, 8, 2, few(p)); });
  check_cancels_by_throwing([&](callback p) { return wasserstein_index(model, {.progress = p}); });
}

TEST_CASE("a transport problem that is not solved gives no correlation and no p-value") {
  random_engine rng(2);
  const Eigen::MatrixXd x = normal_points(rng, 20, 1), y = normal_points(rng, 20, 1);
  CHECK(std::isnan(transport_dependency(x, y, {.max_iterations = 1}).correlation));
  const auto test = transport_dependency_test(x, y, {.max_iterations = 1}, {.permutations = 9});
  CHECK(test.status == solver_status::iteration_limit);
  CHECK(std::isnan(test.p_value));
}

TEST_CASE("dependence does not change when whole numbers move far from the origin") {
  const double origin = GENERATE(4e15, -4e15);
  std::vector<double> steps, moved, line, wave;
  for (int i = 0; i < 30; ++i) {
    steps.push_back(i);
    moved.push_back(origin + i);
    line.push_back(7 * i);
    wave.push_back(i * i % 11);
  }
  CHECK_THAT(transport_dependency(moved, line).correlation, WithinAbs(1, 1e-12));
  CHECK_THAT(transport_dependency(line, moved).correlation, WithinAbs(1, 1e-12));
  CHECK_THAT(wiesel_correlation(wave, moved).correlation,
             WithinAbs(wiesel_correlation(wave, steps).correlation, 1e-12));
  const auto halves = [](const std::vector<double>& all) {
    return energy_test(std::span(all.data(), 12), std::span(all.data() + 12, 18)).statistic;
  };
  CHECK_THAT(halves(moved), WithinRel(halves(steps), 1e-12));
  CHECK(rank_energy_test(moved, line).statistic ==
        rank_energy(Eigen::VectorXd::Map(moved.data(), 30), line));
}

TEST_CASE("the energy statistic is its definition") {
  random_engine rng(3);
  const index_t dimension = GENERATE(1, 3);
  const Eigen::MatrixXd x = rounded_points(rng, 23, dimension),
                        y = 2 * normal_points(rng, 9, dimension);
  const auto mean_distance = [](const Eigen::MatrixXd& a, const Eigen::MatrixXd& b) {
    double total = 0;
    for (index_t i = 0; i < a.rows(); ++i)
      total += (b.rowwise() - a.row(i)).rowwise().norm().mean();
    return total / double(a.rows());
  };
  const double energy = 2 * mean_distance(x, y) - mean_distance(x, x) - mean_distance(y, y);
  CHECK_THAT(energy_test(x, y).statistic, WithinRel(energy * 23 * 9 / 32, 1e-12));
  CHECK(energy_test(std::vector{2, 2, 2}, std::vector{2, 2}).p_value == 1);
}

TEST_CASE("the energy test holds its level, and sees a change of spread that ranks miss") {
  random_engine rng(4);
  int false_alarms = 0, found = 0, found_by_ranks = 0;
  for (std::uint64_t trial = 0; trial < 200; ++trial) {
    const permutation_options options{.permutations = 199, .seed = trial, .threads = 1};
    const Eigen::MatrixXd x = normal_points(rng, 50, 5), y = normal_points(rng, 50, 5);
    false_alarms += energy_test(x, y, options).p_value <= 0.05 ? 1 : 0;
    found += energy_test(x, 1.5 * y, options).p_value <= 0.05 ? 1 : 0;
    found_by_ranks += rank_energy_test(x, 1.5 * y, options).p_value <= 0.05 ? 1 : 0;
  }
  CAPTURE(false_alarms, found, found_by_ranks);
  CHECK(false_alarms <= 19);  // Three standard errors above 10.
  CHECK(found >= 135);
  CHECK(found_by_ranks <= 30);
}
