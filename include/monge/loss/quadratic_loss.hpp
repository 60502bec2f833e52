// A loss that is a quadratic form in the coefficients.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>

#include <utility>

namespace monge {

/// theta' A theta / 2 - b' theta + c / 2, with A symmetric and positive semi-definite. A value
/// costs O(size^2). Refuses parts of unequal sizes, and an A or b that is not finite.
template <RealNumber Real>
class quadratic_loss {
 public:
  using value_type = Real;

  [[gnu::noinline]] quadratic_loss(matrix<Real> gram, vector<Real> linear, Real constant = 0)
      : gram_(std::move(gram)), linear_(std::move(linear)), constant_(std::move(constant)) {
    detail::check_size("quadratic_loss", "a column of gram", gram_.rows(), size());
    detail::check_size("quadratic_loss", "a row of gram", gram_.cols(), size());
    detail::check_all_finite("quadratic_loss", "gram", gram_);
    detail::check_all_finite("quadratic_loss", "linear", linear_);
  }

  [[nodiscard]] index_t size() const { return linear_.size(); }
  [[nodiscard]] const matrix<Real>& gram() const { return gram_; }      ///< A.
  [[nodiscard]] const vector<Real>& linear() const { return linear_; }  ///< b.
  [[nodiscard]] const Real& constant() const { return constant_; }      ///< c.

  [[nodiscard]] Real operator()(const vector<Real>& theta) const {
    detail::check_size("quadratic_loss", "theta", theta.size(), size());
    return theta.dot(gram_ * theta) / 2 - linear_.dot(theta) + constant_ / 2;
  }

 private:
  matrix<Real> gram_;
  vector<Real> linear_;
  Real constant_;
};

}  // namespace monge
