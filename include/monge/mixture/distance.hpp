// Wasserstein distances between mixing measures. They do not depend on the order of the atoms, on
// their number, or on how a weight is split between copies of one atom.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>
#include <monge/mixture/family.hpp>
#include <monge/mixture/mixing_measure.hpp>
#include <monge/transport/exact.hpp>
#include <monge/transport/point_cloud.hpp>

#include <cmath>
#include <concepts>

namespace monge {

/// The measure in the family's coordinates, for plans, barycentres and nested distances.
template <MixtureFamily Family>
[[nodiscard]] point_cloud<scalar_t<Family>> to_point_cloud(const mixing_measure<Family>& measure) {
  return {detail::atom_coordinates(measure.family(), measure.atoms()), measure.weights()};
}

/// W_r for r = `order` >= 1, with Euclidean distance between the atoms' coordinates. It takes one
/// transport problem between the atoms. Throws std::invalid_argument for an order below 1, or if
/// the dimensions differ.
template <MixtureFamily Family>
[[nodiscard]] scalar_t<Family> wasserstein_distance(const mixing_measure<Family>& a,
                                                    const mixing_measure<Family>& b,
                                                    scalar_t<Family> order = 2) {
  return wasserstein_distance(to_point_cloud(a), to_point_cloud(b), order);
}

/// W_r with `ground(atom, atom)` as the distance between atoms. It calls `ground` for each pair of
/// atoms, and solves one transport problem. Throws std::invalid_argument for a distance that is
/// negative or not finite, or for more than 250 million pairs.
template <MixtureFamily Family, std::invocable<atom_t<Family>, atom_t<Family>> Ground>
[[nodiscard]] scalar_t<Family> composite_distance(const mixing_measure<Family>& a,
                                                  const mixing_measure<Family>& b, Ground ground,
                                                  scalar_t<Family> order = 1) {
  using Real = scalar_t<Family>;
  constexpr std::string_view function = "composite_distance";
  detail::check_order(function, order);
  if (a.family().dimension() != b.family().dimension()) {
    detail::reject(function, "the families have dimensions ", a.family().dimension(), " and ",
                   b.family().dimension());
  }
  detail::check_dense(function, "a and b", a.size(), b.size(), {}, max_dense_entries / 2);
  matrix<Real> distances(a.size(), b.size());
  for (index_t j = 0; j < b.size(); ++j) {
    for (index_t i = 0; i < a.size(); ++i) {
      distances(i, j) = ground(a.atoms()[i], b.atoms()[j]);
      detail::check_non_negative(function, "a ground distance", distances(i, j));
    }
  }
  return detail::distance_on_ground(a.weights(), b.weights(), distances, order);
}

/// The composite distance of Nguyen (2013): W_r with the Hellinger distance h between the atoms'
/// densities, h^2 = 1 - integral sqrt(f f'). Order 1 is the lecture's. Order 2 bounds h between the
/// two mixtures from above, as h^2 is jointly convex. The measures must have the same family. The
/// cost and the errors are those of `composite_distance`.
template <MixtureFamily Family>
requires requires(const Family& family, const atom_t<Family>& atom) {
  family.squared_hellinger(atom, atom);
}
[[nodiscard]] scalar_t<Family> composite_hellinger_distance(const mixing_measure<Family>& a,
                                                            const mixing_measure<Family>& b,
                                                            scalar_t<Family> order = 1) {
  using std::sqrt;
  if constexpr (requires { a.family().sd(); }) {
    if (a.family().sd() != b.family().sd()) {
      detail::reject("composite_hellinger_distance", "the families differ: their sd is ",
                     a.family().sd(), " and ", b.family().sd());
    }
  }
  const auto hellinger = [&](const auto& x, const auto& y) -> scalar_t<Family> {
    return sqrt(a.family().squared_hellinger(x, y));
  };
  return composite_distance(a, b, hellinger, order);
}

}  // namespace monge
