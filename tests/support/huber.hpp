// A loss as a user would write one, and pairs to try it on.
#pragma once

#include <monge/core/random.hpp>
#include <monge/measure/piecewise.hpp>

#include <cmath>
#include <cstdint>
#include <vector>

/// Squared for small gaps between quantiles, and linear beyond `threshold`.
struct huber_loss {
  double threshold;

  double operator()(const monge::vector<double>& fitted,
                    const monge::vector<double>& observed) const {
    const Eigen::ArrayXd gap = (fitted - observed).array().abs();
    const Eigen::ArrayXd inner = gap.min(threshold);
    return (inner * (gap - inner / 2)).mean();
  }
};

/// Uniform covariates within [0, 10], whose responses lie about `truth`, each shifted and tilted by
/// normal noise of size 0.3. The first `outliers` are 6 too high.
struct curved_pairs {
  std::vector<monge::piecewise_measure<double>> before;
  std::vector<monge::piecewise_measure<double>> after;

  static double truth(double x) { return 2 + x + 0.05 * x * x; }

  curved_pairs(int count, int outliers, std::uint64_t seed) {
    monge::random_engine rng(seed);
    const Eigen::ArrayXd p = Eigen::ArrayXd::LinSpaced(41, 0, 1);
    for (int i = 0; i < count; ++i) {
      const double lower = 2 * monge::draw_uniform(rng);
      const Eigen::ArrayXd x = lower + (10 - 2 * monge::draw_uniform(rng) - lower) * p;
      const double shift = 0.3 * monge::draw_normal(rng) + (i < outliers ? 6 : 0);
      const Eigen::ArrayXd y =
          x.unaryExpr(&truth) + shift + 0.3 * monge::draw_normal(rng) * (x - 5) / 5;
      before.push_back(monge::quantile_table(p, x));
      after.push_back(monge::quantile_table(p, y));
    }
  }
};
