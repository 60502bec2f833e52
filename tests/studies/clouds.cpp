// Coverage of the bands between point clouds: study_clouds [DATA SETS]. It prints the table of
// docs/multivariate.md.
#include <monge/multivariate/fit.hpp>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <utility>

#include "support/cloud_designs.hpp"

int main(int count, char** arguments) {
  using namespace cloud_designs;
  const int sets = count > 1 ? std::atoi(arguments[1]) : 40;
  std::puts(
      "| Map | Dimension | Pairs | Coverage | Error | Width | Blur | Left of it | Converged | CPU "
      "s |");
  for (const auto& [name, truth] :
       {std::pair<const char*, map>{"Affine", affine}, {"Bent", bent}, {"Radial", radial}}) {
    for (const index_t dimension : {2, 3}) {
      for (const index_t pairs : {30, 100}) {
        Eigen::Array<double, 6, 1> means = Eigen::Array<double, 6, 1>::Zero();
        const std::clock_t start = std::clock();
        for (int set = 0; set < sets; ++set) {
          monge::random_engine rng(1000 + set, 10 * pairs + dimension);
          const sample data = simulate({truth, dimension, pairs}, rng);
          const auto posterior = monge::fit(data.before, data.after, {.seed = rng()});
          const points x = typical_points(400, dimension, rng);
          const points y = truth(x);
          const points centered = y.rowwise() - y.colwise().mean();
          const auto band = posterior.band(x);
          means += Eigen::Array<double, 6, 1>(
                       (band.lower.array() <= y.array() && y.array() <= band.upper.array())
                           .cast<double>()
                           .mean(),
                       (band.mean - y).cwiseAbs2().mean(), (band.upper - band.lower).mean(),
                       posterior.parts().shrinkage,
                       -(band.mean - y).cwiseProduct(centered).sum() / centered.squaredNorm(),
                       double(posterior.converged())) /
                   sets;
        }
        std::printf("| %s | %td | %td | %.3f | %.3f | %.2f | %.3f | %.3f | %.2f | %.2f |\n", name,
                    dimension, pairs, means[0], std::sqrt(means[1]),
                    means[2] / (3.92 * std::sqrt(means[1])), means[3], means[4], means[5],
                    double(std::clock() - start) / CLOCKS_PER_SEC / sets);
        std::fflush(stdout);
      }
    }
  }
}
