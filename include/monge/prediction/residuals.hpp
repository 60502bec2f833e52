// How far a new unit falls from its prediction, as the held-out residual curves show it. A residual
// curve, observed less predicted quantiles, is the residual map less the identity, indexed by
// level.
#pragma once

#include <monge/core/bands.hpp>
#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/student.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/atoms.hpp>
#include <monge/prediction/chosen.hpp>
#include <monge/prediction/grid.hpp>
#include <monge/prediction/sampled_set.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace monge::detail {

/// More units than this are represented by an evenly spaced choice of them.
inline constexpr index_t max_residual_curves = 500;

/// A new unit is its prediction plus sqrt(1 + leverage) scale(prediction) times a curve like these.
template <class Real>
struct residual_model {
  matrix<Real> curves{};    ///< A row for each; none if there was a single unit or group.
  Real freedom = 1;         ///< The effective number of groups, less what the fit has used up.
  Real typical_spread = 1;  ///< Of the predictions.
  Real spread_power = 0;    ///< From 0, errors of one size, to 1, errors in proportion to spread.
  interval<Real> range = whole_line<Real>();  ///< The values that a response can take.
  Real least_spread = 0;  ///< Of the predictions. Errors are not taken to shrink beyond it.
  interval<Real> seen{};  ///< What the main covariates spanned,
  Real reach = 0;         ///< and twice their pooled standard deviation.
  atom_windows<Real> atoms{};

  /// What a covariate adds to any model's leverage by lying outside the data: its mean squared
  /// distance from them, in units of `reach`. So far out, errors grow in proportion to the
  /// distance.
  [[nodiscard]] Real remoteness(const vector<Real>& x) const {
    return reach > 0 ? square<Real>(curve_norm<Real>(x - clipped(x, seen)) / reach) : Real(0);
  }

  /// The standard deviation of the law with these quantiles.
  [[nodiscard]] static Real spread(const vector<Real>& quantiles) {
    return curve_norm<Real>(quantiles.array() - quantiles.dot(level_grid<Real>::get().weights));
  }

  [[nodiscard]] Real scale(const vector<Real>& quantiles) const {
    using std::pow;
    return pow(std::max(spread(quantiles), least_spread) / typical_spread + Real(0.1),
               spread_power);
  }

  void check() const {
    if (curves.rows() > 0)
      check_shape("residuals.curves", curves, curves.rows(), level_grid<Real>::size);
    check_between("fitted_model", "freedom", freedom, 1, Real(1e15));
    check_positive("fitted_model", "typical_spread", typical_spread);
    check_between("fitted_model", "spread_power", spread_power, 0, 1);
    check_non_negative("fitted_model", "the width of seen", seen.width());
    atoms.check();
    if (!atoms.empty() && curves.rows() == 0) reject("fitted_model", "atoms need residuals.curves");
    if (!(range.width() >= 0))
      reject("fitted_model", "range runs from ", range.lower, " to ", range.upper);
  }
};

/// The least-squares slope of y on x times 1 - 1 / t^2, for its t statistic, within [0, 1]. So a
/// slope that the data do not show counts as zero.
template <class Real>
[[nodiscard]] Real evident_slope(vector<Real> x, vector<Real> y) {
  x.array() -= x.mean();
  y.array() -= y.mean();
  if (x.size() < 5 || !(x.squaredNorm() > 1e-12 && x.dot(y) > 0)) return 0;
  const Real slope = x.dot(y) / x.squaredNorm();
  const Real variance = (y - slope * x).squaredNorm() / Real(x.size() - 2) / x.squaredNorm();
  return std::clamp<Real>(slope - variance / slope, 0, 1);
}

template <class Real>
[[nodiscard]] Real root_mean_square(const vector<Real>& values) {
  using std::sqrt;
  return values.stableNorm() / sqrt(Real(values.size()));
}

/// Where a new error falls with probability `level`, given held-out errors. If there are too few
/// for their ranks to reach that level, Student's interval extends their range.
template <class Real>
class jackknife_rule {
 public:
  jackknife_rule() = default;
  jackknife_rule(index_t errors, double level) : level_(level) {
    if (double(errors + 1) * (1 - level) < 2 - 1e-9)
      student_ = student_factor(Real(std::max<index_t>(1, errors - 1)), level);
  }

  [[nodiscard]] interval<Real> operator()(const vector<Real>& errors) const {
    const interval<Real> ranks = central_interval(errors, level_);
    if (student_ == 0) return ranks;
    const Real reach = student_ * root_mean_square(errors);
    return {std::min<Real>(ranks.lower, -reach), std::max(ranks.upper, reach)};
  }

 private:
  double level_ = 0;
  Real student_ = 0;
};

/// The half-width c s(p) of the band that holds a new error at all levels at once with probability
/// `level`. s(p) is the held-out curves' root mean square at p, and c is a rank of their largest
/// externally studentised residual r(p) / s'(p), where (f - 1) s'^2 = f s^2 - r^2 for f degrees of
/// freedom. Where the ranks cannot reach `level`, c grows from the last as Student's quantiles do.
template <class Real>
[[nodiscard]] vector<Real> whole_curve_reach(const residual_model<Real>& residuals, double level) {
  using Array = Eigen::ArrayX<Real>;
  const index_t count = residuals.curves.rows();
  // The model's freedom counts groups, but a large group still has many curves.
  const Real freedom =
      std::max({std::min(residuals.freedom, Real(count)), Real(Real(count) / 2), Real(2)});
  const Real unit = magnitude(residuals.curves);
  const matrix<Real> squares = (residuals.curves / unit).cwiseAbs2();
  vector<Real> variances = squares.colwise().mean();
  // A tenth of the overall scale is added, so that a level at which hardly any unit errs, as in an
  // atom, does not decide c.
  const Real least = variances.dot(level_grid<Real>::get().weights) / 100;
  if (!(least > 0)) return variances;
  variances.array() += least;

  Array largest = Array::Zero(count);
  for (index_t j = 0; j < variances.size(); ++j) {
    const Array ratios = squares.col(j) / variances[j];
    // The formula for s' is exact only for least squares, so it needs a floor.
    largest = largest.max(ratios / ((freedom - ratios) / (freedom - 1)).max(Real(0.02)));
  }
  vector<Real> scores = largest.sqrt();
  sort_values(as_span(scores));
  const auto rank = static_cast<index_t>(std::ceil(double(count + 1) * level - 1e-9));
  Real factor = scores[std::clamp<index_t>(rank, 1, count) - 1];
  if (rank > count) {
    factor *= student_factor<Real>(freedom - 1, level) /
              student_factor<Real>(freedom - 1, double(count) / double(count + 1));
  }
  return unit * factor * variances.cwiseSqrt();
}

/// Standardises the held-out residuals. Whether they grow with the predicted spread, as those of
/// incomes or counts do, is learnt by regressing the logarithm of one on that of the other.
template <RealNumber Real>
[[nodiscard]] residual_model<Real> fit_residuals(const sampled_set<Real>& units,
                                                 const held_out_fit<Real>& held_out,
                                                 const interval<Real>& range) {
  const training_set<Real>& data = units.sample();
  const auto chosen = evenly_chosen(held_out.quantiles.rows(), max_residual_curves);
  residual_model<Real> model{.range = range};
  if (chosen.empty()) return model;

  const Real groups = units.all().effective_size();
  const Real unused = (data.weights().array() / (1 + held_out.leverage.array())).sum();
  model.freedom = std::clamp<Real>(groups * unused, 1, std::max<Real>(1, groups - 1));

  if (data.has_main()) {
    const vector<Real> center = mean_row(data.before(), data.weights());
    const matrix<Real> deviations =
        data.before().array() - center.dot(level_grid<Real>::get().weights);
    model.seen = units.all().domain();
    model.reach = 2 * curve_norm(curve_norms(deviations), data.weights());
    if (!(model.reach > rounding_of(magnitude(center)))) model.reach = 0;
  }

  matrix<Real> predicted = chosen_rows(held_out.quantiles, chosen);
  vector<Real> spreads(predicted.rows());
  for (index_t k = 0; k < spreads.size(); ++k) {
    predicted.row(k) = nearest_quantiles<Real>(predicted.row(k), range);
    spreads[k] = residual_model<Real>::spread(predicted.row(k));
  }
  const matrix<Real> responses = chosen_rows(data.after(), chosen);
  const matrix<Real> errors = responses - predicted;
  vector<Real> scales = (1 + held_out.leverage(chosen).array()).sqrt();
  const vector<Real> sizes = curve_norms(errors).cwiseQuotient(scales);
  const Real typical = central_interval(spreads, 0).lower;
  if (typical > rounding_of(magnitude(responses)) && sizes.maxCoeff() > 0) {
    const vector<Real> log_spreads = (spreads.array() / typical + Real(0.1)).log();
    model.typical_spread = typical;
    model.least_spread = spreads.minCoeff();
    model.spread_power =
        evident_slope<Real>(log_spreads, (sizes.array() / sizes.mean() + Real(0.01)).log());
    scales.array() *= (model.spread_power * log_spreads.array()).exp();
  }
  model.curves = scales.cwiseInverse().asDiagonal() * errors;
  model.atoms =
      fit_atoms<Real>(responses, chosen_values(data.labels(), chosen), [&](index_t i, index_t k) {
        return clipped<Real>(predicted.row(i) + scales[i] * model.curves.row(k), range);
      });
  return model;
}

}  // namespace monge::detail
