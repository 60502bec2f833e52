// The affinities of entropic transport between two grids, through the separable kernel.
#pragma once

#include <monge/core/cancellation.hpp>
#include <monge/transport/log_kernel.hpp>

#include <optional>
#include <utility>

namespace monge::detail {

/// K_ij = exp((f_i + g_j - C_ij) / epsilon), where g makes the first sums of the columns 1. On
/// grids of n points and side s, a sweep costs O(n s).
template <RealNumber Real>
class grid_affinity {
 public:
  static constexpr bool symmetric = false;

  /// `grids` and `masses` must outlive the object.
  grid_affinity(const grid_pair<Real>& grids, const array<Real>& masses, progress_watch watch)
      : grids_(grids), masses_(masses), log_masses_(masses.log()), watch_(std::move(watch)) {}

  Real build(const array<Real>& f, const Real& regularization) {
    to_targets_ = grids_.to_targets(regularization);
    to_sources_ = grids_.to_sources(regularization);
    regularization_ = regularization;
    exponents_ = f / regularization;
    log_first_sums_.resize(0);
    // A sum is the exponential of a difference of numbers as large as these.
    const array<Real> sizes = exponents_.isFinite().select(exponents_.abs(), 0);
    return epsilon<Real>() * (1 + sizes.maxCoeff());
  }

  void sweep(const vector<Real>& weights, array<Real>& sums, array<Real>& spread) {
    watch_.advance();
    const array<Real> log_sums = (*to_targets_)(weights.array().log() + exponents_);
    if (log_first_sums_.size() == 0) log_first_sums_ = log_sums;
    sums = (log_sums - log_first_sums_).exp();
    spread = ((*to_sources_)(log_masses_ - log_sums).col(0).array() + exponents_).exp();
  }

  [[nodiscard]] const array<Real>& column_masses() const { return masses_; }
  [[nodiscard]] array<Real> offsets() const { return -regularization_ * log_first_sums_; }  ///< g.

 private:
  const grid_pair<Real>& grids_;
  const array<Real>& masses_;
  array<Real> log_masses_;
  progress_watch watch_;
  std::optional<log_kernel<Real>> to_targets_, to_sources_;
  Real regularization_ = 0;
  array<Real> exponents_;  ///< f / epsilon.
  array<Real> log_first_sums_;
};

}  // namespace monge::detail
