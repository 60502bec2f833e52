#include <monge/mcmc/chains.hpp>
#include <monge/multivariate/kernel.hpp>

#include <cmath>

#include "support/catch.hpp"

TEST_CASE("the kernel between clouds draws the posterior that importance sampling finds") {
  // Two directions, with a line and two curves or one, which nearly stand in for each other.
  monge::matrix<double> design(3, 6);
  design << 1, 0.9, 0.7, 0.8, 1.1, 0, 0.2, 0.5, 0.1, 0.4, 0.3, 0, 0, 0.1, 0.6, 0.3, -0.2, 0;
  const monge::vector<double> wanted = Eigen::Vector3d(0.6, 0.25, 0.05);
  const monge::quadratic_loss<double> loss(monge::detail::product(design.transpose(), design),
                                           design.transpose() * wanted, wanted.squaredNorm());
  constexpr double rate = 150;
  constexpr double favor = 2;

  // The prior's draws know nothing of the favour, so each active curve brings it as a weight.
  const monge::detail::direction_prior<double> prior({3, 2}, favor);
  monge::random_engine rng(1);
  Eigen::ArrayXd mean = Eigen::ArrayXd::Zero(6), active = mean;
  double total = 0;
  for (int i = 0; i < 150'000; ++i) {
    const monge::vector<double> theta = monge::coefficients(prior.draw(6, rng));
    const double weight =
        std::exp(-rate * loss(theta)) * std::pow(favor, (theta.array() > 0).count());
    mean += weight * theta.array();
    active += weight * (theta.array() > 0).cast<double>();
    total += weight;
  }

  const auto draws =
      monge::sample(monge::detail::ridge_kernel<double>(loss, prior, rate), {.draws = 4000})
          .coefficients;
  // Each tolerance is about four standard errors of the two estimates together.
  for (monge::index_t k = 0; k < 6; ++k) {
    CHECK_THAT(draws.col(k).mean(), WithinAbs(mean[k] / total, 0.008));
    CHECK_THAT((draws.col(k).array() > 0).cast<double>().mean(),
               WithinAbs(active[k] / total, 0.03));
  }
}
