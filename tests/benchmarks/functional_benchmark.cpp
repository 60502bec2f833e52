#include <monge/functional.hpp>

#include "functional/sinusoids.hpp"

#include <benchmark/benchmark.h>

#include <vector>

namespace {

struct samples {
  explicit samples(monge::index_t curves) {
    monge::random_engine rng(1);
    source = draw(rng, recipe.source, curves, recipe.grid);
    target = draw(rng, recipe.target, curves, recipe.grid);
  }

  sinusoids::recipe recipe = sinusoids::recipes()[0];
  Eigen::MatrixXd source;
  Eigen::MatrixXd target;
};

void fit(benchmark::State& state, const monge::functional_options& options) {
  const samples data(state.range(0));
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(
        monge::fit_functional_transport(data.recipe.grid, data.source, data.target, options));
  }
}

void push_forward(benchmark::State& state) {
  const samples data(12);
  const samples fresh(state.range(0));
  const auto map = monge::fit_functional_transport(data.recipe.grid, data.source, data.target);
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(map(fresh.source));
}

void halfway(benchmark::State& state) {
  const samples data(12);
  const samples fresh(state.range(0));
  const auto map = monge::fit_functional_transport(data.recipe.grid, data.source, data.target);
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(map.geodesic(fresh.source, 0.5));
}

void surface_on_grid(benchmark::State& state) {
  const samples data(12);
  const auto map = monge::fit_functional_transport(data.recipe.grid, data.source, data.target);
  const Eigen::VectorXd at = Eigen::VectorXd::LinSpaced(state.range(0), -5, 5);
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(map.surface(at, at));
}

/// The basis and the curves' scores.
void principal_scores(benchmark::State& state) {
  const samples data(state.range(0));
  const monge::curve_sample sample(data.recipe.grid, data.source);
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(basis_coefficients(monge::principal_basis(sample), sample));
  }
}

void fourier_scores(benchmark::State& state) {
  const samples data(state.range(0));
  const monge::curve_sample sample(data.recipe.grid, data.source);
  const monge::fourier_basis<double> basis(15, sample.domain());
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(basis_coefficients(basis, sample));
}

/// Each curve lacks one of the 40 points, and is projected on 15 polynomials.
void own_design_points(benchmark::State& state) {
  const samples data(state.range(0));
  std::vector<monge::curve<double>> curves;
  for (monge::index_t i = 0; i < data.source.rows(); ++i) {
    curves.push_back({data.recipe.grid.segment(i % 2, 39), data.source.row(i).segment(i % 2, 39)});
  }
  const monge::legendre_basis<double> basis(15, {-5, 5});
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(basis_coefficients(basis, monge::curve_sample(curves)));
  }
}

const monge::functional_options validated{.threads = 1};
const monge::functional_options fixed{.penalty = 0.1, .offset = false, .threads = 1};
const monge::functional_options entropic{
    .penalty = 0.1, .offset = false, .regularization = 1, .threads = 1};

}  // namespace

BENCHMARK_CAPTURE(fit, validated, validated)->Name("functional/cross_validated")->Arg(12)->Arg(500);
BENCHMARK_CAPTURE(fit, fixed, fixed)->Name("functional/fixed_penalty")->Arg(12)->Arg(200);
BENCHMARK_CAPTURE(fit, entropic, entropic)->Name("functional/entropic")->Arg(12)->Arg(200);
BENCHMARK(push_forward)->Name("functional/push_forward")->Arg(100)->Arg(100000);
BENCHMARK(halfway)->Name("functional/geodesic")->Arg(100)->Arg(100000);
BENCHMARK(surface_on_grid)->Name("functional/surface")->Arg(40)->Arg(1000);
BENCHMARK(principal_scores)->Name("functional/principal_basis")->Arg(100)->Arg(100000);
BENCHMARK(fourier_scores)->Name("functional/fourier_coefficients")->Arg(100)->Arg(100000);
BENCHMARK(own_design_points)->Name("functional/own_design_points")->Arg(100)->Arg(5000);
