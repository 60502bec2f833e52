// Simulated pairs of point clouds whose true map is known.
#pragma once

#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/transport/point_cloud.hpp>

#include <cmath>
#include <functional>
#include <vector>

namespace cloud_designs {

using monge::index_t;
using points = monge::matrix<double>;
using clouds = std::vector<monge::point_cloud<double>>;
using map = std::function<points(const points&)>;

inline points normal_points(index_t count, index_t dimension, monge::random_engine& rng) {
  points z(count, dimension);
  for (double& each : z.reshaped()) each = monge::draw_normal(rng);
  return z;
}

// Each map is the gradient of a convex function that treats all coordinates alike. So it is optimal
// both in the data's units and with each coordinate scaled.

/// A stretch along the main diagonal, and a shift.
inline points affine(const points& x) {
  return (0.8 * x + 0.7 * x.rowwise().mean().replicate(1, x.cols())).array() + 1;
}

/// A bend along each axis and another along the main diagonal.
inline points bent(const points& x) {
  const points along = x.rowwise().sum().replicate(1, x.cols()) / std::sqrt(double(x.cols()));
  return 0.5 * x.array() + 0.5 * (1 + (2 * x).array().exp()).log() / 2 + 0.5 * along.array().tanh();
}

/// A push outwards from the origin. It is no sum of functions along a few directions.
inline points radial(const points& x) {
  return (0.4 + 1 / (0.25 + x.rowwise().squaredNorm().array()).sqrt()).matrix().asDiagonal() * x;
}

struct design {
  map truth = affine;
  index_t dimension = 2;
  index_t pairs = 30;
  index_t size = 200;
  double noise = 0.15;  ///< The spread of each unit's own shift and stretch of its responses.
};

struct sample {
  clouds before;
  clouds after;
};

/// Normal draws about a centre of the unit's own.
inline points covariates(index_t count, const points& center, monge::random_engine& rng) {
  return normal_points(count, center.cols(), rng) + center.replicate(count, 1);
}

/// The responses are images of fresh draws, so no point has a partner.
inline sample simulate(const design& plan, monge::random_engine& rng) {
  sample data;
  for (index_t i = 0; i < plan.pairs; ++i) {
    const points center = 0.3 * normal_points(1, plan.dimension, rng);
    const points shift = plan.noise * normal_points(1, plan.dimension, rng);
    const double stretch = 1 + plan.noise * (2 * monge::draw_uniform(rng) - 1);
    data.before.emplace_back(covariates(plan.size, center, rng));
    data.after.emplace_back(points(stretch * plan.truth(covariates(plan.size, center, rng)) +
                                   shift.replicate(plan.size, 1)));
  }
  return data;
}

/// Points from the law of all the covariates.
inline points typical_points(index_t count, index_t dimension, monge::random_engine& rng) {
  return std::hypot(1.0, 0.3) * normal_points(count, dimension, rng);
}

}  // namespace cloud_designs
