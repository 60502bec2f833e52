// The report of `monge validate`.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "model/covariates.hpp"
#include "report/agreement.hpp"
#include "report/drawing.hpp"
#include "report/page.hpp"
#include "report/ranking.hpp"
#include "report/report.hpp"
#include "report/wording.hpp"

namespace monge::program {
namespace {

using score = model_score<double>;

/// The models from best to worst, without `identity` where it compares unlike things.
class ranking {
 public:
  ranking(const study& about, const validation<double>& scores) : about_(&about), scores_(&scores) {
    for (const score& model : scores.models) {
      if (about.comparable() || model.name != "identity") models_.push_back(&model);
    }
    std::stable_sort(models_.begin(), models_.end(), [](const score* a, const score* b) {
      return a->mean_w2.value < b->mean_w2.value;
    });
    for (const score* model : models_)
      ranked_.push_back({model->name, model->mean_w2, scores.difference(model->name, best().name)});
    number_ = error_rounding(ranked_);
  }

  [[nodiscard]] const score& best() const { return *models_[0]; }
  [[nodiscard]] const std::vector<ranked_model>& ranked() const { return ranked_; }

  [[nodiscard]] std::string headline() const {
    const std::string text = fmt::format(
        "On units that it had not seen, {} predicted {} best, missing by {} on average (the W₂ "
        "distance, on the response's scale).",
        named(0), about_->response, number_(error(0)));
    const std::size_t baseline = place_of("barycenter");
    const std::string known = has_others(*about_->data) ? "the covariates" : "the covariate";
    if (baseline == 0) return text + " No model gained from knowing " + known + ".";
    if (!(error(baseline) > error(0))) return text + " Ignoring " + known + " did as well.";
    return fmt::format(
        "{} That is {} less than the {} of ignoring {}{}.", text,
        percent(1 - error(0) / error(baseline)), number_(error(baseline)), known,
        ranked_[baseline].is_clearly_behind() ? "" : ", a gain that could be chance");
  }

  [[nodiscard]] std::string map_sentence() const {
    const std::size_t k = place_of("map");
    if (k == 0 || k == models_.size()) return "";
    if (has_others(*about_->data)) {
      return fmt::format("The map, which uses only {}, misses by {}.", about_->covariate,
                         number_(error(k)));
    }
    return fmt::format(
        "The map, which monge fit gives by default, misses by {}{}.", number_(error(k)),
        k > place_of("barycenter") ? ", which is no better than ignoring the covariate" : "");
  }

  [[nodiscard]] std::string coverage_sentence() const {
    if (std::isnan(best().coverage)) return "";
    return fmt::format(
        "The best model's {:g}% predictive bands held {} of the quantiles that were then observed. "
        "Its bands for the whole curve held all the quantiles of {} of the units.",
        100 * scores_->predictive_level, percent(best().coverage), percent(best().curve_coverage));
  }

  [[nodiscard]] page_table table() const {
    page_table scores{.header = {"Model", "Mean W₂", "Standard error", "R²",
                                 fmt::format("In {:g}% band", 100 * scores_->predictive_level),
                                 "Band width"}};
    for (const score* model : models_) {
      scores.rows.push_back({model_title(model->name), number_(model->mean_w2.value),
                             number_(model->mean_w2.standard_error),
                             rounding(0.01)(model->r_squared), percent(model->coverage),
                             number_(model->band_width)});
    }
    return scores;
  }

  void add_tables(page& report) const {
    page_table meanings{.folded_as = "Show what each model is"};
    for (const score* model : models_)
      meanings.rows.push_back({model->name, model_meaning(model->name)});
    report.table(table());
    report.note(
        "R² is the share of the average response's squared error that a model removes; it is "
        "negative for a model that does worse. "
        "The last two columns concern the pointwise band for a new unit's quantiles.");
    if (!about_->comparable() && has_main(*about_->data)) {
      report.note(
          "The model of no change is left out, as the two sides may be in different units.");
    } else if (about_->units == common_units::presumably) {
      report.note("The identity has a meaning only if both sides are in the same units.");
    }
    report.table(meanings);
  }

 private:
  [[nodiscard]] std::size_t place_of(std::string_view name) const {
    std::size_t k = 0;
    while (k < models_.size() && models_[k]->name != name) ++k;
    return k;
  }
  [[nodiscard]] double error(std::size_t k) const { return ranked_[k].error.value; }
  [[nodiscard]] std::string named(std::size_t k) const { return model_phrase(models_[k]->name); }

  const study* about_;
  const validation<double>* scores_;
  std::vector<const score*> models_;
  std::vector<ranked_model> ranked_;
  rounding number_{1};
};

}  // namespace

run_digest add_validation_report(output_folder& out, const validate_command& command,
                                 const data_set& data, const validation<double>& scores,
                                 bool ran_chains) {
  const study about(data, compare_units(command.input), command.input.threads);
  const ranking models(about, scores);
  const char* const part = data.groups.empty() ? "unit" : "group";
  const std::string scheme =
      scores.folds == std::ssize(scores.groups)
          ? fmt::format("one {} at a time", part)
          : fmt::format("each of {} random folds of {}s in turn", scores.folds, part);

  const std::string covariates = display_name(covariate_phrase(covariate_names(data)));
  run_digest digest{
      .work = fmt::format("Predicted {} from {} for {}, leaving out {}.", about.response,
                          covariates, count_of_cases(scores.units.size(), has_main(data)), scheme),
      .passages = {{{models.headline(), ties_sentence(models.ranked()), models.map_sentence(),
                     models.coverage_sentence(), censoring_sentence(data.known_levels, "scored")},
                    models.table()}},
      .verdicts = {folds_verdict(scores, ran_chains)}};

  page report(out, "Cross-validation",
              fmt::format("Predicting {} from {}", about.response, covariates), about.subtitle());
  open_report(report, digest);

  report.section("Comparison of models");
  report.paragraph(
      fmt::format("Every error on this page is held out: leaving out {}, each model was fitted and "
                  "tuned on the rest and then predicted what was left out. {}",
                  scheme, distance_meaning));
  add_ranking_figure(report, models.ranked());
  models.add_tables(report);

  report.section("How well each unit is predicted");
  report.paragraph(
      fmt::format("These are the predictions of {}, each made without the unit itself. To use this "
                  "model, run monge fit with --model {}.",
                  model_phrase(models.best().name), models.best().name));
  add_agreement(report, about,
                {.units = scores.units,
                 .distances = models.best().distances,
                 .levels = scores.levels,
                 .quantiles = [&](index_t i) -> vector<double> {
                   const vector<double> predicted = models.best().predicted.row(i);
                   // The figures take the scale of the measures.
                   return data.logarithmic ? vector<double>(predicted.array().log()) : predicted;
                 },
                 .held_out = true});
  add_data_section(report, about);

  page_table settings = has_main(data) ? basis_settings(command.model) : page_table{};
  settings.rows.push_back({"Left out", scheme});
  settings.rows.push_back({"Seed", std::to_string(command.model.seed)});
  add_settings(report, data, command.invocation, settings);
  report.finish();
  return digest;
}

}  // namespace monge::program
