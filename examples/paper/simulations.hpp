// Figures 1 to 3 and 6 to 10: a known map, fitted from the first 5, 20, 50 and 100 pairs.
#pragma once

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <numbers>
#include <string>

#include "study.hpp"

namespace monge::paper {

struct scenario {
  std::string name;
  std::string title;
  curve truth;
  std::uint64_t seed;
  index_t degree = 50;
};

/// The paper says that p_gamma varies between its simulations, but not how, nor which maps it took
/// from outside the model. These are our choices.
inline std::vector<scenario> scenarios() {
  std::vector<scenario> all;
  for (const index_t degree : {50, 20}) {
    std::uint64_t number = 0;
    for (const double inclusion : {0.1, 0.2, 0.5}) {
      ++number;
      all.push_back(
          {fmt::format("simulation_{}{}", number, degree == 50 ? "" : "_degree_20"),
           fmt::format(
               "Simulation {}: true map of degree 50 with inclusion {}, fitted at degree {}",
               number, inclusion, degree),
           simulate({.pairs = 1, .inclusion = inclusion, .seed = number}).truth, number, degree});
    }
  }
  all.push_back({"simulation_4_smooth", "Simulation 4: a smooth map outside the model",
                 [](double x) { return std::pow(std::sin(std::numbers::pi * x / 2), 1.5); }, 4});
  all.push_back({"simulation_5_steps", "Simulation 5: a step map",
                 [](double x) { return std::floor(3.999 * x) / 3; }, 5});
  return all;
}

inline void run_scenario(const scenario& study, fitter& fit_pairs,
                         const std::filesystem::path& folder) {
  struct size_and_rate {
    index_t pairs;
    double rate;
  };
  constexpr std::array<size_and_rate, 4> sizes{{{5, 500}, {20, 200}, {50, 100}, {100, 50}}};
  const plot::style theirs{.label = "The paper's rate", .color = plot::orange};
  const plot::style ours{.label = "Calibrated", .color = plot::blue};
  const plot::style exact{
      .label = "True map", .color = plot::black, .width = 1, .dash = plot::stroke::dashed};

  plot::figure figure(
      {.title = study.title, .columns = 4, .panel_width = 290, .panel_height = 260});
  std::vector<map_bands<double>> calibrated;
  vector<double> truth;
  for (const size_and_rate& size : sizes) {
    const auto data = simulate_pairs(study.truth, {.pairs = size.pairs, .seed = study.seed});
    const auto wide =
        fit_pairs(data.before, data.after, paper_model(size.rate, study.degree)).bands();
    calibrated.push_back(fit_pairs(data.before, data.after, paper_model({}, study.degree)).bands());
    truth = wide.x.unaryExpr(study.truth);

    plot::panel& panel = figure.add({.title = fmt::format("n = {}, ω = {}", size.pairs, size.rate),
                                     .x = {.label = "x"},
                                     .y = {.label = "T(x)"}});
    draw(panel, wide, 0 * truth, theirs);
    draw(panel, calibrated.back(), 0 * truth, ours);
    panel.line(wide.x, truth, exact);

    const auto scores = [&](const map_bands<double>& bands) {
      const auto holds = bands.lower.array() - 1e-6 <= truth.array() &&
                         truth.array() <= bands.upper.array() + 1e-6;
      return fmt::format("{:7.2f} {:6.3f} {:7.4f}", holds.cast<double>().mean(),
                         (bands.upper - bands.lower).mean(),
                         std::sqrt((bands.mean - truth).array().square().mean()));
    };
    fmt::print("{:<23} {:>4} {}  {}\n", study.name, size.pairs, scores(wide),
               scores(calibrated.back()));
  }

  // The calibrated bands are too narrow to judge above, so they are drawn again about the truth.
  const double reach =
      std::max((calibrated[0].upper - truth).maxCoeff(), (truth - calibrated[0].lower).maxCoeff());
  for (const map_bands<double>& bands : calibrated) {
    plot::panel& panel = figure.add(
        {.x = {.label = "x"}, .y = {.label = "T(x) − true map", .lower = -reach, .upper = reach}});
    draw(panel, bands, truth, ours);
    panel.horizontal_line(0, exact);
  }
  figure.save(folder / (study.name + ".svg"));
}

}  // namespace monge::paper
