// The kernel exp(-C / epsilon), applied in logarithms. Between two grids the squared distance is a
// sum over the axes, so the kernel is a product of small ones and is applied one axis at a time.
#pragma once

#include <monge/transport/cost_blocks.hpp>
#include <monge/transport/log_sum.hpp>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

namespace monge::detail {

/// Where points lie in a table that has one direction for each axis, the first running fastest.
struct grid_cells {
  std::vector<index_t> of_point{};
  index_t count = 1;
};

/// The map h -> log sum_i exp(h_i - C_ij / epsilon), for each column h.
template <RealNumber Real>
class log_kernel {
 public:
  /// For any cost, from the matrix -C / epsilon.
  explicit log_kernel(matrix<Real> exponents) { axes_.emplace_back(std::move(exponents)); }

  /// For a cost between grids, from the same matrix for each of their axes.
  log_kernel(std::vector<log_product<Real>> axes, grid_cells from, grid_cells to)
      : axes_(std::move(axes)), from_(std::move(from)), to_(std::move(to)) {}

  [[nodiscard]] matrix<Real> operator()(const matrix<Real>& logarithms) const {
    if (from_.of_point.empty()) return axes_[0](logarithms);
    matrix<Real> result(std::ssize(to_.of_point), logarithms.cols()), table;
    for (index_t k = 0; k < result.cols(); ++k) {
      table.setConstant(from_.count, 1, -infinity<Real>());
      table.col(0)(as_span(from_.of_point)) = logarithms.col(k);
      // Transposing makes the next axis the fastest, and the last time restores the order.
      for (const log_product<Real>& axis : axes_) {
        table.resize(axis.inputs(), table.size() / axis.inputs());
        const matrix<Real> summed = axis(table);
        table.resize(summed.cols(), summed.rows());
        copy_block<Real>(summed.transpose(), table);
      }
      table.resize(to_.count, 1);
      result.col(k) = table.col(0)(as_span(to_.of_point));
    }
    return result;
  }

 private:
  std::vector<log_product<Real>> axes_;
  grid_cells from_, to_;
};

/// Points that fill a good part of a grid, in any order and at most one to a cell. The steps along
/// an axis need not be even.
template <class Real>
struct point_grid {
  /// The separable kernel works on every cell, so it needs a point in one of this many.
  static constexpr index_t most_cells_per_point = 8;

  [[nodiscard]] static std::optional<point_grid> find(const matrix<Real>& points) {
    point_grid grid{{}, {std::vector<index_t>(points.rows(), 0), 1}};
    for (index_t k = 0; k < points.cols(); ++k) {
      vector<Real> axis = points.col(k);
      std::sort(axis.begin(), axis.end());
      axis.conservativeResize(std::unique(axis.begin(), axis.end()) - axis.begin());
      if (grid.cells.count * axis.size() > most_cells_per_point * points.rows()) return {};
      for (index_t i = 0; i < points.rows(); ++i) {
        const index_t step =
            std::lower_bound(axis.begin(), axis.end(), points(i, k)) - axis.begin();
        grid.cells.of_point[i] += grid.cells.count * step;
      }
      grid.cells.count *= axis.size();
      grid.axes.push_back(std::move(axis));
    }
    std::vector<bool> taken(grid.cells.count);
    for (const index_t cell : grid.cells.of_point) {
      if (taken[cell]) return {};
      taken[cell] = true;
    }
    return grid;
  }

  std::vector<vector<Real>> axes;
  grid_cells cells;
};

/// The squared distance between two grids.
template <class Real>
class grid_pair {
 public:
  /// Nothing, unless the points lie on grids and the separable kernel saves work.
  [[nodiscard]] static std::optional<grid_pair> find(const cloud_geometry<Real>& clouds) {
    // Below 16 x 16 points, the dense kernel is as quick.
    const index_t n = clouds.x.rows(), m = clouds.y.rows();
    if (clouds.order != 2 || clouds.x.cols() < 2 || std::min(n, m) < 256) return {};
    std::optional<point_grid<Real>> x = point_grid<Real>::find(clouds.x);
    std::optional<point_grid<Real>> y = x ? point_grid<Real>::find(clouds.y) : x;
    if (!y) return {};
    // Long, thin grids would need large tables: for one axis, or between two of them.
    double entries = 0, cells = 1;
    for (std::size_t k = 0; k < x->axes.size(); ++k) {
      entries += double(x->axes[k].size()) * double(y->axes[k].size());
      cells *= double(std::max(x->axes[k].size(), y->axes[k].size()));
    }
    if (entries + cells > std::min(double(n) * double(m), double(max_dense_entries)) / 16)
      return {};

    grid_pair pair{{}, std::move(x->cells), std::move(y->cells)};
    for (std::size_t k = 0; k < x->axes.size(); ++k) {
      const vector<Real>&from = x->axes[k], &to = y->axes[k];
      matrix<Real> steps = from.replicate(1, to.size()).rowwise() - to.transpose();
      pair.costs_.push_back((clouds.scale * steps).cwiseAbs2());
    }
    if (!is_finite(pair.largest_cost())) return {};
    return pair;
  }

  [[nodiscard]] Real largest_cost() const {
    Real largest = 0;
    for (const matrix<Real>& cost : costs_) largest += cost.maxCoeff();
    return largest;
  }

  /// Sums over the sources. With `weighted_axis`, each term is multiplied by that axis's cost.
  [[nodiscard]] log_kernel<Real> to_targets(const Real& regularization,
                                            index_t weighted_axis = -1) const {
    std::vector<log_product<Real>> axes;
    for (index_t k = 0; k < std::ssize(costs_); ++k) {
      matrix<Real> exponents = costs_[k] / -regularization;
      if (k == weighted_axis) exponents.array() += costs_[k].array().log();
      axes.emplace_back(std::move(exponents));
    }
    return {std::move(axes), sources_, targets_};
  }

  /// Sums over the targets.
  [[nodiscard]] log_kernel<Real> to_sources(const Real& regularization) const {
    grid_pair reversed{costs_, targets_, sources_};
    for (matrix<Real>& cost : reversed.costs_) cost.transposeInPlace();
    return reversed.to_targets(regularization);
  }

  /// <P, C> for P_ij = exp(log_u_i - C_ij / epsilon + log_v_j).
  [[nodiscard]] Real transport_cost(const array<Real>& log_u, const array<Real>& log_v,
                                    const Real& regularization) const {
    Real total = 0;
    for (index_t k = 0; k < std::ssize(costs_); ++k) {
      total += (to_targets(regularization, k)(log_u).col(0).array() + log_v).exp().sum();
    }
    return total;
  }

 private:
  grid_pair(std::vector<matrix<Real>> costs, grid_cells sources, grid_cells targets)
      : costs_(std::move(costs)), sources_(std::move(sources)), targets_(std::move(targets)) {}

  std::vector<matrix<Real>> costs_;  ///< Along each axis, with a row for each step of the sources.
  grid_cells sources_, targets_;
};

/// Whether a cost tells the points that it joins, as `power_cost` does.
template <class Cost, class Real>
concept GeometricCost = requires(const Cost& cost) {
  cost.template geometry<Real>(false);
};

template <class Real, TransportCost Cost>
[[nodiscard]] std::optional<grid_pair<Real>> find_grids(const Cost& cost) {
  if constexpr (GeometricCost<Cost, Real>) {
    return grid_pair<Real>::find(cost.template geometry<Real>(false));
  } else {
    return {};
  }
}

}  // namespace monge::detail
