#include <monge/functional.hpp>

#include "functional/sinusoids.hpp"
#include "support/catch.hpp"
#include "support/numbers.hpp"

#include <cmath>
#include <string>
#include <vector>

using namespace monge;
using Eigen::MatrixXd;
using Eigen::VectorXd;

namespace {

/// Settings that skip the search, for tests of something else.
const functional_options quick_fit{.penalty = 1e-9, .offset = true, .starts = 1};

/// Curves a + b t + c t^2 on `grid`, with random coefficients.
MatrixXd parabolas(std::uint64_t seed, index_t count, const VectorXd& grid) {
  random_engine rng(seed);
  MatrixXd curves(count, grid.size());
  for (auto curve : curves.rowwise()) {
    curve.setZero();
    for (int power = 0; power < 3; ++power) {
      curve += draw_normal(rng) * grid.array().pow(power).matrix().transpose();
    }
  }
  return curves;
}

/// The mean held-out scores of the default fit and of a mean shift.
void check_against_mean_shift(const sinusoids::recipe& recipe, int seeds) {
  double fitted = 0;
  double shifted = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    random_engine rng(static_cast<std::uint64_t>(seed));
    const MatrixXd source = draw(rng, recipe.source, recipe.curves, recipe.grid);
    const MatrixXd target = draw(rng, recipe.target, recipe.curves, recipe.grid);
    const MatrixXd new_source = draw(rng, recipe.source, 100, recipe.grid);
    const MatrixXd new_target = draw(rng, recipe.target, 100, recipe.grid);
    const auto map = fit_functional_transport(recipe.grid, source, target, {.threads = 1});
    CHECK(map.status() == solver_status::converged);
    fitted += sinusoids::score(map(new_source), new_target) / seeds;
    shifted +=
        sinusoids::score(sinusoids::mean_shift(source, target, new_source), new_target) / seeds;
  }
  CAPTURE(recipe.name);
  CHECK(fitted < shifted);
}

}  // namespace

TEST_CASE("a known map of curves is recovered, with its geodesic and surface") {
  const VectorXd grid = VectorXd::LinSpaced(25, 0, 1).array().square();
  const auto truth = [&](const MatrixXd& curves) -> MatrixXd {
    return (2 * curves).rowwise() + grid.array().sin().matrix().transpose();
  };
  const MatrixXd source = parabolas(1, 12, grid);
  const auto map = fit_functional_transport(grid, source,
                                            MatrixXd(truth(source).colwise().reverse()), quick_fit);
  const MatrixXd curves = parabolas(2, 5, grid);
  CHECK(map(curves).isApprox(truth(curves), 1e-5));
  CHECK(map.geodesic(curves, 0) == curves);
  CHECK(map.geodesic(curves, 0.25).isApprox(0.75 * curves + 0.25 * truth(curves), 1e-5));

  const MatrixXd weighted = curves * map.source_basis().quadrature().weights.asDiagonal();
  CHECK(detail::product(weighted, map.surface(grid, grid).transpose()).isApprox(2 * curves, 1e-5));
}

TEST_CASE("design points may differ from curve to curve, and domains between the samples") {
  const auto ragged = [](std::uint64_t seed, double stretch, double factor) {
    std::vector<curve<double>> curves;
    for (index_t i = 0; i < 10; ++i) {
      const VectorXd points = VectorXd::LinSpaced(20 + i + static_cast<index_t>(stretch), 0, 1);
      curves.push_back({stretch * points, factor * parabolas(seed, 10, points).row(i).transpose()});
    }
    return curve_sample(curves);
  };
  const auto source = ragged(1, 1, 1);
  const auto target = ragged(1, 7, 3);
  const VectorXd points = VectorXd::LinSpaced(9, 0, 7);
  const MatrixXd expected = 3 * parabolas(2, 10, points / 7);

  const auto exact = fit_functional_transport(source, target, legendre_basis(3, source.domain()),
                                              legendre_basis(5, target.domain()), quick_fit);
  CHECK(exact(ragged(2, 1, 1), points).isApprox(expected, 1e-5));
  // Principal components interpolate linearly, which is good to about h^2 / 4 of the curvature.
  const auto principal =
      fit_functional_transport(source, target, {.penalty = 1e-6, .offset = true, .starts = 1});
  CHECK(principal(ragged(2, 1, 1), points).isApprox(expected, 0.01));
  CHECK_THROWS_WITH(exact.geodesic(source, points, 0.5), mentions("outside the domain"));
}

TEST_CASE("the default fit does not depend on units") {
  const auto recipe = sinusoids::recipes()[0];
  random_engine rng(5);
  const MatrixXd source = draw(rng, recipe.source, 6, recipe.grid);
  const MatrixXd target = draw(rng, recipe.target, 7, recipe.grid);
  const MatrixXd moved =
      fit_functional_transport(recipe.grid, source, target, {.threads = 1})(source);
  const MatrixXd tiny = 0x1p-100 * source;
  const auto rescaled = fit_functional_transport(VectorXd(1024 * recipe.grid), tiny,
                                                 MatrixXd(0x1p80 * target), {.threads = 1});
  CHECK(rescaled(tiny).isApprox(0x1p80 * moved, 1e-6));
}

TEST_CASE("defaults beat a mean shift on new sinusoids") {
  for (const auto& recipe : sinusoids::recipes()) {
    // That recipe is won only on average, which the test over 20 seeds checks.
    if (recipe.name != "one to two") check_against_mean_shift(recipe, 1);
  }
}

TEST_CASE("one curve, identical curves and zero curves give a defined map") {
  const VectorXd grid = VectorXd::LinSpaced(8, 0, 1);
  const MatrixXd varied = parabolas(1, 5, grid);
  const MatrixXd one = parabolas(2, 1, grid);
  const MatrixXd same = one.replicate(5, 1);
  const MatrixXd zero = MatrixXd::Zero(5, 8);
  const auto fit = [&](const MatrixXd& source, const MatrixXd& target) {
    auto map = fit_functional_transport(grid, source, target, {.threads = 1});
    CHECK(map.status() == solver_status::converged);
    CHECK(map(varied).allFinite());
    return map;
  };
  // With nothing to tell its curves apart, the source can only go to the target's mean.
  for (const MatrixXd& source : {one, same, zero}) {
    CHECK(fit(source, varied)(MatrixXd(source.row(0))).isApprox(varied.colwise().mean(), 0.15));
  }
  for (const MatrixXd& target : {one, same}) CHECK(fit(varied, target)(varied).isApprox(same));
  CHECK(fit(varied, zero)(varied) == zero);
  CHECK(fit(zero, zero)(MatrixXd(0, 8)).rows() == 0);
}

TEST_CASE("curves that do not suit the map are refused") {
  const VectorXd grid = VectorXd::LinSpaced(8, 0, 1);
  const MatrixXd curves = parabolas(1, 3, grid);
  const MatrixXd short_curves = curves.leftCols(7);
  const auto map = fit_functional_transport(grid, curves, curves, quick_fit);
  CHECK_THROWS_WITH(fit_functional_transport(grid, curves, short_curves), mentions("target has 7"));
  CHECK_THROWS_WITH(map(short_curves), mentions("curves has 7"));
  CHECK_THROWS_WITH(map.geodesic(curves, 1.5), mentions("time"));
  CHECK_THROWS_WITH(map(curve_sample(grid, curves), VectorXd{{2}}), mentions("points[0]"));
}

TEST_CASE("defaults beat a mean shift over 20 seeds of each recipe", "[.data]") {
  for (const auto& recipe : sinusoids::recipes()) check_against_mean_shift(recipe, 20);
}

TEST_CASE("defaults reach a held-out score of 30 on the comparison case", "[.data]") {
  const auto sine = [](const std::string& name) {
    return read_numbers("curves/sine_" + name + ".csv");
  };
  const auto map = fit_functional_transport(VectorXd(VectorXd::LinSpaced(40, -5, 5)),
                                            sine("source_train"), sine("target_train"));
  CHECK_THAT(sinusoids::score(sine("source_test"), sine("target_test")), WithinAbs(54.80, 0.01));
  CHECK(sinusoids::score(map(sine("source_test")), sine("target_test")) <= 30);
}

TEST_CASE("held-out growth and gait curves land near their targets", "[.data]") {
  for (const auto& [from, to] : {std::pair{"curves/growth_boys.csv", "curves/growth_girls.csv"},
                                 {"curves/gait_hip.csv", "curves/gait_knee.csv"}}) {
    const MatrixXd source = read_numbers(from);
    const MatrixXd target = read_numbers(to);
    const auto every_other = [](const MatrixXd& table, index_t first) -> MatrixXd {
      return table(Eigen::seq(first, table.rows() - 1, 2), Eigen::indexing::all);
    };
    const auto map = fit_functional_transport(VectorXd(source.row(0)), every_other(source, 1),
                                              every_other(target, 1));
    CHECK(map.status() == solver_status::converged);
    CHECK(sinusoids::score(map(every_other(source, 2)), every_other(target, 2)) <
          sinusoids::score(every_other(source, 2), every_other(target, 2)) / 2);
  }
}
