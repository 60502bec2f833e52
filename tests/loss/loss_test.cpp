#include <monge/basis.hpp>
#include <monge/core/random.hpp>
#include <monge/loss.hpp>
#include <monge/measure.hpp>
#include <monge/regression/knots.hpp>

#include "support/catch.hpp"
#include "support/power_basis.hpp"

#include <boost/math/distributions/beta.hpp>
#include <boost/math/distributions/normal.hpp>

#include <span>
#include <vector>

using namespace monge;
using numbers = std::vector<double>;

namespace {

constexpr interval<double> unit{0, 1};

std::vector<empirical_measure<double>> random_samples(random_engine& rng, int count) {
  std::vector<empirical_measure<double>> samples;
  for (int i = 0; i < count; ++i) {
    numbers values(i % 2 == 0 ? 40 : 1 + draw_index(rng, 70));
    for (double& value : values) value = 5 + 3 * draw_beta(rng, 0.7, 2);
    samples.emplace_back(values);
  }
  return samples;
}

std::vector<piecewise_measure<double>> random_histograms(random_engine& rng, int count) {
  std::vector<piecewise_measure<double>> histograms;
  for (int i = 0; i < count; ++i) {
    const numbers edges{0, 1e-3 * draw_uniform(rng), 0.5, 0.5, 1 + draw_uniform(rng), 9, 9.01};
    histograms.push_back(histogram(edges, draw_dirichlet(rng, vector<double>::Ones(6))));
  }
  return histograms;
}

/// Compares the quadratic form with the distances that define it.
template <class Basis, class Before, class After>
void check_definition(const Basis& basis, const Before& before, const After& after,
                      double tolerance) {
  const numbers weights{1, 0.5, 3};
  const wasserstein_loss loss(basis, before, after, {.weights = weights});
  random_engine rng(2);
  const monotone_map map(loss.space(),
                         draw_dirichlet(rng, vector<double>::Constant(loss.size(), 0.2)));
  double expected = 0;
  for (std::size_t i = 0; i < 3; ++i) {
    const double distance = wasserstein_distance(push_forward(map, before[i]), after[i]);
    expected += weights[i] * std::pow(distance / loss.space().response_domain().width(), 2) / 2;
  }
  CHECK_THAT(loss(map.coefficients()), WithinRel(expected, tolerance));
}

}  // namespace

TEST_CASE("a long pair gives the same loss whether or not its nodes come in batches") {
  random_engine rng(12);
  const auto draws = [&](index_t count) {
    numbers values(static_cast<std::size_t>(count));
    for (double& value : values) value = draw_uniform(rng);
    return std::vector{empirical_measure<double>(values)};
  };
  for (const auto& [first, second] : {std::pair{8192, 8192}, {9000, 9000}, {5000, 7001}}) {
    const auto before = draws(first);
    const auto after = draws(second);
    const wasserstein_loss whole(bernstein_basis<>(5), before, after, {.finite_samples = true});
    const wasserstein_loss batched(bernstein_basis<>(5), before, after, {.finite_samples = false});
    CHECK(batched.gram().isApprox(whole.gram(), 1e-12));
    CHECK(batched.linear().isApprox(whole.linear(), 1e-12));
  }
}

TEST_CASE("the loss is half the summed squared distances, for every basis and kind of law") {
  random_engine rng(1);
  const auto x = random_samples(rng, 3);
  const auto y = random_samples(rng, 3);
  const auto f = random_histograms(rng, 3);
  const auto g = random_histograms(rng, 3);
  const std::vector smooth(3, smooth_histogram(numbers{0, 1, 5, 6}, numbers{1, 0.01, 4}));
  for (const auto& basis : {builtin_basis<>(1), builtin_basis<>(50), builtin_basis<>(501),
                            builtin_basis<>(3, {0.01, 0.3, 0.31, 0.9})}) {
    check_definition(basis, x, y, 1e-11);
    check_definition(basis, f, g, 1e-9);
    check_definition(basis, x, g, 1e-11);
    check_definition(basis, smooth, g, 1e-7);
  }
  check_definition(power_basis<double>(), x, y, 1e-9);
  check_definition(power_basis<double>(), f, g, 1e-8);
}

TEST_CASE("the Gram matrix of a uniform covariate has its closed form") {
  // The integral of G_k is (K - k + 1) / (K + 1), and that of G_K^2 is 1 / (2K + 1).
  const std::vector uniform{histogram(numbers{0, 1}, numbers{1})};
  const wasserstein_loss loss(bernstein_basis<>(200), uniform, uniform);
  for (const index_t k : {0, 1, 77, 200}) {
    CHECK_THAT(loss.gram()(0, k), WithinAbs(double(201 - k) / 201, 1e-13));
  }
  CHECK_THAT(loss.gram()(200, 200), WithinAbs(1.0 / 401, 1e-13));
}

TEST_CASE("a singular Beta density is integrated accurately") {
  const std::vector laws{boost::math::beta_distribution<>(0.05, 0.9)};
  const wasserstein_loss loss(bernstein_basis<>(50), laws, laws);
  // The quadrature allows each cell an error of 1e-10 in interpolation, and far less in the
  // integral.
  CHECK_THAT(loss.gram()(50, 50) - 8.3961736673709e-4, WithinAbs(0, 1e-12));
}

TEST_CASE("summaries stream, merge and reweight, whatever the threads") {
  random_engine rng(3);
  const auto x = random_samples(rng, 30);
  const auto y = random_samples(rng, 30);
  const loss_summary empty(map_space(bernstein_basis<>(10), {5, 8}, {5, 8}), {.groups = 7});
  auto whole = empty;
  whole.add(x, y, {.threads = 1});

  auto threaded = empty;
  threaded.add(x, y, {.threads = 3});
  CHECK(std::equal(whole.sums().begin(), whole.sums().end(), threaded.sums().begin()));

  auto merged = empty;
  auto rest = empty;
  merged.add(std::span(x.data(), 4), std::span(y.data(), 4));
  merged.add(std::span(x.data() + 4, 6), std::span(y.data() + 4, 6));
  rest.add(std::span(x.data() + 10, 20), std::span(y.data() + 10, 20), {.first_pair = 10});
  merged += rest;
  CHECK(merged.pairs() == 30);
  CHECK(merged.loss().gram().isApprox(whole.loss().gram(), 1e-13));
  CHECK(merged.by_group().all().isApprox(whole.by_group().all(), 1e-12));

  numbers weights(30, 0.0);
  for (std::size_t i = 2; i < 30; i += 7) weights[i] = 1;
  auto third_group = empty;
  third_group.add(x, y, {.weights = weights});
  const auto alone = third_group.loss();
  CHECK(whole.loss(vector<double>::Unit(7, 2)).gram().isApprox(alone.gram(), 1e-13));
  CHECK((whole.by_group().mesh().design().transpose() * whole.by_group().masses().response.col(2))
            .isApprox(alone.linear(), 1e-13));
}

TEST_CASE("summaries that were made apart merge as if they had been one") {
  random_engine rng(6);
  const auto x = random_samples(rng, 20);
  const auto y = random_samples(rng, 20);
  const loss_summary empty(map_space(bernstein_basis<>(4), {5, 8}, {5, 8}), {.groups = 16});
  auto whole = empty;
  whole.add(x, y);
  for (const std::size_t size : {1, 5}) {
    auto merged = empty;
    for (std::size_t first = 0; first < 20; first += size) {
      auto part = empty;
      part.add(std::span(x.data() + first, size), std::span(y.data() + first, size));
      merged += part;
    }
    CHECK(merged.by_group().all().isApprox(whole.by_group().all(), 1e-13));
  }
}

TEST_CASE("weights on levels give the weighted integral, for every kind of law") {
  const level_weights levels(numbers{0.13, 0.5, 0.77, 0.9}, numbers{2, 0, 0.5});
  const auto check = [&](const auto& before, const auto& after, double tolerance) {
    const wasserstein_loss loss(ispline_basis<double>::even(6), before, after, {.levels = levels});
    const monotone_map map(loss.space(),
                           vector<double>::Constant(loss.size(), 1.0 / double(loss.size())).eval());
    constexpr int steps = 200000;
    double expected = 0;
    for (int j = 0; j < steps; ++j) {
      const double p = (j + 0.5) / steps;
      const double weight = p < 0.13 || p > 0.9 ? 0 : p < 0.5 ? 2 : p < 0.77 ? 0 : 0.5;
      if (weight > 0)
        expected +=
            weight * std::pow(map(quantile(before[0], p)) - quantile(after[0], p), 2) / steps;
    }
    CHECK_THAT(2 * loss(map.coefficients()) * std::pow(loss.space().response_domain().width(), 2),
               WithinRel(expected, tolerance));
  };
  random_engine rng(7);
  check(random_samples(rng, 1), random_samples(rng, 1), 1e-9);
  check(random_histograms(rng, 1), random_histograms(rng, 1), 1e-4);  // The sum crosses jumps.
  check(std::vector{boost::math::normal(0, 1)}, random_samples(rng, 1), 1e-6);

  CHECK(level_weights::of([](double p) { return p < 0.5 ? 0.0 : p; }, 4).support() ==
        interval<double>{0.5, 1});
  CHECK_THROWS_WITH(level_weights::trimmed(0.9, 0.1), mentions("edges[1] is 0.1"));
  CHECK_THROWS_WITH(level_weights(numbers{0, 1}, numbers{-1}), mentions("weights[0] is -1"));
}

TEST_CASE("the blur of a straight quantile function has its closed form") {
  // 2 p - 1 is an eigenfunction of L, with eigenvalue v, so D multiplies it by v / (1 + v).
  const empirical_measure<double> even(vector<double>::LinSpaced(10, 0.05, 0.95).eval());
  std::vector<detail::pair_node<double>> nodes;
  for (const double y : even.values()) nodes.push_back({0.1, 0.1, y, y});
  detail::level_diffusion<double>().blur(nodes, {even, even});
  for (const auto& node : nodes) {
    CHECK_THAT(node.first_blur, WithinAbs((node.y - 0.5) / 6, 1e-14));
    CHECK_THAT(node.second_blur, WithinAbs((node.y - 0.5) / 36, 1e-14));
  }
}

TEST_CASE("bad pairs are refused by name, and leave a summary as it was") {
  random_engine rng(4);
  const auto x = random_samples(rng, 2);
  const auto wide = random_histograms(rng, 2);
  loss_summary summary(map_space(bernstein_basis<>(3), {5, 8}, {5, 8}));
  CHECK_THROWS_WITH(summary.add(x, wide), mentions("after[0] runs from 0 to 9.01, outside"));
  CHECK_THROWS_WITH(summary.add(x, random_samples(rng, 3)), mentions("after has size 3"));
  CHECK_THROWS_WITH(summary.add(x, x, {.weights = {1, -1}}), mentions("weights[1] is -1"));
  CHECK_THROWS_WITH(summary.add(x, x, {.groups = {1}}), mentions("groups has size 1"));
  CHECK_THROWS_WITH(summary += loss_summary(map_space(bernstein_basis<>(3))),
                    mentions("different"));
  CHECK(summary.pairs() == 0);
}

TEST_CASE("a free top fits a narrower response exactly, and a pinned one cannot") {
  const std::vector before{histogram(numbers{0, 1}, numbers{1})};
  const std::vector after{histogram(numbers{0.2, 0.6}, numbers{1})};
  const bernstein_basis<> basis(50);  // Its Gram matrix is numerically singular.

  const wasserstein_loss free(basis, before, after, {.domain = unit});
  const monotone_map map(free.space(), simplex_least_squares(free).coefficients);
  for (const double x : {0.1, 0.5, 0.9}) CHECK_THAT(map(x), WithinAbs(0.2 + 0.4 * x, 1e-6));

  const wasserstein_loss pinned(basis, before, after, {.top = top_end::pinned, .domain = unit});
  CHECK_THAT(std::sqrt(2 * pinned(simplex_least_squares(pinned).coefficients)),
             WithinAbs(0.0364, 5e-5));
}

TEST_CASE("least squares closes its duality gap from any start") {
  random_engine rng(5);
  for (int trial = 0; trial < 40; ++trial) {
    const auto x = random_samples(rng, 1 + trial % 5);
    const auto y = random_samples(rng, 1 + trial % 5);
    const auto splines = isplines_at_quantiles(30, x, domain_of(x));
    const wasserstein_loss loss(
        trial % 2 == 0 ? builtin_basis<>(50) : builtin_basis<>(3, splines.knots()), x, y);
    const auto cold = simplex_least_squares(loss);
    const auto warm = simplex_least_squares(loss, vector<double>::Ones(loss.size()));
    const vector<double> gradient = loss.gram() * cold.coefficients - loss.linear();
    CHECK(cold.status == solver_status::converged);
    CHECK(warm.status == solver_status::converged);
    CHECK(gradient.dot(cold.coefficients) - gradient.minCoeff() < 1e-11);
    CHECK_THAT(loss(warm.coefficients), WithinAbs(loss(cold.coefficients), 1e-11));
  }
}

TEST_CASE("knots follow the covariates' quantiles") {
  const std::vector laws{histogram(numbers{0, 10}, numbers{1})};
  const auto knots = isplines_at_quantiles(5, laws, interval<double>{0, 20}).knots();
  REQUIRE(knots.size() == 2);
  CHECK_THAT(knots[0], WithinAbs(0.125, 1e-3));
  CHECK_THAT(knots[1], WithinAbs(0.375, 1e-3));
}
