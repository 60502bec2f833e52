#include "report/in_sample.hpp"

#include <monge/prediction/grid.hpp>

#include <fmt/format.h>

#include <utility>
#include <vector>

#include "model/covariates.hpp"
#include "report/batches.hpp"
#include "report/covariate_mass.hpp"
#include "report/drawing.hpp"

namespace monge::program {

in_sample_check::in_sample_check(const study& about, std::string model_name,
                                 const unit_model& model)
    : about_(&about),
      model_name_(std::move(model_name)),
      noun_(model_name_ == "map" ? "the map" : model_phrase(model_name_)) {
  const data_set& data = *about.data;
  const vector<double> shares = unit_shares(data);
  for (index_t unit = 0; unit < shares.size(); ++unit) {
    if (shares[unit] > 0) fit_.units.push_back(unit);
  }
  shares_ = shares(fit_.units);
  fit_.distances = from_covariate_ = from_average_ = shares_;

  // Responses are evaluated twice rather than kept, so that memory does not grow with the units.
  const vector<double>& levels = level_grid<double>::get().levels;
  const interval<double>& known = data.known_levels;
  const vector<double> masses = (levels.array() >= known.lower && levels.array() <= known.upper)
                                    .select(level_grid<double>::get().weights, 0);
  const vector<double> roots = masses.cwiseSqrt().normalized();
  const auto distance = [&](const vector<double>& a, const vector<double>& b) {
    return vector<double>(roots.cwiseProduct(a - b)).blueNorm();
  };
  const vector<double> average =
      sum_over(shares_.size(), about.threads, [&](index_t i) -> vector<double> {
        return shares_[i] * quantiles_of(data.after, fit_.units[i], levels);
      });
  const auto covariate_of = [&data, &levels](index_t unit) {
    return has_main(data) ? quantiles_of(data.before, unit, levels) : vector<double>();
  };
  for_each_batch(shares_.size(), about.threads, [&](index_t first, index_t end) {
    for (index_t i = first; i < end; ++i) {
      const vector<double> covariate = covariate_of(fit_.units[i]);
      const vector<double> observed = quantiles_of(data.after, fit_.units[i], levels);
      fit_.distances[i] = distance(observed, model(fit_.units[i], covariate));
      if (has_main(data)) from_covariate_[i] = distance(observed, covariate);
      from_average_[i] = distance(observed, average);
    }
  });
  fit_.levels = drawn_levels(known);
  fit_.quantiles = [&levels, covariate_of, model, units = fit_.units,
                    drawn = fit_.levels](index_t i) {
    return broken_line(levels, model(units[i], covariate_of(units[i])), drawn);
  };
}

std::string in_sample_check::sentence() const {
  const double error = fit_.distances.dot(shares_);
  const rounding number = rounding::for_distances({error, from_average_.dot(shares_) + error});
  std::string text = fmt::format(
      "On the {} that it was fitted to, {} misses {} by {} on average (the W₂ distance, on {}).",
      has_main(*about_->data) ? "pairs" : "units", noun_, about_->response, number(error),
      about_->distance_scale());
  if (has_average() && model_name_ != "barycenter") {
    text += fmt::format(" Ignoring the covariate{} misses by {}.",
                        has_others(*about_->data) ? "s" : "", number(from_average_.dot(shares_)));
  }
  if (about_->units == common_units::yes && model_name_ != "identity") {
    text += fmt::format(" Taking the covariate for the response misses by {}.",
                        number(from_covariate_.dot(shares_)));
  }
  return text;
}

std::optional<verdict> in_sample_check::warning() const {
  if (!has_average() || model_name_ == "barycenter") return {};
  // Leaving a unit of share w out of the average moves it away by the factor 1 / (1 - w).
  const double left_out = (shares_.array() * from_average_.array() / (1 - shares_.array())).sum();
  if (!(left_out < fit_.distances.dot(shares_))) return {};
  return verdict{
      tone::warning, "The model fits poorly.",
      "The average of the other units' responses comes closer to a unit's response than "
      "the model does, although it ignores the covariate. Compare the models with monge validate "
      "before predicting with it."};
}

void in_sample_check::add_comparison(page& report) const {
  std::vector<std::string> titles{model_title(model_name_)};
  std::vector<double> errors{fit_.distances.dot(shares_)};
  const vector<double>* rival = nullptr;
  const auto enter = [&](std::string_view name, const vector<double>& distances) {
    if (name == model_name_) return;
    titles.push_back(model_title(name));
    errors.push_back(distances.dot(shares_));
    if (rival == nullptr) rival = &distances;
  };
  if (has_average()) enter("barycenter", from_average_);
  if (about_->comparable()) enter("identity", from_covariate_);
  if (rival == nullptr) return;

  plot::figure figure = wide_figure("Comparison with simpler models, in sample", 240);
  add_distance_bars(figure, titles, errors, 0);
  const std::vector<index_t> shown = spread_by_rank(fit_.distances, 1000);
  plot::panel& scatter = figure.add({.title = "Error on each unit",
                                     .x = {.label = titles[1] + ", W₂", .lower = 0},
                                     .y = {.label = titles[0] + ", W₂", .lower = 0}});
  scatter.diagonal();
  scatter.points(vector<double>((*rival)(shown)), vector<double>(fit_.distances(shown)),
                 {.color = model_color,
                  .opacity = shown.size() > 200 ? 0.3 : 0.7,
                  .radius = shown.size() > 200 ? 1.8 : 2.8});

  report.section("Comparison of models");
  report.paragraph(
      "These errors are in sample. Nothing was held out, so they flatter any model that was "
      "fitted, and a flexible "
      "one most. For errors on units that a model has not seen, and for more models, run monge "
      "validate on the same input.");
  const auto wins = static_cast<std::size_t>((fit_.distances.array() < rival->array()).count());
  report.figure(
      figure,
      {.file = "comparison",
       .caption = fmt::format(
           "{}{}Points below the dashed line are units for which {} is closer: {} of {}.{}",
           has_average() ? "The barycenter is the average response, which ignores the covariate. "
                         : "",
           about_->comparable() ? "The identity takes the covariate for the response. " : "", noun_,
           with_commas(wins), with_commas(fit_.units.size()),
           selection_note(shown.size(), fit_.units.size(), "evenly spaced by error"))});
}

void in_sample_check::add_sections(page& report) const {
  report.section("How well each unit is fitted");
  report.paragraph(
      fmt::format("Every unit here also helped to fit {}. {}{}", noun_, distance_meaning,
                  about_->data->logarithmic
                      ? " Here that is the scale of natural logarithms, where 0.01 is about 1%."
                      : ""));
  add_agreement(report, *about_, fit_);
  add_comparison(report);
}

}  // namespace monge::program
