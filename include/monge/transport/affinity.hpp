// The affinities K = exp(-C / epsilon) of any cost, kept within the range of the scalar.
#pragma once

#include <monge/core/cancellation.hpp>
#include <monge/core/parallel.hpp>
#include <monge/transport/cost_blocks.hpp>
#include <monge/transport/log_sum.hpp>

#include <algorithm>
#include <atomic>
#include <functional>
#include <limits>
#include <memory>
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

/// K_ij = exp((f_i + g_j - C_ij) / epsilon), where g makes the largest entry of each column 1.
///
/// The columns are taken in panels that stay in the cache. These are either stored, where their
/// part of the plan will lie, or computed anew in each pass, which needs O(n + m) memory. If K is
/// narrow, that is, has few rows, each panel is held transposed.
template <RealNumber Real>
class affinity_matrix {
 public:
  static constexpr bool symmetric = false;

  /// K has a row for each of the `rows` points of `row_side`, which may be the targets only if K is
  /// narrow, and a column for each of `masses`.
  affinity_matrix(block_reader<Real> read, side row_side, index_t rows, array<Real> masses,
                  bool stored, int threads, progress_watch watch)
      : read_(std::move(read)),
        row_side_(row_side),
        rows_(rows),
        masses_(std::move(masses)),
        narrow_(rows <= narrow_size && masses_.size() > rows),
        stored_(stored),
        threads_(threads),
        watch_(std::move(watch)),
        // A cost matrix of the other storage order is read well only in some width.
        width_(std::min(masses_.size(), 16 * std::max<index_t>(1, 1024 / rows))),
        offsets_(masses_.size()),
        parts_(rows, part_count(rows * masses_.size())) {
    if (!stored && !narrow_) width_ = std::clamp<index_t>(32768 / rows, 1, width_);
    if (stored && row_side == side::sources) entries_.resize(rows, masses_.size());
    if (stored && row_side == side::targets) entries_.resize(masses_.size(), rows);
    prefer_large_pages(entries_.data(), sizeof(Real) * entries_.size());
    scratch_.resize(worker_count(parts_.cols(), threads));
  }

  /// The least cost in each row, among the columns with mass. Checks every cost, and sets `forbids`
  /// if one is +infinity.
  [[nodiscard]] array<Real> row_minima(bool& forbids) {
    const array<Real> closed = (masses_ > 0).select(array<Real>::Zero(cols()), -infinity<Real>());
    std::atomic<bool> infinite = false;
    parts_.setConstant(infinity<Real>());
    for_each_panel(true, [&](index_t first, index_t size, block_ref<Real> costs, index_t part) {
      if (!is_finite(costs.colwise().sum().sum())) {
        check_costs(first, costs);
        infinite = true;
      }
      lower_to_minima(costs, closed.segment(first, size), narrow_, parts_.col(part).array());
    });
    holds_costs_ = stored_;
    forbids = infinite;
    return parts_.rowwise().minCoeff();
  }

  /// Takes the mass from each column that is forbidden to all rows whose f is not -infinity.
  void close_unreachable(const array<Real>& f) {
    for_each_panel(!holds_costs_, [&](index_t first, index_t size, block_ref<Real> costs, index_t) {
      find_offsets(first, size, costs, f);
    });
    masses_ = (offsets_ < largest()).select(masses_, 0);
  }

  /// A row whose f is -infinity is left empty. The work waits for the next sweep, which then finds
  /// each panel in the cache.
  Real build(const array<Real>& f, const Real& regularization) {
    if (stored_ && !holds_costs_) {
      for_each_panel(true, [](index_t, index_t, const block_ref<Real>&, index_t) {});
    }
    f_ = f;
    rate_ = 1 / regularization;
    holds_costs_ = false;
    fresh_ = true;
    return epsilon<Real>();
  }

  void sweep(const vector<Real>& weights, array<Real>& sums, array<Real>& spread) {
    watch_.advance();
    sums.resize(cols());
    parts_.setZero();
    for_each_panel(!stored_, [&](index_t first, index_t size, block_ref<Real> panel, index_t part) {
      if (fresh_) find_offsets(first, size, panel, f_);
      if (fresh_ || !stored_) exponentiate(first, size, panel);
      vector<Real> scalings = vector<Real>::Zero(size);
      add_product(panel, !narrow_, weights, scalings);
      // Only a column without mass can be empty.
      sums.segment(first, size) = scalings.cwiseMax((std::numeric_limits<Real>::min)());
      scalings = masses_.segment(first, size) / sums.segment(first, size);
      add_product(panel, narrow_, scalings, parts_.col(part));
    });
    fresh_ = false;
    spread = parts_.rowwise().sum();
  }

  /// Returns <P, C> for P = diag(u) K diag(v). A stored K becomes that plan.
  [[nodiscard]] Real finish(const array<Real>& u, const array<Real>& v) {
    parts_.setZero();
    const auto add = [&](index_t first, index_t size, block_ref<Real> costs, index_t part) {
      matrix<Real> computed;
      if (!stored_) exponentiate(first, size, computed = costs);
      block_ref<Real> plan = stored_ ? stored_panel(first, size) : block_ref<Real>(computed);
      const line_ref down = narrow_ ? line_ref(v.segment(first, size)) : line_ref(u);
      for (index_t k = 0; k < plan.cols(); ++k) {
        plan.col(k).array() *= down * (narrow_ ? u[k] : v[first + k]);
        parts_(0, part) += plan.col(k).dot(costs.col(k).cwiseMin(largest()));
      }
      if (stored_ && narrow_ && row_side_ == side::sources) {
        costs = plan;
        copy_block<Real>(costs.transpose(), entries_.middleCols(first, size));
      }
    };
    for_each_panel(true, add, true);
    return parts_.row(0).sum();
  }

  [[nodiscard]] const array<Real>& column_masses() const { return masses_; }
  [[nodiscard]] const array<Real>& offsets() const { return offsets_; }  ///< g.
  /// After `finish`: the plan with the sources as its rows, or nothing if K is not stored.
  [[nodiscard]] matrix<Real> take_plan() { return std::move(entries_); }

 private:
  using line_ref = Eigen::Ref<const array<Real>>;
  using panel_body =
      std::function<void(index_t first, index_t size, block_ref<Real> panel, index_t part)>;

  [[nodiscard]] static Real largest() { return (std::numeric_limits<Real>::max)(); }
  [[nodiscard]] index_t cols() const { return masses_.size(); }
  [[nodiscard]] side down() const { return narrow_ ? opposite(row_side_) : row_side_; }

  [[nodiscard]] block_ref<Real> panel_at(Real* data, index_t size) const {
    return matrix<Real>::Map(data, narrow_ ? size : rows_, narrow_ ? rows_ : size);
  }

  [[nodiscard]] block_ref<Real> stored_panel(index_t first, index_t size) {
    if (row_side_ == side::targets) return entries_.middleRows(first, size);
    return panel_at(&entries_(0, first), size);
  }

  /// Visits the panels, after filling each with its costs if `read`. With `aside`, that leaves the
  /// stored panels as they are. The cost is called from several threads only if K is not stored.
  void for_each_panel(bool read, const panel_body& body, bool aside = false) {
    const index_t panels = (cols() + width_ - 1) / width_, parts = parts_.cols();
    const bool in_place = stored_ && !aside;
    parallel_for(parts, stored_ && read ? 1 : threads_, [&](index_t part, int worker) {
      if (!in_place) scratch_[worker].resize(rows_ * width_);
      for (index_t k = panels * part / parts; k < panels * (part + 1) / parts; ++k) {
        watch_.poll();
        const index_t first = k * width_, size = std::min(width_, cols() - first);
        const block_ref<Real> panel =
            in_place ? stored_panel(first, size) : panel_at(scratch_[worker].data(), size);
        if (read) read_(down(), narrow_ ? first : 0, narrow_ ? 0 : first, panel);
        body(first, size, panel, part);
      }
    });
  }

  void check_costs(index_t first, const block_ref<Real>& costs) const {
    for (index_t k = 0; k < costs.cols(); ++k) {
      const index_t at = find_invalid_cost(costs.col(k).data(), costs.rows());
      if (at < 0) continue;
      index_t i = narrow_ ? first + at : at, j = narrow_ ? k : first + k;
      if (down() == side::targets) std::swap(i, j);
      reject_cost("sinkhorn", i, j, costs(at, k));
    }
  }

  /// Lowers `minima` to the least cost less `potential` within each column of a block, or else
  /// across the columns.
  static void lower_to_minima(const block_ref<Real>& costs, const line_ref& potential, bool within,
                              Eigen::Ref<array<Real>> minima) {
    for (index_t k = 0; k < costs.cols(); ++k) {
      if (within) {
        minima[k] = std::min<Real>(minima[k], (costs.col(k).array() - potential).minCoeff());
      } else {
        minima = minima.min(costs.col(k).array() - potential[k]);
      }
    }
  }

  void find_offsets(index_t first, index_t size, const block_ref<Real>& costs,
                    const array<Real>& f) {
    offsets_.segment(first, size) = largest();
    lower_to_minima(costs, f, !narrow_, offsets_.segment(first, size));
  }

  /// Turns a panel of costs into affinities.
  void exponentiate(index_t first, index_t size, block_ref<Real> panel) const {
    const bool contiguous = panel.outerStride() == panel.rows();
    for (index_t k = 0; k < panel.cols(); ++k) {
      Eigen::Map<array<Real>> line(panel.col(k).data(), panel.rows());
      if (narrow_) {
        line = (offsets_.segment(first, size) - (line - f_[k])) * rate_;
      } else {
        line = (offsets_[first + k] - (line - f_)) * rate_;
      }
      if (!contiguous) truncated_exp(as_span(line), affinity_depth<Real>());
    }
    if (contiguous) truncated_exp(std::span(panel.data(), panel.size()), affinity_depth<Real>());
  }

  static void add_product(const block_ref<Real>& panel, bool transposed, const vector<Real>& x,
                          Eigen::Ref<vector<Real>> sum) {
    if (transposed) {
      sum.noalias() += panel.transpose() * x;
    } else {
      sum.noalias() += panel * x;
    }
  }

  block_reader<Real> read_;
  side row_side_;
  index_t rows_;
  array<Real> masses_;
  bool narrow_, stored_;
  int threads_;
  progress_watch watch_;
  index_t width_;  ///< The columns of K in a panel.
  array<Real> f_, offsets_;
  Real rate_ = 0;  ///< 1 / epsilon.
  matrix<Real> entries_;
  bool holds_costs_ = false;  ///< The stored panels hold C, and not yet K.
  bool fresh_ = false;        ///< K has been built, but not yet swept.
  matrix<Real> parts_;        ///< A column of sums for each part.
  std::vector<vector<Real>> scratch_;
};

}  // namespace monge::detail
