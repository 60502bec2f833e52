// What `fit` says when an argument fails its concept. Without these two overloads, a compiler would
// list every form of `fit`, and why each of them fails.
#pragma once

#include <monge/basis/concepts.hpp>
#include <monge/calibration/error_model.hpp>
#include <monge/mcmc/kernel.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/sample.hpp>
#include <monge/prior/concepts.hpp>
#include <monge/regression/fit.hpp>

#include <concepts>

namespace monge {
namespace detail {

template <class A, class B>
concept ArePairs = (MeasureRange<A> && MeasureRange<B>) || (SampleRows<A> && SampleRows<B>) ||
                   (ContiguousNumbers<A> && ContiguousNumbers<B>);

template <class A, class B>
concept AreLossAndPrior = GroupedLoss<A> && DensityPrior<B>;

template <class R>
concept Indexed = requires(const R& r) {
  r[0];
};

/// Point clouds have their own `fit`, in multivariate/fit.hpp.
template <class R>
concept HoldsClouds = requires(const R& r) {
  r[0].points();
  r[0].dimension();
};

}  // namespace detail

template <class A, class B>
requires(!detail::ArePairs<A, B> &&
         !(detail::HoldsClouds<A> && detail::HoldsClouds<B>)&&!detail::AreLossAndPrior<
             A, B>) void fit(const A& /*first*/, const B& /*second*/,
                             const fit_options& /*options*/ = {}) {
  if constexpr (detail::Indexed<A> && detail::Indexed<B>) {
    if constexpr (!Measure<measure_t<A>>) {
      static_assert(Measure<measure_t<A>>,
                    "fit: before must hold laws, or both sides rows of numbers");
    } else {
      static_assert(MeasureRange<A> && MeasureRange<B>,
                    "fit: before and after must be ranges of laws");
    }
  } else if constexpr (!GroupedLoss<A>) {
    static_assert(GroupedLoss<A>, "fit: loss must be a wasserstein_loss or a summed_loss");
  } else {
    static_assert(DensityPrior<B>, "fit: prior must be a DensityPrior");
  }
}

template <class A, class B, class C>
requires(!detail::HoldsClouds<B> &&
         !(MonotoneBasis<A> && MeasureRange<B> && MeasureRange<C>)&&!(
             detail::AreLossAndPrior<A, B> &&
             (std::same_as<C, posterior_options> || detail::KernelMaker<C, A, B>)) &&
         !(std::same_as<C, fit_options> &&
           !detail::AreLossAndPrior<A, B>)) void fit(const A& /*first*/, const B& /*second*/,
                                                     const C& /*third*/,
                                                     const fit_options& /*options*/ = {}) {
  if constexpr (!GroupedLoss<A> && !MonotoneBasis<A>) {
    static_assert(MonotoneBasis<A>, "fit: basis must be a MonotoneBasis");
  } else if constexpr (!GroupedLoss<A>) {
    static_assert(MeasureRange<B> && MeasureRange<C>,
                  "fit: before and after must be ranges of laws");
  } else if constexpr (!DensityPrior<B>) {
    static_assert(DensityPrior<B>, "fit: prior must be a DensityPrior");
  } else if constexpr (std::same_as<C, fit_options>) {
    static_assert(!std::same_as<C, fit_options>,
                  "fit: with a loss and a prior, pass options.for_posterior()");
  } else {
    static_assert(detail::KernelMaker<C, A, B>, "fit: make_kernel must return a Kernel");
  }
}

}  // namespace monge
