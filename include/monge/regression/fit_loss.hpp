// The one way from a loss to a posterior: the errors, the rate, the chains, the calibration.
#pragma once

#include <monge/calibration/error_model.hpp>
#include <monge/calibration/learning_rate.hpp>
#include <monge/core/check.hpp>
#include <monge/core/loss_concepts.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/types.hpp>
#include <monge/mcmc/kernel.hpp>
#include <monge/mcmc/mixed_kernel.hpp>
#include <monge/mcmc/stand_in_kernel.hpp>
#include <monge/prior/concepts.hpp>
#include <monge/regression/calibrate.hpp>
#include <monge/regression/posterior.hpp>
#include <monge/regression/sample_posterior.hpp>

#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

namespace monge {

/// The options of a fit that remain once the loss and the prior are given.
struct posterior_options {
  /// Gives exactly the paper's posterior at this rate. Default: calibrated bands.
  std::optional<double> learning_rate{};
  sampler_kind sampler = sampler_kind::automatic;
  index_t chains = run_options{}.chains;
  index_t draws = run_options{}.draws;          ///< Per chain.
  index_t max_steps = run_options{}.max_steps;  ///< Per chain.
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 for one per processor.
  progress_callback progress{};
};

namespace detail {

/// loss(theta) - tilt' theta, for a loss that is not quadratic.
template <GroupedLoss L>
struct tilted_loss {
  using value_type = scalar_t<L>;
  L loss;
  vector<value_type> tilt;
  quadratic_loss<value_type> stand_in;

  [[nodiscard]] index_t size() const { return loss.size(); }
  [[nodiscard]] value_type operator()(const vector<value_type>& theta) const {
    return loss(theta) - tilt.dot(theta);
  }
};

/// What the chains sample: the loss, less the bias of finite samples if that is given.
template <GroupedLoss L, class Real = scalar_t<L>>
[[nodiscard]] auto target_of(const L& loss, const std::type_identity_t<error_model<Real>>* errors) {
  const quadratic_loss<Real>& form = errors != nullptr ? errors->target() : loss.form();
  if constexpr (QuadraticLoss<L>) {
    return form;
  } else {
    return tilted_loss<L>{
        loss, errors != nullptr ? errors->tilt() : vector<Real>::Zero(loss.size()).eval(), form};
  }
}

template <class Make, class L, class P>
concept KernelMaker = requires(const Make& make_kernel, const L& loss, const P& prior) {
  { make_kernel(target_of(loss, nullptr), prior, kernel_options{}) } -> Kernel;
};

}  // namespace detail

/// Fits with a kernel of your own. `make_kernel(target, prior, kernel_options)` returns a `Kernel`
/// for exp(-learning_rate target(theta)) times the prior. The target is a `Loss`, and a
/// `QuadraticLoss` if `loss` is one. The cost and errors are those of `fit(loss, prior)` below, and
/// `sampler` may not be set.
template <GroupedLoss L, DensityPrior P, detail::KernelMaker<L, P> Make>
[[nodiscard]] auto fit(const L& loss, const P& prior, const Make& make_kernel,
                       const posterior_options& options = {}) {
  if (options.sampler != sampler_kind::automatic) {
    detail::reject("fit", "sampler chooses between the built-in kernels, but make_kernel is given");
  }
  const auto sample_at = [&](const auto& target, double rate) {
    return sample_posterior(make_kernel(target, prior, kernel_options{.learning_rate = rate}),
                            loss.space(),
                            {.chains = options.chains,
                             .draws = options.draws,
                             .max_steps = options.max_steps,
                             .seed = options.seed,
                             .threads = options.threads,
                             .progress = options.progress});
  };
  using result = decltype(sample_at(detail::target_of(loss, nullptr), 0));
  if (options.learning_rate) {
    detail::check_non_negative("fit", "learning_rate", *options.learning_rate);
    return sample_at(detail::target_of(loss, nullptr), *options.learning_rate);
  }
  try {
    const error_model errors(loss);
    const double rate =
        choose_learning_rate(errors, prior, {options.seed, options.threads, options.progress});
    const result paper = sample_at(detail::target_of(loss, &errors), rate);
    return calibrate(paper, rate, errors, {options.seed, options.progress});
  } catch (const cancelled_error&) {
    return result::cancelled(loss.space());
  }
}

/// Fits to a loss that is already made, such as a streamed one or a `summed_loss`. It costs
/// `sample_posterior` and, without a `learning_rate`, also `error_model`, `choose_learning_rate`
/// and `calibrate`, and refuses what they do.
template <GroupedLoss L, DensityPrior P>
[[nodiscard]] auto fit(const L& loss, const P& prior, posterior_options options = {}) {
  const sampler_kind sampler = std::exchange(options.sampler, sampler_kind::automatic);
  const auto built_in = [sampler](const auto& target, const P& same_prior,
                                  const kernel_options& settings) {
    if constexpr (QuadraticLoss<L>) {
      return mixed_kernel(target, same_prior, settings, sampler);
    } else {
      return stand_in_kernel(target, target.stand_in, same_prior, settings, sampler);
    }
  };
  return fit(loss, prior, built_in, options);
}

}  // namespace monge
