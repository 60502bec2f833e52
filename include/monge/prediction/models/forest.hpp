// Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006) for quantile functions,
//   Q_response(p) = a(p) + b Q_covariate(p) + sum over k of c_k(p) score_k(covariates),
// where c_k are the principal components of what the first two terms leave, and each score is its
// mean in the unit's leaf, averaged over the trees. They find thresholds and interactions, and tell
// which covariates matter.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/chosen.hpp>
#include <monge/prediction/covariates.hpp>
#include <monge/prediction/grid.hpp>
#include <monge/prediction/models/responses.hpp>
#include <monge/prediction/models/tree.hpp>
#include <monge/prediction/sampled_set.hpp>

#include <algorithm>
#include <cstdint>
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

  [[nodiscard]] curve_estimate<Real> at(const covariate<Real>& x) const {
    const matrix<Real> point = coordinates(x.features.transpose());
    vector<Real> scores = vector<Real>::Zero(coefficients.rows());
    for (const regression_tree<Real>& tree : trees) {
      scores.tail(scores.size() - 1) +=
          tree.leaves.row(tree.leaf_of([&](index_t j) { return point(0, j); }));
    }
    scores /= Real(trees.size());
    scores[0] = 1;
    return {plus_multiple<vector<Real>>(coefficients.transpose() * scores, slope, x.quantiles),
            typical_leverage};
  }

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

/// Grows the trees, each without a fifth of the groups, which it then predicts. At most
/// `most_cutting` of the other units choose a tree's cuts, and all of them give its leaves' means.
template <class Real>
class forest_builder {
 public:
  explicit forest_builder(const sampled_set<Real>& data)
      : data_(&data),
        probes_(chosen_values(data.rows(), evenly_chosen(data.sample().size(), probe_count))),
        probe_weights_(matrix<Real>::Zero(data.all().size(), std::ssize(probes_))),
        importance_(vector<Real>::Zero(std::ssize(data.all().covariates()))) {
    find_scores();
    std::vector<index_t> columns;
    for (const covariate_info& each : data.all().covariates()) {
      const index_t start = starts_.back();
      const index_t used = each.is_distribution() ? l_moment_weights<Real>().cols() : each.size();
      if (each.is_distribution()) model_.distributions.push_back(start);
      for (index_t j = 0; j < used; ++j) columns.push_back(start + j);
      starts_.push_back(start + each.size());
    }
    grower_ = {model_.coordinates(data.all().features()), std::move(columns), scores_.transpose(),
               weights()};
    held_out_ = matrix<Real>::Zero(data.sample().size(), scores_.rows());
  }

  /// Gives nothing if it is cancelled. By default the least node that is cut has up to 32 units.
  [[nodiscard]] std::optional<forest_fit<Real>> fit(const progress_callback& progress,
                                                    index_t most_cutting = 16'000) && {
    const index_t parts = std::min<index_t>(5, std::ssize(data_->all().groups()));
    const index_t rounds = tree_count / parts;
    progress_meter meter(progress, "growing trees", rounds);
    std::vector<std::vector<sapling>> grown(static_cast<std::size_t>(rounds));
    parallel_for(rounds, data_->threads(), [&](index_t round, int /*worker*/) {
      if (meter.cancelled()) return;
      grown[round] = grow_round(round, parts, most_cutting);
      meter.advance();
    });
    if (meter.cancelled()) return {};
    for (std::vector<sapling>& round : grown) {
      for (sapling& each : round) add_tree(std::move(each));
    }

    // A prediction is a weighted mean of responses, so its leverage is the sum of squared weights.
    model_.typical_leverage = (probe_weights_ / Real(rounds)).colwise().squaredNorm().mean();
    matrix<Real> curves =
        product(held_out_ / Real(rounds), model_.coefficients.bottomRows(scores_.rows()));
    curves.rowwise() += model_.coefficients.row(0);
    held_out_fit<Real> held_out{
        plus_multiple(std::move(curves), model_.slope, data_->sample().before()),
        vector<Real>::Constant(held_out_.rows(), model_.typical_leverage)};
    return forest_fit<Real>{{std::move(model_), std::move(held_out)},
                            (importance_ / (2 * tested_weight_)).cwiseMax(0),
                            slope_share_};
  }

 private:
  static constexpr index_t tree_count = 100;   ///< Of which a unit is left out of 20.
  static constexpr index_t probe_count = 16;   ///< Units whose leverage is worked out.
  static constexpr index_t most_tested = 256;  ///< Units that judge importance, for each tree.
  static constexpr index_t most_components = 12;

  /// A tree that has its cuts, and not yet its leaves.
  struct sapling {
    regression_tree<Real> tree;
    std::vector<bool> is_kept;                       ///< For each unit.
    std::vector<std::pair<index_t, index_t>> tests;  ///< A unit that is left out, and one kept.
  };

  [[nodiscard]] const vector<Real>& weights() const { return data_->all().weights(); }

  /// In the sample, the scores have a total variance of 1, and hold 99.9% of the curves'.
  void find_scores() {
    const training_set<Real>& sample = data_->sample();
    model_.slope = pooled_slope(sample);
    const matrix<Real> rest = plus_multiple(sample.after(), Real(-model_.slope), sample.before());
    const Real spread = spread_of(rest, sample.weights());
    const Real whole = spread_of(sample.after(), sample.weights());
    slope_share_ = whole > 0 ? std::max<Real>(0, 1 - square<Real>(spread / whole)) : Real(0);

    const response_components<Real> components(centered(rest, sample.weights()), sample.weights(),
                                               Real(0.999), most_components);
    const vector<Real> sizes = (components.variances / components.variances.sum()).cwiseSqrt();
    model_.coefficients.resize(1 + sizes.size(), level_grid<Real>::size);
    model_.coefficients.row(0) = mean_row(rest, sample.weights());
    model_.coefficients.bottomRows(sizes.size()) =
        sizes.cwiseInverse().asDiagonal() * components.loadings;

    const std::vector<index_t> rows = identity_order(data_->all().size());
    scores_.resize(sizes.size(), std::ssize(rows));
    parallel_for(chunk_count(rows), data_->threads(), [&](index_t k, int /*worker*/) {
      const unit_batch<Real> batch = data_->all().batch(chunk_of(rows, k));
      matrix<Real> curves = plus_multiple(batch.after, Real(-model_.slope), batch.before);
      curves.rowwise() -= model_.coefficients.row(0);
      scores_.middleCols(k * chunk_size, curves.rows()) =
          sizes.asDiagonal() * components.scores(curves).transpose();
    });
  }

  /// Deals the groups into `parts`, and grows a tree without each.
  [[nodiscard]] std::vector<sapling> grow_round(index_t round, index_t parts,
                                                index_t most_cutting) const {
    const auto& groups = data_->all().groups();
    random_engine rng(0, static_cast<std::uint64_t>(round));
    const std::vector<index_t> order = random_order(rng, std::ssize(groups));
    std::vector<sapling> grown;
    for (index_t part = 0; part < parts; ++part) {
      sapling& made = grown.emplace_back();
      made.is_kept.assign(static_cast<std::size_t>(data_->all().size()), true);
      std::vector<index_t> kept;
      std::vector<index_t> left_out;
      for (index_t g = 0; g < std::ssize(groups); ++g) {
        for (const index_t i : groups[order[g]]) (g % parts == part ? left_out : kept).push_back(i);
      }
      if (std::ssize(kept) > most_cutting)
        kept = chosen_values(kept, random_subset(rng, std::ssize(kept), most_cutting));
      made.tree = grower_.grow(kept, rng);
      for (const index_t i : left_out) {
        made.is_kept[i] = false;
        if (std::ssize(made.tests) < most_tested)
          made.tests.emplace_back(i, kept[draw_index(rng, std::ssize(kept))]);
      }
    }
    return grown;
  }

  /// Gives the tree its leaves, and enters how it predicts the units that it left out.
  void add_tree(sapling made) {
    regression_tree<Real>& tree = model_.trees.emplace_back(std::move(made.tree));
    std::vector<index_t> leaf(made.is_kept.size());
    matrix<Real> sums = matrix<Real>::Zero(scores_.rows(), tree.leaves.rows());
    vector<Real> totals = vector<Real>::Zero(sums.cols());
    for (index_t i = 0; i < std::ssize(leaf); ++i) {
      leaf[i] = tree.leaf_of([&](index_t j) { return grower_.at(i, j); });
      if (!made.is_kept[i]) continue;
      sums.col(leaf[i]) += weights()[i] * scores_.col(i);
      totals[leaf[i]] += weights()[i];
    }
    tree.leaves = sums.transpose().array().colwise() / totals.array();

    for (index_t k = 0; k < held_out_.rows(); ++k) {
      const index_t i = data_->rows()[k];
      if (!made.is_kept[i]) held_out_.row(k) += tree.leaves.row(leaf[i]);
    }
    for (const auto& [i, other] : made.tests) test_covariates(tree, i, leaf[i], other);
    for (index_t k = 0; k < std::ssize(probes_); ++k) {
      if (made.is_kept[probes_[k]]) continue;
      const index_t own = leaf[probes_[k]];
      for (index_t i = 0; i < std::ssize(leaf); ++i) {
        if (leaf[i] == own && made.is_kept[i]) probe_weights_(i, k) += weights()[i] / totals[own];
      }
    }
  }

  /// Enters how much worse unit i is predicted with each covariate in turn taken from `other`.
  void test_covariates(const regression_tree<Real>& tree, index_t i, index_t leaf, index_t other) {
    const auto error = [&](index_t at) -> Real {
      return (tree.leaves.row(at).transpose() - scores_.col(i)).squaredNorm();
    };
    const Real own = error(leaf);
    for (index_t c = 0; c < importance_.size(); ++c) {
      const index_t moved = tree.leaf_of([&](index_t j) {
        return grower_.at(j >= starts_[c] && j < starts_[c + 1] ? other : i, j);
      });
      if (moved != leaf) importance_[c] += weights()[i] * (error(moved) - own);
    }
    tested_weight_ += weights()[i];
  }

  const sampled_set<Real>* data_;
  forest_model<Real> model_;
  std::vector<index_t> starts_{0};  // Of each covariate's features, and their end.
  matrix<Real> scores_;             // A column for each unit, as each is read whole.
  Real slope_share_ = 0;
  tree_grower<Real> grower_;
  matrix<Real> held_out_;  // The sample's sums of scores over the trees that left a unit out.
  std::vector<index_t> probes_;
  matrix<Real> probe_weights_;  // Of each unit in each probe's held-out prediction.
  vector<Real> importance_;
  Real tested_weight_ = 0;
};

}  // namespace monge::detail
