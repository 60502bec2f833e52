// Draws from a Dirichlet process DP(concentration, base).
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/mixture/family.hpp>
#include <monge/mixture/mixing_measure.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <utility>
#include <vector>

namespace monge {

/// The weights V_k (1 - V_1) ... (1 - V_(k-1)) with V ~ Beta(1, concentration), until less than
/// `tolerance` is left; one more weight holds that rest. About concentration x log(1 / tolerance)
/// are needed, and more than 1e8 are refused.
[[nodiscard]] inline std::vector<double> draw_stick_weights(random_engine& rng,
                                                            double concentration,
                                                            double tolerance = 1e-10) {
  detail::check_positive("draw_stick_weights", "concentration", concentration);
  detail::check_fraction("draw_stick_weights", "tolerance", tolerance);
  if (-concentration * std::log(tolerance) > 1e8) {
    detail::reject("draw_stick_weights", "concentration is ", concentration,
                   ", which needs more than 1e8 atoms");
  }
  std::vector<double> weights;
  double rest = 1;
  while (rest >= tolerance) {
    const double log_kept = -draw_exponential(rng) / concentration;  // log(1 - V)
    weights.push_back(-rest * std::expm1(log_kept));
    rest *= std::exp(log_kept);
  }
  weights.push_back(rest);
  return weights;
}

/// A draw whose base law is that of `draw_atom(rng)`. It is within `tolerance` of an exact draw in
/// total variation. The number of atoms and the errors are those of `draw_stick_weights`.
template <MixtureFamily Family, std::invocable<random_engine&> DrawAtom>
[[nodiscard]] mixing_measure<Family> draw_dirichlet_process(random_engine& rng,
                                                            double concentration,
                                                            const Family& family,
                                                            DrawAtom draw_atom,
                                                            double tolerance = 1e-10) {
  const std::vector<double> weights = draw_stick_weights(rng, concentration, tolerance);
  std::vector<atom_t<Family>> atoms(weights.size());
  for (auto& atom : atoms) atom = draw_atom(rng);
  return {family, std::move(atoms), weights};
}

/// An exact draw for a base with finitely many atoms: the same atoms, with weights from
/// Dirichlet(concentration x the base's weights). It takes one gamma variate for each atom. The
/// concentration must be positive.
template <MixtureFamily Family>
[[nodiscard]] mixing_measure<Family> draw_dirichlet_process(random_engine& rng,
                                                            double concentration,
                                                            const mixing_measure<Family>& base) {
  detail::check_positive("draw_dirichlet_process", "concentration", concentration);
  // Below this, all the weight falls on one atom anyway, and the gamma variates would overflow.
  const vector<double> shapes =
      std::max(concentration, 1e-100) * base.weights().template cast<double>();
  return {base.family(), base.atoms(), draw_dirichlet(rng, shapes)};
}

}  // namespace monge
