#include "report/chains.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "report/drawing.hpp"

namespace monge::program {
namespace {

constexpr index_t most_chains = 8;

plot::style chain_style(index_t chain) {
  return {.label = fmt::format("Chain {}", chain + 1),
          .color = plot::palette(chain),
          .width = 0.8,
          .opacity = 0.75};
}

/// `draws` has a column for each chain.
void draw_traces(plot::panel& panel, const matrix<double>& draws) {
  const std::vector<index_t> shown = spread_over(draws.rows(), 150);
  for (index_t chain = 0; chain < draws.cols(); ++chain) {
    panel.line(shown, vector<double>(draws(shown, chain)), chain_style(chain));
  }
}

/// The rank plot of Vehtari et al. (2021): how each chain's draws fall into ten parts of all the
/// draws, against an even share. Ties take their middle rank.
void draw_ranks(plot::panel& panel, const matrix<double>& all) {
  constexpr index_t bins = 10;
  const matrix<double> draws = all(spread_over(all.rows(), 1000), Eigen::indexing::all);
  std::vector<double> sorted(draws.data(), draws.data() + draws.size());
  sort_values(std::span(sorted));
  const vector<double> edges = vector<double>::LinSpaced(bins + 1, 0, 100);
  for (index_t chain = 0; chain < draws.cols(); ++chain) {
    vector<double> shares = vector<double>::Zero(bins);
    for (const double draw : draws.col(chain)) {
      const auto [first, end] = std::equal_range(sorted.begin(), sorted.end(), draw);
      const index_t rank = (first - sorted.begin()) + (end - first - 1) / 2;
      shares[rank * bins / draws.size()] += 100 / static_cast<double>(draws.rows());
    }
    panel.steps(edges, shares, chain_style(chain));
  }
  panel.horizontal_line(100.0 / bins);
  // An invisible point keeps the axis long enough for small departures to look small.
  panel.points({0}, {200.0 / bins}, {.radius = 0});
}

/// The monitored points to show, from left to right: the one with the largest R-hat, and those
/// nearest to the covariates' median and tails.
std::vector<index_t> shown_points(const posterior_info& info, const interval<double>& domain,
                                  const covariate_mass& mass) {
  const auto& all = info.convergence.quantities;
  std::vector<index_t> shown{std::max_element(all.begin(), all.end(),
                                              [](const auto& a, const auto& b) {
                                                return std::fmax(a.rhat, 0) < std::fmax(b.rhat, 0);
                                              }) -
                             all.begin()};
  const bool is_low = domain.from_unit(info.monitored_points[shown[0]]) < mass.quantile(0.5);
  for (const double level : {0.5, is_low ? 0.9 : 0.1, is_low ? 0.1 : 0.9}) {
    index_t nearest = 0;
    (info.monitored_points.array() - domain.to_unit(mass.quantile(level))).abs().minCoeff(&nearest);
    if (shown.size() < 3 && std::count(shown.begin(), shown.end(), nearest) == 0)
      shown.push_back(nearest);
  }
  std::sort(shown.begin(), shown.end(), [&](index_t j, index_t k) {
    return info.monitored_points[j] < info.monitored_points[k];
  });
  return shown;
}

}  // namespace

void add_chains_section(page& report, const study& about,
                        const posterior<builtin_basis<double>>& fitted,
                        const covariate_mass& mass) {
  const posterior_info& info = fitted.info();
  if (info.monitored.size() == 0) return;
  const interval<double>& domain = fitted.space().domain();
  const interval<double>& range = fitted.space().response_domain();
  const std::vector<index_t> points = shown_points(info, domain, mass);
  const index_t chains = std::min(info.chains, most_chains);
  plot::figure figure({.title = "Traces and ranks of the chains",
                       .columns = std::max(2, static_cast<int>(points.size())),
                       .panel_width = 290,
                       .panel_height = 170});
  for (const bool traces : {true, false}) {
    for (const index_t k : points) {
      const matrix<double> on_unit_scale =
          info.monitored.col(k).reshaped(Eigen::AutoSize, info.chains);
      const matrix<double> draws = on_unit_scale.leftCols(chains).unaryExpr(
          [&](double t) { return about.in_own_units(range.from_unit(t)); });
      const double x = about.in_own_units(domain.from_unit(info.monitored_points[k]));
      const std::string name =
          fmt::format("T({})", rounding((about.data->logarithmic ? x : domain.width()) / 100)(x));
      const chain_diagnostics& at = info.convergence.quantities.at(static_cast<std::size_t>(k));
      if (traces) {
        draw_traces(figure.add({.title = "Trace of " + name,
                                .note = "R-hat " + rounding(0.001)(at.rhat),
                                .x = {.label = "Draw"},
                                .y = {.label = name}}),
                    draws);
      } else {
        draw_ranks(
            figure.add({.title = "Ranks of " + name,
                        .x = {.label = "Percentile among all draws", .lower = 0, .upper = 100},
                        .y = {.label = "% of the chain", .lower = 0}}),
            draws);
      }
    }
  }
  report.section("Convergence");
  report.paragraph(
      fmt::format("The posterior is explored by Markov chains. If they have converged, their "
                  "traces overlap without drifting, and each "
                  "has an even share of every range of ranks. The verdict above rests on the map "
                  "at {} points across its domain.",
                  info.monitored_points.size()));
  std::string caption =
      "The map where R-hat is largest, and where the data are, at evenly spaced draws.";
  if (chains < info.chains) caption += fmt::format(" Shown are the first {} chains.", chains);
  if (info.calibrated)
    caption +=
        " These are the chains as they ran, before the draws were spread to calibrate the bands. "
        "chains.csv has them.";
  report.figure(figure, {.file = "chains", .caption = caption});
}

}  // namespace monge::program
