// The headline claim, on seeded data sets: 95% bands hold the true map that often, and are no wider
// than they need be. tests/studies/coverage.cpp measures the same on many more.
#include <monge/regression.hpp>

#include "studies/designs.hpp"
#include "support/catch.hpp"
#include "support/huber.hpp"

#include <array>
#include <vector>

using namespace monge;

TEST_CASE("default bands cover the true map") {
  const auto design = designs::all()[GENERATE(0, 1, 4)];
  CAPTURE(design.name);
  const designs::coverage found = designs::measure(design, 20, 0, 40, {.chains = 2, .draws = 400});
  // With 40 data sets, the mean coverage has a standard error near 0.02, and the other one 0.035.
  CHECK(found.pointwise.mean() >= 0.91);
  CHECK(found.simultaneous >= 0.85);
  CHECK(found.width <= 1.5 * 2 * 1.96 * found.error);
}

TEST_CASE("the bands of Huber's loss cover the true map") {
  const std::array points{2.0, 3.5, 5.0, 6.5, 8.0};
  vector<double> covered(30);
  parallel_for(covered.size(), 0, [&](index_t repeat, int /*worker*/) {
    const curved_pairs data(30, 0, 100 + repeat);
    const summed_loss loss(ispline_basis<double>::even(5), data.before, data.after, huber_loss{0.4},
                           {.threads = 1});
    const auto bands =
        fit(loss, flat_prior(), {.chains = 1, .draws = 400, .threads = 1}).bands(points);
    const Eigen::ArrayXd truth = bands.x.unaryExpr(&curved_pairs::truth);
    covered[repeat] =
        (bands.lower.array() <= truth && truth <= bands.upper.array()).cast<double>().mean();
  });
  CHECK(covered.mean() >= 0.9);
}
