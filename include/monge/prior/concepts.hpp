// What the kernels ask of a prior.
#pragma once

#include <monge/core/random.hpp>
#include <monge/core/types.hpp>

#include <concepts>

namespace monge {

/// A prior under which theta = u / sum(u). Given the hyperparameters in a state, each weight u_k is
/// independently 0 or, with odds `inclusion_odds` (which may be infinite), a draw from a slab on
/// (0, 1). States whose weights are all 0 are excluded. `update` redraws the hyperparameters given
/// the weights. A member `reflect`, if there is one, is another move that keeps that law.
template <class P>
concept Prior = requires {
  typename P::state;
}
&&requires(const P& prior, typename P::state& state, index_t k, random_engine& rng) {
  { prior.draw(k, rng) } -> std::same_as<typename P::state>;
  { state.weights } -> std::same_as<vector<scalar_t<P>>&>;
  { prior.inclusion_odds(k, state) } -> std::convertible_to<double>;
  { prior.draw_slab(k, rng) } -> std::convertible_to<double>;
  prior.update(state, rng);
};

/// A prior that also gives its slabs' normalised densities, as the line kernel needs. It asks only
/// about u in (0, 1), unless a member `has_exponential_slab()` says that every slab is Exp(1).
template <class P>
concept DensityPrior = Prior<P> && requires(const P& prior, index_t k, double u) {
  { prior.has_uniform_slab() } -> std::convertible_to<bool>;
  { prior.log_slab_density(k, u) } -> std::convertible_to<double>;
};

/// The coefficients theta of a prior's state.
template <class State>
requires requires(const State& state) { state.weights.sum(); }
[[nodiscard]] auto coefficients(const State& state) {
  return vector<scalar_t<decltype(state.weights)>>(state.weights / state.weights.sum());
}

}  // namespace monge
