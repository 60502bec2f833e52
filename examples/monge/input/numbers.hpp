// Numbers as people write them: 1234.5, 1234,5, 1,234.5, 1.234,5 and 1 234,5.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "input/header.hpp"
#include "input/options.hpp"

namespace monge::program {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// The numbers in a row. `mass` also stands for a rate or a level, and may be a percentage. `label`
/// is a number among words or signs.
enum class field : std::uint8_t { position, label, mass, trait };

struct cell_place {
  std::size_t line = 0;
  std::size_t column = 0;
  field kind = field::position;
};

/// Empty, ".", "NA", "N/A", "#N/A", "NaN" or "null".
[[nodiscard]] bool is_missing(std::string_view text);

/// The number that is the whole of `text`, in C's notation but for the mark, or else NaN.
[[nodiscard]] double parse_plain(std::string_view text, decimal_mark mark = decimal_mark::point);

/// The same for any form of number, with a decimal point if it can have one and else a comma.
[[nodiscard]] double parse_any(std::string_view text);

/// Whether the one mark in a number may set off thousands or decimals, as in 1,234 and 1.234.
[[nodiscard]] bool is_ambiguous(std::string_view number);

/// The mark that `text` must have: a comma in 0,234, 1,23 and 1.234,5.
[[nodiscard]] std::optional<decimal_mark> proven_mark(std::string_view text);

/// Reads the numbers of one file, which has one decimal mark.
class number_reader {
 public:
  number_reader(const table_header& header, std::optional<decimal_mark> given);

  /// Assumes this mark until a number shows otherwise.
  void expect(decimal_mark mark);

  /// The number, which may be infinite, or NaN where `text` is none. Refuses one with another mark
  /// than those before it.
  [[nodiscard]] double read(std::string_view text, const cell_place& place);

  /// Refuses an ambiguous number that no other has settled.
  void finish() const;

 private:
  struct example {
    std::string text;
    cell_place place;
  };

  double read_formatted(std::string_view text, const cell_place& place);
  void observe(std::string_view number, const cell_place& place);
  void change_mark(std::string_view number, const cell_place& place);

  const table_header* header_;
  decimal_mark mark_;
  bool is_given_;
  bool was_used_ = false;  ///< Whether a number was read that the other mark would change.
  std::optional<example> proof_;
  std::optional<example> as_thousands_;                ///< Ambiguous, and read as thousands.
  std::array<std::optional<example>, 4> as_decimals_;  ///< Likewise, for each field.
  std::array<bool, 4> has_integers_{};
};

}  // namespace monge::program
