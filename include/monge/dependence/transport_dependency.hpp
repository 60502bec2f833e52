// Transport dependency and its correlations (Nies, Staudt and Munk, 2021), and the Wasserstein
// correlation of Wiesel (2021).
//
// tau is the least cost of moving the joint law of (X, Y) to the product of its marginals, at the
// cost ((alpha |x - x'|)^r + |y - y'|^r)^(p / r). It is 0 exactly under independence, and at most
// D_Y, the mean of |Y - Y'|^p, which is the cost of moving Y alone.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/dependence/dependency_problem.hpp>
#include <monge/dependence/permutation.hpp>
#include <monge/dependence/sample.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

namespace monge {

struct dependency_options {
  /// Chooses the correlation. With r = 1 it is 1 exactly where
  ///   - unset, rho_*: Y is a multiple of an isometry of X. Here alpha = (D_Y / D_X)^(1 / p);
  ///   - a positive number, rho_alpha: Y is an alpha-Lipschitz function of X;
  ///   - infinity, rho_infinity: Y is any function of X, as it is whenever X has no ties.
  std::optional<double> alpha{};
  double order = 1;        ///< p, at least 1.
  double combination = 1;  ///< r, at least 1.
  /// Zero uses all n^2 atoms of the product. Otherwise this many re-paired copies of the sample
  /// stand in for it, which makes the problem n x (copies n). An infinite alpha ignores this.
  index_t copies = 0;
  std::uint64_t seed = 0;  ///< Of the re-pairing.
};

template <RealNumber Real>
struct dependency_result {
  Real correlation;  ///< (dependency / bound)^(1 / p), in [0, 1]; 0 if either variable is constant.
  Real dependency;   ///< tau.
  Real bound;        ///< D_Y; with copies, over the pairs that they hold.
  Real alpha;
  solver_status status;
};

namespace detail {

template <class Real, class X, class Y>
[[nodiscard]] dependency_problem<Real> pose_dependency(const X& x, const Y& y,
                                                       const dependency_options& options) {
  constexpr std::string_view function = dependency_function;
  const matrix<Real> first = read_points<Real>(function, "x", x);
  const matrix<Real> second = read_points<Real>(function, "y", y);
  check_paired(function, x.rows(), y.rows());
  if (options.alpha && !(*options.alpha > 0)) {
    reject(function, "alpha is ", *options.alpha, ", but must be positive");
  }
  check_between(function, "order", options.order, 1, 100);
  check_between(function, "combination", options.combination, 1, 16);
  check_non_negative(function, "copies", options.copies);
  return {first,
          second,
          Real(options.alpha.value_or(0)),
          Real(options.order),
          Real(options.combination),
          options.copies};
}

template <class Real>
[[nodiscard]] Real correlation_of(const typename dependency_problem<Real>::value& value,
                                  double order) {
  using std::pow;
  if (!(value.cost > 0)) return 0;
  return value.cost >= value.bound ? Real(1) : Real(pow(value.cost / value.bound, 1 / Real(order)));
}

}  // namespace detail

/// The dependency between x and y, whose rows are pairs. Without ties, the exact problem is
/// n x n^2 and is limited to n = 1000; beyond a few hundred, set `copies`.
template <class X, class Y>
[[nodiscard]] dependency_result<detail::sample_scalar_t<X>> transport_dependency(
    const Eigen::MatrixBase<X>& x, const Eigen::MatrixBase<Y>& y,
    const dependency_options& options = {}) {
  using std::pow;
  using Real = detail::sample_scalar_t<X>;
  using Wide = accumulator_t<Real>;
  const auto problem = detail::pose_dependency<Wide>(x, y, options);
  random_engine rng(options.seed);
  const auto value = problem(problem.y_labels(), rng);
  const auto in_data_units = [&](const Wide& cost) {
    return cost > 0 ? static_cast<Real>(cost * pow(problem.y_unit(), Wide(options.order)))
                    : Real(0);
  };
  return {static_cast<Real>(detail::correlation_of<Wide>(value, options.order)),
          in_data_units(value.cost), in_data_units(value.bound),
          static_cast<Real>(options.alpha ? Wide(*options.alpha) : problem.alpha()), value.status};
}

/// Tests independence by permuting the rows of y. The statistic is the correlation. The test holds
/// its level with any `copies`, as each permuted sample is treated just as the observed one is.
template <class X, class Y>
[[nodiscard]] test_result<detail::sample_scalar_t<X>> transport_dependency_test(
    const Eigen::MatrixBase<X>& x, const Eigen::MatrixBase<Y>& y,
    const dependency_options& options = {}, const permutation_options& permutation = {}) {
  using Real = detail::sample_scalar_t<X>;
  using Wide = accumulator_t<Real>;
  detail::check_permutation_options("transport_dependency_test", permutation);
  const auto problem = detail::pose_dependency<Wide>(x, y, options);
  const auto statistic = [&](const std::vector<index_t>& y_labels, random_engine& rng) {
    return static_cast<Real>(detail::correlation_of<Wide>(problem(y_labels, rng), options.order));
  };
  random_engine observed(options.seed);
  return detail::compare_with_null(
      statistic(problem.y_labels(), observed),
      detail::simulate_null<Real>(permutation, 1, [&](random_engine& rng, std::span<Real> draw) {
        std::vector<index_t> y_labels = problem.y_labels();
        shuffle(rng, y_labels);
        draw[0] = statistic(y_labels, rng);
      }));
}

/// Each coordinate rounded down to a grid that starts at its least value, with steps of its range
/// over `cells`. The greatest value stays in the last cell.
template <class Points>
[[nodiscard]] matrix<detail::sample_scalar_t<Points>> round_to_grid(
    const Eigen::MatrixBase<Points>& points, double cells) {
  using std::floor;
  using Real = detail::sample_scalar_t<Points>;
  detail::check_between("round_to_grid", "cells", cells, 1, 1e15);
  matrix<Real> rounded = detail::read_points<Real>("round_to_grid", "points", points);
  for (auto column : rounded.colwise()) {
    const Real least = column.minCoeff();
    const Real range = column.maxCoeff() - least;
    detail::check_finite("round_to_grid", "the range of points", range);
    if (range == 0) continue;
    for (Real& value : column) {
      const Real cell = floor((value - least) / range * Real(cells));
      value = least + range * ((std::min)(cell, Real(std::ceil(cells) - 1)) / Real(cells));
    }
  }
  return rounded;
}

/// Wiesel's correlation: how much of the spread of y is explained by knowing x. It is rho_infinity
/// with p = 1 after both variables are rounded to n^(1/3) cells an axis, which makes the laws of y
/// given x estimable. With d > 3 coordinates in all there are n^(1/d) cells.
template <class X, class Y>
[[nodiscard]] dependency_result<detail::sample_scalar_t<X>> wiesel_correlation(
    const Eigen::MatrixBase<X>& x, const Eigen::MatrixBase<Y>& y) {
  using Real = detail::sample_scalar_t<X>;
  const matrix<Real> first = detail::read_points<Real>("wiesel_correlation", "x", x);
  const matrix<Real> second = detail::read_points<Real>("wiesel_correlation", "y", y);
  detail::check_paired("wiesel_correlation", x.rows(), y.rows());
  const auto root = static_cast<double>(std::max<index_t>(3, x.cols() + y.cols()));
  double cells = std::pow(static_cast<double>(x.rows()), 1 / root);
  if (std::abs(cells - std::round(cells)) < 1e-9) cells = std::round(cells);
  return transport_dependency(round_to_grid(first, cells), round_to_grid(second, cells),
                              {.alpha = std::numeric_limits<double>::infinity()});
}

}  // namespace monge
