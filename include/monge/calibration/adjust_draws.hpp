// From draws of the paper's posterior to draws whose bands cover the true map as often as they say.
#pragma once

#include <monge/calibration/error_model.hpp>
#include <monge/calibration/jackknife.hpp>
#include <monge/core/isotonic.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/mcmc/chains.hpp>

#include <algorithm>
#include <cstdint>

namespace monge::detail {

/// From coefficients to heights theta_0 + ... + theta_k, in each row. The last, always 1, is
/// dropped.
template <class Real>
[[nodiscard]] matrix<Real> heights_of(matrix<Real> coefficients) {
  for (index_t k = 1; k < coefficients.cols(); ++k) coefficients.col(k) += coefficients.col(k - 1);
  return coefficients.leftCols(coefficients.cols() - 1);
}

/// (C7) The coefficients of the non-decreasing heights in [0, 1] that are nearest to these. The
/// heights are the map's control points, so the map moves no more than they do.
template <class Real>
[[nodiscard]] vector<Real> nearest_coefficients(const vector<Real>& heights,
                                                const vector<Real>& precisions) {
  const index_t count = heights.size();
  vector<Real> ends(count + 2);
  ends << 0, isotonic_regression<Real>(heights, precisions).cwiseMax(Real(0)).cwiseMin(Real(1)), 1;
  return ends.tail(count + 1) - ends.head(count + 1);
}

/// (C6) Each draw's heights h become h + t S z + z' systematic, where S holds the jackknife's
/// moves, z and z' are standard normal, and t makes each height's error Student's. Heights that
/// rest on different groups have their variances misjudged independently, so each has its own t.
template <class Real>
[[nodiscard]] matrix<Real> adjust_draws(const matrix<Real>& draws, double rate,
                                        const error_model<Real>& errors, std::uint64_t seed,
                                        const progress_callback& progress) {
  if (draws.cols() == 1) return draws;
  const draw_moments<Real> moments(draws);
  const matrix<Real> moves = heights_of<Real>(
      errors.jackknife(moments, rate, progress)(Eigen::indexing::all, errors.weighted_groups())
          .transpose());
  const auto [systematic, from_samples, from_groups] = errors.errors_of_heights(moments.mean);
  const variance_errors<Real> jackknife(moves);
  const vector<double> freedom = from_groups.cwiseMin(jackknife.freedom);
  const matrix<Real> heights = heights_of(draws);

  // Where two heights cross, the less certain one gives way.
  const vector<Real> own = heights_of<Real>(heights_of(moments.covariance).transpose()).diagonal();
  const vector<Real> variances =
      own.cwiseMax(Real(1e-20)) + jackknife.variances + systematic.cwiseAbs2();
  const vector<Real> precisions = variances.cwiseInverse();

  random_engine rng(seed, max_chains);
  matrix<Real> adjusted(draws.rows(), draws.cols());
  constexpr index_t block = 128;  // So many draws' variates are held at once.
  progress_meter meter(progress, "calibrating", draws.rows());
  for (index_t first = 0; first < draws.rows(); first += block) {
    matrix<Real> z(std::min(block, draws.rows() - first), moves.rows());
    for (Real& each : as_span(z)) each = draw_normal(rng);
    const matrix<Real> sampling = product(z, moves);
    // Another draw's variates are as independent as fresh ones.
    const matrix<Real> scores = product(z.colwise().reverse(), jackknife.pulls);
    for (index_t i = 0; i < z.rows(); ++i) {
      vector<Real> moved = Real(draw_normal(rng)) * systematic;
      for (index_t k = 0; k < moved.size(); ++k) {
        const Real t(student_scale(freedom[k], static_cast<double>(scores(i, k))));
        moved[k] += heights(first + i, k) + t * sampling(i, k);
      }
      adjusted.row(first + i) = nearest_coefficients(moved, precisions);
    }
    meter.advance_or_throw(z.rows());
  }
  return adjusted;
}

}  // namespace monge::detail
