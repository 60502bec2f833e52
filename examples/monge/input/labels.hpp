// The names of bins, such as 1-4, Y_LT1 and "$35,000 and over", and of levels, such as 5% and
// median.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "input/numbers.hpp"

namespace monge::program {

/// A label is one or two numbers among words and signs. Two numbers are a range. One is a lower
/// edge, unless a word or sign makes the bin open below or above.
struct bin_label {
  /// The ends as they were written. An open end is infinite, `upper` is NaN for a lower edge, and
  /// both are infinite for "open", which starts where the other bins end.
  double lower = 0;
  double upper = not_a_number;
  double step = 1;                ///< The last place of the last number: 0.1 in 0-9.9.
  bool excludes_lower = false;    ///< As in "over 64".
  std::string prefix{};           ///< The other words before the first number.
  std::string suffix{};           ///< Those after the last.
  std::set<std::string> stems{};  ///< The first two letters of each of those.
  std::set<std::string> units{};  ///< The stems of those that measure, such as "months".
};

/// Reads one number of a label, or returns NaN.
using number_parser = std::function<double(std::string_view)>;

[[nodiscard]] std::optional<bin_label> read_bin_label(std::string_view text,
                                                      const number_parser& parse = parse_any);

/// The level of "min", "median" or "max", or else NaN.
[[nodiscard]] double named_level(std::string_view text);

struct placed_label {
  bin_label label;
  std::string place;  ///< Where it first stands.
};

/// What only all the labels together show.
struct label_style {
  label_style() = default;

  /// Refuses labels in different units, and words that may hide an open end.
  explicit label_style(const std::map<std::string, placed_label>& labels);

  double step = 0;  ///< Bins that are no further apart than this meet.
  /// How far past its written end a bin reaches: 1 among 1-4, 5-9; 0.1 among 0-9.9, 10-19.9; and 0
  /// among 0-5, 5-10.
  double overhang = 0;
  std::set<double> excluded_starts{};  ///< The 64 of "over 64", where 60-64 comes before it.
};

}  // namespace monge::program
