// From curves to coefficients: the principal-component basis, and projection on any basis.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/principal_axes.hpp>
#include <monge/core/quadrature.hpp>
#include <monge/core/types.hpp>
#include <monge/functional/bases.hpp>
#include <monge/functional/curve_sample.hpp>

#include <algorithm>
#include <limits>
#include <optional>

namespace monge {

struct principal_basis_options {
  index_t max_components = 50;
  double unexplained = 1e-8;  ///< Components are added until this share of the variance is left.
};

/// The leading principal components of a sample, followed by the part of its mean that they miss.
/// The functions are straight between the points of the sample's grid, and orthonormal under the
/// trapezoidal rule. For n curves at p points the cost is O(n p min(n, p)).
template <RealNumber Real = double>
class principal_basis {
 public:
  using value_type = Real;

  explicit principal_basis(const curve_sample<Real>& sample,
                           const principal_basis_options& options = {})
      : domain_(sample.domain()),
        rule_{sample.grid(), detail::cell_widths(sample.grid(), sample.domain())} {
    detail::check_curve_domain("principal_basis", domain_);
    detail::check_positive("principal_basis", "max_components", options.max_components);
    detail::check_between("principal_basis", "unexplained", options.unexplained, 0, 1);

    // Scaled by the roots of the weights, L^2 becomes ordinary Euclidean space.
    const vector<Real> roots = rule_.weights.cwiseSqrt();
    const bool has_one_grid = sample.blocks().size() == 1;
    const matrix<Real> on_grid = has_one_grid ? matrix<Real>() : sample.evaluate(rule_.nodes);
    const matrix<Real>& curves = has_one_grid ? sample.blocks()[0].values : on_grid;
    const Real size(sample.size());
    vector<Real> mean(roots.size());
    Real unit = (std::numeric_limits<Real>::min)();
    for (index_t j = 0; j < mean.size(); ++j) {
      unit = std::max<Real>(unit, curves.col(j).cwiseAbs().maxCoeff());
      mean[j] = detail::sum(detail::column(curves, j)) / size;
    }
    const auto scaled = [&](index_t first, index_t count) {
      matrix<Real> part = detail::rows_of(curves, first, count);
      for (index_t j = 0; j < mean.size(); ++j) {
        part.col(j) = (part.col(j).array() - mean[j]) * Real(1 / unit) * roots[j];
      }
      return part;
    };
    detail::spectrum<Real> modes =
        detail::principal_axes<Real>(roots.size(), sample.size(), scaled,
                                     Real(1 - options.unexplained), options.max_components)
            .modes;
    // Equal curves vary by the rounding of their mean.
    modes.keep(detail::count_above(
        modes.values, 100 * detail::square(detail::epsilon<Real>()) * size * domain_.width()));
    variances_ = modes.values;
    detail::multiply(variances_, unit * unit / size);

    matrix<Real> directions(roots.size(), 0);
    for (index_t k = 0; k < modes.axes.cols(); ++k)
      detail::append_orthonormal<Real>(directions, modes.axes.col(k));
    mean /= unit;
    detail::append_orthonormal<Real>(directions, mean.cwiseProduct(roots));
    if (directions.cols() == 0) detail::append_orthonormal(directions, roots);  // All curves are 0.
    values_ = detail::transposed(detail::scaled_rows<Real>(roots.cwiseInverse(), directions));
  }

  [[nodiscard]] index_t size() const { return values_.rows(); }
  [[nodiscard]] const interval<Real>& domain() const { return domain_; }
  [[nodiscard]] const quadrature_rule<Real>& quadrature() const { return rule_; }

  /// The sample's variance along each principal component, in decreasing order.
  [[nodiscard]] const vector<Real>& variances() const { return variances_; }

  [[nodiscard]] matrix<Real> evaluate(const vector<Real>& points) const {
    return detail::broken_lines(rule_.nodes, values_, points);
  }

 private:
  interval<Real> domain_;
  quadrature_rule<Real> rule_;
  matrix<Real> values_;
  vector<Real> variances_;
};

/// The coefficients of each curve in `basis`, one curve a row.
///
/// This is least squares at the design points, weighted by the length that each stands for, so a
/// curve in the span of the basis is recovered exactly. Where points are few or leave gaps, least
/// squares would swing wildly between them. So combinations of the basis functions of whose squared
/// norm the points see less than a tenth are taken from the curve's linear interpolant instead.
template <OrthonormalBasis Basis>
[[nodiscard]] matrix<scalar_t<Basis>> basis_coefficients(
    const Basis& basis, const curve_sample<scalar_t<Basis>>& sample) {
  using Real = scalar_t<Basis>;
  const interval<Real> domain = basis.domain();
  const quadrature_rule<Real>& rule = basis.quadrature();
  std::optional<matrix<Real>> projector;
  const auto project = [&](const matrix<Real>& at_nodes) {
    if (!projector) {
      projector =
          detail::scaled_rows(rule.weights, detail::transposed<Real>(basis.evaluate(rule.nodes)));
    }
    return detail::product(at_nodes, *projector);
  };

  const auto fit = [&](const vector<Real>& points, const matrix<Real>& values) {
    const vector<Real> weights = detail::cell_widths(points, domain);
    if (points[0] > domain.upper || points[points.size() - 1] < domain.lower) {
      detail::reject("basis_coefficients", "a curve on [", points[0], ", ",
                     points[points.size() - 1], "] lies outside the basis's domain [", domain.lower,
                     ", ", domain.upper, "]");
    }
    const matrix<Real> design =
        basis.evaluate(points.cwiseMax(domain.lower).cwiseMin(domain.upper));
    const matrix<Real> weighted = detail::scaled_rows(weights, detail::transposed(design));
    detail::spectrum<Real> seen(detail::product(design, weighted));
    seen.keep(detail::count_above(seen.values, Real(0.1)));
    const matrix<Real> inverse =
        detail::scaled_rows<Real>(seen.values.cwiseInverse(), detail::transposed(seen.axes));
    const auto least_squares = [&](const matrix<Real>& curves) {
      return detail::product(detail::product(detail::product(curves, weighted), seen.axes),
                             inverse);
    };
    if (seen.values.size() == basis.size()) return least_squares(values);

    matrix<Real> coefficients = project(detail::broken_lines(points, values, rule.nodes));
    matrix<Real> residuals = values;
    detail::add_scaled(residuals, -1, detail::product(coefficients, design));
    detail::add_scaled(coefficients, 1, least_squares(residuals));
    return coefficients;
  };

  return sample.stack(basis.size(), [&](const auto& block) {
    const auto& [points, values] = block;
    if (std::ranges::equal(detail::as_span(points), detail::as_span(rule.nodes)))
      return project(values);
    if (values.rows() <= points.size()) return fit(points, values);
    // The fit is linear in the values, so for many curves it is found once, as a matrix.
    return detail::product(values,
                           fit(points, matrix<Real>::Identity(points.size(), points.size())));
  });
}

}  // namespace monge
