// Weighted least squares, with the jackknife over independent groups in closed form.
#pragma once

#include <monge/core/points.hpp>
#include <monge/core/types.hpp>
#include <monge/inference/multiplier_bands.hpp>
#include <monge/inference/ties.hpp>
#include <monge/inference/units.hpp>

#include <Eigen/Cholesky>

#include <algorithm>
#include <cmath>
#include <vector>

namespace monge::detail {

/// A design X that grows a column at a time, so that one which adds nothing can be named, and each
/// level can have a column of its own. It starts as the intercept. Rows are units, and are held
/// multiplied by the roots of their shares.
template <class Real>
class growing_design {
 public:
  /// `units` must outlive this.
  explicit growing_design(const grouped_units& units)
      : units_(&units),
        roots_(units.shares.cast<Real>().cwiseSqrt()),
        basis_(roots_),
        solver_(roots_.size(), 0) {
    for (const std::vector<index_t>& rows : units.members)
      order_.insert(order_.end(), rows.begin(), rows.end());
  }

  [[nodiscard]] index_t rank() const { return basis_.cols(); }

  /// The columns of X (X'X)^-1 that belong to the columns added with `add_term`. The coefficients
  /// are their products with a response.
  [[nodiscard]] const matrix<Real>& solver() const { return solver_; }

  /// Less their weighted means, in the rows' scale.
  [[nodiscard]] matrix<Real> centered(matrix<Real> columns) const {
    const matrix<Real> means = product(roots_.cwiseAbs2().transpose(), columns);
    columns = roots_.asDiagonal() * (columns.rowwise() - means.row(0));
    return columns;
  }

  /// (I - H) y, for columns that are `centered`.
  [[nodiscard]] matrix<Real> residuals(const matrix<Real>& columns) const {
    return columns - product(basis_, product(columns.transpose(), basis_).transpose());
  }

  /// Adds a column whose coefficient is not wanted, unless the others account for all of it but
  /// `noise`, or a millionth. With r its residual, the solver A becomes A - r z'A / r'r (Frisch and
  /// Waugh).
  bool adjust_for(const vector<Real>& column, const Real& noise) {
    const vector<Real> z = centered(column);
    const vector<Real> r = residuals(residuals(z));  // Twice, against cancellation.
    length_ = r.stableNorm();
    if (!(length_ > std::max<Real>(noise, z.stableNorm() / 1'000'000))) return false;
    basis_.conservativeResize(Eigen::NoChange, rank() + 1);
    basis_.rightCols(1) = r / length_;
    solver_ -= product(basis_.rightCols(1), product(z.transpose() / length_, solver_));
    return true;
  }

  /// The same for a column whose coefficient is wanted.
  bool add_term(const vector<Real>& column, const Real& noise) {
    if (!adjust_for(column, noise)) return false;
    solver_.conservativeResize(Eigen::NoChange, solver_.cols() + 1);
    solver_.rightCols(1) = basis_.rightCols(1) / length_;
    return true;
  }

  /// For estimates a'y, the weights b with which leaving out group g moves them by -b_g' e_g:
  /// b_g = (I - H_gg)^-1 a_g, where H_gg = Q_g Q_g'. The smaller of two equal forms is solved.
  [[nodiscard]] matrix<Real> leave_out_weights(matrix<Real> weights) const {
    // A group that alone decides some direction has no residual along it.
    const Real one = 1 + 1000 * epsilon<Real>();
    const matrix<Real> basis = take_rows(basis_, order_);
    matrix<Real> sorted = take_rows(weights, order_);
    for (index_t g = 0, first = 0; g < groups(); first += std::ssize(units_->members[g++])) {
      const index_t size = std::ssize(units_->members[g]);
      if (size == 1) {
        sorted.row(first) /= one - basis.row(first).squaredNorm();
        continue;
      }
      const matrix<Real> q = basis.middleRows(first, size);
      const matrix<Real> turned = q.transpose();
      const matrix<Real> a = sorted.middleRows(first, size);
      const auto solve = [&](const matrix<Real>& part, const matrix<Real>& right) -> matrix<Real> {
        const matrix<Real> rest = one * matrix<Real>::Identity(part.rows(), part.rows()) - part;
        return rest.llt().solve(right);
      };
      sorted.middleRows(first, size) =
          q.rows() <= q.cols()
              ? solve(product(q, turned), a)
              : matrix<Real>(a + product(q, solve(product(turned, q), product(turned, a))));
    }
    weights(as_span(order_), Eigen::indexing::all) = sorted;
    return weights;
  }

  /// The sums of the rows of each group.
  template <class Rows>
  [[nodiscard]] matrix<Real> by_group(const Rows& rows) const {
    matrix<Real> sums = matrix<Real>::Zero(groups(), rows.cols());
    for (index_t j = 0; j < rows.cols(); ++j) {
      for (index_t i = 0; i < rows.rows(); ++i) {
        const index_t group = units_->group_of[i];
        if (group >= 0) sums(group % most_score_groups, j) += rows(i, j);
      }
    }
    return sums;
  }

  /// The jackknife's pulls of each group (the rows) on each estimate, for one response.
  [[nodiscard]] matrix<Real> pulls(const matrix<Real>& leave_out,
                                   const vector<Real>& residual) const {
    using std::sqrt;
    return Real(sqrt(1 - 1 / Real(groups()))) *
           by_group(leave_out.array().colwise() * residual.array());
  }

  /// Of the variance of the estimate a'y, whose `leave_out_weights` are b, if all units are equally
  /// noisy. Group g's part in it has the mean b_g' (I - H_gg) b_g = a_g' b_g.
  [[nodiscard]] Real freedom(const vector<Real>& a, const vector<Real>& b) const {
    const vector<Real> parts = by_group(a.cwiseProduct(roots_).stableNormalized().cwiseProduct(
        b.cwiseProduct(roots_).stableNormalized()));
    return std::min(satterthwaite_freedom(parts),
                    Real(std::max<index_t>(1, units_->units - rank())));
  }

  /// The `unseen_share` of the estimate a'y. It is a difference of two weighted sums: of the units
  /// whose weights are positive, and of the others.
  [[nodiscard]] Real unseen(const vector<Real>& weights) const {
    using std::abs, std::hypot;
    matrix<Real> sides = matrix<Real>::Zero(units_->groups, 2);
    for (const index_t i : order_) {
      sides(units_->group_of[i], weights[i] > 0 ? 0 : 1) += abs(weights[i]) * roots_[i];
    }
    return hypot(unseen_share<Real>(sides.col(0)), unseen_share<Real>(sides.col(1)));
  }

 private:
  [[nodiscard]] index_t groups() const { return std::ssize(units_->members); }

  const grouped_units* units_;
  std::vector<index_t> order_;  ///< The units, group after group.
  vector<Real> roots_;
  matrix<Real> basis_;  ///< Q: orthonormal columns that span X.
  matrix<Real> solver_;
  Real length_ = 0;  ///< Of the last residual.
};

}  // namespace monge::detail
