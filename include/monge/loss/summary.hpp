// Pairs of laws reduced to sums whose size does not depend on the amount of data.
#pragma once

#include <monge/basis/concepts.hpp>
#include <monge/basis/map_space.hpp>
#include <monge/core/check.hpp>
#include <monge/core/dense.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/half_samples.hpp>
#include <monge/loss/moment_accumulator.hpp>
#include <monge/loss/polynomial_mesh.hpp>
#include <monge/loss/quadratic_loss.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/distance.hpp>
#include <monge/measure/empirical.hpp>

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace monge {

struct summary_options {
  /// Sums are kept apart for this many groups of pairs, which calibration treats as independent.
  /// Pair i, or the pair with label i, goes to group i modulo `groups`.
  index_t groups = 256;
  /// Also reduce random halves of samples, from which calibration measures the bias that
  /// comes of seeing only m draws of each law.
  bool half_samples = true;
};

/// What goes with a batch of pairs.
struct batch_options {
  std::vector<double> weights{};  ///< One a pair; a weight of 2 counts it twice. Default: all 1.
  std::vector<index_t> groups{};  ///< One label >= 0 a pair, shared by pairs that are dependent.
  std::optional<index_t> first_pair{};  ///< Its index in the whole data. Default: pairs so far.
  int threads = 0;                      ///< 0 for one per processor.
};

/// The sums that determine n R_n(theta) of equation (12) for every theta. They add, so data can be
/// streamed in batches, and summaries merged across machines or reweighted by group.
template <MonotoneBasis Basis>
class loss_summary {
 public:
  using value_type = accumulator_t<scalar_t<Basis>>;

  explicit loss_summary(map_space<Basis> space, const summary_options& options = {})
      : space_(std::move(space)), mesh_(space_), options_(options) {
    detail::check_positive("loss_summary", "groups", options.groups);
    sums_ = detail::zeros<value_type>(
        options.half_samples ? pooled_row() + 2 * pooled_bins : half_row(), options.groups);
  }

  /// Reduces a batch of pairs, on threads. If any pair is refused, the summary is unchanged.
  template <MeasureRange Before, MeasureRange After>
  void add(const Before& before, const After& after, const batch_options& batch = {}) {
    const auto count = static_cast<index_t>(std::size(before));
    detail::check_size("loss_summary", "after", std::size(after), count);
    const index_t first = batch.first_pair.value_or(pairs());
    const std::vector<index_t> next = deal(count, first, batch);
    matrix<value_type> sums = sums_;
    parallel_for(groups(), batch.threads, [&](index_t group, int /*worker*/) {
      if (next[count + group] == count) return;
      value_type* const column = detail::column(sums, group).data();
      auto whole = accumulator({column + covariate_row, column + cross_row(), column + square_row});
      auto halves = accumulator({nullptr, column + half_row(), column + half_square_row});
      for (index_t i = next[count + group]; i < count; i = next[i]) {
        const value_type weight(batch.weights.empty() ? 1 : batch.weights[i]);
        column[count_row] += 1;
        if (weight == 0) continue;
        check_inside("before", first + i, before[i], "domain", space_.domain());
        check_inside("after", first + i, after[i], "response_domain", space_.response_domain());
        column[weight_row] += weight;
        whole.add(before[i], after[i], weight);
        if (options_.half_samples)
          add_halves(column, halves, first + i, before[i], after[i], weight);
      }
      whole.finish();
      halves.finish();
    });
    sums_ = std::move(sums);
  }

  /// Merges a summary that was made with the same space and options.
  loss_summary& operator+=(const loss_summary& other) {
    if (sums_.rows() != other.sums_.rows() || groups() != other.groups() ||
        space_.domain() != other.space_.domain() || space_.size() != other.space_.size() ||
        space_.response_domain() != other.space_.response_domain() ||
        mesh_.design() != other.mesh_.design()) {
      detail::reject("loss_summary", "other has a different basis, domain or options");
    }
    sums_ += other.sums_;
    return *this;
  }

  /// All the sums as one array. Adding such arrays, as MPI_SUM does, merges summaries.
  [[nodiscard]] std::span<value_type> sums() { return detail::as_span(sums_); }

  [[nodiscard]] const map_space<Basis>& space() const { return space_; }
  [[nodiscard]] index_t pairs() const { return static_cast<index_t>(total(count_row)); }
  [[nodiscard]] index_t groups() const { return sums_.cols(); }

  /// The total weight of each group's pairs; 0 for a group that has none.
  [[nodiscard]] vector<value_type> group_weights() const {
    return detail::row_of(sums_, weight_row);
  }

  /// The loss with group g counted `multiples[g]` times: 0 leaves a group out, and a bootstrap
  /// draws them all. It costs O(size^3), whatever the amount of data.
  [[nodiscard]] quadratic_loss<value_type> loss(const vector<value_type>& multiples) const {
    detail::check_size("loss_summary", "multiples", multiples.size(), groups());
    const matrix<value_type> sums = detail::as_column(detail::times(sums_, multiples));
    const vector<value_type> covariate = detail::row_sums(covariate_masses(sums));
    const vector<value_type> response = detail::row_sums(cross_masses(sums, cross_row()));
    // With G the basis at the nodes, A = G' diag(covariate) G and b = G' response.
    const matrix<value_type> functions = detail::transposed(design());
    matrix<value_type> gram = detail::product(functions, detail::scaled_rows(covariate, design()));
    for (index_t k = 0; k < gram.cols(); ++k) {
      for (index_t j = 0; j < k; ++j) gram(k, j) = gram(j, k);  // Despite rounding.
    }
    return {std::move(gram), detail::times(functions, response), sums(square_row, 0)};
  }

  [[nodiscard]] quadratic_loss<value_type> loss() const {
    return loss(detail::filled<value_type>(groups(), 1));
  }

  /// The data of each group (the columns) as masses on fixed nodes (the rows), which integrate the
  /// basis exactly as the data do. Calibration works on these.
  struct group_masses {
    matrix<value_type> covariate;  ///< A_g = G' diag(column g) G, for G = `mesh().design()`.
    matrix<value_type> response;   ///< b_g = G' column g.
  };

  [[nodiscard]] const detail::polynomial_mesh<value_type>& mesh() const { return mesh_; }
  [[nodiscard]] group_masses masses() const {
    return {covariate_masses(sums_), cross_masses(sums_, cross_row())};
  }

  /// What the half-samples gave.
  struct half_sample_sums {
    /// In place of `group_masses::response`. The halves hold the same covariates, so A is the same.
    matrix<value_type> response;
    value_type constant;  ///< In place of c.
    /// The part of their squared distances that sampling alone would give, judged by the distance
    /// between the two halves of each response.
    value_type sampling_noise;
    matrix<value_type> pooled_covariates;  ///< A histogram over the domain for each group.
    matrix<value_type> pooled_responses;
  };

  /// Empty unless some covariate was a sample.
  [[nodiscard]] std::optional<half_sample_sums> half_samples() const {
    if (total(halved_row) == 0) return {};
    return half_sample_sums{cross_masses(sums_, half_row()), total(half_square_row),
                            total(noise_row), detail::rows_of(sums_, pooled_row(), pooled_bins),
                            detail::rows_of(sums_, pooled_row() + pooled_bins, pooled_bins)};
  }

 private:
  // The rows of `sums_`, which has a column for each group.
  static constexpr index_t count_row = 0;
  static constexpr index_t weight_row = 1;
  static constexpr index_t square_row = 2;
  static constexpr index_t halved_row = 3;
  static constexpr index_t half_square_row = 4;
  static constexpr index_t noise_row = 5;
  static constexpr index_t covariate_row = 6;
  static constexpr index_t pooled_bins = 512;
  [[nodiscard]] index_t cross_row() const { return covariate_row + design().rows(); }
  [[nodiscard]] index_t cross_rows() const { return mesh_.cells() * (mesh_.degree() + 1); }
  [[nodiscard]] index_t half_row() const { return cross_row() + cross_rows(); }
  [[nodiscard]] index_t pooled_row() const { return half_row() + cross_rows(); }

  [[nodiscard]] const matrix<value_type>& design() const { return mesh_.design(); }
  [[nodiscard]] value_type total(index_t row) const {
    return detail::sum(detail::row_of(sums_, row));
  }

  [[nodiscard]] matrix<value_type> covariate_masses(const matrix<value_type>& sums) const {
    return mesh_.node_masses(detail::rows_of(sums, covariate_row, design().rows()));
  }

  [[nodiscard]] matrix<value_type> cross_masses(const matrix<value_type>& sums, index_t row) const {
    return mesh_.node_masses(detail::rows_of(sums, row, cross_rows()));
  }

  [[nodiscard]] detail::moment_accumulator<value_type> accumulator(
      detail::moment_sums<value_type> sums) const {
    return {mesh_, space_.domain().template cast<value_type>(),
            space_.response_domain().template cast<value_type>(), sums};
  }

  /// The pairs of a batch that go to each group, as linked lists. Element `count + g` is the first
  /// pair of group g, element i is the pair that follows i, and `count` ends a list.
  [[nodiscard]] std::vector<index_t> deal(index_t count, index_t first,
                                          const batch_options& batch) const {
    if (!batch.weights.empty()) {
      detail::check_size("loss_summary", "weights", batch.weights.size(), count);
    }
    if (!batch.groups.empty())
      detail::check_size("loss_summary", "groups", batch.groups.size(), count);
    const auto label = [&](index_t i) {
      return batch.groups.empty() ? first + i : batch.groups[i];
    };
    for (index_t i = 0; i < count; ++i) {
      if (!batch.weights.empty() &&
          !(batch.weights[i] >= 0 && detail::is_finite(batch.weights[i]))) {
        detail::reject("loss_summary", "weights[", i, "] is ", batch.weights[i],
                       ", but must be finite and not negative");
      }
      detail::check_non_negative(
          "loss_summary", batch.groups.empty() ? "first_pair" : "a label in groups", label(i));
    }
    std::vector<index_t> next(count + groups(), count);
    for (index_t i = count; i-- > 0;) next[i] = std::exchange(next[count + label(i) % groups()], i);
    return next;
  }

  template <class M>
  static void check_inside(std::string_view side, index_t pair, const M& m, std::string_view name,
                           const interval<scalar_t<Basis>>& domain) {
    const auto range = bounds(m).template cast<scalar_t<Basis>>();
    if (!domain.contains(range.lower) || !domain.contains(range.upper)) {
      detail::reject("loss_summary", side, "[", pair, "] runs from ", range.lower, " to ",
                     range.upper, ", outside ", name, " [", domain.lower, ", ", domain.upper, "]");
    }
  }

  /// Adds a pair's halves, or the pair itself if it has none.
  template <class X, class Y>
  void add_halves(value_type* column, detail::moment_accumulator<value_type>& halves, index_t pair,
                  const X& covariate, const Y& response, const value_type& weight) const {
    [[maybe_unused]] const auto range = space_.response_domain().template cast<value_type>();
    if constexpr (detail::is_empirical<X> && detail::is_empirical<Y>) {
      const std::span pooled(column + pooled_row(), 2 * pooled_bins);
      detail::add_to_histogram(pooled.first(pooled_bins),
                               space_.domain().template cast<value_type>(), covariate, weight);
      detail::add_to_histogram(pooled.last(pooled_bins), range, response, weight);
    }
    if constexpr (detail::is_empirical<X>) {
      if (detail::is_sample(covariate)) {
        random_engine rng(0, static_cast<std::uint64_t>(pair));
        const auto x = detail::random_halves(rng, covariate);
        const auto add_pair = [&](const Y& first, const Y& second) {
          halves.add(x.halves[0], first, weight * value_type(x.first_share));
          halves.add(x.halves[1], second, weight * value_type(1 - x.first_share));
        };
        if constexpr (detail::is_empirical<Y>) {
          const auto y = detail::random_halves(rng, response).halves;
          add_pair(y[0], y[1]);
          const value_type apart = value_type(wasserstein_distance(y[0], y[1])) / range.width();
          const value_type sizes = value_type(response.size()) / value_type(covariate.size());
          column[noise_row] += weight * apart * apart * (1 + sizes) / 2;
        } else {
          add_pair(response, response);
        }
        column[halved_row] += weight;
        return;
      }
    }
    halves.add(covariate, response, weight);
  }

  map_space<Basis> space_;
  detail::polynomial_mesh<value_type> mesh_;
  summary_options options_;
  matrix<value_type> sums_;
};

}  // namespace monge
