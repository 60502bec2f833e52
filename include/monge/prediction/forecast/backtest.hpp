// The rolling-origin backtest, which weighs the forms and measures the errors of their blend.
#pragma once

#include <monge/core/progress.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/forecast/forms.hpp>
#include <monge/prediction/grid.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

namespace monge::detail {

/// Every form's forecasts from each of the latest origins. An origin is a number of known curves.
template <class Real>
class rolling_origins {
 public:
  /// If a form is given, it gets all the weight.
  rolling_origins(const curve_series<Real>& series, std::optional<forecast_form> form,
                  const progress_callback& progress)
      : form_(form),
        end_(series.size()),
        first_(std::max({series.period() + 1, end_ / 4, end_ - most_origins})),
        first_scored_(first_ + std::max<index_t>(1, (end_ - first_) / 6)),
        horizon_(std::clamp<index_t>((end_ - first_scored_) / 2, 1, longest_horizon)),
        rounding_(rounding_of(magnitude(series.curves()))) {
    progress_meter meter(progress, "backtest", end_ - first_);
    for (index_t origin = first_; origin < end_; ++origin) {
      const index_t steps = std::min(horizon_, end_ - origin);
      const auto& forms = forecasts_.emplace_back(series.continued(origin, steps));
      matrix<Real>& distances = distances_.emplace_back(steps, std::ssize(forms));
      for (index_t m = 0; m < distances.cols(); ++m)
        distances.col(m) = curve_norms<Real>(forms[m] - series.curves().middleRows(origin, steps));
      meter.advance_or_throw();
    }
    for (index_t origin = first_scored_; origin <= end_; ++origin)
      weights_.push_back(weights_at(origin));
  }

  [[nodiscard]] index_t horizon() const { return horizon_; }
  [[nodiscard]] const matrix<Real>& weights() const { return weights_.back(); }

  /// The blend's forecasts h steps ahead, for the last curves of the series.
  [[nodiscard]] matrix<Real> blended(index_t h) const {
    matrix<Real> curves(end_ - h + 1 - first_scored_, level_grid<Real>::size);
    for (index_t k = 0; k < curves.rows(); ++k) {
      curves.row(k) = mean_row<Real>(at_step(forecasts_[first_scored_ - first_ + k], h - 1),
                                     weights_[k].row(h - 1));
    }
    return curves;
  }

  /// The forms' mean errors over the same forecasts.
  [[nodiscard]] vector<Real> form_errors(index_t h) const {
    return mean_distances(h, first_scored_, end_ - h + 1);
  }

 private:
  static constexpr index_t most_origins = 120;  // These two bound the time and the memory.
  static constexpr index_t longest_horizon = 30;
  // Set on life tables, returns and simulated series; docs/forecast.md has the study.
  static constexpr double sharpness = 1.5;
  /// Where the errors leave it open, this prefers the trend that stays within the values seen.
  static constexpr double hazard_prior = 3;

  [[nodiscard]] vector<Real> mean_distances(index_t h, index_t from, index_t to) const {
    vector<Real> total = vector<Real>::Zero(forecast_forms.size());
    for (index_t origin = from; origin < to; ++origin)
      total += distances_[origin - first_].row(h - 1);
    return total / Real(to - from);
  }

  /// The weights that `known` curves give. With E_k a form's mean error in N_k forecasts k steps
  /// ahead, its weight h steps ahead is in proportion to
  ///
  ///     prior * exp(-sharpness * mean over k <= h of N_k / sqrt(k) * log E_k).
  ///
  /// That is a tempered likelihood, in which forecasts that overlap count for less.
  [[nodiscard]] matrix<Real> weights_at(index_t known) const {
    matrix<Real> weights = matrix<Real>::Zero(horizon_, forecast_forms.size());
    if (form_) {
      weights.col(index_of(*form_)).setOnes();
      return weights;
    }
    Eigen::ArrayX<Real> loss = Eigen::ArrayX<Real>::Zero(weights.cols());
    for (index_t h = 1; h <= horizon_; ++h) {
      if (const index_t count = known - h + 1 - first_; count > 0) {
        loss += Real(double(count) / std::sqrt(double(h))) *
                (mean_distances(h, first_, first_ + count).array() + rounding_).log();
      }
      vector<Real> odds = (Real(sharpness / double(h)) * (loss.minCoeff() - loss)).exp();

      odds[index_of(forecast_form::hazard)] *= Real(hazard_prior);
      weights.row(h - 1) = odds / odds.sum();
    }
    return weights;
  }

  std::optional<forecast_form> form_;
  index_t end_;
  index_t first_;
  index_t first_scored_;  ///< The origins before it only give the first weights.
  index_t horizon_;
  Real rounding_;
  std::vector<form_forecasts<Real>> forecasts_;  ///< From `first_` on.
  std::vector<matrix<Real>> distances_;          ///< Likewise; steps by forms.
  std::vector<matrix<Real>> weights_;            ///< From `first_scored_` to `end_`.
};

}  // namespace monge::detail
