// The Wasserstein distance on the line: W_p^p is the integral of |Q_a - Q_b|^p over (0, 1).
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/quadrature.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/coupling.hpp>

#include <boost/math/distributions/complement.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace monge {
namespace detail {

/// The p-th root of a sum of masses times p-th powers. The powers are taken relative to the largest
/// gap so far, so that neither a large order nor extreme units overflow or underflow.
template <class Real>
class power_mean {
 public:
  explicit power_mean(Real order) : order_(std::move(order)) {}

  void add(const Real& mass, const Real& gap) {
    using std::abs;
    const Real size = abs(gap);
    if (size > scale_) {
      sum_ *= power(scale_ / size);
      scale_ = size;
    }
    if (size > 0) sum_ += mass * power(size / scale_);
  }

  /// Adds a piece on which the gap runs straight from `from` to `to`.
  void add(const Real& mass, const Real& from, const Real& to) {
    using std::abs, std::expm1, std::log1p;
    if (from == to) return add(mass, from);
    const Real large = std::max(abs(from), abs(to));
    const Real ratio = (abs(from) < abs(to) ? from / to : to / from);
    // The mean of |t|^p for t from `ratio` to 1.
    Real mean = (1 + ratio * (1 + ratio)) / 3;
    if (order_ != 2 && ratio < 1) {
      const Real rise = ratio > 0 ? Real(-expm1((order_ + 1) * log1p(ratio - 1)))
                                  : Real(1 - ratio * power(-ratio));
      mean = rise / ((order_ + 1) * (1 - ratio));
    }
    add(mass * mean, large);
  }

  [[nodiscard]] Real value() const {
    using std::pow;
    return scale_ * pow(sum_, 1 / order_);
  }

  [[nodiscard]] Real power(const Real& x) const {
    using std::pow;
    if (order_ == 2) return x * x;
    return order_ == 1 ? x : Real(pow(x, order_));
  }

 private:
  Real order_;
  Real scale_ = 0;
  Real sum_ = 0;
};

/// Boost.Math's laws give Q(1 - q) also where 1 - q rounds to 1. Its discrete ones would round it.
template <class M>
concept HasUpperTail = BoostLaw<M> && !requires(const M& m) {
  monge::quantile(m, scalar_t<M>());
};

/// The least q for which Q(1 - q), or Q(q), is evaluated well enough to be integrated.
template <class Wide, class M>
[[nodiscard]] Wide deepest_level(bool upper) {
  using Real = scalar_t<M>;
  if (upper && !HasUpperTail<M> && !PiecewiseLinearMeasure<M>) return 64 * Wide(epsilon<Real>());
  return std::max<Wide>(1e-150, (std::numeric_limits<Real>::min)());
}

template <class Wide, class M>
[[nodiscard]] Wide tail_quantile(const M& m, const Wide& q, bool upper) {
  using Real = scalar_t<M>;
  if constexpr (HasUpperTail<M>) {
    if (upper) return Wide(quantile(boost::math::complement(m, static_cast<Real>(q))));
  }
  return Wide(quantile(m, static_cast<Real>(upper ? Wide(1 - q) : q)));
}

/// The integral of |(Q_a - Q_b) / unit|^p over the levels within `width` of 0 or of 1, where `unit`
/// is about the distance. Each cell is half as wide as the last, and what lies beyond is summed as
/// a geometric series, which is exact for a power law. Infinite if that sum does not settle.
template <class Wide, Measure A, Measure B>
[[nodiscard]] Wide tail_integral(const A& a, const B& b, const Wide& order, const Wide& unit,
                                 Wide width, bool upper) {
  using std::abs, std::pow;
  const quadrature_rule<Wide> rule = gauss_legendre<Wide>(8);
  const Wide deepest = std::max(deepest_level<Wide, A>(upper), deepest_level<Wide, B>(upper));
  Wide sum = 0;
  Wide last_cell = 0;
  Wide total = infinity<Wide>();
  Wide change = infinity<Wide>();
  for (; width > deepest && is_finite(sum) && !(change <= 1e-11 * (1 + sum)); width /= 2) {
    Wide cell = 0;
    for (index_t j = 0; j < rule.nodes.size(); ++j) {
      const Wide q = width * (1 + rule.nodes[j]) / 2;
      const Wide gap = tail_quantile(a, q, upper) - tail_quantile(b, q, upper);
      cell += width / 2 * rule.weights[j] * pow(abs(gap) / unit, order);
    }
    sum += cell;
    const Wide ratio = cell == 0 ? Wide(0) : Wide(cell / std::exchange(last_cell, cell));
    const Wide next = ratio < 0.999 ? Wide(sum + cell * ratio / (1 - ratio)) : infinity<Wide>();
    change = abs(next - std::exchange(total, next));
  }
  return is_finite(total) && change <= 1e-4 * (1 + sum) ? total : infinity<Wide>();
}

/// W_p by adaptive quadrature, in two passes: the first finds the size of the answer, and the
/// second resolves |Q_a - Q_b|^p relative to it. Where the narrowest cells matter, a third
/// integrates the tails apart.
template <class Wide, Measure A, Measure B>
[[nodiscard]] Wide distance_by_quadrature(const A& a, const B& b, const Wide& order) {
  using std::abs, std::pow;
  const std::array<Wide, 2> levels{0.001, 0.999};
  const vector<Wide> x = quantiles(a, levels).template cast<Wide>();
  const vector<Wide> y = quantiles(b, levels).template cast<Wide>();
  const Wide spread = std::max(x[1], y[1]) - std::min(x[0], y[0]) + abs(x[0]) / 1000;
  const Wide unit = spread > 0 ? spread : Wide(1);

  const Wide rounding = std::max(
      {Wide(epsilon<scalar_t<A>>()), Wide(epsilon<scalar_t<B>>()), Wide(epsilon<double>())});
  Wide estimate = infinity<Wide>();
  Wide from_narrowest = 0;
  const auto integrate = [&](const Wide& trim) {
    power_mean<Wide> all(order);
    power_mean<Wide> narrowest(order);
    const Wide typical = std::max<Wide>(estimate, unit / 1000);
    const auto gauges = [&](const Wide& u, const Wide& v) {
      return std::array<Wide, 3>{u / unit, v / unit, all.power(abs(u - v) / typical)};
    };
    const auto add = [&](const Wide& mass, const Wide& u, const Wide& v) {
      all.add(mass, u - v);
      if (mass < 64 * rounding) narrowest.add(mass, u - v);
    };
    for_each_coupled_node("wasserstein_distance", a, b, gauges, add, trim);
    from_narrowest = narrowest.value();
    return all.value();
  };
  for (int pass = 0; pass < 2; ++pass) estimate = integrate(0);
  const Wide matters = std::max<Wide>(1e-8, 4096 * rounding);
  if (estimate <= unit / 1000 || pow(from_narrowest / estimate, order) < matters) return estimate;

  const Wide trim = std::max<Wide>(0x1p-24, 1024 * rounding);
  const Wide total = pow(integrate(trim) / estimate, order) +
                     tail_integral(a, b, order, estimate, trim, false) +
                     tail_integral(a, b, order, estimate, trim, true);
  if (!is_finite(total)) {
    reject("wasserstein_distance", "the tails are too heavy for order ", order,
           ": the distance is infinite, or rests on levels too near 0 or 1 to resolve");
  }
  return estimate * pow(total, 1 / order);
}

}  // namespace detail

/// The Wasserstein distance W_p(a, b) of order p, in the laws' units: the p-th root of the integral
/// of |Q_a - Q_b|^p. Between samples, histograms and quantile tables of n and m pieces it is exact,
/// and takes O(n + m) time. Otherwise it is found by quadrature, to about 1e-9 of the laws' spread.
///
/// Throws `std::invalid_argument` unless the order is finite and at least 1, and if the tails are
/// so heavy that the distance is infinite or cannot be resolved.
template <Measure A, Measure B>
[[nodiscard]] scalar_t<A> wasserstein_distance(const A& a, const B& b,
                                               const accumulator_t<scalar_t<A>>& order = 2) {
  using Wide = accumulator_t<scalar_t<A>>;
  detail::check_order("wasserstein_distance", order);
  if constexpr (PiecewiseLinearMeasure<A> && PiecewiseLinearMeasure<B>) {
    Wide distance = 0;
    detail::run_inlined<Wide>([&] {
      detail::power_mean<Wide> gaps(order);
      detail::for_each_coupled_piece(a, b, [&](const detail::coupled_piece<Wide>& piece) {
        if constexpr (detail::is_empirical<A> && detail::is_empirical<B>) {
          gaps.add(piece.mass, piece.x.lower - piece.y.lower);
        } else {
          gaps.add(piece.mass, piece.x.lower - piece.y.lower, piece.x.upper - piece.y.upper);
        }
      });
      distance = gaps.value();
    });
    return static_cast<scalar_t<A>>(distance);
  } else {
    return static_cast<scalar_t<A>>(detail::distance_by_quadrature(a, b, order));
  }
}

}  // namespace monge
