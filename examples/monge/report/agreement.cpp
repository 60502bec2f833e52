#include "report/agreement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/covariates.hpp"
#include "report/drawing.hpp"

namespace monge::program {
namespace {

rounding distance_rounding(const agreement& fit) { return rounding(fit.distances.mean() / 30); }

std::string model_word(const agreement& fit) { return fit.held_out ? "Predicted" : "Fitted"; }

void add_unit_panels(page& report, const study& about, const agreement& fit) {
  plot::figure figure = unit_figure(
      fmt::format("Observed and {} distributions", fit.held_out ? "predicted" : "fitted"));
  const std::vector<index_t> shown = panel_order(fit.distances);
  for (const index_t i : shown) {
    plot::panel& panel =
        figure.add({.title = unit_label(*about.data, fit.units[i]),
                    .x = about.axis(about.comparable() ? about.quantity() : about.response),
                    .y = cumulative_axis()});
    // The distance goes in the corner, top left or bottom right, that the curves leave emptier.
    constexpr double unset = std::numeric_limits<double>::infinity();
    interval<double> top{unset, unset};
    interval<double> bottom{-unset, -unset};
    const auto draw = [&](const vector<double>& curve, const plot::style& look) {
      panel.line(about.in_own_units(curve), fit.levels, look);
      const index_t last = curve.size() - 1;
      top = {std::min(top.lower, curve[0]), std::min(top.upper, curve[last - last / 5])};
      bottom = {std::max(bottom.lower, curve[last / 5]), std::max(bottom.upper, curve[last])};
    };
    if (about.comparable()) {
      draw(quantiles_of(about.data->before, fit.units[i], fit.levels),
           {.label = "Covariate: " + about.covariate, .color = covariate_color, .width = 1.1});
    }
    draw(fit.quantiles(i), {.label = model_word(fit) + " response",
                            .color = model_color,
                            .width = 2.4,
                            .opacity = 0.8});
    draw(quantiles_of(about.data->after, fit.units[i], fit.levels),
         {.label = "Observed: " + about.response, .color = observed_color, .width = 1});
    const bool on_top = top.width() >= bottom.width();
    panel.text(about.in_own_units(on_top ? top.lower : bottom.upper), on_top ? 0.92 : 0.08,
               "W₂ " + distance_rounding(fit)(fit.distances[i]), {.color = plot::color{0x555555}});
  }
  report.figure(figure,
                unit_panels(shown.size(), fit.units.size(), "from the best fit to the worst", ""));
}

void add_unit_table(page& report, const study& about, const agreement& fit) {
  const std::vector<index_t> order = spread_by_rank(fit.distances, fit.distances.size());
  const std::size_t count = std::min<std::size_t>(order.size(), most_table_rows);
  page_table table{
      .header = {"Unit", "W₂"},
      .folded_as = count == order.size()
                       ? "Show a table of all units, the worst fit first"
                       : fmt::format("Show a table of the {} units that fit worst", count)};
  const bool has_median = about.data->known_levels.contains(0.5);
  if (has_median)
    table.header.insert(table.header.end(), {"Observed median", model_word(fit) + " median"});
  const vector<double> half = vector<double>::Constant(1, 0.5);
  const rounding number = distance_rounding(fit);
  // Held-out distances are in the data's units, and the others on the scale of the measures.
  const auto value = [&](double x) {
    if (!about.data->logarithmic || fit.held_out) return number(about.in_own_units(x));
    return rounding(std::exp(x) * fit.distances.mean() / 30)(std::exp(x));
  };
  for (std::size_t k = 0; k < count; ++k) {
    const index_t i = order[order.size() - 1 - k];
    std::vector<std::string>& row = table.rows.emplace_back();
    row = {short_name(about.data->units[fit.units[i]]), number(fit.distances[i])};
    if (!has_median) continue;
    row.push_back(value(quantiles_of(about.data->after, fit.units[i], half)[0]));
    row.push_back(value(median_of(fit.levels, fit.quantiles(i))));
  }
  report.table(table);
}

void add_residual_maps(page& report, const study& about, const agreement& fit) {
  curve_bundle maps;
  curve_bundle gaps;
  vector<double> model_total = vector<double>::Zero(fit.levels.size());
  vector<double> observed_total = model_total;
  const vector<double> percentiles = 100 * fit.levels;
  const std::vector<index_t> shown = spread_by_rank(fit.distances, most_curves);
  for (const index_t i : shown) {
    const vector<double> model = fit.quantiles(i);
    const vector<double> observed = quantiles_of(about.data->after, fit.units[i], fit.levels);
    maps.add(about.in_own_units(model), about.in_own_units(observed));
    gaps.add(percentiles, about.in_own_units(observed - model));
    model_total += model / static_cast<double>(shown.size());
    observed_total += observed / static_cast<double>(shown.size());
  }

  const plot::style exact{.label = "Exact fit", .color = plot::black};
  const plot::style average{.label = "Average of those shown", .color = model_color, .width = 2.2};
  const std::string word = model_word(fit);
  plot::figure figure = wide_figure("Residual maps");
  plot::panel& against = figure.add({.title = "Quantile against quantile",
                                     .x = about.axis(word + " " + about.response),
                                     .y = about.axis("Observed " + about.response)});
  maps.draw(against, plot::gray, "One unit");
  against.line(about.in_own_units(model_total), about.in_own_units(observed_total), average);
  against.diagonal(exact);
  plot::panel& along = figure.add(
      {.title = "The gap at each percentile",
       .x = {.label = "Percentile of " + about.response, .lower = 0, .upper = 100},
       .y = about.gap_axis(fmt::format("Observed {} {}", about.data->logarithmic ? "/" : "−",
                                       fit.held_out ? "predicted" : "fitted"))});
  gaps.draw(along, plot::gray, "One unit");
  along.line(percentiles, about.in_own_units(observed_total - model_total), average);
  along.horizontal_line(about.in_own_units(0.0), exact);
  report.figure(
      figure,
      {.file = "residuals",
       .caption =
           "A unit's residual map carries the model's response to the observed one. Scatter around "
           "the dashed line is variation between units; an average that leaves the line is a "
           "pattern that the model misses." +
           selection_note(shown.size(), fit.units.size(),
                          "evenly spaced from the best fit to the worst")});
}

}  // namespace

void add_agreement(page& report, const study& about, const agreement& fit) {
  add_unit_panels(report, about, fit);
  add_unit_table(report, about, fit);
  add_residual_maps(report, about, fit);
}

void add_data_section(page& report, const study& about) {
  const data_set& data = *about.data;
  const vector<double> levels = drawn_levels(data.known_levels);
  const std::vector<index_t> shown = spread_over(std::ssize(data.units), most_curves);
  curve_bundle before;
  curve_bundle after;
  for (const index_t unit : shown) {
    if (has_main(data))
      before.add(about.in_own_units(quantiles_of(data.before, unit, levels)), levels);
    after.add(about.in_own_units(quantiles_of(data.after, unit, levels)), levels);
  }

  plot::axis values = about.axis("");
  if (about.units == common_units::yes) {
    for (const double x : before.x) stretch_to(values, x);
    for (const double x : after.x) stretch_to(values, x);
  }
  plot::figure figure = wide_figure("The distributions as they were read", 260);
  const auto add = [&](const char* title, const std::string& name, const curve_bundle& curves,
                       plot::color color) {
    values.label = name;
    values.knee = &curves == &before ? about.covariate_knee : about.response_knee;
    curves.draw(figure.add({.title = title, .x = with_margins(values), .y = cumulative_axis()}),
                color, "");
  };
  if (has_main(data)) add("Covariates", about.covariate, before, covariate_color);
  add("Responses", about.response, after, observed_color);
  report.section("The data");
  report.figure(
      figure,
      {.file = "data",
       .caption = std::string("One curve for each unit, without the last 0.3% of either tail") +
                  (about.censored() ? " or what is censored." : ".") +
                  selection_note(shown.size(), data.units.size(),
                                 "evenly spaced in the order of their names")});
}

void add_distance_bars(plot::figure& figure, const std::vector<std::string>& titles,
                       const std::vector<double>& distances, std::size_t highlighted) {
  const double longest = *std::max_element(distances.begin(), distances.end());
  const rounding number = rounding::for_distances(distances);
  plot::axis lengths{.label = "Mean W₂ from the observed response", .lower = 0};
  if (longest > 0) lengths.upper = 1.18 * longest;
  plot::panel& panel =
      figure.add({.title = "Error of each model", .x = lengths, .y = {.categories = titles}});
  for (std::size_t k = 0; k < titles.size(); ++k) {
    const auto row = static_cast<double>(k);
    panel.horizontal_bars({row}, {distances[k]},
                          {.color = k == highlighted ? model_color : plot::color{0xa9b1b8},
                           .width = 0.6,
                           .opacity = 1});
    panel.text(distances[k], row, number(distances[k]));
  }
}

}  // namespace monge::program
