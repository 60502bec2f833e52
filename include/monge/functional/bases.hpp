// Orthonormal bases of L^2 on an interval that are fixed in advance.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/quadrature.hpp>
#include <monge/core/types.hpp>

#include <boost/math/constants/constants.hpp>
#include <boost/math/special_functions/legendre.hpp>

#include <cmath>
#include <concepts>
#include <string_view>
#include <utility>

namespace monge {

/// `size()` functions on `domain()`. `evaluate(points)` has a row for each function and a column
/// for each point. The functions are orthonormal under `quadrature()`, a rule with nodes in the
/// domain whose weights add up to its length.
template <class B>
concept OrthonormalBasis = requires(const B& basis, const vector<scalar_t<B>>& points) {
  { basis.size() } -> std::convertible_to<index_t>;
  { basis.domain() } -> std::convertible_to<interval<scalar_t<B>>>;
  { basis.evaluate(points) } -> std::convertible_to<matrix<scalar_t<B>>>;
  { basis.quadrature() } -> std::convertible_to<quadrature_rule<scalar_t<B>>>;
};

namespace detail {

template <class Real>
void check_curve_domain(std::string_view function, const interval<Real>& domain) {
  if (!(domain.width() > 0 && is_finite(domain.width()))) {
    reject(function, "the domain is [", domain.lower, ", ", domain.upper,
           "], but must have a positive, finite length; curves need two distinct design points");
  }
}

/// What the Fourier and Legendre bases share: a size, a domain and a Gauss-Legendre rule on it.
template <class Real>
struct basis_frame {
  basis_frame(std::string_view function, index_t functions, const interval<Real>& range)
      : size(functions), domain(range) {
    check_between(function, "size", size, 1, 1000);
    check_curve_domain(function, domain);
    // Products of two Fourier functions need about pi / 2 nodes for each function.
    rule = gauss_legendre<Real>(2 * size + 64);
    rule.nodes = domain.lower + domain.width() * rule.nodes.array();
    rule.weights *= domain.width();
  }

  index_t size;
  interval<Real> domain;
  quadrature_rule<Real> rule;
};

}  // namespace detail

/// 1, sin(2 pi t), cos(2 pi t), sin(4 pi t), ..., where t runs from 0 to 1 over the domain, each
/// scaled to norm 1. For periodic curves. Each point costs O(size). Throws std::invalid_argument
/// for a size outside 1 to 1,000, or a domain without length.
template <RealNumber Real = double>
class fourier_basis {
 public:
  using value_type = Real;

  fourier_basis(index_t size, const interval<Real>& domain)
      : frame_("fourier_basis", size, domain) {}

  [[nodiscard]] index_t size() const { return frame_.size; }
  [[nodiscard]] const interval<Real>& domain() const { return frame_.domain; }
  [[nodiscard]] const quadrature_rule<Real>& quadrature() const { return frame_.rule; }

  [[nodiscard]] matrix<Real> evaluate(const vector<Real>& points) const {
    using std::cos, std::sin, std::sqrt;
    matrix<Real> values(size(), points.size());
    for (index_t i = 0; i < points.size(); ++i) {
      const Real angle = boost::math::constants::two_pi<Real>() * domain().to_unit(points[i]);
      values(0, i) = sqrt(Real(0.5));
      for (index_t k = 1; k < size(); ++k) {
        const index_t frequency = (k + 1) / 2;
        values(k, i) = k % 2 == 1 ? sin(Real(frequency) * angle) : cos(Real(frequency) * angle);
      }
    }
    return values * sqrt(2 / domain().width());
  }

 private:
  detail::basis_frame<Real> frame_;
};

/// The Legendre polynomials of degree 0 to size - 1 on the domain, each scaled to norm 1. The cost
/// and the errors are those of `fourier_basis`.
template <RealNumber Real = double>
class legendre_basis {
 public:
  using value_type = Real;

  legendre_basis(index_t size, const interval<Real>& domain)
      : frame_("legendre_basis", size, domain) {}

  [[nodiscard]] index_t size() const { return frame_.size; }
  [[nodiscard]] const interval<Real>& domain() const { return frame_.domain; }
  [[nodiscard]] const quadrature_rule<Real>& quadrature() const { return frame_.rule; }

  [[nodiscard]] matrix<Real> evaluate(const vector<Real>& points) const {
    using std::sqrt;
    matrix<Real> values(size(), points.size());
    for (index_t i = 0; i < points.size(); ++i) {
      const Real x = 2 * domain().to_unit(points[i]) - 1;
      Real previous = 0;
      Real current = 1;
      for (index_t k = 0; k < size(); ++k) {
        values(k, i) = current * sqrt(Real(2 * k + 1) / domain().width());
        previous = std::exchange(
            current, boost::math::legendre_next(static_cast<unsigned>(k), x, current, previous));
      }
    }
    return values;
  }

 private:
  detail::basis_frame<Real> frame_;
};

}  // namespace monge
