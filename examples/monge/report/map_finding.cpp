#include "report/map_finding.hpp"

#include <monge/prediction/residuals.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace monge::program {

map_finding::map_finding(const study& about, const posterior<builtin_basis<double>>& fitted,
                         const covariate_mass& mass)
    : about_(&about), mass_(&mass), x_(levels.size()) {
  const interval<double>& domain = fitted.space().domain();
  double least_step = domain.width() / 10;
  for (index_t k = 0; k < x_.size(); ++k) {
    x_[k] = mass.quantile(levels.at(k));
    const double step = k > 0 ? x_[k] - x_[k - 1] : 0;
    if (step > 1e-9 * domain.width()) least_step = std::min(least_step, step);
  }
  // Rounding may not carry a point out of the domain; more digits bring it back.
  for (int extra = 0; extra < 4; ++extra) {
    covariate_digits_ = rounding(least_step / 5 / std::pow(10.0, extra));
    if (std::ranges::all_of(x_,
                            [&](double x) { return domain.contains(covariate_digits_.round(x)); }))
      break;
  }
  for (double& x : x_) x = std::clamp(covariate_digits_.round(x), domain.lower, domain.upper);

  draws_ = fitted.values(x_);
  const map_bands<double> bands = fitted.bands(x_);
  for (index_t k = 0; k < x_.size(); ++k)
    at_.at(k) = {bands.mean[k], {bands.lower[k], bands.upper[k]}};
  const double spread =
      std::max(at_.back().mean - at_.front().mean, fitted.space().response_domain().width() / 1000);
  response_digits_ = rounding::for_estimate(spread, at_[2].band.width());
}

std::array<std::vector<stretch>, 2> map_finding::shifted(const map_bands<double>& bands) const {
  // The slack keeps rounding from deciding where T(x) = x by construction.
  const double slack = 1e-9 * (bands.x[1] - bands.x[0]);
  return {mass_->where_positive((bands.simultaneous_lower - bands.x).array() - slack),
          mass_->where_positive((bands.x - bands.simultaneous_upper).array() - slack)};
}

std::string map_finding::headline(const map_bands<double>& bands) const {
  const summary& middle = at_[2];
  const double x = x_[2];
  const std::string value = fmt::format("{} (95% interval {})", response_digits_(middle.mean),
                                        response_digits_.range(middle.band));
  const std::string change = fmt::format("{} {}", response_digits_(std::abs(middle.mean - x)),
                                         middle.mean > x ? "higher" : "lower");

  const auto runs = shifted(bands);
  const double with = total_mass(runs.at(middle.mean > x ? 0 : 1));
  const double against = total_mass(runs.at(middle.mean > x ? 1 : 0));
  if (about_->units == common_units::yes && with > 0.75 && against < 0.02 &&
      !middle.band.contains(x)) {
    return fmt::format(
        "Across most of the distribution, {} is {} than {}. Near the median, {} corresponds to {}, "
        "which is {}.",
        about_->response, middle.mean > x ? "higher" : "lower", about_->covariate,
        covariate_digits_(x), value, change);
  }
  std::string text = fmt::format("Where {} is {}, near its median, the corresponding {} is {}.",
                                 about_->covariate, covariate_digits_(x), about_->response, value);
  if (!about_->comparable()) return text;
  text +=
      about_->units == common_units::yes ? " That is " : " If both are in the same units, that is ";
  return text + (middle.band.contains(x) ? "no clear change" : change) + ".";
}

std::string map_finding::spread() const {
  const double width = x_[4] - x_[0];
  if (!(width > 0)) return "";
  const std::string text = fmt::format(
      "The middle 80% of the covariates' values, {}, correspond to {}",
      covariate_digits_.range({x_[0], x_[4]}), response_digits_.range({at_[0].mean, at_[4].mean}));
  if (about_->units != common_units::yes) return text + ".";
  const vector<double> changes = 100 * ((draws_.col(4) - draws_.col(0)).array() / width - 1);
  const summary change{changes.mean(), central_interval(changes, 0.95)};
  const rounding digits(std::clamp(change.band.width(), 0.1, 1.0));
  if (change.band.contains(0)) {
    return fmt::format("{}, a range of no clearly different width ({}% to {}%).", text,
                       digits.with_sign(change.band.lower), digits.with_sign(change.band.upper));
  }
  const auto [least, most] =
      std::minmax({std::abs(change.band.lower), std::abs(change.band.upper)});
  return fmt::format("{}, a range {}% {} (95% interval {}% to {}%).", text,
                     digits(std::abs(change.mean)), change.mean > 0 ? "wider" : "narrower",
                     digits(least), digits(most));
}

std::string map_finding::describe(const std::vector<stretch>& runs) const {
  const rounding digits(2 * (mass_->grid()[1] - mass_->grid()[0]));
  std::vector<std::string> ranges;
  ranges.reserve(runs.size());
  for (const stretch& run : runs) ranges.push_back("from " + digits.range(run.ends));
  const double share = total_mass(runs);
  const std::string text =
      runs.size() <= 3
          ? joined(ranges, "and")
          : fmt::format("in {} separate ranges from {}", runs.size(),
                        digits.range({runs.front().ends.lower, runs.back().ends.upper}));
  return fmt::format("{} ({} of the covariates' mass)", text,
                     share > 1e-12 ? percent(share) : "none");
}

std::string map_finding::shift(const map_bands<double>& bands) const {
  const auto [up, down] = shifted(bands);
  std::string text = about_->units == common_units::yes ? "The" : "With the same proviso, the";
  text += " simultaneous 95% band shows ";
  if (up.empty() && down.empty()) return text + "no shift anywhere that there are data.";
  if (!up.empty()) text += "an upward shift " + describe(up) + (down.empty() ? "." : ", and ");
  if (!down.empty()) text += "a downward shift " + describe(down) + ".";
  return text;
}

std::string map_finding::gaps() const {
  if (mass_->sparse().empty()) return "";
  return fmt::format(
      "There are few or no data {}. Read the map there with caution: it may owe more to the prior "
      "and to smoothness than to evidence.",
      describe(mass_->sparse()));
}

page_table map_finding::table() const {
  page_table table{.header = {"Percentile", about_->covariate, about_->response, "95% interval"}};
  if (about_->comparable()) table.header.emplace_back("Shift");
  for (index_t k = 0; k < x_.size(); ++k) {
    const summary& at = at_.at(k);
    table.rows.push_back({fmt::format("{:.0f}th", 100 * levels.at(k)), covariate_digits_(x_[k]),
                          response_digits_(at.mean), response_digits_.range(at.band)});
    if (about_->comparable())
      table.rows.back().push_back(response_digits_.with_sign(at.mean - x_[k]));
  }
  return table;
}

}  // namespace monge::program
