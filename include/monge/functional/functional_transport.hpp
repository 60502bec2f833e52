// Functional optimal transport on curves: fit a map between two samples, and apply it to new
// curves.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/types.hpp>
#include <monge/functional/bases.hpp>
#include <monge/functional/curve_sample.hpp>
#include <monge/functional/projection.hpp>
#include <monge/functional/transport_operator.hpp>

#include <concepts>
#include <string_view>
#include <utility>

namespace monge {

/// The map T f = offset + sum over j, k of linear(k, j) <f, u_j> v_k, for the source basis u and
/// the target basis v. Curves that go in or come out are the rows of a matrix. Moving a curve costs
/// its projection and two matrix products. The members throw std::invalid_argument for a point
/// outside the domain, a curve of the wrong length, a cancelled fit, or a result beyond
/// `max_dense_entries`.
template <OrthonormalBasis SourceBasis, OrthonormalBasis TargetBasis = SourceBasis>
requires std::same_as<scalar_t<SourceBasis>, scalar_t<TargetBasis>>
class functional_transport {
 public:
  using value_type = scalar_t<SourceBasis>;
  using Real = value_type;

  functional_transport(SourceBasis source_basis, TargetBasis target_basis, vector<Real> source_grid,
                       vector<Real> target_grid, transport_operator<Real> fit)
      : source_basis_(std::move(source_basis)),
        target_basis_(std::move(target_basis)),
        source_grid_(std::move(source_grid)),
        target_grid_(std::move(target_grid)),
        fit_(std::move(fit)) {
    detail::check_size(name, "a row of linear", fit_.linear.cols(), source_basis_.size());
    detail::check_size(name, "a column of linear", fit_.linear.rows(), target_basis_.size());
    detail::check_size(name, "offset", fit_.offset.size(), target_basis_.size());
  }

  /// The operator in coordinates, with its penalty, coupling, objective and status.
  [[nodiscard]] const transport_operator<Real>& fit() const { return fit_; }
  [[nodiscard]] solver_status status() const { return fit_.status; }
  [[nodiscard]] const SourceBasis& source_basis() const { return source_basis_; }
  [[nodiscard]] const TargetBasis& target_basis() const { return target_basis_; }
  [[nodiscard]] const vector<Real>& source_grid() const { return source_grid_; }
  [[nodiscard]] const vector<Real>& target_grid() const { return target_grid_; }

  /// The push-forward, from `source_grid()` to `target_grid()`.
  template <class Curves>
  [[nodiscard]] matrix<Real> operator()(const Eigen::MatrixBase<Curves>& curves) const {
    if (curves.rows() == 0) return matrix<Real>(0, target_grid_.size());
    return (*this)(curve_sample<Real>(source_grid_, curves, "curves"), target_grid_);
  }

  /// The push-forward of curves on any design points, at `points` of the target's domain.
  template <DesignPoints Points>
  [[nodiscard]] matrix<Real> operator()(const curve_sample<Real>& curves,
                                        const Points& points) const {
    const vector<Real> at = inside(target_basis_, "points", points);
    detail::check_dense(name, "curves and points", curves.size(), at.size());
    return detail::product(fit_(basis_coefficients(source_basis_, curves)),
                           target_basis_.evaluate(at));
  }

  /// (1 - time) f + time T f on `target_grid()`: the curves part of the way to their images.
  template <class Curves>
  [[nodiscard]] matrix<Real> geodesic(const Eigen::MatrixBase<Curves>& curves, Real time) const {
    return geodesic(curve_sample<Real>(source_grid_, curves, "curves"), target_grid_, time);
  }

  /// The same at `points`, which must lie in both domains.
  template <DesignPoints Points>
  [[nodiscard]] matrix<Real> geodesic(const curve_sample<Real>& curves, const Points& points,
                                      Real time) const {
    detail::check_between(name, "time", time, 0, 1);
    const vector<Real> at = inside(source_basis_, "points", points);
    return (1 - time) * curves.evaluate(at) + time * (*this)(curves, at);
  }

  /// The surface k(t, s) for which T f(t) is the offset plus the integral of k(t, s) f(s) ds, with
  /// a row for each target point t and a column for each source point s.
  template <DesignPoints TargetPoints, DesignPoints SourcePoints>
  [[nodiscard]] matrix<Real> surface(const TargetPoints& target_points,
                                     const SourcePoints& source_points) const {
    const vector<Real> t = inside(target_basis_, "target_points", target_points);
    const vector<Real> s = inside(source_basis_, "source_points", source_points);
    detail::check_dense(name, "target_points and source_points", t.size(), s.size());
    return detail::product(target_basis_.evaluate(t).transpose(),
                           detail::product(fit_.linear, source_basis_.evaluate(s)));
  }

 private:
  static constexpr std::string_view name = "functional_transport";

  /// The points, which may stray from the basis's domain only by rounding.
  template <class Basis, class Points>
  static vector<Real> inside(const Basis& basis, std::string_view argument, const Points& points) {
    vector<Real> copy = detail::to_points<Real>(name, argument, points);
    const interval<Real> domain = basis.domain();
    const Real slack = 1000 * detail::epsilon<Real>() * domain.width();
    for (index_t i = 0; i < copy.size(); ++i) {
      if (copy[i] >= domain.lower - slack && copy[i] <= domain.upper + slack) continue;
      detail::reject(name, argument, "[", i, "] is ", copy[i], ", outside the domain [",
                     domain.lower, ", ", domain.upper, "]");
    }
    return copy;
  }

  SourceBasis source_basis_;
  TargetBasis target_basis_;
  vector<Real> source_grid_;
  vector<Real> target_grid_;
  transport_operator<Real> fit_;
};

/// Fits the map between two samples of curves in the given bases. The samples are not paired, and
/// may differ in size, design points and domain. The cost and the errors are those of
/// `basis_coefficients` and `fit_transport_operator`.
template <RealNumber Real, OrthonormalBasis SourceBasis, OrthonormalBasis TargetBasis>
[[nodiscard]] functional_transport<SourceBasis, TargetBasis> fit_functional_transport(
    const curve_sample<Real>& source, const curve_sample<Real>& target,
    const SourceBasis& source_basis, const TargetBasis& target_basis,
    const functional_options& options = {}) {
  // The first start leaves each curve as it is, with one domain stretched over the other.
  const quadrature_rule<Real>& rule = target_basis.quadrature();
  const vector<Real> stretched = rule.nodes.unaryExpr([&](const Real& t) -> Real {
    return source_basis.domain().from_unit(target_basis.domain().to_unit(t));
  });
  const matrix<Real> identity =
      detail::product(target_basis.evaluate(rule.nodes),
                      rule.weights.asDiagonal() * source_basis.evaluate(stretched).transpose());
  return {source_basis, target_basis, source.grid(), target.grid(),
          fit_transport_operator(basis_coefficients(source_basis, source),
                                 basis_coefficients(target_basis, target), options, identity)};
}

/// The same in each sample's own principal components.
template <RealNumber Real>
[[nodiscard]] functional_transport<principal_basis<Real>> fit_functional_transport(
    const curve_sample<Real>& source, const curve_sample<Real>& target,
    const functional_options& options = {}) {
  return fit_functional_transport(source, target, principal_basis<Real>(source),
                                  principal_basis<Real>(target), options);
}

/// The same for curves that are the rows of two matrices, all at the points of `grid`.
template <DesignPoints Grid, class Source, class Target>
[[nodiscard]] auto fit_functional_transport(const Grid& grid,
                                            const Eigen::MatrixBase<Source>& source,
                                            const Eigen::MatrixBase<Target>& target,
                                            const functional_options& options = {}) {
  using Real = detail::real_for_t<typename Source::Scalar>;
  const curve_sample<Real> source_sample(grid, source, "source");
  return fit_functional_transport(source_sample, curve_sample<Real>(grid, target, "target"),
                                  options);
}

}  // namespace monge
