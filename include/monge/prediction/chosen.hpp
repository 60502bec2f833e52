// Parts of a data set, picked by index.
#pragma once

#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>

#include <algorithm>
#include <vector>

namespace monge::detail {

/// The entries at `indices`. An empty vector, which stands for a default, stays empty.
template <class T>
[[nodiscard]] std::vector<T> chosen_values(const std::vector<T>& all,
                                           const std::vector<index_t>& indices) {
  std::vector<T> chosen;
  if (all.empty()) return chosen;
  chosen.reserve(indices.size());
  for (const index_t i : indices) chosen.push_back(all[i]);
  return chosen;
}

template <class Real>
[[nodiscard]] matrix<Real> chosen_rows(const matrix<Real>& all, const std::vector<index_t>& rows) {
  return all(rows, Eigen::indexing::all);
}

/// Some of a range's measures, without copies. It must not outlive the range or the indices.
template <MeasureRange Measures>
struct chosen_measures {
  chosen_measures(const Measures& measures, const std::vector<index_t>& chosen)
      : all(&measures), indices(&chosen) {}

  [[nodiscard]] std::size_t size() const { return indices->size(); }
  [[nodiscard]] decltype(auto) operator[](std::size_t k) const { return (*all)[(*indices)[k]]; }

  const Measures* all;
  const std::vector<index_t>* indices;
};

/// At most `most` of the indices below `count`, evenly spaced.
[[nodiscard]] inline std::vector<index_t> evenly_chosen(index_t count, index_t most) {
  std::vector<index_t> chosen(static_cast<std::size_t>(std::min(count, most)));
  for (index_t k = 0; k < std::ssize(chosen); ++k) {
    chosen[k] = (2 * k + 1) * count / (2 * std::ssize(chosen));
  }
  return chosen;
}

/// Units are read this many at a time, so that their curves stay in the cache.
inline constexpr index_t chunk_size = 500;

[[nodiscard]] inline index_t chunk_count(const std::vector<index_t>& items) {
  return (std::ssize(items) + chunk_size - 1) / chunk_size;
}

/// The k-th run of `chunk_size` items. The last may be shorter.
[[nodiscard]] inline std::vector<index_t> chunk_of(const std::vector<index_t>& items, index_t k) {
  const auto first = items.begin() + k * chunk_size;
  return {first, first + std::min<index_t>(chunk_size, items.end() - first)};
}

}  // namespace monge::detail
