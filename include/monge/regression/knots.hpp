// Knots that follow the data.
#pragma once

#include <monge/basis/builtin.hpp>
#include <monge/basis/ispline.hpp>
#include <monge/calibration/constants.hpp>
#include <monge/calibration/local_residuals.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/domains.hpp>
#include <monge/loss/least_squares.hpp>
#include <monge/loss/wasserstein_loss.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/empirical.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace monge {
namespace detail {

/// Levels that crowd towards both ends, where a little mass can move far.
[[nodiscard]] inline double crowd_to_ends(double t) {
  return (1 - std::cos(std::numbers::pi * t)) / 2;
}

/// Quantiles that stand for the laws pooled, as positions in `domain`. Evenly chosen laws each give
/// their own shift of a grid of levels.
template <MeasureRange Measures, class Real>
[[nodiscard]] empirical_measure<double> pooled_law(const Measures& measures,
                                                   const interval<Real>& domain, index_t rising,
                                                   const std::vector<double>& weights,
                                                   const level_weights& levels) {
  const index_t points = std::max<index_t>(8192, 64 * rising);
  const auto indices = weighted_indices("before", std::size(measures), weights);
  const index_t laws = std::min<index_t>(std::ssize(indices), points / 16);
  const interval<double> support = levels.support();
  vector<double> values(points / laws * laws);
  vector<double> masses(values.size());
  for (index_t i = 0; i < values.size(); ++i) {
    const double t = (double(i) + 0.5) / double(values.size());
    const auto& law = measures[indices[(i % laws) * std::ssize(indices) / laws]];
    const auto level = static_cast<scalar_t<decltype(law)>>(support.from_unit(crowd_to_ends(t)));
    values[i] = static_cast<double>(domain.to_unit(quantile(law, level)));
    masses[i] = std::sin(std::numbers::pi * t);
  }
  return {values, masses};
}

/// A spline that passed through its points would leave no residuals to show their noise.
inline constexpr double points_per_function = 6;

/// How many values the laws have in all, if they are made of points, and otherwise infinity.
template <MeasureRange Measures>
[[nodiscard]] double count_points(const Measures& measures, const std::vector<index_t>& indices) {
  double count = infinity<double>();
  if constexpr (PiecewiseLinearMeasure<measure_t<Measures>>) {
    constexpr double plenty = 1e5;
    count = 0;
    for (std::size_t j = 0; j < indices.size() && count < plenty; ++j) {
      const auto& law = measures[indices[j]];
      for (index_t i = 0; i < law.size() && count < plenty; ++i)
        count += law.lower(i) < law.upper(i) ? plenty : 1;
    }
    if (count >= plenty) count = infinity<double>();
  }
  return count;
}

/// Places for knots on [0, 1], which may be asked for more than once.
template <class Real>
class knot_set {
 public:
  explicit knot_set(const empirical_measure<double>& pooled)
      : bulk_(quantile(pooled, 1 - tail) - quantile(pooled, tail)),
        apart_(std::max({1e-5 * bulk_, 1e-12, 16 * static_cast<double>(epsilon<Real>())})) {}

  void add(double place) { places_.push_back(place); }

  /// At levels that crowd to the ends, but leave several of the `points` in every span.
  void add_quantiles(const empirical_measure<double>& pooled, const std::vector<Real>& even,
                     double points = infinity<double>()) {
    const double least_slope =
        std::min(1.0, points_per_function * double(even.size() + 1) / points);
    for (const Real& knot : even) {
      const auto t = static_cast<double>(knot);
      add(quantile(pooled, std::min(std::max(crowd_to_ends(t), least_slope * t),
                                    1 - least_slope * (1 - t))));
    }
  }

  /// Gives the widest stretches without covariates functions of their own, by three knots at each
  /// edge. The data then say nothing of the map there, and the stretch nothing of the map
  /// elsewhere.
  /// Among few `points`, spaces of several times their mean are no gaps.
  void isolate_gaps(const empirical_measure<double>& pooled, double points) {
    constexpr index_t most_gaps = 4;
    constexpr double least_share = 0.1;  // Of the bulk's width.
    vector<double> ends(pooled.size() + 2);
    ends << 0, pooled.values(), 1;
    vector<double> widths = ends.tail(ends.size() - 1) - ends.head(ends.size() - 1);
    // The spaces between the last few draws of a long tail are no gaps, short of a far value's.
    const double hull = ends[pooled.size()] - ends[1];
    for (index_t i = 1; i < pooled.size(); ++i) {
      const bool in_tail = pooled.level(i - 1) < tail || pooled.level(i - 1) > 1 - tail;
      const bool by_chance = widths[i] < 10 * hull / points;
      if ((in_tail || by_chance) && widths[i] < 0.8 * hull) widths[i] = 0;
    }
    for (index_t gap = 0, i = 0; gap < most_gaps && widths.maxCoeff(&i) > least_share * bulk_;
         ++gap) {
      widths[i] = 0;
      for (int copy = 0; copy < 3; ++copy) {
        add(ends[i]);
        add(ends[i + 1]);
      }
    }
  }

  /// In strictly increasing order. Up to `copies` at one place, as at an atom, are set just apart.
  [[nodiscard]] std::vector<Real> knots(int copies) {
    sort_values(as_span(places_));
    std::vector<Real> found;
    double start = 0;
    int held = copies;
    for (const double place : places_) {
      if (place > start + 4 * apart_) {
        start = place;
        held = 0;
      }
      if (held < copies && start < 1 - 4 * apart_) found.emplace_back(start + apart_ * held++);
    }
    return found;
  }

 private:
  static constexpr double tail = 0.01;
  double bulk_;  ///< The width of the covariates without that much of each tail.
  double apart_;
  std::vector<double> places_;
};

/// Where up to `count` new knots would most lessen the misfit of a loss's least-squares map. A span
/// scores the mean of its squared local residual, in units of the variance, times the root of its
/// mass. The covariates have so many `points` in all.
template <class Basis>
[[nodiscard]] std::vector<double> worst_misfits(const wasserstein_loss<Basis>& loss, index_t count,
                                                double points) {
  using std::sqrt;
  using Real = scalar_t<wasserstein_loss<Basis>>;
  constexpr double least_score = 0.01;  // A misfit of a tenth of a standard error does no harm.
  // A span of few draws meets only some of the groups, so their noise looks like misfit there, and
  // more so with each split. It must then stand out by two standard errors.
  constexpr double few_draws = 200;
  constexpr double least_score_of_few = 4;
  const polynomial_mesh<Real>& mesh = loss.by_group().mesh();
  const node_masses<Real> masses = loss.by_group().masses();
  const vector<Real> map = mesh.design() * simplex_least_squares(loss.form()).coefficients;
  const local_residuals<Real> local(mesh, mesh.blurred(masses.covariate),
                                    masses.response - map.asDiagonal() * masses.covariate);
  // A quiet stretch needs no more accuracy than a typical one. And a few groups cannot tell misfit
  // from their own noise, so unless they are all there is, the ratio stops at their number squared.
  const Real typical(mass_quantile(local.variance, local.mass, 0.5) + 1e-14);
  const Real doubt((masses.weights.array() > 0).count() >= min_calibration_groups ? 1 : 0);
  const vector<Real> mass = masses.covariate.rowwise().sum();

  vector<double> scores = vector<double>::Zero(mesh.cells());
  vector<double> places = scores;
  for (index_t cell = 0; cell < mesh.cells(); ++cell) {
    Real total = 0, first = 0, second = 0, score = 0, place = 0;
    for (index_t j = cell * mesh.orders(); j < (cell + 1) * mesh.orders(); ++j) {
      const Real t = mesh.cell(cell).to_unit(mesh.nodes()[j]);
      const Real misfit = square(local.mean[j]);
      const Real part =
          local.mass[j] * misfit /
          (local.variance[j] + typical + doubt * square(local.concentration[j]) * misfit);
      total += mass[j];
      first += mass[j] * t;
      second += mass[j] * t * t;
      score += part;
      place += part * t;
    }
    // A span whose mass is all at one point, such as an atom, has no shape to follow.
    const bool is_spread = second * total - first * first > Real(1e-3) * total * total &&
                           total > Real(1e-9) * mass.sum();
    const bool has_few = static_cast<double>(total / mass.sum()) * points < few_draws;
    if (!is_spread || !(score > Real(has_few ? least_score_of_few : least_score) * total)) continue;
    scores[cell] = static_cast<double>(score / sqrt(total));
    places[cell] = static_cast<double>(
        mesh.cell(cell).from_unit(std::clamp<Real>(place / score, Real(0.3), Real(0.7))));
  }

  std::vector<double> chosen;
  for (index_t cell = 0; std::ssize(chosen) < count && scores.maxCoeff(&cell) > 0;
       scores[cell] = 0) {
    chosen.push_back(places[cell]);
  }
  return chosen;
}

}  // namespace detail

/// Cubic I-splines with `rising` rising functions, and knots at quantiles of the pooled covariates,
/// at the levels (1 - cos(pi j / n)) / 2. Knots that coincide, as on tied data, count once. It
/// costs max(8192, 64 `rising`) quantiles, however many the laws, and refuses a `rising` outside 1
/// to `max_degree`.
template <MeasureRange Measures, class Real = scalar_t<measure_t<Measures>>>
[[nodiscard]] ispline_basis<Real> isplines_at_quantiles(index_t rising, const Measures& covariates,
                                                        const interval<Real>& domain,
                                                        const std::vector<double>& weights = {},
                                                        const level_weights& levels = {}) {
  const auto even = ispline_basis<Real>::even(rising);
  const auto pooled = detail::pooled_law(covariates, domain, rising, weights, levels);
  detail::knot_set<Real> places(pooled);
  places.add_quantiles(pooled, even.knots());
  return ispline_basis<Real>(places.knots(1), even.degree());
}

/// Cubic I-splines that follow the pairs. Half of the `rising` functions come from knots at the
/// covariates' quantiles. In a few rounds, up to as many again go where the least-squares map
/// misfits, as at a kink or a steep stretch. A wide stretch without covariates gets its own. Each
/// of at most four rounds costs a `wasserstein_loss` of at most 1,000 pairs, and refuses what that
/// does.
template <MeasureRange Before, MeasureRange After, class Real = scalar_t<measure_t<Before>>>
[[nodiscard]] ispline_basis<Real> adaptive_isplines(
    index_t rising, const Before& before, const After& after,
    std::type_identity_t<loss_options<Real>> options = {}) {
  const auto indices = detail::weighted_indices("before", std::size(before), options.weights);
  const double points = detail::count_points(before, indices);
  if (points < detail::points_per_function * double(rising))
    rising = 1 + static_cast<index_t>((points - 1) / detail::points_per_function);
  const index_t degree = ispline_basis<Real>::even(rising).degree();
  const auto start = ispline_basis<Real>::even(std::max(degree, (rising + 1) / 2));
  const auto space = detail::space_for(start, before, after, options);
  const auto pooled =
      detail::pooled_law(before, space.domain(), rising, options.weights, options.levels);
  detail::knot_set<Real> places(pooled);
  places.add_quantiles(pooled, start.knots(), points);
  places.isolate_gaps(pooled, points);

  // Some evenly chosen pairs show the misfit well enough.
  constexpr index_t most_pairs = 1000;
  if (std::ssize(indices) > most_pairs) {
    std::vector<double> weights(std::size(before), 0.0);
    for (index_t j = 0; j < most_pairs; ++j) {
      const index_t i = indices[j * std::ssize(indices) / most_pairs];
      weights[i] = options.weights.empty() ? 1 : options.weights[i];
    }
    options.weights = std::move(weights);
  }
  options.domain = space.domain();
  options.response_domain = space.response_domain();
  options.finite_samples = false;

  constexpr index_t rounds = 4;
  index_t spare = rising + 1 - start.size();
  for (index_t round = 0; round < rounds && spare > 0; ++round) {
    const wasserstein_loss pilot(builtin_basis<Real>(degree, places.knots(3)), before, after,
                                 options);
    const auto more =
        detail::worst_misfits(pilot, (spare + rounds - round - 1) / (rounds - round), points);
    if (more.empty()) break;
    for (const double place : more) places.add(place);
    spare -= std::ssize(more);
  }
  return ispline_basis<Real>(places.knots(3), degree);
}

}  // namespace monge
