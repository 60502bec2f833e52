// The effect of numbers and categories on every quantile of a response. This is the linear part of
// global Frechet regression (Petersen and Mueller 2019).
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/inference/change.hpp>
#include <monge/inference/effect_design.hpp>
#include <monge/inference/growing_design.hpp>
#include <monge/inference/joint_test.hpp>
#include <monge/inference/law_profile.hpp>
#include <monge/inference/ties.hpp>
#include <monge/inference/unit_variable.hpp>
#include <monge/measure/concepts.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace monge {

/// The effect of a number, or of one category, at every level.
template <RealNumber Real = double>
struct effect_curve {
  index_t category = 0;  ///< Which is set against the first; 0 for a number.
  /// How the response changes as the number rises by 1, or from the first category to this one,
  /// with all else held. Its `before` is the mean response. Its p-values allow for all the terms.
  change_estimate<Real> change{};
};

/// All the effects of one covariate, and the test that it has none.
template <RealNumber Real = double>
struct term_effect {
  std::vector<effect_curve<Real>> curves{};  ///< One, or one for each category but the first.
  double p_value = 1;                        ///< Of no effect of this term.
  double adjusted_p_value = 1;               ///< The same, allowing for all the terms.
};

/// The result of `estimate_effects`. Its `terms` are in the order in which they were given.
template <RealNumber Real = double>
struct effects_estimate {
  std::vector<term_effect<Real>> terms{};
  double p_value = 1;  ///< Of no effect of any term.
  /// The share of the variance of the responses' quantiles, summed over the levels, that is fitted.
  Real r_squared = 0;
  Real adjusted_r_squared = 0;  ///< Less what so many coefficients would fit by chance.
  Real baseline_r_squared = 0;  ///< By the baseline alone.
  index_t thinned_to = 0;       ///< The size to which larger responses were thinned, or 0.
  solver_status status = solver_status::unchecked;
};

namespace detail {

/// The `law_profile` of each unit, in its row, from at most `size` draws unless that is 0.
template <class Real, class Laws>
[[nodiscard]] matrix<Real> unit_profiles(std::string_view side, const Laws& laws,
                                         const std::vector<index_t>& counts, index_t size,
                                         const grouped_units& units, const vector<Real>& levels,
                                         const change_options& options) {
  matrix<Real> profiles = matrix<Real>::Zero(units.shares.size(), 2 * levels.size() + 2);
  progress_meter meter(options.progress, "quantiles", units.units);
  // Neighbouring units share cache lines, and so a task.
  constexpr index_t run = 16;
  parallel_for(
      (profiles.rows() + run - 1) / run, options.threads, [&](index_t task, int /*worker*/) {
        for (index_t i = task * run; i < std::min(profiles.rows(), (task + 1) * run); ++i) {
          if (units.group_of[i] < 0) continue;
          meter.advance_or_throw();
          random_engine rng(options.seed, static_cast<std::uint64_t>(i) + 1);
          const vector<Real> profile =
              thinned_profile(rng, laws[i], counts.empty() ? 0 : counts[i], size, levels,
                              options.known_levels.cast<Real>());
          if (!profile.allFinite())
            reject("estimate_effects", side, "[", i, "] has an infinite quantile");
          profiles.row(i) = profile;
        }
      });
  return profiles;
}

/// Least squares for each column of the responses' profiles. With `baselines`, a level's model has
/// their mean, their spread and their quantile at that level too.
///
/// Terms that go together can matter jointly while none does with the others held. So the last
/// estimates are the terms' slopes without the others: the coefficients times their covariance.
template <class Real>
class profile_regression {
 public:
  profile_regression(const effect_design<Real>& design, matrix<Real> responses,
                     const matrix<Real>& baselines, const vector<Real>& levels,
                     const Real& rounding, const change_options& options) {
    const index_t count = levels.size();
    const index_t columns = design.columns().cols();
    growing_design<Real> common = design.model();
    growing_design<Real> without_terms(design.units());
    const bool has_baseline = baselines.size() > 0;
    const Real baseline_noise = has_baseline ? rounding * baselines.cwiseAbs().maxCoeff() : Real(0);
    for (index_t j = count; has_baseline && j < count + 2; ++j) {
      common.adjust_for(baselines.col(j), baseline_noise);
      without_terms.adjust_for(baselines.col(j), baseline_noise);
    }
    const Real noise = rounding * responses.cwiseAbs().maxCoeff();
    tied_steps<Real> ties(levels);
    const vector<Real> shares = design.units().shares.template cast<Real>();
    parallel_for(count + 2, options.threads,
                 [&](index_t j, int /*worker*/) { ties.add(j, responses.col(j), shares, noise); });
    const vector<Real> steps = ties.steps();
    const matrix<Real> y = common.centered(std::move(responses));
    const matrix<Real> x = without_terms.residuals(common.centered(design.columns()));
    const matrix<Real> covariance = product(x.transpose(), unit_columns(x));

    const vector<Real> blank(y.cols());
    estimates.assign(
        static_cast<std::size_t>(2 * columns),
        {blank, matrix<Real>(std::ssize(design.units().members), y.cols()), blank, blank});
    matrix<Real> least = matrix<Real>::Zero(y.cols(), 2 * columns);
    // Returns the sum of squared residuals of the first of `places`.
    const auto solve = [&](const growing_design<Real>& model, std::array<index_t, 2> places) {
      matrix<Real> weights(y.rows(), 2 * columns);
      weights << model.solver(), product(model.solver(), covariance);
      const matrix<Real> leave_out = model.leave_out_weights(weights);
      const matrix<Real> residuals = model.residuals(y(Eigen::indexing::all, places));
      for (index_t side = 0; side < 2; ++side) {
        const index_t j = places[side];
        const matrix<Real> pulls = model.pulls(leave_out, residuals.col(side));
        for (index_t k = 0; k < 2 * columns; ++k) {
          linear_estimate<Real>& each = estimates[k];
          each.value[j] = weights.col(k).dot(y.col(j));
          each.pulls.col(j) = pulls.col(k);
          each.freedom[j] =
              side == 0 ? model.freedom(weights.col(k), leave_out.col(k)) : each.freedom[places[0]];
          each.allowance[j] = noise * weights.col(k).stableNorm();
          if (steps[j] > 0) least(j, k) = steps[j] * model.unseen(weights.col(k));
        }
      }
      return residuals.col(0).squaredNorm();
    };

    solve(common, {count, count + 1});
    vector<Real> left(count);
    vector<Real> left_by_baseline(count);
    progress_meter meter(options.progress, "least squares", count);
    parallel_for(count, options.threads, [&](index_t j, int /*worker*/) {
      meter.advance_or_throw();
      growing_design<Real> model = common;
      growing_design<Real> reduced = without_terms;
      if (has_baseline) {
        model.adjust_for(baselines.col(j), baseline_noise);
        reduced.adjust_for(baselines.col(j), baseline_noise);
      }
      left[j] = solve(model, {j, count + 2 + j});
      left_by_baseline[j] = reduced.residuals(y.col(j)).squaredNorm();
    });
    for (index_t k = 0; k < 2 * columns; ++k) estimates[k].raise_errors_to(least.col(k));
    const Real total = y.leftCols(count).squaredNorm();
    if (!(total > Real(count) * square(noise))) return;
    r_squared = std::max<Real>(0, 1 - left.sum() / total);
    if (has_baseline) baseline_r_squared = std::max<Real>(0, 1 - left_by_baseline.sum() / total);
  }

  std::vector<linear_estimate<Real>> estimates;
  Real r_squared = 0;
  Real baseline_r_squared = 0;
};

/// `baselines(units, levels)` gives their profiles, or nothing.
template <class Real, class Responses, class Baselines>
[[nodiscard]] effects_estimate<Real> effects_of(const Responses& responses,
                                                const Baselines& baselines, bool has_baseline,
                                                const std::vector<unit_variable>& terms,
                                                const change_options& options) try {
  constexpr std::string_view name = "estimate_effects";
  const auto size = static_cast<index_t>(std::size(responses));
  if (size == 0) reject(name, "there are no responses");
  const vector<Real> levels = checked_levels<Real>(name, options, std::size(responses));
  const grouped_units units(name, size, options.weights, options.groups);
  const effect_design<Real> design(name, terms, units, has_baseline ? 3 : 0);

  std::vector<index_t> sizes(std::size(responses));
  for (index_t i = 0; i < size; ++i) {
    const index_t total = options.after_counts.empty() ? 0 : options.after_counts[i];
    sizes[i] = total > 0 ? total : sample_size(responses[i]);
  }
  effects_estimate<Real> found{.thinned_to = design.harmless_size(sizes),
                               .status = solver_status::converged};
  matrix<Real> profiles = unit_profiles("after", responses, options.after_counts, found.thinned_to,
                                        units, levels, options);
  const vector<Real> mean = profiles.transpose() * vector<Real>(units.shares.cast<Real>());
  const Real rounding = 16 * Real(epsilon<scalar_t<measure_t<Responses>>>());
  const profile_regression<Real> fitted(design, std::move(profiles), baselines(units, levels),
                                        levels, rounding, options);
  found.r_squared = fitted.r_squared;
  found.baseline_r_squared = fitted.baseline_r_squared;
  found.adjusted_r_squared = 1 - (1 - fitted.r_squared) * Real(units.units - 1) /
                                     Real(units.units - design.coefficients());

  const index_t count = levels.size();
  const index_t columns = design.columns().cols();
  joint_test<Real> test(options.seed, std::ssize(units.members), options.resamples);
  std::vector<curve_bands<Real>> bands;
  progress_meter meter(options.progress, "testing", columns);
  for (index_t k = 0; k < columns; ++k) {
    meter.advance_or_throw();
    bands.push_back(test.add(fitted.estimates[k], profile_families(count), options.level));
  }
  for (index_t k = columns; terms.size() > 1 && k < 2 * columns; ++k) {
    const linear_estimate<Real>& slope = fitted.estimates[k];  // Its mean and spread are enough.
    test.add({slope.value.segment(count, 2), slope.pulls.middleCols(count, 2),
              slope.freedom.segment(count, 2), slope.allowance.segment(count, 2)},
             {1, 1}, options.level);
  }

  index_t k = 0;
  for (const unit_variable& term : terms) {
    term_effect<Real>& effect = found.terms.emplace_back();
    effect.p_value = test.p_value(k, columns_of_term(term));
    for (index_t c = 0; c < columns_of_term(term); ++c, ++k) {
      effect.curves.push_back(
          {term.categories.empty() ? 0 : c + 1,
           profile_change(levels, mean, bands[k], test.p_values(k), units.groups)});
      effect.adjusted_p_value =
          std::min(effect.adjusted_p_value, effect.curves.back().change.p_value);
    }
  }
  found.p_value = test.p_value(0, test.size());
  return found;
} catch (const cancelled_error&) {
  return {.status = solver_status::cancelled};
}

}  // namespace detail

/// Weighted least squares of the responses' quantile at each level on all the `terms`, with bands
/// and tests that allow the noise to be skewed and to differ between units.
///
/// The quantiles of a sample are biased by an amount that depends on its size. So if the sizes
/// clearly depend on the terms, the larger samples are thinned at random until they do not.
///
/// The time is linear in the units and in the levels, with a resampling as in `estimate_change` for
/// each effect. It throws `std::invalid_argument` for the options that `estimate_change` refuses,
/// and names any term that has a missing value, is constant or collinear with others, rests on one
/// unit, or has a category of fewer than `min_category_units`. There must be two more units than
/// coefficients, and at most `max_effect_curves` effects. docs/groups.md has the method.
template <MeasureRange Responses, class Real = accumulator_t<scalar_t<measure_t<Responses>>>>
[[nodiscard]] effects_estimate<Real> estimate_effects(const Responses& responses,
                                                      const std::vector<unit_variable>& terms,
                                                      const change_options& options = {}) {
  if (!options.before_counts.empty()) {
    detail::reject("estimate_effects", "before_counts is given, but there is no baseline");
  }
  return detail::effects_of<Real>(
      responses, [](const auto&... /*unused*/) { return matrix<Real>(); }, false, terms, options);
}

/// The same for `after`, adjusted for the baseline `before` as in an analysis of covariance: for
/// its mean, its spread, and its quantile at the same level. The two may be in different units.
template <MeasureRange Before, MeasureRange After,
          class Real = accumulator_t<scalar_t<measure_t<After>>>>
[[nodiscard]] effects_estimate<Real> estimate_effects(const Before& before, const After& after,
                                                      const std::vector<unit_variable>& terms,
                                                      const change_options& options = {}) {
  detail::check_size("estimate_effects", "after", std::size(after), std::size(before));
  const auto baselines = [&](const detail::grouped_units& units, const vector<Real>& levels) {
    return detail::unit_profiles("before", before, options.before_counts, 0, units, levels,
                                 options);
  };
  return detail::effects_of<Real>(after, baselines, true, terms, options);
}

}  // namespace monge
