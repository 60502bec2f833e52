// Sinkhorn's matrix scaling, accelerated and stabilised.
#pragma once

#include <monge/transport/log_sum.hpp>
#include <monge/transport/quasi_newton.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace monge::detail {

/// K_ij = exp((f_i + g_j - C_ij) / epsilon), for a g of its own choice that keeps it in range.
/// `build(f, epsilon)` sets it up, and returns the relative rounding of its sums. `sweep(weights,
/// sums, spread)` takes both halves of a Sinkhorn iteration: sums = K' weights, and then spread =
/// K (b / sums) for the column masses b.
template <class K, class Real>
concept Affinities = requires(K& k, array<Real>& x, const vector<Real>& weights, Real epsilon) {
  { k.build(x, epsilon) } -> std::same_as<Real>;
  k.sweep(weights, x, x);
  { k.column_masses() } -> std::convertible_to<array<Real>>;
  { K::symmetric } -> std::convertible_to<bool>;
};

/// Finds the plan P_ij = a_i exp(x_i) K_ij b_j / s_j, where s = K' (a exp(x)) makes the column sums
/// right. The row sums are right where x maximises the concave function a.x - b.log(s), whose
/// gradient is their error. Sinkhorn's iteration is an ascent of it in a diagonal metric, and
/// quasi-Newton corrections to that ascent cost no further pass over K.
///
/// When x grows it is absorbed into the potential f and K is rebuilt, so nothing overflows.
template <RealNumber Real>
class matrix_scaling {
 public:
  /// `f` is a first potential, -infinity where `a` is zero. `a` must outlive the object.
  matrix_scaling(const array<Real>& a, array<Real> f)
      : a_(a), f_(std::move(f)), history_(a.size(), 16) {
    at_.x.setZero(a.size());
  }

  /// Scales `affinities` to the row sums a. A second call goes on from the potential and the
  /// curvature that the first one found, which pays if the two problems are alike.
  template <Affinities<Real> K>
  solver_status solve(K& affinities, const Real& regularization, const Real& tolerance,
                      index_t max_sweeps) {
    build_ = [&](const array<Real>& f, const Real& scale) { return affinities.build(f, scale); };
    sweep_ = [&](const vector<Real>& weights, array<Real>& sums, array<Real>& spread) {
      affinities.sweep(weights, sums, spread);
    };
    b_ = affinities.column_masses();
    symmetric_ = K::symmetric;
    sweeps_ = 0;
    max_sweeps_ = max_sweeps;
    return solve_by_stages(regularization, tolerance);
  }

  [[nodiscard]] index_t sweeps() const { return sweeps_; }
  [[nodiscard]] Real marginal_error() const { return at_.error; }
  [[nodiscard]] array<Real> row_scaling() const { return a_ * at_.x.array().exp(); }
  [[nodiscard]] array<Real> column_scaling() const { return b_ / at_.sums; }
  [[nodiscard]] array<Real> row_potential() const { return f_ + regularization_ * at_.x.array(); }
  /// What is to be added to the potential g with which K was built.
  [[nodiscard]] array<Real> column_shift() const { return -regularization_ * at_.sums.log(); }

 private:
  /// Tries the wanted regularisation first. If the potential proves to be far off on that scale,
  /// climbs to one at which it is near and comes down by stages. Costs that no plan needs, however
  /// large, therefore never set the scale.
  solver_status solve_by_stages(const Real& regularization, const Real& tolerance) {
    const Real rough = std::max<Real>(tolerance, Real(1e-3));
    // Where the constraints force allowed pairs to zero, the potential is far off on every scale.
    // Climbing further than this would make it so large that the costs round away beside it.
    constexpr int highest_stage = 10;
    int stage = 0;
    const auto begin = [&] {
      using std::ldexp;
      rebuild(ldexp(regularization, 2 * stage));
    };
    // A symmetric potential is never far off: x lies between 0 and -log(a) / 2.
    for (begin(); !ascend(stage == 0 ? tolerance : rough, symmetric_); begin()) {
      if (exhausted() || at_.error <= rough || stage == highest_stage) break;
      stage += 2;
    }
    while (stage > 0) {
      ascend(rough, true);
      --stage;
      begin();
    }
    return ascend(tolerance, true) ? solver_status::converged : solver_status::iteration_limit;
  }

  struct iterate {
    vector<Real> x, gradient;
    array<Real> sums;         ///< s.
    vector<Real> correction;  ///< Sinkhorn's own step: the logarithm of a over the row sums.
    Real error = 0;
  };

  [[nodiscard]] bool exhausted() const { return sweeps_ >= max_sweeps_; }
  [[nodiscard]] static Real reach() { return affinity_depth<Real>() / 8; }

  void evaluate(iterate& point) {
    using std::exp;
    const array<Real> scaling = point.x.array().exp();
    array<Real> ratio;
    sweep_(a_ * scaling, point.sums, ratio);
    ratio *= scaling;
    point.gradient = a_ * (1 - ratio);
    point.correction = -ratio.max(exp(-reach())).min(exp(reach())).log() * a_.sign();
    point.error = point.gradient.template lpNorm<1>();
    ++sweeps_;
  }

  void rebuild(const Real& regularization) {
    if (regularization != regularization_) history_.clear();
    f_ += regularization_ * at_.x.array();
    at_.x.setZero();
    regularization_ = regularization;
    rounding_ = build_(f_, regularization_);
    evaluate(at_);
  }

  /// Returns whether the tolerance was met. Gives up at the sweep limit, and if K needs
  /// rebuilding but `may_rebuild` is false.
  bool ascend(const Real& tolerance, bool may_rebuild) {
    const auto slope = [&](const vector<Real>& step) { return at_.gradient.dot(step); };
    const auto attempt = [&](const vector<Real>& step) {
      trial_.x = at_.x + step;
      evaluate(trial_);
      return gains_enough<Real>(slope(step), trial_.gradient.dot(step), rounding_, [&]() -> Real {
        return (a_ * step.array()).sum() - (b_ * (trial_.sums / at_.sums).log()).sum();
      });
    };
    // Where x scales rows and columns alike, each takes half of the correction.
    const Real share = symmetric_ ? Real(0.5) : Real(1);
    while (!(at_.error <= tolerance)) {
      if (exhausted()) return false;
      if (at_.x.cwiseAbs().maxCoeff() > reach()) {
        if (!may_rebuild) return false;
        rebuild(regularization_);
        continue;
      }
      vector<Real> step =
          history_.step(at_.correction, a_, share).cwiseMin(reach()).cwiseMax(-reach());
      if (!search_line<Real>(step, share * at_.correction, history_, slope, attempt,
                             [&] { return exhausted(); })) {
        return false;
      }
      history_.record(step, at_.correction - trial_.correction);
      std::swap(at_, trial_);
    }
    return true;
  }

  std::function<Real(const array<Real>&, const Real&)> build_;
  std::function<void(const vector<Real>&, array<Real>&, array<Real>&)> sweep_;
  const array<Real>& a_;
  array<Real> b_, f_;
  bool symmetric_ = false;
  secant_history<Real> history_;
  iterate at_, trial_;
  Real regularization_ = 0, rounding_ = 0;
  index_t sweeps_ = 0, max_sweeps_ = 0;
};

}  // namespace monge::detail
