// A cycle of fixed length in a series of curves, such as the months of the year.
#pragma once

#include <monge/core/math_policy.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/grid.hpp>

#include <boost/math/distributions/fisher_f.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace monge::detail {

/// The times 0 to count - 1, less their mean.
template <class Real>
[[nodiscard]] vector<Real> centered_times(index_t count) {
  return vector<Real>::LinSpaced(count, 0, Real(count - 1)).array() - Real(count - 1) / 2;
}

template <class Real>
[[nodiscard]] vector<Real> equal_shares(index_t count) {
  return vector<Real>::Constant(count, 1 / Real(count));
}

/// Row k is the mean of the rows k, k + period, ...
template <class Real>
[[nodiscard]] matrix<Real> phase_means(const matrix<Real>& rows, index_t period) {
  matrix<Real> means = matrix<Real>::Zero(period, rows.cols());
  for (index_t cycle = 0; cycle * period < rows.rows(); ++cycle) {
    const index_t count = std::min(period, rows.rows() - cycle * period);
    means.topRows(count) +=
        (rows.middleRows(cycle * period, count) - means.topRows(count)) / Real(cycle + 1);
  }
  return means;
}

/// What each phase of the cycle adds to a curve, a row for each. The trend from the first cycle of
/// `past` to its last is taken out first. `past` is longer than the period.
template <class Real>
[[nodiscard]] matrix<Real> seasonal_cycle(const matrix<Real>& past, index_t period) {
  if (period == 1) return matrix<Real>::Zero(1, past.cols());
  const index_t n = past.rows();
  const vector<Real> slope =
      (past.bottomRows(period) - past.topRows(period)).colwise().mean() / Real(n - period);
  const vector<Real> times = phase_means<Real>(centered_times<Real>(n), period);
  return centered<Real>(phase_means(past, period) - times * slope.transpose(),
                        equal_shares<Real>(period));
}

/// The rows of a cycle at `count` times from `first` on.
[[nodiscard]] inline std::vector<index_t> phases(index_t first, index_t count, index_t period) {
  std::vector<index_t> rows(static_cast<std::size_t>(count));
  for (index_t k = 0; k < count; ++k) rows[k] = (first + k) % period;
  return rows;
}

/// A series less its least-squares line, and then less the part that its last value foretells.
[[nodiscard]] inline vector<double> innovations(const vector<double>& x) {
  const index_t n = x.size();
  const vector<double> t = centered_times<double>(n);
  const vector<double> z = (x - t * (t.dot(x) / t.squaredNorm())).array() - x.mean();
  const double persistence = std::max(0.0, z.tail(n - 1).dot(z.head(n - 1)) / z.squaredNorm());
  return z.tail(n - 1) - persistence * z.head(n - 1);
}

/// The length of the cycle in the curves' means or spreads, or 1 if there is none. A period must
/// fit three times into the series, and pass an analysis of variance of the innovations by phase,
/// at 1% over all the tests. Of those that do, the one with the least BIC is taken.
template <class Real>
[[nodiscard]] index_t find_period(const matrix<Real>& series) {
  constexpr index_t longest_period = 366;
  constexpr double false_alarms = 0.01;
  const index_t longest = std::min(series.rows() / 3, longest_period);
  const vector<Real> means = series * level_grid<Real>::get().weights;
  const vector<Real> spreads = curve_norms<Real>(series.colwise() - means);
  const double rounding = square(1e-10 * static_cast<double>(magnitude(series)));

  index_t best = 1;
  auto least = infinity<double>();
  for (const vector<Real>* summary : {&means, &spreads}) {
    const matrix<double> x = innovations(summary->template cast<double>());
    const auto n = double(x.rows());
    const auto variance_within = [&](index_t period) {
      const matrix<double> fitted = phase_means(x, period).replicate(x.rows() / period + 1, 1);
      return (x - fitted.topRows(x.rows())).squaredNorm() / n + rounding;
    };
    const double total = variance_within(1);
    for (index_t period = 2; period <= longest; ++period) {
      const double ratio = total / variance_within(period);
      const auto between = double(period - 1);
      const double within = n - double(period) - 2;  // The slope and the persistence take two.
      const double criterion = between * std::log(n) - n * std::log(ratio);
      if (!(ratio > 1 && within > 0 && criterion < least)) continue;
      const boost::math::fisher_f_distribution<double, double_precision> law(between, within);
      const double chance = cdf(complement(law, (ratio - 1) * within / between));
      if (chance > false_alarms / (2 * double(longest - 1))) continue;
      best = period;
      least = criterion;
    }
  }
  return best;
}

}  // namespace monge::detail
