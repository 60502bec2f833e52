// A fitted model's prediction on the grid, its draws, and the bands that follow from them.
#pragma once

#include <monge/core/bands.hpp>
#include <monge/core/check.hpp>
#include <monge/core/random.hpp>
#include <monge/core/student.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/empirical.hpp>
#include <monge/prediction/fitted_model.hpp>
#include <monge/prediction/grid.hpp>
#include <monge/prediction/residuals.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

namespace monge {

/// The options of a `predictor`.
struct band_options {
  double level = 0.95;            ///< Of the bands for the mean response.
  double predictive_level = 0.9;  ///< Of the bands for a new unit.
  /// Of the mean response, for `predict_functionals` with a model that has no posterior draws.
  index_t draws = 500;
  std::uint64_t seed = 0;  ///< Of those draws.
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

/// Quantiles at `levels`. The curves are non-decreasing and nested. Two bands are pointwise.
template <RealNumber Real = double>
struct prediction {
  vector<Real> levels;
  vector<Real> mean;   ///< The mean response's: the average quantiles of many such units.
  vector<Real> lower;  ///< The band for those.
  vector<Real> upper;
  vector<Real> predictive_lower;  ///< The band for the unit's own.
  vector<Real> predictive_upper;
  estimate<Real> average;      ///< The distribution's mean, such as life expectancy.
  Real mass_outside;           ///< The share of the covariate that lies outside the model's domain.
  vector<Real> curve_lower{};  ///< These hold the unit's quantiles at all levels at once.
  vector<Real> curve_upper{};
};

namespace detail {

template <class Real>
[[nodiscard]] estimate<Real> nested(const Real& value, const interval<Real>& mean,
                                    const interval<Real>& unit) {
  const Real lower = std::min(mean.lower, value);
  const Real upper = std::max(mean.upper, value);
  return {value, lower, upper, std::min(unit.lower, lower), std::max(unit.upper, upper)};
}

/// What is predicted for one unit.
template <class Real>
struct unit_prediction {
  covariate<Real> x;
  vector<Real> center;  ///< The mean response.
  Real noise;  ///< The factor that turns a standardised residual into the unit's own noise.
  Real leverage;

  /// The factors that turn one into an error of the mean response, and into the unit's whole error.
  [[nodiscard]] Real mean_scale() const {
    using std::sqrt;
    return noise * sqrt(leverage);
  }
  [[nodiscard]] Real unit_scale() const {
    using std::sqrt;
    return noise * sqrt(1 + leverage);
  }
};

template <class Real>
class uncertain_curves {
 public:
  using unit = unit_prediction<Real>;

  uncertain_curves(fitted_model<Real> fitted, const band_options& options)
      : fitted_(std::move(fitted)), options_(options) {
    check_fraction("predictor", "level", options.level);
    check_fraction("predictor", "predictive_level", options.predictive_level);
    check_between("predictor", "draws", options.draws, 0, 100'000);
    fitted_.check();
    if (map() != nullptr) table_ = map()->table();
    if (fitted_.has_residuals()) tabulate_residuals();
    if (has_posterior()) {
      tabulate_posterior();
    } else if (fitted_.has_residuals()) {
      draw_mean_errors();
    }
  }

  [[nodiscard]] const fitted_model<Real>& fitted() const { return fitted_; }
  [[nodiscard]] const band_options& options() const { return options_; }
  [[nodiscard]] const residual_model<Real>& residuals() const { return fitted_.residuals; }

  /// Values on the model's scale, in the data's own units.
  [[nodiscard]] vector<Real> in_units(const vector<Real>& values) const {
    if (!fitted_.logarithmic) return values;
    return values.unaryExpr([](const Real& x) -> Real {
      using std::exp;
      return exp(x);
    });
  }

  /// The law of the values of curves, the rows, in the data's own units. It has no other values.
  [[nodiscard]] piecewise_measure<Real> law_of_values(const matrix<Real>& curves) const {
    const vector<Real> weights = level_grid<Real>::get().weights.replicate(curves.rows(), 1);
    const empirical_measure<Real> pooled(in_units(curves.transpose().reshaped()), weights);
    return histogram(pooled.values(), pooled.values(), pooled.weights());
  }

  /// The law of a curve, in the data's own units. Between atoms it must step, and not slope.
  [[nodiscard]] piecewise_measure<Real> law(const vector<Real>& curve) const {
    if (residuals().atoms.empty()) return grid_measure(in_units(curve));
    return law_of_values(curve.transpose());
  }

  /// The nearest quantile function that a response can have.
  [[nodiscard]] vector<Real> project(vector<Real> curve) const {
    return nearest_quantiles(std::move(curve), residuals().range);
  }

  [[nodiscard]] unit at(const covariate<Real>& x) const {
    const auto estimate = std::visit([&](const auto& m) { return m.at(x); }, fitted_.model);
    const vector<Real> center = project(estimate.quantiles);
    return {x, center, residuals().scale(center),
            estimate.leverage + residuals().remoteness(x.quantiles)};
  }

  template <Measure M>
  [[nodiscard]] unit at(const M& x, const vector<Real>& others) const {
    if (fitted_.has_main() == std::same_as<M, no_distribution>) {
      reject("predictor", fitted_.has_main() ? "the model needs a main distribution as x"
                                             : "the model has no main distribution, so x must be "
                                               "no_distribution{}");
    }
    const index_t main = fitted_.has_main() ? level_grid<Real>::blocks : 0;
    check_size("predictor", "others", others.size(), fitted_.features() - main);
    check_all_finite("predictor", "others", others);
    if (main == 0) return at(covariate<Real>({}, others));
    return at(covariate<Real>(fitted_.cell_means
                                  ? grid_curve<Real>(x, "x")
                                  : finite_quantiles(x, level_grid<Real>::get().levels, "x"),
                              others));
  }

  /// The curves at the levels of `read`, at which the covariate's own quantiles are `x`.
  [[nodiscard]] prediction<Real> quantiles(const unit& u, const level_reader<Real>& read,
                                           const vector<Real>& x) const {
    const vector<Real>& levels = read.levels();
    const interval<Real>& range = residuals().range;
    const auto band = [&](offset which, const Real& factor, const Real& unknown) -> vector<Real> {
      if (!fitted_.has_residuals()) return vector<Real>::Constant(levels.size(), unknown);
      return read(project(u.center + factor * offsets_.col(which)));
    };
    prediction<Real> p{};
    p.levels = levels;
    p.mean = map() != nullptr ? clipped((*map())(x), range) : read(u.center);
    if (std::is_sorted(levels.begin(), levels.end())) p.mean = running_maximum(p.mean);
    if (has_posterior()) {
      p.lower = clipped(along_line(mesh_, lower_map_, x), range);
      p.upper = clipped(along_line(mesh_, upper_map_, x), range);
    } else {
      p.lower = band(mean_reach, -u.mean_scale(), range.lower);
      p.upper = band(mean_reach, u.mean_scale(), range.upper);
    }
    p.predictive_lower = band(below, u.unit_scale(), range.lower);
    p.predictive_upper = band(above, u.unit_scale(), range.upper);
    residuals().atoms.snap_band(p.predictive_lower, p.predictive_upper);
    // The mean response lies between the atoms that hem in the unit's own, and is an atom where
    // that is all but certain. Only `identity` stays what its name says.
    const bool follows_atoms = !residuals().atoms.empty() && fitted_.kind != model_kind::identity;
    for (index_t j = 0; follows_atoms && j < levels.size(); ++j) {
      const auto ends = residuals().atoms.enclosing(p.predictive_lower[j], p.predictive_upper[j]);
      for (Real* value : {&p.lower[j], &p.mean[j], &p.upper[j]})
        *value = std::max(ends.lower, std::min(*value, ends.upper));
    }
    p.lower = p.lower.cwiseMin(p.mean);
    p.upper = p.upper.cwiseMax(p.mean);
    p.predictive_lower = p.predictive_lower.cwiseMin(p.lower);
    p.predictive_upper = p.predictive_upper.cwiseMax(p.upper);
    add_curve_band(p, u, read);
    if (!fitted_.logarithmic) return p;
    for (auto* curve : {&p.mean, &p.lower, &p.upper, &p.predictive_lower, &p.predictive_upper,
                        &p.curve_lower, &p.curve_upper})
      *curve = in_units(*curve);
    return p;
  }

  /// The mean of the predicted law, for the covariate `x`. An error e(p) of the curve moves it by
  /// the integral of e. On logarithms it moves the mean's logarithm, to first order, by the average
  /// of e with weights in proportion to exp(Q(p)).
  template <Measure M>
  [[nodiscard]] estimate<Real> average(const unit& u, const M& x) const {
    using std::log;
    const interval<Real>& range = residuals().range;
    const Real exact = mean_of(u, x);
    const Real value = fitted_.logarithmic ? log(exact) : exact;
    vector<Real> weights = level_grid<Real>::get().weights;
    if (fitted_.logarithmic) {
      weights.array() *= (u.center.array() - u.center.maxCoeff()).exp();
      weights /= weights.sum();
    }
    vector<Real> ends{{range.lower, range.upper, range.lower, range.upper}};
    if (fitted_.has_residuals()) {
      const vector<Real> offsets =
          fitted_.logarithmic ? offsets_of(residuals().curves * weights) : average_offsets_;
      ends << value - u.mean_scale() * offsets[mean_reach],
          value + u.mean_scale() * offsets[mean_reach], value + u.unit_scale() * offsets[below],
          value + u.unit_scale() * offsets[above];
    }
    if (has_posterior()) {
      const vector<Real> draws =
          map()->draws_at(mean_row(design(u.x.quantiles), weights).transpose());
      const interval<Real> band = central_interval(draws, options_.level);
      const Real shift = value - u.center.dot(weights);
      ends.head(2) << band.lower + shift, band.upper + shift;
    }
    ends = in_units(clipped(ends, range));
    return nested<Real>(exact, {ends[0], ends[1]}, {ends[2], ends[3]});
  }

  /// Draws of the mean response, as rows. Draws of one number go together across covariates.
  [[nodiscard]] matrix<Real> draw_means(const unit& u) const {
    if (has_posterior()) return projected(map()->draws_at(design(u.x.quantiles)));
    return projected((u.mean_scale() * mean_errors_).rowwise() + u.center.transpose());
  }

  /// What the new unit would be if it erred as each held-out unit did, as rows. With atoms they are
  /// not made monotone, which would average the atoms away: `law` sorts their values instead.
  [[nodiscard]] matrix<Real> draw_units(const unit& u) const {
    if (!fitted_.has_residuals()) return {};
    matrix<Real> curves = (u.unit_scale() * residuals().curves).rowwise() + u.center.transpose();
    if (residuals().atoms.empty()) return projected(curves);
    curves.reshaped() = residuals().atoms.snap(clipped<Real>(curves.reshaped(), residuals().range));
    return curves;
  }

 private:
  static constexpr index_t size = level_grid<Real>::size;
  enum offset : std::uint8_t { below, above, mean_reach };

  [[nodiscard]] const map_model<Real>* map() const {
    return std::get_if<map_model<Real>>(&fitted_.model);
  }
  [[nodiscard]] bool has_posterior() const { return map() != nullptr && map()->draws.rows() > 0; }
  [[nodiscard]] matrix<Real> design(const vector<Real>& x) const {
    return extended_design(map()->mean.space(), x);
  }

  [[nodiscard]] matrix<Real> projected(matrix<Real> curves) const {
    for (index_t k = 0; k < curves.rows(); ++k) curves.row(k) = project(curves.row(k));
    return curves;
  }

  /// A quantile function cannot fall, so a lower end holds for all later levels too, and an upper
  /// end for all earlier ones. The band is never narrower than the pointwise one.
  void add_curve_band(prediction<Real>& p, const unit& u, const level_reader<Real>& read) const {
    p.curve_lower = p.predictive_lower;
    p.curve_upper = p.predictive_upper;
    if (!fitted_.has_residuals()) return;
    const vector<Real> reach = u.unit_scale() * curve_reach_;
    const vector<Real> lower = running_maximum<Real>(u.center - reach);
    const vector<Real> upper = -running_maximum<Real>(-(u.center + reach).reverse()).reverse();
    vector<Real> from = read(clipped(lower, residuals().range));
    vector<Real> to = read(clipped(upper, residuals().range));
    residuals().atoms.snap_band(from, to);
    p.curve_lower = p.curve_lower.cwiseMin(from);
    p.curve_upper = p.curve_upper.cwiseMax(to);
  }

  /// A map is applied to every slice of the covariate, however thin.
  template <Measure M>
  [[nodiscard]] Real mean_of(const unit& u, const M& x) const {
    if constexpr (PiecewiseLinearMeasure<M>) {
      if (table_) {
        std::vector<Real> masses;
        std::vector<Real> values;
        for_each_slice<Real>(x, [&](index_t /*cell*/, const Real& mass, const Real& mean) {
          masses.push_back(mass);
          values.push_back(mean);
        });
        return in_units(clipped(table_->mean.extended(values), residuals().range))
            .dot(to_vector<Real>(masses));
      }
    }
    return in_units(u.center).dot(level_grid<Real>::get().weights);
  }

  /// The `offset`s that follow from the held-out errors of one number.
  [[nodiscard]] vector<Real> offsets_of(const vector<Real>& errors) const {
    const interval<Real> ends = rule_(errors);
    return vector<Real>{{ends.lower, ends.upper, student_ * root_mean_square(errors)}};
  }

  void tabulate_residuals() {
    const matrix<Real>& curves = residuals().curves;
    rule_ = {curves.rows(), options_.predictive_level};
    student_ = student_factor(residuals().freedom, options_.level);
    offsets_.resize(size, 3);
    for (index_t j = 0; j < size; ++j) offsets_.row(j) = offsets_of(curves.col(j));
    curve_reach_ = whole_curve_reach(residuals(), options_.predictive_level);
    average_offsets_ = offsets_of(curves * level_grid<Real>::get().weights);
  }

  /// The posterior's band on the map's mesh, and at points that double their distance beyond it.
  void tabulate_posterior() {
    constexpr int beyond = 48;
    const interval<Real>& domain = map()->mean.space().domain();
    const vector<Real> inside = map()->mesh();
    mesh_.resize(inside.size() + beyond + beyond);
    mesh_.segment(beyond, inside.size()) = inside;
    for (int k = 0; k < beyond; ++k) {
      const Real distance = domain.width() * Real(std::ldexp(1.0, k - 8));
      mesh_[beyond - 1 - k] = domain.lower - distance;
      mesh_[beyond + inside.size() + k] = domain.upper + distance;
    }
    const curve_bands<Real> bands = central_bands(map()->draws_at(design(mesh_)), options_.level);
    lower_map_ = running_maximum(bands.lower);
    upper_map_ = running_maximum(bands.upper);
  }

  /// Student curves whose scale matrix is the residuals' covariance, in pairs of opposite sign.
  void draw_mean_errors() {
    const auto freedom = static_cast<double>(residuals().freedom);
    random_engine rng(options_.seed);
    matrix<Real> mixtures(options_.draws, residuals().curves.rows());
    for (index_t k = 0; k < mixtures.rows(); k += 2) {
      const double factor =
          std::sqrt(freedom / (2 * draw_gamma(rng, freedom / 2) * double(mixtures.cols())));
      for (index_t i = 0; i < mixtures.cols(); ++i) mixtures(k, i) = factor * draw_normal(rng);
      if (k + 1 < mixtures.rows()) mixtures.row(k + 1) = -mixtures.row(k);
    }
    mean_errors_ = product(mixtures, residuals().curves);
  }

  fitted_model<Real> fitted_;
  band_options options_;
  std::optional<map_model<Real>> table_;
  jackknife_rule<Real> rule_;
  Real student_ = 0;
  matrix<Real> offsets_;  // In standardised units, a row for each level.
  vector<Real> curve_reach_;
  vector<Real> average_offsets_;
  matrix<Real> mean_errors_ = matrix<Real>(0, size);
  vector<Real> mesh_;
  vector<Real> lower_map_;
  vector<Real> upper_map_;
};

}  // namespace detail
}  // namespace monge
