// Function-on-function regression between quantile functions,
//   Q_response(p) = a(p) + b Q_covariate(p) + sum over k of c_k(p) score_k(covariates),
// by ridge or on principal components. Held-out fits come from closed forms.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/principal_axes.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/grid.hpp>
#include <monge/prediction/models/features.hpp>
#include <monge/prediction/models/responses.hpp>
#include <monge/prediction/sampled_set.hpp>

#include <Eigen/Cholesky>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

namespace monge::detail {

template <class Real>
struct linear_model {
  feature_map<Real> features;
  vector<Real> center;          ///< Of the mapped features.
  matrix<Real> axes;            ///< Their principal axes, a column for each.
  matrix<Real> coefficients;    ///< The curves a, c_1, c_2, ... as rows.
  Real slope = 0;               ///< b.
  vector<Real> score_leverage;  ///< The leverage of each of (1, scores), per squared unit,
  Real outside_leverage = 0;    ///< and that of the directions in which no training unit varied.

  [[nodiscard]] curve_estimate<Real> at(const covariate<Real>& x) const {
    const vector<Real> z =
        features(x.features.transpose(), x.quantiles.transpose()).row(0).transpose() - center;
    vector<Real> scores = vector<Real>::Ones(1 + axes.cols());
    scores.tail(axes.cols()) = axes.transpose() * z;
    const Real outside = std::max<Real>(0, 1 + z.squaredNorm() - scores.squaredNorm());
    return {plus_multiple<vector<Real>>(coefficients.transpose() * scores, slope, x.quantiles),
            scores.cwiseAbs2().dot(score_leverage) + outside_leverage * outside};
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
};

/// The training units in the principal axes of their features, where every penalised least-squares
/// fit is a rescaling: the coefficients are diag(gain) S' W Y, for scores S, weights W and
/// responses Y. One pass over the units gives S' W Y, and several regressions can share it. The
/// data must outlive the design, and hold two groups.
template <class Real>
class linear_design {
 public:
  using result = cross_fitted<linear_model<Real>, Real>;

  linear_design(const sampled_set<Real>& data, feature_kind kind, const vector<Real>& shares)
      : data_(&data) {
    blank_.features = make_features(data, kind, shares);
    const index_t count = blank_.features.size();
    const training_set<Real>& sample = data.sample();
    const matrix<Real> z = blank_.features(sample.features(), sample.before());

    // Sums about the sample's means lose nothing to cancellation.
    vector<Real> means(count + curve_size + sample.before().cols());
    means << mean_row(z, sample.weights()), mean_row(sample.after(), sample.weights()),
        mean_row(sample.before(), sample.weights());
    const matrix<Real> sums = sum_by_chunks<Real>(
        identity_order(data.all().size()), data.threads(), [&](const std::vector<index_t>& rows) {
          const unit_batch<Real> batch = data.all().batch(rows);
          matrix<Real> columns(std::ssize(rows), means.size());
          columns << blank_.features(batch.features, batch.before), batch.after, batch.before;
          columns.rowwise() -= means.transpose();
          return weighted_moment(with_ones(columns.leftCols(count)), batch.weights, columns);
        });
    const matrix<Real> covariances =
        sums.bottomRows(count) - product(sums.row(0).head(count).transpose(), sums.row(0));
    means += sums.row(0).transpose();
    blank_.center = means.head(count);
    curve_means_ = means.tail(means.size() - count);

    find_axes(covariances.leftCols(count), kind);
    moments_ = matrix<Real>::Zero(1 + variances_.size(), curve_means_.size());
    moments_.bottomRows(variances_.size()) =
        product(blank_.axes.transpose(), covariances.rightCols(curve_means_.size()));
    scores_ = scores_of(z);
  }

  /// Ridge regression. With `concurrent`, b is the pooled least-squares slope and the rest is
  /// fitted to what it leaves; otherwise b = 0. Penalties from 1e-6 to 100 times the features'
  /// variance are averaged with weights L^-n, where L is the mean held-out W_2 of the sample's n
  /// groups: a likelihood, which is steadier than the single best penalty.
  [[nodiscard]] result ridge(bool concurrent = false) const {
    using std::pow;
    const training_set<Real>& sample = data_->sample();
    const Real slope = concurrent ? pooled_slope(sample) : Real(0);

    constexpr index_t count = 25;
    const Real total = variances_.size() > 0 ? variances_.sum() : Real(1);
    vector<Real> penalties(count);
    matrix<Real> gains(scores_.cols(), count);
    for (index_t k = 0; k < count; ++k) {
      penalties[k] = total * pow(Real(10), Real(k) / 3 - 6);
      gains.col(k) = gain_of(variances_.array() + penalties[k]);
    }
    const scaled_blocks<Real> to_blocks(deviations(sample.after(), sample.before(), slope));
    const std::vector<matrix<Real>> errors = held_out_errors(gains, slope, to_blocks);
    vector<Real> losses(count);
    for (index_t k = 0; k < count; ++k)
      losses[k] = errors[k].rowwise().norm().dot(sample.weights()) + epsilon<Real>();
    vector<Real> shares = (losses.minCoeff() / losses.array()).pow(sample.effective_size());
    shares /= shares.sum();

    result fitted = fit(gains * shares, slope);
    fitted.model.outside_leverage =
        shares.dot(penalties.cwiseInverse()) / data_->all().effective_size();
    return fitted;
  }

  /// The form of Chen, Lin and Mueller (2023): least squares between the leading principal
  /// components of each side, as many as hold 95% of its variance. The held-out fits keep the
  /// components of all the training units.
  [[nodiscard]] result tangent() const {
    const Real share(0.95);
    // Leaving out a group must leave a residual degree of freedom.
    const index_t most = std::max<index_t>(0, std::ssize(data_->all().groups()) - 3);
    const index_t count =
        std::min(components_for<Real>(variances_, share * variances_.sum()), most);
    const training_set<Real>& sample = data_->sample();
    const response_components<Real> components(centered(sample.after(), sample.weights()),
                                               sample.weights(), share);

    // The prediction is the barycentre, plus the projection of what least squares adds to it.
    result fitted = leading(count).least_squares();
    const matrix<Real> base = barycenter().held_out.quantiles;
    matrix<Real>& coefficients = fitted.model.coefficients;
    coefficients.bottomRows(count) = components.projected(coefficients.bottomRows(count));
    fitted.held_out.quantiles = base + components.projected(fitted.held_out.quantiles - base);
    return fitted;
  }

  /// Least squares at each level. Once its predictions are made monotone, this is the global
  /// Frechet regression of Petersen and Mueller (2019). The trace of a penalty keeps held-out fits
  /// finite where a unit alone decides a coefficient.
  [[nodiscard]] result least_squares() const { return fit(gain_of(variances_ * Real(1 + 1e-9))); }

  /// The responses' barycentre, whatever the covariates.
  [[nodiscard]] result barycenter() const { return leading(0).least_squares(); }

 private:
  static constexpr index_t curve_size = level_grid<Real>::size;

  /// A linear map of curves, the rows.
  using reduction = std::function<matrix<Real>(const matrix<Real>&)>;

  [[nodiscard]] static matrix<Real> with_ones(const matrix<Real>& columns) {
    matrix<Real> all = matrix<Real>::Ones(columns.rows(), 1 + columns.cols());
    all.rightCols(columns.cols()) = columns;
    return all;
  }

  /// 1 for the intercept, and 1 over each score's variance with its penalty.
  [[nodiscard]] static vector<Real> gain_of(const vector<Real>& penalized) {
    return with_ones(penalized.cwiseInverse().transpose()).transpose();
  }

  void find_axes(matrix<Real> covariance, feature_kind kind) {
    const bool is_reduced = kind == feature_kind::moments;
    const matrix<Real> directions = is_reduced ? moment_directions(data_->all()) : matrix<Real>();
    if (is_reduced) covariance = product(directions.transpose(), product(covariance, directions));
    const spectrum<Real> modes(covariance);
    blank_.axes = is_reduced ? product(directions, modes.axes) : modes.axes;
    variances_ = modes.values;
  }

  [[nodiscard]] matrix<Real> scores_of(const matrix<Real>& z) const {
    return with_ones(product(z.rowwise() - blank_.center.transpose(), blank_.axes));
  }

  [[nodiscard]] linear_design leading(index_t count) const {
    linear_design part = *this;
    part.blank_.axes = blank_.axes.leftCols(count);
    part.variances_ = variances_.head(count);
    part.moments_ = moments_.topRows(1 + count);
    part.scores_ = scores_.leftCols(1 + count);
    return part;
  }

  /// Takes rows that hold a response and then a main covariate to what `slope` leaves of the first.
  [[nodiscard]] static matrix<Real> left_by(const Real& slope, const matrix<Real>& both) {
    return plus_multiple<matrix<Real>>(both.leftCols(curve_size), -slope,
                                       both.rightCols(both.cols() - curve_size));
  }

  /// Y: what the slope leaves of these responses, less its mean over all the units.
  [[nodiscard]] matrix<Real> deviations(const matrix<Real>& after, const matrix<Real>& before,
                                        const Real& slope) const {
    matrix<Real> rest = plus_multiple(after, Real(-slope), before);
    rest.rowwise() -= left_by(slope, curve_means_.transpose()).row(0);
    return rest;
  }

  /// s_i' diag(gain) s_i, with a row for each unit of the sample and a column for each gain.
  [[nodiscard]] matrix<Real> reach(const matrix<Real>& gains) const {
    return product(scores_.cwiseAbs2(), gains);
  }

  /// 1 - h_i likewise, for the diagonal h of the hat matrix S diag(gain) S' W.
  [[nodiscard]] matrix<Real> freedom(const matrix<Real>& gains) const {
    const vector<Real> weights = data_->all().weights()(data_->rows());
    return (1 - (weights.asDiagonal() * reach(gains)).array()).max(epsilon<Real>());
  }

  /// (I - H)^-1 right. The shift keeps it finite where a group alone decides a coefficient.
  [[nodiscard]] static matrix<Real> solve_hat(const matrix<Real>& hat, const matrix<Real>& right) {
    matrix<Real> complement = -hat;
    complement.diagonal().array() += 1 + 1000 * epsilon<Real>();
    return complement.ldlt().solve(right);
  }

  /// For each gain D, what a group adds to the coefficients C = D `moments`:
  ///   D^1/2 B' (I - B B')^-1 r = D^1/2 (I - B' B)^-1 B' r,
  /// where B = W^1/2 S D^1/2 and r = W^1/2 (Y - S C) have a row for each of its units. A group with
  /// more units than coefficients takes the second form, which needs only sums over them.
  [[nodiscard]] std::vector<matrix<Real>> influence(const std::vector<index_t>& group,
                                                    const matrix<Real>& gains, const Real& slope,
                                                    const reduction& reduce,
                                                    const matrix<Real>& moments) const {
    const index_t count = scores_.cols();
    const auto weighted_rows = [&](const std::vector<index_t>& rows) -> matrix<Real> {
      const unit_batch<Real> batch = data_->all().batch(rows);
      matrix<Real> both(std::ssize(rows), count + moments.cols());
      both << scores_of(blank_.features(batch.features, batch.before)),
          reduce(deviations(batch.after, batch.before, slope));
      return batch.weights.cwiseSqrt().asDiagonal() * both;
    };
    const auto products = [&](const std::vector<index_t>& rows) {
      const matrix<Real> both = weighted_rows(rows);
      return product(both.leftCols(count).transpose(), both);
    };
    const bool is_small = std::ssize(group) <= count;
    const matrix<Real> both =
        is_small ? weighted_rows(group) : sum_by_chunks<Real>(group, 1, products);

    std::vector<matrix<Real>> changes;
    for (index_t k = 0; k < gains.cols(); ++k) {
      const vector<Real> roots = gains.col(k).cwiseSqrt();
      const matrix<Real> b = both.leftCols(count) * roots.asDiagonal();
      const matrix<Real> r =
          both.rightCols(moments.cols()) - product(b, roots.asDiagonal() * moments);
      const matrix<Real> change =
          is_small ? product(b.transpose(), solve_hat(product(b, b.transpose()), r))
                   : solve_hat(roots.asDiagonal() * b, roots.asDiagonal() * r);
      changes.emplace_back(roots.asDiagonal() * change);
    }
    return changes;
  }

  /// For each gain, a column of `gains`, the sample's errors in fits without each one's group:
  /// r_i / (1 - h_i) for a lone unit with residual r_i, and else r_i plus s_i' times its group's
  /// `influence`. The errors are those of the curves as `reduce` gives them.
  [[nodiscard]] std::vector<matrix<Real>> held_out_errors(const matrix<Real>& gains,
                                                          const Real& slope,
                                                          const reduction& reduce) const {
    const training_set<Real>& sample = data_->sample();
    const matrix<Real> responses = reduce(deviations(sample.after(), sample.before(), slope));
    const matrix<Real> moments = reduce(left_by(slope, moments_));
    matrix<Real> factors = freedom(gains).cwiseInverse();
    std::vector<const std::vector<index_t>*> shared;  // The sample's parts of larger groups.
    for (const std::vector<index_t>& part : sample.groups()) {
      if (data_->whole_group(part[0]).size() == 1) continue;
      factors(part, Eigen::indexing::all).setOnes();
      shared.push_back(&part);
    }
    std::vector<matrix<Real>> errors;
    for (index_t k = 0; k < gains.cols(); ++k) {
      errors.emplace_back(factors.col(k).asDiagonal() *
                          (responses - product(scores_, gains.col(k).asDiagonal() * moments)));
    }
    parallel_for(std::ssize(shared), data_->threads(), [&](index_t g, int /*worker*/) {
      const std::vector<index_t>& part = *shared[g];
      const auto changes = influence(data_->whole_group(part[0]), gains, slope, reduce, moments);
      const matrix<Real> scores = chosen_rows(scores_, part);
      for (index_t k = 0; k < gains.cols(); ++k)
        errors[k](part, Eigen::indexing::all) += product(scores, changes[k]);
    });
    return errors;
  }

  [[nodiscard]] result fit(const vector<Real>& gain, const Real& slope = 0) const {
    linear_model<Real> model = blank_;
    model.slope = slope;
    model.coefficients = gain.asDiagonal() * left_by(slope, moments_);
    model.coefficients.row(0) = left_by(slope, curve_means_.transpose());
    model.score_leverage = gain / data_->all().effective_size();
    const auto errors =
        held_out_errors(gain, slope, [](const matrix<Real>& curves) { return curves; });
    vector<Real> leverage = reach(model.score_leverage).cwiseQuotient(freedom(gain));
    return {std::move(model), {data_->sample().after() - errors[0], std::move(leverage)}};
  }

  const sampled_set<Real>* data_;
  linear_model<Real> blank_;  // The features and axes, without coefficients.
  vector<Real> variances_;
  vector<Real> curve_means_;  // Of the responses, and then of the main covariates.
  matrix<Real> moments_;      // S' W times those curves less their means, over all the units.
  matrix<Real> scores_;       // Of the sample: a column of ones, then a column for each axis.
};

}  // namespace monge::detail
