// What the library asks of a law on the line, and what follows from a quantile function alone.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/discrete.hpp>

#include <algorithm>
#include <concepts>
#include <iterator>
#include <stdexcept>
#include <utility>

namespace monge {

/// A law on the line; `quantile(m, p)` is non-decreasing on [0, 1]. Boost.Math's distributions
/// qualify as they are. Each requirement is on one line because compilers quote all of it in an
/// error.
// clang-format off
template <class M>
concept Measure =
    requires { typename std::remove_cvref_t<M>::value_type; } &&
    requires(const M& m, scalar_t<M> p) { { quantile(m, p) } -> std::convertible_to<scalar_t<M>>; };
// clang-format on

/// A law whose quantile function is smooth on each of `size()` pieces. Piece i ends at `level(i)`;
/// the levels do not decrease and the last is 1.
template <class M>
concept SegmentedMeasure = Measure<M> && requires(const M& m, index_t i) {
  { m.size() } -> std::convertible_to<index_t>;
  { m.level(i) } -> std::convertible_to<accumulator_t<scalar_t<M>>>;
};

/// A law whose quantile function runs straight from `lower(i)` to `upper(i)` on piece i. Integrals
/// over two of these are exact.
template <class M>
concept PiecewiseLinearMeasure = SegmentedMeasure<M> && requires(const M& m, index_t i) {
  { m.lower(i) } -> std::convertible_to<scalar_t<M>>;
  { m.upper(i) } -> std::convertible_to<scalar_t<M>>;
};

/// The type of the measures in a range.
template <class R>
using measure_t = std::remove_cvref_t<decltype(std::declval<const R&>()[0])>;

/// Measures that can be counted and indexed, such as a `std::vector` or `std::span` of them.
template <class R>
concept MeasureRange = Measure<measure_t<R>> && requires(const R& r) {
  { std::size(r) } -> std::convertible_to<std::size_t>;
};

namespace detail {

/// One of Boost.Math's distributions. They state their support, and their quantiles at 0 and 1 may
/// throw also where it ends.
template <class M>
concept BoostLaw = requires(const M& m, typename M::policy_type) {
  support(m);
};

/// `quantile(m, p)`, also at the level 0 of a law such as Boost's inverse gamma.
template <Measure M>
[[nodiscard]] scalar_t<M> closed_quantile(const M& m, const scalar_t<M>& p) {
  if constexpr (BoostLaw<M>) {
    if (p == 0 && support(m).first == 0) return 0;
  }
  return quantile(m, p);
}

}  // namespace detail

/// The smallest interval that holds all of the mass. An unbounded side is infinite. It reads only
/// the two ends of the law.
template <Measure M>
[[nodiscard]] interval<scalar_t<M>> bounds(const M& m) {
  using Real = scalar_t<M>;
  if constexpr (PiecewiseLinearMeasure<M>) {
    return {static_cast<Real>(m.lower(0)), static_cast<Real>(m.upper(m.size() - 1))};
  } else {
    const auto end = [&](bool upper) -> Real {
      const Real unbounded = upper ? detail::infinity<Real>() : Real(-detail::infinity<Real>());
      const auto finite_or_unbounded = [&](const Real& x) {
        const Real largest = (std::numeric_limits<Real>::max)();
        return x >= largest || x <= -largest ? unbounded : x;
      };
      if constexpr (detail::BoostLaw<M>) {
        const auto x = static_cast<Real>(upper ? support(m).second : support(m).first);
        return x == (std::numeric_limits<Real>::min)() ? Real(0) : finite_or_unbounded(x);
      }
      try {
        return finite_or_unbounded(quantile(m, Real(upper ? 1 : 0)));
      } catch (const std::overflow_error&) {  // From a law that is built on one of those.
        return unbounded;
      }
    };
    return {end(false), end(true)};
  }
}

/// The quantile at each of `levels`, in their order, by one call of `quantile` each. The library's
/// own laws throw `std::invalid_argument` for a level outside [0, 1].
template <Measure M, ContiguousNumbers Levels = detail::braced<>>
[[nodiscard]] vector<scalar_t<M>> quantiles(const M& m, const Levels& levels) {
  vector<scalar_t<M>> values = detail::to_vector<scalar_t<M>>(levels);
  for (auto& value : values) value = detail::closed_quantile(m, value);
  return values;
}

namespace detail {

/// The first index in [0, size) that satisfies a predicate which stays true from there on, or size.
template <class Predicate>
[[nodiscard]] index_t first_index(index_t size, Predicate holds) {
  if (size == 0) return 0;
  index_t low = 0;
  for (; size > 1; size -= size / 2) {
    low += size / 2 & (index_t{holds(low + size / 2 - 1)} - 1);  // A branch would be unforeseeable.
  }
  return low + (holds(low) ? 0 : 1);
}

template <class M>
[[nodiscard]] accumulator_t<scalar_t<M>> start_level(const M& m, index_t piece) {
  return piece == 0 ? accumulator_t<scalar_t<M>>(0) : m.level(piece - 1);
}

/// A piece of a quantile function, and how far through it a level lies.
template <class Real>
struct piece_position {
  index_t piece;
  Real fraction;
};

/// Locates level p. A level at a break belongs to the earlier piece, which makes the quantile
/// function left-continuous; one that is past the break by rounding alone counts as at it.
template <class M, class Level>
[[nodiscard]] piece_position<accumulator_t<scalar_t<M>>> locate(const M& m, const Level& p) {
  using Wide = accumulator_t<scalar_t<M>>;
  const auto level = static_cast<Wide>(p);
  check_between("quantile", "p", level, 0, 1);
  if (level == 1) return {m.size() - 1, 1};
  const Wide reached = level * (1 - 2 * std::max(epsilon<Wide>(), Wide(epsilon<Level>())));
  const index_t piece = first_index(m.size(), [&](index_t i) { return m.level(i) >= reached; });
  const Wide start = start_level(m, piece);
  if (level == 0) return {piece, 0};
  return {piece, level >= m.level(piece) ? Wide(1) : (level - start) / (m.level(piece) - start)};
}

/// The point a `fraction` of the way from `lower` to `upper`, never past either.
template <class Real, class Wide>
[[nodiscard]] Real interpolate(const Real& lower, const Real& upper, const Wide& fraction) {
  const auto x = static_cast<Real>(lower + fraction * (Wide(upper) - lower));
  return fraction == 1 || x > upper ? upper : x;
}

/// Running totals of `masses`, scaled to end at exactly 1. Compensated summation keeps them within
/// a rounding of the truth, so that the breaks of two equal laws meet.
template <class Real>
[[nodiscard]] vector<accumulator_t<Real>> cumulative_levels(const vector<Real>& masses) {
  using Wide = accumulator_t<Real>;
  vector<Wide> levels = masses.template cast<Wide>();
  Wide total = 0;
  Wide lost = 0;
  for (Wide& level : as_span(levels)) {
    const Wide term = level - lost;
    const Wide next = term > 0 ? Wide(total + term) : total;
    lost = (next - total) - term;
    level = total = next;
  }
  levels /= total;
  return levels;
}

}  // namespace detail

/// The same for a law of n straight pieces, at k levels. It takes O(n + k) time if the levels
/// increase and are at least n / 16, and otherwise O(k log n).
template <PiecewiseLinearMeasure M, ContiguousNumbers Levels = detail::braced<>>
[[nodiscard]] vector<scalar_t<M>> quantiles(const M& m, const Levels& levels) {
  using Real = scalar_t<M>;
  using Wide = accumulator_t<Real>;
  vector<Real> values = detail::to_vector<Real>(levels);
  const bool walks = m.size() <= 16 * values.size();
  const Wide rounding = 1 - 2 * Wide(detail::epsilon<Real>());  // As in `locate`.
  index_t piece = 0;
  Wide start = 0;
  Wide end = m.level(0);
  for (Real& value : values) {
    const Wide level = value;
    const Wide reached = level * rounding;
    if (!(walks && reached > start && level < 1)) {
      value = quantile(m, value);
      continue;
    }
    while (end < reached) start = std::exchange(end, m.level(++piece));
    const Wide fraction = level >= end ? Wide(1) : Wide((level - start) / (end - start));
    value = detail::interpolate<Real>(m.lower(piece), m.upper(piece), fraction);
  }
  return values;
}

/// The distribution function P(X <= x), in O(log n) time for n pieces. Throws
/// `std::invalid_argument` if x is NaN.
template <PiecewiseLinearMeasure M>
[[nodiscard]] scalar_t<M> cdf(const M& m, const scalar_t<M>& x) {
  if (!(x <= detail::infinity<scalar_t<M>>())) detail::reject("cdf", "x is ", x);
  const index_t i = detail::first_index(m.size(), [&](index_t j) { return m.upper(j) > x; });
  if (i == m.size()) return 1;
  const auto start = detail::start_level(m, i);
  if (x <= m.lower(i)) return static_cast<scalar_t<M>>(start);
  return static_cast<scalar_t<M>>(start + (m.level(i) - start) * (x - m.lower(i)) /
                                              (m.upper(i) - m.lower(i)));
}

/// The mean of the law, exactly, in O(n) time for n pieces.
template <PiecewiseLinearMeasure M>
[[nodiscard]] scalar_t<M> mean(const M& m) {
  using Wide = accumulator_t<scalar_t<M>>;
  Wide sum = 0;
  for (index_t i = 0; i < m.size(); ++i) {
    sum += (m.level(i) - detail::start_level(m, i)) * (Wide(m.lower(i)) + m.upper(i)) / 2;
  }
  return static_cast<scalar_t<M>>(sum);
}

}  // namespace monge
