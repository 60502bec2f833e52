// The distribution-free tests of Deb and Sen (2019): the energy distance and the distance
// covariance, taken between multivariate ranks. Under the null hypothesis the ranks are a uniformly
// random arrangement of the reference points, so the null law depends only on sizes and dimensions.
// With ties broken at random, this holds for discrete data too. The plain energy test, on the
// points themselves, shares their sums.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/dependence/energy.hpp>
#include <monge/dependence/permutation.hpp>
#include <monge/dependence/ranks.hpp>
#include <monge/dependence/reference_points.hpp>
#include <monge/dependence/sample.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace monge {
namespace detail {

inline void check_rank_test_size(std::string_view function, index_t points, index_t dimension) {
  check_positive(function, "the number of points", points);
  check_positive(function, "the dimension", dimension);
  if (dimension > 1 && points > max_ranked_points) {
    reject(function, "there are ", points, " points, above the limit of ", max_ranked_points,
           " in two or more dimensions");
  }
}

/// One Halton sequence split between x and y; a variable on the line gets 1/n, ..., 1 instead.
template <class Real>
[[nodiscard]] std::pair<matrix<Real>, matrix<Real>> paired_references(std::string_view function,
                                                                      index_t size,
                                                                      index_t x_dimension,
                                                                      index_t y_dimension) {
  check_rank_test_size(function, size, x_dimension);
  check_rank_test_size(function, size, y_dimension);
  matrix<Real> x = reference_points<Real>(size, x_dimension);
  if (y_dimension == 1) return {std::move(x), reference_points<Real>(size, 1)};
  return {std::move(x),
          halton_points<Real>(size, x_dimension + y_dimension).rightCols(y_dimension)};
}

/// The ranks of one repeated point are all noise, so its statistics are defined as zero.
template <class Real>
[[nodiscard]] bool is_one_point(const matrix<Real>& points) {
  return points.colwise().minCoeff() == points.colwise().maxCoeff();
}

/// The rows of x, and then those of y.
template <class Real>
struct pooled_sample {
  template <Observations X, Observations Y>
  pooled_sample(std::string_view function, const X& x, const Y& y) {
    const matrix<Real> first = read_points<Real>(function, "x", x);
    const matrix<Real> second = read_points<Real>(function, "y", y);
    if (first.cols() != second.cols())
      reject(function, "x has dimension ", first.cols(), ", but y has ", second.cols());
    x_size = first.rows();
    y_size = second.rows();
    check_rank_test_size(function, x_size + y_size, first.cols());
    points.resize(x_size + y_size, first.cols());
    points << first, second;
  }

  matrix<Real> points;
  index_t x_size, y_size;
};

template <class Real>
[[nodiscard]] Real rank_energy_of(const pooled_sample<Real>& sample, std::uint64_t seed,
                                  const progress_watch& watch) {
  if (is_one_point(sample.points)) return 0;
  matrix<Real> reference = reference_points<Real>(sample.points.rows(), sample.points.cols());
  std::vector<index_t> members =
      rank_map<Real>(sample.points, reference, {seed, watch.inner()}).assignment();
  members.resize(sample.x_size);
  std::sort(members.begin(), members.end());
  return energy_statistic<Real>(std::move(reference), watch)(members);
}

/// The law of `unit` times the statistic over random splits of its points into these sizes.
template <class Real, class Wide>
[[nodiscard]] null_distribution<Real> energy_null(const energy_statistic<Wide>& statistic,
                                                  const Wide& unit, index_t x_size, index_t y_size,
                                                  const permutation_options& options,
                                                  const progress_watch& watch) {
  return simulate_null<Real>(options, 16, watch, [&](random_engine& rng, std::span<Real> draws) {
    for (Real& draw : draws) {
      watch.poll();
      const auto members = random_subset(rng, x_size + y_size, (std::min)(x_size, y_size));
      draw = static_cast<Real>(unit * statistic(members));
    }
  });
}

template <class Real>
[[nodiscard]] null_distribution<Real> rank_energy_law(index_t x_size, index_t y_size,
                                                      index_t dimension,
                                                      const permutation_options& options,
                                                      const progress_watch& watch) {
  using Wide = accumulator_t<Real>;
  const energy_statistic<Wide> statistic(reference_points<Wide>(x_size + y_size, dimension), watch);
  return energy_null<Real>(statistic, Wide(1), x_size, y_size, options, watch);
}

template <class Real>
[[nodiscard]] Real rank_covariance_of(std::string_view function, const paired_sample<Real>& sample,
                                      std::uint64_t seed, const progress_watch& watch) {
  const index_t size = sample.x.rows();
  auto references = paired_references<Real>(function, size, sample.x.cols(), sample.y.cols());
  if (is_one_point(sample.x) || is_one_point(sample.y)) return 0;

  // Ties broken in the same order on both sides would look like dependence.
  random_engine seeds(seed);
  const rank_map<Real> x_ranks(sample.x, references.first, {seeds(), watch.inner()});
  const rank_map<Real> y_ranks(sample.y, references.second, {seeds(), watch.inner()});
  std::vector<std::vector<index_t>> pairing(1, std::vector<index_t>(size));
  for (index_t i = 0; i < size; ++i) pairing[0][x_ranks.assignment()[i]] = y_ranks.assignment()[i];
  Real statistic = 0;
  distance_covariance_statistic<Real>(std::move(references.first), std::move(references.second),
                                      watch)(pairing, {&statistic, 1});
  return statistic;
}

template <class Real>
[[nodiscard]] null_distribution<Real> rank_covariance_law(index_t size, index_t x_dimension,
                                                          index_t y_dimension,
                                                          const permutation_options& options,
                                                          const progress_watch& watch) {
  using Wide = accumulator_t<Real>;
  auto references =
      paired_references<Wide>("rank_distance_covariance_null", size, x_dimension, y_dimension);
  // The distances of the first variable are shared within a batch, so it should be the wider.
  if (y_dimension > x_dimension) std::swap(references.first, references.second);
  const distance_covariance_statistic<Wide> statistic(std::move(references.first),
                                                      std::move(references.second), watch);
  return simulate_null<Real>(options, 16, watch, [&](random_engine& rng, std::span<Real> draws) {
    std::vector<std::vector<index_t>> pairings(draws.size());
    for (auto& pairing : pairings) pairing = random_order(rng, size);
    std::vector<Wide> values(draws.size());
    statistic(pairings, values);
    for (std::size_t k = 0; k < draws.size(); ++k) draws[k] = static_cast<Real>(values[k]);
  });
}

}  // namespace detail

/// Tests whether the rows of x and the rows of y come from one distribution (Szekely and Rizzo
/// 2004). The statistic is m n / (m + n) times the energy distance between the points themselves,
/// and its null law comes from permuting them, so the level is exact for any distribution. For N
/// points in all, a permutation costs O(N^2), or O(N) on the line, in O(N) memory. Throws
/// std::invalid_argument for an empty sample, a value that is not finite, unequal dimensions, or
/// more than 100,000 points in two or more dimensions.
template <Observations X, Observations Y>
[[nodiscard]] test_result<detail::sample_scalar_t<X>> energy_test(
    const X& x, const Y& y, const permutation_options& options = {}) {
  using Real = detail::sample_scalar_t<X>;
  using Wide = accumulator_t<Real>;
  detail::check_permutation_options("energy_test", options);
  const detail::pooled_sample<Wide> sample("energy_test", x, y);

  // The sums want points in order on the line, and lose no digits once they are near the origin.
  const std::vector<index_t> order =
      sorted_order(std::span(sample.points.data(), sample.points.rows()));
  matrix<Wide> points = detail::take_rows(sample.points, order).rowwise() -
                        sample.points.row(order[order.size() / 2]);
  const Wide unit =
      std::max<Wide>(points.cwiseAbs().maxCoeff(), (std::numeric_limits<Wide>::min)());
  detail::check_finite("energy_test", "the range of the points", unit);
  points /= unit;
  std::vector<index_t> members;
  for (index_t i = 0; i < points.rows(); ++i) {
    if (order[i] < sample.x_size) members.push_back(i);
  }
  std::optional<detail::energy_statistic<Wide>> statistic;
  return detail::run_test<Real>(
      options.progress,
      [&](const auto& watch) -> Wide {
        return unit * statistic.emplace(std::move(points), watch)(members);
      },
      [&](const auto& watch) {
        return detail::energy_null<Real>(*statistic, unit, sample.x_size, sample.y_size, options,
                                         watch);
      });
}

/// The two-sample statistic: m n / (m + n) times the energy distance between the ranks that the
/// rows of x and of y get in the pooled sample. It costs one `rank_map` and one permutation of
/// `energy_test`, whose errors it shares.
template <Observations X, Observations Y>
[[nodiscard]] detail::sample_scalar_t<X> rank_energy(const X& x, const Y& y,
                                                     const rank_options& options = {}) {
  using Real = detail::sample_scalar_t<X>;
  const detail::pooled_sample<accumulator_t<Real>> sample("rank_energy", x, y);
  return static_cast<Real>(
      detail::rank_energy_of(sample, options.seed, {options.progress, "ranking", 1}));
}

/// The law of `rank_energy` for any two samples of these sizes from one distribution. The cost and
/// the limit are those of `energy_test`. Throws `cancelled_error` if it is cancelled.
template <RealNumber Real = double>
[[nodiscard]] null_distribution<Real> rank_energy_null(index_t x_size, index_t y_size,
                                                       index_t dimension,
                                                       const permutation_options& options = {}) {
  constexpr std::string_view function = "rank_energy_null";
  detail::check_permutation_options(function, options);
  detail::check_positive(function, "x_size", x_size);
  detail::check_positive(function, "y_size", y_size);
  detail::check_rank_test_size(function, x_size + y_size, dimension);
  return detail::rank_energy_law<Real>(x_size, y_size, dimension, options,
                                       {options.progress, "permuting", options.permutations});
}

/// The same question as `energy_test`, asked of the ranks. Outliers cannot sway it, but in several
/// dimensions it hardly sees a difference in spread. It costs `rank_energy` and `rank_energy_null`,
/// and has their errors.
template <Observations X, Observations Y>
[[nodiscard]] test_result<detail::sample_scalar_t<X>> rank_energy_test(
    const X& x, const Y& y, const permutation_options& options = {}) {
  using Real = detail::sample_scalar_t<X>;
  detail::check_permutation_options("rank_energy_test", options);
  const detail::pooled_sample<accumulator_t<Real>> sample("rank_energy_test", x, y);
  return detail::run_test<Real>(
      options.progress,
      [&](const auto& watch) { return detail::rank_energy_of(sample, options.seed, watch); },
      [&](const auto& watch) {
        return detail::rank_energy_law<Real>(sample.x_size, sample.y_size, sample.points.cols(),
                                             options, watch);
      });
}

/// The statistic for independence: n times the squared distance covariance between the ranks of
/// the rows of x and the ranks of the rows of y. It costs two `rank_map`s and O(n^2), or O(n log n)
/// if both variables are on the line. Throws std::invalid_argument for a value that is not finite,
/// unequal numbers of rows, or more than 100,000 points in two or more dimensions.
template <Observations X, Observations Y>
[[nodiscard]] detail::sample_scalar_t<X> rank_distance_covariance(
    const X& x, const Y& y, const rank_options& options = {}) {
  using Real = detail::sample_scalar_t<X>;
  constexpr std::string_view function = "rank_distance_covariance";
  const detail::paired_sample<accumulator_t<Real>> sample(function, x, y);
  return static_cast<Real>(
      detail::rank_covariance_of(function, sample, options.seed, {options.progress, "ranking", 1}));
}

/// The law of `rank_distance_covariance` for `size` pairs of any two independent variables. Each
/// permutation costs O(n^2), or O(n log n) on the line, and the same limit holds. Throws
/// `cancelled_error` if it is cancelled.
template <RealNumber Real = double>
[[nodiscard]] null_distribution<Real> rank_distance_covariance_null(
    index_t size, index_t x_dimension, index_t y_dimension,
    const permutation_options& options = {}) {
  detail::check_permutation_options("rank_distance_covariance_null", options);
  return detail::rank_covariance_law<Real>(size, x_dimension, y_dimension, options,
                                           {options.progress, "permuting", options.permutations});
}

/// Tests whether x and y, whose rows are pairs, are independent. It costs
/// `rank_distance_covariance` and its null law, and has their errors.
template <Observations X, Observations Y>
[[nodiscard]] test_result<detail::sample_scalar_t<X>> rank_independence_test(
    const X& x, const Y& y, const permutation_options& options = {}) {
  using Real = detail::sample_scalar_t<X>;
  constexpr std::string_view function = "rank_independence_test";
  detail::check_permutation_options(function, options);
  const detail::paired_sample<accumulator_t<Real>> sample(function, x, y);
  return detail::run_test<Real>(
      options.progress,
      [&](const auto& watch) {
        return detail::rank_covariance_of(function, sample, options.seed, watch);
      },
      [&](const auto& watch) {
        return detail::rank_covariance_law<Real>(sample.x.rows(), sample.x.cols(), sample.y.cols(),
                                                 options, watch);
      });
}

}  // namespace monge
