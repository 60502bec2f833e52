// R-hat and the effective sample size of one series, as in Vehtari, Gelman, Simpson, Carpenter and
// Buerkner (2021), "Rank-normalization, folding, and localization".
#pragma once

#include <monge/core/types.hpp>

#include <unsupported/Eigen/FFT>

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <vector>

namespace monge::detail {

/// The autocovariances of centred columns at every lag, with divisor N and averaged over the
/// columns. By the Wiener-Khinchin theorem they are the inverse transform of the power spectrum.
template <std::floating_point Real>
[[nodiscard]] vector<Real> mean_autocovariances(const matrix<Real>& series) {
  const auto padded = static_cast<index_t>(std::bit_ceil(2 * std::size_t(series.rows())));
  Eigen::FFT<Real> fft;
  std::vector<Real> signal(padded);
  std::vector<std::complex<Real>> spectrum(padded);
  std::vector<std::complex<Real>> power(padded);
  for (index_t m = 0; m < series.cols(); ++m) {
    std::copy_n(&series(0, m), series.rows(), signal.data());
    fft.fwd(spectrum.data(), signal.data(), padded);
    for (index_t k = 0; k < padded; ++k) power[k] += std::norm(spectrum[k]) / Real(series.size());
  }
  vector<Real> covariances(padded);
  fft.inv(covariances.data(), power.data(), padded);
  return covariances;
}

/// M half chains of N >= 2 draws each, with their within-chain variance W and the estimate
/// V = W (N - 1) / N + variance of the means, of the variance of the target.
template <std::floating_point Real>
class split_chains {
 public:
  /// `draws` has a column for each half chain.
  explicit split_chains(matrix<Real> draws) : centered_(std::move(draws)) {
    vector<Real> means(centered_.cols());
    for (index_t m = 0; m < means.size(); ++m) {
      const Real first = centered_(0, m);  // Summing about it leaves a stuck chain exactly zero.
      means[m] = first + (centered_.col(m).array() - first).mean();
      centered_.col(m).array() -= means[m];
    }
    const Real n = Real(centered_.rows());
    within_ = autocovariance(0) * n / (n - 1);
    pooled_ = within_ * (n - 1) / n +
              (means.array() - means.mean()).square().sum() / Real(means.size() - 1);
  }

  /// sqrt(V / W): infinite for chains stuck at different values, NaN if all draws are equal.
  [[nodiscard]] Real rhat() const { return std::sqrt(pooled_ / within_); }

  /// M N / tau, where tau = -1 + 2 sum_k P_k and P_k = rho(2k) + rho(2k + 1). The sum follows
  /// Geyer's initial monotone sequence: P_k may not rise, and ends before it turns negative. As in
  /// Stan and ArviZ, the next even lag is added and tau is at least 1 / log10(M N).
  [[nodiscard]] Real effective_size() const {
    const Real size = Real(centered_.size());
    if (pooled_ == 0) return size;
    vector<Real> every_lag;
    const auto rho = [&](index_t lag) {
      if (lag == direct_lags) every_lag = mean_autocovariances(centered_);
      return 1 - (within_ - (lag < direct_lags ? autocovariance(lag) : every_lag[lag])) / pooled_;
    };
    Real even = 1;
    Real pair = even + rho(1);
    Real least_pair = pair;
    Real tau = -1;
    for (index_t lag = 2; lag < centered_.rows() - 2 && pair > 0; lag += 2) {
      least_pair = std::min(least_pair, pair);
      tau += 2 * least_pair;
      even = rho(lag);
      pair = even + rho(lag + 1);
    }
    if (even > 0 || pair >= 0) tau += even;
    return size / std::max(tau, 1 / std::log10(size));
  }

 private:
  /// A Fourier transform gives every lag for the price of about this many direct ones. Chains that
  /// mix need far fewer, and stuck chains cost O(M N log N).
  static constexpr index_t direct_lags = 160;

  /// With divisor N, averaged over the half chains.
  [[nodiscard]] Real autocovariance(index_t lag) const {
    const index_t overlap = centered_.rows() - lag;
    Real total = 0;
    for (const auto& chain : centered_.colwise())
      total += chain.head(overlap).dot(chain.tail(overlap));
    return total / Real(centered_.size());
  }

  matrix<Real> centered_;
  Real within_;
  Real pooled_;
};

}  // namespace monge::detail
