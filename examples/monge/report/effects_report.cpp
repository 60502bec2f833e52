// The report of `monge effects`.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "report/change_wording.hpp"
#include "report/comparison_report.hpp"
#include "report/covariate_mass.hpp"
#include "report/drawing.hpp"

namespace monge::program {
namespace {

/// An effect as it is told: that of a step in the covariate which is round, and seen in the data.
struct told_effect {
  std::string title;    ///< "age + 10".
  std::string opening;  ///< "With age higher by 10".
  change_estimate<double> change;
};

/// The whole range of a number that has two values, and otherwise the power of ten that is nearest
/// to its standard deviation. A step in whole numbers is whole.
double round_step(const unit_column& column, const vector<double>& shares) {
  const vector<double> all = detail::to_vector<double>(column.values);
  const vector<double> x = (shares.array() > 0).select(all, shares.dot(all));
  const double range = x.maxCoeff() - x.minCoeff();
  if ((x.array() == x.minCoeff() || x.array() == x.maxCoeff() || shares.array() == 0).all())
    return range;
  const double deviation =
      range * std::sqrt(shares.dot(((x.array() - shares.dot(x)) / range).square().matrix()));
  const double step = std::pow(10.0, std::round(std::log10(deviation)));
  return (all.array() == all.array().round()).all() ? std::max(1.0, step) : step;
}

change_estimate<double> times(double step, change_estimate<double> change) {
  curve_bands<double>& bands = change.bands;
  for (vector<double>* curve : {&bands.mean, &bands.lower, &bands.upper, &bands.simultaneous_lower,
                                &bands.simultaneous_upper}) {
    *curve *= step;
  }
  for (summary_change<double>* at : {&change.mean, &change.spread}) {
    at->change *= step;
    at->band = {step * at->band.lower, step * at->band.upper};
  }
  return change;
}

std::vector<told_effect> told_effects(const data_set& data, const effects_estimate<double>& found) {
  std::vector<told_effect> all;
  for (std::size_t t = 0; t < found.terms.size(); ++t) {
    const unit_column& column = data.covariates[t];
    const std::string name = short_name(column.name);
    for (const effect_curve<double>& curve : found.terms[t].curves) {
      if (column.categories.empty()) {
        const double step = round_step(column, unit_shares(data));
        all.push_back({fmt::format("{} + {:g}", plot::shorten(name, 24), step),
                       fmt::format("With {} higher by {:g}", name, step),
                       times(step, curve.change)});
        continue;
      }
      const std::string& category = column.categories[curve.category];
      const std::string& first = column.categories[0];
      all.push_back({fmt::format("{}: {} against {}", plot::shorten(name, 14),
                                 plot::shorten(category, 14), plot::shorten(first, 14)),
                     fmt::format("Where {} is “{}” rather than “{}”", name, short_name(category),
                                 short_name(first)),
                     curve.change});
    }
  }
  return all;
}

/// The covariates whose tests pass `is_chosen`.
template <class Predicate>
std::vector<std::string> terms_where(const data_set& data, const effects_estimate<double>& found,
                                     const Predicate& is_chosen) {
  std::vector<std::string> names;
  for (std::size_t t = 0; t < found.terms.size(); ++t) {
    if (is_chosen(found.terms[t])) names.push_back(short_name(data.covariates[t].name));
  }
  return names;
}

std::string effects_headline(const study& about, const std::string& response,
                             const effects_estimate<double>& found) {
  const data_set& data = *about.data;
  const std::string p = p_phrase(found.p_value);
  if (found.p_value > significance) {
    return fmt::format(
        "There is no clear link between {} and {} ({}).", response,
        found.terms.size() == 1 ? short_name(data.covariates[0].name) : "any covariate", p);
  }
  const auto clear = terms_where(data, found, [](const term_effect<double>& term) {
    return term.adjusted_p_value <= significance;
  });
  if (clear.empty()) {
    return fmt::format(
        "Together the covariates are linked to {} ({}), but none clearly is with the others held.",
        response, p);
  }
  return fmt::format("There is a clear link between {} and {} ({}).", response,
                     clear.size() == 1 ? clear[0] : "each of " + joined(clear, "and"), p);
}

std::vector<std::string> effect_sentences(const study& about, const effects_estimate<double>& found,
                                          const std::vector<told_effect>& effects,
                                          bool has_baseline) {
  std::vector<std::string> sentences;
  for (const told_effect& each : effects) {
    if (each.change.p_value > significance) continue;
    sentences.push_back(
        fmt::format("{}, {}.", each.opening, clear_differences(about, each.change)));
  }
  const auto unclear = terms_where(*about.data, found, [](const term_effect<double>& term) {
    return term.adjusted_p_value > significance;
  });
  if (!sentences.empty() && !unclear.empty()) {
    sentences.push_back(fmt::format("No effect is clear for {}.", joined(unclear, "or")));
  }
  const auto doubtful = terms_where(*about.data, found, [](const term_effect<double>& term) {
    return term.p_value <= significance && term.adjusted_p_value > significance;
  });
  if (!doubtful.empty()) {
    sentences.push_back(fmt::format("Tested alone, {} would pass, but among {} that may be chance.",
                                    joined(doubtful, "and"),
                                    count_of(found.terms.size(), "covariate")));
  }
  const std::string chance =
      fmt::format("{} after allowing for chance", percent(std::max(0.0, found.adjusted_r_squared)));
  sentences.push_back(fmt::format(
      "The {}{} {} of the variation between the distributions (R²), or {}.{}",
      found.terms.size() == 1 ? "covariate" : "covariates",
      has_baseline ? " and the baseline fit" : (found.terms.size() == 1 ? " fits" : " fit"),
      percent(found.r_squared), chance,
      has_baseline ? fmt::format(" The baseline alone fits {}.", percent(found.baseline_r_squared))
                   : ""));
  if (found.thinned_to > 0) {
    sentences.push_back(fmt::format(
        "The samples' sizes depend on the covariates, which alone would move their percentiles. So "
        "the larger were thinned at random to {}.",
        count_of(static_cast<std::size_t>(found.thinned_to), "value")));
  }
  for (std::string& each : omissions(about)) sentences.push_back(std::move(each));
  return sentences;
}

page_table tests_of_terms(const data_set& data, const effects_estimate<double>& found) {
  page_table table{.header = {"Covariate", "p, by itself", "p, allowing for all"}};
  for (std::size_t t = 0; t < found.terms.size(); ++t) {
    table.rows.push_back({short_name(data.covariates[t].name), p_digits(found.terms[t].p_value),
                          p_digits(found.terms[t].adjusted_p_value)});
  }
  return table;
}

page_table sizes_of_effects(const study& about, const std::vector<told_effect>& effects) {
  if (about.censored()) return {};
  page_table table{
      .header = {"Effect of", fmt::format("On the {}", mean_name(about)), "On the spread"}};
  for (const told_effect& each : effects) {
    table.rows.push_back({each.title, with_interval(about, each.change.mean),
                          with_interval(about, each.change.spread)});
  }
  return table;
}

void add_effects_figure(page& report, const study& about, const std::string& response,
                        std::vector<told_effect> effects) {
  std::stable_partition(effects.begin(), effects.end(), [](const told_effect& each) {
    return each.change.p_value <= significance;
  });
  plot::figure figure({.title = "The effect at each percentile",
                       .columns = effects.size() > 4 ? 3 : 2,
                       .panel_width = effects.size() > 4 ? 300.0 : 400.0,
                       .panel_height = effects.size() > 4 ? 235.0 : 300.0,
                       .one_legend = true});
  for (const told_effect& each : effects) {
    add_difference_panel(figure,
                         {.title = each.title,
                          .note = each.change.p_value <= significance ? "clear" : "",
                          .x = percentile_axis(),
                          .y = {.label = "Effect on " + response}},
                         about, 100 * each.change.levels, each.change.bands, "Effect", "No effect");
  }
  report.figure(
      figure, {.file = "effects",
               .caption = "A level curve is a shift of the whole distribution, and a rising one "
                          "widens it. The pointwise band holds the effect at any one percentile in "
                          "95% of studies, and the simultaneous band at all of them at once.",
               .open_panels = open_panels,
               .folded_as = "Show the other effects"});
}

void add_responses_section(page& report, const study& about, const std::string& response,
                           const change_estimate<double>& any) {
  const data_set& data = *about.data;
  const std::vector<index_t> shown = spread_over(std::ssize(data.units), most_curves);
  const vector<double> percentiles = 100 * any.levels;
  curve_bundle curves;
  for (const index_t unit : shown) {
    curves.add(percentiles, about.in_own_units(quantiles_of(data.after, unit, any.levels)));
  }
  plot::figure figure = wide_figure("The responses as they were read", 280);
  plot::panel& panel = figure.add({.x = percentile_axis(), .y = about.axis(response)});
  curves.draw(panel, plot::gray, "One unit");
  panel.line(percentiles, about.in_own_units(any.before),
             {.label = "Average", .color = model_color});
  report.section("The data");
  report.figure(figure, {.file = "data",
                         .caption = "One curve for each unit." +
                                    selection_note(shown.size(), data.units.size(),
                                                   "evenly spaced in the order of their names")});
}

}  // namespace

run_digest add_effects_report(output_folder& out, const fit_command& command, const data_set& data,
                              const effects_estimate<double>& found) {
  const study about(data, compare_units(command.input), command.input.threads);
  const bool has_baseline = has_responses(command.input);
  const std::string response = about.response == "value" ? "the response" : about.response;
  const std::vector<told_effect> effects = told_effects(data, found);
  passage told{effect_sentences(about, found, effects, has_baseline), tests_of_terms(data, found)};
  told.sentences.insert(told.sentences.begin(), effects_headline(about, response, found));
  std::vector<std::string> held;
  if (found.terms.size() > 1) held.emplace_back("the other covariates");
  if (has_baseline) held.push_back(fmt::format("the baseline, {},", about.covariate));
  run_digest digest{
      .work = fmt::format("Estimated the effects of {} on {}.",
                          count_of(data.covariates.size(), "covariate"),
                          count_of(data.units.size(), "distribution")),
      .passages = {told},
      .verdicts = {{tone::neutral, "A link need not be a cause.",
                    held.empty() ? "Nothing else is held fixed."
                                 : fmt::format("Each effect holds {} fixed, and nothing else.",
                                               joined(held, "and"))}}};

  page report(out, "Effects of covariates", fmt::format("Effects on {}", response),
              fmt::format("{} and {}, from {}.", count_of(data.units.size(), "distribution"),
                          count_of(found.terms.size(), "covariate"), count_of(data.rows, "row")));
  open_report(report, digest);

  report.section("The effects");
  report.paragraph(fmt::format(
      "At each percentile, the {} is regressed on all the covariates by least squares{}. A number "
      "is taken to act along a straight line, and is shown for a round step in it. effects.csv has "
      "the effect of a step of 1.",
      data.logarithmic ? "logarithm of the response" : "response",
      has_baseline ? ", and on the baseline's mean, its spread and its value at that percentile"
                   : ""));
  add_effects_figure(report, about, response, effects);
  if (const page_table sizes = sizes_of_effects(about, effects); !sizes.rows.empty()) {
    report.table(sizes);
    report.note(fmt::format(
        "In brackets are 95% intervals, each of which stands alone. The spread is the {}.",
        data.logarithmic ? "typical factor between a value and the median"
                         : "mean distance from the median"));
  }
  report.section("The tests");
  report.table(told.table);
  report.note(
      "Each test covers all the percentiles, the mean, the spread and the shape. An effect is "
      "stated only where the last column is at most 0.05, so at most one report in twenty states "
      "an effect that is not there. The middle column suits a covariate that was chosen in "
      "advance.");
  add_responses_section(report, about, response, effects.front().change);
  add_settings(report, data, command.invocation,
               {.rows = {{"Seed", std::to_string(command.model.seed)}}});
  report.finish();
  return digest;
}

}  // namespace monge::program
