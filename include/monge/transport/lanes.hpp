// The few vector operations that the inner loops of exact transport need and Eigen's arrays lack.
#pragma once

#include <monge/core/types.hpp>

#include <algorithm>
#include <bit>

namespace monge::detail {

/// Tracks a minimum and its position without a branch, which would be unpredictable.
template <class Real>
void keep_least(Real& least, int& position, const Real& value, int at) {
  position += (at - position) & -int{value < least};
  least = std::min(least, value);
}

/// The first position of `value`, which must be there, among a few numbers; also without a branch.
template <class Real, int Count>
[[nodiscard]] int lane_of(const Eigen::Array<Real, Count, 1>& numbers, const Real& value) {
  unsigned equal = 0;
  for (int lane = 0; lane < Count; ++lane) equal |= unsigned{numbers[lane] == value} << lane;
  return std::countr_zero(equal);
}

/// The number of doubles in a vector register. Code that depends on it takes it as a template
/// argument, so that files built for different processors can be linked.
inline constexpr int native_width = Eigen::internal::packet_traits<double>::size;

/// The numbers that one instruction works on. Only doubles come in groups of more than one.
template <class Real, int Width>
struct lane_types {
  using type = Real;
  using packet = Real;
  static constexpr int width = 1;
};

#ifdef __GNUC__
template <int Width>
requires(Width > 1) struct lane_types<double, Width> {
  using type [[gnu::vector_size(Width * sizeof(double))]] = double;  ///< Has all the operators.
  using packet = Eigen::internal::packet_traits<double>::type;       ///< The same to Eigen.
  static constexpr int width = Width;
};
#endif

/// Operations on such groups. With them `a < b ? c : d` compares and selects all lanes at once,
/// which Eigen's arrays do one by one.
template <class Real, int Width>
class lane_group {
  using packet = typename lane_types<Real, Width>::packet;

 public:
  using type = typename lane_types<Real, Width>::type;
  static constexpr int width = lane_types<Real, Width>::width;

  [[nodiscard]] static type all(const Real& x) { return Eigen::internal::pset1<packet>(x); }
  [[nodiscard]] static type load(const Real* from) { return Eigen::internal::ploadu<packet>(from); }
  static void store(Real* to, const type& x) { Eigen::internal::pstoreu<Real, packet>(to, x); }
  [[nodiscard]] static Real sum(const type& x) { return Eigen::internal::predux<packet>(x); }
  [[nodiscard]] static Real least(const type& x) { return Eigen::internal::predux_min<packet>(x); }

  [[nodiscard]] static type min(const type& a, const type& b) {
    return Eigen::internal::pmin<packet>(a, b);
  }

  /// In each lane where `value` is below `least`, it takes its place, and `at` that of `where`.
  static void keep_least(type& least, type& where, const type& value, const type& at) {
    where = value < least ? at : where;
    least = min(least, value);
  }

  /// The bits of x that `kept` has set, and those of `tag`.
  [[nodiscard]] static type tagged(const type& x, const type& kept, const type& tag) {
    return Eigen::internal::por<packet>(Eigen::internal::pand<packet>(x, kept), tag);
  }
};

}  // namespace monge::detail
