// Principal components of distributions, in the tangent space at their barycentre. On the line that
// space is isometric to quantile functions less the barycentre's (Chen, Lin and Mueller, 2023).
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/principal_axes.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/piecewise.hpp>
#include <monge/prediction/grid.hpp>

#include <optional>
#include <utility>

namespace monge {

struct principal_component_options {
  double share = 0.95;                  ///< Keep the fewest that hold this share of the variance,
  std::optional<index_t> components{};  ///< or else this many, as far as the data have them.
};

/// Curves are on `level_grid`. Each component has unit norm and a mean that is not negative.
template <RealNumber Real = double>
struct principal_components {
  vector<Real> center;      ///< The barycentre's quantile function.
  matrix<Real> components;  ///< A row for each.
  vector<Real> variances;   ///< The mean squared score of each.
  Real total_variance;      ///< The mean squared W_2 distance from the barycentre.
  matrix<Real> scores;      ///< A row for each distribution that was given.

  /// The scores of any law.
  template <Measure M>
  [[nodiscard]] vector<Real> project(const M& m) const {
    const vector<Real> tangent = detail::grid_curve<Real>(m, "m") - center;
    return components * vector<Real>(tangent.cwiseProduct(level_grid<Real>::get().weights));
  }

  /// The law nearest to the barycentre moved by `amounts` of the components. Throws
  /// std::invalid_argument unless there is one for each.
  template <ContiguousNumbers Amounts>
  [[nodiscard]] piecewise_measure<Real> reconstruct(const Amounts& amounts) const {
    detail::check_size("reconstruct", "amounts", std::size(amounts), components.rows());
    return grid_measure(detail::nearest_quantiles<Real>(
        center + components.transpose() * detail::to_vector<Real>(amounts),
        detail::whole_line<Real>()));
  }
};

/// The components of the laws' quantile functions about their barycentre, so that variances are
/// squared W_2 distances. Time is linear in the laws, and memory 4 kB for each. Throws
/// std::invalid_argument if there are none, a quantile is not finite, or an option is out of range.
template <MeasureRange Measures, class Real = model_scalar_t<Measures>>
[[nodiscard]] principal_components<Real> wasserstein_principal_components(
    const Measures& measures, const principal_component_options& options = {}) {
  constexpr std::string_view function = "wasserstein_principal_components";
  const auto count = static_cast<index_t>(std::size(measures));
  if (count == 0) detail::reject(function, "measures is empty");
  detail::check_between(function, "share", options.share, 0, 1);
  if (options.components) detail::check_non_negative(function, "components", *options.components);

  const vector<Real> roots = level_grid<Real>::get().weights.cwiseSqrt();
  matrix<Real> curves = detail::grid_curves<Real>(measures, "measures");
  const vector<Real> center =
      detail::mean_row<Real>(curves, vector<Real>::Constant(count, 1 / Real(count)));
  const Real unit = detail::magnitude(curves);
  // Scaled by the roots of the weights, the tangent space becomes Euclidean.
  curves = (curves.rowwise() - center.transpose()) * vector<Real>(roots / unit).asDiagonal();

  auto [modes, total] = detail::principal_axes<Real>(
      curves.cols(), count,
      [&](index_t first, index_t size) -> matrix<Real> { return curves.middleRows(first, size); },
      Real(options.components ? 1 : options.share), options.components.value_or(count));
  for (index_t k = 0; k < modes.axes.cols(); ++k) {
    if (modes.axes.col(k).dot(roots) < 0) modes.axes.col(k) *= -1;
  }
  const Real to_variance = unit / Real(count) * unit;
  return {center, modes.axes.transpose() * roots.cwiseInverse().asDiagonal(),
          to_variance * modes.values, to_variance * total,
          unit * detail::product(curves, modes.axes)};
}

}  // namespace monge
