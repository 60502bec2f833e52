// Carries the blend of the forms, and the variance of its error, from one step to the next.
#pragma once

#include <monge/core/types.hpp>
#include <monge/prediction/forecast/forms.hpp>
#include <monge/prediction/grid.hpp>

#include <algorithm>
#include <cmath>

namespace monge::detail {

/// The weights h steps ahead, from those of a backtest that reaches H steps. Past H they are the
/// last ones to the power h / H. So a trend that the backtest did not favour dies away, where any
/// fixed share of it would carry a stationary series off in the end.
template <class Real>
[[nodiscard]] vector<Real> weights_ahead(const matrix<Real>& tested, index_t h) {
  if (h <= tested.rows()) return tested.row(h - 1);
  const vector<Real> last = tested.row(tested.rows() - 1);
  const vector<Real> odds = (last / last.maxCoeff()).array().pow(Real(h) / Real(tested.rows()));
  return odds / odds.sum();
}

/// The blended forecasts. Past the backtest's reach, it is the forms' steps that are blended.
template <class Real>
[[nodiscard]] matrix<Real> blend_forms(const form_forecasts<Real>& forms,
                                       const matrix<Real>& tested, const interval<Real>& domain) {
  matrix<Real> curves(forms[0].rows(), level_grid<Real>::size);
  for (index_t k = 0; k < curves.rows(); ++k) {
    matrix<Real> rows = at_step(forms, k);
    if (k >= tested.rows()) rows = (rows - at_step(forms, k - 1)).rowwise() + curves.row(k - 1);
    curves.row(k) = nearest_quantiles(mean_row(rows, weights_ahead(tested, k + 1)), domain);
  }
  return curves;
}

/// The variance of the error at each step, for several quantities. `squares` has the backtest's
/// mean squared errors M_h, and `disagreement` the weighted variance D_h of the forms' forecasts,
/// for h up to H or the last step. The variance never falls with h, and is the larger of two.
///
/// The measured one is M_h + D_h. Past H, its excess over M_1 grows as h^2 for the weight on
/// trends, whose slope may be wrong, as h for that on no change, and not at all for the rest.
///
/// A short backtest can miss all of that growth. So the other is what the forms themselves imply
/// for a series of length n: M_1 h (1 + h / n) for a random walk with an estimated drift, and
/// M_1 (1 + 12 h (h + n) / n^3) for an estimated line, each by the square of its weight.
template <class Real>
[[nodiscard]] matrix<Real> error_variances(const matrix<Real>& squares,
                                           const matrix<Real>& disagreement,
                                           const matrix<Real>& tested, index_t length,
                                           index_t steps) {
  using std::pow;
  const auto n = Real(length);
  matrix<Real> variances(steps, squares.cols());
  vector<Real> excess = vector<Real>::Zero(squares.cols());
  for (index_t k = 0; k < steps; ++k) {
    const auto h = Real(k + 1);
    const vector<Real> weights = weights_ahead(tested, k + 1);
    const Real still = weights[index_of(forecast_form::no_change)];
    const Real line = weights[index_of(forecast_form::line)];
    const Real drift = weights[index_of(forecast_form::drift)] +
                       weights[index_of(forecast_form::map)] +
                       weights[index_of(forecast_form::hazard)];
    if (k < tested.rows()) {
      excess = excess.cwiseMax((squares.row(k) - squares.row(0) + disagreement.row(k)).transpose());
    } else {
      excess *= pow(h / (h - 1), still + 2 * (line + drift));
    }
    const Real implied = square<Real>(still + drift) * (h - 1) + square<Real>(drift * h) / n +
                         square(line) * 12 * h * (h + n) / (n * n * n);
    variances.row(k) = squares.row(0) + excess.transpose().cwiseMax(implied * squares.row(0));
    if (k > 0) variances.row(k) = variances.row(k).cwiseMax(variances.row(k - 1));
  }
  return variances;
}

}  // namespace monge::detail
