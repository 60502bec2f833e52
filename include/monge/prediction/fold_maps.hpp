// The paper's map for each fold of a validation, by least squares on summaries that folds share.
#pragma once

#include <monge/basis/builtin.hpp>
#include <monge/basis/map_space.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/domains.hpp>
#include <monge/loss/least_squares.hpp>
#include <monge/loss/summary.hpp>
#include <monge/prediction/chosen.hpp>
#include <monge/prediction/models/map.hpp>
#include <monge/regression/fit.hpp>

#include <algorithm>
#include <utility>
#include <vector>

namespace monge::detail {

/// A fold's domains are those of its training units, as they would be in `fit`. They differ from
/// the whole data's only where the fold holds an extreme. Knots that follow the data come from the
/// four fifths of the folds that are not in the fold's own fifth. So at most nine summaries serve
/// all the folds, and nothing of a held-out pair has a part in its map. A fold's loss is the sum
/// over the other folds: its own sums are not added and then subtracted.
template <class Real>
class fold_maps {
 public:
  /// `units[k]` is held out in fold `fold[k]`.
  template <MeasureRange Before, MeasureRange After>
  fold_maps(const Before& before, const After& after, const std::vector<index_t>& units,
            const std::vector<index_t>& fold, index_t folds, const fit_options& options) {
    const auto domains =
        training_domains(before, "before", units, fold, folds, options.domain, options.levels);
    const auto ranges = training_domains(after, "after", units, fold, folds,
                                         options.response_domain, options.levels);
    const bool follows_data =
        options.basis == basis_kind::automatic || options.basis == basis_kind::ispline;
    const auto fifth = [&](index_t f) { return follows_data ? f % 5 : 0; };
    for (index_t f = 0; f < folds; ++f) {
      index_t same = 0;
      while (domains[same] != domains[f] || ranges[same] != ranges[f] || fifth(same) != fifth(f))
        ++same;
      summary_of_.push_back(same < f ? summary_of_[same] : std::ssize(summaries_));
      if (same < f) continue;

      std::vector<index_t> pairs;
      std::vector<index_t> for_knots;
      batch_options batch{.threads = options.threads};
      for (std::size_t k = 0; k < units.size(); ++k) {
        const bool is_outside = !holds(domains[f], before[units[k]], options.levels) ||
                                !holds(ranges[f], after[units[k]], options.levels);
        if (is_outside && fold[k] == f) continue;
        pairs.push_back(units[k]);
        batch.groups.push_back(fold[k]);
        if (!follows_data || fifth(fold[k]) != fifth(f)) for_knots.push_back(units[k]);
      }
      batch.weights = chosen_values(options.weights, pairs);
      const fit_options basis{.degree = options.degree,
                              .basis = options.basis,
                              .top = options.top,
                              .domain = domains[f].template cast<double>(),
                              .response_domain = ranges[f].template cast<double>(),
                              .weights = chosen_values(options.weights, for_knots),
                              .groups = chosen_values(options.groups, for_knots),
                              .levels = options.levels,
                              .threads = options.threads};
      summaries_.emplace_back(
          map_space(make_basis<chosen_measures<Before>, chosen_measures<After>, Real>(
                        {before, for_knots}, {after, for_knots}, basis),
                    domains[f], ranges[f], options.top),
          summary_options{.groups = folds, .levels = options.levels, .finite_samples = false});
      summaries_.back().add(chosen_measures(before, pairs), chosen_measures(after, pairs), batch);
    }
  }

  /// The map of the units outside a fold, and the status of its least squares.
  [[nodiscard]] std::pair<map_model<Real>, solver_status> without(index_t fold) const {
    const auto& summary = summaries_[summary_of_[fold]];
    vector<Real> multiples = vector<Real>::Ones(summary.groups());
    multiples[fold] = 0;
    const auto solution = simplex_least_squares(smoothed(summary.loss(multiples), summary.space()));
    return {{{summary.space(), solution.coefficients}}, solution.status};
  }

 private:
  /// Adds a slight penalty on the squared slope, so that the map runs straight across a stretch
  /// without covariates, where the loss alone would leave it anywhere. A function that rises over a
  /// width w adds about theta^2 / w to the integral of that square.
  [[nodiscard]] static quadratic_loss<Real> smoothed(const quadratic_loss<Real>& loss,
                                                     const map_space<builtin_basis<Real>>& space) {
    const std::vector<Real> knots = space.basis().knots();
    if (knots.empty()) return loss;
    const auto knot = [&](index_t j) {
      return j < 0 ? Real(0) : j < std::ssize(knots) ? knots[j] : Real(1);
    };
    constexpr double penalty = 1e-7;  // Where there are data, it blurs over 0.03% of the domain.
    const index_t degree = space.basis().degree();
    matrix<Real> gram = loss.gram();
    for (index_t k = 1; k < space.basis().size(); ++k) {
      const Real width = (knot(k - 1) - knot(k - 1 - degree)) / Real(degree);
      gram(k, k) += Real(penalty) * loss.gram()(0, 0) / width;
    }
    return {gram, loss.linear(), loss.constant()};
  }

  template <Measure M>
  [[nodiscard]] static bool holds(const interval<Real>& domain, const M& m,
                                  const level_weights& levels) {
    const auto ends = weighted_bounds(m, levels).template cast<Real>();
    return domain.contains(ends.lower) && domain.contains(ends.upper);
  }

  template <MeasureRange Measures>
  [[nodiscard]] static std::vector<interval<Real>> training_domains(
      const Measures& measures, std::string_view name, const std::vector<index_t>& units,
      const std::vector<index_t>& fold, index_t folds, const std::optional<interval<double>>& given,
      const level_weights& levels) {
    std::vector<interval<Real>> domains;
    for (index_t f = 0; f < folds; ++f) {
      std::vector<index_t> training;
      for (std::size_t k = 0; k < units.size(); ++k) {
        if (fold[k] != f) training.push_back(units[k]);
      }
      domains.push_back(given ? given->template cast<Real>()
                              : domain_of(chosen_measures(measures, training), name, {}, levels)
                                    .template cast<Real>());
    }
    return domains;
  }

  std::vector<loss_summary<builtin_basis<Real>>> summaries_;
  std::vector<index_t> summary_of_;
};

}  // namespace monge::detail
