// What the entropic solvers share to speed up their ascents of a concave dual function.
#pragma once

#include <monge/transport/plan.hpp>

#include <algorithm>

namespace monge::detail {

/// The last few steps of an ascent and the falls in gradient over them, from which the
/// limited-memory BFGS recursion turns a gradient into a quasi-Newton step.
template <RealNumber Real>
class secant_history {
 public:
  secant_history(index_t size, index_t depth) : steps_(size, depth), falls_(size, depth) {}

  void clear() { count_ = 0; }
  [[nodiscard]] bool empty() const { return count_ == 0; }

  void record(const vector<Real>& step, const vector<Real>& fall) {
    const index_t slot = count_++ % steps_.cols();
    steps_.col(slot) = step;
    falls_.col(slot) = fall;
  }

  /// Gradients are those of the inner product sum_i weights_i x_i y_i, which may change from step
  /// to step. `share` times the gradient is the plain step, and no first guess is shorter.
  [[nodiscard]] vector<Real> step(vector<Real> gradient, const array<Real>& weights,
                                  const Real& share = 1) const {
    const auto dot = [&](const auto& x, const auto& y) -> Real {
      return (weights * x.array() * y.array()).sum();
    };
    const index_t depth = steps_.cols(), oldest = std::max<index_t>(0, count_ - depth);
    array<Real> curvatures(depth), shares(depth);
    Real gain = share;
    for (index_t k = count_ - 1; k >= oldest; --k) {
      const index_t slot = k % depth;
      curvatures[slot] = dot(steps_.col(slot), falls_.col(slot));
      if (!(curvatures[slot] > 0)) continue;
      if (k == count_ - 1) {
        gain = std::max<Real>(gain, curvatures[slot] / dot(falls_.col(slot), falls_.col(slot)));
      }
      shares[slot] = dot(steps_.col(slot), gradient) / curvatures[slot];
      gradient -= shares[slot] * falls_.col(slot);
    }
    gradient *= gain;
    for (index_t k = oldest; k < count_; ++k) {
      const index_t slot = k % depth;
      if (!(curvatures[slot] > 0)) continue;
      const Real excess = dot(falls_.col(slot), gradient) / curvatures[slot];
      gradient += (shares[slot] - excess) * steps_.col(slot);
    }
    return gradient;
  }

 private:
  matrix<Real> steps_, falls_;
  index_t count_ = 0;
};

/// Whether a step gains enough, given the slopes along it at both ends. Where `rounding` hides
/// `gain()`, the slopes decide.
template <class Real, class Gain>
[[nodiscard]] bool gains_enough(const Real& slope, const Real& last_slope, const Real& rounding,
                                const Gain& gain) {
  // By concavity, the gain is at least the last slope.
  if (last_slope > slope / 100) return true;
  const Real gained = gain();
  if (gained > slope / 100 + 64 * rounding) return true;
  return gained > -64 * rounding && last_slope > Real(-0.9) * slope;
}

/// Tries `step`, then a quarter and a sixteenth of it, and then clears the history and takes
/// `plain`, which always gains. `slope(step)` is the slope at the start. `attempt(step)` evaluates
/// its end and says whether it gains enough. Returns false if `exhausted()` came first.
template <class Real, class Slope, class Attempt, class Exhausted>
[[nodiscard]] bool search_line(vector<Real>& step, const vector<Real>& plain,
                               secant_history<Real>& history, const Slope& slope,
                               const Attempt& attempt, const Exhausted& exhausted) {
  for (int failures = 0; !exhausted(); ++failures) {
    if (failures == 3 || !(slope(step) > 0)) {
      history.clear();
      step = plain;
    }
    if (attempt(step) || history.empty()) return true;
    step /= 4;
  }
  return false;
}

}  // namespace monge::detail
