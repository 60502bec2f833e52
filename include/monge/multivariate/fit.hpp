// The regression between point clouds in one call: the plans, the rate, the chains, the errors.
#pragma once

#include <monge/calibration/jackknife.hpp>
#include <monge/core/check.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/multivariate/calibration.hpp>
#include <monge/multivariate/directions.hpp>
#include <monge/multivariate/kernel.hpp>
#include <monge/multivariate/loss.hpp>
#include <monge/multivariate/options.hpp>
#include <monge/multivariate/pairs.hpp>
#include <monge/multivariate/posterior.hpp>
#include <monge/multivariate/prior.hpp>
#include <monge/multivariate/selection.hpp>
#include <monge/regression/sample_posterior.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace monge {
namespace detail {

inline constexpr index_t kept_cloud_draws = 500;

/// Convergence is judged on each coordinate of T at some covariates: about two dozen quantities.
template <class Basis, class Real = typename cloud_loss<Basis>::Real>
[[nodiscard]] matrix<Real> monitored_functions(const cloud_loss<Basis>& loss) {
  const ridge_space<Basis>& space = loss.space();
  const index_t count = std::max<index_t>(3, 24 / space.dimension());
  const matrix<Real> values = space.functions(typical_covariates(loss, count));
  matrix<Real> designs(count * space.dimension(), space.size());
  for (index_t j = 0; j < space.dimension(); ++j)
    designs.middleRows(j * count, count) = space.design(values, j);
  return designs;
}

template <class Real>
[[nodiscard]] matrix<Real> normal_variates(index_t rows, index_t columns, random_engine& rng) {
  matrix<Real> z(rows, columns);
  for (Real& each : as_span(z)) each = draw_normal(rng);
  return z;
}

/// Widens a posterior by the jackknife's moves S, the rest of the blur, and the local errors.
template <class Basis, class Real = typename cloud_loss<Basis>::Real>
void calibrate_clouds(cloud_posterior_parts<Basis>& parts, const cloud_loss<Basis>& loss,
                      double rate, random_engine& rng) {
  const matrix<Real> moves =
      cloud_jackknife(loss, parts.mean, matrix<Real>(Real(rate) * parts.covariance));
  matrix<Real> errors(moves.cols() + 1, moves.rows());
  errors << moves.transpose(),
      Real(blur_remainder(parts.shrinkage)) * loss.correction().transpose();
  parts.covariance += column_gram(errors);
  parts.local = find_misfits(loss, parts.mean, moves);
  parts.local.misfits.array() += loss.unsettled();
  matrix<Real> z = normal_variates<Real>(parts.draws.rows(), errors.rows(), rng);
  for (index_t i = 0; i < z.rows(); ++i)
    z.row(i) *= Real(student_scale(parts.freedom, draw_normal(rng)));
  parts.draws += product(z, errors);
  make_monotone(parts.draws, loss.form());
  parts.info.calibrated = true;
}

template <class Basis, class Real>
[[nodiscard]] cloud_posterior_parts<Basis> sample_clouds(const ridge_space<Basis>& space,
                                                         const cloud_pairs<Real>& pairs,
                                                         const cloud_fit_options& options) {
  using std::sqrt;
  const bool calibrates = !options.learning_rate;
  if (!calibrates) check_positive("fit", "learning_rate", *options.learning_rate);
  const cloud_loss<Basis> loss(space, pairs, options, !calibrates);
  cloud_posterior_parts<Basis> parts{
      .space = space, .limits = pairs.after.limits, .shrinkage = double(loss.shrinkage())};
  const double unit = square(static_cast<double>(pairs.after.ranges.maxCoeff()));
  double rate = options.learning_rate.value_or(0) / unit;
  direction_choice choice = all_directions(space);
  if (calibrates) {
    parts.freedom = effective_groups(loss) - 1;
    if (!loss.is_corrected()) {
      reject("fit", "over a tenth of the pairs have a cloud of fewer than ", fewest_points_to_split,
             " points, whose plans say too little to be corrected: pool the units into larger "
             "clouds, or give a learning rate");
    }
    const double matching = matching_rate(loss);
    parts.info.inclusion = direction_inclusion(loss, matching, options);
    choice = choose_directions(space, parts.info.inclusion);
    rate = matching / cloud_variance_share;
  }

  const simplex_form<Real> form = loss.form().with_only(choice.thetas);
  const direction_prior<Real> prior(choice.sizes, favor_for(dense_slab, loss, rate));
  const matrix<Real> thetas = converged_draws(ridge_kernel<Real>(form.loss, prior, rate),
                                              product(monitored_functions(loss), form.lift),
                                              {.chains = options.chains,
                                               .draws = options.draws,
                                               .max_steps = options.max_steps,
                                               .seed = options.seed,
                                               .threads = options.threads,
                                               .progress = options.progress},
                                              parts.info);
  if (parts.info.status == solver_status::cancelled) throw cancelled_error();
  parts.info.learning_rate = options.learning_rate.value_or(rate * unit);
  if (!calibrates) parts.info.inclusion = prior.inclusion(thetas);
  parts.info.corrected_for_sampling = loss.is_corrected();

  // Given the rest, the intercept is normal, with variance 1 / (omega total weight).
  const index_t d = space.dimension();
  const Real spread = 1 / (Real(rate) * loss.total_weight());
  const draw_moments<Real> moments(thetas);
  parts.mean = form.coefficients(moments.mean);
  parts.covariance = form.covariance(moments.covariance, d, spread);
  random_engine rng(options.seed, max_chains);
  parts.draws.resize(std::min(kept_cloud_draws, thetas.rows()), space.size());
  for (index_t i = 0; i < parts.draws.rows(); ++i)
    parts.draws.row(i) = form.coefficients(thetas.row(i * thetas.rows() / parts.draws.rows()));
  parts.draws.rightCols(d) += sqrt(spread) * normal_variates<Real>(parts.draws.rows(), d, rng);
  if (calibrates) calibrate_clouds(parts, loss, rate, rng);
  return parts;
}

template <class Basis, class Real>
[[nodiscard]] cloud_posterior<scalar_t<Basis>, Basis> fit_clouds(const ridge_space<Basis>& space,
                                                                 const cloud_pairs<Real>& pairs,
                                                                 const cloud_fit_options& options) {
  using result = cloud_posterior<scalar_t<Basis>, Basis>;
  try {
    return result(sample_clouds(space, pairs, options));
  } catch (const cancelled_error&) {
    return result({.space = space, .info = {.status = solver_status::cancelled}});
  }
}

}  // namespace detail

/// The posterior of the optimal transport map T for which after[i] is T # before[i], up to noise.
/// Check `converged()` on the result. The time is linear in the number of points, up to
/// `max_points`, plus that of the chains, which depends on the dimension alone.
///
/// Throws `std::invalid_argument` for clouds of different dimensions or of more than
/// `max_cloud_dimension`, a constant coordinate, a far value, and, unless a learning rate is given,
/// clouds of under four points or fewer than five independent pairs. One pair will do if its points
/// are independent.
template <PointClouds Before, PointClouds After, class Real = detail::measures_scalar_t<Before>>
[[nodiscard]] cloud_posterior<Real> fit(const Before& before, const After& after,
                                        const cloud_fit_options& options = {}) {
  const auto pairs = detail::read_pairs<accumulator_t<Real>>(before, after, options);
  return detail::fit_clouds(detail::make_spline_ridges<Real>(pairs, options), pairs, options);
}

/// The same with any basis along every direction.
template <MonotoneBasis Basis, PointClouds Before, PointClouds After>
[[nodiscard]] cloud_posterior<scalar_t<Basis>, Basis> fit(const Basis& basis, const Before& before,
                                                          const After& after,
                                                          const cloud_fit_options& options = {}) {
  if (options.degree != cloud_fit_options{}.degree)
    detail::reject("fit", "degree chooses a built-in basis, but a basis is given");
  const auto pairs = detail::read_pairs<accumulator_t<scalar_t<Basis>>>(before, after, options);
  return detail::fit_clouds(
      detail::make_ridge_space<Basis>(pairs, options, [&](const auto&...) { return basis; }), pairs,
      options);
}

}  // namespace monge
