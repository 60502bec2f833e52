// A series of distributions, each regressed on those before it.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/prediction/chosen.hpp>
#include <monge/prediction/fit_model.hpp>
#include <monge/prediction/grid.hpp>
#include <monge/prediction/predictor.hpp>

#include <algorithm>
#include <numeric>
#include <vector>

namespace monge {

struct autoregression_options {
  index_t order = 1;  ///< Above 1 the model must be `linear`, `tangent` or `automatic`.
  model_kind model = model_kind::linear;
  fit_options map{};
  band_options bands{};  ///< Its draws are the number of simulated paths.
};

template <RealNumber Real = double>
class autoregression {
 public:
  /// `series` runs from the oldest to the newest, and is at least two longer than the order.
  template <MeasureRange Measures>
  explicit autoregression(const Measures& series, const autoregression_options& options = {})
      : model_(fit_lags(series, options), options.bands) {
    detail::check_positive("autoregression", "bands.draws", options.bands.draws);
    const auto last = static_cast<index_t>(std::size(series)) - 1;
    recent_.resize(options.order, level_grid<Real>::size);
    for (index_t lag = 0; lag < options.order; ++lag) {
      recent_.row(lag) = detail::grid_curve<Real>(series[last - lag], "series", last - lag);
    }
  }

  /// The regression on the latest distribution, with the earlier ones as further covariates.
  [[nodiscard]] const predictor<Real>& model() const { return model_; }

  /// The next `steps` distributions, each forecast fed back as the next covariate. The bands come
  /// from paths that keep one draw of the model, without and with a held-out residual at each step.
  template <ContiguousNumbers Levels = vector<Real>>
  [[nodiscard]] std::vector<prediction<Real>> forecast(
      index_t steps, const Levels& levels = percent_levels<Real>()) const {
    detail::check_between("forecast", "steps", steps, 1, 100'000);
    const vector<Real> p = detail::to_vector<Real>(levels);
    for (const Real& level : p) detail::check_between("forecast", "a level", level, 0, 1);
    const detail::uncertain_curves<Real>& curves = model_.curves();
    const matrix<Real>& residuals = curves.residuals().curves;
    const index_t paths = curves.mean_draws();
    matrix<Real> center = recent_;
    std::vector<matrix<Real>> mean_paths(static_cast<std::size_t>(paths), recent_);
    std::vector<matrix<Real>> unit_paths = mean_paths;
    random_engine rng(model_.options().seed, 1);

    std::vector<prediction<Real>> forecasts;
    for (index_t step = 0; step < steps; ++step) {
      const Real outside =
          detail::mass_outside(grid_measure<Real>(center.row(0)), model_.model().domain);
      push(center, following(center).center);
      for (index_t k = 0; k < paths; ++k) {
        push(mean_paths[k], curves.draw_mean(following(mean_paths[k]), k));
        const auto next = following(unit_paths[k]);
        const vector<Real> residual = residuals.row(draw_index(rng, residuals.rows()));
        push(unit_paths[k], curves.project(curves.draw_mean(next, k) + next.noise * residual));
      }
      forecasts.push_back(summarize(center.row(0), mean_paths, unit_paths, p));
      forecasts.back().mass_outside = outside;
    }
    return forecasts;
  }

 private:
  template <MeasureRange Measures>
  [[nodiscard]] static fitted_model<Real> fit_lags(const Measures& series,
                                                   const autoregression_options& options) {
    constexpr index_t most = covariate_table<Real>::max_features / level_grid<Real>::blocks;
    detail::check_between("autoregression", "order", options.order, 1, most);
    const index_t pairs = static_cast<index_t>(std::size(series)) - options.order;
    if (pairs < 2) {
      detail::reject("autoregression", "series has ", std::size(series),
                     " distributions, but order ", options.order, " needs at least ",
                     options.order + 2);
    }
    const auto lagged = [&](index_t lag) {
      std::vector<index_t> times(static_cast<std::size_t>(pairs));
      std::iota(times.begin(), times.end(), options.order - lag);
      return times;
    };
    model_options<Real> settings{.model = options.model, .map = options.map};
    for (index_t lag = 2; lag <= options.order; ++lag) {
      settings.units.covariates.add_distributions(detail::chosen_measures(series, lagged(lag)));
    }
    return fit_model(detail::chosen_measures(series, lagged(1)),
                     detail::chosen_measures(series, lagged(0)), settings);
  }

  [[nodiscard]] detail::unit_prediction<Real> following(const matrix<Real>& lags) const {
    const matrix<Real> earlier = detail::block_means<Real>(lags.bottomRows(lags.rows() - 1));
    return model_.curves().at(covariate<Real>(lags.row(0), earlier.transpose().reshaped()));
  }

  static void push(matrix<Real>& lags, const vector<Real>& newest) {
    for (index_t lag = lags.rows() - 1; lag > 0; --lag) lags.row(lag) = lags.row(lag - 1);
    lags.row(0) = newest;
  }

  [[nodiscard]] prediction<Real> summarize(const vector<Real>& center,
                                           const std::vector<matrix<Real>>& mean_paths,
                                           const std::vector<matrix<Real>>& unit_paths,
                                           const vector<Real>& levels) const {
    const index_t count = levels.size();
    // A curve at the levels, and then its average.
    const auto read = [&](const vector<Real>& curve) {
      vector<Real> values(count + 1);
      values.head(count) = detail::at_levels(curve, levels);
      values[count] = curve.dot(level_grid<Real>::get().weights);
      return values;
    };
    matrix<Real> means(std::ssize(mean_paths), count + 1);
    matrix<Real> units(means.rows(), count + 1);
    for (index_t k = 0; k < means.rows(); ++k) {
      means.row(k) = read(mean_paths[k].row(0));
      units.row(k) = read(unit_paths[k].row(0));
    }
    const vector<Real> values = read(center);
    const auto estimate_at = [&](index_t j) {
      return detail::nested(
          values[j], central_interval<Real>(means.col(j), model_.options().level),
          central_interval<Real>(units.col(j), model_.options().predictive_level));
    };
    prediction<Real> result{levels, values.head(count), levels, levels, levels,
                            levels, estimate_at(count), 0};
    for (index_t j = 0; j < count; ++j) {
      const estimate<Real> e = estimate_at(j);
      result.lower[j] = e.lower;
      result.upper[j] = e.upper;
      result.predictive_lower[j] = e.predictive_lower;
      result.predictive_upper[j] = e.predictive_upper;
    }
    return result;
  }

  predictor<Real> model_;
  matrix<Real> recent_;  // The last distributions on the grid, the newest first.
};

template <MeasureRange Measures>
autoregression(const Measures&, const autoregression_options& = {})
    -> autoregression<model_scalar_t<Measures>>;

}  // namespace monge
