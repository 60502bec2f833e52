#include "input/options.hpp"

#include <cmath>
#include <string_view>

#include "errors.hpp"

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
  if (!options.pair.empty() && options.pair[1] == options.pair[2]) {
    refuse("--pair needs two different values, but has {} twice", options.pair[1]);
  }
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
  if (has_response_columns(options) && options.response_files.empty() &&
      columns_of(options, 0).position == columns_of(options, 1).position &&
      columns_of(options, 0).mass == columns_of(options, 1).mass) {
    refuse("the response's columns are the same as the covariate's");
  }
}

}  // namespace

void check_options(const input_options& options) {
  check_form(options);
  check_responses(options);
  const table_form form = form_of(options);
  if (options.smooth && (form == table_form::samples || form == table_form::quantiles)) {
    refuse("--smooth applies only to bins");
  }
  const bool has_rates = form == table_form::rates || form_of(options, 1) == table_form::rates;
  if (options.logarithmic && has_rates) refuse("--log does not apply to death rates");
  if (options.rates_per != 1 && !has_rates) refuse("--rates-per applies only to death rates");
  check_domain("--domain", options.domain, options.logarithmic);
  check_domain("--response-domain", options.response_domain, options.logarithmic);
}

side_columns columns_of(const input_options& options, std::size_t side) {
  side_columns names{.position = options.bins.empty() ? options.values : options.bins[0],
                     .upper = options.bins.size() > 1 ? options.bins[1] : "",
                     .mass = options.mass + options.rates + options.levels};  // At most one.
  if (side == 0) return names;
  if (!options.response_values.empty()) names.position = options.response_values;
  if (!options.response_mass.empty()) names.mass = options.response_mass;
  if (!options.response_rates.empty()) names.mass = options.response_rates;
  return names;
}

table_form form_of(const input_options& options, std::size_t side) {
  if (side == 1 && !options.response_rates.empty()) return table_form::rates;
  if (side == 1 && !options.response_mass.empty() && !options.bins.empty()) {
    return table_form::histogram;
  }
  if (!options.rates.empty() || options.wide == wide_columns::rates) return table_form::rates;
  if (!options.levels.empty() || options.wide == wide_columns::levels) return table_form::quantiles;
  return options.values.empty() ? table_form::histogram : table_form::samples;
}

bool has_responses(const input_options& options) {
  return !options.pair.empty() || !options.response_files.empty() || has_response_columns(options);
}

std::optional<std::array<double, 2>> domain_of(const input_options& options, std::size_t side) {
  return side == 1 && options.response_domain ? options.response_domain : options.domain;
}

}  // namespace monge::program
