// Everything that prediction needs, as plain data that can be saved and read back.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/models/map.hpp>
#include <monge/prediction/models/own.hpp>
#include <monge/prediction/models/stack.hpp>
#include <monge/prediction/residuals.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace monge {

/// The models that can be fitted and validated. A stack is a weighted mean of models, with weights
/// from held-out errors. docs/prediction.md describes each.
enum class model_kind : std::uint8_t {
  identity,    ///< The response is the covariate.
  barycenter,  ///< The covariate is ignored.
  map,         ///< The paper's monotone map.
  isotonic,    ///< The monotone map of Ghodrati and Panaretos.
  tangent,     ///< Regression between principal components, after Chen, Lin and Mueller.
  frechet,     ///< Global Frechet regression, of Petersen and Mueller: least squares at each level.
  linear,      ///< A stack of `tangent` and two ridge regressions.
  automatic,   ///< A stack of those, nonlinear ridge regressions, `isotonic` and trees.
  custom,      ///< A user's own.
};

/// In the order of `model_kind`.
inline constexpr std::array<std::string_view, 9> model_names{
    "identity", "barycenter", "map", "isotonic", "tangent", "frechet", "linear", "auto", "custom"};

/// That of `automatic` is "auto".
[[nodiscard]] constexpr std::string_view to_string(model_kind kind) {
  return model_names.at(static_cast<std::size_t>(kind));
}

/// The inverse of `to_string`. Throws std::invalid_argument for "custom" or an unknown name.
[[nodiscard]] inline model_kind to_model_kind(std::string_view name) {
  for (std::size_t k = 0; model_names.at(k) != "custom"; ++k) {
    if (model_names.at(k) == name) return static_cast<model_kind>(k);
  }
  detail::reject(
      "to_model_kind", "name is \"", name,
      "\", but must be identity, barycenter, map, isotonic, tangent, frechet, linear or auto");
}

/// Whether a model cannot do without a main distribution.
[[nodiscard]] constexpr bool needs_main(model_kind kind) {
  return kind != model_kind::barycenter && kind <= model_kind::tangent;
}

/// Whether it can be given other covariates, which the barycentre then ignores.
[[nodiscard]] constexpr bool takes_others(model_kind kind) {
  return kind == model_kind::barycenter || kind >= model_kind::tangent;
}

/// What `fit_model` returns and a `predictor` takes.
template <RealNumber Real = double>
struct fitted_model {
  model_kind kind = model_kind::automatic;
  std::variant<detail::stacked_model<Real>, map_model<Real>, detail::own_model<Real>> model{};
  detail::residual_model<Real> residuals{};
  interval<Real> domain{};       ///< What the main covariate spanned in training.
  std::vector<index_t> sizes{};  ///< The number of features of each covariate, the main one first.
  solver_status status = solver_status::unchecked;  ///< Of a map's chains, or a stack's weights.
  bool logarithmic = false;                         ///< As in `unit_options`.
  /// False if it learnt from plain quantiles on the grid, as in version 1 of the model file, and so
  /// must be given those.
  bool cell_means = true;
  std::vector<covariate_info> covariates{};  ///< In the order of `sizes`.
  /// For each covariate, the share of the responses' variance that it explains in held-out units.
  /// Only `automatic` learns this, and only if it has more than a main distribution.
  vector<Real> relevance{};

  /// Whether its first covariate is a main distribution.
  [[nodiscard]] bool has_main() const { return detail::has_main(covariates); }

  [[nodiscard]] bool converged() const { return status == solver_status::converged; }

  /// False after a fit to a single unit or group, which cannot show how units vary.
  [[nodiscard]] bool has_residuals() const { return residuals.curves.rows() > 0; }

  /// How many numbers describe a unit: the total of `sizes`.
  [[nodiscard]] index_t features() const {
    return std::accumulate(sizes.begin(), sizes.end(), index_t{0});
  }

  /// The name and weight of each member, if the model is a stack.
  [[nodiscard]] std::vector<std::pair<std::string, Real>> members() const {
    std::vector<std::pair<std::string, Real>> list;
    if (const auto* stack = std::get_if<detail::stacked_model<Real>>(&model)) {
      for (const auto& member : stack->members) list.emplace_back(member.name, member.weight);
    }
    return list;
  }

  /// Throws std::invalid_argument if the fit was cancelled, or the parts do not fit together, as
  /// they may not in a model that was read from a file.
  void check() const {
    if (status == solver_status::cancelled) detail::reject("fitted_model", "its fit was cancelled");
    if (sizes.empty() || sizes != detail::sizes_of(covariates))
      detail::reject("fitted_model", "sizes must hold the number of features of each covariate");
    for (std::size_t k = 1; k < covariates.size(); ++k) {
      if (covariates[k].kind == covariate_kind::main)
        detail::reject("fitted_model", "only the first covariate can be the main one");
    }
    if (!has_main() && (residuals.reach > 0 ||
                        std::visit([](const auto& part) { return part.needs_main(); }, model))) {
      detail::reject("fitted_model", "the model needs a main distribution, but has none");
    }
    if (relevance.size() > 0) detail::check_leverage("relevance", relevance, std::ssize(sizes));
    std::visit([&](const auto& part) { part.check(features()); }, model);
    detail::check_non_negative("fitted_model", "the width of domain", domain.width());
    residuals.check();
  }
};

}  // namespace monge
