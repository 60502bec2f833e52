// The change D(p): the mean over units of Q_after(p) - Q_before(p).
#pragma once

#include <monge/core/bands.hpp>
#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/inference/multiplier_bands.hpp>
#include <monge/inference/sign_flips.hpp>
#include <monge/inference/thinning.hpp>
#include <monge/inference/units.hpp>
#include <monge/measure/concepts.hpp>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <vector>

namespace monge {

struct change_options {
  std::vector<double> levels{};  ///< Default: every per cent from 1 to 99 that is known.
  /// Beyond these levels some law is censored, as by an open bin, and nothing there is used.
  interval<double> known_levels{};
  std::vector<double> weights{};  ///< One a pair.
  std::vector<index_t> groups{};  ///< One label a pair, shared by pairs that are dependent.
  /// For laws whose masses are counts, the total of each, or 0 where it is not known. A sample of
  /// single values tells its own size.
  std::vector<index_t> before_counts{};
  std::vector<index_t> after_counts{};
  double level = 0.95;       ///< Of the bands.
  index_t resamples = 2048;  ///< No p-value is below the inverse of this.
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 for one per processor.
  progress_callback progress{};
};

/// The change in one number that sums up a law.
template <RealNumber Real = double>
struct summary_change {
  Real before = 0;  ///< Its mean over the units.
  Real change = 0;
  interval<Real> band{};
  double p_value = 1;
};

/// Every p-value is adjusted for all the others. If all that have p <= a are reported as changes,
/// the chance that any of them is false is a.
template <RealNumber Real = double>
struct change_estimate {
  vector<Real> levels{};
  vector<Real> before{};      ///< The mean of the covariates' quantiles.
  curve_bands<Real> bands{};  ///< Of D.
  vector<double> p_values{};  ///< Of D(p) = 0, at each level.
  /// The mean of a law over the known levels, so that its change is the mean of D there.
  summary_change<Real> mean{};
  /// The mean distance of a law from its median, also over the known levels.
  summary_change<Real> spread{};
  double shape_p_value = 1;   ///< Of a D that is the same at all levels: a mere shift.
  double p_value = 1;         ///< Of no change at all. It is the least of the others.
  index_t groups = 0;         ///< Independent ones. No p-value is below 2^(1 - groups).
  index_t thinned_pairs = 0;  ///< Those of samples of two sizes, compared at the smaller.
  solver_status status = solver_status::unchecked;
};

/// The per cents from 1 to 99 whose quantiles lie in the known part of a law. There may be none.
[[nodiscard]] inline std::vector<double> known_percents(const interval<double>& known = {}) {
  std::vector<double> levels;
  for (int k = 1; k < 100; ++k) {
    if (k / 100.0 > known.lower && k / 100.0 <= known.upper) levels.push_back(k / 100.0);
  }
  return levels;
}

namespace detail {

/// The size at which two laws are compared, or 0 to take both whole. The bias of m draws is like a
/// shift of 1 / (2 m) in level, which past `most_counted` is under 1% of the step between per
/// cents. Thinning a table costs time for every draw, so larger ones are left alone.
[[nodiscard]] inline index_t common_size(index_t first, index_t second, bool counted) {
  constexpr index_t most_counted = 5000;
  const index_t size = std::min(first, second);
  return first == second || (counted && size > most_counted) ? 0 : size;
}

/// The mean of Q - `origin` over a range of levels: exact for a law of straight pieces, and
/// otherwise by the midpoint rule.
template <class Real, Measure M>
[[nodiscard]] Real mean_quantile(const M& m, const interval<Real>& range, const Real& origin) {
  Real sum = 0;
  if constexpr (PiecewiseLinearMeasure<M>) {
    for (index_t i = locate(m, range.lower).piece; i < m.size(); ++i) {
      const interval<Real> piece{Real(start_level(m, i)), Real(m.level(i))};
      if (piece.lower >= range.upper) break;
      const interval<Real> part{std::max(piece.lower, range.lower),
                                std::min(piece.upper, range.upper)};
      if (!(part.width() > 0)) continue;
      const interval<Real> values{Real(m.lower(i)) - origin, Real(m.upper(i)) - origin};
      sum += part.width() * values.from_unit(piece.to_unit(part.from_unit(Real(0.5))));
    }
    return sum / range.width();
  } else {
    constexpr int points = 256;
    for (int k = 0; k < points; ++k) {
      sum += Real(quantile(m, scalar_t<M>(range.from_unit(Real(k + 0.5) / points)))) - origin;
    }
    return sum / points;
  }
}

/// What is compared of each law: its quantiles at `levels`, its mean, its spread, and its quantiles
/// less its mean. The last two let a change of shape be seen where units also shift at random.
template <class Real, Measure M>
[[nodiscard]] vector<Real> law_profile(const M& m, const vector<Real>& levels,
                                       const interval<Real>& known) {
  const Real middle = known.from_unit(Real(0.5));
  const Real median(quantile(m, scalar_t<M>(middle)));
  const Real below = mean_quantile(m, {known.lower, middle}, median);
  const Real above = mean_quantile(m, {middle, known.upper}, median);
  const Real mean = median + (above + below) / 2;
  const vector<Real> curve = quantiles(m, levels).template cast<Real>();
  vector<Real> profile(2 * levels.size() + 2);
  profile << curve, mean, (above - below) / 2, curve.array() - mean;
  return profile;
}

/// The weighted mean of the units' values, from the sum of share times value in each group (the
/// rows) and the groups' shares w. The pulls are the jackknife's. With unequal shares the variance
/// rests on few groups, so its degrees of freedom are Satterthwaite's, (sum a)^2 / sum a^2 - 1 for
/// the parts a = w^2 / (1 - w) that groups of equal noise have in it.
template <class Real>
[[nodiscard]] linear_estimate<Real> weighted_mean(const matrix<Real>& sums,
                                                  const vector<Real>& shares) {
  using std::sqrt;
  const Real groups(sums.rows());
  const vector<Real> mean = sums.colwise().sum();
  const vector<Real> rest = (1 - shares.array()).max(epsilon<Real>());
  const vector<Real> parts = shares.array().square() / rest.array();
  const matrix<Real> residuals = sums - product(shares, mean.transpose());
  return {mean, Real(sqrt((groups - 1) / groups)) * rest.cwiseInverse().asDiagonal() * residuals,
          std::max<Real>(1, square(parts.sum()) / parts.squaredNorm() - 1)};
}

}  // namespace detail

/// The change from `before[i]` to `after[i]`, which must be in the same units, with bands and a
/// test of no change. The test is exact if, without change, the two sides of a group could as well
/// have come in the other order. Unlike the map of `fit`, D does not regress to the mean.
///
/// The quantiles of a sample are biased by an amount that depends on its size. So where the two
/// samples of a pair differ in size, the larger is thinned at random to the size of the smaller.
template <MeasureRange Before, MeasureRange After,
          class Real = accumulator_t<scalar_t<measure_t<Before>>>>
[[nodiscard]] change_estimate<Real> estimate_change(const Before& before, const After& after,
                                                    const change_options& options = {}) {
  constexpr std::string_view name = "estimate_change";
  detail::check_size(name, "after", std::size(after), std::size(before));
  detail::check_fraction(name, "level", options.level);
  detail::check_between(name, "resamples", options.resamples, 100, 100'000);
  detail::check_known_levels(name, options.known_levels);
  const interval<Real> known = options.known_levels.cast<Real>();
  const vector<Real> levels = detail::to_vector<Real>(
      options.levels.empty() ? known_percents(options.known_levels) : options.levels);
  if (levels.size() == 0) detail::reject(name, "known_levels holds no whole per cent; give levels");
  for (const Real& p : levels) detail::check_between(name, "levels", p, known.lower, known.upper);
  for (const std::vector<index_t>* counts : {&options.before_counts, &options.after_counts}) {
    const std::string_view side =
        counts == &options.before_counts ? "before_counts" : "after_counts";
    if (!counts->empty()) detail::check_size(name, side, counts->size(), std::size(before));
    for (const index_t total : *counts) detail::check_non_negative(name, side, total);
  }
  const detail::grouped_units units(name, static_cast<index_t>(std::size(before)), options.weights,
                                    options.groups);

  // Each group's sums of share times profile: of the covariates, and of the differences.
  const index_t count = levels.size();
  const index_t groups = std::ssize(units.members);
  matrix<Real> baselines = matrix<Real>::Zero(2 * count + 2, groups);
  matrix<Real> differences = baselines;
  vector<Real> shares = vector<Real>::Zero(groups);
  const Real rounding = 16 * std::max(Real(detail::epsilon<scalar_t<measure_t<Before>>>()),
                                      Real(detail::epsilon<scalar_t<measure_t<After>>>()));
  std::atomic<index_t> thinned_pairs = 0;
  detail::progress_meter meter(options.progress, "change", units.units);
  parallel_for(groups, options.threads, [&](index_t g, int /*worker*/) {
    for (const index_t i : units.members[g]) {
      if (!meter.advance()) return;
      const auto& first = before[i];
      const auto& second = after[i];
      const index_t first_count = options.before_counts.empty() ? 0 : options.before_counts[i];
      const index_t second_count = options.after_counts.empty() ? 0 : options.after_counts[i];
      const index_t size =
          detail::common_size(first_count > 0 ? first_count : detail::sample_size(first),
                              second_count > 0 ? second_count : detail::sample_size(second),
                              first_count > 0 || second_count > 0);
      thinned_pairs += size > 0 ? 1 : 0;
      random_engine rng(options.seed, static_cast<std::uint64_t>(i) + 1);
      const auto profile = [&](const auto& law, index_t total) {
        if (size == 0 || size == total) return detail::law_profile(law, levels, known);
        return detail::law_profile(total > 0 ? detail::thinned_table(rng, law, total, size)
                                             : detail::thinned(rng, law, size),
                                   levels, known);
      };
      const vector<Real> x = profile(first, first_count);
      const vector<Real> y = profile(second, second_count);
      if (!(y - x).allFinite()) detail::reject(name, "pair ", i, " has an infinite quantile");
      // Rounding that is alike in all units would be a significant change.
      const Real noise = rounding * std::max(x.cwiseAbs().maxCoeff(), y.cwiseAbs().maxCoeff());
      const Real share(units.shares[i]);
      baselines.col(g) += share * x;
      differences.col(g) += share * ((y - x).array().abs() > noise).select(y - x, Real(0));
      shares[g] += share;
    }
  });
  if (meter.cancelled()) return {.status = solver_status::cancelled};

  random_engine rng(options.seed);
  const matrix<Real> scores = differences.transpose();
  const vector<double> p =
      detail::sign_flip_p_values(rng, scores, {count, 1, 1, count}, options.resamples);
  const curve_bands<Real> all =
      detail::multiplier_bands(rng, detail::weighted_mean<Real>(scores.leftCols(count + 2), shares),
                               count, options.level, options.resamples);
  const vector<Real> baseline = baselines.rowwise().sum();
  const auto summary = [&](index_t j) -> summary_change<Real> {
    return {baseline[j], all.mean[j], {all.lower[j], all.upper[j]}, p[j]};
  };
  return {.levels = levels,
          .before = baseline.head(count),
          .bands = {all.mean.head(count), all.lower.head(count), all.upper.head(count),
                    all.simultaneous_lower.head(count), all.simultaneous_upper.head(count)},
          .p_values = p.head(count),
          .mean = summary(count),
          .spread = summary(count + 1),
          .shape_p_value = p.tail(count).minCoeff(),
          .p_value = p.minCoeff(),
          .groups = units.groups,
          .thinned_pairs = thinned_pairs,
          .status = solver_status::converged};
}

}  // namespace monge
