// A monotone map as a prediction model: the response is the covariate pushed through it.
#pragma once

#include <monge/basis/builtin.hpp>
#include <monge/basis/monotone_map.hpp>
#include <monge/core/broken_line.hpp>
#include <monge/core/check.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/chosen.hpp>
#include <monge/prediction/covariates.hpp>
#include <monge/prediction/grid.hpp>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <vector>

namespace monge {
namespace detail {

/// A fitted model keeps this many posterior draws, evenly thinned, beside the mean of them all.
inline constexpr index_t max_model_draws = 1000;

/// Points of [0, 1] between which a basis's functions are straight to plotting accuracy: about
/// `resolution` in all, and at least eight between two of its knots.
template <class Real>
[[nodiscard]] vector<Real> unit_mesh(std::vector<Real> knots, int resolution = 1024) {
  knots.push_back(1);
  std::vector<Real> points{0};
  for (const Real& knot : knots) {
    const interval<Real> span{points.back(), knot};
    const int steps = std::max(8, static_cast<int>(std::ceil(resolution * double(span.width()))));
    for (int k = 1; k <= steps; ++k) points.push_back(span.from_unit(Real(k) / Real(steps)));
  }
  vector<Real> mesh =
      to_vector<Real>(chosen_values(points, evenly_chosen(std::ssize(points), max_degree)));
  mesh[0] = 0;
  mesh[mesh.size() - 1] = 1;
  return mesh;
}

}  // namespace detail

/// A map as the model of a `fitted_model`. Past either end of its domain it follows its chord.
template <RealNumber Real = double>
struct map_model {
  monotone_map<builtin_basis<Real>> mean;
  matrix<Real> draws{};  ///< A posterior's coefficients, a row for each draw. There may be none.
  vector<Real> knots{};  ///< Values of the covariate at which the leverage is known, if any.
  vector<Real> knot_leverage{};

  /// The mean map at each of `x`. A run of equal points, as a sample's quantiles have, costs one
  /// evaluation of the basis.
  [[nodiscard]] vector<Real> operator()(vector<Real> x) const {
    if (mean.space().basis().degree() == 1) return mean.extended(x);
    std::vector<Real> distinct;
    std::unique_copy(x.begin(), x.end(), std::back_inserter(distinct));
    const vector<Real> images = mean.extended(distinct);
    for (index_t j = 0, k = -1; j < x.size(); ++j) {
      if (k < 0 || x[j] != distinct[k]) ++k;
      x[j] = images[k];
    }
    return x;
  }
  [[nodiscard]] vector<Real> quantiles(const covariate<Real>& x) const {
    return (*this)(x.quantiles);
  }

  /// The mean of the knots' leverage over the covariate.
  [[nodiscard]] Real leverage(const covariate<Real>& x) const {
    if (knots.size() == 0) return 0;
    return detail::along_line<Real>(knots, knot_leverage, x.features.head(level_grid<Real>::blocks))
        .dot(level_grid<Real>::get().block_weights);
  }

  [[nodiscard]] detail::curve_estimate<Real> at(const covariate<Real>& x) const {
    return {quantiles(x), leverage(x)};
  }

  /// Each draw (the rows) at each row of a `detail::extended_design` (the columns).
  [[nodiscard]] matrix<Real> draws_at(const matrix<Real>& design) const {
    const interval<Real>& range = mean.space().response_domain();
    return range.lower + range.width() * detail::product(draws, design.transpose()).array();
  }

  /// Points of the domain between which the map and its draws are all but straight.
  [[nodiscard]] vector<Real> mesh() const {
    const interval<Real>& domain = mean.space().domain();
    vector<Real> points =
        domain.lower + domain.width() * detail::unit_mesh(mean.space().basis().knots()).array();
    return points.head(std::unique(points.begin(), points.end()) - points.begin());
  }

  /// The mean map as a broken line, which is much quicker to apply.
  [[nodiscard]] map_model table() const {
    if (mean.space().basis().degree() == 1) return {mean};
    const vector<Real> points = mesh();
    return {broken_line_map(points, detail::running_maximum(mean.extended(points)))};
  }

  [[nodiscard]] bool needs_main() const { return true; }

  /// Throws std::invalid_argument unless the parts fit together.
  void check(index_t /*features*/) const {
    using std::abs;
    detail::check_leverage("knot_leverage", knot_leverage, knots.size());
    if (knots.size() > 0) (void)broken_line<Real>(knots, knot_leverage, {});
    if (draws.size() > 0) detail::check_shape("draws", draws, draws.rows(), mean.space().size());
    for (index_t k = 0; k < draws.rows(); ++k) {
      if (draws.row(k).minCoeff() < 0 || abs(draws.row(k).sum() - 1) > 1e-5) {
        detail::reject("fitted_model", "draws[", k, "] must be non-negative and total 1");
      }
    }
  }
};

}  // namespace monge
