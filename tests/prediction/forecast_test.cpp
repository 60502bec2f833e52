#include <monge/measure/empirical.hpp>
#include <monge/measure/piecewise.hpp>
#include <monge/measure/quantile_function.hpp>
#include <monge/prediction/forecast/forecaster.hpp>

#include <boost/math/distributions/exponential.hpp>

#include <array>
#include <cmath>
#include <numbers>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/series_designs.hpp"

namespace {
using namespace monge;
using sample_series = std::vector<empirical_measure<double>>;

/// Uniform laws, whose ends at time t are `ends(t)`.
template <class Ends>
std::vector<piecewise_measure<double>> uniform_series(int length, Ends ends) {
  std::vector<piecewise_measure<double>> series;
  series.reserve(length);
  for (int t = 0; t < length; ++t) {
    const interval<double> range = ends(double(t));
    series.push_back(histogram(std::vector{range.lower, range.upper}, std::vector{1.0}));
  }
  return series;
}

interval<double> sliding(double t) { return {t / 2, t / 2 + 4}; }

void check_sound(const series_forecast<double>& ahead, const interval<double>& domain) {
  const index_t gaps = ahead.levels.size() - 1;
  for (const auto* curves : {&ahead.predictive_lower, &ahead.mean, &ahead.predictive_upper}) {
    CHECK(curves->allFinite());
    CHECK((curves->rightCols(gaps) - curves->leftCols(gaps)).minCoeff() >= 0);
  }
  CHECK((ahead.mean - ahead.predictive_lower).minCoeff() >= 0);
  CHECK((ahead.predictive_upper - ahead.mean).minCoeff() >= 0);
  CHECK(domain.contains(ahead.predictive_lower.minCoeff()));
  CHECK(domain.contains(ahead.predictive_upper.maxCoeff()));
  CHECK((ahead.average - ahead.average_lower).minCoeff() >= 0);
  CHECK((ahead.average_upper - ahead.average).minCoeff() >= 0);
  CHECK(domain.contains(ahead.average_lower.minCoeff()));
  CHECK(domain.contains(ahead.average_upper.maxCoeff()));
}

TEST_CASE("each form of forecast continues a steady shift as its formula says") {
  const auto series = uniform_series(21, sliding);
  const auto median_in_30 = [&](std::optional<forecast_form> form) {
    return forecaster(series, {.form = form}).forecast(30, {0.5}).mean(29, 0);
  };
  CHECK_THAT(median_in_30(forecast_form::no_change), WithinAbs(12, 1e-9));
  CHECK_THAT(median_in_30(forecast_form::barycenter), WithinAbs(7, 1e-9));
  for (const auto form : {forecast_form::line, forecast_form::drift, forecast_form::map})
    CHECK_THAT(median_in_30(form), WithinAbs(27, 1e-9));
  CHECK_THAT(median_in_30(std::nullopt), WithinAbs(27, 1e-6));

  // No change misses by half a unit for each step.
  const forecaster model(series);
  for (index_t h = 1; h <= model.backtest().horizon(); ++h) {
    CHECK_THAT(model.backtest().form_errors(h - 1, index_of(forecast_form::no_change)),
               WithinAbs(double(h) / 2, 1e-9));
    CHECK_THAT(model.backtest().weights.row(h - 1).sum(), WithinAbs(1, 1e-12));
  }
}

TEST_CASE("the map continues a contraction, which the drift of quantiles overshoots") {
  const auto series = uniform_series(30, [](double t) {
    return interval<double>{-std::pow(0.98, t), std::pow(0.98, t)};
  });
  CHECK_THAT(forecaster(series).forecast(40, {0.75}).mean(39, 0),
             WithinRel(std::pow(0.98, 69) / 2, 0.02));
}

TEST_CASE("the hazard form continues a steady fall in the rate of exponential laws") {
  std::vector<boost::math::exponential> series;
  series.reserve(30);
  for (int t = 0; t < 30; ++t) series.emplace_back(std::pow(0.98, t));
  const auto ahead = forecaster(series, {.form = forecast_form::hazard}).forecast(20, {0.5});
  CHECK_THAT(ahead.mean(19, 0), WithinRel(std::numbers::ln2 / std::pow(0.98, 49), 0.005));
}

TEST_CASE("reversion is the forecast of a first-order process") {
  random_engine rng(2);
  double state = 0;
  const auto series = uniform_series(1000, [&](double t) {
    state = t == 999 ? 4 : 0.8 * state + draw_normal(rng);
    return interval<double>{state - 1, state + 1};
  });
  const auto ahead = forecaster(series, {.form = forecast_form::reversion}).forecast(4, {0.5});
  for (const int h : {1, 4}) {
    const double deviation = std::sqrt((1 - std::pow(0.64, h)) / (1 - 0.64));
    CHECK_THAT(ahead.average[h - 1], WithinAbs(4 * std::pow(0.8, h), 0.3));
    CHECK_THAT(ahead.average_upper[h - 1] - ahead.average_lower[h - 1],
               WithinRel(2 * 1.645 * deviation, 0.25));
  }
}

TEST_CASE("every forecast is finite, ordered and inside its domain at 200 steps") {
  random_engine rng(3);
  const vector<double> levels = vector<double>::LinSpaced(41, 0, 1);
  for (const std::string_view kind : series_designs::kinds) {
    INFO(kind);
    const sample_series series = series_designs::simulate(kind, 24, rng);
    interval<double> domain = bounds(series[0]);
    for (const auto& law : series)
      domain = {std::min(domain.lower, bounds(law).lower),
                std::max(domain.upper, bounds(law).upper)};
    const forecaster free(series);
    check_sound(free.forecast(200, levels), free.domain());
    check_sound(forecaster(series, {.domain = domain}).forecast(200, levels), domain);
    check_sound(forecaster(series, {.logarithmic = true}).forecast(200, levels), {0, HUGE_VAL});
    for (const forecast_form form : forecast_forms)
      check_sound(forecaster(series, {.form = form, .domain = domain}).forecast(200, levels),
                  domain);
  }
}

TEST_CASE("a series in which nothing goes on is forecast to stay, and has no cycle") {
  random_engine rng(4);
  int strays = 0;
  int cycles = 0;
  for (int run = 0; run < 20; ++run) {
    const forecaster model(series_designs::simulate("independent", 60, rng));
    // The laws' means are 1, give or take 0.3.
    strays += std::abs(model.forecast(200, {0.5}).average[199] - 1) > 0.3 ? 1 : 0;
    cycles += model.period() > 1 ? 1 : 0;
  }
  CHECK(strays <= 1);
  CHECK(cycles <= 1);

  const auto same = forecaster(sample_series(20, empirical_measure<double>({3, 3, 7})))
                        .forecast(200, {0.25, 0.9});
  CHECK((same.predictive_lower.col(0).array() == 3).all());
  CHECK((same.predictive_upper.col(1).array() == 7).all());
}

TEST_CASE("the bands of a drifting walk hold its future, and widen faster than a known drift's") {
  random_engine rng(5);
  int held = 0;
  for (int run = 0; run < 60; ++run) {
    const sample_series series = series_designs::simulate("drifting walk", 60, rng);
    const auto ahead = forecaster(std::span(series.data(), 30)).forecast(30, {0.5});
    const vector<double> width = ahead.average_upper - ahead.average_lower;
    held += interval<double>{ahead.average_lower[29], ahead.average_upper[29]}.contains(
                mean(series[59]))
                ? 1
                : 0;
    if (run == 0) CHECK(width[29] > std::sqrt(30.0) * width[0]);
  }
  CHECK(held >= 48);  // 90% of 60, less 2.5 standard errors.
}

TEST_CASE("a season is found and continued, on top of a trend") {
  const auto swing = [](double t) { return std::sin(std::numbers::pi * t / 6) + t / 20; };
  const forecaster model(uniform_series(41, [&](double t) {
    return interval<double>{swing(t) - 1, swing(t) + 1};
  }));
  CHECK(model.period() == 12);
  const auto ahead = model.forecast(30, {0.5});
  for (int k = 0; k < 30; ++k) CHECK_THAT(ahead.mean(k, 0), WithinAbs(swing(41 + k), 1e-6));
  CHECK(forecaster(uniform_series(41, sliding)).period() == 1);
}

TEST_CASE("forecasts keep the share of zeros, and stay on the scores of a scale") {
  random_engine rng(6);
  const sample_series rain = series_designs::simulate("rain", 60, rng);
  double dry = 0;
  sample_series scores;
  for (const auto& law : rain) {
    dry += cdf(law, 0.0) / 60;
    scores.push_back(push_forward([](double x) { return std::min(3.0, std::ceil(x)); }, law));
  }
  const auto ahead = forecaster(rain).forecast(50, midpoint_levels(100));
  CHECK_THAT(double((ahead.mean.row(49).array() == 0).count()) / 100, WithinAbs(dry, 0.05));
  CHECK(ahead.predictive_lower.minCoeff() == 0);

  const auto scored = forecaster(scores).forecast(50, midpoint_levels(100));
  for (const auto* curves : {&scored.predictive_lower, &scored.mean, &scored.predictive_upper})
    CHECK((curves->array() == curves->array().round()).all());
}

TEST_CASE("forecasts of logarithms are in the values' units, and censored levels are unknown") {
  const auto series = uniform_series(21, sliding);
  const auto grown = forecaster(series, {.logarithmic = true}).forecast(4, {0.5});
  CHECK_THAT(grown.mean(3, 0), WithinRel(std::exp(14), 1e-6));
  CHECK_THAT(grown.average[3], WithinRel((std::exp(16) - std::exp(12)) / 4, 1e-4));

  const auto part = forecaster(series, {.known_levels = {0, 0.6}}).forecast(4, {0.5, 0.7});
  CHECK_THAT(part.mean(3, 0), WithinAbs(14, 1e-6));
  CHECK(std::isnan(part.mean(3, 1)));
  CHECK(std::isnan(part.average[3]));
}

TEST_CASE("a forecast depends neither on the unit nor on the steps that follow") {
  random_engine rng(7);
  const sample_series series = series_designs::simulate("line", 30, rng);
  const matrix<double> upper = forecaster(series).forecast(40, {0.1, 0.9}).predictive_upper;
  CHECK(forecaster(series).forecast(3, {0.1, 0.9}).predictive_upper.isApprox(upper.topRows(3)));
  for (const double unit : {1e-200, 1e200}) {
    sample_series scaled;
    for (const auto& law : series)
      scaled.push_back(push_forward([&](double x) { return unit * x; }, law));
    CHECK(
        upper.isApprox(forecaster(scaled).forecast(40, {0.1, 0.9}).predictive_upper / unit, 1e-6));
  }
}

TEST_CASE("a forecaster refuses what it cannot forecast, and can be cancelled") {
  const auto series = uniform_series(6, sliding);
  const forecaster model(series);
  check_sound(model.forecast(12, {0.0, 0.5, 1.0}), {0, HUGE_VAL});
  CHECK_THROWS_WITH(model.forecast(13, {0.5}), mentions("too short for more than 12"));
  CHECK_THROWS_WITH(model.forecast(0, {0.5}), mentions("steps is 0"));
  CHECK_THROWS_WITH(model.forecast(1, {1.5}), mentions("a level is 1.5"));
  CHECK_THROWS_WITH(model.forecast(1, {0.5}, 1), mentions("predictive_level is 1"));
  CHECK_THROWS_WITH(forecaster(uniform_series(5, sliding)), mentions("at least 6"));
  CHECK_THROWS_WITH(forecaster(series, {.period = 4}), mentions("at least 12 for its period"));
  CHECK_THROWS_WITH(forecaster(series, {.period = 0}), mentions("period is 0"));
  CHECK_THROWS_WITH(forecaster(series, {.domain = interval<double>{0, 5}}),
                    mentions("outside the domain"));
  CHECK_THROWS_WITH(forecaster(series, {.known_levels = {0.5, 0.5}}), mentions("known_levels"));
  CHECK_THROWS_AS(forecaster(series, {.progress = [](const progress_report&) { return false; }}),
                  cancelled_error);
}

}  // namespace
