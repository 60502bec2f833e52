// What a unit's response is predicted from.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/empirical.hpp>
#include <monge/prediction/grid.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace monge {

/// What a covariate is. Its features are the numbers by which a model sees it.
enum class covariate_kind : std::uint8_t {
  main,          ///< The distribution `before`. It comes first, if there is one.
  distribution,  ///< A further one. The features of either are its means over 32 blocks of levels.
  scalar,
  category,  ///< Its features are an indicator for each category.
};

/// What a table, and a model that was fitted to it, know of one covariate.
struct covariate_info {
  covariate_kind kind = covariate_kind::main;
  std::string name{};  ///< It may be empty.
  std::vector<std::string> categories{};
  interval<double> range{};  ///< What a scalar, or a further distribution's features, spanned.

  [[nodiscard]] bool is_distribution() const { return kind <= covariate_kind::distribution; }

  /// The number of its features.
  [[nodiscard]] index_t size() const {
    if (is_distribution()) return level_grid<>::blocks;
    return kind == covariate_kind::scalar ? 1 : std::ssize(categories);
  }

  /// For a message about the k-th covariate.
  [[nodiscard]] std::string label(std::size_t k) const {
    return "covariate " + (name.empty() ? std::to_string(k) : '"' + name + '"');
  }
};

/// Takes the place of the main distribution in a call to a model that has none.
struct no_distribution {
  using value_type = double;
  friend double quantile(const no_distribution& /*law*/, double /*level*/) { return 0; }
};

/// Scalar outcomes as responses. A prediction's `average` is then the outcome's. Throws
/// std::invalid_argument if one is not finite.
template <ContiguousNumbers Values>
[[nodiscard]] std::vector<empirical_measure<double>> point_masses(const Values& values) {
  const vector<double> numbers = detail::to_vector<double>(values);
  detail::check_all_finite("point_masses", "values", numbers);
  std::vector<empirical_measure<double>> laws;
  for (const double value : numbers) laws.emplace_back(std::array{value});
  return laws;
}

namespace detail {

[[nodiscard]] inline std::vector<index_t> sizes_of(const std::vector<covariate_info>& covariates) {
  std::vector<index_t> sizes;
  sizes.reserve(covariates.size());
  for (const covariate_info& each : covariates) sizes.push_back(each.size());
  return sizes;
}

[[nodiscard]] inline bool has_main(const std::vector<covariate_info>& covariates) {
  return !covariates.empty() && covariates.front().kind == covariate_kind::main;
}

/// Takes a distribution's features, as a row, to its first four L-moments: its mean, spread, skew
/// and weight of tails. They are the integrals of Q(p) against Legendre's polynomials in 2 p - 1.
template <class Real>
[[nodiscard]] matrix<Real> l_moment_weights() {
  const auto& grid = level_grid<Real>::get();
  const Eigen::ArrayX<Real> t = 2 * grid.levels.array() - 1;
  matrix<Real> legendre = matrix<Real>::Ones(4, t.size());
  legendre.row(1) = t;
  legendre.row(2) = (3 * t.square() - 1) / 2;
  legendre.row(3) = (5 * t.cube() - 3 * t) / 2;
  // On the grid too, all but the first must be blind to a shift.
  legendre.bottomRows(3).colwise() -= vector<Real>(legendre.bottomRows(3) * grid.weights);
  return grid.block_weights.asDiagonal() * block_means(legendre).transpose();
}

}  // namespace detail

/// Covariates beside the main distribution, or in its place: distributions, numbers and categories.
/// Each `add_` function copies the table once. It throws std::invalid_argument if the number of
/// units differs from the table's, a value is not finite, or the features would pass
/// `max_features`. The program finds a saved model's covariates by their names.
template <RealNumber Real = double>
class covariate_table {
 public:
  /// The most numbers that may describe a unit. A distribution takes 32, a scalar one, and a
  /// category one for each of its values.
  static constexpr index_t max_features = 2048;

  /// Adds a covariate that has one distribution for each unit.
  template <MeasureRange Measures>
  covariate_table& add_distributions(const Measures& measures, std::string name = {}) {
    matrix<Real> means(static_cast<index_t>(std::size(measures)), level_grid<Real>::blocks);
    for (index_t i = 0; i < means.rows(); ++i)
      means.row(i) = detail::curve_blocks(detail::grid_curve<Real>(measures[i], "measures", i));
    return append(means, "measures", {covariate_kind::distribution, std::move(name)});
  }

  /// Adds a covariate that has one number for each unit.
  template <ContiguousNumbers Values>
  covariate_table& add_scalars(const Values& values, std::string name = {}) {
    const vector<Real> numbers = detail::to_vector<Real>(values);
    detail::check_all_finite("covariate_table", "values", numbers);
    return append(numbers, "values", {covariate_kind::scalar, std::move(name)});
  }

  /// Adds a covariate that has one label for each unit.
  covariate_table& add_categories(const std::vector<std::string>& labels, std::string name = {}) {
    const std::set<std::string> distinct(labels.begin(), labels.end());
    return append_labels(
        labels, {covariate_kind::category, std::move(name), {distinct.begin(), distinct.end()}});
  }

  /// The same units with the features that a model expects, whose `covariates` these are. Throws
  /// unless the kinds and any names agree, and the model has seen every category.
  [[nodiscard]] covariate_table coded_as(const std::vector<covariate_info>& trained) const {
    const std::size_t first = detail::has_main(trained) ? 1 : 0;
    const auto agree = [](const covariate_info& a, const covariate_info& b) {
      return a.kind == b.kind && (a.name == b.name || a.name.empty() || b.name.empty());
    };
    if (!std::equal(covariates_.begin(), covariates_.end(),
                    trained.begin() + static_cast<index_t>(first), trained.end(), agree)) {
      detail::reject("predict", "others must hold the covariates of training, in the same order");
    }
    covariate_table coded;
    index_t start = 0;
    for (std::size_t k = 0; k < covariates_.size(); start += sizes_[k++]) {
      const matrix<Real> block = features_.middleCols(start, sizes_[k]);
      if (covariates_[k].kind != covariate_kind::category) {
        coded.append(block, "others", covariates_[k]);
        continue;
      }
      std::vector<std::string> labels;
      for (index_t i = 0, column = 0; i < size(); ++i) {
        block.row(i).maxCoeff(&column);
        labels.push_back(covariates_[k].categories[column]);
      }
      coded.append_labels(labels, trained[first + k]);
    }
    return coded;
  }

  /// Unit i's covariates, as a predictor takes them. Throws std::invalid_argument if there is no
  /// such unit.
  [[nodiscard]] vector<Real> unit(index_t i) const {
    if (sizes_.empty()) return {};
    detail::check_between("covariate_table", "i", i, 0, size() - 1);
    return features_.row(i);
  }

  [[nodiscard]] index_t size() const { return features_.rows(); }  ///< The number of units.

  /// A row for each unit, in which each covariate takes as many columns as its entry of `sizes()`.
  [[nodiscard]] const matrix<Real>& features() const { return features_; }
  [[nodiscard]] const std::vector<index_t>& sizes() const { return sizes_; }
  [[nodiscard]] const std::vector<covariate_info>& covariates() const { return covariates_; }

 private:
  void check_room(const covariate_info& info) const {
    if (features_.cols() + info.size() <= max_features) return;
    detail::reject("covariate_table", info.label(sizes_.size()),
                   " brings the number of features to ", features_.cols() + info.size(),
                   ", but the limit is ", max_features);
  }

  covariate_table& append(const matrix<Real>& more, std::string_view name, covariate_info info) {
    if (!sizes_.empty()) detail::check_size("covariate_table", name, more.rows(), size());
    check_room(info);
    if (more.size() > 0)
      info.range = {static_cast<double>(more.minCoeff()), static_cast<double>(more.maxCoeff())};
    features_.conservativeResize(more.rows(), features_.cols() + more.cols());
    features_.rightCols(more.cols()) = more;
    sizes_.push_back(more.cols());
    covariates_.push_back(std::move(info));
    return *this;
  }

  covariate_table& append_labels(const std::vector<std::string>& labels, covariate_info info) {
    check_room(info);
    std::map<std::string, index_t> columns;
    for (index_t j = 0; j < info.size(); ++j) columns[info.categories[j]] = j;
    matrix<Real> indicators = matrix<Real>::Zero(std::ssize(labels), info.size());
    for (index_t i = 0; i < indicators.rows(); ++i) {
      const auto found = columns.find(labels[i]);
      if (found == columns.end()) {
        detail::reject("predict", info.label(sizes_.size()), " has the category \"", labels[i],
                       "\", which the model has not seen");
      }
      indicators(i, found->second) = 1;
    }
    return append(indicators, "labels", std::move(info));
  }

  matrix<Real> features_;
  std::vector<index_t> sizes_;
  std::vector<covariate_info> covariates_;
};

/// One unit's covariates.
template <RealNumber Real = double>
struct covariate {
  vector<Real> quantiles;  ///< Of the main distribution, on the grid. Empty if there is none.
  vector<Real> features;   ///< Its block means, then the unit's row of a `covariate_table`.

  covariate(vector<Real> on_grid, const vector<Real>& others)
      : quantiles(std::move(on_grid)),
        features(quantiles.size() / level_grid<Real>::block_size + others.size()) {
    if (quantiles.size() > 0)
      features.head(level_grid<Real>::blocks) = detail::curve_blocks(quantiles);
    features.tail(others.size()) = others;
  }
};

namespace detail {

/// What a model says of one unit. The leverage is the curve's variance over that of a residual.
template <class Real>
struct curve_estimate {
  vector<Real> quantiles;
  Real leverage;
};

}  // namespace detail
}  // namespace monge
