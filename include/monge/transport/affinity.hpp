// The affinities K = exp(-C / epsilon) of any cost, kept within the range of the scalar.
#pragma once

#include <monge/core/cancellation.hpp>
#include <monge/transport/cost_blocks.hpp>
#include <monge/transport/panels.hpp>

#include <atomic>
#include <limits>
#include <utility>

namespace monge::detail {

/// K_ij = exp((f_i + g_j - C_ij) / epsilon), where g_j = min_i (C_ij - f_i) makes the largest entry
/// of each column 1. Every formula here is applied to one panel of columns at a time.
template <RealNumber Real>
class affinity_matrix {
 public:
  static constexpr bool symmetric = false;

  /// K has a row for each of the `rows` points of `row_side`, and a column for each of the masses
  /// b. The rest is as for `panel_table`.
  affinity_matrix(block_reader<Real> read, side row_side, index_t rows, array<Real> b, bool stored,
                  int threads, const progress_watch& watch)
      : table_(std::move(read), row_side, rows, b.size(), stored, threads, watch),
        watch_(watch),
        b_(std::move(b)),
        g_(b_.size()),
        parts_(rows, table_.parts()) {}

  /// The least cost in each row, among the columns with mass. Checks every cost, and sets `forbids`
  /// if one is +infinity.
  [[nodiscard]] array<Real> row_minima(bool& forbids) {
    const array<Real> closed = (b_ > 0).select(array<Real>::Zero(b_.size()), -infinity<Real>());
    std::atomic<bool> infinite = false;
    parts_.setConstant(infinity<Real>());
    table_.for_each(panel_contents::costs, [&](panel<Real>& costs, index_t part) {
      if (!table_.check_costs("sinkhorn", costs)) infinite = true;
      costs.lower_to_row_minima(costs.of(closed), parts_.col(part).array());
    });
    holds_costs_ = true;
    forbids = infinite;
    return parts_.rowwise().minCoeff();
  }

  /// Takes the mass from each column that is forbidden to all rows whose f is not -infinity.
  void close_unreachable(const array<Real>& f) {
    table_.for_each(holds_costs_ ? panel_contents::as_left : panel_contents::costs,
                    [&](panel<Real>& costs, index_t) { find_g(costs, f); });
    b_ = (g_ < largest()).select(b_, 0);
  }

  /// A row whose f is -infinity is left empty. The work waits for the next sweep, which then finds
  /// each panel in the cache.
  Real build(const array<Real>& f, const Real& regularization) {
    if (table_.stored() && !holds_costs_)
      table_.for_each(panel_contents::costs, [](panel<Real>&, index_t) {});
    f_ = f;
    rate_ = 1 / regularization;
    holds_costs_ = false;
    fresh_ = true;
    return epsilon<Real>();
  }

  /// Sinkhorn's iteration: sums = K' u, v = b / sums, spread = K v.
  void sweep(const vector<Real>& u, array<Real>& sums, array<Real>& spread) {
    watch_.advance();
    sums.resize(b_.size());
    parts_.setZero();
    table_.for_each(panel_contents::as_left, [&](panel<Real>& k, index_t part) {
      if (fresh_) find_g(k, f_);
      if (fresh_ || !table_.stored()) to_affinities(k);
      // Only a column without mass can be empty.
      k.of(sums) = k.transpose_times(u).cwiseMax((std::numeric_limits<Real>::min)());
      const vector<Real> v = k.of(b_) / k.of(sums);
      k.add_times(v, parts_.col(part));
    });
    fresh_ = false;
    spread = parts_.rowwise().sum();
  }

  /// Returns <P, C> for P = diag(u) K diag(v). A stored K becomes that plan.
  [[nodiscard]] Real finish(const array<Real>& u, const array<Real>& v) {
    parts_.setZero();
    table_.for_each(panel_contents::costs_aside, [&](panel<Real>& costs, index_t part) {
      matrix<Real> spare;
      panel<Real> plan = table_.beside(costs, spare);
      if (!table_.stored()) to_affinities(plan);
      plan.update(u, plan.of(v), [](const auto& k_ij, const auto& u_i, const auto& v_j) {
        return k_ij * (u_i * v_j);
      });
      parts_(0, part) += plan.dot(costs);
      table_.settle(plan, spare);
    });
    return parts_.row(0).sum();
  }

  [[nodiscard]] const array<Real>& column_masses() const { return b_; }
  [[nodiscard]] const array<Real>& offsets() const { return g_; }
  /// After `finish`: the plan with the sources as its rows, or nothing if K is not stored.
  [[nodiscard]] matrix<Real> take_plan() { return table_.take(); }

 private:
  [[nodiscard]] static Real largest() { return (std::numeric_limits<Real>::max)(); }

  void find_g(const panel<Real>& costs, const array<Real>& f) {
    costs.of(g_) = largest();
    costs.lower_to_column_minima(f, costs.of(g_));
  }

  void to_affinities(panel<Real>& costs) const {
    costs.update(f_, costs.of(g_), [this](const auto& c_ij, const auto& f_i, const auto& g_j) {
      return (g_j - (c_ij - f_i)) * rate_;
    });
    costs.exponentiate();
  }

  panel_table<Real> table_;
  progress_watch watch_;
  array<Real> b_, f_, g_;
  Real rate_ = 0;             ///< 1 / epsilon.
  bool holds_costs_ = false;  ///< The stored panels hold C, and not yet K.
  bool fresh_ = false;        ///< K has been built, but not yet swept.
  matrix<Real> parts_;        ///< A column of sums for each part of the table.
};

}  // namespace monge::detail
