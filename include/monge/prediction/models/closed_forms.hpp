// The models that have closed forms, fitted to one training set and sharing their parts.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/fitted_model.hpp>
#include <monge/prediction/models/isotonic.hpp>
#include <monge/prediction/training_set.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace monge::detail {

/// A model with its residuals, whose predictions stay in `range`.
template <class Model, class Real>
[[nodiscard]] fitted_model<Real> finish(const training_set<Real>& data, model_kind kind,
                                        cross_fitted<Model, Real> fitted,
                                        const interval<Real>& range) {
  return {kind,
          std::move(fitted.model),
          fit_residuals(data, fitted.held_out, range),
          data.domain(),
          data.sizes(),
          fitted.status,
          data.logarithmic()};
}

/// Each part is fitted when it is first needed, so `automatic` leaves the other models nearly free.
template <class Real>
class closed_forms {
 public:
  explicit closed_forms(training_set<Real> data) : data_(std::move(data)) {}
  closed_forms(const closed_forms&) = delete;  // The designs point to the data.
  closed_forms& operator=(const closed_forms&) = delete;
  ~closed_forms() = default;

  [[nodiscard]] const training_set<Real>& data() const { return data_; }

  /// Any model but `map`, which needs the distributions themselves. Takes two groups or more.
  [[nodiscard]] fitted_model<Real> fit(model_kind kind, const progress_callback& progress = {}) {
    if (data_.groups().size() < 2) {
      reject("fit_model", "the ", to_string(kind),
             " model needs at least two units or groups, but has one");
    }
    if (kind == model_kind::custom)
      reject("fit_model", "a custom model needs the function that fits it");
    if (kind == model_kind::identity) return identity();
    if (kind == model_kind::isotonic)
      return finish(data_, kind, isotonic(), data_.response_range());
    std::vector<part> parts{kind == model_kind::barycenter ? barycenter : tangent};
    if (kind >= model_kind::linear) parts.insert(parts.end(), {concurrent, standardized});
    if (kind == model_kind::automatic) parts.insert(parts.end(), {radial, cdf});

    stacked_model<Real> model;
    std::vector<const held_out_fit<Real>*> fits;
    const auto add = [&](std::string_view name, const auto& member) {
      model.members.push_back({std::string(name), 0, member.model});
      fits.push_back(&member.held_out);
    };
    progress_meter meter(progress, "fitting", std::ssize(parts));
    for (const part which : parts) {
      add(recipes.at(which).name, linear(which));
      if (!meter.advance()) return {.kind = kind, .status = solver_status::cancelled};
    }
    if (kind == model_kind::automatic) add("isotonic", isotonic());
    return finish(data_, kind, fit_stack(data_, std::move(model), fits), data_.response_range());
  }

  /// Gives predictive bands to a map that was fitted to these data, without fitting it again:
  /// leaving a group out is taken to move it as it moves the isotonic map, the most flexible of its
  /// kind. That says nothing of where the map is ill determined, as between units that barely
  /// overlap. So where the two maps differ, the squared difference over that of a typical error
  /// counts as leverage.
  [[nodiscard]] fitted_model<Real> with_bands(map_model<Real> map, solver_status status) {
    const map_model<Real> table = map.table();
    const auto gap = [&](const vector<Real>& x) -> vector<Real> {
      return table(x) - isotonic().model(x);
    };
    held_out_fit<Real> held_out = isotonic().held_out;
    const index_t count = held_out.quantiles.rows();
    for (index_t i = 0; i < count; ++i) held_out.quantiles.row(i) += gap(data_.before().row(i));
    const Real error =
        count == 0
            ? Real(0)
            : curve_norm(curve_norms<Real>(data_.after() - held_out.quantiles), data_.weights());
    if (error > 0) {
      map.knots = map.mesh();
      map.knot_leverage = (gap(map.knots) / error).cwiseAbs2();
    }
    for (index_t i = 0; i < count; ++i) held_out.leverage[i] = map.leverage(data_.covariate_of(i));

    const map_space<builtin_basis<Real>> space = map.mean.space();
    const interval<Real> seen = data_.response_range();
    fitted_model<Real> fitted = finish<map_model<Real>, Real>(
        data_, model_kind::map, {std::move(map), std::move(held_out), status},
        {std::min(seen.lower, space.response_domain().lower),
         std::max(seen.upper, space.response_domain().upper)});
    fitted.domain = space.domain();
    return fitted;
  }

 private:
  enum part : std::uint8_t { barycenter, tangent, concurrent, standardized, radial, cdf };
  struct recipe {
    std::string_view name;
    feature_kind features;
    bool has_slope;
  };
  // The radial ridge has a slope, as its bumps alone would flatten a trend beyond the data.
  static constexpr std::array<recipe, 6> recipes{
      {{"barycenter", feature_kind::wasserstein, false},
       {"tangent", feature_kind::wasserstein, false},
       {"concurrent ridge", feature_kind::wasserstein, true},
       {"standardized ridge", feature_kind::standardized, false},
       {"radial ridge", feature_kind::radial, true},
       {"cdf ridge", feature_kind::cdf, false}}};

  const cross_fitted<map_model<Real>, Real>& isotonic() {
    if (!isotonic_) isotonic_ = fit_isotonic(data_);
    return *isotonic_;
  }

  const cross_fitted<linear_model<Real>, Real>& linear(part which) {
    auto& result = linear_.at(which);
    if (result) return *result;
    const feature_kind kind = recipes.at(which).features;
    auto& design = designs_.at(static_cast<std::size_t>(kind));
    if (!design) design.emplace(data_, kind);
    if (which == barycenter) return result.emplace(design->barycenter());
    if (which == tangent) return result.emplace(design->tangent());
    return result.emplace(design->ridge(recipes.at(which).has_slope));
  }

  [[nodiscard]] fitted_model<Real> identity() const {
    const vector<Real> ends = vector<Real>::Unit(2, 1);
    return finish<map_model<Real>, Real>(
        data_, model_kind::identity,
        {{broken_line_map(ends, ends)}, {data_.before(), vector<Real>::Zero(data_.size())}},
        whole_line<Real>());
  }

  training_set<Real> data_;
  std::optional<cross_fitted<map_model<Real>, Real>> isotonic_;
  std::array<std::optional<linear_design<Real>>, 4> designs_;
  std::array<std::optional<cross_fitted<linear_model<Real>, Real>>, recipes.size()> linear_;
};

}  // namespace monge::detail
