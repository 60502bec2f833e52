#include <monge/regression.hpp>
#include <monge/regression/bootstrap.hpp>
#include <monge/regression/simulate.hpp>

#include "support/catch.hpp"

#include <numbers>
#include <vector>

using namespace monge;

namespace {

/// Pairs in which U(0.2, 0.6) moves by 0.1 plus a normal shift of standard deviation 0.03. The best
/// 95% interval for T(0.4) is then Student's interval for the mean shift.
struct shifted_pairs {
  std::vector<piecewise_measure<double>> before;
  std::vector<piecewise_measure<double>> after;
  double centre = 0;
  double standard_error = 0;

  explicit shifted_pairs(index_t count, int copies = 1) {
    random_engine rng(1);
    vector<double> shifts(count);
    for (double& shift : shifts) {
      shift = 0.1 + 0.03 * draw_normal(rng);
      for (int copy = 0; copy < copies; ++copy) {
        before.push_back(histogram(std::array{0.2, 0.6}, std::array{1}));
        after.push_back(histogram(std::array{0.2 + shift, 0.6 + shift}, std::array{1}));
      }
    }
    centre = 0.4 + shifts.mean();
    standard_error =
        (shifts.array() - shifts.mean()).matrix().norm() / std::sqrt(count * (count - 1));
  }
};

fit_options small_model() { return {.degree = 12, .domain = interval<double>{}}; }

}  // namespace

TEST_CASE("the default band is Student's interval, with a margin, and widens away from the data") {
  const shifted_pairs data(60);
  const auto fitted = fit(data.before, data.after, small_model());
  CHECK(fitted.converged());
  CHECK(fitted.info().calibrated);
  CHECK_THAT(fitted.mean(0.4), WithinAbs(data.centre, data.standard_error / 4));
  const double width = fitted.band(0.4).width();
  CHECK_THAT(width / (2 * 2.001 * data.standard_error), WithinAbs(1.06, 0.1));
  CHECK(fitted.band(0.95).width() > 4 * width);
  CHECK(fitted.coefficients().minCoeff() >= 0);
  CHECK((fitted.coefficients().rowwise().sum().array() - 1).abs().maxCoeff() < 1e-12);
}

TEST_CASE("copies of a pair add no certainty once they are grouped") {
  const shifted_pairs once(30);
  const shifted_pairs copied(30, 4);
  fit_options grouped = small_model();
  for (index_t i = 0; i < 120; ++i) grouped.groups.push_back(i / 4);
  const double width = fit(once.before, once.after, small_model()).band(0.4).width();
  CHECK_THAT(fit(copied.before, copied.after, grouped).band(0.4).width(), WithinRel(width, 0.1));
  CHECK(fit(copied.before, copied.after, small_model()).band(0.4).width() < 0.6 * width);
}

TEST_CASE("noise-free and identical pairs get a finite rate and a narrow band") {
  const vector<double> grid = vector<double>::LinSpaced(50, 0, 1);
  const std::vector before(6, empirical_measure<double>(grid));
  const std::vector after(6, empirical_measure<double>(vector<double>(grid.cwiseAbs2())));
  const auto fitted = fit(before, after, small_model());
  CHECK(fitted.converged());
  CHECK(*fitted.info().learning_rate <= max_total_rate / 6 * (1 + 1e-12));
  for (const double x : {0.1, 0.5, 0.9}) {
    CHECK(fitted.band(x).contains(x * x));
    CHECK(fitted.band(x).width() < 1e-3);
  }
}

TEST_CASE("a map that the basis cannot follow widens the band") {
  const std::vector before(6, quantile_table(std::array{0.0, 1.0}, std::array{0.0, 1.0}));
  const std::vector after(6, quantile_table(std::array{0.0, 0.5, 1.0}, std::array{0.0, 0.3, 1.0}));
  const auto adapted = fit(before, after);
  CHECK_THAT(adapted.mean(0.5), WithinAbs(0.3, 0.001));
  CHECK(adapted.band(0.5).contains(0.3));

  const auto fitted = fit(before, after, {.basis = basis_kind::bernstein});
  CHECK(std::abs(fitted.mean(0.5) - 0.3) > 0.003);
  CHECK(fitted.band(0.5).contains(0.3));

  // A cubic has no residual that it could itself express, and is far from this wave.
  const Eigen::ArrayXd x = Eigen::ArrayXd::LinSpaced(61, 0, 1);
  const Eigen::ArrayXd wave = 0.1 + 0.8 * x + 0.02 * (6 * std::numbers::pi * x).sin();
  const auto cubic = fit(before, std::vector(6, quantile_table(x, wave)),
                         {.degree = 3, .domain = interval<double>{}});
  for (const index_t peak : {15, 25, 35}) CHECK(cubic.band(x[peak]).contains(wave[peak]));
}

TEST_CASE("the flattening that comes of 10 draws a law is removed") {
  // For uniform laws, least squares finds a slope of (m - 1) / (m + 1) in place of 1.
  random_engine rng(2);
  const std::vector laws(3000, histogram(std::array{0.0, 1.0}, std::array{1}));
  const auto before = draw_samples(rng, laws, 10);
  const auto after = draw_samples(rng, laws, 10);
  fit_options options = small_model();
  const auto corrected = fit(before, after, options);
  CHECK(corrected.info().corrected_for_sampling);
  CHECK_THAT((corrected.mean(0.9) - corrected.mean(0.1)) / 0.8, WithinAbs(1, 0.02));
  options.learning_rate = corrected.info().learning_rate;
  const auto plain = fit(before, after, options);
  CHECK_THAT((plain.mean(0.9) - plain.mean(0.1)) / 0.8, WithinAbs(9.0 / 11, 0.02));
}

TEST_CASE("the correction holds for ties and survey weights, and leaves tables alone") {
  random_engine rng(3);
  std::array<std::vector<empirical_measure<double>>, 6> sides;
  for (int i = 0; i < 400; ++i) {
    for (int side = 0; side < 2; ++side) {
      vector<double> dice(30);
      vector<double> values(12);
      vector<double> weights(12);
      for (double& x : dice)
        x = double(draw_index(rng, 6)) + (side == 1 && draw_uniform(rng) < 0.3 ? 1 : 0);
      for (double& x : values) x = draw_uniform(rng);
      for (double& weight : weights) weight = 1 + draw_uniform(rng);
      sides[side].emplace_back(dice);
      sides[2 + side].emplace_back(values, weights);
      sides[4 + side].emplace_back(vector<double>::LinSpaced(12, 0, 1).eval(), weights);
    }
  }
  const auto tied = fit(sides[0], sides[1], {.degree = 12});
  for (const double x : {1.0, 4.0}) CHECK_THAT(tied.mean(x), WithinAbs(x + 0.3, 0.1));
  const auto weighted = fit(sides[2], sides[3], small_model());
  CHECK_THAT((weighted.mean(0.9) - weighted.mean(0.1)) / 0.8, WithinAbs(1, 0.05));
  CHECK_FALSE(fit(sides[4], sides[5], small_model()).info().corrected_for_sampling);
}

TEST_CASE("a heavy tail does not blur the bulk") {
  random_engine rng(4);
  std::array<std::vector<empirical_measure<double>>, 2> sides;
  for (int i = 0; i < 60; ++i) {
    vector<double> incomes(1000);
    const double growth = i % 2 == 0 ? 1 : 1.2 + 0.036 * draw_normal(rng);
    for (double& x : incomes) x = growth * 10000 * std::exp(draw_exponential(rng) / 2.5);
    sides[i % 2].emplace_back(incomes);
  }
  const auto fitted = fit(sides[0], sides[1]);
  for (const double x : {12000.0, 20000.0}) {
    CHECK_THAT(fitted.mean(x), WithinRel(1.2 * x, 0.03));
    CHECK(fitted.band(x).width() < 0.1 * x);
  }
}

TEST_CASE("log-normal incomes converge under the defaults, and their bands hold the map") {
  const auto truth = [](double x) { return 1.2 * x + 0.5 * std::log1p(x); };
  int missed = 0;
  for (const std::uint64_t seed : {101, 102, 103, 104}) {
    random_engine rng(seed);
    std::vector<empirical_measure<double>> before;
    std::vector<empirical_measure<double>> after;
    for (int i = 0; i < 30; ++i) {
      const double level = 0.3 * draw_normal(rng);
      const double luck = 1 + 0.03 * draw_normal(rng);
      std::vector<double> incomes(1000);
      for (double& x : incomes) x = std::exp(level + draw_normal(rng));
      before.emplace_back(incomes);
      for (double& y : incomes) y = luck * truth(std::exp(level + draw_normal(rng)));
      after.emplace_back(incomes);
    }
    const auto fitted = fit(before, after, {.seed = 1});
    CHECK(fitted.converged());
    for (const double x : {0.3, 1.0, 4.0}) {
      missed += fitted.band(x).contains(truth(x)) ? 0 : 1;
      CHECK(fitted.band(x).width() < 0.15 * truth(x));
    }
  }
  CHECK(missed <= 1);  // Of twelve 95% bands.
}

TEST_CASE("labels may be any numbers, and weights of zero count for nothing") {
  shifted_pairs data(20);
  fit_options options{.degree = 5, .draws = 100};
  const auto plain = fit(data.before, data.after, options);
  for (index_t day = 0; day < 20; ++day) options.groups.push_back(1699920000 + 86400 * day);
  CHECK(fit(data.before, data.after, options).coefficients() == plain.coefficients());

  options = {.degree = 5, .weights = std::vector(20, 1.0), .draws = 100};
  options.weights[3] = 1000;
  CHECK_THROWS_WITH(fit(data.before, data.after, options), mentions("98% of the weight"));
  options.weights[3] = 0;
  data.before[3] = histogram(std::array{0.0, 999.0}, std::array{1});
  CHECK(fit(data.before, data.after, options).space().domain() == plain.space().domain());
}

TEST_CASE("groups that are empty take no degrees of freedom from the others") {
  const shifted_pairs data(10);
  const map_space space(bernstein_basis<>(5));
  const auto loss_of = [&](const shifted_pairs& pairs, index_t groups,
                           const std::vector<double>& weights) {
    loss_summary summary(space, {.groups = groups});
    summary.add(pairs.before, pairs.after, {.weights = weights});
    return wasserstein_loss(std::move(summary));
  };
  const auto direct = loss_of(data, 10, {});
  const auto paper = fit(direct, spike_slab_prior<>(), {.learning_rate = 1e4, .draws = 100});
  const matrix<double> expected = calibrate(paper, 1e4, error_model(direct)).coefficients();

  const auto streamed = loss_of(data, 256, {});
  CHECK(calibrate(paper, 1e4, error_model(streamed)).coefficients().isApprox(expected, 1e-8));
  std::vector<double> weights(10, 1.0);
  weights.resize(30);
  const auto padded = loss_of(shifted_pairs(30), 30, weights);
  CHECK(calibrate(paper, 1e4, error_model(padded)).coefficients().isApprox(expected, 1e-8));
}

TEST_CASE("both bootstraps recover the normal interval") {
  const shifted_pairs data(60);
  fit_options options = small_model();
  options.degree = 3;
  const auto loss =
      make_loss(make_basis(data.before, data.after, options), data.before, data.after, options);
  const double expected = 2 * 1.96 * data.standard_error;

  const auto weighted = fit_loss_bootstrap(loss, {.draws = 500});
  CHECK(weighted.converged());
  CHECK_THAT(weighted.band(0.4).width(), WithinRel(expected, 0.1));

  // One rate serves every x, and 64 resamples fix it only roughly.
  const auto tuned = fit_syring_martin(loss, spike_slab_prior<>(), {.draws = 500});
  CHECK(tuned.converged());
  CHECK_THAT(tuned.band(0.4).width(), WithinRel(expected, 0.3));
}

TEST_CASE("a variance that rests on few groups has few degrees of freedom, and errs by itself") {
  constexpr index_t groups = 4000;
  random_engine rng(1);
  matrix<double> moves = matrix<double>::Zero(groups, 3);
  for (double& each : moves.col(0)) each = draw_normal(rng);
  moves.col(1).head(3).setOnes();
  moves.col(2).segment(3, 3).setOnes();
  const detail::variance_errors<double> errors(moves);
  // A sum of n squared normal variates is chi-squared with n degrees of freedom.
  CHECK_THAT(errors.freedom[0], WithinRel(double(groups), 0.1));
  // The squared deviations of 3 ones among n values total 3 (1 - 3 / n).
  CHECK_THAT(errors.freedom[1], WithinRel(6 / (1 - 3.0 / groups), 1e-12));
  CHECK_THAT(errors.pulls.col(1).norm(), WithinRel(1.0, 1e-12));
  CHECK_THAT(errors.pulls.col(1).dot(errors.pulls.col(2)), WithinRel(-3.0 / (groups - 3), 1e-9));
}
