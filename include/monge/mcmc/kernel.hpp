// What the chain runner asks of a kernel.
#pragma once

#include <monge/core/random.hpp>
#include <monge/core/types.hpp>

#include <concepts>

namespace monge {

/// A Markov kernel. It is shared between threads, so all that changes lives in its `state`.
template <class K>
concept Kernel = requires {
  typename K::state;
}
&&requires(const K& kernel, typename K::state& state, random_engine& rng) {
  { kernel.init(rng) } -> std::same_as<typename K::state>;
  kernel.step(state, rng);
  { kernel.coefficients(state) } -> std::convertible_to<vector<scalar_t<K>>>;
};

/// A kernel that tunes itself. During warm-up `adapt` is called in place of `step`.
template <class K>
concept AdaptiveKernel = Kernel<K> &&
    requires(const K& kernel, typename K::state& state, random_engine& rng) {
  kernel.adapt(state, rng);
};

/// Whether a kernel may use any moves, or only those of the paper.
enum class sampler_kind { automatic, paper };

/// The target of the built-in kernels is exp(-learning_rate loss(theta)) times the prior.
struct kernel_options {
  double learning_rate = 1;       ///< The paper's omega. Zero samples the prior.
  double flip_probability = 0.5;  ///< The paper's q_gamma.
};

}  // namespace monge
