// Everything that prediction needs, as plain data that can be saved and read back.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/isotonic.hpp>
#include <monge/prediction/linear.hpp>
#include <monge/prediction/map.hpp>
#include <monge/prediction/residuals.hpp>
#include <monge/prediction/stack.hpp>

#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <string_view>
#include <variant>
#include <vector>

namespace monge {

enum class model_kind : std::uint8_t {
  identity,    ///< The response is the covariate.
  barycenter,  ///< The covariate is ignored.
  map,         ///< The paper's monotone map.
  isotonic,    ///< The monotone map of Ghodrati and Panaretos.
  tangent,     ///< Regression between principal components, after Chen, Lin and Mueller.
  linear,      ///< A stack of `tangent` and two ridge regressions.
  automatic,   ///< A stack of those three, two nonlinear ridge regressions and `isotonic`.
};

/// In the order of `model_kind`.
inline constexpr std::array<std::string_view, 7> model_names{
    "identity", "barycenter", "map", "isotonic", "tangent", "linear", "auto"};

[[nodiscard]] constexpr std::string_view to_string(model_kind kind) {
  return model_names.at(static_cast<std::size_t>(kind));
}

[[nodiscard]] inline model_kind to_model_kind(std::string_view name) {
  for (std::size_t k = 0; k < model_names.size(); ++k) {
    if (model_names.at(k) == name) return static_cast<model_kind>(k);
  }
  detail::reject("to_model_kind", "name is \"", name,
                 "\", but must be identity, barycenter, map, isotonic, tangent, linear or auto");
}

template <RealNumber Real = double>
struct fitted_model {
  model_kind kind;
  std::variant<stacked_model<Real>, isotonic_model<Real>, map_model<Real>> model;
  residual_model<Real> residuals;
  interval<Real> domain;       ///< What the main covariate spanned in training.
  std::vector<index_t> sizes;  ///< The number of features of each covariate, the main one first.
  bool converged = true;       ///< False if a map's chains, or a stack's weights, did not.

  [[nodiscard]] index_t features() const {
    return std::accumulate(sizes.begin(), sizes.end(), index_t{0});
  }
};

namespace detail {

template <class Real>
void check_leverage(std::string_view name, const vector<Real>& values, index_t size) {
  check_shape("fitted_model", name, values, size);
  if (std::ranges::any_of(as_span(values), [](const Real& x) { return x < 0; }))
    reject("fitted_model", name, " has a negative entry");
}

template <class Real>
void check_part(const isotonic_model<Real>& model, index_t /*features*/) {
  check_leverage("knot_leverage", model.knot_leverage, model.map.knots().size());
}

template <class Real>
void check_part(const map_model<Real>& model, index_t /*features*/) {
  using std::abs;
  if (model.draws.size() == 0) return;
  check_shape("fitted_model", "draws", model.draws, model.mean.space().size(), model.draws.cols());
  for (index_t k = 0; k < model.draws.cols(); ++k) {
    const auto draw = column(model.draws, k);
    if (std::ranges::min(draw) < 0 || abs(sum(draw) - 1) > 1e-5) {
      reject("fitted_model", "draws[", k, "] must be non-negative and total 1");
    }
  }
}

template <class Real>
void check_part(const linear_model<Real>& model, index_t features) {
  constexpr std::string_view function = "fitted_model";
  const feature_map<Real>& map = model.features;
  check_shape(function, "features.center", map.center, features);
  check_shape(function, "features.scale", map.scale, features);
  if (map.whitening.cols() > 0) {
    check_shape(function, "landmarks", map.landmarks, features, map.whitening.rows());
    check_all_finite(function, "whitening", map.whitening);
  }
  check_all_finite(function, "cuts", map.cuts);
  check_finite(function, "cut_scale", map.cut_scale);
  const index_t scores = model.axes.cols();
  check_shape(function, "center", model.center, map.size());
  check_shape(function, "axes", model.axes, map.size(), scores);
  check_shape(function, "coefficients", model.coefficients, level_grid<Real>::size, 1 + scores);
  check_finite(function, "slope", model.slope);
  check_leverage("score_leverage", model.score_leverage, 1 + scores);
  check_non_negative(function, "outside_leverage", model.outside_leverage);
}

template <class Real>
void check_part(const stacked_model<Real>& model, index_t features) {
  using std::abs;
  check_non_negative("fitted_model", "error_size", model.error_size);
  Real total = 0;
  for (const auto& member : model.members) {
    check_non_negative("fitted_model", "a member's weight", member.weight);
    std::visit([&](const auto& part) { check_part(part, features); }, member.model);
    total += member.weight;
  }
  if (abs(total - 1) > 1e-5)
    reject("fitted_model", "the members' weights total ", total, ", not 1");
}

}  // namespace detail

/// Throws unless the parts of a model fit together, as they may not in one read from a file.
template <RealNumber Real>
void check_model(const fitted_model<Real>& fitted) {
  constexpr std::string_view function = "fitted_model";
  constexpr index_t blocks = level_grid<Real>::blocks;
  const auto is_known = [](index_t size) { return size == 1 || size == blocks; };
  if (fitted.sizes.empty() || fitted.sizes[0] != blocks ||
      !std::ranges::all_of(fitted.sizes, is_known)) {
    detail::reject(function, "sizes must start with ", blocks, ", and hold only that and 1");
  }
  std::visit([&](const auto& part) { detail::check_part(part, fitted.features()); }, fitted.model);
  detail::check_non_negative(function, "the width of domain", fitted.domain.width());

  const residual_model<Real>& residuals = fitted.residuals;
  detail::check_shape(function, "residuals.curves", residuals.curves, level_grid<Real>::size,
                      residuals.curves.cols());
  detail::check_between(function, "freedom", residuals.freedom, 1, Real(1e15));
  detail::check_positive(function, "typical_spread", residuals.typical_spread);
  detail::check_between(function, "spread_power", residuals.spread_power, 0, 1);
  if (!(residuals.range.width() >= 0)) {
    detail::reject(function, "range runs from ", residuals.range.lower, " to ",
                   residuals.range.upper);
  }
}

}  // namespace monge
