// A smooth distribution function through binned data, as in section 5 of Ng's paper.
#pragma once

#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/piecewise.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace monge {

/// The law whose distribution function is the monotone cubic through a histogram's cumulative
/// masses. The density at an edge is Fritsch and Butland's weighted harmonic mean of its two bins'
/// densities, and at an outer edge the three-point rule. Every bin keeps its mass.
template <RealNumber Real = double>
class smooth_histogram {
  using Wide = accumulator_t<Real>;

 public:
  using value_type = Real;

  /// The arguments, the errors and the linear cost are those of `histogram`.
  template <ContiguousNumbers Edges = detail::braced<Real>,
            ContiguousNumbers Masses = detail::braced<Real>>
  smooth_histogram(const Edges& edges, const Masses& masses)
      : smooth_histogram(detail::bins<Real>::from_edges(
            "smooth_histogram", detail::to_vector<Real>(edges), detail::to_vector<Real>(masses))) {}

  /// The same for bins that may have gaps between them.
  template <ContiguousNumbers Lower = detail::braced<Real>,
            ContiguousNumbers Upper = detail::braced<Real>,
            ContiguousNumbers Masses = detail::braced<Real>>
  smooth_histogram(const Lower& lower, const Upper& upper, const Masses& masses)
      : smooth_histogram(detail::bins<Real>{detail::to_vector<Real>(lower),
                                            detail::to_vector<Real>(upper),
                                            detail::to_vector<Real>(masses)}) {}

  [[nodiscard]] index_t size() const { return bins_.size(); }
  [[nodiscard]] Wide level(index_t i) const { return bins_.level(i); }

  /// The histogram with the same masses.
  [[nodiscard]] const piecewise_measure<Real>& bins() const { return bins_; }

  /// The share of bin i's mass that lies in the first fraction t of its width.
  [[nodiscard]] Wide share(index_t i, const Wide& t) const {
    const auto& [a, b] = shapes_[i];
    return t * (a + t * (3 - 2 * a - b + t * (a + b - 2)));
  }

  /// The inverse of `share`, by Newton's method inside a shrinking bracket.
  [[nodiscard]] Wide position(index_t i, const Wide& target) const {
    using std::abs;
    const auto& [a, b] = shapes_[i];
    Wide low = 0;
    Wide high = 1;
    Wide t = target;
    for (int step = 0; step < 4 * std::numeric_limits<Wide>::digits; ++step) {
      const Wide excess = share(i, t) - target;
      if (abs(excess) <= 4 * detail::epsilon<Wide>() * target) break;
      (excess > 0 ? high : low) = t;
      const Wide slope = a + t * (6 - 4 * a - 2 * b + 3 * t * (a + b - 2));
      const Wide next = t - excess / slope;
      t = next > low && next < high ? next : Wide((low + high) / 2);
      if (t == low || t == high) break;
    }
    return t;
  }

 private:
  /// The density at a bin's two ends, relative to its mean density. Both lie in [0, 3], which keeps
  /// the cubic monotone.
  struct shape {
    Wide left;
    Wide right;
  };

  explicit smooth_histogram(const detail::bins<Real>& given)
      : bins_(given.to_measure("smooth_histogram")) {
    for (index_t i = 0; i < given.masses.size(); ++i) {
      if (given.masses[i] > 0) shapes_.push_back({end_slope(given, i, -1), end_slope(given, i, 1)});
    }
  }

  /// The relative density at the end of bin i that faces bin i + side.
  static Wide end_slope(const detail::bins<Real>& given, index_t i, index_t side) {
    const auto width = [&](index_t j) -> Wide { return Wide(given.upper[j]) - given.lower[j]; };
    const auto is_bin = [&](index_t j) {
      return j >= 0 && j < given.masses.size() && width(j) > 0;
    };
    const auto relative_density = [&](index_t j) -> Wide {
      const bool touches = given.upper[std::min(i, j)] == given.lower[std::max(i, j)];
      return touches ? Wide(Wide(given.masses[j]) / given.masses[i] * (width(i) / width(j))) : 0;
    };
    if (!is_bin(i)) return 1;
    if (const index_t j = i + side; is_bin(j)) {
      const Wide own = (width(i) + 2 * width(j)) / (3 * (width(i) + width(j)));
      return relative_density(j) > 0 ? Wide(1 / (own + (1 - own) / relative_density(j))) : 0;
    }
    if (const index_t j = i - side; is_bin(j)) {
      return std::max<Wide>(0, 1 + (1 - relative_density(j)) * width(i) / (width(i) + width(j)));
    }
    return 1;
  }

  piecewise_measure<Real> bins_;
  std::vector<shape> shapes_;
};

template <ContiguousNumbers Edges, class... Rest>
smooth_histogram(const Edges&, const Rest&...) -> smooth_histogram<detail::real_element_t<Edges>>;

/// The quantile, by bisection over the bins and Newton's method within one. Throws
/// `std::invalid_argument` unless p is in [0, 1].
template <class Real, class Level>
[[nodiscard]] Real quantile(const smooth_histogram<Real>& m, const Level& p) {
  const auto at = detail::locate(m, p);
  return detail::interpolate(m.bins().lower(at.piece), m.bins().upper(at.piece),
                             m.position(at.piece, at.fraction));
}

/// P(X <= x), in O(log n) time for n bins. Throws `std::invalid_argument` if x is NaN.
template <class Real>
[[nodiscard]] Real cdf(const smooth_histogram<Real>& m, const std::type_identity_t<Real>& x) {
  const auto& bins = m.bins();
  const index_t i = detail::first_index(m.size(), [&](index_t j) { return bins.upper(j) > x; });
  if (i == m.size() || x <= bins.lower(i)) return cdf(bins, x);
  const auto start = detail::start_level(m, i);
  const auto share = m.share(i, (x - bins.lower(i)) / (bins.upper(i) - bins.lower(i)));
  return static_cast<Real>(start + (m.level(i) - start) * share);
}

/// The law that equals `m` at `steps` even steps in each bin, and is uniform between them.
/// Integrals over it are exact, and cost `steps` times those over the histogram. Throws
/// `std::invalid_argument` unless `steps` is positive.
template <class Real>
[[nodiscard]] piecewise_measure<Real> to_piecewise(const smooth_histogram<Real>& m,
                                                   int steps = 16) {
  using Wide = accumulator_t<Real>;
  if (steps < 1) detail::reject("to_piecewise", "steps is ", steps, ", but must be positive");
  const piecewise_measure<Real>& bins = m.bins();
  std::vector<typename piecewise_measure<Real>::piece> pieces;
  for (index_t i = 0; i < bins.size(); ++i) {
    const Wide start = detail::start_level(m, i);
    Real lower = bins.lower(i);
    Wide level = start;
    for (int step = 1; step < steps && bins.lower(i) < bins.upper(i); ++step) {
      const Wide t = Wide(step) / steps;
      const Real upper = detail::interpolate(bins.lower(i), bins.upper(i), t);
      level = std::clamp(detail::interpolate(start, m.level(i), m.share(i, t)), level, m.level(i));
      pieces.push_back({std::exchange(lower, upper), upper, level});
    }
    pieces.push_back({lower, bins.upper(i), m.level(i)});
  }
  return piecewise_measure<Real>(std::move(pieces));
}

}  // namespace monge
