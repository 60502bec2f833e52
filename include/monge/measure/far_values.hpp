// Stray values and missing-value codes, told apart from honest heavy tails.
#pragma once

#include <monge/core/interval.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <iterator>
#include <map>
#include <optional>
#include <vector>

namespace monge {

/// A value that lies far from all the rest of a set of laws.
template <class Real>
struct far_value {
  Real value;
  index_t law;    ///< The first that holds it.
  index_t count;  ///< How often it occurs: 1 for an isolated value, more for a repeated code.
};

namespace detail {

/// The outermost distinct values of a set of laws at one end, outermost first. Those of the lower
/// end are negated, so that both ends are upper tails.
class pooled_tail {
 public:
  static constexpr std::size_t most_far = 8;  ///< More distinct values than this are a cluster.

  struct point {
    double value = 0;
    index_t law = 0;
    index_t piece = 0;
    index_t count = 0;
    double mass = 0;        ///< Its share of all laws together.
    bool may_stray = true;  ///< False for a bin's end, or the innermost of a law's several values.
  };

  template <class Laws>
  pooled_tail(const Laws& laws, int sign) {
    const auto size = static_cast<index_t>(std::size(laws));
    std::map<double, point, std::greater<>> outermost;
    std::vector<double> origins;
    for (index_t i = 0; i < size; ++i) {
      const auto& law = laws[i];
      const index_t last = law.size() - 1;
      for (index_t step = 0; step <= last; ++step) {
        const index_t j = sign > 0 ? last - step : step;
        const double value = sign * static_cast<double>(sign > 0 ? law.upper(j) : law.lower(j));
        if (outermost.size() == kept && value < outermost.rbegin()->first) break;
        point& found = outermost.try_emplace(value, point{value, i, j}).first->second;
        ++found.count;
        found.mass += static_cast<double>(law.level(j) - start_level(law, j)) / double(size);
        if (law.lower(j) < law.upper(j) || (step == last && law.lower(0) < law.upper(last))) {
          found.may_stray = false;
        }
        if (outermost.size() > kept) outermost.erase(std::prev(outermost.end()));
      }
      pieces_ += law.size();
      origins.push_back(sign * static_cast<double>(
                                   quantile(law, scalar_t<measure_t<Laws>>(sign > 0 ? 0.1 : 0.9))));
    }
    for (const auto& entry : outermost) points_.push_back(entry.second);
    std::nth_element(origins.begin(), origins.begin() + size / 10, origins.end());
    origin_ = origins[size / 10];
  }

  [[nodiscard]] const std::vector<point>& points() const { return points_; }

  /// Whether the first `taken` points stand apart from the rest, whose range has this `width`.
  [[nodiscard]] bool stands_apart(std::size_t taken, double width) const {
    if (taken == 0) return true;
    const double gap = points_[taken - 1].value - points_[taken].value;
    if (!(width > 0 && gap >= least_gap * width)) return false;
    index_t count = 0;
    double mass = 0;
    for (std::size_t i = 0; i < taken; ++i) {
      const point& each = points_[i];
      const bool is_zero_inflation = each.value == 0 && each.count > 1 && each.mass > 0.01;
      if (!each.may_stray || is_zero_inflation) return false;
      count += each.count;
      mass += each.mass;
    }
    // One code may stand for much that is missing, but several common values are a second cluster.
    if (mass > (taken == 1 ? 0.5 : 0.1) || pieces_ - count < least_rest) return false;
    return gap >= sure_gap * width || chance_of_gap(taken, count) < significance;
  }

 private:
  static constexpr index_t least_rest = 10;  ///< Fewer values say nothing of their tail.
  static constexpr index_t most_spacings = 50;
  static constexpr std::size_t kept = most_far + most_spacings + 1;
  static constexpr double least_gap = 4;
  static constexpr double sure_gap = 200;  ///< Pareto(1.5) leaves one in 200^-1.5 of its samples.
  static constexpr double significance = 5e-5;

  /// With d_1 >= d_2 >= ... the distances from the opposite decile, the spacings j log(d_j /
  /// d_(j+1)) of a Pareto tail are independent and exponential (Renyi). So one exceeds s with
  /// chance (1 + s / S)^-k, where S is the sum of k others. A lighter tail does so less often.
  [[nodiscard]] double chance_of_gap(std::size_t taken, index_t count) const {
    const auto distance = [&](std::size_t i) { return points_[i].value - origin_; };
    if (!(distance(taken) > 0)) return 0;  // The rest have no tail at this end.
    const index_t wanted = std::clamp<index_t>(pieces_ / 5, 5, most_spacings);
    index_t k = 0;
    double sum = 0;
    for (std::size_t i = taken; k < wanted && i + 1 < points_.size() && distance(i + 1) > 0; ++i) {
      k += points_[i].count;
      sum += double(k) * std::log(distance(i) / distance(i + 1));
    }
    const double spacing = double(count) * std::log(distance(taken - 1) / distance(taken));
    return k == 0 ? 1 : std::pow(1 + spacing / sum, -double(k));
  }

  std::vector<point> points_;
  index_t pieces_ = 0;
  double origin_ = 0;
};

/// The mean and variance of the mass that lies in `range`, once that is scaled to [0, 1].
struct inner_moments {
  double mean = 0;
  double variance = 0;

  template <class Laws>
  inner_moments(const Laws& laws, const interval<double>& range) {
    double total = 0;
    for (index_t i = 0; i < static_cast<index_t>(std::size(laws)); ++i) {
      const auto& law = laws[i];
      for (index_t j = 0; j < law.size(); ++j) {
        if (!range.contains(static_cast<double>(law.lower(j)))) continue;
        const double a = range.to_unit(static_cast<double>(law.lower(j)));
        const double b = range.to_unit(static_cast<double>(law.upper(j)));
        const auto mass = static_cast<double>(law.level(j) - start_level(law, j));
        total += mass;
        mean += mass * (a + b) / 2;
        variance += mass * (a * a + a * b + b * b) / 3;
      }
    }
    mean /= total;
    variance = variance / total - mean * mean;
  }
};

}  // namespace detail

/// The largest value of `laws` (or with a `sign` of -1, the smallest) if the data pile up on it, as
/// they do on a top code: it occurs three times or more, with five times the mean mass of the next
/// 20 distinct values. Scores on a short scale have too few values to pile up. The time is at most
/// linear in the number of values.
template <MeasureRange Laws>
requires PiecewiseLinearMeasure<measure_t<Laws>>
[[nodiscard]] std::optional<scalar_t<measure_t<Laws>>> piled_end(const Laws& laws, int sign = 1) {
  constexpr std::size_t neighbors = 20;
  if (std::size(laws) == 0) return std::nullopt;
  const detail::pooled_tail tail(laws, sign);
  const auto& points = tail.points();
  if (points.size() <= neighbors || points[0].count < 3) return std::nullopt;
  double mass = 0;
  for (std::size_t i = 1; i <= neighbors; ++i) mass += points[i].mass;
  const auto& law = laws[points[0].law];
  const index_t piece = points[0].piece;
  if (points[0].mass < 5 * mass / neighbors || law.lower(piece) < law.upper(piece)) {
    return std::nullopt;
  }
  return law.lower(piece);
}

/// The values of `laws`, in increasing order, that are far from all the rest and would dominate a
/// quadratic loss: slips of typing, and codes such as -9999. Up to eight at each end are far if
///
/// - the gap to the rest is at least four times the rest's whole range;
/// - a Pareto tail fitted to the rest would leave such a gap less than once in 20,000 samples, or
///   the gap is 200 times that range; and
/// - they add at least 1% to the variance, which is as much as a close fit leaves unexplained.
///
/// Only point masses can be far, and never a common zero or all the values of a law that has
/// several. The time is linear in the number of values.
template <MeasureRange Laws>
[[nodiscard]] std::vector<far_value<scalar_t<measure_t<Laws>>>> far_values(const Laws& laws) {
  std::vector<far_value<scalar_t<measure_t<Laws>>>> found;
  if constexpr (PiecewiseLinearMeasure<measure_t<Laws>>) {
    if (std::size(laws) == 0) return found;
    const detail::pooled_tail low(laws, -1);
    const detail::pooled_tail high(laws, 1);
    const auto rest = [&](std::size_t i, std::size_t j) {
      return interval<double>{-low.points()[i].value, high.points()[j].value};
    };

    // A far value at one end hides one at the other, so both ends are cut at once.
    constexpr std::size_t most = detail::pooled_tail::most_far;
    std::size_t below = 0;
    std::size_t above = 0;
    for (std::size_t i = 0; i <= most && i < low.points().size(); ++i) {
      for (std::size_t j = 0; j <= most && j < high.points().size(); ++j) {
        const double width = rest(i, j).width();
        if (i + j > below + above && low.stands_apart(i, width) && high.stands_apart(j, width)) {
          below = i;
          above = j;
        }
      }
    }
    if (below + above == 0) return found;

    const interval<double> range = rest(below, above);
    const detail::inner_moments inner(laws, range);
    double added_variance = 0;
    const auto take = [&](const detail::pooled_tail::point& each) {
      found.push_back({laws[each.law].lower(each.piece), each.law, each.count});
      const double distance = range.to_unit(static_cast<double>(found.back().value)) - inner.mean;
      added_variance += each.mass * distance * distance;
    };
    for (std::size_t i = 0; i < below; ++i) take(low.points()[i]);
    for (std::size_t j = above; j-- > 0;) take(high.points()[j]);
    if (added_variance < 0.01 * inner.variance) found.clear();
  }
  return found;
}

}  // namespace monge
