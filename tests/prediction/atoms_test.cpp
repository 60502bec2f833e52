#include <monge/core/random.hpp>
#include <monge/prediction/atoms.hpp>

#include <algorithm>

#include "support/catch.hpp"

using namespace monge;

TEST_CASE("the atoms' windows end up in order, wherever the draws put their edges") {
  random_engine rng(1);
  for (int trial = 0; trial < 500; ++trial) {
    const index_t count = 1 + trial % 5;
    vector<double> edges(2 * count);
    for (double& edge : edges) edge = 8 * draw_uniform(rng) - 2;
    std::sort(edges.begin(), edges.end());
    const vector<double> values = vector<double>::LinSpaced(count, 0, double(count - 1));
    detail::atom_windows<double> atoms{values, values, values};
    for (index_t k = 0; k < count; ++k) {
      atoms.lower[k] = edges[2 * k];
      atoms.upper[k] = edges[2 * k + 1];
    }
    detail::steady_windows(atoms, draw_dirichlet(rng, vector<double>::Constant(count, 0.3)));
    CHECK_NOTHROW(atoms.check());
  }
}
