#include <monge/functional.hpp>

#include "functional/sinusoids.hpp"
#include "support/cancelling.hpp"

TEST_CASE("a functional fit reports its progress, and a cancelled one refuses to map") {
  monge::random_engine rng(1);
  const sinusoids::recipe recipe = sinusoids::recipes()[0];
  const Eigen::MatrixXd source = draw(rng, recipe.source, 8, recipe.grid);
  const Eigen::MatrixXd target = draw(rng, recipe.target, 8, recipe.grid);
  const auto fit = [&](const monge::progress_callback& progress) {
    return monge::fit_functional_transport(recipe.grid, source, target,
                                           {.threads = 2, .progress = progress});
  };
  check_cancels([&](const monge::progress_callback& progress) { return fit(progress).status(); });
  CHECK_THROWS_WITH(fit([](const auto&) { return false; })(source), mentions("cancelled"));
}

TEST_CASE("functional calls refuse tables past their limits before they allocate") {
  const Eigen::MatrixXd wide = Eigen::MatrixXd::Identity(2, 5000);
  CHECK_THROWS_WITH(monge::fit_transport_operator(wide, wide), mentions("fewer basis functions"));
  const Eigen::Vector2d grid(0, 1);
  const Eigen::MatrixXd curves = Eigen::MatrixXd::Identity(2, 2);
  const auto map = monge::fit_functional_transport(grid, curves, curves);
  const Eigen::VectorXd points = Eigen::VectorXd::LinSpaced(30000, 0, 1);
  const monge::curve_sample many(grid, Eigen::MatrixXd(points.replicate(1, 2)));
  CHECK_THROWS_WITH(map.surface(points, points), mentions("target_points and source_points"));
  CHECK_THROWS_WITH(map(many, points), mentions("table of 30000 x 30000"));
  CHECK_THROWS_WITH(many.evaluate(points), mentions("table of 30000 x 30000"));
}
