// Groups of pairs as masses on the nodes of a mesh, and the quadratic loss that those give.
#pragma once

#include <monge/core/types.hpp>
#include <monge/loss/polynomial_mesh.hpp>
#include <monge/loss/quadratic_loss.hpp>

namespace monge::detail {

/// Each matrix has a row for each node x_j of the mesh and a column for each group g. For any f
/// that is a product of two basis functions, the sum of f(x_j) X_jg is the group's integral of
/// f(Q_mu(p)). The other matrices do the same for one basis function times a response.
template <class Real>
struct node_masses {
  matrix<Real> covariate;    ///< X.
  matrix<Real> response;     ///< Y, for the response Q_nu.
  matrix<Real> first_blur;   ///< Y', for D Q_nu; see loss/sampling_blur.hpp.
  matrix<Real> second_blur;  ///< Y'', for D^2 Q_nu.
  vector<Real> weights;      ///< The total weight of each group's pairs.
  Real sampling_noise;       ///< The part of the squared distances that sampling alone would give.
  Real roughness;            ///< The part of that which is 2 |D Q_nu|^2.
  Real single_draws;         ///< The weight of the pairs that have a side of one draw.
  /// For each group, the draws of its pairs of samples as histograms with even bins on [0, 1].
  matrix<Real> pooled_covariates;
  matrix<Real> pooled_responses;
};

/// Equation (12) from the masses of all the data. With G the basis at the nodes, T = G theta and
///
///   2 n R_n(theta) = sum of the integrals of (T(Q_mu) - Q_nu)^2 = theta' A theta - 2 b' theta + c.
template <class Real>
[[nodiscard]] quadratic_loss<Real> loss_from_masses(const polynomial_mesh<Real>& mesh,
                                                    const vector<Real>& covariate,
                                                    const vector<Real>& response, const Real& c) {
  const matrix<Real>& g = mesh.design();
  const matrix<Real> a = product(g.transpose(), covariate.asDiagonal() * g);
  const vector<Real> b = g.transpose() * response;
  return {(a + a.transpose()) / 2, b, c};  // A is symmetric but for rounding.
}

}  // namespace monge::detail
