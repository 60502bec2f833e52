// A pair of laws as the nodes of a quadrature over the levels p. The integral of
// w(p) f(Q_mu(p), Q_nu(p)) is the sum of weight f(x, y) over the nodes, exactly so where the laws
// are samples, histograms or tables and f is polynomial on the cells of a mesh.
#pragma once

#include <monge/core/interval.hpp>
#include <monge/core/quadrature.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/level_weights.hpp>
#include <monge/loss/polynomial_mesh.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/coupling.hpp>
#include <monge/measure/empirical.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <span>
#include <utility>
#include <vector>

namespace monge::detail {

/// x and y are on the unit interval. The last three members are those of loss/sampling_blur.hpp.
template <class Real>
struct pair_node {
  Real mass;    ///< Its share of the levels.
  Real weight;  ///< That times the weights of its level and of its pair.
  Real x;
  Real y;
  Real first_blur = 0;
  Real second_blur = 0;
  Real noise = 0;
};

/// Gauss rules of up to 16 nodes, and how fast an oscillation each integrates to full precision.
template <class Real>
struct gauss_ladder {
  static constexpr index_t most = 16;
  std::array<quadrature_rule<Real>, most + 1> rules;
  std::array<double, most + 1> reach{};

  /// n nodes integrate cos(phase t) over [0, 1] with an error near (phase / 4)^2n / (2n)!.
  gauss_ladder() {
    double bound = static_cast<double>(epsilon<Real>());
    for (index_t n = 1; n <= most; ++n) {
      bound *= double(2 * n * (2 * n - 1));
      rules[n] = gauss_legendre<Real>(n);
      reach[n] = 4 * std::pow(bound, 0.5 / double(n));
    }
  }
};

/// Makes the nodes of one pair after another, in reused memory.
template <class Real>
class pair_quadrature {
 public:
  pair_quadrature(const polynomial_mesh<Real>& mesh, const level_weights& levels,
                  const interval<Real>& domain, const interval<Real>& response_domain)
      : mesh_(&mesh),
        levels_(&levels),
        x_{domain.lower, 1 / domain.width()},
        y_{response_domain.lower, 1 / response_domain.width()} {}

  using sink = std::function<void(std::span<const pair_node<Real>>)>;

  /// From now on `take` gets the nodes of a long pair in batches, and only the rest are returned.
  void spill_to(sink take) { spill_ = std::move(take); }

  /// The nodes, in the order of their levels.
  template <Measure X, Measure Y>
  std::vector<pair_node<Real>>& operator()(const X& covariate, const Y& response,
                                           const Real& weight) {
    if constexpr (is_empirical<X> && is_empirical<Y>) {
      if (covariate.size() == response.size() && covariate.has_equal_weights() &&
          response.has_equal_weights() && levels_->steps().size() == 1) {
        add_matched(covariate.values(), response.values(),
                    weight * Real(levels_->steps()[0].weight));
        return nodes_;
      }
    }
    nodes_.clear();
    if constexpr (PiecewiseLinearMeasure<X> && PiecewiseLinearMeasure<Y>) {
      step_ = levels_->steps().data();
      for_each_coupled_piece(covariate, response, [&](const auto& piece) {
        const interval<Real> x{x_(piece.x.lower), x_(piece.x.upper)};
        const interval<Real> y{y_(piece.y.lower), y_(piece.y.upper)};
        add_straight({Real(piece.mass), x, y}, Real(piece.level), weight);
      });
    } else {
      interval<Real> range{0, 0};
      for (const level_weights::step& step : levels_->steps()) {
        range = {range.upper, Real(step.end)};
        add_smooth(covariate, response, range, weight * Real(step.weight));
      }
    }
    return nodes_;
  }

 private:
  static constexpr index_t batch = 4096;  ///< It stays in the cache.

  /// From the data's units to [0, 1]. Only levels that have no weight can lie outside.
  struct scaling {
    Real origin;
    Real factor;
    template <class T>
    Real operator()(const T& x) const {
      return (static_cast<Real>(x) - origin) * factor;
    }
  };

  /// Levels over which both quantile functions are straight.
  struct stretch {
    Real mass;
    interval<Real> x;
    interval<Real> y;

    /// Returns its first `share`, and keeps the rest.
    stretch take(const Real& share) {
      stretch first{mass * share, {x.lower, x.from_unit(share)}, {y.lower, y.from_unit(share)}};
      *this = {mass - first.mass, {first.x.upper, x.upper}, {first.y.upper, y.upper}};
      return first;
    }
  };

  /// The levels of a law from `range.lower` to `range.upper`, as a law that breaks where it does.
  template <class M>
  struct slice {
    using value_type = scalar_t<M>;
    const M* law;
    interval<Real> range;

    friend value_type quantile(const slice& s, const value_type& p) {
      const auto level = static_cast<value_type>(s.range.from_unit(Real(p)));
      return quantile(*s.law, std::min<value_type>(level, 1 - epsilon<value_type>()));
    }
    [[nodiscard]] index_t size() const requires SegmentedMeasure<M> { return law->size(); }
    [[nodiscard]] Real level(index_t i) const requires SegmentedMeasure<M> {
      return std::clamp<Real>(range.to_unit(Real(law->level(i))), 0, 1);
    }
  };

  void add_node(const Real& mass, const Real& weight, const Real& x, const Real& y) {
    if (std::ssize(nodes_) == batch && spill_) {
      spill_(nodes_);
      nodes_.clear();
    }
    nodes_.push_back({mass, mass * weight, std::clamp<Real>(x, 0, 1), std::clamp<Real>(y, 0, 1)});
  }

  /// Sorted values that pair off one to one: the commonest case, and twice as fast by itself.
  template <class Values, class Responses>
  void add_matched(const Values& x, const Responses& y, const Real& weight) {
    const Real mass = 1 / Real(x.size());
    for (index_t first = 0; first < x.size(); first += std::ssize(nodes_)) {
      if (first > 0) spill_(nodes_);
      const index_t count = spill_ ? std::min(batch, x.size() - first) : x.size();
      nodes_.resize(static_cast<std::size_t>(count));
      for (index_t i = 0; i < count; ++i)
        nodes_[i] = {mass, mass * weight, x_(x[first + i]), y_(y[first + i])};
    }
  }

  /// Any laws, by adaptive quadrature. A wave as fast as the basis keeps its cells narrow enough.
  template <class X, class Y>
  void add_smooth(const X& covariate, const Y& response, const interval<Real>& range,
                  const Real& weight) {
    const double frequency = double(mesh_->degree() + 2 * (mesh_->cells() - 1));
    const auto gauges = [&](const auto& x, const auto& y) {
      using Wide = accumulator_t<scalar_t<X>>;
      const Real u = std::clamp<Real>(x_(x), 0, 1);
      return std::array<Wide, 3>{Wide(u), Wide(std::clamp<Real>(y_(y), 0, 1)),
                                 Wide(std::sin(frequency * static_cast<double>(u)))};
    };
    for_each_coupled_node("loss_summary", slice<X>{&covariate, range}, slice<Y>{&response, range},
                          gauges, [&](const auto& mass, const auto& x, const auto& y) {
                            add_node(Real(mass) * range.width(), weight, x_(x), y_(y));
                          });
  }

  /// A stretch that ends at `level`, cut where the weight of the levels changes.
  void add_straight(stretch rest, const Real& level, const Real& weight) {
    for (; step_->end < 1 && step_->end < level * (1 - 4 * epsilon<Real>()); ++step_) {
      const Real before_step = rest.mass - (level - step_->end);
      if (before_step > 4 * epsilon<Real>()) {
        add_gauss_nodes(rest.take(before_step / rest.mass), weight * Real(step_->weight));
      }
    }
    if (rest.x.width() == 0 && rest.y.width() == 0) {
      return add_node(rest.mass, weight * Real(step_->weight), rest.x.lower, rest.y.lower);
    }
    add_gauss_nodes(rest, weight * Real(step_->weight));
  }

  /// A stretch cut at the edges of the mesh, with enough Gauss nodes to be exact to rounding.
  void add_gauss_nodes(stretch rest, const Real& weight) {
    static const gauss_ladder<Real> ladder;
    index_t at = mesh_->cell_of(rest.x.lower);
    for (bool is_last = false; !is_last; ++at) {
      const interval<Real> cell = mesh_->cell(at);
      is_last = rest.x.upper <= cell.upper || at + 1 == mesh_->cells();
      stretch part = is_last ? rest : rest.take(std::max<Real>(0, rest.x.to_unit(cell.upper)));

      // T_2d oscillates as cos(2d arccos t), and this bounds how far its phase turns over the part.
      const auto middle = static_cast<double>(cell.to_unit(part.x.from_unit(Real(0.5))));
      const double phase = 3 * double(mesh_->degree()) *
                           static_cast<double>(part.x.width() / cell.width()) /
                           std::sqrt(std::max(middle * (1 - middle), 1e-16));
      index_t order = 2;
      while (order <= std::min(mesh_->degree(), ladder.most) && weight > 0 &&
             phase > ladder.reach[order])
        ++order;
      if (order > ladder.most) {
        add_gauss_nodes(part.take(Real(0.5)), weight);
        add_gauss_nodes(part, weight);
        continue;
      }
      const quadrature_rule<Real>& rule = ladder.rules[order];
      for (index_t i = 0; i < order && part.mass > 0; ++i) {
        add_node(part.mass * rule.weights[i], weight, part.x.from_unit(rule.nodes[i]),
                 part.y.from_unit(rule.nodes[i]));
      }
    }
  }

  const polynomial_mesh<Real>* mesh_;
  const level_weights* levels_;
  const level_weights::step* step_ = nullptr;
  scaling x_;
  scaling y_;
  std::vector<pair_node<Real>> nodes_;
  sink spill_;
};

}  // namespace monge::detail
