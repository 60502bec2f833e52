// The change in each arm of a study, and how the arms' changes differ.
#pragma once

#include <monge/calibration/constants.hpp>
#include <monge/core/check.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/types.hpp>
#include <monge/inference/change.hpp>
#include <monge/inference/joint_test.hpp>
#include <monge/inference/ties.hpp>
#include <monge/inference/unit_variable.hpp>
#include <monge/measure/concepts.hpp>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <vector>

namespace monge {

/// How the change in one category differs from that in an earlier one.
template <RealNumber Real = double>
struct change_difference {
  index_t value = 0;    ///< A category of `by`.
  index_t against = 0;  ///< An earlier one.
  /// D of `value` less D of `against`. Its `before` is the latter. Its p-values allow for all the
  /// other differences too.
  change_estimate<Real> difference{};
};

/// The result of `compare_changes`.
template <RealNumber Real = double>
struct change_comparison {
  /// For each category. Their p-values are multiplied by the number of categories, by Bonferroni's
  /// rule.
  std::vector<change_estimate<Real>> changes{};
  std::vector<change_difference<Real>> differences{};  ///< For each two.
  double p_value = 1;                                  ///< Of the same change in all.
  solver_status status = solver_status::unchecked;
};

/// `estimate_change` for the pairs of each category of `by`, and the differences between them. A
/// unit that is in several, as in a crossover, must have the same label in `options.groups` in all.
///
/// It costs one `estimate_change` for each category, and its resampling again for each two. It
/// throws as that does, and also unless `by` has from 2 to `max_compared_values` categories, each
/// with five independent units or more. docs/groups.md has the method.
template <MeasureRange Before, MeasureRange After,
          class Real = accumulator_t<scalar_t<measure_t<Before>>>>
[[nodiscard]] change_comparison<Real> compare_changes(const Before& before, const After& after,
                                                      const unit_variable& by,
                                                      const change_options& options = {}) {
  using std::hypot;
  constexpr std::string_view name = "compare_changes";
  detail::check_size(name, "after", std::size(after), std::size(before));
  const vector<Real> levels = detail::checked_levels<Real>(name, options, std::size(before));
  const detail::grouped_units units(name, static_cast<index_t>(std::size(before)), options.weights,
                                    options.groups);
  const auto arms = detail::units_by_arm(name, by, units, min_calibration_groups);

  change_comparison<Real> found{.status = solver_status::converged};
  std::vector<detail::linear_estimate<Real>> means;
  std::vector<Real> unseen;
  detail::tied_steps<Real> ties(levels);  // An arm in which all agree has the others' steps.
  try {
    for (const detail::grouped_units& arm : arms) {
      const auto sums = detail::sum_changes(name, before, after, arm, levels, options);
      means.push_back(detail::weighted_mean(sums.differences, sums.shares));
      // Two arms whose changes have no noise must not differ by the rounding of their sums.
      means.back().allowance.setConstant(sums.rounding);
      unseen.push_back(detail::unseen_share(sums.shares));
      sums.add_to(ties);
      auto& change =
          found.changes.emplace_back(detail::judge_change(sums, arm.groups, levels, options));
      const auto allow_for_arms = [&](double& p) { p = std::min(1.0, p * double(arms.size())); };
      for (double& p : change.p_values) allow_for_arms(p);
      for (double* p :
           {&change.mean.p_value, &change.spread.p_value, &change.shape_p_value, &change.p_value}) {
        allow_for_arms(*p);
      }
    }

    detail::joint_test<Real> test(options.seed, std::ssize(units.members), options.resamples);
    const index_t count = std::ssize(arms);
    detail::progress_meter meter(options.progress, "comparing", count * (count - 1) / 2);
    const vector<Real> steps = ties.steps();
    std::vector<curve_bands<Real>> bands;
    for (index_t against = 0; against < count; ++against) {
      for (index_t value = against + 1; value < count; ++value) {
        meter.advance_or_throw();
        found.differences.push_back({value, against});
        auto difference = detail::difference_of(means[value], means[against]);
        difference.raise_errors_to(hypot(unseen[value], unseen[against]) * steps);
        bands.push_back(
            test.add(difference, detail::profile_families(levels.size()), options.level));
      }
    }
    for (index_t k = 0; k < test.size(); ++k) {
      change_difference<Real>& each = found.differences[k];
      each.difference = detail::profile_change(levels, means[each.against].value, bands[k],
                                               test.p_values(k), units.groups);
    }
    found.p_value = test.p_value(0, test.size());
  } catch (const cancelled_error&) {
    return {.status = solver_status::cancelled};
  }
  return found;
}

}  // namespace monge
