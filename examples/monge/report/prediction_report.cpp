// The report of `monge predict`.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "model/covariates.hpp"
#include "model/known_part.hpp"
#include "report/drawing.hpp"
#include "report/page.hpp"
#include "report/report.hpp"
#include "report/skewness.hpp"
#include "report/wording.hpp"

namespace monge::program {
namespace {

class predicted_units {
 public:
  predicted_units(const predict_command& command, const data_set& data, const saved_model& saved,
                  const unit_summaries& predictions)
      : data_(&data),
        saved_(&saved),
        predictions_(&predictions),
        known_(saved, data),
        summary_(known_.summary_name()),
        response_(timeless_name(saved.response)),
        mean_band_(fmt::format("{:g}% interval", 100 * command.level)),
        unit_band_(fmt::format("{:g}% predictive interval", 100 * command.predictive_level)),
        curve_band_(
            fmt::format("{:g}% band for the unit's whole curve", 100 * command.predictive_level)),
        means_(std::ssize(predictions.centers)) {
    for (index_t i = 0; i < means_.size(); ++i) means_[i] = predictions.centers[i].value;
    const estimate<double>& first = predictions.centers[0];
    const double width = first.predictive_upper - first.predictive_lower;
    number_ = rounding(std::isnormal(width) ? width / 30 : means_.cwiseAbs().maxCoeff() / 100);
  }

  [[nodiscard]] const std::string& response() const { return response_; }

  [[nodiscard]] std::string headline() const {
    index_t least = 0;
    index_t most = 0;
    means_.minCoeff(&least);
    means_.maxCoeff(&most);
    if (means_.size() == 1) {
      return fmt::format(
          "For “{}”, the {} {} is predicted to be {}{}.", name(0), summary_, response_,
          number_(means_[0]),
          has_bands() ? fmt::format(" ({} {})", unit_band_, number_.range(unit_interval(0))) : "");
    }
    if (number_(means_[least]) == number_(means_[most])) {
      return fmt::format("The {} {} is predicted to be {} for every unit.", summary_, response_,
                         number_(means_[0]));
    }
    return fmt::format("The {} {} is predicted to range from {} (“{}”) to {} (“{}”).", summary_,
                       response_, number_(means_[least]), name(least), number_(means_[most]),
                       name(most));
  }

  [[nodiscard]] std::string uncertainty() const {
    if (!has_bands() || means_.size() == 1) return "";
    vector<double> widths = means_;
    for (index_t i = 0; i < widths.size(); ++i) widths[i] = unit_interval(i).width();
    return fmt::format("A unit's {} for that {} is {} wide on average.", unit_band_, summary_,
                       number_(widths.mean()));
  }

  /// A sliver of a tail outside the domain is noted, and more than 1% is a warning.
  [[nodiscard]] std::vector<verdict> verdicts() const {
    std::vector<verdict> all{saved_verdict(*saved_)};
    if (!saved_->fitted.has_residuals()) {
      all.push_back({tone::warning, "The predictive bands are unbounded.",
                     "The model was fitted to one pair or group, so nothing shows how far a new "
                     "unit may stray from it."});
    }
    if (const auto beyond = beyond_training(*data_, *saved_); !beyond.empty()) {
      all.push_back({tone::warning, "The model is extrapolated in its covariates.",
                     fmt::format("{}.", fmt::join(beyond, ". "))});
    }
    const std::size_t count = predictions_->extrapolated();
    if (count == 0) return all;
    index_t most = 0;
    const double mass = predictions_->mass_outside.maxCoeff(&most);
    const interval<double> domain = in_own_units(*saved_, saved_->fitted.domain);
    all.push_back(
        {mass > 0.01 ? tone::warning : tone::neutral, "Some predictions are extrapolated.",
         fmt::format(
             "The model was fitted on covariates from {}. Of the {} here, {} mass outside "
             "that range; {} has the most, {}.",
             rounding(domain.width() / 100).range(domain), count_of(data_->units.size(), "unit"),
             with_commas(count) + (count == 1 ? " has" : " have"), name(most), percent(mass))});
    return all;
  }

  void add_means(page& report) const {
    constexpr index_t most_rows = 40;
    std::vector<index_t> shown = spread_by_rank(means_, most_rows);
    std::reverse(shown.begin(), shown.end());
    plot::axis values{.label = fmt::format("Predicted {} {}", summary_, response_),
                      .log = data_->logarithmic};
    for (const index_t i : shown) {
      for (const double x : {unit_interval(i).lower, means_[i], unit_interval(i).upper})
        stretch_to(values, x);
    }
    const std::size_t rows =
        std::ssize(shown) > open_panels ? (shown.size() + 1) / 2 : shown.size();
    plot::figure figure =
        wide_figure("Predicted " + summary_ + "s", 80 + 17 * static_cast<double>(rows));
    for (std::size_t first = 0; first < shown.size(); first += rows) {
      const auto units = std::span(shown).subspan(first, std::min(rows, shown.size() - first));
      std::vector<std::string> names(rows);
      std::transform(units.begin(), units.end(), names.begin(),
                     [&](index_t i) { return unit_label(*data_, i); });
      draw_intervals(figure.add({.x = with_margins(values), .y = {.categories = names}}), units);
    }
    report.figure(
        figure,
        {.file = "means",
         .caption = "The thin line is for what the unit itself will show. The thick one is "
                    "for the average of many units with this covariate, and reflects only the "
                    "uncertainty in the model." +
                    selection_note(shown.size(), data_->units.size(),
                                   "evenly spaced from the highest prediction to the lowest")});
  }

  /// The first `most` units.
  [[nodiscard]] page_table table(index_t most) const {
    const index_t count = std::min(means_.size(), most);
    page_table table{.header = {"Unit", "Predicted " + summary_, unit_band_}};
    if (has_main(*data_)) table.header.insert(table.header.begin() + 1, covariate_heading());
    const double resolution = saved_->fitted.domain.width() / 300;
    for (index_t i = 0; i < count; ++i) {
      std::vector<std::string>& row = table.rows.emplace_back();
      row = {name(i), number_(means_[i]), number_.range(unit_interval(i))};
      if (!has_main(*data_)) continue;
      const double x = data_->logarithmic ? std::exp(covariate_summary(i)) : covariate_summary(i);
      const rounding digits(data_->logarithmic ? x * resolution : resolution);
      row.insert(row.begin() + 1, digits(x));
    }
    return table;
  }

  /// Says where the rest are if a table holds only the first `most` units.
  [[nodiscard]] std::string rest_beyond(index_t most) const {
    if (means_.size() <= most) return "";
    return fmt::format("The table has the first {} units, and {}.csv has them all.", most,
                       known_.is_whole() ? "means" : "quantiles");
  }

  void add_table(page& report) const {
    page_table units = table(most_table_rows);
    if (means_.size() > open_panels) units.folded_as = "Show a table of the units";
    report.table(units);
    if (means_.size() > most_table_rows) report.note(rest_beyond(most_table_rows));
  }

  void add_distributions(page& report, const unit_predictor& predict) const {
    plot::figure figure = unit_figure("Predicted distributions");
    const vector<double> levels = drawn_levels(known_.levels);
    const std::vector<index_t> shown = panel_order(means_);
    std::vector<double> pooled;
    for (const index_t i : spread_by_rank(means_, open_panels)) {
      const prediction<double> p =
          predict(i, vector<double>::LinSpaced(100, levels[0], levels.maxCoeff()));
      pooled.insert(pooled.end(), p.mean.begin(), p.mean.end());
    }
    const double knee = data_->logarithmic ? 0 : knee_of(std::move(pooled));
    for (const index_t i : shown) {
      const prediction<double> p = predict(i, levels);
      plot::panel& panel =
          figure.add({.title = unit_label(*data_, i),
                      .x = {.label = response_, .log = data_->logarithmic, .knee = knee},
                      .y = cumulative_axis()});
      panel.line({}, {}, {.label = "Prediction", .color = plot::black, .width = 1.1});
      panel.horizontal_band(levels, p.curve_lower, p.curve_upper,
                            {.label = curve_band_, .color = plot::gray, .opacity = 0.2});
      panel.horizontal_band(
          levels, p.predictive_lower, p.predictive_upper,
          {.label = unit_band_ + ", for the unit", .color = plot::sky, .opacity = 0.35});
      panel.horizontal_band(levels, p.lower, p.upper,
                            {.label = mean_band_ + ", for the average such unit",
                             .color = model_color,
                             .opacity = 0.55});
      panel.line(p.mean, levels, {.color = plot::black, .width = 1.1});
    }
    report.figure(
        figure,
        unit_panels(shown.size(), data_->units.size(), "from the lowest prediction to the highest",
                    "Read the bands across: at each height the inner two give the interval for "
                    "that one quantile. The widest is meant to hold all the quantiles at once."));
  }

 private:
  void draw_intervals(plot::panel& panel, std::span<const index_t> units) const {
    curve_bundle for_unit;
    curve_bundle for_mean;
    curve_bundle centers;
    double row = 0;
    for (const index_t i : units) {
      const estimate<double>& e = predictions_->centers[i];
      for_unit.add({e.predictive_lower, e.predictive_upper}, {row, row});
      for_mean.add({e.lower, e.upper}, {row, row});
      centers.add({e.value}, {row});
      ++row;
    }
    panel.line(for_unit.x, for_unit.y,
               {.label = unit_band_ + ", for the unit", .color = plot::sky, .width = 1.4});
    panel.line(
        for_mean.x, for_mean.y,
        {.label = mean_band_ + ", for the average such unit", .color = model_color, .width = 3.2});
    panel.points(centers.x, centers.y,
                 {.label = "Prediction", .color = plot::black, .radius = 2.8});
  }

  [[nodiscard]] std::string name(index_t unit) const { return short_name(data_->units[unit]); }
  [[nodiscard]] bool has_bands() const { return saved_->fitted.has_residuals(); }

  [[nodiscard]] interval<double> unit_interval(index_t unit) const {
    const estimate<double>& e = predictions_->centers[unit];
    return {e.predictive_lower, e.predictive_upper};
  }

  [[nodiscard]] std::string covariate_heading() const {
    return "Covariate's " + (data_->logarithmic && known_.is_whole() ? "geometric mean" : summary_);
  }

  [[nodiscard]] double covariate_summary(index_t unit) const {
    return std::visit(
        [&](const auto& all) {
          return known_.is_whole() ? mean(all[unit]) : quantile(all[unit], known_.summary_level());
        },
        data_->before.measures);
  }

  const data_set* data_;
  const saved_model* saved_;
  const unit_summaries* predictions_;
  known_part known_;
  std::string summary_;  // What `means_` and each of the `centers` stand for.
  std::string response_;
  std::string mean_band_;
  std::string unit_band_;
  std::string curve_band_;
  vector<double> means_;
  rounding number_{1};
};

}  // namespace

verdict saved_verdict(const saved_model& saved) {
  if (saved.fitted.kind != model_kind::map) return direct_verdict(saved.fitted.converged());
  if (saved.fitted.status == solver_status::unchecked) {
    return {tone::warning, "The model's draws were never checked for convergence.",
            "Do not rely on these results."};
  }
  if (saved.fitted.converged() && !saved.rhat_max)
    return {tone::good, "The model's fit converged.", ""};
  return chains_verdict(saved.fitted.converged(), saved.rhat_max.value_or(std::nan("")),
                        saved.ess_min.value_or(std::nan("")));
}

run_digest add_prediction_report(output_folder& out, const predict_command& command,
                                 const data_set& data, const saved_model& saved,
                                 const unit_summaries& predictions, const unit_predictor& predict) {
  const known_part known(saved, data);
  const predicted_units results(command, data, saved, predictions);
  const std::string name(to_string(saved.fitted.kind));
  run_digest digest{.work = fmt::format("Predicted {} for {} by {}.", results.response(),
                                        count_of(data.units.size(), "unit"), model_phrase(name)),
                    .passages = {{{results.headline(), results.uncertainty(),
                                   censoring_sentence(known.levels, "predicted")}}},
                    .verdicts = results.verdicts()};
  page report(
      out, "Prediction", "Predicted " + results.response(),
      fmt::format("{}, predicted by {}{}.", count_of(data.units.size(), "unit"), model_phrase(name),
                  saved.pairs > 0 ? ", which was fitted to " +
                                        count_of_cases(saved.pairs, saved.fitted.has_main())
                                  : ""));
  open_report(report, digest,
              {fmt::format("The model learned how {} follows from {}. The predictions hold as far "
                           "as that relation carries over to these units and to their time.",
                           display_name(saved.response),
                           display_name(covariate_phrase(covariate_names(saved))))});

  report.section(fmt::format("The {} of each distribution", known.summary_name()));
  results.add_means(report);
  results.add_table(report);
  report.section(known.is_whole() ? "The whole distributions" : "The distributions");
  results.add_distributions(report, predict);
  add_settings(report, data, command.invocation,
               {.rows = {{"Model", fmt::format("{}. {}", name, model_meaning(name))}}});
  report.finish();

  constexpr index_t most_printed = 10;
  digest.passages.push_back({{results.rest_beyond(most_printed)}, results.table(most_printed)});
  return digest;
}

}  // namespace monge::program
