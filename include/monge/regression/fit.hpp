// The whole regression in one call, composed of the library's public parts.
#pragma once

#include <monge/basis/builtin.hpp>
#include <monge/basis/concepts.hpp>
#include <monge/basis/ispline.hpp>
#include <monge/basis/map_space.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/domains.hpp>
#include <monge/loss/quadratic_loss.hpp>
#include <monge/loss/wasserstein_loss.hpp>
#include <monge/mcmc/mixed_kernel.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/prior/spike_slab.hpp>
#include <monge/regression/calibration.hpp>
#include <monge/regression/posterior.hpp>
#include <monge/regression/sample_posterior.hpp>

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace monge {

enum class basis_kind {
  /// Bernstein's, unless 90% of the covariates' mass lies in a tenth of their range, as with
  /// incomes. A polynomial would blur that bulk with the tail, so then `ispline`.
  automatic,
  bernstein,
  ispline,       ///< Cubic, with knots at the covariates' quantiles.
  even_ispline,  ///< Cubic, with even knots.
};

struct fit_options {
  index_t degree = 50;  ///< The paper's K: the number of rising basis functions.
  basis_kind basis = basis_kind::automatic;
  top_end top = top_end::free;
  std::optional<interval<double>> domain{};           ///< Default: the covariates' range.
  std::optional<interval<double>> response_domain{};  ///< Default: `domain`, else their range.
  std::vector<double> weights{};                      ///< One a pair.
  std::vector<index_t> groups{};      ///< One label a pair, shared by pairs that are dependent.
  std::optional<double> inclusion{};  ///< Fixes p_gamma. Default: see `fixed_inclusion`.
  /// Gives exactly the paper's posterior at this rate. Default: calibrated bands.
  std::optional<double> learning_rate{};
  sampler_kind sampler = sampler_kind::automatic;
  index_t chains = 4;
  index_t draws = run_options{}.draws;          ///< Per chain.
  index_t max_steps = run_options{}.max_steps;  ///< Per chain.
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 for one per processor.
  progress_callback progress{};
};

/// The basis that `fit` uses.
template <MeasureRange Before, class Real = scalar_t<measure_t<Before>>>
[[nodiscard]] builtin_basis<Real> make_basis(const Before& before, const fit_options& options) {
  if (options.basis == basis_kind::bernstein) return builtin_basis<Real>(options.degree);
  const interval<Real> range = domain_of(before, "before", options.weights);
  if (options.basis == basis_kind::automatic) {
    const auto pooled = detail::pooled_law(before, options.weights, range, 1024);
    const bool squeezed = quantile(pooled, 0.95) - quantile(pooled, 0.05) < 0.1;
    if (!squeezed) return builtin_basis<Real>(options.degree);
  }
  const interval<Real> domain = options.domain ? options.domain->template cast<Real>() : range;
  const auto splines = options.basis == basis_kind::even_ispline
                           ? ispline_basis<Real>::even(options.degree)
                           : isplines_at_quantiles(options.degree, before, domain, options.weights);
  return builtin_basis<Real>(splines.degree(), splines.knots());
}

/// The loss that `fit` uses.
template <MonotoneBasis Basis, MeasureRange Before, MeasureRange After>
[[nodiscard]] wasserstein_loss<Basis> make_loss(Basis basis, const Before& before,
                                                const After& after, const fit_options& options) {
  using Real = scalar_t<Basis>;
  loss_options<Real> settings{.top = options.top,
                              .weights = options.weights,
                              .groups = options.groups,
                              .half_samples = !options.learning_rate,
                              .threads = options.threads};
  if (options.domain) settings.domain = options.domain->template cast<Real>();
  if (options.response_domain)
    settings.response_domain = options.response_domain->template cast<Real>();
  return {std::move(basis), before, after, settings};
}

/// The p_gamma that `fit` fixes, if any. The slab has one scale for all coefficients. If most knot
/// spans are under a third of the mean span, as with incomes, their coefficients are so far below
/// that scale that the prior would zero some at random. So then all are active.
template <MonotoneBasis Basis>
[[nodiscard]] std::optional<double> fixed_inclusion(const Basis& basis,
                                                    const fit_options& options) {
  if (options.inclusion) return options.inclusion;
  if constexpr (PolynomialBasis<Basis>) {
    const std::vector<scalar_t<Basis>> knots = basis.knots();
    const index_t spans = std::ssize(knots) + 1;
    index_t narrow = 0;
    double start = 0;
    for (index_t j = 0; j < spans; ++j) {
      const double end = j + 1 < spans ? static_cast<double>(knots[j]) : 1;
      narrow += 3 * double(spans) * (end - std::exchange(start, end)) < 1 ? 1 : 0;
    }
    if (2 * narrow > spans) return 1;
  }
  return {};
}

/// Fits to a loss that is already reduced, such as a streamed one. The loss has settled the options
/// before `inclusion`, and the prior that one.
template <MonotoneBasis Basis, DensityPrior P>
[[nodiscard]] posterior<Basis> fit(const wasserstein_loss<Basis>& loss, const P& prior,
                                   const fit_options& options = {}) {
  const run_options run{.chains = options.chains,
                        .draws = options.draws,
                        .max_steps = options.max_steps,
                        .seed = options.seed,
                        .threads = options.threads,
                        .progress = options.progress};
  const auto gibbs_posterior = [&](const quadratic_loss<scalar_t<P>>& target, double rate) {
    const mixed_kernel kernel(target, prior, {.learning_rate = rate}, options.sampler);
    return sample_posterior(kernel, loss.space(), run);
  };
  if (options.learning_rate) {
    detail::check_non_negative("fit", "learning_rate", *options.learning_rate);
    return gibbs_posterior(loss.form(), *options.learning_rate);
  }
  const calibration tuned(loss, prior, run);
  if (tuned.cancelled()) return posterior<Basis>::cancelled(loss.space());
  return tuned.widen(gibbs_posterior(tuned.target(), tuned.learning_rate()));
}

/// Fits with any basis; `options.degree` and `options.basis` play no part.
template <MonotoneBasis Basis, MeasureRange Before, MeasureRange After>
[[nodiscard]] posterior<Basis> fit(Basis basis, const Before& before, const After& after,
                                   const fit_options& options = {}) {
  const spike_slab_prior<scalar_t<Basis>> prior({.inclusion = fixed_inclusion(basis, options)});
  return fit(make_loss(std::move(basis), before, after, options), prior, options);
}

/// The posterior of the monotone map T for which after[i] is T # before[i], up to noise. Check
/// `converged()` on the result.
template <MeasureRange Before, MeasureRange After>
[[nodiscard]] auto fit(const Before& before, const After& after, const fit_options& options = {}) {
  return fit(make_basis(before, options), before, after, options);
}

}  // namespace monge
