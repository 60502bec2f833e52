#include "commands/models.hpp"

#include <monge/prediction/validation.hpp>

#include <utility>
#include <variant>
#include <vector>

#include "errors.hpp"
#include "input/text.hpp"
#include "model/covariates.hpp"

namespace monge::program {
namespace {

unit_options<double> unit_options_of(const data_set& data) {
  return {.covariates = other_covariates(data),
          .weights = data.weights,
          .groups = data.groups,
          .response_domain = data.after.domain,
          .logarithmic = data.logarithmic};
}

/// Returns `function(before, after)`, where `before` may hold `no_distribution`s.
template <class Function>
auto visit_cases(const data_set& data, const Function& function) {
  if (has_main(data)) return visit_pairs(data, function);
  const std::vector<no_distribution> none(data.units.size());
  return std::visit([&](const auto& after) { return function(none, after); }, data.after.measures);
}

/// What one unit alone shows of a category cannot be checked on another.
void check_categories(const data_set& data) {
  for (const unit_column& column : data.covariates) {
    std::vector<std::size_t> counts(column.categories.size());
    for (std::size_t i = 0; !counts.empty() && i < data.units.size(); ++i) {
      if (data.weights.empty() || data.weights[i] > 0)
        ++counts[static_cast<std::size_t>(column.values[i])];
    }
    for (std::size_t k = 0; k < counts.size(); ++k) {
      if (counts[k] >= 2) continue;
      refuse(
          "the category {} of {} has too few units: {}, where it needs 2; join it to another "
          "with --replace, or leave it out with --skip",
          quote(column.categories[k]), quote(column.name), counts[k]);
    }
  }
}

/// Refuses covariates whose parts in a model could not be told apart.
training_set<double> checked_training_set(const data_set& data) {
  check_categories(data);
  training_set<double> units = visit_cases(data, [&](const auto& before, const auto& after) {
    return training_set<double>(before, after, unit_options_of(data));
  });
  if (const auto fault = detail::idle_covariate(units)) refuse("{}; leave it out", *fault);
  return units;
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
  return with_names(detail::fit_closed_form(checked_training_set(data), kind, {}), data);
}

bool runs_chains(const validate_command& command) {
  const model_settings& model = command.model;
  const model_settings for_least_squares{
      .degree = model.degree, .basis = model.basis, .top = model.top, .seed = model.seed};
  return command.posterior || model != for_least_squares;
}

validation<double> validate_models(const validate_command& command, const data_set& data,
                                   console& messages) {
  if (has_others(data)) (void)checked_training_set(data);
  validation_options<double> options;
  options.units = unit_options_of(data);
  options.map = to_fit_options(command.model, command.input.threads, data, messages);
  options.progress = std::exchange(options.map.progress, {});
  options.folds = command.folds;
  options.predictive_level = command.predictive_level;
  options.curve_levels = data.units.size() <= 1000 ? 100 : 20;
  options.known_levels = data.known_levels;
  options.seed = command.model.seed;
  options.threads = command.input.threads;
  if (!has_main(data)) {
    if (runs_chains(command))
      refuse("without a covariate distribution there is no map; leave out its options");
    const covariate_table<double> table = std::exchange(options.units.covariates, {});
    return std::visit([&](const auto& after) { return validate(table, after, options); },
                      data.after.measures);
  }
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
