// The spike-and-slab prior of section 3.2.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/prior/concepts.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

namespace monge {

/// The law Beta(a, b), which by default is uniform.
struct beta_shapes {
  double a = 1;
  double b = 1;
};

struct spike_slab_options {
  /// Fixes the paper's p_gamma, in (0, 1]. Otherwise it is Beta(inclusion_a, inclusion_b).
  std::optional<double> inclusion{};
  double inclusion_a = 1;
  double inclusion_b = 4;
  /// The slab of each coefficient, or one slab for them all. Default: uniform.
  std::vector<beta_shapes> slabs{};
  /// In place of those, an exponential slab: the limit of Beta(1, b) for large b, up to a scale
  /// that theta does not see. The active coefficients are then uniform on their simplex.
  bool exponential_slab = false;
};

/// gamma_k ~ Bernoulli(p_gamma) and u_k ~ gamma_k Beta(a_k, b_k), with theta = u / sum(u). The
/// paper lets every gamma_k be 0, which is no point of the simplex; here the joint law is
/// conditioned on that not happening, which leaves the Beta update of p_gamma as it is. A draw or
/// an update costs O(size). Refuses an `inclusion` outside (0, 1], `inclusion_a` or `inclusion_b`
/// outside 0.001 to 1e6, shapes that are not positive, and `slabs` together with
/// `exponential_slab`.
template <RealNumber Real = double>
class spike_slab_prior {
 public:
  using value_type = accumulator_t<Real>;

  struct state {
    vector<value_type> weights;  ///< u; gamma_k is 1 where u_k > 0.
    double inclusion;            ///< p_gamma.
  };

  [[gnu::noinline]] explicit spike_slab_prior(spike_slab_options options = {})
      : options_(std::move(options)), log_constants_(options_.slabs.size()) {
    if (options_.inclusion && !(*options_.inclusion > 0 && *options_.inclusion <= 1)) {
      detail::reject("spike_slab_prior", "inclusion is ", *options_.inclusion, ", outside (0, 1]");
    }
    detail::check_between("spike_slab_prior", "inclusion_a", options_.inclusion_a, 1e-3, 1e6);
    detail::check_between("spike_slab_prior", "inclusion_b", options_.inclusion_b, 1e-3, 1e6);
    if (options_.exponential_slab && !options_.slabs.empty()) {
      detail::reject("spike_slab_prior",
                     "exponential_slab takes the place of slabs; give only one");
    }
    uniform_ = !options_.exponential_slab;
    for (std::size_t k = 0; k < options_.slabs.size(); ++k) {
      const auto [a, b] = options_.slabs[k];
      detail::check_positive("spike_slab_prior", "a shape in slabs", a);
      detail::check_positive("spike_slab_prior", "a shape in slabs", b);
      log_constants_[k] = std::lgamma(a + b) - std::lgamma(a) - std::lgamma(b);
      uniform_ = uniform_ && a == 1 && b == 1;
    }
  }

  /// An exact draw with `size` coefficients.
  [[nodiscard]] state draw(index_t size, random_engine& rng) const {
    detail::check_positive("spike_slab_prior", "size", size);
    if (options_.slabs.size() > 1) {
      detail::check_size("spike_slab_prior", "slabs", options_.slabs.size(), size);
    }
    const auto any_active = [size](double p) { return -std::expm1(double(size) * std::log1p(-p)); };
    double p = options_.inclusion.value_or(0);
    while (p == 0) {
      p = draw_beta(rng, options_.inclusion_a, options_.inclusion_b);
      if (draw_uniform(rng) > any_active(p)) p = 0;
    }
    // Given that there is one, the first active coefficient is truncated geometric.
    const double waited = std::log1p(-draw_uniform(rng) * any_active(p)) / std::log1p(-p);
    const index_t first = std::min(size - 1, static_cast<index_t>(waited));
    state drawn{vector<value_type>::Zero(size), p};
    for (index_t k = first; k < size; ++k) {
      if (k == first || draw_uniform(rng) < p) drawn.weights[k] = draw_slab(k, rng);
    }
    return drawn;
  }

  /// The odds that weight k is not zero, given the hyperparameters of `s`.
  [[nodiscard]] double inclusion_odds(index_t /*k*/, const state& s) const {
    return s.inclusion < 1 ? s.inclusion / (1 - s.inclusion) : detail::infinity<double>();
  }

  /// Never 0, which would read as inactive, nor 1, where a density may be infinite.
  [[nodiscard]] double draw_slab(index_t k, random_engine& rng) const {
    if (uniform_) [[likely]]
      return draw_uniform(rng);
    random_engine own = rng;  // The calls below would keep the caller's engine out of registers.
    const double u = draw_other_slab(k, own);
    rng = own;
    return u;
  }

  [[nodiscard]] bool has_uniform_slab() const { return uniform_; }
  [[nodiscard]] bool has_exponential_slab() const { return options_.exponential_slab; }

  /// The log of the density at u of weight k, given that it is not zero.
  [[nodiscard]] double log_slab_density(index_t k, double u) const {
    if (has_exponential_slab() && u > 0) return -u;
    if (!(u > 0 && u < 1)) return -detail::infinity<double>();
    if (uniform_) return 0;
    const auto& [a, b] = options_.slabs[slab_of(k)];
    return log_constants_[slab_of(k)] + (a - 1) * std::log(u) + (b - 1) * std::log1p(-u);
  }

  /// p_gamma given the indicators, which is Beta (section 3.4 misprints it as Bernoulli).
  void update(state& s, random_engine& rng) const {
    if (options_.inclusion) return;
    const auto active = static_cast<double>((s.weights.array() > 0).count());
    s.inclusion = draw_beta(rng, options_.inclusion_a + active,
                            options_.inclusion_b + double(s.weights.size()) - active);
  }

  /// Another update of p_gamma given the indicators: a Metropolis move to its mirror image, on the
  /// logit scale, in the mode of its Beta law. The number of active coefficients follows p_gamma,
  /// so this keeps both moving the same way, where fresh draws let them diffuse.
  void reflect(state& s, random_engine& rng) const {
    if (options_.inclusion) return;
    const auto active = static_cast<double>((s.weights.array() > 0).count());
    const double a = options_.inclusion_a + active;
    const double b = options_.inclusion_b + double(s.weights.size()) - active;
    const double p = s.inclusion;
    const double mirrored = 1 / (1 + detail::square(b / a) * p / (1 - p));
    const double log_ratio = a * std::log(mirrored / p) + b * std::log((1 - mirrored) / (1 - p));
    if (log_ratio > -draw_exponential(rng)) s.inclusion = mirrored;
  }

 private:
  [[nodiscard, gnu::noinline]] double draw_other_slab(index_t k, random_engine& rng) const {
    if (has_exponential_slab()) return std::max(draw_exponential(rng), 1e-100);
    const beta_shapes& shapes = options_.slabs[slab_of(k)];
    return std::clamp(draw_beta(rng, shapes.a, shapes.b), 1e-100, 1 - 0x1p-50);
  }

  [[nodiscard]] std::size_t slab_of(index_t k) const {
    return options_.slabs.size() == 1 ? 0 : static_cast<std::size_t>(k);
  }

  spike_slab_options options_;
  std::vector<double> log_constants_;
  bool uniform_ = true;
};

/// Every coefficient is active, and theta is uniform on the simplex. Unlike the paper's prior, this
/// does not expect the coefficients to be of one size, which those of uneven splines are not.
template <RealNumber Real = double>
[[nodiscard]] spike_slab_prior<Real> flat_prior() {
  return spike_slab_prior<Real>({.inclusion = 1, .exponential_slab = true});
}

}  // namespace monge
