// What the line kernel relies on in a prior's slabs.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/prior/concepts.hpp>

#include <cmath>

namespace monge::detail {

enum class slab_kind { uniform, exponential, other };

/// The kind of a prior's slabs. The line kernel would silently sample another law if a slab reached
/// beyond (0, 1), or if its draws disagreed with its density, so some draws of each are checked.
template <DensityPrior P>
[[nodiscard]] slab_kind checked_slab(const P& prior, index_t size) {
  if constexpr (requires { prior.has_exponential_slab(); }) {
    if (prior.has_exponential_slab()) return slab_kind::exponential;
  }
  constexpr int draws = 32;
  random_engine rng;
  static_cast<void>(prior.draw(size, rng));  // The prior's own checks of the size come first.
  double sum = 0;
  double squares = 0;
  for (index_t k = 0; k < size; ++k) {
    for (int i = 0; i < draws; ++i) {
      const double u = prior.draw_slab(k, rng);
      if (!(u > 0 && u <= 1)) {
        reject("line_gibbs", "draw_slab(", k, ") of prior gave ", u,
               ", but a slab must lie on (0, 1); metropolis_within_gibbs takes any positive slab");
      }
      sum += 2 * u - 1;
      squares += square(2 * u - 1) - 1.0 / 3;
    }
  }
  if (!prior.has_uniform_slab()) return slab_kind::other;
  // Each limit is above six standard errors of a uniform law's sum.
  const double root = std::sqrt(double(draws * size));
  if (std::abs(sum) > 3.5 * root || std::abs(squares) > 1.8 * root) {
    reject("line_gibbs", "has_uniform_slab() of prior is true, but draw_slab is not uniform");
  }
  return slab_kind::uniform;
}

}  // namespace monge::detail
