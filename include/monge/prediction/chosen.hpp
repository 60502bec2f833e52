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

}  // namespace monge::detail
