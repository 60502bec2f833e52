#include <monge/core/random.hpp>
#include <monge/transport.hpp>

#include <benchmark/benchmark.h>

#include <cmath>
#include <numbers>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using monge::index_t;
using cloud = monge::point_cloud<double>;

enum class shape { cube, shifted, clustered, heavy_tailed };

MatrixXd sample_points(monge::random_engine& rng, shape kind, index_t count,
                       index_t dimension = 2) {
  MatrixXd points(count, dimension);
  for (double& x : points.reshaped()) {
    x = kind == shape::cube ? monge::draw_uniform(rng) : monge::draw_normal(rng);
    if (kind == shape::shifted) x += 1;
    if (kind == shape::heavy_tailed) x /= monge::draw_normal(rng);
  }
  if (kind == shape::clustered) {
    const MatrixXd centers = 5 * sample_points(rng, shape::shifted, 8, dimension);
    for (auto point : points.rowwise())
      point = 0.3 * point + centers.row(monge::draw_index(rng, 8));
  }
  return points;
}

VectorXd sample_masses(monge::random_engine& rng, index_t count) {
  return sample_points(rng, shape::cube, count, 1).array() + 0.1;
}

std::vector<cloud> sample_clouds(index_t count, index_t size) {
  monge::random_engine rng(1);
  std::vector<cloud> clouds;
  while (std::ssize(clouds) < count) clouds.emplace_back(sample_points(rng, shape::shifted, size));
  return clouds;
}

MatrixXd stored_cost(const MatrixXd& x, const MatrixXd& y) {
  MatrixXd cost(x.rows(), y.rows());
  for (index_t j = 0; j < y.rows(); ++j)
    cost.col(j) = (x.rowwise() - y.row(j)).rowwise().squaredNorm();
  return cost;
}

MatrixXd pixel_grid(index_t side) {
  MatrixXd pixels(side * side, 2);
  const VectorXd axis = VectorXd::LinSpaced(side, 0, 1);
  pixels << axis.replicate(side, 1), axis.transpose().replicate(side, 1).reshaped();
  return pixels;
}

/// One image in each row: a bright spot on a dim ground, at a place of its own.
MatrixXd spot_images(const MatrixXd& pixels, index_t count) {
  MatrixXd places(count, 2);
  places << VectorXd::LinSpaced(count, 0.2, 0.7), VectorXd::LinSpaced(count, 0.6, 0.4);
  return (-30 * stored_cost(places, pixels)).array().exp() + 0.01;
}

template <class Job>
void repeat(benchmark::State& state, const Job& job) {
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(job());
}

void exact(benchmark::State& state, shape from, shape to, index_t dimension, index_t ratio) {
  monge::random_engine rng(1);
  const index_t n = state.range(0), m = ratio * n;
  const MatrixXd x = sample_points(rng, from, n, dimension),
                 y = sample_points(rng, to, m, dimension);
  const MatrixXd cost = stored_cost(x, y);
  const VectorXd a = sample_masses(rng, n), b = sample_masses(rng, m);
  repeat(state, [&] { return monge::exact_transport(a, b, cost).cost; });
}

void exact_images(benchmark::State& state) {
  const MatrixXd pixels = pixel_grid(state.range(0)), cost = stored_cost(pixels, pixels);
  const MatrixXd images = spot_images(pixels, 2);
  const VectorXd a = images.row(0), b = images.row(1);
  repeat(state, [&] { return monge::exact_transport(a, b, cost).cost; });
}

/// A thousand different problems in one workspace.
void exact_thousand(benchmark::State& state) {
  monge::random_engine rng(1);
  const index_t n = state.range(0);
  std::vector<MatrixXd> costs;
  std::vector<VectorXd> masses{sample_masses(rng, n)};
  while (costs.size() < 1000) {
    const MatrixXd x = sample_points(rng, shape::cube, n);
    costs.push_back(stored_cost(x, sample_points(rng, shape::cube, n)));
    masses.push_back(sample_masses(rng, n));
  }
  monge::transport_solver<double> solver;
  repeat(state, [&] {
    double sum = 0;
    for (std::size_t k = 0; k < 1000; ++k)
      sum += solver.solve(masses[k], masses[k + 1], costs[k]).cost;
    return sum;
  });
}

void random_assignment(benchmark::State& state) {
  monge::random_engine rng(1);
  const MatrixXd cost = sample_points(rng, shape::cube, state.range(0), state.range(0));
  repeat(state, [&] { return monge::optimal_assignment(cost).cost; });
}

void assignment(benchmark::State& state) {
  monge::random_engine rng(1);
  const MatrixXd x = sample_points(rng, shape::shifted, state.range(0));
  const MatrixXd cost = stored_cost(x, sample_points(rng, shape::cube, state.range(0)));
  repeat(state, [&] { return monge::optimal_assignment(cost).cost; });
}

void cloud_distance(benchmark::State& state) {
  const std::vector<cloud> clouds = sample_clouds(2, state.range(0));
  repeat(state, [&] { return monge::wasserstein_distance(clouds[0], clouds[1]); });
}

/// Between two images, by their side, with costs on demand.
void cloud_images(benchmark::State& state) {
  const MatrixXd pixels = pixel_grid(state.range(0)), images = spot_images(pixels, 2);
  const cloud from(pixels, images.row(0)), to(pixels, images.row(1));
  repeat(state, [&] { return monge::optimal_transport(from, to).cost; });
}

/// Between clustered points in three dimensions, as in colour transfer. Rounding makes many equal.
void cloud_colors(benchmark::State& state, bool rounded) {
  monge::random_engine rng(1);
  const auto colors = [&] {
    const MatrixXd points = 5 * sample_points(rng, shape::clustered, state.range(0), 3);
    return cloud(rounded ? MatrixXd(points.array().round()) : points);
  };
  const cloud from = colors(), to = colors();
  repeat(state, [&] { return monge::optimal_transport(from, to).cost; });
}

/// New points through a map that was fitted on 5,000.
void map_new_points(benchmark::State& state) {
  const std::vector<cloud> clouds = sample_clouds(2, 5000);
  const monge::transport_map map(clouds[0], clouds[1],
                                 monge::optimal_transport(clouds[0], clouds[1]));
  monge::random_engine rng(2);
  const MatrixXd points = sample_points(rng, shape::shifted, state.range(0));
  repeat(state, [&] { return map(points); });
}

/// The Monge map, and the cloud halfway along it.
void cloud_map(benchmark::State& state) {
  const std::vector<cloud> clouds = sample_clouds(2, state.range(0));
  repeat(state, [&] {
    const auto transport = monge::optimal_transport(clouds[0], clouds[1]);
    return std::pair(monge::barycentric_map(transport, clouds[1].points()),
                     monge::displacement_interpolation(clouds[0], clouds[1], transport, 0.5));
  });
}

/// Between two laws on clouds of 30 points, by the number of clouds in each.
void nested(benchmark::State& state) {
  const std::vector<cloud> clouds = sample_clouds(2 * state.range(0), 30);
  const std::span<const cloud> all(clouds);
  const auto first = all.first(all.size() / 2), second = all.last(all.size() / 2);
  repeat(state,
         [&] { return monge::nested_wasserstein_distance(first, second, 2, {.threads = 1}); });
}

void all_pairs(benchmark::State& state) {
  const std::vector<cloud> clouds = sample_clouds(20, state.range(0));
  repeat(state, [&] { return monge::pairwise_distances(clouds, 2, {.threads = 1}); });
}

void entropic(benchmark::State& state, double regularization) {
  monge::random_engine rng(1);
  const index_t n = state.range(0);
  const MatrixXd x = sample_points(rng, shape::cube, n);
  const MatrixXd cost = stored_cost(x, sample_points(rng, shape::cube, n));
  const VectorXd a = sample_masses(rng, n), b = sample_masses(rng, n);
  repeat(state, [&] {
    return monge::sinkhorn(a, b, cost, {.regularization = regularization, .threads = 1}).cost;
  });
}

/// With 25 times as many targets as sources, and costs that are stored by rows, as NumPy's are.
void entropic_wide(benchmark::State& state) {
  monge::random_engine rng(1);
  const index_t n = state.range(0), m = 25 * n;
  const MatrixXd x = sample_points(rng, shape::cube, n);
  const monge::row_major_matrix<double> cost = stored_cost(x, sample_points(rng, shape::cube, m));
  const VectorXd a = sample_masses(rng, n), b = sample_masses(rng, m);
  repeat(state,
         [&] { return monge::sinkhorn(a, b, cost, {.regularization = 1, .threads = 1}).cost; });
}

constexpr double image_regularization = 0.004;

/// Stores no plan. The cost is between the pixels of two images, or else between two clouds.
void entropic_unstored(benchmark::State& state, bool on_grid) {
  monge::random_engine rng(1);
  const index_t n = state.range(0);
  const MatrixXd x = on_grid ? pixel_grid(n) : sample_points(rng, shape::cube, n);
  const monge::power_cost cost(x, on_grid ? x : sample_points(rng, shape::cube, n));
  const MatrixXd masses = on_grid ? spot_images(x, 2) : MatrixXd::Ones(2, n);
  const VectorXd a = masses.row(0), b = masses.row(1);
  const monge::sinkhorn_options options{
      .regularization = on_grid ? image_regularization : 0.1, .max_stored = 0, .threads = 1};
  repeat(state, [&] { return monge::sinkhorn(a, b, cost, options).cost; });
}

void debiased(benchmark::State& state) {
  monge::random_engine rng(1);
  const cloud x(sample_points(rng, shape::cube, state.range(0)));
  const cloud y(sample_points(rng, shape::cube, state.range(0)));
  repeat(state, [&] {
    return monge::sinkhorn_divergence(x, y, {.regularization = 0.05, .threads = 1}).divergence;
  });
}

void free_support(benchmark::State& state) {
  const std::vector<cloud> clouds = sample_clouds(6, state.range(0));
  const std::span<const cloud> inputs(clouds.data(), 5);
  repeat(state, [&] {
    return monge::free_support_barycenter(inputs, clouds[5], {.threads = 1}).objective;
  });
}

void fixed_support(benchmark::State& state) {
  const MatrixXd pixels = pixel_grid(state.range(0)), cost = stored_cost(pixels, pixels);
  const MatrixXd images = spot_images(pixels, 4);
  repeat(state, [&] { return monge::fixed_support_barycenter(images, cost).objective; });
}

void entropic_support(benchmark::State& state) {
  const MatrixXd pixels = pixel_grid(state.range(0)), cost = stored_cost(pixels, pixels);
  const MatrixXd images = spot_images(pixels, 4);
  repeat(state, [&] {
    return monge::entropic_barycenter(images, cost, {.regularization = image_regularization})
        .masses;
  });
}

void image_barycenter(benchmark::State& state) {
  const MatrixXd pixels = pixel_grid(state.range(0)), images = spot_images(pixels, 4);
  const monge::power_cost cost(pixels, pixels);
  repeat(state, [&] {
    return monge::entropic_barycenter(images, cost, {.regularization = image_regularization})
        .masses;
  });
}

/// Times `job(laws)` for three Gaussians with Wishart covariances, by their dimension.
template <class Job>
void on_gaussians(benchmark::State& state, Job job) {
  monge::random_engine rng(1);
  std::vector<monge::gaussian<double>> laws;
  while (laws.size() < 3) {
    const MatrixXd x =
        sample_points(rng, shape::shifted, 2 * state.range(0), state.range(0)).array() - 1;
    laws.push_back({x.row(0), x.transpose() * x});
  }
  repeat(state, [&] { return job(laws); });
}

/// Times `job(p, q)`, where q is p times 1 + `change` times uniform noise.
template <class Job>
void on_masses(benchmark::State& state, double change, Job job) {
  monge::random_engine rng(1);
  const VectorXd p = sample_masses(rng, state.range(0));
  const VectorXd q = p + change * p.cwiseProduct(sample_masses(rng, state.range(0)));
  repeat(state, [&] { return job(p, q); });
}

/// Times `job(p, q, breakpoints)` for a Laplace and a Cauchy density, by the number of pieces.
template <class Job>
void on_densities(benchmark::State& state, Job job) {
  const auto laplace = [](double x) { return std::exp(-std::abs(x)) / 2; };
  const auto cauchy = [](double x) { return std::numbers::inv_pi / (1 + x * x); };
  std::vector<double> breakpoints(state.range(0) + 1);
  std::iota(breakpoints.begin(), breakpoints.end(), -state.range(0) / 2);
  breakpoints.back() = std::numeric_limits<double>::infinity();
  breakpoints.front() = -breakpoints.back();
  repeat(state, [&] { return job(laplace, cauchy, breakpoints); });
}

constexpr auto variation = [](const auto&... laws) { return monge::total_variation(laws...); };
constexpr auto hellinger = [](const auto&... laws) { return monge::hellinger_distance(laws...); };
constexpr auto entropy = [](const auto&... laws) { return monge::kullback_leibler(laws...); };

template <class Function, class... Arguments>
void add(const std::string& name, int modest, int large, Function function,
         Arguments... arguments) {
  benchmark::RegisterBenchmark(("transport/" + name).c_str(), function, arguments...)
      ->Arg(modest)
      ->Arg(large);
}

const bool registered = [] {
  add("exact_cube", 200, 2000, exact, shape::cube, shape::cube, 2, 1);
  add("exact_shifted", 200, 2000, exact, shape::cube, shape::shifted, 2, 1);
  add("exact_10d", 200, 2000, exact, shape::cube, shape::shifted, 10, 1);
  add("exact_clustered", 200, 2000, exact, shape::clustered, shape::clustered, 2, 1);
  add("exact_heavy_tailed", 200, 2000, exact, shape::heavy_tailed, shape::heavy_tailed, 2, 1);
  add("exact_1_to_100", 10, 100, exact, shape::cube, shape::shifted, 2, 100);
  add("exact_images", 16, 40, exact_images);
  add("exact_thousand", 10, 40, exact_thousand);
  add("assignment", 100, 1000, assignment);
  add("assignment_random", 30, 100, random_assignment);
  add("cloud_distance", 100, 2000, cloud_distance);
  add("cloud_images", 32, 128, cloud_images);
  add("cloud_colors", 2000, 20000, cloud_colors, false);
  add("cloud_tied_colors", 2000, 100000, cloud_colors, true);
  add("map_new_points", 100, 1000000, map_new_points);
  add("cloud_map", 100, 1000, cloud_map);
  add("all_pairs", 10, 100, all_pairs);
  add("nested", 5, 30, nested);
  add("sinkhorn_0.1", 100, 1000, entropic, 0.1);
  add("sinkhorn_0.003", 100, 1000, entropic, 0.003);
  add("sinkhorn_wide", 20, 200, entropic_wide);
  add("sinkhorn_unstored", 1000, 6000, entropic_unstored, false);
  add("sinkhorn_images", 32, 128, entropic_unstored, true);
  add("sinkhorn_divergence", 100, 1000, debiased);
  add("free_barycenter", 30, 300, free_support);
  add("fixed_barycenter", 5, 10, fixed_support);
  add("entropic_barycenter", 10, 32, entropic_support);
  add("image_barycenter", 64, 128, image_barycenter);
  const auto add_gaussian = [](const std::string& name, int large, auto job) {
    add("gaussian_" + name, 5, large, on_gaussians<decltype(job)>, job);
  };
  add_gaussian("distance", 300, [](auto& g) { return monge::wasserstein_distance(g[0], g[1]); });
  add_gaussian("map", 300, [](auto& g) { return monge::gaussian_map(g[0], g[1]); });
  add_gaussian("barycenter", 100, [](auto& g) { return monge::gaussian_barycenter(g); });
  add_gaussian("hellinger", 300, [](auto& g) { return hellinger(g[0], g[1]); });
  add_gaussian("kullback_leibler", 300, [](auto& g) { return entropy(g[0], g[1]); });
  const auto add_divergence = [](const std::string& name, auto job) {
    add(name, 100, 1000000, on_masses<decltype(job)>, 5.0, job);
    add(name + "_of_densities", 2, 200, on_densities<decltype(job)>, job);
  };
  add_divergence("total_variation", variation);
  add_divergence("hellinger", hellinger);
  add_divergence("kullback_leibler", entropy);
  add("kullback_leibler_close", 100, 1000000, on_masses<decltype(entropy)>, 1e-3, entropy);
  return true;
}();

}  // namespace
