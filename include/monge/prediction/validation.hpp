// Out-of-sample validation. Each fold's models, with all their tuning, see the other folds alone.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/held_out.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/prediction/fit_model.hpp>
#include <monge/prediction/fold_maps.hpp>
#include <monge/prediction/models/closed_forms.hpp>
#include <monge/prediction/predictor.hpp>
#include <monge/prediction/scores.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace monge {

/// A model of the user's own. `fit` takes a fold's `training_set`, and returns a
/// `DistributionModel` or a `fitted_model`. It is called from several threads at once. With such a
/// model, `validate` holds every unit's curves, at 4.5 kB a unit for each copy of a fold.
template <RealNumber Real = double>
struct custom_model {
  template <ModelFitter<Real> Fit>
  custom_model(std::string model_name, Fit own)
      : name(std::move(model_name)),
        fit([own](const training_set<Real>& data) { return detail::fit_custom(data, own); }) {}

  custom_model(std::string model_name,
               std::function<fitted_model<Real>(const training_set<Real>&)> own)
      : name(std::move(model_name)), fit(std::move(own)) {}

  std::string name;
  std::function<fitted_model<Real>(const training_set<Real>&)> fit;
};

/// The options of `validate`.
template <RealNumber Real = double>
struct validation_options {
  /// The barycentre is always added, since R^2 refers to it. So is `frechet`, if there are further
  /// covariates and units enough. Without a main distribution, the models that need one are
  /// dropped.
  std::vector<model_kind> models{model_kind::identity, model_kind::barycenter, model_kind::map,
                                 model_kind::isotonic, model_kind::tangent,    model_kind::linear,
                                 model_kind::automatic};
  std::vector<custom_model<Real>> custom{};  ///< One with a built-in model's name takes its place.
  unit_options<Real> units{};  ///< `identity`, `map` and `isotonic` ignore further covariates.
  fit_options map{};           ///< The map's basis, top and domains.
  /// Groups are dealt at random into this many folds. By default each group is a fold, unless
  /// groups times units passes 250,000, or 10,000 with further covariates; then there are ten.
  std::optional<index_t> folds{};
  double predictive_level = band_options{}.predictive_level;
  index_t levels = 1000;       ///< W_2 and coverage are taken at this many midpoint levels,
  index_t curve_levels = 100;  ///< and the curves are kept at this many.
  /// Both lie in this range. Beyond it the laws are censored.
  interval<double> known_levels{0, 1};
  std::uint64_t seed = 0;        ///< Deals the folds.
  int threads = 0;               ///< 0 for one per processor. The result does not depend on it.
  progress_callback progress{};  ///< Called after each fold.
};

namespace detail {

/// The first entry of that name, if there is one.
template <class Entry>
[[nodiscard]] const Entry* named(const std::vector<Entry>& entries, std::string_view name) {
  for (const Entry& entry : entries) {
    if (entry.name == name) return &entry;
  }
  return nullptr;
}

template <class Real>
[[nodiscard]] bool asks_for(const validation_options<Real>& options, model_kind kind) {
  return std::count(options.models.begin(), options.models.end(), kind) > 0;
}

/// The midpoints of `count` equal parts of a range of levels.
template <class Real>
[[nodiscard]] vector<Real> levels_within(const interval<double>& range, index_t count) {
  return Real(range.lower) + Real(range.width()) * midpoint_levels<Real>(count).array();
}

template <class Real>
void deal_folds(validation<Real>& result, const validation_options<Real>& options) {
  // With further covariates a fold grows trees, and costs many times more.
  const index_t affordable = options.units.covariates.sizes().empty() ? 250'000 : 10'000;
  const index_t groups = std::ssize(result.groups);
  const index_t units = std::ssize(result.units);
  if (options.folds && *options.folds < 2) {
    reject("validate", "folds is ", *options.folds, ", but must be at least 2");
  }
  result.folds =
      std::min(groups, options.folds.value_or(groups * units <= affordable ? groups : 10));
  if (groups - (groups + result.folds - 1) / result.folds < 2) {
    reject("validate", "there are ", groups, " units or groups in ", result.folds,
           " folds, but each fold must leave at least two to learn from");
  }
  result.fold = deal_groups(result.groups, units, result.folds, options.seed);
}

/// Drops the models that these data cannot have, and adds the baseline for further covariates.
template <class Real>
void suit_models(validation_options<Real>& options, const training_set<Real>& data, index_t folds) {
  if (!data.has_main()) std::erase_if(options.models, needs_main);
  const index_t groups = std::ssize(data.groups());
  const index_t in_training = groups - (groups + folds - 1) / folds;
  if (asks_for(options, model_kind::frechet)) {
    if (const auto fault = least_squares_fault(data, in_training))
      reject("validate", "in a fold, ", *fault, ", which the frechet model cannot take");
  } else if (data.has_others() && term_count(data.covariates()) < in_training) {
    options.models.push_back(model_kind::frechet);
  }
}

/// The built-in models in their fixed order, then the user's, with room for their scores.
template <class Real>
void list_models(validation<Real>& result, const validation_options<Real>& options) {
  const index_t units = std::ssize(result.units);
  const auto add = [&](std::string_view name) {
    if (named(result.models, name) != nullptr) return;
    const vector<Real> blank =
        vector<Real>::Constant(units, std::numeric_limits<Real>::quiet_NaN());
    result.models.push_back({.name = std::string(name),
                             .distances = blank,
                             .coverages = blank,
                             .band_widths = blank,
                             .predicted = matrix<Real>(units, result.levels.size()),
                             .curves_held = blank});
  };
  for (std::size_t k = 0; k < static_cast<std::size_t>(model_kind::custom); ++k) {
    const auto kind = static_cast<model_kind>(k);
    if (kind == model_kind::barycenter || asks_for(options, kind)) add(to_string(kind));
  }
  for (const custom_model<Real>& model : options.custom) {
    if (named(options.custom, model.name) != &model) {
      reject("validate", "custom has two models named \"", model.name, "\"");
    }
    add(model.name);
  }
}

/// Enters unit i's scores. `observed` and the prediction hold the scoring levels, then the curves'.
template <class Real>
void score_unit(model_score<Real>& score, index_t i, const prediction<Real>& predicted,
                const vector<Real>& observed) {
  const index_t levels = observed.size() - score.predicted.cols();
  score.predicted.row(i) = predicted.mean.tail(score.predicted.cols());
  score.distances[i] = root_mean_square<Real>((predicted.mean - observed).head(levels));
  const Real rounding = 16 * epsilon<Real>() * magnitude(observed);
  const auto held = [&](const vector<Real>& lower, const vector<Real>& upper) {
    const Eigen::ArrayX<bool> inside = observed.array() >= lower.array() - rounding &&
                                       observed.array() <= upper.array() + rounding;
    return inside.head(levels).count();
  };
  score.coverages[i] =
      Real(held(predicted.predictive_lower, predicted.predictive_upper)) / Real(levels);
  score.curves_held[i] = held(predicted.curve_lower, predicted.curve_upper) == levels ? 1 : 0;
  score.band_widths[i] =
      (predicted.predictive_upper - predicted.predictive_lower).head(levels).mean();
}

template <class Real>
void total_scores(validation<Real>& result) {
  const Real baseline = curve_norm(result["barycenter"].distances, result.weights);
  for (model_score<Real>& score : result.models) {
    score.mean_w2 = result.average(score.distances);
    score.coverage = score.coverages.dot(result.weights);
    score.curve_coverage = score.curves_held.dot(result.weights);
    score.band_width = score.band_widths.dot(result.weights);
    score.r_squared =
        baseline > 0
            ? Real(1 - square<Real>(curve_norm(score.distances, result.weights) / baseline))
            : std::numeric_limits<Real>::quiet_NaN();
  }
  for (model_score<Real>& score : result.models)
    score.excess = result.difference(score.name, result.best().name);
}

/// The map of a fold, given its number, the forms of its training units, and a number of threads.
template <class Real>
using fold_map_fitter = std::function<fitted_model<Real>(index_t, closed_forms<Real>&, int)>;

/// `quantiles_of(unit, levels)` gives the quantiles of a unit's covariate and of its response.
/// Small data have a fold on each thread. Large data have one fold in memory at a time, and the
/// threads share its work.
template <class Real>
void run_folds(
    validation<Real>& result, const training_set<Real>& data, const fold_map_fitter<Real>& fit_map,
    const validation_options<Real>& options,
    const std::function<std::array<vector<Real>, 2>(index_t, const vector<Real>&)>& quantiles_of) {
  const bool is_large = data.size() > most_held_units;
  const int threads = is_large ? options.threads : 1;
  vector<Real> levels(options.levels + options.curve_levels);
  levels.head(options.levels) = levels_within<Real>(options.known_levels, options.levels);
  levels.tail(options.curve_levels) = result.levels;
  const level_reader<Real> read(levels);
  std::mutex guard;
  progress_meter meter(options.progress, "validating", result.folds);
  result.status = solver_status::converged;
  parallel_for(result.folds, is_large ? 1 : options.threads, [&](index_t fold, int /*worker*/) {
    if (meter.cancelled()) return;
    std::vector<index_t> training;
    std::vector<index_t> held_out;
    for (index_t i = 0; i < data.size(); ++i)
      (result.fold[i] == fold ? held_out : training).push_back(i);
    closed_forms<Real> forms(sampled_set<Real>(data.subset(training), threads));
    const auto fit_named = [&](const std::string& name) {
      if (const auto* custom = named(options.custom, name)) return custom->fit(forms.data());
      return name == "map" ? fit_map(fold, forms, threads) : forms.fit(to_model_kind(name));
    };
    const band_options bands{.predictive_level = options.predictive_level, .draws = 0};
    std::vector<uncertain_curves<Real>> models;
    models.reserve(result.models.size());
    for (const model_score<Real>& score : result.models)
      models.emplace_back(fit_named(score.name), bands);

    parallel_for(std::ssize(held_out), threads, [&](index_t k, int /*worker*/) {
      const index_t i = held_out[k];
      const covariate<Real> x = data.covariate_of(i);
      auto pair = quantiles_of(result.units[i], levels);
      if (data.logarithmic()) pair[1] = pair[1].array().exp();
      result.observed.row(i) = pair[1].tail(options.curve_levels);
      for (std::size_t m = 0; m < models.size(); ++m) {
        score_unit(result.models[m], i, models[m].quantiles(models[m].at(x), read, pair[0]),
                   pair[1]);
      }
    });
    const std::lock_guard lock(guard);
    for (std::size_t m = 0; m < models.size(); ++m) {
      if (models[m].fitted().converged()) continue;
      ++result.models[m].unconverged_folds;
      result.status = solver_status::iteration_limit;
    }
    meter.advance();
  });
  if (meter.cancelled()) {
    result = {.status = solver_status::cancelled};
  } else {
    total_scores(result);
  }
}

/// Without `fit_map`, a fold's map is its least-squares one.
template <class Real, MeasureRange Before, MeasureRange After>
[[nodiscard]] validation<Real> score_models(const Before& before, const After& after,
                                            validation_options<Real>& options,
                                            fold_map_fitter<Real> fit_map = {}) {
  check_between("validate", "levels", options.levels, 1, 10'000'000);
  check_between("validate", "curve_levels", options.curve_levels, 1, 100'000);
  check_fraction("validate", "predictive_level", options.predictive_level);
  const interval<double>& known = options.known_levels;
  if (!(known.lower >= 0 && known.lower < known.upper && known.upper <= 1))
    reject("validate", "known_levels runs from ", known.lower, " to ", known.upper,
           ", but must be a part of [0, 1]");
  reconcile(options.units, options.map);
  options.map.threads = options.threads;
  const training_set<Real> data(
      before, after, options.units,
      options.custom.empty() ? curve_storage::streamed : curve_storage::held);
  validation<Real> result{.units = data.units(),
                          .weights = data.weights(),
                          .groups = data.groups(),
                          .levels = levels_within<Real>(options.known_levels, options.curve_levels),
                          .observed = matrix<Real>(data.size(), options.curve_levels),
                          .predictive_level = options.predictive_level};
  deal_folds(result, options);
  suit_models(options, data, result.folds);
  list_models(result, options);

  if constexpr (!std::same_as<measure_t<Before>, no_distribution>) {
    if (!fit_map && asks_for(options, model_kind::map) && named(options.custom, "map") == nullptr) {
      fit_map = [maps = fold_maps<Real>(before, after, result.units, result.fold, result.folds,
                                        options.map)](index_t fold, closed_forms<Real>& forms,
                                                      int /*threads*/) {
        auto solution = maps.without(fold);
        return forms.with_bands(std::move(solution.first), solution.second);
      };
    }
  }
  run_folds<Real>(result, data, fit_map, options, [&](index_t i, const vector<Real>& levels) {
    return std::array{finite_quantiles(before[i], levels, "before", i),
                      finite_quantiles(after[i], levels, "after", i)};
  });
  return result;
}

}  // namespace detail

/// Scores each model on units that it has not seen. The `map` of a fold is the least-squares map,
/// which the posterior mean approaches as the learning rate grows; no chain is run.
///
/// It costs about one `fit_model` for each fold. Beside that fit's memory, the result takes
/// `curve_levels` + 4 numbers for each unit and model. Throws std::invalid_argument as `fit_model`
/// does, for an option out of range, and if a fold leaves fewer than two groups to learn from.
template <MeasureRange Before, MeasureRange After, class Real = model_scalar_t<Before>>
[[nodiscard]] validation<Real> validate(
    const Before& before, const After& after,
    std::type_identity_t<validation_options<Real>> options = {}) {
  return detail::score_models(before, after, options);
}

/// The same from scalars, categories or other covariates alone, with no main distribution.
template <RealNumber Real, MeasureRange After>
[[nodiscard]] validation<Real> validate(
    const covariate_table<Real>& covariates, const After& after,
    std::type_identity_t<validation_options<Real>> options = {}) {
  const auto none = detail::adopt_covariates("validate", covariates, options.units);
  return detail::score_models(none, after, options);
}

/// The same, where each fold's `map` is the posterior `fit(x, y, settings)`, so that it can have
/// any basis, loss, prior or kernel. x and y are vectors of the fold's training pairs, and
/// `settings` is `options.map` with their weights and groups. It is called from several threads at
/// once. Throws std::invalid_argument too if `options.custom` has a model named "map".
template <MeasureRange Before, MeasureRange After, class Real = model_scalar_t<Before>,
          std::invocable<const std::vector<measure_t<Before>>&,
                         const std::vector<measure_t<After>>&, const fit_options&>
              Fit>
[[nodiscard]] validation<Real> validate(
    const Before& before, const After& after, const Fit& fit,
    std::type_identity_t<validation_options<Real>> options = {}) {
  if (detail::named(options.custom, "map") != nullptr)
    detail::reject("validate", "fit gives the map, so custom cannot have a model named \"map\"");
  options.models.push_back(model_kind::map);
  const auto fit_fold = [&](index_t /*fold*/, detail::closed_forms<Real>& forms, int threads) {
    const training_set<Real>& fold = forms.data();
    std::vector<measure_t<Before>> x;
    std::vector<measure_t<After>> y;
    for (const index_t i : fold.units()) {
      x.push_back(before[i]);
      y.push_back(after[i]);
    }
    unit_options<Real> units = options.units;
    units.covariates = {};
    fit_options settings = options.map;
    settings.weights = units.weights = detail::chosen_values(options.units.weights, fold.units());
    settings.groups = units.groups = detail::chosen_values(options.units.groups, fold.units());
    settings.threads = threads;
    return fit_model(fit(x, y, settings), x, y, units);
  };
  return detail::score_models<Real>(before, after, options, fit_fold);
}

}  // namespace monge
