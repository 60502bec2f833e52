#include "report/correction_report.hpp"

#include <monge/measure/empirical.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "report/drawing.hpp"
#include "report/page.hpp"
#include "report/wording.hpp"

namespace monge::program {
namespace {

using correction = series_correction<double>;

double share_of_zeros(const std::vector<double>& values) {
  return static_cast<double>(std::count(values.begin(), values.end(), 0.0)) /
         static_cast<double>(values.size());
}

/// What is said of one unit's correction.
class unit_correction {
 public:
  unit_correction(const study& about, const correction_results& results, std::size_t unit)
      : about_(&about),
        fitted_(&results.fitted[unit]),
        table_(results.table && !results.table->after[unit].empty() ? &*results.table : nullptr),
        unit_(unit),
        forms_(fitted_->forms) {
    std::stable_sort(forms_.begin(), forms_.end(),
                     [](const auto& a, const auto& b) { return a.weight > b.weight; });
  }

  [[nodiscard]] std::string choice() const {
    if (forms_.size() == 1) return fmt::format("The mapping is {}, as asked.", name(forms_[0]));
    constexpr double least_named = 0.05;
    std::vector<std::string> parts;
    for (const weighted_form<double>& each : forms_) {
      if (each.weight >= least_named)
        parts.push_back(fmt::format("{} {}", percent(each.weight), name(each)));
    }
    return fmt::format(
        "Of {} forms of quantile mapping, the held-out errors gave most weight to these: {}.",
        forms_.size(), fmt::join(parts, "; "));
  }

  [[nodiscard]] std::string dry_days() const {
    if (!fitted_->has_dry_days()) return "";
    std::string text = fmt::format(
        "In training, {} of the observations and {} of the model's values are exactly zero.",
        percent(share_of_zeros(about_->data->after.rows[unit_].values)),
        percent(share_of_zeros(about_->data->before.rows[unit_].values)));
    if (table_ == nullptr) return text;
    return fmt::format("{} So are {} of the corrected values, and none is negative.", text,
                       percent(share_of_zeros(table_->after[unit_])));
  }

  void add_forms(page& report) const {
    const rounding number =
        rounding::for_distances({fitted_->corrected_error, fitted_->uncorrected_error});
    page_table table{.header = {"Form", "Weight", "Held-out W₂"}};
    if (forms_.size() > 1)
      table.rows.push_back({"the blend", "", number(fitted_->corrected_error)});
    for (const weighted_form<double>& each : forms_)
      table.rows.push_back({name(each), percent(each.weight), number(each.error)});
    table.rows.push_back({"no correction", "", number(fitted_->uncorrected_error)});
    report.table(table);
  }

  void add_figure(page& report, const std::string& file) const {
    plot::figure figure = wide_figure("The correction of " + about_->covariate, 330);
    add_laws(figure);
    add_maps(figure);
    std::string caption =
        "A distribution curve gives the share of a series at or below each value. A matched curve "
        "pairs the quantiles of the model with those of the observations.";
    if (fitted_->seasons.size() > 1) {
      add_seasons(figure);
      caption += " The errors are held out.";
    }
    report.figure(figure, {.file = file, .caption = caption});
  }

 private:
  [[nodiscard]] std::string name(const weighted_form<double>& part) const {
    return form_name(part.form, fitted_->seasons.size() > 1);
  }

  void add_laws(plot::figure& figure) const {
    plot::panel& panel = figure.add(
        {.title = "Distributions", .x = about_->axis(about_->quantity()), .y = cumulative_axis()});
    const vector<double> levels = drawn_levels();
    const auto trained = [&](const variable& side) {
      return about_->in_own_units(quantiles_of(side, static_cast<index_t>(unit_), levels));
    };
    panel.line(trained(about_->data->before), levels, {.label = "Model", .color = covariate_color});
    panel.line(trained(about_->data->after), levels,
               {.label = "Observed", .color = observed_color});
    if (table_ == nullptr) return;
    panel.line(quantiles(empirical_measure<double>(table_->before[unit_]), levels), levels,
               {.label = "New series", .color = covariate_color, .dash = plot::stroke::dashed});
    panel.line(quantiles(empirical_measure<double>(table_->after[unit_]), levels), levels,
               {.label = "Corrected", .color = model_color, .dash = plot::stroke::dashed});
  }

  void add_maps(plot::figure& figure) const {
    plot::panel& panel = figure.add({.title = "Matched quantiles, in training",
                                     .x = about_->covariate_axis(),
                                     .y = about_->axis(about_->response)});
    const auto curve = [&](const matrix<double>& table, index_t s) {
      return about_->in_own_units(vector<double>(table.col(s)));
    };
    const index_t seasons = std::ssize(fitted_->seasons);
    if (seasons > 1) {
      curve_bundle each;
      for (const index_t s : spread_over(seasons, most_curves))
        each.add(curve(fitted_->model_quantiles, s), curve(fitted_->observed_quantiles, s));
      each.draw(panel, plot::gray, "One season");
    }
    panel.line(curve(fitted_->model_quantiles, seasons),
               curve(fitted_->observed_quantiles, seasons),
               {.label = "All values", .color = plot::green});
  }

  void add_seasons(plot::figure& figure) const {
    constexpr index_t most_rows = 12;
    const std::vector<index_t> shown = spread_over(std::ssize(fitted_->seasons), most_rows);
    plot::axis names;
    for (const index_t s : shown)
      names.categories.push_back(plot::shorten(about_->data->seasons[fitted_->seasons[s]], 20));
    plot::panel& panel =
        figure.add({.title = std::ssize(fitted_->seasons) > most_rows ? "Error in some seasons"
                                                                      : "Error by season",
                    .x = {.label = "W₂ from the observations", .lower = 0},
                    .y = names});
    const auto count = std::ssize(shown);
    const vector<double> rows = vector<double>::LinSpaced(count, 0, static_cast<double>(count - 1));
    panel.points(vector<double>(fitted_->uncorrected_errors(shown)), rows,
                 {.label = "Error before", .color = covariate_color, .radius = 3.5});
    panel.points(vector<double>(fitted_->corrected_errors(shown)), rows,
                 {.label = "Error after", .color = model_color, .radius = 3.5});
  }

  const study* about_;
  const correction* fitted_;
  const corrected_table* table_;
  std::size_t unit_;
  std::vector<weighted_form<double>> forms_;  ///< By falling weight.
};

std::string correction_headline(const study& about, const correction_results& results) {
  const double before = results.mean_of(&correction::uncorrected_error);
  const double after = results.mean_of(&correction::corrected_error);
  const rounding number = rounding::for_distances({before, after});
  std::vector<std::string> over;
  if (about.data->seasons.size() > 1) over.emplace_back("seasons");
  if (results.fitted.size() > 1) over.emplace_back("units");
  return fmt::format(
      "On held-out data, the model misses the observations by {} when corrected, and by {} when "
      "not (the W₂ distance on {}{}).",
      number(after), number(before), about.distance_scale(),
      over.empty() ? "" : ", averaged over " + joined(over, "and"));
}

verdict correction_verdict(const correction_results& results) {
  if (!results.converged()) return direct_verdict(false);
  const auto failures = static_cast<std::size_t>(std::count_if(
      results.fitted.begin(), results.fitted.end(),
      [](const correction& each) { return !(each.corrected_error < each.uncorrected_error); }));
  if (failures == 0) {
    return {tone::neutral, "The correction assumes that the model's bias stays as it was.",
            "Held-out data test that only within the training period."};
  }
  return {
      tone::warning, "The correction did not lessen the held-out error.",
      fmt::format(
          "{}The model may have no bias that these data can show.",
          results.fitted.size() > 1 ? "That is so for " + count_of(failures, "unit") + ". " : "")};
}

void add_table_sentences(std::vector<std::string>& sentences, const corrected_table& table,
                         bool has_seasons) {
  sentences.push_back(fmt::format("Corrected {} in {}.", count_of(table.corrected, "value"),
                                  count_of(table.rows, "row")));
  if (table.extrapolated > 0) {
    sentences.back() += fmt::format(
        " The last column marks {} outside the range that the model had in training{}.",
        count_of(table.extrapolated, "value"), has_seasons ? ", in the same season" : "");
  }
  sentences.push_back(table.empty_rows);
  if (table.unranked > 0) {
    sentences.push_back(
        fmt::format("Only the forms by value were used for {}, too few for a season's ranks.",
                    count_of(table.unranked, "value")));
  }
}

void add_units_table(page& report, const data_set& data, const correction_results& results) {
  page_table table{.header = {"Unit", "Held-out W₂, corrected", "Not corrected"}};
  for (const index_t unit : spread_over(std::ssize(data.units), most_table_rows)) {
    const correction& each = results.fitted[unit];
    const rounding number = rounding::for_distances({each.corrected_error, each.uncorrected_error});
    table.rows.push_back({short_name(data.units[unit]), number(each.corrected_error),
                          number(each.uncorrected_error)});
  }
  report.section("The units");
  report.paragraph("Each unit has a correction of its own, and summary.json gives its weights." +
                   selection_note(table.rows.size(), data.units.size(),
                                  "evenly spaced in the order of their names"));
  report.table(table);
}

void add_method(page& report, const correct_command& command, const correction& fitted) {
  report.section("How it was corrected");
  report.paragraph(
      "Mapping by value gives a new value the observed quantile of the rank that it would have had "
      "in training. Mapping by rank starts from the observed quantile of its rank in the new "
      "series, and keeps the model's own change at that rank, as a difference or a ratio.");
  if (fitted.seasons.size() > 1 && fitted.forms.size() > 1) {
    report.paragraph(
        "A pooled form ignores the seasons. A smooth form averages the bias, the model's change or "
        "both with those of the neighbouring seasons.");
  }
  report.paragraph(fmt::format(
      "The training {} split into {} parts. Each in turn was corrected by what the others "
      "taught{}, and compared with its own observations. Those vary by chance too, so even a "
      "perfect correction has some error. The W₂ distance is the root mean square gap between two "
      "series' "
      "quantiles.",
      command.input.block.empty() ? "rows were" : "blocks were", fitted.folds,
      fitted.forms.size() > 1 ? ", the weights included" : ""));
}

}  // namespace

bool correction_results::converged() const {
  return std::all_of(fitted.begin(), fitted.end(),
                     [](const correction& each) { return each.converged(); });
}

double correction_results::mean_of(double series_correction<double>::*figure) const {
  double total = 0;
  for (const correction& each : fitted) total += each.*figure;
  return total / static_cast<double>(fitted.size());
}

std::string form_name(const correction_form& form, bool has_seasons) {
  constexpr std::array<std::string_view, 5> uses{", each season", ", pooled", ", smooth bias",
                                                 ", smooth change", ", smooth bias and change"};
  const std::string_view kind = form.by == mapping_kind::value ? "by value"
                                : form.adjustment == adjustment_kind::ratio
                                    ? "by rank (ratio)"
                                    : "by rank (difference)";
  return fmt::format("{}{}", kind,
                     has_seasons ? uses.at(static_cast<std::size_t>(form.seasons)) : "");
}

run_digest add_correction_report(output_folder& out, const correct_command& command,
                                 const data_set& data, const correction_results& results) {
  const study about(data, compare_units(command.input), command.input.threads);
  const bool is_single = data.units.size() == 1;
  const std::string training =
      count_of(data.rows, "row") +
      (data.seasons.empty() ? "" : " in " + count_of(data.seasons.size(), "season"));
  std::vector<std::string> sentences{correction_headline(about, results)};
  if (is_single) {
    const unit_correction only(about, results, 0);
    sentences.insert(sentences.end(), {only.choice(), only.dry_days()});
  }
  if (results.table) add_table_sentences(sentences, *results.table, data.seasons.size() > 1);
  run_digest digest{.work = fmt::format("Learned to correct {} towards {} from {}.",
                                        about.covariate, about.response, training),
                    .passages = {{sentences}},
                    .verdicts = {correction_verdict(results)}};

  page report(out, "Quantile mapping",
              fmt::format("Correcting {} towards {}", about.covariate, about.response),
              fmt::format("Trained on {}.", training));
  open_report(report, digest);
  if (!is_single) add_units_table(report, data, results);
  constexpr index_t most_sections = 6;
  for (const index_t unit : spread_over(std::ssize(data.units), most_sections)) {
    const unit_correction each(about, results, static_cast<std::size_t>(unit));
    report.section(is_single ? "The correction" : short_name(data.units[unit]));
    if (!is_single) report.list({each.choice(), each.dry_days()});
    each.add_figure(report, is_single ? "correction" : fmt::format("correction-{}", unit + 1));
    each.add_forms(report);
  }
  add_method(report, command, results.fitted[0]);
  add_settings(report, data, command.invocation,
               {.rows = {{"Quantiles matched", std::to_string(command.options.nodes)},
                         {"Seed", std::to_string(command.options.seed)}}});
  report.finish();
  return digest;
}

}  // namespace monge::program
