#include "report/ranking.hpp"

#include <fmt/format.h>

#include <cstddef>

#include "report/agreement.hpp"
#include "report/drawing.hpp"

namespace monge::program {
namespace {

std::vector<double> errors_of(const std::vector<ranked_model>& models) {
  std::vector<double> errors;
  errors.reserve(models.size());
  for (const ranked_model& model : models) errors.push_back(model.error.value);
  return errors;
}

}  // namespace

rounding error_rounding(const std::vector<ranked_model>& models) {
  return rounding::for_distances(errors_of(models));
}

std::string ties_sentence(const std::vector<ranked_model>& models) {
  std::vector<std::string> close;
  for (std::size_t k = 1; k < models.size(); ++k) {
    if (!models[k].is_clearly_behind()) close.push_back(model_phrase(models[k].name));
  }
  if (close.empty()) return "Every other model is more than two standard errors behind the best.";
  return fmt::format(
      "The best model cannot be told apart from {}: its lead is within two standard errors.",
      joined(close, "or"));
}

void add_ranking_figure(page& report, const std::vector<ranked_model>& models) {
  std::vector<std::string> titles;
  titles.reserve(models.size());
  for (const ranked_model& model : models) titles.push_back(model_title(model.name));
  plot::figure figure = wide_figure("Comparison of models, on held-out units",
                                    85 + 25 * static_cast<double>(models.size()));
  add_distance_bars(figure, titles, errors_of(models), 0);
  plot::panel& panel = figure.add({.title = "Distance behind the best",
                                   .x = {.label = "Difference in mean W₂"},
                                   .y = {.categories = titles}});
  panel.vertical_line(0);
  for (std::size_t k = 0; k < models.size(); ++k) {
    const auto row = static_cast<double>(k);
    const mean_estimate<double>& excess = models[k].excess;
    const double reach = 2 * excess.standard_error;
    const plot::style look{.color = models[k].is_clearly_behind() ? plot::gray : model_color,
                           .radius = 3};
    panel.horizontal_error_bars({row}, {excess.value - reach}, {excess.value + reach}, look);
    panel.points({excess.value}, {row}, look);
  }
  report.figure(
      figure,
      {.file = "comparison",
       .caption =
           "Differences are paired by unit, and their bars reach two standard errors either way. "
           "These ignore that the folds share training data and that the best model was picked "
           "afterwards, so take them as a guide."});
}

}  // namespace monge::program
