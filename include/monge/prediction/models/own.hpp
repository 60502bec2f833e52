// A user's own model. It only has to predict: its errors are learnt by fitting it again.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/residuals.hpp>
#include <monge/prediction/sampled_set.hpp>

#include <algorithm>
#include <concepts>
#include <functional>
#include <memory>
#include <type_traits>
#include <vector>

namespace monge {

/// A fitted regression. `quantiles(x)` estimates the response's mean quantile function on the
/// `level_grid`. It need not be monotone, and is called from several threads at once.
template <class M, class Real = double>
concept DistributionModel = requires(const M& m, const covariate<Real>& x) {
  { m.quantiles(x) } -> std::convertible_to<vector<Real>>;
};

/// A function from a `training_set` to such a model, which must not refer to that set.
template <class F, class Real = double>
concept ModelFitter = DistributionModel < std::invoke_result_t < const F&,
        const training_set<Real>
& >, Real > ;

namespace detail {

template <class Real>
struct own_model {
  std::function<vector<Real>(const covariate<Real>&)> quantiles;
  std::function<Real(const covariate<Real>&)> leverage;

  [[nodiscard]] curve_estimate<Real> at(const covariate<Real>& x) const {
    return {quantiles(x), leverage(x)};
  }
  [[nodiscard]] bool needs_main() const { return false; }
  void check(index_t /*features*/) const {}
};

/// The model of all the units, and K = 20 more that each leave out a part of the groups. These give
/// the held-out predictions, and the jackknife's variance of the prediction at any x,
///   V(x) = (K - 1) / K times the sum over k of |f_k(x) - their mean|^2.
/// The leverage is V(x) over a residual's variance there. As V(x) is noisy, that counts only where
/// it passes its mean over the training units, and a plain mean's 1 / n. To it is added the squared
/// bias that the held-out residuals show.
template <class Real, ModelFitter<Real> Fit>
[[nodiscard]] cross_fitted<own_model<Real>, Real> fit_own(const sampled_set<Real>& units,
                                                          const Fit& fit,
                                                          const progress_callback& progress) {
  const training_set<Real>& data = units.all();
  const training_set<Real>& sample = units.sample();
  using predictor = std::function<vector<Real>(const covariate<Real>&)>;
  const auto fit_to = [&](const training_set<Real>& part) -> predictor {
    using Model = std::remove_cvref_t<decltype(fit(part))>;
    return [model = std::make_shared<const Model>(fit(part))](const covariate<Real>& x) {
      vector<Real> curve = model->quantiles(x);
      check_size("fit_model", "the result of quantiles(x)", curve.size(), level_grid<Real>::size);
      check_all_finite("fit_model", "quantiles(x)", curve);
      return curve;
    };
  };
  const index_t parts = std::min<index_t>(20, std::ssize(data.groups()));
  if (parts < 2)
    reject("fit_model", "a custom model needs at least two units or groups, but has one");

  progress_meter meter(progress, "fitting", parts);
  std::vector<predictor> refits;
  for (index_t k = 0; k < parts; ++k) {
    std::vector<index_t> kept;
    for (index_t g = 0; g < std::ssize(data.groups()); ++g) {
      if (g % parts != k) kept.insert(kept.end(), data.groups()[g].begin(), data.groups()[g].end());
    }
    refits.push_back(fit_to(data.subset(kept)));
    if (!meter.advance()) return {{}, {}, solver_status::cancelled};
  }
  held_out_fit<Real> held_out{sample.after(), vector<Real>::Zero(sample.size())};
  for (index_t i = 0; i < sample.size(); ++i) {
    held_out.quantiles.row(i) =
        refits[data.group_of(units.rows()[i]) % parts](sample.covariate_of(i));
  }

  const residual_model<Real> raw = fit_residuals(units, held_out, data.response_range());
  const Real error = root_mean_square(curve_norms(raw.curves));
  const Real bias = curve_norm<Real>(raw.curves.colwise().mean());
  const auto variance = [refits, raw, error](const covariate<Real>& x) -> Real {
    if (error == 0) return 0;
    matrix<Real> curves(std::ssize(refits), level_grid<Real>::size);
    for (index_t k = 0; k < curves.rows(); ++k) curves.row(k) = refits[k](x);
    const auto count = Real(curves.rows());
    const vector<Real> even = vector<Real>::Constant(curves.rows(), 1 / count);
    const Real size = error * raw.scale(mean_row(curves, even));
    return (count - 1) / count * (curve_norms(centered(curves, even)) / size).squaredNorm();
  };
  Real least = 0;
  for (index_t i = 0; i < sample.size(); ++i)
    least += sample.weights()[i] * variance(sample.covariate_of(i));
  least = std::max<Real>(least, 1 / data.effective_size());
  const Real squared_bias = error > 0 ? square<Real>(bias / error) : Real(0);
  held_out.leverage.setConstant(least + squared_bias);
  const auto leverage = [=](const covariate<Real>& x) -> Real {
    return std::max(variance(x), least) + squared_bias;
  };
  return {{fit_to(data), leverage}, std::move(held_out)};
}

}  // namespace detail
}  // namespace monge
