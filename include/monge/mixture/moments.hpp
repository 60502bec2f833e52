// Count, mean and scatter: the sufficient statistics of all the built-in families.
#pragma once

#include <monge/core/points.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/mixture/family.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace monge {

/// The total weight, the weighted mean and, if wanted, the scatter sum w (x - mean)(x - mean)' of
/// some rows. Each block is centred on its own mean and blocks are then pooled, so a narrow cluster
/// far from the origin loses no digits.
template <RealNumber Real>
class sample_moments {
 public:
  using wide_type = accumulator_t<Real>;

  sample_moments(index_t dimension, bool with_scatter)
      : mean_(vector<wide_type>::Zero(dimension)),
        scatter_(
            matrix<wide_type>::Zero(with_scatter ? dimension : 0, with_scatter ? dimension : 0)) {}

  [[nodiscard]] wide_type count() const { return count_; }
  [[nodiscard]] const vector<wide_type>& mean() const { return mean_; }
  [[nodiscard]] const matrix<wide_type>& scatter() const { return scatter_; }

  /// Adds rows with non-negative weights, in O(d^2) for each row of positive weight.
  void add(const points_view<Real>& points, const Eigen::Ref<const vector<Real>>& weights) {
    if (scatter_.cols() >= 4) {
      // Apart from the overlap of clusters, a row counts for one component only.
      std::vector<index_t> rows(points.rows());
      std::size_t kept = 0;
      for (index_t i = 0; i < points.rows(); ++i) {
        rows[kept] = i;
        kept += weights[i] > 0 ? 1 : 0;
      }
      if (2 * kept < rows.size()) {
        rows.resize(kept);
        return add_all(detail::take_rows(points, rows), detail::take_rows(weights, rows));
      }
    }
    add_all(points, weights);
  }

  /// Adds `factor` times another sum. A negative factor must leave the count positive.
  void merge(const sample_moments& other, wide_type factor = 1) {
    if (other.count_ * factor == 0) return;
    scatter_ += factor * other.scatter_;
    pool(factor * other.count_, other.mean_);
  }

 private:
  void add_all(const points_view<Real>& given,
               const Eigen::Ref<const vector<Real>>& given_weights) {
    const points_view<wide_type>& points = given.template cast<wide_type>();
    const Eigen::Ref<const vector<wide_type>>& weights = given_weights.template cast<wide_type>();
    const wide_type count = weights.sum();
    if (count == 0) return;
    const vector<wide_type> mean = points.transpose() * weights / count;
    if (scatter_.size() == 1) {
      scatter_(0, 0) += ((points.col(0).array() - mean[0]).square() * weights.array()).sum();
    } else if (scatter_.size() > 1) {
      const vector<wide_type> roots = weights.cwiseSqrt();
      matrix<wide_type> scaled(points.rows(), points.cols());
      for (index_t a = 0; a < points.cols(); ++a) {
        scaled.col(a) = (points.col(a).array() - mean[a]) * roots.array();
      }
      // For a few columns, packing them for Eigen's blocked product costs more than the product.
      scatter_ += scaled.cols() <= 16 ? matrix<wide_type>(scaled.transpose().lazyProduct(scaled))
                                      : detail::column_gram(scaled);
    }
    pool(count, mean);
  }

  /// Moves the mean, and adds the scatter between the two means.
  void pool(wide_type count, vector<wide_type> mean) {
    const wide_type share = count / (count_ + count);
    mean -= mean_;
    if (scatter_.size() > 0) scatter_ += (count_ * share) * mean.lazyProduct(mean.transpose());
    mean_ += share * mean;
    count_ += count;
  }

  wide_type count_ = 0;
  vector<wide_type> mean_;
  matrix<wide_type> scatter_;
};

namespace detail {

template <class Real>
[[nodiscard]] vector<Real> column_variances(const matrix<Real>& points) {
  return (points.rowwise() - points.colwise().mean().eval()).cwiseAbs2().colwise().mean();
}

/// For each column, a positive square length that is typical within clusters: the variance or, if
/// it is less, the square of (median gap between distinct values) x (number of gaps), which ignores
/// outliers and the voids between clusters. A constant column gets its own square, or 1.
template <class Real>
[[nodiscard]] vector<Real> local_variances(const matrix<Real>& points) {
  vector<Real> variances = column_variances(points);
  const index_t stride = 1 + points.rows() / 1024;
  for (index_t a = 0; a < points.cols(); ++a) {
    std::vector<Real> values;
    for (index_t i = 0; i < points.rows(); i += stride) values.push_back(points(i, a));
    sort_values(as_span(values));
    std::vector<Real> gaps;
    // Values that differ by rounding alone, as differences of measurements do, are ties.
    // A float has so few digits that only the last of them can be put down to rounding.
    const Real share =
        std::max<Real>(4 * epsilon<Real>(), Real(1e4 * epsilon<accumulator_t<Real>>()));
    const Real rounding = share * std::max<Real>(values.back(), -values.front());
    for (std::size_t i = 1; i < values.size(); ++i) {
      if (values[i] - values[i - 1] > rounding) gaps.push_back(values[i] - values[i - 1]);
    }
    sort_values(as_span(gaps));
    if (!gaps.empty()) {
      const Real length = gaps[(gaps.size() - 1) / 2] * Real(gaps.size());
      variances[a] = std::min(variances[a], square(length));
    } else if (points.col(a).minCoeff() == points.col(a).maxCoeff()) {
      variances[a] = values[0] == 0 ? Real(1) : square(values[0]);
    }
    variances[a] =
        std::max(variances[a], (std::numeric_limits<Real>::min)() / square(epsilon<Real>()));
  }
  return variances;
}

/// The least variance that a component may have in each column: `floor` if it is positive.
template <class Real>
[[nodiscard]] vector<Real> variance_floors(const matrix<Real>& points, Real floor) {
  if (floor > 0) return vector<Real>::Constant(points.cols(), floor);
  return local_variances(points) * std::max(Real(1e-8), Real(100 * epsilon<Real>()));
}

}  // namespace detail
}  // namespace monge
