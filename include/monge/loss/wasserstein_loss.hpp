// The paper's loss, equation (12).
#pragma once

#include <monge/basis/concepts.hpp>
#include <monge/basis/map_space.hpp>
#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/batch.hpp>
#include <monge/loss/domains.hpp>
#include <monge/loss/level_weights.hpp>
#include <monge/loss/quadratic_loss.hpp>
#include <monge/loss/summary.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/sample.hpp>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

namespace monge {

/// The options of `wasserstein_loss` and `summed_loss`. `fit_options::for_loss` gives those that
/// `fit` uses.
template <RealNumber Real = double>
struct loss_options {
  top_end top = top_end::free;
  std::optional<interval<Real>> domain{};           ///< Default: the covariates' range.
  std::optional<interval<Real>> response_domain{};  ///< Default: `domain`, else their range.
  std::vector<double> weights{};                    ///< One a pair; 2 counts it twice.
  std::vector<index_t> groups{};  ///< Any labels, shared by pairs that are dependent.
  level_weights levels{};         ///< Ranges are taken over the levels that have weight.
  /// Widens a default `response_domain` by this share of its width at each end that is no real
  /// bound.
  double response_margin = 0;
  bool finite_samples = true;  ///< As in `summary_options`.
  int threads = 0;
  progress_callback progress{};  ///< If it cancels, the constructor throws `cancelled_error`.
};

namespace detail {

/// The basis on the domains that the options ask for.
template <MonotoneBasis Basis, MeasureRange Before, MeasureRange After,
          class Real = scalar_t<Basis>>
[[nodiscard]] map_space<Basis> space_for(Basis basis, const Before& before, const After& after,
                                         const loss_options<Real>& options) {
  check_size("wasserstein_loss", "after", std::size(after), std::size(before));
  check_non_negative("wasserstein_loss", "response_margin", options.response_margin);
  const interval<Real> domain =
      options.domain
          ? *options.domain
          : domain_of(before, "before", options.weights, options.levels).template cast<Real>();
  const auto given = options.response_domain ? options.response_domain : options.domain;
  const interval<Real> range =
      given ? *given
            : roomy_domain_of(after, options.response_margin, options.weights, options.levels)
                  .template cast<Real>();
  return map_space(std::move(basis), domain, range, options.top);
}

/// One group for each label or pair, but no more than a summary has by default.
template <class Real>
[[nodiscard]] std::pair<batch_options, index_t> one_batch(std::size_t pairs,
                                                          const loss_options<Real>& options) {
  batch_options batch{.weights = options.weights,
                      .groups = numbered_labels(options.groups),
                      .threads = options.threads,
                      .progress = options.progress};
  const index_t groups = batch.groups.empty()
                             ? static_cast<index_t>(pairs)
                             : 1 + *std::max_element(batch.groups.begin(), batch.groups.end());
  return {std::move(batch), std::clamp<index_t>(groups, 1, summary_options{}.groups)};
}

}  // namespace detail

/// n R_n(theta): half the sum over pairs of W_2^2(T_theta # mu_i, nu_i), with the response on the
/// unit interval. By equation (2), W_2^2 is the integral of (T(Q_mu) - Q_nu)^2 over the levels. As
/// T = G' theta, it is theta' A theta / 2 - b' theta + c / 2, with
///   A = sum of the integrals of G(Q_mu) G(Q_mu)',  b = of G(Q_mu) Q_nu,  c = of Q_nu^2.
/// `detail::loss_from_masses` forms those. For samples this is equation (13).
///
/// Making it costs one pass over the data, as `loss_summary` says, and a value O(size^2). It
/// refuses what that does, no pairs, weights that are all zero, and an unbounded law.
template <MonotoneBasis Basis>
class wasserstein_loss {
 public:
  using value_type = accumulator_t<scalar_t<Basis>>;

  /// The loss of the pairs that have been added to `summary`.
  explicit wasserstein_loss(loss_summary<Basis> summary)
      : summary_(std::move(summary)), form_(summary_.loss()) {}

  /// The loss of the pairs (before[i], after[i]), for maps in `basis`.
  template <MeasureRange Before, MeasureRange After>
  wasserstein_loss(Basis basis, const Before& before, const After& after,
                   const loss_options<scalar_t<Basis>>& options = {})
      : wasserstein_loss(summarize(std::move(basis), before, after, options)) {}

  [[nodiscard]] const loss_summary<Basis>& summary() const { return summary_; }
  [[nodiscard]] const map_space<Basis>& space() const { return summary_.space(); }

  /// (A, b, c) alone, without the summary that they came from.
  [[nodiscard]] const quadratic_loss<value_type>& form() const { return form_; }

  [[nodiscard]] index_t size() const { return form_.size(); }
  [[nodiscard]] const matrix<value_type>& gram() const { return form_.gram(); }
  [[nodiscard]] const vector<value_type>& linear() const { return form_.linear(); }
  [[nodiscard]] const value_type& constant() const { return form_.constant(); }
  [[nodiscard]] value_type operator()(const vector<value_type>& theta) const {
    return form_(theta);
  }

  /// For the library's own use: what calibration works on.
  [[nodiscard]] const detail::group_sums<value_type>& by_group() const {
    return summary_.by_group();
  }

 private:
  template <class Before, class After>
  static loss_summary<Basis> summarize(Basis basis, const Before& before, const After& after,
                                       const loss_options<scalar_t<Basis>>& options) {
    const auto [batch, groups] = detail::one_batch(std::size(before), options);
    const bool sampled =
        detail::may_be_sample<measure_t<Before>> || detail::may_be_sample<measure_t<After>>;
    loss_summary summary(detail::space_for(std::move(basis), before, after, options),
                         {groups, options.levels, options.finite_samples && sampled});
    summary.add(before, after, batch);
    if (summary.group_weights().sum() == 0) {
      detail::reject("wasserstein_loss",
                     summary.pairs() == 0 ? "before is empty" : "weights are all zero");
    }
    return summary;
  }

  loss_summary<Basis> summary_;
  quadratic_loss<value_type> form_;
};

}  // namespace monge
