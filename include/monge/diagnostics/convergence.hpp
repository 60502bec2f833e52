// Whether Markov chains have converged, by the rank-normalised split diagnostics of Vehtari,
// Gelman, Simpson, Carpenter and Buerkner (2021). The values are those that ArviZ gives.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/math_policy.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/diagnostics/split_chains.hpp>

#include <boost/math/special_functions/erf.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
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

/// What every quantity must meet for the chains to count as converged.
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

/// Blom's scores Phi^-1((r - 3/8) / (S + 1/4)) for the ranks r = 1, 1.5, 2, ..., S. Tied draws
/// share their mean rank, hence the halves.
template <std::floating_point Real>
[[nodiscard]] vector<Real> normal_scores(index_t size) {
  vector<Real> scores(2 * size - 1);
  for (index_t k = 0; k < size; ++k) {
    const Real level = (1 + Real(k) / 2 - Real(0.375)) / (Real(size) + Real(0.25));
    scores[k] = -std::numbers::sqrt2_v<Real> * boost::math::erfc_inv(2 * level, double_precision());
    scores[2 * size - 2 - k] = -scores[k];
  }
  return scores;
}

/// Replaces each draw by the score of its rank. `order` lists them from the least to the greatest.
template <std::floating_point Real>
[[nodiscard]] matrix<Real> rank_normalized(matrix<Real> draws, const std::vector<index_t>& order,
                                           const vector<Real>& scores) {
  for (index_t first = 0; first < draws.size();) {
    index_t last = first;
    while (last + 1 < draws.size() && draws(order[last + 1]) == draws(order[first])) ++last;
    const Real score = scores[first + last];
    for (; first <= last; ++first) draws(order[first]) = score;
  }
  return draws;
}

/// Diagnoses one quantity with a single sort, in O(S log S) for S draws. `draws` holds the half
/// chains, and then the middle draws of odd chains, which neither half has. `rounding` is the
/// relative precision that the draws had.
template <std::floating_point Real>
[[nodiscard]] chain_diagnostics examine(vector<Real> draws, index_t chains, Real rounding,
                                        const vector<Real>& scores) {
  std::vector<index_t> order = sorted_order(as_span(draws));
  const auto quantile = [&](double p) {
    return draws[order[index_t(p * double(draws.size() - 1))]];
  };
  const Real magnitude = std::max(std::abs(quantile(0)), std::abs(quantile(1)));
  if (quantile(1) - quantile(0) <= 16 * rounding * magnitude) {
    return {.mcse_mean = 0, .constant = true};
  }
  using split = split_chains<Real>;
  const matrix<Real> x = matrix<Real>::Map(draws.data(), draws.size() / chains / 2, 2 * chains);
  const auto size_below = [&](Real cut) {
    return split((x.array() <= cut).template cast<Real>()).effective_size();
  };
  const Real ess_tail = std::min(size_below(quantile(0.05)), size_below(quantile(0.95)));

  std::erase_if(order, [&](index_t i) { return i >= x.size(); });
  const split bulk(rank_normalized(x, order, scores));

  // The distances from the median rise outwards on both sides of it, so a merge puts them in order.
  const auto middle = order.begin() + x.size() / 2;
  const matrix<Real> folded = (x.array() - std::midpoint(x(middle[-1]), x(middle[0]))).abs();
  std::vector<index_t> outwards(order.size());
  std::merge(std::reverse_iterator(middle), order.rend(), middle, order.end(), outwards.begin(),
             [&](index_t i, index_t j) { return folded(i) < folded(j); });
  const split tails(rank_normalized(folded, outwards, scores));

  draws /= magnitude;  // In these units, squares neither overflow nor underflow.
  const Real variance = (draws.array() - draws.mean()).square().sum() / Real(draws.size() - 1);
  return {.rhat = std::fmax(bulk.rhat(), tails.rhat()),
          .ess_bulk = bulk.effective_size(),
          .ess_tail = ess_tail,
          .mcse_mean = magnitude * std::sqrt(variance / split(x / magnitude).effective_size())};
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
  const index_t half = length / 2;
  const vector<Real> scores = normal_scores<Real>(2 * chains * half);
  parallel_for(count, threads, [&](index_t q, int /*worker*/) {
    vector<Real> draws(chains * length);
    for (index_t c = 0; c < chains; ++c) {
      for (index_t i = 0; i < half; ++i) {
        draws[2 * c * half + i] = static_cast<Real>(draw(i, c, q));
        draws[(2 * c + 1) * half + i] = static_cast<Real>(draw(length - half + i, c, q));
      }
      if (length % 2 == 1) draws[2 * chains * half + c] = static_cast<Real>(draw(half, c, q));
    }
    results[q] = examine(std::move(draws), chains, rounding, scores);
  });
  return results;
}

}  // namespace detail

/// The diagnostics of one quantity. `draws` has a row for each draw and a column for each chain. A
/// single chain is judged by its two halves. S draws cost O(S log S). Refuses draws that are empty
/// or not finite.
template <class Derived>
[[nodiscard]] chain_diagnostics diagnose(const Eigen::DenseBase<Derived>& draws) {
  if (draws.size() == 0) detail::reject("diagnose", "draws is empty");
  const auto& values = draws.eval();
  detail::check_all_finite("diagnose", "draws", values);
  const auto draw = [&](index_t i, index_t c, index_t /*quantity*/) { return values(i, c); };
  return detail::diagnose_all(draw, values.rows(), values.cols(), 1, 1).front();
}

/// Diagnoses each column of `quantities`, whose rows hold `chains` equally long chains, one after
/// the other. Constant quantities do not count. `threads` = 0 uses every processor. It refuses what
/// `diagnose` does, rows that the chains cannot share equally, a `max_rhat` below 1 and a negative
/// `min_ess`.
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
