#include "report/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "input/text.hpp"
#include "model/covariates.hpp"
#include "report/skewness.hpp"

namespace monge::program {
namespace {

bool is_year(std::string_view text) {
  return text.size() == 4 && std::all_of(text.begin(), text.end(), is_digit);
}

std::string_view without_bracket(std::string_view label) {
  label = trim(label);
  return trim(label.substr(0, label.size() - closing_bracket(label).size()));
}

std::string_view inside_bracket(std::string_view label) {
  const std::string_view bracket = closing_bracket(label);
  return bracket.empty() ? bracket : bracket.substr(1, bracket.size() - 2);
}

bool ends_in_year(std::string_view label) {
  return is_year(inside_bracket(label)) && !without_bracket(label).empty();
}

struct model_words {
  std::string_view name;
  std::string_view title;
  std::string_view phrase;
  std::string_view meaning;
};

model_words words_for_model(std::string_view name) {
  constexpr std::array<model_words, 10> known{{
      {"identity", "identity (no change)", "the model of no change",
       "The response is taken to equal the covariate."},
      {"barycenter", "barycenter (average)", "the average response",
       "Every unit gets the average of the responses' quantiles, whatever its covariate."},
      {"map", "map", "the map", "One smooth rising map turns every covariate into its response."},
      {"isotonic", "isotonic", "the isotonic map",
       "One rising map, of any shape, turns every covariate into its response."},
      {"tangent", "tangent", "tangent regression",
       "The main ways in which covariates vary predict the main ways in which responses do."},
      {"frechet", "frechet", "global Fréchet regression",
       "Each quantile of the response is fitted to the covariates by least squares."},
      {"linear", "linear", "linear regression",
       "Each quantile of the response is predicted from the whole covariate, by ridge regression."},
      {"auto", "auto (blend)", "the auto blend",
       "Linear and nonlinear models are weighted by how well they predict."},
      {"marginal", "marginal", "the marginal maps",
       "Each coordinate has a rising map of its own, which ignores the others."},
      {"gaussian", "gaussian (affine)", "the Gaussian affine map",
       "The optimal map between normal laws that have the two sides' means and covariances."},
  }};
  const auto* found = std::find_if(known.begin(), known.end(),
                                   [&](const model_words& each) { return each.name == name; });
  return found == known.end() ? model_words{name, name, name, ""} : *found;
}

}  // namespace

rounding::rounding(double resolution)
    : decimals_(std::isnormal(resolution)
                    ? -static_cast<int>(std::floor(std::log10(std::abs(resolution)) + 1e-9))
                    : 2) {}

rounding rounding::for_estimate(double spread, double width) {
  return rounding(std::clamp(width / 8, std::abs(spread) / 2000, std::abs(spread) / 30));
}

rounding rounding::to_tell_apart(std::vector<double> values, double width) {
  if (values.empty()) return rounding(width / 8);
  std::sort(values.begin(), values.end());
  const double range = values.back() - values.front();
  const double scale = range > 1e-13 * std::abs(values[0]) ? range : std::abs(values[0]);
  double resolution = std::min(scale / 30, std::max(width / 8, scale / 2000));
  for (std::size_t k = 1; k < values.size(); ++k) {
    const double step = values[k] - values[k - 1];
    if (step > 1e-5 * scale) resolution = std::min(resolution, step / 5);
  }
  return rounding(width > 1e-5 * scale ? std::min(resolution, width / 2) : resolution);
}

rounding rounding::for_distances(std::vector<double> distances) {
  std::sort(distances.begin(), distances.end());
  return rounding(std::max(distances.at(0) / 100, distances[distances.size() / 2] / 1000));
}

double rounding::round(double value) const {
  const double factor = std::pow(10.0, std::abs(decimals_));
  const double rounded =
      decimals_ > 0 ? std::round(value * factor) / factor : std::round(value / factor) * factor;
  return std::isfinite(rounded) ? rounded : value;
}

std::string rounding::operator()(double value) const {
  if (std::isnan(value)) return "–";
  const double size = std::abs(round(value));
  const std::string sign = value < 0 && size > 0 ? "−" : "";
  if (std::isinf(size)) return sign + "∞";
  if (decimals_ <= 7 && size < 1e12)
    return fmt::format("{}{:.{}f}", sign, size, std::max(decimals_, 0));
  if (size == 0) return "0";
  const int digits = std::clamp(static_cast<int>(std::floor(std::log10(size))) + decimals_, 0, 15);
  return fmt::format("{}{:.{}e}", sign, size, digits);
}

std::string rounding::with_sign(double value) const {
  return (round(value) > 0 ? "+" : "") + (*this)(value);
}

std::string rounding::range(const interval<double>& ends) const {
  return (*this)(ends.lower) + " to " + (*this)(ends.upper);
}

std::string percent(double share) {
  if (std::isnan(share)) return "–";
  constexpr double rounding_error = 1e-12;
  if (share > rounding_error && share < 0.001) return "under 0.1%";
  if (share < 1 - rounding_error && share > 0.999) return "over 99.9%";
  const double from_end = std::min(share, 1 - share);
  return fmt::format("{:.{}f}%", 100 * std::abs(share),
                     from_end > rounding_error && from_end < 0.0095 ? 1 : 0);
}

std::string selection_note(std::size_t shown, std::size_t all, std::string_view how) {
  if (shown == all) return "";
  return fmt::format(" Shown are {} of the {}, {}.", shown, count_of(all, "unit"), how);
}

std::string censoring_sentence(const interval<double>& known, std::string_view treated) {
  if (known == interval<double>{0, 1}) return "";
  return fmt::format(
      "Some distributions are censored, so only the quantiles from {:.3g}% to {:.3g}% are {}, and "
      "the others and the mean are not.",
      100 * known.lower, 100 * known.upper, treated);
}

std::string display_name(std::string_view name) {
  const std::string_view stem = without_bracket(name);
  if (ends_in_year(name)) return fmt::format("{} in {}", short_name(stem), inside_bracket(name));
  if (closing_bracket(name).empty() || closing_bracket(stem).empty()) return short_name(name);
  return fmt::format("{} at “{}”", short_name(stem), short_name(inside_bracket(name)));
}

std::string timeless_name(std::string_view name) {
  return ends_in_year(name) ? short_name(without_bracket(name)) : display_name(name);
}

std::string short_name(std::string_view name) { return plot::shorten(name, 48); }

common_units compare_units(const input_options& input) {
  if (!input.response_label.empty() && input.response_label != input.label)
    return common_units::yes;
  const bool two_years = input.pair.size() == 3 && is_year(input.pair[1]) && is_year(input.pair[2]);
  const bool known = two_years || !input.label.empty() || form_of(input) == table_form::rates;
  return known ? common_units::yes : common_units::presumably;
}

study::study(const data_set& pairs, common_units relation, int thread_count)
    : data(&pairs),
      units(pairs.same_units && has_main(pairs) ? relation : common_units::no),
      threads(thread_count),
      covariate(display_name(pairs.before.name)),
      response(display_name(pairs.after.name)) {
  if (pairs.logarithmic) return;
  covariate_knee = knee_of(pairs.before);
  response_knee = knee_of(pairs.after);
  if (pairs.after.name.empty()) response_knee = covariate_knee;
  if (comparable()) covariate_knee = response_knee = std::min(covariate_knee, response_knee);
}

std::string study::subtitle() const {
  if (has_others(*data)) {
    return fmt::format("{}, from {}. Predicted from {}. Response: {}.",
                       count_of(data->units.size(), "unit"), count_of(data->rows, "row"),
                       covariate_phrase(covariate_names(*data)), response);
  }
  return fmt::format("{} of distributions, from {}. Covariate: {}. Response: {}.",
                     count_of(data->units.size(), "pair"), count_of(data->rows, "row"), covariate,
                     response);
}

interval<double> study::in_own_units(const interval<double>& ends) const {
  return {in_own_units(ends.lower), in_own_units(ends.upper)};
}

vector<double> study::in_own_units(const vector<double>& values) const {
  return values.unaryExpr([&](double x) { return in_own_units(x); });
}

plot::axis study::axis(std::string label) const {
  return {.label = std::move(label), .log = data->logarithmic, .knee = response_knee};
}

plot::axis study::covariate_axis() const {
  return {.label = covariate, .log = data->logarithmic, .knee = covariate_knee};
}

plot::axis study::gap_axis(std::string label) const {
  return {.label = std::move(label), .log = data->logarithmic};
}

std::string_view study::distance_scale() const {
  return data->logarithmic ? "the scale of natural logarithms" : "the response's scale";
}

std::string study::quantity() const {
  const std::string_view stem = without_bracket(data->before.name);
  if (!stem.empty() && stem == without_bracket(data->after.name)) return short_name(stem);
  const std::string_view bracket = closing_bracket(data->before.name);
  return bracket.empty() ? "value" : "value " + short_name(bracket);
}

std::string model_title(std::string_view name) { return std::string(words_for_model(name).title); }

std::string model_phrase(std::string_view name) {
  return std::string(words_for_model(name).phrase);
}

std::string model_meaning(std::string_view name) {
  return std::string(words_for_model(name).meaning);
}

page_table basis_settings(const model_settings& model) {
  return {.rows = {{"Basis",
                    fmt::format("{}, degree {}, top {}", model.basis, model.degree, model.top)}}};
}

void add_calibration_settings(page_table& table, const model_settings& model,
                              const posterior_info& info) {
  if (!model.learning_rate) table.rows.push_back({"Calibration", model.calibration});
  if (info.learning_rate) {
    table.rows.push_back(
        {"Learning rate", fmt::format("{:.6g}, {}", *info.learning_rate,
                                      model.learning_rate ? "as given" : "chosen from the data")});
  }
  if (info.corrected_for_sampling)
    table.rows.push_back({"Finite samples", "the flattening that they cause is corrected"});
}

void add_settings(page& report, const data_set& data, std::string_view invocation,
                  page_table settings) {
  if (!data.notes.empty()) {
    report.section("Notes on the input");
    report.list(data.notes);
  }
  report.section("Reproducing this run");
  // A shell may have put thousands of files on the line.
  constexpr std::size_t half = 20'000;
  if (invocation.size() <= 2 * half) {
    report.command(invocation);
  } else {
    report.command(
        fmt::format("{} …{}", invocation.substr(0, invocation.rfind(' ', half)),
                    invocation.substr(std::min(invocation.find(' ', invocation.size() - half),
                                               invocation.size()))));
    report.note("The command is too long to show whole.");
  }
  settings.rows.push_back({"Program", "monge " MONGE_VERSION});
  report.table(settings);
}

}  // namespace monge::program
