// Deconvolution: the nonparametric maximum-likelihood estimate of a mixing measure on a grid.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/mixture/family.hpp>
#include <monge/mixture/grid_likelihood.hpp>
#include <monge/mixture/grid_weights.hpp>
#include <monge/mixture/kmeans.hpp>
#include <monge/mixture/mixing_measure.hpp>
#include <monge/mixture/poisson.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

namespace monge {

struct deconvolution_options {
  double tolerance = 1e-8;  ///< Of the gap. It is never taken below 256 epsilon.
  index_t max_iterations = 500;
  weight_list<> weights{};  ///< The frequency of each point. Empty: 1 each.
  int threads = 0;          ///< 0: one for each processor.
  progress_callback progress{};
};

template <MixtureFamily Family>
struct deconvolution_result {
  mixing_measure<Family> measure;  ///< The grid atoms of positive weight, in the grid's order.
  scalar_t<Family> log_likelihood;
  /// The certificate log max D: no measure on the grid has a log-likelihood that is higher by more
  /// than this for each observation.
  scalar_t<Family> gap;
  std::vector<atom_t<Family>> grid;
  /// For each grid atom, D = the mean of f(x | atom) / (the mixture density at x). At the maximum
  /// it is 1 on the support and at most 1 elsewhere.
  vector<scalar_t<Family>> gradient;
  index_t iterations;
  solver_status status = solver_status::unchecked;
};

namespace detail {

inline constexpr std::string_view deconvolution_function = "deconvolve";

/// Steps of sd / 20 (at most a hundredth of the range) that come within `sd` of one of the sorted
/// values, so that outliers do not thin the grid. With Gaussian noise the maximum over all measures
/// has no atom anywhere else: D is convex there. Beyond 2000 atoms the steps widen, up to sd / 2.5.
template <class Real>
[[nodiscard]] std::vector<Real> line_grid(const vector<Real>& values, Real sd) {
  const Real highest = values[values.size() - 1];
  for (Real step = std::min<Real>(sd / 20, (highest - values[0]) / 100);; step *= 2) {
    std::vector<Real> grid{values[0]};
    for (const Real& value : values) {
      if (value - sd > grid.back() + step) grid.push_back(value - sd);
      const Real end = std::min<Real>(value + sd, highest);
      while (grid.back() < end) {
        // Far from the origin, a step can be lost to rounding.
        const Real next = std::min<Real>(grid.back() + step, highest);
        grid.push_back(next > grid.back() ? next : end);
      }
    }
    if (3 * step > sd && grid.size() > 20000) {
      reject(deconvolution_function, "the points need a grid of ", grid.size(),
             " atoms, above the limit of 20000: they lie so far apart that the noise matters "
             "little; take them in separate ranges");
    }
    if (grid.size() <= 2000 || 3 * step > sd) return grid;
  }
}

/// For a location family: `line_grid`, or in more dimensions up to 1000 k-means centres.
template <MixtureFamily Family>
requires requires(const Family& family) { family.sd(); }
[[nodiscard]] std::vector<atom_t<Family>> default_grid(const Family& family,
                                                       const counted_points<scalar_t<Family>>& data,
                                                       const progress_watch& watch) {
  using Real = scalar_t<Family>;
  matrix<Real> places;
  if (family.dimension() == 1) {
    places = to_vector<Real>(line_grid<Real>(data.points.col(0), family.sd()));
  } else {
    random_engine rng;
    places = kmeans(data.points, data.counts, 1000, 2, rng, watch).centers;
  }
  std::vector<atom_t<Family>> grid;
  for (index_t j = 0; j < places.rows(); ++j)
    grid.push_back(family.atom_at(places.row(j).transpose()));
  return grid;
}

/// The square root of a Poisson count has a standard deviation near 1/2.
template <class Real>
[[nodiscard]] std::vector<Real> default_grid(const poisson_kernel<Real>& /*family*/,
                                             const counted_points<Real>& data,
                                             const progress_watch& /*watch*/) {
  std::vector<Real> grid = line_grid<Real>(data.points.col(0).cwiseSqrt(), Real(0.5));
  for (Real& root : grid) root *= root;
  return grid;
}

template <MixtureFamily Family>
[[nodiscard]] deconvolution_result<Family> deconvolve_on(
    const Family& family, const counted_points<scalar_t<Family>>& data,
    std::vector<atom_t<Family>> grid, const deconvolution_options& options,
    const progress_watch& watch) {
  using Real = scalar_t<Family>;
  constexpr std::string_view function = deconvolution_function;
  check_non_negative(function, "tolerance", options.tolerance);
  check_non_negative(function, "max_iterations", options.max_iterations);

  std::vector<decltype(family.log_density(grid[0]))> densities;
  for (const auto& atom : grid) {
    family.check(function, atom);
    densities.push_back(family.log_density(atom));
  }
  const auto log_column = [&](index_t j, index_t first, Eigen::Ref<vector<Real>> out) {
    densities[j](data.points.middleRows(first, out.size()), out);
  };
  const grid_likelihood<Real> table(function, data.points.rows(), std::ssize(grid), log_column,
                                    options.threads, watch);
  const matrix<Real> places = atom_coordinates(family, grid);
  const auto total = static_cast<Real>(data.total);
  grid_weights<Real> solver(table, data.counts / total, places);

  const Real tolerance = std::max<Real>(Real(options.tolerance), 256 * epsilon<Real>());
  index_t iterations = 0;
  while (solver.gap() > tolerance && iterations < options.max_iterations) {
    ++iterations;
    watch.advance();
    if (!solver.improve()) break;
  }

  std::vector<atom_t<Family>> atoms;
  std::vector<Real> weights;
  for (const index_t s : sorted_order(as_span(solver.support()))) {
    atoms.push_back(grid[solver.support()[s]]);
    weights.push_back(solver.weights()[s]);
  }
  return {{family, std::move(atoms), weights},
          total * solver.value() + log_carrier(family, data.points).dot(data.counts),
          solver.gap(),
          std::move(grid),
          solver.gradient(),
          iterations,
          solver.gap() <= tolerance ? solver_status::converged : solver_status::iteration_limit};
}

/// Deconvolves on `make_grid(data, watch)`. A cancelled call has only the atom `any_atom(data)`.
template <MixtureFamily Family, class Points, class MakeGrid, class AnyAtom>
[[nodiscard]] deconvolution_result<Family> run_deconvolution(const Family& family,
                                                             const Points& points,
                                                             const deconvolution_options& options,
                                                             const MakeGrid& make_grid,
                                                             const AnyAtom& any_atom) {
  using Real = scalar_t<Family>;
  const counted_points<Real> data = count_points(
      deconvolution_function, to_points(deconvolution_function, family, points), options.weights);
  const progress_watch watch(options.progress, "deconvolving", options.max_iterations);
  std::optional<deconvolution_result<Family>> found;
  if (watch.completes(
          [&] { found = deconvolve_on(family, data, make_grid(data, watch), options, watch); })) {
    return std::move(*found);
  }
  return {{family, std::vector<atom_t<Family>>(1, any_atom(data)), {1}},
          not_reached<Real>(),
          not_reached<Real>(),
          {},
          {},
          0,
          solver_status::cancelled};
}

/// For any other family, call `deconvolve_on_grid`.
template <class F>
concept HasDefaultGrid = std::same_as<F, poisson_kernel<scalar_t<F>>> || requires(const F& family) {
  family.sd();
};

}  // namespace detail

/// The likeliest mixing measure on the atoms of `grid`, for any family. The problem is concave, so
/// there is no start to choose. An iteration costs O(n (grid + support^2)). Throws
/// std::invalid_argument if the grid is empty, if none of its atoms can produce some point, or if
/// more than 11,180 of them are in use at once.
template <MixtureFamily Family, Observations Points>
[[nodiscard]] deconvolution_result<Family> deconvolve_on_grid(
    const Family& family, const Points& points, const std::vector<atom_t<Family>>& grid,
    const deconvolution_options& options = {}) {
  if (grid.empty()) detail::reject(detail::deconvolution_function, "grid is empty");
  return detail::run_deconvolution(
      family, points, options, [&](const auto&, const auto&) { return grid; },
      [&](const auto&) { return grid[0]; });
}

/// The same on a grid that follows the data, for the Poisson family and for location families
/// (those with a member `sd()`). On the line, points that would need more than 20,000 atoms are
/// refused.
template <MixtureFamily Family, Observations Points>
requires detail::HasDefaultGrid<Family>
[[nodiscard]] deconvolution_result<Family> deconvolve(const Family& family, const Points& points,
                                                      const deconvolution_options& options = {}) {
  return detail::run_deconvolution(
      family, points, options,
      [&](const auto& data, const auto& watch) {
        return detail::default_grid(family, data, watch);
      },
      [&](const auto& data) { return family.atom_at(data.points.row(0).transpose()); });
}

}  // namespace monge
