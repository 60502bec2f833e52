#include <monge/inference/effects.hpp>

#include <Eigen/Cholesky>

#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "support/cancelling.hpp"
#include "support/catch.hpp"
#include "support/group_designs.hpp"

namespace {

using monge::index_t;

/// Weighted least squares from the normal equations.
Eigen::VectorXd normal_equations(const Eigen::MatrixXd& x, const Eigen::VectorXd& y,
                                 const Eigen::VectorXd& weights) {
  const Eigen::MatrixXd weighted = weights.asDiagonal() * x;
  return monge::detail::product(weighted.transpose(), x).llt().solve(weighted.transpose() * y);
}

Eigen::VectorXd as_column(const std::vector<double>& values) {
  return monge::detail::to_vector<double>(values);
}

}  // namespace

TEST_CASE("effects are weighted least squares at each level, with the baseline too") {
  const auto data = group_designs::draw(
      {.name = "", .skewed = true, .crossover = true, .weighted = true}, 20, 1, 1);
  const index_t n = std::ssize(data.after);
  const std::vector terms{data.age, data.dose, data.arm};
  const auto plain = monge::estimate_effects(data.after, terms, data.options);
  const auto adjusted = monge::estimate_effects(data.before, data.after, terms, data.options);
  const Eigen::VectorXd weights = as_column(data.options.weights);

  double left = 0;
  double total = 0;
  for (index_t j = 0; j < 99; ++j) {
    const double level = double(j + 1) / 100;
    Eigen::MatrixXd x(n, 7);
    Eigen::VectorXd y(n);
    for (index_t i = 0; i < n; ++i) {
      const auto& first = data.before[i];
      x.row(i) << data.age.values[i], data.dose.values[i], data.arm.values[i], 1, mean(first),
          (first.values().array() - quantile(first, 0.5)).abs().mean(), quantile(first, level);
      y[i] = quantile(data.after[i], level);
    }
    const Eigen::VectorXd without = normal_equations(x.leftCols(4), y, weights);
    const Eigen::VectorXd with = normal_equations(x, y, weights);
    for (index_t k = 0; k < 3; ++k) {
      CHECK(std::abs(plain.terms[k].curves[0].change.bands.mean[j] - without[k]) < 1e-9);
      CHECK(std::abs(adjusted.terms[k].curves[0].change.bands.mean[j] - with[k]) < 1e-9);
    }
    left += weights.dot((y - x * with).cwiseAbs2());
    total += weights.dot((y.array() - weights.dot(y) / weights.sum()).square().matrix());
  }
  CHECK(std::abs(adjusted.r_squared - (1 - left / total)) < 1e-10);
  CHECK(adjusted.baseline_r_squared < adjusted.r_squared);
  CHECK(plain.baseline_r_squared == 0);
}

TEST_CASE("a group's pull on a coefficient is what leaving it out takes away") {
  monge::random_engine rng(2);
  const std::vector<index_t> labels{0, 0, 0, 0, 0, 1, 1, 2, 3, 4, 4, 5, 6, 7};
  const index_t n = std::ssize(labels);
  Eigen::MatrixXd numbers(n, 4);
  for (double& each : numbers.reshaped()) each = monge::draw_exponential(rng);
  const Eigen::VectorXd weights = numbers.col(3);
  const Eigen::VectorXd y = numbers.col(2);
  const monge::detail::grouped_units units("test", n, {weights.begin(), weights.end()}, labels);
  monge::detail::growing_design<double> model(units);
  REQUIRE(model.add_term(numbers.col(0), 0));
  REQUIRE(model.adjust_for(numbers.col(1), 0));
  const Eigen::MatrixXd pulls =
      model.pulls(model.leave_out_weights(model.solver()), model.residuals(model.centered(y)));

  Eigen::MatrixXd x = numbers.leftCols(3);
  x.col(2).setOnes();
  for (index_t g = 0; g < 8; ++g) {
    Eigen::VectorXd others = weights;
    for (index_t i = 0; i < n; ++i) others[i] *= labels[i] == g ? 0 : 1;
    const double move = normal_equations(x, y, weights)[0] - normal_equations(x, y, others)[0];
    CHECK(std::abs(pulls(g, 0) - std::sqrt(7.0 / 8) * move) < 1e-9);
  }
}

TEST_CASE("a slope's degrees of freedom follow the units' simulated parts in its variance") {
  constexpr index_t n = 12;
  const monge::detail::grouped_units units("test", n, {}, {});
  monge::detail::growing_design<double> model(units);
  Eigen::VectorXd x = Eigen::VectorXd::LinSpaced(n, -1, 1);
  x[0] = -1.8;  // Its leverage is 0.42.
  REQUIRE(model.add_term(x, 0));
  const Eigen::MatrixXd leave_out = model.leave_out_weights(model.solver());
  monge::random_engine rng(3);
  Eigen::VectorXd parts = Eigen::VectorXd::Zero(n);
  for (int study = 0; study < 10'000; ++study) {
    Eigen::VectorXd y(n);
    for (double& each : y) each = monge::draw_normal(rng);
    parts += model.pulls(leave_out, model.residuals(model.centered(y))).cwiseAbs2();
  }
  // Each part has a standard error of 1.4%.
  CHECK_THAT(model.freedom(model.solver(), leave_out),
             WithinRel(parts.sum() * parts.sum() / parts.squaredNorm() - 1, 0.06));
}

TEST_CASE("effects that are not there are seldom found, and one on the spread alone is") {
  const group_designs::design plan{.name = "", .skewed = true, .unequal = true};
  constexpr int repeats = 60;
  int false_findings = 0;
  for (int r = 0; r < repeats; ++r) {
    auto data = group_designs::draw(plan, 30, static_cast<std::uint64_t>(r));
    data.options.levels = {0.1, 0.3, 0.5, 0.7, 0.9};
    data.options.resamples = 200;
    const auto found =
        monge::estimate_effects(data.after, {data.age, data.dose, data.arm}, data.options);
    false_findings += (found.terms[1].p_value <= 0.05) + (found.terms[2].p_value <= 0.05);
  }
  CHECK(false_findings <= 11);  // At 5% of 120, more has probability 0.02.

  const auto data = group_designs::draw({"normal"}, 40, 1, 0, 1.3);
  const auto found = monge::estimate_effects(data.after, {data.age, data.arm}, data.options);
  const auto& change = found.terms[1].curves[0].change;
  CHECK(change.spread.p_value < 0.01);
  CHECK(change.mean.p_value > 0.05);
  CHECK(change.spread.band.contains(0.3 * 2 * std::sqrt(2 / std::numbers::pi)));
  CHECK(found.terms[1].p_value <= found.terms[1].adjusted_p_value);
}

TEST_CASE("terms that go together matter jointly where neither does alone") {
  auto data = group_designs::draw({"normal"}, 40, 3);
  for (std::size_t i = 0; i < 40; ++i)
    data.dose.values[i] = data.age.values[i] + data.dose.values[i] / 100;
  const auto found = monge::estimate_effects(data.after, {data.age, data.dose}, data.options);
  CHECK(found.p_value < 0.01);
  CHECK(found.terms[0].adjusted_p_value > 0.05);
  CHECK(found.terms[1].adjusted_p_value > 0.05);
}

TEST_CASE("samples whose sizes depend on a term are thinned, and others are not") {
  const auto data = group_designs::draw({.name = "", .draws_in_b = 5}, 200, 1);
  const auto found = monge::estimate_effects(data.after, {data.age, data.arm}, data.options);
  CHECK(found.thinned_to == 5);
  CHECK(found.terms[1].p_value > 0.05);
  CHECK(monge::estimate_effects(data.after, {data.age}, data.options).thinned_to == 0);
}

TEST_CASE("rounding is no effect, and an exact one is found") {
  const auto data = group_designs::draw({"normal"}, 30, 1);
  std::vector<monge::empirical_measure<double>> same;
  std::vector<monge::empirical_measure<double>> shifted;
  for (const double age : data.age.values) {
    same.emplace_back(std::vector{0.1, 0.7, 1e3});
    shifted.emplace_back(std::vector{0.1 + age, 0.7 + age, 1e3 + age});
  }
  const auto nothing = monge::estimate_effects(same, same, {data.age, data.arm});
  CHECK(nothing.p_value > 0.5);
  CHECK(nothing.r_squared == 0);
  const auto found = monge::estimate_effects(shifted, {data.age, data.arm});
  CHECK(found.terms[0].p_value < 0.001);
  CHECK(found.terms[0].curves[0].change.shape_p_value > 0.5);
  CHECK(found.terms[1].p_value > 0.5);
  CHECK(found.r_squared > 1 - 1e-12);
}

TEST_CASE("effects do not depend on threads, a term's scale, or units of no weight") {
  auto data = group_designs::draw({"normal"}, 24, 5, 0.7);
  const auto first = monge::estimate_effects(data.after, {data.dose, data.arm}, data.options);
  for (double& each : data.dose.values) each = 1e9 + 1e3 * each;
  data.after.emplace_back(std::vector{1e12});
  data.dose.values.push_back(std::nan(""));
  data.arm.values.push_back(1);
  data.options.weights.assign(24, 3);
  data.options.weights.push_back(0);
  data.options.groups.push_back(99);
  data.options.threads = 3;
  const auto second = monge::estimate_effects(data.after, {data.dose, data.arm}, data.options);
  CHECK(second.p_value == first.p_value);
  CHECK((1e3 * second.terms[0].curves[0].change.bands.upper)
            .isApprox(first.terms[0].curves[0].change.bands.upper, 1e-7));
}

TEST_CASE("terms that cannot be estimated are refused by name") {
  const auto data = group_designs::draw({"normal"}, 12, 1);
  const auto says = [&](const std::vector<monge::unit_variable>& terms, const std::string& words,
                        const monge::change_options& options = {}) {
    CHECK_THROWS_WITH(monge::estimate_effects(data.after, terms, options), mentions(words));
  };
  monge::unit_variable other{"other", std::vector(12, 4.0)};
  says({data.age, other}, "'other' is constant");
  other.values[3] = 5;
  says({other}, "'other' is other than 4 for only 1 independent unit");
  other.values[3] = std::nan("");
  says({other}, "other[3] is nan");
  for (std::size_t i = 0; i < 12; ++i)
    other.values[i] = 1 + data.age.values[i] - 2 * data.dose.values[i];
  says({data.age, data.arm, data.dose, other}, "'other' is collinear with 'age' and 'dose',");
  other.values[0] += 1;
  says({data.age, data.dose, other}, "rests on one unit or group alone");
  says({{"site", {0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 2, 2}, {"x", "y", "z"}}},
       "'site' is 'z' for only 2");
  says({{"site", std::vector(12, 0.0), {"x"}}}, "'site' is constant");
  says({{"site", std::vector(12, 2.0), {"x", "y"}}}, "must number one of its 2 categories");
  says({data.arm}, "'arm' is 'a' for only 1", {.groups = {0, 1, 2, 3, 4, 5, 6, 6, 6, 6, 6, 6}});
  says(std::vector(10, data.age), "too many terms");
  says(std::vector(101, data.age), "more than 100 effects");
  says({{"short", {1, 2}}}, "short has size 2");
  says({}, "terms is empty");
}

TEST_CASE("effects report their progress and can be cancelled") {
  auto data = group_designs::draw({"normal"}, 12, 1);
  data.options.resamples = 100;
  check_cancels([&](const monge::progress_callback& progress) {
    data.options.progress = progress;
    return monge::estimate_effects(data.before, data.after, {data.age}, data.options).status;
  });
}
