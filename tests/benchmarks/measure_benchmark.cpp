#include <monge/core/isotonic.hpp>
#include <monge/core/random.hpp>
#include <monge/measure.hpp>

#include <benchmark/benchmark.h>

#include <vector>

namespace {

using monge::index_t;

std::vector<double> gamma_values(index_t count, double shape) {
  monge::random_engine rng(static_cast<std::uint64_t>(shape));
  std::vector<double> values(static_cast<std::size_t>(count));
  for (double& value : values) value = monge::draw_gamma(rng, shape);
  return values;
}

/// From unsorted values of unequal number to W_2.
void line_distance(benchmark::State& state, bool weighted) {
  const auto x = gamma_values(state.range(0), 2);
  const auto y = gamma_values(state.range(0) * 7 / 10, 5);
  const auto a = gamma_values(std::ssize(x), 3);
  const auto b = gamma_values(std::ssize(y), 4);
  using sample = monge::empirical_measure<double>;
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(weighted ? wasserstein_distance(sample(x, a), sample(y, b))
                                      : wasserstein_distance(sample(x), sample(y)));
  }
}
BENCHMARK_CAPTURE(line_distance, a, false)->Name("measure/distance")->Arg(100)->Arg(1000000);
BENCHMARK_CAPTURE(line_distance, b, true)
    ->Name("measure/weighted_distance")
    ->Arg(100)
    ->Arg(1000000);

/// The exact barycentre of histograms with 100 bins, by their number.
void line_barycenter(benchmark::State& state) {
  monge::random_engine rng(1);
  const monge::vector<double> edges = monge::vector<double>::LinSpaced(101, 0, 1);
  std::vector<monge::piecewise_measure<double>> laws;
  while (std::ssize(laws) < state.range(0)) {
    laws.push_back(
        monge::histogram(edges, monge::draw_dirichlet(rng, monge::vector<double>::Ones(100))));
  }
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(monge::barycenter(laws));
}
BENCHMARK(line_barycenter)->Name("measure/barycenter")->Arg(10)->Arg(1000);

/// A histogram of 100 bins, made and then asked for its quantiles at random levels.
template <class Make>
void histogram_quantiles(benchmark::State& state, Make make) {
  const monge::vector<double> edges = monge::vector<double>::LinSpaced(101, 0, 1);
  const auto masses = gamma_values(100, 3);
  monge::random_engine rng(1);
  std::vector<double> levels(static_cast<std::size_t>(state.range(0)));
  for (double& level : levels) level = monge::draw_uniform(rng);
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(monge::quantiles(make(edges, masses), levels));
  }
}
const auto straight = [](const auto& edges, const auto& masses) {
  return monge::histogram(edges, masses);
};
const auto smooth = [](const auto& edges, const auto& masses) {
  return monge::smooth_histogram(edges, masses);
};
BENCHMARK_CAPTURE(histogram_quantiles, a, straight)
    ->Name("measure/quantiles")
    ->Arg(100)
    ->Arg(1000000);
BENCHMARK_CAPTURE(histogram_quantiles, b, smooth)
    ->Name("measure/smooth_quantiles")
    ->Arg(100)
    ->Arg(1000000);

/// The nearest non-decreasing vector to a noisy ramp.
void isotonic(benchmark::State& state) {
  monge::random_engine rng(1);
  monge::vector<double> values = monge::vector<double>::LinSpaced(state.range(0), 0, 10);
  for (double& value : values) value += monge::draw_normal(rng);
  const auto weights = monge::detail::to_vector<double>(gamma_values(state.range(0), 3));
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(monge::isotonic_regression(values, weights));
  }
}
BENCHMARK(isotonic)->Name("measure/isotonic")->Arg(100)->Arg(1000000);

}  // namespace
