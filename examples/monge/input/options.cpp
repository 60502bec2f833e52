#include "input/options.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "errors.hpp"
#include "input/text.hpp"

namespace monge::program {
namespace {

bool has_response_columns(const input_options& options) {
  return !(options.response_values + options.response_mass + options.response_rates).empty();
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
  if (options.wide) {
    if (values || bins || mass || rates || levels || has_response_columns(options)) {
      refuse(
          "--wide takes its columns from the header: leave out --values, --bins, --mass, "
          "--rates, --levels and the response's columns");
    }
    return;
  }
  if (values == bins) {
    refuse(
        "say what a row holds with one of --values COL (samples), --bins COL --mass COL (a "
        "histogram), --values COL --levels COL (quantiles) or --wide");
  }
  if (bins && mass == rates) refuse("--bins needs either --mass or --rates");
  if (bins && levels) refuse("--levels goes with --values, not with --bins");
  if (values && rates) refuse("--rates goes with --bins, not with --values");
  if (levels && mass) refuse("a quantile table has --levels, and no --mass");
}

void check_responses(const input_options& options) {
  if (!options.pair.empty() && (has_response_columns(options) || !options.response_files.empty())) {
    refuse("give either --pair, or the response's own columns or file, and not both");
  }
  if (!options.response_values.empty() && options.values.empty()) {
    refuse("--response-values goes with --values; for bins, give --response-mass");
  }
  if (!options.response_rates.empty() && (options.bins.empty() || !options.response_mass.empty())) {
    refuse("--response-rates goes with --bins, in place of --response-mass");
  }
  if (!options.response_mass.empty() && !options.levels.empty()) {
    refuse("a quantile table has --levels, and no --response-mass");
  }
}

void check_sides(const input_options& options) {
  if (!options.predictors.empty() && options.pair.empty()) {
    refuse("--predictor names a value in the column of {}, so give that too",
           options.prediction ? "--select" : "--pair");
  }
  const std::vector<side> sides = sides_of(options);
  bool has_rates = false;
  for (auto each = sides.begin(); each != sides.end(); ++each) {
    has_rates = has_rates || each->form == table_form::rates;
    const auto is_same = [&](const side& other) {
      return other.name == each->name && other.position == each->position;
    };
    if (std::none_of(sides.begin(), each, is_same)) continue;
    if (options.pair.empty()) refuse("the response's columns are the same as the covariate's");
    refuse("--pair{} different values, but has {} twice",
           options.predictors.empty() ? " needs two" : ", with --predictor, needs", each->name);
  }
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
  check_responses(options);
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
             .position = options.bins.empty() ? options.values : options.bins[0],
             .upper = options.bins.size() > 1 ? options.bins[1] : "",
             .mass = options.mass + options.rates + options.levels,  // At most one.
             .domain = options.domain};
  side response = first;
  response.role = side_role::response;
  if (options.response_domain) response.domain = options.response_domain;
  if (!options.response_values.empty()) response.position = options.response_values;
  if (!options.response_mass.empty()) response.mass = options.response_mass;
  if (!options.response_mass.empty() && has_bins(first.form)) response.form = table_form::histogram;
  if (!options.response_rates.empty()) response.mass = options.response_rates;
  if (!options.response_rates.empty()) response.form = table_form::rates;

  std::vector<side> sides{first, response};
  if (!has_responses(options)) {
    sides = {options.covariates.empty() || options.prediction ? first : response};
  } else if (first.position == response.position && first.mass != response.mass) {
    for (side& each : sides) each.name = clean(each.mass);
  } else if (first.position == response.position && !options.response_files.empty()) {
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
  for (const std::string& given : options.covariates) {
    const std::string name =
        given.substr(0, given.ends_with(":category") ? given.rfind(':') : given.size());
    for (const trait& other : traits) {
      if (other.use == trait_use::covariate && other.column == name)
        refuse("--covariate has {} twice", quote(name));
    }
    const bool is_category = name != given || std::count(known.begin(), known.end(), name) > 0;
    traits.push_back({trait_use::covariate, name, is_category});
  }
  return traits;
}

}  // namespace monge::program
