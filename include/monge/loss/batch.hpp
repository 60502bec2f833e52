// The weights of a batch of pairs, and the groups that they go to.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/types.hpp>

#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace monge {

/// What goes with a batch of pairs.
struct batch_options {
  std::vector<double> weights{};  ///< One a pair; a weight of 2 counts it twice. Default: all 1.
  std::vector<index_t> groups{};  ///< One label >= 0 a pair, shared by pairs that are dependent.
  std::optional<index_t> first_pair{};  ///< Its index in the whole data. Default: pairs so far.
  int threads = 0;                      ///< 0 for one per processor.
  progress_callback progress{};
};

namespace detail {

/// Any labels as 0, 1, ... in the order of their first appearance.
[[nodiscard]] inline std::vector<index_t> numbered_labels(std::vector<index_t> labels) {
  std::unordered_map<index_t, index_t> numbers;
  for (index_t& label : labels)
    label = numbers.try_emplace(label, std::ssize(numbers)).first->second;
  return labels;
}

/// Checks a batch of `count` pairs, and lists the pairs of each group. A pair goes to its label, or
/// else to its index counted from `first`, modulo `groups`.
[[nodiscard]] inline std::vector<std::vector<index_t>> deal(std::string_view function,
                                                            const batch_options& batch,
                                                            index_t count, index_t first,
                                                            index_t groups) {
  if (!batch.weights.empty()) check_size(function, "weights", batch.weights.size(), count);
  if (!batch.groups.empty()) check_size(function, "groups", batch.groups.size(), count);
  check_non_negative(function, "first_pair", first);
  std::vector<std::vector<index_t>> members(static_cast<std::size_t>(groups));
  for (index_t i = 0; i < count; ++i) {
    if (!batch.weights.empty() && !(batch.weights[i] >= 0 && is_finite(batch.weights[i]))) {
      reject(function, "weights[", i, "] is ", batch.weights[i],
             ", but must be finite and not negative");
    }
    const index_t label = batch.groups.empty() ? first + i : batch.groups[i];
    check_non_negative(function, "a label in groups", label);
    members[label % groups].push_back(i);
  }
  return members;
}

}  // namespace detail
}  // namespace monge
