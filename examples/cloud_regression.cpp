// A map between clouds in the plane: made-up blood pressures of 30 patients, before and after a
// treatment that lowers high systolic readings more than low ones.
#include <monge/multivariate.hpp>

#include <algorithm>
#include <cstdio>
#include <vector>

int main() {
  monge::random_engine rng(1);
  const auto readings = [&](double own_level) {
    Eigen::MatrixXd rows(60, 2);  // Systolic and diastolic.
    for (auto row : rows.rowwise()) {
      const double stress = own_level + monge::draw_normal(rng);
      row << 140 + 12 * stress, 88 + 5 * stress + 6 * monge::draw_normal(rng);
    }
    return rows;
  };
  std::vector<monge::point_cloud<double>> before, after;
  for (int patient = 0; patient < 30; ++patient) {
    const double own_level = 0.7 * monge::draw_normal(rng);
    before.emplace_back(readings(own_level));
    Eigen::MatrixXd treated = readings(own_level);
    for (double& systolic : treated.col(0)) systolic -= std::max(0.0, systolic - 135) / 2;
    after.emplace_back(treated);
  }

  const auto posterior = monge::fit(before, after, {.seed = 1});
  const Eigen::MatrixXd points{{125, 82}, {160, 96}};
  const auto band = posterior.band(points);
  for (int i = 0; i < points.rows(); ++i) {
    std::printf("%.0f/%.0f maps to %.0f/%.0f (systolic %.1f to %.1f)\n", points(i, 0), points(i, 1),
                band.mean(i, 0), band.mean(i, 1), band.lower(i, 0), band.upper(i, 0));
  }
  std::printf("The map bends along the systolic axis with probability %.1f\n",
              posterior.inclusion()[0]);
  return posterior.converged() ? 0 : 1;
}
