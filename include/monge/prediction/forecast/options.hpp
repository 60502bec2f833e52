// What a forecaster can be told, and what it assumes where it is not.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/prediction/forecast/results.hpp>
#include <monge/prediction/grid.hpp>

#include <optional>

namespace monge {

/// The options of a `forecaster`.
struct forecast_options {
  std::optional<forecast_form> form{};  ///< By default, the backtest weighs them all.
  /// The steps in a seasonal cycle, or 1 for none. By default it is found from the series.
  std::optional<index_t> period{};
  /// No forecast leaves it. An end may be infinite. By default, an end is one at which more than
  /// half of the laws stop, and a series that was never negative stays so.
  std::optional<interval<double>> domain{};
  interval<double> known_levels{0, 1};  ///< The quantiles at other levels are censored.
  /// Whether the measures and the domain are logarithms. Forecasts are then of the values.
  bool logarithmic = false;
  progress_callback progress{};
};

namespace detail {

/// Checks a forecaster's arguments, and returns the domain that they give or imply.
template <class Real, MeasureRange Measures>
[[nodiscard]] interval<Real> checked_domain(const Measures& series,
                                            const forecast_options& options) {
  const auto n = static_cast<index_t>(std::size(series));
  const index_t period = options.period.value_or(1);
  check_between("forecaster", "period", period, 1, 1'000'000);
  if (n < shortest_series_for(period)) {
    reject("forecaster", "series has ", n, " distributions, but needs at least ",
           shortest_series_for(period), period > 1 ? " for its period" : "");
  }
  const interval<double>& known = options.known_levels;
  check_between("forecaster", "known_levels.lower", known.lower, 0, 1);
  check_between("forecaster", "known_levels.upper", known.upper, 0, 1);
  check_positive("forecaster", "the width of known_levels", known.width());

  vector<Real> lowest(n);
  vector<Real> highest(n);
  for (index_t t = 0; t < n; ++t) {
    const interval<Real> ends = bounds(series[t]).template cast<Real>();
    lowest[t] = ends.lower;
    highest[t] = ends.upper;
  }
  const interval<Real> range{lowest.minCoeff(), highest.maxCoeff()};
  if (options.domain) {
    const interval<Real> given = options.domain->template cast<Real>();
    if (!(given.contains(range.lower) && given.contains(range.upper))) {
      reject("forecaster", "series runs from ", range.lower, " to ", range.upper,
             ", outside the domain [", given.lower, ", ", given.upper, "]");
    }
    return given;
  }
  // Where a law is censored, its end is only that of what could be recorded.
  interval<Real> domain = whole_line<Real>();
  if (!options.logarithmic && range.lower >= 0) domain.lower = 0;
  if (known.lower == 0 && 2 * (lowest.array() == range.lower).count() > n)
    domain.lower = range.lower;
  if (known.upper == 1 && 2 * (highest.array() == range.upper).count() > n)
    domain.upper = range.upper;
  return domain;
}

}  // namespace detail
}  // namespace monge
