// The models that have closed forms, fitted to one training set and sharing their parts.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/fitted_model.hpp>
#include <monge/prediction/posterior_model.hpp>
#include <monge/prediction/training_set.hpp>

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace monge {

/// Each part is fitted when it is first needed, so `automatic` leaves the other models nearly free.
template <RealNumber Real = double>
class model_fitter {
 public:
  explicit model_fitter(training_set<Real> data) : data_(std::move(data)) {}

  [[nodiscard]] const training_set<Real>& data() const { return data_; }

  /// Any model but `map`, which needs the distributions themselves. Takes two groups or more.
  [[nodiscard]] fitted_model<Real> fit(model_kind kind) {
    if (data_.groups().size() < 2) {
      detail::reject("fit_model", "the ", to_string(kind),
                     " model needs at least two units or groups, but has one");
    }
    switch (kind) {
      case model_kind::identity:
        return identity();
      case model_kind::barycenter:
        return stack(kind, {barycenter}, false);
      case model_kind::isotonic:
        return finish(kind, isotonic().model, isotonic().held_out, data_.response_range());
      case model_kind::tangent:
        return stack(kind, {tangent}, false);
      case model_kind::linear:
        return stack(kind, {tangent, concurrent, standardized}, false);
      case model_kind::automatic:
        return stack(kind, {tangent, concurrent, standardized, kernel, cdf}, true);
      case model_kind::map:
        break;
    }
    detail::reject("model_fitter", "the map model is fitted elsewhere; pass it to `adopt`");
  }

  /// Gives predictive bands to a map that was fitted to these data.
  [[nodiscard]] fitted_model<Real> adopt(map_model<Real> map) {
    return with_bands(std::move(map), data_, isotonic());
  }

 private:
  enum part : std::uint8_t { barycenter, tangent, concurrent, standardized, kernel, cdf };
  struct recipe {
    std::string_view name;
    feature_kind features;
    bool has_slope;
  };
  // The kernel has a concurrent slope, as its bumps alone would flatten a trend beyond the data.
  static constexpr std::array<recipe, 6> recipes{
      {{"barycenter", feature_kind::wasserstein, false},
       {"tangent", feature_kind::wasserstein, false},
       {"concurrent ridge", feature_kind::wasserstein, true},
       {"standardized ridge", feature_kind::standardized, false},
       {"kernel ridge", feature_kind::kernel, true},
       {"cdf ridge", feature_kind::cdf, false}}};

  const model_fit<isotonic_model<Real>>& isotonic() {
    if (!isotonic_) isotonic_ = fit_isotonic(data_);
    return *isotonic_;
  }

  const model_fit<linear_model<Real>>& linear(part which) {
    auto& result = linear_.at(which);
    if (result) return *result;
    const feature_kind kind = recipes.at(which).features;
    auto& design = designs_.at(static_cast<std::size_t>(kind));
    if (!design) design.emplace(data_, kind);
    if (which == barycenter) return result.emplace(design->barycenter(data_));
    if (which == tangent) return result.emplace(design->tangent(data_));
    return result.emplace(design->ridge(data_, recipes.at(which).has_slope));
  }

  [[nodiscard]] fitted_model<Real> identity() const {
    const auto ends = detail::to_vector<Real>(std::array{0, 1});
    return finish(
        model_kind::identity, isotonic_model<Real>{{ends, ends}, detail::filled<Real>(2, 0)},
        {data_.before(), detail::filled<Real>(data_.size(), 0)}, detail::whole_line<Real>());
  }

  [[nodiscard]] fitted_model<Real> stack(model_kind kind, std::initializer_list<part> parts,
                                         bool with_isotonic) {
    stacked_model<Real> model;
    std::vector<const held_out_fit<Real>*> fits;
    const auto add = [&](std::string_view name, const auto& member) {
      model.members.push_back({std::string(name), 0, member.model});
      fits.push_back(&member.held_out);
    };
    for (const part which : parts) add(recipes.at(which).name, linear(which));
    if (with_isotonic) add("isotonic", isotonic());

    auto fitted = fit_stack(data_, std::move(model), fits);
    fitted_model<Real> result =
        finish(kind, std::move(fitted.model), fitted.held_out, data_.response_range());
    result.converged = fitted.status == solver_status::converged;
    return result;
  }

  template <DistributionModel Model>
  [[nodiscard]] fitted_model<Real> finish(model_kind kind, Model model,
                                          const held_out_fit<Real>& held_out,
                                          const interval<Real>& range) const {
    return {kind, std::move(model), fit_residuals(data_, held_out, range), data_.domain(),
            data_.sizes()};
  }

  training_set<Real> data_;
  std::optional<model_fit<isotonic_model<Real>>> isotonic_;
  std::array<std::optional<linear_design<Real>>, 4> designs_;
  std::array<std::optional<model_fit<linear_model<Real>>>, recipes.size()> linear_;
};

}  // namespace monge
