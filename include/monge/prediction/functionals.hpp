// Any quantity of a predicted distribution, with its uncertainty.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/student.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/piecewise.hpp>
#include <monge/prediction/predictor.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <optional>
#include <vector>

namespace monge {

/// Applies `f`, from a `piecewise_measure` to a fixed number of values, to the mean response, to
/// its draws, and to the outcomes that the held-out residuals suggest for the unit.
///
/// If the responses have atoms, only those outcomes keep them. The estimate is then the mean of f
/// over the outcomes, and its interval Student's: of their variance, the share h / (1 + h) is the
/// mean's, for a leverage h that is no less than a plain mean's.
///
/// It calls `f` once for each draw and each residual, up to 1,500 times. Throws
/// std::invalid_argument as `predictor::predict` does, and if the results of `f` are not finite or
/// differ in length.
template <RealNumber Real, Measure M, std::invocable<const piecewise_measure<Real>&> Function>
[[nodiscard]] std::vector<estimate<Real>> predict_functionals(
    const predictor<Real>& model, const M& x, Function&& f,
    const std::type_identity_t<vector<Real>>& others = {}) {
  const detail::uncertain_curves<Real>& source = model.curves();
  const auto unit = source.at(x, others);
  const auto evaluate = [&](const vector<Real>& curve) {
    vector<Real> values = detail::to_vector<Real>(f(source.law(curve)));
    detail::check_all_finite("predict_functionals", "the result of f", values);
    return values;
  };
  vector<Real> values = evaluate(unit.center);
  const auto evaluate_all = [&](const matrix<Real>& curves) {
    matrix<Real> table(curves.rows(), values.size());
    for (index_t k = 0; k < curves.rows(); ++k) {
      const vector<Real> row = evaluate(curves.row(k));
      detail::check_size("predict_functionals", "a result of f", row.size(), values.size());
      table.row(k) = row;
    }
    return table;
  };
  const bool has_atoms = !source.residuals().atoms.empty();
  const matrix<Real> means = evaluate_all(has_atoms ? matrix<Real>() : source.draw_means(unit));
  const matrix<Real> units = evaluate_all(source.draw_units(unit));

  using std::sqrt;
  const Real freedom = source.residuals().freedom;
  const Real leverage = std::max<Real>(unit.leverage, 1 / freedom);
  const Real factor =
      detail::student_factor(freedom, model.options().level) * sqrt(leverage / (1 + leverage));
  const detail::jackknife_rule<Real> rule(units.rows(), model.options().predictive_level);
  std::vector<estimate<Real>> results;
  for (index_t j = 0; j < values.size(); ++j) {
    interval<Real> of_mean = detail::whole_line<Real>();
    interval<Real> of_unit = of_mean;
    if (has_atoms) {
      values[j] = units.col(j).mean();
      const Real reach = factor * detail::root_mean_square<Real>(units.col(j).array() - values[j]);
      of_mean = {values[j] - reach, values[j] + reach};
    }
    if (means.rows() > 0) of_mean = central_interval<Real>(means.col(j), model.options().level);
    if (units.rows() > 0) {
      const interval<Real> offsets = rule(units.col(j).array() - values[j]);
      of_unit = {values[j] + offsets.lower, values[j] + offsets.upper};
    }
    results.push_back(detail::nested(values[j], of_mean, of_unit));
  }
  return results;
}

/// The same for a single number, such as time in range or Gini's coefficient.
template <RealNumber Real, Measure M, std::invocable<const piecewise_measure<Real>&> Function>
[[nodiscard]] estimate<Real> predict_functional(
    const predictor<Real>& model, const M& x, Function&& f,
    const std::type_identity_t<vector<Real>>& others = {}) {
  const auto one = [&](const piecewise_measure<Real>& m) { return std::array{Real(f(m))}; };
  return predict_functionals(model, x, one, others).front();
}

namespace detail {

/// Estimates of `f(law, point)` at each of `points`, which lies between 0 and `most`.
template <class Real, class M, class Points, class Function>
[[nodiscard]] std::vector<estimate<Real>> predict_at_points(const predictor<Real>& model,
                                                            const M& x, const Points& points,
                                                            Function f, const Real& most,
                                                            const vector<Real>& others) {
  const auto at_all = [&](const piecewise_measure<Real>& m) {
    vector<Real> values = to_vector<Real>(points);
    for (Real& value : values) value = f(m, value);
    return values;
  };
  std::vector<estimate<Real>> results = predict_functionals(model, x, at_all, others);
  for (estimate<Real>& e : results) {
    for (Real* end : {&e.lower, &e.upper, &e.predictive_lower, &e.predictive_upper}) {
      *end = std::clamp<Real>(*end, 0, most);
    }
  }
  return results;
}

}  // namespace detail

/// P(response <= y) at each of `points`. It costs and throws as `predict_functionals` does.
template <RealNumber Real, Measure M, ContiguousNumbers Points>
[[nodiscard]] std::vector<estimate<Real>> predict_cdf(
    const predictor<Real>& model, const M& x, const Points& points,
    const std::type_identity_t<vector<Real>>& others = {}) {
  // An atom that went through a logarithm may come back a rounding too high.
  const Real slack = model.model().logarithmic ? detail::rounding_of(Real(4)) : Real(0);
  const auto below = [slack](const piecewise_measure<Real>& m, const Real& y) {
    return cdf(m, y * (1 + slack));
  };
  return detail::predict_at_points(model, x, points, below, Real(1), others);
}

/// The density averaged over a window of `width` around each of `points`. A window is needed
/// because a prediction made from samples has atoms. The default is a twentieth of the distance
/// between the predicted quantiles at 0.01 and 0.99 or, where those coincide, between the outer
/// ends of their predictive bands. A point mass that is certain has an infinite density, and zero
/// beside it. It costs and throws as `predict_functionals` does, and `width` must be positive.
template <RealNumber Real, Measure M, ContiguousNumbers Points>
[[nodiscard]] std::vector<estimate<Real>> predict_density(
    const predictor<Real>& model, const M& x, const Points& points,
    std::optional<std::type_identity_t<Real>> width = {},
    const std::type_identity_t<vector<Real>>& others = {}) {
  if (!width) {
    const prediction<Real> p = model.predict(x, std::array{0.01, 0.99}, others);
    const Real rounding = detail::rounding_of(detail::magnitude(p.mean));
    Real span = p.mean[1] - p.mean[0];
    if (span <= rounding) span = p.predictive_upper[1] - p.predictive_lower[0];
    if (!(span > rounding && detail::is_finite(span))) {
      std::vector<estimate<Real>> results;
      for (const Real& y : detail::to_vector<Real>(points)) {
        using std::abs;
        const Real d = abs(y - p.mean[0]) <= rounding ? detail::infinity<Real>() : Real(0);
        results.push_back(span <= rounding ? estimate<Real>{d, d, d, d, d}
                                           : estimate<Real>{d, 0, detail::infinity<Real>(), 0,
                                                            detail::infinity<Real>()});
      }
      return results;
    }
    width = span / 20;
  }
  detail::check_positive("predict_density", "width", *width);
  const auto density = [half = Real(*width / 2)](const piecewise_measure<Real>& m, const Real& y) {
    return Real((cdf(m, y + half) - cdf(m, y - half)) / (2 * half));
  };
  return detail::predict_at_points(model, x, points, density, detail::infinity<Real>(), others);
}

}  // namespace monge
