// Sinkhorn's matrix scaling, accelerated and stabilised.
#pragma once

#include <monge/transport/affinity.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace monge::detail {

/// The last few steps of an ascent and the falls in gradient over them, from which the
/// limited-memory BFGS recursion turns a gradient into a quasi-Newton step.
template <RealNumber Real>
class secant_history {
 public:
  explicit secant_history(index_t size) : steps_(size, depth), falls_(size, depth) {}

  void clear() { count_ = 0; }
  [[nodiscard]] bool empty() const { return count_ == 0; }

  void record(const vector<Real>& step, const vector<Real>& fall) {
    const Real curvature = step.dot(fall);
    if (!(curvature > 0)) return;
    const index_t slot = count_++ % depth;
    steps_.col(slot) = step;
    falls_.col(slot) = fall;
    curvatures_[slot] = curvature;
  }

  /// `metric` is a diagonal first guess at the inverse of minus the Hessian.
  [[nodiscard]] vector<Real> step(vector<Real> gradient, const array<Real>& metric) const {
    Eigen::Array<Real, depth, 1> shares;
    const index_t oldest = std::max<index_t>(0, count_ - depth);
    for (index_t k = count_ - 1; k >= oldest; --k) {
      const index_t slot = k % depth;
      shares[slot] = steps_.col(slot).dot(gradient) / curvatures_[slot];
      gradient -= shares[slot] * falls_.col(slot);
    }
    gradient.array() *= metric;
    if (count_ > 0) {
      const index_t slot = (count_ - 1) % depth;
      const Real gain = curvatures_[slot] / (falls_.col(slot).array().square() * metric).sum();
      gradient *= std::max<Real>(1, gain);
    }
    for (index_t k = oldest; k < count_; ++k) {
      const index_t slot = k % depth;
      const Real excess = falls_.col(slot).dot(gradient) / curvatures_[slot];
      gradient += (shares[slot] - excess) * steps_.col(slot);
    }
    return gradient;
  }

 private:
  static constexpr int depth = 16;
  matrix<Real> steps_, falls_;
  Eigen::Array<Real, depth, 1> curvatures_;
  index_t count_ = 0;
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
  /// `f` is a first potential, -infinity where `a` is zero. The arguments must outlive the object.
  matrix_scaling(affinity_matrix<Real>& affinity, const array<Real>& a, const array<Real>& b,
                 array<Real> f)
      : affinity_(affinity), a_(a), b_(b), f_(std::move(f)), history_(a.size()) {
    at_.x.setZero(a.size());
  }

  /// Tries the wanted regularisation first. If the potential proves to be far off on that scale,
  /// climbs to one at which it is near and comes down by stages. Costs that no plan needs, however
  /// large, therefore never set the scale.
  solver_status solve(const Real& regularization, const Real& tolerance, index_t max_sweeps) {
    max_sweeps_ = max_sweeps;
    const Real rough = std::max<Real>(tolerance, Real(1e-3));
    // Where the constraints force allowed pairs to zero, the potential is far off on every scale.
    // Climbing further than this would make it so large that the costs round away beside it.
    constexpr int highest_stage = 10;
    int stage = 0;
    const auto begin = [&] {
      using std::ldexp;
      rebuild(ldexp(regularization, 2 * stage));
    };
    for (begin(); !ascend(stage == 0 ? tolerance : rough, false); begin()) {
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

  [[nodiscard]] index_t sweeps() const { return sweeps_; }
  [[nodiscard]] Real marginal_error() const { return at_.error; }
  [[nodiscard]] array<Real> row_scaling() const { return a_ * at_.x.array().exp(); }
  [[nodiscard]] array<Real> column_scaling() const { return b_ / at_.sums; }
  [[nodiscard]] array<Real> row_potential() const { return f_ + regularization_ * at_.x.array(); }
  [[nodiscard]] array<Real> column_potential() const {
    return affinity_.offsets() - regularization_ * at_.sums.log();
  }

 private:
  struct iterate {
    vector<Real> x, gradient;
    array<Real> sums;   ///< s.
    array<Real> ratio;  ///< Row sums over a.
    Real error = 0;
  };

  [[nodiscard]] bool exhausted() const { return sweeps_ >= max_sweeps_; }
  [[nodiscard]] static Real reach() { return affinity_depth<Real>() / 8; }

  void evaluate(iterate& point) {
    const array<Real> scaling = point.x.array().exp();
    affinity_.sweep(a_ * scaling, point.sums, point.ratio);
    point.ratio *= scaling;
    point.gradient = a_ * (1 - point.ratio);
    point.error = point.gradient.template lpNorm<1>();
    ++sweeps_;
  }

  void rebuild(const Real& regularization) {
    if (regularization != regularization_) history_.clear();
    f_ += regularization_ * at_.x.array();
    at_.x.setZero();
    regularization_ = regularization;
    affinity_.build(f_, regularization_);
    evaluate(at_);
  }

  /// Whether the trial point gains enough. Where rounding hides the gain, the slope decides.
  [[nodiscard]] bool improves(const vector<Real>& step) const {
    const Real slope = at_.gradient.dot(step);
    const Real gain = (a_ * step.array()).sum() - (b_ * (trial_.sums / at_.sums).log()).sum();
    if (gain > slope / 100 + 64 * epsilon<Real>()) return true;
    return gain > -64 * epsilon<Real>() && trial_.gradient.dot(step) > Real(-0.9) * slope;
  }

  /// Returns whether the tolerance was met. Gives up at the sweep limit, and if K needs
  /// rebuilding but `may_rebuild` is false.
  bool ascend(const Real& tolerance, bool may_rebuild) {
    using std::exp;
    while (!(at_.error <= tolerance)) {
      if (exhausted()) return false;
      if (at_.x.cwiseAbs().maxCoeff() > reach()) {
        if (!may_rebuild) return false;
        rebuild(regularization_);
        continue;
      }
      // In this metric the gradient becomes Sinkhorn's own step, -log(ratio).
      const array<Real> ratio = at_.ratio.max(exp(-reach()));
      const array<Real> metric =
          (a_ > 0).select((ratio == 1).select(1, ratio.log() / (ratio - 1)) / a_, 0);
      vector<Real> step = history_.step(at_.gradient, metric).cwiseMin(reach()).cwiseMax(-reach());
      for (int attempt = 0; !exhausted(); ++attempt) {
        if (attempt == 3 || !(at_.gradient.dot(step) > 0)) {
          history_.clear();
          step = (at_.gradient.array() * metric).max(-reach());
        }
        trial_.x = at_.x + step;
        evaluate(trial_);
        if (history_.empty() || improves(step)) {
          history_.record(step, at_.gradient - trial_.gradient);
          std::swap(at_, trial_);
          break;
        }
        step /= 4;
      }
    }
    return true;
  }

  affinity_matrix<Real>& affinity_;
  const array<Real>&a_, &b_;
  array<Real> f_;
  secant_history<Real> history_;
  iterate at_, trial_;
  Real regularization_ = 0;
  index_t sweeps_ = 0, max_sweeps_ = 0;
};

}  // namespace monge::detail
