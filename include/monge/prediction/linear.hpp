// Function-on-function regression between quantile functions,
//   Q_response(p) = a(p) + b Q_covariate(p) + sum over k of c_k(p) score_k(covariates),
// by ridge or on principal components. Held-out fits come from closed forms.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/principal_axes.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/features.hpp>
#include <monge/prediction/grid.hpp>
#include <monge/prediction/training_set.hpp>

#include <Eigen/Cholesky>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace monge {

template <RealNumber Real = double>
struct linear_model {
  using value_type = Real;

  feature_map<Real> features;
  vector<Real> center;          ///< Of the mapped features.
  matrix<Real> axes;            ///< Their principal axes, a column for each.
  matrix<Real> coefficients;    ///< The curves a, c_1, c_2, ... as columns.
  Real slope = 0;               ///< b.
  vector<Real> score_leverage;  ///< The leverage of each of (1, scores), per squared unit,
  Real outside_leverage = 0;    ///< and that of the directions in which no training unit varied.

  [[nodiscard]] vector<Real> quantiles(const covariate<Real>& x) const {
    return detail::plus_scaled(detail::times(coefficients, scores(centered(x))), slope,
                               x.quantiles);
  }

  [[nodiscard]] Real leverage(const covariate<Real>& x) const {
    const vector<Real> z = centered(x);
    const vector<Real> squares = scores(z).cwiseAbs2();
    return squares.dot(score_leverage) +
           outside_leverage * std::max<Real>(0, 1 + z.squaredNorm() - squares.sum());
  }

 private:
  [[nodiscard]] vector<Real> centered(const covariate<Real>& x) const {
    return detail::columns_less(
               features(detail::as_column(x.features), detail::as_column(x.quantiles)), center)
        .col(0);
  }

  [[nodiscard]] vector<Real> scores(const vector<Real>& z) const {
    vector<Real> all = detail::filled<Real>(1 + axes.cols(), 1);
    all.tail(axes.cols()) = detail::column_dots(axes, z);
    return all;
  }
};

/// The training units in the principal axes of their features, where every penalised least-squares
/// fit is a rescaling: coefficient k is gain[k] times the weighted sum of response times score k.
/// Several regressions can share one design. Each takes the data that the design was made from,
/// which must hold two groups or more.
template <RealNumber Real = double>
class linear_design {
 public:
  linear_design(const training_set<Real>& data, feature_kind kind) {
    if (data.groups().size() < 2) {
      detail::reject("linear_design", "data has one unit or group, but needs at least two");
    }
    blank_.features = make_features(data, kind);
    matrix<Real> z = blank_.features(data.features(), data.before());
    blank_.center = detail::mean_column(z, data.weights());
    z = detail::columns_less(std::move(z), blank_.center);
    const detail::spectrum<Real> modes(detail::cross_moment(z, z, data.weights()));
    blank_.axes = modes.axes;
    variances_ = modes.values;
    scores_ = matrix<Real>::Ones(1 + variances_.size(), data.size());
    scores_.bottomRows(variances_.size()) = detail::inner_products(modes.axes, z);
  }

  /// Ridge regression. With `concurrent`, b is the pooled least-squares slope and the rest is
  /// fitted to what it leaves; otherwise b = 0. Penalties from 1e-6 to 100 times the features'
  /// variance are averaged with weights L^-n, where L is the mean held-out W_2 of the n groups: a
  /// likelihood, which is steadier than the single best penalty.
  [[nodiscard]] model_fit<linear_model<Real>> ridge(const training_set<Real>& data,
                                                    bool concurrent = false) const {
    using std::pow, std::sqrt;
    const Real slope = concurrent ? pooled_slope(data) : Real(0);
    const matrix<Real> response = detail::plus_scaled(data.after(), -slope, data.before());
    const matrix<Real> blocks = scaled_blocks(data, response);
    const matrix<Real> moments = detail::cross_moment(blocks, scores_, data.weights());

    constexpr index_t penalties = 25;
    const Real total = variances_.size() > 0 ? variances_.sum() : Real(1);
    vector<Real> unseen_gain(penalties);  // Of a direction in which no unit varied.
    vector<Real> losses = detail::filled(penalties, detail::epsilon<Real>());
    matrix<Real> gains(scores_.rows(), penalties);
    for (index_t k = 0; k < penalties; ++k) {
      const Real penalty = total * pow(Real(10), Real(k) / 3 - 6);
      unseen_gain[k] = 1 / penalty;
      vector<Real> gain = detail::filled<Real>(scores_.rows(), 1);
      for (index_t j = 0; j < variances_.size(); ++j) gain[1 + j] /= variances_[j] + penalty;
      gains.col(k) = gain;
      const matrix<Real> fitted = detail::product(detail::scaled_columns(moments, gain), scores_);
      const matrix<Real> errors = held_out(data, gain, detail::plus_scaled(blocks, -1, fitted));
      for (index_t i = 0; i < data.size(); ++i) {
        const auto error = detail::column(errors, i);
        losses[k] += data.weights()[i] * sqrt(detail::dot(error, error));
      }
    }
    const Real least = std::ranges::min(detail::as_span(losses));
    const Real groups = data.effective_size();
    vector<Real> shares = losses;
    for (Real& share : shares) share = pow(least / share, groups);
    detail::multiply(shares, 1 / detail::sum(shares));

    auto result = fit(data, response, detail::times(gains, shares));
    result.model.slope = slope;
    result.model.outside_leverage = detail::dot(shares, unseen_gain) / groups;
    detail::add_scaled(result.held_out.quantiles, slope, data.before());
    return result;
  }

  /// The form of Chen, Lin and Mueller (2023): least squares between the leading principal
  /// components of each side, as many as hold `share` of its variance. The held-out fits keep the
  /// components of all the training units.
  [[nodiscard]] model_fit<linear_model<Real>> tangent(const training_set<Real>& data,
                                                      const Real& share = Real(0.95)) const {
    using std::sqrt;
    detail::check_between("linear_design::tangent", "share", share, 0, 1);
    // Leaving out a group must leave a residual degree of freedom.
    const index_t most = std::max<index_t>(0, std::ssize(data.groups()) - 3);
    const index_t count =
        std::min(detail::components_for<Real>(variances_, share * detail::sum(variances_)), most);
    vector<Real> gain = detail::filled<Real>(1 + count, 1);
    for (index_t j = 0; j < count; ++j) gain[1 + j] /= variances_[j] * Real(1 + 1e-9);

    const matrix<Real> blocks = scaled_blocks(data, data.after());
    detail::spectrum<Real> modes(detail::cross_moment(blocks, blocks, data.weights()));
    modes.keep(detail::components_for<Real>(modes.values, share * detail::sum(modes.values)));
    for (Real& value : modes.values) value = 1 / sqrt(value);
    const matrix<Real> unit_scores =
        detail::scaled_rows(modes.values, detail::inner_products(modes.axes, blocks));
    const matrix<Real> loadings = detail::cross_moment(data.after(), unit_scores, data.weights());

    // The prediction is the barycentre, plus what the regression of the scores adds to their mean.
    auto result = leading(count).fit(data, unit_scores, gain);
    const linear_design constant = leading(0);
    const vector<Real> one = detail::filled<Real>(1, 1);
    detail::add_scaled(result.held_out.quantiles, -1,
                       constant.fit(data, unit_scores, one).held_out.quantiles);
    auto base = constant.fit(data, data.after(), one);
    result.model.coefficients = detail::product(loadings, result.model.coefficients);
    detail::add_scaled(detail::column(result.model.coefficients, 0), 1, base.model.coefficients);
    detail::add_scaled(base.held_out.quantiles, 1,
                       detail::product(loadings, result.held_out.quantiles));
    result.held_out.quantiles = std::move(base.held_out.quantiles);
    return result;
  }

  /// The responses' barycentre, whatever the covariates.
  [[nodiscard]] model_fit<linear_model<Real>> barycenter(const training_set<Real>& data) const {
    return leading(0).fit(data, data.after(), detail::filled<Real>(1, 1));
  }

 private:
  linear_design() = default;

  [[nodiscard]] linear_design leading(index_t count) const {
    linear_design part;
    part.blank_ = blank_;
    part.blank_.axes = blank_.axes.leftCols(count);
    part.variances_ = variances_.head(count);
    part.scores_ = detail::rows_of(scores_, 0, 1 + count);
    return part;
  }

  [[nodiscard]] static Real pooled_slope(const training_set<Real>& data) {
    const vector<Real> center_x = detail::mean_column(data.before(), data.weights());
    const vector<Real> center_y = detail::mean_column(data.after(), data.weights());
    const Real unit = detail::magnitude(center_x);
    Real cross = 0;
    Real square = 0;
    for (index_t i = 0; i < data.size(); ++i) {
      const vector<Real> x = data.before().col(i) - center_x;
      const vector<Real> y = data.after().col(i) - center_y;
      vector<Real> weighted = x.cwiseProduct(level_grid<Real>::get().weights);
      detail::multiply(weighted, data.weights()[i] / unit);
      cross += detail::dot(weighted, y);
      square += detail::dot(weighted, x);
    }
    return square > detail::square<Real>(64 * detail::epsilon<Real>()) * unit ? Real(cross / square)
                                                                              : Real(0);
  }

  /// Centred block means, scaled so that the length of a column is proportional to its W_2 norm.
  [[nodiscard]] matrix<Real> scaled_blocks(const training_set<Real>& data,
                                           const matrix<Real>& curves) const {
    detail::check_size("linear_design", "data", data.size(), scores_.cols());
    matrix<Real> blocks =
        detail::scaled_rows<Real>(level_grid<Real>::get().block_weights.cwiseSqrt(),
                                  detail::centered(detail::block_means(curves), data.weights()));
    detail::multiply(blocks, 1 / detail::magnitude(blocks));
    return blocks;
  }

  /// 1 - h_i, for the diagonal h_i = weight_i score_i' diag(gain) score_i of the hat matrix.
  [[nodiscard]] vector<Real> freedom(const training_set<Real>& data,
                                     const vector<Real>& gain) const {
    vector<Real> free(data.size());
    for (index_t i = 0; i < data.size(); ++i) {
      const Real hat = data.weights()[i] * scores_.col(i).cwiseAbs2().dot(gain);
      free[i] = std::max<Real>(1 - hat, detail::epsilon<Real>());
    }
    return free;
  }

  /// (I - H)^-1 right, given H. The shift keeps it finite where a group alone decides a
  /// coefficient.
  [[nodiscard]] static matrix<Real> solve_hat(matrix<Real> complement, const matrix<Real>& right) {
    detail::multiply(complement, -1);
    for (index_t k = 0; k < complement.rows(); ++k)
      complement(k, k) += 1 + 1000 * detail::epsilon<Real>();
    const Eigen::LDLT<matrix<Real>> factors(complement);
    matrix<Real> result(right.rows(), right.cols());
    vector<Real> column;
    for (index_t j = 0; j < right.cols(); ++j) {
      column = right.col(j);
      result.col(j) = column = factors.solve(column);
    }
    return result;
  }

  /// Turns residuals into those of fits without each one's group: r_i / (1 - h_i) for a lone unit,
  /// and for a group (I - H)^-1 r with its block H = B'B of the symmetrised hat matrix. A large
  /// group uses (I - B'B)^-1 = I + B' (I - BB')^-1 B.
  [[nodiscard]] matrix<Real> held_out(const training_set<Real>& data, const vector<Real>& gain,
                                      matrix<Real> residuals) const {
    using std::sqrt;
    const vector<Real> free = freedom(data, gain);
    for (const auto& group : data.groups()) {
      const auto size = static_cast<index_t>(group.size());
      if (size == 1) {
        detail::multiply(detail::column(residuals, group[0]), 1 / free[group[0]]);
        continue;
      }
      matrix<Real> b(scores_.rows(), size);
      matrix<Real> r(residuals.rows(), size);
      vector<Real> roots(size);
      for (index_t k = 0; k < size; ++k) {
        roots[k] = sqrt(data.weights()[group[k]]);
        b.col(k) = scores_.col(group[k]);
        r.col(k) = residuals.col(group[k]);
      }
      b = detail::scaled_rows<Real>(gain.cwiseSqrt(), detail::scaled_columns(b, roots));
      r = detail::transposed(detail::scaled_columns(r, roots));
      if (size <= b.rows()) {
        r = solve_hat(detail::inner_products(b, b), r);
      } else {
        const matrix<Real> outer = detail::product(b, detail::transposed(b));
        detail::add_scaled(r, 1,
                           detail::inner_products(b, solve_hat(outer, detail::product(b, r))));
      }
      r = detail::scaled_columns<Real>(detail::transposed(r), roots.cwiseInverse());
      for (index_t k = 0; k < size; ++k) residuals.col(group[k]) = r.col(k);
    }
    return residuals;
  }

  [[nodiscard]] model_fit<linear_model<Real>> fit(const training_set<Real>& data,
                                                  const matrix<Real>& response,
                                                  const vector<Real>& gain) const {
    detail::check_size("linear_design", "data", data.size(), scores_.cols());
    const vector<Real> center = detail::mean_column(response, data.weights());
    matrix<Real> residuals = detail::columns_less(response, center);
    linear_model<Real> model = blank_;
    model.coefficients =
        detail::scaled_columns(detail::cross_moment(residuals, scores_, data.weights()), gain);
    detail::add_scaled(residuals, -1, detail::product(model.coefficients, scores_));
    detail::add_scaled(detail::column(model.coefficients, 0), 1, center);
    model.score_leverage = gain / data.effective_size();

    vector<Real> leverage = freedom(data, gain);
    for (index_t i = 0; i < data.size(); ++i) {
      leverage[i] = scores_.col(i).cwiseAbs2().dot(model.score_leverage) / leverage[i];
    }
    matrix<Real> predicted = held_out(data, gain, std::move(residuals));
    detail::multiply(predicted, -1);
    detail::add_scaled(predicted, 1, response);
    return {std::move(model), {std::move(predicted), leverage}};
  }

  linear_model<Real> blank_;  // The features and axes, without coefficients.
  vector<Real> variances_;
  matrix<Real> scores_;  // A row of ones, then a row for each axis.
};

}  // namespace monge
