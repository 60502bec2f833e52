#include <monge/mixture.hpp>

#include <benchmark/benchmark.h>

#include <vector>

#include "mixture/simulation.hpp"

namespace {

using monge::index_t;

/// Points from five overlapping Gaussians.
Eigen::MatrixXd gaussian_points(index_t count, index_t dimension) {
  monge::random_engine rng(1);
  const auto truth = mixture_support::random_gaussian_mixture(rng, 5, dimension, 4);
  return monge::draw_sample(rng, truth, count).points;
}

const monge::gaussian_location<> unit_noise;

monge::mixing_measure<monge::gaussian_location<>> three_atoms() {
  return {unit_noise, {-4, 0, 4}, {3, 3, 4}};
}

Eigen::MatrixXd noisy_atoms(index_t count) {
  monge::random_engine rng(1);
  return monge::draw_sample(rng, three_atoms(), count).points;
}

/// Ten textbook steps from unit Gaussians on the first five points.
void em_steps(benchmark::State& state) {
  const index_t d = state.range(1);
  const Eigen::MatrixXd x = gaussian_points(state.range(0), d);
  std::vector<monge::gaussian<>> atoms;
  for (index_t j = 0; j < 5; ++j)
    atoms.push_back({x.row(j).transpose(), Eigen::MatrixXd::Identity(d, d)});
  const monge::mixing_measure start(monge::multivariate_gaussian<>(d), atoms, {1, 1, 1, 1, 1});
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(monge::fit_mixture(
        start, x, {.tolerance = 0, .max_iterations = 10, .accelerate = false, .threads = 1}));
  }
}
BENCHMARK(em_steps)
    ->Name("mixture/em_steps")
    ->Args({500, 2})
    ->ArgsProduct({{100000}, {1, 2, 10}})
    ->ArgsProduct({{20000}, {30, 50}})
    ->Args({5000, 200});

/// Eight starts, to scikit-learn's default tolerance and to ours.
void em_restarts(benchmark::State& state, double tolerance) {
  const Eigen::MatrixXd x = gaussian_points(state.range(0), 10);
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(monge::fit_mixture(monge::multivariate_gaussian<>(10), x, 5,
                                                {.tolerance = tolerance, .threads = 1}));
  }
}
BENCHMARK_CAPTURE(em_restarts, a, 1e-3)->Name("mixture/em_restarts_1e-3")->Arg(1000)->Arg(20000);
BENCHMARK_CAPTURE(em_restarts, b, 1e-8)->Name("mixture/em_restarts_1e-8")->Arg(1000)->Arg(5000);

/// Times `job(measure, points, rng)` for five Gaussians in 10 dimensions.
template <class Job>
void on_measure(benchmark::State& state, Job job) {
  monge::random_engine rng(1);
  const auto measure = mixture_support::random_gaussian_mixture(rng, 5, 10, 4);
  const Eigen::MatrixXd x = monge::draw_sample(rng, measure, state.range(0)).points;
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(job(measure, x, rng));
}

void densities(benchmark::State& state) {
  on_measure(state, [](auto& g, auto& x, auto&) { return monge::log_density(g, x); });
}
BENCHMARK(densities)->Name("mixture/log_density")->Arg(100)->Arg(100000);

void labels(benchmark::State& state) {
  on_measure(state, [](auto& g, auto& x, auto&) { return monge::classify(g, x); });
}
BENCHMARK(labels)->Name("mixture/classify")->Arg(100)->Arg(100000);

void denoised(benchmark::State& state) {
  on_measure(state, [](auto& g, auto& x, auto&) { return monge::posterior_means(g, x); });
}
BENCHMARK(denoised)->Name("mixture/posterior_means")->Arg(100)->Arg(100000);

void samples(benchmark::State& state) {
  on_measure(state,
             [](auto& g, auto& x, auto& rng) { return monge::draw_sample(rng, g, x.rows()); });
}
BENCHMARK(samples)->Name("mixture/draw_sample")->Arg(100)->Arg(100000);

void deconvolution(benchmark::State& state) {
  const Eigen::MatrixXd x = noisy_atoms(state.range(0));
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(monge::deconvolve(unit_noise, x, {.threads = 1}));
}
BENCHMARK(deconvolution)->Name("mixture/deconvolve")->Arg(1000)->Arg(100000);

const monge::gibbs_options thousand_sweeps{
    .chains = 1, .draws = 100, .warmup = 0, .thinning = 10, .threads = 1};

template <class Data, class Law>
void time_sweeps(benchmark::State& state, const Data& data, const Law& law) {
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(monge::sample_mixture(unit_noise, data, law, thousand_sweeps));
}

void finite_sweeps(benchmark::State& state) {
  time_sweeps(state, noisy_atoms(state.range(0)), monge::finite_mixture{3});
}
BENCHMARK(finite_sweeps)->Name("mixture/gibbs_finite")->Arg(100)->Arg(2000);

void process_sweeps(benchmark::State& state) {
  time_sweeps(state, noisy_atoms(state.range(0)), monge::dirichlet_process{});
}
BENCHMARK(process_sweeps)->Name("mixture/gibbs_process")->Arg(100)->Arg(2000);

void hierarchy_sweeps(benchmark::State& state) {
  monge::random_engine rng(1);
  std::vector<Eigen::MatrixXd> groups(state.range(0));
  for (auto& group : groups)
    group =
        monge::draw_sample(rng, monge::draw_dirichlet_process(rng, 1, three_atoms()), 50).points;
  time_sweeps(state, groups, monge::hierarchical_dirichlet_process{});
}
BENCHMARK(hierarchy_sweeps)->Name("mixture/gibbs_hierarchy")->Arg(5)->Arg(40);

auto process_draw(monge::random_engine& rng, index_t concentration) {
  return monge::draw_dirichlet_process(rng, static_cast<double>(concentration), unit_noise,
                                       monge::draw_normal, 1e-4);
}

void process_draws(benchmark::State& state) {
  monge::random_engine rng(1);
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(process_draw(rng, state.range(0)));
}
BENCHMARK(process_draws)->Name("mixture/draw_process")->Arg(1)->Arg(1000);

void composite_hellinger(benchmark::State& state) {
  monge::random_engine rng(1);
  const auto a = process_draw(rng, state.range(0));
  const auto b = process_draw(rng, state.range(0));
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(monge::composite_hellinger_distance(a, b));
}
BENCHMARK(composite_hellinger)->Name("mixture/composite_hellinger")->Arg(1)->Arg(50);

void measure_distance(benchmark::State& state) {
  monge::random_engine rng(1);
  const auto a = mixture_support::random_gaussian_mixture(rng, state.range(0), 3, 4);
  const auto b = mixture_support::random_gaussian_mixture(rng, state.range(0), 3, 4);
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(monge::wasserstein_distance(a, b));
}
BENCHMARK(measure_distance)->Name("mixture/distance")->Arg(5)->Arg(500);

void posterior_summary(benchmark::State& state) {
  const auto posterior =
      monge::sample_mixture(unit_noise, noisy_atoms(200), monge::dirichlet_process{},
                            {.chains = 1, .draws = state.range(0), .thinning = 1});
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(monge::summarize(posterior, {.threads = 1}));
}
BENCHMARK(posterior_summary)->Name("mixture/summarize")->Arg(50)->Arg(4000);

void multilevel(benchmark::State& state) {
  monge::random_engine rng(1);
  const auto data = mixture_support::multilevel_simulation(rng, state.range(0));
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(monge::multilevel_means(data.groups, 5, {.threads = 1}));
}
BENCHMARK(multilevel)->Name("mixture/multilevel_means")->Arg(50)->Arg(500);

}  // namespace
