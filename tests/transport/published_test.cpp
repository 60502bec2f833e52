#include <monge/transport/exact.hpp>

#include <cmath>
#include <fstream>
#include <string>

#include "support/data.hpp"
#include "transport/problems.hpp"

using namespace transport_test;

/// Reads numbers separated by commas or white space.
VectorXd read_numbers(std::istream& in, index_t count) {
  VectorXd numbers(count);
  for (double& number : numbers) (in >> number).ignore();
  REQUIRE(!in.fail());
  return numbers;
}

TEST_CASE("the optima of Dong, Gao, Peng, Razenshteyn and Sawlani are reproduced", "[.data]") {
  std::ifstream optima(data_file("transport/optima.csv"));
  std::string name;
  std::getline(optima, name);
  int problems = 0;
  while (std::getline(optima >> std::ws, name, ',')) {
    const double expected = read_numbers(optima, 1)[0];
    std::ifstream in(data_file("transport/" + name));
    index_t n = 0, m = 0;
    in >> n >> m;
    const VectorXd a = read_numbers(in, n), b = read_numbers(in, m);
    const MatrixXd cost = read_numbers(in, n * m).reshaped(m, n).transpose();
    const auto result = monge::exact_transport(a, b, cost);
    CAPTURE(name);
    check_optimal(a, b, cost, result);
    CHECK_THAT(result.cost * a.sum(), WithinRel(expected, 1e-13));
    ++problems;
  }
  CHECK(problems == 6);
}

TEST_CASE("the optima between two DOTmark images are reproduced", "[.data]") {
  std::ifstream first(data_file("transport/data32_1001.csv"));
  std::ifstream second(data_file("transport/data32_1002.csv"));
  const VectorXd a = read_numbers(first, 1024), b = read_numbers(second, 1024);
  MatrixXd pixels(1024, 2);
  for (index_t row = 0; row < 32; ++row) {
    pixels.block(32 * row, 0, 32, 1).setConstant(double(row));
    pixels.block(32 * row, 1, 32, 1) = VectorXd::LinSpaced(32, 0, 31);
  }
  const auto total = [&](const auto& cost) {
    return monge::exact_transport(a, b, cost).cost * a.sum();
  };
  const auto city_block = [](const auto& p, const auto& q) { return (p - q).cwiseAbs().sum(); };
  CHECK_THAT(total(monge::power_cost(pixels, pixels)), WithinRel(642064623, 1e-13));
  CHECK_THAT(total(monge::point_cost(pixels, pixels, city_block)), WithinRel(258319795, 1e-13));
  CHECK_THAT(total(monge::power_cost(pixels, pixels, 1)), WithinRel(206118353.777211, 1e-13));
}
