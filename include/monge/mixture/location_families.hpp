// Families f(x - theta) of known shape: the noise laws of deconvolution.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/mixture/family.hpp>
#include <monge/mixture/moments.hpp>

#include <boost/math/constants/constants.hpp>

#include <cmath>

namespace monge {

/// N(theta, sd^2 I) with a known standard deviation. The atom is a number, or with
/// `Atom = vector<Real>` (see `isotropic_gaussian`) a point of any dimension.
template <RealNumber Real = double, class Atom = Real>
class gaussian_location {
  static constexpr bool scalar = std::same_as<Atom, Real>;

 public:
  using value_type = Real;
  using atom_type = Atom;
  using statistics_type = sample_moments<Real>;

  /// Throws std::invalid_argument unless `sd` and `dimension` are positive.
  explicit gaussian_location(Real sd = 1, index_t dimension = 1) : sd_(sd), dimension_(dimension) {
    detail::check_positive("gaussian_location", "sd", sd);
    detail::check_positive("gaussian_location", "dimension", dimension);
    if (scalar && dimension != 1) {
      detail::reject("gaussian_location", "dimension is ", dimension, "; use isotropic_gaussian");
    }
  }

  [[nodiscard]] Real sd() const { return sd_; }
  [[nodiscard]] index_t dimension() const { return dimension_; }
  [[nodiscard]] index_t parameters() const { return dimension_; }

  void check(std::string_view function, const Atom& atom) const {
    detail::check_size(function, "an atom", coordinates(atom).size(), dimension_);
    detail::check_all_finite(function, "an atom's location", coordinates(atom));
  }

  [[nodiscard]] auto log_density(const Atom& atom) const {
    using std::log;
    const Real peak = -Real(dimension_) * log(sd_ * boost::math::constants::root_two_pi<Real>());
    const Real rate = boost::math::constants::half_root_two<Real>() / sd_;
    return [center = coordinates(atom), peak, rate](const points_view<Real>& points,
                                                    Eigen::Ref<vector<Real>> out) {
      out.array() = peak - ((points.col(0).array() - center[0]) * rate).square();
      for (index_t a = 1; a < center.size(); ++a) {
        out.array() -= ((points.col(a).array() - center[a]) * rate).square();
      }
    };
  }

  [[nodiscard]] vector<Real> draw(const Atom& atom, random_engine& rng) const {
    vector<Real> point = coordinates(atom);
    for (Real& x : point) x += sd_ * Real(draw_normal(rng));
    return point;
  }

  [[nodiscard]] vector<Real> coordinates(const Atom& atom) const {
    if constexpr (scalar) {
      return vector<Real>::Constant(1, atom);
    } else {
      return atom;
    }
  }

  [[nodiscard]] Atom atom_at(const vector<Real>& coordinates) const {
    if constexpr (scalar) {
      return coordinates[0];
    } else {
      return coordinates;
    }
  }

  /// 1 - exp(-|a - b|^2 / (8 sd^2)).
  [[nodiscard]] Real squared_hellinger(const Atom& a, const Atom& b) const {
    using std::expm1;
    return -expm1(-((coordinates(a) - coordinates(b)) / sd_).squaredNorm() / 8);
  }

  [[nodiscard]] statistics_type statistics() const { return {dimension_, false}; }

  [[nodiscard]] atom_estimate<Atom> maximize(const statistics_type& sum) const {
    return {atom_at(sum.mean().template cast<Real>())};
  }

 private:
  Real sd_;
  index_t dimension_;
};

/// The Gaussian location family for points: `isotropic_gaussian<double>(sd, dimension)`.
template <RealNumber Real = double>
using isotropic_gaussian = gaussian_location<Real, vector<Real>>;

/// exp(-|x - theta| / scale) / (2 scale), of variance 2 scale^2. Its Fourier transform falls like a
/// power ("ordinary smooth"), where the Gaussian's falls exponentially ("supersmooth").
template <RealNumber Real = double>
class laplace_location {
 public:
  using value_type = Real;
  using atom_type = Real;

  /// Throws std::invalid_argument unless `scale` is positive.
  explicit laplace_location(Real scale = 1) : scale_(scale) {
    detail::check_positive("laplace_location", "scale", scale);
  }

  [[nodiscard]] Real sd() const { return scale_ * boost::math::constants::root_two<Real>(); }
  [[nodiscard]] index_t dimension() const { return 1; }

  void check(std::string_view function, Real atom) const {
    detail::check_finite(function, "an atom's location", atom);
  }

  [[nodiscard]] auto log_density(Real atom) const {
    using std::log;
    return [atom, peak = Real(-log(2 * scale_)), rate = Real(1 / scale_)](
               const points_view<Real>& points, Eigen::Ref<vector<Real>> out) {
      out.array() = peak - (points.col(0).array() - atom).abs() * rate;
    };
  }

  [[nodiscard]] vector<Real> draw(Real atom, random_engine& rng) const {
    const Real up(draw_exponential(rng));
    return coordinates(atom + scale_ * (up - Real(draw_exponential(rng))));
  }

  [[nodiscard]] vector<Real> coordinates(Real atom) const {
    return vector<Real>::Constant(1, atom);
  }
  [[nodiscard]] Real atom_at(const vector<Real>& coordinates) const { return coordinates[0]; }

  /// 1 - (1 + t) exp(-t) with t = |a - b| / (2 scale).
  [[nodiscard]] Real squared_hellinger(Real a, Real b) const {
    using std::abs, std::expm1, std::log1p;
    const Real t = std::min<Real>(abs(a - b) / (2 * scale_), 1e4);
    return -expm1(log1p(t) - t);
  }

 private:
  Real scale_;
};

}  // namespace monge
