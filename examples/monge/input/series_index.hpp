// From the cells that name a distribution to its number.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace monge::program {

/// A hash table with linear probing. A file in random order needs a look-up for every row, and
/// waiting for memory would take longer than parsing. Unlike std::unordered_map, this one can
/// fetch ahead.
class series_index {
 public:
  [[nodiscard]] static std::uint32_t hash(std::string_view key) {
    return static_cast<std::uint32_t>(std::hash<std::string_view>{}(key));
  }

  /// Starts to load the slot of one hash, and the key of another whose slot has come meanwhile.
  /// GCC would drop a call that it has not inlined, as having no effect.
  [[gnu::always_inline]] void prefetch(std::uint32_t for_slot, std::uint32_t for_key) const {
    __builtin_prefetch(&slots_[for_slot & mask()]);
    const std::size_t start = slots_[for_key & mask()].start;
    __builtin_prefetch(keys_.data() + start);
    __builtin_prefetch(keys_.data() + std::min(start + 31, keys_.size()));  // memcmp reads as far.
  }

  /// The series of `key`, which is not empty. That of a new key is `number_new()`.
  template <class NumberNew>
  [[nodiscard]] std::uint32_t find(std::string_view key, std::uint32_t hash, NumberNew number_new) {
    for (std::size_t at = hash & mask(); slots_[at].length > 0; at = (at + 1) & mask()) {
      const slot& used = slots_[at];
      if (used.hash == hash && std::string_view(keys_.data() + used.start, used.length) == key) {
        return used.series;
      }
    }
    const std::uint32_t series = number_new();
    if (2 * ++size_ > slots_.size()) {
      for (const slot& old : std::exchange(slots_, std::vector<slot>(2 * slots_.size()))) {
        if (old.length > 0) place(old);
      }
    }
    place({keys_.size(), key.size(), hash, series});
    keys_ += key;
    return series;
  }

 private:
  struct slot {
    std::uint64_t start : 40 = 0;  ///< Of its key in `keys_`.
    std::uint64_t length : 24 = 0;
    std::uint32_t hash = 0;
    std::uint32_t series = 0;
  };

  [[nodiscard]] std::size_t mask() const { return slots_.size() - 1; }

  void place(const slot& used) {
    std::size_t at = used.hash & mask();
    while (slots_[at].length > 0) at = (at + 1) & mask();
    slots_[at] = used;
  }

  std::vector<slot> slots_ = std::vector<slot>(16);
  std::string keys_;
  std::size_t size_ = 0;
};

}  // namespace monge::program
