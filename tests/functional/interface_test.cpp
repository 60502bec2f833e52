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
