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
    recent_.resize(level_grid<Real>::size, options.order);
    for (index_t lag = 0; lag < options.order; ++lag) {
      recent_.col(lag) = detail::finite_quantiles(
          series[last - lag], level_grid<Real>::get().levels, "series", last - lag);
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
    const index_t paths = model_.mean_draws();
    const index_t residuals = model_.model().residuals.curves.cols();
    matrix<Real> center = recent_;
    std::vector<matrix<Real>> mean_paths(static_cast<std::size_t>(paths), recent_);
    std::vector<matrix<Real>> unit_paths = mean_paths;
    random_engine rng(model_.options().seed, 1);

    std::vector<prediction<Real>> forecasts;
    for (index_t step = 0; step < steps; ++step) {
      const Real outside =
          detail::mass_outside(grid_measure<Real>(center.col(0)), model_.model().domain);
      push(center, model_.mean_curve(describe(center)));
      for (index_t k = 0; k < paths; ++k) {
        push(mean_paths[k], model_.draw_means(describe(mean_paths[k]), k, 1).col(0));
        const covariate<Real> x = describe(unit_paths[k]);
        push(unit_paths[k], model_.project(detail::plus_scaled<vector<Real>>(
                                model_.draw_means(x, k, 1).col(0), 1,
                                model_.noise(x, draw_index(rng, residuals)))));
      }
      forecasts.push_back(summarize(center.col(0), mean_paths, unit_paths, p));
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

  [[nodiscard]] static covariate<Real> describe(const matrix<Real>& lags) {
    return {lags.col(0), detail::block_means<Real>(lags.rightCols(lags.cols() - 1)).reshaped()};
  }

  static void push(matrix<Real>& lags, const vector<Real>& newest) {
    for (index_t lag = lags.cols() - 1; lag > 0; --lag) lags.col(lag) = lags.col(lag - 1);
    lags.col(0) = newest;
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
      values[count] = detail::dot(curve, level_grid<Real>::get().weights);
      return values;
    };
    matrix<Real> means(std::ssize(mean_paths), count + 1);
    matrix<Real> units(means.rows(), count + 1);
    for (index_t k = 0; k < means.rows(); ++k) {
      detail::set_row(means, k, read(mean_paths[k].col(0)));
      detail::set_row(units, k, read(unit_paths[k].col(0)));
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
