// The paper's monotone map as a prediction model, with its posterior draws if it has any.
#pragma once

#include <monge/basis/builtin.hpp>
#include <monge/basis/map_space.hpp>
#include <monge/basis/monotone_map.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/columns.hpp>
#include <monge/prediction/monotone.hpp>
#include <monge/prediction/training_set.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

namespace monge {

/// A fitted model keeps this many posterior draws, evenly thinned, beside the mean of them all.
inline constexpr index_t max_model_draws = 1000;

/// Past either end of its domain, the map and each draw go on with the slope of their own chord
/// over the domain. That keeps them continuous and monotone, and linear in the coefficients.
template <RealNumber Real = double>
struct map_model {
  using value_type = Real;

  monotone_map<builtin_basis<Real>> mean;
  matrix<Real> draws;  ///< Coefficients, a column for each draw.

  [[nodiscard]] vector<Real> transport(const vector<Real>& x) const {
    return values(design(x), detail::as_column(mean.coefficients())).col(0);
  }
  [[nodiscard]] vector<Real> quantiles(const covariate<Real>& x) const {
    return transport(x.quantiles);
  }
  [[nodiscard]] Real leverage(const covariate<Real>& /*x*/) const { return 0; }

  /// The extended basis functions, a column for each of `x`.
  [[nodiscard]] matrix<Real> design(const vector<Real>& x) const {
    const auto& space = mean.space();
    const vector<Real> chord = space.functions(1) - space.functions(0);
    matrix<Real> columns(space.size(), x.size());
    for (index_t j = 0; j < x.size(); ++j) {
      const Real t = space.domain().to_unit(x[j]);
      const Real inside = std::clamp<Real>(t, 0, 1);
      columns.col(j) =
          detail::plus_scaled<vector<Real>>(space.functions(inside), t - inside, chord);
    }
    return columns;
  }

  /// The maps in the data's units: a row for each column of a design, and a column for each column
  /// of coefficients.
  [[nodiscard]] matrix<Real> values(const matrix<Real>& columns,
                                    const matrix<Real>& coefficients) const {
    const interval<Real>& range = mean.space().response_domain();
    matrix<Real> result = detail::product(detail::transposed(columns), coefficients);
    detail::multiply(result, range.width());
    detail::shift(result, range.lower);
    return result;
  }

  /// Points between which the map and its draws are straight to plotting accuracy: about a thousand
  /// over the domain, at least eight between two knots, and a few far beyond each end.
  [[nodiscard]] vector<Real> mesh() const {
    using std::ceil;
    std::vector<Real> ends = mean.space().basis().knots();
    ends.push_back(1);
    std::vector<Real> points{0};
    for (const Real& end : ends) {
      const interval<Real> span{points.back(), end};
      const auto steps = std::max<index_t>(8, static_cast<index_t>(ceil(1024 * span.width())));
      for (index_t k = 1; k <= steps; ++k) points.push_back(span.from_unit(Real(k) / Real(steps)));
    }
    for (int power = -8; power <= 12; ++power) {
      points.insert(points.begin(), Real(-std::ldexp(1.0, power)));
      points.push_back(1 + Real(std::ldexp(1.0, power)));
    }
    for (Real& t : points) t = mean.space().domain().from_unit(t);
    points.erase(std::unique(points.begin(), points.end(), std::greater_equal<>()), points.end());
    return detail::to_vector<Real>(points);
  }

  /// The mean map through those points, which is much quicker to apply.
  [[nodiscard]] piecewise_map<Real> table() const {
    const vector<Real> points = mesh();
    return {points, detail::running_maximum(transport(points))};
  }
};

}  // namespace monge
