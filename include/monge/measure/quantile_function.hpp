// Laws given by a formula: a callable quantile function, or a monotone map of another law.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/empirical.hpp>

#include <concepts>
#include <utility>

namespace monge {

/// The law whose quantile function is a non-decreasing callable on [0, 1]. That it does not
/// decrease is not checked.
template <class Function, RealNumber Real = std::invoke_result_t<const Function&, double>>
requires std::invocable<const Function&, Real>
class quantile_function {
 public:
  using value_type = Real;

  explicit quantile_function(Function function) : function_(std::move(function)) {}

  [[nodiscard]] Real operator()(const Real& p) const {
    detail::check_between("quantile", "p", p, 0, 1);
    return function_(p);
  }

 private:
  Function function_;
};

/// One call of the function. Throws `std::invalid_argument` unless p is in [0, 1].
template <class Function, class Real, class Level>
[[nodiscard]] Real quantile(const quantile_function<Function, Real>& m, const Level& p) {
  return m(static_cast<Real>(p));
}

/// The law of T(X) for a non-decreasing T, whose quantile function is T(Q(p)).
template <class Map, Measure M>
class pushed_measure {
 public:
  using value_type = scalar_t<M>;

  pushed_measure(Map map, M source) : map_(std::move(map)), source_(std::move(source)) {}

  [[nodiscard]] const Map& map() const { return map_; }
  [[nodiscard]] const M& source() const { return source_; }

  [[nodiscard]] index_t size() const requires SegmentedMeasure<M> { return source_.size(); }
  [[nodiscard]] accumulator_t<value_type> level(index_t i) const requires SegmentedMeasure<M> {
    return source_.level(i);
  }

 private:
  Map map_;
  M source_;
};

/// The map of the source's quantile at p.
template <class Map, class M, class Level>
[[nodiscard]] scalar_t<M> quantile(const pushed_measure<Map, M>& m, const Level& p) {
  return static_cast<scalar_t<M>>(
      m.map()(detail::closed_quantile(m.source(), static_cast<scalar_t<M>>(p))));
}

/// T # m, which is the law of T(X) where X has the law m. The map must not decrease. A sample of n
/// values gives a sample, by n calls of the map and a sort, and `std::invalid_argument` is thrown
/// if a result is not finite. Any other law gives a `pushed_measure`, which copies the law and
/// calls the map for each quantile.
template <Measure M, std::invocable<scalar_t<M>> Map>
[[nodiscard]] auto push_forward(Map map, const M& m) {
  if constexpr (detail::is_empirical<M>) {
    vector<scalar_t<M>> moved = m.values();
    for (auto& x : moved) x = static_cast<scalar_t<M>>(map(x));
    return m.has_equal_weights() ? M(std::move(moved)) : M(moved, m.weights());
  } else {
    return pushed_measure<Map, M>(std::move(map), m);
  }
}

}  // namespace monge
