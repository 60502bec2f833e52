// The cells of [0, 1] on which a basis is polynomial. On a cell where it has degree d, every
// product G_j G_k has degree 2d, so 2d + 1 Chebyshev moments of the data determine the loss
// exactly.
#pragma once

#include <monge/basis/concepts.hpp>
#include <monge/basis/map_space.hpp>
#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace monge::detail {

template <class Real>
class polynomial_mesh {
 public:
  template <MonotoneBasis Basis>
  explicit polynomial_mesh(const map_space<Basis>& space) {
    if constexpr (PolynomialBasis<Basis>) {
      const std::vector<scalar_t<Basis>> knots = space.basis().knots();
      edges_.setZero(std::ssize(knots) + 2);
      for (index_t i = 0; i < std::ssize(knots); ++i) {
        if (!(knots[i] > edges_[i] && knots[i] < 1)) {
          reject("loss_summary", "the knots of basis must rise inside (0, 1), but one is ",
                 knots[i]);
        }
        edges_[i + 1] = knots[i];
      }
      edges_[cells()] = 1;
      // Moments beyond the basis's own degree are what shows where it misfits.
      set_degree(
          std::max<index_t>({6, 40 / cells(), static_cast<index_t>(space.basis().degree())}));
      sees_beyond_basis_ = degree_ >= 2 * static_cast<index_t>(space.basis().degree());
    } else {
      set_degree(12);
      std::vector<Real> edges{Real(0)};
      subdivide(space, {0, 1}, edges);
      edges_ = to_vector<Real>(edges);
    }
    points_.resize(cells() * orders());
    for (index_t i = 0; i < points_.size(); ++i) {
      points_[i] = cell(i / orders()).from_unit(nodes_[i % orders()]);
    }
    design_ = space.unit_design(points_);
    check_all_finite("loss_summary", "the values of basis", design_);
  }

  [[nodiscard]] index_t degree() const { return degree_; }
  [[nodiscard]] index_t orders() const { return 2 * degree_ + 1; }  ///< And nodes, in a cell.
  [[nodiscard]] index_t cells() const { return edges_.size() - 1; }
  [[nodiscard]] interval<Real> cell(index_t i) const {
    return {edges_.data()[i], edges_.data()[i + 1]};
  }

  /// Whether the moments go on to twice the degree of the basis.
  [[nodiscard]] bool sees_beyond_basis() const { return sees_beyond_basis_; }

  [[nodiscard]] index_t cell_of(const Real& x) const {
    const Real* const knots = edges_.data() + 1;
    return std::upper_bound(knots, knots + cells() - 1, x) - knots;
  }

  /// Every cell's Chebyshev nodes, and the basis at them, one node a row.
  [[nodiscard]] const vector<Real>& nodes() const { return points_; }
  [[nodiscard]] const matrix<Real>& design() const { return design_; }

  /// Turns moments into the masses on the nodes that have the same moments. Each column holds the
  /// leading moments of one measure, cell after cell. The masses may be negative.
  [[nodiscard]] matrix<Real> node_masses(const matrix<Real>& moments) const {
    return in_each_cell(transform_.topRows(moments.rows() / cells()).transpose(), moments);
  }

  /// Blurs masses on the nodes by Jackson's kernel of degree d, the narrowest that is never
  /// negative. A ratio of two blurred measures is therefore a local average.
  [[nodiscard]] matrix<Real> blurred(const matrix<Real>& masses) const {
    const double step = std::numbers::pi / double(degree_ + 2);
    vector<Real> damping(degree_ + 1);
    for (index_t j = 0; j <= degree_; ++j) {
      const double angle = step * double(j);
      const double jackson =
          (double(degree_ + 2 - j) * std::cos(angle) + std::sin(angle) / std::tan(step)) /
          double(degree_ + 2);
      damping[j] = Real(jackson) * Real(orders()) / Real(j == 0 ? 1 : 2);
    }
    return node_masses(
        in_each_cell(damping.asDiagonal() * transform_.topRows(degree_ + 1), masses));
  }

 private:
  /// Applies a matrix to each cell's part of each column.
  [[nodiscard, gnu::noinline]] matrix<Real> in_each_cell(const matrix<Real>& transform,
                                                         matrix<Real> parts) const {
    const index_t columns = parts.cols();
    parts.resize(transform.cols(), cells() * columns);  // The same storage, read differently.
    matrix<Real> result = product(transform, parts);
    result.resize(cells() * transform.rows(), columns);
    return result;
  }

  /// Discrete orthogonality at the N roots t_i of T_N: mass_i = (m_0 + 2 sum m_j T_j(t_i)) / N.
  void set_degree(index_t degree) {
    using std::acos, std::cos;
    degree_ = degree;
    const index_t n = orders();
    const Real step = acos(Real(0)) / Real(n);
    std::vector<Real> cosines(4 * n);
    for (index_t i = 0; i < 4 * n; ++i) cosines[i] = cos(step * Real(i));
    nodes_.resize(n);
    transform_.resize(n, n);
    for (index_t i = 0; i < n; ++i) {
      nodes_[i] = (1 + cosines[2 * i + 1]) / 2;
      for (index_t j = 0; j < n; ++j) {
        transform_(j, i) = Real(j == 0 ? 1 : 2) / Real(n) * cosines[(2 * i + 1) * j % (4 * n)];
      }
    }
  }

  /// Halves a cell until the Chebyshev series of every function on it ends, to 1e-11, at our degree
  /// and that series also meets the function at both ends of the cell.
  template <class Space>
  void subdivide(const Space& space, const interval<Real>& range, std::vector<Real>& edges) const {
    const Real tolerance = std::max<Real>(1e-11, 32 * epsilon<scalar_t<Space>>());
    vector<Real> points = nodes_;
    for (Real& point : points) point = range.from_unit(point);
    const matrix<Real> values = space.unit_design(points);
    check_all_finite("loss_summary", "the values of basis", values);
    const matrix<Real> series = product(transform_, values);
    vector<Real> left = space.functions(range.lower);
    vector<Real> right = space.functions(range.upper);
    for (index_t j = 0; j <= degree_; ++j) {
      left -= Real(j % 2 == 0 ? 1 : -1) * series.row(j).transpose();
      right -= series.row(j).transpose();
    }
    const Real error = std::max({series.bottomRows(degree_).cwiseAbs().maxCoeff(),
                                 left.cwiseAbs().maxCoeff(), right.cwiseAbs().maxCoeff()});
    if (error <= tolerance || range.width() < 1e-12) {
      edges.push_back(range.upper);
      if (edges.size() > 4097) {
        reject("loss_summary", "basis is too rough to interpolate; give it degree() and knots()");
      }
      return;
    }
    const Real middle = (range.lower + range.upper) / 2;
    subdivide(space, {range.lower, middle}, edges);
    subdivide(space, {middle, range.upper}, edges);
  }

  index_t degree_ = 0;
  bool sees_beyond_basis_ = true;
  vector<Real> edges_;
  vector<Real> nodes_;      ///< On [0, 1].
  matrix<Real> transform_;  ///< From values at the nodes to Chebyshev coefficients.
  vector<Real> points_;
  matrix<Real> design_;
};

}  // namespace monge::detail
