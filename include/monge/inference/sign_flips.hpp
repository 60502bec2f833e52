// Tests of many hypotheses at once, by flipping the signs of independent groups' scores.
#pragma once

#include <monge/core/bands.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace monge::detail {

/// Each column scaled to length 1. A column of zeros stays as it is.
template <class Real>
[[nodiscard]] matrix<Real> unit_columns(matrix<Real> columns) {
  for (index_t j = 0; j < columns.cols(); ++j) columns.col(j).stableNormalize();
  return columns;
}

/// A pattern of signs in each row, the first all positive. A pattern and its opposite give the same
/// test, so the first group keeps its sign. These are all the patterns if there are at most
/// `resamples`, and otherwise that many at random.
template <class Real>
[[nodiscard]] matrix<Real> sign_patterns(random_engine& rng, index_t groups, index_t resamples) {
  const bool all =
      groups < std::numeric_limits<index_t>::digits && index_t{1} << (groups - 1) <= resamples;
  matrix<Real> signs = matrix<Real>::Ones(all ? index_t{1} << (groups - 1) : resamples, groups);
  for (index_t g = 1; g < groups; ++g) {
    for (index_t r = 1; r < signs.rows(); ++r) {
      signs(r, g) = Real(1 - 2 * (all ? (r >> (g - 1)) & 1 : draw_index(rng, 2)));
    }
  }
  return signs;
}

/// For each column of `scores`, which has a row for each independent group, the p-value of the
/// hypothesis that its scores are centred on zero, adjusted for all the columns together by the
/// single-step maximum of Westfall and Young (1993). The least of them tests that all are. That
/// test is exact if each row is as likely as its negative.
///
/// The columns come in consecutive `families` of the given sizes. Each |t| is measured against the
/// upper decile of its family's largest, so that a family of one counts as much as a whole curve.
template <class Real>
[[nodiscard]] vector<double> sign_flip_p_values(random_engine& rng, const matrix<Real>& scores,
                                                const std::vector<index_t>& families,
                                                index_t resamples) {
  using std::sqrt;
  const Real groups(scores.rows());
  // With z = |sum of s| / sqrt(sum of s^2), Student's t is proportional to z / sqrt(groups - z^2).
  // Closer than `tie`, two statistics differ by rounding, and equal scores would make t infinite.
  const Real tie = sqrt(epsilon<Real>());
  const auto student = [&](const vector<Real>& z) -> vector<Real> {
    return z.array() / (groups * (1 + sqrt(tie)) - z.array().square()).sqrt();
  };
  const matrix<Real> z =
      product(sign_patterns<Real>(rng, scores.rows(), resamples), unit_columns(scores)).cwiseAbs();

  vector<Real> observed = student(z.row(0));
  vector<Real> largest = vector<Real>::Zero(z.rows());
  index_t first = 0;
  for (const index_t size : families) {
    const vector<Real> maxima = student(z.middleCols(first, size).rowwise().maxCoeff());
    const Real decile = std::max<Real>(tie, central_interval(maxima, 0.8).upper);
    observed.segment(first, size) /= decile;
    largest = largest.cwiseMax(maxima / decile);
    first += size;
  }
  return observed.unaryExpr([&](const Real& t) {
    return double((largest.array() >= t * (1 - tie)).count()) / double(largest.size());
  });
}

}  // namespace monge::detail
