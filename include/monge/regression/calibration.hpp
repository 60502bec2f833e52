// Credible bands that cover the true map as often as they say.
//
// The Gibbs posterior spreads as if the noise were white, but a pair's noise is a smooth curve, so
// no one learning rate suits every x. Calibration therefore samples at a high rate, where the
// posterior's own spread stands mainly for what the data leave open, and then adds the sampling
// error of the posterior mean to each draw, with the shape that the pairs themselves show.
#pragma once

#include <monge/basis/concepts.hpp>
#include <monge/core/dense.hpp>
#include <monge/core/isotonic.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/quadratic_loss.hpp>
#include <monge/loss/wasserstein_loss.hpp>
#include <monge/mcmc/chains.hpp>
#include <monge/mcmc/mixed_kernel.hpp>
#include <monge/prior/concepts.hpp>
#include <monge/regression/error_model.hpp>
#include <monge/regression/posterior.hpp>
#include <monge/regression/sample_posterior.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

namespace monge {

/// Calibration keeps the learning rate times the number of pairs below this, or below up to 1e4
/// times this where a long tail squeezes the bulk. Noise-free data reach it, and get bands about
/// 1e-4 of the response domain wide.
inline constexpr double max_total_rate = 1e9;

namespace detail {

template <class Real>
struct draw_moments {
  vector<Real> mean;
  matrix<Real> covariance;

  explicit draw_moments(matrix<Real> draws) : mean(draws.cols()) {
    for (index_t k = 0; k < draws.cols(); ++k) {
      mean[k] = sum(column(draws, k)) / Real(draws.rows());
      shift(column(draws, k), -mean[k]);
    }
    covariance = product(transposed(draws), draws);
    multiply(covariance, 1 / Real(draws.rows()));
  }
};

/// The point of the simplex whose levels theta_0 + ... + theta_k are nearest to those of `theta`
/// plus `lift`. The levels are the map's control points, so the map moves no more than they do.
template <class Real>
[[nodiscard]] vector<Real> restore_monotonicity(vector<Real> theta, vector<Real> lift,
                                                const vector<Real>& weights) {
  const index_t count = lift.size();
  Real level = 0;
  for (index_t k = 0; k < count; ++k) lift[k] += level += theta[k];
  const vector<Real> levels = isotonic_regression<Real>(std::move(lift), weights);
  level = 0;
  for (index_t k = 0; k < count; ++k) {
    const Real next = std::clamp<Real>(levels[k], level, 1);
    theta[k] = next - std::exchange(level, next);
  }
  theta[count] = 1 - level;
  return theta;
}

}  // namespace detail

/// Use in three steps: construct; sample `target()` at `learning_rate()`; `widen` the result.
template <RealNumber Real>
class calibration {
 public:
  /// Finds the rate with a few short chains. It needs `min_calibration_groups` groups of pairs, and
  /// takes `seed`, `threads` and `progress` from the options.
  template <MonotoneBasis Basis, DensityPrior P>
  calibration(const wasserstein_loss<Basis>& loss, const P& prior, const run_options& options = {})
      : errors_(loss), target_(loss.form()), seed_(options.seed) {
    const auto total = static_cast<double>(errors_.total_weight());
    // The posterior's variance, at a typical x, is made this share of the sampling
    // variance. It is a margin too, wider with few groups, whose errors may be skewed.
    const double share = 0.08 + 3.5 / errors_.groups();

    // `widen` measures the error at whatever rate is reached, so the search need not be exact.
    rate_ = 1e5 / total;
    const auto kernel = [&] { return mixed_kernel(target_, prior, {.learning_rate = rate_}); };
    chain_set chains(kernel(),
                     {.seed = ~seed_, .threads = options.threads, .progress = options.progress});
    for (int round = 0, settled = 0; round < 12 && settled < 2; ++round) {
      const auto draws = chains.run(kernel(), 50, 100, 2, "calibrating");
      cancelled_ = draws.cancelled;
      if (cancelled_) return;
      const detail::draw_moments<Real> now(draws.coefficients);
      const matrix<Real> shifts = jackknife(now);
      const double factor =
          std::clamp(errors_.variance_ratio(now.mean, now.covariance, shifts) / share, 0.05, 20.0);
      // Where a long tail squeezes the bulk into a sliver of the domain, the limit follows it.
      const double sliver = std::clamp(10 * errors_.bulk_spread(now.mean), 0.01, 1.0);
      const double highest = max_total_rate / (total * sliver * sliver);
      const double previous = std::exchange(rate_, std::min(rate_ * factor, highest));
      settled += std::abs(std::log(rate_ / previous)) < 0.4 ? 1 : 0;
      remedy_ = errors_.remedies(now.mean);
      target_ = errors_.corrected_loss(remedy_, now.mean);
    }
  }

  [[nodiscard]] bool cancelled() const { return cancelled_; }
  [[nodiscard]] double learning_rate() const { return rate_; }

  /// The loss, less the bias of finite samples if it was reduced with half-samples.
  [[nodiscard]] const quadratic_loss<Real>& target() const { return target_; }

  /// Adds to each draw a Student-t vector with the jackknife covariance and a normal multiple of
  /// the systematic error, and makes it monotone again. The diagnostics and the inclusion
  /// probabilities stay those of the chains.
  template <MonotoneBasis Basis>
  [[nodiscard]] posterior<Basis> widen(const posterior<Basis>& gibbs) const {
    if (gibbs.size() == 0) return gibbs;
    const detail::draw_moments<Real> now(gibbs.coefficients());
    const matrix<Real> shifts = jackknife(now);
    const vector<Real> systematic = errors_.systematic_error(remedy_, now.mean);

    // Where two levels cross, the less certain one gives way.
    vector<Real> precisions(systematic.size());
    vector<Real> moved = detail::filled<Real>(shifts.cols(), 0);
    Real variance = 0;
    for (index_t k = 0; k < precisions.size(); ++k) {
      detail::add_scaled(moved, 1, detail::row_of(shifts, k));
      variance +=
          2 * detail::sum(detail::column(now.covariance, k).first(k)) + now.covariance(k, k);
      precisions[k] = 1 / (std::max<Real>(variance, 1e-20) + detail::dot(moved, moved) +
                           detail::square(systematic[k]));
    }

    random_engine rng(seed_, max_chains);
    const double shape = (errors_.groups() - 1) / 2;
    matrix<Real> draws = gibbs.coefficients();
    constexpr index_t block = 64;
    matrix<Real> noise = detail::zeros<Real>(shifts.cols(), block);
    for (index_t first = 0; first < draws.rows(); first += block) {
      for (index_t i = 0; i < block; ++i) {
        const double scale = std::sqrt(shape / draw_gamma(rng, shape));
        for (Real& z : detail::column(noise, i)) z = scale * draw_normal(rng);
      }
      const matrix<Real> moves = detail::product(shifts, noise);
      for (index_t i = 0; i < std::min(block, draws.rows() - first); ++i) {
        vector<Real> theta = detail::row_of(draws, first + i);
        detail::add_scaled(theta, 1, detail::column(moves, i));
        vector<Real> lift = systematic;
        detail::multiply(lift, Real(draw_normal(rng)));
        detail::set_row(
            draws, first + i,
            detail::restore_monotonicity(std::move(theta), std::move(lift), precisions));
      }
    }
    posterior_info info = gibbs.info();
    info.calibrated = true;
    info.corrected_for_sampling = remedy_.extrapolation > 0;
    return {gibbs.space(), std::move(draws), std::move(info)};
  }

 private:
  [[nodiscard]] matrix<Real> jackknife(const detail::draw_moments<Real>& now) const {
    matrix<Real> response = now.covariance;
    detail::multiply(response, Real(rate_));
    return errors_.jackknife(remedy_, now.mean, response);
  }

  detail::error_model<Real> errors_;
  detail::bias_remedies<Real> remedy_;
  quadratic_loss<Real> target_;
  std::uint64_t seed_;
  double rate_ = 0;
  bool cancelled_ = false;
};

template <class Basis, class P>
calibration(const wasserstein_loss<Basis>&, const P&, const run_options& = {})
    -> calibration<scalar_t<P>>;

}  // namespace monge
