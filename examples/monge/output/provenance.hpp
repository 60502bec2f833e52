// How every JSON file of results ends.
#pragma once

#include <nlohmann/json.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace monge::program {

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
