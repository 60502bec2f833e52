// From curves to coefficients: the principal-component basis, and projection on any basis.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/principal_axes.hpp>
#include <monge/core/quadrature.hpp>
#include <monge/core/types.hpp>
#include <monge/functional/bases.hpp>
#include <monge/functional/curve_sample.hpp>

#include <Eigen/QR>

#include <algorithm>
#include <limits>

namespace monge {

struct principal_basis_options {
  index_t max_components = 50;
  double unexplained = 1e-8;  ///< Components are added until this share of the variance is left.
};

/// The leading principal components of a sample, followed by the part of its mean that they miss.
/// The functions are straight between the points of the sample's grid, and orthonormal under the
/// trapezoidal rule. For n curves at p points the cost is O(n p min(n, p)). Throws
/// std::invalid_argument if the grid has only one point, or an option is out of range.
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
    const vector<Real> mean = curves.colwise().mean();
    const Real unit =
        std::max<Real>(curves.cwiseAbs().maxCoeff(), (std::numeric_limits<Real>::min)());
    const auto scaled = [&](index_t first, index_t count) -> matrix<Real> {
      return (curves.middleRows(first, count).rowwise() - mean.transpose()) * Real(1 / unit) *
             roots.asDiagonal();
    };
    detail::spectrum<Real> modes =
        detail::principal_axes<Real>(roots.size(), sample.size(), scaled,
                                     Real(1 - options.unexplained), options.max_components)
            .modes;
    // Equal curves vary by the rounding of their mean.
    const Real noise = 100 * detail::square(detail::epsilon<Real>()) * size * domain_.width();
    modes.keep((modes.values.array() > noise).count());
    variances_ = modes.values * (unit * unit / size);

    // The diagonal of R ends with the length of the part of the mean that the components miss.
    index_t count = modes.axes.cols();
    matrix<Real> spanning(roots.size(), count + 1);
    spanning.leftCols(count) = modes.axes;
    spanning.col(count) = (mean / unit).cwiseProduct(roots);
    if (count == 0 && mean.isZero(0)) spanning = roots;
    const Eigen::HouseholderQR<matrix<Real>> qr(spanning);
    const vector<Real> lengths = qr.matrixQR().diagonal();
    const Real rounding = 100 * detail::epsilon<Real>() * spanning.col(count).norm();
    if (count < lengths.size() && lengths.cwiseAbs()[count] > rounding) ++count;
    const matrix<Real> directions = qr.householderQ() * matrix<Real>::Identity(roots.size(), count);
    values_ = lengths.head(count).cwiseSign().asDiagonal() * directions.transpose() *
              roots.cwiseInverse().asDiagonal();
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
/// norm the points see less than a tenth are taken from the curve's linear interpolant instead. For
/// K functions, each set of p design points costs O(K^2 (p + K)), and each curve on it O(K (p +
/// K)). Throws std::invalid_argument for a curve that lies wholly outside the domain of the basis.
template <OrthonormalBasis Basis>
[[nodiscard]] matrix<scalar_t<Basis>> basis_coefficients(
    const Basis& basis, const curve_sample<scalar_t<Basis>>& sample) {
  using Real = scalar_t<Basis>;
  const interval<Real> domain = basis.domain();
  const quadrature_rule<Real>& rule = basis.quadrature();
  const matrix<Real> projector = rule.weights.asDiagonal() * basis.evaluate(rule.nodes).transpose();

  const auto fit = [&](const vector<Real>& points, const matrix<Real>& values) {
    const vector<Real> weights = detail::cell_widths(points, domain);
    if (points[0] > domain.upper || points[points.size() - 1] < domain.lower) {
      detail::reject("basis_coefficients", "a curve on [", points[0], ", ",
                     points[points.size() - 1], "] lies outside the basis's domain [", domain.lower,
                     ", ", domain.upper, "]");
    }
    const matrix<Real> design =
        basis.evaluate(points.cwiseMax(domain.lower).cwiseMin(domain.upper));
    const matrix<Real> weighted = weights.asDiagonal() * design.transpose();
    detail::spectrum<Real> seen(detail::product(design, weighted));
    seen.keep((seen.values.array() > Real(0.1)).count());
    const matrix<Real> inverse = seen.values.cwiseInverse().asDiagonal() * seen.axes.transpose();
    const auto least_squares = [&](const matrix<Real>& curves) {
      return detail::product(detail::product(detail::product(curves, weighted), seen.axes),
                             inverse);
    };
    if (seen.values.size() == basis.size()) return least_squares(values);

    const matrix<Real> interpolated =
        detail::product(detail::broken_lines(points, values, rule.nodes), projector);
    return matrix<Real>(interpolated +
                        least_squares(values - detail::product(interpolated, design)));
  };

  return sample.stack(basis.size(), [&](const auto& block) {
    const auto& [points, values] = block;
    if (points.size() == rule.nodes.size() && points == rule.nodes) {
      return detail::product(values, projector);
    }
    if (values.rows() <= points.size()) return fit(points, values);
    // The fit is linear in the values, so for many curves it is found once, as a matrix.
    return detail::product(values,
                           fit(points, matrix<Real>::Identity(points.size(), points.size())));
  });
}

}  // namespace monge
