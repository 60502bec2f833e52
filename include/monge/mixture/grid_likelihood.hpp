// The table F_ij = f(x_i | theta_j) behind the likelihood of weights on fixed atoms.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/exponential.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/types.hpp>
#include <monge/mixture/family.hpp>
#include <monge/mixture/mixing_measure.hpp>

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

namespace monge::detail {

/// F with each row divided by its largest entry. Up to 2^25 entries are stored, and columns beyond
/// those are computed anew when they are needed, so memory is O(rows + columns) past that point.
template <class Real>
class grid_likelihood {
 public:
  /// `log_column(j, first, out)` writes log F_ij for the rows from `first` on.
  using column_function = std::function<void(index_t, index_t, Eigen::Ref<vector<Real>>)>;

  grid_likelihood(std::string_view function, index_t rows, index_t columns,
                  column_function log_column, int threads, progress_watch watch)
      : log_column_(std::move(log_column)),
        columns_(columns),
        threads_(threads),
        watch_(std::move(watch)),
        log_peaks_(vector<Real>::Constant(rows, -infinity<Real>())),
        stored_(rows, std::min(columns, (index_t{1} << 25) / rows)) {
    const row_chunks chunks(rows);
    parallel_for(chunks.size(), threads, [&](index_t chunk, int /*worker*/) {
      chunks.for_each_block(chunk, [&](index_t first, index_t size) {
        watch_.poll();
        auto peaks = log_peaks_.segment(first, size);
        vector<Real> logs(size);
        for (index_t j = 0; j < columns; ++j) {
          log_column_(j, first, logs);
          peaks = peaks.cwiseMax(logs);
        }
        if (!is_finite(peaks.minCoeff()))
          reject(function, "no atom of the grid can produce one of the points");
      });
    });
    parallel_for(stored_.cols(), chunks.size() == 1 ? 1 : threads, [&](index_t j, int /*worker*/) {
      watch_.poll();
      for_each_block(0, rows, [&](index_t first, index_t size) {
        compute(j, first, stored_.col(j).segment(first, size));
      });
    });
  }

  [[nodiscard]] index_t rows() const { return log_peaks_.size(); }
  [[nodiscard]] index_t columns() const { return columns_; }
  [[nodiscard]] int threads() const { return rows() < 4096 ? 1 : threads_; }
  [[nodiscard]] const vector<Real>& log_peaks() const { return log_peaks_; }

  /// Part of column j; `buffer` holds it if it is not stored.
  [[nodiscard]] Eigen::Map<const vector<Real>> column(index_t j, index_t first, index_t size,
                                                      vector<Real>& buffer) const {
    if (size > mixture_block) watch_.poll();
    if (j < stored_.cols()) return {&stored_(first, j), size};
    buffer.resize(size);
    compute(j, first, buffer);
    return {buffer.data(), size};
  }

  /// The sum of weights[s] times column chosen[s].
  [[nodiscard]] vector<Real> combine(const std::vector<index_t>& chosen,
                                     const vector<Real>& weights) const {
    vector<Real> sum = vector<Real>::Zero(rows());
    vector<Real> buffer;
    for (index_t s = 0; s < weights.size(); ++s) {
      if (weights[s] != 0) sum += weights[s] * column(chosen[s], 0, rows(), buffer);
    }
    return sum;
  }

  /// F' v.
  [[nodiscard]] vector<Real> correlate(const vector<Real>& v) const {
    vector<Real> products(columns_);
    std::vector<vector<Real>> buffers(worker_count(columns_, threads()));
    parallel_for(columns_, threads(), [&](index_t j, int worker) {
      products[j] = column(j, 0, rows(), buffers[worker]).dot(v);
    });
    return products;
  }

  /// A' A, where A is the chosen columns with row i multiplied by scales[i]. Each block of rows
  /// skips the columns that vanish on it.
  [[nodiscard]] matrix<Real> gram(const std::vector<index_t>& chosen,
                                  const vector<Real>& scales) const {
    const index_t count = std::ssize(chosen);
    // Newton's step keeps several tables of this size.
    check_dense("deconvolve", "the atoms of grid that are in use", count, count,
                "take the points in separate ranges", max_dense_entries / 4);
    const row_chunks chunks(rows(), std::min<index_t>(32, (index_t{1} << 22) / square(count)));
    std::vector<matrix<Real>> parts(chunks.size(), matrix<Real>::Zero(count, count));
    parallel_for(chunks.size(), threads(), [&](index_t chunk, int /*worker*/) {
      matrix<Real> block;
      vector<Real> buffer;
      std::vector<index_t> present;
      chunks.for_each_block(chunk, [&](index_t first, index_t size) {
        watch_.poll();
        block.resize(size, count);
        present.clear();
        for (index_t s = 0; s < count; ++s) {
          auto next = block.col(std::ssize(present));
          next = column(chosen[s], first, size, buffer).cwiseProduct(scales.segment(first, size));
          if (next.sum() != 0) present.push_back(s);
        }
        parts[chunk](as_span(present), as_span(present)) +=
            column_gram(block.leftCols(std::ssize(present)));
      });
    });
    for (index_t chunk = 1; chunk < chunks.size(); ++chunk) parts[0] += parts[chunk];
    return std::move(parts[0]);
  }

 private:
  void compute(index_t j, index_t first, Eigen::Ref<vector<Real>> out) const {
    log_column_(j, first, out);
    out -= log_peaks_.segment(first, out.size());
    truncated_exp(as_span(out), odds_depth<Real>());
  }

  column_function log_column_;
  index_t columns_;
  int threads_;
  progress_watch watch_;
  vector<Real> log_peaks_;
  matrix<Real> stored_;
};

}  // namespace monge::detail
