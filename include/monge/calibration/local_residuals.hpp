// How the responses differ from a map near each x.
#pragma once

#include <monge/core/types.hpp>
#include <monge/loss/polynomial_mesh.hpp>

#include <monge/measure/empirical.hpp>

namespace monge::detail {

/// Each vector has an entry for each node of the mesh. With X_g and R_g the masses of group g's
/// covariates and residuals, blurred over the neighbouring nodes:
template <class Real>
struct local_residuals {
  vector<Real> mass;           ///< m = sum of X_g.
  vector<Real> mean;           ///< r = sum of R_g / m.
  vector<Real> variance;       ///< Of r: the sum of ((R_g - r X_g) / m)^2.
  vector<Real> concentration;  ///< The sum of (X_g / m)^2: 1 over the effective number of groups.

  /// `local_covariate` is blurred already, and `residual` is not.
  local_residuals(const polynomial_mesh<Real>& mesh, const matrix<Real>& local_covariate,
                  const matrix<Real>& residual) {
    const matrix<Real> local = mesh.blurred(residual);
    mass = local_covariate.rowwise().sum();
    mass = mass.cwiseMax(Real(1e-12) * mass.sum());  // Where there are no data, r is then 0.
    mean = local.rowwise().sum().cwiseQuotient(mass);
    variance =
        row_squares(local - mean.asDiagonal() * local_covariate).cwiseQuotient(mass.cwiseAbs2());
    concentration = row_squares(local_covariate).cwiseQuotient(mass.cwiseAbs2());
  }

  /// What r^2 has above so many of its variances. One or two groups show too little variance, so
  /// a term that only they make large is added to it.
  [[nodiscard]] vector<Real> excess(double variances) const {
    return (mean.array().square() -
            Real(variances) * (variance.array() + (concentration.array() * mean.array()).square()))
        .max(Real(0));
  }

  [[nodiscard]] static vector<Real> row_squares(const matrix<Real>& values) {
    return values.cwiseAbs2().rowwise().sum();
  }
};

/// A quantile of `values`, each of which has a mass.
template <class Real>
[[nodiscard]] double mass_quantile(const vector<Real>& values, const vector<Real>& masses,
                                   double p) {
  return quantile(empirical_measure<double>(values, masses), p);
}

}  // namespace monge::detail
