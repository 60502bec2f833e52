#include <monge/transport/transport_map.hpp>

#include <vector>

#include "transport/problems.hpp"

using namespace transport_test;

TEST_CASE("a fitted map agrees with its plan at the sources") {
  monge::random_engine rng(1);
  for (const index_t n : {1, 10, 300}) {
    const monge::point_cloud from(normal_matrix(rng, n, 3), random_masses(rng, n));
    const monge::point_cloud to(uniform_matrix(rng, 70, 3));
    const auto transport = monge::optimal_transport(from, to);
    const monge::transport_map map(from, to, transport);
    CHECK(map(from.points()) == monge::barycentric_map(transport, to.points()));
  }
}

TEST_CASE("a fitted shift and rescaling is exact at new points, in any unit") {
  monge::random_engine rng(2);
  for (const double unit : {1.0, 1e-100, 1e100}) {
    const MatrixXd x = unit * normal_matrix(rng, 80, 2), z = 5 * unit * normal_matrix(rng, 50, 2);
    const auto moved = [&](const MatrixXd& points) -> MatrixXd {
      return 3 * points.array() + unit;
    };
    const monge::point_cloud from(x), to(moved(x).colwise().reverse());
    CHECK(monge::transport_map(from, to, monge::optimal_transport(from, to))(z).isApprox(moved(z)));
  }
}

TEST_CASE("a new point follows its nearest source") {
  monge::random_engine rng(3);
  const MatrixXd x = normal_matrix(rng, 400, 2), z = 2 * normal_matrix(rng, 200, 2);
  const monge::point_cloud from(x), to(uniform_matrix(rng, 400, 2));
  const monge::transport_map map(from, to, monge::optimal_transport(from, to));
  const MatrixXd images = map(x), mapped = map(z), distances = squared_distances(z, x);
  const MatrixXd centered = x.rowwise() - x.colwise().mean();
  const double slope = centered.cwiseProduct(images).sum() / centered.squaredNorm();
  for (index_t i = 0; i < z.rows(); ++i) {
    index_t nearest = 0;
    distances.row(i).minCoeff(&nearest);
    CHECK(mapped.row(i).isApprox(images.row(nearest) + slope * (z.row(i) - x.row(nearest))));
  }
}

TEST_CASE("equal sources share one image, and sources without mass have none") {
  const monge::point_cloud<float> from(std::vector{0, 0, 1, 2}, {1, 1, 0, 2});
  const monge::point_cloud<float> to(std::vector{9, 11, 14}, {1, 1, 2});
  const monge::transport_map map(from, to, monge::optimal_transport(from, to));
  CHECK(map(std::vector{0, 1, 2}).isApprox(Eigen::Vector3f(10, 12, 14)));
}

TEST_CASE("a fitted map names a bad argument") {
  const monge::point_cloud from(MatrixXd{{0, 0}, {1, 0}}), to(MatrixXd{{0, 1}, {1, 1}, {2, 1}});
  const auto transport = monge::optimal_transport(from, to);
  const monge::transport_map map(from, to, transport);
  CHECK_THROWS_WITH(map(MatrixXd::Zero(4, 3)), mentions("points has dimension 3"));
  CHECK_THROWS_WITH(map(MatrixXd{{0, forbidden}}), mentions("points"));
  CHECK(map(MatrixXd{{1e300, 0}}).allFinite());
  CHECK_THROWS_WITH(monge::transport_map(to, to, transport), mentions("from"));
  CHECK_THROWS_WITH(monge::transport_map(from, to, monge::transport_result<double>{}),
                    mentions("no plan"));
}
