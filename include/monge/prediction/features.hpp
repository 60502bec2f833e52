// The coordinates in which a linear model sees a unit's covariates.
#pragma once

#include <monge/core/principal_axes.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/chosen.hpp>
#include <monge/prediction/grid.hpp>
#include <monge/prediction/training_set.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace monge {

enum class feature_kind : std::uint8_t {
  wasserstein,   ///< Distances between features are W_2 distances between covariates.
  standardized,  ///< Each level is scaled by its spread over the units, so quiet levels count too.
  kernel,        ///< The standardised features, and Gaussian bumps over them.
  cdf,           ///< The standardised features, and the main covariate's distribution function.
};

/// z = scale (features - center); then, if there are landmarks, Nystroem's features of the kernel
/// exp(-|z - z'|^2 / 4); then, at each cut, cut_scale (2 / pi) arcsin sqrt(F(cut)) for the main
/// covariate's distribution function F. The arcsine gives the tails as much say as the middle.
template <RealNumber Real = double>
struct feature_map {
  vector<Real> center{};
  vector<Real> scale{};
  matrix<Real> landmarks{};  ///< A column for each.
  matrix<Real> whitening{};  ///< Their kernel matrix's inverse root, a column for each feature.
  vector<Real> cuts{};       ///< They do not decrease.
  Real cut_scale = 0;

  [[nodiscard]] index_t size() const { return center.size() + whitening.cols() + cuts.size(); }

  /// Each argument has a column for each unit.
  [[nodiscard]] matrix<Real> operator()(const matrix<Real>& features,
                                        const matrix<Real>& quantiles) const {
    const matrix<Real> z = detail::scaled_rows(scale, detail::columns_less(features, center));
    matrix<Real> all(size(), z.cols());
    all.topRows(z.rows()) = z;
    if (whitening.cols() > 0) {
      all.middleRows(z.rows(), whitening.cols()) = detail::inner_products(whitening, kernel(z));
    }
    all.bottomRows(cuts.size()) = cut_scale * ranks(quantiles);
    return all;
  }

  /// Where each cut falls along the grid, from 0 to 1. The grid is even in arcsin sqrt(level).
  [[nodiscard]] matrix<Real> ranks(const matrix<Real>& quantiles) const {
    const index_t last = quantiles.rows() - 1;
    matrix<Real> result(cuts.size(), quantiles.cols());
    for (index_t i = 0; i < quantiles.cols(); ++i) {
      index_t j = 0;
      for (index_t k = 0; k < cuts.size(); ++k) {
        while (j < last && quantiles(j + 1, i) <= cuts[k]) ++j;
        const Real past = cuts[k] - quantiles(j, i);
        const Real part =
            j < last && past > 0 ? Real(past / (quantiles(j + 1, i) - quantiles(j, i))) : Real(0);
        result(k, i) = (Real(j) + part) / Real(last);
      }
    }
    return result;
  }

  [[nodiscard]] matrix<Real> kernel(const matrix<Real>& z) const {
    matrix<Real> distances(landmarks.cols(), z.cols());
    for (index_t i = 0; i < z.cols(); ++i) {
      for (index_t k = 0; k < landmarks.cols(); ++k) {
        distances(k, i) = (landmarks.col(k) - z.col(i)).squaredNorm();
      }
    }
    return (distances.array() / -4).exp();
  }
};

namespace detail {

/// Scales for one covariate's centred rows, under which their variances total 1. A covariate that
/// varies by rounding alone gets zeros.
template <class Real>
[[nodiscard]] vector<Real> feature_scales(const matrix<Real>& centered, const Real& size,
                                          const vector<Real>& weights, bool standardize) {
  using std::sqrt;
  const index_t rows = centered.rows();
  const vector<Real> widths =
      rows == 1 ? filled<Real>(1, 1) : level_grid<Real>::get().block_weights;
  vector<Real> spreads(rows);
  for (index_t j = 0; j < rows; ++j) spreads[j] = curve_norm(row_of(centered, j), weights);
  const Real overall = curve_norm(spreads, widths);
  if (!(overall > 64 * epsilon<Real>() * size)) return detail::filled<Real>(rows, 0);

  // The floor keeps a level that hardly varies from being blown up into noise.
  vector<Real> scales = filled<Real>(rows, 1);
  for (index_t j = 0; standardize && j < rows; ++j) scales[j] /= spreads[j] / overall + Real(0.1);
  const Real total = curve_norm<Real>(scales.cwiseProduct(spreads), widths);
  for (index_t j = 0; j < rows; ++j) scales[j] *= sqrt(widths[j]) / total;
  return scales;
}

}  // namespace detail

/// Every covariate, distribution or number, gets an equal share of a total variance of 1, and the
/// distribution function as much again. The landmarks are from 32 to 128 units, evenly spaced in
/// the order of their features' sums.
template <RealNumber Real>
[[nodiscard]] feature_map<Real> make_features(const training_set<Real>& data, feature_kind kind) {
  using std::sqrt;
  const index_t rows = data.features().rows();
  feature_map<Real> map{.center = detail::mean_column(data.features(), data.weights()),
                        .scale = vector<Real>(rows)};
  index_t start = 0;
  for (const index_t size : data.sizes()) {
    const vector<Real> center = map.center.segment(start, size);
    map.scale.segment(start, size) = detail::feature_scales<Real>(
        detail::columns_less(detail::rows_of(data.features(), start, size), center),
        center.cwiseAbs().maxCoeff(), data.weights(), kind != feature_kind::wasserstein);
    start += size;
  }
  map.scale /= sqrt(Real(data.sizes().size()));
  if (kind == feature_kind::cdf) {
    map.cuts = data.pooled_cuts(level_grid<Real>::blocks);
    const matrix<Real> ranks = detail::centered(map.ranks(data.before()), data.weights());
    const Real variance = detail::dot(ranks, detail::scaled_columns(ranks, data.weights()));
    map.cut_scale = variance > 1e-12 ? Real(1 / sqrt(variance)) : Real(0);
  }
  if (kind != feature_kind::kernel) return map;

  const matrix<Real> z = map(data.features(), data.before());
  const vector<Real> sums = detail::column_dots(z, detail::filled<Real>(z.rows(), 1));
  const std::vector<index_t> order = sorted_order(detail::as_span(sums));
  const auto chosen =
      detail::evenly_chosen(data.size(), std::clamp<index_t>(data.size() / 8, 32, 128));
  map.landmarks.resize(rows, std::ssize(chosen));
  for (index_t k = 0; k < map.landmarks.cols(); ++k) map.landmarks.col(k) = z.col(order[chosen[k]]);
  const detail::spectrum<Real> modes(map.kernel(map.landmarks));
  vector<Real> factors = modes.values;
  for (Real& factor : factors) factor = 1 / sqrt(factor + Real(1e-6));
  map.whitening = detail::scaled_columns(modes.axes, factors);
  return map;
}

}  // namespace monge
