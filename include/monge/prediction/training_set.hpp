// What the prediction models learn from.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/prediction/chosen.hpp>
#include <monge/prediction/covariates.hpp>
#include <monge/prediction/grid.hpp>

#include <algorithm>
#include <concepts>
#include <map>
#include <optional>
#include <vector>

namespace monge {

/// What is known about the units beside their two distributions.
template <RealNumber Real = double>
struct unit_options {
  covariate_table<Real> covariates{};
  std::vector<double> weights{};  ///< One for each unit; by default equal. Zero drops the unit.
  std::vector<index_t> groups{};  ///< Units with one label are left out together.
  std::optional<interval<Real>> response_domain{};  ///< Predictions stay inside it.
  /// The laws, those of new units too, are of natural logarithms, and so is the domain. Every
  /// result is then given in the data's own units.
  bool logarithmic = false;
};

namespace detail {

/// Checks that the options fit the pairs, and gives the indices of those that have weight.
template <class Before, class After, class Real>
[[nodiscard]] std::vector<index_t> weighed_units(const Before& before, const After& after,
                                                 const unit_options<Real>& options) {
  constexpr std::string_view function = "training_set";
  const std::size_t count = std::size(before);
  if (count == 0) reject(function, "before is empty");
  check_size(function, "after", std::size(after), count);
  if (!options.groups.empty()) check_size(function, "groups", options.groups.size(), count);
  if (!options.covariates.sizes().empty())
    check_size(function, "covariates", options.covariates.features().rows(), count);
  if (!options.weights.empty()) {
    check_size(function, "weights", options.weights.size(), count);
    check_masses(function, "weights", to_vector<double>(options.weights));
  }
  if (const auto& domain = options.response_domain; domain && !(domain->lower < domain->upper))
    reject(function, "response_domain runs from ", domain->lower, " to ", domain->upper);
  std::vector<index_t> units;
  for (std::size_t i = 0; i < count; ++i) {
    if (options.weights.empty() || options.weights[i] > 0) units.push_back(static_cast<index_t>(i));
  }
  return units;
}

/// Moves the covariates of units that have no main distribution into their options, and gives what
/// stands for `before`.
template <class Real>
[[nodiscard]] std::vector<no_distribution> adopt_covariates(std::string_view function,
                                                            const covariate_table<Real>& table,
                                                            unit_options<Real>& options) {
  if (table.size() == 0) reject(function, "covariates is empty");
  if (!options.covariates.sizes().empty())
    reject(function, "covariates is given, so units.covariates must be empty");
  options.covariates = table;
  return std::vector<no_distribution>(static_cast<std::size_t>(table.size()));
}

}  // namespace detail

/// Pairs on the grid, a row for each unit of positive weight.
template <RealNumber Real = double>
class training_set {
 public:
  template <MeasureRange Before, MeasureRange After>
  training_set(const Before& before, const After& after, const unit_options<Real>& options = {})
      : units_(detail::weighed_units(before, after, options)),
        labels_(options.groups.empty() ? units_ : detail::chosen_values(options.groups, units_)),
        before_(size(),
                std::same_as<measure_t<Before>, no_distribution> ? 0 : level_grid<Real>::size),
        after_(size(), level_grid<Real>::size),
        weights_(vector<Real>::Ones(size())),
        covariates_(options.covariates.covariates()),
        response_domain_(options.response_domain),
        logarithmic_(options.logarithmic) {
    if (has_main()) covariates_.emplace(covariates_.begin());
    if (covariates_.empty()) detail::reject("training_set", "there is no covariate");
    sizes_ = detail::sizes_of(covariates_);
    for (index_t k = 0; k < size(); ++k) {
      const index_t i = units_[k];
      if (has_main()) before_.row(k) = detail::grid_curve<Real>(before[i], "before", i);
      after_.row(k) = detail::grid_curve<Real>(after[i], "after", i);
      before_bounds_.push_back(bounds(before[i]).template cast<Real>());
      after_bounds_.push_back(bounds(after[i]).template cast<Real>());
      if (!options.weights.empty()) weights_[k] = options.weights[i];
      if (response_domain_ && !(response_domain_->contains(after_(k, 0)) &&
                                response_domain_->contains(after_(k, after_.cols() - 1)))) {
        detail::reject("training_set", "after[", i, "] reaches outside response_domain [",
                       response_domain_->lower, ", ", response_domain_->upper, "]");
      }
    }
    const matrix<Real>& others = options.covariates.features();
    features_.resize(size(), main_features() + others.cols());
    if (has_main()) features_.leftCols(main_features()) = detail::block_means(before_);
    if (others.cols() > 0) features_.rightCols(others.cols()) = detail::chosen_rows(others, units_);
    settle();
  }

  /// The given rows alone. Nothing of the others remains.
  [[nodiscard]] training_set subset(const std::vector<index_t>& rows) const {
    if (rows.empty()) detail::reject("training_set", "rows is empty");
    for (const index_t i : rows) detail::check_between("training_set", "a row", i, 0, size() - 1);
    training_set part;
    part.units_ = detail::chosen_values(units_, rows);
    part.labels_ = detail::chosen_values(labels_, rows);
    part.before_ = detail::chosen_rows(before_, rows);
    part.after_ = detail::chosen_rows(after_, rows);
    part.features_ = detail::chosen_rows(features_, rows);
    part.weights_ = weights_(rows);
    part.before_bounds_ = detail::chosen_values(before_bounds_, rows);
    part.after_bounds_ = detail::chosen_values(after_bounds_, rows);
    part.sizes_ = sizes_;
    part.covariates_ = covariates_;
    part.response_domain_ = response_domain_;
    part.logarithmic_ = logarithmic_;
    part.settle();
    return part;
  }

  [[nodiscard]] index_t size() const { return std::ssize(units_); }
  [[nodiscard]] const matrix<Real>& before() const { return before_; }
  [[nodiscard]] const matrix<Real>& after() const { return after_; }
  [[nodiscard]] const vector<Real>& weights() const { return weights_; }  ///< They total 1.

  /// As in a `covariate_table` whose first covariate is `before`.
  [[nodiscard]] const matrix<Real>& features() const { return features_; }
  [[nodiscard]] const std::vector<index_t>& sizes() const { return sizes_; }
  [[nodiscard]] const std::vector<covariate_info>& covariates() const { return covariates_; }

  /// Whether there is a main distribution. If not, `before()` has no columns.
  [[nodiscard]] bool has_main() const { return before_.cols() > 0; }

  /// Whether there is any covariate but that.
  [[nodiscard]] bool has_others() const { return features_.cols() > main_features(); }

  /// Where each row stood in the ranges that were given.
  [[nodiscard]] const std::vector<index_t>& units() const { return units_; }

  /// The rows of each group.
  [[nodiscard]] const std::vector<std::vector<index_t>>& groups() const { return groups_; }

  /// The label of each row's group.
  [[nodiscard]] const std::vector<index_t>& labels() const { return labels_; }

  [[nodiscard]] bool logarithmic() const { return logarithmic_; }

  /// Kish's effective number of independent groups: 1 over the sum of their squared weights.
  [[nodiscard]] Real effective_size() const {
    Real squares = 0;
    for (const auto& group : groups_) squares += detail::square<Real>(weights_(group).sum());
    return 1 / squares;
  }

  [[nodiscard]] covariate<Real> covariate_of(index_t i) const {
    return {before_.row(i), features_.row(i).tail(features_.cols() - main_features())};
  }

  /// What the main covariates span; an unbounded law counts as far as the grid reaches.
  [[nodiscard]] interval<Real> domain() const {
    if (!has_main()) return {0, 0};
    interval<Real> span{before_.minCoeff(), before_.maxCoeff()};
    for (const auto& ends : before_bounds_) {
      if (detail::is_finite(ends.lower)) span.lower = std::min(span.lower, ends.lower);
      if (detail::is_finite(ends.upper)) span.upper = std::max(span.upper, ends.upper);
    }
    return span;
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
      const auto count = std::count_if(after_bounds_.begin(), after_bounds_.end(),
                                       [&](const auto& ends) { return ends.*end == span.*end; });
      return count >= 3 && 2 * count >= size();
    };
    if (!is_shared(&interval<Real>::lower)) span.lower = -detail::infinity<Real>();
    if (!is_shared(&interval<Real>::upper)) span.upper = detail::infinity<Real>();
    return span;
  }

 private:
  training_set() = default;

  [[nodiscard]] index_t main_features() const { return has_main() ? level_grid<Real>::blocks : 0; }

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

  std::vector<index_t> units_;
  std::vector<index_t> labels_;
  matrix<Real> before_;
  matrix<Real> after_;
  matrix<Real> features_;
  vector<Real> weights_;
  std::vector<index_t> sizes_;
  std::vector<covariate_info> covariates_;
  std::vector<std::vector<index_t>> groups_;
  std::vector<interval<Real>> before_bounds_;
  std::vector<interval<Real>> after_bounds_;
  std::optional<interval<Real>> response_domain_;
  bool logarithmic_ = false;
};

namespace detail {

/// What each training unit is predicted to be when its group is left out of the fit. A prediction's
/// leverage is its variance over that of a residual.
template <class Real>
struct held_out_fit {
  matrix<Real> quantiles;
  vector<Real> leverage;
};

/// A model of all the units, with its record on each when that was left out.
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

}  // namespace detail
}  // namespace monge
