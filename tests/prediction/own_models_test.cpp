// A user's own basis, sample type and model each reach both bands, and validation.
#include <monge/prediction.hpp>

#include <cmath>
#include <span>
#include <vector>

#include "support/catch.hpp"
#include "support/power_basis.hpp"
#include "support/shifted_laws.hpp"
#include "support/sorted_view.hpp"

namespace {
using namespace monge;
using namespace shifted_laws;

/// Twelve pairs about T(x) = 1 + 2 sqrt(x), with shifts of standard deviation 0.05.
struct root_pairs {
  std::vector<std::vector<double>> storage{24, std::vector<double>(40)};
  std::vector<sorted_view> before;
  std::vector<sorted_view> after;

  root_pairs() {
    random_engine rng(20);
    for (std::size_t i = 0; i < 12; ++i) {
      const double top = 3 + draw_uniform(rng);
      const double shift = 0.05 * draw_normal(rng);
      for (int j = 0; j < 40; ++j) {
        storage[i][j] = top * (j + draw_uniform(rng)) / 40;
        storage[12 + i][j] = 1 + 2 * std::sqrt(storage[i][j]) + shift;
      }
      before.push_back({storage[i]});
      after.push_back({storage[12 + i]});
    }
  }
};

TEST_CASE("a posterior in an own basis, of pairs of an own type, predicts and validates") {
  const root_pairs data;
  const fit_options options{.domain = interval<double>{0, 4},
                            .response_domain = interval<double>{0, 6},
                            .learning_rate = 1e4,
                            .threads = 1};
  const auto own_fit = [](const auto& x, const auto& y, const fit_options& settings) {
    return fit(power_basis<double>(), x, y, settings);
  };
  const auto fitted = own_fit(data.before, data.after, options);
  const predictor model(fit_model(fitted, data.before, data.after));
  const auto p = model.predict(data.before[0], std::vector{0.05, 0.5});
  for (const index_t j : {0, 1}) {
    const double x = quantile(data.before[0], p.levels[j]);
    const interval<double> band = fitted.band(x);
    CHECK_THAT(p.mean[j], WithinAbs(fitted.mean(x), 1e-3));
    CHECK_THAT(p.upper[j] - p.lower[j], WithinRel(band.width(), 0.2));  // From fewer draws.
    CHECK_THAT(p.predictive_upper[j] - p.predictive_lower[j], WithinAbs(0.2, 0.1));
  }

  const auto scores =
      validate(data.before, data.after, own_fit, {.map = options, .folds = 3, .threads = 1});
  CHECK(scores.status == solver_status::converged);
  CHECK(scores["map"].mean_w2.value < 0.08);
  CHECK(scores["map"].coverage > 0.8);
  CHECK(scores["auto"].mean_w2.value < 0.1);
}

/// The response of the unit whose covariate is nearest. It has no error on its own training units.
struct nearest_neighbor {
  matrix<double> before;
  matrix<double> after;

  [[nodiscard]] vector<double> quantiles(const covariate<double>& x) const {
    index_t nearest = 0;
    (before.rowwise() - x.quantiles.transpose()).rowwise().squaredNorm().minCoeff(&nearest);
    return after.row(nearest);
  }
};

TEST_CASE("a model that only predicts gets bands that cover") {
  const auto memorize = [](const training_set<double>& data) {
    return nearest_neighbor{data.before(), data.after()};
  };
  constexpr int repeats = 40;
  constexpr int units = 10;
  double mean_covered = 0;
  double unit_covered = 0;
  for (int seed = 0; seed < repeats; ++seed) {
    const pairs drawn = draw_pairs(30, 1, 300 + seed);
    const predictor model(fit_model(drawn.before, drawn.after, memorize), {.draws = 0});
    const pairs fresh = draw_pairs(units, 1, 400 + seed);
    for (int i = 0; i < units; ++i) {
      const estimate<double> e = model.predict(fresh.before[i], std::vector{0.5}).average;
      mean_covered +=
          interval<double>{e.lower, e.upper}.contains(mean(mean_response(fresh.before[i]))) ? 1 : 0;
      unit_covered +=
          interval<double>{e.predictive_lower, e.predictive_upper}.contains(mean(fresh.after[i]))
              ? 1
              : 0;
    }
  }
  // Both have a standard error of about 0.02.
  CHECK(mean_covered / (repeats * units) > 0.9);
  CHECK_THAT(unit_covered / (repeats * units), WithinAbs(0.91, 0.06));
}

struct mean_shift {
  double shift;
  [[nodiscard]] vector<double> quantiles(const covariate<double>& x) const {
    return x.quantiles.array() + shift;
  }
};

TEST_CASE("an own model's band for the mean is Student's where that is exact") {
  pairs drawn;
  for (int i = 1; i <= 19; ++i) {
    drawn.before.push_back(uniform(i % 3, 1));
    drawn.after.push_back(uniform(i % 3 + i, 1));
  }
  const auto fit_shift = [](const training_set<double>& data) {
    return mean_shift{(data.after() - data.before()).mean()};
  };
  const auto e =
      predictor(fit_model(drawn.before, drawn.after, fit_shift)).predict(uniform(1, 1)).average;
  CHECK_THAT(e.value, WithinAbs(11, 1e-9));
  CHECK_THAT(e.upper - 11, WithinRel(2.100922 * std::sqrt(95.0 / 3 / 19), 0.05));

  const auto scores = validate(drawn.before, drawn.after,
                               {.models = {}, .custom = {{"shift", fit_shift}}, .threads = 1});
  CHECK_THAT(scores["shift"].distances[0], WithinAbs(9.5, 1e-9));
  CHECK_THAT(scores["shift"].coverage, WithinAbs(0.9, 0.11));

  const auto broken = [](const training_set<double>& /*data*/) { return mean_shift{std::nan("")}; };
  CHECK_THROWS_WITH(fit_model(drawn.before, drawn.after, broken), mentions("quantiles(x)"));
}

}  // namespace
