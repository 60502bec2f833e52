#include <monge/prediction/forecast/forecaster.hpp>
#include <monge/prediction/functionals.hpp>
#include <monge/prediction/principal_components.hpp>
#include <monge/prediction/validation.hpp>

#include <benchmark/benchmark.h>

#include <cmath>
#include <cstdint>
#include <vector>

#include "support/shifted_laws.hpp"

namespace {

using namespace monge;

/// Histograms of 50 bins, with responses that are noisy and shifted copies of their covariates.
shifted_laws::pairs histogram_pairs(std::int64_t count) {
  random_engine rng(1);
  const vector<double> edges = vector<double>::LinSpaced(51, 0, 50);
  shifted_laws::pairs drawn;
  for (std::int64_t i = 0; i < count; ++i) {
    const double center = 20 + 3 * draw_normal(rng);
    const auto bump = [&](double at) {
      vector<double> masses(50);
      for (index_t j = 0; j < 50; ++j)
        masses[j] = std::exp(0.3 * draw_normal(rng) - detail::square(edges[j] - at) / 72);
      return histogram(edges, masses);
    };
    drawn.before.push_back(bump(center));
    drawn.after.push_back(bump(center + 5 + draw_normal(rng)));
  }
  return drawn;
}

void fit_one_model(benchmark::State& state, model_kind kind) {
  const auto drawn = histogram_pairs(state.range(0));
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(fit_model(drawn.before, drawn.after, {.model = kind}));
}

/// `auto` with trees, from nine scalars to tables of 100 quantiles.
void fit_from_scalars(benchmark::State& state) {
  random_engine rng(1);
  matrix<double> x(state.range(0), 9);
  for (double& value : x.reshaped()) value = draw_normal(rng);
  covariate_table<double> table;
  for (index_t j = 0; j < x.cols(); ++j) table.add_scalars(vector<double>(x.col(j)));
  const vector<double> levels = midpoint_levels(100);
  std::vector<piecewise_measure<double>> after;
  for (index_t i = 0; i < x.rows(); ++i) {
    const double center = x(i, 0) * x(i, 1) + x(i, 2) + 0.5 * draw_normal(rng);
    const double spread = std::exp(0.3 * x(i, 3) + 0.2 * draw_normal(rng));
    const double power = std::exp(0.3 * draw_normal(rng));
    after.push_back(
        quantile_table(levels, vector<double>(center + 4 * spread * levels.array().pow(power))));
  }
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(fit_model(table, after));
}

void validate_models(benchmark::State& state, bool linear_only) {
  const auto drawn = histogram_pairs(state.range(0));
  validation_options<double> options{.threads = 1};
  if (linear_only) options.models = {model_kind::linear};
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(validate(drawn.before, drawn.after, options));
}

/// New covariates, with both bands, from a model of 40 pairs.
void predict_many(benchmark::State& state, model_kind kind) {
  const auto drawn = histogram_pairs(40);
  const predictor model(
      fit_model(drawn.before, drawn.after, {.model = kind, .map = {.learning_rate = 1000}}));
  const auto fresh = histogram_pairs(state.range(0)).before;
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(model.predict(fresh, percent_levels(), {}, 1));
}

void predict_cdf_points(benchmark::State& state) {
  const auto drawn = histogram_pairs(40);
  const predictor model(fit_model(drawn.before, drawn.after));
  const vector<double> points = vector<double>::LinSpaced(state.range(0), 0, 50);
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(predict_cdf(model, drawn.before[0], points));
}

void predict_density_points(benchmark::State& state) {
  const auto drawn = histogram_pairs(40);
  const predictor model(fit_model(drawn.before, drawn.after));
  const vector<double> points = vector<double>::LinSpaced(state.range(0), 0, 50);
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(predict_density(model, drawn.before[0], points));
}

/// The interquartile range, from a model of this many pairs.
void predict_range(benchmark::State& state) {
  const auto drawn = histogram_pairs(state.range(0));
  const predictor model(fit_model(drawn.before, drawn.after));
  const auto range = [](const shifted_laws::law& m) {
    return quantile(m, 0.75) - quantile(m, 0.25);
  };
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(predict_functional(model, drawn.before[0], range));
}

void fit_series(benchmark::State& state) {
  const auto series = histogram_pairs(state.range(0)).before;
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(forecaster(series));
}

void components(benchmark::State& state) {
  const auto laws = histogram_pairs(state.range(0)).before;
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(wasserstein_principal_components(laws));
}

void forecast_steps(benchmark::State& state) {
  const forecaster model(histogram_pairs(60).before);
  const vector<double> levels = midpoint_levels(100);
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(model.forecast(state.range(0), levels));
}

}  // namespace

BENCHMARK_CAPTURE(fit_one_model, isotonic, model_kind::isotonic)
    ->Name("prediction/fit_isotonic")
    ->Arg(40)
    ->Arg(2000);
BENCHMARK_CAPTURE(fit_one_model, tangent, model_kind::tangent)
    ->Name("prediction/fit_tangent")
    ->Arg(40)
    ->Arg(2000);
BENCHMARK_CAPTURE(fit_one_model, linear, model_kind::linear)
    ->Name("prediction/fit_linear")
    ->Arg(40)
    ->Arg(2000);
BENCHMARK_CAPTURE(fit_one_model, automatic, model_kind::automatic)
    ->Name("prediction/fit_auto")
    ->Arg(40)
    ->Arg(2000);
BENCHMARK(fit_from_scalars)->Name("prediction/fit_trees")->Arg(200)->Arg(20000);
BENCHMARK_CAPTURE(validate_models, linear, true)
    ->Name("prediction/validate_linear")
    ->Arg(20)
    ->Arg(100);
BENCHMARK_CAPTURE(validate_models, all, false)->Name("prediction/validate_all")->Arg(20)->Arg(100);
BENCHMARK_CAPTURE(predict_many, map, model_kind::map)
    ->Name("prediction/predict_map")
    ->Arg(10)
    ->Arg(1000);
BENCHMARK_CAPTURE(predict_many, automatic, model_kind::automatic)
    ->Name("prediction/predict_auto")
    ->Arg(10)
    ->Arg(1000);
BENCHMARK(predict_cdf_points)->Name("prediction/cdf")->Arg(1)->Arg(200);
BENCHMARK(predict_density_points)->Name("prediction/density")->Arg(1)->Arg(200);
BENCHMARK(predict_range)->Name("prediction/functional")->Arg(40)->Arg(500);
BENCHMARK(fit_series)->Name("prediction/backtest")->Arg(40)->Arg(2000);
BENCHMARK(components)->Name("prediction/principal_components")->Arg(40)->Arg(2000);
BENCHMARK(forecast_steps)->Name("prediction/forecast")->Arg(1)->Arg(20);
