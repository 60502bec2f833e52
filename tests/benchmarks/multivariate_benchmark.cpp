#include <monge/multivariate.hpp>

#include <benchmark/benchmark.h>

#include "support/cloud_designs.hpp"

namespace {

using namespace cloud_designs;

/// The arguments are the dimension and the number of pairs of 200 points.
void fit_clouds(benchmark::State& state) {
  monge::random_engine rng(1);
  const sample data = simulate({bent, state.range(0), state.range(1)}, rng);
  for ([[maybe_unused]] auto _ : state) {
    if (!monge::fit(data.before, data.after, {.threads = 1}).converged())
      state.SkipWithError("no convergence");
  }
}
BENCHMARK(fit_clouds)->Name("multivariate/fit")->Args({2, 50})->Args({2, 500})->Args({5, 50});

void cloud_bands(benchmark::State& state) {
  monge::random_engine rng(1);
  const sample data = simulate({bent}, rng);
  const auto posterior = monge::fit(data.before, data.after);
  const points x = typical_points(state.range(0), 2, rng);
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(posterior.band(x));
}
BENCHMARK(cloud_bands)->Name("multivariate/band")->Arg(100)->Arg(100000);

/// The arguments are the dimension and the number of points.
void sliced(benchmark::State& state) {
  monge::random_engine rng(1);
  const monge::point_cloud x(normal_points(state.range(1), state.range(0), rng));
  const monge::point_cloud y(normal_points(state.range(1), state.range(0), rng));
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(sliced_wasserstein_distance(x, y, 2, {.threads = 1}));
}
BENCHMARK(sliced)->Name("multivariate/sliced")->Args({2, 200})->Args({10, 20000});

}  // namespace
