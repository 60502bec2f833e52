// The report of `monge fit` and `monge simulate` on the posterior of the map.
#include <monge/prediction/models/map.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "report/agreement.hpp"
#include "report/chains.hpp"
#include "report/change_finding.hpp"
#include "report/change_wording.hpp"
#include "report/covariate_mass.hpp"
#include "report/drawing.hpp"
#include "report/in_sample.hpp"
#include "report/map_finding.hpp"
#include "report/page.hpp"
#include "report/report.hpp"
#include "report/wording.hpp"

namespace monge::program {
namespace {

/// The histogram has bins between the `points`.
void draw_covariate_mass(plot::panel& panel, const study& about, const covariate_mass& mass,
                         const vector<double>& points) {
  const interval<double> known = known_covariates(*about.data);
  const auto shade = [&](const interval<double>& ends, const char* label, plot::color color) {
    if (!(ends.width() > 0)) return;
    panel.span(about.in_own_units(ends.lower), about.in_own_units(ends.upper),
               {.label = label, .color = color, .opacity = 0.13});
  };
  for (const stretch& run : mass.sparse()) {
    shade({std::max(run.ends.lower, known.lower), std::min(run.ends.upper, known.upper)},
          "Few or no data", plot::gray);
  }
  shade({mass.grid().minCoeff(), known.lower}, "Censored", plot::vermilion);
  shade({known.upper, mass.grid().maxCoeff()}, "Censored", plot::vermilion);

  constexpr index_t merged = 4;
  const covariate_mass drawn =
      points == mass.grid() ? mass : covariate_mass(*about.data, points, about.threads);
  std::vector<double> edges{about.in_own_units(drawn.grid()[0])};
  std::vector<double> heights;
  for (index_t first = 0; first < drawn.cells().size(); first += merged) {
    const index_t count = std::min(merged, drawn.cells().size() - first);
    edges.push_back(about.in_own_units(drawn.grid()[first + count]));
    const bool is_known =
        known.contains(drawn.grid()[first]) && known.contains(drawn.grid()[first + count]);
    heights.push_back(is_known ? drawn.cells().segment(first, count).mean() : 0);
  }
  panel.rug(edges, heights,
            {.label = "Where the covariates lie", .color = covariate_color, .opacity = 0.55});
}

plot::axis covariate_axis(const study& about, const map_bands<double>& bands) {
  plot::axis axis = about.covariate_axis();
  axis.lower = about.in_own_units(bands.x.minCoeff());
  axis.upper = about.in_own_units(bands.x.maxCoeff());
  return axis;
}

/// The posterior of T(x) - slope x. The covariates' mass gets a strip of its own beneath it.
plot::panel& add_band_panel(plot::figure& figure, std::string title, std::string label,
                            double slope, const study& about, const fit_results& results,
                            const covariate_mass& mass) {
  const vector<double> x = about.in_own_units(results.bands.x);
  const auto shown = [&](const vector<double>& curve) {
    return about.in_own_units(curve - slope * results.bands.x);
  };
  plot::panel& panel = figure.add(
      {.title = std::move(title),
       .x = covariate_axis(about, results.bands),
       .y = slope == 0 ? about.axis(std::move(label)) : about.gap_axis(std::move(label))});
  draw_bands(panel, x, results.bands, shown, "Posterior mean");
  if (results.truth.size() > 0) {
    panel.line(x, shown(results.truth),
               {.label = "True map", .color = plot::vermilion, .width = 1.3});
  }
  if (const auto& unchanged = results.unchanged_map) {
    panel.line(about.in_own_units(unchanged->x),
               about.in_own_units(unchanged->y - slope * unchanged->x),
               {.label = "The map under no change",
                .color = plot::black,
                .width = 1.4,
                .dash = plot::stroke::dashed});
  }
  draw_covariate_mass(panel, about, mass, results.bands.x);
  return panel;
}

/// Each unit's own map, from the quantiles of its covariate to those of its response.
void add_own_maps(plot::figure& figure, const study& about, const map_bands<double>& bands) {
  const vector<double> levels = drawn_levels(about.data->known_levels);
  curve_bundle maps;
  for (const index_t unit : spread_over(std::ssize(about.data->units), most_curves)) {
    maps.add(about.in_own_units(quantiles_of(about.data->before, unit, levels)),
             about.in_own_units(quantiles_of(about.data->after, unit, levels)));
  }
  plot::panel& panel = figure.add({.title = "Each unit's own map",
                                   .x = covariate_axis(about, bands),
                                   .y = about.axis(about.response)});
  maps.draw(panel, plot::gray, "One unit");
  panel.line(about.in_own_units(bands.x), about.in_own_units(bands.mean),
             {.label = "Posterior mean", .color = model_color});
}

/// The same at points that are evenly spaced along the covariate's axis.
fit_results along_axis(const study& about, fit_results results) {
  if (about.covariate_knee == 0 || results.truth.size() > 0) return results;
  const plot::axis axis = about.covariate_axis();
  const interval<double>& domain = results.fitted->space().domain();
  const vector<double> points =
      vector<double>::LinSpaced(results.bands.x.size(), axis.place_of(domain.lower),
                                axis.place_of(domain.upper))
          .unaryExpr([&](double place) {
            return std::clamp(axis.value_at(place), domain.lower, domain.upper);
          });
  results.bands = only_within(results.fitted->bands(points), known_covariates(*about.data));
  return results;
}

void add_map_figure(page& report, const study& about, const fit_results& results,
                    const covariate_mass& mass) {
  plot::figure figure = wide_figure("The expected response to a covariate", 340);
  plot::panel& map = add_band_panel(figure, "The map T", about.response, 0, about, results, mass);
  std::string caption =
      "The pointwise band holds the map at any one value with probability 95%, and the "
      "simultaneous band at all values at once. Both concern the map that the units share, not a "
      "single unit. ";
  if (results.unchanged_map) {
    const plot::style identity{
        .label = "T(x) = x", .color = plot::gray, .width = 0.8, .dash = plot::stroke::solid};
    map.diagonal(identity);
    add_band_panel(figure, "The same, relative to x",
                   about.data->logarithmic ? "T(x) / x" : "T(x) − x", 1, about, results, mass)
        .horizontal_line(about.in_own_units(0.0), identity);
    caption += "The dashed line is the mean response when every pair is taken in both orders.";
  } else {
    add_own_maps(figure, about, results.bands);
    const std::size_t units = about.data->units.size();
    caption += "A unit's own map pairs the quantiles of its two distributions." +
               selection_note(std::min<std::size_t>(units, most_curves), units,
                              "evenly spaced in the order of their names");
  }
  report.figure(figure, {.file = "map", .caption = caption});
}

void add_map_section(page& report, const study& about, const map_finding& finding,
                     const fit_results& results, const covariate_mass& mass) {
  report.section("The map");
  report.paragraph(
      "The model has one map T for all units. Given a value of a unit's covariate, T is the value "
      "to expect at the same rank in its response. The map rises by construction. It does not "
      "follow individuals, or show cause.");
  if (results.unchanged_map) {
    report.paragraph(
        "T(x) − x is not a change. A unit that is extreme on one side tends to be less so on the "
        "other, so T is flatter than the diagonal even where the two sides are alike on average. "
        "This is regression to the mean, and the dashed line shows it.");
  }
  add_map_figure(report, about, along_axis(about, results), mass);
  report.table(finding.table());
  report.note("The rows are at round values near percentiles of all the covariates pooled.");
}

page_table fit_settings(const fit_command& command, const study& about,
                        const posterior<builtin_basis<double>>& fitted) {
  const posterior_info& info = fitted.info();
  const auto& space = fitted.space();
  const auto ends = [&](const interval<double>& domain, bool given) {
    const interval<double> range = about.in_own_units(domain);
    return fmt::format("{:.7g} to {:.7g}, {}", range.lower, range.upper,
                       given ? "as given" : "from the data");
  };
  model_settings applied = command.model;
  if (applied.basis == "auto")
    applied.basis = space.basis().knots().empty() ? "bernstein" : "ispline";
  applied.degree = static_cast<int>(space.basis().size()) - 1;
  page_table table = basis_settings(applied);
  table.rows.push_back({"Domain", ends(space.domain(), about.data->before.domain.has_value())});
  table.rows.push_back(
      {"Response domain", ends(space.response_domain(), about.data->after.domain.has_value())});
  if (command.model.inclusion) {
    table.rows.push_back({"Inclusion probability", fmt::format("{}", *command.model.inclusion)});
  } else if (command.model.calibration != "bootstrap" && info.inclusion.minCoeff() < 1) {
    table.rows.push_back({"Inclusion probability", "learned from the data"});
  }
  add_calibration_settings(table, command.model, info);
  table.rows.push_back(
      {"Sampler",
       fmt::format("{}; {} of {}, thinned by {}", command.model.sampler,
                   count_of(static_cast<std::size_t>(info.chains), "chain"),
                   count_of(static_cast<std::size_t>(fitted.size() / info.chains), "draw"),
                   info.thinning)});
  table.rows.push_back({"Seed", std::to_string(command.model.seed)});
  return table;
}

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

}  // namespace

run_digest add_fit_report(output_folder& out, const fit_command& command, const data_set& data,
                          const fit_results& results) {
  const posterior<builtin_basis<double>>& fitted = *results.fitted;
  const bool simulated = results.truth.size() > 0;
  const study about(data, simulated ? common_units::yes : compare_units(command.input),
                    command.input.threads);
  const covariate_mass mass(data, results.bands.x, about.threads);
  const map_finding map(about, fitted, mass);
  const in_sample_check check(about, "map", map_model<double>{fitted.mean_map(), {}}.table());
  std::optional<change_finding> change;
  if (results.change) change.emplace(about, *results.change);

  run_digest digest{.work = fmt::format("Fitted the map T from {} to {} on {}.", about.covariate,
                                        about.response, count_of(data.units.size(), "pair")),
                    .verdicts = {fit_verdict(fitted, command.model)}};
  if (change) {
    passage& changed = digest.passages.emplace_back(passage{change->details(), change->table()});
    changed.sentences.insert(changed.sentences.begin(), change->headline());
  }
  std::vector<std::string> mapped = omissions(about);
  if (!about.comparable()) mapped.emplace_back(no_change_estimated);
  mapped.insert(mapped.begin(), map.headline());
  mapped.push_back(map.gaps());
  if (simulated) mapped.push_back(truth_sentence(results.bands, results.truth));
  digest.passages.push_back({mapped, map.table()});
  if (const auto warning = check.warning()) digest.verdicts.push_back(*warning);
  if (command.model.learning_rate) digest.verdicts.push_back(uncalibrated_verdict());

  page report(out, "Distribution regression",
              fmt::format("From {} to {}", about.covariate, about.response), about.subtitle());
  open_report(report, digest, {check.sentence()});

  if (change) change->add_section(report);
  add_map_section(report, about, map, results, mass);
  check.add_sections(report);
  if (command.model.calibration != "bootstrap") add_chains_section(report, about, fitted, mass);
  add_data_section(report, about);
  add_settings(report, data, command.invocation, fit_settings(command, about, fitted));
  report.finish();
  return digest;
}

}  // namespace monge::program
