// Pairs of laws reduced to sums whose size does not depend on the amount of data.
#pragma once

#include <monge/basis/concepts.hpp>
#include <monge/basis/map_space.hpp>
#include <monge/core/check.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/batch.hpp>
#include <monge/loss/domains.hpp>
#include <monge/loss/group_sums.hpp>
#include <monge/loss/level_weights.hpp>
#include <monge/loss/pair_nodes.hpp>
#include <monge/loss/quadratic_loss.hpp>
#include <monge/loss/sampling_blur.hpp>
#include <monge/measure/concepts.hpp>

#include <span>
#include <utility>
#include <vector>

namespace monge {

/// The options of a `loss_summary`. Only summaries with equal options can be merged.
struct summary_options {
  /// Sums are kept apart for this many groups of pairs, which calibration treats as independent.
  /// Pair i, or the pair with label i, goes to group i modulo `groups`.
  index_t groups = 256;
  level_weights levels{};
  /// Also keep the sums from which calibration removes the bias of finite samples.
  bool finite_samples = true;

  friend bool operator==(const summary_options&, const summary_options&) = default;
};

/// The sums that determine n R_n(theta) of equation (12) for every theta. They add, so data can be
/// streamed in batches, and summaries merged across machines or reweighted by group. A value or bin
/// costs O(degree), and the memory does not grow with the pairs. Refuses a law outside the domains,
/// a negative weight or label, and a merge with a summary that was made otherwise.
template <MonotoneBasis Basis>
class loss_summary {
 public:
  using value_type = accumulator_t<scalar_t<Basis>>;

  explicit loss_summary(map_space<Basis> space, const summary_options& options = {})
      : space_(std::move(space)),
        options_(checked(options)),
        sums_(detail::polynomial_mesh<value_type>(space_), options.groups, options.finite_samples) {
  }

  /// Reduces a batch of pairs, on threads. If a pair is refused, or if `progress` cancels the call,
  /// which throws `cancelled_error`, the summary is unchanged.
  template <MeasureRange Before, MeasureRange After>
  void add(const Before& before, const After& after, const batch_options& batch = {}) {
    const auto count = static_cast<index_t>(std::size(before));
    detail::check_size("loss_summary", "after", std::size(after), count);
    const index_t first = batch.first_pair.value_or(pairs());
    const auto members = detail::deal("loss_summary", batch, count, first, groups());
    detail::progress_meter meter(batch.progress, "summarizing", count);

    sums_type sums = sums_;
    parallel_for(groups(), batch.threads, [&](index_t g, int /*worker*/) {
      detail::pair_quadrature<value_type> nodes_of(
          sums.mesh(), options_.levels, space_.domain().template cast<value_type>(),
          space_.response_domain().template cast<value_type>());
      // Only the blur of finite samples needs all of a pair's nodes at once.
      if (!options_.finite_samples) nodes_of.spill_to([&](auto nodes) { sums.add(g, nodes); });
      detail::level_diffusion<value_type> diffusion;
      for (const index_t i : members[g]) {
        meter.advance_or_throw();
        sums.all()(sums_type::pairs, g) += 1;
        const value_type weight(batch.weights.empty() ? 1 : batch.weights[i]);
        if (weight == 0) continue;
        detail::check_inside(space_, options_.levels, first + i, before[i], after[i]);
        sums.all()(sums_type::weight, g) += weight;
        detail::visit_as_samples(before[i], after[i], [&](const auto& x, const auto& y) {
          auto& nodes = nodes_of(x, y, weight);
          if (options_.finite_samples) {
            const detail::draw_counts draws(x, y);
            if (draws.has_single()) sums.all()(sums_type::single_draws, g) += weight;
            if (draws.are_samples()) sums.pool(g, nodes);
            diffusion.blur(nodes, draws);
          }
          sums.add(g, nodes);
        });
      }
    });
    sums_ = std::move(sums);
    placed_ = placed_ || batch.first_pair || !batch.groups.empty();
  }

  /// Merges a summary that was made with the same space and options. Unless its pairs were given
  /// labels or a `first_pair`, they count as the next pairs after those of this summary.
  loss_summary& operator+=(const loss_summary& other) {
    if (options_ != other.options_ || space_.domain() != other.space_.domain() ||
        space_.response_domain() != other.space_.response_domain() ||
        space_.size() != other.space_.size() || sums_.all().rows() != other.sums_.all().rows() ||
        mesh().design() != other.mesh().design()) {
      detail::reject("loss_summary", "other has a different basis, domain or options");
    }
    const index_t offset = other.placed_ ? 0 : pairs();
    matrix<value_type> merged = sums_.all();
    for (index_t g = 0; g < groups(); ++g)
      merged.col((offset + g) % groups()) += other.sums_.all().col(g);
    sums_.all() = std::move(merged);
    placed_ = placed_ || other.placed_;
    return *this;
  }

  /// All the sums as one array. Adding such arrays, as MPI_SUM does, merges summaries whose batches
  /// were given their `first_pair` or labels.
  [[nodiscard]] std::span<value_type> sums() { return detail::as_span(sums_.all()); }

  [[nodiscard]] const map_space<Basis>& space() const { return space_; }
  [[nodiscard]] index_t groups() const { return sums_.all().cols(); }
  /// How many pairs have been added, those of weight zero included.
  [[nodiscard]] index_t pairs() const {
    return static_cast<index_t>(sums_.all().row(sums_type::pairs).sum());
  }

  /// The total weight of each group's pairs; 0 for a group that has none.
  [[nodiscard]] vector<value_type> group_weights() const {
    return sums_.all().row(sums_type::weight);
  }

  /// The loss with group g counted `multiples[g]` times: 0 leaves a group out, and a bootstrap
  /// draws them all. It costs O(size^3), whatever the amount of data.
  [[nodiscard]] quadratic_loss<value_type> loss(const vector<value_type>& multiples) const {
    detail::check_size("loss_summary", "multiples", multiples.size(), groups());
    return sums_.loss(multiples);
  }

  /// The loss of all the pairs.
  [[nodiscard]] quadratic_loss<value_type> loss() const {
    return loss(vector<value_type>::Ones(groups()));
  }

  /// For the library's own use: what calibration works on.
  [[nodiscard]] const detail::group_sums<value_type>& by_group() const { return sums_; }

 private:
  using sums_type = detail::group_sums<value_type>;

  static const summary_options& checked(const summary_options& options) {
    detail::check_between("loss_summary", "groups", options.groups, 1, 1'000'000);
    return options;
  }

  [[nodiscard]] const detail::polynomial_mesh<value_type>& mesh() const { return sums_.mesh(); }

  map_space<Basis> space_;
  summary_options options_;
  sums_type sums_;
  bool placed_ = false;  ///< Whether the user has said which groups the pairs belong to.
};

}  // namespace monge
