// The family of maps between clouds: sums of monotone functions along directions.
//
//     T(u) = c + sum over r of v_r g_r(v_r . u),    g_r = sum over k of beta_rk G_rk,    beta >= 0.
//
// Each term is the gradient of a convex function. So is T, which makes it an optimal transport map.
#pragma once

#include <monge/basis/concepts.hpp>
#include <monge/basis/map_space.hpp>
#include <monge/core/check.hpp>
#include <monge/core/points.hpp>
#include <monge/core/types.hpp>
#include <monge/multivariate/options.hpp>
#include <monge/multivariate/scaling.hpp>

#include <algorithm>
#include <utility>
#include <vector>

namespace monge {

/// The functions G_rk of a direction are the straight line, and then those of its basis that are
/// curved. Beyond the basis's domain each goes on at its mean slope. The coefficients are the
/// beta_rk, direction after direction, and then c.
template <MonotoneBasis Basis>
class ridge_space {
 public:
  using value_type = scalar_t<Basis>;
  using wide_type = accumulator_t<value_type>;

  /// `directions` has the v_r as rows, and `ridges` a basis on the range of each v_r . u. Throws
  /// `std::invalid_argument` if the parts do not fit together, or pass the limits of options.hpp.
  ridge_space(cloud_scaling<wide_type> before, cloud_scaling<wide_type> after,
              matrix<wide_type> directions, std::vector<map_space<Basis>> ridges)
      : before_(std::move(before)),
        after_(std::move(after)),
        directions_(std::move(directions)),
        ridges_(std::move(ridges)) {
    detail::check_between("ridge_space", "the dimension", dimension(), 1, max_cloud_dimension);
    detail::check_between("ridge_space", "the number of directions", directions_.rows(), 1,
                          max_cloud_coefficients);
    detail::check_size("ridge_space", "ridges", ridges_.size(), directions_.rows());
    detail::check_all_finite("ridge_space", "directions", directions_);
    check_scaling(before_);
    check_scaling(after_);

    std::vector<index_t> owners;
    for (index_t r = 0; r < directions_.rows(); ++r) {
      curved_.push_back(curved_functions(ridges_[r]));
      firsts_.push_back(std::ssize(owners));
      owners.insert(owners.end(), size_along(r), r);
    }
    const index_t count = std::ssize(owners) + dimension();
    detail::check_between("ridge_space", "the number of coefficients", count, 1,
                          max_cloud_coefficients);
    headings_.resize(count, dimension());
    headings_.topRows(std::ssize(owners)) = detail::take_rows(directions_, owners);
    headings_.bottomRows(dimension()).setIdentity();
  }

  [[nodiscard]] const cloud_scaling<wide_type>& before() const { return before_; }
  [[nodiscard]] const cloud_scaling<wide_type>& after() const { return after_; }
  [[nodiscard]] const matrix<wide_type>& directions() const { return directions_; }
  [[nodiscard]] const std::vector<map_space<Basis>>& ridges() const { return ridges_; }

  [[nodiscard]] index_t dimension() const { return directions_.cols(); }
  [[nodiscard]] index_t size() const { return headings_.rows(); }  ///< Of the coefficients.
  [[nodiscard]] index_t size_along(index_t r) const { return 1 + std::ssize(curved_[r]); }
  /// The coefficient of the straight line along direction r. Those of its curves follow.
  [[nodiscard]] index_t first_along(index_t r) const { return firsts_[r]; }

  /// Row k is the direction in which coefficient k moves a point: its v_r, or an axis for c.
  [[nodiscard]] const matrix<wide_type>& headings() const { return headings_; }

  /// G_rk(v_r . u) for each scaled point u (the rows), and 1 for each coordinate of c.
  [[nodiscard]] matrix<wide_type> functions(const matrix<wide_type>& points) const {
    matrix<wide_type> values = matrix<wide_type>::Ones(points.rows(), size());
    const matrix<wide_type> along = detail::product(points, directions_.transpose());
    index_t column = 0;
    for (index_t r = 0; r < along.cols(); ++r) {
      const auto range = ridges_[r].domain().template cast<wide_type>();
      const vector<wide_type> t = (along.col(r).array() - range.lower) / range.width();
      values.col(column++) = t;
      if (curved_[r].empty()) continue;
      const vector<wide_type> inside = t.cwiseMax(wide_type(0)).cwiseMin(wide_type(1));
      const matrix<wide_type> design = ridges_[r].unit_design(inside);
      for (const auto& [k, rise] : curved_[r])
        values.col(column++) = design.col(k) + rise * (t - inside);
    }
    return values;
  }

  /// T in scaled coordinates, at the points whose `functions` are given.
  [[nodiscard]] matrix<wide_type> images(const matrix<wide_type>& values,
                                         const vector<wide_type>& coefficients) const {
    return detail::product(values, matrix<wide_type>(coefficients.asDiagonal() * headings_));
  }

  /// The matrix that turns coefficients into coordinate j of `images`.
  [[nodiscard]] matrix<wide_type> design(const matrix<wide_type>& values, index_t j) const {
    return values * headings_.col(j).asDiagonal();
  }

  /// A checked copy of points in the data's units, in scaled coordinates.
  template <Observations Points>
  [[nodiscard]] matrix<wide_type> scaled(std::string_view function, const Points& points) const {
    matrix<wide_type> given = detail::read_points<wide_type>(function, "points", points);
    detail::check_size(function, "a row of points", given.cols(), dimension());
    return before_.to_scaled(std::move(given));
  }

 private:
  struct curve {
    index_t index;
    wide_type rise;  ///< Over the domain.
  };

  [[nodiscard]] static std::vector<curve> curved_functions(const map_space<Basis>& ridge) {
    const vector<wide_type> t = vector<wide_type>::LinSpaced(8, 0, 1);
    const matrix<wide_type> values = ridge.unit_design(t);
    std::vector<curve> found;
    for (index_t k = 0; k < values.cols(); ++k) {
      const wide_type rise = values(t.size() - 1, k) - values(0, k);
      const wide_type bend = (values.col(k).array() - values(0, k) - rise * t.array()).abs().sum();
      if (bend > 64 * wide_type(detail::epsilon<value_type>())) found.push_back({k, rise});
    }
    return found;
  }

  void check_scaling(const cloud_scaling<wide_type>& scaling) const {
    detail::check_size("ridge_space", "center", scaling.center.size(), dimension());
    detail::check_size("ridge_space", "scale", scaling.scale.size(), dimension());
    detail::check_all_finite("ridge_space", "center", scaling.center);
    for (const wide_type& scale : scaling.scale)
      detail::check_positive("ridge_space", "scale", scale);
  }

  cloud_scaling<wide_type> before_;
  cloud_scaling<wide_type> after_;
  matrix<wide_type> directions_;
  std::vector<map_space<Basis>> ridges_;
  std::vector<std::vector<curve>> curved_;
  std::vector<index_t> firsts_;
  matrix<wide_type> headings_;
};

namespace detail {

/// So many points have their functions held at once.
inline constexpr index_t ridge_block = 256;

}  // namespace detail

/// One map of a `ridge_space`, in the data's units.
template <MonotoneBasis Basis>
struct ridge_map {
  using value_type = scalar_t<Basis>;
  using wide_type = accumulator_t<value_type>;

  ridge_space<Basis> space;
  vector<wide_type> coefficients;

  /// The image of each row, in O(coefficients) apiece. The points must be finite.
  template <Observations Points>
  [[nodiscard]] matrix<value_type> operator()(const Points& points) const {
    detail::check_size("ridge_map", "coefficients", coefficients.size(), space.size());
    matrix<wide_type> u = space.scaled("ridge_map", points);
    for (index_t first = 0; first < u.rows(); first += detail::ridge_block) {
      const index_t count = std::min(detail::ridge_block, u.rows() - first);
      u.middleRows(first, count) =
          space.images(space.functions(u.middleRows(first, count)), coefficients);
    }
    return space.after().from_scaled(u).template cast<value_type>();
  }
};

}  // namespace monge
