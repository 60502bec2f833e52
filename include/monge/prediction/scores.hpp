// The results of validation, and the comparisons that follow from them.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/held_out.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace monge {

/// One model's record on units that it had not seen. Vectors and rows follow
/// `validation::units`.
template <RealNumber Real = double>
struct model_score {
  std::string name{};
  vector<Real> distances{};    ///< W_2 between the predicted and the observed response.
  vector<Real> coverages{};    ///< The share of levels at which the predictive band holds it.
  vector<Real> band_widths{};  ///< The band's mean width over the levels.
  matrix<Real> predicted{};    ///< At `validation::levels`. Against `observed`, the residual maps.
  mean_estimate<Real> mean_w2{};
  mean_estimate<Real> excess{};  ///< The paired difference in W_2 from the best model.
  Real r_squared = 0;  ///< 1 - sum of W_2^2 / the barycentre's; NaN if the responses are all equal.
  /// The weighted mean of `coverages`. So are `band_width` and `curve_coverage`.
  Real coverage = 0;
  Real band_width = 0;
  index_t unconverged_folds = 0;
  vector<Real> curves_held{};  ///< 1 where the band for the whole curve holds it, and else 0.
  Real curve_coverage = 0;
};

/// What `validate` returns. A method that is given an unknown name throws std::invalid_argument.
template <RealNumber Real = double>
struct validation {
  std::vector<index_t> units{};  ///< Those of positive weight, as indices into the data.
  std::vector<index_t> fold{};   ///< The fold in which each was held out.
  index_t folds = 0;
  vector<Real> weights{};                      ///< They total 1.
  std::vector<std::vector<index_t>> groups{};  ///< Positions in `units`.
  vector<Real> levels{};                       ///< Those at which the curves are kept.
  matrix<Real> observed{};  ///< The responses' quantiles there, a row for each unit.
  double predictive_level = 0;
  std::vector<model_score<Real>> models{};
  /// Converged if every fit was. After `cancelled` there are no `models`.
  solver_status status = solver_status::unchecked;

  [[nodiscard]] const model_score<Real>& operator[](std::string_view name) const {
    for (const model_score<Real>& model : models) {
      if (model.name == name) return model;
    }
    detail::reject("validation", "no model is named \"", name, "\"");
  }

  /// The model with the least mean W_2. Throws std::invalid_argument after `cancelled`.
  [[nodiscard]] const model_score<Real>& best() const {
    if (models.empty()) detail::reject("validation", "it was cancelled, and has no models");
    return *std::min_element(models.begin(), models.end(), [](const auto& a, const auto& b) {
      return a.mean_w2.value < b.mean_w2.value;
    });
  }

  /// The mean of a number for each unit, in O(n). Throws std::invalid_argument for another size.
  [[nodiscard]] mean_estimate<Real> average(const vector<Real>& values) const {
    detail::check_size("validation::average", "values", values.size(), weights.size());
    return detail::grouped_mean(values, weights, groups);
  }

  /// The mean W_2 of model a less that of model b, paired by unit.
  [[nodiscard]] mean_estimate<Real> difference(std::string_view a, std::string_view b) const {
    return average((*this)[a].distances - (*this)[b].distances);
  }

  /// The positions in `units` of the `count` that a model predicts worst, the worst first. It
  /// sorts the units.
  [[nodiscard]] std::vector<index_t> worst(std::string_view name, index_t count) const {
    detail::check_non_negative("validation::worst", "count", count);
    const vector<Real> negated = -(*this)[name].distances;
    std::vector<index_t> order = sorted_order(detail::as_span(negated));
    order.resize(static_cast<std::size_t>(std::min(count, negated.size())));
    return order;
  }
};

}  // namespace monge
