// Whether Markov chains have converged, by the rank-normalised split diagnostics of Vehtari,
// Gelman, Simpson, Carpenter and Buerkner (2021). The values are those that ArviZ gives.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/dense.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/diagnostics/normal_scores.hpp>
#include <monge/diagnostics/split_chains.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

namespace monge {

/// The diagnostics of one scalar quantity. They are NaN where they are undefined: with fewer than
/// four draws a chain, and for a constant quantity (whose Monte Carlo error is zero).
struct chain_diagnostics {
  /// The larger of the split R-hats of the ranks of x and of |x - median|. Near 1 if the chains
  /// agree, and infinite if they are stuck at different values.
  double rhat = std::numeric_limits<double>::quiet_NaN();
  /// Effective sample size of the ranks.
  double ess_bulk = std::numeric_limits<double>::quiet_NaN();
  /// The smaller of the effective sample sizes of the 5% and 95% quantiles.
  double ess_tail = std::numeric_limits<double>::quiet_NaN();
  /// Monte Carlo standard error of the mean.
  double mcse_mean = std::numeric_limits<double>::quiet_NaN();
  /// All draws are equal, up to rounding.
  bool constant = false;
};

struct convergence_criteria {
  double max_rhat = 1.01;
  double min_ess = 400;  ///< For both bulk and tail, over all chains together.
};

/// The worst diagnostics over the quantities that vary. If there are none, nothing shows that the
/// chains move: the figures are NaN and `converged` is false.
struct convergence_report {
  double rhat_max = std::numeric_limits<double>::quiet_NaN();
  double ess_min = std::numeric_limits<double>::quiet_NaN();  ///< Over bulk and tail.
  bool converged = false;
  std::vector<chain_diagnostics> quantities{};
};

namespace detail {

/// The order of the distances from the median, by merging the values below it with those above it.
/// `order` is that of an even number of `values`, which are replaced by those distances.
template <std::floating_point Real>
[[nodiscard]] std::vector<index_t> fold(std::span<const index_t> order, std::span<Real> values) {
  const index_t size = std::ssize(order);
  index_t below = size / 2 - 1;
  index_t above = size / 2;
  const Real median = std::midpoint(values[order[below]], values[order[above]]);
  for (Real& x : values) x = std::abs(x - median);
  std::vector<index_t> folded(order.size());
  for (index_t& next : as_span(folded)) {
    const bool down = above == size || (below >= 0 && values[order[below]] <= values[order[above]]);
    next = order[down ? below : above];
    below -= index_t{down};
    above += index_t{!down};
  }
  return folded;
}

/// Diagnoses one quantity with a single sort, in O(S log S) for S draws. `draws` holds the half
/// chains, and then the middle draws of odd chains, which neither half has. `rounding` is the
/// relative precision that the draws had.
template <std::floating_point Real>
[[nodiscard]] chain_diagnostics examine(std::span<Real> draws, index_t chains, Real rounding,
                                        const normal_scores<Real>& scores) {
  std::vector<index_t> order = sorted_order(draws);
  const auto quantile = [&](double p) {
    return draws[order[index_t(p * double(draws.size() - 1))]];
  };
  const Real magnitude = std::max(std::abs(quantile(0)), std::abs(quantile(1)));
  if (quantile(1) - quantile(0) <= 16 * rounding * magnitude)
    return {.mcse_mean = 0, .constant = true};

  chain_diagnostics result;
  split_chains<Real> halves(2 * chains, std::ssize(draws) / chains / 2);
  const std::span<Real> series = halves.values();
  result.ess_tail = infinity<double>();
  for (const Real cut : {quantile(0.05), quantile(0.95)}) {
    for (std::size_t i = 0; i < series.size(); ++i) series[i] = Real(draws[i] <= cut);
    halves.center();
    result.ess_tail = std::min(result.ess_tail, halves.effective_size());
  }

  std::size_t kept = 0;
  for (const index_t place : as_span(order)) {
    if (place < std::ssize(series)) order[kept++] = place;
  }
  const std::span<const index_t> ranked(order.data(), kept);
  std::copy_n(draws.data(), series.size(), series.data());
  scores.assign(ranked, series);
  halves.center();
  result.rhat = halves.rhat();
  result.ess_bulk = halves.effective_size();

  std::copy_n(draws.data(), series.size(), series.data());
  scores.assign(fold(ranked, series), series);
  halves.center();
  result.rhat = std::fmax(result.rhat, halves.rhat());

  // In units of the largest draw, squares neither overflow nor underflow.
  for (Real& x : draws) x /= magnitude;
  std::copy_n(draws.data(), series.size(), series.data());
  halves.center();
  shift(draws, -sum(draws) / Real(draws.size()));
  const Real variance = dot(draws, draws) / Real(draws.size() - 1);
  result.mcse_mean = magnitude * std::sqrt(variance / halves.effective_size());
  return result;
}

/// The diagnostics of `count` quantities, where `draw(i, c, q)` is draw i of chain c for quantity
/// q. The work is done in double, whatever the type of the draws.
template <class Draw, std::floating_point Real = double>
[[nodiscard]] std::vector<chain_diagnostics> diagnose_all(Draw draw, index_t length, index_t chains,
                                                          index_t count, int threads) {
  using Scalar = decltype(draw(0, 0, 0));
  const Real rounding = std::max(epsilon<Real>(), static_cast<Real>(epsilon<Scalar>()));
  std::vector<chain_diagnostics> results(count);
  if (length < 4) return results;
  const normal_scores<Real> scores(2 * chains * (length / 2));
  const index_t half = length / 2;
  parallel_for(count, threads, [&](index_t q, int /*worker*/) {
    vector<Real> room(chains * length);
    const std::span<Real> draws = as_span(room);
    for (index_t c = 0; c < chains; ++c) {
      for (index_t i = 0; i < half; ++i) {
        draws[2 * c * half + i] = static_cast<Real>(draw(i, c, q));
        draws[(2 * c + 1) * half + i] = static_cast<Real>(draw(length - half + i, c, q));
      }
      if (length % 2 == 1) draws[2 * chains * half + c] = static_cast<Real>(draw(half, c, q));
    }
    results[q] = examine(draws, chains, rounding, scores);
  });
  return results;
}

}  // namespace detail

/// The diagnostics of one quantity. `draws` has a row for each draw and a column for each chain. A
/// single chain is judged by its two halves.
template <class Derived>
[[nodiscard]] chain_diagnostics diagnose(const Eigen::DenseBase<Derived>& draws) {
  if (draws.size() == 0) detail::reject("diagnose", "draws is empty");
  const auto& values = draws.eval();
  detail::check_all_finite("diagnose", "draws", values);
  const auto draw = [&](index_t i, index_t c, index_t /*quantity*/) { return values(i, c); };
  return detail::diagnose_all(draw, values.rows(), values.cols(), 1, 1).front();
}

/// Diagnoses each column of `quantities`, whose rows hold `chains` equally long chains, one after
/// the other. Constant quantities do not count. `threads` = 0 uses every processor.
template <class Derived>
[[nodiscard]] convergence_report assess_convergence(const Eigen::DenseBase<Derived>& quantities,
                                                    index_t chains,
                                                    const convergence_criteria& criteria = {},
                                                    int threads = 0) {
  constexpr std::string_view function = "assess_convergence";
  if (quantities.size() == 0) detail::reject(function, "quantities is empty");
  detail::check_positive(function, "chains", chains);
  detail::check_between(function, "max_rhat", criteria.max_rhat, 1, detail::infinity<double>());
  detail::check_non_negative(function, "min_ess", criteria.min_ess);
  detail::check_non_negative(function, "threads", threads);
  if (quantities.rows() % chains != 0) {
    detail::reject(function, "quantities has ", quantities.rows(), " rows, which ", chains,
                   " chains cannot share equally");
  }
  const auto& values = quantities.eval();
  detail::check_all_finite(function, "quantities", values);
  const index_t length = values.rows() / chains;
  const auto draw = [&](index_t i, index_t c, index_t q) { return values(c * length + i, q); };

  convergence_report report;
  report.quantities = detail::diagnose_all(draw, length, chains, values.cols(), threads);
  for (const chain_diagnostics& quantity : report.quantities) {
    // These pass over NaN.
    report.rhat_max = std::fmax(report.rhat_max, quantity.rhat);
    report.ess_min = std::fmin(report.ess_min, std::fmin(quantity.ess_bulk, quantity.ess_tail));
  }
  report.converged = report.rhat_max <= criteria.max_rhat && report.ess_min >= criteria.min_ess;
  return report;
}

}  // namespace monge
