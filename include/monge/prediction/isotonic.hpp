// The estimator of Ghodrati and Panaretos (2022): the non-decreasing map T, otherwise free, that
// minimises the sum of W_2^2(T # covariate, response).
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/grid.hpp>
#include <monge/prediction/monotone.hpp>
#include <monge/prediction/training_set.hpp>

#include <algorithm>
#include <vector>

namespace monge {

template <RealNumber Real = double>
struct isotonic_model {
  using value_type = Real;

  piecewise_map<Real> map;
  vector<Real> knot_leverage;  ///< 1 over the effective number of groups behind each knot.

  [[nodiscard]] vector<Real> transport(const vector<Real>& x) const { return map(x); }
  [[nodiscard]] vector<Real> quantiles(const covariate<Real>& x) const { return map(x.quantiles); }
  [[nodiscard]] Real leverage(const covariate<Real>& x) const { return leverage_at(x.features); }

  /// The mean leverage over the covariate, whose block means are the first of `features`.
  [[nodiscard]] Real leverage_at(const vector<Real>& features) const {
    return broken_line<Real>(map.knots(), knot_leverage, features.head(level_grid<Real>::blocks))
        .dot(level_grid<Real>::get().block_weights);
  }
};

namespace detail {

/// Increasing cuts of the covariates' range: evenly spaced, and at order statistics of their block
/// means, so that both thin tails and crowded stretches are resolved.
template <class Real>
[[nodiscard]] std::vector<Real> isotonic_cuts(const training_set<Real>& data) {
  constexpr index_t count = 64;
  const vector<Real> crowded = data.pooled_cuts(count);
  const interval<Real> range{data.before().minCoeff(), data.before().maxCoeff()};
  std::vector<Real> cuts(crowded.begin(), crowded.end());
  // Rounded data sit at round fractions of their range, so the cuts must not.
  for (index_t k = 1; k < count; ++k)
    cuts.push_back(range.from_unit((Real(k) + Real(1e-6)) / count));
  sort_values(as_span(cuts));
  return cuts;
}

/// The coupled points (Q_covariate(p), Q_response(p)) of some units, totalled between cuts.
template <class Real>
class binned_pairs {
 public:
  binned_pairs(const training_set<Real>& data, const std::vector<Real>& cuts,
               const std::vector<index_t>& group)
      : sums_(sums::Zero(columns, static_cast<index_t>(cuts.size()) + 1)) {
    const vector<Real>& weights = level_grid<Real>::get().weights;
    for (const index_t i : group) {
      index_t bin = 0;
      for (index_t j = 0; j < weights.size(); ++j) {
        const Real& x = data.before()(j, i);
        while (bin + 1 < sums_.cols() && x > cuts[bin]) ++bin;
        const Real weight = data.weights()[i] * weights[j];
        sums_(points, bin) += 1;
        sums_(mass, bin) += weight;
        sums_(sum_x, bin) += weight * x;
        sums_(sum_y, bin) += weight * data.after()(j, i);
      }
    }
    sums_.row(squared_mass) = sums_.row(mass).square();
  }

  void add(const binned_pairs& group) { sums_ += group.sums_; }

  [[nodiscard]] binned_pairs without(binned_pairs group) const {
    group.sums_ = sums_ - group.sums_;
    return group;
  }

  /// The isotonic regression of the bins' mean responses, placed at their mean covariates.
  [[nodiscard]] isotonic_model<Real> fit() const {
    vector<Real> knots(sums_.cols());
    vector<Real> values(sums_.cols());
    vector<Real> masses(sums_.cols());
    vector<Real> leverage(sums_.cols());
    index_t k = 0;
    for (index_t bin = 0; bin < sums_.cols(); ++bin) {
      if (sums_(points, bin) == 0 || !(sums_(mass, bin) > 0)) continue;
      masses[k] = sums_(mass, bin);
      knots[k] = sums_(sum_x, bin) / masses[k];
      values[k] = sums_(sum_y, bin) / masses[k];
      leverage[k] = std::clamp<Real>(sums_(squared_mass, bin) / square(masses[k]), 0, 1);
      if (k == 0 || knots[k] > knots[k - 1]) ++k;
    }
    if (k == 0) reject("fit_isotonic", "weights leave all but one group without any influence");
    return {{knots.head(k), isotonic_regression<Real>(values.head(k), masses.head(k))},
            leverage.head(k)};
  }

 private:
  enum : index_t { points, mass, sum_x, sum_y, squared_mass, columns };
  using sums = Eigen::Array<Real, Eigen::Dynamic, Eigen::Dynamic>;
  sums sums_;
};

}  // namespace detail

/// Fits the map on 128 bins of the covariate's values. A group is left out by subtracting its
/// totals, so all the held-out fits together cost as much as a few passes over the data. With a
/// single group there are none.
template <RealNumber Real>
[[nodiscard]] model_fit<isotonic_model<Real>> fit_isotonic(const training_set<Real>& data) {
  const std::vector<Real> cuts = detail::isotonic_cuts(data);
  detail::binned_pairs<Real> total(data, cuts, {});
  for (const auto& group : data.groups()) total.add({data, cuts, group});
  model_fit<isotonic_model<Real>> result{total.fit(), {}};
  if (data.groups().size() < 2) return result;

  result.held_out = {matrix<Real>(level_grid<Real>::size, data.size()), vector<Real>(data.size())};
  for (const auto& group : data.groups()) {
    const isotonic_model<Real> rest = total.without({data, cuts, group}).fit();
    for (const index_t i : group) {
      result.held_out.quantiles.col(i) = rest.transport(data.before().col(i));
      result.held_out.leverage[i] = rest.leverage_at(data.features().col(i));
    }
  }
  return result;
}

}  // namespace monge
