// Predictions for new covariates, with a band for the mean response and one for the unit itself.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/prediction/fitted_model.hpp>
#include <monge/prediction/grid.hpp>
#include <monge/prediction/residuals.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

namespace monge {

struct band_options {
  double level = 0.95;            ///< Of the bands for the mean response.
  double predictive_level = 0.9;  ///< Of the bands for a new unit.
  index_t draws = 500;  ///< Of the mean response, for a model that has no posterior draws.
  std::uint64_t seed = 0;
};

/// A number for the mean response and its interval, and the wider interval for the new unit.
template <RealNumber Real = double>
struct estimate {
  Real value;
  Real lower;
  Real upper;
  Real predictive_lower;
  Real predictive_upper;
};

/// Quantiles at `levels`. The five curves are non-decreasing and nested; the bands are pointwise.
template <RealNumber Real = double>
struct prediction {
  vector<Real> levels;
  vector<Real> mean;
  vector<Real> lower;
  vector<Real> upper;
  vector<Real> predictive_lower;
  vector<Real> predictive_upper;
  estimate<Real> average;  ///< The distribution's mean, such as life expectancy.
  Real mass_outside;       ///< The share of the covariate that lies outside the model's domain.
};

/// The levels 0.01, 0.02, ..., 0.99.
template <RealNumber Real = double>
[[nodiscard]] vector<Real> percent_levels() {
  vector<Real> levels(99);
  for (index_t j = 0; j < 99; ++j) levels[j] = Real(j + 1) / 100;
  return levels;
}

namespace detail {

/// Found by bisection on the level, since a law need have no more than a quantile function.
template <class Real, Measure M>
[[nodiscard]] Real mass_outside(const M& m, const interval<Real>& domain) {
  const auto ends = bounds(m).template cast<Real>();
  const auto level_where = [&](const auto& is_past) {
    using Level = scalar_t<M>;
    interval<Level> bracket{0, 1};
    for (int bit = 1; bit < std::min(50, std::numeric_limits<Level>::digits); ++bit) {
      const Level middle = (bracket.lower + bracket.upper) / 2;
      (is_past(static_cast<Real>(quantile(m, middle))) ? bracket.upper : bracket.lower) = middle;
    }
    return bracket.template cast<Real>();
  };
  Real mass = 0;
  if (ends.lower < domain.lower)
    mass += level_where([&](const Real& x) { return x >= domain.lower; }).upper;
  if (ends.upper > domain.upper)
    mass += 1 - level_where([&](const Real& x) { return x > domain.upper; }).lower;
  return std::min<Real>(mass, 1);
}

template <class Real>
[[nodiscard]] estimate<Real> nested(const Real& value, const interval<Real>& mean,
                                    const interval<Real>& unit) {
  const Real lower = std::min(mean.lower, value);
  const Real upper = std::max(mean.upper, value);
  return {value, lower, upper, std::min(unit.lower, lower), std::max(unit.upper, upper)};
}

}  // namespace detail

/// A fitted model with its bands worked out. Every method is const, and safe to call from threads.
/// `others` is a unit of a `covariate_table` that is laid out as the one in training was.
template <RealNumber Real = double>
class predictor {
 public:
  using value_type = Real;

  explicit predictor(fitted_model<Real> fitted, const band_options& options = {})
      : fitted_(std::move(fitted)), options_(options) {
    detail::check_fraction("predictor", "level", options.level);
    detail::check_fraction("predictor", "predictive_level", options.predictive_level);
    detail::check_between("predictor", "draws", options.draws, 0, 100'000);
    check_model(fitted_);
    if (has_residuals()) tabulate_residuals();
    if (posterior() != nullptr) {
      tabulate_posterior();
    } else if (has_residuals()) {
      draw_mean_errors();
    }
  }

  [[nodiscard]] const fitted_model<Real>& model() const { return fitted_; }
  [[nodiscard]] const band_options& options() const { return options_; }

  /// The response's quantiles. A map is applied to the covariate's own quantiles at `levels`; any
  /// other model is read off the grid.
  template <Measure M, ContiguousNumbers Levels = vector<Real>>
  [[nodiscard]] prediction<Real> predict(const M& x, const Levels& levels = percent_levels<Real>(),
                                         const vector<Real>& others = {}) const {
    const vector<Real> p = detail::to_vector<Real>(levels);
    for (const Real& level : p) detail::check_between("predict", "a level", level, 0, 1);
    prediction<Real> result =
        predict_at(describe(x, others), p, detail::finite_quantiles(x, p, "x"));
    result.mass_outside = detail::mass_outside(x, fitted_.domain);
    return result;
  }

  /// The same for many covariates, on threads.
  template <MeasureRange Measures, ContiguousNumbers Levels = vector<Real>>
  [[nodiscard]] std::vector<prediction<Real>> predict(const Measures& x,
                                                      const Levels& levels = percent_levels<Real>(),
                                                      const covariate_table<Real>& others = {},
                                                      int threads = 0) const {
    if (!others.sizes().empty()) {
      detail::check_size("predict", "others", others.features().cols(), std::size(x));
    }
    if (!std::equal(others.sizes().begin(), others.sizes().end(), fitted_.sizes.begin() + 1,
                    fitted_.sizes.end())) {
      detail::reject("predict", "others must hold the covariates of training, in the same order");
    }
    std::vector<prediction<Real>> results(std::size(x));
    parallel_for(std::ssize(results), threads, [&](index_t i, int /*worker*/) {
      results[i] = predict(x[i], levels, others.unit(i));
    });
    return results;
  }

  /// The mean response as a law, with its own `quantile`, `cdf` and `mean`.
  template <Measure M>
  [[nodiscard]] piecewise_measure<Real> distribution(const M& x,
                                                     const vector<Real>& others = {}) const {
    return grid_measure(mean_curve(describe(x, others)));
  }

  /// A unit as the methods below take it. They work on the grid.
  template <Measure M>
  [[nodiscard]] covariate<Real> describe(const M& x, const vector<Real>& others = {}) const {
    detail::check_shape("predictor", "others", others,
                        fitted_.features() - level_grid<Real>::blocks);
    return {detail::finite_quantiles(x, level_grid<Real>::get().levels, "x"), others};
  }

  /// As `predict`, given the covariate's own quantiles at `levels`, and without `mass_outside`.
  [[nodiscard]] prediction<Real> predict_at(const covariate<Real>& x, const vector<Real>& levels,
                                            const vector<Real>& x_at_levels) const {
    constexpr index_t size = level_grid<Real>::size;
    const vector<Real>& weights = level_grid<Real>::get().weights;
    const interval<Real>& range = fitted_.residuals.range;
    const auto clip = [&](vector<Real> v) { return detail::clipped(std::move(v), range); };
    const vector<Real> center = mean_curve(x);
    const Real average = detail::dot(center, weights);
    const error_scales scale = scales(x, center);
    const auto band = [&](const vector<Real>& offsets, const Real& factor, const Real& unknown) {
      if (!has_residuals()) return detail::filled(levels.size(), unknown);
      vector<Real> curve = center;
      detail::add_scaled(curve, factor, detail::as_span(offsets).first(size));
      return detail::at_levels(project(std::move(curve)), levels);
    };
    const auto around = [&](const vector<Real>& below, const vector<Real>& above,
                            const Real& factor) {
      if (!has_residuals()) return range;
      return interval<Real>{std::max<Real>(range.lower, average + factor * below[size]),
                            std::min<Real>(range.upper, average + factor * above[size])};
    };

    prediction<Real> result{};
    result.levels = levels;
    result.mean = std::visit(
        [&]<class Model>(const Model& m) {
          if constexpr (TransportModel<Model>) {
            return clip(m.transport(x_at_levels));
          } else {
            return detail::at_levels(center, levels);
          }
        },
        fitted_.model);
    if (std::is_sorted(levels.begin(), levels.end()))
      result.mean = detail::running_maximum(result.mean);

    interval<Real> average_band;
    if (const auto* map = posterior()) {
      result.lower = clip((*lower_map_)(x_at_levels));
      result.upper = clip((*upper_map_)(x_at_levels));
      const matrix<Real> averages = map->values(
          detail::as_column(detail::times(map->design(x.quantiles), weights)), map->draws);
      average_band = central_interval(clip(detail::row_of(averages, 0)), options_.level);
    } else {
      result.lower = band(mean_reach_, -scale.mean, range.lower);
      result.upper = band(mean_reach_, scale.mean, range.upper);
      average_band = around(-mean_reach_, mean_reach_, scale.mean);
    }
    result.lower = result.lower.cwiseMin(result.mean);
    result.upper = result.upper.cwiseMax(result.mean);
    result.predictive_lower = band(below_, scale.unit, range.lower).cwiseMin(result.lower);
    result.predictive_upper = band(above_, scale.unit, range.upper).cwiseMax(result.upper);
    result.average = detail::nested(average, average_band, around(below_, above_, scale.unit));
    return result;
  }

  [[nodiscard]] vector<Real> mean_curve(const covariate<Real>& x) const {
    return project(std::visit([&](const auto& m) { return m.quantiles(x); }, fitted_.model));
  }

  [[nodiscard]] index_t mean_draws() const {
    return posterior() != nullptr ? posterior()->draws.cols() : mean_errors_.cols();
  }

  /// `count` draws of the mean response from number `first` on, as columns. Draws of one number go
  /// together across covariates.
  [[nodiscard]] matrix<Real> draw_means(const covariate<Real>& x, index_t first,
                                        index_t count) const {
    detail::check_between("draw_means", "first", first, 0, mean_draws());
    detail::check_between("draw_means", "count", count, 0, mean_draws() - first);
    if (const auto* map = posterior()) {
      return outcomes(detail::filled<Real>(level_grid<Real>::size, 0), 1,
                      map->values(map->design(x.quantiles), map->draws.middleCols(first, count)));
    }
    const vector<Real> center = mean_curve(x);
    return outcomes(center, scales(x, center).mean, mean_errors_.middleCols(first, count));
  }

  /// What the new unit would be if it erred as each held-out unit did, as columns.
  [[nodiscard]] matrix<Real> draw_units(const covariate<Real>& x) const {
    const vector<Real> center = mean_curve(x);
    return outcomes(center, scales(x, center).unit, fitted_.residuals.curves);
  }

  /// Held-out residual number `k`, at the size that a unit's own noise has at x.
  [[nodiscard]] vector<Real> noise(const covariate<Real>& x, index_t k) const {
    const residual_model<Real>& residuals = fitted_.residuals;
    detail::check_between("noise", "k", k, 0, residuals.curves.cols() - 1);
    return residuals.scale(mean_curve(x)) * residuals.curves.col(k);
  }

  /// The nearest quantile function that a response can have.
  [[nodiscard]] vector<Real> project(vector<Real> curve) const {
    return detail::nearest_quantiles(std::move(curve), fitted_.residuals.range);
  }

 private:
  /// The factors that turn standardised residuals into errors of the mean and of the unit.
  struct error_scales {
    Real mean;
    Real unit;
  };

  [[nodiscard]] bool has_residuals() const { return fitted_.residuals.curves.cols() > 0; }

  [[nodiscard]] const map_model<Real>* posterior() const {
    const auto* map = std::get_if<map_model<Real>>(&fitted_.model);
    return map != nullptr && map->draws.cols() > 0 ? map : nullptr;
  }

  [[nodiscard]] error_scales scales(const covariate<Real>& x, const vector<Real>& center) const {
    using std::sqrt;
    const Real leverage = std::visit([&](const auto& m) { return m.leverage(x); }, fitted_.model);
    const Real scale = fitted_.residuals.scale(center);
    return {scale * sqrt(leverage), scale * sqrt(1 + leverage)};
  }

  /// The projection of center + scale error, for each column of `errors`.
  [[nodiscard]] matrix<Real> outcomes(const vector<Real>& center, const Real& scale,
                                      matrix<Real> errors) const {
    for (index_t k = 0; k < errors.cols(); ++k) {
      errors.col(k) = project(detail::plus_scaled<vector<Real>>(center, scale, errors.col(k)));
    }
    return errors;
  }

  void tabulate_residuals() {
    constexpr index_t size = level_grid<Real>::size;
    const residual_model<Real>& residuals = fitted_.residuals;
    const detail::jackknife_rule<Real> rule(residuals.curves.cols(), options_.predictive_level);
    const Real student = detail::student_factor(residuals.freedom, options_.level);
    below_ = above_ = mean_reach_ = detail::filled<Real>(size + 1, 0);
    for (index_t j = 0; j <= size; ++j) {
      const vector<Real> at_level =
          j < size ? detail::row_of(residuals.curves, j)
                   : detail::column_dots(residuals.curves, level_grid<Real>::get().weights);
      const interval<Real> offsets = rule(at_level);
      below_[j] = offsets.lower;
      above_[j] = offsets.upper;
      mean_reach_[j] = student * detail::root_mean_square(at_level);
    }
  }

  void tabulate_posterior() {
    const map_model<Real>& map = *posterior();
    const vector<Real> mesh = map.mesh();
    const matrix<Real> draws = detail::transposed(map.values(map.design(mesh), map.draws));
    vector<Real> lower(mesh.size());
    vector<Real> upper(mesh.size());
    for (index_t j = 0; j < mesh.size(); ++j) {
      const interval<Real> band = central_interval<Real>(draws.col(j), options_.level);
      lower[j] = band.lower;
      upper[j] = band.upper;
    }
    lower_map_.emplace(mesh, detail::running_maximum(lower));
    upper_map_.emplace(mesh, detail::running_maximum(upper));
  }

  /// Student curves whose scale matrix is the residuals' covariance, in pairs of opposite sign.
  void draw_mean_errors() {
    using std::sqrt;
    const residual_model<Real>& residuals = fitted_.residuals;
    const auto freedom = static_cast<double>(residuals.freedom);
    random_engine rng(options_.seed);
    matrix<Real> mixtures(residuals.curves.cols(), options_.draws);
    for (index_t k = 0; k < mixtures.cols(); k += 2) {
      const double size =
          sqrt(freedom / (2 * draw_gamma(rng, freedom / 2) * double(mixtures.rows())));
      for (index_t i = 0; i < mixtures.rows(); ++i) {
        mixtures(i, k) = size * draw_normal(rng);
        if (k + 1 < mixtures.cols()) mixtures(i, k + 1) = -mixtures(i, k);
      }
    }
    mean_errors_ = detail::product(residuals.curves, mixtures);
  }

  fitted_model<Real> fitted_;
  band_options options_;
  // Offsets in standardised units at each level of the grid, and lastly for the average.
  vector<Real> below_;
  vector<Real> above_;
  vector<Real> mean_reach_;
  matrix<Real> mean_errors_ = matrix<Real>(level_grid<Real>::size, 0);
  std::optional<piecewise_map<Real>> lower_map_;
  std::optional<piecewise_map<Real>> upper_map_;
};

}  // namespace monge
