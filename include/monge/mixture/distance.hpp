// Wasserstein distances between mixing measures. They do not depend on the order of the atoms, on
// their number, or on how a weight is split between copies of one atom.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>
#include <monge/mixture/kernel.hpp>
#include <monge/mixture/mixing_measure.hpp>
#include <monge/transport/exact.hpp>
#include <monge/transport/point_cloud.hpp>

#include <cmath>
#include <concepts>

namespace monge {

/// The measure in the kernel's coordinates, for plans, barycentres and nested distances.
template <MixtureKernel Kernel>
[[nodiscard]] point_cloud<scalar_t<Kernel>> to_point_cloud(const mixing_measure<Kernel>& measure) {
  return {detail::atom_coordinates(measure.kernel(), measure.atoms()), measure.weights()};
}

/// W_r for r = `order` >= 1, with Euclidean distance between the atoms' coordinates.
template <MixtureKernel Kernel>
[[nodiscard]] scalar_t<Kernel> wasserstein_distance(const mixing_measure<Kernel>& a,
                                                    const mixing_measure<Kernel>& b,
                                                    scalar_t<Kernel> order = 2) {
  return wasserstein_distance(to_point_cloud(a), to_point_cloud(b), order);
}

/// W_r with `ground(atom, atom)` as the distance between atoms.
template <MixtureKernel Kernel, std::invocable<atom_t<Kernel>, atom_t<Kernel>> Ground>
[[nodiscard]] scalar_t<Kernel> composite_distance(const mixing_measure<Kernel>& a,
                                                  const mixing_measure<Kernel>& b, Ground ground,
                                                  scalar_t<Kernel> order = 1) {
  using Real = scalar_t<Kernel>;
  constexpr std::string_view function = "composite_distance";
  detail::check_order(function, order);
  if (a.kernel().dimension() != b.kernel().dimension()) {
    detail::reject(function, "the kernels have dimensions ", a.kernel().dimension(), " and ",
                   b.kernel().dimension());
  }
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
/// two mixtures from above, as h^2 is jointly convex. The measures must have the same kernel.
template <MixtureKernel Kernel>
[[nodiscard]] scalar_t<Kernel> composite_hellinger_distance(const mixing_measure<Kernel>& a,
                                                            const mixing_measure<Kernel>& b,
                                                            scalar_t<Kernel> order = 1) {
  using std::sqrt;
  if constexpr (requires { a.kernel().sd(); }) {
    if (a.kernel().sd() != b.kernel().sd()) {
      detail::reject("composite_hellinger_distance", "the kernels differ: their sd is ",
                     a.kernel().sd(), " and ", b.kernel().sd());
    }
  }
  const auto hellinger = [&](const auto& x, const auto& y) -> scalar_t<Kernel> {
    return sqrt(a.kernel().squared_hellinger(x, y));
  };
  return composite_distance(a, b, hellinger, order);
}

}  // namespace monge
