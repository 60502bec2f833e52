// The size of the test of no change, and the coverage of its bands.
// Usage: change [DATA_SETS [RESAMPLES]]
#include "support/change_designs.hpp"

#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) {
  const auto repeats = static_cast<int>(argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1000);
  const monge::index_t resamples =
      argc > 2 ? std::strtol(argv[2], nullptr, 10) : monge::change_options{}.resamples;
  std::puts("| Size, pointwise and simultaneous coverage | 5 groups | 10 | 20 | 50 | 200 |");
  for (const change_designs::design& plan : change_designs::all()) {
    std::printf("| %s |", plan.name.c_str());
    for (const monge::index_t groups : {5, 10, 20, 50, 200}) {
      const change_designs::rates found = change_designs::measure(plan, groups, repeats, resamples);
      std::printf(" %.3f, %.3f, %.3f |", found.size, found.pointwise, found.simultaneous);
    }
    std::puts("");
    static_cast<void>(std::fflush(stdout));
  }
}
