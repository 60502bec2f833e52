// Ordinary data on which a prediction can be confidently wrong.
#include <monge/measure/empirical.hpp>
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
using sample = empirical_measure<double>;

constexpr std::array every_model{model_kind::identity, model_kind::barycenter, model_kind::map,
                                 model_kind::isotonic, model_kind::tangent,    model_kind::linear,
                                 model_kind::automatic};

template <class Measures>
predictor<double> quick_predictor(const Measures& before, const Measures& after, model_kind kind) {
  return predictor(fit_model(
      before, after, {.model = kind, .map = {.degree = 12, .learning_rate = 1e4, .threads = 1}}));
}

TEST_CASE("a dry day keeps its probability") {
  const model_kind kind = every_model.at(GENERATE(0, 1, 2, 3, 4, 5, 6));
  const bool rounded = GENERATE(false, true);
  CAPTURE(to_string(kind), rounded);
  random_engine rng(21);
  std::vector<sample> before;
  std::vector<sample> after;
  double dry = 0;
  for (int i = 0; i < 24; ++i) {
    std::vector<double> x(300);
    std::vector<double> y(300);
    for (double& mm : x) mm = 6 * draw_gamma(rng, 0.5);
    for (double& mm : y) mm = std::max(0.0, 1.3 * (6 * draw_gamma(rng, 0.5) - 1.4));
    for (double& mm : y) mm = rounded ? std::round(10 * mm) / 10 : mm;
    before.emplace_back(x);
    after.emplace_back(y);
    dry += cdf(after.back(), 0) / 24;
  }
  const auto model = quick_predictor(before, after, kind);
  double predicted = 0;
  int covered = 0;
  for (int i = 0; i < 24; ++i) {
    const auto e = predict_cdf(model, before[i], std::vector{0.0})[0];
    predicted += e.value / 24;
    covered +=
        interval<double>{e.predictive_lower, e.predictive_upper}.contains(cdf(after[i], 0)) ? 1 : 0;
  }
  CHECK_THAT(predicted, WithinAbs(dry, 0.03));
  CHECK(covered >= 19);
  CHECK_THAT(cdf(model.distribution(before[0]), 0),
             WithinAbs(predict_cdf(model, before[0], std::vector{0.0})[0].value, 1e-9));
  if (kind != model_kind::identity) {
    const auto p = model.predict(before[0], std::vector{0.2});
    CHECK(p.mean[0] == 0);
    CHECK(p.predictive_upper[0] == 0);
  }
}

TEST_CASE("dry days keep their probability in short months that differ widely") {
  const model_kind kind = every_model.at(GENERATE(2, 3, 4, 5, 6));
  random_engine rng(26);
  const auto month = [&](double wetness) {
    std::vector<double> days(30);
    for (double& mm : days)
      mm = draw_uniform(rng) < wetness ? std::ceil(100 * wetness * draw_gamma(rng, 0.7)) / 10 : 0;
    return sample(days);
  };
  std::vector<sample> before;
  std::vector<sample> after;
  for (int i = 0; i < 100; ++i) {
    before.push_back(month(0.2 + 0.006 * i));
    after.push_back(month(0.2 + 0.006 * i));
  }
  const auto model = quick_predictor(before, after, kind);
  for (const int first : {0, 50}) {
    for (const double mm : {0.0, 1.0}) {
      double error = 0;
      for (int i = first; i < first + 50; ++i)
        error += (predict_cdf(model, before[i], std::vector{mm})[0].value - cdf(after[i], mm)) / 50;
      CAPTURE(to_string(kind), first, mm);
      // Ignoring the covariate errs by 0.15, and its noise alone draws a fit 0.03 of that way.
      CHECK_THAT(error, WithinAbs(0, 0.075));
    }
  }
}

TEST_CASE("scores keep their probabilities, and bands end on scores") {
  const model_kind kind = every_model.at(GENERATE(0, 1, 2, 3, 4, 5, 6));
  CAPTURE(to_string(kind));
  random_engine rng(22);
  const auto scores = [&](double lowest) {
    const double rest = 1 - lowest;
    return sample(std::vector{1.0, 2.0, 3.0, 4.0},
                  std::vector{lowest, rest / 2, rest / 3, rest / 6});
  };
  std::vector<sample> before;
  std::vector<sample> after;
  for (int i = 0; i < 40; ++i) {
    const double share = 0.5 + 0.4 * i / 39;
    before.push_back(scores(share));
    after.push_back(scores(share - 0.05 + 0.03 * draw_normal(rng)));
  }
  const auto model = quick_predictor(before, after, kind);
  for (const double share : {0.55, 0.7, 0.85}) {
    const double truth = kind == model_kind::barycenter ? 0.65 : share - 0.05;
    const auto e = predict_cdf(model, scores(share), std::vector{1.0, 1.5, 2.0});
    CAPTURE(share);
    CHECK_THAT(e[0].value, WithinAbs(truth, 0.05));
    CHECK(e[1].value == e[0].value);
    CHECK_THAT(e[2].value, WithinAbs((1 + truth) / 2, 0.05));
    CHECK(e[0].upper > e[0].lower);
  }
  if (kind == model_kind::identity) return;
  const auto p = model.predict(scores(0.7));
  CHECK(p.mean[9] == 1);
  CHECK(p.predictive_lower == vector<double>(p.predictive_lower.array().round()));
  CHECK(p.predictive_upper == vector<double>(p.predictive_upper.array().round()));
}

TEST_CASE("one storm carries the mean") {
  const model_kind kind = GENERATE(model_kind::identity, model_kind::barycenter,
                                   model_kind::isotonic, model_kind::automatic);
  CAPTURE(to_string(kind));
  const sample year(std::vector{0.0, 100.0}, std::vector{364.0, 1.0});
  const std::vector years(4, year);
  const auto model = quick_predictor(years, years, kind);
  CHECK_THAT(model.predict(year).average.value, WithinRel(100.0 / 365, 1e-9));
  CHECK_THAT(mean(model.distribution(year)), WithinRel(100.0 / 365, 1e-3));
}

TEST_CASE("no model is moved by a shift or a change of units") {
  const double factor = GENERATE(1.0, 1e-8, 1e8);
  const auto moved = [&](const law& m) {
    return law({{factor * (m.lower(0) + 1e9), factor * (m.upper(0) + 1e9), 1}});
  };
  const pairs drawn = draw_pairs(12, 0.5, 23);
  pairs other;
  for (int i = 0; i < 12; ++i) {
    other.before.push_back(moved(drawn.before[i]));
    other.after.push_back(moved(drawn.after[i]));
  }
  const validation_options<double> options{.map = {.degree = 6}, .threads = 1};
  const auto plain = validate(drawn.before, drawn.after, options);
  const auto shifted = validate(other.before, other.after, options);
  for (const auto& score : plain.models) {
    CAPTURE(score.name, factor);
    CHECK_THAT(shifted[score.name].mean_w2.value / factor, WithinRel(score.mean_w2.value, 1e-3));
    CHECK_THAT(shifted[score.name].band_width / factor, WithinRel(score.band_width, 1e-3));
  }
}

TEST_CASE("a predictive band widens with the distance from the data") {
  const model_kind kind = every_model.at(GENERATE(0, 1, 2, 3, 4, 5, 6));
  random_engine rng(24);
  pairs drawn;  // Errors grow with the spread, which a distant covariate may not have.
  for (int i = 0; i < 40; ++i) {
    const double size = 1 + i / 4.0;
    drawn.before.push_back(uniform(size, size));
    drawn.after.push_back(uniform(size * (2 + 0.2 * draw_normal(rng)), 2 * size));
  }
  const auto model = quick_predictor(drawn.before, drawn.after, kind);
  const auto width = [&](double center, double spread) {
    const auto p = model.predict(uniform(center, spread), std::vector{0.5});
    return p.predictive_upper[0] - p.predictive_lower[0];
  };
  for (const double side : {-1, 1}) {
    for (const double spread : {0.01, 6.0}) {
      CAPTURE(to_string(kind), side, spread);
      CHECK(width(100 * side, spread) > width(6, 6));
      CHECK(width(1000 * side, spread) > 3 * width(100 * side, spread));
    }
  }
}

TEST_CASE("the map's band covers where units barely overlap") {
  const double width = GENERATE(0.1, 1.1);
  const double noise = GENERATE(0.02, 0.5);
  double coverage = 0;
  for (int seed = 0; seed < 4; ++seed) {
    random_engine rng(25, seed);
    pairs drawn;
    for (int i = 0; i < 12; ++i) {
      drawn.before.push_back(uniform(i, width));
      drawn.after.push_back(uniform(2 * i + noise * draw_normal(rng), 2 * width));
    }
    coverage +=
        validate(drawn.before, drawn.after, {.models = {model_kind::map}, .threads = 1})["map"]
            .coverage /
        4;
  }
  CAPTURE(width, noise);
  CHECK(coverage > 0.8);
}

TEST_CASE("a fold's map runs straight across the gap that its held-out unit leaves") {
  pairs drawn;
  for (int i = 0; i < 12; ++i) {
    drawn.before.push_back(uniform(i, 0.1));
    drawn.after.push_back(uniform(2 * i, 0.2));
  }
  const auto scores = validate(drawn.before, drawn.after, {.models = {model_kind::map}});
  CHECK(scores["map"].mean_w2.value < 0.01);
}

TEST_CASE("a point mass has a density") {
  pairs drawn;
  for (const double x : {1, 2, 3, 4}) drawn.before.push_back(uniform(x, 0));
  drawn.after.assign(4, uniform(7, 0));
  const auto certain =
      predict_density(quick_predictor(drawn.before, drawn.after, model_kind::automatic),
                      drawn.before[1], std::vector{6.0, 7.0});
  CHECK(certain[0].predictive_upper == 0);
  CHECK(std::isinf(certain[1].value));

  for (int i = 0; i < 4; ++i) drawn.after[i] = uniform(i * i, 0);
  const auto model = quick_predictor(drawn.before, drawn.after, model_kind::barycenter);
  const auto e = predict_density(model, drawn.before[1], std::vector{3.5, 100.0});
  CHECK(e[0].value > 0);
  CHECK(e[1].value == 0);
}

TEST_CASE("a model of logarithms answers in the data's own units") {
  const model_kind kind = GENERATE(model_kind::isotonic, model_kind::linear);
  pairs drawn;  // The response is e times the covariate.
  for (int i = 0; i < 6; ++i) {
    drawn.before.push_back(uniform(0.3 * i, 2));
    drawn.after.push_back(uniform(0.3 * i + 1, 2));
  }
  const predictor model(
      fit_model(drawn.before, drawn.after, {.model = kind, .units = {.logarithmic = true}}));
  const law x = uniform(1, 2);  // So the response's logarithm is uniform on [1, 3].
  const auto p = model.predict(x, std::vector{0.5});
  CHECK_THAT(p.mean[0], WithinRel(std::exp(2), 1e-3));
  CHECK_THAT(p.average.value, WithinRel((std::exp(3) - std::exp(1)) / 2, 1e-3));
  CHECK_THAT(p.average.predictive_upper, WithinRel(p.average.value, 0.01));
  CHECK_THAT(predict_cdf(model, x, std::vector{10.0})[0].value,
             WithinAbs((std::log(10) - 1) / 2, 1e-3));
  CHECK_THAT(predict_density(model, x, std::vector{10.0})[0].value, WithinRel(0.05, 0.01));
}

TEST_CASE("atoms survive their logarithms") {
  const vector<double> counts = vector<double>::LinSpaced(20, 1, 20);
  vector<double> logarithms = counts;
  for (double& x : logarithms) x = std::log(x);
  const std::vector laws(3, sample(logarithms));
  const predictor model(
      fit_model(laws, laws, {.model = model_kind::barycenter, .units = {.logarithmic = true}}));
  const auto below = predict_cdf(model, laws[0], counts);
  for (index_t k = 0; k < 20; ++k) CHECK_THAT(below[k].value, WithinAbs(counts[k] / 20, 0.005));
}

TEST_CASE("validation scores the known levels, in the data's own units") {
  const std::vector before(3, uniform(0.5, 1));
  const std::vector after(3, uniform(1, 2));
  validation_options<double> options{
      .models = {model_kind::identity}, .known_levels = {0, 0.5}, .threads = 1};
  // The error at level p is p, and then exp(2 p) - exp(p).
  CHECK_THAT(validate(before, after, options)["identity"].mean_w2.value,
             WithinRel(std::sqrt(1.0 / 12), 1e-5));
  options.units.logarithmic = true;
  const double square = (std::exp(2) - 1) / 4 - 2 * (std::exp(1.5) - 1) / 3 + (std::exp(1) - 1) / 2;
  CHECK_THAT(validate(before, after, options)["identity"].mean_w2.value,
             WithinRel(std::sqrt(2 * square), 1e-5));
  options.known_levels = {0.5, 0.5};
  CHECK_THROWS_WITH(validate(before, after, options), mentions("known_levels"));
}

}  // namespace
