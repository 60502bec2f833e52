// The whole regression in one call, composed of the library's public parts.
#pragma once

#include <monge/basis/builtin.hpp>
#include <monge/basis/concepts.hpp>
#include <monge/basis/ispline.hpp>
#include <monge/basis/map_space.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/level_weights.hpp>
#include <monge/loss/wasserstein_loss.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/far_values.hpp>
#include <monge/measure/sample.hpp>
#include <monge/prior/spike_slab.hpp>
#include <monge/regression/fit_loss.hpp>
#include <monge/regression/knots.hpp>
#include <monge/regression/posterior.hpp>
#include <monge/regression/series.hpp>

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace monge {

/// The built-in families of rising functions, of which the map is a weighted sum.
enum class basis_kind {
  automatic,     ///< Cubic I-splines whose knots follow the pairs: see `adaptive_isplines`.
  bernstein,     ///< The paper's.
  ispline,       ///< Cubic, with knots at the covariates' quantiles.
  even_ispline,  ///< Cubic, with even knots.
};

/// The options of `fit` and `compare_maps`. The defaults give calibrated bands, and suit most data.
struct fit_options {
  index_t degree = 50;  ///< The paper's K: the number of rising basis functions.
  basis_kind basis = basis_kind::automatic;
  top_end top = top_end::free;  ///< `pinned` sends the top of one domain to the top of the other.
  std::optional<interval<double>> domain{};           ///< Default: the covariates' range.
  std::optional<interval<double>> response_domain{};  ///< Default: `domain`, else from theirs.
  std::vector<double> weights{};                      ///< One a pair.
  std::vector<index_t> groups{};  ///< One label a pair, shared by pairs that are dependent.
  level_weights levels{};         ///< How much each level counts in the loss. Default: all alike.
  /// Asks for the paper's prior, and fixes its p_gamma, the probability that a coefficient is not
  /// zero. For the default, see `make_prior`.
  std::optional<double> inclusion{};
  // The rest are those of `posterior_options`.
  std::optional<double> learning_rate{};
  sampler_kind sampler = sampler_kind::automatic;
  index_t chains = posterior_options{}.chains;
  index_t draws = posterior_options{}.draws;
  index_t max_steps = posterior_options{}.max_steps;
  std::uint64_t seed = 0;
  int threads = 0;
  progress_callback progress{};

  /// The options with which `fit` makes its loss.
  template <RealNumber Real = double>
  [[nodiscard]] loss_options<Real> for_loss() const {
    const auto cast = [](const std::optional<interval<double>>& range) {
      return range ? std::optional(range->template cast<Real>()) : std::nullopt;
    };
    // The paper's model maps onto the responses' very range.
    const bool is_papers = basis == basis_kind::bernstein || top == top_end::pinned;
    return {.top = top,
            .domain = cast(domain),
            .response_domain = cast(response_domain),
            .weights = weights,
            .groups = groups,
            .levels = levels,
            .response_margin = is_papers ? 0 : 0.5,
            .finite_samples = !learning_rate,
            .threads = threads,
            .progress = progress};
  }

  /// The options with which `fit` goes from that loss to the posterior.
  [[nodiscard]] posterior_options for_posterior() const {
    return {learning_rate, sampler, chains, draws, max_steps, seed, threads, progress};
  }
};

/// The basis that `fit` uses. By default it costs `adaptive_isplines` and refuses what that does.
/// It also refuses a `degree` outside 1 to `max_degree`.
template <MeasureRange Before, MeasureRange After, class Real = scalar_t<measure_t<Before>>>
[[nodiscard]] builtin_basis<Real> make_basis(const Before& before, const After& after,
                                             const fit_options& options = {}) {
  detail::check_between("fit", "degree", options.degree, 1, max_degree);
  if (options.basis == basis_kind::bernstein) return builtin_basis<Real>(options.degree);
  const loss_options<Real> settings = options.for_loss<Real>();
  auto splines = ispline_basis<Real>::even(options.degree);
  if (options.basis == basis_kind::automatic) {
    splines = adaptive_isplines<Before, After, Real>(options.degree, before, after, settings);
  } else if (options.basis == basis_kind::ispline) {
    const interval<Real> domain = detail::space_for(splines, before, after, settings).domain();
    splines =
        isplines_at_quantiles(options.degree, before, domain, options.weights, options.levels);
  }
  return builtin_basis<Real>(splines.degree(), splines.knots());
}

/// A basis on the domains that `fit` uses. It has the cost and errors of `domain_of` for each side
/// whose domain is not given, and refuses sides of unequal lengths.
template <MonotoneBasis Basis, MeasureRange Before, MeasureRange After>
[[nodiscard]] map_space<Basis> make_space(Basis basis, const Before& before, const After& after,
                                          const fit_options& options = {}) {
  return detail::space_for(std::move(basis), before, after, options.for_loss<scalar_t<Basis>>());
}

/// The loss that `fit` uses for one pair of series. It has the cost and errors of `split_series`
/// and `series_loss`, or with a `learning_rate` those of `wasserstein_loss`.
template <MonotoneBasis Basis, RealNumber Real>
[[nodiscard]] wasserstein_loss<Basis> make_loss(Basis basis, const long_series<Real>& before,
                                                const long_series<Real>& after,
                                                const fit_options& options = {}) {
  const auto settings = options.for_loss<scalar_t<Basis>>();
  if (options.learning_rate) return {std::move(basis), before.as_pair(), after.as_pair(), settings};
  return series_loss(std::move(basis), before, after, split_series(before, after, options.seed),
                     settings);
}

/// The loss that `fit` uses, with the cost and errors of `wasserstein_loss`. Without a
/// `learning_rate`, a single pair of samples is treated as a pair of series. Its draws have no
/// order, and so are taken to be independent.
template <MonotoneBasis Basis, MeasureRange Before, MeasureRange After>
[[nodiscard]] wasserstein_loss<Basis> make_loss(Basis basis, const Before& before,
                                                const After& after,
                                                const fit_options& options = {}) {
  if constexpr (detail::may_be_sample<measure_t<Before>> &&
                detail::may_be_sample<measure_t<After>>) {
    if (std::size(before) == 1 && std::size(after) == 1 && !options.learning_rate) {
      using series = long_series<scalar_t<measure_t<Before>>>;
      const auto x = as_sample(before[0]);
      const auto y = as_sample(after[0]);
      if (x && y && x->has_equal_weights() && y->has_equal_weights())
        return make_loss(std::move(basis), series(x->values()), series(y->values()), options);
    }
  }
  return {std::move(basis), before, after, options.for_loss<scalar_t<Basis>>()};
}

/// The prior that `fit` uses: the paper's, but `flat_prior` for knots that come from the data. The
/// paper's slab has one scale for all coefficients, and those of uneven splines differ by orders of
/// magnitude. Giving `inclusion` always asks for the paper's.
template <RealNumber Real = double>
[[nodiscard]] spike_slab_prior<Real> make_prior(const fit_options& options) {
  const bool uneven =
      options.basis == basis_kind::automatic || options.basis == basis_kind::ispline;
  return uneven && !options.inclusion ? flat_prior<Real>()
                                      : spike_slab_prior<Real>({.inclusion = options.inclusion});
}

namespace detail {

/// Refuses a far value that occurs at least `fewest` times, and at levels that count.
template <MeasureRange Laws>
void check_no_far_value(const Laws& laws, std::string_view side, index_t fewest,
                        std::string_view domain, const fit_options& options) {
  for (const auto& stray : far_values(laws)) {
    if (stray.count < fewest) continue;
    for (const index_t i : weighted_indices(side, std::size(laws), options.weights)) {
      if (!weighted_bounds(laws[i], options.levels).contains(stray.value)) continue;
      reject(
          "fit", side, "[", i, "] holds ", stray.value,
          ", which is so far from all other values that it would decide the fit: remove it if it "
          "is a slip or a code for a missing value, or else give a ",
          domain, " that holds it");
    }
  }
}

/// A domain that holds a far value says that it is real.
template <MeasureRange Before, MeasureRange After>
void check_no_far_values(const Before& before, const After& after, const fit_options& options) {
  // One far covariate gets functions of its own, but a repeated code displaces the ranks of the
  // rest.
  if (!options.domain) check_no_far_value(before, "before", 2, "domain", options);
  if (!options.domain && !options.response_domain)
    check_no_far_value(after, "after", 1, "response_domain", options);
}

/// `loss()` gives the loss of the pairs, which may take long enough to be cancelled.
template <class Real, class Before, class After, class MakeLoss, class Basis>
[[nodiscard]] posterior<Basis> fit_pairs(const MakeLoss& loss, const Basis& blank,
                                         const spike_slab_prior<Real>& prior, const Before& before,
                                         const After& after, const fit_options& options) {
  const map_space<Basis> space = make_space(blank, before, after, options);
  check_no_far_values(before, after, options);
  try {
    return fit(loss(), prior, options.for_posterior());
  } catch (const cancelled_error&) {
    return posterior<Basis>::cancelled(space);
  }
}

}  // namespace detail

/// As `fit(before, after)` below, but in any basis and with the paper's prior. It also refuses
/// options that set `degree` or `basis`, since those choose a built-in basis.
template <MonotoneBasis Basis, MeasureRange Before, MeasureRange After>
[[nodiscard]] posterior<Basis> fit(const Basis& basis, const Before& before, const After& after,
                                   const fit_options& options = {}) {
  if (options.degree != fit_options{}.degree || options.basis != fit_options{}.basis) {
    detail::reject("fit", "degree and basis choose a built-in basis, but a basis is given");
  }
  const spike_slab_prior<scalar_t<Basis>> prior({.inclusion = options.inclusion});
  return detail::fit_pairs([&] { return make_loss(basis, before, after, options); }, basis, prior,
                           before, after, options);
}

/// The posterior of the monotone map T for which after[i] is T # before[i], up to noise. Check
/// `converged()` on the result. It costs a few passes over the data, and then chains whose steps do
/// not see them. It refuses sides of unequal lengths, a `degree` outside 1 to `max_degree`, a law
/// that is unbounded or outside a given domain, and a value so far from the rest that it would
/// decide the fit. Without a `learning_rate` it also refuses fewer than `min_calibration_groups`
/// independent pairs. docs/regression.md has the method.
template <MeasureRange Before, MeasureRange After, class Real = scalar_t<measure_t<Before>>>
[[nodiscard]] posterior<builtin_basis<Real>> fit(const Before& before, const After& after,
                                                 const fit_options& options = {}) {
  return detail::fit_pairs(
      [&] { return make_loss(make_basis(before, after, options), before, after, options); },
      builtin_basis<Real>(1), make_prior<Real>(options), before, after, options);
}

/// The same for one pair of long series, of any two lengths. Their blocks, or else contiguous
/// stretches, stand in for pairs, so the bands allow for serial dependence.
template <RealNumber Real>
[[nodiscard]] posterior<builtin_basis<Real>> fit(const long_series<Real>& before,
                                                 const long_series<Real>& after,
                                                 const fit_options& options = {}) {
  const auto x = before.as_pair();
  const auto y = after.as_pair();
  return detail::fit_pairs(
      [&] { return make_loss(make_basis(x, y, options), before, after, options); },
      builtin_basis<Real>(1), make_prior<Real>(options), x, y, options);
}

/// The same for two ranges of numbers in the order of time.
template <ContiguousNumbers Before, ContiguousNumbers After>
requires(!(SampleRows<Before> && SampleRows<After>))
    [[nodiscard]] auto fit(const Before& before, const After& after,
                           const fit_options& options = {}) {
  const long_series x(before);
  return fit(x, decltype(x)(after), options);
}

/// The same for a matrix with a sample in each row, or a range of ranges of numbers. A single row
/// on each side, or an Eigen vector, is a series in the order of time.
template <SampleRows Before, SampleRows After>
[[nodiscard]] auto fit(const Before& before, const After& after, const fit_options& options = {}) {
  using Real = scalar_t<measure_t<decltype(samples_of(before))>>;
  const auto x = detail::single_series<Real>(before);
  const auto y = detail::single_series<Real>(after);
  return x && y ? fit(*x, *y, options) : fit(samples_of(before), samples_of(after), options);
}

}  // namespace monge
