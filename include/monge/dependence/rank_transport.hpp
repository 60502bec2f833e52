// The transport problem behind multivariate ranks, posed so that units and outliers do not matter.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>

#include <algorithm>

namespace monge::detail {

/// Points less their median, over their median distance from it. Neither step changes the optimal
/// assignment, and together they put two clouds on top of each other whatever their outliers.
template <class Real>
class standardizer {
 public:
  explicit standardizer(const matrix<Real>& points) : center_(points.cols()) {
    for (index_t k = 0; k < points.cols(); ++k) center_[k] = median(points.col(k));
    const vector<Real> radii = (points.rowwise() - center_.transpose()).rowwise().stableNorm();
    const Real largest = radii.maxCoeff();
    scale_ = median(radii);
    if (scale_ == 0) scale_ = largest > 0 ? largest : Real(1);
    if (!is_finite(largest / scale_ / epsilon<Real>())) {
      reject("multivariate_ranks", "one point lies ", largest,
             " from the centre and the typical point ", scale_, ", a ratio that overflows");
    }
  }

  [[nodiscard]] matrix<Real> operator()(const matrix<Real>& points) const {
    return (points.rowwise() - center_.transpose()) / scale_;
  }

 private:
  static Real median(vector<Real> values) {
    const auto middle = values.begin() + values.size() / 2;
    std::nth_element(values.begin(), middle, values.end());
    return *middle;
  }

  vector<Real> center_;
  Real scale_;
};

/// |h_j|^2 / 2 - <x_i, h_j>. This is half the squared distance without the term in x_i alone, which
/// for a far outlier would swamp the rest.
template <class Real>
struct rank_cost {
  const matrix<Real>& x;
  const matrix<Real>& h;
  vector<Real> height = h.rowwise().squaredNorm() / 2;

  [[nodiscard]] index_t rows() const { return x.rows(); }
  [[nodiscard]] index_t cols() const { return h.rows(); }

  [[nodiscard]] Real operator()(index_t i, index_t j) const {
    return height[j] - x.row(i).dot(h.row(j));
  }

  void fill(bool transposed, index_t i, Real* out) const {
    if (transposed) {
      vector<Real>::Map(out, rows()) = height[i] - (x * h.row(i).transpose()).array();
    } else {
      (vector<Real>::Map(out, cols()) = height).noalias() -= h * x.row(i).transpose();
    }
  }
};

}  // namespace monge::detail
