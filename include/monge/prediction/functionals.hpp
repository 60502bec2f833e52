// Any quantity of a predicted distribution, with its uncertainty.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/piecewise.hpp>
#include <monge/prediction/predictor.hpp>

#include <algorithm>
#include <concepts>
#include <vector>

namespace monge {

/// Applies `f`, from a `piecewise_measure` to a fixed number of values, to the mean response, to
/// its draws, and to the outcomes that the held-out residuals suggest for the unit.
template <RealNumber Real, Measure M, std::invocable<const piecewise_measure<Real>&> Function>
[[nodiscard]] std::vector<estimate<Real>> predict_functionals(
    const predictor<Real>& model, const M& x, Function&& f,
    const std::type_identity_t<vector<Real>>& others = {}) {
  const detail::uncertain_curves<Real>& source = model.curves();
  const auto unit = source.at(x, others);
  const auto evaluate = [&](const vector<Real>& curve) {
    vector<Real> values = detail::to_vector<Real>(f(grid_measure(curve)));
    detail::check_all_finite("predict_functionals", "the result of f", values);
    return values;
  };
  const vector<Real> values = evaluate(unit.center);
  const auto evaluate_all = [&](const matrix<Real>& curves) {
    matrix<Real> table(curves.rows(), values.size());
    for (index_t k = 0; k < curves.rows(); ++k) {
      const vector<Real> row = evaluate(curves.row(k));
      detail::check_size("predict_functionals", "a result of f", row.size(), values.size());
      table.row(k) = row;
    }
    return table;
  };
  const matrix<Real> means = evaluate_all(source.draw_means(unit));
  const matrix<Real> units = evaluate_all(source.draw_units(unit));

  const detail::jackknife_rule<Real> rule(units.rows(), model.options().predictive_level);
  std::vector<estimate<Real>> results;
  for (index_t j = 0; j < values.size(); ++j) {
    interval<Real> of_mean = detail::whole_line<Real>();
    interval<Real> of_unit = of_mean;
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

/// P(response <= y) at each of `points`.
template <RealNumber Real, Measure M, ContiguousNumbers Points>
[[nodiscard]] std::vector<estimate<Real>> predict_cdf(
    const predictor<Real>& model, const M& x, const Points& points,
    const std::type_identity_t<vector<Real>>& others = {}) {
  const auto below = [](const piecewise_measure<Real>& m, const Real& y) { return cdf(m, y); };
  return detail::predict_at_points(model, x, points, below, Real(1), others);
}

/// The density averaged over a window of `width` around each of `points`. A window is needed
/// because a prediction made from samples has atoms. The default is a twentieth of the distance
/// between the predicted quantiles at 0.01 and 0.99.
template <RealNumber Real, Measure M, ContiguousNumbers Points>
[[nodiscard]] std::vector<estimate<Real>> predict_density(
    const predictor<Real>& model, const M& x, const Points& points,
    std::optional<std::type_identity_t<Real>> width = {},
    const std::type_identity_t<vector<Real>>& others = {}) {
  if (!width) {
    const piecewise_measure<Real> center = model.distribution(x, others);
    width = (quantile(center, 0.99) - quantile(center, 0.01)) / 20;
  }
  detail::check_positive("predict_density", "width", *width);
  const auto density = [half = Real(*width / 2)](const piecewise_measure<Real>& m, const Real& y) {
    return Real((cdf(m, y + half) - cdf(m, y - half)) / (2 * half));
  };
  return detail::predict_at_points(model, x, points, density, detail::infinity<Real>(), others);
}

}  // namespace monge
