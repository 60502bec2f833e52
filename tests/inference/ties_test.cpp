#include <monge/inference/change.hpp>
#include <monge/measure/sample.hpp>

#include "support/catch.hpp"

#include <algorithm>
#include <cmath>

using namespace monge;

TEST_CASE("the simultaneous band of a change holds on five-point scores") {
  const auto study = [](index_t units, std::uint64_t seed) {
    random_engine rng(seed);
    matrix<double> before(units, 40);
    matrix<double> after(units, 40);
    for (index_t i = 0; i < units; ++i) {
      const double level = 2.8 + 0.3 * draw_normal(rng);
      const auto score = [&](double shift) {
        return std::clamp(std::round(level + shift + draw_normal(rng)), 1.0, 5.0);
      };
      for (double& x : before.row(i)) x = score(0);
      for (double& y : after.row(i)) y = score(0.4);
    }
    return estimate_change(samples_of(before), samples_of(after), {.resamples = 256, .threads = 1})
        .bands;
  };
  const Eigen::ArrayXd truth = study(4000, 0).mean;
  int held = 0;
  for (std::uint64_t seed = 1; seed <= 50; ++seed) {
    const curve_bands<double> bands = study(15, seed);
    held +=
        int{(bands.simultaneous_lower.array() <= truth && truth <= bands.simultaneous_upper.array())
                .all()};
    CHECK((bands.upper - bands.lower).mean() < 0.8);
  }
  CHECK(held >= 45);
}
