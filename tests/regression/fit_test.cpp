#include <monge/regression.hpp>
#include <monge/regression/simulate.hpp>

#include "support/catch.hpp"
#include "support/mortality.hpp"

#include <vector>

using namespace monge;

namespace {

using laws = std::vector<piecewise_measure<double>>;

piecewise_measure<double> uniform_law(double lower, double upper) {
  return histogram(std::array{lower, upper}, std::array{1});
}

laws in_other_units(const laws& given, double origin, double scale) {
  laws moved;
  for (const auto& law : given) {
    std::vector<piecewise_measure<double>::piece> pieces;
    pieces.reserve(static_cast<std::size_t>(law.size()));
    for (index_t i = 0; i < law.size(); ++i) {
      pieces.push_back(
          {origin + scale * law.lower(i), origin + scale * law.upper(i), law.level(i)});
    }
    moved.emplace_back(pieces);
  }
  return moved;
}

}  // namespace

TEST_CASE("with a learning rate, fit is the composition of the public parts") {
  const auto data = simulate({.pairs = 3, .bins = 20, .seed = 1});
  const auto fitted =
      fit(data.before, data.after,
          {.degree = 10, .basis = basis_kind::bernstein, .learning_rate = 200, .seed = 4});
  const wasserstein_loss loss(bernstein_basis<>(10), data.before, data.after);
  const mixed_kernel kernel(loss.summary().loss(), spike_slab_prior<>(), {.learning_rate = 200});
  CHECK(fitted.coefficients() ==
        sample_posterior(kernel, loss.space(), {.seed = 4}).coefficients());
  CHECK(fitted.converged());
  CHECK(fitted.info().learning_rate == 200);
  CHECK_FALSE(fitted.info().calibrated);
}

TEST_CASE("results are in the data's units, and the rate refers to the unit interval") {
  const auto data = simulate({.pairs = 6, .bins = 20, .seed = 2});
  const fit_options options{.degree = 10, .learning_rate = 3000};
  const auto unit = fit(data.before, data.after, options);
  const auto moved =
      fit(in_other_units(data.before, 1000, 64), in_other_units(data.after, -5, 1e-3), options);
  for (const double x : {0.2, 0.7}) {
    // To a tenth of the band's width, as rounding may send the chains along other paths.
    CHECK_THAT((moved.mean(1000 + 64 * x) + 5) * 1e3,
               WithinAbs(unit.mean(x), unit.band(x).width() / 10));
    CHECK_THAT(moved.band(1000 + 64 * x).width() * 1e3, WithinRel(unit.band(x).width(), 0.15));
  }
}

TEST_CASE("a single pair needs a rate, and then a narrower response is fitted") {
  const laws before{uniform_law(0, 1)};
  const laws after{uniform_law(0.2, 0.6)};
  CHECK_THROWS_WITH(fit(before, after), mentions("give a learning rate"));
  const auto fitted = fit(before, after, {.domain = interval<double>{}, .learning_rate = 1e7});
  CHECK(fitted.converged());
  for (const double x : {0.1, 0.5, 0.9})
    CHECK_THAT(fitted.mean(x), WithinAbs(0.2 + 0.4 * x, 0.003));
  CHECK(fitted.probability_above_identity(0.2) == 1);
  CHECK(fitted.probability_above_identity(0.5) == 0);
}

TEST_CASE("chains that have not converged say so") {
  const auto data = simulate({.pairs = 20, .bins = 20, .seed = 3});
  const auto stalled =
      fit(data.before, data.after,
          {.learning_rate = 1e6, .sampler = sampler_kind::paper, .max_steps = 5000});
  CHECK(stalled.info().status == solver_status::iteration_limit);
  CHECK(stalled.info().convergence.rhat_max > 1.1);
  CHECK_FALSE(fit(data.before, data.after, {.learning_rate = 100, .draws = 20}).converged());
}

TEST_CASE("bad data are refused by name") {
  const laws five(5, uniform_law(0, 2));
  CHECK_THROWS_WITH(fit(five, laws(4, five[0])), mentions("after has size 4"));
  CHECK_THROWS_WITH(fit(laws(), laws()), mentions("before is empty"));
  CHECK_THROWS_WITH(fit(five, five, {.domain = interval<double>{}}),
                    mentions("before[0] runs from 0 to 2"));
  CHECK_THROWS_WITH(fit(five, five, {.weights = {0, 0, 0, 0, 0}, .learning_rate = 1}),
                    mentions("weights are all zero"));
  CHECK_THROWS_WITH(fit(five, five, {.groups = {0, 0, 1, 1, 2}}), mentions("there are 3"));
  CHECK_THROWS_WITH(fit(five, five, {.degree = 1'000'000}), mentions("degree is 1000000"));
}

TEST_CASE("bands hold the stated share of the draws") {
  const map_space space(bernstein_basis<>(6), {0, 10}, {0, 10});
  random_engine rng(5);
  const auto dirichlet_posterior = [&] {
    matrix<double> draws(8000, space.size());
    for (index_t i = 0; i < draws.rows(); ++i)
      draws.row(i) = draw_dirichlet(rng, vector<double>::Ones(8));
    return posterior(space, draws);
  };
  const auto bands = dirichlet_posterior().bands(41, 0.9);
  // T(0) / 10 is Beta(1, 7).
  CHECK_THAT(bands.upper[0], WithinRel(10 * (1 - std::pow(0.05, 1.0 / 7)), 0.03));
  CHECK_THAT(bands.mean[0], WithinRel(1.25, 0.03));

  const Eigen::ArrayXXd fresh = dirichlet_posterior().values(bands.x).transpose();
  const auto inside = [&](const vector<double>& lower, const vector<double>& upper) {
    return ((fresh.colwise() - lower.array()) >= 0 && (fresh.colwise() - upper.array()) <= 0)
        .eval();
  };
  CHECK_THAT(inside(bands.lower, bands.upper).cast<double>().mean(), WithinAbs(0.9, 0.01));
  CHECK_THAT(inside(bands.simultaneous_lower, bands.simultaneous_upper)
                 .colwise()
                 .all()
                 .cast<double>()
                 .mean(),
             WithinAbs(0.9, 0.015));
  CHECK_THAT(bands.above_identity[20], WithinAbs((fresh.row(20) > 5).cast<double>().mean(), 0.025));
}

TEST_CASE("the error maps are monotone, and the identity on average") {
  CHECK_THAT(sine_warp(2, 0.25), WithinAbs(0.0908450569, 1e-10));
  CHECK_THAT(sine_warp(-2, 0.25), WithinAbs(0.4091549431, 1e-10));
  for (index_t z = 1; z < 30; ++z) {
    for (const double x : {1e-20, 3e-13, 7e-10, 1e-7}) CHECK(sine_warp(z, x) >= 0);
  }
  random_engine rng(6);
  vector<double> values(4000);
  for (double& value : values) {
    const error_map<> noise(rng);
    value = noise(0.3);
    if (noise(0.31) < value) FAIL("not monotone");
  }
  CHECK_THAT(values.mean(), WithinAbs(0.3, 0.0012));  // Four standard errors.
}

TEST_CASE("between 1983 and 2013 death came later at every age", "[.data]") {
  const auto pairs = mortality_pairs();
  const auto fitted = fit(pairs[0], pairs[1], {.seed = 1});
  CHECK(fitted.converged());
  for (const double age : {0.5, 10.0, 30.0, 50.0, 70.0, 90.0}) CHECK(fitted.band(age).lower > age);
}
