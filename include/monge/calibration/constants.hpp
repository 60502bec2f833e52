// Every constant of the calibration, with its reason. "The study" is tests/studies/coverage.cpp,
// whose results are in docs/calibration.md.
#pragma once

#include <monge/core/types.hpp>

namespace monge {

/// The fewest independent pairs, or groups of pairs, from which the bands can be calibrated.
inline constexpr index_t min_calibration_groups = 5;

/// The rate times the number of pairs stays below this, so that noise-free data get a finite rate,
/// with bands about 1e-4 of the response domain wide. Rounding in double would show at 1e15.
inline constexpr double max_total_rate = 1e9;

namespace detail::calibration {

/// With fewer effective groups than this, one group has about four fifths of the weight or more.
inline constexpr double fewest_effective_groups = 1.5;

/// Student's law keeps at least these degrees of freedom. At 2 its variance is already infinite.
inline constexpr double least_freedom = 2;

/// The rate makes the posterior's variance this share of the sampling variance, plus the next
/// constant over the number of groups. That adds 1.5% to a band's width, and 13% with five groups.
/// Larger shares widen the bands through the prior's pull; the study set both.
inline constexpr double variance_share = 0.03;
inline constexpr double variance_share_per_group = 1.2;

/// The first of those for a loss that is not quadratic. A wider posterior spans more of the loss's
/// corners, so that the stand-in's proposals are accepted. It adds 10% to a band's width.
inline constexpr double stand_in_variance_share = 0.2;

/// `max_total_rate` rises where the bulk of the map is a sliver of its domain, down to this sliver.
inline constexpr double least_sliver = 0.01;

/// The jackknife's equations take this many steps of descent. They add the powers of a group's
/// leverage h up to h^3, which is within 7% of 1 / (1 - h) at h = 1/2 and stays finite at h = 1.
inline constexpr int jackknife_steps = 4;

/// A local mean residual counts as misfit only by what its square has above this many variances.
/// Noise alone passes that at 1.4% of the places, and each height answers for about a dozen.
inline constexpr double misfit_threshold = 6;

/// A local mean of the residuals is about half of their peak, as at a kink.
inline constexpr double misfit_peak = 2;

/// It is about a fifth where the moments stop at the basis's own degree, as for Bernstein's.
inline constexpr double hidden_misfit_peak = 5;

/// The standard deviation of what the expansion leaves of the bias of finite samples, in units of
/// its last term. Between two atoms the terms fall so slowly that about four such are left, which
/// is two of these deviations. The study confirms it on samples of 20 to 2,000.
inline constexpr double bias_remainder = 2;

/// The noise between units is a difference of two estimates, and is taken to be at least this share
/// of the sampling noise. Set by the study.
inline constexpr double least_between_units = 0.03;

/// The bias counts as removed unless more than this share of the weight has a side of one draw.
inline constexpr double most_single_draws = 0.1;

}  // namespace detail::calibration
}  // namespace monge
