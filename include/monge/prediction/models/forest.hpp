// Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006) for quantile functions,
//   Q_response(p) = a(p) + b Q_covariate(p) + sum over k of c_k(p) score_k(covariates),
// where c_k are the principal components of what the first two terms leave, and each score is its
// mean in the unit's leaf, averaged over the trees. They find thresholds and interactions, and tell
// which covariates matter.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/chosen.hpp>
#include <monge/prediction/covariates.hpp>
#include <monge/prediction/grid.hpp>
#include <monge/prediction/models/linear.hpp>
#include <monge/prediction/models/tree.hpp>
#include <monge/prediction/training_set.hpp>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

namespace monge::detail {

template <class Real>
struct forest_model {
  std::vector<index_t> distributions{};  ///< The feature at which each starts.
  std::vector<regression_tree<Real>> trees{};
  matrix<Real> coefficients{};  ///< The curves a, c_1, c_2, ... as rows.
  Real slope = 0;               ///< b.
  Real typical_leverage = 0;

  /// What the trees split on: the features, with each distribution's first ones replaced by its
  /// L-moments, since a cut in one of its quantiles could hardly tell spread from position.
  [[nodiscard]] matrix<Real> coordinates(matrix<Real> features) const {
    static const matrix<Real> weights = l_moment_weights<Real>();
    for (const index_t start : distributions) {
      features.middleCols(start, weights.cols()) =
          product(features.middleCols(start, weights.rows()), weights);
    }
    return features;
  }

  [[nodiscard]] vector<Real> quantiles(const covariate<Real>& x) const {
    const matrix<Real> point = coordinates(x.features.transpose());
    vector<Real> scores = vector<Real>::Zero(coefficients.rows());
    for (const regression_tree<Real>& tree : trees) {
      scores.tail(scores.size() - 1) +=
          tree.leaves.row(tree.leaf_of([&](index_t j) { return point(0, j); }));
    }
    scores /= Real(trees.size());
    scores[0] = 1;
    return plus_multiple<vector<Real>>(coefficients.transpose() * scores, slope, x.quantiles);
  }

  [[nodiscard]] Real leverage(const covariate<Real>& /*x*/) const { return typical_leverage; }

  [[nodiscard]] bool needs_main() const { return slope != 0; }

  void check(index_t features) const {
    check_shape("coefficients", coefficients, std::max<index_t>(1, coefficients.rows()),
                level_grid<Real>::size);
    check_non_negative("fitted_model", "typical_leverage", typical_leverage);
    check_positive("fitted_model", "the number of trees", std::ssize(trees));
    for (const index_t start : distributions) {
      check_between("fitted_model", "the start of a distribution", start, 0,
                    features - level_grid<Real>::blocks);
    }
    for (const regression_tree<Real>& tree : trees) tree.check(features, coefficients.rows() - 1);
  }
};

template <class Real>
struct forest_fit {
  cross_fitted<forest_model<Real>, Real> member;
  /// For each covariate, half the growth of a tree's held-out squared error when it is taken from
  /// another unit (Breiman, 2001). That estimates the variance that it explains, alone or with
  /// others. It is a share of the variance of what the slope leaves, and at least 0.
  vector<Real> importance;
  Real slope_share;  ///< The share of the responses' variance that the slope explains.
};

/// Grows the trees, each without a fifth of the groups, which it then predicts.
template <class Real>
class forest_builder {
 public:
  explicit forest_builder(const training_set<Real>& data)
      : data_(&data),
        probes_(evenly_chosen(data.size(), probe_count)),
        probe_weights_(matrix<Real>::Zero(data.size(), std::ssize(probes_))),
        importance_(vector<Real>::Zero(std::ssize(data.covariates()))) {
    find_scores();
    std::vector<index_t> columns;
    for (const covariate_info& each : data.covariates()) {
      const index_t start = starts_.back();
      const index_t used = each.is_distribution() ? l_moment_weights<Real>().cols() : each.size();
      if (each.is_distribution()) model_.distributions.push_back(start);
      for (index_t j = 0; j < used; ++j) columns.push_back(start + j);
      starts_.push_back(start + each.size());
    }
    grower_ = {model_.coordinates(data.features()), std::move(columns), scores_, data.weights()};
    held_out_ = matrix<Real>::Zero(scores_.rows(), scores_.cols());
  }

  /// Gives nothing if it is cancelled.
  [[nodiscard]] std::optional<forest_fit<Real>> fit(const progress_callback& progress) && {
    const auto& groups = data_->groups();
    const index_t parts = std::min<index_t>(5, std::ssize(groups));
    const index_t rounds = tree_count / parts;
    progress_meter meter(progress, "growing trees", rounds);
    for (index_t round = 0; round < rounds; ++round) {
      random_engine rng(0, static_cast<std::uint64_t>(round));
      const std::vector<index_t> order = random_order(rng, std::ssize(groups));
      for (index_t part = 0; part < parts; ++part) {
        std::vector<index_t> kept;
        std::vector<index_t> left_out;
        for (index_t g = 0; g < std::ssize(groups); ++g) {
          for (const index_t i : groups[order[g]])
            (g % parts == part ? left_out : kept).push_back(i);
        }
        add_tree(std::move(kept), left_out, rng);
      }
      if (!meter.advance()) return {};
    }

    // A prediction is a weighted mean of responses, so its leverage is the sum of squared weights.
    model_.typical_leverage = (probe_weights_ / Real(rounds)).colwise().squaredNorm().mean();
    matrix<Real> curves =
        product(held_out_ / Real(rounds), model_.coefficients.bottomRows(scores_.cols()));
    curves.rowwise() += model_.coefficients.row(0);
    held_out_fit<Real> held_out{plus_multiple(std::move(curves), model_.slope, data_->before()),
                                vector<Real>::Constant(data_->size(), model_.typical_leverage)};
    return forest_fit<Real>{{std::move(model_), std::move(held_out)},
                            (importance_ / (2 * tested_weight_)).cwiseMax(0),
                            slope_share_};
  }

 private:
  static constexpr index_t tree_count = 100;   ///< Of which a unit is left out of 20.
  static constexpr index_t probe_count = 16;   ///< Units whose leverage is worked out.
  static constexpr index_t most_tested = 256;  ///< Units that judge importance, for each tree.
  static constexpr index_t most_components = 12;

  /// The scores have a total variance of 1, and hold 99.9% of the curves'.
  void find_scores() {
    using std::sqrt;
    const vector<Real>& weights = data_->weights();
    model_.slope = pooled_slope(*data_);
    const matrix<Real> rest = plus_multiple(data_->after(), Real(-model_.slope), data_->before());
    const Real spread = spread_of(rest, weights);
    const Real whole = spread_of(data_->after(), weights);
    slope_share_ = whole > 0 ? std::max<Real>(0, 1 - square<Real>(spread / whole)) : Real(0);

    const response_components<Real> components(rest, weights, Real(0.999), most_components);
    const vector<Real> sizes = (components.variances / components.variances.sum()).cwiseSqrt();
    scores_ = components.scores * sizes.asDiagonal();
    model_.coefficients.resize(1 + sizes.size(), level_grid<Real>::size);
    model_.coefficients.row(0) = mean_row(rest, weights);
    model_.coefficients.bottomRows(sizes.size()) =
        sizes.cwiseInverse().asDiagonal() * components.loadings;
  }

  void add_tree(std::vector<index_t> kept, const std::vector<index_t>& left_out,
                random_engine& rng) {
    const std::vector<std::span<index_t>> members =
        grower_.grow(model_.trees.emplace_back(), kept, rng);
    const regression_tree<Real>& tree = model_.trees.back();
    const vector<Real>& weights = data_->weights();
    for (index_t k = 0; k < std::ssize(left_out); ++k) {
      const index_t i = left_out[k];
      const index_t leaf = tree.leaf_of([&](index_t j) { return grower_.at(i, j); });
      held_out_.row(i) += tree.leaves.row(leaf);
      if (k < most_tested) test_covariates(tree, i, leaf, kept[draw_index(rng, std::ssize(kept))]);

      const auto probe = std::lower_bound(probes_.begin(), probes_.end(), i);
      if (probe == probes_.end() || *probe != i) continue;
      Real total = 0;
      for (const index_t m : members[leaf]) total += weights[m];
      for (const index_t m : members[leaf])
        probe_weights_(m, probe - probes_.begin()) += weights[m] / total;
    }
  }

  /// Enters how much worse unit i is predicted with each covariate in turn taken from `other`.
  void test_covariates(const regression_tree<Real>& tree, index_t i, index_t leaf, index_t other) {
    const auto error = [&](index_t at) -> Real {
      return (tree.leaves.row(at) - scores_.row(i)).squaredNorm();
    };
    const Real own = error(leaf);
    for (index_t c = 0; c < importance_.size(); ++c) {
      const index_t moved = tree.leaf_of([&](index_t j) {
        return grower_.at(j >= starts_[c] && j < starts_[c + 1] ? other : i, j);
      });
      if (moved != leaf) importance_[c] += data_->weights()[i] * (error(moved) - own);
    }
    tested_weight_ += data_->weights()[i];
  }

  const training_set<Real>* data_;
  forest_model<Real> model_;
  std::vector<index_t> starts_{0};  // Of each covariate's features, and their end.
  matrix<Real> scores_;
  Real slope_share_ = 0;
  tree_grower<Real> grower_;
  matrix<Real> held_out_;  // Sums of scores over the trees that left a unit out.
  std::vector<index_t> probes_;
  matrix<Real> probe_weights_;  // Of each unit in each probe's held-out prediction.
  vector<Real> importance_;
  Real tested_weight_ = 0;
};

}  // namespace monge::detail
