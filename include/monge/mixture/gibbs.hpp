// Runs the Gibbs sampler of gibbs_sweep.hpp: starts, chains, and the check that they agree.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/diagnostics/convergence.hpp>
#include <monge/mcmc/chains.hpp>
#include <monge/mixture/conjugate_priors.hpp>
#include <monge/mixture/em.hpp>
#include <monge/mixture/family.hpp>
#include <monge/mixture/gibbs_sweep.hpp>
#include <monge/mixture/posterior.hpp>
#include <monge/mixture/weight_priors.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <utility>
#include <vector>

namespace monge {

struct gibbs_options {
  index_t chains = 4;
  index_t draws = 1000;  ///< For each chain.
  index_t warmup = 500;  ///< Sweeps before the first draw.
  /// Sweeps between draws. If unset it starts at 1, and is tripled while the chains have not
  /// converged: up to 81, and to 1e8 label draws in the last run of a chain.
  std::optional<index_t> thinning{};
  convergence_criteria criteria{};
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0: one for each processor.
  progress_callback progress{};
};

namespace detail {

inline constexpr std::string_view gibbs_function = "sample_mixture";

/// A hierarchy takes a range of samples, and the other laws take one.
template <class Data, class Law>
concept SamplesFor = (std::same_as<Law, hierarchical_dirichlet_process> &&
                      ObservationGroups<Data>) ||
                     (!std::same_as<Law, hierarchical_dirichlet_process> && Observations<Data>);

template <class F>
concept HasDefaultPrior = requires(const F& family, const matrix<scalar_t<F>>& points) {
  default_prior(family, points);
};

/// One sample, or for a hierarchy a range of samples, as checked rows.
template <class Law, MixtureFamily Family, class Data>
[[nodiscard]] grouped_points<scalar_t<Family>> to_groups(const Family& family, const Data& data) {
  grouped_points<scalar_t<Family>> all;
  if constexpr (std::same_as<Law, hierarchical_dirichlet_process>) {
    const auto groups = to_group_list<scalar_t<Family>>(
        gibbs_function, data,
        [&](auto name, const auto& group) { return to_points(name, family, group); });
    for (const auto& group : groups) all.starts.push_back(all.starts.back() + group.rows());
    all.points.resize(all.starts.back(), family.dimension());
    for (index_t j = 0; j < all.groups(); ++j)
      all.points.middleRows(all.starts[j], groups[j].rows()) = groups[j];
  } else {
    all.points = to_points(gibbs_function, family, data);
    all.starts.push_back(all.points.rows());
  }
  return all;
}

/// Labels to start each chain from. Gibbs sampling rarely splits a large cluster, so they come from
/// EM: with the number of components that BIC prefers, and with 1, 2 and 3 more.
template <ExponentialFamily Family>
[[nodiscard]] std::vector<std::vector<index_t>> starting_labels(
    const Family& family, const matrix<scalar_t<Family>>& points, index_t most,
    const gibbs_options& options, const progress_watch& watch) {
  using Real = scalar_t<Family>;
  random_engine rng(options.seed);
  const vector<Real> ones = vector<Real>::Ones(points.rows());
  most = seed_centers(points, ones, std::min<index_t>(most, 64), rng, watch).rows();
  const auto fit = [&](index_t components) {
    return fit_mixture(family, points, components,
                       {.starts = 4,
                        .tolerance = 1e-4,
                        .seed = rng(),
                        .threads = options.threads,
                        .progress = watch.inner()});
  };
  mixture_fit<Family> best = fit(1);
  for (index_t components = 2; components <= std::min(most, best.measure.size() + 3);
       ++components) {
    mixture_fit<Family> other = fit(components);
    if (other.bic < best.bic && (best.degenerate || !other.degenerate)) best = std::move(other);
  }
  std::vector<std::vector<index_t>> labels;
  for (index_t chain = 0; chain < options.chains; ++chain) {
    const index_t components = std::min(most, best.measure.size() + chain % 4);
    labels.push_back(classify(chain == 0 ? best.measure : fit(components).measure, points));
  }
  return labels;
}

/// What is kept of a state.
template <ExponentialFamily Family>
struct mixture_draw {
  std::vector<atom_t<Family>> atoms{};
  mixture_weights weights{};
  index_t clusters = 0;
  double log_likelihood = 0;
};

/// The draws of all chains, with their diagnostics.
template <ExponentialFamily Family>
[[nodiscard]] mixture_posterior<Family> collect(const Family& family,
                                                const std::vector<mixture_draw<Family>>& draws,
                                                bool hierarchical, index_t thinning,
                                                const gibbs_options& options,
                                                const progress_watch& watch) {
  mixture_posterior<Family> posterior{.chains = options.chains, .thinning = thinning};
  matrix<double> quantities(std::ssize(draws), 4);
  for (index_t s = 0; s < std::ssize(draws); ++s) {
    const mixture_draw<Family>& draw = draws[s];
    if (!is_finite(draw.log_likelihood)) {
      reject(gibbs_function, "the points lie too far from the prior: their likelihood underflows");
    }
    posterior.draws.emplace_back(family, draw.atoms, draw.weights.base);
    posterior.clusters.push_back(draw.clusters);
    posterior.log_likelihood.push_back(quantities(s, 0) = draw.log_likelihood);
    posterior.concentration.push_back(quantities(s, 2) = draw.weights.concentration);
    quantities(s, 3) = draw.weights.group_concentration;
    if (!hierarchical) continue;
    posterior.group_weights.push_back(draw.weights.groups.transpose());
    posterior.group_concentration.push_back(draw.weights.group_concentration);
  }
  quantities.col(1) =
      distances_to(posterior.draws, posterior.draws.front(), 1, {options.threads, watch.inner()})
          .template cast<double>();
  posterior.convergence =
      assess_convergence(quantities, options.chains, options.criteria, options.threads);
  return posterior;
}

template <ExponentialFamily Family, class Prior>
[[nodiscard]] mixture_posterior<Family> run_gibbs(const Family& family, const Prior& prior,
                                                  const grouped_points<scalar_t<Family>>& data,
                                                  const weight_prior& weights,
                                                  const gibbs_options& options) {
  check_between(gibbs_function, "chains", options.chains, 1, max_chains);
  check_between(gibbs_function, "draws", options.draws, 1,
                100'000'000 / (options.chains * data.groups()));
  check_non_negative(gibbs_function, "warmup", options.warmup);
  check_positive(gibbs_function, "thinning", options.thinning.value_or(1));
  // Each draw is kept twice, with a weight for each atom. A process has only a few atoms.
  check_dense(gibbs_function, "draws and components", options.chains * options.draws,
              (weights.finite() ? weights.max_atoms() : 1) * (family.parameters() + 1), {},
              max_dense_entries / 2);
  const mixture_gibbs<Family, Prior> sampler(family, prior, weights);
  const auto carrier = static_cast<double>(log_carrier(family, data.points).sum());
  using State = mixture_state<Family>;
  std::vector<chain<State>> chains;
  std::vector<mixture_draw<Family>> kept(options.chains * options.draws);
  const auto advance = [&](State& state, random_engine& rng, bool /*warming*/) {
    sampler.step(state, data, rng);
  };
  const auto keep = [&](index_t i, index_t draw, const State& state) {
    kept[i * options.draws + draw] = {
        state.atoms, state.weights, std::ssize(std::set(state.labels.begin(), state.labels.end())),
        sampler.log_likelihood(state, data) + carrier};
  };

  // Thinning cannot help if there are too few draws to meet the criteria at all.
  const bool automatic =
      !options.thinning && static_cast<double>(kept.size()) > options.criteria.min_ess;
  const index_t most_thinning =
      automatic ? std::min<index_t>(81, 100'000'000 / options.draws / data.points.rows()) : 0;
  sample_options plan{
      options.chains, options.draws,   options.warmup,  options.thinning.value_or(1),
      options.seed,   options.threads, options.progress};
  const progress_watch watch(options.progress, "starting the chains", options.chains);
  mixture_posterior<Family> posterior;
  const auto has_converged = [&] {
    watch.begin("checking convergence", 1);
    posterior = collect(family, kept, weights.hierarchical(), plan.thinning, options, watch);
    return posterior.convergence.converged;
  };
  solver_status status = solver_status::cancelled;
  static_cast<void>(watch.completes([&] {
    for (const auto& labels :
         starting_labels(family, data.points, weights.max_atoms(), options, watch)) {
      chains.push_back({sampler.init(labels), random_engine(options.seed, chains.size() + 1)});
      watch.advance();
    }
    status = run_until_converged(chains, plan, most_thinning, advance, keep, has_converged);
  }));
  if (status == solver_status::cancelled) posterior = {};
  posterior.status = status;
  return posterior;
}

}  // namespace detail

/// Draws the mixing measure from its posterior. `law` is a `finite_mixture` or a
/// `dirichlet_process`, for one sample, or a `hierarchical_dirichlet_process`, for a range of
/// samples. `prior` is the law of each atom. A sweep costs one density for each point and atom.
/// Throws std::invalid_argument for a bad point, an empty group or an improper prior, for more than
/// 20,000 atoms, and if the draws would hold more than 250 million numbers.
template <ExponentialFamily Family, ConjugatePrior<Family> Prior, class Data, WeightLaw Law>
requires detail::SamplesFor<Data, Law>
[[nodiscard]] mixture_posterior<Family> sample_mixture(const Family& family, const Prior& prior,
                                                       const Data& data, const Law& law,
                                                       const gibbs_options& options = {}) {
  return detail::run_gibbs(family, prior, detail::to_groups<Law>(family, data), law, options);
}

/// The same with `default_prior(family, all the points)`.
template <ExponentialFamily Family, class Data, WeightLaw Law>
requires detail::SamplesFor<Data, Law> && detail::HasDefaultPrior<Family>
[[nodiscard]] mixture_posterior<Family> sample_mixture(const Family& family, const Data& data,
                                                       const Law& law,
                                                       const gibbs_options& options = {}) {
  const auto groups = detail::to_groups<Law>(family, data);
  return detail::run_gibbs(family, default_prior(family, groups.points), groups, law, options);
}

}  // namespace monge
