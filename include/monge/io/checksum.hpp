// The hash that tells a damaged model from a sound one. A JSON formatter does not change it.
#pragma once

#include <monge/core/types.hpp>

#include <nlohmann/json.hpp>

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace monge::detail {

/// A hash of a document in the order of its sorted keys. Version 1 took in the numbers alone. Later
/// ones take in every key, text, flag and length too, except the checksum itself. Each step is a
/// bijection of the sum, so a change to any one word changes the result.
[[nodiscard]] inline std::string checksum_of(const nlohmann::json& root, bool numbers_only) {
  std::uint64_t sum = 0;
  const auto add = [&](std::uint64_t word) {
    sum = std::rotl(sum * 0x9e3779b97f4a7c15, 29) + word;
  };
  const auto add_text = [&](std::string_view text) {
    add(text.size());
    for (const char byte : text) add(static_cast<unsigned char>(byte));
  };
  for (std::vector pending{&root}; !pending.empty();) {
    const nlohmann::json& node = *pending.back();
    pending.pop_back();
    for (auto item = node.begin(); item != node.end(); ++item) {
      if (item->is_structured()) pending.push_back(&*item);
      if (item->is_number()) add(std::bit_cast<std::uint64_t>(item->get<double>() + 0.0));
      if (numbers_only || (&node == &root && item.key() == "checksum")) continue;
      if (node.is_object()) add_text(item.key());
      if (item->is_structured()) {
        add(item->size());
      } else if (!item->is_number()) {
        add_text(item->dump());
      }
    }
  }
  std::string digits;
  for (int shift = 60; shift >= 0; shift -= 4)
    digits += std::string_view("0123456789abcdef")[sum >> shift & 15];
  return digits;
}

}  // namespace monge::detail
