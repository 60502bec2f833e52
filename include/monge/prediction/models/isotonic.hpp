// The estimator of Ghodrati and Panaretos (2022): the non-decreasing map T, otherwise free, that
// minimises the sum of W_2^2(T # covariate, response).
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/isotonic.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/models/map.hpp>
#include <monge/prediction/sampled_set.hpp>

#include <algorithm>
#include <vector>

namespace monge::detail {

/// The coupled points (Q_covariate(p), Q_response(p)) are totalled in 128 bins of the covariate.
/// A table of totals has a row for each bin, and those of several units add up.
template <class Real>
class binned_pairs {
 public:
  /// Half of the cuts are evenly spaced, and half are at order statistics of the covariates, so
  /// that both thin tails and crowded stretches are resolved.
  explicit binned_pairs(const sampled_set<Real>& data) : data_(&data.all()), cuts_(2 * half - 1) {
    const interval<Real> range = data.all().grid_domain();
    cuts_.head(half) = pooled_cuts(data.sample(), half);
    // Rounded data sit at round fractions of their range, so the cuts must not.
    for (index_t k = 1; k < half; ++k)
      cuts_[half - 1 + k] = range.from_unit((Real(k) + Real(1e-6)) / half);
    sort_values(as_span(cuts_));
  }

  [[nodiscard]] matrix<Real> totals(const std::vector<index_t>& group) const {
    const vector<Real>& weights = level_grid<Real>::get().weights;
    matrix<Real> sums = matrix<Real>::Zero(2 * half, columns);
    for (const index_t i : group) {
      const vector<Real> x = data_->main_of(i);
      const vector<Real> y = data_->response_of(i);
      for (index_t j = 0, bin = 0; j < weights.size(); ++j) {
        while (bin < cuts_.size() && x[j] > cuts_[bin]) ++bin;
        const Real weight = data_->weights()[i] * weights[j];
        sums(bin, points) += 1;
        sums(bin, mass) += weight;
        sums(bin, sum_x) += weight * x[j];
        sums(bin, sum_y) += weight * y[j];
      }
    }
    sums.col(squared_mass) = sums.col(mass).cwiseAbs2();
    return sums;
  }

  /// The isotonic regression of the bins' mean responses, placed at their mean covariates. A knot's
  /// leverage is 1 over the effective number of groups behind it.
  [[nodiscard]] map_model<Real> fit(const matrix<Real>& sums) const {
    const vector<Real> knots = sums.col(sum_x).cwiseQuotient(sums.col(mass));
    const vector<Real> values = sums.col(sum_y).cwiseQuotient(sums.col(mass));
    const vector<Real> masses = sums.col(mass);
    const vector<Real> leverage =
        (sums.col(squared_mass).array() / masses.array().square()).max(0).min(1);
    std::vector<index_t> bins;
    for (index_t bin = 0; bin < sums.rows(); ++bin) {
      const bool is_filled = sums(bin, points) > 0 && masses[bin] > 0;
      if (is_filled && (bins.empty() || knots[bin] > knots[bins.back()])) bins.push_back(bin);
    }
    if (bins.empty()) reject("fit_model", "weights leave all but one group without any influence");
    return {.mean = broken_line_map<Real>(knots(bins),
                                          isotonic_regression<Real>(values(bins), masses(bins))),
            .knots = knots(bins),
            .knot_leverage = leverage(bins)};
  }

 private:
  static constexpr index_t half = 64;
  enum : index_t { points, mass, sum_x, sum_y, squared_mass, columns };

  const training_set<Real>* data_;
  vector<Real> cuts_;
};

/// A group is left out by subtracting its totals, so all the held-out fits together cost as much as
/// a few passes over the data. With a single group there are none.
template <RealNumber Real>
[[nodiscard]] cross_fitted<map_model<Real>, Real> fit_isotonic(const sampled_set<Real>& data) {
  const binned_pairs<Real> bins(data);
  const auto& groups = data.all().groups();
  const matrix<Real> total = sum_by_chunks<Real>(identity_order(std::ssize(groups)), data.threads(),
                                                 [&](const std::vector<index_t>& some) {
                                                   matrix<Real> sum = bins.totals({});
                                                   for (const index_t g : some)
                                                     sum += bins.totals(groups[g]);
                                                   return sum;
                                                 });
  if (groups.size() < 2) return {bins.fit(total), {}};

  const training_set<Real>& sample = data.sample();
  held_out_fit<Real> held_out{sample.after(), vector<Real>(sample.size())};
  parallel_for(std::ssize(sample.groups()), data.threads(), [&](index_t g, int /*worker*/) {
    const std::vector<index_t>& part = sample.groups()[g];
    const map_model<Real> rest = bins.fit(total - bins.totals(data.whole_group(part[0])));
    for (const index_t i : part) {
      const curve_estimate<Real> estimate = rest.at(sample.covariate_of(i));
      held_out.quantiles.row(i) = estimate.quantiles;
      held_out.leverage[i] = estimate.leverage;
    }
  });
  return {bins.fit(total), std::move(held_out)};
}

}  // namespace monge::detail
