// How seeing only m draws of each law blurs a pair (the paper's section 3.3.2).
//
// The draw of a given rank is not at that level of its law, but at a random level nearby, with
// variance p (1 - p) / m. So the response that is paired with a covariate at level p is on average
// not Q(p) but (exp(-L) Q)(p), where L is the diffusion
//
//   L f = -(v / 2) (p (1 - p) f')',    v = 1 / m_x + 1 / m_y.
//
// More pairs do not remove that. The inverse exp(L) would amplify noise without bound, so it is
// expanded in the bounded operator D = L / (1 + L), as exp(e L) = 1 + e D + (e + e^2 / 2) D^2 +
// .... This file finds D y and D^2 y, and calibration/sampling_bias.hpp applies them.
#pragma once

#include <monge/core/types.hpp>
#include <monge/loss/pair_nodes.hpp>
#include <monge/measure/empirical.hpp>
#include <monge/measure/piecewise.hpp>
#include <monge/measure/sample.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace monge::detail {

/// How many independent draws a law stands for, by Kish's formula. It is infinite unless the law
/// is a sample. Weighted values that are evenly spread, such as ages with counts of deaths, are a
/// table of the law itself: between draws, most gaps differ much from the last.
template <Measure M>
[[nodiscard]] double draw_count(const M& m) {
  if constexpr (is_empirical<M>) {
    using std::abs;
    if (m.has_equal_weights()) return double(m.size());
    index_t regular = 0;
    for (index_t i = 2; i < m.size(); ++i) {
      const scalar_t<M> gap = m.lower(i) - m.lower(i - 1);
      regular += abs(gap - (m.lower(i - 1) - m.lower(i - 2))) < gap / 4 ? 1 : 0;
    }
    constexpr index_t fewest_to_tell = 8;
    if (m.size() >= fewest_to_tell && 2 * regular < m.size() - 2) {
      return 1 / static_cast<double>(m.weights().squaredNorm());
    }
  }
  return infinity<double>();
}

/// Whether two samples are images of each other, as when one is computed from the other or both are
/// grids of quantiles. Their ranks then match exactly, and nothing is blurred. It shows in the gaps
/// between their values, which grow and shrink together far more often than chance allows.
template <Measure X, Measure Y>
[[nodiscard]] bool move_together(const X& x, const Y& y) {
  if constexpr (is_empirical<X> && is_empirical<Y>) {
    if (x.size() != y.size()) return false;
    const auto bend = [](const auto& m, index_t i) {
      return static_cast<double>((m.lower(i + 1) - m.lower(i)) - (m.lower(i) - m.lower(i - 1)));
    };
    constexpr index_t enough = 200;
    const index_t stride = 1 + x.size() / enough;
    double agreement = 0;
    double count = 0;
    for (index_t i = 1; i + 1 < x.size(); i += stride, ++count) {
      const double both = bend(x, i) * bend(y, i);
      agreement += double(both > 0) - double(both < 0);
    }
    // Three in four agree, and the excess is four standard errors.
    return agreement > std::max(count / 2, 4 * std::sqrt(count));
  }
  return false;
}

/// m_x and m_y.
struct draw_counts {
  double covariate;
  double response;

  template <Measure X, Measure Y>
  draw_counts(const X& x, const Y& y) : covariate(draw_count(x)), response(draw_count(y)) {
    if (move_together(x, y)) covariate = response = infinity<double>();
  }

  [[nodiscard]] double v() const { return 1 / covariate + 1 / response; }

  [[nodiscard]] bool are_samples() const { return is_finite(covariate + response); }

  /// One draw shows nothing of its law's spread, and so nothing of the blur.
  [[nodiscard]] bool has_single() const { return covariate == 1 || response == 1; }
};

/// Histograms and tables are laws by their very type. Any other type may turn out to hold draws.
template <class M>
inline constexpr bool may_be_sample = !std::same_as<M, piecewise_measure<scalar_t<M>>>;

/// Calls `visit(x, y)`, with an `empirical_measure` in place of each law that is a set of draws.
template <Measure X, Measure Y, class Visit>
void visit_as_samples(const X& x, const Y& y, const Visit& visit) {
  const auto one = []<class M>(const M& m, const auto& next) {
    if constexpr (may_be_sample<M> && !is_empirical<M>) {
      if (const auto sample = as_sample(m)) return next(*sample);
    }
    next(m);
  };
  one(x, [&](const auto& first) { one(y, [&](const auto& second) { visit(first, second); }); });
}

/// L by finite volumes: neighbouring nodes exchange v p (1 - p) / (the sum of their masses) times
/// the difference of their values. Then (1 + L) z = y is tridiagonal, and D y = y - z.
template <class Real>
class level_diffusion {
 public:
  /// Sets each node's `first_blur` to D y, its `second_blur` to D^2 y, and its `noise` to its part
  /// of 2 <y, D y>, which is about the squared distance that sampling alone puts between the pair.
  void blur(std::vector<pair_node<Real>>& nodes, const draw_counts& draws) {
    if (draws.v() == 0 || draws.has_single()) return;
    const Real v(draws.v());
    const std::size_t count = nodes.size();
    rows_.resize(count);
    Real level = 0;
    Real carried = 0;
    for (std::size_t i = 0; i < count; ++i) {
      level += nodes[i].mass;
      const Real exchange =
          i + 1 < count && level < 1
              ? Real(v * level * (1 - level) / (nodes[i].mass + nodes[i + 1].mass))
              : Real(0);
      // Thomas's elimination, in a form that subtracts nothing and so is safe for slivers.
      const Real own = nodes[i].mass + carried;
      const Real reciprocal = 1 / (own + exchange);
      rows_[i] = {exchange, reciprocal, exchange * reciprocal, 0};
      carried = own * rows_[i].passed;
    }

    apply(nodes, &pair_node<Real>::y, &pair_node<Real>::first_blur);
    for (std::size_t i = 0; i < count; ++i) {
      const Real rise = i + 1 < count ? Real(rows_[i + 1].z - rows_[i].z) : Real(0);
      nodes[i].noise =
          2 * (square(nodes[i].first_blur) + rows_[i].exchange * square(rise) / nodes[i].mass);
    }
    apply(nodes, &pair_node<Real>::first_blur, &pair_node<Real>::second_blur);
  }

 private:
  struct row {
    Real exchange;    ///< With the next node.
    Real reciprocal;  ///< Of the pivot.
    Real passed;      ///< The multiplier: exchange over pivot.
    Real z;
  };

  /// to = D from.
  void apply(std::vector<pair_node<Real>>& nodes, Real pair_node<Real>::*from,
             Real pair_node<Real>::*to) {
    Real carried = 0;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      carried += nodes[i].mass * nodes[i].*from;
      rows_[i].z = carried * rows_[i].reciprocal;
      carried *= rows_[i].passed;
    }
    Real next = 0;
    for (std::size_t i = nodes.size(); i-- > 0;) {
      next = rows_[i].z += rows_[i].passed * next;
      nodes[i].*to = nodes[i].*from - next;
    }
  }

  std::vector<row> rows_;
};

}  // namespace monge::detail
