#include "input/options.hpp"

#include <cmath>
#include <set>

#include "errors.hpp"
#include "input/text.hpp"

namespace monge::program {
namespace {

bool has_response_columns(const input_options& options) {
  return !options.response_values.empty() ||
         !(options.response_mass + options.response_rates).empty();
}

void check_domain(std::string_view name, const std::optional<std::array<double, 2>>& domain,
                  bool logarithmic) {
  if (!domain) return;
  const auto [lower, upper] = *domain;
  if (!(lower < upper && std::isfinite(upper - lower))) {
    refuse("{} is {} {}, but must be two finite numbers in increasing order", name, lower, upper);
  }
  if (logarithmic && lower <= 0) refuse("{} starts at {}, but --log needs it above 0", name, lower);
}

void check_form(const input_options& options) {
  const bool values = !options.values.empty();
  const bool bins = !options.bins.empty();
  const bool mass = !options.mass.empty();
  const bool rates = !options.rates.empty();
  const bool levels = !options.levels.empty();
  const bool response_mass = !options.response_mass.empty();
  if (options.wide &&
      (values || bins || mass || rates || levels || has_response_columns(options))) {
    refuse(
        "--wide takes its columns from the header: leave out --values, --bins, --mass, "
        "--rates, --levels and the response's columns");
  }
  if (!options.wide && values == bins) {
    refuse(
        "say what a row holds with one of --values COL (samples), --bins COL --mass COL (a "
        "histogram), --values COL --levels COL (quantiles) or --wide");
  }
  if (bins && mass == rates) refuse("--bins needs either --mass or --rates");
  if (bins && levels) refuse("--levels goes with --values, not with --bins");
  if (values && rates) refuse("--rates goes with --bins, not with --values");
  if (levels && mass) refuse("a quantile table has --levels, and no --mass");
  if (levels && response_mass) refuse("a quantile table has --levels, and no --response-mass");
  if (!options.pair.empty() && (has_response_columns(options) || !options.response_files.empty())) {
    refuse("give either --pair, or the response's own columns or file, and not both");
  }
  if (!options.response_values.empty() && !values) {
    refuse("--response-values goes with --values; for bins, give --response-mass");
  }
  if (!options.response_values.empty() && options.response_values.size() != options.values.size()) {
    refuse("the sides differ in dimension: --values names {} and --response-values {}",
           count_of(options.values.size(), "column"), options.response_values.size());
  }
  if (!options.response_rates.empty() && (!bins || response_mass)) {
    refuse("--response-rates goes with --bins, in place of --response-mass");
  }
}

void check_sides(const input_options& options) {
  if (!options.predictors.empty() && options.pair.empty()) {
    refuse("--predictor names a value in the column of {}, so give that too",
           options.prediction ? "--select" : "--pair");
  }
  const std::vector<side> sides = sides_of(options);
  std::set<std::pair<std::string, std::vector<std::string>>> seen;
  for (const side& each : sides) {
    if (seen.emplace(each.name, each.positions).second) continue;
    if (options.pair.empty()) refuse("the response's columns are the same as the covariate's");
    refuse("--pair {} different values, but has {} twice",
           options.predictors.empty() ? "needs two" : "with --predictor needs", each.name);
  }
  const bool has_rates = form_of(options) == table_form::rates || !options.response_rates.empty();
  if (options.smooth && !has_bins(sides[0].form)) refuse("--smooth applies only to bins");
  if (options.logarithmic && has_rates) refuse("--log does not apply to death rates");
  if (options.rates_per != 1 && !has_rates) refuse("--rates-per applies only to death rates");
}

}  // namespace

input_options checked(input_options options) {
  if (!options.units_file.empty() && options.unit.empty()) {
    refuse("--units needs --unit, to name the columns on which the tables are joined");
  }
  if (options.prediction && !options.prediction->has_distribution) return options;
  if (options.prediction && !options.predictors.empty() && options.pair.empty() &&
      !options.select.empty()) {
    options.pair = {options.select[0].column, options.select[0].value};
    options.select.erase(options.select.begin());
  }
  check_form(options);
  check_sides(options);
  check_domain("--domain", options.domain, options.logarithmic);
  check_domain("--response-domain", options.response_domain, options.logarithmic);
  return options;
}

table_form form_of(const input_options& options) {
  if (!options.rates.empty() || options.wide == wide_columns::rates) return table_form::rates;
  if (!options.levels.empty() || options.wide == wide_columns::levels) return table_form::quantiles;
  return options.values.empty() ? table_form::histogram : table_form::samples;
}

bool has_responses(const input_options& options) {
  return options.pair.size() > 2 || !options.response_files.empty() ||
         has_response_columns(options);
}

std::vector<side> sides_of(const input_options& options) {
  if (options.prediction && !options.prediction->has_distribution) return {};
  side first{.role = side_role::covariate,
             .form = form_of(options),
             .positions = options.bins.empty() ? options.values : std::vector{options.bins[0]},
             .upper = options.bins.size() > 1 ? options.bins[1] : "",
             .mass = options.mass + options.rates + options.levels,  // At most one.
             .domain = options.domain};
  side response = first;
  response.role = side_role::response;
  if (options.response_domain) response.domain = options.response_domain;
  if (!options.response_values.empty()) response.positions = options.response_values;
  if (!options.response_mass.empty()) response.mass = options.response_mass;
  if (!options.response_mass.empty() && has_bins(first.form)) response.form = table_form::histogram;
  if (!options.response_rates.empty()) response.mass = options.response_rates;
  if (!options.response_rates.empty()) response.form = table_form::rates;

  std::vector<side> sides{first, response};
  if (!has_responses(options)) {
    const bool is_covariate =
        options.covariates.empty() || options.prediction || options.has_outcome;
    sides = {is_covariate ? first : response};
  } else if (first.positions == response.positions && first.mass != response.mass) {
    for (side& each : sides) each.name = clean(each.mass);
  } else if (first.positions == response.positions && !options.response_files.empty()) {
    sides[0].name = "covariate";
    sides[1].name = "response";
  }
  for (std::size_t i = 1; i < options.pair.size(); ++i) sides[i - 1].name = clean(options.pair[i]);
  first.role = side_role::predictor;
  for (const std::string& value : options.predictors) sides.emplace_back(first).name = clean(value);
  return sides;
}

std::vector<trait> traits_of(const input_options& options) {
  std::vector<trait> traits{{trait_use::by, options.by, true},
                            {trait_use::group, options.group, true},
                            {trait_use::weight, options.weight, false}};
  std::erase_if(traits, [](const trait& each) { return each.column.empty(); });
  const std::vector<std::string> known = options.prediction.value_or(model_inputs{}).categories;
  std::set<std::string> seen;
  for (std::string name : options.covariates) {
    const bool is_marked = name.ends_with(":category");
    if (is_marked) name.resize(name.rfind(':'));
    if (!seen.insert(name).second) refuse("--covariate has {} twice", quote(name));
    traits.push_back({trait_use::covariate, name, is_marked || contains(known, name)});
  }
  return traits;
}

}  // namespace monge::program
