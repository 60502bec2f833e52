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

/// Atoms in increasing order, and their windows, which are in the same order and do not overlap.
template <class Real>
struct atom_windows {
  vector<Real> values{};
  vector<Real> lower{};
  vector<Real> upper{};

  [[nodiscard]] bool empty() const { return values.size() == 0; }

  /// Moves each value in a window to its atom. Any other stays between the atoms of the windows on
  /// either side, so that this is a non-decreasing map.
  [[nodiscard]] vector<Real> snap(vector<Real> y) const {
    for (Real& value : y) {
      const index_t k = std::lower_bound(upper.begin(), upper.end(), value) - upper.begin();
      if (k < values.size() && (value >= lower[k] || value > values[k])) value = values[k];
      if (k > 0) value = std::max(value, values[k - 1]);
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

  /// As `snap`, for the ends of a band, which never lose an atom that they held.
  void snap_band(vector<Real>& from, vector<Real>& to) const {
    if (empty()) return;
    const vector<Real> low = snap(from);
    const vector<Real> high = snap(to);
    for (index_t j = 0; j < from.size(); ++j) {
      from[j] = std::min(low[j], enclosing(from[j], from[j]).upper);
      to[j] = std::max(high[j], enclosing(to[j], to[j]).lower);
    }
  }

  void check() const {
    check_shape("atoms.lower", lower, values.size());
    check_shape("atoms.upper", upper, values.size());
    for (index_t k = 0; k < values.size(); ++k) {
      if (!(lower[k] <= upper[k] &&
            (k == 0 || (upper[k - 1] <= lower[k] && values[k - 1] < values[k]))))
        reject("fitted_model", "atoms[", k, "] is out of order");
    }
  }
};

/// A sorted, stratified sample of the mixture of `count` curves on the grid: 64 values of each, at
/// levels that are staggered from one curve to the next.
template <class Real>
[[nodiscard]] std::vector<Real> mixture_sample(index_t count,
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

/// The draws gather near the atoms, and an edge within such a cluster would decide all of it by
/// chance. So two windows that meet do so in the middle half of the gap between their atoms, and
/// others hold their own atom and no other. Only the heaviest atom may push aside the windows of
/// those under a sixth of its mass, as a dry day's does those of 0.1 and 0.2 mm.
template <class Real>
void steady_windows(atom_windows<Real>& atoms, const vector<Real>& masses) {
  index_t heaviest = 0;
  const Real light = masses.maxCoeff(&heaviest) / 6;
  const index_t count = masses.size();
  for (index_t k = 1; k < count; ++k) {
    const interval<Real> gap{atoms.values[k - 1], atoms.values[k]};
    const Real inset(atoms.upper[k - 1] >= atoms.lower[k] ? 0.25 : 0.001);
    interval<Real> allowed{gap.from_unit(inset), gap.from_unit(1 - inset)};
    if (masses[heaviest] >= 0.1 && k > heaviest && masses[k] < light)
      allowed.upper = infinity<Real>();
    if (masses[heaviest] >= 0.1 && k <= heaviest && masses[k - 1] < light)
      allowed.lower = -infinity<Real>();
    for (Real* edge : {&atoms.upper[k - 1], &atoms.lower[k]})
      *edge = std::clamp(*edge, allowed.lower, allowed.upper);
  }
  // Where edges now cross, the one that is further from the heaviest atom has its way.
  atoms.lower[0] = std::min(atoms.lower[0], atoms.values[0]);
  atoms.upper[count - 1] = std::max(atoms.upper[count - 1], atoms.values[count - 1]);
  for (index_t k = count - 1; k > heaviest; --k) {
    atoms.lower[k] = std::min(atoms.lower[k], atoms.upper[k]);
    atoms.upper[k - 1] = std::min(atoms.upper[k - 1], atoms.lower[k]);
  }
  atoms.lower[heaviest] = std::min(atoms.lower[heaviest], atoms.upper[heaviest]);
  // Going on past the heaviest orders the edges also where its two sides have pushed past each
  // other.
  for (index_t k = 0; k < count; ++k) {
    if (k > 0) atoms.lower[k] = std::max(atoms.lower[k], atoms.upper[k - 1]);
    atoms.upper[k] = std::max(atoms.upper[k], atoms.lower[k]);
  }
}

/// An atom is a value that holds 0.5% of the pooled responses, about the grid's widest step, and is
/// a point mass in two groups or more. With F the responses' pooled law and G that of predictive
/// draws for the same units, its window is [G^-1(F(v-)), G^-1(F(v))], so that the draws give it the
/// mass that it has.
///
/// `responses` has a row for each unit, whose group is in `groups`. `outcome(i, k)` is unit i's
/// prediction plus unit k's residual.
template <class Real>
[[nodiscard]] atom_windows<Real> fit_atoms(
    const matrix<Real>& responses, const std::vector<index_t>& groups,
    const std::function<vector<Real>(index_t, index_t)>& outcome) {
  const index_t units = responses.rows();
  const index_t count = (200 + units - 1) / units * units;  // Each unit serves equally often.
  const std::vector<Real> observed = mixture_sample<Real>(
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

  const std::vector<Real> drawn = mixture_sample<Real>(count, [&](index_t k) {
    const index_t step =
        1 + (units / 2 + k / units * 7) % (units - 1);  // Never to the unit itself.
    return outcome(k % units, (k + step) % units);
  });
  const vector<Real> blank(std::ssize(ranks));
  atom_windows<Real> atoms{blank, blank, blank};
  vector<Real> masses = blank;
  for (index_t k = 0; k < blank.size(); ++k) {
    masses[k] = Real(ranks[k].width() + 1) / Real(size);
    atoms.values[k] = observed[ranks[k].lower];
    atoms.lower[k] = drawn[ranks[k].lower];
    atoms.upper[k] = drawn[ranks[k].upper];
    // Under 1% between two atoms is the grid's blur of the step from one to the other.
    if (k > 0 && 100 * (ranks[k].lower - ranks[k - 1].upper) < size)
      atoms.upper[k - 1] = atoms.lower[k] = drawn[(ranks[k - 1].upper + ranks[k].lower) / 2];
  }
  steady_windows(atoms, masses);
  const Real rounding =
      Real(1e-9) * (observed.back() - observed.front()) + rounding_of(magnitude(atoms.values));
  atoms.lower[0] -= rounding;
  atoms.upper[blank.size() - 1] += rounding;
  return atoms;
}

}  // namespace monge::detail
