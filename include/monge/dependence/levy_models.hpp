// Vectors of d completely random measures with equal marginals, described by the two tail integrals
// that the Wasserstein index needs. The gamma models are the examples of Catalano, Lavenant, Lijoi
// and Pruenster, "A Wasserstein index of dependence for random measures".
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/math_policy.hpp>
#include <monge/core/types.hpp>

#include <boost/math/quadrature/tanh_sinh.hpp>
#include <boost/math/special_functions/expint.hpp>
#include <boost/math/special_functions/gamma.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <functional>
#include <map>
#include <utility>
#include <vector>

namespace monge {

/// A Levy measure nu on the jumps (s_1, ..., s_d), whose d marginals are equal and have a finite
/// second moment. For s > 0, `marginal_tail(s)` is nu{s_1 > s} and `sum_tail(s)` is
/// nu{s_1 + ... + s_d > s}. Neither increases; both may have steps, and may be unbounded near 0.
template <class M>
concept LevyModel = requires(const M& model, scalar_t<M> s) {
  { model.dimension() } -> std::convertible_to<index_t>;
  { model.marginal_tail(s) } -> std::convertible_to<scalar_t<M>>;
  { model.sum_tail(s) } -> std::convertible_to<scalar_t<M>>;
};

namespace detail {

inline void check_levy_dimension(std::string_view function, index_t dimension) {
  if (dimension < 2) {
    reject(function, "dimension is ", dimension, ", but dependence needs at least 2 measures");
  }
}

/// The tail of the gamma process: E1(s), the integral of exp(-t) / t over t > s.
template <class Real>
[[nodiscard]] Real gamma_process_tail(Real s) {
  return boost::math::expint(1, s, double_precision());
}

}  // namespace detail

/// A model given by two callables, with the meaning that `LevyModel` gives them. Like the other
/// models, it throws std::invalid_argument for fewer than two measures.
template <RealNumber Real = double>
class levy_tails {
 public:
  using value_type = Real;
  using tail = std::function<Real(Real)>;

  levy_tails(index_t dimension, std::type_identity_t<tail> marginal, std::type_identity_t<tail> sum)
      : dimension_(dimension), marginal_(std::move(marginal)), sum_(std::move(sum)) {
    detail::check_levy_dimension("levy_tails", dimension);
    if (!marginal_) detail::reject("levy_tails", "marginal is an empty function");
    if (!sum_) detail::reject("levy_tails", "sum is an empty function");
  }

  [[nodiscard]] index_t dimension() const { return dimension_; }
  [[nodiscard]] Real marginal_tail(Real s) const { return marginal_(s); }
  [[nodiscard]] Real sum_tail(Real s) const { return sum_(s); }

 private:
  index_t dimension_;
  tail marginal_;
  tail sum_;
};

/// Each measure is a gamma process of its own, of mass 1 - z, plus one of mass z that all share. z
/// must lie in [0, 1].
template <RealNumber Real = double>
class additive_gamma_model {
 public:
  using value_type = Real;

  additive_gamma_model(index_t dimension, Real shared) : dimension_(dimension), shared_(shared) {
    detail::check_levy_dimension("additive_gamma_model", dimension);
    detail::check_between("additive_gamma_model", "shared", shared, 0, 1);
  }

  [[nodiscard]] index_t dimension() const { return dimension_; }
  [[nodiscard]] Real marginal_tail(Real s) const { return detail::gamma_process_tail(s); }

  /// d (1 - z) E1(s) + z E1(s / d): a shared jump counts d times in the sum.
  [[nodiscard]] Real sum_tail(Real s) const {
    const Real d(dimension_);
    return d * (1 - shared_) * marginal_tail(s) + shared_ * marginal_tail(s / d);
  }

 private:
  index_t dimension_;
  Real shared_;
};

/// Gamma processes that are identical within blocks of the given sizes and independent across them.
template <RealNumber Real = double>
class block_gamma_model {
 public:
  using value_type = Real;

  explicit block_gamma_model(const std::vector<index_t>& sizes) {
    for (const index_t size : sizes) {
      if (size < 1) detail::reject("block_gamma_model", "sizes holds ", size, ", below 1");
      ++blocks_of_size_[size];
      dimension_ += size;
    }
    detail::check_levy_dimension("block_gamma_model", dimension_);
  }

  [[nodiscard]] index_t dimension() const { return dimension_; }
  [[nodiscard]] Real marginal_tail(Real s) const { return detail::gamma_process_tail(s); }

  /// The sum over blocks of E1(s / size).
  [[nodiscard]] Real sum_tail(Real s) const {
    Real total = 0;
    for (const auto& [size, blocks] : blocks_of_size_) {
      total += Real(blocks) * marginal_tail(s / Real(size));
    }
    return total;
  }

 private:
  std::map<index_t, index_t> blocks_of_size_;
  index_t dimension_ = 0;
};

/// Compound random measures: a common jump u in (0, 1), of intensity (1 - u)^(phi - 1) / u, times
/// an independent Gamma(phi, 1) score for each measure. Each marginal is a gamma process, and the
/// dependence grows with the shape phi. The shape must be positive, and d phi at most 1e6. Each
/// `sum_tail` takes a quadrature.
template <RealNumber Real = double>
class compound_gamma_model {
 public:
  using value_type = Real;

  compound_gamma_model(index_t dimension, Real shape) : dimension_(dimension), shape_(shape) {
    detail::check_levy_dimension("compound_gamma_model", dimension);
    detail::check_positive("compound_gamma_model", "shape", shape);
    if (Real(dimension) * shape > Real(1e6)) {
      detail::reject("compound_gamma_model", "dimension times shape is ", Real(dimension) * shape,
                     ", above the limit of 1e6");
    }
  }

  [[nodiscard]] index_t dimension() const { return dimension_; }
  [[nodiscard]] Real marginal_tail(Real s) const { return detail::gamma_process_tail(s); }

  /// The integral over (0, 1) of Q(d phi, s / u) (1 - u)^(phi - 1) / u, where Q is the regularised
  /// upper incomplete gamma function: the scores add up to a Gamma(d phi, 1) variate.
  [[nodiscard]] Real sum_tail(Real s) const {
    using std::exp, std::expm1, std::log, std::pow, std::sqrt;
    const Real total_shape = Real(dimension_) * shape_;
    const auto exceeds = [&](Real score) {
      return boost::math::gamma_q(total_shape, score, detail::double_precision());
    };
    // With u = exp(-v) the integrand is Q(d phi, s exp(v)) (1 - exp(-v))^(phi - 1). Q is nearly
    // flat until its argument reaches `knee`, and below rounding error past `last`.
    const Real knee = (std::max)(total_shape, Real(1));
    const Real digits = -log(detail::epsilon<Real>());
    const Real last = (std::max)(s, knee) + sqrt(2 * digits * knee) + digits;
    const Real end = log(last / s);
    const Real middle = s < knee ? log(knee / s) : end;
    // For phi < 1 the integrand has a pole at 0, which the variable w = v^phi removes.
    const Real power = (std::min)(shape_, Real(1));
    const auto integrand = [&](Real w) -> Real {
      const Real v = (std::max)(Real(pow(w, 1 / power)), (std::numeric_limits<Real>::min)());
      const Real remainder = shape_ < 1 ? -expm1(-v) / v : -expm1(-v);
      return exceeds(s * exp(v)) * pow(remainder, shape_ - 1) / power;
    };
    const auto integral = [&](Real from, Real to) -> Real {
      // The rule only ever adds nodes to its tables, under a lock of its own.
      static boost::math::quadrature::tanh_sinh<Real> rule(10);
      const Real lower = pow(from, power);
      const Real width = pow(to, power) - lower;
      if (!(width > 0)) return 0;
      return width *
             rule.integrate([&](Real t) { return integrand(lower + width * t); }, Real(0), Real(1));
    };
    return integral(0, middle) + integral(middle, end);
  }

 private:
  index_t dimension_;
  Real shape_;
};

}  // namespace monge
