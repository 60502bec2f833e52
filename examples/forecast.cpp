// What will the next months' distributions of waiting times look like?
#include <monge/core/random.hpp>
#include <monge/measure/empirical.hpp>
#include <monge/prediction/forecast/forecaster.hpp>

#include <array>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <numbers>
#include <vector>

#include "plot/plot.hpp"

int main(int argc, char** argv) {
  // Made-up data: 400 waits in each of 72 months. They grow slowly, and peak once a year.
  constexpr int known = 60;
  constexpr int ahead = 12;
  monge::random_engine rng(3);
  std::vector<monge::empirical_measure<double>> months;
  for (int t = 0; t < known + ahead; ++t) {
    const double level =
        0.004 * t + 0.15 * std::cos(std::numbers::pi * t / 6) + 0.03 * monge::draw_normal(rng);
    std::vector<double> waits(400);
    for (double& wait : waits) wait = 2 * std::exp(level) * monge::draw_gamma(rng, 6);
    months.emplace_back(waits);
  }

  const std::vector levels{0.1, 0.5, 0.9};
  const std::vector past(months.begin(), months.begin() + known);
  const monge::forecaster model(past);
  const auto next = model.forecast(ahead, levels);
  std::printf("The series has a cycle of %td months\n", model.period());
  for (int h = 0; h < ahead; h += 3) {
    std::printf("Month %d: mean wait %.1f days, 90%% band %.1f to %.1f; it was %.1f\n",
                known + h + 1, next.average[h], next.average_lower[h], next.average_upper[h],
                mean(months[known + h]));
  }

  namespace plot = monge::plot;
  plot::figure figure(
      {.title = "Waiting times, forecast from month 60 with 90% bands", .panel_width = 720});
  plot::panel& panel = figure.add({.x = {.label = "Month"}, .y = {.label = "Days"}});
  const Eigen::VectorXd times = Eigen::VectorXd::LinSpaced(known + ahead, 1, known + ahead);
  const Eigen::VectorXd future = times.tail(ahead);
  const std::array names{"10th percentile", "Median", "90th percentile"};
  for (int j = 0; j < 3; ++j) {
    Eigen::VectorXd seen(known + ahead);
    for (int t = 0; t < known + ahead; ++t) seen[t] = quantile(months[t], levels[j]);
    const plot::style style{.label = names.at(j), .color = plot::palette(j)};
    panel.band(future, next.predictive_lower.col(j), next.predictive_upper.col(j), style);
    panel.line(future, next.mean.col(j), style);
    panel.points(times, seen, style);
  }
  const auto file = std::filesystem::path(argc > 1 ? argv[1] : "out") / "forecast.svg";
  figure.save(file);
  std::printf("The figure is %s\n", file.string().c_str());
}
