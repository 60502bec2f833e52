// One map T_theta of section 3.1, in the data's units.
#pragma once

#include <monge/basis/concepts.hpp>
#include <monge/basis/map_space.hpp>
#include <monge/core/check.hpp>
#include <monge/core/dense.hpp>
#include <monge/core/types.hpp>

#include <cmath>
#include <limits>
#include <utility>

namespace monge {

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
    return space_.to_response(detail::dot(space_.functions(space_.to_unit(x)), theta_));
  }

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
  map_space<Basis> space_;
  vector<wide_type> theta_;
};

}  // namespace monge
