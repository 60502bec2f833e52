// The forecast that applies one monotone map, x + d(x), at each step.
#pragma once

#include <monge/core/broken_line.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/atoms.hpp>
#include <monge/prediction/grid.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace monge::detail {

/// How far the mass at each value moved in each step of a series of curves Q_t:
///
///     d_t((Q_t(p) + Q_{t+1}(p)) / 2) = Q_{t+1}(p) - Q_t(p).
///
/// Placed at the midpoint, a step there and back again cancels, so that noise leaves no trend and
/// an atom that stays put is not moved. A forecast moves by a mean of the d_t, which are bounded,
/// and so cannot grow faster than linearly.
template <class Real>
class displacements {
 public:
  explicit displacements(const matrix<Real>& series)
      : knots_(place_knots(series)), totals_(matrix<Real>::Zero(series.rows(), knots_.size())) {
    for (index_t t = 1; t < series.rows(); ++t) {
      const vector<Real> midpoints = (series.row(t) + series.row(t - 1)) / 2;
      const vector<Real> moves = series.row(t) - series.row(t - 1);
      totals_.row(t) = totals_.row(t - 1) + along_line(midpoints, moves, knots_).transpose();
    }
  }

  /// The `steps` curves after `past`, which is the start of the series. It averages three paths,
  /// with the mean displacement of the last 10 steps, the last 20 and all. That of a window of w
  /// steps fades into that of all as exp(-h / (5 w)).
  [[nodiscard]] matrix<Real> follow(const matrix<Real>& past, index_t steps,
                                    const interval<Real>& domain) const {
    const index_t last = past.rows() - 1;
    const vector<Real> lasting = totals_.row(last) / Real(last);
    const std::array windows{std::min(short_window, last), std::min(long_window, last), last};
    const auto moved = [&](const vector<Real>& curve, const vector<Real>& d) {
      return nearest_quantiles<Real>(curve + along_line(knots_, d, curve), domain);
    };

    matrix<Real> change = matrix<Real>::Zero(steps, past.cols());
    for (const index_t window : windows) {
      const vector<Real> recent = (totals_.row(last) - totals_.row(last - window)) / Real(window);
      // The path starts from a filtered curve, which leaves out some of the last one's noise.
      const index_t start = std::max<index_t>(0, last - filter_steps);
      vector<Real> curve = past.row(start);
      for (index_t t = start + 1; t <= last; ++t) {
        curve = moved(curve, recent);
        curve += Real(filter_gain) * (past.row(t).transpose() - curve);
      }
      for (index_t h = 0; h < steps; ++h) {
        const Real kept(std::exp(-double(h) / (fading * double(window))));
        curve = moved(curve, lasting + kept * (recent - lasting));
        change.row(h) += (curve.transpose() - past.row(last)) / Real(windows.size());
      }
    }
    return change.rowwise() + past.row(last);
  }

 private:
  // Set on life tables; docs/forecast.md has the study.
  static constexpr index_t short_window = 10;
  static constexpr index_t long_window = 20;
  static constexpr double fading = 5;
  static constexpr double filter_gain = 0.7;
  static constexpr index_t filter_steps = 7;  ///< Older curves would weigh 0.3^7, or 0.02%.

  /// Half of the knots follow the mass, and half are even, for the stretches that have little.
  [[nodiscard]] static vector<Real> place_knots(const matrix<Real>& series) {
    constexpr index_t half = level_grid<Real>::size / 2;
    const std::vector<Real> pooled = mixture_sample<Real>(
        series.rows(), [&](index_t t) -> vector<Real> { return series.row(t); });
    const interval<Real> range{series.minCoeff(), series.maxCoeff()};
    std::vector<Real> knots;
    for (index_t k = 0; k < half; ++k) {
      knots.push_back(pooled[k * (std::ssize(pooled) - 1) / (half - 1)]);
      knots.push_back(range.from_unit(Real(k) / Real(half - 1)));
    }
    sort_values(as_span(knots));
    knots.erase(std::unique(knots.begin(), knots.end()), knots.end());
    return to_vector<Real>(knots);
  }

  vector<Real> knots_;
  matrix<Real> totals_;  ///< Row t is the sum of the first t displacements, at the knots.
};

}  // namespace monge::detail
