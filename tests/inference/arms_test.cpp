#include <monge/inference/compare_changes.hpp>
#include <monge/inference/compare_maps.hpp>

#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "support/cancelling.hpp"
#include "support/catch.hpp"
#include "support/group_designs.hpp"

namespace {

using monge::index_t;

monge::map_comparison<double> maps_of(const group_designs::study& data, int threads = 1) {
  return monge::compare_maps(
      data.before, data.after, data.arm,
      {.degree = 16, .groups = data.options.groups, .seed = 1, .threads = threads});
}

monge::empirical_measure<double> moved_by(const monge::empirical_measure<double>& law,
                                          double shift) {
  return monge::empirical_measure<double>(Eigen::VectorXd(law.values().array() + shift));
}

}  // namespace

TEST_CASE(
    "a difference of changes has Welch's error in parallel arms, and the paired one in a "
    "crossover") {
  for (const bool crossover : {false, true}) {
    const auto data = group_designs::draw({.name = "", .crossover = crossover}, 24, 1, 1);
    std::array<std::vector<double>, 2> changes;
    for (std::size_t i = 0; i < data.after.size(); ++i)
      changes.at(std::size_t(data.arm.values[i]))
          .push_back(mean(data.after[i]) - mean(data.before[i]));
    const Eigen::VectorXd a = monge::detail::to_vector<double>(changes[0]);
    const Eigen::VectorXd b = monge::detail::to_vector<double>(changes[1]);
    const auto n = double(a.size());
    const auto variance = [&](const Eigen::VectorXd& x) {
      return (x.array() - x.mean()).square().sum() / (n * (n - 1));
    };
    const double total = crossover ? variance(b - a) : variance(a) + variance(b);
    const double freedom =
        crossover ? n - 1
                  : (n - 1) * total * total / (std::pow(variance(a), 2) + std::pow(variance(b), 2));
    const double half = quantile(boost::math::students_t(freedom), 0.975) * std::sqrt(total);

    const auto found = monge::compare_changes(data.before, data.after, data.arm, data.options);
    const auto& difference = found.differences.at(0).difference.mean;
    CHECK(std::abs(difference.change - (b.mean() - a.mean())) < 1e-12);
    CHECK(std::abs(found.changes[0].mean.change - a.mean()) < 1e-12);
    // Skewness lengthens only one side.
    CHECK(std::abs(std::min(difference.band.upper - difference.change,
                            difference.change - difference.band.lower) -
                   half) < 1e-9);
  }
}

TEST_CASE("five units beside sixty seldom differ from them when nothing is going on") {
  int false_findings = 0;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    auto data = group_designs::draw({.name = "", .share_in_b = 0}, 65, seed);
    data.options.resamples = 200;
    false_findings +=
        monge::compare_changes(data.before, data.after, data.arm, data.options).p_value <= 0.05;
  }
  CHECK(false_findings <= 14);  // At 5% of 150, more has probability 0.01.
}

TEST_CASE("a shift of one arm's map is found and covered, and no shift is not found") {
  for (const bool crossover : {false, true}) {
    const group_designs::design plan{.name = "", .crossover = crossover};
    const auto same = maps_of(group_designs::draw(plan, 60, 1));
    CHECK(same.status == monge::solver_status::converged);
    CHECK(same.p_value > 0.05);
    const auto data = group_designs::draw(plan, 60, 1, 1.2);
    const auto apart = maps_of(data);
    const auto& difference = apart.differences.at(0);
    CHECK(apart.p_value < 0.01);
    // These maps have a slope near 1, so their mean difference is nearly that of the changes.
    const auto changes = monge::compare_changes(data.before, data.after, data.arm, data.options);
    const auto& direct = changes.differences[0].difference.mean;
    CAPTURE(crossover, direct.band.lower, direct.band.upper, difference.mean.band.lower,
            difference.mean.band.upper);
    CHECK(std::abs(difference.mean.change - direct.change) < direct.band.width() / 4);
    CHECK_THAT(difference.mean.band.width() / direct.band.width(), WithinAbs(1.1, 0.3));
    CHECK(difference.bands.simultaneous_lower.maxCoeff() < 1.2);
    CHECK(difference.bands.simultaneous_upper.minCoeff() > 1.2);
    const double x = difference.x[10];
    CHECK(difference.bands.mean[10] == apart.maps[1].mean(x) - apart.maps[0].mean(x));
  }
}

TEST_CASE("what a unit adds to both maps cancels, also past 256 units") {
  // Every unit has a large disturbance of its own, in both arms. Arm b comes in reverse order.
  auto data = group_designs::draw({.name = "", .crossover = true}, 300, 2);
  group_designs::study ordered;
  monge::random_engine rng(1);
  std::vector<double> own(300);
  for (double& each : own) each = 5 * monge::draw_normal(rng);
  for (index_t k = 0; k < 600; ++k) {
    const index_t i = k < 300 ? 2 * k : 2 * (599 - k) + 1;
    ordered.before.push_back(data.before[i]);
    ordered.after.push_back(moved_by(data.after[i], own[i / 2]));
    ordered.arm.values.push_back(data.arm.values[i]);
    ordered.options.groups.push_back(1000 * (i / 2));
  }
  const double paired = maps_of(ordered).differences[0].mean.band.width();
  ordered.options.groups.clear();
  CHECK(paired < maps_of(ordered).differences[0].mean.band.width() / 2);
}

TEST_CASE("maps are compared only where both arms have data") {
  auto data = group_designs::draw({"normal"}, 30, 1);
  const auto move_b = [&](double shift) {
    for (std::size_t i = 0; i < 15; ++i) {
      data.before[i] = moved_by(data.before[i], shift);
      data.after[i] = moved_by(data.after[i], shift);
    }
  };
  move_b(7);
  const auto found = maps_of(data);
  CHECK(found.differences[0].x.minCoeff() > 0);
  CHECK(found.differences[0].x.maxCoeff() < 7);
  CHECK(found.p_value == maps_of(data, 3).p_value);
  move_b(20);
  CHECK_THROWS_WITH(maps_of(data), mentions("where 'arm' is 'a' do not overlap"));
}

TEST_CASE("arms that cannot be compared are refused by name") {
  auto data = group_designs::draw({"normal"}, 12, 1);
  const auto changes = [&](const monge::unit_variable& by) {
    return monge::compare_changes(data.before, data.after, by);
  };
  CHECK_THROWS_WITH(changes(data.age), mentions("'age' has no categories"));
  CHECK_THROWS_WITH(changes({"arm", data.arm.values, std::vector<std::string>(21, "x")}),
                    mentions("past the limit of 20"));
  CHECK_THROWS_WITH(monge::compare_maps(data.before, data.after, data.arm, {.learning_rate = 100}),
                    mentions("learning_rate"));
  data.arm.values[0] = data.arm.values[1] = 0;
  CHECK_THROWS_WITH(maps_of(data), mentions("'arm' is 'b' for only 4"));
}

TEST_CASE("comparisons report their progress and can be cancelled") {
  auto data = group_designs::draw({"normal"}, 12, 1);
  data.options.resamples = 100;
  check_cancels([&](const monge::progress_callback& progress) {
    data.options.progress = progress;
    return monge::compare_changes(data.before, data.after, data.arm, data.options).status;
  });
  check_cancels([&](const monge::progress_callback& progress) {
    return monge::compare_maps(data.before, data.after, data.arm,
                               {.degree = 8, .threads = 1, .progress = progress})
        .status;
  });
}
