// The simulation of section 4: nu_i = T_eps_i # (T_theta # mu_i), with Beta covariates.
#pragma once

#include <monge/basis/bernstein.hpp>
#include <monge/basis/map_space.hpp>
#include <monge/basis/monotone_map.hpp>
#include <monge/core/check.hpp>
#include <monge/core/math_policy.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/empirical.hpp>
#include <monge/measure/piecewise.hpp>
#include <monge/prior/spike_slab.hpp>

#include <boost/math/constants/constants.hpp>
#include <boost/math/special_functions/beta.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

namespace monge {

/// The warp Psi_z(x) = x - sin(pi z x) / (|z| pi) of Panaretos and Zemel (2016). Refuses an x
/// outside [0, 1].
template <RealNumber Real>
[[nodiscard]] Real sine_warp(index_t z, const Real& x) {
  using std::abs, std::sin;
  detail::check_between("sine_warp", "x", x, 0, 1);
  if (z == 0) return x;
  const Real frequency = boost::math::constants::pi<Real>() * Real(z);
  return std::clamp<Real>(x - sin(frequency * x) / abs(frequency), 0, 1);  // Against rounding.
}

/// A random error map: `warps` sine warps mixed by the spacings of uniform variates, each z being
/// Poisson(`frequency`) with a random sign. It is monotone, and its expectation is the identity. A
/// value costs at most `warps` sines. Refuses no warps, and a negative frequency.
template <RealNumber Real = double>
class error_map {
 public:
  explicit error_map(random_engine& rng, index_t warps = 20, double frequency = 5) {
    detail::check_positive("error_map", "warps", warps);
    detail::check_non_negative("error_map", "frequency", frequency);
    for (const Real& weight : draw_dirichlet(rng, vector<Real>::Ones(warps))) {
      const index_t z = draw_poisson(rng, frequency);
      weights_[draw_uniform(rng) < 0.5 ? z : -z] += weight;
    }
  }

  [[nodiscard]] Real operator()(const Real& x) const {
    Real y = 0;
    for (const auto& [z, weight] : weights_) y += weight * sine_warp(z, x);
    return std::min<Real>(y, 1);
  }

 private:
  std::map<index_t, Real> weights_;
};

/// The options of `simulate` and `simulate_pairs`. The latter takes its true map as an argument,
/// and so does not read `degree` or `inclusion`.
struct simulation_options {
  index_t pairs = 100;
  index_t degree = 50;     ///< Of the true map, which is drawn from the prior.
  double inclusion = 0.2;  ///< Its p_gamma.
  /// The law of both shapes of each Beta covariate. The paper does not give its own.
  beta_shapes covariate_shapes{2, 2};
  index_t warps = 20;    ///< The paper's J.
  double frequency = 5;  ///< The paper's lambda.
  index_t bins = 200;  ///< Each law is exact at the edges of this many even bins of the covariate.
  std::uint64_t seed = 0;
  int threads = 0;
};

/// The two sides of a study: `before[i]` is paired with `after[i]`.
template <class M>
struct measure_pairs {
  std::vector<M> before;
  std::vector<M> after;
};

/// Pairs on [0, 1] whose true map is any monotone function from [0, 1] to [0, 1]. Pair i depends
/// on the seed and on i alone, so a smaller study is the start of a larger one. It costs O(pairs
/// bins warps). Refuses counts outside 1 to 1e8, shapes that are not positive, and a value of
/// `truth` outside [0, 1].
template <RealNumber Real = double, std::invocable<Real> Map>
[[nodiscard]] measure_pairs<piecewise_measure<Real>> simulate_pairs(
    const Map& truth, const simulation_options& options = {}) {
  detail::check_between("simulate", "pairs", options.pairs, 1, 100'000'000);
  detail::check_between("simulate", "bins", options.bins, 1, 100'000'000);
  detail::check_positive("simulate", "covariate_shapes.a", options.covariate_shapes.a);
  detail::check_positive("simulate", "covariate_shapes.b", options.covariate_shapes.b);
  vector<Real> edges(options.bins + 1);
  vector<Real> moved(options.bins + 1);
  for (index_t j = 0; j <= options.bins; ++j) {
    edges[j] = Real(j) / Real(options.bins);
    moved[j] = truth(edges[j]);
    detail::check_between("simulate", "a value of truth", moved[j], 0, 1);
  }

  const std::vector blank(static_cast<std::size_t>(options.pairs),
                          piecewise_measure<Real>({{0, 1, 1}}));
  measure_pairs<piecewise_measure<Real>> pairs{blank, blank};
  parallel_for(options.pairs, options.threads, [&](index_t i, int /*worker*/) {
    random_engine rng(options.seed, static_cast<std::uint64_t>(i + 1));
    const auto shape = [&] {
      return std::max(1e-8, draw_beta(rng, options.covariate_shapes.a, options.covariate_shapes.b));
    };
    const double a = shape();
    const double b = shape();
    const error_map<Real> noise(rng, options.warps, options.frequency);
    vector<double> levels(edges.size());
    vector<Real> response(edges.size());
    for (index_t j = 0; j <= options.bins; ++j) {
      levels[j] =
          boost::math::ibeta(a, b, static_cast<double>(edges[j]), detail::double_precision());
      response[j] = noise(moved[j]);
      if (j == 0) continue;
      levels[j] = std::max(levels[j], levels[j - 1]);  // Rounding must not make either fall.
      response[j] = std::max(response[j], response[j - 1]);
    }
    pairs.before[i] = quantile_table(levels, edges);
    pairs.after[i] = quantile_table(levels, response);
  });
  return pairs;
}

/// Simulated pairs, with the map that they were drawn around.
template <RealNumber Real>
struct simulation {
  monotone_map<bernstein_basis<Real>> truth;
  std::vector<piecewise_measure<Real>> before;
  std::vector<piecewise_measure<Real>> after;
};

/// The paper's study, with a true map drawn from the prior. Its cost and errors are those of
/// `simulate_pairs`.
template <RealNumber Real = double>
[[nodiscard]] simulation<Real> simulate(const simulation_options& options = {}) {
  random_engine rng(options.seed, ~std::uint64_t{0});  // No chain starts from this stream.
  const map_space space(bernstein_basis<Real>(options.degree), {}, {}, top_end::pinned);
  const spike_slab_prior<Real> prior({.inclusion = options.inclusion});
  const monotone_map truth(space, coefficients(prior.draw(space.size(), rng)));
  auto pairs = simulate_pairs<Real>(truth, options);
  return {truth, std::move(pairs.before), std::move(pairs.after)};
}

/// `count` independent draws from each law: the paper's second setting, section 3.3.2. Each costs a
/// quantile. Refuses a count below 1.
template <MeasureRange Measures, class Real = scalar_t<measure_t<Measures>>>
[[nodiscard]] std::vector<empirical_measure<Real>> draw_samples(random_engine& rng,
                                                                const Measures& laws,
                                                                index_t count) {
  detail::check_positive("draw_samples", "count", count);
  std::vector<empirical_measure<Real>> samples;
  samples.reserve(std::size(laws));
  for (std::size_t i = 0; i < std::size(laws); ++i) {
    vector<Real> values(count);
    for (Real& value : values) value = quantile(laws[i], static_cast<Real>(draw_uniform(rng)));
    samples.emplace_back(std::move(values));
  }
  return samples;
}

}  // namespace monge
