// Cutting a cloud of points into compact cells, as a k-d tree does.
#pragma once

#include <monge/core/types.hpp>

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace monge::detail {

/// Some rows of a matrix of points: a stretch of a list of their indices.
using point_cell = std::span<index_t>;

/// The least and the greatest of coordinate k in a cell.
template <class Real>
[[nodiscard]] std::pair<Real, Real> cell_extent(const matrix<Real>& points, point_cell members,
                                                index_t k) {
  Real low = points(members[0], k), high = low;
  for (const index_t i : members) {
    low = std::min(low, points(i, k));
    high = std::max(high, points(i, k));
  }
  return {low, high};
}

/// Cuts a cell of two or more points across the middle of its widest coordinate. Unlike a cut at
/// the median, that parts clusters and sheds outliers. Each part gets at least a thirty-second of
/// the points, which bounds the depth.
template <class Real>
[[nodiscard]] std::pair<point_cell, point_cell> split_cell(const matrix<Real>& points,
                                                           point_cell members) {
  Real widest = -1, middle = 0;
  const Real* along = points.data();
  for (index_t k = 0; k < points.cols(); ++k) {
    const auto [low, high] = cell_extent(points, members, k);
    if (high - low <= widest) continue;
    widest = high - low;
    middle = low / 2 + high / 2;
    along = &points(0, k);
  }
  std::size_t below = 0;
  for (index_t& i : members) {
    const bool is_below = along[i] < middle;
    std::swap(i, members[below]);
    below += is_below ? 1 : 0;
  }
  const std::size_t fewest = 1 + members.size() / 32;
  if (below < fewest || members.size() - below < fewest) {
    below = std::clamp(below, fewest, members.size() - fewest);
    std::nth_element(members.data(), members.data() + below, members.data() + members.size(),
                     [=](index_t a, index_t b) { return along[a] < along[b]; });
  }
  return {members.first(below), members.subspan(below)};
}

/// Calls `visit(cell)` for cells of at most `largest` points that hold each point once. Cells that
/// follow each other are mostly neighbours. O(d n log n).
template <class Real, class Visit>
void for_each_cell(const matrix<Real>& points, std::size_t largest, Visit visit) {
  std::vector<index_t> indices(points.rows());
  std::iota(indices.begin(), indices.end(), index_t{0});
  for (std::vector<point_cell> waiting{as_span(indices)}; !waiting.empty();) {
    const point_cell members = waiting.back();
    waiting.pop_back();
    if (members.size() <= largest) {
      visit(members);
    } else {
      const auto [first, second] = split_cell(points, members);
      waiting.insert(waiting.end(), {second, first});
    }
  }
}

}  // namespace monge::detail
