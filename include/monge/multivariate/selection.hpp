// Choosing the directions along which the map bends.
//
// A sparse posterior says clearly which directions matter, but it has many modes, since directions
// can stand in for each other. So short chains on it choose the directions, and the map is drawn
// from a denser posterior on those that were chosen, which has one.
#pragma once

#include <monge/core/progress.hpp>
#include <monge/core/types.hpp>
#include <monge/mcmc/chains.hpp>
#include <monge/multivariate/kernel.hpp>
#include <monge/multivariate/loss.hpp>
#include <monge/multivariate/options.hpp>
#include <monge/multivariate/prior.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace monge::detail {

/// The width of a curve's slab, in standard deviations of the intercept's posterior. On the designs
/// of tests/studies/clouds.cpp, the first leaves a needless direction a probability of about 0.05,
/// and with the second the chains need little or no thinning.
inline constexpr double sparse_slab = 120;
inline constexpr double dense_slab = 30;

/// Beyond this favour, curves that add up to a line would beat the line on nearly noise-free data.
inline constexpr double most_sparse_favor = 2.5;

/// A direction with a lower inclusion probability than this keeps only its straight line.
inline constexpr double least_inclusion = 0.1;

/// The `favor` of a `direction_prior` whose slab is so wide at this learning rate.
template <class Basis>
[[nodiscard]] double favor_for(double slab, const cloud_loss<Basis>& loss, double rate) {
  // About half of the coefficients are active, and they share the simplex.
  const double own = 2 * static_cast<double>(loss.form().lift(0, 0)) / double(loss.space().size());
  return own * std::sqrt(rate * static_cast<double>(loss.total_weight())) / slab;
}

/// The coefficients that the map may use.
struct direction_choice {
  std::vector<index_t> sizes;   ///< How many of each direction,
  std::vector<index_t> thetas;  ///< and which, with the slack.
};

/// Keeps the curves of each direction r with inclusion[r] >= `least_inclusion`.
template <class Basis>
[[nodiscard]] direction_choice choose_directions(const ridge_space<Basis>& space,
                                                 const vector<double>& inclusion) {
  direction_choice choice;
  for (index_t r = 0; r < inclusion.size(); ++r) {
    choice.sizes.push_back(inclusion[r] >= least_inclusion ? space.size_along(r) : 1);
    for (index_t k = 0; k < choice.sizes[r]; ++k) choice.thetas.push_back(space.first_along(r) + k);
  }
  choice.thetas.push_back(space.size() - space.dimension());
  return choice;
}

template <class Basis>
[[nodiscard]] direction_choice all_directions(const ridge_space<Basis>& space) {
  return choose_directions(space, vector<double>::Ones(space.directions().rows()));
}

/// Each direction's probability of having a curve in the sparse posterior. Sixteen chains find its
/// modes, so the standard error is at most 1/8 even if none of them ever leaves its own. They begin
/// at the best affine map, because curves that add up to a line would be slow to give way to it.
template <class Basis, class Real = typename cloud_loss<Basis>::Real>
[[nodiscard]] vector<double> direction_inclusion(const cloud_loss<Basis>& loss, double rate,
                                                 const cloud_fit_options& options) {
  const ridge_space<Basis>& space = loss.space();
  const auto lines =
      choose_directions(space, vector<double>::Zero(space.directions().rows())).thetas;
  const vector<Real> affine = simplex_least_squares(loss.form().with_only(lines).loss).coefficients;
  vector<Real> start = vector<Real>::Zero(loss.form().loss.size());
  for (index_t k = 0; k < affine.size(); ++k) start[lines[k]] = affine[k] + Real(1e-12);
  const direction_prior<Real> prior(
      all_directions(space).sizes, std::min(most_sparse_favor, favor_for(sparse_slab, loss, rate)));
  const ridge_kernel<Real> kernel(loss.form().loss, prior, rate, start);
  chain_set chains(kernel, {.chains = 16,
                            .seed = ~options.seed,
                            .threads = options.threads,
                            .progress = options.progress});
  const auto draws = chains.run(kernel, 60, 100, 1, "choosing directions");
  if (draws.status == solver_status::cancelled) throw cancelled_error();
  return prior.inclusion(draws.coefficients);
}

}  // namespace monge::detail
