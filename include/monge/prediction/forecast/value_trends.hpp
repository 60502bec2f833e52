// The two forecasts whose trend belongs to a value, and not to a level. In a life table, that is to
// an age: progress at 80 reaches whichever quantile has come to lie there.
#pragma once

#include <monge/core/broken_line.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/atoms.hpp>
#include <monge/prediction/grid.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <vector>

namespace monge::detail {

/// Continues the rows of `states`. Row t of `totals` less row t - 1 is the change in step t, and
/// `advance(state, change)` applies one. The result is the mean of three paths, with the mean
/// change of the last 10 steps, the last 20 and all. That of a window of w steps fades into that of
/// all as exp(-h / (5 w)). The constants were set on life tables; docs/forecast.md has the study.
template <class Real>
[[nodiscard]] matrix<Real> follow_trend(
    const matrix<Real>& states, const matrix<Real>& totals, index_t steps,
    const std::function<vector<Real>(const vector<Real>&, const vector<Real>&)>& advance) {
  constexpr double fading = 5;
  constexpr double filter_gain = 0.7;
  constexpr index_t filter_steps = 7;  // Older states would weigh 0.3^7, or 0.02%.
  const index_t last = states.rows() - 1;
  const std::array windows{std::min<index_t>(10, last), std::min<index_t>(20, last), last};
  const auto mean_change = [&](index_t window) -> vector<Real> {
    return (totals.row(last) - totals.row(last - window)) / Real(window);
  };
  const vector<Real> lasting = mean_change(last);

  matrix<Real> ahead = matrix<Real>::Zero(steps, states.cols());
  for (const index_t window : windows) {
    const vector<Real> recent = mean_change(window);
    // The path starts from a filtered state, which leaves out some of the last one's noise.
    const index_t start = std::max<index_t>(0, last - filter_steps);
    vector<Real> state = states.row(start);
    for (index_t t = start + 1; t <= last; ++t) {
      state = advance(state, recent);
      state += Real(filter_gain) * (states.row(t).transpose() - state);
    }
    for (index_t h = 0; h < steps; ++h) {
      const Real kept(std::exp(-double(h) / (fading * double(window))));
      state = advance(state, lasting + kept * (recent - lasting));
      ahead.row(h) += (state.transpose() - states.row(last)) / Real(windows.size());
    }
  }
  return ahead.rowwise() + states.row(last);
}

/// What a series of curves Q_t did at fixed values, the knots. Each forecast continues `past`,
/// which is the start of the series, by `steps` curves.
template <class Real>
class value_trends {
 public:
  explicit value_trends(const matrix<Real>& series)
      : knots_(place_knots(series)),
        log_hazards_((-(-level_grid<Real>::get().levels.array()).log1p()).log()),
        displacements_(matrix<Real>::Zero(series.rows(), knots_.size())),
        hazards_(series.rows(), knots_.size()) {
    for (index_t t = 0; t < series.rows(); ++t) {
      hazards_.row(t) = along_line<Real>(series.row(t), log_hazards_, knots_);
      if (t == 0) continue;
      const vector<Real> midpoints = (series.row(t) + series.row(t - 1)) / 2;
      const vector<Real> moves = series.row(t) - series.row(t - 1);
      displacements_.row(t) =
          displacements_.row(t - 1) + along_line(midpoints, moves, knots_).transpose();
    }
  }

  /// Applies the monotone map x + d(x) at each step, where d is a mean of the displacements
  ///
  ///     d_t((Q_t(p) + Q_{t+1}(p)) / 2) = Q_{t+1}(p) - Q_t(p).
  ///
  /// Placed at the midpoint, a step there and back again cancels, so that noise leaves no trend and
  /// an atom that stays put is not moved. As d is bounded, growth is at most linear.
  [[nodiscard]] matrix<Real> by_map(const matrix<Real>& past, index_t steps,
                                    const interval<Real>& domain) const {
    return follow_trend<Real>(
        past, displacements_, steps, [&](const vector<Real>& curve, const vector<Real>& d) {
          return nearest_quantiles<Real>(curve + along_line(knots_, d, curve), domain);
        });
  }

  /// Lets log(-log(1 - F_t(x))), the logarithm of the cumulative hazard, drift at each value x. The
  /// forecast stays within the values that the series has reached.
  [[nodiscard]] matrix<Real> by_hazard(const matrix<Real>& past, index_t steps) const {
    const index_t last = past.rows() - 1;
    const matrix<Real> ahead =
        follow_trend<Real>(hazards_.topRows(last + 1), hazards_, steps,
                           [](const vector<Real>& z, const vector<Real>& change) -> vector<Real> {
                             return z + change;
                           });
    // Beyond a law's ends its hazard is level, and has no inverse at the grid's outermost levels.
    const vector<Real> wanted =
        clipped(log_hazards_, {log_hazards_[1], log_hazards_[log_hazards_.size() - 2]});
    const auto inverse = [&](const vector<Real>& z) {
      return along_line(running_maximum(z), knots_, wanted);
    };
    // Only the change goes by way of the knots, which would blur the last curve itself.
    const vector<Real> now = inverse(hazards_.row(last));
    matrix<Real> curves(steps, past.cols());
    for (index_t h = 0; h < steps; ++h)
      curves.row(h) = past.row(last) + (inverse(ahead.row(h)) - now).transpose();
    return curves;
  }

 private:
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
  vector<Real> log_hazards_;    ///< log(-log(1 - p)) at the grid's levels.
  matrix<Real> displacements_;  ///< Row t is the sum of the first t displacements.
  matrix<Real> hazards_;        ///< Row t is log(-log(1 - F_t)).
};

}  // namespace monge::detail
