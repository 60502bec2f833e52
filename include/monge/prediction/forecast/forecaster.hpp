// Forecasts of a series of distributions. docs/forecast.md describes the method.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/random.hpp>
#include <monge/core/student.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/prediction/atoms.hpp>
#include <monge/prediction/forecast/backtest.hpp>
#include <monge/prediction/forecast/forms.hpp>
#include <monge/prediction/forecast/options.hpp>
#include <monge/prediction/forecast/outlook.hpp>
#include <monge/prediction/forecast/results.hpp>
#include <monge/prediction/grid.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

namespace monge {

/// A blend of the `forecast_forms`, weighted by how they forecast the latest part of the series.
template <RealNumber Real = double>
class forecaster {
 public:
  /// Runs the backtest. `series` is evenly spaced in time, from the oldest to the newest. The cost
  /// is linear in its length. Throws std::invalid_argument if it is shorter than
  /// `shortest_series_for(period)` or leaves `domain`, and `cancelled_error` if `progress` cancels.
  template <MeasureRange Measures>
  explicit forecaster(const Measures& series, const forecast_options& options = {})
      : known_(options.known_levels),
        logarithmic_(options.logarithmic),
        domain_(detail::checked_domain<Real>(series, options)),
        series_(scaled_series(known_curves(series), options.period)) {
    run_backtest(detail::rolling_origins<Real>(series_, options.form, options.progress));
  }

  [[nodiscard]] const forecast_backtest<Real>& backtest() const { return backtest_; }
  [[nodiscard]] index_t period() const { return series_.period(); }       ///< As given or found.
  [[nodiscard]] const interval<Real>& domain() const { return domain_; }  ///< Likewise.

  /// The next `steps` distributions. The forecast for a step does not depend on how many follow.
  /// The cost is linear in the series and in `steps`. Throws std::invalid_argument if `steps` is
  /// not from 1 to `furthest_forecast` of the length, or a level is out of range.
  template <ContiguousNumbers Levels = detail::braced<>>
  [[nodiscard]] series_forecast<Real> forecast(index_t steps, const Levels& levels,
                                               double predictive_level = 0.9) const {
    detail::check_positive("forecast", "steps", steps);
    if (steps > furthest_forecast(series_.size())) {
      detail::reject("forecast", "steps is ", steps, ", but a series of ", series_.size(),
                     " distributions is too short for more than ",
                     furthest_forecast(series_.size()));
    }
    detail::check_fraction("forecast", "predictive_level", predictive_level);
    const vector<Real> p = detail::to_vector<Real>(levels);
    for (const Real& level : p) detail::check_between("forecast", "a level", level, 0, 1);

    const detail::form_forecasts<Real> forms = series_.continued(series_.size(), steps);
    const matrix<Real> curves = detail::blend_forms(forms, backtest_.weights, series_.domain());
    const matrix<Real> center = with_averages(curves);
    const matrix<Real> reach = band_reach(forms, curves, predictive_level);

    const matrix<Real> blank(steps, p.size());
    series_forecast<Real> result{p,
                                 blank,
                                 blank,
                                 blank,
                                 averages_out(center),
                                 averages_out(center - reach),
                                 averages_out(center + reach)};
    const vector<Real> within = (p.array() - Real(known_.lower)) / Real(known_.width());
    const detail::level_reader<Real> read(within);
    const auto shown = [&](const vector<Real>& values) -> vector<Real> {
      return (p.array() >= Real(known_.lower) && p.array() <= Real(known_.upper))
          .select(in_own_units(values), unknown());
    };
    for (index_t k = 0; k < steps; ++k) {
      const vector<Real> curve = curves.row(k);
      const vector<Real> width = reach.row(k).head(grid_size);
      // A bound on a quantile also bounds those above it or below it.
      vector<Real> lower = read(detail::running_maximum<Real>(curve - width));
      vector<Real> upper =
          read(-detail::running_maximum<Real>(-(curve + width).reverse()).reverse());
      atoms_.snap_band(lower, upper);
      const vector<Real> mean = atoms_.snap(read(curve));
      result.mean.row(k) = shown(mean);
      result.predictive_lower.row(k) = shown(lower.cwiseMin(mean));
      result.predictive_upper.row(k) = shown(upper.cwiseMax(mean));
    }
    return result;
  }

 private:
  static constexpr index_t grid_size = level_grid<Real>::size;

  [[nodiscard]] static Real unknown() { return std::numeric_limits<Real>::quiet_NaN(); }
  [[nodiscard]] bool is_censored() const { return known_ != interval<double>{0, 1}; }

  /// The grid is laid over the known levels alone.
  template <MeasureRange Measures>
  [[nodiscard]] matrix<Real> known_curves(const Measures& series) const {
    if (!is_censored()) return detail::grid_curves<Real>(series, "series");
    const vector<Real> levels =
        Real(known_.lower) + Real(known_.width()) * level_grid<Real>::get().levels.array();
    matrix<Real> curves(static_cast<index_t>(std::size(series)), grid_size);
    for (index_t t = 0; t < curves.rows(); ++t)
      curves.row(t) = detail::finite_quantiles(series[t], levels, "series", t);
    return curves;
  }

  /// Sets `unit_` to a power of two, so that squares do not overflow and atoms stay exact.
  [[nodiscard]] detail::curve_series<Real> scaled_series(matrix<Real> curves,
                                                         std::optional<index_t> period) {
    using std::frexp, std::ldexp;
    int exponent = 1;
    if (!logarithmic_) frexp(detail::magnitude(curves), &exponent);
    unit_ = ldexp(Real(1), exponent - 1);
    curves /= unit_;
    return {curves,
            period ? *period : detail::find_period(curves),
            {domain_.lower / unit_, domain_.upper / unit_}};
  }

  /// The curves with a further column for their means: of logarithms, the logarithm of the mean.
  [[nodiscard]] matrix<Real> with_averages(const matrix<Real>& curves) const {
    const vector<Real>& weights = level_grid<Real>::get().weights;
    const vector<Real> top = curves.col(grid_size - 1);
    const matrix<Real> below = curves.colwise() - top;
    matrix<Real> result(curves.rows(), grid_size + 1);
    result.leftCols(grid_size) = curves;
    if (logarithmic_) {
      const matrix<Real> ratios = below.array().exp();
      result.col(grid_size) = top.array() + (ratios * weights).array().log();
    } else {
      result.col(grid_size) = top + below * weights;
    }
    return result;
  }

  [[nodiscard]] static vector<Real> spreads(const matrix<Real>& curves) {
    const vector<Real> means = curves * level_grid<Real>::get().weights;
    return detail::curve_norms<Real>(curves.colwise() - means);
  }

  void run_backtest(const detail::rolling_origins<Real>& origins) {
    const index_t horizon = origins.horizon();
    backtest_ = {{}, vector<Real>(horizon), origins.weights(), origins.weights()};
    squares_.resize(horizon, grid_size + 1);
    for (index_t k = 0; k < horizon; ++k) {
      matrix<Real> expected = origins.blended(k + 1);
      const matrix<Real> observed = series_.curves().bottomRows(expected.rows());
      squares_.row(k) =
          (with_averages(observed) - with_averages(expected)).cwiseAbs2().colwise().mean();
      if (k == 0) {
        tested_spread_ = spreads(observed).mean();
        atoms_ = detail::fit_atoms<Real>(
            observed, detail::identity_order(observed.rows()),
            [&](index_t t, index_t) -> vector<Real> { return expected.row(t); });
      }
      for (index_t t = 0; t < expected.rows(); ++t) expected.row(t) = atoms_.snap(expected.row(t));
      backtest_.origins.push_back(expected.rows());
      backtest_.error[k] = unit_ * detail::curve_norms<Real>(observed - expected).mean();
      backtest_.form_errors.row(k) = unit_ * origins.form_errors(k + 1);
    }
  }

  /// Half the width of each band: the error's deviation, times a quantile of Student's t. N
  /// forecasts of h steps overlap. They count as N / (1 + s (h - 1)), where s is the share of the
  /// squared error that has built up since the first step. Where the forecast is more spread out
  /// than the laws of the backtest, its errors are taken to be larger in proportion.
  [[nodiscard]] matrix<Real> band_reach(const detail::form_forecasts<Real>& forms,
                                        const matrix<Real>& curves, double level) const {
    constexpr double prior_freedom = 4;  // What the implied variance is worth; see the study.
    const index_t tested = std::min(curves.rows(), backtest_.horizon());
    matrix<Real> disagreement(tested, grid_size + 1);
    for (index_t k = 0; k < tested; ++k) {
      const vector<Real> weights = backtest_.weights.row(k);
      const matrix<Real> squares =
          detail::centered(with_averages(detail::at_step(forms, k)), weights).cwiseAbs2();
      disagreement.row(k) = squares.transpose() * weights;
    }
    matrix<Real> reach = detail::error_variances(squares_, disagreement, backtest_.weights,
                                                 series_.size(), curves.rows())
                             .cwiseSqrt();
    const vector<Real> spread = spreads(curves);
    const vector<Real>& grid_weights = level_grid<Real>::get().weights;
    for (index_t k = 0; k < curves.rows(); ++k) {
      const index_t h = std::min(k + 1, tested);
      const auto first = static_cast<double>(squares_.row(0).head(grid_size).dot(grid_weights));
      const auto total = static_cast<double>(squares_.row(h - 1).head(grid_size).dot(grid_weights));
      const double built_up = total > first ? 1 - first / total : 0;
      const double freedom =
          prior_freedom + double(backtest_.origins[h - 1]) / (1 + built_up * double(h - 1));
      reach.row(k) *= Real(detail::student_factor(freedom, level));
      if (tested_spread_ > detail::rounding_of(Real(1)))
        reach.row(k) *= std::max<Real>(1, spread[k] / tested_spread_);
    }
    return reach;
  }

  [[nodiscard]] vector<Real> in_own_units(const vector<Real>& scaled) const {
    const Real largest = (std::numeric_limits<Real>::max)();
    vector<Real> values = detail::clipped<Real>(unit_ * scaled, domain_);
    if (logarithmic_) {
      using std::exp;
      for (Real& value : values) value = exp(value);  // Eigen's may round equal values unequally.
    }
    return detail::clipped<Real>(values, {-largest, largest});
  }

  [[nodiscard]] vector<Real> averages_out(const matrix<Real>& with_average) const {
    if (is_censored()) return vector<Real>::Constant(with_average.rows(), unknown());
    return in_own_units(with_average.col(grid_size));
  }

  interval<double> known_;
  bool logarithmic_;
  interval<Real> domain_;
  Real unit_ = 1;  ///< The members below, but for the backtest, are in this unit.
  detail::curve_series<Real> series_;
  forecast_backtest<Real> backtest_{};
  matrix<Real>
      squares_{};  ///< The blend's mean squared errors, by step, at each level and the mean.
  Real tested_spread_ = 0;
  detail::atom_windows<Real> atoms_{};
};

template <MeasureRange Measures>
forecaster(const Measures&, const forecast_options& = {}) -> forecaster<model_scalar_t<Measures>>;

}  // namespace monge
