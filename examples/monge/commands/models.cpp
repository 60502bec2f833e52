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
void check_covariates(const data_set& data, const covariate_table<double>& others) {
  check_categories(data);
  std::vector<covariate_info> covariates = others.covariates();
  if (covariates.empty()) return;
  if (has_main(data)) covariates.emplace(covariates.begin());
  std::vector<index_t> rows = detail::identity_order(others.size());
  std::erase_if(rows, [&](index_t i) { return !data.weights.empty() && data.weights[i] == 0; });
  if (const auto fault =
          detail::idle_covariate(covariates, detail::chosen_rows(others.features(), rows)))
    refuse("{}; leave it out", *fault);
}

/// Returns `function(before, after)`, where `before` may hold `no_distribution`s.
template <class Function>
auto visit_cases(const data_set& data, const Function& function) {
  if (has_main(data)) return visit_pairs(data, function);
  const std::vector<no_distribution> none(data.units.size());
  return std::visit([&](const auto& after) { return function(none, after); }, data.after.measures);
}

/// The levels of held_out.csv, whose quantiles stay in memory for each unit and model.
index_t kept_levels(std::size_t units) {
  if (units <= 1000) return 100;
  return units <= 25'000 ? 20 : 10;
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

saved_model fit_closed_form(const fit_command& command, const data_set& data, console& messages) {
  const model_options<double> options{
      .model = to_model_kind(command.kind),
      .units = unit_options_of(data),
      .threads = command.input.threads,
      .progress = to_fit_options(command.model, command.input.threads, data, messages).progress};
  check_covariates(data, options.units.covariates);
  const auto fit_cases = [&](const auto& before, const auto& after) {
    return detail::fit_closed_form(before, after, options);
  };
  return with_names(visit_cases(data, fit_cases), data);
}

bool runs_chains(const validate_command& command) {
  const model_settings& model = command.model;
  const model_settings for_least_squares{
      .degree = model.degree, .basis = model.basis, .top = model.top, .seed = model.seed};
  return command.posterior || model != for_least_squares;
}

validation<double> validate_models(const validate_command& command, const data_set& data,
                                   console& messages) {
  validation_options<double> options;
  options.units = unit_options_of(data);
  check_covariates(data, options.units.covariates);
  options.map = to_fit_options(command.model, command.input.threads, data, messages);
  options.progress = std::exchange(options.map.progress, {});
  options.folds = command.folds;
  options.predictive_level = command.predictive_level;
  options.curve_levels = kept_levels(data.units.size());
  options.known_levels = data.known_levels;
  options.seed = command.model.seed;
  options.threads = command.input.threads;
  if (!runs_chains(command)) {
    return visit_cases(data, [&](const auto& before, const auto& after) {
      return validate(before, after, std::move(options));
    });
  }
  if (!has_main(data))
    refuse("without a covariate distribution there is no map; leave out its options");
  const auto fit_fold = [&](const auto& before, const auto& after, const fit_options& settings) {
    data_set part;
    part.units.resize(before.size());
    part.before.measures = before;
    part.after.measures = after;
    part.weights = settings.weights;
    part.groups = settings.groups;
    return fit_map(part, settings, command.model.calibration);
  };
  return visit_pairs(data, [&](const auto& before, const auto& after) {
    return validate(before, after, fit_fold, std::move(options));
  });
}

}  // namespace monge::program
