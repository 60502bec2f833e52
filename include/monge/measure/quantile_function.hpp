// Laws given by a formula: a callable quantile function, or a monotone map of another law.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/empirical.hpp>

#include <concepts>
#include <utility>

namespace monge {

/// The law whose quantile function is a non-decreasing callable on [0, 1].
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

template <class Map, class M, class Level>
[[nodiscard]] scalar_t<M> quantile(const pushed_measure<Map, M>& m, const Level& p) {
  return static_cast<scalar_t<M>>(
      m.map()(detail::closed_quantile(m.source(), static_cast<scalar_t<M>>(p))));
}

/// T # m for a non-decreasing map T. A sample stays a sample; any other law is mapped lazily.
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
