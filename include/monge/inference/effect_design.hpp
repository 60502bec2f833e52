// The columns that stand for the terms of a regression, and the checks that they can be told apart.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/student.hpp>
#include <monge/core/types.hpp>
#include <monge/inference/growing_design.hpp>
#include <monge/inference/thinning.hpp>
#include <monge/inference/unit_variable.hpp>
#include <monge/inference/units.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

namespace monge {

/// The most curves of effects: one for each number, and for each category but a term's first.
inline constexpr index_t max_effect_curves = 100;

/// The fewest independent units in a category. Two would give its noise one degree of freedom.
inline constexpr index_t min_category_units = 3;

namespace detail {

[[nodiscard]] inline index_t columns_of_term(const unit_variable& term) {
  return std::max<index_t>(1, std::ssize(term.categories) - 1);
}

template <class Real>
class effect_design {
 public:
  /// `units` must outlive this. The model is to have so many `further` columns.
  effect_design(std::string_view function, const std::vector<unit_variable>& terms,
                const grouped_units& units, index_t further)
      : units_(&units), model_(units), coefficients_(1 + further) {
    if (terms.empty()) reject(function, "terms is empty");
    for (const unit_variable& term : terms) {
      check_variable(function, term, units);
      coefficients_ += columns_of_term(term);
      if (coefficients_ - 1 - further > max_effect_curves) {
        reject(function, "with '", term.name, "' there are more than ", max_effect_curves,
               " effects to estimate, which is the limit");
      }
    }
    // Each unit that is left out must leave a fit, and a residual to show its noise.
    if (units.units < coefficients_ + 2 || units.groups < min_category_units) {
      reject(function, "there are too many terms for the units: ", coefficients_,
             " coefficients, with the intercept", further > 0 ? " and three for the baseline" : "",
             ", take ", coefficients_ + 2, " units in ", min_category_units,
             " independent groups, and there are ", units.units, " in ", units.groups);
    }
    for (const unit_variable& term : terms) check_spread(function, term);

    columns_ = matrix<Real>::Zero(units.shares.size(), coefficients_ - 1 - further);
    for (const unit_variable& term : terms) {
      for (index_t c = 0; c < columns_of_term(term); ++c) add_column(function, term, c + 1);
    }
    const matrix<Real> leave_out = model_.leave_out_weights(model_.solver());
    for (index_t k = 0; k < columns_.cols(); ++k) {
      if (leave_out.col(k).stableNorm() < 1e8 * model_.solver().col(k).stableNorm()) continue;
      reject(function, "the effect of ", names_[k],
             " rests on one unit or group alone, so its error cannot be told");
    }
  }

  [[nodiscard]] const grouped_units& units() const { return *units_; }
  [[nodiscard]] const matrix<Real>& columns() const { return columns_; }
  [[nodiscard]] const growing_design<Real>& model() const { return model_; }
  [[nodiscard]] index_t coefficients() const { return coefficients_; }

  /// The size to which samples of these `sizes` (0 for a law that is none) must be thinned so that
  /// their bias, which goes as 1 / size, no longer clearly depends on the terms. It is 0 if they
  /// can stay whole. The sizes tried are the median, the lower quartile, and so on down to the
  /// least.
  [[nodiscard]] index_t harmless_size(const std::vector<index_t>& sizes) const {
    std::vector<index_t> sorted;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      if (sizes[i] > 0 && units_->shares[index_t(i)] > 0) sorted.push_back(sizes[i]);
    }
    std::sort(sorted.begin(), sorted.end());
    index_t size = 0;
    for (std::size_t rank = sorted.size(); rank > 0 && bias_depends_on_terms(sizes, size);) {
      rank /= 2;
      size = std::min(sorted[rank], most_counted);
    }
    return size;
  }

 private:
  /// By the classical t of each coefficient, at 1% for all together. A bias whose own t is smaller
  /// is a small part of the noise, and moves an effect's t by less still.
  [[nodiscard]] bool bias_depends_on_terms(const std::vector<index_t>& sizes, index_t most) const {
    using std::sqrt;
    const vector<Real> bias = vector<Real>::NullaryExpr(columns_.rows(), [&](index_t i) {
      const index_t size = sizes[i] > 0 ? std::min(sizes[i], most_counted) : most_counted;
      return 1 / Real(most > 0 ? std::min(size, most) : size);
    });
    const vector<Real> y = model_.centered(bias);
    const Real freedom(units_->units - model_.rank());
    const Real noise = std::max<Real>(model_.residuals(y).norm() / sqrt(freedom), Real(1e-12));
    const Real t = (unit_columns(model_.solver()).transpose() * y).cwiseAbs().maxCoeff() / noise;
    return 2 * Real(columns_.cols()) * student_tail(freedom, t) < Real(0.01);
  }

  /// A number that is the same for all but a few units is a category of those few.
  void check_spread(std::string_view function, const unit_variable& term) const {
    if (!term.categories.empty()) {
      static_cast<void>(units_by_category(function, term, *units_, min_category_units));
      return;
    }
    std::vector<double> values;
    for (index_t i = 0; i < units_->shares.size(); ++i) {
      if (units_->shares[i] > 0) values.push_back(term.values[i]);
    }
    const double median = quantile(empirical_measure<double>(values), 0.5);
    const index_t others = units_->only([&](index_t i) { return term.values[i] != median; }).groups;
    if (others == 0) {
      reject(function, "'", term.name, "' is constant: it is ", median, " for every unit");
    }
    if (others < min_category_units && units_->groups > 2 * others) {
      reject(function, "'", term.name, "' is other than ", median, " for only ", others,
             others == 1 ? " independent unit" : " independent units", ", and it takes ",
             min_category_units);
    }
  }

  void add_column(std::string_view function, const unit_variable& term, index_t category) {
    const index_t k = std::ssize(names_);
    const bool is_number = term.categories.empty();
    names_.push_back("'" + term.name + "'" +
                     (is_number ? "" : " being '" + term.categories[category] + "'"));
    for (index_t i = 0; i < columns_.rows(); ++i) {
      if (units_->shares[i] == 0) continue;
      columns_(i, k) = is_number ? term.values[i] : double(term.values[i] == double(category));
    }
    const Real noise = 16 * Real(epsilon<double>()) * columns_.col(k).cwiseAbs().maxCoeff();
    if (model_.add_term(columns_.col(k), noise)) return;

    const vector<Real> column = model_.centered(columns_.col(k));
    std::string partners;
    for (index_t j = 0; j < k; ++j) {
      const Real part =
          model_.solver().col(j).dot(column) * model_.centered(columns_.col(j)).norm();
      if (square(part) > Real(1e-8) * column.squaredNorm()) {
        partners += (partners.empty() ? "" : " and ") + names_[j];
      }
    }
    if (partners.empty()) reject(function, names_[k], " is constant but for rounding");
    reject(function, names_[k], " is collinear with ", partners,
           ", so their effects cannot be told apart: leave one of them out");
  }

  const grouped_units* units_;
  growing_design<Real> model_;
  index_t coefficients_;
  matrix<Real> columns_;
  std::vector<std::string> names_;
};

}  // namespace detail
}  // namespace monge
