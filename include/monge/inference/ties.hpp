// The least standard error of an estimate from tied data.
//
// On scores, counts or values that are often zero, all n units may happen to agree at a level, and
// then show no error. Yet by the rule of three, about 3 / n of the population may differ from them
// by a step. So no standard error is taken to be less than `unseen_share` of a step.
#pragma once

#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/empirical.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace monge::detail {

/// The standard error that stands for what a sum with these weights, one for each independent group
/// and none negative, may have missed. For a mean of n, it is half the share of a population that
/// goes unseen in one study of 20, which is nearly 1.5 / n.
template <class Real>
[[nodiscard]] Real unseen_share(const vector<Real>& weights) {
  using std::pow;
  const Real total = weights.sum();
  if (!(total > 0)) return 0;
  return total * (1 - pow(Real(0.05), Real((weights / total).squaredNorm()))) / 2;
}

/// The step by which an unseen unit may differ from the others, in each column of a `law_profile`.
template <class Real>
class tied_steps {
 public:
  explicit tied_steps(const vector<Real>& levels)
      : levels_(levels), columns_(static_cast<std::size_t>(levels.size() + 2)) {}

  /// Takes in column j of the units that have a share, for the levels, the mean or the spread.
  /// Values within `noise` are the same. Different columns may be added at once.
  void add(index_t j, const vector<Real>& column, const vector<Real>& shares, const Real& noise) {
    using std::abs, std::sqrt;
    std::vector<Real> values;
    for (index_t i = 0; i < column.size(); ++i) {
      if (shares[i] > 0) values.push_back(column[i]);
    }
    sort_values(as_span(values));
    index_t first = 0;  // The longest run of equal values.
    index_t count = 1;
    for (index_t start = 0, last = 1; last < std::ssize(values); ++last) {
      if (values[last] - values[start] > noise) start = last;
      if (last - start < count) continue;
      first = start;
      count = last - start + 1;
    }
    if (count == 1) return;
    columns_[j].has_ties = true;

    const Real commonest = values[first];
    values.erase(values.begin() + first, values.begin() + first + count);
    if (values.empty()) return;
    for (Real& each : values) each = abs(each - commonest);
    const index_t nearest = std::min(count - 1, std::ssize(values));
    std::nth_element(values.begin(), values.begin() + nearest - 1, values.end());
    columns_[j].gaps.push_back(to_vector<Real>(values).head(nearest).stableNorm() /
                               sqrt(Real(nearest)));
    columns_[j].odds.push_back(Real(count - 1) / Real(values.size()));
  }

  /// A level has the step of the levels around it, or of all if its units agree and those show
  /// none. It keeps that step when the mean is taken out. The mean and the spread move by much
  /// smaller ones, and have their own. Without ties all are zero.
  [[nodiscard]] vector<Real> steps() const {
    // With 40 draws a law, the level at which a quantile leaves an atom has a standard deviation of
    // up to 0.08. So units that are not seen may leave it this far from those that are.
    constexpr double reach = 0.2;
    const index_t count = levels_.size();
    const Real overall = step_of([&](index_t k) { return k < count; });
    vector<Real> curve = vector<Real>::Zero(count);
    for (index_t j = 0; overall > 0 && j < count; ++j) {
      curve[j] = step_of([&](index_t k) {
        return k < count && square(levels_[k] - levels_[j]) <= Real(square(reach));
      });
      if (curve[j] == 0 && columns_[j].has_ties) curve[j] = overall;
    }
    vector<Real> all(2 * count + 2);
    all << curve, step_of([&](index_t k) { return k == count; }),
        step_of([&](index_t k) { return k == count + 1; }), curve;
    return all;
  }

 private:
  /// With an entry for each set of units that has ties there, and does not wholly agree.
  struct column_ties {
    bool has_ties = false;
    /// The root mean square distance from the commonest value to the nearest others, of which as
    /// many count as it has repeats.
    std::vector<Real> gaps;
    std::vector<Real> odds;  ///< Of such a repeat, against any other value.
  };

  /// The 95th percentile of some columns' gaps, or 0. They count by their odds, since columns in
  /// which nearly all units agree are the most like those in which all do. Between scores a middle
  /// gap would do, but amounts above zero vary, and their bands then cover less than 90%.
  template <class Predicate>
  [[nodiscard]] Real step_of(const Predicate& is_used) const {
    std::vector<Real> gaps;
    std::vector<Real> odds;
    for (index_t k = 0; k < std::ssize(columns_); ++k) {
      if (!is_used(k)) continue;
      gaps.insert(gaps.end(), columns_[k].gaps.begin(), columns_[k].gaps.end());
      odds.insert(odds.end(), columns_[k].odds.begin(), columns_[k].odds.end());
    }
    return gaps.empty() ? Real(0) : quantile(empirical_measure<Real>(gaps, odds), Real(0.95));
  }

  vector<Real> levels_;
  std::vector<column_ties> columns_;
};

}  // namespace monge::detail
