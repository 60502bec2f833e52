// An overrelaxed move within a truncated normal law. Where a fresh draw forgets the current point,
// this goes to the other side of the mode, so that a sequence of moves travels and does not
// diffuse.
#pragma once

#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/mcmc/truncated_normal.hpp>

#include <algorithm>
#include <cmath>

namespace monge::detail {

/// Multiplies a density by `factor` below `edge`.
struct damping {
  double edge = 0;
  double factor = 1;
};

/// Neal's (2003) overrelaxed slice sampling, for `law` without its atom, times `damped`. The slice
/// is the interval on which the energy is at most an exponential variate above that at `current`.
/// The move exchanges the weights of its parts on the two sides of the point. It is reversible.
[[nodiscard]] inline double mirror_on_line(random_engine& rng, const line_conditional& law,
                                           double current, const damping& damped = {}) {
  // The roots t of slope t + curvature t^2 / 2 = depth, in forms that do not cancel.
  const double slope = law.slope + law.curvature * current;
  const double depth = draw_exponential(rng);
  const double steep =
      std::abs(slope) + std::sqrt(square(slope) + 2 * law.curvature * depth) + 1e-100;
  const double uphill = std::copysign(2 * depth / steep, slope);
  const double downhill = -std::copysign(steep / (law.curvature + 1e-200), slope);
  const double lower = std::max(law.lower, current + std::min(uphill, downhill));
  const double upper = std::min(law.upper, current + std::max(uphill, downhill));

  const double edge = std::min(std::max(damped.edge, lower), upper);
  const double above =
      upper - std::max(current, edge) + damped.factor * std::max(edge - current, 0.0);
  const double light = damped.factor * (edge - lower);
  return lower + std::min(above, light) / damped.factor + std::max(above - light, 0.0);
}

}  // namespace monge::detail
