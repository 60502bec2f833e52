#include <monge/regression.hpp>
#include <monge/regression/bootstrap.hpp>
#include <monge/regression/simulate.hpp>

#include "support/bent_samples.hpp"

#include <benchmark/benchmark.h>

namespace {

using monge::index_t;

auto bent_loss(index_t degree) {
  return monge::wasserstein_loss(monge::builtin_basis<double>(degree), bent_samples(40, 500, 0),
                                 bent_samples(40, 500, 0.5));
}

/// All 51 functions at each of so many points.
void design(benchmark::State& state, const monge::builtin_basis<double>& basis) {
  const monge::map_space space(basis);
  const monge::vector<double> points = monge::vector<double>::LinSpaced(state.range(0), 0, 1);
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(space.unit_design(points));
}
const monge::builtin_basis<double> polynomials(50);
const monge::builtin_basis<double> splines(3, monge::ispline_basis<double>::even(50).knots());
BENCHMARK_CAPTURE(design, a, polynomials)->Name("regression/bernstein")->Arg(100)->Arg(10000);
BENCHMARK_CAPTURE(design, b, splines)->Name("regression/ispline")->Arg(100)->Arg(10000);

void simulate(benchmark::State& state) {
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(monge::simulate({.pairs = state.range(0), .threads = 1}));
  }
}
BENCHMARK(simulate)->Name("regression/simulate")->Arg(10)->Arg(1000);

/// The pass over pairs of 1,000 sorted points.
void summary_pass(benchmark::State& state, const monge::builtin_basis<double>& basis, bool sampled,
                  int threads) {
  const auto before = bent_samples(state.range(0) / 1000, 1000, 0);
  const auto after = bent_samples(state.range(0) / 1000, 1000, 0.5);
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(monge::wasserstein_loss(
        basis, before, after, {.finite_samples = sampled, .threads = threads}));
  }
}
BENCHMARK_CAPTURE(summary_pass, a, polynomials, false, 1)
    ->Name("regression/summary")
    ->Arg(20000)
    ->Arg(2000000);
BENCHMARK_CAPTURE(summary_pass, b, polynomials, false, 2)
    ->Name("regression/summary_two_threads")
    ->Arg(2000000);
BENCHMARK_CAPTURE(summary_pass, c, polynomials, true, 1)
    ->Name("regression/summary_of_samples")
    ->Arg(20000)
    ->Arg(2000000);
BENCHMARK_CAPTURE(summary_pass, d, monge::builtin_basis<double>(500), false, 1)
    ->Name("regression/summary_degree_500")
    ->Arg(2000000);
BENCHMARK_CAPTURE(summary_pass, e, splines, false, 1)
    ->Name("regression/summary_splines")
    ->Arg(20000)
    ->Arg(2000000);

/// Four chains of 2,000 steps, by degree.
void chains(benchmark::State& state, monge::sampler_kind sampler, int threads) {
  const monge::mixed_kernel kernel(bent_loss(state.range(0)).summary().loss(),
                                   monge::spike_slab_prior<double>(), {.learning_rate = 2e4},
                                   sampler);
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(monge::sample(kernel, {.draws = 1500, .threads = threads}));
}
BENCHMARK_CAPTURE(chains, a, monge::sampler_kind::automatic, 1)
    ->Name("regression/chains")
    ->Arg(50)
    ->Arg(200);
BENCHMARK_CAPTURE(chains, b, monge::sampler_kind::automatic, 2)
    ->Name("regression/chains_two_threads")
    ->Arg(50)
    ->Arg(200);
BENCHMARK_CAPTURE(chains, c, monge::sampler_kind::paper, 1)
    ->Name("regression/paper_chains")
    ->Arg(50)
    ->Arg(500);

/// The default fit, by the number of pairs of 100 points.
void whole_fit(benchmark::State& state) {
  const auto before = bent_samples(state.range(0), 100, 0);
  const auto after = bent_samples(state.range(0), 100, 0.5);
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(monge::fit(before, after, {.threads = 1}));
}
BENCHMARK(whole_fit)->Name("regression/fit")->Arg(20)->Arg(20000);

/// Both bands at 201 points, by the number of draws.
void bands(benchmark::State& state) {
  const auto fitted = monge::fit(bent_loss(50), monge::spike_slab_prior<double>(),
                                 {.learning_rate = 100, .draws = state.range(0) / 4});
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(fitted.bands());
}
BENCHMARK(bands)->Name("regression/bands")->Arg(4000)->Arg(40000);

void least_squares(benchmark::State& state) {
  const auto loss = bent_loss(state.range(0));
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(monge::simplex_least_squares(loss));
}
BENCHMARK(least_squares)->Name("regression/least_squares")->Arg(50)->Arg(500);

void loss_bootstrap(benchmark::State& state) {
  const auto loss = bent_loss(50);
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(
        monge::fit_loss_bootstrap(loss, {.draws = state.range(0) / 4, .threads = 1}));
}
BENCHMARK(loss_bootstrap)->Name("regression/loss_bootstrap")->Arg(400)->Arg(4000);

void syring_martin(benchmark::State& state) {
  const auto loss = bent_loss(state.range(0));
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(
        monge::syring_martin_rate(loss, monge::spike_slab_prior<double>(), {.threads = 1}));
}
BENCHMARK(syring_martin)->Name("regression/syring_martin")->Arg(10)->Arg(50);

}  // namespace
