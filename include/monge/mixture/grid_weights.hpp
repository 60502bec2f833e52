// Maximum-likelihood weights on fixed atoms: maximise L(w) = sum_i v_i log (F w)_i over the
// simplex, where the shares v of the observations sum to 1.
//
// Let D_j = sum_i v_i F_ij / (F w)_i. For any other weights w*, Jensen's inequality gives
// L(w*) - L(w) <= log sum_j w*_j D_j <= log max_j D_j. That bound is the certificate, and it is 0
// at the maximum. The method is Newton's, on the atoms in use and a few with D_j > 1.
#pragma once

#include <monge/core/points.hpp>
#include <monge/core/types.hpp>
#include <monge/mixture/grid_likelihood.hpp>
#include <monge/mixture/nonnegative_step.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace monge::detail {

template <class Real>
class grid_weights {
 public:
  /// `places` has a row of coordinates for each atom. The start covers every observation with an
  /// atom under which it has at least a third of its greatest likelihood.
  grid_weights(const grid_likelihood<Real>& table, vector<Real> shares, const matrix<Real>& places)
      : table_(table), shares_(std::move(shares)), places_(places) {
    vector<Real> covered = vector<Real>::Zero(table.rows());
    vector<Real> buffer;
    vector<Real> row(table.columns());
    std::vector<Real> masses;
    for (index_t i = 0; i < table.rows(); ++i) {
      if (3 * covered[i] >= 1) continue;
      for (index_t j = 0; j < row.size(); ++j) row[j] = table.column(j, i, 1, buffer)[0];
      row.maxCoeff(&support_.emplace_back());
      const auto column = table.column(support_.back(), 0, table.rows(), buffer);
      covered = covered.cwiseMax(column);
      masses.push_back(column.dot(shares_));
    }
    weights_ = to_vector<Real>(masses);
    refresh();
  }

  [[nodiscard]] const std::vector<index_t>& support() const { return support_; }
  [[nodiscard]] const vector<Real>& weights() const { return weights_; }
  [[nodiscard]] const vector<Real>& gradient() const { return gradient_; }

  [[nodiscard]] Real gap() const {
    using std::log;
    return std::max<Real>(log(gradient_.maxCoeff()), 0);
  }

  [[nodiscard]] Real value() const {
    return (density_.array().log() + table_.log_peaks().array()).matrix().dot(shares_);
  }

  /// One Newton step for L(w) - sum w over w >= 0, whose maximum lies on the simplex. Returns false
  /// if rounding leaves nothing to gain.
  bool improve() {
    add_candidates();
    matrix<Real> hessian = table_.gram(support_, shares_.cwiseSqrt().cwiseQuotient(density_));
    // Neighbouring atoms have nearly the same column.
    hessian.diagonal() *= 1 + 64 * Real(weights_.size()) * epsilon<Real>();
    const vector<Real> ascent = take_rows(gradient_, support_).array() - 1;
    const vector<Real> step = nonnegative_step(hessian, ascent, weights_);
    const Real promised = ascent.dot(step);

    // The quadratic model of the logarithm fails near 0, so no density may lose more than 95%.
    const vector<Real> change = table_.combine(support_, step).cwiseQuotient(density_);
    Real length = Real(0.95) / std::max<Real>(-change.minCoeff(), Real(0.95));
    // Where no density changes by more than a tenth, the model is good enough to ensure a gain.
    const Real largest = change.cwiseAbs().maxCoeff();
    while (length * largest > Real(0.1) &&
           (1 + length * change.array()).log().matrix().dot(shares_) - length * step.sum() <
               length * promised / 4) {
      length /= 2;
    }
    weights_ += length * step;
    refresh();
    return largest > 16 * epsilon<Real>();
  }

 private:
  /// Around each atom in use, adds the grid atom with the largest D_j, if that exceeds 1. The
  /// atoms are left in the grid's order.
  void add_candidates() {
    const matrix<Real> used = take_rows(places_, support_);
    std::vector<index_t> best = support_;
    vector<Real> distances(used.rows());
    for (index_t j = 0; j < gradient_.size(); ++j) {
      if (gradient_[j] <= 1) continue;
      index_t nearest = 0;
      squared_distances(places_, j, used, 0, as_span(distances));
      distances.minCoeff(&nearest);
      if (gradient_[j] > gradient_[best[nearest]]) best[nearest] = j;
    }
    vector<Real> on_grid = vector<Real>::Zero(gradient_.size());
    for (index_t s = 0; s < weights_.size(); ++s) on_grid[support_[s]] += weights_[s];
    support_.insert(support_.end(), best.begin(), best.end());
    std::sort(support_.begin(), support_.end());
    support_.erase(std::unique(support_.begin(), support_.end()), support_.end());
    weights_ = take_rows(on_grid, support_);
  }

  /// Drops the atoms without weight, and recomputes F w and D.
  void refresh() {
    std::vector<index_t> kept = positive_places(weights_);
    weights_ = take_rows(weights_, kept);
    for (index_t& s : kept) s = support_[s];
    support_ = std::move(kept);
    weights_ /= weights_.sum();
    density_ = table_.combine(support_, weights_);
    gradient_ = table_.correlate(shares_.cwiseQuotient(density_));
  }

  const grid_likelihood<Real>& table_;
  vector<Real> shares_;
  const matrix<Real>& places_;
  std::vector<index_t> support_;
  vector<Real> weights_;
  vector<Real> density_;
  vector<Real> gradient_;
};

}  // namespace monge::detail
