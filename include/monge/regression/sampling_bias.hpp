// The bias that comes of seeing only m draws of each law (section 3.3.2), and its removal.
//
// Noise in a covariate's quantiles blurs the map, and more pairs do not help. Two estimates avoid
// that. Half-samples blur twice as much, so extrapolating from them cancels the first-order bias.
// And the map between the pooled covariates and the pooled responses is not blurred at all, though
// noise between units biases it the other way. As in Deming's regression, the pooled map gets the
// share of the residual that is still due to sampling after the extrapolation.
#pragma once

#include <monge/basis/concepts.hpp>
#include <monge/core/dense.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/wasserstein_loss.hpp>

#include <algorithm>
#include <utility>

namespace monge::detail {

/// The mean, over each bin of one histogram on [0, 1], of the monotone map to another. It must be
/// the mean, as in the loss, because on tied data one bin goes to many.
template <class Real>
[[nodiscard]] vector<Real> pooled_map(const vector<Real>& from, const vector<Real>& to) {
  const index_t bins = from.size();
  vector<Real> map(bins);
  index_t j = 0;
  Real used = 0;  // Of bin j.
  const auto position = [&] { return Real(j) + (to[j] > 0 ? Real(used / to[j]) : Real(0)); };
  for (index_t i = 0; i < bins; ++i) {
    Real moved = 0;
    Real moment = 0;
    while (j + 1 < bins || used < to[j]) {
      if (used >= to[j]) {
        ++j;
        used = 0;
        continue;
      }
      const Real start = position();
      const bool fits = from[i] - moved < to[j] - used;
      const Real mass = std::max<Real>(0, fits ? from[i] - moved : to[j] - used);
      used = fits ? used + mass : to[j];
      moved += mass;
      moment += mass * (start + position()) / 2;
      if (fits) break;
    }
    map[i] = (moved > 0 ? Real(moment / moved) : position()) / Real(bins);
  }
  return map;
}

/// Whether the middle half of a histogram's mass is spread over enough bins to map it.
template <class Real>
[[nodiscard]] bool resolves(const vector<Real>& masses) {
  const Real total = sum(masses);
  Real level = 0;
  index_t bins = 0;
  for (const Real& mass : as_span(masses)) {
    level += mass;
    bins += 4 * level > total && 4 * level < 3 * total ? 1 : 0;
  }
  return bins >= 16;
}

/// How much of each remedy to apply.
template <class Real>
struct bias_remedies {
  Real extrapolation = 0;
  Real pooling = 0;
};

template <class Real>
class sampling_bias {
 public:
  template <MonotoneBasis Basis>
  sampling_bias(const wasserstein_loss<Basis>& loss, const matrix<Real>& response_masses)
      : blur_(zeros<Real>(response_masses.rows(), response_masses.cols())) {
    const auto halves = loss.summary().half_samples();
    if (!halves) return;
    add_scaled(blur_, 1, response_masses);
    add_scaled(blur_, -1, halves->response);
    extra_constant_ = halves->constant - loss.constant();
    sampling_noise_ = halves->sampling_noise;

    const vector<Real> weights = loss.summary().group_weights();
    const Real total = sum(weights);
    const vector<Real> from = row_sums(halves->pooled_covariates);
    const vector<Real> to = row_sums(halves->pooled_responses);
    if (sum(from) < total * Real(0.999)) return;  // Some pairs were not samples.
    if (!resolves(from) || !resolves(to)) return;
    const index_t bins = from.size();
    vector<Real> middles(bins);
    for (index_t i = 0; i < bins; ++i) middles[i] = (Real(i) + Real(0.5)) / Real(bins);
    design_ = loss.space().unit_design(middles);
    weighted_design_ = transposed(scaled_rows(from, design_));
    map_ = pooled_map(from, to);
    resolution_ = total / square(Real(bins));

    // A group's pull on the pooled map is (1 - w_g / W) (the map without it - the map).
    matrix<Real> changes = zeros<Real>(bins, weights.size());
    for (index_t g = 0; g < weights.size(); ++g) {
      vector<Real> other_from = from;
      vector<Real> other_to = to;
      add_scaled(other_from, -1, column(halves->pooled_covariates, g));
      add_scaled(other_to, -1, column(halves->pooled_responses, g));
      vector<Real> change = pooled_map(other_from, other_to);
      add_scaled(change, -1, map_);
      add_scaled(column(changes, g), 1 - weights[g] / total, change);
    }
    pooled_gradients_ = product(weighted_design_, changes);
  }

  /// By group, the response masses less those of the half-samples: the first-order bias, reversed.
  [[nodiscard]] const matrix<Real>& blur() const { return blur_; }

  /// `residual` is the summed squared distance of a map whose values at the nodes are `map`.
  [[nodiscard]] bias_remedies<Real> remedies(const Real& residual, const vector<Real>& map) const {
    const Real growth = extra_constant_ + 2 * dot(map, row_sums(blur_));
    if (!(growth > 0 && residual > 0)) return {};
    // Halving independent draws at most doubles the residual. Where it does far more, the values
    // were not such draws (they may be a grid of quantiles), and have that much less bias.
    const Real extrapolation = std::min<Real>(1, 2 * residual / growth);
    const Real between_units = std::max<Real>(0, residual + growth - sampling_noise_) + resolution_;
    const Real left = residual - extrapolation * growth;
    const bool pools = map_.size() > 0 && left > between_units;
    return {extrapolation, pools ? Real(1 - between_units / left) : Real(0)};
  }

  /// The pooled map's counterpart of b - A theta. Only if `remedies` pools.
  [[nodiscard]] vector<Real> pooled_score(const vector<Real>& theta) const {
    vector<Real> residuals = map_;
    add_scaled(residuals, -1, times(design_, theta));
    return times(weighted_design_, residuals);
  }

  /// Its counterpart of the groups' gradients.
  [[nodiscard]] const matrix<Real>& pooled_gradients() const { return pooled_gradients_; }

 private:
  matrix<Real> blur_;
  Real extra_constant_ = 0;
  Real sampling_noise_ = 0;
  Real resolution_ = 0;  ///< The squared error of the histograms themselves.
  matrix<Real> design_;
  matrix<Real> weighted_design_;
  vector<Real> map_;
  matrix<Real> pooled_gradients_;
};

}  // namespace monge::detail
