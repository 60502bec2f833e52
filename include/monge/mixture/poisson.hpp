// The Poisson family, for counts.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/mixture/family.hpp>
#include <monge/mixture/moments.hpp>

#include <boost/math/special_functions/gamma.hpp>

#include <algorithm>
#include <cmath>

namespace monge {

/// rate^x exp(-rate) / x!. The atom is the rate; rate 0 is the point mass at 0. A density costs
/// O(1), and calls throw std::invalid_argument for a point that is not a count.
template <RealNumber Real = double>
class poisson_kernel {
 public:
  using value_type = Real;
  using atom_type = Real;
  using statistics_type = sample_moments<Real>;

  [[nodiscard]] index_t dimension() const { return 1; }
  [[nodiscard]] index_t parameters() const { return 1; }

  void check(std::string_view function, Real rate) const {
    detail::check_non_negative(function, "an atom's rate", rate);
  }

  void check_points(std::string_view function, const matrix<Real>& points) const {
    using std::floor;
    for (index_t i = 0; i < points.rows(); ++i) {
      if (points(i, 0) < 0 || points(i, 0) != floor(points(i, 0))) {
        detail::reject(function, "points[", i, "] is ", points(i, 0), ", but must be a count");
      }
    }
  }

  /// x log(rate) - rate. `log_carrier` holds the rest.
  [[nodiscard]] auto log_density(Real rate) const {
    using std::log;
    return [rate](const points_view<Real>& points, Eigen::Ref<vector<Real>> out) {
      if (rate > 0) {
        out.array() = points.col(0).array() * Real(log(rate)) - rate;
      } else {
        out = points.col(0).unaryExpr([](Real x) { return x > 0 ? -detail::infinity<Real>() : x; });
      }
    };
  }

  /// -log x!.
  [[nodiscard]] vector<Real> log_carrier(const matrix<Real>& points) const {
    return points.col(0).unaryExpr([](Real x) -> Real { return -boost::math::lgamma(x + 1); });
  }

  [[nodiscard]] vector<Real> draw(Real rate, random_engine& rng) const {
    detail::check_between("poisson_kernel::draw", "rate", rate, 0, Real(1e18));
    return coordinates(Real(draw_poisson(rng, static_cast<double>(rate))));
  }

  [[nodiscard]] vector<Real> coordinates(Real rate) const {
    return vector<Real>::Constant(1, rate);
  }
  [[nodiscard]] Real atom_at(const vector<Real>& coordinates) const {
    return std::max(coordinates[0], Real(0));
  }

  /// 1 - exp(-(sqrt a - sqrt b)^2 / 2).
  [[nodiscard]] Real squared_hellinger(Real a, Real b) const {
    using std::expm1, std::sqrt;
    return -expm1(-detail::square<Real>(sqrt(a) - sqrt(b)) / 2);
  }

  [[nodiscard]] statistics_type statistics() const { return {1, false}; }

  [[nodiscard]] atom_estimate<Real> maximize(const statistics_type& sum) const {
    return {atom_at(sum.mean().template cast<Real>())};
  }
};

}  // namespace monge
