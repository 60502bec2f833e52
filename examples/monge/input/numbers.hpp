// Numbers as people write them: 1234.5, 1234,5, 1,234.5, 1.234,5 and 1 234,5.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "input/options.hpp"

namespace monge::program {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// The numbers in a row. `mass` also stands for a rate or a level, and may be a percentage.
enum class field : std::uint8_t { position, upper, mass, weight };

struct cell_place {
  std::size_t line = 0;
  std::size_t column = 0;
  field kind = field::position;
};

struct number_example {
  std::string text;
  cell_place place;
};

/// What the numbers read so far say about the decimal mark. 1,234 and 1.234 are ambiguous, but
/// 0,234, 1,23 and 1.234,5 can only have a decimal comma.
struct decimal_evidence {
  std::optional<number_example> for_mark{};      ///< Fits only the mark that was assumed.
  std::optional<number_example> against_mark{};  ///< Fits only the other mark.
  std::optional<number_example> as_thousands{};  ///< Ambiguous, and read as thousands.
  std::array<std::optional<number_example>, 4> as_decimals{};  ///< Likewise, for each field.
  std::array<bool, 4> has_integers{};

  void merge(const decimal_evidence& later);
  [[nodiscard]] bool depends_on_mark() const;

  /// An ambiguous number that nothing else settles. One that was read as a decimal counts only if
  /// `may_be_grouped` and its column also holds bare integers, as in 987, 1.083.
  [[nodiscard]] std::optional<number_example> unsettled(bool may_be_grouped) const;
};

/// Empty, ".", "NA", "N/A", "#N/A" or "null".
[[nodiscard]] bool is_missing(std::string_view text);

/// The number that is the whole of `text`, in C's notation but for the mark, or else NaN.
[[nodiscard]] double parse_plain(std::string_view text, decimal_mark mark);

/// Reads numbers with an assumed decimal mark, and keeps the evidence for and against it.
class number_reader {
 public:
  number_reader(decimal_mark mark, bool is_proven) : mark_(mark), is_proven_(is_proven) {}

  /// The number, which may be infinite, or NaN where `text` is none.
  [[nodiscard]] double read(std::string_view text, const cell_place& place) {
    const double value = read_plain(text, place);
    return std::isnan(value) ? read_formatted(text, place) : value;
  }

  /// The same for a number with no sign of grouping, percentage or typography, which is quick.
  [[nodiscard]] double read_plain(std::string_view text, const cell_place& place) {
    const double value = parse_plain(text, mark_);
    if (!is_proven_ && std::isfinite(value)) observe(text, place);
    return value;
  }

  [[nodiscard]] const decimal_evidence& evidence() const { return evidence_; }

 private:
  double read_formatted(std::string_view text, const cell_place& place);
  void observe(std::string_view number, const cell_place& place);

  decimal_mark mark_;
  bool is_proven_;
  decimal_evidence evidence_;
};

[[nodiscard]] inline decimal_mark other_mark(decimal_mark mark) {
  return mark == decimal_mark::point ? decimal_mark::comma : decimal_mark::point;
}

}  // namespace monge::program
