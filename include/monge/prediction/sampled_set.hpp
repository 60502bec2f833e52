// Training in bounded memory. A model's coefficients come from sums over all the units, which are
// read in batches. What needs a curve for each unit at once, which is the choice of coordinates and
// the held-out errors that set penalties, weights and bands, uses a sample of the units. Up to
// `most_held_units` units, the sample is all of them.
#pragma once

#include <monge/core/parallel.hpp>
#include <monge/core/random.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/chosen.hpp>
#include <monge/prediction/grid.hpp>
#include <monge/prediction/training_set.hpp>

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

namespace monge::detail {

/// The sum of `term(chunk)` over consecutive chunks of `items`, of which there must be some. The
/// terms are worked out on threads, a few at a time, and added in their order.
template <class Real>
[[nodiscard]] matrix<Real> sum_by_chunks(
    const std::vector<index_t>& items, int threads,
    const std::function<matrix<Real>(const std::vector<index_t>&)>& term) {
  const index_t chunks = chunk_count(items);
  std::vector<matrix<Real>> terms(static_cast<std::size_t>(worker_count(chunks, threads)));
  matrix<Real> sum;
  for (index_t first = 0; first < chunks; first += std::ssize(terms)) {
    const index_t count = std::min<index_t>(std::ssize(terms), chunks - first);
    parallel_for(count, threads,
                 [&](index_t k, int /*worker*/) { terms[k] = term(chunk_of(items, first + k)); });
    for (index_t k = 0; k < count; ++k) {
      if (first + k == 0) sum.setZero(terms[0].rows(), terms[0].cols());
      sum += terms[k];
    }
  }
  return sum;
}

template <class Real>
class sampled_set {
 public:
  explicit sampled_set(training_set<Real> all, int threads = 1, index_t most = most_held_units)
      : all_(std::move(all)), threads_(threads) {
    if (all_.size() > most) {
      draw_sample(most);
    } else {
      rows_ = identity_order(all_.size());
    }
  }

  [[nodiscard]] const training_set<Real>& all() const { return all_; }
  [[nodiscard]] const training_set<Real>& sample() const { return sample_ ? *sample_ : all_; }
  [[nodiscard]] int threads() const { return threads_; }

  /// Where each unit of the sample stands in `all()`, in increasing order.
  [[nodiscard]] const std::vector<index_t>& rows() const { return rows_; }

  /// The rows in `all()` of the whole group that a unit of the sample belongs to.
  [[nodiscard]] const std::vector<index_t>& whole_group(index_t unit) const {
    return all_.groups()[all_.group_of(rows_[unit])];
  }

 private:
  /// One draw from each of `count` equal parts of the units' chances, laid end to end. Half of a
  /// chance follows the unit's weight, so that no heavy unit is missed, and half is equal for all.
  /// A draw counts for its unit's weight over its chance.
  void draw_sample(index_t count) {
    const vector<Real> chances = (all_.weights().array() + 1 / Real(all_.size())) / 2;
    random_engine rng;
    std::vector<Real> weights;
    index_t i = 0;
    Real end = chances[0];
    for (index_t k = 0; k < count; ++k) {
      const Real point((double(k) + draw_uniform(rng)) / double(count));
      while (end < point && i + 1 < all_.size()) end += chances[++i];
      if (rows_.empty() || rows_.back() != i) {
        rows_.push_back(i);
        weights.push_back(0);
      }
      weights.back() += all_.weights()[i] / chances[i];
    }
    sample_ = all_.subset(rows_, to_vector<Real>(weights));
  }

  training_set<Real> all_;
  int threads_;
  std::vector<index_t> rows_;
  std::optional<training_set<Real>> sample_;
};

/// What each unit of the sample is predicted to be when its group is left out of the fit to all the
/// units. A prediction's leverage is its variance over that of a residual.
template <class Real>
struct held_out_fit {
  matrix<Real> quantiles;
  vector<Real> leverage;
};

/// A model of all the units, with its record on those of the sample when they were left out.
template <class Model, class Real>
struct cross_fitted {
  Model model;
  held_out_fit<Real> held_out;
  solver_status status = solver_status::converged;  ///< A closed form has nothing to converge.
};

/// Evenly spaced order statistics of the main covariates' block means. They are nudged up, since
/// tied data would otherwise sit on them, and tip over with a change of units.
template <class Real>
[[nodiscard]] vector<Real> pooled_cuts(const training_set<Real>& data, index_t count) {
  vector<Real> pooled = data.features().leftCols(level_grid<Real>::blocks).reshaped();
  sort_values(as_span(pooled));
  const Real nudge = (pooled[pooled.size() - 1] - pooled[0]) * Real(1e-9);
  vector<Real> cuts(count);
  for (index_t k = 0; k < count; ++k)
    cuts[k] = pooled[(2 * k + 1) * pooled.size() / (2 * count)] + nudge;
  return cuts;
}

}  // namespace monge::detail
