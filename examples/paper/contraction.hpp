// Theorems 1 and 2: the posterior contracts at least as fast as (log n / n)^(1/2) in L^2(Q).
#pragma once

#include <fmt/format.h>

#include <cmath>

#include "study.hpp"

namespace monge::paper {

/// The posterior mean of the squared L^2(Q) distance from the truth, with Q the mean covariate.
inline double squared_radius(const program::map_posterior& fitted, const simulation<double>& data) {
  const vector<double> x = vector<double>::LinSpaced(50, 0.01, 0.99);
  const matrix<double> values = fitted.values(x);
  double total = 0;
  for (index_t j = 0; j < x.size(); ++j) {
    double mass = 0;
    for (const law& covariate : data.before)
      mass += cdf(covariate, x[j] + 0.01) - cdf(covariate, x[j] - 0.01);
    total += mass * (values.col(j).array() - data.truth(x[j])).square().mean();
  }
  return total / static_cast<double>(data.before.size());
}

inline void run_contraction(fitter& fit_pairs, const std::filesystem::path& folder) {
  constexpr int repeats = 4;
  constexpr double fixed_rate = 500;  // The theorems hold the rate fixed.
  const Eigen::Array<double, 6, 1> sizes{10, 20, 40, 80, 160, 320};
  Eigen::Array<double, 6, 3> radii = Eigen::Array<double, 6, 3>::Zero();
  for (index_t i = 0; i < sizes.size(); ++i) {
    // Theorem 2 asks for r_m^(-1/2) < n^(-1/2) log(n) / 2, where r_m = m^(1/2).
    const auto draws =
        static_cast<index_t>(std::ceil(std::pow(2 * std::sqrt(sizes[i]) / std::log(sizes[i]), 4)));
    for (std::uint64_t seed = 1; seed <= repeats; ++seed) {
      const auto data = simulate({.pairs = static_cast<index_t>(sizes[i]), .seed = seed});
      random_engine rng(seed, 1'000'000);
      const auto before = draw_samples(rng, data.before, draws);
      const auto after = draw_samples(rng, data.after, draws);
      radii(i, 0) +=
          squared_radius(fit_pairs(data.before, data.after, paper_model(fixed_rate)), data);
      radii(i, 1) += squared_radius(fit_pairs(before, after, paper_model(fixed_rate)), data);
      radii(i, 2) += squared_radius(fit_pairs(data.before, data.after, paper_model({})), data);
    }
  }
  radii = (radii / repeats).sqrt();

  plot::figure figure(
      {.title = "Contraction of the posterior", .panel_width = 620, .panel_height = 420});
  plot::panel& panel =
      figure.add({.x = {.label = "Pairs, n", .log = true},
                  .y = {.label = "Root mean square distance from the true map", .log = true}});
  const std::array names{"Theorem 1, ω = 500", "Theorem 2, ω = 500", "Calibrated"};
  const Eigen::Array<double, 6, 1> centered = sizes.log() - sizes.log().mean();
  for (int k = 0; k < 3; ++k) {
    const double slope = (centered * radii.col(k).log()).sum() / centered.square().sum();
    const plot::style look{.label = fmt::format("{} (slope {:.2f})", names[k], slope),
                           .color = plot::palette(k)};
    panel.line(sizes, radii.col(k), look);
    panel.points(sizes, radii.col(k), look);
    fmt::print("contraction, {}\n", look.label);
  }
  const Eigen::Array<double, 6, 1> bound = (sizes.log() / sizes).sqrt();
  panel.line(sizes, (bound * 1.3 * radii(0, 1) / bound[0]).eval(),
             {.label = "√(log n / n), scaled", .color = plot::black, .dash = plot::stroke::dashed});
  figure.save(folder / "contraction.svg");
}

}  // namespace monge::paper
