// The change D(p): the mean over units of Q_after(p) - Q_before(p).
#pragma once

#include <monge/core/bands.hpp>
#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/inference/law_profile.hpp>
#include <monge/inference/multiplier_bands.hpp>
#include <monge/inference/sign_flips.hpp>
#include <monge/inference/thinning.hpp>
#include <monge/inference/ties.hpp>
#include <monge/inference/units.hpp>
#include <monge/measure/concepts.hpp>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <vector>

namespace monge {

/// The options of `estimate_change`, `compare_changes` and `estimate_effects`.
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

/// The result of `estimate_change`. Every p-value is adjusted for all the others. If all that have
/// p <= a are reported as changes, the chance that any of them is false is at most about a.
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

/// The size at which two laws are compared, or 0 to take both whole.
[[nodiscard]] inline index_t common_size(index_t first, index_t second, bool counted) {
  const index_t size = std::min(first, second);
  return first == second || (counted && size > most_counted) ? 0 : size;
}

/// Checks the options for so many pairs, and returns the levels.
template <class Real>
[[nodiscard]] vector<Real> checked_levels(std::string_view name, const change_options& options,
                                          std::size_t pairs) {
  check_fraction(name, "level", options.level);
  check_between(name, "resamples", options.resamples, 100, 100'000);
  check_known_levels(name, options.known_levels);
  const interval<Real> known = options.known_levels.cast<Real>();
  vector<Real> levels = to_vector<Real>(
      options.levels.empty() ? known_percents(options.known_levels) : options.levels);
  if (levels.size() == 0) reject(name, "known_levels holds no whole per cent; give levels");
  for (const Real& p : levels) check_between(name, "levels", p, known.lower, known.upper);
  for (const std::vector<index_t>* counts : {&options.before_counts, &options.after_counts}) {
    const std::string_view side =
        counts == &options.before_counts ? "before_counts" : "after_counts";
    if (!counts->empty()) check_size(name, side, counts->size(), pairs);
    for (const index_t total : *counts) check_non_negative(name, side, total);
  }
  return levels;
}

/// The weighted mean of the units' values, from the sum of share times value in each group (the
/// rows) and the groups' shares w, of which some may be zero. The pulls are the jackknife's. With
/// unequal shares the variance rests on few groups: those of equal noise have the parts
/// w^2 / (1 - w) in it.
template <class Real>
[[nodiscard]] linear_estimate<Real> weighted_mean(const matrix<Real>& sums,
                                                  const vector<Real>& shares) {
  using std::sqrt;
  const Real groups((shares.array() > 0).count());
  const vector<Real> mean = sums.colwise().sum();
  const vector<Real> rest = (1 - shares.array()).max(epsilon<Real>());
  const vector<Real> parts = shares.array().square() / rest.array();
  const matrix<Real> residuals = sums - product(shares, mean.transpose());
  return {mean, Real(sqrt((groups - 1) / groups)) * rest.cwiseInverse().asDiagonal() * residuals,
          vector<Real>::Constant(mean.size(), satterthwaite_freedom(parts)),
          vector<Real>::Zero(mean.size())};
}

/// A change in the profile of a law: `all` holds its bands, and `p` its p-values.
template <class Real>
[[nodiscard]] change_estimate<Real> profile_change(const vector<Real>& levels,
                                                   const vector<Real>& baseline,
                                                   const curve_bands<Real>& all,
                                                   const vector<double>& p, index_t groups) {
  const index_t count = levels.size();
  const auto summary = [&](index_t j) -> summary_change<Real> {
    return {baseline[j], all.mean[j], {all.lower[j], all.upper[j]}, p[j]};
  };
  return {.levels = levels,
          .before = baseline.head(count),
          .bands = first_points(all, count),
          .p_values = p.head(count),
          .mean = summary(count),
          .spread = summary(count + 1),
          .shape_p_value = p.tail(count).minCoeff(),
          .p_value = p.minCoeff(),
          .groups = groups,
          .status = solver_status::converged};
}

/// Each group's sums of share times profile, in its row.
template <class Real>
struct change_sums {
  matrix<Real> baselines;    ///< Of the covariates.
  matrix<Real> differences;  ///< Of the responses less the covariates.
  vector<Real> shares;
  Real rounding = 0;  ///< Of a group's mean difference.
  index_t thinned_pairs = 0;

  /// Adds the mean differences of the groups that have any units.
  void add_to(tied_steps<Real>& ties) const {
    for (index_t j = 0; j <= differences.cols() / 2; ++j) {
      ties.add(j, differences.col(j).cwiseQuotient(shares), shares, rounding);
    }
  }
};

template <class Real, class Before, class After>
[[nodiscard]] change_sums<Real> sum_changes(std::string_view name, const Before& before,
                                            const After& after, const grouped_units& units,
                                            const vector<Real>& levels,
                                            const change_options& options) {
  const interval<Real> known = options.known_levels.cast<Real>();
  const index_t groups = std::ssize(units.members);
  matrix<Real> baselines = matrix<Real>::Zero(2 * levels.size() + 2, groups);
  matrix<Real> differences = baselines;
  vector<Real> shares = vector<Real>::Zero(groups);
  const Real rounding = 16 * std::max(Real(epsilon<scalar_t<measure_t<Before>>>()),
                                      Real(epsilon<scalar_t<measure_t<After>>>()));
  std::atomic<index_t> thinned_pairs = 0;
  progress_meter meter(options.progress, "change", units.units);
  parallel_for(groups, options.threads, [&](index_t g, int /*worker*/) {
    for (const index_t i : units.members[g]) {
      meter.advance_or_throw();
      const auto& first = before[i];
      const auto& second = after[i];
      const index_t first_count = options.before_counts.empty() ? 0 : options.before_counts[i];
      const index_t second_count = options.after_counts.empty() ? 0 : options.after_counts[i];
      const index_t size = common_size(first_count > 0 ? first_count : sample_size(first),
                                       second_count > 0 ? second_count : sample_size(second),
                                       first_count > 0 || second_count > 0);
      thinned_pairs += size > 0 ? 1 : 0;
      random_engine rng(options.seed, static_cast<std::uint64_t>(i) + 1);
      const vector<Real> x = thinned_profile(rng, first, first_count, size, levels, known);
      const vector<Real> y = thinned_profile(rng, second, second_count, size, levels, known);
      if (!(y - x).allFinite()) reject(name, "pair ", i, " has an infinite quantile");
      // Rounding that is alike in all units would be a significant change.
      const Real noise = rounding * std::max(x.cwiseAbs().maxCoeff(), y.cwiseAbs().maxCoeff());
      const Real share(units.shares[i]);
      baselines.col(g) += share * x;
      differences.col(g) += share * ((y - x).array().abs() > noise).select(y - x, Real(0));
      shares[g] += share;
    }
  });
  const Real size = (baselines.cwiseAbs() + differences.cwiseAbs()).rowwise().sum().maxCoeff();
  return {baselines.transpose(), differences.transpose(), shares,
          std::max<Real>(rounding, 1000 * epsilon<Real>()) * size, thinned_pairs};
}

/// The change of `groups` independent groups, with its bands and its test by signs.
template <class Real>
[[nodiscard]] change_estimate<Real> judge_change(const change_sums<Real>& sums, index_t groups,
                                                 const vector<Real>& levels,
                                                 const change_options& options) {
  std::vector<index_t> present = positive_places(sums.shares);
  const index_t count = levels.size();
  const matrix<Real> scores = sums.differences(present, Eigen::indexing::all);
  random_engine rng(options.seed);
  const vector<double> p =
      sign_flip_p_values(rng, scores, profile_families(count), options.resamples);
  auto mean = weighted_mean<Real>(scores.leftCols(count + 2), sums.shares(present));
  tied_steps<Real> ties(levels);
  sums.add_to(ties);
  mean.raise_errors_to(unseen_share(sums.shares) * ties.steps().head(count + 2));
  const vector<Real> cosines = random_directions<Real>(rng, scores.rows(), options.resamples)
                                   .largest_cosines(mean.pulls.leftCols(count));
  change_estimate<Real> change =
      profile_change<Real>(levels, sums.baselines.colwise().sum(),
                           multiplier_bands(mean, count, cosines, options.level), p, groups);
  change.thinned_pairs = sums.thinned_pairs;
  return change;
}

}  // namespace detail

/// The change from `before[i]` to `after[i]`, which must be in the same units, with bands and a
/// test of no change. The test is exact if, without change, the two sides of a group could as well
/// have come in the other order. Unlike the map of `fit`, D does not regress to the mean.
///
/// The quantiles of a sample are biased by an amount that depends on its size. So where the two
/// samples of a pair differ in size, the larger is thinned at random to the size of the smaller.
///
/// Each law is read once. The resampling then takes time in proportion to `resamples` times the
/// levels times the groups, of which at most 256 count. Throws `std::invalid_argument` if there are
/// no pairs, if the sides or any option for each pair differ in number, if a weight is negative or
/// a quantile infinite, if a level lies outside `known_levels`, or if `resamples` is outside 100 to
/// 100,000. A cancelled call returns only its status. docs/change.md has the method.
template <MeasureRange Before, MeasureRange After,
          class Real = accumulator_t<scalar_t<measure_t<Before>>>>
[[nodiscard]] change_estimate<Real> estimate_change(const Before& before, const After& after,
                                                    const change_options& options = {}) {
  constexpr std::string_view name = "estimate_change";
  detail::check_size(name, "after", std::size(after), std::size(before));
  const vector<Real> levels = detail::checked_levels<Real>(name, options, std::size(before));
  const detail::grouped_units units(name, static_cast<index_t>(std::size(before)), options.weights,
                                    options.groups);
  try {
    return detail::judge_change(detail::sum_changes(name, before, after, units, levels, options),
                                units.groups, levels, options);
  } catch (const cancelled_error&) {
    return {.status = solver_status::cancelled};
  }
}

}  // namespace monge
