// Passes over all the units, on threads where there are many.
#pragma once

#include <monge/core/parallel.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <functional>
#include <vector>

namespace monge::program {

inline constexpr index_t batch_units = 1024;

/// Calls `body(first, end)` for ranges that together make up [0, count).
inline void for_each_batch(index_t count, int threads,
                           const std::function<void(index_t, index_t)>& body) {
  parallel_for((count + batch_units - 1) / batch_units, threads, [&](index_t k, int /*worker*/) {
    body(k * batch_units, std::min(count, (k + 1) * batch_units));
  });
}

/// The sum of `term(i)` for i below a positive `count`, which rounds alike on any number of
/// threads.
[[nodiscard]] inline vector<double> sum_over(index_t count, int threads,
                                             const std::function<vector<double>(index_t)>& term) {
  std::vector<vector<double>> sums(static_cast<std::size_t>((count - 1) / batch_units + 1));
  for_each_batch(count, threads, [&](index_t first, index_t end) {
    vector<double>& sum = sums[first / batch_units] = term(first);
    for (index_t i = first + 1; i < end; ++i) sum += term(i);
  });
  for (std::size_t k = 1; k < sums.size(); ++k) sums[0] += sums[k];
  return sums[0];
}

}  // namespace monge::program
