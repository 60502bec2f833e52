// The Bayesian map as a fitted model.
#pragma once

#include <monge/basis/builtin.hpp>
#include <monge/core/check.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/prediction/chosen.hpp>
#include <monge/prediction/fitted_model.hpp>
#include <monge/prediction/map.hpp>
#include <monge/prediction/training_set.hpp>
#include <monge/regression/posterior.hpp>

#include <algorithm>
#include <concepts>
#include <vector>

namespace monge {

/// Gives predictive bands to a map that was fitted to `data`, without fitting it again: leaving a
/// group out is taken to move it as it moves the isotonic map, the most flexible of its kind.
template <RealNumber Real>
[[nodiscard]] fitted_model<Real> with_bands(map_model<Real> map, const training_set<Real>& data,
                                            const model_fit<isotonic_model<Real>>& isotonic) {
  const piecewise_map<Real> table = map.table();
  const index_t count = isotonic.held_out.quantiles.cols();
  held_out_fit<Real> held_out{isotonic.held_out.quantiles, detail::filled<Real>(count, 0)};
  for (index_t i = 0; i < count; ++i) {
    const vector<Real> x = data.before().col(i);
    detail::add_scaled(detail::column(held_out.quantiles, i), 1,
                       detail::plus_scaled(table(x), -1, isotonic.model.transport(x)));
  }
  const interval<Real> domain = map.mean.space().domain();
  const interval<Real> reach = map.mean.space().response_domain();
  const interval<Real> seen = data.response_range();
  const interval<Real> range{std::min(seen.lower, reach.lower), std::max(seen.upper, reach.upper)};
  return {model_kind::map,
          std::move(map),
          fit_residuals(data, held_out, range),
          domain,
          {level_grid<Real>::blocks}};
}

template <class B>
concept BuiltinBasis = std::same_as<B, builtin_basis<scalar_t<B>>> ||
    std::same_as<B, bernstein_basis<scalar_t<B>>> || std::same_as<B, ispline_basis<scalar_t<B>>>;

/// The model of a posterior that was fitted to these pairs. It reads at most 500 of them, for the
/// predictive bands, and takes a few milliseconds.
template <BuiltinBasis Basis, MeasureRange Before, MeasureRange After,
          class Real = accumulator_t<scalar_t<Basis>>>
[[nodiscard]] fitted_model<Real> fit_model(
    const posterior<Basis>& fitted, const Before& before, const After& after,
    const std::type_identity_t<unit_options<Real>>& units = {}) {
  constexpr std::string_view function = "fit_model";
  const auto count = static_cast<index_t>(std::size(before));
  detail::check_size(function, "after", std::size(after), count);
  if (!units.weights.empty()) detail::check_size(function, "weights", units.weights.size(), count);
  if (!units.groups.empty()) detail::check_size(function, "groups", units.groups.size(), count);
  if (!units.covariates.sizes().empty())
    detail::reject(function, "a map takes no further covariates");

  const auto& space = fitted.space();
  const auto knots = space.basis().knots();
  const map_space wide(builtin_basis<Real>(space.basis().degree(), {knots.begin(), knots.end()}),
                       space.domain().template cast<Real>(),
                       space.response_domain().template cast<Real>(), space.top());
  const std::vector<index_t> kept = detail::evenly_chosen(fitted.size(), max_model_draws);
  map_model<Real> map{{wide, fitted.mean_map().coefficients()},
                      matrix<Real>(wide.size(), std::ssize(kept))};
  for (index_t k = 0; k < map.draws.cols(); ++k)
    map.draws.col(k) = fitted.coefficients().row(kept[k]);

  std::vector<index_t> chosen;
  for (index_t i = 0; i < count; ++i) {
    if (units.weights.empty() || units.weights[i] != 0) chosen.push_back(i);
  }
  chosen = chosen_values(
      chosen, detail::evenly_chosen(std::ssize(chosen), residual_model<Real>::max_curves));
  const training_set<Real> data(detail::chosen_measures(before, chosen),
                                detail::chosen_measures(after, chosen),
                                {.weights = chosen_values(units.weights, chosen),
                                 .groups = chosen_values(units.groups, chosen),
                                 .response_domain = units.response_domain});
  fitted_model<Real> model = with_bands(std::move(map), data, fit_isotonic(data));
  model.converged = fitted.converged();
  return model;
}

}  // namespace monge
