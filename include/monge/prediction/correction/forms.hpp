// The forms of quantile mapping. With a and b the quantile functions of the model and of the
// observations in training, a new value x that has rank p among the new values of its season
// becomes
//
//   by value:                b(a^-1(x))
//   by rank, a difference:   b(p) + x - a(p)
//   by rank, a ratio:        b(p) x / a(p)
//
// The last two keep the model's own change: they are the quantile delta mapping of Cannon, Sobie
// and Murdock (2015).
#pragma once

#include <monge/core/broken_line.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/correction/options.hpp>
#include <monge/prediction/grid.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace monge::detail {

/// The quantiles of sorted values, straight between them, with the least at level 0 and the
/// greatest at 1. That is the default of R and NumPy.
template <class Real>
[[nodiscard]] vector<Real> interpolated_quantiles(const vector<Real>& sorted,
                                                  const vector<Real>& levels) {
  return along_line<Real>(vector<Real>::LinSpaced(sorted.size(), 0, 1), sorted, levels);
}

/// Replaces each run of `values` over which `keys` are equal by its mean.
template <class Real>
void average_ties(const vector<Real>& keys, vector<Real>& values, index_t first = 0) {
  for (index_t last = first; first < keys.size(); first = last) {
    while (last < keys.size() && keys[last] == keys[first]) ++last;
    if (last == first + 1) continue;
    auto run = values.segment(first, last - first);
    run.setConstant(std::clamp<Real>(run.mean(), run.minCoeff(), run.maxCoeff()));
  }
}

/// What the values of a series can be, as far as the training data tell.
template <class Real>
struct value_rules {
  bool dry_days = false;      ///< Whether the observations have a point mass at 0, and none below.
  bool non_negative = false;  ///< Whether neither series goes below 0.
  Real trace = 0;             ///< An amount of the model that is too little to divide by.
  Real scale = 1;             ///< The observations' units for one of the model's.
  bool chord_tails = false;   ///< Whether a difference by value goes on along its chord.
  interval<Real> range{-infinity<Real>(), infinity<Real>()};

  /// How many of the model's values are dry days, which only chance can put in order.
  [[nodiscard]] index_t count_dry(const vector<Real>& x) const {
    return dry_days && non_negative ? (x.array() <= 0).count() : 0;
  }

  /// Models give tiny negative amounts of rain, which are dry days.
  [[nodiscard]] vector<Real> cleaned(const vector<Real>& x) const {
    return dry_days && non_negative ? vector<Real>(x.cwiseMax(Real(0))) : x;
  }

  /// The corrections `y` of `x`, within what can be observed.
  [[nodiscard]] vector<Real> limited(const vector<Real>& x, vector<Real> y) const {
    for (index_t i = 0; i < y.size(); ++i) {
      const bool has_floor = dry_days || (non_negative && x[i] >= 0);
      y[i] = std::clamp<Real>(has_floor && !(y[i] > 0) ? Real(0) : y[i], range.lower, range.upper);
    }
    return y;
  }
};

/// The new values of each season, in increasing order. A season may have none.
template <class Real>
using season_samples = std::vector<vector<Real>>;

/// The quantiles of a series: a column for each season, and a last one for all of them together.
template <class Real>
using season_quantiles = matrix<Real>;

/// The weight of season t (the row) in the average for season s (the column), among the seasons
/// that are `present`. They lie on a circle, and weights fall off linearly to 0 at a sixth of it,
/// or at two seasons if that is more. So a month counts for a half, and each of its neighbours a
/// quarter.
template <class Real>
[[nodiscard]] matrix<Real> neighbor_weights(const std::vector<bool>& present) {
  const index_t count = std::ssize(present);
  const double reach = std::max(2.0, double(count) / 6);
  matrix<Real> weights(count, count);
  for (index_t s = 0; s < count; ++s) {
    for (index_t t = 0; t < count; ++t) {
      const index_t apart = std::min(std::abs(s - t), count - std::abs(s - t));
      weights(t, s) = Real(present[t] || s == t ? std::max(0.0, 1 - double(apart) / reach) : 0);
    }
    weights.col(s) /= weights.col(s).sum();
  }
  return weights;
}

/// All the forms, trained on `a` and `b`, for one new series. It must not outlive its arguments.
template <class Real>
class quantile_mapping {
 public:
  /// Only the seasons that are `ranked` lend their change to their neighbours.
  quantile_mapping(const season_quantiles<Real>& a, const season_quantiles<Real>& b,
                   const value_rules<Real>& rules, const season_samples<Real>& x,
                   const std::vector<bool>& ranked)
      : a_(&a), b_(&b), rules_(&rules), x_(&x), levels_(midpoint_levels<Real>(a.rows())) {
    const index_t seasons = std::ssize(x);
    matrix<Real> now = matrix<Real>::Zero(a.rows(), seasons);
    for (index_t s = 0; s < seasons; ++s) {
      // Tied values share their mean rank, but dry days are ranked in the order given.
      vector<Real>& p = ranks_.emplace_back(vector<Real>::LinSpaced(x[s].size(), 0, 1));
      if (p.size() == 1) p[0] = Real(0.5);
      average_ties(x[s], p, rules.count_dry(x[s]));
      if (p.size() > 0) now.col(s) = interpolated_quantiles(x[s], levels_);
    }
    const matrix<Real> all = neighbor_weights<Real>(std::vector<bool>(x.size(), true));
    const matrix<Real> some = neighbor_weights<Real>(ranked);
    smooth_a_ = product(a.leftCols(seasons), all);
    smooth_b_ = product(b.leftCols(seasons), all);
    change_from_ = product(a.leftCols(seasons), some);
    change_shift_ = product(now, some) - now;
  }

  /// The values of season `s`, corrected.
  [[nodiscard]] vector<Real> operator()(const correction_form& form, index_t s) const {
    const index_t column = form.seasons == season_use::pooled ? a_->cols() - 1 : s;
    const bool smooths_bias =
        form.seasons == season_use::smooth_bias || form.seasons == season_use::smooth_throughout;
    const vector<Real> a = (smooths_bias ? smooth_a_ : *a_).col(column);
    const vector<Real> b = (smooths_bias ? smooth_b_ : *b_).col(column);
    const vector<Real>& x = (*x_)[s];
    if (form.by == mapping_kind::value) return rules_->limited(x, by_value(form, a, b, x));

    const auto at_ranks = [&](const vector<Real>& q) { return along_line(levels_, q, ranks_[s]); };
    if (form.seasons == season_use::own || form.seasons == season_use::smooth_bias) {
      return rules_->limited(x, with_change(form, at_ranks(b), at_ranks(a), x));
    }
    return rules_->limited(x, with_change(form, at_ranks(b), at_ranks(change_from_.col(s)),
                                          x + at_ranks(change_shift_.col(s))));
  }

 private:
  /// b(a^-1(x)). Where a is flat, a^-1 is all of that stretch, and b is averaged over it. But dry
  /// days are spread over it, so that a model with too many of them loses some.
  [[nodiscard]] vector<Real> by_value(const correction_form& form, const vector<Real>& a,
                                      const vector<Real>& b, const vector<Real>& x) const {
    const index_t last = a.size() - 1;
    const index_t dry_levels = rules_->count_dry(a);
    vector<Real> heights = b;
    average_ties(a, heights, dry_levels);
    std::vector<index_t> knots;
    for (index_t k = 0; k <= last; ++k) {
      if (k == last || a[k] < a[k + 1]) knots.push_back(k);
    }
    vector<Real> y = along_line<Real>(a(knots), heights(knots), x);

    Real below = rules_->scale;
    const index_t inner = a.size() / 20;  // The chord joins the quantiles at 5% and 95%.
    if (rules_->chord_tails && a[last - inner] > a[inner] && b[last - inner] > b[inner])
      below = (b[last - inner] - b[inner]) / (a[last - inner] - a[inner]);
    Real above = below;
    if (form.adjustment == adjustment_kind::ratio) {
      if (a[0] > 0) below = b[0] / a[0];
      if (a[last] > rules_->trace) above = b[last] / a[last];
    }
    y.array() += below * (x.array() - a[0]).min(0) + above * (x.array() - a[last]).max(0);

    if (const index_t dry = rules_->count_dry(x); dry > 0 && dry_levels > 0) {
      const vector<Real> p = midpoint_levels<Real>(dry) * Real(dry_levels) / Real(a.size());
      y.head(dry) = along_line(levels_, b, p);
    }
    return y;
  }

  /// b, changed as the model changed from a to x. A ratio to less than a trace is taken after both
  /// amounts were raised by what it lacks. As in Cannon et al., one to less than ten traces is at
  /// most 2.
  [[nodiscard]] vector<Real> with_change(const correction_form& form, const vector<Real>& b,
                                         const vector<Real>& a, const vector<Real>& x) const {
    if (form.adjustment == adjustment_kind::difference) {
      const vector<Real> y = b + rules_->scale * (x - a);
      return rules_->dry_days ? vector<Real>((b.array() > 0).select(y, Real(0))) : y;
    }
    const vector<Real> lack = (rules_->trace - a.array()).max(0);
    const vector<Real> ratio = (x + lack).cwiseQuotient(a + lack);
    return b.array() *
           (a.array() < 10 * rules_->trace).select(ratio.cwiseMin(Real(2)), ratio).array();
  }

  const season_quantiles<Real>* a_;
  const season_quantiles<Real>* b_;
  const value_rules<Real>* rules_;
  const season_samples<Real>* x_;
  vector<Real> levels_;
  std::vector<vector<Real>> ranks_;
  matrix<Real> smooth_a_;
  matrix<Real> smooth_b_;
  matrix<Real> change_from_;   ///< a, averaged over the neighbours that are ranked.
  matrix<Real> change_shift_;  ///< The new quantiles so averaged, less the season's own.
};

}  // namespace monge::detail
