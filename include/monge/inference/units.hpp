// The units of a study, weighted and dealt into independent groups.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace monge::detail {

/// Further groups are pooled, which leaves them independent, and bounds the time and memory of the
/// resampling. Student's 95% interval on so many is 0.5% wider than on infinitely many.
inline constexpr index_t most_score_groups = 256;

struct grouped_units {
  vector<double> shares;                      ///< The weights, scaled to total 1.
  std::vector<std::vector<index_t>> members;  ///< Of each pool. Units of no weight are in none.
  std::vector<index_t> group_of;              ///< Before pooling; -1 for a unit of no weight.
  index_t groups = 0;                         ///< Before pooling.
  index_t units = 0;                          ///< Of positive weight.

  /// Empty `weights` are all 1, and with empty `labels` each unit is a group.
  grouped_units(std::string_view function, index_t count, const std::vector<double>& weights,
                const std::vector<index_t>& labels)
      : shares(weights.empty() ? vector<double>::Ones(count) : to_vector<double>(weights)),
        group_of(static_cast<std::size_t>(count), -1) {
    if (count == 0) reject(function, "before is empty");
    check_size(function, "weights", shares.size(), count);
    if (!labels.empty()) check_size(function, "groups", labels.size(), count);
    shares /= check_masses(function, "weights", shares);
    std::unordered_map<index_t, index_t> numbers;
    for (index_t i = 0; i < count; ++i) {
      if (shares[i] == 0) continue;
      const index_t group =
          labels.empty() ? groups : numbers.try_emplace(labels[i], groups).first->second;
      groups = std::max(groups, group + 1);
      members.resize(static_cast<std::size_t>(std::min(groups, most_score_groups)));
      members[group % most_score_groups].push_back(i);
      group_of[i] = group;
      ++units;
    }
  }

  /// The units for which `is_kept(i)` holds, in the same pools, some of which are then empty.
  template <class Predicate>
  [[nodiscard]] grouped_units only(const Predicate& is_kept) const {
    grouped_units part = *this;
    std::unordered_set<index_t> seen;
    part.units = 0;
    for (std::vector<index_t>& pool : part.members) {
      for (const index_t i : pool) {
        if (is_kept(i)) {
          seen.insert(group_of[i]);
        } else {
          part.shares[i] = 0;
          part.group_of[i] = -1;
        }
      }
      std::erase_if(pool, [&](index_t i) { return part.group_of[i] < 0; });
      part.units += std::ssize(pool);
    }
    part.groups = std::ssize(seen);
    if (part.units > 0) part.shares /= part.shares.sum();
    return part;
  }
};

inline void check_known_levels(std::string_view function, const interval<double>& known) {
  if (!(known.lower >= 0 && known.lower < known.upper && known.upper <= 1)) {
    reject(function, "known_levels is [", known.lower, ", ", known.upper,
           "], but must be a part of [0, 1] of positive width");
  }
}

}  // namespace monge::detail
