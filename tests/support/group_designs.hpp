// Made-up studies of arms and of covariates whose truth is known, and how often the inference on
// them is right.
#pragma once

#include <monge/inference/change.hpp>
#include <monge/inference/unit_variable.hpp>
#include <monge/measure/empirical.hpp>

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

namespace group_designs {

using monge::index_t;

/// A value is its unit's level, plus a disturbance of the visit, plus noise of its own.
struct design {
  std::string name;
  bool skewed = false;   ///< Disturbances and noise are exponential, and otherwise normal.
  bool unequal = false;  ///< The disturbances grow with the dose, and are twice as large in arm b.
  index_t draws_in_b = 40;  ///< Arm a has 40.
  double share_in_b = 0.5;
  bool crossover = false;  ///< Each unit is in both arms, with a disturbance that they share.
  bool weighted = false;
  bool scores = false;    ///< Values are rounded, and those below zero are zero.
  bool baseline = false;  ///< For effects: whether to adjust for the first visit.
};

struct study {
  std::vector<monge::empirical_measure<double>> before;
  std::vector<monge::empirical_measure<double>> after;
  monge::unit_variable age{"age"};
  monge::unit_variable dose{"dose"};
  monge::unit_variable arm{"arm", {}, {"a", "b"}};
  monge::change_options options;
};

/// Age moves both visits, and goes with the dose, which does nothing. Arm b, of at least `fewest`
/// units, has its second visit moved by `shift` and its noise multiplied by `stretch`.
inline study draw(const design& plan, index_t units, std::uint64_t seed, double shift = 0,
                  double stretch = 1, index_t fewest = 5) {
  monge::random_engine rng(seed, 1'000'000);
  const auto noise = [&] {
    return plan.skewed ? monge::draw_exponential(rng) - 1 : monge::draw_normal(rng);
  };
  study made;
  made.options = {.seed = seed, .threads = 1};
  const index_t in_b = std::max(fewest, index_t(plan.share_in_b * double(units)));
  for (index_t unit = 0; unit < units; ++unit) {
    const double age = monge::draw_normal(rng);
    const double dose = 0.6 * age + 0.8 * monge::draw_normal(rng);
    const double level = age + (plan.crossover || plan.baseline ? noise() : 0);
    const double shared = plan.crossover ? noise() : 0;
    const double weight = std::exp(0.7 * monge::draw_normal(rng));
    for (const bool is_b : {false, true}) {
      if (!plan.crossover && is_b != (unit < in_b)) continue;
      const auto sample = [&](double visit, double width) {
        std::vector<double> values(static_cast<std::size_t>(is_b ? plan.draws_in_b : 40));
        for (double& x : values) {
          x = level + visit + 2 * width * noise();
          if (plan.scores) x = std::fmax(0, std::round(x / 2));
        }
        return monge::empirical_measure<double>(values);
      };
      const double scale = plan.unequal ? (0.5 + std::abs(dose)) * (is_b ? 1 : 0.5) : 0.7;
      made.before.push_back(sample(0.5 * noise(), 1));
      made.after.push_back(
          sample(shared + scale * noise() + (is_b ? shift : 0), is_b ? stretch : 1));
      made.age.values.push_back(age);
      made.dose.values.push_back(dose);
      made.arm.values.push_back(is_b ? 1 : 0);
      made.options.groups.push_back(unit);
      if (plan.weighted) made.options.weights.push_back(weight);
    }
  }
  return made;
}

/// Shares of studies in which the true curve is zero.
struct rates {
  double size = 0;  ///< Of the test at 5%.
  double simultaneous = 0;

  void count(double p_value, const monge::curve_bands<double>& bands, int repeats) {
    size += double(p_value <= 0.05) / repeats;
    simultaneous += double(bands.simultaneous_lower.maxCoeff() <= 0 &&
                           bands.simultaneous_upper.minCoeff() >= 0) /
                    repeats;
  }
};

}  // namespace group_designs
