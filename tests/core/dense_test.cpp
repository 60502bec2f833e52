#include <monge/core/dense.hpp>
#include <monge/core/order_statistics.hpp>
#include <monge/core/product.hpp>
#include <monge/core/random.hpp>
#include <monge/core/sort.hpp>

#include "support/catch.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

using namespace monge;

namespace {

/// Small whole numbers, whose sums and products are exact in any order.
template <class Real>
matrix<Real> whole_numbers(random_engine& rng, index_t rows, index_t columns) {
  matrix<Real> a(rows, columns);
  for (Real& x : detail::as_span(a)) x = Real(draw_index(rng, 9) - 4);
  return a;
}

template <class Value>
void check_stable_order(const std::vector<Value>& values) {
  std::vector<index_t> expected = detail::identity_order(std::ssize(values));
  std::stable_sort(expected.begin(), expected.end(),
                   [&](index_t a, index_t b) { return values[a] < values[b]; });
  CHECK(sorted_order(detail::as_span(values)) == expected);
}

}  // namespace

TEMPLATE_TEST_CASE("a product is the sum of its terms, across tiles and blocks", "", float, double,
                   long double) {
  random_engine rng(1);
  const std::vector<std::array<index_t, 3>> shapes{{0, 3, 4},    {5, 0, 4},     {5, 3, 0},
                                                   {1, 1, 1},    {7, 5, 2},     {48, 9, 8},
                                                   {53, 300, 7}, {3, 129, 517}, {49, 2, 5}};
  for (const auto& [rows, depth, columns] : shapes) {
    const auto a = whole_numbers<TestType>(rng, rows, depth);
    const auto b = whole_numbers<TestType>(rng, depth, columns);
    matrix<TestType> expected = matrix<TestType>::Zero(rows, columns);
    for (index_t i = 0; i < rows; ++i) {
      for (index_t j = 0; j < columns; ++j) {
        for (index_t k = 0; k < depth; ++k) expected(i, j) += a(i, k) * b(k, j);
      }
    }
    CHECK(detail::product(a, b) == expected);
  }
}

TEST_CASE("the shared operations agree with Eigen's expressions at every length") {
  random_engine rng(2);
  for (index_t size = 1; size < 40; ++size) {
    const auto a = whole_numbers<double>(rng, size, 3);
    const vector<double> x = a.col(0);
    vector<double> y = a.col(1);
    CHECK(detail::sum(x) == x.sum());
    CHECK(detail::count_above(x, 1) == (x.array() > 1).count());
    CHECK(detail::dot(x, y) == x.dot(y));
    CHECK(detail::row_sums(a) == a.rowwise().sum());
    CHECK(detail::transposed(a) == a.transpose());
    CHECK(detail::scaled_rows(x, a) == matrix<double>(x.asDiagonal() * a));
    detail::add_scaled(y, 3, x);
    detail::multiply(y, 2);
    detail::shift(y, 1);
    CHECK(y == (2 * (a.col(1) + 3 * x).array() + 1).matrix());
  }
}

TEST_CASE("values that differ only in their last bits are put in order") {
  random_engine rng(3);
  std::vector<double> close(5000);
  std::vector<index_t> labels(close.size());
  for (std::size_t i = 0; i < close.size(); ++i) {
    const index_t step = draw_index(rng, 3000);
    close[i] = (i % 2 == 0 ? 1 : -1e-300) * (1 + double(step) * detail::epsilon<double>());
    labels[i] = i % 3 == 0 ? std::numeric_limits<index_t>::max() - step : step - 1500;
  }
  close[10] = close[12] = 0.0;
  close[11] = -0.0;
  close[13] = std::numeric_limits<double>::denorm_min();
  check_stable_order(close);
  check_stable_order(labels);
  check_stable_order(std::vector<double>{});
}

TEST_CASE("an inner interval is that of the sorted values") {
  random_engine rng(4);
  for (const index_t size : {1, 2, 3, 50, 1001}) {
    for (const double grain : {0.0, 2.0, 1e9}) {  // All tied, many ties, none.
      std::vector<double> values(size);
      for (double& x : values) x = std::round(grain * draw_normal(rng));
      std::vector<double> rising = values;
      std::sort(rising.begin(), rising.end());
      const std::vector<double> falling(rising.rbegin(), rising.rend());
      for (const double share : {-0.1, 0.0, 0.025, 0.3, 0.5}) {
        const double position = share * double(size - 1);
        const interval<double> expected{detail::order_statistic(rising, position),
                                        detail::order_statistic(falling, position)};
        CHECK(detail::inner_interval<double>(values, position) == expected);
        CHECK(detail::inner_interval<double>(rising, position) == expected);
      }
    }
  }
  CHECK(detail::order_statistic(std::vector<double>{1, 2, 6}, 1.25) == 3);
}
