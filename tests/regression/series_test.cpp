#include <monge/regression.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

#include "support/catch.hpp"
#include "support/series.hpp"

using namespace monge;

namespace {

/// The share of some points at which the bands hold exp(x / 2), over many pairs of series.
template <class Fit>
double series_coverage(double memory, const Fit& fit_pair) {
  constexpr int repeats = 40;
  const std::vector points{-1.2, -0.6, 0.0, 0.6, 1.2};
  random_engine rng(7);
  double inside = 0;
  for (int i = 0; i < repeats; ++i) {
    const vector<double> x = normal_series(rng, 2000, memory);
    const vector<double> y = (normal_series(rng, 1200, memory) / 2).array().exp();
    const auto bands =
        fit_pair(x, y, fit_options{.degree = 12, .draws = 200, .threads = 1}).bands(points);
    const vector<double> truth = (bands.x / 2).array().exp();
    inside += double(
        (bands.lower.array() <= truth.array() && truth.array() <= bands.upper.array()).count());
  }
  return inside / double(repeats * points.size());
}

}  // namespace

TEST_CASE("the groups of one pair total its loss, and each holds its own part's covariates") {
  random_engine rng(1);
  const long_series x(normal_series(rng, 203, 0));
  const long_series y(normal_series(rng, 90, 0));
  const series_parts parts = split_series(x, y);
  const bernstein_basis<double> basis(6);
  const auto loss = series_loss(basis, x, y, parts, {.threads = 1});
  const wasserstein_loss whole(basis, x.as_pair(), y.as_pair());
  CHECK(loss.gram().isApprox(whole.gram(), 1e-12));
  CHECK(loss.linear().isApprox(whole.linear(), 1e-12));
  CHECK(loss.summary().pairs() == 1);
  CHECK(series_loss(basis, x, y, parts, {.threads = 3}).linear() == loss.linear());

  matrix<double> own = matrix<double>::Zero(loss.size(), loss.size());
  for (index_t i = 0; i < 203; ++i) {
    const vector<double> g = loss.space().functions(loss.space().to_unit(x.values[i]));
    if (parts.of[0][i] == 1) own += g * g.transpose() / 203;
  }
  CHECK(loss.summary().loss(vector<double>::Unit(parts.count, 1)).gram().isApprox(own, 1e-10));
}

TEST_CASE("the bands of one pair cover the true map, with and without serial dependence") {
  // The 200 cases are worth about 80 independent ones, so 0.88 is three standard errors below 0.95.
  CHECK(series_coverage(0.9, [](const auto& x, const auto& y, const fit_options& options) {
          return fit(x, y, options);
        }) > 0.88);
  CHECK(series_coverage(0, [](const auto& x, const auto& y, const fit_options& options) {
          return fit(std::vector{empirical_measure(x)}, std::vector{empirical_measure(y)}, options);
        }) > 0.88);
}

TEST_CASE("the band of one pair is as wide as the error of a matched median") {
  random_engine rng(2);
  const vector<double> x = normal_series(rng, 8000, 0);
  const vector<double> y = normal_series(rng, 2000, 0);
  const std::vector<double> first(x.begin(), x.end());
  const std::vector<double> second(y.begin(), y.end());
  const auto fitted = fit(first, second, {.degree = 12});
  CHECK(fitted.converged());
  CHECK(fitted.info().calibrated);
  // A normal median has variance pi / (2 n). Twenty parts estimate its root to 16%.
  const double error = std::sqrt(std::acos(0.0) * (1.0 / 8000 + 1.0 / 2000));
  CHECK_THAT(fitted.band(0).width(), WithinRel(2 * 2.09 * error, 0.4));
  CHECK(fit(std::vector<std::vector<double>>{first}, std::vector<std::vector<double>>{second},
            {.degree = 12})
            .coefficients() == fitted.coefficients());
}

TEST_CASE("series are split by their memory, their order and their blocks") {
  random_engine rng(3);
  const long_series plain(normal_series(rng, 3000, 0));
  const series_parts independent = split_series(plain, plain);
  CHECK(independent.count == 20);
  CHECK(std::is_sorted(independent.of[0].begin(), independent.of[0].end()));
  CHECK_FALSE((independent.sorted || independent.dependent));
  CHECK(split_series(plain, long_series(normal_series(rng, 3000, 0.97))).count == 5);
  CHECK(split_series(plain, long_series(normal_series(rng, 3000, 0.9999))).dependent);

  const long_series sorted(plain.as_pair()[0].values());
  const series_parts both = split_series(sorted, sorted);
  CHECK((both.sorted && !both.dependent));
  CHECK(both.of[0] != both.of[1]);
  const series_parts rows =
      split_series(sorted, long_series(vector<double>(sorted.values + plain.values)));
  CHECK(rows.of[0] == rows.of[1]);
  CHECK_FALSE(std::is_sorted(rows.of[0].begin(), rows.of[0].end()));

  const vector<double> ten = plain.values.head(10);
  const series_parts years = split_series(long_series(ten, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10}),
                                          long_series(ten, {8, 8, 9, 9, 10, 10, 11, 11, 12, 12}));
  CHECK(years.count == 5);
  for (const int k : {0, 1, 2}) CHECK(years.of[0][7 + k] == years.of[1][2 * k]);
}

TEST_CASE("series that cannot be split are refused") {
  const std::vector<double> few{1, 3, 2, 5};
  const vector<double> ten = vector<double>::LinSpaced(10, 0, 1);
  const long_series halves(ten, {0, 0, 0, 0, 0, 1, 1, 1, 1, 1});
  CHECK_THROWS_WITH(split_series(long_series(few), long_series(ten)), mentions("10 values"));
  CHECK_THROWS_WITH(split_series(halves, halves), mentions("5 blocks"));
  CHECK_THROWS_WITH(split_series(halves, long_series(ten)), mentions("only one"));
  CHECK_THROWS_WITH(long_series(few, {1}), mentions("blocks has size 1"));
  CHECK_THROWS_WITH(long_series(std::vector{1.0, std::nan("")}), mentions("values[1]"));
}
