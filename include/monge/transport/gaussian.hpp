// Closed forms for Gaussian laws: W_2, its map and barycentre, Hellinger and Kullback-Leibler.
#pragma once

#include <monge/core/progress.hpp>
#include <monge/transport/barycenter_inputs.hpp>

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <Eigen/SVD>

#include <cmath>
#include <vector>

namespace monge {

template <RealNumber Real = double>
struct gaussian {
  vector<Real> mean{};
  matrix<Real> covariance{};  ///< Symmetric and positive semi-definite.
};

/// x -> linear x + shift.
template <RealNumber Real>
struct affine_map {
  matrix<Real> linear{};
  vector<Real> shift{};

  /// Maps each row.
  [[nodiscard]] matrix<Real> operator()(const matrix<Real>& points) const {
    detail::check_size("affine_map", "a point", points.cols(), linear.cols());
    return detail::product(points, linear.transpose()).rowwise() + shift.transpose();
  }
};

template <RealNumber Real = double>
struct gaussian_barycenter_options {
  weight_list<Real> weights{};  ///< Of the inputs, normalised to total 1. Equal by default.
  index_t max_iterations = 1000;
  progress_callback progress{};
};

template <RealNumber Real>
struct gaussian_barycenter_result {
  gaussian<Real> barycenter{};
  index_t iterations = 0;
  solver_status status = solver_status::unchecked;
};

namespace detail {

template <class Real>
void check_gaussian(std::string_view function, const gaussian<Real>& law, index_t dimension) {
  using std::sqrt;
  if (dimension == 0) reject(function, "mean is empty");
  check_size(function, "mean", law.mean.size(), dimension);
  check_size(function, "a column of covariance", law.covariance.rows(), dimension);
  check_size(function, "a row of covariance", law.covariance.cols(), dimension);
  check_all_finite(function, "mean", law.mean);
  check_all_finite(function, "covariance", law.covariance);
  if (!law.covariance.isApprox(law.covariance.transpose(), sqrt(epsilon<Real>()))) {
    reject(function, "covariance is not symmetric");
  }
}

/// A matrix F with F F' = covariance. Pivoting puts the largest variances first, so that each
/// column has one scale, and small variances keep their digits in products of such factors.
template <class Real>
[[nodiscard]] matrix<Real> covariance_factor(std::string_view function,
                                             const matrix<Real>& covariance) {
  using std::sqrt;
  const Eigen::LDLT<matrix<Real>> factor(covariance);
  if (factor.info() == Eigen::Success && factor.vectorD().minCoeff() > 0) {
    const matrix<Real> lower =
        matrix<Real>(factor.matrixL()) * factor.vectorD().cwiseSqrt().asDiagonal();
    return factor.transpositionsP().transpose() * lower;
  }
  const Eigen::SelfAdjointEigenSolver<matrix<Real>> spectrum(covariance);
  const vector<Real>& values = spectrum.eigenvalues();
  if (values[0] < -sqrt(epsilon<Real>()) * values.maxCoeff()) {
    reject(function, "covariance has the negative eigenvalue ", values[0]);
  }
  return spectrum.eigenvectors() * values.cwiseMax(0).cwiseSqrt().asDiagonal();
}

/// The lower Cholesky factor.
template <class Real>
[[nodiscard]] matrix<Real> definite_factor(std::string_view function,
                                           const matrix<Real>& covariance) {
  const Eigen::LLT<matrix<Real>> factor(covariance);
  if (factor.info() != Eigen::Success) reject(function, "covariance is not positive definite");
  return factor.matrixL();
}

/// NaN if x is singular. Unlike Eigen's default, no small pivot counts as zero.
template <class Real>
[[nodiscard]] matrix<Real> graded_inverse(const matrix<Real>& x) {
  // Full pivoting is several times as slow, and only a large condition number needs it.
  matrix<Real> inverse = Eigen::PartialPivLU<matrix<Real>>(x).inverse();
  if (x.norm() * inverse.norm() < Real(1e5)) return inverse;
  Eigen::FullPivLU<matrix<Real>> lu(x);
  if (!lu.setThreshold(0).isInvertible()) return x * std::numeric_limits<Real>::quiet_NaN();
  return lu.inverse();
}

/// The orthogonal U V' for a square X = U S V'. An SVD resolves only singular values near the
/// largest, so it is kept for a singular X. Otherwise this is the limit of Newton's iteration
/// X <- (c X + X'^-1 / c) / 2 (Higham 1986), which takes about ten steps and is accurate on all
/// scales.
template <class Real>
[[nodiscard]] matrix<Real> orthogonal_factor(const matrix<Real>& x) {
  using std::sqrt;
  constexpr int most_steps = 20;
  matrix<Real> q = x;
  for (int step = 0; step < most_steps && q.allFinite(); ++step) {
    const matrix<Real> inverse = graded_inverse(q).transpose();
    const Real c = sqrt(inverse.norm()) / sqrt(q.norm());
    const bool last = (q - inverse).norm() < sqrt(epsilon<Real>());
    q = (c * q + inverse / c) / 2;
    if (last) return q;
  }
  const Eigen::JacobiSVD<matrix<Real>, Eigen::NoQRPreconditioner> svd(
      x, Eigen::ComputeFullU | Eigen::ComputeFullV);
  return product(svd.matrixU(), svd.matrixV().transpose());
}

/// B Q for the orthogonal Q that brings it nearest to A. Then (A z, B Q z), for standard normal z,
/// is an optimal coupling.
template <class Real>
[[nodiscard]] matrix<Real> aligned_factor(const matrix<Real>& a, const matrix<Real>& b) {
  return product(b, orthogonal_factor(product(b.transpose(), a)));
}

}  // namespace detail

/// W_2, whose square is |m1 - m2|^2 + tr(S1 + S2 - 2 (S1^1/2 S2 S1^1/2)^1/2). Where that would lose
/// digits, for laws that are close or nearly singular, it is the norm of a difference of factors.
/// It costs O(d^3). Throws std::invalid_argument if the sizes differ, or a covariance is not
/// symmetric and positive semi-definite.
template <RealNumber Real>
[[nodiscard]] Real wasserstein_distance(const gaussian<Real>& p, const gaussian<Real>& q) {
  using std::sqrt;
  constexpr std::string_view name = "wasserstein_distance";
  detail::check_gaussian(name, p, p.mean.size());
  detail::check_gaussian(name, q, p.mean.size());
  const matrix<Real> a = detail::covariance_factor(name, p.covariance);
  const matrix<Real> b = detail::covariance_factor(name, q.covariance);
  const Real shift = (p.mean - q.mean).squaredNorm();
  const matrix<Real> gram = detail::column_gram(detail::product(b.transpose(), a));
  const vector<Real> squares =
      Eigen::SelfAdjointEigenSolver<matrix<Real>>(gram, Eigen::EigenvaluesOnly).eigenvalues();
  if (squares[0] >= (std::numeric_limits<Real>::min)() / detail::epsilon<Real>()) {
    const Real traces = p.covariance.trace() + q.covariance.trace();
    const Real cost = shift + traces - 2 * squares.cwiseSqrt().sum();
    const Real roundings = traces + squares.maxCoeff() * squares.array().rsqrt().sum();
    if (roundings < 1e5 * cost) return sqrt(cost);
  }
  return sqrt(shift + (a - detail::aligned_factor(a, b)).squaredNorm());
}

/// The Monge map for W_2, whose linear part is S1^-1/2 (S1^1/2 S2 S1^1/2)^1/2 S1^-1/2. The
/// covariance of `from` must be positive definite. The cost and the other errors are those of the
/// distance.
template <RealNumber Real>
[[nodiscard]] affine_map<Real> gaussian_map(const gaussian<Real>& from, const gaussian<Real>& to) {
  constexpr std::string_view name = "gaussian_map";
  detail::check_gaussian(name, from, from.mean.size());
  detail::check_gaussian(name, to, from.mean.size());
  static_cast<void>(detail::definite_factor(name, from.covariance));
  const matrix<Real> a = detail::covariance_factor(name, from.covariance);
  const matrix<Real> b = detail::covariance_factor(name, to.covariance);
  const matrix<Real> linear =
      detail::product(detail::aligned_factor(a, b), detail::graded_inverse(a));
  return {linear, to.mean - linear * from.mean};
}

/// The W_2 barycentre. The factor of its covariance is the weighted mean of the inputs' factors
/// once they are aligned with it, and that fixed point is iterated. An iteration costs O(d^3) for
/// each law, and the errors are those of the distance.
template <RealNumber Real>
[[nodiscard]] gaussian_barycenter_result<Real> gaussian_barycenter(
    const std::vector<gaussian<Real>>& laws,
    const gaussian_barycenter_options<std::type_identity_t<Real>>& options = {}) {
  using std::pow;
  constexpr std::string_view name = "gaussian_barycenter";
  const vector<Real> shares = detail::input_weights(name, std::ssize(laws), options.weights);
  detail::check_positive(name, "max_iterations", options.max_iterations);
  const index_t d = laws.front().mean.size();
  gaussian_barycenter_result<Real> result{{vector<Real>::Zero(d), matrix<Real>::Zero(d, d)}};
  std::vector<matrix<Real>> factors;
  for (index_t k = 0; k < shares.size(); ++k) {
    detail::check_gaussian(name, laws[k], d);
    factors.push_back(detail::covariance_factor(name, laws[k].covariance));
    result.barycenter.mean += shares[k] * laws[k].mean;
    result.barycenter.covariance += shares[k] * laws[k].covariance;
  }
  matrix<Real> factor = detail::covariance_factor(name, result.barycenter.covariance);
  detail::progress_meter meter(options.progress, "aligning",
                               options.max_iterations * shares.size());
  result.status = solver_status::iteration_limit;
  while (result.iterations < options.max_iterations && result.status != solver_status::converged) {
    ++result.iterations;
    matrix<Real> next = matrix<Real>::Zero(d, d);
    for (index_t k = 0; k < shares.size(); ++k) {
      if (!meter.advance()) return {result.barycenter, result.iterations, solver_status::cancelled};
      next += shares[k] * detail::aligned_factor(factor, factors[k]);
    }
    factor = next;
    const matrix<Real> covariance = detail::column_gram(factor.transpose());
    if (covariance.isApprox(result.barycenter.covariance,
                            pow(detail::epsilon<Real>(), Real(0.75)))) {
      result.status = solver_status::converged;
    }
    result.barycenter.covariance = covariance;
  }
  return result;
}

/// h, where 1 - h^2 = (det S1 det S2)^1/4 (det S)^-1/2 exp(-D' S^-1 D / 8) for the mean S of the
/// covariances and the difference D of the means. Both covariances must be positive definite. It
/// costs O(d^3).
template <RealNumber Real>
[[nodiscard]] Real hellinger_distance(const gaussian<Real>& p, const gaussian<Real>& q) {
  using std::expm1, std::sqrt;
  constexpr std::string_view name = "hellinger_distance";
  detail::check_gaussian(name, p, p.mean.size());
  detail::check_gaussian(name, q, p.mean.size());
  const matrix<Real> a = detail::definite_factor(name, p.covariance);
  const matrix<Real> b = detail::definite_factor(name, q.covariance);
  const matrix<Real> middle =
      detail::definite_factor<Real>(name, (p.covariance + q.covariance) / 2);
  matrix<Real> difference = p.mean - q.mean;
  middle.template triangularView<Eigen::Lower>().solveInPlace(difference);
  const Real log_affinity = ((a.diagonal().array() / middle.diagonal().array()) *
                             (b.diagonal().array() / middle.diagonal().array()))
                                    .log()
                                    .sum() /
                                2 -
                            difference.squaredNorm() / 8;
  return log_affinity < 0 ? sqrt(-expm1(log_affinity)) : Real(0);
}

/// KL(p | q) = (tr(S2^-1 S1) + D' S2^-1 D - d + log(det S2 / det S1)) / 2. Both covariances must be
/// positive definite. It costs O(d^3).
template <RealNumber Real>
[[nodiscard]] Real kullback_leibler(const gaussian<Real>& p, const gaussian<Real>& q) {
  constexpr std::string_view name = "kullback_leibler";
  const index_t d = p.mean.size();
  detail::check_gaussian(name, p, d);
  detail::check_gaussian(name, q, d);
  matrix<Real> whitened(d, d + 1);
  whitened << detail::definite_factor(name, p.covariance), p.mean - q.mean;
  const matrix<Real> b = detail::definite_factor(name, q.covariance);
  b.template triangularView<Eigen::Lower>().solveInPlace(whitened);
  const vector<Real> ratios = whitened.diagonal().array().square();
  whitened.diagonal().setZero();
  return (whitened.squaredNorm() + (ratios.array() - 1 - ratios.array().log()).sum()) / 2;
}

}  // namespace monge
