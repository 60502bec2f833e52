// The size of the tests of a difference between arms, and the coverage of their simultaneous bands.
// Usage: arms [DATA_SETS]
#include <monge/inference/compare_changes.hpp>
#include <monge/inference/compare_maps.hpp>

#include <cstdio>
#include <cstdlib>

#include "support/group_designs.hpp"

int main(int argc, char** argv) {
  const auto repeats = static_cast<int>(argc > 1 ? std::strtol(argv[1], nullptr, 10) : 200);
  const std::vector<group_designs::design> plans{
      {.name = "Parallel, skewed, unequal noise", .skewed = true, .unequal = true},
      {.name = "Crossover, skewed, unequal noise",
       .skewed = true,
       .unequal = true,
       .crossover = true},
      {.name = "Parallel, a fifth in b, with 15 draws", .draws_in_b = 15, .share_in_b = 0.2},
      {.name = "Parallel, five units in b", .share_in_b = 0}};
  std::puts("| Size and coverage: of the maps; of the changes | 10 units | 40 | 200 |");
  for (const group_designs::design& plan : plans) {
    std::printf("| %s |", plan.name.c_str());
    for (const monge::index_t units : {10, 40, 200}) {
      group_designs::rates maps;
      group_designs::rates changes;
      for (int r = 0; r < repeats; ++r) {
        auto data = group_designs::draw(plan, units, static_cast<std::uint64_t>(r));
        data.options.resamples = 500;
        const auto change = monge::compare_changes(data.before, data.after, data.arm, data.options);
        changes.count(change.p_value, change.differences[0].difference.bands, repeats);
        // The default domains, given so that the long tails are not refused as far values.
        const auto space =
            monge::make_space(monge::builtin_basis<double>(1), data.before, data.after, {});
        const auto map = monge::compare_maps(data.before, data.after, data.arm,
                                             {.domain = space.domain(),
                                              .response_domain = space.response_domain(),
                                              .groups = data.options.groups,
                                              .seed = data.options.seed,
                                              .threads = 1});
        maps.count(map.p_value, map.differences[0].bands, repeats);
      }
      std::printf(" %.3f, %.3f; %.3f, %.3f |", maps.size, maps.simultaneous, changes.size,
                  changes.simultaneous);
      static_cast<void>(std::fflush(stdout));
    }
    std::puts("");
  }
}
