// The report of `monge validate` on clouds.
#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "clouds/data.hpp"
#include "clouds/report.hpp"
#include "report/wording.hpp"

namespace monge::program {
namespace {

/// What the map gains on the best of the others, or loses to the best.
std::string map_standing(const std::vector<ranked_model>& models) {
  if (models[0].name == "map") {
    const ranked_model& next = models[1];
    if (!next.is_clearly_behind()) return "";
    return fmt::format("Its error is {} less than that of the next best, {}.",
                       percent(1 - models[0].error.value / next.error.value),
                       model_phrase(next.name));
  }
  const auto map = std::find_if(models.begin(), models.end(),
                                [](const ranked_model& each) { return each.name == "map"; });
  return fmt::format("The map, which monge fit gives, misses by {}.",
                     error_rounding(models)(map->error.value));
}

verdict cloud_folds_verdict(const cloud_validation<double>& scores) {
  if (scores.status != solver_status::converged)
    return {tone::warning, "Some fits did not converge.", "Do not rely on these scores."};
  return {tone::good, "Every fit converged.",
          "The maps are each fold's least-squares fits; no Markov chains were run."};
}

}  // namespace

std::vector<ranked_model> ranked_models(const cloud_validation<double>& scores) {
  std::vector<ranked_model> models;
  models.reserve(scores.models.size());
  for (const cloud_score<double>& each : scores.models) {
    models.push_back({each.name, each.mean_w2, each.excess});
  }
  std::stable_sort(models.begin(), models.end(), [](const ranked_model& a, const ranked_model& b) {
    return a.error.value < b.error.value;
  });
  return models;
}

run_digest add_cloud_validation_report(output_folder& out, const validate_command& command,
                                       const data_set& data,
                                       const cloud_validation<double>& scores) {
  const study about(data, common_units::presumably, command.input.threads);
  const std::vector<ranked_model> models = ranked_models(scores);
  const rounding number = error_rounding(models);
  const std::string distance = scores.sliced ? "sliced W₂" : "W₂";
  const std::string spread = fmt::format(
      "{}{}", data.logarithmic ? "responses' logarithms" : "responses",
      scaling_of(command.model) == scaling_kind::common ? " along their widest coordinate" : "");
  passage scored{
      {fmt::format("On units that it had not seen, {} predicted the clouds best, missing by "
                   "{} on average (the {} distance, in standard deviations of the {}).",
                   model_phrase(models[0].name), number(models[0].error.value), distance, spread),
       map_standing(models), ties_sentence(models)},
      {.header = {"Model", "Mean " + distance, "Standard error"}}};
  page_table meanings;
  for (const ranked_model& each : models) {
    scored.table.rows.push_back(
        {model_title(each.name), number(each.error.value), number(each.error.standard_error)});
    meanings.rows.push_back(
        {each.name, each.name == "map"
                        ? "One optimal transport map moves all the coordinates together."
                        : model_meaning(each.name)});
  }
  run_digest digest{
      .work = fmt::format(
          "Predicted {} from {} for {} of clouds, leaving out each of {} folds in turn.",
          about.response, about.covariate, count_of(scores.units.size(), "pair"), scores.folds),
      .passages = {scored},
      .verdicts = {cloud_folds_verdict(scores)}};

  page report(out, "Cross-validation",
              fmt::format("Predicting {} from {}", about.response, about.covariate),
              about.subtitle());
  open_report(report, digest);
  report.section("Comparison of models");
  report.paragraph(fmt::format(
      "Every error on this page is held out: the {} were dealt into {} folds, and each fold was "
      "predicted by models that were fitted to the others. W₂, the Wasserstein distance, is the "
      "least root-mean-square distance by which the points of one cloud must move to become the "
      "other. Smaller is better, but even two samples of one distribution are some way apart.",
      data.groups.empty() ? "units" : "groups", scores.folds));
  if (scores.sliced) {
    report.paragraph(
        "Some clouds are too large for the exact distance to be quick, so all are scored by the "
        "sliced one. It is the root mean square of W₂ along many directions, and is smaller.");
  }
  add_ranking_figure(report, models);
  report.table(scored.table);
  report.note("The identity has a meaning only if both sides are in the same units.");
  report.table(meanings);
  add_settings(report, data, command.invocation,
               {.rows = {{"Degree", std::to_string(command.model.degree)},
                         {"Scaling", command.model.scaling},
                         {"Seed", std::to_string(command.model.seed)}}});
  report.finish();
  return digest;
}

}  // namespace monge::program
