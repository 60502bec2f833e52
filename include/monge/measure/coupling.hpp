// The monotone coupling of two laws, p -> (Q_a(p), Q_b(p)), as the pieces or nodes of an integral
// over p. It is the optimal plan for every convex cost of x - y.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/quadrature.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/empirical.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>
#include <vector>

namespace monge::detail {

/// A stretch of levels over which both quantile functions are straight.
template <class Real>
struct coupled_piece {
  Real level;  ///< Where it ends.
  Real mass;
  interval<Real> x;
  interval<Real> y;
};

/// Visits the pieces between the merged breaks of two laws, in order. Breaks that differ by
/// rounding alone are one break, since a sliver between them would pair the wrong atoms.
template <PiecewiseLinearMeasure A, PiecewiseLinearMeasure B, class Visit>
void for_each_coupled_piece(const A& a, const B& b, Visit&& visit) {
  using Wide = accumulator_t<scalar_t<A>>;
  if constexpr (is_empirical<A> && is_empirical<B>) {
    if (a.has_equal_weights() && b.has_equal_weights()) {
      // In units of 1 / (n m) the breaks are whole numbers, which need no division and no slack.
      const index_t n = a.size();
      const index_t m = b.size();
      const Wide unit = 1 / (Wide(n) * Wide(m));
      for (index_t i = 0, j = 0, level = 0, end_a = m, end_b = n; i < n;) {
        const index_t end = std::min(end_a, end_b);
        const auto x = static_cast<Wide>(a.lower(i));
        const auto y = static_cast<Wide>(b.lower(j));
        visit(coupled_piece<Wide>{Wide(end) * unit, Wide(end - level) * unit, {x, x}, {y, y}});
        level = end;
        const index_t step_a = end_a <= end_b, step_b = end_b <= end_a;
        i += step_a;
        j += step_b;
        end_a += m & -step_a;
        end_b += n & -step_b;
      }
      return;
    }
  }
  const auto part = [](const auto& m, index_t i, const Wide& from, const Wide& to) {
    const auto lower = static_cast<Wide>(m.lower(i));
    if constexpr (is_empirical<std::remove_cvref_t<decltype(m)>>) {
      return interval<Wide>{lower, lower};
    } else {
      const auto upper = static_cast<Wide>(m.upper(i));
      const auto start = static_cast<Wide>(start_level(m, i));
      const Wide mass = static_cast<Wide>(m.level(i)) - start;
      return interval<Wide>{interpolate(lower, upper, std::max<Wide>(0, from - start) / mass),
                            interpolate(lower, upper, std::max<Wide>(0, to - start) / mass)};
    }
  };
  const Wide slack = 1 + 4 * epsilon<Wide>();
  Wide level = 0;
  Wide reached = 0;
  for (index_t i = 0, j = 0; i < a.size() && j < b.size();) {
    const auto end_a = static_cast<Wide>(a.level(i));
    const auto end_b = static_cast<Wide>(b.level(j));
    const Wide end = std::min(end_a, end_b);
    if (end > reached) {
      visit(coupled_piece<Wide>{end, end - level, part(a, i, level, end), part(b, j, level, end)});
      level = end;
      reached = end * slack;
    }
    i += end_a <= reached ? 1 : 0;
    j += end_b <= reached ? 1 : 0;
  }
}

/// The levels, from 0 to 1, at which either quantile function may break.
template <class Wide, Measure A, Measure B>
[[nodiscard]] std::vector<Wide> merged_breaks(const A& a, const B& b) {
  std::vector<Wide> breaks{0, 1};
  const auto add = [&]<class M>(const M& m) {
    if constexpr (SegmentedMeasure<M>) {
      for (index_t i = 0; i < m.size(); ++i) breaks.push_back(static_cast<Wide>(m.level(i)));
    }
  };
  add(a);
  add(b);
  sort_values(as_span(breaks));
  const auto same = [](const Wide& p, const Wide& q) { return q <= p * (1 + 4 * epsilon<Wide>()); };
  breaks.erase(std::unique(breaks.begin(), breaks.end(), same), breaks.end());
  return breaks;
}

/// Calls `visit(mass, x, y)` at the nodes of a quadrature of the coupling of any two laws. Cells
/// are halved until each of the three values of `gauges(x, y)`, which should be of order one, has
/// an error below 1e-10. So they crowd at the singular ends of a Beta law, and stay wide elsewhere.
/// The levels within `trim` of 0 and of 1 are left out.
template <Measure A, Measure B, class Gauges, class Visit>
void for_each_coupled_node(std::string_view function, const A& a, const B& b, Gauges gauges,
                           Visit&& visit, const accumulator_t<scalar_t<A>>& trim = 0) {
  using Wide = accumulator_t<scalar_t<A>>;
  using Rule = checked_gauss_rule<Wide>;
  static const Rule rule;
  const Wide rounding = std::max(Wide(epsilon<scalar_t<A>>()), Wide(epsilon<scalar_t<B>>()));
  const Wide tolerance = std::max<Wide>(1e-10, 8 * rounding);
  const Wide narrowest = 64 * std::max<Wide>(rounding, epsilon<double>());
  const auto evaluate = [&]<class M>(const M& m, const Wide& p) {
    using Real = scalar_t<M>;
    const Real level = std::clamp(static_cast<Real>(p), (std::numeric_limits<Real>::min)(),
                                  Real(1 - epsilon<Real>()));
    const Real x = quantile(m, level);
    if (!is_finite(x)) reject(function, "the quantile at level ", level, " is ", x);
    return static_cast<Wide>(x);
  };

  const std::vector<Wide> breaks = merged_breaks<Wide>(a, b);
  std::vector<interval<Wide>> cells;
  for (std::size_t i = breaks.size() - 1; i > 0; --i) {
    const interval<Wide> cell{std::max(breaks[i - 1], trim), std::min<Wide>(breaks[i], 1 - trim)};
    if (cell.width() > 0) cells.push_back(cell);
  }
  while (!cells.empty()) {
    const interval<Wide> cell = cells.back();
    cells.pop_back();
    typename Rule::samples x;
    typename Rule::samples y;
    std::array<typename Rule::samples, 3> readings;
    for (int j = 0; j < Rule::order + 2; ++j) {
      x[j] = evaluate(a, cell.from_unit(rule.points()[j]));
      y[j] = evaluate(b, cell.from_unit(rule.points()[j]));
      const std::array<Wide, 3> reading = gauges(x[j], y[j]);
      for (int k = 0; k < 3; ++k) readings[k][j] = reading[k];
    }
    const Wide error = rule.error(readings[0]) + rule.error(readings[1]) + rule.error(readings[2]);
    if (cell.width() > narrowest && !(cell.width() * error <= tolerance)) {
      const Wide middle = (cell.lower + cell.upper) / 2;
      cells.push_back({middle, cell.upper});
      cells.push_back({cell.lower, middle});
    } else {
      for (int j = 0; j < Rule::order; ++j) visit(cell.width() * rule.weight(j), x[j], y[j]);
    }
  }
}

}  // namespace monge::detail
