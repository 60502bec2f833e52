// Either built-in basis, for a choice made at run time.
#pragma once

#include <monge/basis/bernstein.hpp>
#include <monge/basis/ispline.hpp>
#include <monge/core/types.hpp>

#include <concepts>
#include <span>
#include <utility>
#include <vector>

namespace monge {

/// An `ispline_basis` or a `bernstein_basis`, with the costs and errors of whichever it is.
template <RealNumber Real = double>
class builtin_basis {
 public:
  using value_type = Real;

  /// Splines of `degree` with these knots. Without knots they are Bernstein's polynomials, so that
  /// `degree()` and `knots()` are all that is needed to rebuild the basis.
  explicit builtin_basis(index_t degree, const std::vector<Real>& knots = {})
      : polynomial_(degree), spline_(knots, degree) {}

  [[nodiscard]] index_t size() const { return spline_.size(); }
  [[nodiscard]] index_t degree() const { return polynomial_.degree(); }
  [[nodiscard]] std::vector<Real> knots() const { return spline_.knots(); }

  template <RealNumber T = Real>
  void evaluate(const std::type_identity_t<T>& x, std::span<T> out) const {
    has_knots() ? spline_.evaluate(x, out) : polynomial_.evaluate(x, out);
  }

  template <RealNumber T = Real>
  void derivative(const std::type_identity_t<T>& x, std::span<T> out) const {
    has_knots() ? spline_.derivative(x, out) : polynomial_.derivative(x, out);
  }

 private:
  [[nodiscard]] bool has_knots() const { return spline_.size() > polynomial_.size(); }

  bernstein_basis<Real> polynomial_;  ///< The same functions without knots, in less time.
  ispline_basis<Real> spline_;
};

namespace detail {

template <class B>
concept BuiltinBasis = std::same_as<B, builtin_basis<scalar_t<B>>> ||
    std::same_as<B, bernstein_basis<scalar_t<B>>> || std::same_as<B, ispline_basis<scalar_t<B>>>;

}  // namespace detail
}  // namespace monge
