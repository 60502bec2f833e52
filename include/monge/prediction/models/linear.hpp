// Function-on-function regression between quantile functions,
//   Q_response(p) = a(p) + b Q_covariate(p) + sum over k of c_k(p) score_k(covariates),
// by ridge or on principal components. Held-out fits come from closed forms.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/principal_axes.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/grid.hpp>
#include <monge/prediction/models/features.hpp>
#include <monge/prediction/training_set.hpp>

#include <Eigen/Cholesky>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace monge::detail {

/// curves + slope main, where the slope is 0 if there is no main distribution.
template <class Curves>
[[nodiscard]] Curves plus_multiple(Curves curves, const typename Curves::Scalar& slope,
                                   const Curves& main) {
  if (slope != 0) curves += slope * main;
  return curves;
}

/// The least-squares slope of the responses' quantiles on the main covariate's, over all levels.
template <class Real>
[[nodiscard]] Real pooled_slope(const training_set<Real>& data) {
  if (!data.has_main()) return 0;
  const vector<Real>& levels = level_grid<Real>::get().weights;
  const Real unit = magnitude(data.before());
  const matrix<Real> x = centered(data.before(), data.weights()) / unit;
  const auto covariance = [&](const matrix<Real>& y) -> Real {
    return data.weights().dot(matrix<Real>(x.cwiseProduct(y)) * levels);
  };
  const Real variance = covariance(x);
  if (!(variance > square(rounding_of(Real(1))))) return 0;
  return covariance(centered(data.after(), data.weights())) / unit / variance;
}

/// a' W b.
template <class Real>
[[nodiscard]] matrix<Real> weighted_moment(const matrix<Real>& a, const vector<Real>& weights,
                                           const matrix<Real>& b) {
  return product(a.transpose() * weights.asDiagonal(), b);
}

/// Centred block means, scaled so that the length of a row is proportional to its W_2 norm.
template <class Real>
[[nodiscard]] matrix<Real> scaled_blocks(const matrix<Real>& curves, const vector<Real>& weights) {
  const vector<Real> roots = level_grid<Real>::get().block_weights.cwiseSqrt();
  const matrix<Real> blocks = centered(block_means(curves), weights) * roots.asDiagonal();
  return blocks / magnitude(blocks);
}

/// The fewest principal components that hold `share` of the curves' variance, but at most `most`.
/// The centred curves are about scores times loadings.
template <class Real>
struct response_components {
  response_components(const matrix<Real>& curves, const vector<Real>& weights, const Real& share,
                      index_t most = level_grid<Real>::blocks) {
    const matrix<Real> blocks = scaled_blocks(curves, weights);
    spectrum<Real> modes(weighted_moment(blocks, weights, blocks));
    modes.keep(std::min(most, components_for<Real>(modes.values, share * modes.values.sum())));
    variances = modes.values;
    const vector<Real> to_unit_variance = variances.array().rsqrt();
    scores = product(blocks, modes.axes) * to_unit_variance.asDiagonal();
    loadings = weighted_moment(scores, weights, centered(curves, weights));
  }

  vector<Real> variances;  ///< Up to a common factor.
  matrix<Real> scores;     ///< Of variance 1.
  matrix<Real> loadings;
};

template <class Real>
struct linear_model {
  feature_map<Real> features;
  vector<Real> center;          ///< Of the mapped features.
  matrix<Real> axes;            ///< Their principal axes, a column for each.
  matrix<Real> coefficients;    ///< The curves a, c_1, c_2, ... as rows.
  Real slope = 0;               ///< b.
  vector<Real> score_leverage;  ///< The leverage of each of (1, scores), per squared unit,
  Real outside_leverage = 0;    ///< and that of the directions in which no training unit varied.

  [[nodiscard]] vector<Real> quantiles(const covariate<Real>& x) const {
    return plus_multiple<vector<Real>>(coefficients.transpose() * scores(mapped(x)), slope,
                                       x.quantiles);
  }

  [[nodiscard]] Real leverage(const covariate<Real>& x) const {
    const vector<Real> z = mapped(x);
    const vector<Real> squares = scores(z).cwiseAbs2();
    return squares.dot(score_leverage) +
           outside_leverage * std::max<Real>(0, 1 + z.squaredNorm() - squares.sum());
  }

  [[nodiscard]] bool needs_main() const { return slope != 0 || features.cuts.size() > 0; }

  void check(index_t count) const {
    for (const rank_line<Real>& line : features.rank_lines) {
      check_between("fitted_model", "a ranked feature", line.feature, 0, count - 1);
      (void)broken_line<Real>(line.knots, line.ranks, {});
    }
    check_shape("features.center", features.center, count);
    check_shape("features.scale", features.scale, count);
    if (features.whitening.cols() > 0)
      check_shape("landmarks", features.landmarks, features.whitening.rows(), count);
    check_shape("center", center, features.size());
    check_shape("axes", axes, features.size(), axes.cols());
    check_shape("coefficients", coefficients, 1 + axes.cols(), level_grid<Real>::size);
    check_leverage("score_leverage", score_leverage, 1 + axes.cols());
    check_non_negative("fitted_model", "outside_leverage", outside_leverage);
  }

 private:
  [[nodiscard]] vector<Real> mapped(const covariate<Real>& x) const {
    return features(x.features.transpose(), x.quantiles.transpose()).row(0).transpose() - center;
  }

  [[nodiscard]] vector<Real> scores(const vector<Real>& z) const {
    vector<Real> all = vector<Real>::Ones(1 + axes.cols());
    all.tail(axes.cols()) = axes.transpose() * z;
    return all;
  }
};

/// The training units in the principal axes of their features, where every penalised least-squares
/// fit is a rescaling: the coefficients are diag(gain) S' W Y, for scores S, weights W and
/// responses Y. Several regressions can share one design. The data must outlive it, and hold two
/// groups.
template <class Real>
class linear_design {
 public:
  using result = cross_fitted<linear_model<Real>, Real>;

  linear_design(const training_set<Real>& data, feature_kind kind, const vector<Real>& shares)
      : data_(&data) {
    blank_.features = make_features(data, kind, shares);
    matrix<Real> z = blank_.features(data.features(), data.before());
    blank_.center = mean_row(z, weights());
    z.rowwise() -= blank_.center.transpose();
    const bool is_reduced = kind == feature_kind::moments;
    const matrix<Real> directions = is_reduced ? moment_directions(data) : matrix<Real>();
    if (is_reduced) z = product(z, directions);
    const spectrum<Real> modes(moment(z, z));
    blank_.axes = is_reduced ? product(directions, modes.axes) : modes.axes;
    variances_ = modes.values;
    scores_ = matrix<Real>::Ones(data.size(), 1 + variances_.size());
    scores_.rightCols(variances_.size()) = product(z, modes.axes);
  }

  /// Ridge regression. With `concurrent`, b is the pooled least-squares slope and the rest is
  /// fitted to what it leaves; otherwise b = 0. Penalties from 1e-6 to 100 times the features'
  /// variance are averaged with weights L^-n, where L is the mean held-out W_2 of the n groups: a
  /// likelihood, which is steadier than the single best penalty.
  [[nodiscard]] result ridge(bool concurrent = false) const {
    using std::pow;
    const Real slope = concurrent ? pooled_slope(*data_) : Real(0);
    const matrix<Real> response = plus_multiple(data_->after(), Real(-slope), data_->before());
    const matrix<Real> blocks = scaled_blocks(response, weights());
    const matrix<Real> moments = moment(scores_, blocks);

    constexpr index_t count = 25;
    const Real total = variances_.size() > 0 ? variances_.sum() : Real(1);
    vector<Real> penalties(count);
    vector<Real> losses(count);
    matrix<Real> gains(count, scores_.cols());
    for (index_t k = 0; k < count; ++k) {
      penalties[k] = total * pow(Real(10), Real(k) / 3 - 6);
      const vector<Real> gain = gain_of(variances_.array() + penalties[k]);
      const matrix<Real> residuals = blocks - product(scores_, gain.asDiagonal() * moments);
      losses[k] = held_out(gain, residuals).rowwise().norm().dot(weights()) + epsilon<Real>();
      gains.row(k) = gain;
    }
    const Real groups = data_->effective_size();
    vector<Real> shares = (losses.minCoeff() / losses.array()).pow(groups);
    shares /= shares.sum();

    result fitted = fit(response, gains.transpose() * shares);
    fitted.model.slope = slope;
    fitted.model.outside_leverage = shares.dot(penalties.cwiseInverse()) / groups;
    fitted.held_out.quantiles =
        plus_multiple(std::move(fitted.held_out.quantiles), slope, data_->before());
    return fitted;
  }

  /// The form of Chen, Lin and Mueller (2023): least squares between the leading principal
  /// components of each side, as many as hold 95% of its variance. The held-out fits keep the
  /// components of all the training units.
  [[nodiscard]] result tangent() const {
    const Real share(0.95);
    // Leaving out a group must leave a residual degree of freedom.
    const index_t most = std::max<index_t>(0, std::ssize(data_->groups()) - 3);
    const index_t count =
        std::min(components_for<Real>(variances_, share * variances_.sum()), most);

    const response_components<Real> components(data_->after(), weights(), share);
    const matrix<Real>& unit_scores = components.scores;
    const matrix<Real>& loadings = components.loadings;

    // The prediction is the barycentre, plus what the regression of the scores adds to their mean.
    result fitted =
        leading(count).fit(unit_scores, gain_of(variances_.head(count) * Real(1 + 1e-9)));
    const result mean_scores = leading(0).fit(unit_scores, gain_of({}));
    const result base = barycenter();
    fitted.model.coefficients = product(fitted.model.coefficients, loadings);
    fitted.model.coefficients.row(0) += base.model.coefficients.row(0);
    fitted.held_out.quantiles =
        base.held_out.quantiles +
        product(fitted.held_out.quantiles - mean_scores.held_out.quantiles, loadings);
    return fitted;
  }

  /// Least squares at each level. Once its predictions are made monotone, this is the global
  /// Frechet regression of Petersen and Mueller (2019). The trace of a penalty keeps held-out fits
  /// finite where a unit alone decides a coefficient.
  [[nodiscard]] result least_squares() const {
    return fit(data_->after(), gain_of(variances_ * Real(1 + 1e-9)));
  }

  /// The responses' barycentre, whatever the covariates.
  [[nodiscard]] result barycenter() const { return leading(0).fit(data_->after(), gain_of({})); }

 private:
  [[nodiscard]] const vector<Real>& weights() const { return data_->weights(); }

  [[nodiscard]] matrix<Real> moment(const matrix<Real>& a, const matrix<Real>& b) const {
    return weighted_moment(a, weights(), b);
  }

  /// 1 for the intercept, and 1 over each score's variance with its penalty.
  [[nodiscard]] static vector<Real> gain_of(const vector<Real>& penalized) {
    vector<Real> gain = vector<Real>::Ones(1 + penalized.size());
    gain.tail(penalized.size()) = penalized.cwiseInverse();
    return gain;
  }

  [[nodiscard]] linear_design leading(index_t count) const {
    linear_design part = *this;
    part.blank_.axes = blank_.axes.leftCols(count);
    part.scores_ = scores_.leftCols(1 + count);
    return part;
  }

  /// s_i' diag(gain) s_i for each unit's scores s_i.
  [[nodiscard]] vector<Real> reach(const vector<Real>& gain) const {
    return matrix<Real>(scores_.cwiseAbs2()) * gain;
  }

  /// 1 - h_i, for the diagonal h of the hat matrix S diag(gain) S' W.
  [[nodiscard]] vector<Real> freedom(const vector<Real>& gain) const {
    return (1 - weights().array() * reach(gain).array()).max(epsilon<Real>());
  }

  /// (I - H)^-1 right. The shift keeps it finite where a group alone decides a coefficient.
  [[nodiscard]] static matrix<Real> solve_hat(const matrix<Real>& hat, const matrix<Real>& right) {
    matrix<Real> complement = -hat;
    complement.diagonal().array() += 1 + 1000 * epsilon<Real>();
    return complement.ldlt().solve(right);
  }

  /// Turns residuals into those of fits without each one's group: r_i / (1 - h_i) for a lone unit,
  /// and for a group (I - H)^-1 r with its block H = B B' of the symmetrised hat matrix. A large
  /// group uses (I - B B')^-1 = I + B (I - B' B)^-1 B'.
  [[nodiscard]] matrix<Real> held_out(const vector<Real>& gain,
                                      const matrix<Real>& residuals) const {
    matrix<Real> errors = freedom(gain).cwiseInverse().asDiagonal() * residuals;
    for (const auto& group : data_->groups()) {
      if (group.size() == 1) continue;
      const vector<Real> roots = weights()(group).cwiseSqrt();
      const matrix<Real> b =
          roots.asDiagonal() * chosen_rows(scores_, group) * gain.cwiseSqrt().asDiagonal();
      matrix<Real> r = roots.asDiagonal() * chosen_rows(residuals, group);
      if (b.rows() <= b.cols()) {
        r = solve_hat(product(b, b.transpose()), r);
      } else {
        r += product(b, solve_hat(product(b.transpose(), b), product(b.transpose(), r)));
      }
      errors(group, Eigen::indexing::all) = roots.cwiseInverse().asDiagonal() * r;
    }
    return errors;
  }

  [[nodiscard]] result fit(const matrix<Real>& response, const vector<Real>& gain) const {
    const matrix<Real> deviations = centered(response, weights());
    linear_model<Real> model = blank_;
    model.coefficients = gain.asDiagonal() * moment(scores_, deviations);
    const matrix<Real> residuals = deviations - product(scores_, model.coefficients);
    model.coefficients.row(0) += mean_row(response, weights());
    model.score_leverage = gain / data_->effective_size();
    vector<Real> leverage = reach(model.score_leverage).cwiseQuotient(freedom(gain));
    return {std::move(model), {response - held_out(gain, residuals), std::move(leverage)}};
  }

  const training_set<Real>* data_;
  linear_model<Real> blank_;  // The features and axes, without coefficients.
  vector<Real> variances_;
  matrix<Real> scores_;  // A column of ones, then a column for each axis.
};

}  // namespace monge::detail
