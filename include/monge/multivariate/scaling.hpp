// The change of units in which a map between clouds is an optimal transport map.
#pragma once

#include <monge/core/types.hpp>

namespace monge {

/// u = (x - center) / scale, coordinate by coordinate, for points in rows.
template <RealNumber Real = double>
struct cloud_scaling {
  vector<Real> center{};
  vector<Real> scale{};

  [[nodiscard]] matrix<Real> to_scaled(matrix<Real> points) const {
    points.rowwise() -= center.transpose();
    return points * scale.cwiseInverse().asDiagonal();
  }

  [[nodiscard]] matrix<Real> from_scaled(const matrix<Real>& points) const {
    matrix<Real> stretched = points * scale.asDiagonal();
    stretched.rowwise() += center.transpose();
    return stretched;
  }
};

}  // namespace monge
