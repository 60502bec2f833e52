// The change, its bands and its test, against closed forms, enumeration and made-up studies.
#include <monge/inference.hpp>
#include <monge/measure.hpp>

#include <boost/math/distributions/normal.hpp>

#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <vector>

#include "support/catch.hpp"
#include "support/change_designs.hpp"

namespace {

using monge::estimate_change;
using monge::index_t;
using sample = monge::empirical_measure<double>;

/// A point mass for each of `values`.
std::vector<sample> atoms(const std::vector<double>& values) {
  std::vector<sample> laws;
  laws.reserve(values.size());
  for (const double x : values) laws.emplace_back(std::vector{x});
  return laws;
}

monge::piecewise_measure<double> uniform(double lower, double upper) {
  return monge::histogram(std::vector{lower, upper}, std::vector{1.0});
}

TEST_CASE("the change between normal laws is linear in the normal quantile") {
  using boost::math::normal;
  const std::vector before{normal(0, 1), normal(5, 2)};
  const std::vector after{normal(1, 2), normal(10, 7)};
  const auto change = estimate_change(before, after, {.weights = {3, 1}});
  REQUIRE(change.status == monge::solver_status::converged);
  REQUIRE(change.levels.size() == 99);
  for (index_t j = 0; j < 99; ++j) {
    const double z = quantile(boost::math::normal(), double(j + 1) / 100);
    CHECK_THAT(change.bands.mean[j], WithinAbs(2 + 2 * z, 1e-12));
    CHECK_THAT(change.before[j], WithinAbs(1.25 + 1.25 * z, 1e-12));
  }
  CHECK_THAT(change.mean.change, WithinAbs(2, 1e-12));
  // The midpoint rule misses a little of the tails.
  CHECK_THAT(change.spread.change, WithinAbs(2 * std::sqrt(2 / std::numbers::pi), 1e-3));
}

TEST_CASE("one storm carries the mean, although it is at no per cent") {
  std::vector<double> rain(1000);
  const std::vector before{sample(rain)};
  rain[0] = 500;
  const auto change = estimate_change(before, std::vector{sample(rain)});
  CHECK_THAT(change.mean.change, WithinAbs(0.5, 1e-12));
  CHECK(change.bands.mean.isZero());
  // One pair says nothing of the error.
  CHECK(change.p_value == 1);
  CHECK(std::isinf(change.mean.band.upper));
}

TEST_CASE("on point masses, the bands are Student's and the test is Fisher's") {
  const std::vector<double> zeros(7);
  const std::vector<double> gains{-1, 0.25, 1, 2, 3, 3.75, 5};
  const auto change = estimate_change(atoms(zeros), atoms(gains));
  // The mean is 2, the sum of squares about it 26.125, and t(6) has the quantile 2.446912.
  const double margin = 2.446912 * std::sqrt(26.125 / 42);
  CHECK_THAT(change.mean.band.lower, WithinAbs(2 - margin, 1e-6));
  CHECK_THAT(change.bands.upper[10], WithinAbs(2 + margin, 1e-6));
  // All levels are alike, so the simultaneous band differs only by the error of 2048 resamples.
  CHECK_THAT(change.bands.simultaneous_upper[10], WithinAbs(2 + margin, 0.08 * margin));
  // The sum stays at 14 or more if the negative signs go to nothing, 0.25 or either 1.
  CHECK(change.p_value == 4.0 / 64);
  CHECK(change.spread.p_value == 1);
}

TEST_CASE("copies within a group and units of no weight add no evidence") {
  const auto once = estimate_change(atoms({0, 0, 0, 0}), atoms({1, 2, 4, 9}));
  const auto copied =
      estimate_change(atoms({0, 0, 0, 0, 0, 0}), atoms({1, 2, 1, 1e9, 4, 9}),
                      {.weights = {1, 2, 1, 0, 2, 2}, .groups = {-7, 3, -7, 50, 4, 5}});
  CHECK(copied.groups == 4);
  CHECK(copied.p_value == 1.0 / 8);
  CHECK(copied.bands.lower.isApprox(once.bands.lower));
  CHECK(copied.bands.simultaneous_upper.isApprox(once.bands.simultaneous_upper));
}

TEST_CASE("an exact shift changes no shape, at any origin and in any units") {
  const double scale = GENERATE(1e-200, 1.0, 1e200);
  const double origin = GENERATE(0.0, 1e9);
  std::vector<monge::piecewise_measure<double>> before;
  std::vector<monge::piecewise_measure<double>> after;
  for (int i = 0; i < 12; ++i) {
    before.push_back(uniform(scale * (origin + 0.7 * i), scale * (origin + 1 + i)));
    after.push_back(uniform(scale * (origin + 0.7 * i + 0.1), scale * (origin + 1.1 + i)));
  }
  const auto change = estimate_change(before, after);
  CHECK(change.p_value == 1.0 / 2048);
  CHECK_THAT(change.mean.band.lower / scale, WithinAbs(0.1, 1e-6));
  CHECK(change.spread.p_value == 1);
  CHECK(change.shape_p_value == 1);
  CHECK(estimate_change(before, before).p_value == 1);
}

TEST_CASE("levels within a shared atom have no change, and do not hide one above it") {
  std::vector<sample> before;
  std::vector<sample> after;
  for (int i = 0; i < 10; ++i) {
    before.emplace_back(std::vector{0.0, 5.0 + i}, std::vector{0.7, 0.3});
    after.emplace_back(std::vector{0.0, 8.0 + 1.1 * i}, std::vector{0.7, 0.3});
  }
  const auto change = estimate_change(before, after);
  CHECK(change.bands.simultaneous_lower.head(70).isZero(0));
  CHECK(change.bands.simultaneous_upper.head(70).isZero(0));
  CHECK(change.p_values.head(70).isOnes(0));
  CHECK(change.p_values.tail(29).maxCoeff() < 0.01);

  const auto censored = estimate_change(before, after, {.known_levels = {0.05, 0.7}});
  CHECK(censored.levels.size() == 65);
  CHECK(censored.p_value == 1);
}

TEST_CASE("the bias of small samples is no finding") {
  // Compared whole, the 99th percentiles of 10 and 200 exponential draws differ by 1.4 on average.
  int findings = 0;
  double top = 0;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const auto data = change_designs::draw(
        {.name = "", .skewed = true, .first_draws = 10, .second_draws = 200}, 300, seed);
    const auto change = estimate_change(data.before, data.after, {.resamples = 200});
    CHECK(change.thinned_pairs == 300);
    CHECK(change.groups == 300);
    findings += change.p_value <= 0.05;
    top += change.bands.mean[98] / 20;
  }
  CHECK(findings <= 3);
  CHECK(std::abs(top) < 0.09);  // Three standard errors.
}

TEST_CASE("weighted samples are thinned, and tables of a law are not") {
  monge::random_engine rng(1);
  const auto law = [&](index_t size, bool drawn) {
    monge::vector<double> values = monge::vector<double>::LinSpaced(size, 0, 1);
    if (drawn) values = values.unaryExpr([&](double /*x*/) { return monge::draw_normal(rng); });
    return std::vector{sample(values, monge::vector<double>::LinSpaced(size, 1, 2).eval())};
  };
  CHECK(estimate_change(law(30, true), law(90, true)).thinned_pairs == 1);
  CHECK(estimate_change(law(30, false), law(90, false)).thinned_pairs == 0);
}

TEST_CASE("nor is that bias a finding in tables of counts") {
  // Scores 0, 1 and 2 have probabilities 0.6, 0.3 and 0.1. A third of small tables have no 2.
  monge::random_engine rng(1);
  const auto counts = [&](int total) {
    std::vector<double> found(3);
    for (int k = 0; k < total; ++k)
      ++found[monge::draw_categorical(rng, Eigen::Vector3d(0.6, 0.3, 0.1))];
    return found;
  };
  int whole = 0;
  int thinned = 0;
  for (int study = 0; study < 20; ++study) {
    std::vector<sample> before;
    std::vector<monge::piecewise_measure<double>> after;
    for (int unit = 0; unit < 50; ++unit) {
      const std::vector scores{0.0, 1.0, 2.0};
      before.emplace_back(scores, counts(unit % 10 == 0 ? 400 : 10));
      after.push_back(monge::histogram(scores, scores, counts(200)));
    }
    monge::change_options options{.resamples = 200};
    whole += estimate_change(before, after, options).p_value <= 0.05;
    for (int unit = 0; unit < 50; ++unit)
      options.before_counts.push_back(unit % 10 == 0 ? 400 : 10);
    options.after_counts.assign(50, 200);
    thinned += estimate_change(before, after, options).p_value <= 0.05;
  }
  CHECK(whole >= 15);
  CHECK(thinned <= 3);
}

TEST_CASE("the test keeps its size and the bands their coverage") {
  const index_t groups = GENERATE(5, 15);
  for (const change_designs::design& plan : change_designs::all()) {
    CAPTURE(plan.name, groups);
    const auto found = change_designs::measure(plan, groups, 100, 200);
    // A rate of 5% in 100 studies has a standard error of 0.022.
    CHECK(found.size <= 0.11);
    CHECK(found.pointwise >= 0.89);
    CHECK(found.simultaneous >= 0.88);
  }
}

TEST_CASE("a shift and a stretch are found and told apart, where units also shift at random") {
  int shifts = 0;
  int stretches = 0;
  int confusions = 0;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const auto with = [&](double shift, double stretch) {
      const auto data = change_designs::draw({}, 40, seed, shift, stretch);
      return estimate_change(data.before, data.after, {.resamples = 200});
    };
    const auto shifted = with(1, 1);
    const auto stretched = with(0, 1.15);
    shifts += shifted.mean.p_value <= 0.05;
    stretches += stretched.spread.p_value <= 0.05;
    confusions += (shifted.spread.p_value <= 0.05) + (stretched.mean.p_value <= 0.05);
  }
  CHECK(shifts >= 17);
  CHECK(stretches >= 17);
  CHECK(confusions <= 2);
}

TEST_CASE("the change depends on its seed alone, and can be cancelled", "[threads]") {
  const auto data = change_designs::draw({.name = "", .second_draws = 50}, 300, 1);
  const auto with = [&](int threads) {
    return estimate_change(data.before, data.after, {.resamples = 100, .threads = threads});
  };
  CHECK(with(1).bands.simultaneous_lower == with(3).bands.simultaneous_lower);
  CHECK(with(1).p_values == with(3).p_values);
  const auto stop = [](const monge::progress_report& report) { return report.done < 10; };
  CHECK(estimate_change(data.before, data.after, {.progress = stop}).status ==
        monge::solver_status::cancelled);
}

TEST_CASE("bad input to estimate_change is refused by name") {
  const auto laws = atoms({1, 2});
  const auto with = [&](const monge::change_options& options) {
    return estimate_change(laws, laws, options);
  };
  CHECK_THROWS_WITH(estimate_change(laws, atoms({1})), mentions("after"));
  CHECK_THROWS_WITH(estimate_change(atoms({}), atoms({})), mentions("empty"));
  CHECK_THROWS_WITH(with({.levels = {1.5}}), mentions("levels is 1.5"));
  CHECK_THROWS_WITH(with({.known_levels = {0.5, 0.2}}), mentions("known_levels"));
  CHECK_THROWS_WITH(with({.known_levels = {0.501, 0.502}}), mentions("no whole per cent"));
  CHECK_THROWS_WITH(with({.weights = {1}}), mentions("weights"));
  CHECK_THROWS_WITH(with({.weights = {1, -1}}), mentions("weights[1]"));
  CHECK_THROWS_WITH(with({.groups = {1}}), mentions("groups"));
  CHECK_THROWS_WITH(with({.before_counts = {1}}), mentions("before_counts"));
  CHECK_THROWS_WITH(with({.after_counts = {1, -1}}), mentions("after_counts is -1"));
  CHECK_THROWS_WITH(with({.level = 1}), mentions("level is 1"));
  CHECK_THROWS_WITH(with({.resamples = 0}), mentions("resamples"));
}

TEST_CASE("under no change, the map has the slope of the regression to the mean") {
  // A value has variance 3, of which the other side at its rank shares the level and the noise.
  const auto data = change_designs::draw({}, 500, 1);
  const auto map = monge::no_change_map(data.before, data.after);
  CHECK_THAT(map.x.dot(map.y) / map.x.squaredNorm(), WithinAbs(2.0 / 3, 0.06));
  const auto same = monge::no_change_map(data.before, data.before, {.correct_for_sampling = false});
  CHECK(same.y.isApprox(same.x));
}

TEST_CASE("the map under no change can be freed of the flattening by finite samples") {
  monge::random_engine rng(1);
  std::vector<sample> laws;
  std::vector<double> values(10);
  for (int i = 0; i < 1000; ++i) {
    for (double& x : values) x = monge::draw_normal(rng);
    laws.emplace_back(values);
  }
  const auto slope = [&](bool corrected) {
    const auto map = monge::no_change_map(std::span(laws).first(500), std::span(laws).last(500),
                                          {.correct_for_sampling = corrected});
    return map.x.dot(map.y) / map.x.squaredNorm();
  };
  CHECK(1 - slope(true) < 0.6 * (1 - slope(false)));
}

}  // namespace
