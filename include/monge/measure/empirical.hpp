// Samples, with or without weights.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>

#include <algorithm>
#include <utility>
#include <vector>

namespace monge {

/// The law that puts mass on each of a set of values. For masses in bins, see `histogram`.
///
/// The constructors sort n values in O(n log n) time. They throw `std::invalid_argument` if there
/// are none or one is not finite, and if the weights are not one for each value, are negative or
/// not finite, or are all zero.
template <RealNumber Real = double>
class empirical_measure {
 public:
  using value_type = Real;

  /// Equal weights. The values need not be sorted. A `vector<Real>` that is moved in is not copied.
  explicit empirical_measure(vector<Real>&& values) : values_(std::move(values)) {
    check_values();
    sort_values(detail::as_span(values_));
  }

  template <ContiguousNumbers Values>
  explicit empirical_measure(const Values& values)
      : empirical_measure(detail::to_vector<Real>(values)) {}

  /// A list in braces holds values: {7, 1} is not the size of a matrix.
  explicit empirical_measure(std::initializer_list<Real> values)
      : empirical_measure(detail::to_vector<Real>(values)) {}

  /// Weights are scaled to total 1. A value of weight zero is no part of the law.
  template <ContiguousNumbers Values = detail::braced<Real>,
            ContiguousNumbers Weights = detail::braced<Real>>
  empirical_measure(const Values& values, const Weights& weights)
      : values_(detail::to_vector<Real>(values)) {
    check_values();
    const vector<Real> given = detail::to_vector<Real>(weights);
    detail::check_size("empirical_measure", "weights", given.size(), values_.size());
    detail::check_masses("empirical_measure", "weights", given);

    std::vector<index_t> order = sorted_order(detail::as_span(values_));
    if (given.minCoeff() == 0) std::erase_if(order, [&](index_t i) { return given[i] == 0; });
    values_ = vector<Real>(values_(detail::as_span(order)));
    const vector<Real> masses = given(detail::as_span(order));
    if (masses.minCoeff() < masses.maxCoeff()) levels_ = detail::cumulative_levels(masses);
  }

  /// In increasing order.
  [[nodiscard]] const vector<Real>& values() const { return values_; }
  [[nodiscard]] bool has_equal_weights() const { return levels_.size() == 0; }

  /// The masses of `values()`, which total 1.
  [[nodiscard]] vector<accumulator_t<Real>> weights() const {
    vector<accumulator_t<Real>> masses(size());
    for (index_t i = 0; i < size(); ++i) masses[i] = level(i) - detail::start_level(*this, i);
    return masses;
  }

  /// The members of a `PiecewiseLinearMeasure`. Piece i is the i-th smallest value.
  [[nodiscard]] index_t size() const { return values_.size(); }
  [[nodiscard]] const Real& lower(index_t i) const { return values_[i]; }
  [[nodiscard]] const Real& upper(index_t i) const { return values_[i]; }
  [[nodiscard]] accumulator_t<Real> level(index_t i) const {
    using Wide = accumulator_t<Real>;
    return has_equal_weights() ? Wide(i + 1) / Wide(size()) : levels_[i];
  }

 private:
  void check_values() const {
    if (values_.size() == 0) detail::reject("empirical_measure", "values is empty");
    detail::check_all_finite("empirical_measure", "values", values_);
  }

  vector<Real> values_;
  vector<accumulator_t<Real>> levels_;  ///< Empty where the weights are equal.
};

template <ContiguousNumbers Values, class... Weights>
empirical_measure(const Values&, const Weights&...) -> empirical_measure<element_t<Values>>;

/// The smallest value x with P(X <= x) >= p, in O(log n) time. Throws `std::invalid_argument`
/// unless p is in [0, 1].
template <class Real, class Level>
[[nodiscard]] Real quantile(const empirical_measure<Real>& m, const Level& p) {
  return m.values()[detail::locate(m, p).piece];
}

namespace detail {

template <class M>
inline constexpr bool is_empirical = std::same_as<M, empirical_measure<scalar_t<M>>>;

}  // namespace detail
}  // namespace monge
