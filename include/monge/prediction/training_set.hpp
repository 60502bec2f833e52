// What the prediction models learn from, and the concept that they share.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/prediction/grid.hpp>

#include <algorithm>
#include <concepts>
#include <map>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

namespace monge {

/// Covariates beside the main distribution: further distributions, and numbers.
template <RealNumber Real = double>
class covariate_table {
 public:
  /// The most numbers that may describe a unit. A distribution takes 32, and a scalar one.
  static constexpr index_t max_features = 2048;

  /// Adds a covariate that has one distribution for each unit.
  template <MeasureRange Measures>
  covariate_table& add_distributions(const Measures& measures) {
    append(detail::block_means(detail::grid_quantiles<Real>(measures, "measures")), "measures");
    return *this;
  }

  /// Adds a covariate that has one number for each unit.
  template <ContiguousNumbers Values>
  covariate_table& add_scalars(const Values& values) {
    const vector<Real> numbers = detail::to_vector<Real>(values);
    detail::check_all_finite("covariate_table", "values", numbers);
    append(detail::transposed(detail::as_column(numbers)), "values");
    return *this;
  }

  /// Unit i's covariates, as a predictor takes them.
  [[nodiscard]] vector<Real> unit(index_t i) const {
    if (sizes_.empty()) return {};
    detail::check_between("covariate_table", "i", i, 0, features_.cols() - 1);
    return features_.col(i);
  }

  /// A column for each unit, in which each covariate takes as many rows as its entry of `sizes()`.
  [[nodiscard]] const matrix<Real>& features() const { return features_; }
  [[nodiscard]] const std::vector<index_t>& sizes() const { return sizes_; }

 private:
  void append(const matrix<Real>& rows, std::string_view name) {
    if (!sizes_.empty()) detail::check_size("covariate_table", name, rows.cols(), features_.cols());
    const index_t total = features_.rows() + rows.rows();
    detail::check_between("covariate_table", "the number of features", total, 0, max_features);
    features_.conservativeResize(total, rows.cols());
    features_.bottomRows(rows.rows()) = rows;
    sizes_.push_back(rows.rows());
  }

  matrix<Real> features_;
  std::vector<index_t> sizes_;
};

/// One unit's covariates.
template <RealNumber Real = double>
struct covariate {
  vector<Real> quantiles;  ///< Of the main distribution, on the grid.
  vector<Real> features;   ///< Its block means, then the unit's column of a `covariate_table`.

  covariate(vector<Real> on_grid, const vector<Real>& others) : quantiles(std::move(on_grid)) {
    features.resize(level_grid<Real>::blocks + others.size());
    const matrix<Real> means = detail::block_means(detail::as_column(quantiles));
    std::copy_n(others.data(), others.size(),
                std::copy_n(means.data(), means.size(), features.data()));
  }
};

/// A fitted regression. `quantiles(x)` estimates the response's mean quantile function on the grid,
/// and need not be monotone. `leverage(x)` is that estimate's variance over a residual's variance,
/// or 0 where the model does not know it.
template <class M>
concept DistributionModel = requires(const M& m, const covariate<scalar_t<M>>& x) {
  { m.quantiles(x) } -> std::convertible_to<vector<scalar_t<M>>>;
  { m.leverage(x) } -> std::convertible_to<scalar_t<M>>;
};

/// A model that pushes the main covariate through a non-decreasing map, so that it is exact at any
/// level: `transport(x)` maps each of a vector of values.
template <class M>
concept TransportModel = DistributionModel<M> &&
    requires(const M& m, const vector<scalar_t<M>>& x) {
  { m.transport(x) } -> std::convertible_to<vector<scalar_t<M>>>;
};

/// What each training unit is predicted to be when its group is left out of the fit.
template <RealNumber Real>
struct held_out_fit {
  matrix<Real> quantiles;
  vector<Real> leverage;
};

template <DistributionModel Model>
struct model_fit {
  Model model;
  held_out_fit<scalar_t<Model>> held_out;
  solver_status status = solver_status::converged;
};

/// What is known about the units beside their two distributions.
template <RealNumber Real = double>
struct unit_options {
  covariate_table<Real> covariates{};
  std::vector<double> weights{};  ///< One for each unit; by default equal. Zero drops the unit.
  std::vector<index_t> groups{};  ///< Units with one label are left out together.
  std::optional<interval<Real>> response_domain{};  ///< Predictions stay inside it.
};

/// Pairs on the grid, a column for each unit of positive weight.
template <RealNumber Real = double>
class training_set {
 public:
  template <MeasureRange Before, MeasureRange After>
  training_set(const Before& before, const After& after, const unit_options<Real>& options = {})
      : response_domain_(options.response_domain) {
    constexpr std::string_view function = "training_set";
    const auto count = static_cast<index_t>(std::size(before));
    if (count == 0) detail::reject(function, "before is empty");
    detail::check_size(function, "after", std::size(after), count);
    weights_ = options.weights.empty() ? detail::filled<Real>(count, 1)
                                       : detail::to_vector<Real>(options.weights);
    detail::check_size(function, "weights", weights_.size(), count);
    detail::check_masses(function, "weights", weights_);
    units_.resize(std::size(before));
    std::iota(units_.begin(), units_.end(), 0);
    labels_ = options.groups.empty() ? units_ : options.groups;
    detail::check_size(function, "groups", labels_.size(), count);
    if (response_domain_ && !(response_domain_->lower < response_domain_->upper)) {
      detail::reject(function, "response_domain runs from ", response_domain_->lower, " to ",
                     response_domain_->upper);
    }

    before_ = detail::grid_quantiles<Real>(before, "before");
    after_ = detail::grid_quantiles<Real>(after, "after");
    const matrix<Real>& others = options.covariates.features();
    features_.resize(level_grid<Real>::blocks + others.rows(), count);
    features_.topRows(level_grid<Real>::blocks) = detail::block_means(before_);
    if (others.rows() > 0) {
      detail::check_size(function, "covariates", others.cols(), count);
      features_.bottomRows(others.rows()) = others;
    }
    sizes_ = options.covariates.sizes();
    sizes_.insert(sizes_.begin(), level_grid<Real>::blocks);

    std::vector<index_t> weighed;
    for (index_t i = 0; i < count; ++i) {
      before_bounds_.push_back(bounds(before[i]).template cast<Real>());
      after_bounds_.push_back(bounds(after[i]).template cast<Real>());
      if (weights_[i] == 0) continue;
      weighed.push_back(i);
      if (response_domain_ && !(response_domain_->contains(after_(0, i)) &&
                                response_domain_->contains(after_(after_.rows() - 1, i)))) {
        detail::reject(function, "after[", i, "] reaches outside response_domain [",
                       response_domain_->lower, ", ", response_domain_->upper, "]");
      }
    }
    if (std::ssize(weighed) < count) {
      *this = subset(weighed);
    } else {
      settle();
    }
  }

  /// The given columns alone. Nothing of the others remains.
  [[nodiscard]] training_set subset(const std::vector<index_t>& columns) const {
    if (columns.empty()) detail::reject("training_set", "columns is empty");
    const auto count = static_cast<index_t>(columns.size());
    training_set part;
    part.before_.resize(before_.rows(), count);
    part.after_.resize(after_.rows(), count);
    part.features_.resize(features_.rows(), count);
    part.weights_.resize(count);
    for (index_t k = 0; k < count; ++k) {
      const index_t i = columns[k];
      detail::check_between("training_set", "a column", i, 0, size() - 1);
      part.before_.col(k) = before_.col(i);
      part.after_.col(k) = after_.col(i);
      part.features_.col(k) = features_.col(i);
      part.weights_[k] = weights_[i];
      part.units_.push_back(units_[i]);
      part.labels_.push_back(labels_[i]);
      part.before_bounds_.push_back(before_bounds_[i]);
      part.after_bounds_.push_back(after_bounds_[i]);
    }
    part.settle();
    part.sizes_ = sizes_;
    part.response_domain_ = response_domain_;
    return part;
  }

  [[nodiscard]] index_t size() const { return after_.cols(); }
  [[nodiscard]] const matrix<Real>& before() const { return before_; }
  [[nodiscard]] const matrix<Real>& after() const { return after_; }
  [[nodiscard]] const vector<Real>& weights() const { return weights_; }  ///< They total 1.

  /// As in a `covariate_table` whose first covariate is `before`.
  [[nodiscard]] const matrix<Real>& features() const { return features_; }
  [[nodiscard]] const std::vector<index_t>& sizes() const { return sizes_; }

  /// Where each column stood in the ranges that were given.
  [[nodiscard]] const std::vector<index_t>& units() const { return units_; }

  /// The columns of each group.
  [[nodiscard]] const std::vector<std::vector<index_t>>& groups() const { return groups_; }

  /// Kish's effective number of independent groups: 1 over the sum of their squared weights.
  [[nodiscard]] Real effective_size() const {
    Real squares = 0;
    for (const auto& group : groups_) {
      Real weight = 0;
      for (const index_t i : group) weight += weights_[i];
      squares += weight * weight;
    }
    return 1 / squares;
  }

  [[nodiscard]] covariate<Real> covariate_of(index_t i) const {
    return {before_.col(i), features_.col(i).tail(features_.rows() - level_grid<Real>::blocks)};
  }

  /// What the main covariates span; an unbounded law counts as far as the grid reaches.
  [[nodiscard]] interval<Real> domain() const {
    interval<Real> span{before_.minCoeff(), before_.maxCoeff()};
    for (const auto& ends : before_bounds_) {
      if (detail::is_finite(ends.lower)) span.lower = std::min(span.lower, ends.lower);
      if (detail::is_finite(ends.upper)) span.upper = std::max(span.upper, ends.upper);
    }
    return span;
  }

  /// Evenly spaced order statistics of the main covariates' block means. They are nudged up, since
  /// tied data would otherwise sit on them, and tip over with a change of units.
  [[nodiscard]] vector<Real> pooled_cuts(index_t count) const {
    matrix<Real> means = detail::rows_of(features_, 0, level_grid<Real>::blocks);
    const std::span<Real> pooled = detail::as_span(means);
    sort_values(pooled);
    const Real nudge = (pooled.back() - pooled.front()) * Real(1e-9);
    vector<Real> cuts(count);
    for (index_t k = 0; k < count; ++k)
      cuts[k] = pooled[(2 * k + 1) * means.size() / (2 * count)] + nudge;
    return cuts;
  }

  /// The values that a response can take: the user's domain, or else the whole line cut at any
  /// extreme that three or more and at least half of the responses share, such as age 0.
  [[nodiscard]] interval<Real> response_range() const {
    if (response_domain_) return *response_domain_;
    interval<Real> span = after_bounds_.front();
    for (const auto& ends : after_bounds_) {
      span = {std::min(span.lower, ends.lower), std::max(span.upper, ends.upper)};
    }
    const auto is_shared = [&](Real interval<Real>::*end) {
      const auto count = std::ranges::count(after_bounds_, span.*end, end);
      return count >= 3 && 2 * count >= size();
    };
    if (!is_shared(&interval<Real>::lower)) span.lower = -detail::infinity<Real>();
    if (!is_shared(&interval<Real>::upper)) span.upper = detail::infinity<Real>();
    return span;
  }

 private:
  training_set() = default;

  /// Scales the weights to total 1, and gathers the groups.
  void settle() {
    weights_ /= weights_.sum();
    std::map<index_t, std::size_t> group_of_label;
    for (index_t i = 0; i < size(); ++i) {
      const auto [group, is_new] = group_of_label.try_emplace(labels_[i], groups_.size());
      if (is_new) groups_.emplace_back();
      groups_[group->second].push_back(i);
    }
  }

  matrix<Real> before_;
  matrix<Real> after_;
  matrix<Real> features_;
  vector<Real> weights_;
  std::vector<index_t> sizes_;
  std::vector<index_t> units_;
  std::vector<index_t> labels_;
  std::vector<std::vector<index_t>> groups_;
  std::vector<interval<Real>> before_bounds_;
  std::vector<interval<Real>> after_bounds_;
  std::optional<interval<Real>> response_domain_;
};

}  // namespace monge
