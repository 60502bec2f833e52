// A quadratic energy theta' H theta / 2 + h' theta, as theta moves along lines.
//
// A walk keeps the gradient H theta + h, which a move changes in O(size). Bernstein's functions
// overlap so much that the rank of H grows only as the square root of the degree. There it keeps
// z = F theta instead, with F' F = H, and the slope along d is (F d)' z + h' d, in O(rank).
#pragma once

#include <monge/core/types.hpp>
#include <monge/mcmc/padded.hpp>

#include <algorithm>
#include <cmath>
#include <span>

namespace monge::detail {

/// The rows of F, by Cholesky's method with the largest pivot first, in O(size rank^2). It stops
/// when what is left of the diagonal is rounding. That diagonal bounds theta' (H - F' F) theta on
/// the whole simplex. Eigen's LDLT pivots on the original diagonal, and so reveals no rank.
/// The result is empty if the rank is above `most`.
template <class Real>
[[nodiscard]] matrix<Real> gram_factor(const matrix<Real>& gram, index_t most) {
  using std::sqrt;
  vector<Real> rest = gram.diagonal();
  const Real rounding = 8 * epsilon<Real>() * rest.maxCoeff();
  matrix<Real> rows(gram.rows(), most);  // As columns.
  index_t rank = 0;
  // Only rounding makes an entry negative, which so shows how large rounding has become.
  for (index_t pivot = 0; rest.maxCoeff(&pivot) > std::max<Real>(rounding, -rest.minCoeff());
       ++rank) {
    if (rank == most) return {};
    vector<Real> row = gram.col(pivot);
    for (index_t i = 0; i < rank; ++i) row -= rows(pivot, i) * rows.col(i);
    rows.col(rank) = row / sqrt(rest[pivot]);
    rest -= rows.col(rank).cwiseAbs2();
  }
  return rows.leftCols(rank).transpose();
}

/// The parts of the energy, with padded rows.
template <class Real>
struct line_form {
  /// A slope costs F as much as a move does, so F must be this many times smaller than H.
  static constexpr index_t least_saving = 3;

  line_form(const matrix<Real>& second, const vector<Real>& first)
      : hessian(padded(second)),
        linear(padded<Real>(first)),
        factor(padded(gram_factor(second, second.cols() / least_saving))) {}

  [[nodiscard]] index_t size() const { return hessian.cols(); }

  matrix<Real> hessian;  ///< H.
  vector<Real> linear;   ///< h.
  matrix<Real> factor;   ///< F, or empty.
};

/// A direction d is a range of `coefficient_change`, for the entries that are not zero.
template <class Real>
class line_walker {
 public:
  /// The walk starts at theta = 0.
  explicit line_walker(const line_form<Real>& form)
      : form_(&form),
        is_factored_(form.factor.size() > 0),
        kept_(is_factored_ ? vector<Real>::Zero(form.factor.rows()) : form.linear),
        heading_(form.factor.rows()) {}

  void shift(index_t k, const Real& change) {
    add_multiple(as_span(kept_), change,
                 (is_factored_ ? form_->factor : form_->hessian).col(k).data());
  }

  /// Turns to the direction d, and returns the energy's slope along it.
  template <class Direction>
  [[nodiscard]] Real aim(const Direction& d) {
    const vector<Real>& slopes = is_factored_ ? form_->linear : kept_;
    Real slope = 0;
#pragma GCC unroll 8
    for (const auto& entry : d) slope += entry.amount * slopes[entry.k];
    if (!is_factored_) return slope;
    strip<Real> products = strip<Real>::Zero();
    for_each_strip(form_->factor, d,
                   [&, z = kept_.data(), to = heading_.data()](index_t i, const strip<Real>& part) {
                     strip<Real>::Map(to + i) = part;
                     products += part * strip<Real>::Map(z + i);
                   });
    return slope + products.sum();
  }

  /// d' H d.
  [[nodiscard]] Real curvature(std::span<const coefficient_change<Real>> d) const {
    Real sum = 0;
    for (const auto& row : d) {
      Real product = 0;
      for (const auto& column : d) product += form_->hessian(column.k, row.k) * column.amount;
      sum += row.amount * product;
    }
    return sum;
  }

  /// Adds t d to theta, where d was the last aim.
  template <class Direction>
  void advance(const Direction& d, const Real& t) {
    if (is_factored_) return add_multiple(as_span(kept_), t, heading_.data());
    for_each_strip(form_->hessian, d, [t, to = kept_.data()](index_t i, const strip<Real>& part) {
      strip<Real>::Map(to + i) += t * part;
    });
  }

 private:
  /// Calls `take(first row, strip)` for each strip of `columns` times d.
  template <class Direction, class Take>
  static void for_each_strip(const matrix<Real>& columns, const Direction& d, const Take& take) {
    const index_t rows = columns.rows();
    const Real* const first = columns.data();
    for (index_t i = 0; i < rows; i += padding) {
      strip<Real> part = strip<Real>::Zero();
#pragma GCC unroll 8
      for (const auto& entry : d)
        part += entry.amount * strip<Real>::Map(first + entry.k * rows + i);
      take(i, part);
    }
  }

  const line_form<Real>* form_;
  bool is_factored_;
  vector<Real> kept_;     ///< The gradient, or z.
  vector<Real> heading_;  ///< F d.
};

}  // namespace monge::detail
