// Data past `most_held_units`, whose sums are streamed and whose held-out errors are a sample's.
#include <monge/prediction.hpp>

#include <cmath>
#include <vector>

#include "support/catch.hpp"
#include "support/shifted_laws.hpp"

namespace {
using namespace monge;
using namespace shifted_laws;

constexpr int many = detail::most_held_units + 600;

TEST_CASE("a sample's held-out fits are those of the fit to all the units") {
  // Lone units, groups smaller and larger than the number of coefficients, and one past a chunk.
  const int group_size = GENERATE(1, 2, 30, 550);
  const pairs drawn = draw_pairs(group_size < 500 ? 120 : 1100, 1, 1);
  unit_options<double> units;
  for (int i = 0; i < std::ssize(drawn.before); ++i) {
    units.weights.push_back(1 + i % 3);
    units.groups.push_back(i / group_size);
  }
  const training_set<double> data(drawn.before, drawn.after, units);
  const detail::sampled_set<double> sampled(data, 2, 10);
  REQUIRE(sampled.sample().size() == 10);
  const auto fitted =
      detail::linear_design<double>(sampled, detail::feature_kind::moments, vector<double>::Ones(1))
          .least_squares();

  // The covariates are straight lines, so two of their quantiles tell all.
  matrix<double> design = matrix<double>::Ones(data.size(), 3);
  design.col(1) = data.before().col(60);
  design.col(2) = data.before().col(200);
  constexpr index_t level = 40;
  const auto least_squares = [&](const vector<double>& weights, index_t i) {
    const matrix<double> left = design.transpose() * weights.asDiagonal();
    const matrix<double> right = detail::product(left, data.after().col(level));
    const matrix<double> solution = detail::product(left, design).ldlt().solve(right);
    return solution.col(0).dot(design.row(i));
  };
  for (index_t k = 0; k < 10; ++k) {
    const index_t i = sampled.rows()[k];
    vector<double> weights = data.weights();
    CHECK_THAT(fitted.model.at(data.covariate_of(i)).quantiles[level],
               WithinAbs(least_squares(weights, i), 1e-7));
    weights.segment(i / group_size * group_size, group_size).setZero();
    CHECK_THAT(fitted.held_out.quantiles(k, level), WithinAbs(least_squares(weights, i), 1e-7));
  }
}

TEST_CASE("a sample holds every heavy unit, with about its weight") {
  const pairs drawn = draw_pairs(400, 1, 2);
  unit_options<double> units{.weights = std::vector<double>(400, 1)};
  units.weights[123] = 399;
  const detail::sampled_set<double> sampled({drawn.before, drawn.after, units}, 1, 40);
  index_t heaviest = 0;
  // It is drawn 10 times, give or take one.
  CHECK_THAT(sampled.sample().weights().maxCoeff(&heaviest), WithinAbs(0.5, 0.04));
  CHECK(sampled.rows()[heaviest] == 123);
}

TEST_CASE("every unit of large data counts, sampled or not") {
  pairs drawn = draw_pairs(many, 0, 3);
  const detail::sampled_set<double> sampled(
      {drawn.before, drawn.after, {}, detail::curve_storage::streamed});
  CHECK(sampled.all().before().rows() == 0);
  index_t missed = 0;
  while (sampled.rows()[missed] == missed) ++missed;

  // That unit alone lies far out, and alone has the flag.
  drawn.before[missed] = uniform(50, 1);
  drawn.after[missed] = uniform(1e4, 1);
  double total = 0;
  for (const law& y : drawn.after) total += mean(y);
  const predictor average(fit_model(drawn.before, drawn.after, {.model = model_kind::barycenter}));
  CHECK_THAT(average.predict(drawn.before[0]).average.value, WithinRel(total / many, 1e-10));
  CHECK(average.model().domain.upper == 50.5);

  const predictor map(fit_model(drawn.before, drawn.after, {.model = model_kind::isotonic}));
  CHECK_THAT(map.predict(drawn.before[missed]).average.value, WithinRel(1e4, 0.01));

  std::vector<double> flag(many, 0);
  flag[missed] = 1;
  covariate_table<double> table;
  table.add_scalars(flag);
  const predictor line(fit_model(table, drawn.after, {.model = model_kind::frechet}));
  CHECK_THAT(line.predict(no_distribution{}, std::vector{0.5}, table.unit(missed)).mean[0],
             WithinRel(1e4, 1e-6));
}

TEST_CASE("a model of large data finds the truth, and the same one on any number of threads") {
  pairs drawn = draw_pairs(many, 0.5, 4);
  const auto fit_on = [&](int threads) {
    const model_options<double> options{.model = model_kind::linear, .threads = threads};
    return predictor(fit_model(drawn.before, drawn.after, options), {.draws = 0});
  };
  const law x = uniform(0.3, 1.8);
  const prediction<double> alone = fit_on(1).predict(x);
  const prediction<double> together = fit_on(3).predict(x);
  CHECK(alone.mean == together.mean);
  CHECK(alone.predictive_upper == together.predictive_upper);
  // The mean's standard error is about 0.5 sqrt(2 / 4600) = 0.01.
  CHECK_THAT(alone.average.value, WithinAbs(mean(mean_response(x)), 0.04));
  CHECK_THAT(alone.average.predictive_upper - alone.average.predictive_lower,
             WithinRel(2 * 1.645 * 0.5, 0.12));
}

TEST_CASE("the validation of large data scores every unit, alike on any number of threads") {
  const pairs drawn = draw_pairs(many, 0.5, 5);
  validation_options<double> options{
      .models = {}, .folds = 2, .levels = 4, .curve_levels = 1, .threads = 1};
  const auto alone = validate(drawn.before, drawn.after, options);
  options.threads = 3;
  const auto together = validate(drawn.before, drawn.after, options);
  CHECK(alone["barycenter"].distances.size() == many);
  CHECK(alone["barycenter"].distances == together["barycenter"].distances);
  CHECK_THAT(alone["barycenter"].coverage, WithinAbs(0.9, 0.04));
}

TEST_CASE("trees cut on a sample still find a step, alike on any number of threads") {
  std::vector<double> doses;
  std::vector<law> after;
  for (int i = 0; i < 300; ++i) {
    doses.push_back(i / 300.0);
    after.push_back(uniform(doses.back() > 0.5 ? 3 : 0, 1));
  }
  unit_options<double> units;
  units.covariates.add_scalars(doses);
  const training_set<double> data(std::vector<no_distribution>(300), after, units);
  const auto grow = [&](int threads) {
    const detail::sampled_set<double> sampled(data, threads, 30);
    return detail::forest_builder<double>(sampled).fit({}, /*most_cutting=*/60).value().member;
  };
  const auto alone = grow(1);
  CHECK(alone.held_out.quantiles == grow(3).held_out.quantiles);
  // One tree in 15 has no cut, as its first leaves under two of the 60 on a side. That costs 0.1.
  for (const index_t i : {20, 280})
    CHECK_THAT(alone.model.at(data.covariate_of(i)).quantiles[128], WithinAbs(mean(after[i]), 0.2));
}

}  // namespace
