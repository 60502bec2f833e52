// Compiled in several ways by layouts_test.sh.
#include <monge/measure.hpp>
#include <monge/regression.hpp>

#include <cmath>
#include <cstdio>
#include <functional>
#include <vector>

namespace {

using sample = monge::empirical_measure<double>;

/// Whether a fit to 30 pairs of samples finds their map, x -> 1.1 x + 5, with a narrow band.
template <class Convert>
bool finds_the_map(Convert convert) {
  monge::random_engine rng(1);
  std::vector<std::decay_t<std::invoke_result_t<Convert, sample>>> before;
  auto after = before;
  for (int unit = 0; unit < 30; ++unit) {
    const double scale = 80 + 40 * monge::draw_uniform(rng);
    std::vector<double> values(500);
    for (double& x : values) x = scale * monge::draw_beta(rng, 2, 4);
    before.push_back(convert(sample(values)));
    for (double& y : values) y = 1.1 * scale * monge::draw_beta(rng, 2, 4) + 5;
    after.push_back(convert(sample(values)));
  }
  const auto posterior = monge::fit(before, after, {.seed = 1});
  bool found = posterior.converged();
  for (const double x : {10.0, 30.0, 60.0}) {
    const auto band = posterior.band(x);
    std::printf("T(%g) = %g, from %g to %g\n", x, posterior.mean(x), band.lower, band.upper);
    // The standard error is about 0.5 at most, and bands on samples add an allowance for bias.
    found = found && std::abs(posterior.mean(x) - (1.1 * x + 5)) < 1.5 && band.width() < 4;
  }
  return found;
}

}  // namespace

bool other_file_finds_the_map();

#if defined(AS_OTHER_FILE)
// With another type of measure, the two files share some of the library's functions and not others.
bool other_file_finds_the_map() {
  return finds_the_map([](const sample& m) { return monge::barycenter(std::vector{m}); });
}
#elif defined(WITH_OTHER_FILE)
int main() { return finds_the_map(std::identity()) && other_file_finds_the_map() ? 0 : 1; }
#else
int main() { return finds_the_map(std::identity()) ? 0 : 1; }
#endif
