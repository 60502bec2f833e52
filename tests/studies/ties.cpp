// The bands and tests of changes and effects on tied data. With an effect of 0, the share rejected
// is the size of the test, and otherwise its power.
// Usage: ties [DATA_SETS [EFFECT]]
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "support/tied_designs.hpp"

int main(int argc, char** argv) {
  const auto repeats = static_cast<int>(argc > 1 ? std::strtol(argv[1], nullptr, 10) : 200);
  const double effect = argc > 2 ? std::strtod(argv[2], nullptr) : 1;
  std::puts("Simultaneous coverage, that of the mean and spread, share rejected, and width");
  std::puts("| Design | Units | Change in b | Difference | Effect of arm | Effect of dose |");
  for (const tied_designs::design& plan : tied_designs::all()) {
    for (const auto& [in_a, in_b] : {std::pair{8, 8}, {40, 5}, {50, 50}}) {
      std::printf("| %s | %d and %d |", plan.name.c_str(), in_a, in_b);
      for (const auto& each : tied_designs::measure(plan, in_a, in_b, effect, repeats, 20'000)) {
        std::printf(" %.3f, %.3f, %.3f, %.2f |", each.simultaneous, each.summaries, each.rejected,
                    each.width);
      }
      std::puts("");
      static_cast<void>(std::fflush(stdout));
    }
  }
}
