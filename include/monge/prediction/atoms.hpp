// Point masses that the responses share, such as a dry day's zero or the scores of a survey. A
// prediction plus a residual never falls on one exactly, so each atom gets a window of values that
// stand for it.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/prediction/grid.hpp>

#include <algorithm>
#include <functional>
#include <vector>

namespace monge::detail {

/// Atoms in increasing order, each inside its window. The windows do not overlap.
template <class Real>
struct atom_windows {
  vector<Real> values{};
  vector<Real> lower{};
  vector<Real> upper{};

  [[nodiscard]] bool empty() const { return values.size() == 0; }

  /// Moves each value in a window to its atom. That is a non-decreasing map.
  [[nodiscard]] vector<Real> snap(vector<Real> y) const {
    for (Real& value : y) {
      const index_t k = std::lower_bound(upper.begin(), upper.end(), value) - upper.begin();
      if (k < values.size() && value >= lower[k]) value = values[k];
    }
    return y;
  }

  /// The least interval around [from, to] whose ends are atoms or infinite.
  [[nodiscard]] interval<Real> enclosing(const Real& from, const Real& to) const {
    const auto past = std::upper_bound(values.begin(), values.end(), from);
    const auto next = std::lower_bound(values.begin(), values.end(), to);
    return {past == values.begin() ? Real(-infinity<Real>()) : *(past - 1),
            next == values.end() ? infinity<Real>() : *next};
  }

  void check() const {
    check_shape("atoms.lower", lower, values.size());
    check_shape("atoms.upper", upper, values.size());
    for (index_t k = 0; k < values.size(); ++k) {
      if (!(lower[k] <= values[k] && values[k] <= upper[k] && (k == 0 || upper[k - 1] <= lower[k])))
        reject("fitted_model", "atoms[", k, "] is out of order");
    }
  }
};

/// A sorted, stratified sample of the mixture of `count` curves on the grid: 64 values of each, at
/// levels that are staggered from one curve to the next.
template <class Real>
[[nodiscard]] std::vector<Real> pooled_sample(index_t count,
                                              const std::function<vector<Real>(index_t)>& curve) {
  constexpr index_t each = 64;
  constexpr index_t staggers = 16;
  const vector<Real>& ends = level_grid<Real>::get().ends;
  std::vector<index_t> cells;
  for (const Real& level : midpoint_levels<Real>(each * staggers))
    cells.push_back(std::lower_bound(ends.begin(), ends.end(), level) - ends.begin());
  std::vector<Real> sample;
  for (index_t k = 0; k < count; ++k) {
    const vector<Real> values = curve(k);
    for (index_t j = 0; j < each; ++j)
      sample.push_back(values[cells[j * staggers + k * 7 % staggers]]);
  }
  sort_values(as_span(sample));
  return sample;
}

/// An atom is a value that holds 0.5% of the pooled responses, about the grid's widest step, and is
/// a point mass in two groups or more. With F the responses' pooled law and G that of predictive
/// draws for the same units, its window is [G^-1(F(v-)), G^-1(F(v))], so that the draws give it the
/// mass that it has. A window is then stretched to hold its own atom and cut to hold no other, so
/// that a band never loses an atom that it held.
///
/// `responses` has a row for each unit, whose group is in `groups`. `outcome(i, k)` is unit i's
/// prediction plus unit k's residual.
template <class Real>
[[nodiscard]] atom_windows<Real> fit_atoms(
    const matrix<Real>& responses, const std::vector<index_t>& groups,
    const std::function<vector<Real>(index_t, index_t)>& outcome) {
  const index_t units = responses.rows();
  const index_t count = (200 + units - 1) / units * units;  // Each unit serves equally often.
  const std::vector<Real> observed = pooled_sample<Real>(
      count, [&](index_t k) -> vector<Real> { return responses.row(k % units); });
  const index_t size = std::ssize(observed);
  const auto is_shared = [&](const Real& value) {
    index_t holder = -1;
    for (index_t i = 0; i < units; ++i) {
      if ((responses.row(i).array() == value).count() < 2) continue;
      if (holder >= 0 && groups[holder] != groups[i]) return true;
      holder = i;
    }
    return false;
  };
  std::vector<interval<index_t>> ranks;  // Of each atom's first and last copy in `observed`.
  for (index_t first = 0, last = 0; first < size; first = ++last) {
    while (last + 1 < size && observed[last + 1] == observed[first]) ++last;
    if (200 * (last - first + 1) >= size && is_shared(observed[first]))
      ranks.push_back({first, last});
  }
  if (ranks.empty()) return {};

  const std::vector<Real> drawn = pooled_sample<Real>(count, [&](index_t k) {
    const index_t step =
        1 + (units / 2 + k / units * 7) % (units - 1);  // Never to the unit itself.
    return outcome(k % units, (k + step) % units);
  });
  const vector<Real> blank(std::ssize(ranks));
  atom_windows<Real> atoms{blank, blank, blank};
  const Real margin = Real(1e-9) * (observed.back() - observed.front());  // For rounding.
  for (index_t k = 0; k < blank.size(); ++k) {
    const Real value = atoms.values[k] = observed[ranks[k].lower];
    atoms.lower[k] = std::min<Real>(drawn[ranks[k].lower], value - margin);
    atoms.upper[k] = std::max<Real>(drawn[ranks[k].upper], value + margin);
    if (k == 0) continue;
    // Under 1% between two atoms is the grid's blur of the step from one to the other.
    if (100 * (ranks[k].lower - ranks[k - 1].upper) < size)
      atoms.upper[k - 1] = atoms.lower[k] = drawn[(ranks[k - 1].upper + ranks[k].lower) / 2];
    const interval<Real> gap{atoms.values[k - 1], value};
    const Real last = gap.from_unit(Real(0.999));
    atoms.upper[k - 1] = std::clamp(atoms.upper[k - 1], gap.from_unit(Real(0.001)), last);
    atoms.lower[k] = std::clamp(atoms.lower[k], atoms.upper[k - 1], last);
  }
  return atoms;
}

}  // namespace monge::detail
