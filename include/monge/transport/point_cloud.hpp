// Weighted points in Euclidean space: their Wasserstein distance, Monge map and geodesic.
#pragma once

#include <monge/core/points.hpp>
#include <monge/measure.hpp>
#include <monge/transport/exact.hpp>

#include <cmath>
#include <ranges>
#include <stdexcept>
#include <utility>

namespace monge {

/// The law that gives weight `weights()[i]` to row i of `points()`.
template <RealNumber Real = double>
class point_cloud {
 public:
  using value_type = Real;

  /// Equal weights.
  template <Observations Points>
  explicit point_cloud(const Points& points)
      : points_(detail::read_points<Real>("point_cloud", "points", points)),
        weights_(uniform_masses<Real>(points_.rows())) {}

  /// The weights are normalised to total 1.
  template <Observations Points, Masses Weights = detail::braced<Real>>
  point_cloud(const Points& points, const Weights& weights)
      : points_(detail::read_points<Real>("point_cloud", "points", points)) {
    const Real total = detail::read_masses("point_cloud", "weights", weights, weights_);
    detail::check_size("point_cloud", "weights", weights_.size(), points_.rows());
    weights_ /= total;
  }

  [[nodiscard]] const matrix<Real>& points() const { return points_; }
  [[nodiscard]] const vector<Real>& weights() const { return weights_; }
  [[nodiscard]] index_t size() const { return points_.rows(); }
  [[nodiscard]] index_t dimension() const { return points_.cols(); }

 private:
  matrix<Real> points_;
  vector<Real> weights_;
};

template <Observations Points>
point_cloud(const Points&) -> point_cloud<detail::sample_scalar_t<Points>>;

template <Observations Points, class Weights = detail::braced<>>
point_cloud(const Points&, const Weights&) -> point_cloud<detail::sample_scalar_t<Points>>;

/// An indexable collection of point clouds.
template <class R>
concept PointClouds = std::ranges::random_access_range<R> &&
    std::same_as<std::ranges::range_value_t<R>,
                 point_cloud<scalar_t<std::ranges::range_value_t<R>>>>;

namespace detail {

template <class R>
using measures_scalar_t = scalar_t<std::ranges::range_value_t<R>>;

template <class Real>
void check_same_dimension(std::string_view function, const point_cloud<Real>& from,
                          const point_cloud<Real>& to) {
  if (from.dimension() != to.dimension()) {
    reject(function, "the clouds have dimensions ", from.dimension(), " and ", to.dimension());
  }
}

template <class Transport>
void check_plan(std::string_view function, const Transport& transport) {
  if (transport.status != solver_status::converged) {
    reject(function, "transport has no plan, as its status is ", to_string(transport.status));
  }
}

/// (min over couplings of sum P_ij d_ij^order)^(1 / order). Powers of a large order leave the range
/// of `Real`, so `solve(unit)` transports at the cost (d_ij / unit)^order. The unit begins as a
/// bound on the distances, and falls to the longest one in use while the optimum is near underflow.
template <class Real, class Solve, class Distance>
[[nodiscard]] Real rooted_optimum(Real unit, const Real& order, Solve solve, Distance distance) {
  using std::pow, std::sqrt;
  while (unit >= (std::numeric_limits<Real>::min)()) {
    const transport_result<Real>& transport = solve(unit);
    if (transport.status != solver_status::converged) return not_reached<Real>();
    Real longest = unit;
    if (transport.cost < sqrt((std::numeric_limits<Real>::min)())) {
      longest = 0;
      for (const auto& entry : transport.plan) {
        longest = std::max<Real>(longest, distance(entry.source, entry.target));
      }
    }
    if (!(longest < unit)) return unit * pow(transport.cost, 1 / order);
    unit = longest;
  }
  return 0;
}

/// W_r between the masses a and b, for a table of the distances between their atoms.
template <class Real>
[[nodiscard]] Real distance_on_ground(const vector<Real>& a, const vector<Real>& b,
                                      const matrix<Real>& distances, const Real& order,
                                      const progress_watch& watch = {}) {
  transport_solver<Real> solver;
  const auto solve = [&](const Real& unit) -> const transport_result<Real>& {
    matrix<Real> costs = distances / unit;
    raise_to(as_span(costs), order);
    return solver.solve(a, b, costs, {.progress = watch.inner()});
  };
  return rooted_optimum<Real>(distances.maxCoeff(), order, solve,
                              [&](index_t i, index_t j) { return distances(i, j); });
}

}  // namespace detail

/// Exact transport at the cost |x - y|^order, in O(n + m) memory; `cost` is W_order^order. Large
/// clouds in up to six dimensions are solved from coarse to fine, without looking at most pairs.
/// Throws `std::invalid_argument` if the dimensions differ, the order is not positive, or the cost
/// overflows.
template <RealNumber Real>
[[nodiscard]] transport_result<Real> optimal_transport(const point_cloud<Real>& from,
                                                       const point_cloud<Real>& to,
                                                       std::type_identity_t<Real> order = 2,
                                                       const transport_options& options = {}) {
  using std::pow, std::sqrt;
  detail::check_same_dimension("optimal_transport", from, to);
  const matrix<Real>&x = from.points(), &y = to.points();
  transport_result<Real> result;
  Real scale = 1;
  const auto solve = [&](const Real& unit) -> const transport_result<Real>& {
    scale = pow(unit, order);
    return result = exact_transport(from.weights(), to.weights(),
                                    power_cost<Real>(x, y, order, unit), options);
  };
  solve(1);
  if (result.status == solver_status::cancelled ||
      result.status == solver_status::iteration_limit) {
    return result;
  }
  if (result.status == solver_status::converged &&
      result.cost >= sqrt((std::numeric_limits<Real>::min)())) {
    return result;
  }

  // The powers left the range of the scalar, so solve in a unit of length that suits them.
  static_cast<void>(detail::rooted_optimum<Real>(
      detail::distance_bound(x, y), order, solve,
      [&](index_t i, index_t j) { return (x.row(i) - y.row(j)).hypotNorm(); }));
  if (result.cost > 0 && !detail::is_finite(scale)) {
    detail::reject("optimal_transport", "the cost overflows at order ", order,
                   ": rescale the points");
  }
  scale = std::min(scale, (std::numeric_limits<Real>::max)());
  result.cost *= scale;
  result.duality_gap *= scale;
  result.source_potential *= scale;
  result.target_potential *= scale;
  return result;
}

/// W_r for r = `order` >= 1: the r-th root of the least mean of |x - y|^r. On the line it takes
/// only a sort. A number has no status, so this throws `cancelled_error` if it is cancelled, and
/// `std::runtime_error` at `max_iterations`.
template <RealNumber Real>
[[nodiscard]] Real wasserstein_distance(const point_cloud<Real>& from, const point_cloud<Real>& to,
                                        std::type_identity_t<Real> order,
                                        transport_solver<Real>& solver,
                                        const transport_options& options = {}) {
  detail::check_same_dimension("wasserstein_distance", from, to);
  detail::check_order("wasserstein_distance", order);
  const matrix<Real>&x = from.points(), &y = to.points();
  if (x.cols() == 1) {
    return wasserstein_distance(empirical_measure<Real>(x.col(0), from.weights()),
                                empirical_measure<Real>(y.col(0), to.weights()), order);
  }
  return detail::rooted_optimum<Real>(
      detail::distance_bound(x, y), order,
      [&](const Real& unit) -> const transport_result<Real>& {
        const transport_result<Real>& transport = solver.solve(
            from.weights(), to.weights(), power_cost<Real>(x, y, order, unit), options);
        if (transport.status == solver_status::cancelled) throw cancelled_error();
        if (transport.status != solver_status::iteration_limit) return transport;
        throw std::runtime_error(
            options.max_iterations
                ? "monge::wasserstein_distance: max_iterations was reached"
                : "monge::wasserstein_distance: rounding left the plan not provably optimal");
      },
      [&](index_t i, index_t j) { return (x.row(i) - y.row(j)).hypotNorm(); });
}

template <RealNumber Real>
[[nodiscard]] Real wasserstein_distance(const point_cloud<Real>& from, const point_cloud<Real>& to,
                                        std::type_identity_t<Real> order = 2,
                                        const transport_options& options = {}) {
  transport_solver<Real> solver;
  return wasserstein_distance(from, to, order, solver, options);
}

/// Row i is the mean of the targets to which the plan sends source i: the Monge map, where no mass
/// is split. A source without mass has no image, and its row is NaN. `transport_map` extends the
/// map to new points. Throws `std::invalid_argument` if there is no plan or the sizes disagree.
template <RealNumber Real, Observations Points>
[[nodiscard]] matrix<Real> barycentric_map(const transport_result<Real>& transport,
                                           const Points& target_points) {
  const matrix<Real> targets =
      detail::read_points<Real>("barycentric_map", "targets", target_points);
  detail::check_plan("barycentric_map", transport);
  detail::check_size("barycentric_map", "targets", targets.rows(),
                     transport.target_potential.size());
  matrix<Real> images = matrix<Real>::Zero(transport.source_potential.size(), targets.cols());
  vector<Real> sent = vector<Real>::Zero(images.rows());
  for (const auto& entry : transport.plan) {
    images.row(entry.source) += entry.mass * targets.row(entry.target);
    sent[entry.source] += entry.mass;
  }
  images.array().colwise() /= sent.array();
  return images;
}

/// The law of (1 - t) X + t Y when (X, Y) follows the plan. For an optimal plan of order r it moves
/// from one cloud to the other at constant speed in W_r.
template <RealNumber Real>
[[nodiscard]] point_cloud<Real> displacement_interpolation(const point_cloud<Real>& from,
                                                           const point_cloud<Real>& to,
                                                           const transport_result<Real>& transport,
                                                           std::type_identity_t<Real> t) {
  constexpr std::string_view name = "displacement_interpolation";
  detail::check_same_dimension(name, from, to);
  detail::check_plan(name, transport);
  detail::check_size(name, "from", from.size(), transport.source_potential.size());
  detail::check_size(name, "to", to.size(), transport.target_potential.size());
  detail::check_between(name, "t", t, 0, 1);
  matrix<Real> points(std::ssize(transport.plan), from.dimension());
  vector<Real> weights(points.rows());
  for (index_t k = 0; k < points.rows(); ++k) {
    const auto& entry = transport.plan[k];
    points.row(k) = (1 - t) * from.points().row(entry.source) + t * to.points().row(entry.target);
    weights[k] = entry.mass;
  }
  return {points, weights};
}

}  // namespace monge
