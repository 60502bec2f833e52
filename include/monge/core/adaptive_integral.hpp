// Adaptive quadrature of a few functions at once, on one set of panels.
#pragma once

#include <monge/core/interval.hpp>
#include <monge/core/types.hpp>

#include <cmath>
#include <functional>
#include <queue>

namespace monge::detail {

/// A sum of integrals over panels, which is refined by halving the panel with the largest error.
template <RealNumber Real, int Count>
class adaptive_integral {
 public:
  using values = Eigen::Array<Real, Count, 1>;

  struct estimate {
    values integral;
    Real error;
  };

  using rule = std::function<estimate(const interval<Real>&)>;

  /// Adds the integral over `range`. It refers to `apply`, which is used on parts of the range too.
  void add(const rule* apply, const interval<Real>& range) {
    const estimate found = (*apply)(range);
    total_ += found.integral;
    open_error_ += found.error;
    open_.push({apply, range, found});
  }

  /// Refines until the error that halving can remove is at most `allowed(total())`, or until there
  /// are `max_panels` panels.
  template <class Allowed>
  void refine(const Allowed& allowed, index_t max_panels) {
    using std::abs, std::sqrt;
    const Real tiny = 1024 * sqrt((std::numeric_limits<Real>::min)());
    while (!open_.empty() && std::ssize(open_) < max_panels && open_error_ > allowed(total_)) {
      const panel worst = open_.top();
      open_.pop();
      open_error_ -= worst.found.error;
      const Real middle = (worst.range.lower + worst.range.upper) / 2;
      // Next to a singularity, stop before the nodes round on to it.
      if (middle - worst.range.lower <= 256 * epsilon<Real>() * abs(middle) + tiny) {
        closed_error_ += worst.found.error;
        continue;
      }
      total_ -= worst.found.integral;
      add(worst.apply, {worst.range.lower, middle});
      add(worst.apply, {middle, worst.range.upper});
    }
  }

  [[nodiscard]] const values& total() const { return total_; }
  [[nodiscard]] Real error() const { return open_error_ + closed_error_; }

 private:
  struct panel {
    const rule* apply;
    interval<Real> range;
    estimate found;

    bool operator<(const panel& other) const { return found.error < other.found.error; }
  };

  std::priority_queue<panel> open_;
  values total_ = values::Zero();
  Real open_error_ = 0;
  Real closed_error_ = 0;
};

}  // namespace monge::detail
