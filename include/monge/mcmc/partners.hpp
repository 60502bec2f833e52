// The coefficients that make up for a change in another, and their shares of it.
#pragma once

#include <monge/core/types.hpp>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

namespace monge::detail {

/// Finds the direction d with d_k = 1, sum(d) = 0 and d_j = -share_j on the partners that minimises
/// d' (H + ridge I) d. Measured from partner 0 this is a small linear system, whose factors serve
/// every k that has the same partners.
template <class Real>
class partners {
 public:
  static constexpr index_t most = 6;

  partners(const matrix<Real>& hessian, Real ridge)
      : hessian_(&hessian), ridge_(std::move(ridge)) {}

  [[nodiscard]] index_t size() const { return size_; }
  [[nodiscard]] index_t operator[](index_t j) const { return members_[j]; }
  [[nodiscard]] const Real& share(index_t j) const { return shares_[j]; }

  /// Takes up to `wanted` active coefficients, `stride` apart, around a coefficient that has
  /// `before` of them ahead of it. The choice must not depend on that coefficient's own value, so
  /// if it is active, it is left out of the count.
  void choose(std::span<const index_t> active, index_t before, bool is_active, index_t wanted,
              index_t stride) {
    const index_t others = static_cast<index_t>(active.size()) - (is_active ? 1 : 0);
    size_ = std::min(wanted, others);
    if ((size_ - 1) * stride >= others) stride = (others - 1) / (size_ - 1);
    const index_t extent = (size_ - 1) * stride + 1;
    const index_t offset = size_ % 2 == 1 ? stride / 2 : 0;  // Keeps the middle partner apart too.
    index_t place = std::clamp<index_t>(before - extent / 2 + offset, 0, others - extent);
    for (index_t j = 0; j < size_; ++j, place += stride) {
      members_[j] = active[place + (is_active && place >= before ? 1 : 0)];
    }

    // The system's L D L' factors, with the reciprocal of D on the diagonal.
    for (index_t i = 1; i < size_; ++i) {
      std::array<Real, most> row;
      const Real rest = eliminate(members_[i], i, row, factors_[i]);
      factors_[i][i] = 1 / std::max(rest, ridge_);
    }
  }

  /// Sets the shares for coefficient k, and returns the curvature d' H d.
  [[nodiscard]] Real share_out(index_t k) {
    std::array<Real, most> row;
    const Real rest = eliminate(k, size_, row, shares_);
    shares_[0] = 1;
    Real length = 1;
    for (index_t i = size_ - 1; i > 0; --i) {
      for (index_t j = i + 1; j < size_; ++j) shares_[i] -= factors_[j][i] * shares_[j];
      shares_[0] -= shares_[i];
      length += shares_[i] * shares_[i];
    }
    return std::max<Real>(0, rest - ridge_ * (length + shares_[0] * shares_[0]));
  }

 private:
  /// Eliminates partners 1 to count - 1 from coefficient k's row. Writes the multipliers, and
  /// returns what is left of the diagonal.
  Real eliminate(index_t k, index_t count, std::array<Real, most>& row,
                 std::array<Real, most>& multipliers) const {
    const Real* const own = &(*hessian_)(0, k);
    const Real* const first = &(*hessian_)(0, members_[0]);
    const Real offset = first[members_[0]] - first[k] + ridge_;
    Real rest = own[k] - first[k] + offset + ridge_;
    for (index_t i = 1; i < count; ++i) {
      row[i] = own[members_[i]] - first[members_[i]] + offset;
      for (index_t j = 1; j < i; ++j) row[i] -= factors_[i][j] * row[j];
      multipliers[i] = row[i] * factors_[i][i];
      rest -= row[i] * multipliers[i];
    }
    return rest;
  }

  const matrix<Real>* hessian_;
  Real ridge_;
  index_t size_ = 0;
  std::array<index_t, most> members_{};
  std::array<Real, most> shares_{};
  std::array<std::array<Real, most>, most> factors_{};
};

}  // namespace monge::detail
