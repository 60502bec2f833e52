// The library's one type of map: a T_theta of section 3.1, in the data's units.
#pragma once

#include <monge/basis/builtin.hpp>
#include <monge/basis/concepts.hpp>
#include <monge/basis/map_space.hpp>
#include <monge/core/broken_line.hpp>
#include <monge/core/check.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

namespace monge {
namespace detail {

/// Functions on [0, 1], continued past either end with the slope of their chord over it, which is
/// steadier than the slope at that end. That keeps a map continuous, monotone and linear in its
/// coefficients. `inside(t)` gives the functions at points of [0, 1], a row for each point.
template <class Real, class Inside>
[[nodiscard]] matrix<Real> along_chords(const interval<Real>& domain, const vector<Real>& x,
                                        const Inside& inside) {
  const vector<Real> t = (x.array() - domain.lower) / domain.width();
  const vector<Real> nearest = t.cwiseMax(Real(0)).cwiseMin(Real(1));
  matrix<Real> values = inside(nearest);
  if (t == nearest) return values;
  const matrix<Real> ends = inside(vector<Real>::Unit(2, 1));
  for (index_t k = 0; k < values.cols(); ++k)
    values.col(k) += (ends(1, k) - ends(0, k)) * (t - nearest);
  return values;
}

/// A space's functions, so continued, at any points in the data's units: a row for each point.
template <class Basis, class Real>
[[nodiscard]] matrix<Real> extended_design(const map_space<Basis>& space, const vector<Real>& x) {
  return along_chords(space.domain().template cast<Real>(), x,
                      [&](const vector<Real>& t) { return space.unit_design(t); });
}

}  // namespace detail

/// One map of a `map_space`. A value costs one evaluation of the basis, and `inverse` about 60.
/// Refuses coefficients off the simplex, an x outside the domain except in `extended`, and a y
/// outside the map's range.
template <MonotoneBasis Basis>
class monotone_map {
 public:
  using value_type = scalar_t<Basis>;
  using wide_type = accumulator_t<value_type>;

  /// `coefficients` are `space.size()` non-negative numbers that total 1.
  template <ContiguousNumbers Coefficients>
  monotone_map(map_space<Basis> space, const Coefficients& coefficients)
      : space_(std::move(space)), theta_(detail::to_vector<wide_type>(coefficients)) {
    using std::abs;
    detail::check_size("monotone_map", "coefficients", theta_.size(), space_.size());
    const wide_type total = detail::check_masses("monotone_map", "coefficients", theta_);
    if (abs(total - 1) > 1e-5) {
      detail::reject("monotone_map", "coefficients total ", total, ", but must total 1");
    }
  }

  [[nodiscard]] const map_space<Basis>& space() const { return space_; }
  [[nodiscard]] const vector<wide_type>& coefficients() const { return theta_; }

  /// T(x), for x in the domain.
  [[nodiscard]] value_type operator()(const value_type& x) const {
    return space_.to_response(space_.functions(space_.to_unit(x)).dot(theta_));
  }

  /// T at any points. Past either end of the domain it goes on with the slope of its chord.
  template <ContiguousNumbers Points>
  [[nodiscard]] vector<wide_type> extended(const Points& x) const {
    const auto range = space_.response_domain().template cast<wide_type>();
    const vector<wide_type> values = detail::along_chords(
        space_.domain().template cast<wide_type>(), detail::to_vector<wide_type>(x),
        [this](const vector<wide_type>& t) { return on_unit_square(t); });
    return range.lower + range.width() * values.array();
  }

  /// The slope T'(x) in the data's units, for x in the domain.
  [[nodiscard]] value_type derivative(const value_type& x) const {
    return static_cast<value_type>(space_.slopes(space_.to_unit(x)).dot(theta_) *
                                   space_.response_domain().width() / space_.domain().width());
  }

  /// The smallest x with T(x) >= y, for y in the map's range. Bisection, since T may be flat.
  [[nodiscard]] value_type inverse(const value_type& y) const {
    value_type low = space_.domain().lower;
    value_type high = space_.domain().upper;
    const value_type slack = 64 * detail::epsilon<value_type>() * space_.response_domain().width();
    detail::check_between("monotone_map::inverse", "y", y, (*this)(low)-slack,
                          (*this)(high) + slack);
    if ((*this)(low) >= y) return low;
    for (int bit = 0; bit < std::numeric_limits<value_type>::digits + 10; ++bit) {
      const value_type middle = low + (high - low) / 2;
      ((*this)(middle) >= y ? high : low) = middle;
    }
    return high;
  }

 private:
  [[nodiscard]] vector<wide_type> on_unit_square(const vector<wide_type>& t) const {
    if constexpr (detail::BuiltinBasis<Basis>) {
      // Splines of degree 1 are ramps, so T at a knot is a partial sum of theta.
      if (space_.basis().degree() == 1) {
        vector<wide_type> knots =
            vector<wide_type>::Unit(space_.basis().size(), space_.basis().size() - 1);
        knots.segment(1, knots.size() - 2) = detail::to_vector<wide_type>(space_.basis().knots());
        vector<wide_type> values(knots.size());
        std::partial_sum(theta_.data(), theta_.data() + values.size(), values.data());
        return detail::along_line(knots, values, t);
      }
    }
    return space_.unit_design(t) * theta_;
  }

  map_space<Basis> space_;
  vector<wide_type> theta_;
};

/// The map that is straight between the points (knots[k], values[k]), neither of which may
/// decrease. Of knots that coincide to rounding, one counts. A single knot gives a constant map.
/// Refuses empty or unequally long arguments.
template <RealNumber Real>
[[nodiscard]] monotone_map<builtin_basis<Real>> broken_line_map(const vector<Real>& knots,
                                                                const vector<Real>& values) {
  constexpr std::string_view function = "broken_line_map";
  if (knots.size() == 0) detail::reject(function, "knots is empty");
  detail::check_size(function, "values", values.size(), knots.size());
  const index_t last = knots.size() - 1;
  const auto span_of = [last](const vector<Real>& v) {
    using std::abs;
    return interval<Real>{v[0], v[last] > v[0] ? v[last] : Real(v[0] + 1 + abs(v[0]))};
  };
  const interval<Real> domain = span_of(knots);
  const interval<Real> range = span_of(values);
  std::vector<Real> inner;
  std::vector<Real> theta{0};
  Real height = 0;
  const auto rise_to = [&](const Real& next) {
    theta.push_back(next - std::exchange(height, next));
  };
  for (index_t k = 1; k <= last; ++k) {
    if (!(knots[k] >= knots[k - 1] && values[k] >= values[k - 1])) {
      detail::reject(function, "knots[", k, "] or values[", k, "] is out of order");
    }
    const Real t = domain.to_unit(knots[k]);
    if (!(t > (inner.empty() ? Real(0) : inner.back()) && t < 1)) continue;
    inner.push_back(t);
    rise_to(range.to_unit(values[k]));
  }
  rise_to(range.to_unit(values[last]));
  rise_to(1);  // The free top takes what is left.
  return {map_space(builtin_basis<Real>(1, inner), domain, range), theta};
}

}  // namespace monge
