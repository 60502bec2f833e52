// Szekely and Rizzo's energy distance and distance covariance, arranged so that they are cheap to
// evaluate for many permutations of the same points. Memory is O(n).
#pragma once

#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/dependence/sample.hpp>

#include <span>
#include <utility>
#include <vector>

namespace monge::detail {

/// For each point, the sum of its distances to all points. On the line they must be increasing.
template <class Real>
[[nodiscard]] vector<Real> distance_sums(const matrix<Real>& points, const progress_watch& watch) {
  const index_t n = points.rows();
  vector<Real> sums = vector<Real>::Zero(n);
  if (points.cols() == 1) {
    const Real total = points.sum();
    Real before = 0;
    for (index_t i = 0; i < n; ++i) {
      sums[i] = Real(2 * i - n) * points(i, 0) + total - 2 * before;
      before += points(i, 0);
    }
    return sums;
  }
  vector<Real> distances(n);
  for (index_t i = 1; i < n; ++i) {
    watch.poll();
    distances_before(points, i, distances);
    sums[i] += distances.head(i).sum();
    sums.head(i) += distances.head(i);
  }
  return sums;
}

/// m n / (m + n) times (2 mean |X - Y| - mean |X - X'| - mean |Y - Y'|), where the means take in
/// the diagonal, for splits of fixed points into X and Y. On the line they must be increasing.
template <class Real>
class energy_statistic {
 public:
  energy_statistic(matrix<Real> points, progress_watch watch)
      : watch_(std::move(watch)),
        points_(std::move(points)),
        sums_(distance_sums(points_, watch_)),
        total_(sums_.sum()) {}

  /// `members`, in increasing order, form one group, at best the smaller. Only the distances
  /// within it are computed: O(m^2), or O(m) on the line.
  [[nodiscard]] Real operator()(const std::vector<index_t>& members) const {
    const Real m(members.size());
    const Real n = Real(points_.rows()) - m;
    const Real within = distance_sums(take_rows(points_, members), watch_).sum();
    const Real across = take_rows(sums_, members).sum() - within;
    const Real others = total_ - within - 2 * across;
    return (2 * across - within * n / m - others * m / n) / (m + n);
  }

 private:
  progress_watch watch_;
  matrix<Real> points_;
  vector<Real> sums_;
  Real total_;
};

/// (1 / n) sum of A_ij B_ij, where A and B are the doubly centred distance matrices of x and y,
/// for pairings of fixed points. On the line they must be increasing.
template <class Real>
class distance_covariance_statistic {
 public:
  distance_covariance_statistic(matrix<Real> x, matrix<Real> y, progress_watch watch)
      : watch_(std::move(watch)),
        x_(std::move(x)),
        y_(std::move(y)),
        x_sums_(distance_sums(x_, watch_)),
        y_sums_(distance_sums(y_, watch_)) {}

  /// Pairing k joins x_i to the y numbered pairings[k][i]; they share the distances of x. Each
  /// costs O(n^2), or O(n log n) if both variables are on the line.
  void operator()(const std::vector<std::vector<index_t>>& pairings, std::span<Real> out) const {
    const Real n(x_.rows());
    const vector<Real> products = distance_products(pairings);
    for (index_t k = 0; k < products.size(); ++k) {
      const Real margins = x_sums_.dot(take_rows(y_sums_, pairings[k]));
      out[k] = (2 * products[k] - 2 * margins / n + x_sums_.sum() * y_sums_.sum() / (n * n)) / n;
    }
  }

 private:
  /// The sum over j < i of |x_i - x_j| |y_i - y_j|, for each pairing.
  [[nodiscard]] vector<Real> distance_products(
      const std::vector<std::vector<index_t>>& pairings) const {
    vector<Real> products = vector<Real>::Zero(std::ssize(pairings));
    if (x_.cols() == 1 && y_.cols() == 1) {
      for (index_t k = 0; k < products.size(); ++k) products[k] = products_on_line(pairings[k]);
      return products;
    }
    std::vector<matrix<Real>> paired;
    paired.reserve(pairings.size());
    for (const auto& pairing : pairings) paired.push_back(take_rows(y_, pairing));
    vector<Real> a(x_.rows());
    vector<Real> b(x_.rows());
    for (index_t i = 1; i < x_.rows(); ++i) {
      watch_.poll();
      distances_before(x_, i, a);
      for (index_t k = 0; k < products.size(); ++k) {
        distances_before(paired[k], i, b);
        products[k] += a.head(i).dot(b.head(i));
      }
    }
    return products;
  }

  /// The term is (x_i - x_j)(y_i - y_j), with its sign changed where y_j lies above y_i. So it
  /// needs the sums of 1, x, y and x y over the earlier points below y_i, which a Fenwick tree
  /// holds.
  [[nodiscard]] Real products_on_line(const std::vector<index_t>& pairing) const {
    watch_.poll();
    using moments = Eigen::Array<Real, 4, 1>;
    const index_t n = x_.rows();
    std::vector<moments> tree(n + 1, moments::Zero());
    moments earlier = moments::Zero();
    Real total = 0;
    for (index_t i = 0; i < n; ++i) {
      const Real x = x_(i, 0);
      const Real y = y_(pairing[i], 0);
      moments below = moments::Zero();
      for (index_t node = pairing[i]; node > 0; node -= node & -node) below += tree[node];
      total += ((2 * below - earlier) * moments(x * y, -y, -x, Real(1))).sum();
      const moments own(Real(1), x, y, x * y);
      for (index_t node = pairing[i] + 1; node <= n; node += node & -node) tree[node] += own;
      earlier += own;
    }
    return total;
  }

  progress_watch watch_;
  matrix<Real> x_;
  matrix<Real> y_;
  vector<Real> x_sums_;
  vector<Real> y_sums_;
};

}  // namespace monge::detail
