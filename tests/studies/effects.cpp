// The size of the tests of effects, and the coverage of their simultaneous bands.
// Usage: effects [DATA_SETS [RESAMPLES]]
#include <monge/inference/effects.hpp>

#include <cstdio>
#include <cstdlib>

#include "support/group_designs.hpp"

int main(int argc, char** argv) {
  const auto repeats = static_cast<int>(argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1000);
  const monge::index_t resamples = argc > 2 ? std::strtol(argv[2], nullptr, 10) : 500;
  const std::vector<group_designs::design> plans{
      {.name = "Normal"},
      {.name = "Skewed, unequal noise", .skewed = true, .unequal = true},
      {.name = "The same, a tenth in b", .skewed = true, .unequal = true, .share_in_b = 0.1},
      {.name = "Skewed, 40 and 10 draws", .skewed = true, .draws_in_b = 10},
      {.name = "Scores, a tenth in b", .share_in_b = 0.1, .scores = true},
      {.name = "Crossover, weights, baseline",
       .skewed = true,
       .unequal = true,
       .crossover = true,
       .weighted = true,
       .baseline = true}};
  std::puts("| Size and coverage: of the dose; of the arm | 10 units | 20 | 50 | 200 |");
  for (const group_designs::design& plan : plans) {
    std::printf("| %s |", plan.name.c_str());
    for (const monge::index_t units : {10, 20, 50, 200}) {
      group_designs::rates dose;
      group_designs::rates arm;
      for (int r = 0; r < repeats; ++r) {
        auto data = group_designs::draw(plan, units, static_cast<std::uint64_t>(r), 0, 1, 3);
        data.options.resamples = resamples;
        // Rounding makes age act through a curve, which a dose that goes with it would pick up.
        if (plan.scores) std::reverse(data.dose.values.begin(), data.dose.values.end());
        const std::vector terms{data.age, data.dose, data.arm};
        const auto found =
            plan.baseline ? monge::estimate_effects(data.before, data.after, terms, data.options)
                          : monge::estimate_effects(data.after, terms, data.options);
        dose.count(found.terms[1].p_value, found.terms[1].curves[0].change.bands, repeats);
        arm.count(found.terms[2].p_value, found.terms[2].curves[0].change.bands, repeats);
      }
      std::printf(" %.3f, %.3f; %.3f, %.3f |", dose.size, dose.simultaneous, arm.size,
                  arm.simultaneous);
    }
    std::puts("");
    static_cast<void>(std::fflush(stdout));
  }
}
