// Predictions for new covariates, with a band for the mean response and one for the unit itself.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/prediction/fitted_model.hpp>
#include <monge/prediction/grid.hpp>
#include <monge/prediction/uncertainty.hpp>

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

namespace monge {

/// The levels 0.01, 0.02, ..., 0.99.
template <RealNumber Real = double>
[[nodiscard]] vector<Real> percent_levels() {
  return vector<Real>::LinSpaced(99, 1, 99) / Real(100);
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

}  // namespace detail

/// A fitted model with its bands worked out. Every method is const, and safe to call from threads.
/// `others` is a unit of a `covariate_table` that is coded as the one in training was.
template <RealNumber Real = double>
class predictor {
 public:
  using value_type = Real;

  /// It takes some milliseconds, whatever the number of training units. Throws
  /// std::invalid_argument if `fitted.check()` does, a level is outside (0, 1), or `draws` is
  /// outside [0, 100000].
  explicit predictor(fitted_model<Real> fitted, const band_options& options = {})
      : curves_(std::move(fitted), options) {}

  [[nodiscard]] const fitted_model<Real>& model() const { return curves_.fitted(); }
  [[nodiscard]] const band_options& options() const { return curves_.options(); }

  /// The response's quantiles. A map is applied to the covariate's own quantiles at `levels`; any
  /// other model is read off the grid. The cost is linear in the levels and in the size of `x`.
  /// Throws std::invalid_argument if a level is outside [0, 1], a quantile of `x` is not finite, or
  /// `x` and `others` are not the covariates that the model takes.
  template <Measure M, ContiguousNumbers Levels = vector<Real>>
  [[nodiscard]] prediction<Real> predict(const M& x, const Levels& levels = percent_levels<Real>(),
                                         const vector<Real>& others = {}) const {
    const vector<Real> p = detail::to_vector<Real>(levels);
    for (const Real& level : p) detail::check_between("predict", "a level", level, 0, 1);
    const auto unit = curves_.at(x, others);
    prediction<Real> result =
        curves_.quantiles(unit, detail::level_reader<Real>(p), detail::finite_quantiles(x, p, "x"));
    result.average = curves_.average(unit, x);
    if (model().has_main()) result.mass_outside = detail::mass_outside(x, model().domain);
    return result;
  }

  /// The same for many covariates, on threads. The result takes 64 bytes for each unit and level,
  /// so pass very many in batches. Throws `cancelled_error` if `progress` cancels it.
  template <MeasureRange Measures, ContiguousNumbers Levels = vector<Real>>
  [[nodiscard]] std::vector<prediction<Real>> predict(
      const Measures& x, const Levels& levels = percent_levels<Real>(),
      const covariate_table<Real>& others = {}, int threads = 0,
      const progress_callback& progress = {}) const {
    if (!others.sizes().empty()) {
      detail::check_size("predict", "others", others.features().rows(), std::size(x));
    }
    const covariate_table<Real> coded = others.coded_as(model().covariates);
    std::vector<prediction<Real>> results(std::size(x));
    detail::progress_meter meter(progress, "predicting", std::ssize(results));
    parallel_for(std::ssize(results), threads, [&](index_t i, int /*worker*/) {
      if (meter.cancelled()) return;
      results[i] = predict(x[i], levels, coded.unit(i));
      meter.advance();
    });
    if (meter.cancelled()) throw cancelled_error();
    return results;
  }

  /// The same for a model that has no main distribution.
  template <ContiguousNumbers Levels = vector<Real>>
  [[nodiscard]] std::vector<prediction<Real>> predict(
      const covariate_table<Real>& covariates, const Levels& levels = percent_levels<Real>(),
      int threads = 0, const progress_callback& progress = {}) const {
    const std::vector<no_distribution> none(static_cast<std::size_t>(covariates.size()));
    return predict(none, levels, covariates, threads, progress);
  }

  /// The mean response as a law, with its own `quantile`, `cdf` and `mean`. If the responses have
  /// atoms, which a mean of quantiles would blur, it is the mixture of the unit's outcomes,
  /// of which there are up to 500. Throws as `predict` does.
  template <Measure M>
  [[nodiscard]] piecewise_measure<Real> distribution(const M& x,
                                                     const vector<Real>& others = {}) const {
    const auto unit = curves_.at(x, others);
    if (model().residuals.atoms.empty()) return curves_.law(unit.center);
    return curves_.law_of_values(curves_.draw_units(unit));
  }

  /// For the library's own use: the same predictions, and their draws, as curves on the grid.
  [[nodiscard]] const detail::uncertain_curves<Real>& curves() const { return curves_; }

 private:
  detail::uncertain_curves<Real> curves_;
};

}  // namespace monge
