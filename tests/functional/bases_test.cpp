#include <monge/functional/bases.hpp>
#include <monge/functional/projection.hpp>

#include "functional/sinusoids.hpp"
#include "support/catch.hpp"

#include <cmath>
#include <vector>

using namespace monge;
using Eigen::MatrixXd;
using Eigen::VectorXd;

namespace {

/// The largest departure of the basis's Gram matrix from the identity.
template <class Basis, class Real = scalar_t<Basis>>
double gram_error(const Basis& basis, const quadrature_rule<Real>& rule) {
  const matrix<Real> values = basis.evaluate(rule.nodes) * rule.weights.cwiseSqrt().asDiagonal();
  matrix<Real> gram = values.lazyProduct(values.transpose());
  gram.diagonal().array() -= 1;
  return static_cast<double>(gram.cwiseAbs().maxCoeff());
}

}  // namespace

TEST_CASE("Fourier and polynomial bases are orthonormal") {
  const index_t size = GENERATE(1, 6, 101);
  const fourier_basis<double> fourier(size, {-2, 5});
  const legendre_basis<double> polynomials(size, {-2, 5});
  CHECK(gram_error(fourier, fourier.quadrature()) < 1e-11);
  CHECK(gram_error(polynomials, polynomials.quadrature()) < 1e-11);
  // The midpoint rule is exact for trigonometric polynomials.
  CHECK(gram_error(fourier, {VectorXd::LinSpaced(140, -1.975, 4.975),
                             VectorXd::Constant(140, 0.05)}) < 1e-11);
}

TEST_CASE("the bases have their textbook values, in any precision") {
  const vector<long double> at = vector<long double>::Constant(1, 0.5L);
  const matrix<long double> legendre = legendre_basis<long double>(4, {-1, 1}).evaluate(at);
  CHECK(std::abs(legendre(3, 0) + 0.4375L * std::sqrt(3.5L)) < 1e-15L);
  const MatrixXd waves = fourier_basis<double>(5, {0, 2}).evaluate(at.cast<double>());
  CHECK(waves.isApprox(VectorXd{{std::sqrt(0.5), 1, 0, 0, -1}}));
}

TEST_CASE("curves in the span of a basis are recovered from uneven design points") {
  random_engine rng(1);
  const legendre_basis<double> basis(5, {1, 18});
  MatrixXd truth(6, 5);
  for (double& value : truth.reshaped()) value = draw_normal(rng);
  std::vector<curve<double>> curves;
  for (index_t i = 0; i < 6; ++i) {
    const VectorXd points = 1 + 17 * VectorXd::LinSpaced(12 + i, 0.01, 1).array().pow(1.5);
    curves.push_back(
        {points, basis.evaluate(points).transpose().lazyProduct(truth.row(i).transpose())});
  }
  CHECK(basis_coefficients(basis, curve_sample(curves)).isApprox(truth, 1e-12));
}

TEST_CASE("a curve with few points or a gap does not swing between them") {
  const VectorXd points =
      GENERATE(VectorXd{{0.3}}, VectorXd{{0, 0.4, 1}}, VectorXd(VectorXd::LinSpaced(30, 0, 0.3)));
  const VectorXd values = 1 + 0.01 * (1000 * points.array()).sin();
  const legendre_basis<double> basis(15, {0, 1});
  const MatrixXd rebuilt =
      detail::product(basis_coefficients(basis, curve_sample<double>({{points, values}})),
                      basis.evaluate(VectorXd::LinSpaced(101, 0, 1)));
  CHECK((rebuilt.array() - 1).abs().maxCoeff() < 0.05);
}

TEST_CASE("principal components find the directions and variances that were put in") {
  // Full periods on an even grid are orthonormal under the trapezoidal rule.
  const index_t repeats = GENERATE(1, 20);  // Fewer curves than points, and more.
  const VectorXd grid = VectorXd::LinSpaced(33, 0, 4);
  const MatrixXd waves = fourier_basis<double>(3, {0, 4}).evaluate(grid);
  const MatrixXd scores{{100, 3, 1}, {100, 3, -1}, {100, -3, 1}, {100, -3, -1}};
  const MatrixXd curves = detail::product(scores, waves).replicate(repeats, 1);
  const curve_sample sample(grid, curves);
  const principal_basis basis(sample);
  REQUIRE(basis.size() == 3);
  CHECK(basis.variances().isApprox(Eigen::Vector2d(9, 1)));
  CHECK(basis.evaluate(grid).row(0).cwiseAbs().isApprox(waves.row(1).cwiseAbs()));
  CHECK(gram_error(basis, basis.quadrature()) < 1e-13);
  CHECK(detail::product(basis_coefficients(basis, sample), basis.evaluate(grid)).isApprox(curves));
  CHECK(principal_basis(sample, {.max_components = 1}).size() == 2);
  CHECK(principal_basis(sample, {.unexplained = 0.11}).size() == 2);
}

TEST_CASE("a sample interpolates its curves, and pools their design points") {
  const curve_sample<double> sample(
      {{VectorXd{{0, 2}}, VectorXd{{1, 5}}}, {VectorXd{{1, 2, 3}}, VectorXd{{7, 8, 6}}}});
  CHECK(sample.grid() == VectorXd{{0, 1, 2, 3}});
  CHECK(sample.evaluate(std::vector{0.5, 2.5}) == MatrixXd{{2, 5}, {7, 7}});
}

TEST_CASE("malformed curves and bases are refused") {
  const VectorXd grid{{0, 1, 2}};
  MatrixXd values = MatrixXd::Ones(2, 3);
  using curves = std::vector<curve<double>>;
  CHECK_THROWS_WITH(curve_sample(VectorXd{{0, 1, 1}}, values), mentions("grid[2]"));
  CHECK_THROWS_WITH(curve_sample(VectorXd{{0, 1}}, values), mentions("3 columns"));
  CHECK_THROWS_WITH(curve_sample(values, values), mentions("must be a vector"));
  CHECK_THROWS_WITH(curve_sample(grid, MatrixXd(0, 3)), mentions("no curve"));
  CHECK_THROWS_WITH(curve_sample(curves{}), mentions("no curve"));
  CHECK_THROWS_WITH(curve_sample(curves{{grid, grid}, {}}), mentions("curves[1].points is empty"));
  CHECK_THROWS_WITH(curve_sample(curves{{grid, VectorXd{{1, 2}}}}), mentions("curves[0].values"));
  CHECK_THROWS_WITH(
      basis_coefficients(fourier_basis<double>(3, {5, 6}), curve_sample(grid, values)),
      mentions("outside"));
  CHECK_THROWS_WITH(principal_basis(curve_sample(VectorXd{{1}}, MatrixXd{{1}})),
                    mentions("two distinct design points"));
  CHECK_THROWS_WITH(fourier_basis<double>(0, {0, 1}), mentions("size"));
  CHECK_THROWS_WITH(legendre_basis<double>(3, {1, 1}), mentions("domain"));
  values(1, 2) = NAN;
  CHECK_THROWS_WITH(curve_sample(grid, values), mentions("values(1, 2)"));
}
