// Estimates one mixing measure in three ways, and measures each against the truth.
#include <monge/mixture.hpp>

#include <exception>
#include <iostream>

int main() try {
  const monge::poisson_kernel<> family;
  const monge::mixing_measure truth(family, {1, 8, 20}, {0.5, 0.3, 0.2});
  monge::random_engine rng(1);
  const Eigen::MatrixXd counts = monge::draw_sample(rng, truth, 500).points;

  const auto show = [&](const char* name, const auto& estimate) {
    std::cout << name << ", W1 to the truth " << monge::wasserstein_distance(estimate, truth, 1)
              << '\n';
    for (monge::index_t j = 0; j < estimate.size(); ++j) {
      std::cout << "  rate " << estimate.atoms()[j] << ", weight " << estimate.weights()[j] << '\n';
    }
  };
  std::cout.precision(3);

  const auto fit = monge::fit_mixture(family, counts, 3);
  show("Maximum likelihood with three atoms", fit.measure);
  std::cout << "  EM: " << monge::to_string(fit.status) << '\n';

  const auto free_fit = monge::deconvolve(family, counts);
  show("Nonparametric maximum likelihood", free_fit.measure);
  std::cout << "  mean log-likelihood within " << free_fit.gap << " of the best on the grid\n";

  const auto posterior =
      monge::sample_mixture(family, counts, monge::finite_mixture{.components = 3});
  const auto summary = monge::summarize(posterior, {.order = 1});
  show("Barycentre of the posterior", summary.center);
  std::cout << "  95% credible radius " << summary.radius << ", R-hat "
            << posterior.convergence.rhat_max << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
