#include <monge/dependence.hpp>

#include "dependence/samples.hpp"

#include <benchmark/benchmark.h>

#include <numeric>
#include <vector>

namespace {

using Eigen::MatrixXd;
const monge::permutation_options one_thread{.threads = 1};

/// Times `statistic(x, y)` for normal x and y, whose coordinates have correlation 0.6.
template <class Statistic>
void on_pairs(benchmark::State& state, monge::index_t dimension, const Statistic& statistic) {
  monge::random_engine rng(1);
  const MatrixXd x = normal_points(rng, state.range(0), dimension);
  const MatrixXd y = 0.6 * x + 0.8 * normal_points(rng, state.range(0), dimension);
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(statistic(x, y));
}

void ranks(benchmark::State& state, monge::index_t dimension) {
  on_pairs(state, dimension, [](auto& x, auto&) { return monge::multivariate_ranks(x); });
}

/// The ranks and quantiles of as many new points as the map has.
void rank_queries(benchmark::State& state) {
  monge::random_engine rng(1);
  const monge::rank_map map(normal_points(rng, state.range(0), 2));
  const MatrixXd x = normal_points(rng, state.range(0), 2);
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(map.ranks(x));
    benchmark::DoNotOptimize(map.quantiles(x));
  }
}

void references(benchmark::State& state, MatrixXd (*make)(monge::index_t, monge::index_t)) {
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(make(state.range(0), 5));
}

void energy_test(benchmark::State& state) {
  on_pairs(state, 2, [](auto& x, auto& y) { return monge::rank_energy_test(x, y, one_thread); });
}

void independence_test(benchmark::State& state, monge::index_t dimension) {
  on_pairs(state, dimension,
           [](auto& x, auto& y) { return monge::rank_independence_test(x, y, one_thread); });
}

void dependency(benchmark::State& state, monge::index_t copies) {
  on_pairs(state, 1,
           [&](auto& x, auto& y) { return monge::transport_dependency(x, y, {.copies = copies}); });
}

void dependency_test(benchmark::State& state) {
  on_pairs(state, 1, [](auto& x, auto& y) {
    return monge::transport_dependency_test(x, y, {.copies = 1},
                                            {.permutations = 99, .threads = 1});
  });
}

void wiesel(benchmark::State& state) {
  on_pairs(state, 1, [](auto& x, auto& y) { return monge::wiesel_correlation(x, y); });
}

template <class Model>
void levy_index(benchmark::State& state) {
  const Model model(state.range(0), 0.5);
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(monge::wasserstein_index(model));
}

void block_index(benchmark::State& state) {
  std::vector<monge::index_t> sizes(state.range(0));
  std::iota(sizes.begin(), sizes.end(), 1);
  const monge::block_gamma_model<double> model(sizes);
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(monge::wasserstein_index(model));
}

}  // namespace

BENCHMARK_CAPTURE(references, a, monge::halton_points<double>)
    ->Name("dependence/halton_points")
    ->Arg(200)
    ->Arg(100000);
BENCHMARK_CAPTURE(references, b, monge::ball_points<double>)
    ->Name("dependence/ball_points")
    ->Arg(200)
    ->Arg(100000);
BENCHMARK_CAPTURE(ranks, line, 1)->Name("dependence/ranks_1d")->Arg(200)->Arg(1000000);
BENCHMARK_CAPTURE(ranks, plane, 2)->Name("dependence/ranks_2d")->Arg(200)->Arg(2000);
BENCHMARK_CAPTURE(ranks, space, 10)->Name("dependence/ranks_10d")->Arg(200)->Arg(2000);
BENCHMARK(rank_queries)->Name("dependence/rank_queries")->Arg(200)->Arg(2000);
BENCHMARK(energy_test)->Name("dependence/energy_test")->Arg(100)->Arg(500);
BENCHMARK_CAPTURE(independence_test, line, 1)
    ->Name("dependence/independence_test_1d")
    ->Arg(200)
    ->Arg(2000);
BENCHMARK_CAPTURE(independence_test, plane, 2)
    ->Name("dependence/independence_test_2d")
    ->Arg(200)
    ->Arg(500);
BENCHMARK_CAPTURE(dependency, exact, 0)->Name("dependence/exact_dependency")->Arg(50)->Arg(150);
BENCHMARK_CAPTURE(dependency, copy, 1)->Name("dependence/one_copy_dependency")->Arg(200)->Arg(2000);
BENCHMARK(dependency_test)->Name("dependence/dependency_test")->Arg(30)->Arg(200);
BENCHMARK(block_index)->Name("dependence/block_index")->Arg(2)->Arg(100);
BENCHMARK(wiesel)->Name("dependence/wiesel")->Arg(1000)->Arg(1000000);
BENCHMARK(levy_index<monge::additive_gamma_model<double>>)
    ->Name("dependence/additive_index")
    ->Arg(2)
    ->Arg(100);
BENCHMARK(levy_index<monge::compound_gamma_model<double>>)
    ->Name("dependence/compound_index")
    ->Arg(2)
    ->Arg(100);
