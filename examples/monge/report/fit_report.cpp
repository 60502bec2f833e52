// The report of `monge fit` and `monge simulate` on the posterior of the map.
#include <monge/prediction/map.hpp>
#include <monge/regression/fit.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "report/agreement.hpp"
#include "report/chains.hpp"
#include "report/covariate_mass.hpp"
#include "report/drawing.hpp"
#include "report/in_sample.hpp"
#include "report/map_finding.hpp"
#include "report/page.hpp"
#include "report/report.hpp"
#include "report/wording.hpp"

namespace monge::program {
namespace {

void draw_covariate_mass(plot::panel& panel, const covariate_mass& mass) {
  for (const stretch& run : mass.sparse()) {
    panel.span(run.ends.lower, run.ends.upper,
               {.label = "Few or no data", .color = plot::gray, .opacity = 0.13});
  }
  constexpr index_t merged = 4;
  std::vector<double> edges{mass.grid()[0]};
  std::vector<double> heights;
  for (index_t first = 0; first < mass.cells().size(); first += merged) {
    const index_t count = std::min(merged, mass.cells().size() - first);
    edges.push_back(mass.grid()[first + count]);
    heights.push_back(mass.cells().segment(first, count).mean());
  }
  panel.rug(edges, heights,
            {.label = "Where the covariates lie", .color = covariate_color, .opacity = 0.55});
}

/// The posterior of T(x) - baseline(x). The covariates' mass gets a strip of its own beneath it.
plot::panel& add_band_panel(plot::figure& figure, plot::panel_options options,
                            const map_bands<double>& bands, const vector<double>& baseline,
                            const vector<double>& truth, const covariate_mass& mass) {
  const auto less = [&](const vector<double>& curve) { return vector<double>(curve - baseline); };
  options.x.lower = bands.x[0];
  options.x.upper = bands.x[bands.x.size() - 1];
  plot::panel& panel = figure.add(std::move(options));
  panel.line({}, {}, {.label = "Posterior mean", .color = model_color});
  panel.band(bands.x, less(bands.lower), less(bands.upper),
             {.label = "95% band, pointwise", .color = model_color, .opacity = 0.28});
  panel.band(bands.x, less(bands.simultaneous_lower), less(bands.simultaneous_upper),
             {.label = "95% band, simultaneous", .color = model_color, .opacity = 0.13});
  panel.line(bands.x, less(bands.mean), {.color = model_color});
  if (truth.size() > 0)
    panel.line(bands.x, less(truth), {.label = "True map", .color = plot::vermilion, .width = 1.3});
  draw_covariate_mass(panel, mass);
  return panel;
}

/// Each unit's own map, from the quantiles of its covariate to those of its response.
void add_own_maps(plot::figure& figure, const study& about, const map_bands<double>& bands) {
  const vector<double> levels = drawn_levels();
  curve_bundle maps;
  for (const index_t unit : spread_over(std::ssize(about.data->units), most_curves)) {
    maps.add(quantiles_of(about.data->before, unit, levels),
             quantiles_of(about.data->after, unit, levels));
  }
  plot::panel& panel = figure.add(
      {.title = "Each unit's own map",
       .x = {.label = about.covariate, .lower = bands.x[0], .upper = bands.x[bands.x.size() - 1]},
       .y = {.label = about.response}});
  maps.draw(panel, plot::gray, "One unit");
  panel.line(bands.x, bands.mean, {.label = "Posterior mean", .color = model_color});
}

void add_map_figure(page& report, const study& about, const map_bands<double>& bands,
                    const vector<double>& truth, const covariate_mass& mass) {
  plot::figure figure =
      wide_figure(about.comparable() ? "The map and its displacement" : "The map", 340);
  plot::panel& map = add_band_panel(
      figure,
      {.title = "The map T", .x = {.label = about.covariate}, .y = {.label = about.response}},
      bands, vector<double>::Zero(bands.x.size()), truth, mass);
  std::string caption =
      "The pointwise band holds the map at any one value with probability 95%, and the "
      "simultaneous band "
      "at all values at once. Both concern the map that the units share, not a single unit. ";
  if (about.comparable()) {
    const plot::style no_change{.label = "No change", .color = plot::black, .width = 1};
    map.diagonal(no_change);
    add_band_panel(figure,
                   {.title = "The displacement T(x) − x",
                    .x = {.label = about.covariate},
                    .y = {.label = "Shift in " + about.quantity()}},
                   bands, bands.x, truth, mass)
        .horizontal_line(0, no_change);
    caption += "Above the dashed line, values move up.";
  } else {
    add_own_maps(figure, about, bands);
    const std::size_t units = about.data->units.size();
    caption += "A unit's own map pairs the quantiles of its two distributions." +
               selection_note(std::min<std::size_t>(units, most_curves), units,
                              "evenly spaced in the order of their names");
  }
  report.figure(figure, {.file = "map", .caption = caption});
}

void add_map_section(page& report, const study& about, const map_finding& finding,
                     const map_bands<double>& bands, const vector<double>& truth,
                     const covariate_mass& mass) {
  report.section("The map");
  report.paragraph(
      "The model has one map T for all units. It carries each value of a unit's covariate to the "
      "value that has the "
      "same rank in its response. The map rises by construction. It does not follow individuals, "
      "or show cause.");
  add_map_figure(report, about, bands, truth, mass);
  report.table(finding.table());
  report.note("The rows are at round values near percentiles of all the covariates pooled.");
  if (about.units == common_units::presumably) {
    report.note(
        "Shifts presume that both sides are in the same units. Name the quantity with --label if "
        "they are, and add --response-label if they are not.");
  } else if (about.units == common_units::no) {
    report.note(
        "No shift is given, as the two sides may be in different units. If they are not, end both "
        "labels with the same units in brackets.");
  }
}

page_table fit_settings(const fit_command& command, const study& about,
                        const posterior<builtin_basis<double>>& fitted) {
  const posterior_info& info = fitted.info();
  const auto& space = fitted.space();
  const auto ends = [](const interval<double>& range, bool given) {
    return fmt::format("{:.7g} to {:.7g}, {}", range.lower, range.upper,
                       given ? "as given" : "from the data");
  };
  model_settings applied = command.model;
  if (applied.basis == "auto")
    applied.basis = space.basis().knots().empty() ? "bernstein" : "ispline";
  page_table table = basis_settings(applied);
  table.rows.push_back({"Domain", ends(space.domain(), about.data->before.domain.has_value())});
  table.rows.push_back(
      {"Response domain", ends(space.response_domain(), about.data->after.domain.has_value())});
  const auto inclusion = fixed_inclusion(space.basis(), {.inclusion = command.model.inclusion});
  table.rows.push_back({"Inclusion probability",
                        inclusion ? fmt::format("{}", *inclusion) : "learned from the data"});
  if (!command.model.learning_rate)
    table.rows.push_back({"Calibration", command.model.calibration});
  if (info.learning_rate) {
    table.rows.push_back(
        {"Learning rate",
         fmt::format("{:.6g}, {}", *info.learning_rate,
                     command.model.learning_rate ? "as given" : "chosen from the data")});
  }
  if (info.corrected_for_sampling)
    table.rows.push_back({"Finite samples", "the flattening that they cause is corrected"});
  table.rows.push_back(
      {"Sampler",
       fmt::format("{}; {} of {}, thinned by {}", command.model.sampler,
                   count_of(static_cast<std::size_t>(info.chains), "chain"),
                   count_of(static_cast<std::size_t>(fitted.size() / info.chains), "draw"),
                   info.thinning)});
  table.rows.push_back({"Seed", std::to_string(command.model.seed)});
  return table;
}

}  // namespace

std::string truth_sentence(const map_bands<double>& bands, const vector<double>& truth) {
  const double error = (truth - bands.mean).cwiseAbs().maxCoeff();
  const auto inside =
      (truth.array() >= bands.lower.array() - 1e-9 && truth.array() <= bands.upper.array() + 1e-9)
          .count();
  return fmt::format(
      "These data are simulated. The pointwise band holds the true map at {} of {} points, and the "
      "posterior mean is at most {} from it.",
      inside, truth.size(), rounding(error / 10)(error));
}

verdict fit_verdict(const posterior<builtin_basis<double>>& fitted, const model_settings& model) {
  if (model.calibration == "bootstrap") return bootstrap_verdict(fitted.converged());
  const auto& found = fitted.info().convergence;
  return chains_verdict(fitted.converged(), found.rhat_max, found.ess_min);
}

void add_fit_report(output_folder& out, const fit_command& command, const data_set& data,
                    const posterior<builtin_basis<double>>& fitted, const map_bands<double>& bands,
                    const vector<double>& truth) {
  const bool simulated = truth.size() > 0;
  const study about(data, simulated ? common_units::yes : compare_units(command.input),
                    command.input.threads);
  const covariate_mass mass(data, bands.x, about.threads);
  const map_finding finding(about, fitted, mass);

  const in_sample_check check(about, "map", map_model<double>{fitted.mean_map(), {}}.table());

  page report(out, "Distribution regression",
              fmt::format("From {} to {}", about.covariate, about.response), about.subtitle());
  report.opening(finding.headline(bands), fit_verdict(fitted, command.model));
  check.add_warning(report);
  if (command.model.learning_rate) {
    report.callout({tone::neutral, "The intervals are not calibrated.",
                    "Their width follows from the learning rate that was given, so they need not "
                    "hold the true map 95% of the time."});
  }
  report.list({simulated ? truth_sentence(bands, truth) : "",
               about.comparable() ? finding.shift(bands) : "", finding.spread(), finding.gaps(),
               check.sentence()});

  add_map_section(report, about, finding, bands, truth, mass);
  check.add_sections(report);
  if (command.model.calibration != "bootstrap") add_chains_section(report, fitted, mass);
  add_data_section(report, about);
  add_settings(report, data, command.invocation, fit_settings(command, about, fitted));
  report.finish();
}

}  // namespace monge::program
