// The coefficients that make up for a change in another, and their shares of it.
#pragma once

#include <monge/core/types.hpp>
#include <monge/mcmc/padded.hpp>

#include <algorithm>
#include <array>
#include <span>
#include <type_traits>
#include <utility>

namespace monge::detail {

/// A direction d that moves a coefficient and `Count` partners, in that order.
template <class Real, index_t Count>
struct partner_line {
  std::array<coefficient_change<Real>, Count + 1> direction;
  Real curvature;  ///< d' H d.
};

/// Finds the direction d with d_k = 1, sum(d) = 0 and d_j = -share_j on the partners that minimises
/// d' (H + ridge I) d. Measured from partner 0 this is a small linear system, whose factors serve
/// every k that has the same partners. It is compiled and unrolled for each number of partners,
/// which takes a third off a step.
template <class Real>
class partners {
 public:
  static constexpr index_t most = 6;

  explicit partners(const matrix<Real>& hessian) : hessian_(&hessian) {}

  /// From now on takes up to `wanted` partners, at every `stride`-th active coefficient.
  void set(index_t wanted, index_t stride, Real ridge) {
    wanted_ = wanted;
    stride_ = stride;
    ridge_ = std::move(ridge);
  }

  /// Calls `work` with the number of partners that `others` active coefficients can supply, as a
  /// constant. There must be one.
  template <index_t Count = most, class Work>
  [[gnu::always_inline]] auto with_count(index_t others, const Work& work) const {
    if constexpr (Count > 1) {
      if (std::min(wanted_, others) < Count) return with_count<Count - 1>(others, work);
    }
    return work(std::integral_constant<index_t, Count>());
  }

  /// Takes active coefficients around one that has `before` of them ahead of it. The choice must
  /// not depend on that coefficient's own value, so if it is active, it is left out of the count.
  template <index_t Count>
  void choose(std::span<const index_t> active, index_t before, bool is_active) {
    const index_t others = std::ssize(active) - (is_active ? 1 : 0);
    const index_t stride =
        std::min(stride_, Count > 1 ? (others - 1) / std::max<index_t>(Count - 1, 1) : stride_);
    const index_t extent = (Count - 1) * stride + 1;
    const index_t offset = Count % 2 == 1 ? stride / 2 : 0;  // Keeps the middle partner apart too.
    index_t place = std::clamp<index_t>(before - extent / 2 + offset, 0, others - extent);
#pragma GCC unroll 8
    for (index_t j = 0; j < Count; ++j, place += stride) {
      members_[j] = active[place + (is_active && place >= before ? 1 : 0)];
    }

    // The system's L D L' factors, with the reciprocal of D on the diagonal.
#pragma GCC unroll 8
    for (index_t i = 1; i < Count; ++i) {
      const Real rest = eliminate(members_[i], i, factors_[i]);
      factors_[i][i] = 1 / std::max(rest, ridge_);
    }
  }

  /// The line of coefficient k.
  template <index_t Count>
  [[nodiscard]] partner_line<Real, Count> line(index_t k) const {
    std::array<Real, most> shares;
    const Real rest = eliminate(k, Count, shares);
    partner_line<Real, Count> found;
    Real first_share = 1;
    Real length = 1;
#pragma GCC unroll 8
    for (index_t i = Count - 1; i > 0; --i) {
#pragma GCC unroll 8
      for (index_t j = Count - 1; j > i; --j) shares[i] -= factors_[j][i] * shares[j];
      first_share -= shares[i];
      length += shares[i] * shares[i];
      found.direction[i + 1] = {members_[i], -shares[i]};
    }
    found.direction[0] = {k, 1};
    found.direction[1] = {members_[0], -first_share};
    found.curvature = std::max<Real>(0, rest - ridge_ * (length + first_share * first_share));
    return found;
  }

 private:
  /// Eliminates partners 1 to count - 1 from coefficient k's row. Writes the multipliers, and
  /// returns what is left of the diagonal.
  Real eliminate(index_t k, index_t count, std::array<Real, most>& multipliers) const {
    const Real* const own = &(*hessian_)(0, k);
    const Real* const first = &(*hessian_)(0, members_[0]);
    const Real offset = first[members_[0]] - first[k] + ridge_;
    Real rest = own[k] - first[k] + offset + ridge_;
    std::array<Real, most> row;
#pragma GCC unroll 8
    for (index_t i = 1; i < count; ++i) {
      row[i] = own[members_[i]] - first[members_[i]] + offset;
#pragma GCC unroll 8
      for (index_t j = 1; j < i; ++j) row[i] -= factors_[i][j] * row[j];
      multipliers[i] = row[i] * factors_[i][i];
      rest -= row[i] * multipliers[i];
    }
    return rest;
  }

  const matrix<Real>* hessian_;
  index_t wanted_ = 1;
  index_t stride_ = 1;
  Real ridge_ = 0;
  std::array<index_t, most> members_{};
  std::array<std::array<Real, most>, most> factors_{};
};

}  // namespace monge::detail
