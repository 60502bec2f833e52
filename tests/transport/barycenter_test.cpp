#include <monge/measure.hpp>
#include <monge/transport/barycenter.hpp>
#include <monge/transport/entropic_barycenter.hpp>
#include <monge/transport/nested.hpp>

#include <vector>

#include "transport/problems.hpp"

using namespace transport_test;

MatrixXd grid_cost(index_t size) {
  const VectorXd grid = VectorXd::LinSpaced(size, 0, double(size - 1));
  return squared_distances(grid, grid);
}

TEST_CASE("the entropic barycentre has its known values") {
  const auto check = [](const MatrixXd& inputs, const VectorXd& weights, const VectorXd& expected) {
    const auto result =
        monge::entropic_barycenter(inputs, grid_cost(inputs.cols()),
                                   {.regularization = 1, .weights = weights, .tolerance = 1e-12});
    CHECK(result.status == solver_status::converged);
    CHECK((result.masses - expected).lpNorm<Eigen::Infinity>() < 1e-9);
  };
  check(MatrixXd{{1, 0, 0}, {0, 0, 1}}, column({0.25, 0.75}),
        column({.0633789383, .4683105308, .4683105308}));
  check(MatrixXd{{.7, .2, .1}, {.1, .2, .7}}, column({1, 3}),
        column({.1796181229, .4164864941, .4038953830}));
  check(MatrixXd{{1, 0, 0, 0, 0}, {0, 0, 0, 0, 1}}, {},
        column({.010333864, .207561207, .564209858, .207561207, .010333864}));
}

TEST_CASE("the exact barycentre has no blur, and the entropic one tends to it without underflow") {
  const MatrixXd ends{{1, 0, 0, 0, 0}, {0, 0, 0, 0, 1}};
  const auto exact = monge::fixed_support_barycenter(ends, grid_cost(5));
  CHECK(exact.masses == column({0, 0, 1, 0, 0}));
  CHECK(exact.objective == 4);
  const auto sharp = monge::entropic_barycenter(ends, grid_cost(5), {.regularization = 1e-4});
  CHECK(sharp.status == solver_status::converged);
  CHECK((sharp.masses - exact.masses).norm() < 1e-12);
}

TEST_CASE("an exact barycentre that would take hours is refused") {
  const MatrixXd histograms = MatrixXd::Ones(3, 2), cost = MatrixXd::Ones(5001, 2);
  CHECK_THROWS_WITH(monge::fixed_support_barycenter(histograms, cost), mentions("limit of 5000"));
}

TEST_CASE("the entropic barycentre agrees with plain Bregman projections, in fewer iterations") {
  monge::random_engine rng(24);
  for (const index_t count : {3, 10}) {
    MatrixXd inputs = uniform_matrix(rng, 16, count).array().pow(4);
    inputs(5, 1) = 0;
    inputs.array().rowwise() /= inputs.colwise().sum().eval().array();
    const MatrixXd affinity = (-grid_cost(16) / 2).array().exp();
    MatrixXd u = MatrixXd::Ones(16, count);
    VectorXd expected;
    index_t plain = 0;
    for (double error = 1; error > 1e-9; ++plain) {
      const MatrixXd rows = u.cwiseProduct(affinity * inputs.cwiseQuotient(affinity * u));
      expected = rows.array().log().rowwise().mean().exp();
      u.array() /= rows.array().colwise() / expected.array();
      error = (rows.colwise() - expected).cwiseAbs().sum() / double(count);
    }
    const MatrixXd histograms = inputs.transpose();
    const auto result =
        monge::entropic_barycenter(histograms, grid_cost(16), {.regularization = 2});
    CHECK((result.masses - expected).lpNorm<1>() < 1e-8);
    CHECK(2 * result.iterations < plain);
  }
}

TEST_CASE("a sharp entropic barycentre does not depend on the order of its inputs") {
  // Plans with agreeing marginals are optimal only while their log scalings sum to zero. Rounding
  // that drifts from there differs between the orders.
  monge::random_engine rng(26);
  for (int trial = 0; trial < 12; ++trial) {
    const MatrixXd histograms = normal_matrix(rng, 3, 6 + trial % 7).array().exp();
    const MatrixXd reversed = histograms.colwise().reverse(), cost = grid_cost(histograms.cols());
    const monge::entropic_barycenter_options<> options{.regularization = 0.005};
    const auto result = monge::entropic_barycenter(histograms, cost, options);
    CHECK(result.status == solver_status::converged);
    CHECK((result.masses - monge::entropic_barycenter(reversed, cost, options).masses).norm() <
          1e-6);
  }
}

TEST_CASE("the entropic barycentre of images is the same by the separable kernel") {
  monge::random_engine rng(25);
  const MatrixXd pixels = pixel_places(16, 17), atoms = pixel_places(18, 15);
  MatrixXd images = uniform_matrix(rng, 4, pixels.rows());
  images.row(0).head(100).setZero();
  const monge::entropic_barycenter_options<> options{.regularization = 6, .weights = {1, 2, 0, 3}};
  const auto separable =
      monge::entropic_barycenter(images, monge::power_cost(atoms, pixels), options);
  const auto dense = monge::entropic_barycenter(images, squared_distances(atoms, pixels), options);
  CHECK(separable.status == solver_status::converged);
  CHECK((separable.masses - dense.masses).lpNorm<1>() < 1e-8);
}

TEST_CASE("the barycentre of two shifted shapes lies halfway, where the kernel underflows") {
  const index_t side = 24;
  const auto shape = [&](index_t corner) {
    MatrixXd image = MatrixXd::Zero(side, side);
    image.block(corner, corner, 2, 2) << 0.1, 0.2, 0.3, 0.4;
    return VectorXd(image.reshaped());
  };
  MatrixXd images(2, side * side);
  images << shape(0).transpose(), shape(20).transpose();
  const MatrixXd pixels = pixel_places(side, side);
  // Each mass crosses a cost of 10,000 times the regularisation.
  const auto result = monge::entropic_barycenter(images, monge::power_cost(pixels, pixels),
                                                 {.regularization = 0.02, .tolerance = 1e-7});
  CHECK(result.status == solver_status::converged);
  CHECK((result.masses - shape(10)).lpNorm<1>() < 1e-4);
}

TEST_CASE("barycentres refuse tables past their limits before they allocate") {
  const VectorXd line = VectorXd::LinSpaced(30000, 0, 1);
  const monge::power_cost cost(line, line);
  const MatrixXd histograms = MatrixXd::Ones(2, line.size());
  const auto refused = mentions("above the limit");
  CHECK_THROWS_WITH(monge::entropic_barycenter(histograms, cost, {.regularization = 1}), refused);
  CHECK_THROWS_WITH(monge::fixed_support_barycenter(histograms, cost), refused);
  const std::vector clouds(2, monge::point_cloud(line));
  CHECK_THROWS_WITH(monge::fixed_support_barycenter(clouds, line), refused);
  CHECK_THROWS_WITH(monge::fixed_support_barycenter(clouds, ones(2)), refused);
  CHECK_THROWS_WITH(monge::free_support_barycenter(clouds, clouds[0], {.free_masses = true}),
                    refused);
  const std::vector many(30000, monge::point_cloud(ones(1)));
  CHECK_THROWS_WITH(monge::pairwise_distances(many), refused);
  CHECK_THROWS_WITH(monge::nested_wasserstein_distance(many, many), refused);
}

TEST_CASE("on the line, the fixed-support barycentre averages the quantile functions") {
  monge::random_engine rng(21);
  for (const index_t count : {1, 2, 3, 6}) {
    // Atoms at multiples of `count` have their means on the grid.
    const index_t size = 5 * count + 1;
    const VectorXd grid = VectorXd::LinSpaced(size, 0, double(size - 1));
    MatrixXd histograms = MatrixXd::Zero(count, size);
    std::vector<monge::empirical_measure<double>> measures;
    std::vector<monge::point_cloud<double>> clouds;
    for (index_t k = 0; k < count; ++k) {
      for (index_t j = 0; j < size; j += count) histograms(k, j) = monge::draw_exponential(rng);
      measures.emplace_back(grid, VectorXd(histograms.row(k)));
      clouds.emplace_back(grid, VectorXd(histograms.row(k)));
    }
    const auto result = monge::fixed_support_barycenter(histograms, grid_cost(size));
    CAPTURE(count);
    CHECK(result.status == solver_status::converged);
    const auto expected = monge::barycenter(measures);
    CHECK(monge::wasserstein_distance(monge::empirical_measure<double>(grid, result.masses),
                                      expected, 1) < 1e-6);
    CHECK_THAT(monge::fixed_support_barycenter(clouds, grid).objective,
               WithinAbs(result.objective, 1e-6));
  }
}

TEST_CASE("the fixed-support barycentre closes its duality gap at any scale") {
  monge::random_engine rng(22);
  for (int trial = 0; trial < 40; ++trial) {
    const index_t count = 3 + trial % 5, atoms = 1 + (7 * trial) % 23, bins = 2 + trial % 17;
    MatrixXd histograms = uniform_matrix(rng, count, bins).array().pow(trial % 3 == 0 ? 30 : 1);
    MatrixXd cost = squared_distances(normal_matrix(rng, atoms, 2), normal_matrix(rng, bins, 2));
    if (trial % 4 == 1) cost = cost.array().round();
    if (trial % 4 == 2) cost = cost.array().cube();
    cost *= std::pow(10.0, 2 * trial - 40);
    const VectorXd weights = random_masses(rng, count);
    const auto objective = [&](const VectorXd& masses) {
      double sum = 0;
      for (index_t k = 0; k < count; ++k) {
        sum += weights[k] * monge::exact_transport(masses, VectorXd(histograms.row(k)), cost).cost;
      }
      return sum;
    };
    const auto result = monge::fixed_support_barycenter(histograms, cost, {.weights = weights});
    CAPTURE(trial, result.duality_gap / result.objective, result.iterations);
    CHECK(result.status == solver_status::converged);
    CHECK(result.duality_gap >= -1e-12 * result.objective);
    CHECK_THAT(objective(result.masses), WithinRel(result.objective, 1e-12));
    CHECK(objective(result.masses + 0.01 * random_masses(rng, atoms)) >=
          result.objective * (1 - 1e-7));
  }
}

TEST_CASE("the free-support barycentre of translates is the mean translate") {
  monge::random_engine rng(23);
  const MatrixXd shape = normal_matrix(rng, 12, 2);
  std::vector<monge::point_cloud<double>> clouds;
  for (const double shift : {0.0, 4.0, 8.0})
    clouds.emplace_back(shape + MatrixXd::Constant(12, 2, shift));
  const monge::point_cloud start(normal_matrix(rng, 12, 2));
  const auto result = monge::free_support_barycenter(clouds, start, {.weights = column({2, 1, 1})});
  CHECK(result.status == solver_status::converged);
  const monge::point_cloud expected(MatrixXd(shape.array() + 3));
  CHECK(monge::wasserstein_distance(result.barycenter, expected) < 1e-12);
  CHECK_THAT(result.objective, WithinRel(2 * (2 * 9 + 1 + 25) / 4.0, 1e-12));
}

TEST_CASE("free masses reach a barycentre that equal masses cannot") {
  std::vector<monge::point_cloud<double>> clouds;
  const monge::point_cloud start(column({0, 9}));
  for (const double shift : {0.0, 1.0, 2.0}) {
    clouds.emplace_back(column({shift, 10 + shift}), column({0.8, 0.2}));
    const auto result = monge::free_support_barycenter(clouds, start, {.free_masses = true});
    CHECK(result.barycenter.weights().isApprox(column({0.8, 0.2}), 1e-7));
    CHECK(result.barycenter.points().isApprox(column({shift / 2, 10 + shift / 2}), 1e-7));
    CHECK(result.objective + 1 < monge::free_support_barycenter(clouds, start).objective);
  }
  CHECK(monge::free_support_barycenter(clouds, start, {.max_iterations = 1}).status ==
        solver_status::iteration_limit);
}

TEST_CASE("barycentres name a bad argument") {
  const MatrixXd two = MatrixXd::Identity(2, 2), negative{{1, 1}, {1, -1}};
  CHECK_THROWS_WITH(monge::fixed_support_barycenter(two, grid_cost(3)), mentions("cost is 3 x 3"));
  CHECK_THROWS_WITH(monge::fixed_support_barycenter(negative, two), mentions("histograms[1][1]"));
  CHECK_THROWS_WITH(monge::fixed_support_barycenter(two, two, {.weights = ones(3)}),
                    mentions("weights has size 3"));
  CHECK_THROWS_WITH(monge::entropic_barycenter(two, two, {}), mentions("regularization"));
  std::vector<monge::point_cloud<double>> clouds;
  const monge::point_cloud start(two);
  CHECK_THROWS_WITH(monge::free_support_barycenter(clouds, start), mentions("no inputs"));
  clouds.emplace_back(ones(3));
  CHECK_THROWS_WITH(monge::free_support_barycenter(clouds, start), mentions("dimensions 2 and 1"));
}
