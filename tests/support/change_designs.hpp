// Made-up studies of change whose truth is known, and how often the inference on them is right.
#pragma once

#include <monge/inference/change.hpp>
#include <monge/measure/empirical.hpp>

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

namespace change_designs {

using monge::index_t;

/// A value is its unit's level, plus a disturbance of the visit, plus noise of its own.
struct design {
  std::string name;
  bool skewed = false;     ///< Disturbances and noise are exponential, and otherwise normal.
  bool unequal = false;    ///< Units differ in the scale of both, by a log-normal factor.
  double first_visit = 1;  ///< The scale of the first disturbance; the second has 1.
  index_t first_draws = 40;
  index_t second_draws = 40;
  bool weighted = false;
  index_t group_size = 1;  ///< So many units share their disturbances.
  bool scores = false;     ///< Values are rounded, and those below zero are zero.
};

inline std::vector<design> all() {
  return {
      {.name = "Normal"},
      {.name = "Skewed, unequal noise", .skewed = true, .unequal = true},
      {.name = "Skewed, 10 and 200 draws", .skewed = true, .first_draws = 10, .second_draws = 200},
      {.name = "Scores, half of them zero", .second_draws = 60, .scores = true},
      {.name = "Weights, groups of three", .unequal = true, .weighted = true, .group_size = 3},
      {.name = "Skewed, one visit noisier", .skewed = true, .first_visit = 0.5}};
}

struct study {
  std::vector<monge::empirical_measure<double>> before;
  std::vector<monge::empirical_measure<double>> after;
  monge::change_options options;
};

/// The second visit is moved by `shift`, and its noise is multiplied by `stretch`.
inline study draw(const design& plan, index_t groups, std::uint64_t seed, double shift = 0,
                  double stretch = 1) {
  monge::random_engine rng(seed, 1'000'000);
  const auto noise = [&] {
    return plan.skewed ? monge::draw_exponential(rng) - 1 : monge::draw_normal(rng);
  };
  study made{{}, {}, {.seed = seed, .threads = 1}};
  for (index_t group = 0; group < groups; ++group) {
    const double scale = plan.unequal ? std::exp(0.5 * monge::draw_normal(rng)) : 1;
    const double first = scale * plan.first_visit * noise();
    const double second = scale * noise() + shift;
    for (index_t k = 0; k < plan.group_size; ++k) {
      const double level = monge::draw_normal(rng);
      const auto sample = [&](index_t draws, double visit, double width) {
        std::vector<double> values(static_cast<std::size_t>(draws));
        for (double& x : values) {
          x = level + visit + width * scale * noise();
          if (plan.scores) x = std::fmax(0, std::round(x / 2));
        }
        return monge::empirical_measure<double>(values);
      };
      made.before.push_back(sample(plan.first_draws, first, 1));
      made.after.push_back(sample(plan.second_draws, second, stretch));
      made.options.groups.push_back(group);
      if (plan.weighted) made.options.weights.push_back(std::exp(monge::draw_normal(rng)));
    }
  }
  return made;
}

/// Shares of the studies, in all of which D is zero. Adding a curve to every response would move
/// the bands with it, so their coverage is the same under such a change.
struct rates {
  double size = 0;  ///< Of the test at 5%.
  double pointwise = 0;
  double simultaneous = 0;
};

inline rates measure(const design& plan, index_t groups, int repeats, index_t resamples = 2048) {
  rates found;
  for (int r = 0; r < repeats; ++r) {
    study data = draw(plan, groups, static_cast<std::uint64_t>(r));
    data.options.resamples = resamples;
    const auto change = monge::estimate_change(data.before, data.after, data.options);
    const auto& bands = change.bands;
    found.size += change.p_value <= 0.05;
    found.pointwise += (bands.lower.array() <= 0 && bands.upper.array() >= 0).cast<double>().mean();
    found.simultaneous +=
        bands.simultaneous_lower.maxCoeff() <= 0 && bands.simultaneous_upper.minCoeff() >= 0;
  }
  return {found.size / repeats, found.pointwise / repeats, found.simultaneous / repeats};
}

}  // namespace change_designs
