#include <monge/regression.hpp>

#include "support/catch.hpp"
#include "support/power_basis.hpp"

#include <boost/multiprecision/cpp_bin_float.hpp>
#include <boost/multiprecision/eigen.hpp>

#include <vector>

using namespace monge;

TEMPLATE_TEST_CASE("the same code fits in every scalar type and basis", "", float, double,
                   long double, boost::multiprecision::cpp_bin_float_50) {
  // Five pairs about the map x -> x / 2 + 0.2, whose shifts cancel.
  std::vector<piecewise_measure<TestType>> before;
  std::vector<piecewise_measure<TestType>> after;
  for (int i = -2; i <= 2; ++i) {
    const TestType start = TestType(20 + i) / 100;
    before.push_back(histogram(std::vector<TestType>{0, 1}, std::array{1}));
    after.push_back(histogram(std::vector<TestType>{start, start + TestType(0.5)}, std::array{1}));
  }
  const auto check = [](const auto& fitted) {
    const TestType mean = fitted.mean(TestType(0.5));
    CHECK_THAT(static_cast<double>(mean), WithinAbs(0.45, 0.01));
    CHECK(fitted.band(TestType(0.5)).contains(TestType(0.45)));
  };
  fit_options options{.degree = 4, .domain = interval<double>{}, .chains = 1, .draws = 100};
  check(fit(before, after, options));
  options.basis = basis_kind::ispline;
  options.learning_rate = 1e4;
  check(fit(before, after, options));
  options.degree = fit_options{}.degree;
  options.basis = basis_kind::automatic;
  check(fit(power_basis<TestType>(), before, after, options));

  // The loss is exact to the type's own precision: the integral of x^8 is 1/9.
  using std::abs;
  const auto gram = make_loss(builtin_basis<TestType>(4), before, after, options).gram();
  CHECK(static_cast<double>(abs(gram(4, 4) * 9 / 5 - 1) / detail::epsilon<TestType>()) < 100);
}
