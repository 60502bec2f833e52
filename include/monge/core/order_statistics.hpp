// Quantiles of draws, found without sorting them all.
#pragma once

#include <monge/core/dense.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/packet.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <span>
#include <vector>

namespace monge::detail {

/// The value at a fractional position among sorted values, counted from 0, by linear interpolation.
/// Position (n - 1) p gives the quantile of R and NumPy. One outside them gives the nearer end.
template <class Sorted>
[[nodiscard]] scalar_t<Sorted> order_statistic(const Sorted& sorted, double position) {
  const auto last = static_cast<index_t>(sorted.size()) - 1;
  position = std::clamp(position, 0.0, double(last));
  const auto k = static_cast<index_t>(position);
  return sorted[k] +
         scalar_t<Sorted>(position - double(k)) * (sorted[std::min(k + 1, last)] - sorted[k]);
}

/// The `count` smallest of `sign` times `size` values, in order. It is a workspace, to be filled
/// again and again.
template <class Real>
class lower_tail {
 public:
  /// Needs 1 <= count <= size.
  lower_tail(index_t size, index_t count)
      : candidates_(filled<Real>(size, 0)), sorted_(filled<Real>(count, 0)), chosen_(size) {}

  /// The values must not be NaN. Only about a third more than `count` of them are sorted.
  void find(std::span<const Real> values, const Real sign) {
    const index_t size = candidates_.size();
    const index_t count = sorted_.size();
    // Of the minima of 2 count groups, the count-th smallest has at least count values up to it.
    const index_t groups = std::min(size, 2 * count);
    Real* const least = candidates_.data();
    std::fill_n(least, groups, infinity<Real>());
    for (index_t first = 0; first + groups <= size; first += groups) {
      index_t g = 0;
      for (; g + lanes<Real> <= groups; g += lanes<Real>) {
        const packet<Real> next = sign * load(&values[first + g]);
        store<Real>(least + g, next < load(least + g) ? next : load(least + g));
      }
      for (; g < groups; ++g) least[g] = std::min<Real>(least[g], sign * values[first + g]);
    }
    sort_values(as_span(candidates_).first(groups));
    const Real bound = least[count - 1];

    index_t* const chosen = chosen_.data();
    index_t below = 0;
    for (index_t i = 0; i < size; ++i) {
      chosen[below] = i;
      below += sign * values[i] < bound ? 1 : 0;
    }
    for (index_t r = 0; r < below; ++r) least[r] = sign * values[chosen[r]];
    order_ = sorted_order(as_span(candidates_).first(below));
    for (index_t r = 0; r < count; ++r) sorted_.data()[r] = r < below ? least[order_[r]] : bound;
  }

  [[nodiscard]] std::span<const Real> sorted() const { return as_span(sorted_); }

  /// Where the value of a rank was found. Not for values that are tied with the last of `sorted()`.
  [[nodiscard]] index_t place(index_t rank) const { return chosen_[order_[rank]]; }

 private:
  vector<Real> candidates_;
  vector<Real> sorted_;
  std::vector<index_t> chosen_;
  std::vector<index_t> order_;
};

/// The order statistics at `position` from each end of some values, which need not be sorted.
template <class Real>
[[nodiscard]] interval<Real> inner_interval(std::span<const Real> values, double position) {
  const index_t count =
      std::min<index_t>(std::ssize(values), static_cast<index_t>(std::max(position, 0.0)) + 2);
  lower_tail<Real> tail(std::ssize(values), count);
  tail.find(values, 1);
  const Real lower = order_statistic(tail.sorted(), position);
  tail.find(values, -1);
  return {lower, 0 - order_statistic(tail.sorted(), position)};
}

}  // namespace monge::detail
