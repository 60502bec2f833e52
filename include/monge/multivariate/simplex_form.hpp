// The loss between clouds as a loss on the simplex, which the samplers and least squares take.
#pragma once

#include <monge/core/points.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/quadratic_loss.hpp>

#include <vector>

namespace monge::detail {

/// The intercept c is free, so it is solved for: c = (b_c - A_c beta) / total weight. The rest is
/// beta = reach theta, where a last theta, the slack, moves nothing and takes up what is left of 1.
/// So the coefficients are `lift` theta + `offset`.
template <class Real>
struct simplex_form {
  matrix<Real> lift;
  vector<Real> offset;
  quadratic_loss<Real> loss;

  [[nodiscard]] static simplex_form of(const quadratic_loss<Real>& whole, index_t dimension,
                                       const Real& reach) {
    const index_t rising = whole.size() - dimension;
    const Real& total = whole.gram()(rising, rising);
    matrix<Real> lift = matrix<Real>::Zero(whole.size(), rising + 1);
    lift.topLeftCorner(rising, rising).diagonal().setConstant(reach);
    lift.bottomLeftCorner(dimension, rising) =
        -reach / total * whole.gram().bottomLeftCorner(dimension, rising);
    vector<Real> offset = vector<Real>::Zero(whole.size());
    offset.tail(dimension) = whole.linear().tail(dimension) / total;
    const matrix<Real> gram = product(lift.transpose(), product(whole.gram(), lift));
    return {lift, offset, {(gram + gram.transpose()) / 2, lift.transpose() * whole.linear()}};
  }

  /// The form in which only these thetas may be positive.
  [[nodiscard]] simplex_form with_only(const std::vector<index_t>& kept) const {
    const auto columns = [&](const matrix<Real>& all) -> matrix<Real> {
      return take_rows(matrix<Real>(all.transpose()), kept).transpose();
    };
    return {columns(lift),
            offset,
            {columns(take_rows(loss.gram(), kept)), take_rows(loss.linear(), kept)}};
  }

  /// The covariance of the coefficients, from that of theta and the variance of c given theta.
  [[nodiscard]] matrix<Real> covariance(const matrix<Real>& of_theta, index_t dimension,
                                        const Real& of_intercept) const {
    matrix<Real> whole = product(lift, product(of_theta, lift.transpose()));
    whole.diagonal().tail(dimension).array() += of_intercept;
    return whole;
  }

  [[nodiscard]] vector<Real> coefficients(const vector<Real>& theta) const {
    return lift * theta + offset;
  }
};

}  // namespace monge::detail
