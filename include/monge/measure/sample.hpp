// Samples in other forms than `empirical_measure`: a user's own type, and rows of plain numbers.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/empirical.hpp>
#include <monge/measure/piecewise.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

namespace monge {
namespace detail {

/// The points of a law whose pieces are all points, with their masses.
template <PiecewiseLinearMeasure M, class Real = scalar_t<M>>
[[nodiscard]] std::optional<empirical_measure<Real>> sample_of_points(const M& m) {
  using std::abs;
  using Wide = accumulator_t<Real>;
  const auto size = static_cast<index_t>(m.size());
  for (index_t i = 0; i < size; ++i) {
    if (m.lower(i) != m.upper(i)) return std::nullopt;
  }
  vector<Real> points(size);
  vector<Wide> masses(size);
  bool equal = true;
  for (index_t i = 0; i < size; ++i) {
    points[i] = m.lower(i);
    masses[i] = m.level(i) - start_level(m, i);
    equal = equal && abs(m.level(i) - Wide(i + 1) / Wide(size)) <= Wide(size) * epsilon<Real>();
  }
  if (equal) return empirical_measure<Real>(std::move(points));
  // The masses of a histogram or a quantile table are not the weights of draws.
  if constexpr (std::same_as<M, piecewise_measure<Real>>) return std::nullopt;
  return empirical_measure<Real>(points, masses);
}

/// The `count` draws of a law whose quantile function is flat between the multiples of 1 / count.
template <Measure M, class Real = scalar_t<M>>
[[nodiscard]] std::optional<empirical_measure<Real>> sample_of_steps(const M& m, index_t count) {
  if (count < 1) return std::nullopt;
  const auto at = [&](double place) -> Real { return quantile(m, Real(place / double(count))); };
  for (index_t i = 0; i < count; ++i) {
    if (at(double(i) + 1.0 / 16) != at(double(i) + 15.0 / 16)) return std::nullopt;
  }
  vector<Real> draws(count);
  for (index_t i = 0; i < count; ++i) draws[i] = at(double(i) + 0.5);
  return empirical_measure<Real>(std::move(draws));
}

/// The number of draws that a quantile function alone shows: n if it is a staircase whose narrowest
/// step is 1 / n wide and whose steps all end at multiples of that, and otherwise 0. Each step is
/// found by bisection, and a law that is not a staircase is known at the first.
template <Measure M, class Real = scalar_t<M>>
[[nodiscard]] index_t count_draws(const M& m) {
  const double precision = std::max(0x1p-40, static_cast<double>(epsilon<Real>()));
  const auto at = [&](double p) -> Real { return quantile(m, Real(p)); };
  // A narrower step could not be counted from its width, and is taken for a slope.
  const double least_width = 2 * std::sqrt(precision);
  std::vector<double> ends{0};
  double narrowest = 1;
  while (ends.back() < 1 - least_width) {
    double low = ends.back() + least_width;
    double high = 1;
    const Real value = at(low);
    if (value != at(ends.back() + least_width / 2)) return 0;
    while (high - low > precision) {
      const double middle = (low + high) / 2;
      (at(middle) == value ? low : high) = middle;
    }
    narrowest = std::min(narrowest, high - ends.back());
    ends.push_back(high);
  }
  const double count = std::round(1 / narrowest);
  const auto is_multiple = [&](double p) {
    return std::abs(p - std::round(p * count) / count) <= 4 * precision;
  };
  return std::all_of(ends.begin(), ends.end(), is_multiple) ? index_t(count) : 0;
}

template <class R>
using row_element_t = std::remove_cvref_t<decltype(*std::begin(std::declval<const R&>()))>;

}  // namespace detail

/// A law that is a set of draws: an `empirical_measure`, or a measure that has the number of its
/// equally likely draws as `size()`, and no `level(i)`.
template <class M>
concept Sample = Measure<M> &&
    (detail::is_empirical<M> || (!SegmentedMeasure<M> && requires(const M& m) {
       { m.size() } -> std::convertible_to<index_t>;
     }));

/// The same law as an `empirical_measure`, if it is a set of draws. Any measure may be asked, for
/// the type does not always tell: its pieces may all be points, or it may have `quantile` alone,
/// which is then a staircase with steps at the multiples of 1 / n. Only `size()` can tell n where
/// every value is tied with another, or n is above half a million (a thousand in `float`).
///
/// For n draws it reads O(n) quantiles, or some 40 times as many where it has to find the steps.
template <Measure M>
[[nodiscard]] std::optional<empirical_measure<scalar_t<M>>> as_sample(const M& m) {
  if constexpr (detail::is_empirical<M>) {
    return m;
  } else if constexpr (PiecewiseLinearMeasure<M>) {
    return detail::sample_of_points(m);
  } else if constexpr (requires { index_t(m.size()); }) {
    return detail::sample_of_steps(m, static_cast<index_t>(m.size()));
  } else if constexpr (detail::BoostLaw<M>) {
    return std::nullopt;  // Boost.Math's laws are exact, also where they are discrete.
  } else {
    return detail::sample_of_steps(m, detail::count_draws(m));
  }
}

/// The same, but it throws `std::invalid_argument` if the law is not a set of draws.
template <Measure M>
[[nodiscard]] empirical_measure<scalar_t<M>> to_sample(const M& m) {
  if (auto sample = as_sample(m)) return *std::move(sample);
  detail::reject("to_sample",
                 "m is not a set of draws: its quantile function is not a staircase "
                 "with a step for each of them");
}

/// Samples as plain numbers: an Eigen matrix with one in each row, or a range of ranges of numbers,
/// which may differ in length.
template <class Data>
concept SampleRows = requires(const Data& data) {
  data.rowwise();
}
|| std::numeric_limits<detail::row_element_t<detail::row_element_t<Data>>>::is_specialized;

/// A vector with an `empirical_measure` for each row, at the cost of sorting each. Integers become
/// `double`. Throws `std::invalid_argument` for an empty row or a value that is not finite, and
/// names its place.
template <SampleRows Data>
[[nodiscard]] auto samples_of(const Data& data) {
  const auto from_rows = []<class Rows>(const Rows& rows) {
    using Number = detail::row_element_t<detail::row_element_t<Rows>>;
    using Real = std::conditional_t<RealNumber<Number>, Number, double>;
    std::vector<empirical_measure<Real>> samples;
    for (const auto& row : rows) {
      vector<Real> values(std::distance(std::begin(row), std::end(row)));
      if (values.size() == 0) detail::reject("samples_of", "row ", samples.size(), " is empty");
      index_t column = 0;
      for (const Number& value : row) {
        if (!detail::is_finite(value)) {
          detail::reject("samples_of", "row ", samples.size(), ", column ", column, " is ", value,
                         ", but must be finite");
        }
        values[column++] = static_cast<Real>(value);
      }
      samples.emplace_back(std::move(values));
    }
    return samples;
  };
  if constexpr (requires { data.rowwise(); }) {
    const auto& values = data.eval();
    return from_rows(values.rowwise());
  } else {
    return from_rows(data);
  }
}

}  // namespace monge
