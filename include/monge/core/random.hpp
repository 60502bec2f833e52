// Random numbers that are the same with every standard library. Variates carry the 53 random bits
// of a double, whatever scalar type they are then stored in.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>

#include <boost/random/exponential_distribution.hpp>
#include <boost/random/normal_distribution.hpp>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace monge {

/// Blackman and Vigna's xoshiro256++, seeded through SplitMix64. Each (seed, stream) starts its own
/// sequence, so that a task's numbers depend on its index and not on the thread that runs it. A
/// variate below costs O(1) on average unless it says otherwise, and refuses a parameter outside
/// its law's range.
class random_engine {
 public:
  using result_type = std::uint64_t;

  [[gnu::noinline]] explicit random_engine(std::uint64_t seed = 0, std::uint64_t stream = 0) {
    std::uint64_t counter = mix(mix(seed) + stream);
    for (auto& word : state_) word = mix(counter += 0x9e3779b97f4a7c15);
  }

  static constexpr result_type(min)() { return 0; }
  static constexpr result_type(max)() { return ~result_type{0}; }

  result_type operator()() {
    auto& [a, b, c, d] = state_;
    const result_type result = std::rotl(a + d, 23) + a;
    const result_type shifted = b << 17;
    c ^= a;
    d ^= b;
    b ^= c;
    a ^= d;
    c ^= shifted;
    d = std::rotl(d, 45);
    return result;
  }

 private:
  static constexpr std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  std::array<std::uint64_t, 4> state_{};
};

/// Uniform on (0, 1); never 0 or 1.
[[nodiscard]] inline double draw_uniform(random_engine& rng) {
  return (static_cast<double>(static_cast<std::int64_t>(rng() >> 12)) + 0.5) * 0x1p-52;
}

/// Uniform on 0, ..., count - 1.
[[nodiscard]] inline index_t draw_index(random_engine& rng, index_t count) {
  detail::check_positive("draw_index", "count", count);
  return static_cast<index_t>(draw_uniform(rng) * static_cast<double>(count));
}

/// Normal(0, 1).
[[nodiscard, gnu::noinline]] inline double draw_normal(random_engine& rng) {
  return boost::random::normal_distribution<double>()(rng);
}

/// Exponential, with mean 1.
[[nodiscard, gnu::noinline]] inline double draw_exponential(random_engine& rng) {
  return boost::random::exponential_distribution<double>()(rng);
}

/// The logarithm of a Gamma(shape, 1) variate, which stays finite for tiny shapes. Marsaglia and
/// Tsang's method, with Gamma(a) = Gamma(a + 1) U^(1/a) below shape 1.
[[nodiscard, gnu::noinline]] inline double draw_log_gamma(random_engine& rng, double shape) {
  detail::check_positive("draw_log_gamma", "shape", shape);
  const double shift = shape < 1 ? -draw_exponential(rng) / shape : 0;
  const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
  const double c = 1 / std::sqrt(9 * d);
  for (;;) {
    const double z = draw_normal(rng);
    const double root = 1 + c * z;
    if (root <= 0) continue;
    const double v = root * root * root;
    const double log_v = std::log(v);
    if (-draw_exponential(rng) < z * z / 2 + d * (1 - v + log_v)) {
      return std::log(d) + log_v + shift;
    }
  }
}

/// Gamma(shape, 1).
[[nodiscard]] inline double draw_gamma(random_engine& rng, double shape) {
  detail::check_positive("draw_gamma", "shape", shape);
  return std::exp(draw_log_gamma(rng, shape));
}

/// Beta(a, b) as a ratio of gammas taken in logarithms, so that tiny shapes never give 0 / 0.
[[nodiscard]] inline double draw_beta(random_engine& rng, double a, double b) {
  detail::check_positive("draw_beta", "a", a);
  detail::check_positive("draw_beta", "b", b);
  const double log_x = draw_log_gamma(rng, a);
  const double log_ratio = draw_log_gamma(rng, b) - log_x;
  // Where even the logarithms overflow, the law has all but reached its limit on 0 and 1.
  if (std::isnan(log_ratio)) return draw_uniform(rng) < a / (a + b) ? 1 : 0;
  return 1 / (1 + std::exp(log_ratio));
}

/// Dirichlet(shapes). A shape of zero gives a weight of zero; one shape must be positive. It costs
/// a gamma variate for each shape.
template <class Derived>
[[nodiscard]] vector<typename Derived::Scalar> draw_dirichlet(
    random_engine& rng, const Eigen::DenseBase<Derived>& shapes) {
  detail::check_masses("draw_dirichlet", "shapes", shapes);
  vector<double> weights(shapes.size());
  for (index_t i = 0; i < shapes.size(); ++i) {
    weights[i] = shapes(i) > 0 ? draw_log_gamma(rng, static_cast<double>(shapes(i)))
                               : -detail::infinity<double>();
  }
  const double largest = weights.maxCoeff();
  for (double& weight : weights) weight = std::exp(weight - largest);
  return (weights / weights.sum()).template cast<typename Derived::Scalar>();
}

/// Poisson(mean), as the arrivals of a unit-rate process. Large means jump ahead by gamma variates.
[[nodiscard]] inline index_t draw_poisson(random_engine& rng, double mean) {
  detail::check_between("draw_poisson", "mean", mean, 0, 0x1p62);  // The count must fit.
  index_t count = 0;
  while (mean > 200) {
    // This many arrivals take longer than `mean` with probability below 1e-17.
    const double arrivals = std::floor(mean - 8.5 * std::sqrt(mean));
    count += static_cast<index_t>(arrivals);
    mean -= draw_gamma(rng, arrivals);
  }
  while ((mean -= draw_exponential(rng)) > 0) ++count;
  return count;
}

/// An index drawn in proportion to `weights`, which are non-negative and not all zero. It costs two
/// passes over them.
template <class Derived>
[[nodiscard]] index_t draw_categorical(random_engine& rng,
                                       const Eigen::DenseBase<Derived>& weights) {
  const auto total = detail::check_masses("draw_categorical", "weights", weights);
  double rest = draw_uniform(rng) * static_cast<double>(total);
  index_t chosen = 0;
  for (index_t i = 0; i < weights.size() && rest >= 0; ++i) {
    if (weights(i) > 0) chosen = i;
    rest -= static_cast<double>(weights(i));
  }
  return chosen;
}

/// A uniform random permutation, in place. It takes linear time.
template <class Range>
void shuffle(random_engine& rng, Range& range) {
  const auto first = std::begin(range);
  for (auto i = static_cast<index_t>(std::size(range)); i > 1; --i) {
    std::iter_swap(first + (i - 1), first + draw_index(rng, i));
  }
}

namespace detail {

[[nodiscard]] inline std::vector<index_t> identity_order(index_t count) {
  std::vector<index_t> order(count);
  std::iota(order.begin(), order.end(), index_t{0});
  return order;
}

[[nodiscard]] inline std::vector<index_t> random_order(random_engine& rng, index_t count) {
  std::vector<index_t> order = identity_order(count);
  shuffle(rng, order);
  return order;
}

/// A uniform choice of `count` of the numbers below `total`, in increasing order.
[[nodiscard]] inline std::vector<index_t> random_subset(random_engine& rng, index_t total,
                                                        index_t count) {
  std::vector<index_t> chosen(count);
  for (index_t i = 0, found = 0; found < count; ++i) {
    chosen[found] = i;
    found += draw_index(rng, total - i) < count - found ? 1 : 0;
  }
  return chosen;
}

}  // namespace detail
}  // namespace monge
