#include <monge/measure/distance.hpp>
#include <monge/prediction.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "support/catch.hpp"
#include "support/shifted_laws.hpp"

namespace {
using namespace monge;
using namespace shifted_laws;

TEST_CASE("closed-form held-out fits equal penalised least squares without the group") {
  const int group_size = GENERATE(1, 2, 6);  // Six is more than the number of coefficients.
  const pairs drawn = draw_pairs(18, 1, 1);
  unit_options<double> units;
  for (int i = 0; i < 18; ++i) {
    units.weights.push_back(1 + i % 3);
    units.groups.push_back(i / group_size);
  }
  const training_set<double> data(drawn.before, drawn.after, units);
  const detail::sampled_set<double> sampled(data);
  const auto fitted = detail::linear_design<double>(sampled, detail::feature_kind::standardized,
                                                    vector<double>::Ones(1))
                          .ridge();
  const auto& model = fitted.model;
  REQUIRE(model.axes.cols() == 2);

  matrix<double> scores = matrix<double>::Ones(18, 3);
  scores.rightCols(2) = detail::product(
      model.features(data.features(), data.before()).rowwise() - model.center.transpose(),
      model.axes);
  const auto moment = [&](const vector<double>& weights, const matrix<double>& right) {
    return detail::product(scores.transpose() * weights.asDiagonal(), right);
  };
  const vector<double> gain = model.score_leverage * data.effective_size();
  const vector<double> penalty = gain.cwiseInverse() - moment(data.weights(), scores).diagonal();
  constexpr index_t level = 40;
  for (index_t i = 0; i < 18; ++i) {
    vector<double> weights = data.weights();
    weights.segment(i / group_size * group_size, group_size).setZero();
    matrix<double> normal = moment(weights, scores);
    normal.diagonal() += penalty;
    const matrix<double> solution = normal.ldlt().solve(moment(weights, data.after().col(level)));
    CHECK_THAT(fitted.held_out.quantiles(i, level),
               WithinAbs(solution.col(0).dot(scores.row(i)), 1e-9));
  }
}

TEST_CASE("the linear models recover a relation that no map can give") {
  const pairs drawn = draw_pairs(30, 0, 2);
  const law x = uniform(0.3, 1.8);
  const auto error = [&](model_kind kind) {
    const predictor model(fit_model(drawn.before, drawn.after, {.model = kind}));
    return wasserstein_distance(model.distribution(x), mean_response(x));
  };
  CHECK(error(model_kind::linear) < 1e-3);
  CHECK(error(model_kind::automatic) < 1e-3);
  CHECK(error(model_kind::isotonic) > 0.3);
}

TEST_CASE("with one component a side the tangent model is simple regression") {
  pairs drawn;
  for (const double x : {0, 1, 2, 3, 4}) drawn.before.push_back(uniform(x, 1));
  for (const double y : {1, 3, 2, 5, 4}) drawn.after.push_back(uniform(y, 2));
  const predictor model(fit_model(drawn.before, drawn.after, {.model = model_kind::tangent}));
  // Least squares gives y = 1.4 + 0.8 x.
  CHECK_THAT(model.predict(uniform(6, 1), std::vector{0.75}).mean[0], WithinAbs(6.2 + 0.5, 1e-7));
}

TEST_CASE("further distributions and scalars enter a linear model") {
  const pairs main = draw_pairs(40, 0, 3);
  const pairs second = draw_pairs(40, 0, 4);
  std::vector<double> doses;
  std::vector<law> after;
  for (int i = 0; i < 40; ++i) {
    doses.push_back(1000 * (i % 5));
    after.push_back(uniform(mean(main.before[i]) - 2 * mean(second.before[i]) + doses[i] / 500, 1));
  }
  model_options<double> options{.model = model_kind::linear};
  options.units.covariates.add_distributions(second.before).add_scalars(doses);
  const predictor model(fit_model(main.before, after, options));

  covariate_table<double> others;
  others.add_distributions(std::vector{uniform(0.5, 1.5)}).add_scalars(std::vector{1500.0});
  const std::vector x{uniform(1, 1.5)};
  CHECK_THAT(model.predict(x, std::vector{0.5}, others, 1)[0].mean[0], WithinAbs(3, 1e-3));

  CHECK_THROWS_WITH(model.predict(x[0]), mentions("others"));
  CHECK_THROWS_WITH(model.predict(x), mentions("others"));
  CHECK_THROWS_WITH(others.add_scalars(doses), mentions("values has size 40"));
  options.model = model_kind::isotonic;
  CHECK_THROWS_WITH(fit_model(main.before, after, options), mentions("no further covariates"));
}

TEST_CASE("predictions follow a change of units, and ignore the order of the pairs") {
  const double factor = GENERATE(1e-150, 1.0, 1e150);
  const auto moved = [&](const law& m) {
    return uniform(factor * (mean(m) + 100), factor * (m.upper(0) - m.lower(0)));
  };
  const pairs drawn = draw_pairs(15, 0.5, 5);
  pairs other;
  for (int i = 14; i >= 0; --i) {
    other.before.push_back(moved(drawn.before[i]));
    other.after.push_back(moved(drawn.after[i]));
  }
  const law x = uniform(0.2, 1.4);
  const auto plain = predictor(fit_model(drawn.before, drawn.after)).predict(x);
  const auto scaled = predictor(fit_model(other.before, other.after)).predict(moved(x));
  for (const index_t j : {0, 49, 98}) {
    CHECK_THAT(scaled.mean[j] / factor - 100, WithinAbs(plain.mean[j], 1e-6));
    CHECK_THAT(scaled.lower[j] / factor - 100, WithinAbs(plain.lower[j], 1e-6));
    CHECK_THAT(scaled.predictive_upper[j] / factor - 100,
               WithinAbs(plain.predictive_upper[j], 1e-6));
  }
}

TEST_CASE("degenerate data give the evident answer") {
  const auto kind = GENERATE(model_kind::tangent, model_kind::linear, model_kind::automatic,
                             model_kind::isotonic);
  const auto median = [&](const std::vector<law>& before, const std::vector<law>& after) {
    const auto p =
        predictor(fit_model(before, after, {.model = kind})).predict(before[0], std::vector{0.5});
    CHECK(std::isfinite(p.predictive_upper[0] - p.predictive_lower[0]));
    return p.mean[0];
  };
  const std::vector varied{uniform(1, 0), uniform(2, 0), uniform(6, 0)};
  CHECK_THAT(median(std::vector(3, uniform(0.1, 0)), varied), WithinAbs(3, 1e-9));
  CHECK_THAT(median(varied, std::vector(3, uniform(7, 0))), WithinAbs(7, 1e-9));
  CHECK_THAT(median(std::vector(2, uniform(0, 0)), std::vector(2, uniform(0, 0))),
             WithinAbs(0, 1e-9));
  CHECK_THAT(median({varied[0], varied[1]}, {varied[0], varied[1]}), WithinAbs(1.25, 0.2501));
}

TEST_CASE("a unit of weight zero has no effect") {
  pairs drawn = draw_pairs(8, 0.5, 6);
  const auto without = predictor(fit_model(drawn.before, drawn.after)).predict(drawn.before[0]);
  drawn.before.push_back(uniform(50, 1));
  drawn.after.push_back(uniform(-50, 1));
  const auto with = predictor(fit_model(drawn.before, drawn.after,
                                        {.units = {.weights = {1, 1, 1, 1, 1, 1, 1, 1, 0}}}))
                        .predict(drawn.before[0]);
  CHECK(with.mean == without.mean);
  CHECK(with.predictive_lower == without.predictive_lower);
}

TEST_CASE("the principal components of a location and width design are known") {
  const int copies = GENERATE(1, 70);  // Fewer and more units than levels.
  std::vector<law> laws;
  laws.reserve(4 * static_cast<std::size_t>(copies));
  for (int k = 0; k < 4 * copies; ++k)
    laws.push_back(uniform(k % 2 == 0 ? 2 : -2, k % 4 < 2 ? 1 : 7));
  // A shift of 2 has norm 2, and a change of 3 in width has norm 3 / sqrt(12).
  const auto pca = wasserstein_principal_components(laws);
  REQUIRE(pca.variances.size() == 2);
  CHECK_THAT(pca.variances[0], WithinAbs(4, 1e-9));
  CHECK_THAT(pca.variances[1], WithinAbs(0.75, 1e-4));
  CHECK_THAT(pca.total_variance, WithinAbs(4.75, 1e-4));
  CHECK_THAT(pca.scores(1, 0), WithinAbs(-2, 1e-9));
  CHECK(wasserstein_distance(pca.reconstruct(pca.project(uniform(1, 3))), uniform(1, 3)) < 1e-6);
  CHECK(wasserstein_principal_components(laws, {.share = 0.8}).variances.size() == 1);
  CHECK(wasserstein_principal_components(laws, {.components = 5}).variances.size() == 2);
}

TEST_CASE("principal axes by iteration are those of the whole decomposition") {
  const double decay = GENERATE(0.5, 0.97);  // The second needs too many axes to iterate for.
  const index_t count = GENERATE(110, 300);
  random_engine rng(18);
  matrix<double> points(130, count);
  for (index_t k = 0; k < points.size(); ++k)
    points(k) = std::pow(decay, k % 130) * draw_normal(rng);
  const auto found = detail::principal_axes<double>(
      130, count,
      [&](index_t first, index_t size) {
        return matrix<double>(points.middleCols(first, size).transpose());
      },
      0.999, 130);
  const detail::spectrum<double> whole(detail::product(points, points.transpose()));
  CHECK_THAT(found.total, WithinRel(points.squaredNorm(), 1e-12));
  REQUIRE(found.modes.values.size() == detail::components_for(whole.values, 0.999 * found.total));
  for (index_t k = 0; k < found.modes.values.size(); ++k) {
    CHECK_THAT(found.modes.values[k], WithinRel(whole.values[k], 1e-9));
    CHECK_THAT(std::abs(found.modes.axes.col(k).dot(whole.axes.col(k))), WithinAbs(1, 1e-9));
  }
}

TEST_CASE("a stack's weights cancel opposite errors, and come with their status") {
  const pairs drawn = draw_pairs(400, 1, 17);
  const training_set<double> data(drawn.before, drawn.after);
  const detail::held_out_fit<double> high{data.after().array() + 3, {}};
  const detail::held_out_fit<double> low{data.after().array() - 1, {}};
  const auto found = detail::stacking_weights(data, {&high, &low});
  CHECK(found.second == solver_status::converged);
  CHECK_THAT(found.first[0], WithinAbs(0.25, 1e-4));
}

TEST_CASE("a broken line is level beyond its knots, whatever the order of the points") {
  vector<double> knots(200);
  for (index_t k = 0; k < 200; ++k) knots[k] = double(k);
  const vector<double> squares = knots.cwiseAbs2();
  const auto x = detail::to_vector<double>(std::array{150.5, 2.25, 3.0, 34.5, 198.5, 500.0, -1.0});
  const vector<double> y = broken_line(knots, squares, x);
  CHECK(std::vector(y.begin(), y.end()) ==
        std::vector<double>{22650.5, 5.25, 9, 1190.5, 39402.5, 39601, 0});
  CHECK_THROWS_WITH(broken_line(knots, x, x), mentions("values has size 7"));
  CHECK_THROWS_WITH(broken_line<double>(-knots, squares, x), mentions("knots[1] is out of order"));
}

TEST_CASE("fit_model names what is wrong with its arguments") {
  const pairs drawn = draw_pairs(3, 1, 7);
  const std::vector<law> one{drawn.before[0]};
  const auto with = [&](const unit_options<double>& units) {
    return fit_model(drawn.before, drawn.after, {.units = units});
  };
  CHECK_THROWS_WITH(fit_model(std::vector<law>{}, one), mentions("before is empty"));
  CHECK_THROWS_WITH(fit_model(drawn.before, one), mentions("after has size 1"));
  CHECK_THROWS_WITH(fit_model(one, one), mentions("at least two"));
  CHECK_THROWS_WITH(with({.weights = {1, -1, 1}}), mentions("weights[1]"));
  CHECK_THROWS_WITH(with({.groups = {1, 1}}), mentions("groups has size 2"));
  CHECK_THROWS_WITH(with({.groups = {1, 1, 1}}), mentions("at least two"));
  CHECK_THROWS_WITH(with({.response_domain = interval<double>{1, 0}}), mentions("response_domain"));
  CHECK_THROWS_WITH(with({.response_domain = interval<double>{90, 99}}), mentions("after[0]"));
  CHECK_THROWS_WITH(to_model_kind("best"), mentions("\"best\""));
}

}  // namespace
