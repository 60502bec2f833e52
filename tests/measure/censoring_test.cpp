#include <monge/measure/censoring.hpp>
#include <monge/measure/empirical.hpp>
#include <monge/measure/smooth_histogram.hpp>

#include <cmath>
#include <limits>
#include <optional>
#include <set>
#include <vector>

#include "support/catch.hpp"

namespace censoring_test {
namespace {

using range = monge::interval<double>;
constexpr double unbounded = std::numeric_limits<double>::infinity();
constexpr double not_given = std::numeric_limits<double>::quiet_NaN();

/// Where three bins, of which the middle one runs from 20 to 25, start and end once closed.
range closed(monge::open_bins& bins, double start, double end, const std::vector<double>& masses,
             const std::optional<range>& domain = std::nullopt) {
  std::vector lower{start, 20.0, 25.0};
  std::vector upper{20.0, 25.0, end};
  REQUIRE(bins.close(lower, upper, masses, domain));
  return {lower.front(), upper.back()};
}

TEST_CASE("open bins reach the domain, zero, or the width of their neighbors") {
  monge::open_bins ages;
  CHECK(closed(ages, -unbounded, unbounded, {1, 2, 1}) == range{0, 30});
  CHECK(ages.known_levels() == range{0.25, 0.75});
  CHECK_FALSE(ages.last().varies());
  CHECK(closed(ages, -unbounded, unbounded, {1, 3, 4}, range{10, 50}) == range{10, 50});
  CHECK(ages.known_levels() == range{0.25, 0.5});
  CHECK(ages.last().varies());
  CHECK(ages.first().rules() ==
        std::set{monge::bin_closing::at_domain, monge::bin_closing::at_zero});

  monge::open_bins signed_values(/*from_zero=*/false);
  CHECK(closed(signed_values, -unbounded, 26, {1, 2, 1}) == range{15, 26});
  CHECK(signed_values.last().rules().empty());

  std::vector lower{0.0};
  std::vector upper{unbounded};
  CHECK_FALSE(ages.close(lower, upper, std::vector{1.0}));
  CHECK_THROWS_WITH(ages.close(lower, upper, std::vector{1.0, 1.0}), mentions("lower"));
}

TEST_CASE("a last bin with no stated end is censored only if mass piles up in it") {
  monge::open_bins bins;
  closed(bins, 15, not_given, {1, 1, 1});
  CHECK(bins.known_levels() == range{0, 1});
  closed(bins, 15, not_given, {1, 1, 6});
  CHECK(bins.known_levels() == range{0, 0.25});
}

TEST_CASE("a top code censors the largest share that one law has on it") {
  const auto capped = [](double top, int shift) {
    std::vector<double> values(100);
    for (int i = 0; i < 100; ++i) values[i] = std::fmin(i + shift, top);
    return monge::empirical_measure<double>(values);
  };
  const std::vector laws{capped(90, 0), capped(90, 15)};
  const monge::censored_end end = monge::find_censored_end(laws).value();
  CHECK(end.value == 90);
  CHECK_THAT(end.share, WithinAbs(0.25, 1e-15));
  CHECK_FALSE(monge::find_censored_end(laws, -1));
  CHECK_FALSE(monge::find_censored_end(std::vector{capped(90, 0), capped(90, 85)}));
  CHECK_FALSE(monge::find_censored_end(std::vector{capped(unbounded, 0)}));
}

TEST_CASE("a smooth histogram in straight pieces is exact at their ends") {
  const monge::smooth_histogram<double> smooth(std::vector{0, 1, 2, 3}, std::vector{1, 4, 5});
  const auto pieces = monge::to_piecewise(smooth, 4);
  REQUIRE(pieces.size() == 12);
  for (int i = 0; i <= 12; ++i)
    CHECK_THAT(cdf(pieces, i / 4.0), WithinAbs(cdf(smooth, i / 4.0), 1e-15));
  CHECK_THROWS_WITH(monge::to_piecewise(smooth, 0), mentions("steps"));
}

}  // namespace
}  // namespace censoring_test
