// The loss between clouds as a loss on the simplex, which the samplers and least squares take.
#pragma once

#include <monge/core/types.hpp>
#include <monge/loss/quadratic_loss.hpp>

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

  [[nodiscard]] vector<Real> coefficients(const vector<Real>& theta) const {
    return lift * theta + offset;
  }
};

}  // namespace monge::detail
