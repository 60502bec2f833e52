// One extremely randomised regression tree, from points to vectors of scores.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/grid.hpp>

#include <algorithm>
#include <concepts>
#include <span>
#include <utility>
#include <vector>

namespace monge::detail {

template <class Real>
struct regression_tree {
  /// A point goes on to node `next`, or to the one after it if its coordinate is above the cut. In
  /// a leaf the coordinate is -1, and `next` is a row of `leaves`.
  struct node {
    index_t coordinate = -1;
    index_t next = 0;
    Real cut = 0;
  };
  std::vector<node> nodes{};  ///< The root is first.
  matrix<Real> leaves{};      ///< The mean scores in each.

  /// `point(j)` gives coordinate j.
  template <std::invocable<index_t> Point>
  [[nodiscard]] index_t leaf_of(const Point& point) const {
    const node* at = nodes.data();
    while (at->coordinate >= 0) at = &nodes[at->next + (point(at->coordinate) > at->cut ? 1 : 0)];
    return at->next;
  }

  void check(index_t coordinates, index_t scores) const {
    check_shape("leaves", leaves, leaves.rows(), scores);
    check_positive("fitted_model", "the number of a tree's nodes", std::ssize(nodes));
    for (index_t k = 0; k < std::ssize(nodes); ++k) {
      const node& each = nodes[k];
      const bool is_sound = each.coordinate < 0 ? each.next >= 0 && each.next < leaves.rows()
                                                : each.coordinate < coordinates && each.next > k &&
                                                      each.next + 1 < std::ssize(nodes);
      if (!is_sound) reject("fitted_model", "node ", k, " of a tree leads nowhere");
    }
  }
};

/// At each node, every coordinate gets one cut, uniform over its range there. The cut that leaves
/// the least weighted sum of squares, in the first four scores, is taken.
template <class Real>
class tree_grower {
 public:
  tree_grower() = default;

  /// `points` and `scores` have a row for each unit. Only the `columns` of the points are cut.
  tree_grower(matrix<Real> points, std::vector<index_t> columns, const matrix<Real>& scores,
              const vector<Real>& weights)
      : points_(std::move(points)),
        columns_(std::move(columns)),

        weights_(weights),
        leading_(decltype(leading_)::Zero(4, weights.size())),
        rounding_(rounding_of(Real(1)) * points_.cwiseAbs().colwise().maxCoeff()) {
    const index_t count = std::min<index_t>(4, scores.cols());
    leading_.topRows(count) = (weights.asDiagonal() * scores.leftCols(count)).transpose();
  }

  [[nodiscard]] const Real& at(index_t unit, index_t coordinate) const {
    return points_(unit, coordinate);
  }

  /// A tree whose cuts `units` choose, which it reorders. Its `leaves` have no columns yet.
  [[nodiscard]] regression_tree<Real> grow(std::vector<index_t>& units, random_engine& rng) const {
    const std::size_t least_node = std::max(2 * least_leaf, units.size() / fineness);
    regression_tree<Real> tree;
    std::vector<std::span<index_t>> members{units};  // Of each node.
    index_t leaves = 0;
    for (std::size_t k = 0; k < members.size(); ++k) {
      const std::span<index_t> here = members[k];
      node& made = tree.nodes.emplace_back(here.size() < least_node ? node{} : best_cut(here, rng));
      if (made.coordinate < 0) {
        made.next = leaves++;
        continue;
      }
      // Not std::partition, whose order, and so the rounding of sums, differs between libraries.
      std::size_t below = 0;
      for (index_t& i : here) {
        const bool is_below = at(i, made.coordinate) <= made.cut;
        std::swap(i, here[below]);
        below += is_below ? 1 : 0;
      }
      made.next = std::ssize(members);
      members.insert(members.end(), {here.first(below), here.subspan(below)});
    }
    tree.leaves.resize(leaves, 0);
    return tree;
  }

 private:
  using node = typename regression_tree<Real>::node;
  static constexpr std::size_t least_leaf = 2;
  /// A node with less than 1 / fineness of the units is not cut, which bounds the size of a model.
  static constexpr std::size_t fineness = 500;

  struct totals {
    Eigen::Matrix<Real, 4, 1> scores = Eigen::Matrix<Real, 4, 1>::Zero();
    Real weight = 0;
    std::size_t count = 0;
  };

  /// Of the units whose coordinate is at most `cut`. A factor of 0 or 1 takes the place of a
  /// branch, which could not be foreseen.
  [[nodiscard]] totals totals_below(std::span<const index_t> units, index_t coordinate,
                                    const Real& cut) const {
    totals sum;
    for (const index_t i : units) {
      const int is_below = static_cast<int>(at(i, coordinate) <= cut);
      sum.scores += Real(is_below) * leading_.col(i);
      sum.weight += Real(is_below) * weights_[i];
      sum.count += static_cast<std::size_t>(is_below);
    }
    return sum;
  }

  /// A cut lowers the sum of squares by |S_below|^2 / W_below + |S_above|^2 / W_above - |S|^2 / W,
  /// for sums S of weighted scores and W of weights. Gives a leaf if there is no cut.
  [[nodiscard]] node best_cut(std::span<const index_t> units, random_engine& rng) const {
    const totals all = totals_below(units, 0, infinity<Real>());
    node best;
    Real most = 0;
    index_t ties = 0;
    for (const index_t j : columns_) {
      interval<Real> range{at(units[0], j), at(units[0], j)};
      for (const index_t i : units)
        range = {std::min(range.lower, at(i, j)), std::max(range.upper, at(i, j))};
      if (!(range.width() > rounding_[j])) continue;
      const Real cut = range.from_unit(Real(draw_uniform(rng)));
      const totals below = totals_below(units, j, cut);
      const Real above = all.weight - below.weight;
      if (std::min(below.count, all.count - below.count) < least_leaf || !(above > 0)) continue;
      const Real gain = below.scores.squaredNorm() / below.weight +
                        (all.scores - below.scores).squaredNorm() / above;
      // Cuts that part the units alike tie but for rounding. Then chance decides, not their order.
      if (!(gain > most * Real(1 - 1e-9))) continue;
      ties = gain > most * Real(1 + 1e-9) ? 1 : ties + 1;
      if (ties == 1 || draw_index(rng, ties) == 0) best = {j, 0, cut};
      most = gain;
    }
    return best;
  }

  matrix<Real> points_;
  std::vector<index_t> columns_;
  vector<Real> weights_;
  Eigen::Matrix<Real, 4, Eigen::Dynamic> leading_;  // Each unit's first four scores, weighted.
  vector<Real> rounding_;  // A coordinate that varies by no more than this is constant.
};

}  // namespace monge::detail
