#include "report/map_finding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace monge::program {

map_finding::map_finding(const study& about, const posterior<builtin_basis<double>>& fitted,
                         const covariate_mass& mass)
    : about_(&about), mass_(&mass) {
  const interval<double>& domain = fitted.space().domain();
  const interval<double> known = known_covariates(*about.data);
  const interval<double> told{std::max(domain.lower, known.lower),
                              std::min(domain.upper, known.upper)};
  std::vector<double> values;
  for (const long percentile : table_percentiles) {
    const double level = static_cast<double>(percentile) / 100;
    const double x = mass.quantile(level);
    if (!about.data->known_levels.contains(level) || !told.contains(x)) continue;
    rows_.push_back({percentile, about.in_own_units(x)});
    values.push_back(rows_.back().x);
  }
  if (rows_.empty()) return;

  // Rounding may not carry a point to where the map is not known; more digits bring it back.
  const interval<double> ends = about.in_own_units(told);
  covariate_digits_ = rounding::to_tell_apart(values);
  const auto leaves = [&](double x) { return !ends.contains(covariate_digits_.round(x)); };
  for (int extra = 0; extra < 3 && std::any_of(values.begin(), values.end(), leaves); ++extra)
    covariate_digits_ = covariate_digits_.finer();

  values.clear();
  double narrowest = HUGE_VAL;
  for (row& at : rows_) {
    at.x = std::clamp(covariate_digits_.round(at.x), ends.lower, ends.upper);
    const double x =
        std::clamp(about.data->logarithmic ? std::log(at.x) : at.x, told.lower, told.upper);
    at.mean = about.in_own_units(fitted.mean(x));
    at.band = about.in_own_units(fitted.band(x));
    values.push_back(at.mean);
    narrowest = std::min(narrowest, at.band.width());
  }
  response_digits_ = rounding::to_tell_apart(values, narrowest);
}

std::string map_finding::headline() const {
  if (rows_.empty()) return "Too much of the distributions is censored to sum up the map.";
  const row& middle = *std::min_element(rows_.begin(), rows_.end(), [](const row& a, const row& b) {
    return std::abs(a.percentile - 50) < std::abs(b.percentile - 50);
  });
  return fmt::format(
      "Where {} is {}, near its {}, the expected {} is {} (95% interval {}).", about_->covariate,
      covariate_digits_(middle.x),
      middle.percentile == 50 ? "median" : fmt::format("{}th percentile", middle.percentile),
      about_->response, response_digits_(middle.mean), response_digits_.range(middle.band));
}

std::string map_finding::gaps() const {
  std::vector<stretch> runs = mass_->sparse();
  const interval<double> known = known_covariates(*about_->data);
  std::erase_if(runs, [&](const stretch& run) {
    return run.ends.lower >= known.upper || run.ends.upper <= known.lower;
  });
  if (runs.empty()) return "";
  const double cell = mass_->grid()[1] - mass_->grid()[0];
  const auto end = [&](double x) {
    return rounding(about_->in_own_units(x + 2 * cell) -
                    about_->in_own_units(x))(about_->in_own_units(x));
  };
  const auto span = [&](double from, double to) {
    return fmt::format("from {} to {}", end(from), end(to));
  };
  std::vector<std::string> ranges;
  ranges.reserve(runs.size());
  for (const stretch& run : runs) ranges.push_back(span(run.ends.lower, run.ends.upper));
  const double share = total_mass(runs);
  return fmt::format(
      "There are few or no data {} ({} of the covariates' mass). Read the map there with caution: "
      "it may owe more to the prior and to smoothness than to evidence.",
      runs.size() <= 3 ? joined(ranges, "and")
                       : fmt::format("in {} separate ranges {}", runs.size(),
                                     span(runs.front().ends.lower, runs.back().ends.upper)),
      share > 1e-12 ? percent(share) : "none");
}

page_table map_finding::table() const {
  page_table table{.header = {"Pooled percentile", about_->covariate,
                              "Expected " + about_->response, "95% interval"}};
  for (const row& at : rows_) {
    table.rows.push_back({fmt::format("{}th", at.percentile), covariate_digits_(at.x),
                          response_digits_(at.mean), response_digits_.range(at.band)});
  }
  return table;
}

}  // namespace monge::program
