// The W_2 barycentre on the line, whose quantile function is the weighted mean of the laws'.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/coupling.hpp>
#include <monge/measure/piecewise.hpp>
#include <monge/measure/quantile_function.hpp>

#include <algorithm>
#include <vector>

namespace monge {
namespace detail {

/// The law with quantile function (1 - t) Q_a + t Q_b.
template <class Wide, class A, class B>
[[nodiscard]] piecewise_measure<Wide> blend(const A& a, const B& b, const Wide& t) {
  std::vector<typename piecewise_measure<Wide>::piece> pieces;
  Wide reached = -infinity<Wide>();  // Keeps rounding from making the quantiles fall.
  for_each_coupled_piece(a, b, [&](const auto& piece) {
    const Wide lower = std::max<Wide>(reached, (1 - t) * piece.x.lower + t * piece.y.lower);
    reached = std::max<Wide>(lower, (1 - t) * piece.x.upper + t * piece.y.upper);
    pieces.push_back({lower, reached, std::min<Wide>(piece.level, 1)});
  });
  pieces.back().level = 1;
  return piecewise_measure<Wide>(std::move(pieces));
}

/// The barycentre of `count` laws from `first` on, by halves, so that each break is merged only
/// log(count) times.
template <class Wide, class Measures>
[[nodiscard]] piecewise_measure<Wide> blend_all(const Measures& measures,
                                                const vector<Wide>& weights, index_t first,
                                                index_t count) {
  if (count == 1) return blend(measures[first], measures[first], Wide(0));
  const index_t half = count / 2;
  const Wide total = weights.segment(first, count).sum();
  const Wide share = total > 0 ? Wide(weights.segment(first, half).sum() / total) : Wide(0);
  return blend(blend_all(measures, weights, first + half, count - half),
               blend_all(measures, weights, first, half), share);
}

}  // namespace detail

/// The law whose quantile function is the weighted mean of those of `measures`. It has the least
/// weighted sum of squared W_2 distances to them. The weights are scaled to total 1.
///
/// For k samples, histograms or quantile tables with n pieces in all, it is an exact
/// `piecewise_measure` in the accumulator type, and takes O(n log k) time. For other laws it holds
/// copies of them, and each of its quantiles evaluates all k. Throws `std::invalid_argument` if
/// there are no measures, or if the weights are not one for each, are negative or not finite, or
/// are all zero.
template <MeasureRange Measures, ContiguousNumbers Weights = detail::braced<>>
[[nodiscard]] auto barycenter(const Measures& measures, const Weights& weights) {
  using M = measure_t<Measures>;
  using Real = scalar_t<M>;
  using Wide = accumulator_t<Real>;
  const auto count = static_cast<index_t>(std::size(measures));
  if (count == 0) detail::reject("barycenter", "measures is empty");
  vector<Wide> shares = detail::to_vector<Wide>(weights);
  detail::check_size("barycenter", "weights", shares.size(), count);
  shares /= detail::check_masses("barycenter", "weights", shares);

  if constexpr (PiecewiseLinearMeasure<M>) {
    return detail::blend_all(measures, shares, 0, count);
  } else {
    std::vector<M> laws;
    laws.reserve(std::size(measures));
    for (index_t i = 0; i < count; ++i) laws.push_back(measures[i]);
    const auto average = [laws, shares](const Real& p) {
      Wide sum = 0;
      for (index_t i = 0; i < shares.size(); ++i) {
        if (shares[i] > 0) sum += shares[i] * detail::closed_quantile(laws[i], p);
      }
      return static_cast<Real>(sum);
    };
    return quantile_function<std::remove_const_t<decltype(average)>, Real>(average);
  }
}

/// The same with equal weights.
template <MeasureRange Measures>
[[nodiscard]] auto barycenter(const Measures& measures) {
  return barycenter(measures, std::vector<double>(std::size(measures), 1.0));
}

}  // namespace monge
