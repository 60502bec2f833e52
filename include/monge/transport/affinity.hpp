// The affinities K = exp(-C / epsilon) of entropic transport, kept within the range of the scalar.
#pragma once

#include <monge/core/cancellation.hpp>
#include <monge/core/exponential.hpp>
#include <monge/core/parallel.hpp>
#include <monge/transport/cost.hpp>
#include <monge/transport/plan.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

namespace monge::detail {

/// Affinities below exp(-affinity_depth) count as zero. Products then never become subnormal,
/// which would be slow, and scalings have room to move before the loss is felt.
template <class Real>
[[nodiscard]] Real affinity_depth() {
  using std::log;
  return -10 * log(epsilon<Real>());
}

/// log sum exp(values), which is -infinity if all the values are. Overwrites them.
template <class Real>
[[nodiscard]] Real log_sum_exp(array<Real>& values) {
  using std::log;
  const Real largest = values.maxCoeff();
  if (!is_finite(largest)) return largest;
  values -= largest;
  truncated_exp(as_span(values), affinity_depth<Real>());
  return largest + log(values.sum());
}

/// K_ij = exp((f_i + g_j - C_ij) / epsilon), where g makes the largest entry of each column 1.
template <RealNumber Real>
class affinity_matrix {
 public:
  /// `read` gives the columns of C. Those of zero `mass` are left empty.
  affinity_matrix(const line_reader<Real>& read, index_t rows, const array<Real>& mass, int threads,
                  progress_watch watch)
      : read_(read),
        mass_(mass),
        threads_(threads),
        watch_(std::move(watch)),
        all_(rows),
        buffer_(rows),
        entries_(rows, mass.size()),
        offsets_(array<Real>::Zero(mass.size())),
        // The number of parts depends on the size alone, so sums do not depend on the threads.
        parts_(rows, std::clamp<index_t>(entries_.size() >> 20, 1, 16)) {
    std::iota(all_.begin(), all_.end(), 0);
  }

  [[nodiscard]] Eigen::Map<const array<Real>> costs(index_t j) {
    watch_.poll();
    return {read_(j, all_, buffer_.data()), buffer_.size()};
  }

  /// A row whose f is -infinity is left empty.
  void build(const array<Real>& f, const Real& regularization) {
    for (index_t j = 0; j < entries_.cols(); ++j) {
      Eigen::Map<array<Real>> column(entries_.col(j).data(), entries_.rows());
      if (mass_[j] == 0) {
        column.setZero();
        continue;
      }
      column = costs(j) - f;
      offsets_[j] = column.minCoeff();
      column = (offsets_[j] - column) * (1 / regularization);
      truncated_exp(as_span(column), affinity_depth<Real>());
    }
  }

  /// Both halves of a Sinkhorn iteration in one pass over memory: sums = K' weights and
  /// spread = K (mass / sums). Columns without mass get a sum of 1.
  void sweep(const vector<Real>& weights, array<Real>& sums, array<Real>& spread) {
    watch_.advance();
    sums.resize(entries_.cols());
    const auto sweep_part = [&](index_t part, int) {
      watch_.poll();
      parts_.col(part).setZero();
      const index_t end = entries_.cols() * (part + 1) / parts_.cols();
      for (index_t j = entries_.cols() * part / parts_.cols(); j < end; ++j) {
        sums[j] = 1;
        if (mass_[j] == 0) continue;
        sums[j] = entries_.col(j).dot(weights);
        parts_.col(part) += (mass_[j] / sums[j]) * entries_.col(j);
      }
    };
    if (parts_.cols() == 1) {
      sweep_part(0, 0);
    } else {
      parallel_for(parts_.cols(), threads_, sweep_part);
    }
    spread = parts_.rowwise().sum();
  }

  [[nodiscard]] const array<Real>& offsets() const { return offsets_; }  ///< g.
  [[nodiscard]] matrix<Real>& entries() { return entries_; }

 private:
  const line_reader<Real>& read_;
  const array<Real>& mass_;
  int threads_;
  progress_watch watch_;
  std::vector<int> all_;
  array<Real> buffer_;
  matrix<Real> entries_;
  array<Real> offsets_;
  matrix<Real> parts_;
};

}  // namespace monge::detail
