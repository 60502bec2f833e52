#include "commands/models.hpp"

#include <monge/prediction/validation.hpp>

#include <utility>
#include <vector>

namespace monge::program {
namespace {

unit_options<double> unit_options_of(const data_set& data) {
  return {.weights = data.weights,
          .groups = data.groups,
          .response_domain = data.after.domain,
          .logarithmic = data.logarithmic};
}

saved_model with_names(fitted_model<double> fitted, const data_set& data) {
  return {.fitted = std::move(fitted),
          .covariate = data.before.name,
          .response = data.after.name,
          .pairs = data.units.size(),
          .given_domain = data.before.domain,
          .smooth = data.smooth,
          .known_levels = data.known_levels};
}

}  // namespace

saved_model model_of_posterior(const map_posterior& posterior, const data_set& data) {
  const auto fit_pairs = [&](const auto& before, const auto& after) {
    return fit_model(posterior, before, after, unit_options_of(data));
  };
  saved_model saved = with_names(visit_pairs(data, fit_pairs), data);
  saved.rhat_max = posterior.info().convergence.rhat_max;
  saved.ess_min = posterior.info().convergence.ess_min;
  return saved;
}

saved_model fit_closed_form(model_kind kind, const data_set& data) {
  const auto fit_pairs = [&](const auto& before, const auto& after) {
    return detail::closed_forms<double>({before, after, unit_options_of(data)}).fit(kind);
  };
  return with_names(visit_pairs(data, fit_pairs), data);
}

bool runs_chains(const validate_command& command) {
  const model_settings& model = command.model;
  const model_settings for_least_squares{.degree = model.degree,
                                         .basis = model.basis,
                                         .top = model.top,
                                         .seed = model.seed,
                                         .threads = model.threads};
  return command.posterior || model != for_least_squares;
}

validation<double> validate_models(const validate_command& command, const data_set& data,
                                   console& messages) {
  validation_options<double> options;
  options.units = unit_options_of(data);
  options.map = to_fit_options(command.model, data, messages);
  options.progress = std::exchange(options.map.progress, {});
  options.folds = command.folds;
  options.predictive_level = command.predictive_level;
  options.curve_levels = data.units.size() <= 1000 ? 100 : 20;
  options.known_levels = data.known_levels;
  options.seed = command.model.seed;
  options.threads = command.model.threads;
  const auto fit_fold = [&](const auto& before, const auto& after, const fit_options& settings) {
    data_set part = data;
    part.units.resize(before.size());
    part.before.measures = before;
    part.after.measures = after;
    part.weights = settings.weights;
    part.groups = settings.groups;
    return fit_map(part, settings, command.model.calibration);
  };
  return visit_pairs(data, [&](const auto& before, const auto& after) {
    return runs_chains(command) ? validate(before, after, fit_fold, options)
                                : validate(before, after, options);
  });
}

}  // namespace monge::program
