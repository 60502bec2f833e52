#include <monge/prediction.hpp>

#include <cmath>
#include <vector>

#include "support/cancelling.hpp"
#include "support/catch.hpp"
#include "support/series.hpp"

using namespace monge;

namespace {

series_correction<double> by_month(const calendar& days, const vector<double>& model,
                                   const vector<double>& observed,
                                   correction_options options = {}) {
  options.model_seasons = options.observed_seasons = days.months;
  return fit_correction(long_series(model, days.years), long_series(observed, days.years), options);
}

/// Dry where a normal variate is below `threshold`.
vector<double> rain_series(random_engine& rng, index_t size, double threshold, double scale) {
  return scale * (normal_series(rng, size, 0.3).array() - threshold).max(0).square();
}

double dry_share(const vector<double>& values) {
  return double((values.array() == 0).count()) / double(values.size());
}

fitted_model<double> model_of_line(const std::vector<double>& x, const std::vector<double>& y) {
  return {.kind = model_kind::isotonic,
          .model = map_model<double>{broken_line_map(detail::to_vector<double>(x),
                                                     detail::to_vector<double>(y))},
          .domain = {x.front(), x.back()},
          .sizes = {level_grid<double>::blocks},
          .covariates = {{.kind = covariate_kind::main}}};
}

}  // namespace

TEST_CASE("the classical forms follow their formulas") {
  random_engine rng(1);
  const calendar days(10);
  const vector<double> x = (normal_series(rng, days.size, 0) / 4).array().exp();
  const vector<double> y = 3 * x.array() + 1;
  const auto corrected = [&](mapping_kind by, adjustment_kind adjustment,
                             const vector<double>& values) {
    return by_month(days, x, y, {.by = by, .adjustment = adjustment})(values, days.months).values;
  };
  // Beyond the outermost quantiles, the adjustment stays as it is there.
  const auto agreeing = [](const vector<double>& a, const vector<double>& b) {
    return double(((a - b).array().abs() < 1e-9).count()) / double(a.size());
  };
  const auto difference = adjustment_kind::difference;
  CHECK(agreeing(corrected(mapping_kind::value, difference, x), y) > 0.99);
  CHECK((corrected(mapping_kind::rank, difference, x.array() + 5) -
         corrected(mapping_kind::rank, difference, x))
            .isConstant(5, 1e-12));
  CHECK(corrected(mapping_kind::rank, adjustment_kind::ratio, 1.5 * x)
            .isApprox(1.5 * corrected(mapping_kind::rank, adjustment_kind::ratio, x)));
  CHECK(corrected(mapping_kind::rank, difference, x).isApprox(y, 0.01));
  CHECK((corrected(mapping_kind::value, difference, x.array() + 101) -
         corrected(mapping_kind::value, difference, x.array() + 100))
            .isConstant(1, 1e-9));
}

TEST_CASE("the blend finds a sensor's fixed map, in any units and beyond the data") {
  random_engine rng(2);
  const vector<double> x = normal_series(rng, 3000, 0.5);
  const double scale = GENERATE(2.0, 1e-5, 1e6);
  const auto fitted =
      fit_correction(long_series(x), long_series(vector<double>(scale * (x.array() - 1))));
  const vector<double> fresh = 2 + 3 * normal_series(rng, 500, 0).array();
  const corrected_series<double> result = fitted(fresh);
  CHECK(result.values.isApprox(scale * (fresh.array() - 1).matrix(), 1e-6));
  for (index_t i = 0; i < fresh.size(); ++i)
    REQUIRE(result.extrapolated[i] == (fresh[i] < x.minCoeff() || fresh[i] > x.maxCoeff()));
}

TEST_CASE("the blend removes a seasonal bias, keeps a trend and keeps the order") {
  random_engine rng(3);
  const calendar days(30);
  const auto model = [&] {
    return vector<double>(normal_series(rng, days.size, 0.6) + 3 * days.cycle);
  };
  const auto fitted = by_month(days, model(), normal_series(rng, days.size, 0.6) + days.cycle);
  CHECK(fitted.converged());
  CHECK(fitted.corrected_error < fitted.uncorrected_error / 5);
  vector<double> fresh = model().array() + 2;
  fresh[5] = std::nan("");
  vector<double> y = fitted(fresh, days.months).values;
  CHECK(std::isnan(y[5]));
  y[5] = 0;
  CHECK_THAT(y.mean(), WithinAbs(2, 0.15));
  CHECK_THAT(2 * y.dot(days.cycle) / double(days.size), WithinAbs(1, 0.15));
  for (index_t i = 31; i < 60; ++i) CHECK((y[i] - y[30]) * (fresh[i] - fresh[30]) > 0);

  const auto one = fitted(std::vector{3.0}, {12});
  CHECK(one.unranked == 1);
  CHECK_THAT(one.values[0], WithinAbs(1, 0.5));
}

TEST_CASE("rain gets the observed share of dry days, from a model with too few or too many") {
  random_engine rng(4);
  const calendar days(20);
  const double threshold = GENERATE(-4.0, -1.0, 0.8);
  const auto by = GENERATE(std::optional<mapping_kind>(), std::optional(mapping_kind::value),
                           std::optional(mapping_kind::rank));
  const vector<double> observed = rain_series(rng, days.size, 0, 8);
  const auto fitted =
      by_month(days, rain_series(rng, days.size, threshold, 2), observed, {.by = by});
  const vector<double> fresh = rain_series(rng, days.size, threshold, 2);
  const vector<double> y = fitted(fresh, days.months).values;
  CHECK(fitted.has_dry_days());
  CHECK(y.minCoeff() == 0);
  CHECK_THAT(dry_share(y), WithinAbs(0.5, 0.04));
  CHECK_THAT(y.mean(), WithinRel(observed.mean(), 0.15));
  CHECK(y == fitted(fresh, days.months).values);
}

TEST_CASE("a correction stays below a top at which the observations pile up") {
  random_engine rng(5);
  const vector<double> x = 70 + 10 * normal_series(rng, 2000, 0).array();
  const vector<double> y = (85 + 10 * normal_series(rng, 2000, 0).array()).min(100);
  CHECK(fit_correction(long_series(x), long_series(y))(vector<double>(x.array() + 10))
            .values.maxCoeff() == 100);
}

TEST_CASE("a correction refuses what it cannot do, and can be cancelled") {
  random_engine rng(6);
  const calendar days(3);
  const vector<double> x = normal_series(rng, days.size, 0);
  const long_series series(x);
  const auto fitted = by_month(days, x, x);
  CHECK_THROWS_WITH(fitted(std::vector{1.0}, {13}), mentions("13, a season with no training data"));
  CHECK_THROWS_WITH(fitted(std::vector{1.0}), mentions("labels has size 0"));
  CHECK_THROWS_WITH(fitted(std::vector{HUGE_VAL}, {1}), mentions("values[0] is inf"));
  CHECK_THROWS_WITH(by_month(days, x, x, {.adjustment = adjustment_kind::ratio}),
                    mentions("ratio"));
  CHECK_THROWS_WITH(by_month(days, x, x, {.nodes = 1}), mentions("nodes"));
  CHECK_THROWS_WITH(fit_correction(series, series, {.model_seasons = days.months}),
                    mentions("only one"));
  CHECK_THROWS_WITH(fit_correction(series, long_series(std::vector{1.0})), mentions("3 values"));
  check_cancels([&](const progress_callback& progress) {
    return by_month(days, x, x, {.progress = progress}).status;
  });
}

TEST_CASE("a value map inverts a flat stretch to its start, and marks what it extrapolates") {
  const value_map map(model_of_line({1, 2, 4, 5}, {1, 3, 3, 9}));
  CHECK_THAT(map(4.5).value, WithinRel(6, 1e-12));
  CHECK(std::isnan(map(4.5).lower));
  CHECK_THAT(map.inverse(3).value, WithinRel(2, 1e-9));
  CHECK_THAT(map.inverse(6).value, WithinRel(4.5, 1e-9));
  CHECK_FALSE((map(5).extrapolated || map.inverse(9).extrapolated || map.inverse(1).extrapolated));
  for (const double x : {-1e7, 0.0, 6.0, 1e7}) {
    CHECK_THAT(map(x).value, WithinRel(2 * x - 1, 1e-9));
    CHECK_THAT(map.inverse(2 * x - 1).value, WithinAbs(x, 1e-9 * (1 + std::abs(x))));
    CHECK((map(x).extrapolated && map.inverse(2 * x - 1).extrapolated));
  }
  CHECK(std::isnan(map(std::nan("")).value));
  CHECK_THROWS_WITH(value_map(model_of_line({1, 2}, {3, 3})).inverse(3), mentions("constant"));
}

TEST_CASE("a value map has its posterior's mean and band, in the data's own units") {
  random_engine rng(7);
  const long_series x(normal_series(rng, 1000, 0));
  const long_series y(vector<double>(2 * normal_series(rng, 1000, 0)));
  const auto posterior = fit(x, y, {.degree = 10, .draws = 250});
  const value_map map(fit_model(posterior, x.as_pair(), y.as_pair(), {.logarithmic = true}));
  // The band is tabulated, and the knots are among the points of its table.
  const std::vector<double> knots = posterior.space().basis().knots();
  for (const double knot : {knots.front(), knots[knots.size() / 2], knots.back()}) {
    const double at = posterior.space().domain().from_unit(knot);
    const mapped_value<double> found = map(std::exp(at));
    CHECK_THAT(std::log(found.value), WithinAbs(posterior.mean(at), 1e-7));
    CHECK_THAT(std::log(found.lower), WithinAbs(posterior.band(at).lower, 1e-3));
    CHECK_THAT(std::log(found.upper), WithinAbs(posterior.band(at).upper, 1e-3));
    const mapped_value<double> back = map.inverse(found.value);
    CHECK_THAT(back.value, WithinRel(std::exp(at), 1e-9));
    CHECK_THAT(map(back.lower).upper, WithinRel(found.value, 1e-9));
    CHECK_THAT(map(back.upper).lower, WithinRel(found.value, 1e-9));
  }
  CHECK_THROWS_WITH(map(0), mentions("must be positive"));
}
