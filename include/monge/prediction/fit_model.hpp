// Any of the models in one call.
#pragma once

#include <monge/core/check.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/prediction/fitted_model.hpp>
#include <monge/prediction/model_fitter.hpp>
#include <monge/prediction/posterior_model.hpp>
#include <monge/prediction/training_set.hpp>
#include <monge/regression/fit.hpp>

namespace monge {

template <RealNumber Real = double>
struct model_options {
  model_kind model = model_kind::automatic;
  unit_options<Real> units{};
  fit_options map{};  ///< For `model_kind::map`. What `units` says comes first.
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

}  // namespace detail

/// Fits the regression of after[i] on before[i], and on any further covariates. Pass the result to
/// a `predictor`. For `model_kind::map` this runs `fit`. Check `converged` on the result.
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
  if (kind == model_kind::map)
    return fit_model(fit(before, after, options.map), before, after, options.units);
  return model_fitter<Real>({before, after, options.units}).fit(kind);
}

}  // namespace monge
