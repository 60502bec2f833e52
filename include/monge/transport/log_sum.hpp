// Sums of exponentials, taken in logarithms so that they neither overflow nor underflow.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/exponential.hpp>
#include <monge/transport/plan.hpp>

#include <cmath>
#include <limits>
#include <utility>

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

/// The map X -> log(exp(A)' exp(X)), where entries of A and X may be -infinity. It is one matrix
/// product, after which only the entries that came near underflow are recomputed in logarithms.
template <RealNumber Real>
class log_product {
 public:
  explicit log_product(matrix<Real> exponents)
      : exponents_(std::move(exponents)), peaks_(peaks_of(exponents_)) {
    factors_ = exponents_.transpose().colwise() - peaks_;
    truncated_exp(as_span(factors_), affinity_depth<Real>());
  }

  [[nodiscard]] index_t inputs() const { return exponents_.rows(); }

  [[nodiscard]] matrix<Real> operator()(const Eigen::Ref<const matrix<Real>>& logarithms) const {
    using std::exp;
    const Real trusted = exp(Real(-0.8) * affinity_depth<Real>());
    const vector<Real> largest = peaks_of(logarithms);
    matrix<Real> scalings(logarithms.rows(), logarithms.cols());
    for (index_t k = 0; k < scalings.cols(); ++k) {
      scalings.col(k) = logarithms.col(k).array() - largest[k];
    }
    truncated_exp(as_span(scalings), affinity_depth<Real>());
    matrix<Real> result = product(factors_, scalings);
    array<Real> sums, terms;
    for (index_t k = 0; k < result.cols(); ++k) {
      sums = result.col(k);
      result.col(k) = sums.log() + peaks_.array() + largest[k];
      if (sums.minCoeff() > trusted || largest[k] == lowest()) continue;
      for (index_t j = 0; j < result.rows(); ++j) {
        if (sums[j] > trusted) continue;
        terms = exponents_.col(j) + logarithms.col(k);
        result(j, k) = log_sum_exp(terms);
      }
    }
    return result;
  }

 private:
  [[nodiscard]] static Real lowest() { return std::numeric_limits<Real>::lowest(); }

  [[nodiscard]] static vector<Real> peaks_of(const Eigen::Ref<const matrix<Real>>& columns) {
    return columns.colwise().maxCoeff().cwiseMax(lowest());
  }

  matrix<Real> exponents_, factors_;
  vector<Real> peaks_;
};

}  // namespace monge::detail
