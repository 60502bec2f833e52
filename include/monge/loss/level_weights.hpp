// Weights on the quantile levels of a loss.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <vector>

namespace monge {

/// A step function w(p) >= 0 on the levels. It turns W_2^2 into the integral of
/// w(p) (Q_a(p) - Q_b(p))^2. By default w is 1. A loss costs one more cut of each pair for each
/// step. Refuses edges that do not rise within [0, 1], and weights that are negative or all zero.
class level_weights {
 public:
  level_weights() = default;

  /// `weights[j]` from `edges[j]` to `edges[j + 1]`, and 0 outside the edges.
  template <ContiguousNumbers Edges, ContiguousNumbers Weights>
  level_weights(const Edges& edges, const Weights& weights) {
    const vector<double> p = detail::to_vector<double>(edges);
    const vector<double> w = detail::to_vector<double>(weights);
    detail::check_size("level_weights", "edges", p.size(), w.size() + 1);
    detail::check_masses("level_weights", "weights", w);
    steps_.clear();
    for (index_t j = 0; j < p.size(); ++j) {
      if (!(p[j] >= 0 && p[j] <= 1 && (j == 0 || p[j] > p[j - 1]))) {
        detail::reject("level_weights", "edges[", j, "] is ", p[j],
                       ", but the edges must rise within [0, 1]");
      }
      if (p[j] > 0) steps_.push_back({p[j], j == 0 ? 0 : w[j - 1]});
    }
    if (steps_.back().end < 1) steps_.push_back({1, 0});
  }

  /// Only the levels from `lower` to `upper` count.
  [[nodiscard]] static level_weights trimmed(double lower, double upper) {
    return {std::array{lower, upper}, std::array{1.0}};
  }

  /// A function of the level, taken at the middles of `steps` even steps.
  template <std::invocable<double> Function>
  [[nodiscard]] static level_weights of(const Function& weight, index_t steps = 200) {
    detail::check_between("level_weights::of", "steps", steps, 1, 1'000'000);
    const vector<double> edges = vector<double>::LinSpaced(steps + 1, 0, 1);
    vector<double> weights(steps);
    for (index_t j = 0; j < steps; ++j) weights[j] = weight((edges[j] + edges[j + 1]) / 2);
    return {edges, weights};
  }

  struct step {
    double end;  ///< The level at which it ends. The last ends at 1.
    double weight;
    friend bool operator==(const step&, const step&) = default;
  };

  [[nodiscard]] const std::vector<step>& steps() const { return steps_; }

  /// The smallest interval of levels outside which w is 0.
  [[nodiscard]] interval<double> support() const {
    const auto counts = [](const step& each) { return each.weight > 0; };
    const auto first = std::find_if(steps_.begin(), steps_.end(), counts);
    return {first == steps_.begin() ? 0 : (first - 1)->end,
            std::find_if(steps_.rbegin(), steps_.rend(), counts)->end};
  }

  friend bool operator==(const level_weights&, const level_weights&) = default;

 private:
  std::vector<step> steps_{{1, 1}};
};

}  // namespace monge
