#include <monge/prediction.hpp>

#include <Eigen/Cholesky>

#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/shifted_laws.hpp"

namespace {
using namespace monge;
using namespace shifted_laws;

/// Units with four standard normal covariates, of which the last is idle in every test.
struct described_units {
  matrix<double> x;
  covariate_table<double> table;
  std::vector<law> after;
};

using center_function = std::function<double(const vector<double>&)>;

described_units describe_units(index_t count, const center_function& center, std::uint64_t seed) {
  random_engine rng(seed);
  described_units units{matrix<double>(count, 4), {}, {}};
  for (double& value : units.x.reshaped()) value = draw_normal(rng);
  for (index_t j = 0; j < 4; ++j) units.table.add_scalars(vector<double>(units.x.col(j)));
  for (index_t i = 0; i < count; ++i) {
    const double shift = 0.3 * draw_normal(rng);
    units.after.push_back(uniform(center(units.x.row(i)) + shift, 2 + draw_uniform(rng)));
  }
  return units;
}

double crossed(const vector<double>& x) { return x[0] > 0 ? x[1] : -x[1]; }
double straight(const vector<double>& x) { return 2 * x[0] - x[1]; }

TEST_CASE("global Frechet regression is least squares at each level") {
  described_units units = describe_units(30, straight, 1);
  std::vector<std::string> sites;
  matrix<double> design = matrix<double>::Zero(30, 7);
  vector<double> quartiles(30);
  for (int i = 0; i < 30; ++i) {
    sites.emplace_back(1, "abc"[i % 3]);
    design(i, 4 + i % 3) = 1;
    quartiles[i] = quantile(units.after[i], 0.25);
  }
  design.leftCols(4) = units.x;
  units.table.add_categories(sites, "site");
  const matrix<double> gram = detail::product(design.transpose(), design);
  const vector<double> fitted =
      design * gram.ldlt().solve(matrix<double>(design.transpose() * quartiles)).col(0);

  const predictor model(fit_model(units.table, units.after, {.model = model_kind::frechet}));
  const auto predicted = model.predict(units.table, std::vector{0.25});
  for (int i = 0; i < 30; ++i) CHECK_THAT(predicted[i].mean[0], WithinAbs(fitted[i], 1e-6));
}

TEST_CASE("auto finds an interaction that no linear model sees, and names its covariates") {
  const described_units units = describe_units(200, crossed, 2);
  const auto scores = validate(units.table, units.after, {.folds = 4, .threads = 1});
  REQUIRE(scores.models.size() == 4);
  CHECK(scores["frechet"].r_squared < 0.05);
  CHECK(scores["auto"].r_squared > 0.6);  // The truth's is 0.91.
  CHECK_THAT(scores["auto"].coverage, WithinAbs(0.9, 0.06));

  const vector<double> relevance = fit_model(units.table, units.after).relevance;
  CHECK(relevance.head(2).minCoeff() > 0.25);
  CHECK(relevance.tail(2).maxCoeff() < 0.03);
  CHECK_THAT(relevance.sum(), WithinAbs(scores["auto"].r_squared, 0.1));
}

TEST_CASE("covariates that tell nothing get no relevance") {
  const auto nothing = [](const vector<double>& /*x*/) { return 0.0; };
  for (const index_t count : {15, 40, 100}) {
    int findings = 0;
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
      const described_units units = describe_units(count, nothing, seed);
      findings += fit_model(units.table, units.after).relevance.sum() > 6.0 / double(count) ? 1 : 0;
    }
    CHECK(findings <= 1);
  }
}

TEST_CASE("the trees do not see a left-out unit's group") {
  // Twins share their covariates and their noise, so a leak would predict one from the other.
  described_units units = describe_units(40, crossed, 3);
  covariate_table<double> twins;
  twins.add_scalars(vector<double>(units.x.col(3).replicate(2, 1)));
  model_options<double> options;
  for (int i = 0; i < 80; ++i) options.units.groups.push_back(i % 40);
  for (int i = 0; i < 40; ++i) units.after.push_back(law(units.after[i]));
  CHECK(fit_model(twins, units.after, options).relevance[0] < 0.1);
}

TEST_CASE("a model with trees follows a change of units") {
  const described_units units = describe_units(40, crossed, 4);
  covariate_table<double> scaled;
  for (index_t j = 0; j < 4; ++j)
    scaled.add_scalars(vector<double>(1e6 * units.x.col(j).array() + 7));
  const auto a = predictor(fit_model(units.table, units.after)).predict(units.table)[0];
  const auto b = predictor(fit_model(scaled, units.after)).predict(scaled)[0];
  CHECK(a.mean.isApprox(b.mean, 1e-6));
  CHECK(a.curve_upper.isApprox(b.curve_upper, 1e-6));
}

TEST_CASE("an idle second distribution costs auto next to nothing") {
  const pairs drawn = draw_pairs(60, 0.3, 5);
  validation_options<double> options{.models = {model_kind::automatic}, .folds = 5, .threads = 1};
  const double alone = validate(drawn.before, drawn.after, options)["auto"].mean_w2.value;
  options.units.covariates.add_distributions(draw_pairs(60, 0.3, 6).before);
  CHECK(validate(drawn.before, drawn.after, options)["auto"].mean_w2.value < 1.03 * alone);
}

TEST_CASE("a scalar outcome is predicted from a distribution") {
  const pairs drawn = draw_pairs(60, 0, 7);
  std::vector<double> widths;
  for (const law& x : drawn.before) widths.push_back(x.upper(0) - x.lower(0));
  const predictor model(fit_model(drawn.before, point_masses(widths)));
  CHECK_THAT(model.predict(uniform(0.2, 1.4)).average.value, WithinAbs(1.4, 0.03));
}

TEST_CASE("the band for the whole curve holds it as often as it says") {
  // Samples err at each level by themselves, so the pointwise band seldom holds a whole curve.
  const int count = GENERATE(6, 30);
  random_engine rng(8);
  const auto draw = [&](int units) {
    std::pair<covariate_table<double>, std::vector<empirical_measure<double>>> drawn;
    std::vector<double> x(static_cast<std::size_t>(units));
    for (double& center : x) {
      center = draw_normal(rng);
      std::vector<double> sample(50);
      for (double& value : sample) value = center + draw_normal(rng);
      drawn.second.emplace_back(sample);
    }
    drawn.first.add_scalars(x);
    return drawn;
  };
  double whole = 0;
  double pointwise = 0;
  for (int study = 0; study < 40; ++study) {
    const auto known = draw(count);
    const auto fresh = draw(25);
    const predictor model(fit_model(known.first, known.second, {.model = model_kind::linear}),
                          {.draws = 0});
    const auto predicted = model.predict(fresh.first, percent_levels(), 1);
    for (std::size_t i = 0; i < 25; ++i) {
      const prediction<double>& p = predicted[i];
      const Eigen::ArrayXd y = quantiles(fresh.second[i], p.levels);
      if ((y >= p.curve_lower.array() && y <= p.curve_upper.array()).all()) whole += 0.001;
      if ((y >= p.predictive_lower.array() && y <= p.predictive_upper.array()).all())
        pointwise += 0.001;
    }
  }
  CHECK(pointwise < 0.7);
  CHECK(whole > 0.86);
  CHECK(whole < (count == 6 ? 0.995 : 0.96));
}

TEST_CASE("categories are matched by name, and one that is new is refused") {
  covariate_table<double> table;
  table.add_categories({"b", "a", "c", "b", "a", "c"}, "site");
  const auto outcomes = point_masses(std::vector{2.0, 1.0, 3.0, 2.2, 1.2, 3.2});
  const predictor model(fit_model(table, outcomes, {.model = model_kind::frechet}));
  const auto at = [&](const std::string& site) {
    return model.predict(covariate_table<double>().add_categories({site}))[0].average.value;
  };
  CHECK_THAT(at("c"), WithinAbs(3.1, 1e-6));
  CHECK_THROWS_WITH(at("d"), mentions("\"site\" has the category \"d\""));
  CHECK_THROWS_WITH(model.predict(uniform(0, 1), percent_levels(), table.unit(0)),
                    mentions("no main distribution"));
}

TEST_CASE("least squares refuses covariates that it cannot tell apart") {
  const described_units units = describe_units(7, straight, 9);
  const auto with = [&](const std::vector<vector<double>>& more, model_kind kind) {
    covariate_table<double> table = units.table;
    for (const vector<double>& column : more) table.add_scalars(column, "extra");
    return fit_model(table, units.after, {.model = kind});
  };
  const vector<double> sum = units.x.col(0) + 3 * units.x.col(2);
  CHECK_THROWS_WITH(with({sum}, model_kind::frechet), mentions("\"extra\" is collinear"));
  CHECK_THROWS_WITH(with({vector<double>::Constant(7, 0.1)}, model_kind::frechet),
                    mentions("\"extra\" is constant"));
  CHECK_THROWS_WITH(with({sum, sum}, model_kind::frechet), mentions("7 terms for 7 units"));
  CHECK(with({sum, sum}, model_kind::automatic).converged());
  CHECK_THROWS_WITH(with({}, model_kind::isotonic), mentions("needs a main distribution"));
}

TEST_CASE("a fit with trees can be cancelled, and takes responses that are all alike") {
  const described_units units = describe_units(12, straight, 10);
  const auto stop = [](const progress_report& /*report*/) { return false; };
  CHECK(fit_model(units.table, units.after, {.progress = stop}).status == solver_status::cancelled);

  const predictor model(fit_model(units.table, std::vector(12, uniform(5, 2))));
  CHECK(model.model().relevance.isZero());
  CHECK_THAT(model.predict(units.table)[0].curve_upper[49], WithinAbs(5, 1e-9));
}

}  // namespace
