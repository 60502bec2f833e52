// The two series that a correction learns from, sorted once by season, fold and value.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/jackknife_summary.hpp>
#include <monge/measure/empirical.hpp>
#include <monge/measure/far_values.hpp>
#include <monge/prediction/correction/forms.hpp>
#include <monge/regression/series.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string_view>
#include <vector>

namespace monge::detail {

/// Side 0 is the model, and side 1 the observations.
template <class Real>
class training_series {
 public:
  /// A fold is a third of the time. Shorter ones are noisier than the series that will be
  /// corrected, and would favour too much smoothing: on nine climate series, five folds erred 1%
  /// more.
  static constexpr index_t most_folds = 3;

  training_series(const long_series<Real>& model, const long_series<Real>& observed,
                  const correction_options& options) {
    check_both_or_neither(function, "blocks", model.blocks, observed.blocks);
    check_both_or_neither(function, "seasons", options.model_seasons, options.observed_seasons);
    std::array rows{
        rows_by_season("model_seasons", options.model_seasons, model.values.size()),
        rows_by_season("observed_seasons", options.observed_seasons, observed.values.size())};
    for (const auto& [label, own] : rows[0]) {
      if (std::min(std::ssize(own), std::ssize(rows[1][label])) >= min_season_length)
        seasons_.push_back(label);
    }
    if (seasons_.empty()) {
      reject(function, "no season has ", min_season_length, " values or more in both series");
    }
    check_between(function, "the number of seasons", index_t{std::ssize(seasons_)}, 1, max_seasons);

    // Without two blocks, each season is cut into stretches, or dealt at random if it is sorted.
    const series_parts blocks = join_blocks({model.blocks, observed.blocks}, most_folds);
    folds_ = blocks.count > 1 ? blocks.count : most_folds;
    for (std::size_t side = 0; side < 2; ++side) {
      const vector<Real>& values = side == 0 ? model.values : observed.values;
      random_engine rng(options.seed, 1);
      std::vector<index_t> folds(static_cast<std::size_t>(values.size()), folds_);
      for (const index_t label : seasons_) {
        const std::vector<index_t>& own = rows[side][label];
        const vector<Real> x = values(own);
        std::vector<index_t> parts = blocks.count > 1 ? own : stretches(x.size(), folds_);
        if (blocks.count < 2 && is_sorted_by_value(x)) shuffle(rng, parts);
        for (std::size_t i = 0; i < own.size(); ++i) {
          if (blocks.count > 1) parts[i] = blocks.of[side][own[i]];
          folds[own[i]] = parts[i];
        }
        samples_[side].emplace_back(x, parts);
      }
      const bool is_all = std::ssize(rows[side][seasons_[0]]) == values.size();
      samples_[side].push_back(is_all ? samples_[side][0] : parted_sample<Real>(values, folds));
    }
    rules_ = rules_of(samples_[0].back().all(), samples_[1].back().all(), options);
  }

  [[nodiscard]] const std::vector<index_t>& seasons() const { return seasons_; }
  [[nodiscard]] index_t folds() const { return folds_; }

  [[nodiscard]] const value_rules<Real>& rules() const { return rules_; }

  /// Whether both series have values of a season both in the fold and outside it.
  [[nodiscard]] bool can_score(index_t s, index_t fold) const {
    return std::all_of(samples_.begin(), samples_.end(), [&](const auto& side) {
      const double share = side[s].share(fold);
      return share > 0 && share < 1;
    });
  }

  /// The quantiles without the fold `left_out`. A season that lies wholly in it keeps its own.
  [[nodiscard]] season_quantiles<Real> quantiles(std::size_t side, const vector<Real>& levels,
                                                 index_t left_out = -1) const {
    season_quantiles<Real> table(levels.size(), std::ssize(samples_[side]));
    for (index_t s = 0; s < table.cols(); ++s) {
      const vector<Real> rest = samples_[side][s].without(left_out);
      table.col(s) = interpolated_quantiles(
          rules_.cleaned(rest.size() > 0 ? rest : samples_[side][s].all()), levels);
    }
    return table;
  }

  [[nodiscard]] season_samples<Real> fold(std::size_t side, index_t k) const {
    return each_season(side, [k](const auto& sample) { return sample.only(k); });
  }

  [[nodiscard]] season_samples<Real> by_season(std::size_t side) const {
    return each_season(side, [](const auto& sample) { return sample.all(); });
  }

 private:
  static constexpr std::string_view function = "fit_correction";

  template <class Take>
  [[nodiscard]] season_samples<Real> each_season(std::size_t side, const Take& take) const {
    season_samples<Real> x;
    for (std::size_t s = 0; s < seasons_.size(); ++s)
      x.push_back(rules_.cleaned(take(samples_[side][s])));
    return x;
  }

  [[nodiscard]] static std::map<index_t, std::vector<index_t>> rows_by_season(
      std::string_view name, const std::vector<index_t>& labels, index_t size) {
    if (labels.empty()) return {{0, identity_order(size)}};
    check_size(function, name, labels.size(), size);
    std::map<index_t, std::vector<index_t>> rows;
    for (index_t i = 0; i < size; ++i) rows[labels[i]].push_back(i);
    return rows;
  }

  /// From all the values of the model and of the observations, in increasing order.
  [[nodiscard]] static value_rules<Real> rules_of(const vector<Real>& x, const vector<Real>& y,
                                                  const correction_options& options) {
    using std::sqrt;
    constexpr double least_dry_share = 0.01;
    constexpr double rounding_below_zero = 1e-3;  // Of the model's largest value.
    constexpr double trace_share = 0.05;      // Of the model's mean: 0.1 mm in a temperate climate.
    constexpr double most_spread_ratio = 10;  // A wider one is taken for a difference of units.

    value_rules<Real> rules;
    const index_t zeros = (y.array() == 0).count();
    rules.dry_days = !options.logarithmic && y[0] == 0 && zeros > 1 &&
                     double(zeros) >= least_dry_share * double(y.size());
    const Real lowest = rules.dry_days ? Real(-Real(rounding_below_zero) * x.maxCoeff()) : Real(0);
    rules.non_negative = !options.logarithmic && y[0] >= 0 && x[0] >= lowest && x.mean() > 0;
    if (rules.non_negative && (rules.dry_days || x[0] == 0))
      rules.trace = Real(trace_share) * x.mean();

    // A classical form has the tails and the units of its published formula.
    rules.chord_tails = !options.by;
    const auto spread = [](const vector<Real>& v) {
      return Real(sqrt((v.array() - v.mean()).square().mean()));
    };
    const Real ratio = spread(y) / spread(x);
    if (!options.by && ratio > 0 && is_finite(ratio) &&
        (ratio > Real(most_spread_ratio) || ratio * Real(most_spread_ratio) < 1))
      rules.scale = ratio;

    if (const auto& domain = options.response_domain) {
      check_positive(function, "the width of response_domain", domain->width());
      rules.range = domain->template cast<Real>();
    } else if (const auto top = piled_end(std::array{empirical_measure<Real>(y)})) {
      // Observations that pile up at the top, like a relative humidity of 100%, cannot pass it.
      if (double((y.array() == *top).count()) >= least_dry_share * double(y.size()))
        rules.range.upper = *top;
    }
    return rules;
  }

  std::vector<index_t> seasons_;
  index_t folds_ = 0;
  /// For each side, a sample for each season and a last one of all the values.
  std::array<std::vector<parted_sample<Real>>, 2> samples_;
  value_rules<Real> rules_;
};

}  // namespace monge::detail
