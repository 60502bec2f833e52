// Total variation V, Hellinger distance h and Kullback-Leibler divergence KL, with the conventions
// of Nguyen's lecture, in which h^2 <= V <= sqrt(2) h <= sqrt(KL):
//   V = sum |p - q| / 2,   h^2 = sum (sqrt p - sqrt q)^2 / 2,   KL = sum p log(p / q).
#pragma once

#include <monge/transport/cost.hpp>
#include <monge/transport/density_integral.hpp>
#include <monge/transport/plan.hpp>

#include <algorithm>
#include <cmath>
#include <span>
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

/// The sum of `entropy_term` over a block, with one vectorised logarithm where q does not vanish.
template <class Real>
[[nodiscard]] Real entropy_of_block(const array<Real>& p, const array<Real>& q) {
  using std::log;
  const Real least = (std::numeric_limits<Real>::min)();
  if (q.minCoeff() < least && (q < least && p > 0).any()) {
    const auto term = [](const Real& a, const Real& b) { return entropy_term<Real>(a, b, log(b)); };
    return p.binaryExpr(q, term).sum();
  }
  // Both parts take the same rounded ratio, so they cancel as they should when it is near 1.
  const array<Real> ratio = (p / q.max(least)).max(least);
  return (p * ratio.log() - q * (ratio - 1)).max(Real(0)).sum();
}

/// Checked masses with their total. Those that are adjacent `Real`s are not copied.
template <class Real>
class mass_view {
 public:
  template <Masses M>
  mass_view(std::string_view function, std::string_view name, const M& masses) {
    if constexpr (ContiguousNumbers<M>) {
      if constexpr (std::same_as<element_t<M>, Real>) {
        bool adjacent = std::ssize(masses) > 0;
        if constexpr (EigenDense<M>)
          adjacent &= M::IsVectorAtCompileTime && masses.innerStride() == 1;
        if (adjacent && accepts({std::data(masses), std::ssize(masses)})) return;
      }
    }
    total_ = read_masses(function, name, masses, copy_);
    values_ = as_span(copy_);
  }

  mass_view(const mass_view&) = delete;
  mass_view& operator=(const mass_view&) = delete;

  [[nodiscard]] index_t size() const { return std::ssize(values_); }

  /// Some of the masses, normalised.
  void read(index_t first, index_t count, array<Real>& out) const {
    out = array<Real>::Map(&values_[first], count) / total_;
  }

 private:
  bool accepts(const Eigen::Map<const array<Real>>& masses) {
    values_ = as_span(masses);
    total_ = masses.sum();
    return total_ > 0 && is_finite(total_) && masses.minCoeff() >= 0;
  }

  vector<Real> copy_;
  std::span<const Real> values_;
  Real total_ = 0;
};

/// The sum of `term(p, q)` over blocks of two laws on the same atoms, each normalised.
template <class Real, Masses P, Masses Q, class Term>
[[nodiscard]] Real sum_over_blocks(std::string_view function, const P& first, const Q& second,
                                   const Term& term) {
  constexpr index_t block = 512;  // It stays in the cache.
  const mass_view<Real> p(function, "p", first), q(function, "q", second);
  check_size(function, "q", q.size(), p.size());
  array<Real> x, y;
  Real sum = 0;
  for (index_t i = 0; i < p.size(); i += block) {
    p.read(i, std::min(block, p.size() - i), x);
    q.read(i, x.size(), y);
    sum += term(x, y);
  }
  return sum;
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
  const auto term = [](const auto& x, const auto& y) { return (x - y).abs().sum(); };
  return static_cast<Real>(
      detail::sum_over_blocks<accumulator_t<Real>>("total_variation", p, q, term) / 2);
}

/// h for masses on the same atoms.
template <Masses P, Masses Q, RealNumber Real = detail::mass_scalar_t<P>>
[[nodiscard]] Real hellinger_distance(const P& p, const Q& q) {
  using std::sqrt;
  const auto term = [](const auto& x, const auto& y) {
    return (x.sqrt() - y.sqrt()).square().sum();
  };
  return static_cast<Real>(
      sqrt(detail::sum_over_blocks<accumulator_t<Real>>("hellinger_distance", p, q, term) / 2));
}

/// KL for masses on the same atoms. It is infinite if p has mass where q has none.
template <Masses P, Masses Q, RealNumber Real = detail::mass_scalar_t<P>>
[[nodiscard]] Real kullback_leibler(const P& p, const Q& q) {
  using Wide = accumulator_t<Real>;
  return static_cast<Real>(
      detail::sum_over_blocks<Wide>("kullback_leibler", p, q, detail::entropy_of_block<Wide>));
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
