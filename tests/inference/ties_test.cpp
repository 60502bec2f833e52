#include <monge/inference/change.hpp>
#include <monge/inference/compare_changes.hpp>
#include <monge/inference/effects.hpp>
#include <monge/measure/sample.hpp>

#include "support/catch.hpp"
#include "support/tied_designs.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

using namespace monge;

TEST_CASE("the simultaneous band of a change holds on five-point scores") {
  const auto study = [](index_t units, std::uint64_t seed) {
    random_engine rng(seed);
    matrix<double> before(units, 40);
    matrix<double> after(units, 40);
    for (index_t i = 0; i < units; ++i) {
      const double level = 2.8 + 0.3 * draw_normal(rng);
      const auto score = [&](double shift) {
        return std::clamp(std::round(level + shift + draw_normal(rng)), 1.0, 5.0);
      };
      for (double& x : before.row(i)) x = score(0);
      for (double& y : after.row(i)) y = score(0.4);
    }
    return estimate_change(samples_of(before), samples_of(after), {.resamples = 256, .threads = 1})
        .bands;
  };
  const Eigen::ArrayXd truth = study(4000, 0).mean;
  int held = 0;
  for (std::uint64_t seed = 1; seed <= 50; ++seed) {
    const curve_bands<double> bands = study(15, seed);
    held +=
        int{(bands.simultaneous_lower.array() <= truth && truth <= bands.simultaneous_upper.array())
                .all()};
    CHECK((bands.upper - bands.lower).mean() < 0.8);
  }
  CHECK(held >= 45);
}

TEST_CASE("the bands of differences and effects hold a true effect on tied data") {
  const tied_designs::design plan = tied_designs::all().at(GENERATE(0U, 1U, 2U, 3U));
  CAPTURE(plan.name);
  for (const tied_designs::rates& each : tied_designs::measure(plan, 12, 6, 1, 12, 1000)) {
    CHECK(each.simultaneous > 0.8);  // At 95%, three misses in 12 have probability 0.02.
  }
}

TEST_CASE("where all units agree, the error is half the share that could go unseen, of a step") {
  // One unit of arm a is a step above the rest in its top quarter. Below that, all agree.
  const double origin = GENERATE(0.0, 1e6);
  const double step = 0.1;
  const auto law = [&](double base, double top) {
    return empirical_measure<double>(std::vector{base, base + top}, std::vector{0.75, 0.25});
  };
  std::vector<empirical_measure<double>> before;
  std::vector<empirical_measure<double>> after;
  unit_variable arm{"arm", {}, {"a", "b"}};
  for (int i = 0; i < 16; ++i) {
    before.push_back(law(origin + step * i, 0));
    after.push_back(law(origin + step * (i + 1), i == 0 ? step : 0));
    arm.values.push_back(i < 10 ? 0 : 1);
  }
  const change_options options{.levels = {0.25, 0.9}, .resamples = 100};
  const auto unseen = [&](int n) { return step * (1 - std::pow(0.05, 1.0 / n)) / 2; };
  const auto error = [](const change_estimate<double>& found, double freedom) {
    return (found.bands.upper[0] - found.bands.mean[0]) /
           quantile(boost::math::students_t(freedom), 0.975);
  };
  const double both = std::hypot(unseen(10), unseen(6));

  CHECK_THAT(error(estimate_change(before, after, options), 15), WithinRel(unseen(16), 1e-6));

  for (int i = 0; i < 16; ++i) {
    before[i] = law(origin, 0);
    after[i] = law(origin, i == 0 ? step : 0);
  }
  // Arm b shows no step of its own, in the quantiles or the mean.
  const auto difference = compare_changes(before, after, arm, options).differences[0].difference;
  CHECK_THAT(error(difference, 5), WithinRel(both, 1e-6));
  CHECK(difference.mean.band.upper > difference.mean.change + 2 * both / 4);
  // The units have the parts 1 / (n (n - 1)) in the jackknife's variance.
  const double freedom = std::pow(10.0 / 90 + 6.0 / 30, 2) / (10.0 / 8100 + 6.0 / 900) - 1;
  const auto effect = estimate_effects(after, {arm}, options).terms[0].curves[0].change;
  CHECK_THAT(error(effect, freedom), WithinRel(both, 1e-6));
}

TEST_CASE("a small arm that happens to agree is no finding") {
  // Five of five are 0 in one study of six, where three units in ten are 1.
  const auto atom = [](bool one) { return empirical_measure<double>(std::vector{double(one)}); };
  const std::vector before(305, atom(false));
  std::vector<empirical_measure<double>> after;
  unit_variable arm{"arm", {}, {"a", "b"}};
  for (int i = 0; i < 305; ++i) {
    after.push_back(atom(i < 90));
    arm.values.push_back(i < 300 ? 0 : 1);
  }
  const change_options options{.levels = {0.5}, .resamples = 200};
  CHECK(compare_changes(before, after, arm, options).p_value > 0.1);
  CHECK(estimate_effects(after, {arm}, options).p_value > 0.1);
}

TEST_CASE("the step up from zero does not widen the band far above it") {
  // Values are 0 or near 100, and arm b's rise by 4.
  random_engine rng(1);
  std::vector<empirical_measure<double>> laws;
  unit_variable arm{"arm", {}, {"a", "b"}};
  for (int i = 0; i < 16; ++i) {
    std::vector<double> values(40);
    for (double& x : values) {
      x = draw_index(rng, 5) == 0 ? 0 : std::round(100 + 4 * (i % 2) + 3 * draw_normal(rng));
    }
    laws.emplace_back(values);
    arm.values.push_back(i % 2);
  }
  const auto effect = estimate_effects(laws, {arm}, {.resamples = 200}).terms[0].curves[0].change;
  CHECK(effect.bands.upper[0] > 30);
  CHECK(effect.bands.simultaneous_lower[79] > 0);
  CHECK(effect.p_values[79] < 0.05);
}
