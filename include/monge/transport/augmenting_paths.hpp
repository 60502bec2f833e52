// Small square assignments by shortest augmenting paths, the last stage of Jonker and Volgenant's
// method.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>
#include <monge/transport/lanes.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

namespace monge::detail {

/// Every matched row has a column at which cost - potential is least. Each free row in turn finds
/// the nearest free column by Dijkstra's method, in reduced costs, and the matching is switched
/// along that path. O(n^3) at worst, but a step is one vectorised pass along a row.
template <int Width = native_width>
class augmenting_paths {
 public:
  /// Above this the network simplex method, which reads only a few arcs of each row, is quicker.
  static constexpr int max_size = 512;

  /// `costs` holds n rows of n, one after another, and must outlive the answer. `guess` holds row
  /// potentials, or is empty. Returns false for what the simplex method must judge: a problem that
  /// is invalid or infeasible, or whose potentials leave the costs in use too few digits.
  [[nodiscard]] bool solve(const double* costs, int n, std::span<const double> guess = {}) {
    load(costs, n);
    guess_.assign(guess.begin(), guess.end());
    if (!reduce_columns()) return false;
    if (n >= min_size_to_coarsen && unmatched_ > poor_start * n) {
      guess_ = coarse_guess();
      if (!reduce_columns()) return false;
    }
    double scale = potentials().abs().sum(), size = 0;
    for (int i = 0; i < n; ++i) {
      if (column_of_[i] == none && !augment(i)) return false;
    }
    scale += potentials().abs().sum();
    for (int i = 0; i < n; ++i) size += std::abs(cost(i));
    return is_finite(scale + size) && scale / max_potential_ratio <= size;
  }

  [[nodiscard]] int column_of(int i) const { return column_of_[i]; }
  [[nodiscard]] double cost(int i) const { return matches_[column_of_[i]].cost; }
  [[nodiscard]] double column_potential(int j) const { return potentials_[j]; }
  [[nodiscard]] double row_potential(int i) const { return cost(i) - potentials_[column_of_[i]]; }

  /// Calls `visit(row, column, flow, cost)` for each pair, as a `spanning_tree` does. Each side of
  /// a `simplex_problem` with n equal masses has masses of n.
  template <class Visit>
  void for_each_arc(Visit visit) const {
    for (int i = 0; i < n_; ++i) visit(i, column_of_[i], double(n_), cost(i));
  }

  [[nodiscard]] int paths() const { return unmatched_; }

 private:
  using lanes = lane_group<double, Width>;
  using packet = typename lanes::type;

  static constexpr int none = -1, max_potential_ratio = 10000;

  /// Random costs leave 1 / e of the rows unmatched at the start. Clouds that differ in place or
  /// size leave nearly all, and each path would then pass most columns.
  static constexpr double poor_start = 0.7;
  static constexpr int min_size_to_coarsen = 48;

  /// The distance of a column that no path has reached. Its negative marks a column as done.
  static constexpr double unreached = (std::numeric_limits<double>::max)();

  /// What a column is matched with; a free one has no costs.
  struct match {
    const double* costs = nullptr;
    double cost = 0;
    double reached_at = 0;  ///< Its distance in the present search.
    int reached_before = none;
    int row = none;
  };

  [[nodiscard]] Eigen::Map<const Eigen::ArrayXd> potentials() const { return {potentials_, n_}; }

  /// Rows are read in whole lane groups, so each runs on into the next, where potentials of
  /// -infinity hide the excess. The last rows, which have too little to run on into, are copied.
  void load(const double* costs, int n) {
    costs_ = costs;
    n_ = n;
    padded_ = (n + lanes::width - 1) / lanes::width * lanes::width;
    matched_bit_ = std::bit_ceil(static_cast<unsigned>(padded_));
    first_copied_ = std::max(0, n - (padded_ - 1) / n);
    const int copied = (n - first_copied_) * n;
    numbers_.resize(4 * padded_ + copied + lanes::width);
    double* next = numbers_.data();
    for (double** part : {&potentials_, &distances_, &from_, &tags_, &tail_}) {
      *part = std::exchange(next, next + padded_);
    }
    std::fill_n(std::copy_n(costs + first_copied_ * n, copied, tail_), lanes::width, 0);
  }

  [[nodiscard]] const double* row(int i) const {
    return i < first_copied_ ? costs_ + i * n_ : tail_ + (i - first_copied_) * n_;
  }

  /// Matches row i with column j, and returns the column that it had.
  int join(int i, int j) {
    matches_[j] = {row(i), row(i)[j], 0, none, i};
    tags_[j] = std::bit_cast<double>(matched_bit_ | j);
    return std::exchange(column_of_[i], j);
  }

  /// Gives each column the c-transform of the guess, and the row that attains it if that is free.
  bool reduce_columns() {
    packet sum{};
    for (int j = 0; j < padded_; j += lanes::width) {
      packet least = packet{} + infinity<double>(), where{}, position{}, part{};
      for (int i = 0; i < n_; ++i, position += 1.0) {
        packet value = lanes::load(row(i) + j);
        if (!guess_.empty()) value -= guess_[i];
        part += value;
        lanes::keep_least(least, where, value, position);
      }
      sum += part;
      lanes::store(potentials_ + j, least);
      lanes::store(from_ + j, where);
    }
    // NaN or -infinity anywhere spoils the sum.
    if (!(lanes::sum(sum) > -infinity<double>() && is_finite(potentials().sum()))) return false;
    std::fill(potentials_ + n_, potentials_ + padded_, -infinity<double>());
    for (int j = 0; j < padded_; ++j) tags_[j] = std::bit_cast<double>(std::int64_t{j});
    matches_.assign(n_, {});
    column_of_.assign(n_, none);
    for (int j = 0; j < n_; ++j) column_of_[static_cast<int>(from_[j])] = j;
    unmatched_ = 0;
    for (int i = 0; i < n_; ++i) {
      if (column_of_[i] == none) {
        ++unmatched_;
      } else {
        join(i, column_of_[i]);
      }
    }
    return true;
  }

  /// Row potentials from the problem on every third row and column, or none if that fails.
  [[nodiscard]] std::vector<double> coarse_guess() const {
    const int step = 3, count = n_ / step;
    row_major_matrix<double> to_sample(n_, count), sample(count, count);
    for (int i = 0; i < n_; ++i) {
      for (int j = 0; j < count; ++j) to_sample(i, j) = row(i)[step * j + 1];
      if (i % step == 1 && i / step < count) sample.row(i / step) = to_sample.row(i);
    }
    augmenting_paths coarse;
    if (!coarse.solve(sample.data(), count)) return {};
    std::vector<double> guess(n_);
    for (int i = 0; i < n_; ++i) {
      guess[i] = (to_sample.row(i).array() - coarse.potentials().transpose()).minCoeff();
      if (!is_finite(guess[i])) return {};
    }
    return guess;
  }

  /// Offers each column a path through a row, at its cost - potential + `offset`, and returns the
  /// least distance of those not done. The whole method waits for that, so its last few bits are
  /// replaced by the column's tag, and one minimum finds both. Of tied columns a free one wins.
  /// The column tagged `done` is marked here, since a lone store before would stall the loads.
  double relax(const double* costs, int i, double offset, double done) {
    const double *const potentials = potentials_, *const tags = tags_;
    double *const distances = distances_, *const from = from_;
    const packet here = lanes::all(i), base = lanes::all(offset), closing = lanes::all(done);
    const packet digits = lanes::all(std::bit_cast<double>(INT64_MAX & -(2 * matched_bit_)));
    packet least = lanes::all(unreached);
    for (int j = 0, end = padded_; j < end; j += lanes::width) {
      packet distance = lanes::load(distances + j), source = lanes::load(from + j);
      const packet tag = lanes::load(tags + j);
      distance = tag == closing ? lanes::all(-unreached) : distance;
      lanes::keep_least(distance, source,
                        lanes::load(costs + j) - lanes::load(potentials + j) + base, here);
      lanes::store(distances + j, distance);
      lanes::store(from + j, source);
      least = lanes::min(least, lanes::tagged(distance, digits, tag));
    }
    return lanes::least(least);
  }

  bool augment(int start) {
    std::fill_n(distances_, padded_, unreached);
    double key = relax(row(start), start, guess_.empty() ? 0 : -guess_[start], -1);
    double length = 0;
    int j = none, last = none;
    for (;; last = j) {
      j = static_cast<int>(std::bit_cast<std::int64_t>(key) & (matched_bit_ - 1));
      length = distances_[j];
      // The second test fails only on a processor that is set to flush tiny numbers to zero.
      if (!(key < unreached / 4 &&
            std::abs(length) <= 2 * key + (std::numeric_limits<double>::min)()))
        return false;
      match& at = matches_[j];
      if (at.row == none) break;
      key = relax(at.costs, at.row, length - (at.cost - potentials_[j]), tags_[j]);
      at.reached_at = length;
      at.reached_before = last;
    }
    for (; last != none; last = matches_[last].reached_before) {
      potentials_[last] -= length - matches_[last].reached_at;
    }
    while (j != none) j = join(static_cast<int>(from_[j]), j);
    return true;
  }

  int n_ = 0, padded_ = 0, first_copied_ = 0, unmatched_ = 0;
  std::int64_t matched_bit_ = 0;  ///< A column's tag is its index, with this if it is matched.
  const double* costs_ = nullptr;
  std::vector<double> guess_;
  std::vector<match> matches_;
  std::vector<int> column_of_;
  vector<double> numbers_;  ///< Holds the arrays below, as allocating is much of a small problem.
  double *potentials_ = nullptr, *distances_ = nullptr, *tags_ = nullptr, *tail_ = nullptr;
  double* from_ = nullptr;  ///< The row before each column on its shortest path.
};

}  // namespace monge::detail
