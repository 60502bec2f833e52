// Functional optimal transport in coordinates: the operator between two samples of coefficients in
// orthonormal bases, where the Hilbert-Schmidt norm is the Frobenius norm. Zhu, Guha, Do, Xu,
// Nguyen and Zhao (2021), "Functional optimal transport: map estimation and domain adaptation for
// functional data".
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/points.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/functional/alternation.hpp>
#include <monge/transport/exact.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace monge {

/// The options of `fit_functional_transport` and `fit_transport_operator`.
struct functional_options {
  /// The weight eta of |T|^2, in the squared L^2 units of the source. Default: cross-validated.
  std::optional<double> penalty{};
  /// Whether the map has an unpenalised constant term. By default it has, except that this is
  /// cross-validated if a sample has fewer than 16 curves.
  std::optional<bool> offset{};
  /// The weight of KL(coupling | independent coupling), in the squared L^2 units of the target.
  /// Zero gives the exact coupling.
  double regularization = 0;
  index_t starts = 16;           ///< The identity, its negative, and random operators.
  index_t folds = 6;             ///< Of the cross-validation.
  index_t max_iterations = 500;  ///< Alternations from one start at one penalty.
  double tolerance = 1e-8;       ///< The relative fall of the objective at which they stop.
  std::uint64_t seed = 0;
  int threads = 0;  ///< Zero asks for one per processor.
  progress_callback progress{};
};

/// How well one choice of settings did on curves that it was not fitted to.
template <RealNumber Real>
struct operator_candidate {
  Real penalty = 0;
  bool offset = false;
  Real score = 0;  ///< W2^2 from the out-of-fold images of the source to the target.
};

/// The map a -> linear a + offset between coefficient vectors.
template <RealNumber Real>
struct transport_operator {
  matrix<Real> linear{};  ///< Target size x source size.
  vector<Real> offset{};  ///< Zero unless `has_offset`.
  bool has_offset = false;
  Real penalty = 0;
  Real transport_cost = 0;  ///< W2^2 on the training samples, with the entropic term if any.
  Real objective = 0;       ///< transport_cost + penalty |linear|^2.
  std::vector<plan_entry<Real>> plan{};                ///< The coupling of the training samples.
  std::vector<operator_candidate<Real>> candidates{};  ///< Empty if nothing was cross-validated.
  index_t iterations = 0;
  solver_status status = solver_status::unchecked;

  /// The images of the rows of `coefficients`. This is one matrix product. Throws
  /// std::invalid_argument if a row has the wrong size, or the fit was cancelled.
  [[nodiscard]] matrix<Real> operator()(const matrix<Real>& coefficients) const {
    if (status == solver_status::cancelled)
      detail::reject("transport_operator", "the fit was cancelled");
    detail::check_size("transport_operator", "a row of coefficients", coefficients.cols(),
                       linear.cols());
    return detail::product(coefficients, linear.transpose()).rowwise() + offset.transpose();
  }
};

namespace detail {

inline constexpr std::string_view functional_function = "fit_functional_transport";

/// Searches over starts and penalties use at most this many curves a side.
inline constexpr index_t search_size = 128;

/// At most `count` of the rows, in random order.
template <class Real>
[[nodiscard]] matrix<Real> random_rows(const matrix<Real>& rows, index_t count,
                                       random_engine& rng) {
  std::vector<index_t> order = random_order(rng, rows.rows());
  order.resize((std::min)(count, rows.rows()));
  return take_rows(rows, order);
}

/// The rows whose number is not `fold` modulo `folds`.
template <class Real>
[[nodiscard]] matrix<Real> rows_outside_fold(const matrix<Real>& rows, index_t fold,
                                             index_t folds) {
  std::vector<index_t> kept;
  for (index_t i = 0; i < rows.rows(); ++i) {
    if (i % folds != fold) kept.push_back(i);
  }
  return take_rows(rows, kept);
}

/// The total variance of the rows, or failing that their mean square, or failing that 1.
template <class Real>
[[nodiscard]] Real spread_of(std::string_view name, const matrix<Real>& rows) {
  check_all_finite(functional_function, name, rows);
  if (rows.size() == 0) reject(functional_function, name, " is empty");
  if (rows.isZero(0)) return 1;
  const Real mean_square = rows.squaredNorm() / Real(rows.rows());
  const Real margin = square(epsilon<Real>());
  if (!is_finite(mean_square / margin) || !is_finite(1 / (mean_square * margin))) {
    reject(functional_function, name, " reaches ", rows.cwiseAbs().maxCoeff(),
           ", whose square is out of range; change its units");
  }
  const Real variance =
      (rows.rowwise() - rows.colwise().mean().eval()).squaredNorm() / Real(rows.rows());
  return variance > 1e4 * margin * mean_square ? variance : mean_square;
}

/// Scores each decreasing penalty with each setting of the offset. A fold leaves out curves of both
/// samples. W2 between a few held-out curves would favour a map that collapses them to a point, so
/// the images from all folds are pooled and compared with the whole target. Small samples are split
/// several times.
template <class Real>
[[nodiscard]] std::vector<operator_candidate<Real>> score_operators(
    const matrix<Real>& source, const matrix<Real>& target, const matrix<Real>& start,
    const std::vector<Real>& penalties, const std::vector<bool>& offsets,
    const functional_options& options, const progress_watch& watch) {
  const index_t smaller = (std::min)(source.rows(), target.rows());
  const index_t larger = (std::max)(source.rows(), target.rows());
  const index_t folds = (std::min)(options.folds, smaller);
  const index_t splits = std::clamp<index_t>(288 / larger, 1, 24);
  const index_t starts = (std::min)(options.starts, index_t{larger <= 64 ? 4 : 2});
  const alternation_settings rough{options.regularization, (std::max)(options.tolerance, 1e-3),
                                   options.max_iterations, 1, watch};

  matrix<Real> scores(std::ssize(penalties), splits * std::ssize(offsets));
  watch.begin("cross-validating", scores.cols() * folds);
  parallel_for(scores.cols(), options.threads, [&](index_t task, int) {
    random_engine rng(options.seed, 1 + task % splits);
    const matrix<Real> a = random_rows(source, source.rows(), rng);
    const matrix<Real> b = random_rows(target, target.rows(), rng);
    std::vector<matrix<Real>> images(penalties.size(), matrix<Real>(a.rows(), b.cols()));
    for (index_t fold = 0; fold < folds; ++fold) {
      alternation<Real> problem(rows_outside_fold(a, fold, folds),
                                rows_outside_fold(b, fold, folds), offsets[task / splits], rough);
      auto states = problem.starts(start, starts, rng);
      for (std::size_t k = 0; k < penalties.size(); ++k) {
        problem.descend(states, penalties[k]);
        const matrix<Real> moved = problem.apply(states[0], a);
        for (index_t i = fold; i < a.rows(); i += folds) images[k].row(i) = moved.row(i);
      }
      watch.advance();
    }
    for (index_t k = 0; k < scores.rows(); ++k) {
      scores(k, task) = exact_transport(uniform_masses<Real>(a.rows()),
                                        uniform_masses<Real>(b.rows()), power_cost(images[k], b))
                            .cost;
    }
  });

  std::vector<operator_candidate<Real>> candidates;
  for (index_t family = 0; family < std::ssize(offsets); ++family) {
    for (index_t k = 0; k < scores.rows(); ++k) {
      candidates.push_back(
          {penalties[k], offsets[family], scores.row(k).segment(family * splits, splits).mean()});
    }
  }
  return candidates;
}

/// Chooses among candidates that are listed by decreasing penalty. With few curves the scores are
/// noisy, and the least of them is a poor guide, so both choices lean to the simpler map, by
/// margins that vanish as the samples grow. The offset is judged by the geometric mean of the
/// scores at all penalties. The penalty is the largest that comes close to the best score.
template <class Real>
[[nodiscard]] operator_candidate<Real> choose_operator(
    std::vector<operator_candidate<Real>> candidates, index_t curves) {
  using std::pow;
  if (candidates.front().offset != candidates.back().offset) {
    const std::size_t penalties = candidates.size() / 2;
    Real linear = 1;
    Real affine = 1 + 1 / Real(curves);
    for (std::size_t k = 0; k < penalties; ++k) {
      linear *= pow(candidates[k].score, 1 / Real(penalties));
      affine *= pow(candidates[penalties + k].score, 1 / Real(penalties));
    }
    std::erase_if(candidates, [&](const auto& c) { return c.offset != (affine < linear); });
  }
  Real best = infinity<Real>();
  for (const auto& c : candidates) best = (std::min)(best, c.score);
  return *std::find_if(candidates.begin(), candidates.end(), [&](const auto& c) {
    return c.score <= best * (1 + Real(0.4) / Real(curves));
  });
}

inline void check_functional_options(const functional_options& options) {
  if (options.penalty) check_positive(functional_function, "penalty", *options.penalty);
  check_non_negative(functional_function, "regularization", options.regularization);
  check_between(functional_function, "starts", options.starts, 1, 10000);
  check_between(functional_function, "folds", options.folds, 2, search_size);
  check_positive(functional_function, "max_iterations", options.max_iterations);
  check_between(functional_function, "tolerance", options.tolerance, 0, 1);
  check_non_negative(functional_function, "threads", options.threads);
}

/// The search that `fit_transport_operator` describes, from the transposed operator `first`.
template <class Real>
[[nodiscard]] transport_operator<Real> search_operators(
    const matrix<Real>& source, const matrix<Real>& target, const matrix<Real>& first,
    const Real& spread, const functional_options& options, const progress_watch& watch) {
  random_engine rng(options.seed);
  const matrix<Real> a = random_rows(source, search_size, rng);
  const matrix<Real> b = random_rows(target, search_size, rng);
  const index_t curves = (std::min)(a.rows(), b.rows());

  // Fractions of the source's variance, which makes the choice independent of units. Smaller
  // ones extrapolate so wildly that one lucky score would be a disaster.
  std::vector<Real> ladder;
  for (const double share : {0.1, 0.03, 0.01, 0.003, 0.001}) {
    ladder.push_back(spread * Real(share));
  }
  const auto cut_ladder_at = [&](const Real& penalty) {
    std::erase_if(ladder, [&](const Real& rung) { return rung <= penalty; });
    ladder.push_back(penalty);
  };
  if (options.penalty) cut_ladder_at(Real(*options.penalty));

  transport_operator<Real> result{.has_offset = options.offset.value_or(true),
                                  .penalty = options.penalty ? ladder.back() : ladder[1]};
  // An offset costs the error of two sample means, which only a very small sample cannot afford.
  std::vector<bool> offsets{result.has_offset};
  if (!options.offset && curves < 16) offsets = {false, true};
  if ((!options.penalty || offsets.size() > 1) && curves >= 4) {
    result.candidates = score_operators(a, b, first, ladder, offsets, options, watch);
    if (options.penalty) {
      std::erase_if(result.candidates, [&](const auto& c) { return c.penalty != ladder.back(); });
    }
    const operator_candidate<Real> best = choose_operator(result.candidates, curves);
    result.has_offset = best.offset;
    result.penalty = best.penalty;
    // The best ridge penalty falls in proportion to the size of the sample.
    if (!options.penalty) {
      result.penalty *= Real(curves) / Real((std::min)(source.rows(), target.rows()));
    }
  }
  cut_ladder_at(result.penalty);

  const alternation_settings settings{options.regularization, options.tolerance,
                                      options.max_iterations, options.threads, watch};
  watch.begin("searching", std::ssize(ladder));
  alternation<Real> search(a, b, result.has_offset, settings);
  auto states = search.starts(first, options.starts, rng);
  for (const Real& penalty : ladder) {
    search.descend(states, penalty);
    watch.advance();
  }

  // A step on n curves costs about n^2, so most steps are best taken on a part of them.
  const index_t larger = (std::max)(source.rows(), target.rows());
  watch.begin("refining", 1);
  for (index_t size = 3 * search_size; 2 * size <= larger; size *= 3) {
    const matrix<Real> part = random_rows(source, size, rng);
    alternation<Real> stage(part, random_rows(target, size, rng), result.has_offset, settings);
    states = {stage.start_at(states[0].transposed)};
    stage.descend(states, result.penalty);
  }
  alternation<Real> whole(source, target, result.has_offset, settings);
  states = {whole.start_at(states[0].transposed)};
  whole.descend(states, result.penalty);
  watch.advance();
  result.linear = states[0].transposed.transpose();
  result.offset = whole.offset(states[0]);
  result.transport_cost = states[0].transport_cost;
  result.objective = states[0].objective;
  result.plan = std::move(states[0].plan);
  result.iterations = states[0].iterations;
  result.status = states[0].status;
  return result;
}

}  // namespace detail

/// Minimises W2^2(T # source, target) + penalty |T|^2, where each row holds the coefficients of one
/// curve. `start` is the first operator tried, and wins ties; by default it is the identity.
///
/// Each start is followed down a ladder of penalties, as a large penalty leaves few local minima.
/// Beyond 128 curves a side this search runs on a random subset, and its winner is refined on
/// ever larger ones, and lastly on all. A step solves one transport problem and one ridge
/// regression. Throws std::invalid_argument for an empty sample, a value that is not finite, an
/// option out of range, more than 1e8 pairs of curves, or if the operators of all starts pass
/// `max_dense_entries`.
template <RealNumber Real>
[[nodiscard]] transport_operator<Real> fit_transport_operator(
    const matrix<Real>& source, const matrix<Real>& target, const functional_options& options = {},
    const std::type_identity_t<std::optional<matrix<Real>>>& start = {}) {
  constexpr std::string_view function = detail::functional_function;
  detail::check_functional_options(options);
  const Real spread = detail::spread_of("source", source);
  static_cast<void>(detail::spread_of("target", target));
  if (source.rows() * target.rows() > 100'000'000) {
    detail::reject(function, "source and target hold ", source.rows(), " and ", target.rows(),
                   " curves, above the limit of 1e8 pairs");
  }
  // The Gram matrix, and an operator with its moments for each start.
  detail::check_dense(function, "the coefficients of source and target", source.cols(),
                      source.cols() + 2 * options.starts * target.cols(),
                      "use fewer basis functions or starts");
  const matrix<Real> first =
      start.value_or(matrix<Real>::Identity(target.cols(), source.cols())).transpose();
  detail::check_size(function, "a row of start", first.rows(), source.cols());
  detail::check_size(function, "a column of start", first.cols(), target.cols());
  detail::check_all_finite(function, "start", first);

  const detail::progress_watch watch(options.progress, "starting", 1);
  transport_operator<Real> result{.linear = first.transpose() * detail::not_reached<Real>(),
                                  .offset = vector<Real>::Zero(target.cols()),
                                  .status = solver_status::cancelled};
  static_cast<void>(watch.completes(
      [&] { result = detail::search_operators(source, target, first, spread, options, watch); }));
  return result;
}

}  // namespace monge
