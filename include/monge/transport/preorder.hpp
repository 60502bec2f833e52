// A rooted tree as a linked list in preorder, in which subtrees can be moved.
#pragma once

#include <monge/core/types.hpp>

#include <vector>

namespace monge::detail {

/// Nodes 0 to count - 1 below the root, which is node `count`. Each subtree is one stretch of a
/// circular list, from its top to `last(top)`.
///
/// Subtrees are moved by cutting them out, innermost first, on to a chain, which is then hung
/// elsewhere: `begin_move`, any number of `enter` and `take`, then `end_move`. A move costs a
/// constant for each piece, plus the ancestors whose stretch ended with it.
class preorder {
 public:
  struct node {
    int parent;
    int size;  ///< Of the subtree.
  };

  /// Makes every node a child of the root.
  void reset(int count) {
    root_ = count;
    nodes_.assign(root_ + 1, {root_, 1});
    nodes_[root_] = {-1, root_ + 1};
    for (auto* links : {&next_, &previous_, &last_}) links->resize(root_ + 2);
    for (int k = 0; k < root_; ++k) {
      link(k, k + 1);
      last_[k] = k;
    }
    link(root_, 0);
    last_[root_] = root_ - 1;
  }

  [[nodiscard]] int root() const { return root_; }
  [[nodiscard]] node& operator[](int k) { return nodes_[k]; }
  [[nodiscard]] const node& operator[](int k) const { return nodes_[k]; }
  [[nodiscard]] int next(int k) const { return next_[k]; }
  [[nodiscard]] int previous(int k) const { return previous_[k]; }
  [[nodiscard]] int last(int k) const { return last_[k]; }

  /// Visits a stretch from both ends at once, which overlaps two chains of loads.
  template <class Visit>
  void for_each(int front, int back, Visit visit) const {
    for (;; back = previous_[back]) {
      visit(front);
      if (front == back) return;
      visit(back);
      front = next_[front];
      if (front == back) return;
    }
  }

  struct chain {
    int end;            ///< Of the pieces taken so far, which follow a spare node.
    int holder = -1;    ///< The node from whose subtree pieces are being taken.
    int old_last = -1;  ///< Where the holder's stretch ended before the move.
    int new_last = -1;  ///< Where it ends now.
  };

  [[nodiscard]] chain begin_move() const { return {root_ + 1}; }

  /// Makes `holder`, which is the last holder or its parent, the source of the next pieces.
  void enter(chain& move, int holder) const {
    move.holder = holder;
    if (last_[holder] != move.old_last) move.old_last = move.new_last = last_[holder];
  }

  /// Takes the subtree of a child of the holder, or what remains of the holder's own.
  void take(chain& move, int top) {
    const int last = top == move.holder ? move.new_last : last_[top];
    if (last == move.new_last) move.new_last = previous_[top];
    link(previous_[top], next_[last]);
    link(move.end, top);
    move.end = last;
  }

  /// Extends the stretch of a taken node to the end of the chain.
  void adopt_rest(const chain& move, int top) { last_[top] = move.end; }

  /// Puts the chain right after `parent`. The caller sets parents and sizes.
  void end_move(const chain& move, int parent) {
    if (move.new_last != move.old_last) replace_last(move.holder, move.old_last, move.new_last);
    link(move.end, next_[parent]);
    link(parent, next_[root_ + 1]);
    replace_last(parent, parent, move.end);
  }

 private:
  void link(int before, int after) {
    next_[before] = after;
    previous_[after] = before;
  }

  void replace_last(int from, int old_last, int new_last) {
    for (int k = from; k >= 0 && last_[k] == old_last; k = nodes_[k].parent) last_[k] = new_last;
  }

  int root_ = 0;
  std::vector<node> nodes_;
  std::vector<int> next_, previous_, last_;
};

}  // namespace monge::detail
