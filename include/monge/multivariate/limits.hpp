// The ends at which responses pile up, as rain does at 0 and humidity at 100%.
#pragma once

#include <monge/core/types.hpp>
#include <monge/transport/point_cloud.hpp>

#include <limits>
#include <vector>

namespace monge::detail {

/// Each coordinate's floor and ceiling, as two rows. An extreme value is a limit if 1.5% of the
/// mass, and five points, lie within a fiftieth of a standard deviation of it. An exponential law
/// has 2% there and a uniform one 0.6%. Where there is no limit, the entry is the extreme `Real`.
template <class Real>
[[nodiscard]] matrix<Real> piled_limits(const std::vector<point_cloud<Real>>& clouds,
                                        const vector<Real>& shares, const matrix<Real>& extremes,
                                        const vector<Real>& deviations) {
  matrix<Real> limits = extremes;
  for (index_t j = 0; j < limits.cols(); ++j) {
    for (const index_t end : {0, 1}) {
      Real mass = 0;
      Real count = 0;
      for (index_t i = 0; i < shares.size(); ++i) {
        const vector<Real> is_near =
            ((clouds[i].points().col(j).array() - extremes(end, j)).abs() < deviations[j] / 50)
                .template cast<Real>();
        mass += shares[i] * clouds[i].weights().dot(is_near);
        count += is_near.sum();
      }
      if (mass < Real(0.015) || count < 5)
        limits(end, j) = Real(2 * end - 1) * (std::numeric_limits<Real>::max)();
    }
  }
  return limits;
}

/// The nearest points inside the limits, if there are any. They are nearer to every response too.
template <class Real>
[[nodiscard]] matrix<Real> within_limits(matrix<Real> points, const matrix<Real>& limits) {
  for (index_t j = 0; j < points.cols() && limits.size() > 0; ++j)
    points.col(j) = points.col(j).cwiseMax(limits(0, j)).cwiseMin(limits(1, j));
  return points;
}

}  // namespace monge::detail
