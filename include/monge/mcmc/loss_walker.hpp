// The loss at theta = u / sum(u), as the weights u change one at a time.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/loss_concepts.hpp>
#include <monge/core/types.hpp>
#include <monge/mcmc/padded.hpp>

#include <algorithm>
#include <utility>

namespace monge::detail {

/// A loss at a point of the simplex. It may be infinite, which forbids the point, but not NaN.
template <Loss L, class Real>
[[nodiscard]] Real checked_loss(const L& loss, const vector<Real>& theta) {
  const auto value = static_cast<Real>(loss(theta.template cast<scalar_t<L>>().eval()));
  if (!(value > -infinity<Real>())) reject("sample", "loss returned ", value);
  return value;
}

/// Any loss, evaluated afresh for each proposal.
template <Loss L, class Real>
class loss_walker {
 public:
  using target = L;

  loss_walker(const L& loss, vector<Real>& u)
      : loss_(&loss), u_(&u), current_(checked_loss<L, Real>(loss, u / u.sum())) {}

  /// The rise in loss if u_k were `value`.
  [[nodiscard]] Real rise(index_t k, const Real& value) {
    vector<Real> u = *u_;
    u[k] = value;
    proposed_ = checked_loss<L, Real>(*loss_, u / u.sum());
    return proposed_ - current_;
  }

  /// Makes the change that `rise` was last asked about.
  void accept(index_t k, const Real& value) {
    (*u_)[k] = value;
    current_ = proposed_;
  }

 private:
  const L* loss_;
  vector<Real>* u_;
  Real current_;
  Real proposed_ = 0;
};

/// The parts of a quadratic loss, as the kernels hold them.
template <class Real>
struct padded_form {
  template <QuadraticLoss L>
  explicit padded_form(const L& loss)
      : gram(padded<Real>(matrix<scalar_t<L>>(loss.gram()).template cast<Real>())),
        linear(padded<Real>(vector<scalar_t<L>>(loss.linear()).template cast<Real>())) {}

  [[nodiscard]] index_t size() const { return gram.cols(); }

  matrix<Real> gram;
  vector<Real> linear;
};

/// A quadratic loss is u'Au / (2 sum(u)^2) - b'u / sum(u). With running sums a proposal costs O(1),
/// and only an accepted one O(size).
template <QuadraticLoss L, class Real>
class loss_walker<L, Real> {
 public:
  using target = padded_form<Real>;

  loss_walker(const target& form, vector<Real>& u) : form_(&form), u_(&u) { refresh(); }

  [[nodiscard]] Real rise(index_t k, const Real& value) {
    const Real change = value - (*u_)[k];
    proposed_.total = current_.total + change;
    if (cancels()) {
      vector<Real> u = *u_;
      u[k] = value;
      return loss_walker(*form_, u).current_.loss - current_.loss;
    }
    proposed_.square = current_.square + change * (2 * product_[k] + change * form_->gram(k, k));
    proposed_.linear = current_.linear + change * form_->linear[k];
    proposed_.set_loss();
    return proposed_.loss - current_.loss;
  }

  void accept(index_t k, const Real& value) {
    const Real change = value - std::exchange((*u_)[k], value);
    if (cancels()) return refresh();
    add_column(product_, form_->gram, {k, change});
    current_ = proposed_;
    largest_ = std::max(largest_, current_.total);
  }

 private:
  struct sums {
    Real total = 0;   ///< sum(u).
    Real square = 0;  ///< u'Au.
    Real linear = 0;  ///< b'u.
    Real loss = 0;
    void set_loss() { loss = (square / 2 - linear * total) / (total * total); }
  };

  /// Whether so little of sum(u) would be left that the running sums lose their digits.
  [[nodiscard]] bool cancels() const { return proposed_.total * 16 < largest_; }

  [[gnu::noinline]] void refresh() {
    const vector<Real>& u = *u_;
    product_.setZero(form_->gram.rows());
    for (index_t k = 0; k < u.size(); ++k) {
      if (u[k] > 0) add_column(product_, form_->gram, {k, u[k]});
    }
    current_ = {u.sum(), u.dot(product_.head(u.size())), u.dot(form_->linear.head(u.size()))};
    current_.set_loss();
    largest_ = current_.total;
  }

  const target* form_;
  vector<Real>* u_;
  vector<Real> product_;  ///< A u.
  sums current_;
  sums proposed_;
  Real largest_ = 0;
};

}  // namespace monge::detail
