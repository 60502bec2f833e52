// The ways to continue a series of quantile functions Q_1, ..., Q_n. None feeds a regression its
// own output, and none grows faster than linearly.
#pragma once

#include <monge/core/types.hpp>
#include <monge/prediction/chosen.hpp>
#include <monge/prediction/forecast/results.hpp>
#include <monge/prediction/forecast/season.hpp>
#include <monge/prediction/forecast/value_trends.hpp>
#include <monge/prediction/grid.hpp>

#include <algorithm>
#include <array>
#include <utility>

namespace monge::detail {

/// Continues centred vectors z_t, the columns. Their state s_t = s_{t-1} + gain (z_t - s_{t-1})
/// foretells z_{t+1} by weighted least squares as b s_t, and so z_{n+h} as
/// b (1 - gain + gain b)^(h-1) s_n. The result has a row for each step.
template <class Real>
[[nodiscard]] matrix<Real> fade(const matrix<Real>& z, const vector<Real>& weights,
                                const Real& gain, index_t steps) {
  const Real most_persistence(0.98);  // Below 1, so that the forecast settles.
  vector<Real> state = vector<Real>::Zero(z.rows());
  Real covariance = 0;
  Real variance = 0;
  for (index_t t = 0; t < z.cols(); ++t) {
    covariance += weights.dot(state.cwiseProduct(z.col(t)));
    variance += weights.dot(state.cwiseAbs2());
    state += gain * (z.col(t) - state);
  }
  const Real b =
      variance > 0 ? std::clamp<Real>(covariance / variance, 0, most_persistence) : Real(0);
  matrix<Real> future(steps, z.rows());
  for (index_t h = 0; h < steps; ++h) {
    future.row(h) = b * state;
    state *= 1 - gain + gain * b;
  }
  return future;
}

/// Centred curves in three parts, which `fade` each with its own b: a shift, a stretch of the
/// barycenter, and the rest. Returns, for one, forget their mean at once but their spread slowly. A
/// level at which the curves never vary stays as it is.
template <class Real>
class reverting_parts {
 public:
  /// `z` has a column for each curve, less the barycenter `center`.
  reverting_parts(matrix<Real> z, const vector<Real>& center) : rest_(std::move(z)) {
    const vector<Real>& weights = level_grid<Real>::get().weights;
    const auto share = [&](const vector<Real>& direction) -> vector<Real> {
      const Real size = weights.dot(direction.cwiseAbs2());
      return weights.cwiseProduct(direction) / (size > 0 ? size : Real(1));
    };
    const vector<Real> shift = (rest_.array() != 0).rowwise().any().template cast<Real>();
    directions_ = {shift, shift.array() * (center.array() - share(shift).dot(center))};
    for (std::size_t k = 0; k < directions_.size(); ++k) {
      amounts_[k] = rest_.transpose() * share(directions_[k]);
      rest_.noalias() -= directions_[k] * amounts_[k].transpose();
    }
  }

  [[nodiscard]] matrix<Real> continued(const Real& gain, index_t steps) const {
    matrix<Real> future = fade(rest_, level_grid<Real>::get().weights, gain, steps);
    for (std::size_t k = 0; k < directions_.size(); ++k) {
      const vector<Real> amounts =
          fade<Real>(amounts_[k].transpose(), vector<Real>::Ones(1), gain, steps);
      future += amounts * directions_[k].transpose();
    }
    return future;
  }

 private:
  matrix<Real> rest_;
  std::array<vector<Real>, 2> directions_;
  std::array<vector<Real>, 2> amounts_;
};

/// The forecasts of each form, with a row for each step.
template <class Real>
using form_forecasts = std::array<matrix<Real>, forecast_forms.size()>;

/// A series of curves on the grid, which every form can continue from any origin.
template <class Real>
class curve_series {
 public:
  curve_series(matrix<Real> curves, index_t period, const interval<Real>& domain)
      : curves_(std::move(curves)), period_(period), domain_(domain), trends_(curves_) {}

  [[nodiscard]] const matrix<Real>& curves() const { return curves_; }
  [[nodiscard]] index_t size() const { return curves_.rows(); }
  [[nodiscard]] index_t period() const { return period_; }
  [[nodiscard]] const interval<Real>& domain() const { return domain_; }

  /// What follows the first `n` curves, from those alone. Every form but `no_change` takes the
  /// season out and puts it back. What is left of a curve is no quantile function, so `map` and
  /// `hazard` are then the same as `drift`.
  [[nodiscard]] form_forecasts<Real> continued(index_t n, index_t steps) const {
    const Real smoothing_gain(0.3);  // On monthly returns, 0.25 to 0.35 do equally well.
    matrix<Real> past = curves_.topRows(n);
    const matrix<Real> cycle = seasonal_cycle(past, period_);
    if (period_ > 1) past -= cycle(phases(0, n, period_), Eigen::indexing::all);
    const matrix<Real> season = chosen_rows(cycle, phases(n, steps, period_));
    const vector<Real> center = mean_row(past, equal_shares<Real>(n));
    matrix<Real> z = past.transpose().colwise() - center;
    const vector<Real> t = centered_times<Real>(n);
    const vector<Real> h = vector<Real>::LinSpaced(steps, 1, Real(steps));
    const vector<Real> slope = z * t / t.squaredNorm();
    const reverting_parts<Real> parts(std::move(z), center);
    const vector<Real> rate = (past.row(n - 1) - past.row(0)) / Real(n - 1);

    const matrix<Real> barycenter = season.rowwise() + center.transpose();
    const matrix<Real> drift = (season + h * rate.transpose()).rowwise() + past.row(n - 1);
    form_forecasts<Real> forms{curves_.row(n - 1).replicate(steps, 1),
                               barycenter,
                               barycenter + parts.continued(Real(1), steps),
                               barycenter + parts.continued(smoothing_gain, steps),
                               barycenter + (h.array() + t[n - 1]).matrix() * slope.transpose(),
                               drift,
                               period_ > 1 ? drift : trends_.by_map(past, steps, domain_),
                               period_ > 1 ? drift : trends_.by_hazard(past, steps)};
    for (matrix<Real>& form : forms) {
      for (index_t k = 0; k < steps; ++k)
        form.row(k) = nearest_quantiles<Real>(form.row(k), domain_);
    }
    return forms;
  }

 private:
  matrix<Real> curves_;
  index_t period_;
  interval<Real> domain_;
  value_trends<Real> trends_;
};

/// The forms' forecasts for one step, a form in each row.
template <class Real>
[[nodiscard]] matrix<Real> at_step(const form_forecasts<Real>& forms, index_t step) {
  matrix<Real> rows(std::ssize(forms), level_grid<Real>::size);
  for (index_t m = 0; m < rows.rows(); ++m) rows.row(m) = forms[m].row(step);
  return rows;
}

}  // namespace monge::detail
