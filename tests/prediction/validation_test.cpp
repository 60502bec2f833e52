#include <monge/measure/distance.hpp>
#include <monge/prediction.hpp>

#include <cmath>
#include <set>
#include <vector>

#include "support/catch.hpp"
#include "support/shifted_laws.hpp"

namespace {
using namespace monge;
using namespace shifted_laws;

TEST_CASE("the baselines' scores are known in closed form") {
  pairs drawn;
  for (const double y : {1, 2, 3, 10}) {
    drawn.before.push_back(uniform(0, 1));
    drawn.after.push_back(uniform(y, 1));
  }
  const auto result =
      validate(drawn.before, drawn.after, {.models = {model_kind::identity}, .threads = 1});
  REQUIRE(result.models.size() == 2);
  // The barycentre of the others misses by 4/3 of |y - 4|: 4, 8/3, 4/3 and 8.
  CHECK_THAT(result["barycenter"].distances[1], WithinAbs(8.0 / 3, 1e-9));
  CHECK_THAT(result["identity"].mean_w2.value, WithinAbs(4, 1e-9));
  CHECK_THAT(result["identity"].mean_w2.standard_error, WithinAbs(std::sqrt(50.0 / 3 / 4), 1e-9));
  CHECK_THAT(result["identity"].r_squared, WithinAbs(1 - 114 / (50 * 16.0 / 9), 1e-9));
  // The paired differences are -3, -2/3, 5/3 and 2.
  CHECK_THAT(result.difference("identity", "barycenter").standard_error,
             WithinAbs(std::sqrt(146.0 / 9 / 12), 1e-9));
  CHECK(result.worst("barycenter", 2) == std::vector<index_t>{3, 0});
  CHECK_THROWS_WITH(result["auto"], mentions("auto"));
}

TEST_CASE("each fold's prediction is that of a fit to the other units") {
  const pairs drawn = draw_pairs(7, 0.5, 10);
  const fit_options map{.degree = 4, .basis = basis_kind::bernstein, .threads = 1};
  const auto result = validate(drawn.before, drawn.after, {.map = map, .threads = 1});
  for (index_t i = 0; i < 7; ++i) {
    pairs rest = drawn;
    rest.before.erase(rest.before.begin() + i);
    rest.after.erase(rest.after.begin() + i);
    const auto direct =
        predictor(fit_model(rest.before, rest.after)).predict(drawn.before[i], result.levels);
    CHECK((direct.mean - result["auto"].predicted.row(i).transpose()).norm() < 1e-8);

    const auto loss =
        make_loss(make_basis(rest.before, rest.after, map), rest.before, rest.after, map);
    const map_model<double> best{
        {loss.space(),
         simplex_least_squares(quadratic_loss(loss.gram(), loss.linear())).coefficients},
        {}};
    CHECK((best(quantiles(drawn.before[i], result.levels)) -
           result["map"].predicted.row(i).transpose())
              .norm() < 1e-6);
  }
}

TEST_CASE("nothing of a held-out response reaches its own prediction") {
  const bool grouped = GENERATE(false, true);
  pairs drawn = draw_pairs(8, 0.5, 11);
  validation_options<double> options{.map = {.degree = 8, .basis = basis_kind::ispline},
                                     .threads = 1};
  if (grouped) {
    options.units.groups = {0, 1, 2, 2, 3, 3, 4, 5};
    options.folds = 3;
  }
  const auto first = validate(drawn.before, drawn.after, options);
  drawn.after[2] = uniform(1e6, 5e6);  // It now sets both ends of the responses' range.
  const auto second = validate(drawn.before, drawn.after, options);
  for (const auto& score : first.models) {
    CAPTURE(score.name);
    const auto& changed = second[score.name];
    for (const index_t i : {2, grouped ? 3 : 2}) {
      CHECK(score.predicted.row(i) == changed.predicted.row(i));
      CHECK(score.band_widths[i] == changed.band_widths[i]);
    }
    CHECK(changed.distances[2] > 1e5);
  }
}

TEST_CASE("folds keep groups whole, and standard errors count groups") {
  const pairs once = draw_pairs(6, 0.5, 12);
  pairs twice;
  validation_options<double> options{.models = {model_kind::identity}, .threads = 1};
  const auto single = validate(once.before, once.after, options);
  for (int i = 0; i < 12; ++i) {
    twice.before.push_back(once.before[i % 6]);
    twice.after.push_back(once.after[i % 6]);
    options.units.groups.push_back(i % 6);
  }
  const auto doubled = validate(twice.before, twice.after, options);
  CHECK_THAT(doubled["barycenter"].mean_w2.standard_error,
             WithinRel(single["barycenter"].mean_w2.standard_error, 1e-9));
  options.folds = 3;
  const auto folded = validate(twice.before, twice.after, options);
  CHECK(std::set(folded.fold.begin(), folded.fold.end()) == std::set<index_t>{0, 1, 2});
  for (int i = 0; i < 6; ++i) CHECK(folded.fold[i] == folded.fold[i + 6]);
}

TEST_CASE("fitting, predicting and validating can each be cancelled") {
  const pairs drawn = draw_pairs(8, 0.5, 19);
  int calls = 0;
  const auto stop = [&](const progress_report& /*report*/) { return ++calls == 0; };
  for (const model_kind kind : {model_kind::automatic, model_kind::map}) {
    const auto fitted = fit_model(drawn.before, drawn.after, {.model = kind, .progress = stop});
    CHECK(fitted.status == solver_status::cancelled);
    CHECK_THROWS_WITH(predictor(fitted), mentions("cancelled"));
  }
  calls = 0;
  const predictor model(fit_model(drawn.before, drawn.after));
  CHECK_THROWS_AS(model.predict(drawn.before, percent_levels(), {}, 1, stop), cancelled_error);
  const auto scores = validate(drawn.before, drawn.after, {.threads = 1, .progress = stop});
  CHECK(scores.status == solver_status::cancelled);
  CHECK_THROWS_WITH(scores.best(), mentions("cancelled"));
  CHECK(calls == 2);
}

TEST_CASE("validate refuses too few units or folds") {
  const pairs two = draw_pairs(2, 1, 14);
  const pairs three = draw_pairs(3, 1, 14);
  CHECK_THROWS_WITH(validate(two.before, two.after), mentions("at least two to learn from"));
  CHECK_THROWS_WITH(validate(three.before, three.after, {.folds = 2}),
                    mentions("at least two to learn from"));
  CHECK_THROWS_WITH(validate(three.before, three.after, {.folds = 1}), mentions("folds is 1"));
  CHECK(validate(three.before, three.after, {.threads = 1})["auto"].distances.allFinite());
}

}  // namespace
