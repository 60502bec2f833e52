// The sliced Wasserstein distance, which needs only sorts.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/distance.hpp>
#include <monge/measure/empirical.hpp>
#include <monge/transport/point_cloud.hpp>

#include <cstdint>
#include <utility>

namespace monge {

struct sliced_options {
  index_t directions = 100;  ///< The relative error is at most about 0.7 over its square root.
  std::uint64_t seed = 0;
  int threads = 0;               ///< 0 for one per processor. Small clouds use one.
  progress_callback progress{};  ///< If it cancels, the call throws `cancelled_error`.
};

namespace detail {

/// The law of the cloud's points along a direction.
template <class Real>
[[nodiscard]] empirical_measure<Real> projection(const point_cloud<Real>& cloud,
                                                 const vector<Real>& direction, bool is_weighted) {
  vector<Real> values = cloud.points() * direction;
  if (is_weighted) return {values, cloud.weights()};
  return empirical_measure<Real>(std::move(values));
}

}  // namespace detail

/// The r-th root of the mean of W_r^r between the two clouds' projections on uniformly random
/// directions, for r = `order` (Rabin, Peyre, Delon and Bernot 2011). It never exceeds W_r, and for
/// a shift of length s in d dimensions SW_2 is s / sqrt(d). Each direction costs a sort of both
/// clouds. Throws `std::invalid_argument` if the dimensions differ or the order is below 1.
template <RealNumber Real>
[[nodiscard]] Real sliced_wasserstein_distance(const point_cloud<Real>& from,
                                               const point_cloud<Real>& to,
                                               std::type_identity_t<Real> order = 2,
                                               const sliced_options& options = {}) {
  constexpr std::string_view name = "sliced_wasserstein_distance";
  detail::check_same_dimension(name, from, to);
  detail::check_order(name, order);
  detail::check_between(name, "directions", options.directions, 1, 100'000'000);
  const bool from_weighted = from.weights().minCoeff() < from.weights().maxCoeff();
  const bool to_weighted = to.weights().minCoeff() < to.weights().maxCoeff();
  constexpr index_t worth_threads = 50'000;  // Projected points.
  const bool is_small = (from.size() + to.size()) * options.directions < worth_threads;

  vector<Real> distances(options.directions);
  detail::progress_meter meter(options.progress, "slicing", options.directions);
  parallel_for(options.directions, is_small ? 1 : options.threads, [&](index_t k, int /*worker*/) {
    random_engine rng(options.seed, static_cast<std::uint64_t>(k));
    vector<Real> direction(from.dimension());
    for (Real& coordinate : direction) coordinate = Real(draw_normal(rng));
    direction.normalize();
    distances[k] = wasserstein_distance(detail::projection(from, direction, from_weighted),
                                        detail::projection(to, direction, to_weighted), order);
    meter.advance_or_throw();
  });
  detail::power_mean<accumulator_t<Real>> mean(order);
  for (const Real& distance : distances)
    mean.add(accumulator_t<Real>(1) / accumulator_t<Real>(options.directions), distance);
  return static_cast<Real>(mean.value());
}

}  // namespace monge
