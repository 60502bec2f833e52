// What the prediction models learn from.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/batch.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/prediction/chosen.hpp>
#include <monge/prediction/covariates.hpp>
#include <monge/prediction/grid.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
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

/// The most units whose curves the built-in models hold at once, at about 30 kB for each. Penalties
/// and weights that m units choose add a share of the order of 1 / m to the squared error.
inline constexpr index_t most_held_units = 4000;

/// Whether a `training_set` holds its curves, or does so only up to `most_held_units` units.
enum class curve_storage : std::uint8_t { held, streamed };

/// A curve for each unit: a row of `held` or, where that has none, what `read(unit)` gives.
template <class Real>
struct curve_source {
  matrix<Real> held;
  std::function<vector<Real>(index_t)> read{};

  /// `units` says which unit each row is.
  [[nodiscard]] vector<Real> row(index_t i, const std::vector<index_t>& units) const {
    return read ? read(units[i]) : vector<Real>(held.row(i));
  }

  [[nodiscard]] matrix<Real> rows(const std::vector<index_t>& chosen,
                                  const std::vector<index_t>& units) const {
    if (!read) return chosen_rows(held, chosen);
    matrix<Real> curves(std::ssize(chosen), held.cols());
    for (index_t k = 0; k < curves.rows(); ++k) curves.row(k) = read(units[chosen[k]]);
    return curves;
  }

  [[nodiscard]] curve_source subset(const std::vector<index_t>& chosen,
                                    const std::vector<index_t>& units) const {
    if (read && std::ssize(chosen) > most_held_units) return *this;
    return {rows(chosen, units)};
  }
};

/// Reads the laws, which must outlive the result.
template <class Real, MeasureRange Measures>
[[nodiscard]] curve_source<Real> stream_curves(const Measures& laws, std::string_view name) {
  if constexpr (std::same_as<measure_t<Measures>, no_distribution>) {
    return {{}, [](index_t /*unit*/) { return vector<Real>(); }};
  } else {
    return {matrix<Real>(0, level_grid<Real>::size),
            [&laws, name](index_t unit) { return grid_curve<Real>(laws[unit], name, unit); }};
  }
}

/// Some units of a training set, a row for each, with the weights that they have in the whole.
template <class Real>
struct unit_batch {
  matrix<Real> before;
  matrix<Real> after;
  matrix<Real> features;
  vector<Real> weights;
};

}  // namespace detail

/// Pairs on the grid, a row for each unit of positive weight. It takes 4.5 kB for each.
template <RealNumber Real = double>
class training_set {
 public:
  /// Throws std::invalid_argument if the sizes disagree, a weight is negative, a quantile is not
  /// finite, a response leaves `response_domain`, or there is no covariate.
  ///
  /// `storage` is for the library's own use: a large set that is `streamed` refers to the two
  /// ranges, has no rows in `before()` and `after()`, and is read through `batch`.
  template <MeasureRange Before, MeasureRange After>
  training_set(const Before& before, const After& after, const unit_options<Real>& options = {},
               detail::curve_storage storage = detail::curve_storage::held)
      : units_(detail::weighed_units(before, after, options)),
        labels_(options.groups.empty() ? units_ : detail::chosen_values(options.groups, units_)),
        before_(detail::stream_curves<Real>(before, "before")),
        after_(detail::stream_curves<Real>(after, "after")),
        weights_(vector<Real>::Ones(size())),
        covariates_(options.covariates.covariates()),
        response_domain_(options.response_domain),
        logarithmic_(options.logarithmic) {
    if (has_main()) covariates_.emplace(covariates_.begin());
    if (covariates_.empty()) detail::reject("training_set", "there is no covariate");
    sizes_ = detail::sizes_of(covariates_);
    const std::vector<index_t> rows = detail::identity_order(size());
    if (storage == detail::curve_storage::held || size() <= detail::most_held_units) {
      before_ = {before_.rows(rows, units_)};
      after_ = {after_.rows(rows, units_)};
    }
    const matrix<Real>& others = options.covariates.features();
    features_.resize(size(), main_features() + others.cols());
    if (others.cols() > 0)
      features_.rightCols(others.cols()) = others(units_, Eigen::indexing::all);
    for (const index_t i : units_) {
      if (!options.weights.empty()) weights_[std::ssize(ends_)] = options.weights[i];
      ends_.push_back(
          {bounds(before[i]).template cast<Real>(), bounds(after[i]).template cast<Real>()});
    }
    for (index_t k = 0; k < detail::chunk_count(rows); ++k) survey(detail::chunk_of(rows, k));
    settle();
  }

  /// The given rows alone. Nothing of the others remains. Throws std::invalid_argument if there are
  /// none, or one is out of range.
  [[nodiscard]] training_set subset(const std::vector<index_t>& rows) const {
    check_rows(rows);
    return subset(rows, weights_(rows));
  }

  /// The same with other weights, a positive one for each of `rows`.
  [[nodiscard]] training_set subset(const std::vector<index_t>& rows, vector<Real> weights) const {
    check_rows(rows);
    detail::check_size("training_set", "weights", weights.size(), rows.size());
    detail::check_masses("training_set", "weights", weights);
    training_set part;
    part.units_ = detail::chosen_values(units_, rows);
    part.labels_ = detail::chosen_values(labels_, rows);
    part.before_ = before_.subset(rows, units_);
    part.after_ = after_.subset(rows, units_);
    part.features_ = detail::chosen_rows(features_, rows);
    part.weights_ = std::move(weights);
    part.ends_ = detail::chosen_values(ends_, rows);
    part.sizes_ = sizes_;
    part.covariates_ = covariates_;
    part.response_domain_ = response_domain_;
    part.logarithmic_ = logarithmic_;
    part.settle();
    return part;
  }

  /// For the library's own use.
  [[nodiscard]] detail::unit_batch<Real> batch(const std::vector<index_t>& rows) const {
    return {before_.rows(rows, units_), after_.rows(rows, units_),
            detail::chosen_rows(features_, rows), weights_(rows)};
  }

  [[nodiscard]] index_t size() const { return std::ssize(units_); }
  [[nodiscard]] const matrix<Real>& before() const { return before_.held; }  ///< On `level_grid`.
  [[nodiscard]] const matrix<Real>& after() const { return after_.held; }
  [[nodiscard]] const vector<Real>& weights() const { return weights_; }  ///< They total 1.

  /// As in a `covariate_table` whose first covariate is `before`.
  [[nodiscard]] const matrix<Real>& features() const { return features_; }
  [[nodiscard]] matrix<Real> other_features() const {  ///< Those that follow `before`'s.
    return features_.rightCols(features_.cols() - main_features());
  }
  [[nodiscard]] const std::vector<index_t>& sizes() const { return sizes_; }
  [[nodiscard]] const std::vector<covariate_info>& covariates() const { return covariates_; }

  /// Whether there is a main distribution. If not, `before()` has no columns.
  [[nodiscard]] bool has_main() const { return before().cols() > 0; }

  /// Whether there is any covariate but that.
  [[nodiscard]] bool has_others() const { return features_.cols() > main_features(); }

  /// Where each row stood in the ranges that were given.
  [[nodiscard]] const std::vector<index_t>& units() const { return units_; }

  /// The rows of each group.
  [[nodiscard]] const std::vector<std::vector<index_t>>& groups() const { return groups_; }

  /// The place in `groups()` of row i's group.
  [[nodiscard]] index_t group_of(index_t i) const { return group_of_[i]; }

  /// The label of each row's group.
  [[nodiscard]] const std::vector<index_t>& labels() const { return labels_; }

  [[nodiscard]] bool logarithmic() const { return logarithmic_; }

  /// Kish's effective number of independent groups: 1 over the sum of their squared weights.
  [[nodiscard]] Real effective_size() const { return effective_size_; }

  /// Row i as a model's `quantiles(x)` takes it.
  [[nodiscard]] covariate<Real> covariate_of(index_t i) const {
    return {main_of(i), features_.row(i).tail(features_.cols() - main_features())};
  }

  /// Row i's main covariate and its response, on the grid.
  [[nodiscard]] vector<Real> main_of(index_t i) const { return before_.row(i, units_); }
  [[nodiscard]] vector<Real> response_of(index_t i) const { return after_.row(i, units_); }

  /// What the main covariates span; an unbounded law counts as far as the grid reaches.
  [[nodiscard]] interval<Real> domain() const {
    return has_main() ? hull(&unit_ends::before) : interval<Real>{0, 0};
  }

  /// What their curves on the grid span.
  [[nodiscard]] interval<Real> grid_domain() const { return hull(&unit_ends::on_grid); }

  /// The values that a response can take: the user's domain, or else the whole line cut at any
  /// extreme that three or more and at least half of the responses share, such as age 0.
  [[nodiscard]] interval<Real> response_range() const {
    if (response_domain_) return *response_domain_;
    interval<Real> span = hull(&unit_ends::after);
    const auto is_shared = [&](Real interval<Real>::*end) {
      const auto count = std::count_if(ends_.begin(), ends_.end(), [&](const unit_ends& each) {
        return each.after.*end == span.*end;
      });
      return count >= 3 && 2 * count >= size();
    };
    if (!is_shared(&interval<Real>::lower)) span.lower = -detail::infinity<Real>();
    if (!is_shared(&interval<Real>::upper)) span.upper = detail::infinity<Real>();
    return span;
  }

 private:
  struct unit_ends {
    interval<Real> before;
    interval<Real> after;
    interval<Real> on_grid{};  ///< Of `before`.
  };

  training_set() = default;

  [[nodiscard]] index_t main_features() const { return has_main() ? level_grid<Real>::blocks : 0; }

  void check_rows(const std::vector<index_t>& rows) const {
    if (rows.empty()) detail::reject("training_set", "rows is empty");
    for (const index_t i : rows) detail::check_between("training_set", "a row", i, 0, size() - 1);
  }

  [[nodiscard]] interval<Real> hull(interval<Real> unit_ends::*which) const {
    interval<Real> span = ends_.front().*which;
    for (const unit_ends& each : ends_)
      span = {std::min(span.lower, (each.*which).lower), std::max(span.upper, (each.*which).upper)};
    return span;
  }

  /// Checks the responses of some consecutive rows, and enters their features and ends.
  void survey(const std::vector<index_t>& rows) {
    const matrix<Real> x = before_.rows(rows, units_);
    const matrix<Real> y = after_.rows(rows, units_);
    for (index_t k = 0; response_domain_ && k < y.rows(); ++k) {
      if (response_domain_->contains(y(k, 0)) && response_domain_->contains(y(k, y.cols() - 1)))
        continue;
      detail::reject("training_set", "after[", units_[rows[k]],
                     "] reaches outside response_domain [", response_domain_->lower, ", ",
                     response_domain_->upper, "]");
    }
    if (!has_main()) return;
    features_.block(rows[0], 0, x.rows(), main_features()) = detail::block_means(x);
    for (index_t k = 0; k < x.rows(); ++k) {
      unit_ends& ends = ends_[rows[k]];
      const interval<Real> law = ends.before;
      ends.before = ends.on_grid = {x(k, 0), x(k, x.cols() - 1)};
      if (detail::is_finite(law.lower)) ends.before.lower = std::min(law.lower, ends.on_grid.lower);
      if (detail::is_finite(law.upper)) ends.before.upper = std::max(law.upper, ends.on_grid.upper);
    }
  }

  /// Scales the weights to total 1, and gathers the groups.
  void settle() {
    weights_ /= weights_.sum();
    group_of_ = detail::numbered_labels(labels_);
    groups_.resize(*std::max_element(group_of_.begin(), group_of_.end()) + 1);
    vector<Real> totals = vector<Real>::Zero(std::ssize(groups_));
    for (index_t i = 0; i < size(); ++i) {
      groups_[group_of_[i]].push_back(i);
      totals[group_of_[i]] += weights_[i];
    }
    effective_size_ = 1 / totals.squaredNorm();
  }

  std::vector<index_t> units_;
  std::vector<index_t> labels_;
  detail::curve_source<Real> before_;
  detail::curve_source<Real> after_;
  matrix<Real> features_;
  vector<Real> weights_;
  std::vector<index_t> sizes_;
  std::vector<covariate_info> covariates_;
  std::vector<std::vector<index_t>> groups_;
  std::vector<index_t> group_of_;
  Real effective_size_ = 0;
  std::vector<unit_ends> ends_;
  std::optional<interval<Real>> response_domain_;
  bool logarithmic_ = false;
};

}  // namespace monge
