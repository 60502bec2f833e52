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
#include <atomic>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

namespace monge {

/// The options of `transport_dependency` and its test.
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
  std::optional<index_t> max_iterations{};  ///< The most pivots in one transport problem.
  std::uint64_t seed = 0;                   ///< Of the re-pairing.
  progress_callback progress{};
};

/// Unless `status` is `converged`, the correlation is NaN.
template <RealNumber Real>
struct dependency_result {
  Real correlation;  ///< (dependency / bound)^(1 / p), in [0, 1]; 0 if either variable is constant.
  Real dependency;   ///< tau.
  Real bound;        ///< D_Y; with copies, over the pairs that they hold.
  Real alpha;
  solver_status status = solver_status::unchecked;
};

namespace detail {

template <class Real>
[[nodiscard]] dependency_problem<Real> pose_dependency(const paired_sample<Real>& sample,
                                                       const dependency_options& options,
                                                       const progress_watch& watch) {
  constexpr std::string_view function = dependency_function;
  if (options.alpha && !(*options.alpha > 0)) {
    reject(function, "alpha is ", *options.alpha, ", but must be positive");
  }
  check_between(function, "order", options.order, 1, 100);
  check_between(function, "combination", options.combination, 1, 16);
  check_non_negative(function, "copies", options.copies);
  return {sample.x,
          sample.y,
          Real(options.alpha.value_or(0)),
          Real(options.order),
          Real(options.combination),
          options.copies,
          options.max_iterations,
          watch};
}

template <class Real>
[[nodiscard]] Real correlation_of(const typename dependency_problem<Real>::value& value,
                                  double order) {
  using std::pow;
  if (value.status != solver_status::converged) return not_reached<Real>();
  if (!(value.cost > 0)) return 0;
  return value.cost >= value.bound ? Real(1) : Real(pow(value.cost / value.bound, 1 / Real(order)));
}

}  // namespace detail

/// The dependency between x and y, whose rows are pairs. Without ties, the exact problem is
/// n x n^2 and is limited to n = 1000; beyond a few hundred, set `copies`. Throws
/// std::invalid_argument for a value that is not finite, unequal numbers of rows, an option out of
/// range, or more than 1e9 pairs of atoms (1e10 with `copies`).
template <Observations X, Observations Y>
[[nodiscard]] dependency_result<detail::sample_scalar_t<X>> transport_dependency(
    const X& x, const Y& y, const dependency_options& options = {}) {
  using std::pow;
  using Real = detail::sample_scalar_t<X>;
  using Wide = accumulator_t<Real>;
  const detail::paired_sample<Wide> sample(detail::dependency_function, x, y);
  const detail::progress_watch watch(options.progress, "transporting", 1);
  const Real none = detail::not_reached<Real>();
  dependency_result<Real> result{none, none, none, none, solver_status::cancelled};
  static_cast<void>(watch.completes([&] {
    const auto problem = detail::pose_dependency(sample, options, watch);
    random_engine rng(options.seed);
    const auto value = problem(problem.y_labels(), rng);
    watch.advance();
    const auto in_data_units = [&](const Wide& cost) {
      return cost <= 0 ? Real(0)
                       : static_cast<Real>(cost * pow(problem.y_unit(), Wide(options.order)));
    };
    result = {static_cast<Real>(detail::correlation_of<Wide>(value, options.order)),
              in_data_units(value.cost), in_data_units(value.bound),
              static_cast<Real>(options.alpha ? Wide(*options.alpha) : problem.alpha()),
              value.status};
  }));
  return result;
}

/// Tests independence by permuting the rows of y. The statistic is the correlation. The test holds
/// its level with any `copies`, as each permuted sample is treated just as the observed one is.
/// If any of the transport problems is not solved, the result has its status. Progress goes to the
/// callback of `permutation`, or else to that of `options`. Each permutation costs one
/// `transport_dependency`, whose errors it shares.
template <Observations X, Observations Y>
[[nodiscard]] test_result<detail::sample_scalar_t<X>> transport_dependency_test(
    const X& x, const Y& y, const dependency_options& options = {},
    const permutation_options& permutation = {}) {
  using Real = detail::sample_scalar_t<X>;
  using Wide = accumulator_t<Real>;
  detail::check_permutation_options("transport_dependency_test", permutation);
  const detail::paired_sample<Wide> sample(detail::dependency_function, x, y);
  std::optional<detail::dependency_problem<Wide>> problem;
  std::atomic<solver_status> status = solver_status::converged;
  const auto statistic = [&](const std::vector<index_t>& y_labels, random_engine& rng) {
    if (status != solver_status::converged) return Real(0);
    const auto value = (*problem)(y_labels, rng);
    if (value.status == solver_status::converged) {
      return static_cast<Real>(detail::correlation_of<Wide>(value, options.order));
    }
    status = value.status;
    return Real(0);
  };
  const auto observed = [&](const detail::progress_watch& watch) {
    problem = detail::pose_dependency(sample, options, watch);
    random_engine rng(options.seed);
    return statistic(problem->y_labels(), rng);
  };
  const auto permuted = [&](const detail::progress_watch& watch) {
    return detail::simulate_null<Real>(permutation, 1, watch,
                                       [&](random_engine& rng, std::span<Real> draw) {
                                         std::vector<index_t> y_labels = problem->y_labels();
                                         shuffle(rng, y_labels);
                                         draw[0] = statistic(y_labels, rng);
                                       });
  };
  test_result<Real> result = detail::run_test<Real>(
      permutation.progress ? permutation.progress : options.progress, observed, permuted);
  if (status != solver_status::converged) return {.status = status};
  return result;
}

/// Each coordinate rounded down to a grid that starts at its least value, with steps of its range
/// over `cells`. The greatest value stays in the last cell. It takes one pass. Throws
/// std::invalid_argument for a value that is not finite, or `cells` outside 1 to 1e15.
template <Observations Points>
[[nodiscard]] matrix<detail::sample_scalar_t<Points>> round_to_grid(const Points& points,
                                                                    double cells) {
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

struct wiesel_options {
  progress_callback progress{};
};

/// Wiesel's correlation: how much of the spread of y is explained by knowing x. It is rho_infinity
/// with p = 1 after both variables are rounded to n^(1/3) cells an axis, which makes the laws of y
/// given x estimable. With d > 3 coordinates in all there are n^(1/d) cells. It costs a sort and
/// one small transport problem for each cell of x, and has the errors of `transport_dependency`.
template <Observations X, Observations Y>
[[nodiscard]] dependency_result<detail::sample_scalar_t<X>> wiesel_correlation(
    const X& x, const Y& y, const wiesel_options& options = {}) {
  using Real = detail::sample_scalar_t<X>;
  const detail::paired_sample<accumulator_t<Real>> sample("wiesel_correlation", x, y);
  const auto root = static_cast<double>(std::max<index_t>(3, sample.x.cols() + sample.y.cols()));
  double cells = std::pow(static_cast<double>(sample.x.rows()), 1 / root);
  if (std::abs(cells - std::round(cells)) < 1e-9) cells = std::round(cells);
  // Far from the origin, the grid itself would be rounded.
  const auto binned = [&](const auto& points) -> matrix<Real> {
    return round_to_grid(points.rowwise() - points.colwise().minCoeff().eval(), cells)
        .template cast<Real>();
  };
  return transport_dependency(
      binned(sample.x), binned(sample.y),
      {.alpha = std::numeric_limits<double>::infinity(), .progress = options.progress});
}

}  // namespace monge
