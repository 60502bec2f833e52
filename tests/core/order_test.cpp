#include <monge/core/bands.hpp>
#include <monge/core/random.hpp>
#include <monge/core/sort.hpp>

#include "support/catch.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

using namespace monge;

namespace {

template <class Value>
void check_stable_order(const std::vector<Value>& values) {
  std::vector<index_t> expected = detail::identity_order(std::ssize(values));
  std::stable_sort(expected.begin(), expected.end(),
                   [&](index_t a, index_t b) { return values[a] < values[b]; });
  CHECK(sorted_order(detail::as_span(values)) == expected);
}

}  // namespace

TEST_CASE("values that differ only in their last bits are put in order") {
  random_engine rng(3);
  std::vector<double> close(5000);
  std::vector<index_t> labels(close.size());
  for (std::size_t i = 0; i < close.size(); ++i) {
    const index_t step = draw_index(rng, 3000);
    close[i] = (i % 2 == 0 ? 1 : -1e-300) * (1 + double(step) * detail::epsilon<double>());
    labels[i] = i % 3 == 0 ? std::numeric_limits<index_t>::max() - step : step - 1500;
  }
  close[10] = close[12] = 0.0;
  close[11] = -0.0;
  close[13] = std::numeric_limits<double>::denorm_min();
  check_stable_order(close);
  check_stable_order(labels);
  check_stable_order(std::vector<double>{});
}

TEST_CASE("a central interval lies at rank (n + 1) (1 - level) / 2 from each end") {
  random_engine rng(3);
  for (const index_t size : {1, 2, 7, 39, 400}) {
    vector<double> draws = vector<double>::LinSpaced(size, 1, double(size));
    shuffle(rng, draws);
    for (const double level : {0.0, 0.5, 0.95, 1.0}) {
      const double rank = std::max(1.0, double(size + 1) * (1 - level) / 2);
      const interval<double> found = central_interval(draws, level);
      CHECK_THAT(found.lower, WithinAbs(rank, 1e-12));
      CHECK_THAT(found.upper, WithinAbs(double(size + 1) - rank, 1e-12));
    }
  }
}

TEST_CASE("the central interval of many draws is right however they are arranged") {
  random_engine rng(4);
  // The period of 16 misleads a search that looks at evenly spaced draws.
  for (const double periodic : {0.0, 5.0, -5.0}) {
    vector<double> draws(3999);
    for (index_t i = 0; i < draws.size(); ++i)
      draws[i] = std::round(200 * draw_normal(rng)) + (i % 16 == 0 ? 200 * periodic : 0);
    const interval<double> found = central_interval(draws, 0.75);
    std::sort(draws.begin(), draws.end());
    CHECK(found == interval<double>{draws[499], draws[3499]});
  }
}

TEST_CASE("the simultaneous band cuts as many draws as a search over all cuts finds") {
  random_engine rng(9);
  constexpr index_t draws = 400;
  for (const double grain : {0.0, 3.0, 1e6}) {  // All tied, many ties, none.
    matrix<double> curves(draws, 4);
    for (double& x : curves.reshaped()) x = std::round(grain * draw_normal(rng));
    matrix<double> sorted = curves;
    for (auto column : sorted.colwise()) std::sort(column.begin(), column.end());
    const auto outside = [&](index_t cut) {
      index_t count = 0;
      for (const auto& curve : curves.rowwise()) {
        count += index_t{(curve.array() < sorted.row(cut).array()).any() ||
                         (curve.array() > sorted.row(draws - 1 - cut).array()).any()};
      }
      return count;
    };
    index_t deepest = 0;
    while (deepest < 49 && outside(deepest + 1) <= 100) ++deepest;

    const curve_bands<double> bands = central_bands(curves, 0.75);
    CHECK(bands.lower.transpose() == sorted.row(49) + 0.125 * (sorted.row(50) - sorted.row(49)));
    CHECK(bands.simultaneous_lower.transpose() == sorted.row(deepest - 1));
    CHECK(bands.simultaneous_upper.transpose() == sorted.row(draws - deepest));
  }
}
