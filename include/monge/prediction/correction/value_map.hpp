// A fitted map, or its inverse, for one value after another.
#pragma once

#include <monge/basis/monotone_map.hpp>
#include <monge/core/bands.hpp>
#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/fitted_model.hpp>
#include <monge/prediction/grid.hpp>
#include <monge/prediction/models/map.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <string_view>
#include <variant>
#include <vector>

namespace monge {

/// One value that has been put through a `value_map`, or through its inverse.
template <RealNumber Real = double>
struct mapped_value {
  Real value;
  Real lower;  ///< The pointwise band of the map. NaN if the model has no draws.
  Real upper;
  bool extrapolated = false;  ///< Whether the covariate is outside the model's domain.
};

namespace detail {

/// A non-decreasing broken line, which goes on along its first and last segments.
template <class Real>
struct rising_line {
  vector<Real> x;
  vector<Real> y;

  [[nodiscard]] Real operator()(const Real& at) const {
    return across(x, y, std::upper_bound(x.begin(), x.end(), at) - x.begin(), at);
  }

  /// The least x at which the line reaches `height`, or the greatest at which it has not passed it.
  /// Heights that differ by `slack` count as equal.
  [[nodiscard]] Real first_at(const Real& height, const Real& slack) const {
    return across(y, x, std::lower_bound(y.begin(), y.end(), height - slack) - y.begin(), height);
  }
  [[nodiscard]] Real last_at(const Real& height, const Real& slack) const {
    return across(y, x, std::upper_bound(y.begin(), y.end(), height + slack) - y.begin(), height);
  }

 private:
  /// On the segment that ends at point k, from the end that is nearer.
  [[nodiscard]] static Real across(const vector<Real>& from, const vector<Real>& to, index_t k,
                                   const Real& at) {
    const index_t end = std::clamp<index_t>(k, 1, from.size() - 1);
    if (!(from[end] > from[end - 1])) return k < end ? -infinity<Real>() : infinity<Real>();
    const index_t base = at - from[end - 1] < from[end] - at ? end - 1 : end;
    const Real slope = (to[end] - to[end - 1]) / (from[end] - from[end - 1]);
    const Real value = to[base] + slope * (at - from[base]);
    return k == end ? std::clamp(value, to[end - 1], to[end]) : value;
  }
};

}  // namespace detail

/// The map of a `map` or `isotonic` model, with its band, as tables: a value costs three binary
/// searches. Values are in the data's own units, also if the model is of logarithms. NaN is
/// missing, and stays so. Beyond its domain the map goes on along its chord, but not past what a
/// response can be, such as below zero rain.
template <RealNumber Real = double>
class value_map {
 public:
  /// Throws std::invalid_argument if `fitted` is no map, or `level` is outside (0, 1).
  explicit value_map(const fitted_model<Real>& fitted, double level = 0.95)
      : domain_(fitted.domain), range_(fitted.residuals.range), logarithmic_(fitted.logarithmic) {
    fitted.check();
    detail::check_fraction(function, "level", level);
    const auto* model = std::get_if<map_model<Real>>(&fitted.model);
    if (model == nullptr) {
      detail::reject(function, "the ", to_string(fitted.kind),
                     " model predicts whole distributions, and has no map of single values");
    }
    const vector<Real> mesh = with_tails(model->mesh());
    mean_.x = subdivided(mesh);
    mean_.y = detail::running_maximum(model->mean.extended(mean_.x));
    if (!logarithmic_ && model->mean.space().response_domain().lower == 0) range_.lower = 0;
    const Real rise = mean_(domain_.upper) - mean_(domain_.lower);
    slack_ = 1024 * detail::epsilon<Real>() * model->mean.space().response_domain().width();
    is_constant_ = !(rise > slack_);
    if (model->draws.rows() == 0) return;

    const curve_bands<Real> bands = central_bands<Real>(
        model->draws_at(detail::extended_design(model->mean.space(), mesh)), level);
    lower_ = {mesh, detail::running_maximum(bands.lower)};
    upper_ = {mesh, detail::running_maximum(bands.upper)};
  }

  [[nodiscard]] bool has_bands() const { return lower_.x.size() > 0; }

  [[nodiscard]] interval<Real> domain() const {
    return {shown(domain_.lower), shown(domain_.upper)};
  }

  /// T(x).
  [[nodiscard]] mapped_value<Real> operator()(const Real& value) const {
    using std::isnan;
    if (isnan(value)) return {value, value, value};
    const Real x = scaled("x", value);
    const Real y = mean_(x);
    return finish(y, has_bands() ? interval<Real>{lower_(x), upper_(x)} : unknown(), range_,
                  !domain_.contains(x));
  }

  /// The least x with T(x) >= y: where T is flat, the start of that stretch. The band holds every x
  /// at which the band of T holds y, and so all of such a stretch. A domain that starts at 0
  /// keeps the result from going below that.
  [[nodiscard]] mapped_value<Real> inverse(const Real& value) const {
    using std::isnan;
    if (is_constant_) detail::reject(function, "the map is constant, so it has no inverse");
    if (isnan(value)) return {value, value, value};
    const Real y = scaled("y", value);
    const Real x = mean_.first_at(y, slack_);
    const bool is_reached =
        y >= mean_(domain_.lower) - slack_ && y <= mean_(domain_.upper) + slack_;
    interval<Real> possible = detail::whole_line<Real>();
    const interval<Real> band =
        has_bands() ? interval<Real>{upper_.first_at(y, slack_), lower_.last_at(y, slack_)}
                    : unknown();
    if (!logarithmic_ && domain_.lower == 0) possible.lower = 0;
    // A dry day lies just below T(0), which is a mean of draws that are never negative.
    const bool is_dry = possible.lower == 0 && x < 0 && band.upper >= 0;
    return finish(is_reached ? std::clamp(x, domain_.lower, domain_.upper) : x, band, possible,
                  !is_reached && !is_dry);
  }

 private:
  static constexpr std::string_view function = "value_map";

  /// Each draw is straight beyond the domain, so a few points out to 1,024 widths follow their
  /// band.
  [[nodiscard]] static vector<Real> with_tails(const vector<Real>& mesh) {
    constexpr index_t steps = 17;
    const index_t last = mesh.size() - 1;
    vector<Real> away(steps);
    for (index_t k = 0; k < steps; ++k) away[k] = (mesh[last] - mesh[0]) * Real(1 << k) / 64;
    vector<Real> points(mesh.size() + 2 * steps);
    points << mesh[0] - away.reverse().array(), mesh, mesh[last] + away.array();
    return points;
  }

  /// The mean is tabled 16 times as finely as the band, which makes its error 256 times less.
  [[nodiscard]] static vector<Real> subdivided(const vector<Real>& mesh) {
    constexpr index_t steps = 16;
    std::vector<Real> points{mesh[0]};
    for (index_t k = 1; k < mesh.size(); ++k) {
      for (index_t j = 1; j <= steps; ++j) {
        const Real point = interval<Real>{mesh[k - 1], mesh[k]}.from_unit(Real(j) / steps);
        if (point > points.back()) points.push_back(point);
      }
    }
    return detail::to_vector<Real>(points);
  }

  [[nodiscard]] static interval<Real> unknown() {
    return {std::numeric_limits<Real>::quiet_NaN(), std::numeric_limits<Real>::quiet_NaN()};
  }

  [[nodiscard]] Real scaled(std::string_view name, const Real& value) const {
    using std::log;
    detail::check_finite(function, name, value);
    if (!logarithmic_) return value;
    detail::check_positive(function, name, value);
    return log(value);
  }

  [[nodiscard]] Real shown(const Real& value) const {
    using std::exp;
    return logarithmic_ ? Real(exp(value)) : value;
  }

  /// The band is widened to hold the mean, which a very skewed posterior can leave outside.
  [[nodiscard]] mapped_value<Real> finish(const Real& value, const interval<Real>& band,
                                          const interval<Real>& possible, bool extrapolated) const {
    const auto out = [&](const Real& v) {
      return shown(std::clamp(v, possible.lower, possible.upper));
    };
    if (!has_bands()) return {out(value), band.lower, band.upper, extrapolated};
    return {out(value), out(std::min(band.lower, value)), out(std::max(band.upper, value)),
            extrapolated};
  }

  interval<Real> domain_;
  interval<Real> range_;
  bool logarithmic_;
  bool is_constant_ = false;
  Real slack_ = 0;
  detail::rising_line<Real> mean_;
  detail::rising_line<Real> lower_;
  detail::rising_line<Real> upper_;
};

}  // namespace monge
