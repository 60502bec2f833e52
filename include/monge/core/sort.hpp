// Sorting: Highway's vqsort where MONGE_USE_HIGHWAY is defined, and Boost's pdqsort otherwise.
// Values must not be NaN.
#pragma once

#include <monge/core/types.hpp>

#include <boost/sort/pdqsort/pdqsort.hpp>
#ifdef MONGE_USE_HIGHWAY
#include <hwy/contrib/sort/vqsort.h>
#endif

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <new>
#include <numeric>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace monge {
namespace detail {

template <class T>
inline constexpr bool is_machine_float = std::same_as<T, double> || std::same_as<T, float>;

#ifdef MONGE_USE_HIGHWAY
/// Sorts integers that are ordered as the values are. Given the values themselves, Highway 1.0
/// leaves those within an epsilon of each other unsorted, and makes infinities finite.
template <class Real>
void vector_sort(std::span<Real> values) {
  using key = std::conditional_t<std::same_as<Real, double>, std::int64_t, std::int32_t>;
  const auto mirror = [](key bits) {
    return bits < 0 ? bits ^ std::numeric_limits<key>::max() : bits;
  };
  // The keys take the values' places, since fresh memory would cost a third as much as the sort.
  if (values.empty()) return;
  for (Real& value : values) ::new (&value) key(mirror(std::bit_cast<key>(value)));
  key* const keys = std::launder(reinterpret_cast<key*>(values.data()));
  thread_local const hwy::Sorter sorter;
  sorter(keys, values.size(), hwy::SortAscending());
  for (key& bits : std::span(keys, values.size()))
    ::new (&bits) Real(std::bit_cast<Real>(mirror(bits)));
}
#endif

}  // namespace detail

/// Sorts in increasing order. Sorted input costs one pass. Any other costs O(n log n).
template <class Real>
void sort_values(std::span<Real> values) {
  Real* const first = values.data();
  if (std::is_sorted(first, first + values.size())) return;
#ifdef MONGE_USE_HIGHWAY
  if constexpr (detail::is_machine_float<Real>) {
    detail::vector_sort(values);
  } else
#endif
  {
    boost::sort::pdqsort(first, first + values.size());
  }
}

namespace detail {

/// An integer that is ordered as `value` is, with -0 equal to +0.
template <class Value>
[[nodiscard]] std::uint64_t ordered_bits(Value value) {
  constexpr std::uint64_t sign = std::uint64_t{1} << 63;
  if constexpr (std::signed_integral<Value>) {
    return static_cast<std::uint64_t>(value) ^ sign;
  } else {
    const auto bits = std::bit_cast<std::uint64_t>(value + 0.0);
    return (bits & sign) != 0 ? ~bits : bits | sign;
  }
}

/// Stably sorts indices of values that agree in their first `known` ordered bits. The next bits of
/// each value and its position are packed into one double, as plain numbers sort several times
/// faster than pairs. The few values that still agree are then sorted by their remaining bits.
template <class Value>
void order_by_bits(const Value* values, std::span<index_t> indices, int known) {
  const auto width = static_cast<int>(std::bit_width(indices.size() - 1));
  const std::uint64_t position_mask = (std::uint64_t{1} << width) - 1;
  std::vector<double> keys(indices.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    // Under the leading bits 010, any 61 bits make an ordinary positive number.
    const std::uint64_t bits = ordered_bits(values[indices[i]]) << known >> 3;
    keys[i] = std::bit_cast<double>(std::uint64_t{1} << 62 | (bits & ~position_mask) | i);
  }
  sort_values(as_span(keys));
  const auto key = [&](std::size_t i) { return std::bit_cast<std::uint64_t>(keys[i]); };
  // At first the indices are the positions themselves.
  const std::vector<index_t> given(indices.data(), indices.data() + (known > 0 ? keys.size() : 0));
  for (std::size_t first = 0, last = 0; first < keys.size(); first = last) {
    bool in_order = true;
    for (; last < keys.size() && key(last) >> width == key(first) >> width; ++last) {
      const auto position = static_cast<index_t>(key(last) & position_mask);
      indices[last] = known > 0 ? given[position] : position;
      if (last > first && values[indices[last]] < values[indices[last - 1]]) in_order = false;
    }
    if (!in_order) order_by_bits(values, indices.subspan(first, last - first), known + 61 - width);
  }
}

}  // namespace detail

/// The indices that put `values` in increasing order; ties keep their order. It costs O(n log n).
template <class Value>
[[nodiscard]] std::vector<index_t> sorted_order(std::span<const Value> values) {
  const std::size_t count = values.size();
  std::vector<index_t> order(count);
  if constexpr (detail::is_machine_float<Value> || std::same_as<Value, index_t>) {
    std::iota(order.begin(), order.end(), index_t{0});
    if (count > 1) detail::order_by_bits(values.data(), detail::as_span(order), 0);
  } else {
    using key = std::pair<Value, index_t>;
    std::vector<key> keys(count);
    for (std::size_t i = 0; i < count; ++i) keys[i] = {values[i], static_cast<index_t>(i)};
    boost::sort::pdqsort(keys.data(), keys.data() + count);
    for (std::size_t i = 0; i < count; ++i) order[i] = keys[i].second;
  }
  return order;
}

template <class Value>
[[nodiscard]] std::vector<index_t> sorted_order(std::span<Value> values) {
  return sorted_order(std::span<const Value>(values));
}

}  // namespace monge
