// The least values of |x - y_j|^order - price_j over a cloud of points y_j, without visiting most.
#pragma once

#include <monge/core/cancellation.hpp>
#include <monge/core/points.hpp>
#include <monge/transport/cells.hpp>
#include <monge/transport/cost.hpp>
#include <monge/transport/lanes.hpp>
#include <monge/transport/plan.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

namespace monge::detail {

/// What a search found, in the terms of `row_scan`: the best point seen in each of several lanes.
/// They include the best of all, and most of the next few.
template <RealNumber Real>
struct cloud_scan {
  static constexpr int max_lanes = 16;
  using lane_array = Eigen::Array<Real, max_lanes, 1>;

  [[nodiscard]] static int lanes() { return max_lanes; }
  [[nodiscard]] const Real& value(int lane) const { return values[lane]; }
  [[nodiscard]] const Real& cost(int lane) const { return costs[lane]; }
  [[nodiscard]] int column(int lane) const {
    return static_cast<int>(sequence[static_cast<index_t>(offsets[lane]) + lane]);
  }
  [[nodiscard]] int best_lane() const { return lane_of(values, minimum); }
  [[nodiscard]] int best_column() const { return column(best_lane()); }

  const index_t* sequence = nullptr;
  lane_array values = lane_array::Constant(infinity<Real>());
  lane_array costs = lane_array::Zero(), offsets = lane_array::Zero();
  Real minimum = infinity<Real>();
  Real limit = infinity<Real>();  ///< Cells with nothing below this were left out.
  int leaves = 0;                 ///< How many were read.
};

/// A tree of boxes around the points, for an order of at least 1.
///
/// In a box of centre c and half-widths r, write y = c + t. The cost is convex in y, so it is at
/// least cost(x, c) + G.t + q(t), for its gradient G at c, where q(t) is |t|^2 at order 2 and
/// otherwise 0. Each box keeps a plane h + g.t that lies below q(t) - price at all its points. Then
///
///     cost - price >= cost(x, c) + h - sum_k r_k |G_k + g_k|.
///
/// Near the optimum the slopes cancel, so the bound is as tight for mass that moves far as for mass
/// that stays. Any plane keeps it valid; a well fitted one makes it quick.
template <RealNumber Real>
class cloud_search {
 public:
  /// Differences of coordinates are multiplied by `scale`. O(d m log m).
  cloud_search(const matrix<Real>& points, const Real& order, const Real& scale)
      : order_(order), scale_(scale), sequence_(points.rows()), leaf_of_(points.rows()) {
    std::iota(sequence_.begin(), sequence_.end(), index_t{0});
    add_family(points, as_span(sequence_), none);
    sorted_ = take_rows(points, sequence_);
    slots_ = take_rows(points, in_slot_);
    slot_prices_.setConstant(slots_.rows(), -infinity<Real>());
    for (matrix<Real>* part : {&centers_, &radii_, &slopes_})
      part->setZero(std::ssize(boxes_), points.cols());
    heights_.setConstant(std::ssize(boxes_), infinity<Real>());
    for (index_t b = 0; b < std::ssize(boxes_); ++b) {
      for (index_t k = 0; k < points.cols() && boxes_[b].count > 0; ++k) {
        const auto [low, high] =
            cell_extent(points, as_span(sequence_).subspan(boxes_[b].first, boxes_[b].count), k);
        const Real center = centers_(b, k) = low / 2 + high / 2;
        radii_(b, k) = std::max(high - center, center - low) * scale * (1 + slack());
      }
    }
  }

  /// Takes a finite price for each point, and fits the planes. Call it before `scan`. O(d m log m).
  void set_prices(const Real* prices) {
    vector<Real> sorted_prices(sorted_.rows());
    for (index_t k = 0; k < sorted_.rows(); ++k) sorted_prices[k] = prices[sequence_[k]];
    matrix<Real> work(sorted_.rows(), sorted_.cols() + 2);
    for (index_t b = 0; b < std::ssize(boxes_); ++b) {
      const box& at = boxes_[b];
      if (at.count == 0) continue;
      if (at.parent != none) {
        slopes_.row(b) = slopes_.row(at.parent) +
                         2 * curvature() * scale_ * (centers_.row(at.parent) - centers_.row(b));
      }
      fit_plane(b, sorted_prices, work);
      for (int k = at.first; at.count <= leaf_size && k < at.first + at.count; ++k) {
        slot_prices_[at.inside + k % leaf_size] = sorted_prices[k];
      }
    }
  }

  /// Searches from row i of `from`, outwards from the point `hint`, which only affects the time.
  /// With a `reach` of 0 just the best point is sought; with 1, also those that are as good as the
  /// lanes' winners are on average.
  template <int Width = native_width>
  [[nodiscard]] cloud_scan<Real> scan(const matrix<Real>& from, index_t i, int hint,
                                      const Real& reach = 0) const {
    cloud_scan<Real> found{in_slot_.data()};
    const query x{from, i, reach};
    enter<Width>(x, leaf_of_[hint], found);
    for (int b = leaf_of_[hint]; b != none; b = boxes_[b].parent) {
      search_family<Width>(x, b - b % branches, 1U << b % branches, found);
    }
    return found;
  }

  /// Seeks the best point only if its value is below `ceiling`, which is quick to rule out.
  template <int Width = native_width>
  [[nodiscard]] cloud_scan<Real> scan_below(const matrix<Real>& from, index_t i,
                                            const Real& ceiling) const {
    cloud_scan<Real> found{in_slot_.data()};
    found.limit = ceiling;
    search_family<Width>({from, i, 0}, 0, 0, found);
    return found;
  }

  /// A hint for a search that has no better one: a point of the leaf that looks best from above.
  [[nodiscard]] int hint_for(const matrix<Real>& from, index_t i) const {
    for (int family = 0;;) {
      const box_array least = bounds({from, i, 0}, family);
      int lane = 0;
      for (int k = 1; k < branches; ++k) lane = least[k] < least[lane] ? k : lane;
      const box& best = boxes_[family + lane];
      if (best.count <= leaf_size) return static_cast<int>(sequence_[best.first]);
      family = best.inside;
    }
  }

 private:
  static constexpr int leaf_size = cloud_scan<Real>::max_lanes, branches = 8, none = -1;
  using box_array = Eigen::Array<Real, branches, 1>;

  /// Boxes come in families of `branches`, some of which may be empty.
  struct box {
    int first = 0, count = 0;  ///< Its stretch of `sequence_`.
    int parent = none;
    int inside = none;  ///< The first box of the family within it, or a leaf's first slot.
  };

  struct query {
    const matrix<Real>& from;
    index_t row;
    Real reach;
  };

  /// Each term of a bound gives way by this share, which covers its rounding.
  [[nodiscard]] static Real slack() { return 8 * epsilon<Real>(); }

  [[nodiscard]] Real curvature() const { return order_ == 2 ? 1 : 0; }

  /// Divides a cell among a new family, always cutting the fullest part, and returns its first box.
  int add_family(const matrix<Real>& points, point_cell members, int parent) {
    std::array<point_cell, branches> parts{members};
    for (int made = 1; made < branches; ++made) {
      point_cell& fullest =
          *std::max_element(parts.begin(), parts.end(),
                            [](point_cell a, point_cell b) { return a.size() < b.size(); });
      if (fullest.size() <= leaf_size) break;
      std::tie(fullest, parts[made]) = split_cell(points, fullest);
    }
    const auto family = static_cast<int>(boxes_.size());
    boxes_.resize(boxes_.size() + branches);
    for (int b = 0; b < branches && !parts[b].empty(); ++b) {
      const auto first = static_cast<int>(parts[b].data() - sequence_.data());
      const auto count = static_cast<int>(parts[b].size());
      const int inside = count > leaf_size ? add_family(points, parts[b], family + b)
                                           : add_leaf(family + b, first, count);
      boxes_[family + b] = {first, count, parent, inside};
    }
    return family;
  }

  /// Leaves begin in different lanes, so that all lanes are used alike. Spare slots keep a price
  /// that no one can afford.
  int add_leaf(int b, int first, int count) {
    const auto slot = static_cast<int>(in_slot_.size());
    in_slot_.resize(in_slot_.size() + leaf_size, sequence_[first]);
    for (int k = first; k < first + count; ++k) {
      in_slot_[slot + k % leaf_size] = sequence_[k];
      leaf_of_[sequence_[k]] = b;
    }
    return slot;
  }

  /// Improves the box's slopes by least squares, a coordinate at a time, and then lowers the plane
  /// until no point is below it.
  void fit_plane(index_t b, const vector<Real>& prices, matrix<Real>& work) {
    using std::abs;
    const index_t first = boxes_[b].first, count = boxes_[b].count, d = sorted_.cols();
    const auto column = [&](index_t k) { return array<Real>::Map(&work(0, k), count); };
    auto gaps = column(d), centered = column(d + 1);
    gaps = -prices.segment(first, count).array();
    Real size = gaps.abs().maxCoeff();
    for (index_t k = 0; k < d; ++k) {
      column(k) = (sorted_.col(k).segment(first, count).array() - centers_(b, k)) * scale_;
      gaps += column(k) * (curvature() * column(k) - slopes_(b, k));
    }
    for (index_t step = 0; step < 2 * d; ++step) {
      const index_t k = step % d;
      centered = column(k) - column(k).mean();
      const Real change = (centered * (gaps - gaps[0])).sum() / centered.square().sum();
      if (is_finite(change)) {
        slopes_(b, k) += change;
        gaps -= change * column(k);
        size += abs(change) * radii_(b, k);
      }
    }
    size += slopes_.row(b).cwiseAbs().dot(radii_.row(b));
    heights_[b] = gaps.minCoeff() - slack() * size;
  }

  /// The lower bounds of `branches` boxes from `first` on.
  [[nodiscard]] box_array bounds(const query& x, index_t first) const {
    const auto offset = [&](index_t k) -> box_array {
      return (box_array::Map(&centers_(first, k)) - x.from(x.row, k)) * scale_;
    };
    box_array cost = box_array::Zero(), steepness = box_array::Constant(2);
    for (index_t k = 0; k < sorted_.cols(); ++k) cost += offset(k).square();
    if (order_ != 2) {
      const box_array squares = cost.max((std::numeric_limits<Real>::min)());
      raise_to(as_span(cost), order_ / 2);
      steepness = order_ * cost / squares;
    }
    box_array bound = (1 - order_ * slack()) * cost + box_array::Map(&heights_[first]);
    for (index_t k = 0; k < sorted_.cols(); ++k) {
      bound -= box_array::Map(&radii_(first, k)) *
               (steepness * offset(k) + box_array::Map(&slopes_(first, k))).abs();
    }
    return bound;
  }

  /// Enters the boxes of a family that can hold anything, but for those whose bits are in `done`.
  template <int Width>
  void search_family(const query& x, int family, unsigned done, cloud_scan<Real>& found) const {
    box_array least;
    run_inlined<Real>([&] { least = bounds(x, family); });
    unsigned open = 0;
    for (int lane = 0; lane < branches; ++lane) open |= unsigned{least[lane] < found.limit} << lane;
    for (open &= ~done; open != 0; open &= open - 1) {
      const int lane = std::countr_zero(open);
      if (least[lane] < found.limit) enter<Width>(x, family + lane, found);
    }
  }

  template <int Width>
  void enter(const query& x, int b, cloud_scan<Real>& found) const {
    if (boxes_[b].count > leaf_size) return search_family<Width>(x, boxes_[b].inside, 0, found);
    run_inlined<Real>([&] { scan_leaf<Width>(x, boxes_[b].inside, found); });
  }

  template <int Width>
  void scan_leaf(const query& x, index_t first, cloud_scan<Real>& found) const {
    using group = lane_group<Real, Width>;
    typename cloud_scan<Real>::lane_array costs;
    squared_distances(x.from, x.row, slots_, first, as_span(costs), scale_);
    raise_to(as_span(costs), order_ / 2);
    for (int lane = 0; lane < leaf_size; lane += group::width) {
      const auto cost = group::load(&costs[lane]), old = group::load(&found.values[lane]);
      const typename group::type value = cost - group::load(&slot_prices_[first + lane]);
      const auto update = [&](Real* kept, const typename group::type& fresh) {
        group::store(kept + lane, value < old ? fresh : group::load(kept + lane));
      };
      update(found.values.data(), value);
      update(found.costs.data(), cost);
      update(found.offsets.data(), typename group::type{} + Real(first));
    }
    ++found.leaves;
    found.minimum = found.values.minCoeff();
    found.limit = x.reach > 0 ? found.minimum + x.reach * (found.values - found.minimum).mean()
                              : std::min(found.limit, found.minimum);
  }

  Real order_, scale_;
  std::vector<index_t> sequence_,
      in_slot_;                  ///< The points in the order of the boxes, and of slots.
  matrix<Real> sorted_, slots_;  ///< Their coordinates in those two orders.
  vector<Real> slot_prices_;
  std::vector<int> leaf_of_;  ///< The box of each point.
  std::vector<box> boxes_;
  matrix<Real> centers_, radii_, slopes_;  ///< A row for each box.
  vector<Real> heights_;                   ///< Infinite for an empty box.
};

/// The c-transform of `prices` on `points`: calls `visit(i, scan)` with the least of cost - price
/// from each row i of `from`. Neighbours are taken together, so that each is a hint for the next.
template <RealNumber Real, class Visit>
void c_transform(const matrix<Real>& from, const matrix<Real>& points, const Real* prices,
                 const cloud_geometry<Real>& cost, const progress_watch& watch, Visit visit) {
  cloud_search<Real> search(points, cost.order, cost.scale);
  search.set_prices(prices);
  int hint = 0;
  for_each_cell(from, 8, [&](point_cell members) {
    watch.poll();
    for (const index_t i : members) {
      const cloud_scan<Real> scan = search.scan(from, i, hint);
      hint = scan.best_column();
      visit(i, scan);
    }
  });
}

}  // namespace monge::detail
