// The affinities of a cloud with itself. Its entropic plan is symmetric, so one scaling serves rows
// and columns, half of the pairs suffice, and about a dozen sweeps do at any regularisation.
#pragma once

#include <monge/transport/log_kernel.hpp>
#include <monge/transport/panels.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

namespace monge::detail {

/// For K = exp(-C / epsilon) and w = a exp(x), the plan diag(w) K diag(w) / (w' K w) has the row
/// sums a where x maximises a.x - log(s), with s^2 = w' K w. That is the function which
/// `matrix_scaling` ascends, for a single column of mass 1 and sum s.
template <RealNumber Real>
class self_affinity {
 public:
  static constexpr bool symmetric = true;

  /// Both sides of `cloud` are the same points.
  self_affinity(cloud_geometry<Real> cloud, const Real& regularization, bool stored, int threads,
                progress_watch watch)
      : cloud_(std::move(cloud)),
        regularization_(regularization),
        grids_(grid_pair<Real>::find(cloud_)),
        threads_(threads),
        watch_(std::move(watch)) {
    if (grids_) {
      kernel_ = grids_->to_targets(regularization);
    } else if (stored) {
      entries_.resize(pairs_before(size()));
      static_cast<void>(sum_over_columns([&](index_t j, vector<Real>&, Eigen::Ref<vector<Real>>) {
        const std::span<Real> column(entries_.data() + pairs_before(j), j);
        costs_above(j, column);
        exponentiate(column);
      }));
    }
  }

  /// The regularisation is always the constructor's.
  Real build(const array<Real>& f, const Real& /*regularization*/) {
    absorbed_ = (f / regularization_).exp();
    return epsilon<Real>();
  }

  void sweep(const vector<Real>& weights, array<Real>& sums, array<Real>& spread) {
    using std::sqrt;
    watch_.advance();
    const vector<Real> w = weights.array() * absorbed_;
    const vector<Real> image = times(w);
    const Real total = w.dot(image);
    sums.setConstant(1, sqrt(total));
    spread = absorbed_ * image.array() / total;
  }

  [[nodiscard]] array<Real> column_masses() const { return array<Real>::Ones(1); }

  /// <P, C> for P = diag(w) K diag(w).
  [[nodiscard]] Real transport_cost(const vector<Real>& w) const {
    if (grids_) return grids_->transport_cost(w.array().log(), w.array().log(), regularization_);
    const auto add = [&](index_t j, vector<Real>& buffer, Eigen::Ref<vector<Real>> sums) {
      vector<Real> costs(j);
      costs_above(j, as_span(costs));
      if (!stored()) exponentiate(as_span(buffer = costs));
      costs = costs.cwiseMin((std::numeric_limits<Real>::max)());
      sums[j] = column_above(j, buffer).cwiseProduct(costs).dot(w.head(j));
    };
    return 2 * w.dot(sum_over_columns(add));
  }

 private:
  using column_body =
      std::function<void(index_t j, vector<Real>& buffer, Eigen::Ref<vector<Real>> sums)>;

  [[nodiscard]] index_t size() const { return cloud_.x.rows(); }
  [[nodiscard]] bool stored() const { return entries_.size() > 0; }
  [[nodiscard]] static index_t pairs_before(index_t j) { return j * (j - 1) / 2; }

  /// The costs in column j above the diagonal.
  void costs_above(index_t j, std::span<Real> out) const {
    squared_distances(cloud_.x, j, cloud_.x, 0, out, cloud_.scale);
    raise_to(out, cloud_.order / 2);
  }

  void exponentiate(std::span<Real> costs) const {
    array<Real>::Map(costs.data(), std::ssize(costs)) *= -1 / regularization_;
    truncated_exp(costs, affinity_depth<Real>());
  }

  /// The affinities there, which are in `buffer` unless they are stored.
  [[nodiscard]] Eigen::Map<const vector<Real>> column_above(index_t j,
                                                            const vector<Real>& buffer) const {
    return {stored() ? entries_.data() + pairs_before(j) : buffer.data(), j};
  }

  /// K w.
  [[nodiscard]] vector<Real> times(const vector<Real>& w) const {
    if (kernel_) return (*kernel_)(w.array().log()).array().exp();
    const auto add = [&](index_t j, vector<Real>& buffer, Eigen::Ref<vector<Real>> sums) {
      if (!stored()) {
        costs_above(j, as_span(buffer).first(j));
        exponentiate(as_span(buffer).first(j));
      }
      sums[j] += column_above(j, buffer).dot(w.head(j));
      sums.head(j) += w[j] * column_above(j, buffer);
    };
    return w + sum_over_columns(add);
  }

  /// Calls `body` for each column but the first, and returns the total of what it adds to `sums`.
  [[nodiscard]] vector<Real> sum_over_columns(const column_body& body) const {
    matrix<Real> parts = matrix<Real>::Zero(size(), part_count(pairs_before(size())));
    parallel_for(parts.cols(), threads_, [&](index_t part, int) {
      vector<Real> buffer(size());
      for (index_t j = 1 + part; j < size(); j += parts.cols()) {
        watch_.poll();
        body(j, buffer, parts.col(part));
      }
    });
    return parts.rowwise().sum();
  }

  cloud_geometry<Real> cloud_;
  Real regularization_;
  std::optional<grid_pair<Real>> grids_;
  std::optional<log_kernel<Real>> kernel_;
  int threads_;
  progress_watch watch_;
  vector<Real> entries_;  ///< K above its diagonal, column after column, if it is stored.
  array<Real> absorbed_;  ///< exp(f / epsilon).
};

}  // namespace monge::detail
