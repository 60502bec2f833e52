// How far a new unit falls from its prediction, as the held-out residual curves show it. A residual
// curve, observed less predicted quantiles, is the residual map less the identity, indexed by
// level.
#pragma once

#include <monge/core/bands.hpp>
#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/chosen.hpp>
#include <monge/prediction/grid.hpp>
#include <monge/prediction/training_set.hpp>

#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace monge {

/// A new unit is its prediction plus sqrt(1 + leverage) scale(prediction) times a curve like these.
template <RealNumber Real = double>
struct residual_model {
  /// More units than this are represented by an evenly spaced choice of them.
  static constexpr index_t max_curves = 500;

  matrix<Real> curves;      ///< None if there was a single unit or group.
  Real freedom = 1;         ///< The effective number of groups, less what the fit has used up.
  Real typical_spread = 1;  ///< Of the predictions.
  Real spread_power = 0;    ///< From 0, errors of one size, to 1, errors in proportion to spread.
  interval<Real> range = detail::whole_line<Real>();  ///< The values that a response can take.

  /// The standard deviation of the law with these quantiles.
  [[nodiscard]] static Real spread(vector<Real> quantiles) {
    detail::shift(quantiles, -detail::dot(quantiles, level_grid<Real>::get().weights));
    return detail::curve_norm(quantiles);
  }

  [[nodiscard]] Real scale(const vector<Real>& quantiles) const {
    using std::pow;
    return pow(spread(quantiles) / typical_spread + Real(0.1), spread_power);
  }
};

namespace detail {

/// The least-squares slope of y on x times 1 - 1 / t^2, for its t statistic, within [0, 1]. So a
/// slope that the data do not show counts as zero.
template <class Real>
[[nodiscard]] Real evident_slope(vector<Real> x, vector<Real> y) {
  shift(x, -sum(x) / Real(x.size()));
  shift(y, -sum(y) / Real(y.size()));
  const Real squares = dot(x, x);
  if (x.size() < 5 || !(squares > 1e-12 && dot(x, y) > 0)) return 0;
  const Real slope = dot(x, y) / squares;
  add_scaled(y, -slope, x);
  const Real variance = dot(y, y) / Real(x.size() - 2) / squares;
  return std::clamp<Real>(slope - variance / slope, 0, 1);
}

/// The half-width of Student's central interval.
template <class Real>
[[nodiscard]] Real student_factor(const Real& freedom, double level) {
  using policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

  return quantile(
      boost::math::students_t_distribution<double, policy>(static_cast<double>(freedom)),
      (1 + level) / 2);
}

template <class Real>
[[nodiscard]] Real root_mean_square(const vector<Real>& values) {
  return curve_norm<Real>(values, filled<Real>(values.size(), 1 / Real(values.size())));
}

/// Where a new error falls with probability `level`, given held-out errors. If there are too few
/// for their ranks to reach that level, Student's interval extends their range.
template <class Real>
class jackknife_rule {
 public:
  jackknife_rule(index_t errors, double level) : level_(level) {
    if (double(errors + 1) * (1 - level) < 2 - 1e-9)
      student_ = student_factor(Real(std::max<index_t>(1, errors - 1)), level);
  }

  [[nodiscard]] interval<Real> operator()(const vector<Real>& errors) const {
    const interval<Real> ranks = central_interval(errors, level_);
    const Real reach = student_ > 0 ? Real(student_ * root_mean_square(errors)) : Real(0);
    return {std::min<Real>(ranks.lower, -reach), std::max(ranks.upper, reach)};
  }

 private:
  double level_;
  Real student_ = 0;
};

}  // namespace detail

/// Standardises the held-out residuals. Whether they grow with the predicted spread, as those of
/// incomes or counts do, is learnt by regressing the logarithm of one on that of the other.
template <RealNumber Real>
[[nodiscard]] residual_model<Real> fit_residuals(const training_set<Real>& data,
                                                 const held_out_fit<Real>& held_out,
                                                 const interval<Real>& range) {
  using std::exp, std::log, std::sqrt;
  const auto chosen =
      detail::evenly_chosen(held_out.quantiles.cols(), residual_model<Real>::max_curves);
  const auto count = static_cast<index_t>(chosen.size());
  residual_model<Real> model{.curves = matrix<Real>(level_grid<Real>::size, count), .range = range};
  if (count == 0) return model;
  detail::check_size("fit_residuals", "held_out", held_out.quantiles.cols(), data.size());

  Real unused = 0;
  for (index_t i = 0; i < data.size(); ++i)
    unused += data.weights()[i] / (1 + held_out.leverage[i]);
  model.freedom = std::clamp<Real>(data.effective_size() * unused, 1,
                                   std::max<Real>(1, data.effective_size() - 1));

  vector<Real> spreads(count);
  vector<Real> sizes(count);
  for (index_t k = 0; k < count; ++k) {
    const index_t i = chosen[k];
    const vector<Real> predicted =
        detail::nearest_quantiles<Real>(held_out.quantiles.col(i), range);
    vector<Real> curve = data.after().col(i) - predicted;
    detail::multiply(curve, 1 / sqrt(1 + held_out.leverage[i]));
    model.curves.col(k) = curve;
    spreads[k] = residual_model<Real>::spread(predicted);
    sizes[k] = detail::curve_norm(curve);
  }
  const Real typical = central_interval(spreads, 0).lower;
  if (!(typical > 1e-12 * detail::magnitude(data.after()) && detail::largest(sizes) > 0))
    return model;

  const Real mean_size = detail::sum(sizes) / Real(count);
  for (Real& spread : spreads) spread = log(spread / typical + Real(0.1));
  for (Real& size : sizes) size = log(size / mean_size + Real(0.01));
  model.typical_spread = typical;
  model.spread_power = detail::evident_slope(spreads, sizes);
  for (index_t k = 0; k < count; ++k) {
    detail::multiply(detail::column(model.curves, k), exp(-model.spread_power * spreads[k]));
  }
  return model;
}

}  // namespace monge
