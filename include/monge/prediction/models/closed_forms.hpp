// The models that have closed forms, fitted to one training set and sharing their parts.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/fitted_model.hpp>
#include <monge/prediction/models/forest.hpp>
#include <monge/prediction/models/isotonic.hpp>
#include <monge/prediction/sampled_set.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace monge::detail {

/// A model with its residuals, whose predictions stay in `range`.
template <class Model, class Real>
[[nodiscard]] fitted_model<Real> finish(const sampled_set<Real>& units, model_kind kind,
                                        cross_fitted<Model, Real> fitted,
                                        const interval<Real>& range) {
  const training_set<Real>& data = units.all();
  return {kind,
          std::move(fitted.model),
          fit_residuals(units, fitted.held_out, range),
          data.domain(),
          data.sizes(),
          fitted.status,
          data.logarithmic(),
          /*cell_means=*/true,
          data.covariates()};
}

/// Each part is fitted when it is first needed, so `automatic` leaves the other models nearly free.
template <class Real>
class closed_forms {
 public:
  explicit closed_forms(sampled_set<Real> units) : units_(std::move(units)) {}
  closed_forms(const closed_forms&) = delete;  // The designs point to the data.
  closed_forms& operator=(const closed_forms&) = delete;
  ~closed_forms() = default;

  [[nodiscard]] const training_set<Real>& data() const { return units_.all(); }

  /// Any model but `map`, which needs the distributions themselves. Takes two groups or more.
  [[nodiscard]] fitted_model<Real> fit(model_kind kind, const progress_callback& progress = {}) {
    if (data().groups().size() < 2) {
      reject("fit_model", "the ", to_string(kind),
             " model needs at least two units or groups, but has one");
    }
    if (kind == model_kind::custom)
      reject("fit_model", "a custom model needs the function that fits it");
    if (needs_main(kind) && !data().has_main()) {
      reject("fit_model", "the ", to_string(kind),
             " model needs a main distribution; use frechet, linear or auto");
    }
    if (kind == model_kind::identity) return identity();
    if (kind == model_kind::isotonic)
      return finish(units_, kind, isotonic(), data().response_range());

    fitted_model<Real> cancelled{.kind = kind, .status = solver_status::cancelled};
    const bool learns_relevance = kind == model_kind::automatic && data().has_others();
    if (learns_relevance != forest_.has_value()) {  // The covariates' shares change.
      linear_ = {};
      designs_.clear();
      forest_.reset();
      if (learns_relevance) forest_ = forest_builder<Real>(units_).fit(progress);
      if (learns_relevance && !forest_) return cancelled;
    }

    stacked_model<Real> model;
    std::vector<const held_out_fit<Real>*> fits;
    const auto add = [&](std::string_view name, const auto& member) {
      model.members.push_back({std::string(name), 0, member.model});
      fits.push_back(&member.held_out);
    };
    const std::vector<part> parts = parts_of(kind);
    progress_meter meter(progress, "fitting", std::ssize(parts));
    for (const part which : parts) {
      add(recipes.at(which).name, linear(which));
      if (!meter.advance()) return cancelled;
    }
    if (kind == model_kind::automatic && data().has_main()) add("isotonic", isotonic());
    if (learns_relevance) add("trees", forest_->member);
    cross_fitted<stacked_model<Real>, Real> stack = fit_stack(sample(), std::move(model), fits);
    const Real error = stack.model.error_size;
    fitted_model<Real> fitted = finish(units_, kind, std::move(stack), data().response_range());
    if (learns_relevance) fitted.relevance = relevance(error);
    return fitted;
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
    for (index_t i = 0; i < count; ++i) held_out.quantiles.row(i) += gap(sample().before().row(i));
    const Real error = count == 0
                           ? Real(0)
                           : curve_norm(curve_norms<Real>(sample().after() - held_out.quantiles),
                                        sample().weights());
    if (error > 0) {
      map.knots = map.mesh();
      map.knot_leverage = (gap(map.knots) / error).cwiseAbs2();
    }
    for (index_t i = 0; i < count; ++i)
      held_out.leverage[i] = map.leverage(sample().covariate_of(i));

    const map_space<builtin_basis<Real>> space = map.mean.space();
    const interval<Real> seen = data().response_range();
    fitted_model<Real> fitted = finish<map_model<Real>, Real>(
        units_, model_kind::map, {std::move(map), std::move(held_out), status},
        {std::min(seen.lower, space.response_domain().lower),
         std::max(seen.upper, space.response_domain().upper)});
    fitted.domain = space.domain();
    return fitted;
  }

 private:
  [[nodiscard]] const training_set<Real>& sample() const { return units_.sample(); }

  enum part : std::uint8_t {
    barycenter,
    tangent,
    frechet,
    concurrent,
    standardized,
    radial,
    ranked,
    cdf
  };
  struct recipe {
    std::string_view name;
    feature_kind features;
    bool has_slope;
  };
  // The radial ridge has a slope, as its bumps alone would flatten a trend beyond the data.
  static constexpr std::array<recipe, 8> recipes{
      {{"barycenter", feature_kind::wasserstein, false},
       {"tangent", feature_kind::wasserstein, false},
       {"frechet", feature_kind::moments, false},
       {"concurrent ridge", feature_kind::wasserstein, true},
       {"standardized ridge", feature_kind::standardized, false},
       {"radial ridge", feature_kind::radial, true},
       {"rank ridge", feature_kind::ranked, true},
       {"cdf ridge", feature_kind::cdf, false}}};

  [[nodiscard]] std::vector<part> parts_of(model_kind kind) const {
    if (kind == model_kind::barycenter) return {barycenter};
    if (kind == model_kind::tangent) return {tangent};
    if (kind == model_kind::frechet) return {frechet};
    std::vector<part> parts{standardized};
    if (data().has_main()) parts.insert(parts.begin(), {tangent, concurrent});
    if (kind == model_kind::linear) return parts;
    parts.push_back(radial);
    const auto is_scalar = [](const auto& each) { return each.kind == covariate_kind::scalar; };
    if (std::any_of(data().covariates().begin(), data().covariates().end(), is_scalar))
      parts.push_back(ranked);
    if (data().has_main()) parts.push_back(cdf);
    return parts;
  }

  /// The covariates' shares of the features' variance follow their importance, so that a ridge
  /// shrinks the idle ones most. All share a twentieth more, in case the trees missed something,
  /// and 1 / n, the size of a chance finding. The main distribution is also credited with what the
  /// slope explains, unless the others explain much of the rest: it may then be standing in for
  /// them. The rank ridge is there for the scalars, and takes no such credit.
  [[nodiscard]] vector<Real> learnt_shares(part which) const {
    vector<Real> shares = forest_->importance;
    const Real others = std::min<Real>(1, shares.tail(shares.size() - 1).sum());
    const Real credit = which == ranked ? Real(0) : forest_->slope_share * (1 - square(others));
    shares.array() += (shares.sum() / 20 + 1 / data().effective_size()) / Real(shares.size());
    shares *= 1 - credit;
    shares[0] += credit;
    return shares / shares.sum();
  }

  /// The held-out R^2 of a model with this error, divided in proportion to what the slope and
  /// the trees credit to each covariate.
  [[nodiscard]] vector<Real> relevance(const Real& error) const {
    const Real spread = spread_of(sample().after(), sample().weights());
    const Real explained = error < spread ? Real(1 - square<Real>(error / spread)) : Real(0);
    vector<Real> parts = (1 - forest_->slope_share) * forest_->importance.array() + epsilon<Real>();
    parts[0] += forest_->slope_share;
    return explained * parts / parts.sum();
  }

  const cross_fitted<map_model<Real>, Real>& isotonic() {
    if (!isotonic_) isotonic_ = fit_isotonic(units_);
    return *isotonic_;
  }

  /// Unless a forest has learnt them, the covariates' shares are equal, and parts share a design.
  const cross_fitted<linear_model<Real>, Real>& linear(part which) {
    const bool learnt = forest_.has_value();
    auto& result = linear_.at(which);
    if (result) return *result;
    const recipe& how = recipes.at(which);
    std::optional<linear_design<Real>> own;
    auto& design = learnt ? own : designs_[how.features];
    if (!design) {
      const index_t count = std::ssize(data().sizes());
      design.emplace(
          units_, how.features,
          learnt ? learnt_shares(which) : vector<Real>::Constant(count, 1 / Real(count)));
    }
    if (which == barycenter) return result.emplace(design->barycenter());
    if (which == tangent) return result.emplace(design->tangent());
    if (which == frechet) return result.emplace(design->least_squares());
    return result.emplace(design->ridge(how.has_slope));
  }

  [[nodiscard]] fitted_model<Real> identity() const {
    const vector<Real> ends = vector<Real>::Unit(2, 1);
    return finish<map_model<Real>, Real>(
        units_, model_kind::identity,
        {{broken_line_map(ends, ends)}, {sample().before(), vector<Real>::Zero(sample().size())}},
        whole_line<Real>());
  }

  sampled_set<Real> units_;
  std::optional<cross_fitted<map_model<Real>, Real>> isotonic_;
  std::optional<forest_fit<Real>> forest_;
  std::map<feature_kind, std::optional<linear_design<Real>>> designs_;
  std::array<std::optional<cross_fitted<linear_model<Real>, Real>>, recipes.size()> linear_;
};

}  // namespace monge::detail
