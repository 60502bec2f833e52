// I-splines: the tail sums of B-splines, as the paper's basis is the tail sums of Bernstein's.
#pragma once

#include <monge/basis/concepts.hpp>
#include <monge/core/check.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <span>
#include <vector>

namespace monge {

/// I_k = B_k + B_(k+1) + ... for the clamped B-splines on [0, 1]; I_0 is the constant 1. Evaluating
/// costs O(size + degree^2). Refuses a degree outside 1 to `max_degree`, more knots than that, an x
/// outside [0, 1], and an `out` of another size than `size()`.
template <RealNumber Real = double>
class ispline_basis {
 public:
  using value_type = Real;

  /// `knots` increase strictly inside (0, 1). There are knots + degree + 1 functions.
  explicit ispline_basis(const std::vector<Real>& knots, index_t degree = 3) : degree_(degree) {
    detail::check_between("ispline_basis", "degree", degree, 1, max_degree);
    detail::check_between("ispline_basis", "the number of knots", knots.size(), 0, max_degree);
    const index_t count = std::ssize(knots);
    padded_ = vector<Real>::Ones(count + 2 * (degree + 1));
    padded_.head(degree + 1).setZero();
    for (index_t j = 0; j < count; ++j) {
      if (!(knots[j] > padded_[degree + j] && knots[j] < 1)) {
        detail::reject("ispline_basis", "knots must rise inside (0, 1), but ", knots[j],
                       " follows ", padded_[degree + j]);
      }
      padded_[degree + j + 1] = knots[j];
    }
  }

  /// Even knots. The constant and `rising` rising functions, as in `bernstein_basis(rising)`.
  [[nodiscard]] static ispline_basis even(index_t rising, index_t degree = 3) {
    detail::check_between("ispline_basis", "the number of rising functions", rising, 1, max_degree);
    degree = std::min(degree, rising);
    const index_t spans = rising - degree + 1;
    std::vector<Real> knots(spans - 1);
    for (index_t j = 1; j < spans; ++j) knots[j - 1] = Real(j) / Real(spans);
    return ispline_basis(knots, degree);
  }

  [[nodiscard]] index_t size() const { return padded_.size() - degree_ - 1; }
  [[nodiscard]] index_t degree() const { return degree_; }
  [[nodiscard]] std::vector<Real> knots() const {
    return {padded_.data() + degree_ + 1, padded_.data() + size()};
  }

  /// All values, in the precision of `out`.
  template <RealNumber T = Real>
  void evaluate(const std::type_identity_t<T>& x, std::span<T> out) const {
    const index_t first = b_splines(degree_, x, out);
    detail::to_tail_sums(out.subspan(first, degree_ + 1));
    std::fill_n(out.data(), first, T(1));
  }

  /// I_k' is the B-spline of one degree less, scaled to integrate to 1.
  template <RealNumber T = Real>
  void derivative(const std::type_identity_t<T>& x, std::span<T> out) const {
    const index_t first = b_splines(degree_ - 1, x, out);
    for (index_t k = first; k < first + degree_; ++k) {
      out[k] *= T(degree_) / (T(padded_[k + degree_]) - T(padded_[k]));
    }
  }

 private:
  /// The B-splines of a degree, by the Cox-de Boor recurrence. Returns the first that may not be 0.
  template <class T>
  [[nodiscard]] index_t b_splines(index_t degree, const T& x, std::span<T> out) const {
    detail::check_between("ispline_basis", "x", x, 0, 1);
    detail::check_size("ispline_basis", "out", out.size(), size());
    const Real* const knot = padded_.data();
    const index_t last = std::upper_bound(knot, knot + size(), x) - knot - 1;
    std::fill_n(out.data(), size(), T(0));
    out[last] = 1;
    for (index_t d = 1; d <= degree; ++d) {
      for (index_t k = last - d + 1; k <= last; ++k) {
        const T rise = (x - T(knot[k])) / (T(knot[k + d]) - T(knot[k]));
        out[k - 1] += (1 - rise) * out[k];
        out[k] *= rise;
      }
    }
    return last - degree;
  }

  index_t degree_;
  vector<Real> padded_;  ///< The knots, between degree + 1 zeros and as many ones.
};

}  // namespace monge
