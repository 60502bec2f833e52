// The errors of a map between clouds that its coefficients cannot show.
#pragma once

#include <monge/core/points.hpp>
#include <monge/core/types.hpp>

namespace monge {

/// Where the true map is not in the family, or there are no data. In scaled coordinates.
template <RealNumber Real = double>
struct local_errors {
  matrix<Real> landmarks{};  ///< The centres of cells of the covariates, as rows.
  vector<Real> radii{};      ///< From each to the furthest covariate of its cell.
  matrix<Real> misfits{};    ///< The squared bias there, of each coordinate of T.

  /// The variance to add to each coordinate of T at each row of `points`: a mean of the nearest
  /// misfits, and the square of a quarter of the distance to the nearest cell.
  [[nodiscard]] matrix<Real> operator()(const matrix<Real>& points) const {
    matrix<Real> variances = matrix<Real>::Zero(points.rows(), points.cols());
    vector<Real> squares(landmarks.rows());
    for (index_t i = 0; i < points.rows() && squares.size() > 0; ++i) {
      detail::squared_distances(points, i, landmarks, 0, detail::as_span(squares));
      squares.array() += Real(1e-12);
      const vector<Real> nearness = (squares.minCoeff() / squares.array()).square().square();
      const Real beyond = std::max<Real>(0, (squares.cwiseSqrt() - radii).minCoeff());
      variances.row(i) = (misfits.transpose() * nearness / nearness.sum()).array() +
                         detail::square<Real>(beyond / 4);
    }
    return variances;
  }
};

}  // namespace monge
