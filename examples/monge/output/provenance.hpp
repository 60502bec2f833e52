// What the JSON files of results have in common.
#pragma once

#include <nlohmann/json.hpp>

#include <cstdint>
#include <string>
#include <vector>

#include "input/data_set.hpp"

namespace monge::program {

/// How much was read. `units` is the key for the number of units, such as "pairs".
[[nodiscard]] inline nlohmann::ordered_json sizes_json(const char* units, const data_set& data) {
  return {{units, data.units.size()}, {"rows", data.rows}, {"missing_values", data.missing_values}};
}

/// Many readers hold numbers as doubles, which would round a seed of 2^53 or more.
[[nodiscard]] inline nlohmann::ordered_json seed_json(std::uint64_t seed) {
  if (seed >> 53 == 0) return seed;
  return std::to_string(seed);
}

/// The text of the file, with what was assumed in reading and what repeats the run.
[[nodiscard]] std::string with_provenance(nlohmann::ordered_json json,
                                          const std::vector<std::string>& notes,
                                          const std::string& invocation);

}  // namespace monge::program
