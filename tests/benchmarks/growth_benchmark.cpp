// Each size at its usual value and at ten times that, with the others left as they are.
#include <monge/regression.hpp>
#include <monge/transport/exact.hpp>
#include <monge/transport/point_cloud.hpp>

#include "support/bent_samples.hpp"

#include <benchmark/benchmark.h>

namespace {

using monge::index_t;

struct sizes {
  index_t pairs = 1000;
  index_t points = 1000;
  index_t degree = 50;
  index_t draws = 1000;
};

/// The default fit and its bands.
void fit_with(benchmark::State& state, index_t sizes::*varied) {
  sizes size;
  size.*varied = state.range(0);
  const auto before = bent_samples(size.pairs, size.points, 0);
  const auto after = bent_samples(size.pairs, size.points, 0.5);
  for ([[maybe_unused]] auto _ : state) {
    const auto fitted =
        monge::fit(before, after, {.degree = size.degree, .draws = size.draws, .threads = 1});
    if (!fitted.converged()) state.SkipWithError("the chains did not converge");
    benchmark::DoNotOptimize(fitted.bands());
  }
}
BENCHMARK_CAPTURE(fit_with, a, &sizes::pairs)->Name("growth/pairs")->Arg(1000)->Arg(10000);
BENCHMARK_CAPTURE(fit_with, b, &sizes::points)->Name("growth/points")->Arg(1000)->Arg(10000);
BENCHMARK_CAPTURE(fit_with, c, &sizes::degree)->Name("growth/degree")->Arg(50)->Arg(500);
BENCHMARK_CAPTURE(fit_with, d, &sizes::draws)->Name("growth/draws")->Arg(1000)->Arg(10000);

/// The paper's model on 30 pairs of 100 draws, which leave most of its coefficients open.
void bernstein_degree(benchmark::State& state) {
  const auto before = bent_samples(30, 100, 0);
  const auto after = bent_samples(30, 100, 0.5);
  for ([[maybe_unused]] auto _ : state) {
    const auto fitted =
        monge::fit(before, after,
                   {.degree = state.range(0), .basis = monge::basis_kind::bernstein, .threads = 1});
    if (!fitted.converged()) state.SkipWithError("the chains did not converge");
    benchmark::DoNotOptimize(fitted.bands());
  }
}
BENCHMARK(bernstein_degree)->Name("growth/bernstein")->Arg(50)->Arg(200)->Arg(1000);

/// Exact transport between two clouds in the plane.
void atoms(benchmark::State& state) {
  monge::random_engine rng(1);
  const auto cloud = [&] {
    monge::matrix<double> points(state.range(0), 2);
    for (double& x : monge::detail::as_span(points)) x = monge::draw_normal(rng);
    return monge::point_cloud<double>(points);
  };
  const auto from = cloud();
  const auto to = cloud();
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(monge::wasserstein_distance(from, to));
  }
}
BENCHMARK(atoms)->Name("growth/atoms")->Arg(500)->Arg(5000);

}  // namespace
