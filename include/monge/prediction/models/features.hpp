// The coordinates in which a linear model sees a unit's covariates.
#pragma once

#include <monge/core/broken_line.hpp>
#include <monge/core/principal_axes.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/chosen.hpp>
#include <monge/prediction/grid.hpp>
#include <monge/prediction/sampled_set.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace monge::detail {

enum class feature_kind : std::uint8_t {
  wasserstein,   ///< Distances between features are W_2 distances between covariates.
  standardized,  ///< Each level is scaled by its spread over the units, so quiet levels count too.
  radial,        ///< The standardised features, and Gaussian bumps over them.
  cdf,           ///< The standardised features, and the main covariate's distribution function.
  ranked,        ///< As `radial`, with each scalar replaced by its rank, so that skew does no harm.
  moments,       ///< Scalars, categories, and of each distribution only the mean and the spread.
};

/// A scalar's rank among the training units, as a broken line that is flat beyond them.
template <class Real>
struct rank_line {
  index_t feature;
  vector<Real> knots;
  vector<Real> ranks;
};

/// Any scalars that have a rank line are replaced by their ranks.
/// z = scale (features - center); then, if there are landmarks, Nystroem's features of the bumps
/// exp(-|z - z'|^2 / 4); then, at each cut, cut_scale (2 / pi) arcsin sqrt(F(cut)) for the main
/// covariate's distribution function F. The arcsine gives the tails as much say as the middle.
template <class Real>
struct feature_map {
  vector<Real> center{};
  vector<Real> scale{};
  matrix<Real> landmarks{};  ///< A row for each.
  matrix<Real> whitening{};  ///< The inverse root of their own bumps, a column for each feature.
  vector<Real> cuts{};       ///< They do not decrease.
  Real cut_scale = 0;
  std::vector<rank_line<Real>> rank_lines{};

  [[nodiscard]] index_t size() const { return center.size() + whitening.cols() + cuts.size(); }

  /// The arguments and the result have a row for each unit.
  [[nodiscard]] matrix<Real> operator()(const matrix<Real>& features,
                                        const matrix<Real>& quantiles) const {
    const matrix<Real> z = (ranked(features).rowwise() - center.transpose()) * scale.asDiagonal();
    matrix<Real> all(z.rows(), size());
    all.leftCols(z.cols()) = z;
    if (whitening.cols() > 0)
      all.middleCols(z.cols(), whitening.cols()) = product(bumps(z), whitening);
    all.rightCols(cuts.size()) = cut_scale * ranks(quantiles);
    return all;
  }

  [[nodiscard]] matrix<Real> ranked(matrix<Real> features) const {
    for (const rank_line<Real>& line : rank_lines) {
      features.col(line.feature) =
          along_line<Real>(line.knots, line.ranks, features.col(line.feature));
    }
    return features;
  }

  /// Where each cut falls along the grid, from 0 to 1. The grid is even in arcsin sqrt(level).
  [[nodiscard]] matrix<Real> ranks(const matrix<Real>& quantiles) const {
    const index_t last = quantiles.cols() - 1;
    matrix<Real> result(quantiles.rows(), cuts.size());
    for (index_t i = 0; i < quantiles.rows(); ++i) {
      for (index_t k = 0, j = 0; k < cuts.size(); ++k) {
        while (j < last && quantiles(i, j + 1) <= cuts[k]) ++j;
        const Real past = cuts[k] - quantiles(i, j);
        const Real part =
            j < last && past > 0 ? Real(past / (quantiles(i, j + 1) - quantiles(i, j))) : Real(0);
        result(i, k) = (Real(j) + part) / Real(last);
      }
    }
    return result;
  }

  [[nodiscard]] matrix<Real> bumps(const matrix<Real>& z) const {
    matrix<Real> squares = -2 * product(landmarks, z.transpose()).transpose();
    squares.colwise() += z.rowwise().squaredNorm();
    squares.rowwise() += landmarks.rowwise().squaredNorm().transpose();
    return (squares.array().max(0) / -4).exp();
  }
};

/// Scales for one covariate's features, which have these standard deviations, under which their
/// variances total 1. A covariate that varies by the rounding of numbers of this `size` alone gets
/// zeros.
template <class Real>
[[nodiscard]] vector<Real> feature_scales(const vector<Real>& spreads, const Real& size,
                                          bool is_distribution, bool standardize) {
  const vector<Real> widths =
      is_distribution ? level_grid<Real>::get().block_weights : vector<Real>::Ones(spreads.size());
  const Real overall = curve_norm(spreads, widths);
  if (!(overall > rounding_of(size))) return vector<Real>::Zero(widths.size());

  // The floor keeps a level that hardly varies from being blown up into noise.
  vector<Real> scales = vector<Real>::Ones(widths.size());
  if (is_distribution && standardize) scales = (spreads.array() / overall + Real(0.1)).inverse();
  return scales.cwiseProduct(widths.cwiseSqrt()) /
         curve_norm<Real>(scales.cwiseProduct(spreads), widths);
}

/// The line through the mid-ranks of a scalar's least value, octiles and greatest value.
template <class Real>
[[nodiscard]] rank_line<Real> make_rank_line(const matrix<Real>& features, index_t feature) {
  vector<Real> sorted = features.col(feature);
  sort_values(as_span(sorted));
  std::vector<Real> knots;
  std::vector<Real> ranks;
  for (index_t k = 0; k <= 8; ++k) {
    const Real& knot = sorted[k * (sorted.size() - 1) / 8];
    if (k > 0 && knot == knots.back()) continue;
    const auto ties = std::equal_range(sorted.begin(), sorted.end(), knot);
    knots.push_back(knot);
    ranks.push_back(Real((ties.first - sorted.begin()) + (ties.second - sorted.begin())) /
                    Real(2 * sorted.size()));
  }
  return {feature, to_vector<Real>(knots), to_vector<Real>(ranks)};
}

/// The ranks, centres and scales of all the units' features, under which each covariate gets its
/// entry of `shares` of a total variance of 1.
template <class Real>
[[nodiscard]] feature_map<Real> scaled_features(const training_set<Real>& data, feature_kind kind,
                                                const vector<Real>& shares) {
  using std::sqrt;
  const index_t count = data.features().cols();
  feature_map<Real> map{.center = vector<Real>(count), .scale = vector<Real>(count)};
  const bool standardize = kind != feature_kind::wasserstein && kind != feature_kind::moments;
  for (index_t k = 0, start = 0; k < shares.size(); start += data.sizes()[k++]) {
    const covariate_info& each = data.covariates()[k];
    vector<Real> spreads(each.size());
    for (index_t j = start; j < start + each.size(); ++j) {
      vector<Real> values = data.features().col(j);
      if (kind == feature_kind::ranked && each.kind == covariate_kind::scalar) {
        const rank_line<Real>& line =
            map.rank_lines.emplace_back(make_rank_line(data.features(), j));
        values = along_line(line.knots, line.ranks, values);
      }
      map.center[j] = mean_row<Real>(values, data.weights())[0];
      spreads[j - start] = curve_norm<Real>(values.array() - map.center[j], data.weights());
    }
    const Real size = map.center.segment(start, each.size()).cwiseAbs().maxCoeff();
    map.scale.segment(start, each.size()) =
        sqrt(shares[k]) * feature_scales(spreads, size, each.is_distribution(), standardize);
  }
  return map;
}

/// Those features, with the sample's cuts or landmarks. The distribution function gets a variance
/// of 1 too. The landmarks are from 32 to 128 units, evenly spaced in the order of their features'
/// sums. Ranks fill their space evenly, and get at least 64.
template <class Real>
[[nodiscard]] feature_map<Real> make_features(const sampled_set<Real>& units, feature_kind kind,
                                              const vector<Real>& shares) {
  using std::sqrt;
  feature_map<Real> map = scaled_features(units.all(), kind, shares);
  const training_set<Real>& data = units.sample();
  if (kind == feature_kind::cdf) {
    map.cuts = pooled_cuts(data, level_grid<Real>::blocks);
    const Real variance = centered(map.ranks(data.before()), data.weights())
                              .rowwise()
                              .squaredNorm()
                              .dot(data.weights());
    map.cut_scale = variance > 1e-12 ? Real(1 / sqrt(variance)) : Real(0);
  }
  if (kind != feature_kind::radial && kind != feature_kind::ranked) return map;

  const matrix<Real> z = map(data.features(), data.before());
  const vector<Real> sums = z.rowwise().sum();
  const index_t least = kind == feature_kind::ranked ? 64 : 32;
  const auto ranks = evenly_chosen(data.size(), std::clamp<index_t>(data.size() / 8, least, 128));
  map.landmarks = chosen_rows(z, chosen_values(sorted_order(as_span(sums)), ranks));
  const spectrum<Real> modes(map.bumps(map.landmarks));
  const vector<Real> factors = (modes.values.array() + Real(1e-6)).rsqrt();
  map.whitening = modes.axes * factors.asDiagonal();
  return map;
}

/// The directions, as columns, that features of the kind `moments` keep. The spread of a
/// distribution is its second L-moment.
template <class Real>
[[nodiscard]] matrix<Real> moment_directions(const training_set<Real>& data) {
  // The features are already scaled by the roots of their blocks' weights.
  const vector<Real> roots = level_grid<Real>::get().block_weights.cwiseSqrt();
  const matrix<Real> two = roots.cwiseInverse().asDiagonal() * l_moment_weights<Real>().leftCols(2);
  matrix<Real> directions = matrix<Real>::Zero(data.features().cols(), data.features().cols());
  index_t row = 0;
  index_t column = 0;
  for (const covariate_info& each : data.covariates()) {
    const matrix<Real> block =
        each.is_distribution() ? two : matrix<Real>::Identity(each.size(), each.size());
    directions.block(row, column, block.rows(), block.cols()) = block;
    row += block.rows();
    column += block.cols();
  }
  return directions.leftCols(column);
}

}  // namespace monge::detail
