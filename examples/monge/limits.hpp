// The largest input that the program accepts. docs/program.md states these figures.
#pragma once

#include <cstddef>
#include <cstdint>

namespace monge::program::limits {

inline constexpr std::size_t row_bytes = 4'000'000;
inline constexpr std::uintmax_t file_bytes = 50'000'000'000;
inline constexpr std::size_t lines = 1'000'000'000;  ///< Of all files together.
inline constexpr std::size_t columns = 100'000;
inline constexpr std::size_t lines_above_header = 1000;
inline constexpr int degree = 1000;
inline constexpr int chains = 256;
inline constexpr int threads = 1024;
inline constexpr int draws = 1'000'000;                    ///< Of one chain.
inline constexpr std::int64_t numbers = 200'000'000;       ///< Chains x draws x coefficients.
inline constexpr std::int64_t counted_draws = 10'000'000;  ///< Of one pair's frequency table.
inline constexpr int simulated_pairs = 100'000;

}  // namespace monge::program::limits
