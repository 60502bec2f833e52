#include <monge/measure.hpp>

#include "support/catch.hpp"

#include <boost/math/distributions/bernoulli.hpp>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/geometric.hpp>
#include <boost/math/distributions/hypergeometric.hpp>
#include <boost/math/distributions/inverse_gamma.hpp>
#include <boost/math/distributions/lognormal.hpp>
#include <boost/math/distributions/negative_binomial.hpp>
#include <boost/math/distributions/pareto.hpp>
#include <boost/math/distributions/poisson.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/distributions/uniform.hpp>
#include <boost/math/distributions/weibull.hpp>

#include <cmath>

using namespace monge;

TEST_CASE("Boost's discrete laws are the laws of their distribution functions") {
  const empirical_measure<double> table({0, 1, 2, 3, 4}, {1, 4, 6, 4, 1});
  CHECK_THAT(wasserstein_distance(boost::math::binomial(4, 0.5), table, 1), WithinAbs(0, 1e-12));
  CHECK(quantiles(boost::math::binomial(4, 0.5), {0, 0.0625, 0.07, 1}) ==
        Eigen::Vector4d(0, 0, 1, 4));

  // The distance of order 1 from a point at zero is the mean.
  const auto mean_of = [](const auto& law) {
    return wasserstein_distance(empirical_measure<double>({0}), law, 1);
  };
  CHECK_THAT(mean_of(boost::math::poisson(3)), WithinRel(3, 1e-8));
  CHECK_THAT(mean_of(boost::math::bernoulli(0.3)), WithinRel(0.3, 1e-8));
  CHECK_THAT(mean_of(boost::math::geometric(0.25)), WithinRel(3, 1e-8));
  CHECK_THAT(mean_of(boost::math::negative_binomial(3, 0.6)), WithinRel(2, 1e-8));
  CHECK_THAT(mean_of(boost::math::hypergeometric(8, 7, 10)), WithinRel(5.6, 1e-8));
  CHECK_FALSE(as_sample(boost::math::binomial(4, 0.5)));
}

TEST_CASE("the bounds of Boost's laws are the ends of their supports") {
  const double inf = detail::infinity<double>();
  CHECK(bounds(boost::math::inverse_gamma(5, 1)) == interval<double>{0, inf});
  CHECK(bounds(boost::math::weibull(2)) == interval<double>{0, inf});
  CHECK(bounds(boost::math::pareto(2, 3)) == interval<double>{2, inf});
  CHECK(bounds(boost::math::poisson(3)) == interval<double>{0, inf});
  CHECK(bounds(boost::math::students_t(3)) == interval<double>{-inf, inf});
  CHECK(bounds(boost::math::uniform(-1, 2)) == interval<double>{-1, 2});
  CHECK(bounds(boost::math::hypergeometric(8, 7, 10)) == interval<double>{5, 7});
  const auto doubled =
      push_forward([](double x) { return 2 * x; }, boost::math::inverse_gamma(5, 1));
  CHECK(bounds(doubled) == interval<double>{0, inf});
}

TEST_CASE("a finite distance is found however far out in the tails it lies") {
  using boost::math::lognormal;
  const auto exact = [](double s) {  // The root of E (e^Z - e^(s Z))^2.
    return std::sqrt(std::exp(2.0) - 2 * std::exp((1 + s) * (1 + s) / 2) + std::exp(2 * s * s));
  };
  for (const double s : {1.5, 2.0, 3.0, 5.0}) {
    CHECK_THAT(wasserstein_distance(lognormal(0, 1), lognormal(0, s)), WithinRel(exact(s), 1e-8));
  }
  // A bare quantile function cannot be followed past the last level below 1.
  const quantile_function bare([](double p) { return quantile(lognormal(0, 2), p); });
  CHECK_THAT(wasserstein_distance(lognormal(0, 1), bare), WithinRel(exact(2), 1e-5));

  const empirical_measure<double> origin({0});
  CHECK_THAT(wasserstein_distance(origin, boost::math::students_t(2.5)),
             WithinRel(std::sqrt(5.0), 1e-7));
  CHECK_THAT(wasserstein_distance(origin, boost::math::pareto(1, 2.1)),
             WithinRel(std::sqrt(21.0), 1e-7));
  CHECK_THROWS_WITH(wasserstein_distance(origin, boost::math::students_t(2)),
                    mentions("too heavy"));
  CHECK_THROWS_WITH(wasserstein_distance(origin, boost::math::pareto(1, 1.9)),
                    mentions("too heavy"));
}
