#include <monge/core.hpp>

#include "support/catch.hpp"

#include <array>
#include <numeric>
#include <set>

using namespace monge;

namespace {

/// The mean and variance of 100,000 draws.
template <class Draw>
std::array<double, 2> moments_of(Draw draw) {
  random_engine rng(7);
  vector<double> x(100000);
  for (double& value : x) value = static_cast<double>(draw(rng));
  return {x.mean(), (x.array() - x.mean()).square().mean()};
}

}  // namespace

TEST_CASE("variates have the moments of their laws") {
  for (const double shape : {0.3, 1.0, 7.5}) {
    const auto m = moments_of([&](auto& rng) { return draw_gamma(rng, shape); });
    CHECK_THAT(m[0], WithinRel(shape, 0.02));
    CHECK_THAT(m[1], WithinRel(shape, 0.05));
  }
  for (const double mean : {0.5, 5.0, 3000.0}) {
    const auto m = moments_of([&](auto& rng) { return draw_poisson(rng, mean); });
    CHECK_THAT(m[0], WithinAbs(mean, 4 * std::sqrt(mean / 1e5)));
    CHECK_THAT(m[1], WithinRel(mean, 0.03));
  }
  const Eigen::Vector4d weights(1, 0, 3, 0);
  CHECK_THAT(moments_of([&](auto& rng) { return draw_categorical(rng, weights); })[0],
             WithinAbs(1.5, 0.01));
  CHECK_THAT(moments_of([&](auto& rng) { return draw_dirichlet(rng, weights)[2]; })[1],
             WithinRel(3.0 / 80, 0.03));
}

TEST_CASE("Beta draws with tiny shapes are never NaN") {
  CHECK_THAT(moments_of([](auto& rng) { return draw_beta(rng, 0.001, 0.003); })[0],
             WithinAbs(0.25, 0.005));
}

TEST_CASE("seeds and streams give different sequences") {
  std::set<std::uint64_t> firsts;
  for (std::uint64_t i = 0; i < 400; ++i) firsts.insert(random_engine(i / 20, i % 20)());
  CHECK(firsts.size() == 400);
}

TEST_CASE("a Gauss rule is exact below twice its order") {
  for (const index_t order : {1, 2, 7, 60}) {
    const auto rule = gauss_legendre<double>(order);
    const auto power = static_cast<double>(2 * order - 1);
    CHECK_THAT(rule.weights.dot(rule.nodes.array().pow(power).matrix()),
               WithinRel(1 / (power + 1), 1e-13));
  }
}

TEMPLATE_TEST_CASE("sorting agrees with a stable sort", "", float, double, long double) {
  random_engine rng(1);
  std::vector<TestType> values(1000);
  for (auto& value : values) value = static_cast<TestType>(std::round(9 * draw_normal(rng)));
  values[3] = values[500] = detail::infinity<TestType>();
  values[7] = -values[3];
  std::vector<index_t> expected(values.size());
  std::iota(expected.begin(), expected.end(), 0);
  std::stable_sort(expected.begin(), expected.end(),
                   [&](index_t a, index_t b) { return values[a] < values[b]; });
  CHECK(sorted_order(detail::as_span(values)) == expected);

  auto sorted = values;
  std::sort(sorted.begin(), sorted.end());
  sort_values(detail::as_span(values));
  CHECK(values == sorted);
}

TEST_CASE("parallel_for runs each task once and rethrows the earliest failure") {
  std::vector<int> runs(1000);
  parallel_for(1000, 3, [&](index_t task, int /*worker*/) { ++runs[task]; });
  CHECK(std::count(runs.begin(), runs.end(), 1) == 1000);
  const auto fail = [](index_t task, int /*worker*/) {
    if (task >= 5) detail::reject("f", "task ", task);
  };
  CHECK_THROWS_WITH(parallel_for(100, 3, fail), "monge::f: task 5");
}

TEST_CASE("a strided Eigen row is copied element by element") {
  const Eigen::Matrix2d m{{1, 2}, {3, 4}};
  CHECK(detail::to_vector<double>(m.row(0)) == Eigen::Vector2d(1, 2));
}

TEST_CASE("every variate refuses a bad parameter") {
  random_engine rng(1);
  for (const double bad : {-1.0, std::nan(""), detail::infinity<double>()}) {
    CHECK_THROWS_WITH(draw_gamma(rng, bad), mentions("draw_gamma: shape"));
    CHECK_THROWS_WITH(draw_log_gamma(rng, bad), mentions("shape"));
    CHECK_THROWS_WITH(draw_beta(rng, bad, 1), mentions("draw_beta: a"));
    CHECK_THROWS_WITH(draw_beta(rng, 1, bad), mentions("draw_beta: b"));
    CHECK_THROWS_WITH(draw_poisson(rng, bad), mentions("mean"));
    CHECK_THROWS_WITH(draw_dirichlet(rng, Eigen::Vector2d(1, bad)), mentions("shapes[1]"));
    CHECK_THROWS_WITH(draw_categorical(rng, Eigen::Vector2d(1, bad)), mentions("weights[1]"));
  }
  CHECK_THROWS_WITH(draw_gamma(rng, 0), mentions("shape is 0"));
  CHECK_THROWS_WITH(draw_index(rng, 0), mentions("count is 0"));
  CHECK_THROWS_WITH(draw_categorical(rng, Eigen::Vector2d(0, 0)), mentions("all zero"));
  CHECK(draw_poisson(rng, 0) == 0);
  CHECK_FALSE(std::isnan(draw_beta(rng, 1e-320, 1e-320)));
}

TEST_CASE("isotonic regression is the max-min of weighted means, with or without zero weights") {
  CHECK(isotonic_regression({1, 3, 9, 2, 5}, {1, 1, 0, 1, 1}) ==
        vector<double>{{1, 2.5, 2.5, 2.5, 5}});
  CHECK(isotonic_regression<double>({7, 1}, {2, 1}) == Eigen::Vector2d(5, 5));
  CHECK_THROWS_WITH(isotonic_regression({2, 1}, {1, -1}), mentions("weights[1] is -1"));
  CHECK_THROWS_WITH(isotonic_regression({2, 1}, {0, 0}), mentions("all zero"));

  random_engine rng(2);
  constexpr index_t size = 9;
  for (int trial = 0; trial < 200; ++trial) {
    vector<double> y(size);
    vector<double> w(size);
    for (double& value : y) value = draw_normal(rng);
    for (double& weight : w) weight = double(draw_index(rng, 3));
    w[draw_index(rng, size)] = 1;
    const vector<double> fitted = isotonic_regression(y, w);
    REQUIRE(std::is_sorted(fitted.begin(), fitted.end()));
    for (index_t i = 0; i < size; ++i) {
      if (w[i] == 0) continue;
      double expected = -detail::infinity<double>();
      for (index_t from = 0; from <= i; ++from) {
        double least = detail::infinity<double>();
        for (index_t n = i - from + 1; from + n <= size; ++n) {
          least = std::min(least,
                           w.segment(from, n).dot(y.segment(from, n)) / w.segment(from, n).sum());
        }
        expected = std::max(expected, least);
      }
      REQUIRE_THAT(fitted[i], WithinAbs(expected, 1e-12));
    }
  }
}

TEST_CASE("a table past the limit is refused, even if its size overflows") {
  CHECK_NOTHROW(detail::check_dense("f", "x", 20000, 25000));
  CHECK_NOTHROW(detail::check_dense("f", "x", 20000, 0));
  CHECK_THROWS_WITH(detail::check_dense("f", "x", 20001, 25000, "use g"),
                    "monge::f: x would need a table of 20001 x 25000 numbers, above the limit of "
                    "500000000; use g");
  CHECK_THROWS_WITH(detail::check_dense("f", "x", index_t(1) << 32, index_t(1) << 32),
                    mentions("above the limit"));
}
