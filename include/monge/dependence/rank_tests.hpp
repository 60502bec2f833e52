// The distribution-free tests of Deb and Sen (2019): the energy distance and the distance
// covariance, taken between multivariate ranks. Under the null hypothesis the ranks are a uniformly
// random arrangement of the reference points, so the null law depends only on sizes and dimensions.
// With ties broken at random, this holds for discrete data too.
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

}  // namespace detail

/// The two-sample statistic: m n / (m + n) times the energy distance between the ranks that the
/// rows of x and of y get in the pooled sample.
template <class X, class Y>
[[nodiscard]] detail::sample_scalar_t<X> rank_energy(const Eigen::MatrixBase<X>& x,
                                                     const Eigen::MatrixBase<Y>& y,
                                                     const rank_options& options = {}) {
  using Wide = accumulator_t<detail::sample_scalar_t<X>>;
  constexpr std::string_view function = "rank_energy";
  const matrix<Wide> first = detail::read_points<Wide>(function, "x", x);
  const matrix<Wide> second = detail::read_points<Wide>(function, "y", y);
  if (x.cols() != y.cols()) {
    detail::reject(function, "x has dimension ", x.cols(), ", but y has ", y.cols());
  }
  detail::check_rank_test_size(function, x.rows() + y.rows(), x.cols());
  matrix<Wide> pooled(x.rows() + y.rows(), x.cols());
  pooled << first, second;
  if (detail::is_one_point(pooled)) return 0;
  matrix<Wide> reference = reference_points<Wide>(pooled.rows(), pooled.cols());
  std::vector<index_t> members = rank_map<Wide>(pooled, reference, options).assignment();
  members.resize(x.rows());
  std::sort(members.begin(), members.end());
  const Wide statistic = detail::energy_statistic<Wide>(std::move(reference))(members);
  return static_cast<detail::sample_scalar_t<X>>(statistic);
}

/// The law of `rank_energy` for any two samples of these sizes from one distribution.
template <RealNumber Real = double>
[[nodiscard]] null_distribution<Real> rank_energy_null(index_t x_size, index_t y_size,
                                                       index_t dimension,
                                                       const permutation_options& options = {}) {
  using Wide = accumulator_t<Real>;
  constexpr std::string_view function = "rank_energy_null";
  detail::check_permutation_options(function, options);
  detail::check_positive(function, "x_size", x_size);
  detail::check_positive(function, "y_size", y_size);
  const index_t size = x_size + y_size;
  detail::check_rank_test_size(function, size, dimension);
  const detail::energy_statistic<Wide> statistic(reference_points<Wide>(size, dimension));
  return detail::simulate_null<Real>(options, 16, [&](random_engine& rng, std::span<Real> draws) {
    std::vector<index_t> members((std::min)(x_size, y_size));
    for (Real& draw : draws) {
      // Selection sampling gives a uniform subset in increasing order.
      for (index_t i = 0, found = 0; found < std::ssize(members); ++i) {
        members[found] = i;
        found += draw_index(rng, size - i) < std::ssize(members) - found ? 1 : 0;
      }
      draw = static_cast<Real>(statistic(members));
    }
  });
}

/// Tests whether the rows of x and the rows of y come from one distribution.
template <class X, class Y>
[[nodiscard]] test_result<detail::sample_scalar_t<X>> rank_energy_test(
    const Eigen::MatrixBase<X>& x, const Eigen::MatrixBase<Y>& y,
    const permutation_options& options = {}) {
  using Real = detail::sample_scalar_t<X>;
  detail::check_permutation_options("rank_energy_test", options);
  const Real statistic = rank_energy(x, y, {.seed = options.seed});
  return detail::compare_with_null(statistic,
                                   rank_energy_null<Real>(x.rows(), y.rows(), x.cols(), options));
}

/// The statistic for independence: n times the squared distance covariance between the ranks of
/// the rows of x and the ranks of the rows of y.
template <class X, class Y>
[[nodiscard]] detail::sample_scalar_t<X> rank_distance_covariance(
    const Eigen::MatrixBase<X>& x, const Eigen::MatrixBase<Y>& y,
    const rank_options& options = {}) {
  using Wide = accumulator_t<detail::sample_scalar_t<X>>;
  constexpr std::string_view function = "rank_distance_covariance";
  const matrix<Wide> first = detail::read_points<Wide>(function, "x", x);
  const matrix<Wide> second = detail::read_points<Wide>(function, "y", y);
  detail::check_paired(function, x.rows(), y.rows());
  auto references = detail::paired_references<Wide>(function, x.rows(), x.cols(), y.cols());
  if (detail::is_one_point(first) || detail::is_one_point(second)) return 0;

  // Ties broken in the same order on both sides would look like dependence.
  random_engine seeds(options.seed);
  const rank_map<Wide> x_ranks(first, references.first, {.seed = seeds()});
  const rank_map<Wide> y_ranks(second, references.second, {.seed = seeds()});
  std::vector<std::vector<index_t>> pairing(1, std::vector<index_t>(x.rows()));
  for (index_t i = 0; i < x.rows(); ++i) {
    pairing[0][x_ranks.assignment()[i]] = y_ranks.assignment()[i];
  }
  Wide statistic = 0;
  detail::distance_covariance_statistic<Wide>(
      std::move(references.first), std::move(references.second))(pairing, {&statistic, 1});
  return static_cast<detail::sample_scalar_t<X>>(statistic);
}

/// The law of `rank_distance_covariance` for `size` pairs of any two independent variables.
template <RealNumber Real = double>
[[nodiscard]] null_distribution<Real> rank_distance_covariance_null(
    index_t size, index_t x_dimension, index_t y_dimension,
    const permutation_options& options = {}) {
  using Wide = accumulator_t<Real>;
  constexpr std::string_view function = "rank_distance_covariance_null";
  detail::check_permutation_options(function, options);
  auto references = detail::paired_references<Wide>(function, size, x_dimension, y_dimension);
  // The distances of the first variable are shared within a batch, so it should be the wider.
  if (y_dimension > x_dimension) std::swap(references.first, references.second);
  const detail::distance_covariance_statistic<Wide> statistic(std::move(references.first),
                                                              std::move(references.second));
  return detail::simulate_null<Real>(options, 16, [&](random_engine& rng, std::span<Real> draws) {
    std::vector<std::vector<index_t>> pairings(draws.size());
    for (auto& pairing : pairings) pairing = detail::random_order(rng, size);
    std::vector<Wide> values(draws.size());
    statistic(pairings, values);
    for (std::size_t k = 0; k < draws.size(); ++k) draws[k] = static_cast<Real>(values[k]);
  });
}

/// Tests whether x and y, whose rows are pairs, are independent.
template <class X, class Y>
[[nodiscard]] test_result<detail::sample_scalar_t<X>> rank_independence_test(
    const Eigen::MatrixBase<X>& x, const Eigen::MatrixBase<Y>& y,
    const permutation_options& options = {}) {
  using Real = detail::sample_scalar_t<X>;
  detail::check_permutation_options("rank_independence_test", options);
  const Real statistic = rank_distance_covariance(x, y, {.seed = options.seed});
  return detail::compare_with_null(
      statistic, rank_distance_covariance_null<Real>(x.rows(), x.cols(), y.cols(), options));
}

}  // namespace monge
