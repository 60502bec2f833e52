// The posterior of a map between clouds, in the data's units.
#pragma once

#include <monge/basis/builtin.hpp>
#include <monge/core/check.hpp>
#include <monge/core/points.hpp>
#include <monge/core/student.hpp>
#include <monge/core/types.hpp>
#include <monge/multivariate/limits.hpp>
#include <monge/multivariate/local_errors.hpp>
#include <monge/multivariate/ridge_space.hpp>
#include <monge/regression/posterior.hpp>

#include <algorithm>
#include <stdexcept>
#include <utility>
#include <vector>

namespace monge {

/// T at some points, and each coordinate's pointwise band. Points are rows.
template <RealNumber Real = double>
struct cloud_bands {
  matrix<Real> mean;
  matrix<Real> lower;
  matrix<Real> upper;
};

/// All that a `cloud_posterior` holds. The coefficients are those of `space`.
template <MonotoneBasis Basis>
struct cloud_posterior_parts {
  using wide_type = accumulator_t<scalar_t<Basis>>;

  ridge_space<Basis> space;
  vector<wide_type> mean{};
  matrix<wide_type> covariance{};
  double freedom = 1e6;             ///< Of the bands' Student law.
  local_errors<wide_type> local{};  ///< Empty unless calibrated.
  matrix<wide_type> draws{};        ///< As rows: at most 500, evenly taken from the chains.
  matrix<wide_type> limits{};  ///< The floors and ceilings at which responses pile up, as two rows.
  double shrinkage = 0;   ///< The share of the map's spread that finite clouds would have taken.
  posterior_info info{};  ///< Its `inclusion` is that of each direction.
};

/// Draws of a map between clouds, and what they say about it, in the data's units.
template <RealNumber Real = double, MonotoneBasis Basis = builtin_basis<Real>>
class cloud_posterior {
 public:
  using value_type = Real;
  using wide_type = accumulator_t<Real>;

  /// Throws `std::invalid_argument` if the parts do not fit together or are not finite.
  explicit cloud_posterior(cloud_posterior_parts<Basis> parts) : parts_(std::move(parts)) {
    if (status() == solver_status::cancelled) return;
    const index_t count = space().size();
    const index_t cells = parts_.local.radii.size();
    check("mean", parts_.mean, count, 1);
    check("covariance", parts_.covariance, count, count);
    check("draws", parts_.draws, size(), count);
    check("inclusion", inclusion(), directions().rows(), 1);
    check("limits", parts_.limits, parts_.limits.size() > 0 ? 2 : 0, dimension());
    check("radii", parts_.local.radii, cells, 1);
    check("landmarks", parts_.local.landmarks, cells, dimension());
    check("misfits", parts_.local.misfits, cells, dimension());
    detail::check_between("cloud_posterior", "freedom", parts_.freedom, 1, 1e9);
  }

  [[nodiscard]] const cloud_posterior_parts<Basis>& parts() const { return parts_; }
  [[nodiscard]] const ridge_space<Basis>& space() const { return parts_.space; }
  [[nodiscard]] const posterior_info& info() const { return parts_.info; }
  [[nodiscard]] solver_status status() const { return info().status; }
  [[nodiscard]] bool converged() const { return status() == solver_status::converged; }
  [[nodiscard]] index_t dimension() const { return space().dimension(); }

  /// Unit vectors as rows, in scaled coordinates.
  [[nodiscard]] const matrix<wide_type>& directions() const { return space().directions(); }

  /// The probability that the map bends along each direction, to within about 0.1. Directions that
  /// can stand in for each other share it. An affine map bends along none.
  [[nodiscard]] const vector<double>& inclusion() const { return info().inclusion; }

  /// The number of draws that are kept.
  [[nodiscard]] index_t size() const { return parts_.draws.rows(); }

  /// An optimal transport map in scaled coordinates. The draws leave out the `local_errors`.
  [[nodiscard]] ridge_map<Basis> draw(index_t i) const {
    require_draws();
    detail::check_between("cloud_posterior::draw", "i", i, 0, size() - 1);
    return {space(), parts_.draws.row(i)};
  }

  /// The posterior mean of T, which is itself an optimal transport map in scaled coordinates.
  [[nodiscard]] ridge_map<Basis> mean_map() const {
    require_draws();
    return {space(), parts_.mean};
  }

  /// The mean of T at each row of `points`, which must be finite and may lie anywhere. Unlike
  /// `mean_map()`, it keeps to the limits at which the responses pile up, as rain does at 0.
  template <Observations Points>
  [[nodiscard]] matrix<Real> mean(const Points& points) const {
    return limited(mean_map()(points).template cast<wide_type>());
  }

  /// The same with each coordinate's pointwise band: so many standard deviations to each side as
  /// Student's law asks for `level`. It costs O(dimension x coefficients^2) a point.
  template <Observations Points>
  [[nodiscard]] cloud_bands<Real> band(const Points& points, double level = 0.95) const {
    require_draws();
    detail::check_fraction("cloud_posterior::band", "level", level);
    const matrix<wide_type> u = space().scaled("cloud_posterior::band", points);
    matrix<wide_type> centers(u.rows(), u.cols());
    matrix<wide_type> variances = parts_.local(u);
    for (index_t first = 0; first < u.rows(); first += detail::ridge_block) {
      const index_t count = std::min(detail::ridge_block, u.rows() - first);
      const matrix<wide_type> values = space().functions(u.middleRows(first, count));
      centers.middleRows(first, count) = space().images(values, parts_.mean);
      for (index_t j = 0; j < dimension(); ++j) {
        const matrix<wide_type> design = space().design(values, j);
        variances.col(j).segment(first, count) +=
            detail::product(design, parts_.covariance).cwiseProduct(design).rowwise().sum();
      }
    }
    const wide_type reach(detail::student_factor(parts_.freedom, level));
    const matrix<wide_type> margins = reach * variances.cwiseMax(wide_type(0)).cwiseSqrt();
    const auto in_units = [&](const matrix<wide_type>& scaled) -> matrix<Real> {
      return limited(space().after().from_scaled(scaled));
    };
    return {in_units(centers), in_units(centers - margins), in_units(centers + margins)};
  }

  /// Whether each row of `points` lies beyond all the covariates along some direction. There the
  /// map goes on at its mean slope.
  template <Observations Points>
  [[nodiscard]] std::vector<bool> extrapolates(const Points& points) const {
    const matrix<wide_type> u = space().scaled("cloud_posterior::extrapolates", points);
    std::vector<bool> beyond(static_cast<std::size_t>(u.rows()));
    const wide_type slack(1024 * detail::epsilon<Real>());  // For the covariates at the very ends.
    for (index_t r = 0; r < directions().rows(); ++r) {
      const auto range = space().ridges()[r].domain().template cast<wide_type>();
      for (index_t i = 0; i < u.rows(); ++i) {
        const wide_type t = range.to_unit(u.row(i).dot(directions().row(r)));
        if (!(t >= -slack && t <= 1 + slack)) beyond[i] = true;
      }
    }
    return beyond;
  }

 private:
  [[nodiscard]] matrix<Real> limited(const matrix<wide_type>& images) const {
    return detail::within_limits(images, parts_.limits).template cast<Real>();
  }

  template <class Part>
  static void check(std::string_view name, const Part& part, index_t rows, index_t columns) {
    if (part.rows() != rows || (rows > 0 && part.cols() != columns)) {
      detail::reject("cloud_posterior", name, " is ", part.rows(), " x ", part.cols(),
                     ", but must be ", rows, " x ", columns);
    }
    detail::check_all_finite("cloud_posterior", name, part);
  }

  void require_draws() const {
    if (status() == solver_status::cancelled)
      throw std::logic_error("monge::cloud_posterior: the run was cancelled");
  }

  cloud_posterior_parts<Basis> parts_;
};

}  // namespace monge
