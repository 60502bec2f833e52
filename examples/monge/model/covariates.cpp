#include "model/covariates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "errors.hpp"
#include "input/text.hpp"
#include "report/wording.hpp"

namespace monge::program {
namespace {

/// The outcome's point masses, of the same alternative as `like`.
distributions outcome_laws(const std::vector<double>& outcomes, const distributions& like) {
  if (like.index() == 0) return point_masses(outcomes);
  std::vector<piecewise_measure<double>> laws;
  laws.reserve(outcomes.size());
  for (const double y : outcomes) laws.push_back(piecewise_measure<double>({{y, y, 1}}));
  return laws;
}

/// The rows took several times the memory of the laws that they became. The GNU allocator would
/// keep it in small pieces, which the models' matrices cannot use.
data_set read_and_release(const input_options& input) {
  data_set data = read_data_set(input);
#ifdef __GLIBC__
  malloc_trim(0);
#endif
  return data;
}

void ask_for_predictors(input_options& input, const saved_model& saved) {
  std::vector<std::string> trained;
  for (const covariate_info& each : saved.fitted.covariates) {
    if (each.kind == covariate_kind::distribution) trained.push_back(each.name);
  }
  if (!trained.empty() && !saved.fitted.has_main())
    refuse(
        "the model has further distributions and no main one, so it can be applied only from C++");
  // Beside another main distribution, such as a later year's, those of the fit would be wrong.
  if (input.predictors.empty() && !input.select.empty() && !saved.selected.empty() &&
      clean(input.select[0].value) == saved.selected[0]) {
    input.predictors.assign(saved.selected.begin() + 1, saved.selected.end());
  }
  if (input.predictors.size() == trained.size()) return;
  if (trained.empty()) refuse("the model has no further distributions; leave out --predictor");
  refuse("the model needs --predictor for {}, in the place of {}",
         count_of(trained.size(), "further distribution"), quote_list(trained));
}

}  // namespace

covariate_table<double> other_covariates(const data_set& data, bool named) {
  covariate_table<double> table;
  for (const variable& each : data.predictors) {
    std::visit([&](const auto& laws) { table.add_distributions(laws, named ? each.name : ""); },
               each.measures);
  }
  for (const unit_column& column : data.covariates) {
    if (column.categories.empty()) {
      table.add_scalars(column.values, column.name);
      continue;
    }
    std::vector<std::string> labels;
    labels.reserve(column.values.size());
    for (const double k : column.values)
      labels.push_back(column.categories[static_cast<std::size_t>(k)]);
    table.add_categories(labels, column.name);
  }
  return table;
}

std::vector<std::string> covariate_names(const data_set& data) {
  std::vector<std::string> names;
  if (has_main(data)) names.push_back(data.before.name);
  for (const variable& each : data.predictors) names.push_back(each.name);
  for (const unit_column& each : data.covariates) names.push_back(each.name);
  return names;
}

std::vector<std::string> covariate_names(const saved_model& saved) {
  std::vector<std::string> names;
  names.reserve(saved.fitted.covariates.size());
  for (const covariate_info& each : saved.fitted.covariates)
    names.push_back(each.kind == covariate_kind::main ? saved.covariate : each.name);
  return names;
}

std::string covariate_phrase(const std::vector<std::string>& names) {
  return names.size() <= 4 ? joined(names, "and") : count_of(names.size(), "covariate");
}

std::string count_of_cases(std::size_t count, bool are_pairs) {
  return count_of(count, are_pairs ? "pair" : "unit");
}

data_set read_training_data(input_options input, const std::string& outcome) {
  if (outcome.empty()) return read_and_release(input);
  if (has_responses(input))
    refuse(
        "--outcome is the response; choose the covariate's rows with --select, and give no other");
  if (contains(input.covariates, outcome))
    refuse("{} is the --outcome, so it cannot be a --covariate", quote(outcome));
  const auto range = std::exchange(input.response_domain, {});
  const std::string label = std::exchange(input.response_label, {});
  input.covariates.push_back(outcome);
  input.has_outcome = true;
  data_set data = read_and_release(input);
  unit_column column = std::move(data.covariates.back());
  data.covariates.pop_back();
  if (!column.categories.empty()) {
    refuse("--outcome takes numbers, but {} holds {}; code them with --replace", quote(outcome),
           quote_list(column.categories));
  }
  const auto scaled = [&](double y, std::string_view whose) {
    if (!data.logarithmic) return y;
    if (!(y > 0)) refuse("{} has {} as {}, but --log needs it above 0", whose, y, quote(outcome));
    return std::log(y);
  };
  for (std::size_t i = 0; i < data.units.size(); ++i) {
    double& y = column.values[i];
    if (range && !(y >= (*range)[0] && y <= (*range)[1]))
      refuse("{} has {} as {}, outside --response-domain", quote(data.units[i]), y, quote(outcome));
    y = scaled(y, quote(data.units[i]));
  }

  data.after.name = label.empty() ? column.name : clean(label);
  data.after.measures = outcome_laws(column.values, data.before.measures);
  if (range) {
    data.after.domain = {scaled((*range)[0], "--response-domain"),
                         scaled((*range)[1], "--response-domain")};
  }
  data.same_units = false;
  return data;
}

void ask_for_covariates(input_options& input, const saved_model& saved) {
  ask_for_predictors(input, saved);
  model_inputs needs{.has_distribution = saved.fitted.has_main()};
  std::vector<std::string> columns;
  for (const covariate_info& each : saved.fitted.covariates) {
    if (each.is_distribution()) continue;
    if (each.name.empty())
      refuse("the model's covariates have no names, so it can be applied only from C++");
    columns.push_back(each.name);
    if (each.kind == covariate_kind::category) needs.categories.push_back(each.name);
  }
  for (const std::string& given : input.covariates) {
    const auto is_it = [&](const std::string& name) {
      return given == name || given == name + ":category";
    };
    if (std::none_of(columns.begin(), columns.end(), is_it))
      refuse("the model has no covariate {}; it finds its own by their names", quote(given));
  }
  input.covariates = std::move(columns);
  input.prediction = std::move(needs);
}

std::vector<std::string> beyond_training(const data_set& data, const saved_model& saved) {
  std::vector<std::string> sentences;
  const std::vector<covariate_info>& trained = saved.fitted.covariates;
  for (std::size_t k = 0; k < data.covariates.size(); ++k) {
    const unit_column& column = data.covariates[k];
    if (!column.categories.empty()) continue;
    const interval<double>& range = trained[trained.size() - data.covariates.size() + k].range;
    const vector<double> values = detail::to_vector<double>(column.values);
    const vector<double> excess = (values.array() - range.upper).max(range.lower - values.array());
    index_t furthest = 0;
    if (!(excess.maxCoeff(&furthest) > 0)) continue;
    sentences.push_back(
        fmt::format("{} ran from {:g} to {:g} in the fit, and is outside that for {}; the furthest "
                    "is {}, at {:g}",
                    quote(column.name), range.lower, range.upper,
                    count_of(static_cast<std::size_t>((excess.array() > 0).count()), "unit"),
                    quote(data.units[furthest]), values[furthest]));
  }
  return sentences;
}

}  // namespace monge::program
