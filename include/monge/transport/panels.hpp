// A large table of entropic transport, stored or computed anew, in panels that stay in the cache.
#pragma once

#include <monge/core/cancellation.hpp>
#include <monge/core/parallel.hpp>
#include <monge/transport/cost_blocks.hpp>
#include <monge/transport/log_sum.hpp>

#include <algorithm>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace monge::detail {

/// With at most this many points, a side is too short for vector instructions.
inline constexpr index_t narrow_size = 64;

/// The parts into which threads divide a table. Their number depends on its size alone, so sums do
/// not depend on the threads.
[[nodiscard]] inline index_t part_count(index_t entries) {
  return std::clamp<index_t>(entries >> 20, 1, 16);
}

/// Asks Linux to back a fresh table with large pages. With small ones, the faults on first touching
/// it take as long as the few passes that a large regularisation needs.
inline void prefer_large_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t page = std::size_t{1} << 21;
  if (std::align(page, page, data, bytes)) madvise(data, bytes / page * page, MADV_HUGEPAGE);
#endif
}

/// Some neighbouring columns of a table, as a matrix A. It refers to entries that it does not own.
/// Those of a narrow table, which has few rows, are held transposed, so that the lines in memory
/// are always long.
template <RealNumber Real>
class panel {
 public:
  using values = Eigen::Ref<const array<Real>>;

  panel(const block_ref<Real>& held, bool narrow, index_t first)
      : held_(held), narrow_(narrow), first_(first) {}

  [[nodiscard]] index_t first() const { return first_; }
  [[nodiscard]] index_t cols() const { return narrow_ ? held_.rows() : held_.cols(); }
  [[nodiscard]] const block_ref<Real>& held() const { return held_; }

  /// The panel's share of an array with an entry for each column of the table.
  template <class Array>
  [[nodiscard]] auto of(Array& all) const {
    return all.segment(first_, cols());
  }

  /// A' u.
  [[nodiscard]] vector<Real> transpose_times(const vector<Real>& u) const {
    vector<Real> sum = vector<Real>::Zero(cols());
    add_product(!narrow_, u, sum);
    return sum;
  }

  /// sum += A v.
  void add_times(const vector<Real>& v, const Eigen::Ref<vector<Real>>& sum) const {
    add_product(narrow_, v, sum);
  }

  /// Lowers least_j to min_i (A_ij - f_i).
  void lower_to_column_minima(const values& f, const Eigen::Ref<array<Real>>& least) const {
    lower_to_minima(!narrow_, f, least);
  }

  /// Lowers least_i to min_j (A_ij - g_j).
  void lower_to_row_minima(const values& g, const Eigen::Ref<array<Real>>& least) const {
    lower_to_minima(narrow_, g, least);
  }

  /// sum_ij A_ij C_ij, in which zero times infinity is zero.
  [[nodiscard]] Real dot(const panel& costs) const {
    Real sum = 0;
    for (index_t k = 0; k < held_.cols(); ++k) {
      sum += held_.col(k).dot(costs.held_.col(k).cwiseMin((std::numeric_limits<Real>::max)()));
    }
    return sum;
  }

  /// A_ij = formula(A_ij, x_i, y_j). The formula gets a line of entries at a time, as an array.
  template <class Formula>
  void update(const values& x, const values& y, Formula formula) {
    for (index_t k = 0; k < held_.cols(); ++k) {
      Eigen::Map<array<Real>> line(held_.col(k).data(), held_.rows());
      if (narrow_) {
        line = formula(line, x[k], y);
      } else {
        line = formula(line, x, y[k]);
      }
    }
  }

  /// A_ij = exp(A_ij), down to `affinity_depth`.
  void exponentiate() {
    const index_t lines = held_.outerStride() == held_.rows() ? 1 : held_.cols();
    for (index_t k = 0; k < lines; ++k) {
      truncated_exp(std::span(held_.col(k).data(), held_.size() / lines), affinity_depth<Real>());
    }
  }

 private:
  void add_product(bool transposed, const vector<Real>& x, Eigen::Ref<vector<Real>> sum) const {
    if (transposed) {
      sum.noalias() += held_.transpose() * x;
    } else {
      sum.noalias() += held_ * x;
    }
  }

  /// Within each line, or else across the lines.
  void lower_to_minima(bool within, const values& potential, Eigen::Ref<array<Real>> least) const {
    for (index_t k = 0; k < held_.cols(); ++k) {
      if (within) {
        least[k] = std::min<Real>(least[k], (held_.col(k).array() - potential).minCoeff());
      } else {
        least = least.min(held_.col(k).array() - potential[k]);
      }
    }
  }

  block_ref<Real> held_;
  bool narrow_;
  index_t first_;
};

/// What the panels of a pass hold. If the table is not stored, that is always the costs.
enum class panel_contents {
  as_left,     ///< The stored entries, as the last pass left them.
  costs,       ///< The costs, read over the stored entries.
  costs_aside  ///< The costs, in memory of their own.
};

/// A table with the shape of a cost. Its panels are either stored, where their part of the plan
/// will lie, or read anew in each pass, which needs O(n + m) memory.
template <RealNumber Real>
class panel_table {
 public:
  /// The rows are the points of `row_side`, which may be the targets only if the table is narrow.
  panel_table(block_reader<Real> read, side row_side, index_t rows, index_t cols, bool stored,
              int threads, progress_watch watch)
      : read_(std::move(read)),
        row_side_(row_side),
        rows_(rows),
        cols_(cols),
        narrow_(rows <= narrow_size && cols > rows),
        stored_(stored),
        threads_(threads),
        watch_(std::move(watch)),
        // A cost matrix of the other storage order is read well only in some width.
        width_(std::min(cols, 16 * std::max<index_t>(1, 1024 / rows))),
        scratch_(worker_count(parts(), threads)) {
    if (!stored && !narrow_) width_ = std::clamp<index_t>(32768 / rows, 1, width_);
    if (stored && row_side == side::sources) entries_.resize(rows, cols);
    if (stored && row_side == side::targets) entries_.resize(cols, rows);
    prefer_large_pages(entries_.data(), sizeof(Real) * entries_.size());
  }

  [[nodiscard]] bool stored() const { return stored_; }
  [[nodiscard]] index_t parts() const { return part_count(rows_ * cols_); }

  /// Calls `body(panel, part)` for each panel; those of one part come in turn, on one thread. The
  /// cost is called from several threads only if the table is not stored.
  void for_each(panel_contents contents, const std::function<void(panel<Real>&, index_t)>& body) {
    const index_t panels = (cols_ + width_ - 1) / width_, count = parts();
    const bool read = !stored_ || contents != panel_contents::as_left;
    const bool in_place = stored_ && contents != panel_contents::costs_aside;
    parallel_for(count, stored_ && read ? 1 : threads_, [&](index_t part, int worker) {
      if (!in_place) scratch_[worker].resize(rows_ * width_);
      for (index_t k = panels * part / count; k < panels * (part + 1) / count; ++k) {
        watch_.poll();
        const index_t first = k * width_, size = std::min(width_, cols_ - first);
        panel<Real> one =
            in_place ? stored_panel(first, size) : panel_at(scratch_[worker].data(), first, size);
        if (read) read_(down(), narrow_ ? first : 0, narrow_ ? 0 : first, one.held());
        body(one, part);
      }
    });
  }

  /// The same columns as in `costs`: as they are stored, or else as a copy in `spare`.
  [[nodiscard]] panel<Real> beside(const panel<Real>& costs, matrix<Real>& spare) {
    if (stored_) return stored_panel(costs.first(), costs.cols());
    spare = costs.held();
    return panel_at(spare.data(), costs.first(), costs.cols());
  }

  /// Puts a stored panel into its place in the matrix that `take` returns. That is its last use.
  void settle(const panel<Real>& done, matrix<Real>& spare) {
    if (!stored_ || !narrow_ || row_side_ == side::targets) return;
    spare = done.held();
    copy_block<Real>(block_ref<Real>(spare).transpose(),
                     entries_.middleCols(done.first(), done.cols()));
  }

  /// The settled table with the sources as its rows, or nothing if it is not stored.
  [[nodiscard]] matrix<Real> take() { return std::move(entries_); }

  /// Throws if a cost is NaN or -infinity. Returns whether all of them, and their sum, are finite.
  [[nodiscard]] bool check_costs(std::string_view function, const panel<Real>& costs) const {
    const block_ref<Real>& held = costs.held();
    if (is_finite(held.colwise().sum().sum())) return true;
    for (index_t k = 0; k < held.cols(); ++k) {
      const index_t at = find_invalid_cost(held.col(k).data(), held.rows());
      if (at < 0) continue;
      index_t i = narrow_ ? costs.first() + at : at, j = narrow_ ? k : costs.first() + k;
      if (down() == side::targets) std::swap(i, j);
      reject_cost(function, i, j, held(at, k));
    }
    return false;
  }

 private:
  [[nodiscard]] side down() const { return narrow_ ? opposite(row_side_) : row_side_; }

  [[nodiscard]] panel<Real> panel_at(Real* data, index_t first, index_t size) const {
    return {matrix<Real>::Map(data, narrow_ ? size : rows_, narrow_ ? rows_ : size), narrow_,
            first};
  }

  [[nodiscard]] panel<Real> stored_panel(index_t first, index_t size) {
    if (row_side_ == side::targets) return {entries_.middleRows(first, size), narrow_, first};
    return panel_at(&entries_(0, first), first, size);
  }

  block_reader<Real> read_;
  side row_side_;
  index_t rows_, cols_;
  bool narrow_, stored_;
  int threads_;
  progress_watch watch_;
  index_t width_;  ///< The columns in a panel.
  std::vector<vector<Real>> scratch_;
  matrix<Real> entries_;
};

}  // namespace monge::detail
