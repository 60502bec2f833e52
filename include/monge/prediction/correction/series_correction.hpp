// A trained correction, and how it is applied to a new series.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/random.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/correction/forms.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace monge {

/// A form's part in a correction.
template <RealNumber Real = double>
struct weighted_form {
  correction_form form;
  Real weight = 1;
  Real short_weight = 1;  ///< Its weight in a season that has too few new values to rank them.
  Real error = 0;         ///< Held out, if it were used alone.
};

/// A new series after correction, in its own order.
template <RealNumber Real = double>
struct corrected_series {
  vector<Real> values;
  std::vector<bool> extrapolated;  ///< Whether a value is outside its season's training range.
  index_t unranked = 0;  ///< The values that were mapped by value alone, being too few to rank.
};

namespace detail {

/// The ranks of fewer new values than this, under two years of a month's days, tell more of the
/// weather than of the climate. A short training series lowers it to a quarter of its own length.
inline constexpr index_t fewest_to_rank = 50;

/// The weighted mean of the forms, for the sorted values `x` of season `s`. It is rearranged to
/// increase with x. A mean is dry only where all its terms are, so the number of dry days is set
/// apart: it is the weighted mean of those of the two classical forms.
template <class Real>
[[nodiscard]] vector<Real> blend(const quantile_mapping<Real>& mapping,
                                 const std::vector<weighted_form<Real>>& forms,
                                 const value_rules<Real>& rules, const vector<Real>& x, index_t s,
                                 bool is_ranked) {
  if (forms.size() == 1) return mapping(forms[0].form, s);
  vector<Real> y = vector<Real>::Zero(x.size());
  Real by_rank = 0;
  for (const weighted_form<Real>& each : forms) {
    const Real weight = is_ranked ? each.weight : each.short_weight;
    if (weight > 0) y += weight * mapping(each.form, s);
    if (each.form.by == mapping_kind::rank) by_rank += weight;
  }
  sort_values(as_span(y));
  index_t split = rules.count_dry(x);  // Equal values stay equal, unless some must be dry days.
  if (rules.dry_days) {
    const auto dry = [&](mapping_kind by) {
      return Real((mapping({by, forms[0].form.adjustment}, s).array() <= 0).count());
    };
    const Real count = by_rank * dry(mapping_kind::rank) + (1 - by_rank) * dry(mapping_kind::value);
    const index_t zeros = std::min<index_t>(y.size(), std::lround(static_cast<double>(count)));
    y.head(zeros).setZero();
    split = std::max(split, zeros);
  }
  average_ties(x, y, split);
  return rules.limited(x, y);
}

}  // namespace detail

/// What `fit_correction` returns. Call it with a new series of the model.
template <RealNumber Real = double>
struct series_correction {
  std::vector<weighted_form<Real>> forms{};
  std::vector<index_t> seasons{};  ///< The labels of those that have training data, in order.
  index_t folds = 0;               ///< The parts that were held out in turn.
  /// For each season, the W_2 distance of the held-out model from the held-out observations, as a
  /// mean over the folds. NaN where no fold could score it.
  vector<Real> corrected_errors{};
  vector<Real> uncorrected_errors{};
  Real corrected_error = 0;  ///< The mean of those over the seasons.
  Real uncorrected_error = 0;
  solver_status status = solver_status::unchecked;  ///< Of the weights.

  /// The training quantiles, with a column for each season and a last one for all together.
  matrix<Real> model_quantiles{};
  matrix<Real> observed_quantiles{};
  std::vector<interval<Real>> model_ranges{};  ///< By season.
  std::vector<index_t> ranked_from{};  ///< By season: the fewest new values that are ranked.
  detail::value_rules<Real> rules{};
  std::uint64_t seed = 0;

  [[nodiscard]] bool converged() const { return status == solver_status::converged; }
  [[nodiscard]] bool has_dry_days() const { return rules.dry_days; }

  /// The place of a season among `seasons`, if it has training data.
  [[nodiscard]] std::optional<index_t> find_season(index_t label) const {
    const auto found = std::lower_bound(seasons.begin(), seasons.end(), label);
    if (found == seasons.end() || *found != label) return std::nullopt;
    return found - seasons.begin();
  }

  /// Corrects a whole new series, since ranks are taken within it. NaN is missing, and stays so.
  /// `labels` are the values' seasons, if the training series had any. It takes O(n log n) time.
  /// Throws std::invalid_argument for an infinite value, or a season with no training data.
  template <ContiguousNumbers Values>
  [[nodiscard]] corrected_series<Real> operator()(const Values& values,
                                                  const std::vector<index_t>& labels = {}) const {
    if (status == solver_status::cancelled) detail::reject(function, "its fit was cancelled");
    corrected_series<Real> result{detail::to_vector<Real>(values), {}};
    result.extrapolated.resize(static_cast<std::size_t>(result.values.size()));
    const std::vector<std::vector<index_t>> rows = sorted_rows(result.values, labels);

    detail::season_samples<Real> x;
    for (const std::vector<index_t>& each : rows)
      x.emplace_back(rules.cleaned(result.values(each)));
    const std::vector<bool> ranked = can_rank(x);
    const detail::quantile_mapping<Real> mapping(model_quantiles, observed_quantiles, rules, x,
                                                 ranked);
    for (index_t s = 0; s < std::ssize(x); ++s) {
      if (x[s].size() == 0) continue;
      result.values(rows[s]) = detail::blend(mapping, forms, rules, x[s], s, ranked[s]);
      if (!ranked[s] && forms.size() > 1) result.unranked += x[s].size();
      for (index_t i = 0; i < x[s].size(); ++i)
        result.extrapolated[rows[s][i]] = !model_ranges[s].contains(x[s][i]);
    }
    return result;
  }

  /// For each season, whether it has new values enough to rank them.
  [[nodiscard]] std::vector<bool> can_rank(const detail::season_samples<Real>& x) const {
    std::vector<bool> ranked;
    for (std::size_t s = 0; s < x.size(); ++s) ranked.push_back(x[s].size() >= ranked_from[s]);
    return ranked;
  }

 private:
  static constexpr std::string_view function = "series_correction";

  /// The rows of each season in the order of their values. With dry days, ties are in random order.
  [[nodiscard]] std::vector<std::vector<index_t>> sorted_rows(
      const vector<Real>& values, const std::vector<index_t>& labels) const {
    if (!labels.empty() || seasons.size() > 1)
      detail::check_size(function, "labels", labels.size(), values.size());
    std::vector<std::vector<index_t>> rows(seasons.size());
    for (index_t i = 0; i < values.size(); ++i) {
      using std::isnan;
      if (isnan(values[i])) continue;
      if (!detail::is_finite(values[i]))
        detail::reject(function, "values[", i, "] is ", values[i], ", but must be finite or NaN");
      const std::optional<index_t> s = labels.empty() ? 0 : find_season(labels[i]);
      if (!s)
        detail::reject(function, "labels[", i, "] is ", labels[i],
                       ", a season with no training data");
      rows[*s].push_back(i);
    }
    random_engine rng(seed, 0);
    for (std::vector<index_t>& each : rows) {
      if (rules.dry_days) shuffle(rng, each);
      const vector<Real> own = rules.cleaned(values(each));
      std::vector<index_t> order = sorted_order(detail::as_span(own));
      for (index_t& i : order) i = each[i];
      each = std::move(order);
    }
    return rows;
  }
};

}  // namespace monge
