// Multivariate ranks and quantiles (Deb and Sen, 2019): the assignment of n points to n reference
// points that has the least total squared distance. It is the gradient of a convex function, as the
// ordinary distribution function is on the line.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/random.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/dependence/rank_transport.hpp>
#include <monge/dependence/reference_points.hpp>
#include <monge/dependence/sample.hpp>
#include <monge/transport/exact.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace monge {

/// Ranks have no status, so a call that is cancelled throws `cancelled_error`.
struct rank_options {
  std::uint64_t seed = 0;  ///< Tied points get distinct ranks, in an order drawn from this seed.
  progress_callback progress{};
};

namespace detail {

inline constexpr index_t max_ranked_points = 100'000;

}  // namespace detail

/// The ranks of a sample, with the rank and quantile functions that extend them to all of space.
/// On the line this costs a sort; otherwise one transport problem, in O(n) memory. Throws
/// std::invalid_argument for a value that is not finite, shapes that differ, or more than 100,000
/// points in two or more dimensions.
template <RealNumber Real = double>
class rank_map {
 public:
  template <Observations Points, Observations Reference>
  rank_map(const Points& points, const Reference& reference, const rank_options& options = {})
      : points_(detail::read_points<Real>(name, "points", points)),
        reference_(detail::read_points<Real>(name, "reference_points", reference)) {
    if (reference_.rows() != size() || reference_.cols() != dimension()) {
      detail::reject(name, "reference_points is ", reference_.rows(), " x ", reference_.cols(),
                     ", but points is ", size(), " x ", dimension());
    }
    if (dimension() > 1 && size() > detail::max_ranked_points) {
      detail::reject(name, "points has ", size(), " rows, above the limit of ",
                     detail::max_ranked_points, " in two or more dimensions");
    }
    // One fixed way of breaking ties would favour the same outcome in every data set of this size.
    std::uint64_t digest = 0;
    for (const Real& value : detail::as_span(points_)) {
      const auto bits = std::bit_cast<std::uint64_t>(static_cast<double>(value) + 0.0);
      digest = (std::rotl(digest, 29) ^ bits) * 0x9e3779b97f4a7c15;
    }
    random_engine rng(options.seed, digest);
    reference_of_.resize(size());
    dimension() == 1 ? assign_by_sorting(rng) : assign_by_transport(rng, options.progress);
  }

  /// Against `reference_points(n, d)`.
  template <Observations Points>
  explicit rank_map(const Points& points, const rank_options& options = {})
      : rank_map(points, default_reference(detail::read_points<Real>(name, "points", points)),
                 options) {}

  [[nodiscard]] index_t size() const { return points_.rows(); }
  [[nodiscard]] index_t dimension() const { return points_.cols(); }

  /// For each point, the number of its reference point: a permutation.
  [[nodiscard]] const std::vector<index_t>& assignment() const { return reference_of_; }

  /// Row i is the rank of point i.
  [[nodiscard]] matrix<Real> ranks() const { return detail::take_rows(reference_, reference_of_); }

  /// Row j is the quantile at reference point j: the point that has this rank.
  [[nodiscard]] matrix<Real> quantiles() const { return detail::take_rows(points_, point_of()); }

  /// The ranks of any points, each a reference point. O(n d) a point, or O(log n) on the line,
  /// where this is the empirical distribution function, but never below the least reference point.
  template <Observations Points>
  [[nodiscard]] matrix<Real> ranks(const Points& points) const {
    const matrix<Real> queries = read_queries("points", points);
    if (dimension() > 1) {
      return detail::take_rows(
          reference_, gradient(queries, points_, reference_, reference_of_, reference_potential_));
    }
    std::vector<index_t> found;
    for (const Real& x : queries.col(0)) {
      const auto next = std::partition_point(order_.begin() + 1, order_.end(),
                                             [&](index_t i) { return points_(i, 0) <= x; });
      found.push_back(reference_of_[*(next - 1)]);
    }
    return detail::take_rows(reference_, found);
  }

  /// The quantiles at any levels, each a point of the sample. The cost is that of `ranks`.
  template <Observations Levels>
  [[nodiscard]] matrix<Real> quantiles(const Levels& levels) const {
    const matrix<Real> queries = read_queries("levels", levels);
    if (dimension() > 1) {
      return detail::take_rows(
          points_, gradient(queries, reference_, points_, point_of(), point_potential_));
    }
    std::vector<index_t> found;
    for (const Real& level : queries.col(0)) {
      found.push_back(*std::partition_point(order_.begin(), order_.end() - 1, [&](index_t i) {
        return reference_(reference_of_[i], 0) < level;
      }));
    }
    return detail::take_rows(points_, found);
  }

 private:
  static constexpr std::string_view name = "multivariate_ranks";

  static matrix<Real> default_reference(const matrix<Real>& points) {
    return reference_points<Real>(points.rows(), points.cols());
  }

  /// The inverse of the assignment.
  [[nodiscard]] std::vector<index_t> point_of() const {
    std::vector<index_t> inverse(size());
    for (index_t i = 0; i < size(); ++i) inverse[reference_of_[i]] = i;
    return inverse;
  }

  void assign_by_sorting(random_engine& rng) {
    order_ = sorted_order(std::span(points_.data(), size()));
    const matrix<Real> sorted = detail::take_rows(points_, order_);
    for (index_t first = 0, last = 1; first < size(); first = last++) {
      while (last < size() && sorted(last, 0) == sorted(first, 0)) ++last;
      std::span tied(order_.begin() + first, order_.begin() + last);
      shuffle(rng, tied);
    }
    const std::vector<index_t> by_level = sorted_order(std::span(reference_.data(), size()));
    for (index_t k = 0; k < size(); ++k) reference_of_[order_[k]] = by_level[k];
  }

  /// Tied points become one atom, whose ranks are then dealt to them at random. Masses are whole
  /// numbers, so the optimal plan splits no reference point.
  void assign_by_transport(random_engine& rng, const progress_callback& progress) {
    const detail::distinct_rows<Real> atoms(points_);
    const matrix<Real> x = detail::standardizer<Real>(points_)(atoms.points);
    const matrix<Real> h = detail::standardizer<Real>(reference_)(reference_);
    const detail::rank_cost<Real> cost{x, h};
    const auto result =
        exact_transport(atoms.counts, uniform_masses<Real>(size()), cost, {.progress = progress});
    if (result.status == solver_status::cancelled) throw cancelled_error();

    std::vector<std::vector<index_t>> ranks_of_atom(atoms.size());
    for (const auto& entry : result.plan) ranks_of_atom[entry.source].push_back(entry.target);
    for (const index_t i : detail::random_order(rng, size())) {
      reference_of_[i] = ranks_of_atom[atoms.label[i]].back();
      ranks_of_atom[atoms.label[i]].pop_back();
    }
    reference_potential_ = cost.height - result.target_potential;
    point_potential_ = -detail::take_rows(result.source_potential, atoms.label);
  }

  /// For each query z, the row of `to` that maximises <z, to_j> - potential_j, in standard units:
  /// a subgradient of a convex function. At a row of `from` there can be several, and its partner
  /// is the one returned.
  [[nodiscard]] static std::vector<index_t> gradient(const matrix<Real>& queries,
                                                     const matrix<Real>& from,
                                                     const matrix<Real>& to,
                                                     const std::vector<index_t>& partner,
                                                     const vector<Real>& potential) {
    const matrix<Real> z = detail::standardizer<Real>(from)(queries);
    const matrix<Real> slopes = detail::standardizer<Real>(to)(to);
    std::vector<index_t> found(queries.rows());
    vector<Real> values;
    for (index_t q = 0; q < queries.rows(); ++q) {
      index_t same = 0;
      while (same < from.rows() && from.row(same) != queries.row(q)) ++same;
      if (same < from.rows()) {
        found[q] = partner[same];
        continue;
      }
      values = slopes * z.row(q).transpose() - potential;
      values.maxCoeff(&found[q]);
    }
    return found;
  }

  template <class Queries>
  [[nodiscard]] matrix<Real> read_queries(std::string_view argument, const Queries& queries) const {
    if (std::size(queries) == 0) return matrix<Real>(0, dimension());
    matrix<Real> rows = detail::read_points<Real>(name, argument, queries);
    if (rows.cols() != dimension()) {
      detail::reject(name, argument, " has ", rows.cols(), " columns, but the sample has ",
                     dimension());
    }
    return rows;
  }

  matrix<Real> points_;
  matrix<Real> reference_;
  std::vector<index_t> reference_of_;
  std::vector<index_t> order_;  ///< On the line: the points by increasing rank.
  /// In space: <x_i, h_j> <= point_potential_[i] + reference_potential_[j] in standard units.
  vector<Real> point_potential_;
  vector<Real> reference_potential_;
};

template <Observations Points, class... Rest>
rank_map(const Points&, const Rest&...) -> rank_map<detail::sample_scalar_t<Points>>;

/// Row i of the result is the row of `reference` that is assigned to row i of `points`. The cost
/// and the errors are those of `rank_map`.
template <Observations Points, Observations Reference>
[[nodiscard]] matrix<detail::sample_scalar_t<Points>> multivariate_ranks(
    const Points& points, const Reference& reference, const rank_options& options = {}) {
  return rank_map<detail::sample_scalar_t<Points>>(points, reference, options).ranks();
}

/// The same against `reference_points(n, d)`.
template <Observations Points>
[[nodiscard]] matrix<detail::sample_scalar_t<Points>> multivariate_ranks(
    const Points& points, const rank_options& options = {}) {
  return rank_map<detail::sample_scalar_t<Points>>(points, options).ranks();
}

}  // namespace monge
