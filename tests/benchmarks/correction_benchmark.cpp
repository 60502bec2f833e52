#include <monge/prediction/correction.hpp>
#include <monge/prediction/fit_model.hpp>

#include "support/series.hpp"

#include <benchmark/benchmark.h>

#include <optional>

namespace {

using namespace monge;

/// Trains by month on the given number of years of days, and corrects as many.
void correct(benchmark::State& state, std::optional<mapping_kind> by) {
  random_engine rng(1);
  const calendar days(state.range(0));
  const auto draw = [&](double spread) {
    return vector<double>(10 * days.cycle + spread * normal_series(rng, days.size, 0.7));
  };
  const long_series model(draw(3), days.years);
  const long_series observed(draw(4), days.years);
  const vector<double> fresh = draw(3);
  const correction_options options{
      .model_seasons = days.months, .observed_seasons = days.months, .by = by};
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(fit_correction(model, observed, options)(fresh, days.months));
  }
}

void one_pair(benchmark::State& state) {
  random_engine rng(1);
  const long_series x(normal_series(rng, state.range(0), 0.7));
  const long_series y(normal_series(rng, state.range(0), 0.7));
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(fit(x, y, {.threads = 1}));
}

void map_values(benchmark::State& state) {
  random_engine rng(1);
  const long_series x(normal_series(rng, 3000, 0));
  const long_series y(normal_series(rng, 3000, 0));
  const auto model = fit_model(fit(x, y), x.as_pair(), y.as_pair());
  const vector<double> values = normal_series(rng, state.range(0), 0);
  for ([[maybe_unused]] auto _ : state) {
    const value_map map(model);
    for (const double value : values) benchmark::DoNotOptimize(map(value));
  }
}

}  // namespace

BENCHMARK_CAPTURE(correct, by_value, mapping_kind::value)
    ->Name("correction/by_value")
    ->Arg(30)
    ->Arg(300);
BENCHMARK_CAPTURE(correct, by_rank, mapping_kind::rank)
    ->Name("correction/by_rank")
    ->Arg(30)
    ->Arg(300);
BENCHMARK_CAPTURE(correct, blend, std::nullopt)->Name("correction/blend")->Arg(30)->Arg(300);
BENCHMARK(one_pair)->Name("correction/one_pair")->Arg(3000)->Arg(300000);
BENCHMARK(map_values)->Name("correction/map_values")->Arg(1000)->Arg(1000000);
