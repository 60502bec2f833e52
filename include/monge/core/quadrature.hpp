// Gauss-Legendre rules whose order is chosen at run time, in any precision.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace monge {

/// The integral of f over [0, 1] is about the sum of weights[i] f(nodes[i]).
template <RealNumber Real>
struct quadrature_rule {
  vector<Real> nodes;  ///< Increasing.
  vector<Real> weights;
};

/// The rule with `order` nodes, exact for polynomials of degree below 2 order. The nodes are the
/// roots of a Legendre polynomial, found by Newton's method in O(order^2). Refuses an order below
/// 1.
template <RealNumber Real>
[[nodiscard]] quadrature_rule<Real> gauss_legendre(index_t order) {
  using std::abs;
  detail::check_positive("gauss_legendre", "order", order);
  quadrature_rule<Real> rule{vector<Real>(order), vector<Real>(order)};
  for (index_t i = 0; 2 * i < order; ++i) {
    Real root(std::cos(std::numbers::pi * (double(i) + 0.75) / (double(order) + 0.5)));
    Real slope = 1;
    for (int iteration = 0; iteration < 20; ++iteration) {
      Real value = root;
      Real previous = 1;
      for (index_t k = 2; k <= order; ++k) {
        const Real next = (Real(2 * k - 1) * root * value - Real(k - 1) * previous) / Real(k);
        previous = value;
        value = next;
      }
      slope = Real(order) * (previous - root * value) / (1 - root * root);
      const Real step = value / slope;
      root -= step;
      if (abs(step) <= detail::epsilon<Real>()) break;
    }
    rule.nodes[i] = (1 - root) / 2;
    rule.nodes[order - 1 - i] = (1 + root) / 2;
    rule.weights[i] = rule.weights[order - 1 - i] = 1 / ((1 - root * root) * slope * slope);
  }
  return rule;
}

namespace detail {

/// A Gauss rule that knows its own error: the polynomial through its nodes is compared with the
/// function just inside both ends of the cell, which shows singularities, kinks and jumps alike.
template <class Real>
class checked_gauss_rule {
 public:
  static constexpr int order = 12;
  using samples = std::array<Real, order + 2>;  ///< At the nodes, then at the two ends.

  checked_gauss_rule() : rule_(gauss_legendre<Real>(order)) {
    std::copy(rule_.nodes.begin(), rule_.nodes.end(), points_.begin());
    points_[order] = Real(1e-9);
    points_[order + 1] = 1 - points_[order];
    for (int j = 0; j < order; ++j) {
      lagrange_[j] = 1;
      for (int k = 0; k < order; ++k) {
        if (k != j) lagrange_[j] *= (points_[order] - points_[k]) / (points_[j] - points_[k]);
      }
    }
  }

  [[nodiscard]] const samples& points() const { return points_; }
  [[nodiscard]] const Real& weight(int j) const { return rule_.weights[j]; }

  [[nodiscard]] Real error(const samples& f) const {
    using std::abs;
    Real left = -f[order];
    Real right = -f[order + 1];
    for (int j = 0; j < order; ++j) {
      left += lagrange_[j] * f[j];
      right += lagrange_[j] * f[order - 1 - j];
    }
    return abs(left) + abs(right);
  }

 private:
  quadrature_rule<Real> rule_;
  samples points_{};
  std::array<Real, order> lagrange_{};
};

}  // namespace detail
}  // namespace monge
