// The basis of the network simplex method for transport, and its pivot.
#pragma once

#include <monge/core/types.hpp>
#include <monge/transport/preorder.hpp>
#include <monge/transport/row_scan.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace monge::detail {

/// What the rounded sum a + b lacks, exactly (Knuth's two-sum).
template <class Real>
[[nodiscard]] Real addition_error(const Real& a, const Real& b) {
  const Real rounded = a + b, taken = rounded - a;
  return (a - (rounded - taken)) + (b - taken);
}

/// A spanning tree on the n rows and m columns of a transport problem and a root. Real arcs run
/// from a row to a column. Artificial arcs join columns to the root, to take away an excess or make
/// up a deficit. Each row hangs from a column, and each column from a row or the root; nothing is
/// stored per arc. Arcs without flow point to the root, which rules out cycling.
///
/// A row's potential follows from its parent's. So only columns have a potential and a place in the
/// preorder, where a column's parent is the next column up, and a pivot costs O(m) whatever n is.
template <RealNumber Real>
class spanning_tree {
 public:
  /// Begins a tree in which each column has its whole demand as a deficit.
  void reset(int rows, std::span<const Real> demand) {
    const std::size_t count = demand.size();
    order_.reset(static_cast<int>(count));
    heaviest_ = std::max_element(demand.begin(), demand.end()) - demand.begin();
    rows_.resize(rows);
    columns_.resize(count);
    for (auto* path : {&tail_.columns, &head_.columns}) path->resize(count + 1);
    for (auto* values : {&prices_, &margins_}) values->resize(count + 1);
    for (std::size_t j = 0; j < count; ++j) columns_[j].up.flow = -demand[j];
  }

  /// Sends all of a row's supply to one column. Call once for each row, after `reset`.
  void attach(int row, int column, const Real& supply, const Real& cost) {
    rows_[row] = {{supply, cost}, column, none};
    columns_[column].up.flow += supply;
  }

  /// Completes the first tree, in which columns have the given potentials.
  void close(std::span<const Real> potentials) {
    for (std::size_t j = 0; j < columns_.size(); ++j) {
      const Real surplus = columns_[j].up.flow;
      columns_[j] = surplus >= 0 ? column_node{{surplus, -potentials[j]}, excess, none}
                                 : column_node{{-surplus, potentials[j]}, deficit, none};
    }
  }

  /// Makes every artificial arc dearer. Call `refresh` afterwards.
  void raise_penalty(const Real& amount) {
    for_each_top([&](int j) { columns_[j].up.cost += amount; });
  }

  /// Gives the arcs of a row new costs, and returns whether they are finite.
  bool reprice(int row, const Real* costs) {
    rows_[row].up.cost = costs[rows_[row].column];
    bool finite = rows_[row].up.cost < infinity<Real>();
    for (int j = rows_[row].first_child; j != none; j = columns_[j].sibling) {
      columns_[j].up.cost = costs[j];
      finite = finite && costs[j] < infinity<Real>();
    }
    return finite;
  }

  /// The mass that artificial arcs still carry from excesses to deficits.
  [[nodiscard]] Real unmet_mass() const {
    Real over = 0, under = 0;
    for_each_top([&](int j) { (columns_[j].row == excess ? over : under) += columns_[j].up.flow; });
    return std::min(over, under);
  }

  /// Calls `visit(column)` for the columns that hang below a deficit.
  template <class Visit>
  void for_each_short_column(Visit visit) const {
    for_each_top([&](int top) {
      if (columns_[top].row == deficit) order_.for_each(top, order_.last(top), visit);
    });
  }

  /// Calls `visit(row, column, flow, cost)` for each real arc.
  template <class Visit>
  void for_each_arc(Visit visit) const {
    for (int i = 0; i < std::ssize(rows_); ++i) {
      visit(i, rows_[i].column, rows_[i].up.flow, rows_[i].up.cost);
    }
    for (int j = 0; j < std::ssize(columns_); ++j) {
      const column_node& at = columns_[j];
      if (at.row >= 0) visit(at.row, j, at.up.flow, at.up.cost);
    }
  }

  /// Recomputes the potentials with compensated sums, so that each is right to its own last bits
  /// even below a huge arc, and centres them. A column's price is its potential less a margin for
  /// the rounding of later updates: an arc that still looks profitable really is.
  void refresh(std::span<const Real> demand, const Real& total) {
    using std::abs;
    const int root = order_.root();
    std::vector<Real>& errors = margins_;
    prices_[root] = errors[root] = 0;
    for (int j = order_.next(root); j != root; j = order_.next(j)) {
      Real sum = prices_[order_[j].parent], error = errors[order_[j].parent];
      const auto add = [&](const Real& term) {
        error += addition_error(sum, term);
        sum += term;
      };
      const column_node& at = columns_[j];
      if (at.row >= 0) add(-rows_[at.row].up.cost);
      add(at.row == excess ? -at.up.cost : at.up.cost);
      prices_[j] = sum;
      errors[j] = error;
    }
    // The heaviest column goes to zero first, lest a light one at the top set the others' level.
    const Real share = 1 / total, level = prices_[heaviest_], level_error = errors[heaviest_];
    Real center = 0, scale = 0;
    for (int j = 0; j < root; ++j) {
      prices_[j] = (prices_[j] - level) + (errors[j] - level_error);
      center += demand[j] * share * prices_[j];
    }
    for (int j = 0; j < root; ++j) {
      prices_[j] -= center;
      scale += demand[j] * share * abs(prices_[j]);
    }
    for (int j = 0; j < root; ++j) {
      margins_[j] = tolerance() * (abs(prices_[j]) + scale);
      prices_[j] -= margins_[j];
    }
    scale_ = scale;
    const Real shift = level + center;
    for_each_top([&](int j) { columns_[j].up.cost += columns_[j].row == excess ? shift : -shift; });
  }

  /// The mean absolute potential at the last refresh.
  [[nodiscard]] const Real& scale() const { return scale_; }
  [[nodiscard]] int parent_column(int row) const { return rows_[row].column; }
  [[nodiscard]] Real column_potential(int j) const { return prices_[j] + margins_[j]; }
  [[nodiscard]] Real row_potential(int i) const { return potential_by(surest_arc(i)); }

  /// Arc (i, j) should enter if its cost less `prices()[j]` is below `threshold(i)`.
  [[nodiscard]] const Real* prices() const { return prices_.data(); }
  [[nodiscard]] Real threshold(int i) const { return threshold_by(parent_arc(i)); }

  /// A row that hangs from a distant column has its potential from the difference of two huge
  /// numbers, and its `threshold` hides every arc that gains less than their rounding. If another
  /// of its arcs tells the potential much better, this is the threshold from that one.
  [[nodiscard]] std::optional<Real> sharper_threshold(int i) const {
    const row_arc surest = surest_arc(i);
    if (margin_of(parent_arc(i)) <= 64 * margin_of(surest)) return std::nullopt;
    return threshold_by(surest);
  }

  /// Brings an arc of negative reduced cost into the tree.
  void pivot(int row, int column, const Real& cost) {
    const Real reduced_cost = cost - column_potential(column) - potential_by(parent_arc(row));
    trace_cycle(row, column);
    const blocking_arc leaving = find_blocking_arc(row);
    if (leaving.flow > 0) push(row, leaving.flow);
    const int parent = leaving.on_head_side ? rows_[row].column : column;
    const auto [moved, last] = rehang(row, parent, {leaving.flow, cost}, leaving);
    if (moved == 0) return;
    // Only differences of potential matter, so the smaller side of the cut takes the shift.
    const Real shift = leaving.on_head_side ? reduced_cost : -reduced_cost;
    Real* const prices = prices_.data();
    if (2 * moved <= order_.root()) {
      order_.for_each(order_.next(parent), last, [=](int j) { prices[j] += shift; });
    } else {
      order_.for_each(order_.next(last), parent, [=](int j) { prices[j] -= shift; });
    }
  }

 private:
  static constexpr int none = -1, deficit = -2, excess = -3;

  struct arc {
    Real flow, cost;
  };

  struct row_node {
    arc up;      ///< To the parent.
    int column;  ///< The parent.
    int first_child;
  };

  struct column_node {
    arc up;
    int row;  ///< The parent, or `deficit` or `excess` below the root.
    int sibling;
  };

  /// The columns from one end of the entering arc up to, but without, the common ancestor.
  struct cycle_side {
    std::vector<int> columns;
    int length = 0;
    int rows = 0;  ///< How many of them have a parent row whose own arc is on the cycle.
  };

  /// The arc that leaves. The stem, from the entering arc up to it, holds `stem` columns.
  struct blocking_arc {
    Real flow;
    int stem;
    bool on_head_side;
    bool above_row;  ///< Whether the stem ends with a row.
  };

  /// An arc of the tree, as its row sees it.
  struct row_arc {
    int column;
    Real cost;
  };

  [[nodiscard]] static Real tolerance() { return 64 * epsilon<Real>(); }

  [[nodiscard]] row_arc parent_arc(int i) const { return {rows_[i].column, rows_[i].up.cost}; }
  [[nodiscard]] Real potential_by(const row_arc& a) const {
    return a.cost - column_potential(a.column);
  }
  [[nodiscard]] Real threshold_by(const row_arc& a) const { return potential_by(a) - margin_of(a); }
  [[nodiscard]] Real margin_of(const row_arc& a) const {
    using std::abs;
    return margins_[a.column] + tolerance() * abs(a.cost);
  }

  /// The arc that gives a row's potential with the least rounding.
  [[nodiscard]] row_arc surest_arc(int i) const {
    row_arc surest = parent_arc(i);
    for (int j = rows_[i].first_child; j != none; j = columns_[j].sibling) {
      const row_arc child{j, columns_[j].up.cost};
      if (margin_of(child) < margin_of(surest)) surest = child;
    }
    return surest;
  }

  template <class Visit>
  void for_each_top(Visit visit) const {
    const int root = order_.root();
    for (int j = order_.next(root); j != root; j = order_.next(order_.last(j))) visit(j);
  }

  /// Lifts the end with the smaller subtree until the ends meet. Written without branches, which
  /// would be unpredictable.
  void trace_cycle(int row, int head) {
    int tail = rows_[row].column, tails = 0, heads = 0;
    int *const tail_path = tail_.columns.data(), *const head_path = head_.columns.data();
    while (tail != head) {
      const preorder::node at_tail = order_[tail], at_head = order_[head];
      const int lift_tail = at_tail.size <= at_head.size, lift_head = at_head.size <= at_tail.size;
      tail_path[tails] = tail;
      head_path[heads] = head;
      tails += lift_tail;
      heads += lift_head;
      tail ^= (tail ^ at_tail.parent) & -lift_tail;
      head ^= (head ^ at_head.parent) & -lift_head;
    }
    // The sides may meet at the root or in a row, below the common column.
    const int tail_top = tails > 0 ? columns_[tail_path[tails - 1]].row : row;
    const bool meet_early =
        heads > 0 && (tail_top < 0 || columns_[head_path[heads - 1]].row == tail_top);
    tail_.length = tails;
    head_.length = heads;
    tail_.rows = tails - int{meet_early};
    head_.rows = heads - int{meet_early};
  }

  [[nodiscard]] bool ends_in_excess(const cycle_side& side) const {
    return side.length > 0 && columns_[side.columns[side.length - 1]].row == excess;
  }

  /// Flow falls on the rows' arcs of the tail side and the columns' arcs of the head side; an
  /// excess arc counts as a row's. Of those that empty first, the last in the direction of flow
  /// from the common ancestor leaves, so that empty arcs still point to the root.
  blocking_arc find_blocking_arc(int row) const {
    Real least = tail_.rows >= 0 ? rows_[row].up.flow : infinity<Real>();
    int stem = 0;
    for (int k = 0; k < tail_.rows; ++k) {
      keep_least(least, stem, rows_[columns_[tail_.columns[k]].row].up.flow, k + 1);
    }
    blocking_arc found{least, stem, false, true};
    if (ends_in_excess(tail_)) {
      const Real& flow = columns_[tail_.columns[tail_.length - 1]].up.flow;
      if (flow < least) found = {flow, tail_.length, false, false};
    }
    least = found.flow;
    stem = 0;
    for (int k = 0, count = head_.length - int{ends_in_excess(head_)}; k < count; ++k) {
      const Real& flow = columns_[head_.columns[k]].up.flow;
      stem += (k + 1 - stem) & -int{flow <= least};
      least = std::min(least, flow);
    }
    return stem > 0 ? blocking_arc{least, stem, true, false} : found;
  }

  void push(int row, Real flow) {
    const auto push_down = [this](const cycle_side& side, const Real amount) {
      for (int k = 0; k < side.rows; ++k) {
        column_node& at = columns_[side.columns[k]];
        at.up.flow += amount;
        rows_[at.row].up.flow -= amount;
      }
      if (side.length > std::max(side.rows, 0)) {
        column_node& top = columns_[side.columns[side.length - 1]];
        top.up.flow += top.row == excess ? -amount : amount;
      }
    };
    if (tail_.rows >= 0) rows_[row].up.flow -= flow;
    push_down(tail_, flow);
    push_down(head_, -flow);
  }

  /// Cuts off what hangs below the leaving arc and hangs it from the entering arc, below the column
  /// `parent`. Each node of the stem takes over the arc of the one before. Returns the number of
  /// columns moved and the last of them.
  std::pair<int, int> rehang(int row, const int parent, arc carried, const blocking_arc& leaving) {
    const cycle_side& cut_side = leaving.on_head_side ? head_ : tail_;
    const cycle_side& other_side = leaving.on_head_side ? tail_ : head_;
    preorder::chain move = order_.begin_move();
    int moved = 0, above = parent;
    const auto turn_row = [&] {
      row_node& at = rows_[row];
      for (int child = at.first_child; child != none; child = columns_[child].sibling) {
        order_.take(move, child);
        order_[child].parent = above;
        moved += order_[child].size;
      }
      at.column = above;
      std::swap(at.up, carried);
    };
    order_.enter(move, leaving.on_head_side ? cut_side.columns[0] : rows_[row].column);
    if (!leaving.on_head_side) turn_row();
    for (int k = 0; k < leaving.stem; ++k) {
      const int j = cut_side.columns[k], old_row = columns_[j].row;
      order_.take(move, j);
      order_.enter(move, order_[j].parent);
      order_[j] = {above, -std::exchange(moved, order_[j].size)};
      change_row(j, row);
      std::swap(columns_[j].up, carried);
      above = j;
      row = old_row;
      if (k + 1 < leaving.stem || leaving.above_row) turn_row();
    }
    if (moved == 0) return {0, none};
    for (int k = 0; k < leaving.stem; ++k) {
      order_[cut_side.columns[k]].size += moved;
      order_.adopt_rest(move, cut_side.columns[k]);
    }
    for (int k = leaving.stem; k < cut_side.length; ++k) order_[cut_side.columns[k]].size -= moved;
    for (int k = 0; k < other_side.length; ++k) order_[other_side.columns[k]].size += moved;
    order_.end_move(move, parent);
    return {moved, move.end};
  }

  void change_row(int column, int row) {
    column_node& at = columns_[column];
    if (at.row >= 0) {
      int* link = &rows_[at.row].first_child;
      while (*link != column) link = &columns_[*link].sibling;
      *link = at.sibling;
    }
    at.row = row;
    at.sibling = std::exchange(rows_[row].first_child, column);
  }

  preorder order_;
  std::vector<row_node> rows_;
  std::vector<column_node> columns_;
  std::vector<Real> prices_, margins_;
  Real scale_ = 0;
  index_t heaviest_ = 0;  ///< Of the columns.
  cycle_side tail_, head_;
};

}  // namespace monge::detail
