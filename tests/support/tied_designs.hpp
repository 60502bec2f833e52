// Made-up studies of tied data with a true effect, and how often the inference on them is right.
#pragma once

#include <monge/inference/compare_changes.hpp>
#include <monge/inference/effects.hpp>
#include <monge/measure/empirical.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

namespace tied_designs {

using monge::index_t;
using monge::random_engine;

struct design {
  std::string name;
  double (*value)(random_engine&, double level);  ///< One draw from a unit at this level.

  /// 40 draws. A dose of 1 raises the level by 1, and units differ by 0.4.
  [[nodiscard]] monge::empirical_measure<double> law(random_engine& rng, double dose) const {
    const double level = dose + 0.4 * monge::draw_normal(rng);
    std::vector<double> values(40);
    for (double& x : values) x = value(rng, level);
    return monge::empirical_measure<double>(values);
  }

  /// The mean profile of so many laws.
  [[nodiscard]] Eigen::VectorXd profile(double dose, int laws) const {
    random_engine rng(0);
    const auto levels = monge::detail::to_vector<double>(monge::known_percents());
    Eigen::VectorXd sum = Eigen::VectorXd::Zero(2 * levels.size() + 2);
    for (int i = 0; i < laws; ++i) sum += monge::detail::law_profile(law(rng, dose), levels, {});
    return sum / laws;
  }
};

inline double poisson(random_engine& rng, double rate) {
  int count = 0;
  while ((rate -= monge::draw_exponential(rng)) > 0) ++count;
  return count;
}

inline std::vector<design> all() {
  return {{"Five-point scores",
           [](random_engine& rng, double level) {
             return std::clamp(std::round(2.8 + level / 2 + monge::draw_normal(rng)), 1.0, 5.0);
           }},
          {"Counts near 1",
           [](random_engine& rng, double level) { return poisson(rng, std::exp(0.4 * level)); }},
          {"Rare counts",
           [](random_engine& rng, double level) { return poisson(rng, std::exp(2 * level - 5)); }},
          {"Amounts, half of them zero", [](random_engine& rng, double level) {
             return std::max(0.0, monge::draw_exponential(rng) - std::exp(-0.4 * level - 0.2));
           }}};
}

/// Shares of the studies, and the mean width.
struct rates {
  double simultaneous = 0;
  double summaries = 0;  ///< The coverage of the intervals of the mean and the spread.
  double rejected = 0;   ///< By the test at 5%.
  double width = 0;      ///< Of the simultaneous band.

  void count(const monge::change_estimate<double>& found, const Eigen::VectorXd& truth,
             int repeats) {
    const Eigen::ArrayXd lower = found.bands.simultaneous_lower;
    const Eigen::ArrayXd upper = found.bands.simultaneous_upper;
    const Eigen::ArrayXd curve = truth.head(lower.size());
    simultaneous += double((lower <= curve && curve <= upper).all()) / repeats;
    summaries += double(int{found.mean.band.contains(truth[lower.size()])} +
                        int{found.spread.band.contains(truth[lower.size() + 1])}) /
                 (2 * repeats);
    rejected += double(found.p_value <= 0.05) / repeats;
    width += (upper - lower).mean() / repeats;
  }
};

/// The rates of the change in arm b, the difference of changes, the effect of the arm with the
/// baseline held, and the slope in a dose that takes four equal steps from 0.
///
/// Arm b has the dose `effect` at its second visit. The truth comes from so many `laws`.
inline std::array<rates, 4> measure(const design& plan, index_t in_a, index_t in_b, double effect,
                                    int repeats, int laws) {
  constexpr index_t doses = 4;
  std::vector<Eigen::VectorXd> means(doses);
  for (index_t k = 0; k < doses; ++k) means[k] = plan.profile(effect * double(k) / 3, laws);
  const Eigen::VectorXd difference = means.back() - means.front();

  monge::unit_variable arm{"arm", {}, {"a", "b"}};
  monge::unit_variable dose{"dose"};
  for (index_t i = 0; i < in_a + in_b; ++i) {
    arm.values.push_back(double(i >= in_a));
    dose.values.push_back(double(i % doses) / 3);
  }
  Eigen::VectorXd x = monge::detail::to_vector<double>(dose.values);
  x.array() -= x.mean();
  Eigen::VectorXd slope = Eigen::VectorXd::Zero(difference.size());
  for (index_t i = 0; i < x.size(); ++i) {
    slope += x[i] / x.squaredNorm() * (means[i % doses] - means.front());
  }

  std::array<rates, 4> found;
  for (int r = 0; r < repeats; ++r) {
    const monge::change_options options{.resamples = 200, .seed = std::uint64_t(r), .threads = 1};
    random_engine rng(options.seed, 1'000'000);
    std::vector<monge::empirical_measure<double>> before;
    std::vector<monge::empirical_measure<double>> after;
    std::vector<monge::empirical_measure<double>> dosed;
    for (index_t i = 0; i < in_a + in_b; ++i) {
      before.push_back(plan.law(rng, 0));
      after.push_back(plan.law(rng, effect * arm.values[i]));
      dosed.push_back(plan.law(rng, effect * dose.values[i]));
    }
    const auto changes = monge::compare_changes(before, after, arm, options);
    found[0].count(changes.changes[1], difference, repeats);
    found[1].count(changes.differences[0].difference, difference, repeats);
    found[2].count(monge::estimate_effects(before, after, {arm}, options).terms[0].curves[0].change,
                   difference, repeats);
    found[3].count(monge::estimate_effects(dosed, {dose}, options).terms[0].curves[0].change, slope,
                   repeats);
  }
  return found;
}

}  // namespace tied_designs
