// Any of the models in one call.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/progress.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/prediction/chosen.hpp>
#include <monge/prediction/fitted_model.hpp>
#include <monge/prediction/models/closed_forms.hpp>
#include <monge/prediction/models/terms.hpp>
#include <monge/prediction/sampled_set.hpp>
#include <monge/prediction/training_set.hpp>
#include <monge/regression/fit.hpp>
#include <monge/regression/posterior.hpp>

#include <vector>

namespace monge {

/// The options of `fit_model`.
template <RealNumber Real = double>
struct model_options {
  model_kind model = model_kind::automatic;
  unit_options<Real> units{};
  fit_options map{};             ///< For `model_kind::map`. What the other members say comes first.
  int threads = 0;               ///< 0 for one per processor. The result does not depend on it.
  progress_callback progress{};  ///< If it cancels the fit, the status is `cancelled`.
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

/// A posterior's mean, and an even choice of its draws. Any basis but a built-in one is replaced by
/// the broken lines through its functions, so that its model too can be saved.
template <class Basis, class Real = accumulator_t<scalar_t<Basis>>>
[[nodiscard]] map_model<Real> map_of(const posterior<Basis>& fitted) {
  const auto& space = fitted.space();
  const auto domain = space.domain().template cast<Real>();
  const auto range = space.response_domain().template cast<Real>();
  const vector<Real> mean = fitted.mean_map().coefficients();
  const matrix<Real> draws =
      chosen_rows(fitted.coefficients(), evenly_chosen(fitted.size(), max_model_draws));
  std::vector<Real> knots;
  if constexpr (PolynomialBasis<Basis>) {
    for (const auto& knot : space.basis().knots()) knots.push_back(knot);
  } else {
    // These crowd to the ends, where a root or a logarithm bends most.
    for (index_t j = 0; j < level_grid<Real>::size; j += 8)
      knots.push_back(level_grid<Real>::get().levels[j + 4]);
  }
  if constexpr (BuiltinBasis<Basis>) {
    const builtin_basis<Real> basis(space.basis().degree(), knots);
    return {{map_space(basis, domain, range, space.top()), mean}, draws};
  } else {
    // A broken line's coefficients are its first value, each rise, and what is left below 1.
    const vector<Real> mesh = unit_mesh(knots, 256);
    const matrix<Real> values = space.unit_design(mesh);
    matrix<Real> rises = matrix<Real>::Ones(mesh.size() + 1, space.size());
    rises.topRows(mesh.size()) = values;
    rises.bottomRows(mesh.size()) -= values;
    rises = rises.cwiseMax(Real(0));
    const builtin_basis<Real> basis(1, {mesh.begin() + 1, mesh.end() - 1});
    return {{map_space(basis, domain, range), vector<Real>(rises * mean)},
            product(draws, rises.transpose())};
  }
}

/// Any model but the map.
template <class Real, MeasureRange Before, MeasureRange After>
[[nodiscard]] fitted_model<Real> fit_closed_form(const Before& before, const After& after,
                                                 const model_options<Real>& options) {
  training_set<Real> data(before, after, options.units, curve_storage::streamed);
  if (options.model == model_kind::frechet) {
    if (const auto fault = least_squares_fault(data, std::ssize(data.groups())))
      reject("fit_model", *fault, ", which the frechet model cannot take; use linear or auto");
  }
  return closed_forms<Real>(sampled_set<Real>(std::move(data), options.threads))
      .fit(options.model, options.progress);
}

template <class Real, class Fit>
[[nodiscard]] fitted_model<Real> fit_custom(training_set<Real> data, const Fit& fit,
                                            const progress_callback& progress = {}) {
  const sampled_set<Real> units(std::move(data));
  return finish(units, model_kind::custom, fit_own(units, fit, progress),
                units.all().response_range());
}

}  // namespace detail

/// The model of a posterior, in any basis, that was fitted to these pairs. It reads at most 500 of
/// them, for the predictive bands, and takes a few milliseconds. Throws std::invalid_argument as
/// `training_set` does, and if `units` has covariates.
template <MonotoneBasis Basis, MeasureRange Before, MeasureRange After,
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
  detail::closed_forms<Real> forms(detail::sampled_set<Real>(
      {detail::chosen_measures(before, chosen), detail::chosen_measures(after, chosen), units}));
  return forms.with_bands(detail::map_of(fitted), fitted.info().status);
}

/// Fits the regression of after[i] on before[i], and on any further covariates. Pass the result to
/// a `predictor`. For `model_kind::map` this runs `fit`. Check `converged()` on the result.
///
/// For the other models, time is linear in the units, and at most cubic in the features. Every unit
/// enters the coefficients and the trees' leaves, through sums. Past 4,000 units, a sample of that
/// many gives the models' coordinates and the held-out errors that set penalties, weights and
/// bands. Memory is then about 150 MB, and beside the laws under 2 kB for each unit of a few
/// covariates.
///
/// Throws std::invalid_argument as `training_set` does, if there is only one unit or group, if the
/// model cannot take these covariates, or if `frechet` has more terms than the data determine.
template <MeasureRange Before, MeasureRange After, class Real = model_scalar_t<Before>>
[[nodiscard]] fitted_model<Real> fit_model(const Before& before, const After& after,
                                           std::type_identity_t<model_options<Real>> options = {}) {
  const model_kind kind = options.model;
  if (!takes_others(kind) && !options.units.covariates.sizes().empty()) {
    detail::reject("fit_model", "the ", to_string(kind),
                   " model takes no further covariates; use frechet, linear or auto");
  }
  detail::reconcile(options.units, options.map);
  if (options.threads != 0) options.map.threads = options.threads;
  if (options.progress) options.map.progress = options.progress;
  if (kind == model_kind::map)
    return fit_model(fit(before, after, options.map), before, after, options.units);
  return detail::fit_closed_form(before, after, options);
}

/// The same from scalars, categories or other covariates alone, with no main distribution.
template <RealNumber Real, MeasureRange After>
[[nodiscard]] fitted_model<Real> fit_model(const covariate_table<Real>& covariates,
                                           const After& after,
                                           std::type_identity_t<model_options<Real>> options = {}) {
  const auto none = detail::adopt_covariates("fit_model", covariates, options.units);
  detail::reconcile(options.units, options.map);
  return detail::fit_closed_form(none, after, options);
}

/// A model of the user's own, with both bands. `fit` is called for all the units, and up to 20 more
/// times with some left out, each time with a `training_set` that holds all their curves. Throws
/// std::invalid_argument too if `quantiles(x)` is not 256 finite numbers.
template <MeasureRange Before, MeasureRange After, class Real = model_scalar_t<Before>,
          ModelFitter<Real> Fit>
[[nodiscard]] fitted_model<Real> fit_model(
    const Before& before, const After& after, const Fit& fit,
    const std::type_identity_t<unit_options<Real>>& units = {},
    const progress_callback& progress = {}) {
  return detail::fit_custom<Real>({before, after, units}, fit, progress);
}

}  // namespace monge
