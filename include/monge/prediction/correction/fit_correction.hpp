// Training a correction: the forms are weighed by their errors on held-out stretches of time.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/least_squares.hpp>
#include <monge/loss/quadratic_loss.hpp>
#include <monge/prediction/correction/forms.hpp>
#include <monge/prediction/correction/series_correction.hpp>
#include <monge/prediction/correction/training_series.hpp>
#include <monge/regression/series.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

namespace monge {

namespace detail {

/// Each form's squared error counts this much more than its products with the others' errors. That
/// shares the weight among forms which the held-out data can hardly tell apart.
inline constexpr double correction_ridge = 0.05;

/// The forms that the options ask for. Those by value come first.
template <class Real>
[[nodiscard]] std::vector<weighted_form<Real>> forms_for(const value_rules<Real>& rules,
                                                         index_t seasons,
                                                         const correction_options& options) {
  using use = season_use;
  const bool is_rain = rules.dry_days && rules.non_negative;
  const adjustment_kind usual =
      options.adjustment.value_or(is_rain ? adjustment_kind::ratio : adjustment_kind::difference);
  if (usual == adjustment_kind::ratio && !rules.non_negative) {
    reject("fit_correction",
           "a ratio needs values that are not negative, nor all zero in the model");
  }
  if (options.by) return {{{*options.by, usual}}};

  const bool has_neighbors = options.cyclic_seasons && seasons > 2;
  std::vector<weighted_form<Real>> forms{{{mapping_kind::value, usual}}};
  if (seasons > 1) forms.push_back({{mapping_kind::value, usual, use::pooled}});
  if (has_neighbors) forms.push_back({{mapping_kind::value, usual, use::smooth_bias}});
  std::vector adjustments{usual};
  if (!options.adjustment && rules.non_negative && !is_rain)
    adjustments.push_back(adjustment_kind::ratio);
  for (const adjustment_kind adjustment : adjustments) {
    for (const use each :
         {use::own, use::smooth_bias, use::smooth_change, use::smooth_throughout}) {
      if (each == use::own || has_neighbors)
        forms.push_back({{mapping_kind::rank, adjustment, each}});
    }
  }
  return forms;
}

/// Sets the weights, which are not negative and total 1, that minimise w' (G + ridge diag(G)) w,
/// where G holds the inner products of the forms' errors.
template <class Real>
solver_status weigh_forms(std::vector<weighted_form<Real>>& forms, matrix<Real> gram) {
  solver_status status = solver_status::converged;
  if (forms.size() == 1) return status;
  gram.diagonal() *= Real(1 + correction_ridge);
  const auto best_of_first = [&](index_t count) {
    // A form without any error leaves nothing to choose.
    vector<Real> weights = vector<Real>::Zero(gram.rows());
    index_t best = 0;
    const Real least = gram.diagonal().head(count).minCoeff(&best);
    weights[best] = 1;
    if (!(least > epsilon<Real>() * gram.trace())) return weights;
    const auto found = simplex_least_squares(
        quadratic_loss<Real>(gram.topLeftCorner(count, count) / least, vector<Real>::Zero(count)));
    if (found.status != solver_status::converged) status = found.status;
    weights.head(count) = found.coefficients;
    return weights;
  };
  const vector<Real> all = best_of_first(gram.rows());
  const vector<Real> by_value =
      best_of_first(std::count_if(forms.begin(), forms.end(), [](const auto& each) {
        return each.form.by == mapping_kind::value;
      }));
  for (index_t f = 0; f < gram.rows(); ++f) {
    forms[f].weight = all[f];
    forms[f].short_weight = by_value[f];
  }
  return status;
}

/// The forms trained without one fold, and applied to it.
template <class Real>
class held_out_fold {
 public:
  held_out_fold(const training_series<Real>& data, const series_correction<Real>& whole,
                index_t fold)
      : levels_(midpoint_levels<Real>(whole.model_quantiles.rows())),
        a_(data.quantiles(0, levels_, fold)),
        b_(data.quantiles(1, levels_, fold)),
        x_(data.fold(0, fold)),
        ranked_(whole.can_rank(x_)),
        mapping_(a_, b_, whole.rules, x_, ranked_) {
    const season_samples<Real> y = data.fold(1, fold);
    for (index_t s = 0; s < std::ssize(y); ++s) {
      if (data.can_score(s, fold)) truths_.emplace_back(s, interpolated_quantiles(y[s], levels_));
    }
  }
  held_out_fold(const held_out_fold&) = delete;
  held_out_fold& operator=(const held_out_fold&) = delete;
  ~held_out_fold() = default;

  /// The quantiles of `correct(s)` less the observed ones, with a column for each season s. It is 0
  /// where the fold cannot score the season.
  template <class Correct>
  [[nodiscard]] matrix<Real> errors(const Correct& correct) const {
    matrix<Real> gaps = matrix<Real>::Zero(levels_.size(), std::ssize(x_));
    for (const auto& [s, truth] : truths_) {
      vector<Real> y = correct(s);
      sort_values(as_span(y));
      gaps.col(s) = interpolated_quantiles(y, levels_) - truth;
    }
    return gaps;
  }

  [[nodiscard]] matrix<Real> uncorrected() const {
    return errors([&](index_t s) { return x_[s]; });
  }
  [[nodiscard]] matrix<Real> of_form(const correction_form& form) const {
    return errors([&](index_t s) { return mapping_(form, s); });
  }
  [[nodiscard]] matrix<Real> of_blend(const std::vector<weighted_form<Real>>& forms,
                                      const value_rules<Real>& rules) const {
    return errors([&](index_t s) { return blend(mapping_, forms, rules, x_[s], s, ranked_[s]); });
  }

 private:
  vector<Real> levels_;
  season_quantiles<Real> a_;
  season_quantiles<Real> b_;
  season_samples<Real> x_;
  std::vector<bool> ranked_;
  quantile_mapping<Real> mapping_;
  std::vector<std::pair<index_t, vector<Real>>> truths_;
};

/// Sets the weights and the held-out errors. The blend that is scored on a fold has the weights
/// that the other folds give, so the choice of weights is held out too.
template <class Real>
void cross_validate(const training_series<Real>& data, series_correction<Real>& fitted,
                    const progress_callback& progress) {
  const index_t forms = std::ssize(fitted.forms);
  const index_t seasons = std::ssize(fitted.seasons);
  const auto distances = [](const matrix<Real>& gaps) -> vector<Real> {
    return gaps.cwiseAbs2().colwise().mean().cwiseSqrt();
  };
  progress_meter meter(progress, "validating", data.folds() * (forms + 1));

  // Rows are seasons. The columns are the forms, then no correction, then the blend.
  matrix<Real> totals = matrix<Real>::Zero(seasons, forms + 2);
  std::deque<held_out_fold<Real>> folds;
  std::vector<matrix<Real>> grams;
  matrix<Real> gram = matrix<Real>::Zero(forms, forms);
  for (index_t k = 0; k < data.folds(); ++k) {
    const held_out_fold<Real>& fold = folds.emplace_back(data, fitted, k);
    matrix<Real> errors(fitted.model_quantiles.rows() * seasons, forms);
    for (index_t f = 0; f < forms; ++f) {
      meter.advance_or_throw();
      const matrix<Real> gaps = fold.of_form(fitted.forms[f].form);
      errors.col(f) = gaps.reshaped();
      totals.col(f) += distances(gaps);
    }
    totals.col(forms) += distances(fold.uncorrected());
    gram += grams.emplace_back(product(errors.transpose(), errors));
  }
  for (index_t k = 0; k < data.folds(); ++k) {
    meter.advance_or_throw();
    weigh_forms<Real>(fitted.forms, gram - grams[k]);
    totals.col(forms + 1) += distances(folds[k].of_blend(fitted.forms, fitted.rules));
  }
  fitted.status = weigh_forms(fitted.forms, gram);

  std::vector<index_t> scored;
  for (index_t s = 0; s < seasons; ++s) {
    index_t count = 0;
    for (index_t k = 0; k < data.folds(); ++k) count += data.can_score(s, k) ? 1 : 0;
    totals.row(s) /= Real(count);
    if (count > 0) scored.push_back(s);
  }
  if (scored.empty()) {
    reject("fit_correction",
           "no season has values of both series in two blocks, so none can be held out");
  }
  const vector<Real> means = totals(scored, Eigen::indexing::all).colwise().mean();
  for (index_t f = 0; f < forms; ++f) fitted.forms[f].error = means[f];
  fitted.uncorrected_errors = totals.col(forms);
  fitted.corrected_errors = totals.col(forms + 1);
  fitted.uncorrected_error = means[forms];
  fitted.corrected_error = means[forms + 1];
}

}  // namespace detail

/// Learns to correct a model's series towards observations, by quantile mapping. The two need not
/// be of the same length or time. It takes O(n log n) time for n values. Throws
/// std::invalid_argument if `nodes` is out of range, the seasons do not fit the series, or no
/// season has values of both series in two blocks. Check `converged()` on the result.
template <RealNumber Real>
[[nodiscard]] series_correction<Real> fit_correction(const long_series<Real>& model,
                                                     const long_series<Real>& observed,
                                                     const correction_options& options = {}) {
  detail::check_between("fit_correction", "nodes", options.nodes, 2, max_correction_nodes);
  const detail::training_series<Real> data(model, observed, options);
  const vector<Real> levels = midpoint_levels<Real>(options.nodes);
  series_correction<Real> fitted{.seasons = data.seasons(),
                                 .folds = data.folds(),
                                 .model_quantiles = data.quantiles(0, levels),
                                 .observed_quantiles = data.quantiles(1, levels),
                                 .rules = data.rules(),
                                 .seed = options.seed};
  for (const vector<Real>& x : data.by_season(0)) {
    fitted.model_ranges.push_back({x[0], x[x.size() - 1]});
    fitted.ranked_from.push_back(std::clamp<index_t>(x.size() / 4, 2, detail::fewest_to_rank));
  }
  fitted.forms = detail::forms_for(fitted.rules, std::ssize(fitted.seasons), options);
  try {
    detail::cross_validate(data, fitted, options.progress);
  } catch (const cancelled_error&) {
    fitted.status = solver_status::cancelled;
  }
  return fitted;
}

}  // namespace monge
