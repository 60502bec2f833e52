// The loss at theta = u / sum(u), as the weights u change one at a time.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/loss_concepts.hpp>
#include <monge/core/types.hpp>
#include <monge/mcmc/padded.hpp>

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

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

  loss_walker(const L& loss, vector<Real>& u, vector<Real>& /*room*/)
      : loss_(&loss), u_(&u), current_(checked_loss<L, Real>(loss, u / u.sum())) {}

  /// The rise in loss if u_k were `value`. It is infinite if no weight would be left.
  [[nodiscard]] Real rise(index_t k, const Real& value) {
    vector<Real> u = *u_;
    u[k] = value;
    if (u.sum() == 0) return infinity<Real>();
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
/// and only an accepted one O(size). It owns nothing, so that a copy can stay in registers.
template <QuadraticLoss L, class Real>
class loss_walker<L, Real> {
 public:
  using target = padded_form<Real>;

  /// `room` will hold A u.
  [[gnu::noinline]] loss_walker(const target& form, vector<Real>& u, vector<Real>& room)
      : gram_(form.gram.data()), linear_(form.linear.data()), u_(as_span(u)) {
    room.resize(form.gram.rows());
    product_ = as_span(room);
    current_ = sums_afresh(*this);
    largest_ = current_.total;
  }

  [[nodiscard, gnu::always_inline]] Real rise(index_t k, const Real& value) {
    const Real change = value - u_[k];
    proposed_.total = current_.total + change;
    if (cancels()) [[unlikely]]
      return loss_afresh(*this, k, value) - current_.loss;
    proposed_.square = current_.square + change * (2 * product_[k] + change * column(k)[k]);
    proposed_.linear = current_.linear + change * linear_[k];
    proposed_.set_loss();
    return proposed_.loss - current_.loss;
  }

  [[gnu::always_inline]] void accept(index_t k, const Real& value) {
    const Real change = value - std::exchange(u_[k], value);
    if (cancels()) [[unlikely]] {
      current_ = sums_afresh(*this);
      largest_ = current_.total;
      return;
    }
    add_multiple(product_, change, column(k));
    current_ = proposed_;
    largest_ = largest_ > current_.total ? largest_ : current_.total;
  }

 private:
  struct sums {
    Real total = 0;   ///< sum(u).
    Real square = 0;  ///< u'Au.
    Real linear = 0;  ///< b'u.
    Real loss = 0;
    void set_loss() { loss = (square / 2 - linear * total) / (total * total); }
  };

  [[nodiscard]] const Real* column(index_t k) const { return gram_ + k * std::ssize(product_); }

  /// Whether so little of sum(u) would be left that the running sums lose their digits.
  [[nodiscard]] bool cancels() const { return proposed_.total * 16 < largest_; }

  /// Also sets A u.
  [[nodiscard, gnu::noinline]] static sums sums_afresh(const loss_walker at) {
    const index_t size = std::ssize(at.u_);
    std::fill(at.product_.begin(), at.product_.end(), Real(0));
    for (index_t k = 0; k < size; ++k) {
      if (at.u_[k] > 0) add_multiple(at.product_, at.u_[k], at.column(k));
    }
    const auto head = [size](const Real* first) { return vector<Real>::Map(first, size); };
    const Real* const u = at.u_.data();
    sums found{head(u).sum(), head(u).dot(head(at.product_.data())), head(u).dot(head(at.linear_))};
    found.set_loss();
    return found;
  }

  /// The loss if u_k were `value`, without the running sums.
  [[nodiscard, gnu::noinline]] static Real loss_afresh(loss_walker at, index_t k,
                                                       const Real value) {
    std::vector<Real> u(at.u_.begin(), at.u_.end());
    std::vector<Real> product(at.product_.size());
    u[k] = value;
    at.u_ = u;
    at.product_ = product;
    const sums found = sums_afresh(at);
    return found.total > 0 ? found.loss : infinity<Real>();
  }

  const Real* gram_;
  const Real* linear_;
  std::span<Real> u_;
  std::span<Real> product_;  ///< A u.
  sums current_;
  sums proposed_;
  Real largest_ = 0;
};

}  // namespace monge::detail
