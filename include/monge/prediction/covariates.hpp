// What a unit's response is predicted from.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/prediction/grid.hpp>

#include <string_view>
#include <utility>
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
    append(detail::block_means(detail::grid_curves<Real>(measures, "measures")), "measures");
    return *this;
  }

  /// Adds a covariate that has one number for each unit.
  template <ContiguousNumbers Values>
  covariate_table& add_scalars(const Values& values) {
    const vector<Real> numbers = detail::to_vector<Real>(values);
    detail::check_all_finite("covariate_table", "values", numbers);
    append(numbers, "values");
    return *this;
  }

  /// Unit i's covariates, as a predictor takes them.
  [[nodiscard]] vector<Real> unit(index_t i) const {
    if (sizes_.empty()) return {};
    detail::check_between("covariate_table", "i", i, 0, features_.rows() - 1);
    return features_.row(i);
  }

  /// A row for each unit, in which each covariate takes as many columns as its entry of `sizes()`.
  [[nodiscard]] const matrix<Real>& features() const { return features_; }
  [[nodiscard]] const std::vector<index_t>& sizes() const { return sizes_; }

 private:
  void append(const matrix<Real>& more, std::string_view name) {
    if (!sizes_.empty()) detail::check_size("covariate_table", name, more.rows(), features_.rows());
    const index_t total = features_.cols() + more.cols();
    detail::check_between("covariate_table", "the number of features", total, 0, max_features);
    features_.conservativeResize(more.rows(), total);
    features_.rightCols(more.cols()) = more;
    sizes_.push_back(more.cols());
  }

  matrix<Real> features_;
  std::vector<index_t> sizes_;
};

/// One unit's covariates.
template <RealNumber Real = double>
struct covariate {
  vector<Real> quantiles;  ///< Of the main distribution, on the grid.
  vector<Real> features;   ///< Its block means, then the unit's row of a `covariate_table`.

  covariate(vector<Real> on_grid, const vector<Real>& others)
      : quantiles(std::move(on_grid)), features(level_grid<Real>::blocks + others.size()) {
    features.head(level_grid<Real>::blocks) =
        detail::block_means<Real>(quantiles.transpose()).row(0);
    features.tail(others.size()) = others;
  }
};

}  // namespace monge
