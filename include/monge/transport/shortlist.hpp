// The few arcs of each row that are likely to enter the basis.
#pragma once

#include <monge/transport/row_scan.hpp>
#include <monge/transport/spanning_tree.hpp>

#include <algorithm>
#include <numeric>
#include <vector>

namespace monge::detail {

/// A stride near the golden section that visits all of 0 to count - 1. Neighbours in sorted data or
/// in an image then come far apart, which saves many pivots.
[[nodiscard]] inline int scattering_stride(int count) {
  int stride = static_cast<int>(0.381966 * count) + 1;
  while (std::gcd(stride, count) != 1) ++stride;
  return stride;
}

[[nodiscard]] inline int scattered_next(int at, int stride, int count) {
  return at + stride - (at + stride < count ? 0 : count);
}

template <RealNumber Real>
class shortlist {
 public:
  void clear() {
    rows_.clear();
    size_ = 0;
    scattered_ = false;
  }

  /// Lists the winners of a row's scan up to `limit`, if there are at least `fewest`. A single one
  /// is usually the row's present arc.
  template <class Scan>
  void add(int row, const Scan& scan, const Real& limit, int fewest = 2) {
    if (arcs_.size() < size_ + Scan::max_lanes) arcs_.resize(2 * size_ + Scan::max_lanes);
    std::size_t end = size_;
    for (int lane = 0; lane < scan.lanes(); ++lane) {
      arcs_[end].column = lane;
      end += scan.value(lane) <= limit ? 1 : 0;
    }
    if (end < size_ + fewest) return;
    for (std::size_t k = size_; k < end; ++k) {
      const int lane = arcs_[k].column;
      arcs_[k] = {scan.cost(lane), scan.column(lane)};
    }
    rows_.push_back({row, static_cast<int>(end - size_), size_});
    size_ = end;
  }

  /// Adds what another list holds for the chosen rows.
  void add(const shortlist& other, const std::vector<bool>& chosen) {
    arcs_.resize(size_);
    for (const listed_row& row : other.rows_) {
      if (!chosen[row.index]) continue;
      rows_.push_back({row.index, row.count, arcs_.size()});
      arcs_.insert(arcs_.end(), &other.arcs_[row.first], &other.arcs_[row.first] + row.count);
    }
    size_ = arcs_.size();
  }

  /// Lists one arc.
  void add(int row, int column, const Real& cost) {
    if (arcs_.size() == size_) arcs_.resize(2 * size_ + 1);
    arcs_[size_] = {cost, column};
    rows_.push_back({row, 1, size_++});
  }

  /// Lays the list out in the order of a sweep, which then reads memory in sequence.
  void scatter() {
    const auto count = static_cast<int>(rows_.size()), stride = scattering_stride(count);
    std::vector<arc> arcs;
    std::vector<listed_row> rows;
    arcs.reserve(size_);
    rows.reserve(count);
    for (int left = count, k = 0; left-- > 0; k = scattered_next(k, stride, count)) {
      rows.push_back({rows_[k].index, rows_[k].count, arcs.size()});
      arcs.insert(arcs.end(), &arcs_[rows_[k].first], &arcs_[rows_[k].first] + rows_[k].count);
    }
    arcs_.swap(arcs);
    rows_.swap(rows);
    scattered_ = true;
  }

  /// Passes once over the list, and calls `enter(row, column, cost)` for the most profitable arc of
  /// every `block` arcs or so. Returns the number of calls.
  template <class Enter>
  int sweep(const spanning_tree<Real>& tree, int block, Enter enter) const {
    const Real* const prices = tree.prices();
    const auto value = [=](const arc& a) -> Real { return a.cost - prices[a.column]; };
    const auto count = static_cast<int>(rows_.size()),
               stride = scattered_ ? 1 : scattering_stride(count);
    int entered = 0, seen = 0, best_row = 0;
    Real best = 0;
    for (int left = count, k = 0; left-- > 0; k = scattered_next(k, stride, count)) {
      const arc *front = &arcs_[rows_[k].first], *back = front + rows_[k].count - 1;
      Real first = infinity<Real>(), second = first;
      for (; front <= back; ++front, --back) {
        first = std::min(first, value(*front));
        second = std::min(second, value(*back));
      }
      keep_least<Real>(best, best_row, std::min(first, second) - tree.threshold(rows_[k].index), k);
      seen += rows_[k].count;
      if ((seen < block && left > 0) || !(best < 0)) continue;

      const arc* const arcs = &arcs_[rows_[best_row].first];
      Real least = infinity<Real>();
      int chosen = 0;
      for (int a = 0; a < rows_[best_row].count; ++a) keep_least(least, chosen, value(arcs[a]), a);
      enter(rows_[best_row].index, arcs[chosen].column, arcs[chosen].cost);
      ++entered;
      seen = 0;
      best = 0;
    }
    return entered;
  }

 private:
  struct arc {
    Real cost;
    int column;
  };

  struct listed_row {
    int index, count;
    std::size_t first;
  };

  std::vector<arc> arcs_;
  std::vector<listed_row> rows_;
  std::size_t size_ = 0;
  bool scattered_ = false;
};

}  // namespace monge::detail
