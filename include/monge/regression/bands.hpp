// Pointwise and simultaneous credible bands from draws of a curve.
#pragma once

#include <monge/core/dense.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/order_statistics.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <span>
#include <vector>

namespace monge::detail {

/// The simultaneous band is that of Besag, Green, Higdon and Mengersen (1995): it cuts the same
/// number of draws from both tails at every point, as many as leaves `level` of the curves wholly
/// inside. Being made of ranks, it follows skewed laws and needs no scale where one is degenerate.
template <class Real>
class band_builder {
 public:
  band_builder(index_t draws, index_t points, double level)
      : position_((1 - level) / 2 * double(draws - 1)),
        deepest_(static_cast<index_t>(position_)),
        outside_(static_cast<index_t>((1 - level) * double(draws))),
        depths_(draws, deepest_),
        tails_(zeros<Real>(std::min(draws, deepest_ + 2), 2 * points)),
        tail_(draws, tails_.rows()) {}

  /// Takes the draws at a point, and returns their equal-tailed interval.
  interval<Real> add(index_t point, std::span<const Real> values) {
    return {add_tail(2 * point, values, 1), 0 - add_tail(2 * point + 1, values, -1)};
  }

  /// How many draws the simultaneous band cuts from each tail, once every point is added.
  [[nodiscard]] index_t simultaneous_cut() const {
    std::vector<index_t> counts(deepest_ + 1, 0);
    for (const index_t depth : depths_) ++counts[depth];
    index_t depth = 0;
    for (index_t shallower = counts[0]; shallower <= outside_ && depth < deepest_;) {
      shallower += counts[++depth];
    }
    // A curve that helped to set the band's edge is inside it, but a new one like it would be out
    // half of the time; hence one draw less is cut.
    return std::max<index_t>(0, depth - 1);
  }

  /// The range of the draws at a point, without `cut` of them at each end.
  [[nodiscard]] interval<Real> trimmed(index_t point, index_t cut) const {
    return {column(tails_, 2 * point)[cut], 0 - column(tails_, 2 * point + 1)[cut]};
  }

 private:
  [[gnu::noinline]] Real add_tail(index_t slot, std::span<const Real> values, const Real& sign) {
    tail_.find(values, sign);
    const std::span<const Real> sorted = tail_.sorted();
    std::copy_n(sorted.data(), tails_.rows(), column(tails_, slot).data());
    // A draw's depth is the most that can be cut from each tail with the draw still inside.
    for (index_t rank = deepest_ - 1, depth = deepest_; rank >= 0; --rank) {
      if (sorted[rank] < sorted[rank + 1]) depth = rank;
      if (depth == deepest_) continue;
      depths_[tail_.place(rank)] = std::min(depths_[tail_.place(rank)], depth);
    }
    return order_statistic(sorted, position_);
  }

  double position_;  ///< Of the pointwise quantile among the sorted draws.
  index_t deepest_;
  index_t outside_;
  std::vector<index_t> depths_;
  matrix<Real>
      tails_;  ///< For each point, the least of the draws and the least of their negatives.
  lower_tail<Real> tail_;
};

}  // namespace monge::detail
