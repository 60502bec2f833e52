// Any of the models in one call.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/progress.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/prediction/chosen.hpp>
#include <monge/prediction/fitted_model.hpp>
#include <monge/prediction/models/closed_forms.hpp>
#include <monge/prediction/training_set.hpp>
#include <monge/regression/fit.hpp>
#include <monge/regression/posterior.hpp>

#include <vector>

namespace monge {

template <RealNumber Real = double>
struct model_options {
  model_kind model = model_kind::automatic;
  unit_options<Real> units{};
  fit_options map{};  ///< For `model_kind::map`. What `units` and `progress` say comes first.
  progress_callback progress{};
};

namespace detail {

/// Makes the two sets of options agree on weights, groups and the response's domain.
template <class Real>
void reconcile(unit_options<Real>& units, fit_options& map) {
  const auto share = [](auto& first, auto& second) {
    if (first.empty()) first = second;
    second = first;
  };
  share(units.weights, map.weights);
  share(units.groups, map.groups);
  if (units.response_domain) {
    map.response_domain = units.response_domain->template cast<double>();
  } else if (const auto given = map.response_domain ? map.response_domain : map.domain) {
    units.response_domain = given->template cast<Real>();
    map.response_domain = given;
  }
}

/// A posterior's mean, and an even choice of its draws.
template <class Basis, class Real = accumulator_t<scalar_t<Basis>>>
[[nodiscard]] map_model<Real> map_of(const posterior<Basis>& fitted) {
  const auto& space = fitted.space();
  const auto knots = space.basis().knots();
  const map_space wide(builtin_basis<Real>(space.basis().degree(), {knots.begin(), knots.end()}),
                       space.domain().template cast<Real>(),
                       space.response_domain().template cast<Real>(), space.top());
  return {{wide, fitted.mean_map().coefficients()},
          chosen_rows(fitted.coefficients(), evenly_chosen(fitted.size(), max_model_draws))};
}

}  // namespace detail

/// The model of a posterior that was fitted to these pairs. It reads at most 500 of them, for the
/// predictive bands, and takes a few milliseconds.
template <detail::BuiltinBasis Basis, MeasureRange Before, MeasureRange After,
          class Real = accumulator_t<scalar_t<Basis>>>
[[nodiscard]] fitted_model<Real> fit_model(const posterior<Basis>& fitted, const Before& before,
                                           const After& after,
                                           std::type_identity_t<unit_options<Real>> units = {}) {
  if (!units.covariates.sizes().empty())
    detail::reject("fit_model", "a map takes no further covariates");
  if (fitted.size() == 0) return {.kind = model_kind::map, .status = solver_status::cancelled};

  std::vector<index_t> chosen = detail::weighed_units(before, after, units);
  chosen = detail::chosen_values(
      chosen, detail::evenly_chosen(std::ssize(chosen), detail::max_residual_curves));
  units.weights = detail::chosen_values(units.weights, chosen);
  units.groups = detail::chosen_values(units.groups, chosen);
  detail::closed_forms<Real> forms(
      {detail::chosen_measures(before, chosen), detail::chosen_measures(after, chosen), units});
  return forms.with_bands(detail::map_of(fitted), fitted.info().status);
}

/// Fits the regression of after[i] on before[i], and on any further covariates. Pass the result to
/// a `predictor`. For `model_kind::map` this runs `fit`. Check `converged()` on the result.
template <MeasureRange Before, MeasureRange After, class Real = model_scalar_t<Before>>
[[nodiscard]] fitted_model<Real> fit_model(const Before& before, const After& after,
                                           std::type_identity_t<model_options<Real>> options = {}) {
  const model_kind kind = options.model;
  const bool takes_more =
      kind == model_kind::tangent || kind == model_kind::linear || kind == model_kind::automatic;
  if (!takes_more && !options.units.covariates.sizes().empty()) {
    detail::reject("fit_model", "the ", to_string(kind),
                   " model takes no further covariates; use linear, tangent or auto");
  }
  detail::reconcile(options.units, options.map);
  if (options.progress) options.map.progress = options.progress;
  if (kind == model_kind::map)
    return fit_model(fit(before, after, options.map), before, after, options.units);
  return detail::closed_forms<Real>({before, after, options.units}).fit(kind, options.progress);
}

}  // namespace monge
