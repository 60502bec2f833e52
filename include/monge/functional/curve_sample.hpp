// A sample of curves, each known at finitely many design points.
#pragma once

#include <monge/core/broken_line.hpp>
#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace monge {

/// Places on the line: contiguous numbers, or any Eigen vector, row or expression of one.
template <class P>
concept DesignPoints = ContiguousNumbers<P> || requires(const P& points) {
  points.derived();
};

/// One curve with design points of its own.
template <RealNumber Real = double>
struct curve {
  vector<Real> points{};  ///< Increasing.
  vector<Real> values{};
};

namespace detail {

/// A copy of `points`, which must be finite.
template <class Real, DesignPoints Points>
[[nodiscard]] vector<Real> to_points(std::string_view function, std::string_view name,
                                     const Points& points) {
  vector<Real> copy;
  if constexpr (requires { points.derived(); }) {
    if (points.rows() > 1 && points.cols() > 1) {
      reject(function, name, " is ", points.rows(), " x ", points.cols(), ", but must be a vector");
    }
    copy = points.template cast<Real>().eval().reshaped();
  } else {
    copy = to_vector<Real>(points);
  }
  check_all_finite(function, name, copy);
  return copy;
}

/// The length of the part of `domain` that is nearest to each of the increasing `points`: the
/// weights of the trapezoidal rule where the points span the domain. Points outside it get none.
template <class Real>
[[nodiscard]] vector<Real> cell_widths(const vector<Real>& points, const interval<Real>& domain) {
  vector<Real> widths = vector<Real>::Zero(points.size());
  Real from = domain.lower;
  for (index_t i = 0; i < points.size(); ++i) {
    if (!domain.contains(points[i])) continue;
    const bool last = i + 1 == points.size() || points[i + 1] > domain.upper;
    const Real to = last ? domain.upper : Real(points[i] + (points[i + 1] - points[i]) / 2);
    widths[i] = to - from;
    from = to;
  }
  return widths;
}

}  // namespace detail

/// Curves on one grid, even or not, or each on design points of its own.
template <RealNumber Real = double>
class curve_sample {
 public:
  using value_type = Real;

  /// Consecutive curves that share their design points, one curve a row.
  struct block {
    vector<Real> points;
    matrix<Real> values;
  };

  /// Curves that are the rows of `values`, at the increasing points of `grid`. Errors call the
  /// sample `name`. Throws std::invalid_argument unless the grid increases, all is finite, and the
  /// sizes agree.
  template <DesignPoints Grid, class Values>
  curve_sample(const Grid& grid, const Eigen::MatrixBase<Values>& values,
               std::string_view name = "values") {
    vector<Real> points = detail::to_points<Real>(function, "grid", grid);
    check_increasing("grid", points);
    if (values.rows() == 0) detail::reject(function, name, " holds no curve");
    if (values.cols() != points.size()) {
      detail::reject(function, name, " has ", values.cols(), " columns, but the grid has ",
                     points.size(), " points; each row must be one curve");
    }
    blocks_.push_back({points, values.template cast<Real>()});
    detail::check_all_finite(function, name, blocks_.back().values);
    grid_ = std::move(points);
    size_ = values.rows();
  }

  /// Curves whose design points differ. To leave out a missing value, leave out its point. It sorts
  /// all the points, and has the same errors.
  explicit curve_sample(const std::vector<curve<Real>>& curves) : size_(std::ssize(curves)) {
    if (curves.empty()) detail::reject(function, "curves holds no curve");
    std::vector<Real> pooled;
    for (const auto& [points, values] : curves) {
      const std::string name = "curves[" + std::to_string(blocks_.size()) + "]";
      detail::check_all_finite(function, name + ".points", points);
      check_increasing(name + ".points", points);
      detail::check_size(function, name + ".values", values.size(), points.size());
      detail::check_all_finite(function, name + ".values", values);
      blocks_.push_back({points, values.transpose()});
      pooled.insert(pooled.end(), points.begin(), points.end());
    }
    sort_values(detail::as_span(pooled));
    const index_t distinct = std::unique(pooled.begin(), pooled.end()) - pooled.begin();
    const index_t mean_length = std::ssize(pooled) / size_;
    grid_.resize((std::min)(distinct, std::max<index_t>(256, 2 * mean_length)));
    for (index_t i = 0; i < grid_.size(); ++i) {
      grid_[i] = pooled[i * (distinct - 1) / std::max<index_t>(grid_.size() - 1, 1)];
    }
  }

  [[nodiscard]] index_t size() const { return size_; }
  [[nodiscard]] const std::vector<block>& blocks() const { return blocks_; }
  [[nodiscard]] interval<Real> domain() const { return {grid_[0], grid_[grid_.size() - 1]}; }

  /// The shared grid. Where design points differ, their union, thinned evenly to 256 points or to
  /// twice the mean number on a curve, whichever is more.
  [[nodiscard]] const vector<Real>& grid() const { return grid_; }

  /// The curves at `points`, one a row: straight between design points and level beyond them. A
  /// result beyond `max_dense_entries` is refused.
  template <DesignPoints Points>
  [[nodiscard]] matrix<Real> evaluate(const Points& points) const {
    const vector<Real> at = detail::to_points<Real>(function, "points", points);
    detail::check_dense(function, "the curves and points", size_, at.size());
    return stack(at.size(),
                 [&](const block& b) { return detail::broken_lines(b.points, b.values, at); });
  }

  /// The matrix of `rows_of(block)`, which has `columns` columns, for one block after another.
  template <class RowsOf>
  [[nodiscard]] matrix<Real> stack(index_t columns, const RowsOf& rows_of) const {
    if (blocks_.size() == 1) return rows_of(blocks_[0]);
    matrix<Real> result(size_, columns);
    index_t row = 0;
    for (const block& b : blocks_) {
      result.middleRows(row, b.values.rows()) = rows_of(b);
      row += b.values.rows();
    }
    return result;
  }

 private:
  static constexpr std::string_view function = "curve_sample";

  static void check_increasing(std::string_view name, const vector<Real>& points) {
    if (points.size() == 0) detail::reject(function, name, " is empty");
    for (index_t i = 1; i < points.size(); ++i) {
      if (points[i] > points[i - 1]) continue;
      detail::reject(function, name, "[", i, "] is ", points[i], ", but must be above ",
                     points[i - 1], ", the point before it");
    }
  }

  std::vector<block> blocks_;
  vector<Real> grid_;
  index_t size_ = 0;
};

template <DesignPoints Grid, class Values, class... Name>
curve_sample(const Grid&, const Eigen::MatrixBase<Values>&, const Name&...)
    -> curve_sample<typename Values::Scalar>;

}  // namespace monge
