// Gaussian families whose spread is part of the atom. Their likelihood is unbounded, since a
// component can shrink onto one point, so maximum likelihood keeps variances above a floor. The
// M step is the exact maximum under that constraint, which keeps EM's likelihood from falling.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/mixture/family.hpp>
#include <monge/mixture/moments.hpp>
#include <monge/transport/gaussian.hpp>

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <boost/math/constants/constants.hpp>

#include <algorithm>
#include <cmath>

namespace monge {

template <RealNumber Real>
struct location_scale {
  Real mean = 0;
  Real sd = 1;
};

/// N(mean, sd^2) on the line. Its coordinates are (mean, sd), in which Euclidean distance is W_2
/// between the two Gaussians.
template <RealNumber Real = double>
class gaussian_location_scale {
 public:
  using value_type = Real;
  using atom_type = location_scale<Real>;
  using statistics_type = sample_moments<Real>;

  /// A `variance_floor` of 0 asks for 1e-8 of the data's variance within clusters. It must not be
  /// negative.
  explicit gaussian_location_scale(Real variance_floor = 0) : floor_(variance_floor) {
    detail::check_non_negative("gaussian_location_scale", "variance_floor", variance_floor);
  }

  [[nodiscard]] index_t dimension() const { return 1; }
  [[nodiscard]] index_t parameters() const { return 2; }

  void check(std::string_view function, const atom_type& atom) const {
    detail::check_finite(function, "an atom's mean", atom.mean);
    detail::check_positive(function, "an atom's sd", atom.sd);
  }

  [[nodiscard]] auto log_density(const atom_type& atom) const {
    using std::log;
    const Real peak = -log(atom.sd * boost::math::constants::root_two_pi<Real>());
    const Real rate = boost::math::constants::half_root_two<Real>() / atom.sd;
    return [mean = atom.mean, peak, rate](const points_view<Real>& points,
                                          Eigen::Ref<vector<Real>> out) {
      out.array() = peak - ((points.col(0).array() - mean) * rate).square();
    };
  }

  [[nodiscard]] vector<Real> draw(const atom_type& atom, random_engine& rng) const {
    return vector<Real>::Constant(1, atom.mean + atom.sd * Real(draw_normal(rng)));
  }

  [[nodiscard]] vector<Real> coordinates(const atom_type& atom) const {
    return Eigen::Matrix<Real, 2, 1>(atom.mean, atom.sd);
  }

  [[nodiscard]] atom_type atom_at(const vector<Real>& coordinates) const {
    return {coordinates[0], coordinates[1]};
  }

  /// 1 - sqrt(2 s t / (s^2 + t^2)) exp(-(difference of means)^2 / (4 (s^2 + t^2))).
  [[nodiscard]] Real squared_hellinger(const atom_type& a, const atom_type& b) const {
    using std::expm1, std::hypot, std::log1p;
    const Real spread = hypot(a.sd, b.sd);
    return -expm1(log1p(-detail::square<Real>((a.sd - b.sd) / spread)) / 2 -
                  detail::square<Real>((a.mean - b.mean) / spread) / 4);
  }

  [[nodiscard]] gaussian_location_scale adapted_to(const matrix<Real>& points) const {
    return gaussian_location_scale(detail::variance_floors(points, floor_)[0]);
  }

  [[nodiscard]] statistics_type statistics() const { return {1, true}; }

  [[nodiscard]] atom_estimate<atom_type> maximize(const statistics_type& sum) const {
    using std::sqrt;
    const auto variance = static_cast<Real>(sum.scatter()(0, 0) / sum.count());
    return {{static_cast<Real>(sum.mean()[0]), sqrt(std::max(variance, floor_))},
            variance < floor_ ? 1 : 0};
  }

 private:
  Real floor_;
};

/// The metric |mean - mean'| + |1 / variance - 1 / variance'| that Nguyen's lecture proposes.
template <RealNumber Real>
[[nodiscard]] Real mean_precision_distance(const location_scale<Real>& a,
                                           const location_scale<Real>& b) {
  using std::abs;
  return abs(a.mean - b.mean) + abs(1 / detail::square(a.sd) - 1 / detail::square(b.sd));
}

namespace detail {

/// The share of its diagonal that keeps a covariance positive definite despite rounding.
template <class Real>
[[nodiscard]] Real cholesky_margin(index_t dimension) {
  return 16 * Real(dimension) * epsilon<Real>();
}

}  // namespace detail

/// N(mean, covariance) with a full covariance. Its coordinates are the mean and the entries of the
/// covariance's symmetric square root: all in the data's units, and (mean, sd) on the line.
template <RealNumber Real = double>
class multivariate_gaussian {
 public:
  using value_type = Real;
  using atom_type = gaussian<Real>;
  using statistics_type = sample_moments<Real>;

  /// A `variance_floor` of 0 asks, in each column, for 1e-8 of the data's variance within clusters.
  /// Throws std::invalid_argument for a negative floor, or a dimension outside 1 to 5,000.
  explicit multivariate_gaussian(index_t dimension, Real variance_floor = 0)
      : requested_floor_(variance_floor) {
    detail::check_positive("multivariate_gaussian", "dimension", dimension);
    // A fit holds many covariances at once.
    detail::check_dense("multivariate_gaussian", "dimension", dimension, dimension,
                        "use isotropic_gaussian", max_dense_entries / 20);
    detail::check_non_negative("multivariate_gaussian", "variance_floor", variance_floor);
    floors_.setConstant(dimension, variance_floor);
  }

  [[nodiscard]] index_t dimension() const { return floors_.size(); }
  [[nodiscard]] index_t parameters() const { return dimension() * (dimension() + 3) / 2; }

  void check(std::string_view function, const atom_type& atom) const {
    detail::check_gaussian(function, atom, dimension());
    (void)detail::definite_factor(function, atom.covariance);
  }

  /// O(d^3), and then d^2 / 2 multiplications a row.
  [[nodiscard]] auto log_density(const atom_type& atom) const {
    const index_t d = dimension();
    const matrix<Real> lower = factor(atom);
    const Real peak = -Real(d) * boost::math::constants::log_root_two_pi<Real>() -
                      lower.diagonal().array().log().sum();
    // The exponent is -|W' (x - mean)|^2 for the upper triangular W = L'^-1 / sqrt 2.
    matrix<Real> whitening =
        matrix<Real>::Identity(d, d) * boost::math::constants::half_root_two<Real>();
    lower.transpose().template triangularView<Eigen::Upper>().solveInPlace(whitening);
    return [mean = atom.mean, whitening = std::move(whitening), peak](
               const points_view<Real>& points, Eigen::Ref<vector<Real>> out) {
      matrix<Real> centered(points.rows(), points.cols());
      vector<Real> whitened(points.rows());
      out.setConstant(peak);
      for (index_t a = 0; a < mean.size(); ++a) {
        centered.col(a) = points.col(a).array() - mean[a];
        whitened.noalias() = centered.leftCols(a + 1) * whitening.col(a).head(a + 1);
        out -= whitened.cwiseAbs2();
      }
    };
  }

  [[nodiscard]] vector<Real> draw(const atom_type& atom, random_engine& rng) const {
    return sampler(atom)(rng);
  }

  /// O(d^3), and then d^2 multiplications a draw.
  [[nodiscard]] auto sampler(const atom_type& atom) const {
    return [mean = atom.mean, lower = factor(atom)](random_engine& rng) -> vector<Real> {
      vector<Real> noise(mean.size());
      for (Real& z : noise) z = Real(draw_normal(rng));
      return mean + lower * noise;
    };
  }

  [[nodiscard]] vector<Real> coordinates(const atom_type& atom) const {
    const Eigen::SelfAdjointEigenSolver<matrix<Real>> eigen(atom.covariance);
    const vector<Real> fourth_roots = eigen.eigenvalues().cwiseMax(Real(0)).cwiseSqrt().cwiseSqrt();
    const matrix<Real> root =
        detail::column_gram(fourth_roots.asDiagonal() * eigen.eigenvectors().transpose());
    vector<Real> all(dimension() + root.size());
    all << atom.mean, root.reshaped();
    return all;
  }

  [[nodiscard]] atom_type atom_at(const vector<Real>& coordinates) const {
    const index_t d = dimension();
    return {coordinates.head(d), detail::column_gram(coordinates.tail(d * d).reshaped(d, d))};
  }

  [[nodiscard]] Real squared_hellinger(const atom_type& a, const atom_type& b) const {
    return detail::square<Real>(hellinger_distance(a, b));
  }

  [[nodiscard]] multivariate_gaussian adapted_to(const matrix<Real>& points) const {
    multivariate_gaussian adapted = *this;
    adapted.floors_ = detail::variance_floors(points, requested_floor_);
    return adapted;
  }

  [[nodiscard]] statistics_type statistics() const { return {dimension(), true}; }

  /// Maximises over covariances for which covariance - diag(floors) is positive semidefinite. In
  /// units of the floors, that raises each eigenvalue of the sample covariance to at least 1.
  [[nodiscard]] atom_estimate<atom_type> maximize(const statistics_type& sum) const {
    atom_estimate<atom_type> estimate{
        {sum.mean().template cast<Real>(), (sum.scatter() / sum.count()).template cast<Real>()}};
    matrix<Real>& covariance = estimate.atom.covariance;
    const Real margin = detail::cholesky_margin<Real>(dimension());
    const vector<Real> floors = floors_.cwiseMax(margin * covariance.diagonal().cwiseAbs());
    matrix<Real> excess = covariance;
    excess.diagonal() -= floors;
    if (Eigen::LLT<matrix<Real>>(excess).info() == Eigen::Success) return estimate;

    const vector<Real> unit = floors.cwiseSqrt();
    excess = unit.cwiseInverse().asDiagonal() * excess * unit.cwiseInverse().asDiagonal();
    const Eigen::SelfAdjointEigenSolver<matrix<Real>> eigen(excess);
    const vector<Real> kept = eigen.eigenvalues().cwiseMax(Real(0)).cwiseSqrt();
    covariance = detail::column_gram(kept.asDiagonal() * eigen.eigenvectors().transpose() *
                                     unit.asDiagonal());
    covariance.diagonal() += floors;
    estimate.floored = (kept.array() == 0).count();
    return estimate;
  }

 private:
  static matrix<Real> factor(const atom_type& atom) {
    return detail::definite_factor("multivariate_gaussian", atom.covariance);
  }

  Real requested_floor_;
  vector<Real> floors_;
};

}  // namespace monge
