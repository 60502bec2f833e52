// The forms of a forecast, what a forecast and its backtest hold, and how far a series reaches.
#pragma once

#include <monge/core/types.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace monge {

/// How a series of quantile functions Q_1, ..., Q_n is continued h steps.
enum class forecast_form : std::uint8_t {
  no_change,   ///< Q_n.
  barycenter,  ///< The mean of all the Q_t.
  reversion,   ///< From Q_n back to the barycenter.
  smoothing,   ///< From an exponentially weighted mean of the Q_t back to the barycenter.
  line,        ///< Each quantile follows its least-squares line in time.
  drift,       ///< Q_n + h (Q_n - Q_1) / (n - 1).
  map,         ///< The mean displacement of each value, applied at each step.
  hazard,      ///< The logarithm of the cumulative hazard at each value drifts.
};

/// All the forms, in the order of the columns of a backtest.
inline constexpr std::array forecast_forms{forecast_form::no_change, forecast_form::barycenter,
                                           forecast_form::reversion, forecast_form::smoothing,
                                           forecast_form::line,      forecast_form::drift,
                                           forecast_form::map,       forecast_form::hazard};

/// A form's place in `forecast_forms`, and its column in a backtest.
[[nodiscard]] constexpr index_t index_of(forecast_form form) { return static_cast<index_t>(form); }

/// The name that the program's `--form` takes.
[[nodiscard]] constexpr std::string_view to_string(forecast_form form) {
  constexpr std::array<std::string_view, forecast_forms.size()> names{
      "no-change", "barycenter", "reversion", "smoothing", "line", "drift", "map", "hazard"};
  return names[static_cast<std::size_t>(form)];
}

/// How forecasts from earlier times fared. Row h - 1 is for h steps ahead, and the columns are the
/// `forecast_forms`. Errors are mean W_2 distances over the known levels, on the measures' scale.
template <RealNumber Real = double>
struct forecast_backtest {
  std::vector<index_t> origins;  ///< How many forecasts were scored.
  /// Of the blend, whose weights at each origin came only from what was known by then.
  vector<Real> error;
  matrix<Real> form_errors;
  matrix<Real> weights;  ///< From all the origins: those that the forecast uses.

  [[nodiscard]] index_t horizon() const { return error.size(); }
};

/// Row h - 1 is for h steps ahead. What censoring hides is NaN.
template <RealNumber Real = double>
struct series_forecast {
  vector<Real> levels;
  matrix<Real> mean;              ///< The quantiles, with a column for each level.
  matrix<Real> predictive_lower;  ///< Pointwise, for the quantiles that will be observed.
  matrix<Real> predictive_upper;
  vector<Real> average;  ///< The mean of the distribution, such as life expectancy.
  vector<Real> average_lower;
  vector<Real> average_upper;
};

/// A backtest needs two curves to start from, an origin that sets the weights and three to score.
inline constexpr index_t shortest_series = 6;

/// The least length of a series with a cycle of `period` steps: two cycles and a backtest.
[[nodiscard]] constexpr index_t shortest_series_for(index_t period) {
  return shortest_series + 2 * (period - 1);
}

inline constexpr index_t most_forecast_steps = 10'000;

/// The most steps that a series of this length is forecast. Under 20, the backtest cannot tell a
/// trend from chance, and only twice the length is allowed.
[[nodiscard]] constexpr index_t furthest_forecast(index_t length) {
  return length < 20 ? 2 * length : most_forecast_steps;
}

}  // namespace monge
