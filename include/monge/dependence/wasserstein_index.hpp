// The Wasserstein index of Catalano, Lavenant, Lijoi and Pruenster: how close d random measures are
// to being one and the same, which is to say how close the d samples that they generate are to
// exchangeable.
//
// Complete dependence puts every jump on the diagonal. Moving the jump s to (t, ..., t) costs
// |s|^2 + d t^2 - 2 t (s_1 + ... + s_d), so the best coupling pairs t with the sum of the jumps in
// order of size. With q and q_sum the inverses of the marginal tail and of the tail of the sum,
//
//   W^2 = 2 * integral over y > 0 of q(y) (d q(y) - q_sum(y)),
//
// and independent measures have q_sum(y) = q(y / d). This form needs no density, so it also holds
// for Levy measures with atoms or of finite mass.
#pragma once

#include <monge/core/adaptive_integral.hpp>
#include <monge/core/cancellation.hpp>
#include <monge/core/check.hpp>
#include <monge/core/quadrature.hpp>
#include <monge/core/types.hpp>
#include <monge/dependence/levy_models.hpp>
#include <monge/dependence/tail_inverse.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <stdexcept>
#include <string_view>

namespace monge {

struct exchangeability_options {
  double tolerance = 1e-8;    ///< Of the index; raised to what the scalar type can reach.
  index_t max_panels = 4000;  ///< Of the adaptive quadrature; each step of a tail takes about 30.
  progress_callback progress{};
};

template <RealNumber Real>
struct exchangeability_result {
  Real index;                         ///< 1 - squared_distance / independent_squared_distance.
  Real squared_distance;              ///< W^2 from the model to complete dependence.
  Real independent_squared_distance;  ///< The same for independent measures: the largest possible.
  Real error;                         ///< An estimate of the quadrature error of the index.
  solver_status status = solver_status::unchecked;
};

namespace detail {

/// The jump size, a power of 2, near which s^2 tail(s) peaks: where the second moment lies.
template <class Real>
[[nodiscard]] Real typical_jump(const std::function<Real(Real)>& tail) {
  const auto moment = [&](Real s) -> Real { return s * s * tail(s); };
  Real s = 1;
  while (tail(s) == 0) {
    if (square(s /= 2) == 0) reject("wasserstein_index", "marginal_tail is zero everywhere");
  }
  for (const Real factor : {Real(2), Real(0.5)}) {
    while (moment(s * factor) >= moment(s)) {
      s *= factor;
      if (!is_finite(square(4 * s)) || !is_finite(1 / square(s / 4))) {
        reject("wasserstein_index", "marginal_tail has no finite second moment");
      }
    }
  }
  return s;
}

template <class Real>
[[nodiscard]] exchangeability_result<Real> integrate_tails(
    Real d, const std::function<Real(Real)>& marginal_tail,
    const std::function<Real(Real)>& sum_tail, Real tolerance, index_t max_panels) {
  using std::abs, std::exp, std::log;
  using Integral = adaptive_integral<Real, 2>;
  using Rule = checked_gauss_rule<Real>;
  using pair = typename Integral::values;
  const Real scale = typical_jump(marginal_tail);
  const Real mass = marginal_tail(scale);
  const Real resolution = (std::max)(Real(tolerance / 1000), Real(4 * epsilon<Real>()));
  tail_inverse<Real> q(marginal_tail, "marginal_tail", scale, resolution);
  tail_inverse<Real> q_sum(sum_tail, "sum_tail", scale, resolution);

  // The integrands of W^2 for the model and for independence, in t = log(y / mass). The rule looks
  // at the ends of each panel too, so that no step of a tail can hide from the error estimate.
  static const Rule gauss;
  const typename Integral::rule rule = [&](const interval<Real>& range) {
    typename Rule::samples model{}, independent{};
    pair sum = pair::Zero();
    for (int j = 0; j < Rule::order + 2; ++j) {
      const Real y = mass * exp(range.from_unit(gauss.points()[j]));
      const Real jump = q(y);
      if (jump == 0) continue;
      model[j] = 2 * y * jump * (d * jump - q_sum(y));
      independent[j] = 2 * y * jump * (d * jump - q(y / d));
      if (j < Rule::order) sum += gauss.weight(j) * pair(model[j], independent[j]);
    }
    return typename Integral::estimate{
        range.width() * sum, range.width() * (gauss.error(model) + gauss.error(independent))};
  };
  Integral quadrature;
  const auto allowed = [&](const pair& total) -> Real { return tolerance * abs(total[1]); };

  // Widen the range on each side until every term of the integrands has died out.
  const Real reach = log((std::numeric_limits<Real>::max)()) - abs(log(mass)) - log(d) - 40;
  quadrature.add(&rule, {-2, 2});
  bool complete = true;
  for (const Real side : {Real(-1), Real(1)}) {
    const auto remainder = [&](Real t) -> Real {
      const Real y = mass * exp(side * t);
      return q(y) == 0 ? Real(0) : Real(t * y * q(y) * (d * q(y) + q(y / d) + q_sum(y)));
    };
    for (Real t = 2; complete && remainder(t) > allowed(quadrature.total()) / 10;) {
      const Real next = (std::min)(Real(2 * t), reach);
      complete = next > t;
      if (complete) quadrature.add(&rule, {side < 0 ? -next : t, side < 0 ? -t : next});
      t = next;
    }
  }
  quadrature.refine(allowed, max_panels);

  const bool converged = complete && quadrature.error() <= allowed(quadrature.total());
  const Real largest = quadrature.total()[1];
  const Real index = 1 - quadrature.total()[0] / largest;
  if (!is_finite(index)) reject("wasserstein_index", "the second moment of the tails overflows");
  if (converged && !(index > -100 * tolerance && index < 1 + 100 * tolerance)) {
    reject("wasserstein_index", "the index is ", index,
           ", outside [0, 1]: marginal_tail and sum_tail belong to no one Levy measure");
  }
  const Real bounded = std::clamp(index, Real(0), Real(1));
  return {bounded, (1 - bounded) * largest, largest,
          complete ? Real(abs(quadrature.error()) / largest) : Real(1),
          converged ? solver_status::converged : solver_status::iteration_limit};
}

}  // namespace detail

/// The index with the distances behind it, an error estimate and a status. A smooth model takes a
/// few thousand evaluations of each tail. Throws std::invalid_argument for an option out of range,
/// or for tails that are not those of a `LevyModel`.
template <LevyModel Model>
[[nodiscard]] exchangeability_result<scalar_t<Model>> distance_to_exchangeability(
    const Model& model, const exchangeability_options& options = {}) {
  using Real = scalar_t<Model>;
  using Wide = accumulator_t<Real>;
  detail::check_levy_dimension("wasserstein_index", model.dimension());
  detail::check_fraction("wasserstein_index", "tolerance", options.tolerance);
  detail::check_positive("wasserstein_index", "max_panels", options.max_panels);
  const detail::progress_watch watch(options.progress, "integrating", 1);
  const auto checked = [&](std::string_view name, Wide s, Wide value) {
    watch.poll();
    if (!(value >= 0 && detail::is_finite(value))) {
      detail::reject("wasserstein_index", name, "(", s, ") is ", value,
                     ", but must be finite and not negative");
    }
    return value;
  };
  const Wide none = detail::not_reached<Wide>();
  exchangeability_result<Wide> result{none, none, none, none, solver_status::cancelled};
  static_cast<void>(watch.completes([&] {
    result = detail::integrate_tails<Wide>(
        Wide(model.dimension()),
        [&](Wide s) { return checked("marginal_tail", s, model.marginal_tail(Real(s))); },
        [&](Wide s) { return checked("sum_tail", s, model.sum_tail(Real(s))); },
        (std::max)(Wide(options.tolerance), Wide(256 * detail::epsilon<Real>())),
        options.max_panels);
  }));
  return {Real(result.index), Real(result.squared_distance),
          Real(result.independent_squared_distance), Real(result.error), result.status};
}

/// The index alone: 0 for independent measures and 1 for identical ones. A bare number has no
/// status, so this throws `std::runtime_error` if the quadrature does not converge, and
/// `cancelled_error` if it is cancelled.
template <LevyModel Model>
[[nodiscard]] scalar_t<Model> wasserstein_index(const Model& model,
                                                const exchangeability_options& options = {}) {
  const auto result = distance_to_exchangeability(model, options);
  if (result.status == solver_status::cancelled) throw cancelled_error();
  if (result.status != solver_status::converged) {
    throw std::runtime_error(
        "monge::wasserstein_index: the quadrature did not converge; check that the tails have a "
        "finite second moment, or raise max_panels");
  }
  return result.index;
}

}  // namespace monge
