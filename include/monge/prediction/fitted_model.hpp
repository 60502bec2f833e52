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

enum class model_kind : std::uint8_t {
  identity,    ///< The response is the covariate.
  barycenter,  ///< The covariate is ignored.
  map,         ///< The paper's monotone map.
  isotonic,    ///< The monotone map of Ghodrati and Panaretos.
  tangent,     ///< Regression between principal components, after Chen, Lin and Mueller.
  linear,      ///< A stack of `tangent` and two ridge regressions.
  automatic,   ///< A stack of those three, two nonlinear ridge regressions and `isotonic`.
  custom,      ///< A user's own.
};

/// In the order of `model_kind`.
inline constexpr std::array<std::string_view, 8> model_names{
    "identity", "barycenter", "map", "isotonic", "tangent", "linear", "auto", "custom"};

[[nodiscard]] constexpr std::string_view to_string(model_kind kind) {
  return model_names.at(static_cast<std::size_t>(kind));
}

[[nodiscard]] inline model_kind to_model_kind(std::string_view name) {
  for (std::size_t k = 0; model_names.at(k) != "custom"; ++k) {
    if (model_names.at(k) == name) return static_cast<model_kind>(k);
  }
  detail::reject("to_model_kind", "name is \"", name,
                 "\", but must be identity, barycenter, map, isotonic, tangent, linear or auto");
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

  [[nodiscard]] bool converged() const { return status == solver_status::converged; }

  /// False after a fit to a single unit or group, which cannot show how units vary.
  [[nodiscard]] bool has_residuals() const { return residuals.curves.rows() > 0; }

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

  /// Throws unless the parts fit together, as they may not in a model that was read from a file.
  void check() const {
    if (status == solver_status::cancelled) detail::reject("fitted_model", "its fit was cancelled");
    constexpr index_t blocks = level_grid<Real>::blocks;
    const auto is_known = [](index_t size) { return size == 1 || size == blocks; };
    if (sizes.empty() || sizes[0] != blocks || !std::all_of(sizes.begin(), sizes.end(), is_known)) {
      detail::reject("fitted_model", "sizes must start with ", blocks,
                     ", and hold only that and 1");
    }
    std::visit([&](const auto& part) { part.check(features()); }, model);
    detail::check_non_negative("fitted_model", "the width of domain", domain.width());
    residuals.check();
  }
};

}  // namespace monge
