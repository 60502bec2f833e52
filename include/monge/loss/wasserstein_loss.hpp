// The paper's loss, equation (12).
#pragma once

#include <monge/basis/concepts.hpp>
#include <monge/basis/map_space.hpp>
#include <monge/core/dense.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/domains.hpp>
#include <monge/loss/quadratic_loss.hpp>
#include <monge/loss/summary.hpp>
#include <monge/measure/concepts.hpp>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

namespace monge {

template <RealNumber Real = double>
struct loss_options {
  top_end top = top_end::free;
  std::optional<interval<Real>> domain{};           ///< Default: the covariates' range.
  std::optional<interval<Real>> response_domain{};  ///< Default: `domain`, else their range.
  std::vector<double> weights{};                    ///< One a pair; 2 counts it twice.
  std::vector<index_t> groups{};  ///< Any labels, shared by pairs that are dependent.
  bool half_samples = true;       ///< As in `summary_options`. Only calibration uses them.
  int threads = 0;
};

namespace detail {

/// Replaces labels by 0, 1, ... in the order of their first appearance, and returns their number.
inline index_t number_labels(std::vector<index_t>& labels) {
  const std::vector<index_t> order = sorted_order(as_span(labels));
  std::vector<index_t> first(labels.size());  // Where each label first appears.
  for (std::size_t r = 0; r < order.size(); ++r) {
    const bool repeats = r > 0 && labels[order[r]] == labels[order[r - 1]];
    first[order[r]] = repeats ? first[order[r - 1]] : order[r];
  }
  index_t count = 0;
  for (index_t i = 0; i < std::ssize(labels); ++i)
    labels[i] = first[i] == i ? count++ : labels[first[i]];
  return count;
}

}  // namespace detail

/// n R_n(theta): half the sum over pairs of W_2^2(T_theta # mu_i, nu_i), with the response on the
/// unit interval. Since W_2^2 is the integral of (T(Q_mu) - Q_nu)^2 it is quadratic in theta, with
///   A = sum of the integrals of G(Q_mu) G(Q_mu)',  b = of G(Q_mu) Q_nu,  c = of Q_nu^2.
template <MonotoneBasis Basis>
class wasserstein_loss {
 public:
  using value_type = accumulator_t<scalar_t<Basis>>;

  explicit wasserstein_loss(loss_summary<Basis> summary)
      : summary_(std::move(summary)), form_(summary_.loss()) {}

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

 private:
  template <class Before, class After, class Real = scalar_t<Basis>>
  static loss_summary<Basis> summarize(Basis basis, const Before& before, const After& after,
                                       const loss_options<Real>& options) {
    detail::check_size("wasserstein_loss", "after", std::size(after), std::size(before));
    const auto given = options.response_domain ? options.response_domain : options.domain;
    const auto domain = options.domain
                            ? *options.domain
                            : domain_of(before, "before", options.weights).template cast<Real>();
    const auto range =
        given ? *given : domain_of(after, "after", options.weights).template cast<Real>();

    batch_options batch{
        .weights = options.weights, .groups = options.groups, .threads = options.threads};
    const index_t groups = batch.groups.empty() ? static_cast<index_t>(std::size(before))
                                                : detail::number_labels(batch.groups);

    loss_summary summary(
        map_space(std::move(basis), domain, range, options.top),
        {.groups = std::clamp<index_t>(groups, 1, summary_options{}.groups),
         .half_samples = options.half_samples && detail::is_empirical<measure_t<Before>>});
    summary.add(before, after, batch);
    if (detail::sum(summary.group_weights()) == 0) {
      detail::reject("wasserstein_loss",
                     summary.pairs() == 0 ? "before is empty" : "weights are all zero");
    }
    return summary;
  }

  loss_summary<Basis> summary_;
  quadratic_loss<value_type> form_;
};

}  // namespace monge
