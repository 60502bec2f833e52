// Ordinary data on which a default fit could be confidently wrong.
#include <monge/regression.hpp>

#include "support/catch.hpp"

#include <array>
#include <cmath>
#include <vector>

using namespace monge;

namespace {

/// Thirty pairs of a hundred normal draws, a row each, about T(x) = 2 x + 1.
std::array<matrix<double>, 2> doubled_normals() {
  random_engine rng(1);
  std::array<matrix<double>, 2> sides{matrix<double>(30, 100), matrix<double>(30, 100)};
  for (index_t i = 0; i < 30; ++i) {
    const double center = 0.5 * draw_normal(rng);
    for (double& x : sides[0].row(i)) x = center + draw_normal(rng);
    sides[1].row(i) = 2 * sides[0].row(i).array() + 1 + 0.3 * draw_normal(rng);
  }
  return sides;
}

}  // namespace

TEST_CASE("a generous domain changes little, and the band is wide where there are no covariates") {
  const auto [x, y] = doubled_normals();
  const auto tight = fit(x, y);
  const auto generous = fit(x, y, {.domain = interval<double>{-100, 100}});
  CHECK(generous.converged());
  for (const double at : {-1.0, 0.0, 1.0}) {
    CHECK_THAT(generous.mean(at), WithinAbs(tight.mean(at), tight.band(at).width() / 5));
    CHECK_THAT(generous.band(at).width(), WithinRel(tight.band(at).width(), 0.15));
  }
  CHECK(generous.band(50).width() > 40);
}

TEST_CASE("the band is wide between the atoms of binary data, and between two clusters") {
  random_engine rng(2);
  std::array<matrix<double>, 2> sides{matrix<double>(30, 100), matrix<double>(30, 100)};
  for (index_t i = 0; i < 30; ++i) {
    const double share = 0.3 + 0.4 * draw_uniform(rng);
    for (auto& side : sides) {
      for (double& x : side.row(i)) x = draw_uniform(rng) < share ? 1 : 0;
    }
  }
  const auto binary = fit(sides[0], sides[1]);
  CHECK(binary.converged());
  CHECK(binary.band(0.5).width() > 0.4);

  for (auto& side : sides) {
    for (double& x : side.reshaped()) x += 0.2 * (draw_uniform(rng) - 0.5);
  }
  const auto clusters = fit(sides[0], sides[1]);
  CHECK(clusters.converged());
  CHECK(clusters.band(0.5).width() > 0.3);
}

TEST_CASE("one far covariate does not matter, and one far response is refused") {
  const auto [x, y] = doubled_normals();
  const auto clean = fit(x, y);
  for (const double code : {999999.0, -9999.0}) {
    matrix<double> strayed = x;
    strayed(0, 7) = code;
    const auto fitted = fit(strayed, y);
    CHECK(fitted.converged());
    for (const double at : {-1.0, 1.0}) {
      CHECK_THAT(fitted.mean(at), WithinAbs(clean.mean(at), 0.03));
      CHECK_THAT(fitted.band(at).width(), WithinRel(clean.band(at).width(), 0.2));
    }
    CHECK_THROWS_WITH(fit(y, strayed), mentions("after[0] holds"));
    const auto trimmed = fit(y, strayed, {.levels = level_weights::trimmed(0.02, 0.98)});
    CHECK_THAT(trimmed.mean(1), WithinAbs(0, 0.1));
  }
}

TEST_CASE("a repeated code is refused on either side, wherever it has weight") {
  const auto [x, y] = doubled_normals();
  matrix<double> coded = x;
  coded.col(3).setConstant(-9999);
  CHECK_THROWS_WITH(fit(coded, y), mentions("before[0] holds -9999"));
  std::vector weights(30, 1.0);
  weights[0] = 0;
  CHECK_THROWS_WITH(fit(y, coded, {.weights = weights}), mentions("after[1] holds -9999"));
}

TEST_CASE("bands hold the map at the very ends of the covariates, and among a few points") {
  const auto [pairs, draws] = GENERATE(std::pair{20, 50}, std::pair{12, 1});
  CAPTURE(draws);
  int held = 0;
  for (int repeat = 0; repeat < 12; ++repeat) {
    random_engine rng(4, repeat);
    matrix<double> x(pairs, draws);
    matrix<double> y(pairs, draws);
    for (index_t i = 0; i < pairs; ++i) {
      for (double& value : x.row(i)) value = draw_normal(rng);
      for (double& value : y.row(i)) value = draws == 1 ? x(i, 0) : draw_normal(rng);
      y.row(i) = 2 * y.row(i).array() + 1 + 0.5 * draw_normal(rng);
    }
    const auto bands = fit(x, y, {.degree = 20, .chains = 2, .threads = 1}).bands(21);
    const Eigen::ArrayXd truth = 2 * bands.x.array() + 1;
    held +=
        int{(bands.simultaneous_lower.array() <= truth && truth <= bands.simultaneous_upper.array())
                .all()};
  }
  CHECK(held >= 10);
}

TEST_CASE("one draw a side is not claimed to be corrected") {
  const auto [x, y] = doubled_normals();
  CHECK_FALSE(fit(x.leftCols(1), y.leftCols(1)).info().corrected_for_sampling);
  CHECK_FALSE(fit(x, y.leftCols(1)).info().corrected_for_sampling);
  CHECK(fit(x.leftCols(25), y.rightCols(25)).info().corrected_for_sampling);
}

TEST_CASE("responses that are images of the very same draws have no blur to remove") {
  const auto [x, y] = doubled_normals();
  const auto fitted = fit(x, y);
  CHECK_FALSE(fitted.info().corrected_for_sampling);
  CHECK_THAT(fitted.mean(1) - fitted.mean(-1), WithinAbs(4, 0.1));
  CHECK_THAT(fitted.band(0).width(), WithinRel(2 * 2.045 * 0.3 / std::sqrt(30), 0.3));
}

TEST_CASE("the default basis follows a steep start, as in infancy") {
  // A tenth of the mass lies in the first hundredth of the domain, and the map sends it to 0.3.
  const auto truth = [](double x) { return 0.3 * std::tanh(300 * x) + 0.7 * x; };
  Eigen::ArrayXd x(101);
  x << Eigen::ArrayXd::LinSpaced(51, 0, 0.01), Eigen::ArrayXd::LinSpaced(50, 0.02, 1);
  const Eigen::ArrayXd p = (10 * x).min(0.1 + (x - 0.01) / 1.1).min(1);
  const std::vector before(30, quantile_table(p, x));
  std::vector<piecewise_measure<double>> after;
  after.reserve(30);
  for (int i = 0; i < 30; ++i) {
    after.push_back(
        quantile_table(p, (x.unaryExpr(truth) * (1 + (i % 2 == 0 ? 0.02 : -0.02))).eval()));
  }
  const auto fitted = fit(before, after);
  CHECK(fitted.converged());
  for (const double at : {0.001, 0.003, 0.008, 0.1, 0.6}) {
    CHECK_THAT(fitted.mean(at), WithinAbs(truth(at), 0.002));
    CHECK(fitted.band(at).contains(truth(at)));
  }
}

TEST_CASE("a fit is unmoved by a shift or a change of units") {
  const auto [x, y] = doubled_normals();
  const auto plain = fit(x, y);
  const auto moved = fit(matrix<double>(1e9 + 50 * x.array()), matrix<double>(1e-7 * y));
  for (const double at : {-1.0, 1.0}) {
    CHECK_THAT(1e7 * moved.mean(1e9 + 50 * at),
               WithinAbs(plain.mean(at), plain.band(at).width() / 10));
    CHECK_THAT(1e7 * moved.band(1e9 + 50 * at).width(), WithinRel(plain.band(at).width(), 0.15));
  }
}

TEST_CASE("knots do not pile up on the noise of a straight map") {
  random_engine rng(GENERATE(1, 2, 3));
  matrix<double> x(30, 200), y(30, 200);
  for (index_t i = 0; i < 30; ++i) {
    const double level = 0.8 * draw_normal(rng), shift = 0.5 * draw_normal(rng);
    for (double& value : x.row(i)) value = level + draw_normal(rng);
    for (double& value : y.row(i)) value = level + shift + draw_normal(rng);
  }
  const std::vector<double> knots = make_basis(samples_of(x), samples_of(y)).knots();
  const Eigen::ArrayXXd places = (x.array() - x.minCoeff()) / (x.maxCoeff() - x.minCoeff());
  // Between the deciles, the first knots are over 250 draws apart, and a split leaves 30% or more.
  for (std::size_t k = 1; k < knots.size(); ++k) {
    const index_t below = (places < knots[k - 1]).count();
    if (below > 600 && below < 5400) CHECK((places < knots[k]).count() - below >= 50);
  }
}
