// Whether the data determine every coefficient of a least-squares fit.
#pragma once

#include <monge/core/types.hpp>
#include <monge/prediction/covariates.hpp>
#include <monge/prediction/grid.hpp>
#include <monge/prediction/training_set.hpp>

#include <cmath>
#include <optional>
#include <string>

namespace monge::detail {

/// The coefficients of global Frechet regression at each level, with the intercept.
[[nodiscard]] inline index_t term_count(const std::vector<covariate_info>& covariates) {
  index_t terms = 1;
  for (const covariate_info& each : covariates) {
    terms +=
        each.is_distribution() ? 2 : each.size() - (each.kind == covariate_kind::category ? 1 : 0);
  }
  return terms;
}

/// Names the first scalar or category that is constant, or that follows linearly from those before
/// it although there are units enough to tell them apart. `others` has a row for each unit, and the
/// features of all the covariates but the main one.
template <class Real>
[[nodiscard]] std::optional<std::string> idle_covariate(
    const std::vector<covariate_info>& covariates, const matrix<Real>& others) {
  const bool has_room = term_count(covariates) < others.rows();
  // Gram and Schmidt's process, which keeps what is new in each column.
  matrix<Real> basis =
      centered<Real>(others, vector<Real>::Constant(others.rows(), 1 / Real(others.rows())));
  index_t kept = 0;
  index_t start = 0;
  for (std::size_t k = has_main(covariates) ? 1 : 0; k < covariates.size();
       start += covariates[k++].size()) {
    const covariate_info& each = covariates[k];
    if (each.is_distribution()) continue;
    const index_t first = each.kind == covariate_kind::category && each.size() > 1 ? 1 : 0;
    for (index_t j = start + first; j < start + each.size(); ++j) {
      vector<Real> column = basis.col(j) / magnitude(vector<Real>(others.col(j)));
      if (!(column.cwiseAbs().maxCoeff() > rounding_of(Real(1))))
        return each.label(k) + " is constant";
      if (!has_room) continue;
      column.normalize();
      column -= basis.leftCols(kept) * (basis.leftCols(kept).transpose() * column);
      if (!(column.norm() > 1e-5))
        return each.label(k) + " is collinear with the covariates before it";
      basis.col(kept++) = column.normalized();
    }
  }
  return {};
}

/// Says that, or that there are too many terms to leave out one of `groups`.
template <class Real>
[[nodiscard]] std::optional<std::string> least_squares_fault(const training_set<Real>& data,
                                                             index_t groups) {
  const index_t terms = term_count(data.covariates());
  if (terms < groups) return idle_covariate(data.covariates(), data.other_features());
  return "there are " + std::to_string(terms) + " terms for " + std::to_string(groups) +
         " units or groups";
}

}  // namespace monge::detail
