// The family of maps that a regression chooses from: a basis, placed in the data's units.
#pragma once

#include <monge/basis/concepts.hpp>
#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <span>
#include <string_view>
#include <utility>

namespace monge {

/// Whether the top of the domain may map anywhere, or must map to the top as in the paper.
enum class top_end { free, pinned };

/// The maps T = sum of theta_k G_k with theta on the simplex, stretched from the unit square to
/// `domain` x `response_domain`. A free top adds one last function, identically zero, whose
/// coefficient is the part of the response domain left unused. A point costs one evaluation of the
/// basis. Refuses a domain that is not finite or has no width.
template <MonotoneBasis Basis>
class map_space {
 public:
  using value_type = scalar_t<Basis>;
  using wide_type = accumulator_t<value_type>;  ///< Of coefficients and designs.

  /// Each domain is [0, 1] unless it is given.
  explicit map_space(Basis basis, interval<value_type> domain = {},
                     interval<value_type> response_domain = {}, top_end top = top_end::free)
      : basis_(std::move(basis)),
        domain_(std::move(domain)),
        response_domain_(std::move(response_domain)),
        top_(top) {
    detail::check_positive("map_space", "the size of basis", static_cast<index_t>(basis_.size()));
    check_domain("domain", domain_);
    check_domain("response_domain", response_domain_);
  }

  [[nodiscard]] const Basis& basis() const { return basis_; }
  [[nodiscard]] const interval<value_type>& domain() const { return domain_; }
  [[nodiscard]] const interval<value_type>& response_domain() const { return response_domain_; }
  [[nodiscard]] top_end top() const { return top_; }

  /// The number of coefficients.
  [[nodiscard]] index_t size() const { return basis_size() + (top_ == top_end::free ? 1 : 0); }

  /// The functions' values at t in [0, 1], so that T(t) = functions(t) . theta on the unit square.
  [[nodiscard]] vector<wide_type> functions(const wide_type& t) const {
    vector<wide_type> values = vector<wide_type>::Zero(size());
    evaluate(t, detail::as_span(values));
    return values;
  }

  /// The functions' slopes at t in [0, 1].
  [[nodiscard]] vector<wide_type> slopes(const wide_type& t) const {
    if constexpr (DifferentiableBasis<Basis>) {
      vector<value_type> values = vector<value_type>::Zero(size());
      basis_.derivative(static_cast<value_type>(t), detail::as_span(values).first(basis_size()));
      return values.template cast<wide_type>();
    } else {
      using std::cbrt;
      const wide_type step = cbrt(wide_type(detail::epsilon<value_type>()));
      const wide_type left = std::max<wide_type>(0, t - step);
      const wide_type right = std::min<wide_type>(1, t + step);
      return (functions(right) - functions(left)) / (right - left);
    }
  }

  /// One row of `functions` for each point of [0, 1].
  [[nodiscard]] matrix<wide_type> unit_design(const vector<wide_type>& points) const {
    matrix<wide_type> rows(points.size(), size());
    for (index_t i = 0; i < points.size(); ++i) rows.row(i) = functions(points[i]);
    return rows;
  }

  /// Where x lies in the domain, from 0 to 1. An x outside it is an error.
  [[nodiscard]] wide_type to_unit(const value_type& x) const {
    detail::check_between("map_space", "x", x, domain_.lower, domain_.upper);
    return domain_.template cast<wide_type>().to_unit(x);
  }

  /// A value of T on the unit square, in the response's units.
  [[nodiscard]] value_type to_response(const wide_type& t) const {
    return static_cast<value_type>(
        response_domain_.template cast<wide_type>().from_unit(std::clamp<wide_type>(t, 0, 1)));
  }

 private:
  [[nodiscard]] index_t basis_size() const { return static_cast<index_t>(basis_.size()); }

  /// Writes the basis's own functions, in the wider precision if it can.
  [[gnu::noinline]] void evaluate(const wide_type& t, std::span<wide_type> out) const {
    out = out.first(basis_size());
    if constexpr (requires { basis_.evaluate(t, out); }) {
      basis_.evaluate(t, out);
    } else {
      vector<value_type> narrow = vector<value_type>::Zero(basis_size());
      basis_.evaluate(static_cast<value_type>(t), detail::as_span(narrow));
      std::copy(narrow.begin(), narrow.end(), out.begin());
    }
  }

  static void check_domain(std::string_view name, const interval<value_type>& range) {
    if (!(range.width() > 0 && detail::is_finite(range.width()))) {
      detail::reject("map_space", name, " is [", range.lower, ", ", range.upper,
                     "], but must be finite and have a positive width");
    }
  }

  Basis basis_;
  interval<value_type> domain_;
  interval<value_type> response_domain_;
  top_end top_;
};

}  // namespace monge
