#pragma once

#include <monge/core/random.hpp>
#include <monge/measure/empirical.hpp>

#include <vector>

/// Samples on [0, 1], each bent by its own amount.
inline std::vector<monge::empirical_measure<double>> bent_samples(monge::index_t count,
                                                                  monge::index_t size,
                                                                  double bend) {
  monge::random_engine rng(static_cast<std::uint64_t>(1000 * bend));
  std::vector<monge::empirical_measure<double>> samples;
  for (monge::index_t i = 0; i < count; ++i) {
    const double own = bend + 0.2 * monge::draw_uniform(rng);
    monge::vector<double> x(size);
    for (double& value : monge::detail::as_span(x)) {
      const double u = monge::draw_uniform(rng);
      value = u * (1 + own * (1 - u));
    }
    samples.emplace_back(std::move(x));
  }
  return samples;
}
