#include <monge/core/parallel.hpp>
#include <monge/core/sort.hpp>

#include <boost/version.hpp>

#include <array>
#include <cstdio>
#include <span>

// Sorting needs Boost or Highway and the loop needs threads, so this uses all that the target
// gives.
int main() {
  std::array values{3.0, 1.0, 2.0};
  monge::sort_values(std::span<double>(values));
  monge::parallel_for(
      3, 2, [&](monge::index_t i, int /*worker*/) { values[static_cast<std::size_t>(i)] *= 2; });
#ifdef MONGE_USE_HIGHWAY
  std::puts("Highway");
#endif
#ifdef MARKED_BOOST
  std::puts("marked Boost");
#endif
  return values == std::array{2.0, 4.0, 6.0} ? 0 : 1;
}
