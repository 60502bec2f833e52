// Total variation V, Hellinger distance h and Kullback-Leibler divergence KL, with the conventions
// of Nguyen's lecture, in which h^2 <= V <= sqrt(2) h <= sqrt(KL):
//   V = sum |p - q| / 2,   h^2 = sum (sqrt p - sqrt q)^2 / 2,   KL = sum p log(p / q).
#pragma once

#include <monge/transport/cost.hpp>
#include <monge/transport/density_integral.hpp>
#include <monge/transport/plan.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace monge {

/// A density given by its logarithm, for tails in which the density itself would underflow.
template <class Function>
struct density_from_log {
  explicit density_from_log(Function function) : logarithm(std::move(function)) {}

  template <class Real>
  [[nodiscard]] auto operator()(const Real& x) const {
    using std::exp;
    return exp(logarithm(x));
  }

  Function logarithm;
};

/// `p(x)` is a probability density on the line.
template <class P>
concept Density = RealNumber<std::remove_cvref_t<std::invoke_result_t<const P&, double>>>;

namespace detail {

template <Density P>
using density_scalar_t = std::remove_cvref_t<std::invoke_result_t<const P&, double>>;

template <Masses M>
using mass_scalar_t =
    real_for_t<std::remove_cvref_t<decltype(*std::begin(std::declval<const M&>()))>>;

/// p log(p / q) - p + q. These have the same sum as p log(p / q), but none is negative, so they do
/// not cancel when the laws are close.
template <class Real>
[[nodiscard]] Real entropy_term(const Real& p, const Real& q, const Real& log_q) {
  using std::abs, std::log, std::log1p;
  if (p == 0) return q;
  const Real log_ratio = abs(p - q) < q / 2 ? Real(log1p((p - q) / q)) : Real(log(p) - log_q);
  return std::max<Real>(0, p * log_ratio - (p - q));
}

/// Two laws on the same atoms, each normalised.
template <class Real, Masses P, Masses Q>
[[nodiscard]] std::pair<vector<Real>, vector<Real>> read_laws(std::string_view function,
                                                              const P& first, const Q& second) {
  vector<Real> p, q;
  const Real p_total = read_masses(function, "p", first, p),
             q_total = read_masses(function, "q", second, q);
  check_size(function, "q", q.size(), p.size());
  return {std::move(p /= p_total), std::move(q /= q_total)};
}

/// The integral of `term(x, p(x), q(x))` between the first and last of `points`.
template <class Real, class P, class Q, class Term>
[[nodiscard]] Real integrate_terms(std::string_view function, const P& p, const Q& q,
                                   std::vector<Real> points, Term term) {
  const auto terms = [&](const Real& x) {
    const auto first = static_cast<Real>(p(x)), second = static_cast<Real>(q(x));
    for (const auto& [name, value] : {std::pair("p(", first), std::pair("q(", second)}) {
      if (value >= 0 && is_finite(value)) continue;
      reject(function, name, x, ") is ", value, ", but must be finite and not negative");
    }
    return density_terms<Real>(first, second, term(x, first, second));
  };
  return density_integral<Real>(function, terms, std::move(points));
}

}  // namespace detail

/// V for masses on the same atoms, each normalised to total 1. Like the next two, it costs O(n).
/// Throws std::invalid_argument for a negative mass or unequal sizes.
template <Masses P, Masses Q, RealNumber Real = detail::mass_scalar_t<P>>
[[nodiscard]] Real total_variation(const P& p, const Q& q) {
  const auto [x, y] = detail::read_laws<accumulator_t<Real>>("total_variation", p, q);
  return static_cast<Real>((x - y).cwiseAbs().sum() / 2);
}

/// h for masses on the same atoms.
template <Masses P, Masses Q, RealNumber Real = detail::mass_scalar_t<P>>
[[nodiscard]] Real hellinger_distance(const P& p, const Q& q) {
  using std::sqrt;
  const auto [x, y] = detail::read_laws<accumulator_t<Real>>("hellinger_distance", p, q);
  return static_cast<Real>(sqrt((x.cwiseSqrt() - y.cwiseSqrt()).squaredNorm() / 2));
}

/// KL for masses on the same atoms. It is infinite if p has mass where q has none.
template <Masses P, Masses Q, RealNumber Real = detail::mass_scalar_t<P>>
[[nodiscard]] Real kullback_leibler(const P& p, const Q& q) {
  using std::log;
  using Wide = accumulator_t<Real>;
  const auto [x, y] = detail::read_laws<Wide>("kullback_leibler", p, q);
  const auto term = [](const Wide& a, const Wide& b) {
    return detail::entropy_term<Wide>(a, b, log(b));
  };
  return static_cast<Real>(x.binaryExpr(y, term).sum());
}

/// For densities. `breakpoints` increase, span both supports (the ends may be infinite) and include
/// any jump, singularity or narrow mode. Mass that the quadrature misses is an error. The cost is
/// that of an adaptive quadrature between each two breakpoints.
template <Density P, Density Q, RealNumber Real = detail::density_scalar_t<P>>
[[nodiscard]] Real total_variation(const P& p, const Q& q,
                                   std::vector<std::type_identity_t<Real>> breakpoints) {
  using std::abs;
  constexpr std::string_view name = "total_variation";
  // |p - q| has kinks where the densities cross. A first pass shows between which nodes they lie.
  std::vector<std::pair<Real, bool>> signs;
  static_cast<void>(detail::integrate_terms<Real>(
      name, p, q, breakpoints, [&](const Real& x, const Real& a, const Real& b) {
        if (abs(a - b) > 64 * detail::epsilon<Real>() * a) signs.emplace_back(x, a > b);
        return Real(0);
      }));
  std::sort(signs.begin(), signs.end());
  for (std::size_t k = 1; k < signs.size(); ++k) {
    if (signs[k - 1].second == signs[k].second) continue;
    Real lower = signs[k - 1].first, upper = signs[k].first;
    for (int step = 0; step < std::numeric_limits<Real>::digits / 2; ++step) {
      const Real middle = (lower + upper) / 2;
      if (std::find(breakpoints.begin(), breakpoints.end(), middle) != breakpoints.end()) break;
      ((p(middle) > q(middle)) == signs[k].second ? upper : lower) = middle;
    }
    breakpoints.push_back((lower + upper) / 2);
  }
  std::sort(breakpoints.begin(), breakpoints.end());
  return detail::integrate_terms<Real>(
      name, p, q, std::move(breakpoints),
      [](const Real&, const Real& a, const Real& b) -> Real { return abs(a - b) / 2; });
}

/// h for densities, with the breakpoints, cost and errors of `total_variation`.
template <Density P, Density Q, RealNumber Real = detail::density_scalar_t<P>>
[[nodiscard]] Real hellinger_distance(const P& p, const Q& q,
                                      std::vector<std::type_identity_t<Real>> breakpoints) {
  using std::sqrt;
  return sqrt(std::max<Real>(
      0, detail::integrate_terms<Real>("hellinger_distance", p, q, std::move(breakpoints),
                                       [](const Real&, const Real& a, const Real& b) {
                                         return detail::square<Real>(sqrt(a) - sqrt(b)) / 2;
                                       })));
}

/// Infinite if p has mass where q has none. If q underflows where p still has mass, the two cannot
/// be told apart, and the error asks for a `density_from_log`.
template <Density P, Density Q, RealNumber Real = detail::density_scalar_t<P>>
[[nodiscard]] Real kullback_leibler(const P& p, const Q& q,
                                    std::vector<std::type_identity_t<Real>> breakpoints) {
  using std::log, std::sqrt;
  constexpr std::string_view name = "kullback_leibler";
  if constexpr (requires { q.logarithm; }) {
    return detail::integrate_terms<Real>(name, p, q, std::move(breakpoints),
                                         [&](const Real& x, const Real& a, const Real& b) {
                                           return detail::entropy_term<Real>(a, b, q.logarithm(x));
                                         });
  } else {
    const Real least = (std::numeric_limits<Real>::min)();
    bool vanishes = false, fades = false;
    const Real entropy = detail::integrate_terms<Real>(
        name, p, q, breakpoints, [&](const Real&, const Real& a, const Real& b) {
          vanishes = vanishes || (b < least && a > 0);
          fades = fades || (b > 0 && b < sqrt(least) && a > sqrt(b));
          return detail::entropy_term<Real>(a, b, log(std::max(b, least)));
        });
    if (!vanishes) return entropy;
    const Real stranded = detail::integrate_terms<Real>(
        name, p, q, std::move(breakpoints),
        [&](const Real&, const Real& a, const Real& b) { return b < least ? a : Real(0); });
    if (stranded <= 16 * detail::epsilon<Real>()) return entropy;
    if (!fades) return detail::infinity<Real>();
    detail::reject(name, "q underflows where p has mass ", stranded,
                   "; give q as a density_from_log");
  }
}

}  // namespace monge
