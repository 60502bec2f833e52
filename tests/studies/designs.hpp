// Simulated studies whose true map is known, for measuring how often the bands hold it.
#pragma once

#include <monge/regression.hpp>
#include <monge/regression/simulate.hpp>

#include <cmath>
#include <functional>
#include <numbers>
#include <string>
#include <vector>

namespace designs {

using monge::draw_exponential, monge::draw_normal, monge::draw_uniform;
using monge::index_t, monge::random_engine;
using curve = std::function<double(double)>;
using random_curve = std::function<curve(random_engine&)>;

/// All three are monotone functions on [0, 1].
struct design {
  std::string name;
  random_curve truth;
  random_curve covariate_cdf;  ///< Up to an affine map.
  random_curve noise;          ///< Its expectation is the identity.
};

inline curve prior_map(random_engine& rng) {
  return monge::simulate({.pairs = 1, .bins = 1, .seed = rng(), .threads = 1}).truth;
}

inline curve logistic_map(random_engine& rng) {
  return [centre = 0.3 + 0.4 * draw_uniform(rng), slope = 4 + 8 * draw_uniform(rng)](double x) {
    return 0.1 + 0.8 / (1 + std::exp(slope * (centre - x)));
  };
}

inline curve power_map(random_engine& rng) {
  return [power = std::exp(2.2 * draw_uniform(rng) - 1.1)](double x) { return std::pow(x, power); };
}

inline curve kinked_map(random_engine& rng) {
  return [at = 0.3 + 0.4 * draw_uniform(rng), height = 0.15 + 0.7 * draw_uniform(rng)](double x) {
    return x < at ? height * x / at : height + (1 - height) * (x - at) / (1 - at);
  };
}

inline curve beta_cdf(random_engine& rng) {
  const double a = monge::draw_beta(rng, 2, 2);
  return [a, b = monge::draw_beta(rng, 2, 2)](double x) {
    return boost::math::ibeta(a, b, x, monge::detail::double_precision());
  };
}

inline curve normal_cdf(random_engine& rng) {
  return [mean = 0.25 + 0.5 * draw_uniform(rng), sd = 0.08 + 0.12 * draw_uniform(rng)](double x) {
    return std::erfc((mean - x) / (sd * std::numbers::sqrt2));
  };
}

inline curve window_cdf(random_engine& rng) {
  return [centre = draw_uniform(rng), half = 0.15 + 0.25 * draw_uniform(rng)](double x) {
    return std::clamp(x, centre - half, centre + half);
  };
}

/// The paper's error maps, with their distance from the identity multiplied by `scale`.
inline random_curve warps(double scale, index_t count = 20, double frequency = 5) {
  return [=](random_engine& rng) -> curve {
    return [scale, map = monge::error_map(rng, count, frequency)](double y) {
      return y + scale * (map(y) - y);
    };
  };
}

/// One smooth bump, whose size is skewed: a Beta(1, 9) variate less its mean.
inline curve skewed_bump(random_engine& rng) {
  return [size = monge::draw_beta(rng, 1, 9) - 0.1](double y) { return y + size * y * (1 - y); };
}

inline std::vector<design> all() {
  return {{"paper", prior_map, beta_cdf, warps(1)},
          {"skewed", logistic_map, normal_cdf, skewed_bump},
          {"quiet", power_map, beta_cdf, warps(0.1)},
          {"loud", kinked_map, window_cdf, warps(1, 2, 2)},
          {"quiet-kink", kinked_map, normal_cdf, warps(0.1)}};
}

inline monge::measure_pairs<monge::piecewise_measure<double>> draw_pairs(const design& d,
                                                                         const curve& truth,
                                                                         index_t pairs,
                                                                         random_engine& rng) {
  const monge::vector<double> edges = monge::vector<double>::LinSpaced(201, 0, 1);
  const monge::vector<double> moved = edges.unaryExpr(truth).cwiseMin(1);
  monge::measure_pairs<monge::piecewise_measure<double>> data;
  for (index_t i = 0; i < pairs; ++i) {
    const monge::vector<double> cdf = edges.unaryExpr(d.covariate_cdf(rng));
    const monge::vector<double> masses = (cdf.tail(200) - cdf.head(200)).cwiseMax(0);
    monge::vector<double> response = moved.unaryExpr(d.noise(rng)).cwiseMax(0).cwiseMin(1);
    for (index_t j = 1; j <= 200; ++j) response[j] = std::max(response[j], response[j - 1]);
    data.before.push_back(monge::histogram(edges, masses));
    data.after.push_back(monge::histogram(response, masses));
  }
  return data;
}

/// Means over data sets, for the default 95% bands at x = 0.05, 0.10, ..., 0.95.
struct coverage {
  monge::vector<double> pointwise;
  double simultaneous;  ///< Of the whole map, at 91 points from 0.05 to 0.95.
  double width;
  double error;  ///< Root mean square, of the posterior mean.
  double converged;
};

/// `sample_size` = 0 shows each law whole; otherwise only that many draws of it.
inline coverage measure(const design& d, index_t pairs, index_t sample_size, index_t repeats,
                        monge::fit_options options = {}) {
  const monge::vector<double> x = monge::vector<double>::LinSpaced(91, 0.05, 0.95);
  const auto checked = Eigen::seqN(0, 19, 5);
  monge::matrix<double> rows(repeats, 23);
  options.domain = {0, 1};
  options.threads = 1;
  monge::parallel_for(repeats, 0, [&](index_t repeat, int /*worker*/) {
    random_engine rng(options.seed + pairs, repeat);
    const curve truth = d.truth(rng);
    const auto data = draw_pairs(d, truth, pairs, rng);
    const auto fit_samples = [&] {
      const auto before = monge::draw_samples(rng, data.before, sample_size);
      return monge::fit(before, monge::draw_samples(rng, data.after, sample_size), options);
    };
    const auto posterior =
        sample_size == 0 ? monge::fit(data.before, data.after, options) : fit_samples();
    const auto bands = posterior.bands(x);
    const Eigen::ArrayXd t = x.unaryExpr(truth);
    const auto holds = [&](const auto& lower, const auto& upper) {
      return (lower.array() - 1e-6 <= t && t <= upper.array() + 1e-6)
          .template cast<double>()
          .eval();
    };
    rows.row(repeat) << holds(bands.lower, bands.upper)(checked).eval().transpose(),
        holds(bands.simultaneous_lower, bands.simultaneous_upper).minCoeff(),
        (bands.upper - bands.lower)(checked).mean(), (bands.mean.array() - t).square().mean(),
        posterior.converged() ? 1 : 0;
  });
  const monge::vector<double> means = rows.colwise().mean();
  return {means.head(19), means[19], means[20], std::sqrt(means[21]), means[22]};
}

}  // namespace designs
