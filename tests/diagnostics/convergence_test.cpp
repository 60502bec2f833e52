#include <monge/diagnostics.hpp>

#include "support/autoregression.hpp"
#include "support/catch.hpp"

#include <array>
#include <cmath>

using namespace monge;

namespace {

matrix<double> reference_chains(int kind) {
  matrix<double> draws;
  switch (kind) {
    case 0:  // Well mixed.
      return autoregressive_chains(1000, 4, 0.5, 1);
    case 1:  // Antithetic, of odd length.
      return autoregressive_chains(501, 3, -0.7, 2);
    case 2:  // A random walk, which needs every lag.
      return autoregressive_chains(2000, 4, 1, 3);
    case 3:  // Skewed, with many ties.
      return autoregressive_chains(777, 4, 0.9, 4).array().round().max(0).square();
    case 4:  // Equal centres but unequal spreads, which only folding sees.
      draws = autoregressive_chains(600, 4, 0.2, 5);
      draws.col(0) *= 3;
      return draws;
    case 5:  // Slow enough to turn to the Fourier transform part of the way.
      return autoregressive_chains(8000, 2, 0.99, 6);
    default:  // Very short.
      return autoregressive_chains(13, 2, 0.3, 7);
  }
}

}  // namespace

TEST_CASE("the diagnostics are those of ArviZ 1.3") {
  // rhat, ess(method="bulk"), ess(method="tail", prob=(0.05, 0.95)) and mcse(method="mean").
  const std::array<chain_diagnostics, 7> expected{{
      {1.00281620734, 1367.71413716, 2178.71145688, 0.0310022724138},
      {1.00525151095, 4764.13688858, 1276.49951606, 0.0194919287705},
      {1.47576414797, 7.75067645772, 20.9487331447, 7.67567965864},
      {1.01636031259, 202.483231555, 198.409008224, 0.298865971129},
      {1.14400715935, 1618.14847791, 36.1008939484, 0.0457942986526},
      {1.06932405208, 29.2870357444, 174.202057218, 1.33379884602},
      {1.03871596702, 19.5643931775, 33.1250698011, 0.23200191937},
  }};
  const int kind = GENERATE(0, 1, 2, 3, 4, 5, 6);
  CAPTURE(kind);
  const chain_diagnostics found = diagnose(reference_chains(kind));
  CHECK_THAT(found.rhat, WithinRel(expected[kind].rhat, 1e-9));
  CHECK_THAT(found.ess_bulk, WithinRel(expected[kind].ess_bulk, 1e-9));
  CHECK_THAT(found.ess_tail, WithinRel(expected[kind].ess_tail, 1e-9));
  CHECK_THAT(found.mcse_mean, WithinRel(expected[kind].mcse_mean, 1e-9));
  CHECK_FALSE(found.constant);
}

TEST_CASE("an autoregression has S (1 - r) / (1 + r) effective draws") {
  for (const double r : {0.0, 0.6}) {
    const chain_diagnostics found = diagnose(autoregressive_chains(10000, 4, r, 8));
    CHECK_THAT(found.ess_bulk, WithinRel(40000 * (1 - r) / (1 + r), 0.08));
    CHECK_THAT(found.mcse_mean, WithinRel(1 / (200 * (1 - r)), 0.05));
  }
}

TEST_CASE("normal scores invert the normal distribution function") {
  for (const index_t size : {4, 10, 50000}) {
    const vector<double> scores = detail::normal_scores<double>(size);
    double worst = 0;
    for (index_t i = 0; i < size; ++i) {
      const double level = (double(i) + 0.625) / (double(size) + 0.25);
      worst = std::max(worst, std::abs(std::erfc(-scores[2 * i] / std::sqrt(2.0)) / 2 / level - 1));
    }
    CHECK(worst < 1e-13);
  }
}

TEST_CASE("the Fourier transform gives the autocovariances of the direct sums") {
  for (const index_t length : {2, 37, 1024}) {
    const matrix<double> series = autoregressive_chains(length, 4, 0.9, 3);
    const auto found = detail::mean_autocovariances(series);
    double worst = 0;
    for (index_t lag = 0; lag < length; ++lag) {
      const double direct =
          series.topRows(length - lag).cwiseProduct(series.bottomRows(length - lag)).sum();
      worst = std::max(worst, std::abs(found[lag] - direct / double(series.size())));
    }
    CHECK(worst < 1e-13 * found[0]);
  }
}

TEST_CASE("a constant quantity is flagged, and hides no other") {
  matrix<double> quantities = matrix<double>::Zero(400, 3);
  CHECK_FALSE(assess_convergence(quantities, 4).converged);

  quantities.col(1) = autoregressive_chains(400, 1, 0, 9);
  for (index_t i = 0; i < 400; ++i) quantities(i, 2) = i < 200 ? 1 : std::nextafter(1.0, 2.0);
  const convergence_report report = assess_convergence(quantities, 4, {1.05, 100});
  for (const int q : {0, 2}) {
    CHECK(report.quantities[q].constant);
    CHECK(std::isnan(report.quantities[q].rhat));
    CHECK(std::isnan(report.quantities[q].ess_bulk));
  }
  CHECK(report.rhat_max == report.quantities[1].rhat);
  CHECK(report.converged);
  CHECK_FALSE(assess_convergence(quantities, 4, {1.05, 1000}).converged);

  quantities.col(1).head(100).array() += 2;
  CHECK_FALSE(assess_convergence(quantities, 4, {1.05, 0}).converged);
}

TEST_CASE("chains stuck at different values have an infinite R-hat") {
  for (const index_t chains : {2, 4}) {
    matrix<double> stuck(1000 * chains, 1);
    for (index_t c = 0; c < chains; ++c) stuck.middleRows(1000 * c, 1000).fill(double(c));
    const convergence_report report = assess_convergence(stuck, chains);
    CHECK(std::isinf(report.rhat_max));
    CHECK(report.ess_min < 5);
    CHECK_FALSE(report.converged);
  }
}

TEST_CASE("the diagnostics do not depend on the scale of the draws") {
  const matrix<double> walk = autoregressive_chains(100, 4, 1, 10);
  const chain_diagnostics expected = diagnose(walk);
  for (const double scale : {1e-18, 1e-300, 1e300}) {
    const chain_diagnostics found = diagnose(matrix<double>(walk * scale));
    CHECK(found.ess_bulk == expected.ess_bulk);
    CHECK(found.ess_tail == expected.ess_tail);
    CHECK_THAT(found.mcse_mean, WithinRel(expected.mcse_mean * scale, 1e-12));
  }
  CHECK_THAT(diagnose(walk.cast<float>()).mcse_mean, WithinRel(expected.mcse_mean, 1e-5));
}

TEST_CASE("one varying chain has a finite effective size, alone or beside stuck ones") {
  matrix<double> draws = autoregressive_chains(100, 1, 0, 11);
  CHECK_THAT(diagnose(draws).ess_bulk, WithinRel(100, 0.5));
  CHECK_THAT(diagnose(draws).rhat, WithinAbs(1, 0.05));
  draws.conservativeResize(100, 4);
  draws.rightCols(3).setZero();
  CHECK(std::isfinite(diagnose(draws).ess_bulk));
  CHECK(diagnose(draws).rhat > 1.1);
}

TEST_CASE("chains too short to judge have not converged") {
  CHECK_FALSE(assess_convergence(autoregressive_chains(12, 2, 0, 12), 4, {100, 0}).converged);
}

TEST_CASE("each column is diagnosed alone, whatever the number of threads", "[threads]") {
  const matrix<double> quantities = autoregressive_chains(1200, 7, 0.99, 13);
  const convergence_report report = assess_convergence(quantities, 3, {}, 3);
  for (index_t q = 0; q < 7; ++q) {
    const chain_diagnostics alone = diagnose(matrix<double>(quantities.col(q).reshaped(400, 3)));
    CHECK(report.quantities[q].rhat == alone.rhat);
    CHECK(report.quantities[q].ess_bulk == alone.ess_bulk);
    CHECK(report.ess_min <= alone.ess_tail);
  }
}

TEST_CASE("the diagnostics reject bad input") {
  matrix<double> draws = autoregressive_chains(10, 2, 0, 14);
  CHECK_THROWS_WITH(diagnose(matrix<double>()), mentions("draws is empty"));
  CHECK_THROWS_WITH(assess_convergence(matrix<double>(), 1), mentions("quantities is empty"));
  CHECK_THROWS_WITH(assess_convergence(draws, 0), mentions("chains is 0"));
  CHECK_THROWS_WITH(assess_convergence(draws, 3), mentions("10 rows"));
  CHECK_THROWS_WITH(assess_convergence(draws, 2, {.max_rhat = 0.9}), mentions("max_rhat"));
  CHECK_THROWS_WITH(assess_convergence(draws, 2, {.min_ess = -1}), mentions("min_ess"));
  CHECK_THROWS_WITH(assess_convergence(draws, 2, {}, -1), mentions("threads"));
  draws(3, 1) = std::nan("");
  CHECK_THROWS_WITH(diagnose(draws), mentions("draws(3, 1) is nan"));
  CHECK_THROWS_WITH(assess_convergence(draws, 2), mentions("quantities(3, 1) is nan"));
}
