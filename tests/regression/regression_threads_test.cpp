#include <monge/regression.hpp>

#include "support/catch.hpp"

#include <vector>

using namespace monge;

TEST_CASE("a fit depends on the seed alone, and can be cancelled at any stage", "[threads]") {
  random_engine rng(4);
  std::vector<empirical_measure<double>> before;
  std::vector<empirical_measure<double>> after;
  for (int i = 0; i < 16; ++i) {
    std::vector<double> values(30);
    for (double& x : values) x = draw_beta(rng, 2, 2 + i % 2);
    (i % 2 == 0 ? before : after).emplace_back(values);
  }
  const auto on = [&](int threads) {
    return fit(before, after, {.degree = 5, .draws = 50, .threads = threads}).coefficients();
  };
  CHECK(on(1) == on(3));
  for (const std::string_view stage : {"summarizing", "calibrating", "warming up", "sampling"}) {
    const auto until = [stage](const progress_report& report) { return report.stage != stage; };
    const auto stopped = fit(before, after, {.degree = 5, .threads = 2, .progress = until});
    CHECK(stopped.info().status == solver_status::cancelled);
    CHECK_THROWS_WITH(stopped.mean(0.5), mentions("cancelled"));
  }
}
