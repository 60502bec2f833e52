// The coordinates in which the linear models and the trees see a unit's response.
#pragma once

#include <monge/core/principal_axes.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/grid.hpp>
#include <monge/prediction/training_set.hpp>

#include <algorithm>

namespace monge::detail {

/// curves + slope main, where the slope is 0 if there is no main distribution.
template <class Curves>
[[nodiscard]] Curves plus_multiple(Curves curves, const typename Curves::Scalar& slope,
                                   const Curves& main) {
  if (slope != 0) curves += slope * main;
  return curves;
}

/// The least-squares slope of the responses' quantiles on the main covariate's, over all levels.
template <class Real>
[[nodiscard]] Real pooled_slope(const training_set<Real>& data) {
  if (!data.has_main()) return 0;
  const vector<Real>& levels = level_grid<Real>::get().weights;
  const Real unit = magnitude(data.before());
  const matrix<Real> x = centered(data.before(), data.weights()) / unit;
  const auto covariance = [&](const matrix<Real>& y) -> Real {
    return data.weights().dot(matrix<Real>(x.cwiseProduct(y)) * levels);
  };
  const Real variance = covariance(x);
  if (!(variance > square(rounding_of(Real(1))))) return 0;
  return covariance(centered(data.after(), data.weights())) / unit / variance;
}

/// a' W b.
template <class Real>
[[nodiscard]] matrix<Real> weighted_moment(const matrix<Real>& a, const vector<Real>& weights,
                                           const matrix<Real>& b) {
  return product(a.transpose() * weights.asDiagonal(), b);
}

/// A linear map from curves to their block means, scaled so that the length of a row is
/// proportional to its W_2 norm, and the entries of the `typical` curves are at most 1.
template <class Real>
class scaled_blocks {
 public:
  explicit scaled_blocks(const matrix<Real>& typical) { unit_ = magnitude((*this)(typical)); }

  [[nodiscard]] matrix<Real> operator()(const matrix<Real>& curves) const {
    const vector<Real> roots = level_grid<Real>::get().block_weights.cwiseSqrt();
    return block_means(curves) * roots.asDiagonal() / unit_;
  }

 private:
  Real unit_ = 1;
};

/// The fewest principal components that hold `share` of the variance of some centred curves, but at
/// most `most`. Such curves are about their scores times the loadings.
template <class Real>
struct response_components {
  response_components(const matrix<Real>& deviations, const vector<Real>& weights,
                      const Real& share, index_t most = level_grid<Real>::blocks)
      : to_blocks(deviations) {
    const matrix<Real> blocks = to_blocks(deviations);
    spectrum<Real> modes(weighted_moment(blocks, weights, blocks));
    modes.keep(std::min(most, components_for<Real>(modes.values, share * modes.values.sum())));
    variances = modes.values;
    axes = modes.axes * vector<Real>(variances.array().rsqrt()).asDiagonal();
    loadings = weighted_moment(product(blocks, axes), weights, deviations);
  }

  /// Each has variance 1.
  [[nodiscard]] matrix<Real> scores(const matrix<Real>& deviations) const {
    return product(to_blocks(deviations), axes);
  }

  [[nodiscard]] matrix<Real> projected(const matrix<Real>& deviations) const {
    return product(scores(deviations), loadings);
  }

  scaled_blocks<Real> to_blocks;
  vector<Real> variances;  ///< Up to a common factor.
  matrix<Real> axes;
  matrix<Real> loadings;
};

}  // namespace monge::detail
