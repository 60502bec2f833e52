// Numbers as people write them: 1234.5, 1234,5, 1,234.5, 1.234,5 and 1 234,5.
#pragma once

#include <fast_float/fast_float.h>
#include <boost/algorithm/string/replace.hpp>

#include <cmath>
#include <functional>
#include <limits>

#include "errors.hpp"
#include "input/options.hpp"
#include "input/text.hpp"

namespace monge::program {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

[[nodiscard]] inline bool is_missing(std::string_view text) {
  return is_one_of(text, {"", ".", "NA", "NaN"}) ||
         is_one_of(fold(text), {"", "na", "n/a", "#n/a", "nan", "<na>", "null"});
}

/// The number that is the whole of `text`, in C's notation but for the mark, or else NaN.
[[nodiscard]] inline double parse_plain(std::string_view text, char mark = '.') {
  double value = 0;
  const char* const end = text.data() + text.size();
  const fast_float::parse_options format(fast_float::chars_format::general, mark);
  const auto result = fast_float::from_chars_advanced(text.data(), end, value, format);
  return result.ptr == end && result.ec != std::errc::invalid_argument ? value : not_a_number;
}

/// Where one to three digits, the first not 0, are followed by one of `separators`.
[[nodiscard]] inline std::size_t first_group_end(std::string_view text,
                                                 std::string_view separators) {
  const std::size_t sign = text.starts_with('-') ? 1 : 0;
  const std::size_t count = count_digits(text, sign);
  const bool is_group = count > 0 && count <= 3 && text[sign] != '0';
  return is_group && text.find_first_of(separators) == sign + count ? sign + count
                                                                    : std::string::npos;
}

/// Whether the one mark in a number may set off thousands or decimals, as in 1,234 and 1.234.
[[nodiscard]] inline bool is_ambiguous(std::string_view number) {
  const std::size_t end = first_group_end(number, ".,");
  return end != std::string::npos && number.size() == end + 4 && count_digits(number, end + 1) == 3;
}

/// A number in any form, whose decimal mark is not yet known.
struct written_number {
  explicit written_number(std::string_view cell, bool may_be_percentage = true) : text(cell) {
    // Full-width digits, no-break spaces and typographic signs become their ASCII likenesses.
    if (!all_of(cell, is_visible_ascii)) {
      text = fold(cell);
      boost::replace_first(text, "\u2212", "-");
      boost::replace_all(text, "\u2019", "'");
      // Folding turns 10 to the power 2, written with a superscript, into 102.
      for (const char* script : {"\u00b2", "\u00b3", "\u00b9", "\xe2\x81", "\xe2\x82"}) {
        if (cell.find(script) != std::string::npos) text.clear();
      }
    }
    if (text.starts_with('+') && !text.starts_with("+-")) text.erase(0, 1);
    if (!may_be_percentage || !text.ends_with('%')) return;
    text = trim(text.substr(0, text.size() - 1));
    divisor = 100;
  }

  /// Thousands may be set apart by spaces, apostrophes or the other mark.
  [[nodiscard]] double value_with(char mark) const {
    constexpr std::size_t most_digits = 30;
    std::string bare = text;
    std::size_t at = first_group_end(text, mark == '.' ? " '," : " '.");
    if (at == std::string::npos) return parse_plain(text, mark) / divisor;
    for (const char separator = text[at]; bare[at] == separator; at += 3) {
      if (at > most_digits || count_digits(bare.erase(at, 1), at) != 3) return not_a_number;
    }
    return at == bare.size() || bare[at] == mark ? parse_plain(bare, mark) / divisor : not_a_number;
  }

  [[nodiscard]] bool allows(char mark) const { return !std::isnan(value_with(mark)); }

  std::string text;
  double divisor = 1;
};

/// Any form of number, with a decimal point if it can have one and else a comma.
[[nodiscard]] inline double parse_any(std::string_view text) {
  const written_number number(text);
  return number.value_with(number.allows('.') ? '.' : ',');
}

/// The numbers in a row. `mass` also stands for a rate or a level. It and `trait` may be
/// percentages. `label` is a number among words or signs.
enum class field : std::uint8_t { position, label, mass, trait };

struct cell_place {
  std::size_t line = 0;
  std::size_t column = 0;
  field kind = field::position;
};

/// Reads the numbers of one file, which has one decimal mark.
class number_reader {
 public:
  number_reader(std::optional<decimal_mark> given, char separator,
                std::function<std::string(const cell_place&)> describe)
      : describe_(std::move(describe)),
        mark_(given              ? static_cast<char>(*given)
              : separator == ';' ? ','
                                 : '.'),
        is_between_commas_(separator == ','),
        proof_(given ? "--decimal says otherwise" : "") {}

  /// Before any row is read, assumes the mark that `text` must have, as 0,234 and 1.234,5 must have
  /// a comma. Returns whether there is one.
  bool take_mark_from(std::string_view text) {
    const written_number number(text);
    if (number.allows('.') == number.allows(',')) return false;
    if (proof_.empty() && !was_used_) mark_ = number.allows('.') ? '.' : ',';
    return true;
  }

  /// The number, which may be infinite, or NaN where `text` is none. Refuses one with another mark
  /// than those before it.
  [[nodiscard]] double read(std::string_view text, const cell_place& place) {
    if (const double value = parse_plain(text, mark_); !std::isnan(value)) {
      if (std::isfinite(value)) observe(text, place);
      return value;
    }
    const written_number number(text, place.kind == field::mass || place.kind == field::trait);
    if (!number.allows('.') && !number.allows(',')) return not_a_number;
    if (!number.allows(mark_)) change_mark(text, place);
    observe(number.text, place);
    return number.value_with(mark_);
  }

  /// Refuses an ambiguous number that no other has settled. One that was read as a decimal is in
  /// doubt if its column also holds bare integers, as in 987, 1.083. Between commas, though, a
  /// point is a decimal point: that is what CSV means.
  void finish() const {
    std::string doubt = as_thousands_;
    for (std::size_t i = 0; i < as_decimals_.size() && doubt.empty(); ++i) {
      if (!is_between_commas_ && has_integers_[i]) doubt = as_decimals_[i];
    }
    if (!proof_.empty() || doubt.empty()) return;
    refuse(
        "{} is ambiguous, as its mark may set off thousands or decimals; say which with --decimal "
        "point or --decimal comma",
        doubt);
  }

 private:
  void change_mark(std::string_view number, const cell_place& place) {
    mark_ = mark_ == '.' ? ',' : '.';
    if (proof_.empty() && !was_used_) return;
    const std::string name = mark_ == '.' ? "point" : "comma";
    refuse("{}: {} has a decimal {}, but {}", describe_(place), quote(number), name,
           proof_.empty() ? "the numbers above it were read otherwise; give --decimal " + name
                          : proof_);
  }

  /// Takes note of what a number that was read with the assumed mark says about it.
  void observe(std::string_view number, const cell_place& place) {
    if (!proof_.empty()) return;
    const auto kind = static_cast<std::size_t>(place.kind);
    if (!any_of(number, [](char c) { return c == '.' || c == ','; })) {
      has_integers_[kind] = true;
      return;
    }
    was_used_ = true;
    if (!is_ambiguous(number)) {
      proof_ = fmt::format("{} on line {} does not", quote(number), place.line);
      return;
    }
    const bool is_decimal = number[number.size() - 4] == mark_;
    if (!is_decimal && place.kind == field::label)
      return;  // In 10,000 to 14,999 it is as it seems.
    std::string& first = is_decimal ? as_decimals_[kind] : as_thousands_;
    if (first.empty()) first = describe_(place) + ": " + quote(number);
  }

  std::function<std::string(const cell_place&)> describe_;
  char mark_;
  bool is_between_commas_;
  bool was_used_ = false;     ///< Whether a number was read that the other mark would change.
  std::string proof_;         ///< Why the other mark is wrong, once that is known.
  std::string as_thousands_;  ///< The first ambiguous number that was read as thousands.
  std::array<std::string, 4> as_decimals_;  ///< Likewise, for each field.
  std::array<bool, 4> has_integers_{};
};

}  // namespace monge::program
