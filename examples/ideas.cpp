// Draws the pictures of docs/ideas.md from made-up laws. Usage: ideas [FOLDER]
#include <monge/core/bands.hpp>
#include <monge/core/random.hpp>
#include <monge/inference/change.hpp>
#include <monge/inference/no_change_map.hpp>
#include <monge/measure/distance.hpp>
#include <monge/measure/piecewise.hpp>

#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include "plot/plot.hpp"

namespace {

namespace plot = monge::plot;
using law = monge::piecewise_measure<double>;
using Eigen::VectorXd;

const plot::style first_look{.label = "Before", .color = plot::blue};
const plot::style second_look{.label = "After", .color = plot::vermilion};
const plot::style guide{.color = plot::gray, .width = 1.2, .dash = plot::stroke::dashed};
const plot::axis level_axis{.label = "Level p", .lower = 0, .upper = 1};

plot::figure two_panels() {
  return plot::figure({.columns = 2, .panel_width = 380, .panel_height = 270});
}

VectorXd even(int count, double from, double to) { return VectorXd::LinSpaced(count, from, to); }

/// Blood pressures in 16 bins from 100 to 180, with the shape of a Beta(a, b) density.
struct pressures {
  VectorXd edges = even(17, 100, 180);
  VectorXd percents;

  pressures(double a, double b) {
    const Eigen::ArrayXd middles = even(16, 0.5 / 16, 15.5 / 16);
    percents = middles.pow(a - 1) * (1 - middles).pow(b - 1);
    percents *= 100 / percents.sum();
  }

  [[nodiscard]] law measure() const { return monge::histogram(edges, percents); }
};

plot::figure quantile_picture(const pressures& given) {
  plot::figure figure = two_panels();
  const double upper_quartile = quantile(given.measure(), 0.75);
  plot::panel& left = figure.add({.title = "A histogram",
                                  .x = {.label = "Blood pressure"},
                                  .y = {.label = "Readings (%)", .lower = 0}});
  left.span(100, upper_quartile);
  left.steps(given.edges, given.percents);
  left.text(102, 11, "75% of the readings");
  plot::panel& right = figure.add(
      {.title = "Its quantile function", .x = level_axis, .y = {.label = "Blood pressure"}});
  right.line(even(201, 0, 1), quantiles(given.measure(), even(201, 0, 1)));
  right.line({0, 0.75, 0.75}, {upper_quartile, upper_quartile, 100}, guide);
  right.text(0.05, upper_quartile + 4, "Q(0.75) = " + std::to_string(std::lround(upper_quartile)));
  return figure;
}

plot::figure distance_picture(const pressures& first, const pressures& second) {
  plot::figure figure = two_panels();
  plot::panel& left = figure.add({.title = "Two histograms",
                                  .x = {.label = "Blood pressure"},
                                  .y = {.label = "Readings (%)", .lower = 0}});
  left.steps(first.edges, first.percents, first_look);
  left.steps(second.edges, second.percents, second_look);
  const double distance = monge::wasserstein_distance(first.measure(), second.measure());
  plot::panel& right = figure.add({.title = "The gaps between their quantiles",
                                   .note = "W₂ = " + std::to_string(std::lround(distance)),
                                   .x = level_axis,
                                   .y = {.label = "Blood pressure"}});
  const VectorXd some = even(20, 0.025, 0.975);
  right.segments(some, quantiles(first.measure(), some), some, quantiles(second.measure(), some),
                 {.color = plot::gray, .width = 1});
  const VectorXd levels = even(199, 0.005, 0.995);
  right.line(levels, quantiles(first.measure(), levels), first_look);
  right.line(levels, quantiles(second.measure(), levels), second_look);
  return figure;
}

plot::figure map_picture(const law& first, const law& second) {
  plot::figure figure = two_panels();
  const VectorXd deciles = even(9, 0.1, 0.9);
  const VectorXd from = quantiles(first, deciles);
  const VectorXd to = quantiles(second, deciles);
  plot::panel& left = figure.add({.title = "Each decile goes to the same decile",
                                  .x = {.label = "Blood pressure"},
                                  .y = {.categories = {"Before", "After"}}});
  left.segments(from, VectorXd::Zero(9), to, VectorXd::Ones(9), {.color = plot::gray, .width = 1});
  left.points(from, VectorXd::Zero(9), {.color = plot::blue, .radius = 4});
  left.points(to, VectorXd::Ones(9), {.color = plot::vermilion, .radius = 4});
  plot::panel& right = figure.add({.title = "The same matches, as a curve",
                                   .x = {.label = "Blood pressure before, x"},
                                   .y = {.label = "Blood pressure after, T(x)"}});
  const VectorXd levels = even(99, 0.01, 0.99);
  right.diagonal({.label = "T(x) = x"});
  right.line(quantiles(first, levels), quantiles(second, levels),
             {.label = "The map T", .color = plot::black});
  right.points(from, to, {.color = plot::black, .radius = 3.5});
  return figure;
}

/// Patients whose level varies by `between` from visit to visit, and whose width varies by a tenth.
/// The treatment lowers the level by `effect`, and narrows the law by as many per cent.
struct study {
  std::vector<law> before;
  std::vector<law> after;

  study(const law& shape, int patients, double between, double effect) {
    monge::random_engine rng(1);
    const VectorXd levels = even(101, 0, 1);
    const Eigen::ArrayXd centered = quantiles(shape, levels).array() - mean(shape);
    for (int i = 0; i < patients; ++i) {
      const double usual = 145 + 8 * monge::draw_normal(rng);
      const auto visit = [&](double fall) {
        const double level = usual - fall + between * monge::draw_normal(rng);
        const double width = 1 - fall / 100 + 0.1 * monge::draw_normal(rng);
        return monge::quantile_table(levels, VectorXd(level + width * centered));
      };
      before.push_back(visit(0));
      after.push_back(visit(effect));
    }
  }
};

plot::figure no_change_picture(const study& idle) {
  plot::figure figure = two_panels();
  plot::panel& left = figure.add({.title = "The map is flatter than the diagonal",
                                  .x = {.label = "Blood pressure before, x"},
                                  .y = {.label = "Blood pressure after"}});
  std::vector<double> x;
  std::vector<double> y;
  for (std::size_t i = 0; i < idle.before.size(); ++i) {
    x.push_back(quantile(idle.before[i], 0.5));
    y.push_back(quantile(idle.after[i], 0.5));
  }
  left.points(x, y, {.label = "A patient's medians", .color = plot::gray, .opacity = 0.5});
  left.diagonal();
  const auto map = monge::no_change_map(idle.before, idle.after);
  left.line(map.x, map.y, {.label = "The map T", .color = plot::black});
  plot::panel& right = figure.add({.title = "The change is zero at every level",
                                   .x = level_axis,
                                   .y = {.label = "After less before", .lower = -15, .upper = 15}});
  const auto change = monge::estimate_change(idle.before, idle.after);
  const plot::style look{.label = "The change D, with its 95% band", .color = plot::blue};
  right.horizontal_line(0);
  right.band(change.levels, change.bands.lower, change.bands.upper, look);
  right.line(change.levels, change.bands.mean, look);
  return figure;
}

plot::figure bands_picture(const study& trial) {
  const auto change = monge::estimate_change(trial.before, trial.after);
  const VectorXd& levels = change.levels;
  Eigen::MatrixXd own(trial.before.size(), levels.size());
  for (std::size_t i = 0; i < trial.before.size(); ++i) {
    own.row(monge::index_t(i)) =
        quantiles(trial.after[i], levels) - quantiles(trial.before[i], levels);
  }
  const auto patients = monge::central_bands<double>(own, 0.9);

  plot::figure figure({.panel_width = 760, .panel_height = 320});
  plot::panel& panel = figure.add({.x = level_axis, .y = {.label = "After less before"}});
  panel.band(levels, patients.lower, patients.upper,
             {.label = "Predictive 90%", .color = plot::orange});
  panel.band(levels, change.bands.simultaneous_lower, change.bands.simultaneous_upper,
             {.label = "Simultaneous 95%", .color = plot::sky, .opacity = 0.6});
  panel.band(levels, change.bands.lower, change.bands.upper,
             {.label = "Pointwise 95%", .color = plot::blue, .opacity = 0.5});
  for (monge::index_t i = 0; i < 6; ++i) {
    panel.line(levels, VectorXd(own.row(i)),
               {.label = "Six of the patients", .color = plot::gray, .width = 0.8});
  }
  panel.line(levels, change.bands.mean, {.label = "Mean", .color = plot::black});
  return figure;
}

}  // namespace

int main(int argc, char** argv) {
  const std::filesystem::path folder = argc > 1 ? argv[1] : "out";
  const pressures first(3.5, 2.6);
  const pressures second(5, 8);
  quantile_picture(first).save(folder / "quantile.svg");
  distance_picture(first, second).save(folder / "distance.svg");
  map_picture(first.measure(), second.measure()).save(folder / "map.svg");
  no_change_picture(study(second.measure(), 150, 12, 0)).save(folder / "no_change.svg");
  bands_picture(study(second.measure(), 20, 2, 10)).save(folder / "bands.svg");
}
