// R-hat and the effective sample size of one series, as in Vehtari, Gelman, Simpson, Carpenter and
// Buerkner (2021), "Rank-normalization, folding, and localization".
#pragma once

#include <monge/core/dense.hpp>
#include <monge/core/types.hpp>
#include <monge/diagnostics/autocovariance.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace monge::detail {

/// An even number M of half chains of N >= 2 draws each, laid end to end. The object is a
/// workspace: fill `values()`, call `center()`, and then ask for the statistics.
template <std::floating_point Real>
class split_chains {
 public:
  split_chains(index_t count, index_t length)
      : count_(count), length_(length), values_(count * length), means_(count) {}

  [[nodiscard]] std::span<Real> values() { return values_; }

  /// Takes each half chain's mean out, and finds the within-chain variance W and the estimate
  /// V = W (N - 1) / N + variance of the means, of the variance of the target.
  void center() {
    Real grand_mean = 0;
    for (index_t m = 0; m < count_; ++m) {
      const std::span<Real> chain = values().subspan(m * length_, length_);
      const Real first = chain[0];  // Summing about it leaves a stuck chain exactly zero.
      shift(chain, -first);
      const Real rest = sum(chain) / Real(length_);
      shift(chain, -rest);
      means_[m] = first + rest;
      grand_mean += means_[m] / Real(count_);
    }
    pooled_ = lagged_product(0);
    within_ = pooled_ * Real(length_) / Real(length_ - 1);
    for (const Real mean : means_) pooled_ += square(mean - grand_mean) / Real(count_ - 1);
    transformed_ = false;
  }

  /// sqrt(V / W): infinite for chains stuck at different values, NaN if all draws are equal.
  [[nodiscard]] Real rhat() const { return std::sqrt(pooled_ / within_); }

  /// M N / tau, where tau = -1 + 2 sum_k P_k and P_k = rho(2k) + rho(2k + 1). The sum follows
  /// Geyer's initial monotone sequence: P_k may not rise, and ends before it turns negative. As in
  /// Stan and ArviZ, the next even lag is added and tau is at least 1 / log10(M N).
  [[nodiscard]] Real effective_size() {
    const Real size = Real(count_ * length_);
    if (pooled_ == 0) return size;
    Real even = 1;
    Real pair = even + autocorrelation(1);
    Real least_pair = pair;
    Real tau = -1;
    for (index_t lag = 2; lag < length_ - 2 && pair > 0; lag += 2) {
      least_pair = std::min(least_pair, pair);
      tau += 2 * least_pair;
      even = autocorrelation(lag);
      pair = even + autocorrelation(lag + 1);
    }
    if (even > 0 || pair >= 0) tau += even;
    return size / std::max(tau, 1 / std::log10(size));
  }

 private:
  /// A Fourier transform gives every lag for the price of about this many direct ones. Chains that
  /// mix need far fewer, and stuck chains cost O(M N log N).
  static constexpr index_t direct_lags = 160;

  Real autocorrelation(index_t lag) {
    if (lag >= direct_lags && !transformed_) {
      covariances_ = mean_autocovariances<Real>(values_, length_);
      transformed_ = true;
    }
    const Real covariance = transformed_ ? covariances_[lag] : lagged_product(lag);
    return 1 - (within_ - covariance) / pooled_;
  }

  /// The autocovariance with divisor N, averaged over the half chains.
  [[nodiscard]] Real lagged_product(index_t lag) const {
    Real total = 0;
    for (index_t m = 0; m < count_; ++m) {
      const Real* const chain = &values_[m * length_];
      total += kernels::dot(chain, chain + lag, length_ - lag);
    }
    return total / Real(count_ * length_);
  }

  index_t count_;
  index_t length_;
  std::vector<Real> values_;
  std::vector<Real> means_;
  Real within_ = 0;
  Real pooled_ = 0;
  bool transformed_ = false;
  std::vector<Real> covariances_;  ///< At every lag, once `transformed_`.
};

}  // namespace monge::detail
