// A loss of the user's own, given pair by pair.
#pragma once

#include <monge/basis/concepts.hpp>
#include <monge/basis/map_space.hpp>
#include <monge/core/bands.hpp>
#include <monge/core/check.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/batch.hpp>
#include <monge/loss/group_sums.hpp>
#include <monge/loss/least_squares.hpp>
#include <monge/loss/quadratic_loss.hpp>
#include <monge/loss/sampling_blur.hpp>
#include <monge/loss/wasserstein_loss.hpp>
#include <monge/measure/concepts.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <memory>
#include <utility>
#include <vector>

namespace monge {

/// `loss(fitted, observed)` is one pair's loss, from the quantiles of T # mu and of nu at the same
/// evenly spaced levels, in the response's units. It is called from several threads at once.
template <class F, class Real>
concept PairLoss = requires(const F& loss, const vector<Real>& quantiles) {
  { loss(quantiles, quantiles) } -> std::convertible_to<Real>;
};

/// The number of levels at which a `PairLoss` sees each pair.
inline constexpr index_t pair_loss_levels = 100;

/// A `summed_loss` holds the basis at every pair's levels: at most this many numbers.
inline constexpr index_t max_pair_loss_values = 250'000'000;

/// n R_n(theta), the weighted sum over pairs of a `PairLoss`. It also holds a quadratic stand-in
/// for itself near its minimum, which the sampler proposes moves on and calibration starts from. A
/// value costs O(size) for each level of each pair. It refuses what `wasserstein_loss` does, more
/// pairs than `max_pair_loss_values` allows, and a pair's loss that is not finite or has no
/// curvature near the data.
template <MonotoneBasis Basis, class F>
class summed_loss {
 public:
  using value_type = accumulator_t<scalar_t<Basis>>;
  static_assert(PairLoss<F, value_type>, "summed_loss: pair_loss must be a PairLoss");

  /// `options.levels` may only trim: the levels are then spread over what is left.
  template <MeasureRange Before, MeasureRange After>
  summed_loss(Basis basis, const Before& before, const After& after, F pair_loss,
              const loss_options<scalar_t<Basis>>& options = {})
      : space_(detail::space_for(std::move(basis), before, after, options)),
        pair_loss_(std::move(pair_loss)),
        pairs_(std::make_shared<const std::vector<pair>>(tabulate(before, after, options))),
        sums_(detail::polynomial_mesh<Real>(space_),
              detail::one_batch(std::size(before), options).second, true),
        form_(expand_at_minimum(options)) {}

  [[nodiscard]] const map_space<Basis>& space() const { return space_; }
  [[nodiscard]] index_t size() const { return space_.size(); }

  [[nodiscard]] value_type operator()(const vector<value_type>& theta) const {
    detail::check_size("summed_loss", "theta", theta.size(), size());
    Real total = 0;
    for (const pair& each : *pairs_) total += each.weight * loss_of(each, fitted(each, theta));
    return total;
  }

  /// The stand-in.
  [[nodiscard]] const quadratic_loss<value_type>& form() const { return form_; }

  /// For the library's own use: what calibration works on.
  [[nodiscard]] const detail::group_sums<value_type>& by_group() const { return sums_; }

 private:
  using Real = value_type;
  using sums_type = detail::group_sums<Real>;

  struct pair {
    std::vector<detail::pair_node<Real>> nodes;
    matrix<Real> design;    ///< The basis at the covariate's quantiles.
    vector<Real> observed;  ///< The response's quantiles.
    Real weight;
    index_t group;
    bool has_single_draw;
  };

  [[nodiscard]] interval<Real> range() const {
    return space_.response_domain().template cast<Real>();
  }

  [[nodiscard]] vector<Real> fitted(const pair& each, const vector<Real>& theta) const {
    const vector<Real> unit = each.design * theta;
    return range().lower + range().width() * unit.array();
  }

  [[nodiscard]] Real loss_of(const pair& each, const vector<Real>& quantiles) const {
    Real value = 0;
    // Anything else has had its one error above.
    if constexpr (PairLoss<F, Real>)
      value = static_cast<Real>(pair_loss_(quantiles, each.observed));
    detail::check_finite("summed_loss", "a value of pair_loss", value);
    return value;
  }

  template <class Before, class After>
  std::vector<pair> tabulate(const Before& before, const After& after,
                             const loss_options<scalar_t<Basis>>& options) const {
    const auto count = static_cast<index_t>(std::size(before));
    detail::check_between("summed_loss", "the number of pairs", count, 1,
                          max_pair_loss_values / (pair_loss_levels * size()));
    const interval<double> support = options.levels.support();
    if (options.levels != level_weights::trimmed(support.lower, support.upper)) {
      detail::reject("summed_loss", "levels may only trim; put other weights in pair_loss");
    }
    const double half = support.width() / double(2 * pair_loss_levels);
    const vector<double> levels =
        vector<double>::LinSpaced(pair_loss_levels, support.lower + half, support.upper - half);
    const auto [batch, groups] = detail::one_batch(std::size(before), options);
    const auto members = detail::deal("summed_loss", batch, count, 0, groups);
    const auto domain = space_.domain().template cast<Real>();

    std::vector<pair> pairs;
    detail::level_diffusion<Real> diffusion;
    for (index_t g = 0; g < groups; ++g) {
      for (const index_t i : members[g]) {
        const Real weight(batch.weights.empty() ? 1 : batch.weights[i]);
        if (weight == 0) continue;
        detail::check_inside(space_, options.levels, i, before[i], after[i]);
        const vector<Real> x =
            (quantiles(before[i], levels).template cast<Real>().array() - domain.lower) /
            domain.width();
        pair each{{},
                  space_.unit_design(x),
                  quantiles(after[i], levels).template cast<Real>(),
                  weight,
                  g,
                  false};
        // Each end node stands for the levels beyond it too, so that the blur knows where it is.
        for (index_t j = 0; j < x.size(); ++j) {
          const double from = j == 0 ? 0 : levels[j] - half;
          const double to = j + 1 == x.size() ? 1 : levels[j] + half;
          each.nodes.push_back({Real(to - from), 0, x[j], range().to_unit(each.observed[j])});
        }
        if (options.finite_samples) {
          detail::visit_as_samples(before[i], after[i], [&](const auto& first, const auto& second) {
            const detail::draw_counts draws(first, second);
            each.has_single_draw = draws.has_single();
            diffusion.blur(each.nodes, draws);
          });
        }
        pairs.push_back(std::move(each));
      }
    }
    if (pairs.empty()) detail::reject("summed_loss", "weights are all zero");
    return pairs;
  }

  /// The slope and curvature of a pair's loss in each of its fitted quantiles, on the unit
  /// interval.
  struct derivatives {
    vector<Real> slope;
    vector<Real> curvature;
  };

  /// By central differences, whose `step` is wide enough to see past a corner, as that of W_1.
  [[nodiscard]] derivatives differentiate(const pair& each, const vector<Real>& theta,
                                          const Real& step) const {
    vector<Real> at = fitted(each, theta);
    const Real middle = loss_of(each, at);
    derivatives found{vector<Real>(at.size()), vector<Real>(at.size())};
    for (index_t j = 0; j < at.size(); ++j) {
      const Real held = at[j];
      at[j] = held + step * range().width();
      const Real above = loss_of(each, at);
      at[j] = held - step * range().width();
      const Real below = loss_of(each, at);
      at[j] = held;
      found.slope[j] = (above - below) / (2 * step);
      found.curvature[j] = std::max<Real>(0, (above - 2 * middle + below) / (step * step));
    }
    return found;
  }

  /// Fills the sums with a weighted Wasserstein loss that has, at theta, each pair's own slopes and
  /// curvatures, as in iteratively reweighted least squares, and returns that loss.
  quadratic_loss<Real> expand(const vector<Real>& theta, std::vector<derivatives> all) {
    Real mean = 0;
    for (const derivatives& each : all) mean += each.curvature.mean() / Real(all.size());
    if (!(mean > 0)) detail::reject("summed_loss", "pair_loss has no curvature near the data");
    constexpr double least_share = 0.02;  // A little curvature everywhere keeps the steps finite.

    sums_.all().setZero();
    for (std::size_t i = 0; i < all.size(); ++i) {
      const pair& each = (*pairs_)[i];
      const vector<Real> map = each.design * theta;
      std::vector<detail::pair_node<Real>> nodes = each.nodes;
      for (index_t j = 0; j < map.size(); ++j) {
        const Real curvature = all[i].curvature[j] + Real(least_share) * mean;
        const Real working = map[j] - all[i].slope[j] / curvature;
        nodes[j].weight = each.weight * curvature;
        // The constant is free, and is set so that the stand-in measures the real residuals.
        sums_.all()(sums_type::squares, each.group) +=
            nodes[j].weight *
            (detail::square<Real>(nodes[j].y - map[j]) - detail::square<Real>(working - map[j]));
        nodes[j].y = working;
      }
      sums_.add(each.group, nodes);
      sums_.all()(sums_type::weight, each.group) += each.weight;
      if (each.has_single_draw) sums_.all()(sums_type::single_draws, each.group) += each.weight;
    }
    return sums_.loss(vector<Real>::Ones(sums_.all().cols()));
  }

  /// Newton's method from the least-squares map, with each step halved until the loss falls.
  quadratic_loss<Real> expand_at_minimum(const loss_options<scalar_t<Basis>>& options) {
    using std::pow;
    constexpr index_t most_steps = 30;
    const index_t count = std::ssize(*pairs_);
    std::vector<derivatives> all;
    vector<Real> theta = vector<Real>::Unit(size(), 0);
    for (const pair& each : *pairs_) {
      all.push_back({(fitted(each, theta) - each.observed) / range().width(),
                     vector<Real>::Ones(pair_loss_levels)});
    }
    theta = simplex_least_squares(expand(theta, all)).coefficients;

    detail::progress_meter meter(options.progress, "minimizing", most_steps * count);
    for (index_t iteration = 1;; ++iteration) {
      // The step is a bandwidth: a typical residual, shrunk as for a density estimate.
      vector<Real> sizes(count);
      for (index_t i = 0; i < count; ++i) {
        sizes[i] = (fitted((*pairs_)[i], theta) - (*pairs_)[i].observed).cwiseAbs().mean() /
                   range().width();
      }
      const Real step = std::max<Real>(
          central_interval(sizes, 0).lower * pow(Real(count), Real(-1) / 5), Real(1e-6));
      parallel_for(count, options.threads, [&](index_t i, int /*worker*/) {
        meter.advance_or_throw();
        all[i] = differentiate((*pairs_)[i], theta, step);
      });
      quadratic_loss<Real> form = expand(theta, all);

      vector<Real> next = simplex_least_squares(form, theta).coefficients;
      const Real now = (*this)(theta);
      Real then = (*this)(next);
      for (int halving = 0; halving < 10 && then > now; ++halving) {
        next = (next + theta) / 2;
        then = (*this)(next);
      }
      // A millionth of the squared residuals is far below the posterior's own spread.
      if (now - then <= Real(1e-6) * form(theta) / Real(count) || iteration == most_steps)
        return form;
      theta = next;
    }
  }

  map_space<Basis> space_;
  F pair_loss_;
  std::shared_ptr<const std::vector<pair>> pairs_;  ///< Shared, since every kernel copies its loss.
  sums_type sums_;
  quadratic_loss<Real> form_;
};

}  // namespace monge
