#include <monge/core/random.hpp>
#include <monge/measure.hpp>

#include "support/catch.hpp"

#include <algorithm>
#include <cmath>
#include <list>
#include <span>
#include <vector>

using namespace monge;

namespace {

/// Three views of sorted values, each of which says more than the one before.
struct bare_view {
  using value_type = double;
  std::span<const double> sorted;

  friend double quantile(const bare_view& m, double p) {
    return m.sorted[std::min(m.sorted.size() - 1, std::size_t(p * double(m.sorted.size())))];
  }
};

struct sized_view : bare_view {
  [[nodiscard]] std::size_t size() const { return sorted.size(); }
};

struct pointwise_view : sized_view {
  [[nodiscard]] double level(index_t i) const { return double(i + 1) * (1 / double(size())); }
  [[nodiscard]] double lower(index_t i) const { return sorted[i]; }
  [[nodiscard]] double upper(index_t i) const { return sorted[i]; }
};

static_assert(Sample<empirical_measure<float>> && Sample<sized_view>);
static_assert(!Sample<piecewise_measure<double>> && !Sample<smooth_histogram<double>>);
static_assert(SampleRows<Eigen::ArrayXXi> && SampleRows<std::vector<Eigen::VectorXd>>);
static_assert(!SampleRows<std::vector<double>> && !SampleRows<double> &&
              !SampleRows<std::vector<empirical_measure<double>>>);

}  // namespace

TEST_CASE("a view of sorted values gives back its draws, ties included") {
  random_engine rng(1);
  for (const index_t size : {1, 2, 20, 49, 3000}) {
    vector<double> draws(size);
    for (double& x : draws) x = std::round(300 * draw_normal(rng));
    std::sort(draws.begin(), draws.end());
    const bare_view view{detail::as_span(draws)};
    for (const auto& sample :
         {to_sample(view), to_sample(sized_view{view}), to_sample(pointwise_view{{view}})}) {
      REQUIRE(sample.size() == size);
      CHECK(sample.values() == draws);
      CHECK(sample.has_equal_weights());
    }
  }
}

TEST_CASE("a law that is not a set of draws is not taken for one") {
  CHECK_FALSE(as_sample(histogram({0, 1, 2}, {1, 1})));
  CHECK_FALSE(as_sample(histogram({0, 1}, {0, 1}, {0.3, 0.7})));
  CHECK_FALSE(as_sample(smooth_histogram<double>({0, 1, 2}, {1, 1})));
  CHECK_FALSE(as_sample(quantile_function([](double p) { return std::max(p, 0.5); })));
  CHECK_FALSE(as_sample(quantile_function([](double p) { return p < 0.3 ? 0.0 : 1.0; })));
  CHECK_THROWS_WITH(to_sample(histogram({0, 1}, {1})), mentions("not a set of draws"));
}

TEST_CASE("rows of numbers become samples, and a bad row is named") {
  Eigen::MatrixXd table{{3, 1, 2}, {6, 5, 4}};
  CHECK(samples_of(table).at(1).values() == Eigen::Vector3d(4, 5, 6));
  CHECK(samples_of(2 * table.transpose()).at(2).values() == Eigen::Vector2d(4, 8));
  CHECK(samples_of(table.leftCols(1)).size() == 2);
  std::vector<std::list<int>> ragged{{7, 1}, {2}};
  CHECK(samples_of(ragged).at(0).values() == Eigen::Vector2d(1, 7));

  table(1, 2) = std::nan("");
  ragged.emplace_back();
  CHECK_THROWS_WITH(samples_of(table), mentions("row 1, column 2 is nan"));
  CHECK_THROWS_WITH(samples_of(ragged), mentions("row 2 is empty"));
}

TEST_CASE("a list in braces holds values, and never a size") {
  CHECK(empirical_measure<double>({7, 1}).values() == Eigen::Vector2d(1, 7));
  CHECK(empirical_measure<float>{7, 1}.values() == Eigen::Vector2f(1, 7));
  CHECK(empirical_measure<double>({7}).size() == 1);
  CHECK(mean(empirical_measure<double>({7, 1}, {3, 1})) == 5.5);
  const std::vector laws{empirical_measure<double>({0}), empirical_measure<double>({4})};
  CHECK(mean(barycenter(laws, {3, 1})) == 1);
  CHECK(close_last_bin({2, 3}) == Eigen::Vector3d(2, 3, 4));
}

TEST_CASE("a quantile table that falls by rounding alone has a tie there") {
  const auto m = quantile_table({0, 0.5, std::nextafter(0.5, 0), 0.75, std::nextafter(1.0, 2)},
                                {0, 0.1 + 0.2, 0.1 + 0.2, 0.3, 1});
  CHECK(quantile(m, 0.75) == quantile(m, 0.5));
  CHECK(quantile(m, 1) == 1);
  CHECK_THROWS_WITH(quantile_table({0, 1}, {1, 1 - 1e-12}), mentions("values[1] falls"));
}
