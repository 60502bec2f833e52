// Conjugate priors for one atom, and weak defaults on the scale of the data.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/mixture/family.hpp>
#include <monge/mixture/gaussian_families.hpp>
#include <monge/mixture/location_families.hpp>
#include <monge/mixture/moments.hpp>
#include <monge/mixture/poisson.hpp>

#include <algorithm>
#include <cmath>

namespace monge {

/// `draw(family, sum, rng)` is an atom from the posterior given the rows in `sum`, and so from the
/// prior if `sum` is empty. `check(family)` throws unless the prior is proper and fits the family.
template <class P, class Family>
concept ConjugatePrior = requires(const P& prior, const Family& family,
                                  const typename Family::statistics_type& sum, random_engine& rng) {
  prior.check(family);
  { prior.draw(family, sum, rng) } -> std::same_as<atom_t<Family>>;
};

/// location ~ N(mean, sd^2 I), for `gaussian_location` and `isotropic_gaussian`.
template <RealNumber Real = double, class Atom = Real>
struct normal_prior {
  Atom mean{};
  Real sd = 1;

  void check(const gaussian_location<Real, Atom>& family) const {
    family.check("normal_prior", mean);
    detail::check_positive("normal_prior", "sd", sd);
  }

  [[nodiscard]] Atom draw(const gaussian_location<Real, Atom>& family,
                          const sample_moments<Real>& sum, random_engine& rng) const {
    using std::sqrt;
    // The data's precision, in units of the prior's.
    const Real evidence = static_cast<Real>(sum.count()) * sd / family.sd() * sd / family.sd();
    const Real kept = 1 / (1 + evidence);
    vector<Real> location =
        kept * family.coordinates(mean) + (1 - kept) * sum.mean().template cast<Real>();
    for (Real& x : location) x += sd * sqrt(kept) * Real(draw_normal(rng));
    return family.atom_at(location);
  }
};

/// Gamma(shape, rate), of mean shape / rate: for a Poisson rate, or a concentration.
template <RealNumber Real = double>
struct gamma_prior {
  Real shape = 1;
  Real rate = 1;

  void check(const poisson_kernel<Real>& /*family*/ = {}) const {
    detail::check_positive("gamma_prior", "shape", shape);
    detail::check_positive("gamma_prior", "rate", rate);
  }

  [[nodiscard]] Real draw(const poisson_kernel<Real>& /*family*/, const sample_moments<Real>& sum,
                          random_engine& rng) const {
    const auto events = static_cast<double>(shape + sum.count() * sum.mean()[0]);
    return Real(draw_gamma(rng, events)) / static_cast<Real>(rate + sum.count());
  }
};

/// variance ~ scale / Gamma(shape, 1) and, given it, location ~ N(mean, variance / strength).
template <RealNumber Real = double>
struct normal_inverse_gamma {
  Real mean = 0;
  Real strength = 1;  ///< The number of observations that `mean` is worth.
  Real shape = 2;
  Real scale = 1;

  void check(const gaussian_location_scale<Real>& /*family*/) const {
    detail::check_finite("normal_inverse_gamma", "mean", mean);
    detail::check_positive("normal_inverse_gamma", "strength", strength);
    detail::check_positive("normal_inverse_gamma", "shape", shape);
    detail::check_positive("normal_inverse_gamma", "scale", scale);
  }

  [[nodiscard]] location_scale<Real> draw(const gaussian_location_scale<Real>& /*family*/,
                                          const sample_moments<Real>& sum,
                                          random_engine& rng) const {
    using std::sqrt;
    const auto n = static_cast<Real>(sum.count());
    const Real offset = static_cast<Real>(sum.mean()[0]) - mean;
    const Real share = n / (strength + n);
    const Real squares =
        static_cast<Real>(sum.scatter()(0, 0)) + strength * share * offset * offset;
    // With a tiny shape, the gamma variate of an empty component can underflow.
    const Real gamma = std::max(Real(draw_gamma(rng, static_cast<double>(shape + n / 2))),
                                Real(sqrt((std::numeric_limits<Real>::min)())));
    const Real sd = sqrt(scale + squares / 2) / sqrt(gamma);
    return {mean + share * offset + sd / sqrt(strength + n) * Real(draw_normal(rng)), sd};
  }
};

/// covariance ~ inverse Wishart(degrees, scale) and, given it, location ~ N(mean, covariance /
/// strength). The mean covariance is scale / (degrees - dimension - 1).
template <RealNumber Real = double>
struct normal_inverse_wishart {
  vector<Real> mean{};
  Real strength = 1;
  Real degrees = 0;  ///< At least the dimension.
  matrix<Real> scale{};

  void check(const multivariate_gaussian<Real>& family) const {
    constexpr std::string_view name = "normal_inverse_wishart";
    detail::check_positive(name, "strength", strength);
    detail::check_between(name, "degrees", degrees, Real(family.dimension()),
                          (std::numeric_limits<Real>::max)());
    family.check("normal_inverse_wishart (mean and scale)", {mean, scale});
  }

  /// Bartlett's decomposition: if U is upper triangular with standard normal entries and
  /// U_aa^2 ~ chi^2(degrees - d + 1 + a), then U U' is Wishart. O(d^3).
  [[nodiscard]] gaussian<Real> draw(const multivariate_gaussian<Real>& family,
                                    const sample_moments<Real>& sum, random_engine& rng) const {
    using std::sqrt;
    const index_t d = family.dimension();
    const auto n = static_cast<Real>(sum.count());
    const vector<Real> offset = sum.mean().template cast<Real>() - mean;
    const Real share = n / (strength + n);
    matrix<Real> squares = scale + sum.scatter().template cast<Real>() +
                           strength * share * offset * offset.transpose();
    squares.diagonal() *= 1 + detail::cholesky_margin<Real>(d);

    matrix<Real> bartlett = matrix<Real>::Zero(d, d);  // U
    vector<Real> noise(d);
    for (index_t a = 0; a < d; ++a) {
      const auto freedom = static_cast<double>(degrees + n - Real(d - 1 - a));
      bartlett(a, a) = sqrt(2 * Real(draw_gamma(rng, freedom / 2)));
      for (index_t b = 0; b < a; ++b) bartlett(b, a) = Real(draw_normal(rng));
      noise[a] = Real(draw_normal(rng));
    }
    // With L L' = squares, the covariance is L (U U')^-1 L', and `root` is U^-1 L'.
    matrix<Real> root = detail::definite_factor("normal_inverse_wishart", squares).transpose();
    bartlett.template triangularView<Eigen::Upper>().solveInPlace(root);
    gaussian<Real> atom{mean + share * offset + root.transpose() * noise / sqrt(strength + n),
                        detail::column_gram(root)};
    atom.covariance.diagonal() *= 1 + detail::cholesky_margin<Real>(d);
    return atom;
  }
};

namespace detail {

/// Components are expected to be a quarter as wide as the data with the voids between clusters
/// taken out, and their means to range twice as widely as the data.
template <class Real>
[[nodiscard]] normal_inverse_wishart<Real> weak_gaussian_prior(const matrix<Real>& points) {
  const vector<Real> local = local_variances(points);
  const vector<Real> expected = local / 16;
  const Real strength =
      expected.cwiseQuotient(column_variances(points).cwiseMax(local)).minCoeff() / 4;
  return {points.colwise().mean().transpose(), strength, Real(points.cols() + 2),
          expected.asDiagonal()};
}

}  // namespace detail

/// Centred on the data, and twice as wide as their widest column or the family. Each
/// `default_prior` is a weak prior on the scale of the data. It costs at most a sort of each
/// column, and throws std::invalid_argument for points that do not suit the family.
template <RealNumber Real, class Atom, Observations Points>
[[nodiscard]] normal_prior<Real, Atom> default_prior(const gaussian_location<Real, Atom>& family,
                                                     const Points& observations) {
  using std::sqrt;
  const matrix<Real> points = detail::to_points("default_prior", family, observations);
  const Real spread = sqrt(detail::column_variances(points).maxCoeff());
  return {family.atom_at(points.colwise().mean().transpose()), 2 * std::max(spread, family.sd())};
}

/// Shape 1/2, with the data's mean (or 1, if that is more).
template <RealNumber Real, Observations Points>
[[nodiscard]] gamma_prior<Real> default_prior(const poisson_kernel<Real>& family,
                                              const Points& observations) {
  const Real mean = detail::to_points("default_prior", family, observations).mean();
  return {Real(0.5), Real(0.5) / std::max(mean, Real(1))};
}

/// Components are expected to be a quarter as wide as the data within clusters, and their means to
/// range twice as widely as the data.
template <RealNumber Real, Observations Points>
[[nodiscard]] normal_inverse_wishart<Real> default_prior(const multivariate_gaussian<Real>& family,
                                                         const Points& observations) {
  return detail::weak_gaussian_prior(detail::to_points("default_prior", family, observations));
}

/// The same law as the multivariate default has on the line.
template <RealNumber Real, Observations Points>
[[nodiscard]] normal_inverse_gamma<Real> default_prior(const gaussian_location_scale<Real>& family,
                                                       const Points& observations) {
  const auto prior =
      detail::weak_gaussian_prior(detail::to_points("default_prior", family, observations));
  return {prior.mean[0], prior.strength, prior.degrees / 2, prior.scale(0, 0) / 2};
}

}  // namespace monge
