// Figures 4 and 5: ages at death in 1983 and 2013, with smoothed distribution functions.
#pragma once

#include <fmt/format.h>

#include <string>

#include "input/data_set.hpp"
#include "study.hpp"

namespace monge::paper {

/// `file` has the columns country, year, age and deaths.
inline void run_mortality(const std::string& file, fitter& fit_pairs,
                          const std::filesystem::path& folder) {
  const program::data_set data = program::read_data_set({.files = {file},
                                                         .unit = {"country"},
                                                         .pair = {"year", "1983", "2013"},
                                                         .bins = {"age"},
                                                         .mass = "deaths",
                                                         .smooth = true});
  const auto& before = std::get<std::vector<law>>(data.before.measures);
  const auto& after = std::get<std::vector<law>>(data.after.measures);
  const auto fitted =
      fit_pairs(before, after, {.top = top_end::pinned, .inclusion = 0.2, .seed = 1});
  const map_bands<double> bands = fitted.bands(223);

  const plot::style ours{.label = "Posterior mean and 95% band", .color = plot::blue};
  plot::figure map({.title = "Age at death, 1983 to 2013", .columns = 2});
  plot::panel& whole = map.add({.x = {.label = "Age in 1983"}, .y = {.label = "Age in 2013"}});
  draw(whole, bands, 0 * bands.x, ours);
  whole.diagonal({.label = "No change", .color = plot::vermilion});
  plot::panel& gain =
      map.add({.x = {.label = "Age in 1983"}, .y = {.label = "Years gained, T(x) − x"}});
  draw(gain, bands, bands.x, ours);
  gain.horizontal_line(0, {.label = "No change", .color = plot::vermilion});
  map.save(folder / "mortality_map.svg");

  // T # mu has the distribution function F_mu(x) at T(x).
  plot::figure countries({.title = "Distribution of age at death in 2013",
                          .columns = 6,
                          .panel_width = 200,
                          .panel_height = 165});
  for (std::size_t i = 0; i < before.size(); ++i) {
    const auto levels = [&](const law& m) {
      return bands.x.unaryExpr([&](double x) { return cdf(m, x); }).eval();
    };
    plot::panel& panel = countries.add({.title = data.units[i]});
    panel.horizontal_band(levels(before[i]), bands.lower, bands.upper, ours);
    panel.line(bands.mean, levels(before[i]), ours);
    panel.line(bands.x, levels(after[i]), {.label = "Observed", .color = plot::black, .width = 1});
  }
  countries.save(folder / "mortality_countries.svg");

  index_t above = 1;
  while (above + 1 < bands.x.size() && bands.lower[above + 1] > bands.x[above + 1]) ++above;
  fmt::print(
      "mortality: {} countries, learning rate {:.0f}; the band is above the identity up to age "
      "{}\n",
      before.size(), fitted.info().learning_rate.value_or(0), bands.x[above]);
  for (const double age : {1.0, 20.0, 40.0, 60.0, 80.0, 100.0}) {
    const auto band = fitted.band(age);
    fmt::print("  T({}) = {:.1f} ({:.1f} to {:.1f})\n", age, fitted.mean(age), band.lower,
               band.upper);
  }
}

}  // namespace monge::paper
