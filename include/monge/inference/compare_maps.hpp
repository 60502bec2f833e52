// A map for each arm of a study, and how the maps differ.
#pragma once

#include <monge/basis/builtin.hpp>
#include <monge/calibration/error_model.hpp>
#include <monge/core/bands.hpp>
#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/types.hpp>
#include <monge/inference/change.hpp>
#include <monge/inference/joint_test.hpp>
#include <monge/inference/law_profile.hpp>
#include <monge/inference/unit_variable.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/regression/fit.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace monge {

/// The map of one category less that of an earlier one. The p-values allow for each other, and for
/// all the other differences. Where the two have no covariates in common, `x` is empty.
template <RealNumber Real = double>
struct map_difference {
  index_t value = 0;
  index_t against = 0;
  vector<Real> x{};           ///< The percentiles of their covariates at which both have data.
  curve_bands<Real> bands{};  ///< At 95%.
  vector<double> p_values{};  ///< Of no difference at each x.
  /// The mean of the difference over those percentiles. Its `before` is the mean of the earlier
  /// map.
  summary_change<Real> mean{};
  double shape_p_value = 1;  ///< Of a difference that is the same at all x.
  double p_value = 1;        ///< Of no difference. It is the least of the others.
};

/// The result of `compare_maps`.
template <RealNumber Real = double>
struct map_comparison {
  std::vector<posterior<builtin_basis<Real>>> maps{};              ///< For each category.
  std::vector<map_difference<accumulator_t<Real>>> differences{};  ///< For each two.
  double p_value = 1;                                              ///< Of the same map in all.
  solver_status status = solver_status::unchecked;                 ///< Converged if every map has.
};

namespace detail {

/// An arm's map, and the errors that calibration gave it, kept apart by their source.
template <class Scalar, class Real = accumulator_t<Scalar>>
class arm_map {
 public:
  using map_type = posterior<builtin_basis<Scalar>>;

  arm_map(map_type map, const error_model<Real>& errors, const vector<Real>& group_weights,
          empirical_measure<double> covariates, const progress_callback& progress)
      : map_(std::move(map)),
        moments_(map_.chain_coefficients()),
        // A group pulls the estimate the other way than leaving it out moves it.
        pulls_(-errors.jackknife(moments_, map_.info().learning_rate.value_or(0), progress) *
               (group_weights.array() > 0).template cast<Real>().matrix().asDiagonal()),
        correction_(Real(map_.info().learning_rate.value_or(0)) * moments_.covariance *
                    errors.tilt()),
        heights_(errors.errors_of_heights(moments_.mean)),
        covariates_(std::move(covariates)) {}

  [[nodiscard]] const map_type& map() const { return map_; }
  [[nodiscard]] const empirical_measure<double>& covariates() const { return covariates_; }

  /// Whether x is within the central 99% of the covariates, and so many groups have some there that
  /// they can show the error of T(x).
  [[nodiscard]] bool has_data_at(double x) const {
    constexpr double tail = 0.005;
    return x >= quantile(covariates_, tail) && x <= quantile(covariates_, 1 - tail) &&
           freedom(bumps(design(vector<Real>::Constant(1, Real(x)))))[0] >
               Real(1.01 * calibration::least_freedom);
  }

  /// How far the removal of the bias of finite samples moved T at x, on the unit interval.
  [[nodiscard]] vector<Real> correction(const vector<Real>& x) const {
    return design(x) * correction_;
  }

  /// T at x, then its mean with these `shares`, then T less that mean. The allowance is the
  /// posterior's own spread, with (C4) the error that more pairs would not remove. Of what may be
  /// left of the samples' bias, the share `cancelled` of the square is taken out.
  [[nodiscard]] linear_estimate<Real> profile(const vector<Real>& x, const vector<Real>& shares,
                                              const Real& cancelled) const {
    const matrix<Real> at = design(x);
    const matrix<Real> rows = with_mean(at, shares);
    const vector<Real> values =
        x.unaryExpr([&](const Real& each) { return Real(map_.mean(Scalar(each))); });
    const vector<Real> own = product(rows, moments_.covariance).cwiseProduct(rows).rowwise().sum();
    // Neither the systematic error nor the few groups at some x are lessened by taking out the
    // mean.
    const auto repeated = [&](const vector<Real>& curve, const Real& of_mean) {
      vector<Real> all(rows.rows());
      all << curve, of_mean, curve;
      return all;
    };
    const vector<Real> sampling = bumps(at) * heights_.sampling;
    const vector<Real> whole = bumps(at) * heights_.systematic;
    const vector<Real> misfit = (whole.array().square() - sampling.array().square()).max(0).sqrt();
    // Least squares leaves no misfit on average over the arm's own covariates.
    const vector<Real> systematic =
        repeated(misfit, misfit.dot((shares - masses_near(x)).cwiseAbs())).cwiseAbs2() +
        (1 - cancelled) * repeated(sampling, sampling.dot(shares)).cwiseAbs2();
    const vector<Real> local_freedom = freedom(bumps(at));
    const Real width(map_.space().response_domain().width());
    return {with_mean(values, shares), width * product(rows, pulls_).transpose(),
            repeated(local_freedom, local_freedom.dot(shares)),
            width * (own.array().max(0) + systematic.array().max(0)).sqrt()};
  }

 private:
  [[nodiscard]] matrix<Real> design(const vector<Real>& x) const {
    const auto& space = map_.space();
    return space.unit_design(
        x.unaryExpr([&](const Real& at) { return space.to_unit(Scalar(at)); }));
  }

  /// The shares of the covariates that are nearest to each x.
  [[nodiscard]] vector<Real> masses_near(const vector<Real>& x) const {
    vector<Real> reached = vector<Real>::Ones(x.size() + 1);
    reached[0] = 0;
    for (index_t j = 1; j < x.size(); ++j) {
      reached[j] = Real(cdf(covariates_, static_cast<double>((x[j - 1] + x[j]) / 2)));
    }
    return reached.tail(x.size()) - reached.head(x.size());
  }

  /// B_k = G_k - G_(k+1), by which the map's heights enter T.
  [[nodiscard]] static matrix<Real> bumps(const matrix<Real>& design) {
    return (design.leftCols(design.cols() - 1) - design.rightCols(design.cols() - 1)).cwiseAbs();
  }

  /// (C5) The mean of the heights' degrees of freedom, weighted by their bumps.
  [[nodiscard]] vector<Real> freedom(matrix<Real> weights) const {
    weights.array() += epsilon<Real>();
    const vector<Real> each = heights_.freedom.template cast<Real>();
    return (weights * each).cwiseQuotient(weights.rowwise().sum());
  }

  [[nodiscard]] static matrix<Real> with_mean(const matrix<Real>& rows,
                                              const vector<Real>& shares) {
    const matrix<Real> mean = product(shares.transpose(), rows);
    matrix<Real> all(2 * rows.rows() + 1, rows.cols());
    all << rows, mean, rows.rowwise() - mean.row(0);
    return all;
  }

  map_type map_;
  draw_moments<Real> moments_;
  matrix<Real> pulls_;       ///< On the coefficients, with a column for each group.
  vector<Real> correction_;  ///< How far (C1) moved the coefficients.
  typename error_model<Real>::height_errors heights_;
  empirical_measure<double> covariates_;  ///< Pooled.
};

/// `fit` for the units of one arm. Its loss keeps each group in the place that it has in all arms.
template <class Scalar, class Before, class After>
[[nodiscard]] arm_map<Scalar> fit_arm(const Before& before, const After& after,
                                      const grouped_units& arm, fit_options options) {
  options.weights.resize(std::size(before), 1.0);
  options.groups = arm.group_of;
  for (index_t i = 0; i < arm.shares.size(); ++i) {
    if (arm.shares[i] > 0) continue;
    options.weights[i] = 0;
    options.groups[i] = 0;
  }
  const bool sampled = may_be_sample<measure_t<Before>> || may_be_sample<measure_t<After>>;
  loss_summary summary(
      space_for(make_basis(before, after, options), before, after, options.for_loss<Scalar>()),
      {std::ssize(arm.members), options.levels, sampled});
  summary.add(before, after,
              {.weights = options.weights,
               .groups = options.groups,
               .threads = options.threads,
               .progress = options.progress});
  const wasserstein_loss loss(std::move(summary));
  auto map = fit(loss, make_prior<Scalar>(options), options.for_posterior());
  if (map.status() == solver_status::cancelled) throw cancelled_error();
  return {std::move(map), error_model(loss), loss.summary().group_weights(),
          pooled_law(before, interval<Scalar>{}, 1, options.weights, options.levels),
          options.progress};
}

/// The percentiles of two arms' covariates, mixed equally, at which both have data. Tied ones count
/// once, with the sum of their shares.
template <class Scalar, class Real = accumulator_t<Scalar>>
[[nodiscard]] std::pair<vector<Real>, vector<Real>> common_points(const arm_map<Scalar>& a,
                                                                  const arm_map<Scalar>& b) {
  const empirical_measure<double>& first = a.covariates();
  const empirical_measure<double>& second = b.covariates();
  vector<double> values(first.size() + second.size());
  vector<double> masses(values.size());
  values << first.values(), second.values();
  masses << first.weights(), second.weights();
  const empirical_measure<double> both(values, masses);

  std::vector<double> points;
  std::vector<double> counts;
  for (const double level : known_percents()) {
    // In a gap of one arm's covariates, its map is only filled in. So of the 8% of the mixture that
    // lie around a point, each arm must have a twentieth.
    constexpr double reach = 0.04;
    constexpr double least_mass = 2 * (2 * reach) / 20;
    const double below = std::nextafter(quantile(both, std::max(0.0, level - reach)), -HUGE_VAL);
    const double above = quantile(both, std::min(1.0, level + reach));
    const double x = quantile(both, level);
    const auto has_data = [&](const arm_map<Scalar>& arm) {
      return cdf(arm.covariates(), above) - cdf(arm.covariates(), below) >= least_mass &&
             arm.has_data_at(x);
    };
    if (!has_data(a) || !has_data(b)) continue;
    if (points.empty() || x > points.back()) {
      points.push_back(x);
      counts.push_back(0);
    }
    counts.back() += 1;
  }
  const vector<Real> shares = to_vector<Real>(counts);
  return {to_vector<Real>(points), shares / shares.sum()};
}

/// What is left of the bias of finite samples goes with the bias itself, and so cancels between
/// arms as far as their corrections c and d agree: |c - d|^2 is |c|^2 + |d|^2 times 1 less this. It
/// is near 1 for arms of one design, 0 if only one has small samples, and negative where they are
/// biased in opposite ways.
template <class Real>
[[nodiscard]] Real shared_bias(const vector<Real>& c, const vector<Real>& d) {
  const Real total = c.squaredNorm() + d.squaredNorm();
  return total > 0 ? Real(2 * c.dot(d) / total) : Real(0);
}

}  // namespace detail

/// `fit` for the pairs of each category of `by`, on common domains, with the differences between
/// the maps and a test that there are none. A unit that is in several categories, as in a
/// crossover, must have the same label in `options.groups` in all: its pulls on their maps then
/// cancel in their difference.
///
/// It costs one `fit` for each category, and a resampling for each two. It throws as `fit` does,
/// and also if a `learning_rate` is given, if some category's covariates overlap those of no other,
/// or unless `by` has from 2 to `max_compared_values` categories, each with five independent units
/// or more. Check `status` on the result. docs/groups.md has the method.
template <MeasureRange Before, MeasureRange After, class Scalar = scalar_t<measure_t<Before>>>
[[nodiscard]] map_comparison<Scalar> compare_maps(const Before& before, const After& after,
                                                  const unit_variable& by,
                                                  fit_options options = {}) {
  using Real = accumulator_t<Scalar>;
  constexpr std::string_view name = "compare_maps";
  detail::check_size(name, "after", std::size(after), std::size(before));
  if (options.learning_rate) {
    detail::reject(name, "learning_rate is given, but only calibrated maps can be compared");
  }
  const detail::grouped_units units(name, static_cast<index_t>(std::size(before)), options.weights,
                                    options.groups);
  const auto parts = detail::units_by_arm(name, by, units, min_calibration_groups);
  const auto whole =
      detail::space_for(builtin_basis<Scalar>(1), before, after, options.for_loss<Scalar>());
  detail::check_no_far_values(before, after, options);
  options.domain = whole.domain().template cast<double>();
  options.response_domain = whole.response_domain().template cast<double>();

  map_comparison<Scalar> found{.status = solver_status::converged};
  const change_options standard;
  detail::joint_test<Real> test(options.seed, std::ssize(units.members), standard.resamples);
  std::vector<detail::arm_map<Scalar>> arms;
  std::vector<std::size_t> tested;
  std::vector<bool> overlaps(parts.size());
  try {
    for (const detail::grouped_units& part : parts) {
      arms.push_back(detail::fit_arm<Scalar>(before, after, part, options));
      ++options.seed;
      const auto& map = found.maps.emplace_back(arms.back().map());
      if (!map.converged()) found.status = map.status();
    }
    const index_t count = std::ssize(arms);
    detail::progress_meter meter(options.progress, "comparing", count * (count - 1) / 2);
    for (index_t against = 0; against < count; ++against) {
      for (index_t value = against + 1; value < count; ++value) {
        meter.advance_or_throw();
        const auto [x, shares] = detail::common_points(arms[value], arms[against]);
        auto& each = found.differences.emplace_back(map_difference<Real>{value, against, x});
        const index_t points = x.size();
        if (points == 0) continue;
        overlaps[value] = overlaps[against] = true;
        tested.push_back(found.differences.size() - 1);
        const Real cancelled =
            detail::shared_bias(arms[value].correction(x), arms[against].correction(x));
        const auto earlier = arms[against].profile(x, shares, cancelled);
        const curve_bands<Real> all =
            test.add(detail::difference_of(arms[value].profile(x, shares, cancelled), earlier),
                     {points, 1, points}, standard.level);
        each.bands = detail::first_points(all, points);
        each.mean = {
            earlier.value[points], all.mean[points], {all.lower[points], all.upper[points]}};
      }
    }
  } catch (const cancelled_error&) {
    return {.status = solver_status::cancelled};
  }
  for (std::size_t k = 0; k < parts.size(); ++k) {
    if (overlaps[k]) continue;
    detail::reject(name, "the covariates where '", by.name, "' is '", by.categories[k],
                   "' do not overlap those of any other category: there is no value near which "
                   "both have data from more than three units, so their maps cannot be compared");
  }

  for (index_t k = 0; k < test.size(); ++k) {
    map_difference<Real>& each = found.differences[tested[k]];
    const vector<double> p = test.p_values(k);
    each.p_values = p.head(each.x.size());
    each.mean.p_value = p[each.x.size()];
    each.shape_p_value = p.tail(each.x.size()).minCoeff();
    each.p_value = p.minCoeff();
  }
  found.p_value = test.p_value(0, test.size());
  return found;
}

}  // namespace monge
