// The error and coverage of forecasts on simulated series, for the table in docs/forecast.md.
#include <monge/prediction/forecast/forecaster.hpp>

#include <array>
#include <cstdio>
#include <span>

#include "support/series_designs.hpp"

int main() {
  using namespace monge;
  constexpr int runs = 150;
  constexpr std::array horizons{1, 5, 20};
  const vector<double> levels = midpoint_levels(20);
  random_engine rng(1);
  std::printf("%-14s error over no change, and coverage, at 1, 5 and 20 steps; cycles found\n", "");
  for (const std::string_view kind : series_designs::kinds) {
    Eigen::Array33d totals = Eigen::Array33d::Zero();
    int cycles = 0;
    for (int run = 0; run < runs; ++run) {
      const int n = 20 * (1 + run % 3);
      const auto series = series_designs::simulate(kind, n + horizons.back(), rng);
      const forecaster model(std::span(series.data(), n));
      const auto ahead = model.forecast(horizons.back(), levels);
      cycles += model.period() > 1 ? 1 : 0;
      for (int i = 0; i < 3; ++i) {
        const int k = horizons.at(i) - 1;
        const Eigen::RowVectorXd truth = quantiles(series[n + k], levels);
        totals(i, 0) += (ahead.mean.row(k) - truth).norm();
        totals(i, 1) += (quantiles(series[n - 1], levels).transpose() - truth).norm();
        totals(i, 2) += (ahead.predictive_lower.row(k).array() <= truth.array() &&
                         truth.array() <= ahead.predictive_upper.row(k).array())
                            .cast<double>()
                            .mean();
      }
    }
    std::printf("%-14s", kind.data());
    for (int i = 0; i < 3; ++i) std::printf(" %.2f", totals(i, 0) / totals(i, 1));
    for (int i = 0; i < 3; ++i) std::printf(" %.2f", totals(i, 2) / runs);
    std::printf(" %d of %d\n", cycles, runs);
  }
}
