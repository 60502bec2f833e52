// The integral of a function of two densities on the line.
#pragma once

#include <monge/core/adaptive_integral.hpp>
#include <monge/core/check.hpp>
#include <monge/core/quadrature.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

namespace monge::detail {

/// The two densities and the function of them, at a point or integrated.
template <class Real>
using density_terms = Eigen::Array<Real, 3, 1>;

/// Gauss-Legendre quadrature of f, with its distance from a coarser rule as the error. Neither rule
/// comes close to the ends, where a density may be singular or its formula may overflow.
template <class Real, class Function>
[[nodiscard]] typename adaptive_integral<Real, 3>::rule open_rule(Function f) {
  return [f](const interval<Real>& range) -> typename adaptive_integral<Real, 3>::estimate {
    static const quadrature_rule<Real> fine = gauss_legendre<Real>(18);
    static const quadrature_rule<Real> coarse = gauss_legendre<Real>(11);
    const auto apply = [&](const quadrature_rule<Real>& rule) {
      density_terms<Real> sum = density_terms<Real>::Zero();
      for (index_t k = 0; k < rule.nodes.size(); ++k) {
        sum += range.width() * rule.weights[k] * f(range.from_unit(rule.nodes[k]));
      }
      return sum;
    };
    const density_terms<Real> integral = apply(fine);
    return {integral, (integral - apply(coarse)).abs().sum()};
  };
}

/// The integral of the last term between the first and last of `points`, which may be infinite. The
/// densities guide the refinement too, and their integrals show whether any mass was missed.
template <class Real>
[[nodiscard]] Real density_integral(std::string_view function,
                                    const std::function<density_terms<Real>(const Real&)>& terms,
                                    std::vector<Real> points) {
  using std::abs, std::pow;
  for (std::size_t k = 1; k < points.size(); ++k) {
    if (!(points[k - 1] <= points[k])) {
      reject(function, "breakpoints must increase, but ", points[k], " follows ", points[k - 1]);
    }
  }
  points.erase(std::unique(points.begin(), points.end()), points.end());
  if (points.size() < 2) reject(function, "breakpoints must hold two different points");
  const bool open_below = !is_finite(points.front()), open_above = !is_finite(points.back());
  std::erase_if(points, [](const Real& x) { return !is_finite(x); });
  if (points.empty()) points.push_back(0);

  // A tail is x = origin + scale (1 / t - 1) for t in (0, 1].
  const auto tail = [&terms](const Real& origin, const Real& scale) {
    return open_rule<Real>([&terms, origin, scale](const Real& t) -> density_terms<Real> {
      return terms(origin + scale * (1 - t) / t) / t * abs(scale) / t;
    });
  };
  const Real width = points.size() > 1 ? points.back() - points.front() : Real(1);
  const auto below = tail(points.front(), -width), above = tail(points.back(), width);
  const auto between = open_rule<Real>(std::cref(terms));
  adaptive_integral<Real, 3> integral;
  if (open_below) integral.add(&below, {0, 1});
  if (open_above) integral.add(&above, {0, 1});
  for (std::size_t k = 1; k < points.size(); ++k) {
    integral.add(&between, {points[k - 1], points[k]});
  }
  const Real tolerance = pow(epsilon<Real>(), Real(0.85));
  integral.refine([&](const density_terms<Real>& sum) -> Real { return tolerance * (1 + sum[2]); },
                  std::ssize(points) + 20000);

  const density_terms<Real>& total = integral.total();
  if (total[2] == infinity<Real>()) return total[2];
  const Real allowed = pow(epsilon<Real>(), Real(0.35));
  for (const int k : {0, 1}) {
    if (abs(total[k] - 1) <= allowed) continue;
    reject(function, k == 0 ? "p" : "q", " integrates to ", total[k],
           ": it must be a density, and breakpoints must span its support and mark its modes");
  }
  if (!(integral.error() <= allowed * (1 + total[2]))) {
    reject(function, "the integral does not converge; it has reached ", total[2]);
  }
  return total[2];
}

}  // namespace monge::detail
