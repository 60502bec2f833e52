// Comparing, cleaning and quoting the user's text, which is UTF-8.
#pragma once

#include <boost/algorithm/cxx11/all_of.hpp>
#include <boost/algorithm/cxx11/any_of.hpp>

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace monge::program {

using boost::algorithm::all_of;
using boost::algorithm::any_of;

[[nodiscard]] bool contains(const auto& range, const auto& value) {
  return std::find(range.begin(), range.end(), value) != range.end();
}

inline constexpr std::string_view digit_signs = "0123456789";

/// Without the spaces and control characters at either end.
[[nodiscard]] inline std::string_view trim(std::string_view text) {
  const auto is_blank = [](char c) { return static_cast<unsigned char>(c) <= ' '; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// The "(knots)" of "Wind (knots)", or nothing.
[[nodiscard]] inline std::string_view closing_bracket(std::string_view label) {
  label = trim(label);
  if (!label.ends_with(')') && !label.ends_with(']')) return {};
  const std::size_t start = label.rfind(label.back() == ')' ? '(' : '[');
  return start == std::string_view::npos ? std::string_view() : label.substr(start);
}

[[nodiscard]] inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// In folded text. Every byte beyond ASCII counts as part of a letter.
[[nodiscard]] inline bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || static_cast<unsigned char>(c) > 127;
}

[[nodiscard]] inline bool has_digit(std::string_view text) { return any_of(text, is_digit); }

/// The length of the run of digits that starts at `from`.
[[nodiscard]] inline std::size_t count_digits(std::string_view text, std::size_t from = 0) {
  return std::min(text.find_first_not_of(digit_signs, from), text.size()) - from;
}

[[nodiscard]] inline bool is_one_of(std::string_view word,
                                    std::initializer_list<std::string_view> words) {
  return contains(words, word);
}

[[nodiscard]] inline bool is_visible_ascii(char c) { return c > ' ' && c <= '~'; }

[[nodiscard]] bool is_utf8(std::string_view text);

/// Valid UTF-8 in composed form (NFC), with each run of blanks and control characters as one space
/// and none at the ends. This is how names are compared and shown.
[[nodiscard]] std::string clean(std::string_view text);

/// `clean`, and also the same for any letter case or character width (NFKC case folding).
[[nodiscard]] std::string fold(std::string_view text);

/// `fold`, and without a closing full stop, and with 1983.0 as 1983. This is how values are
/// matched.
[[nodiscard]] std::string loose_form(std::string_view text);

/// `clean`, and without accents and other marks on its letters.
[[nodiscard]] std::string without_accents(std::string_view text);

/// Advice on --encoding, to end a message with, if `text` is not UTF-8.
[[nodiscard]] std::string_view encoding_hint(std::string_view text);

/// For a message: cleaned, shortened and in quotation marks.
[[nodiscard]] std::string quote(std::string_view text);

/// The first few of `texts`, quoted, with commas between them.
[[nodiscard]] std::string quote_list(std::span<const std::string> texts, std::size_t most = 12);

/// "a, b and c".
[[nodiscard]] std::string joined(const std::vector<std::string>& items,
                                 std::string_view conjunction);

[[nodiscard]] std::string with_commas(std::size_t count);

/// "1 row", "5,000 rows".
[[nodiscard]] std::string count_of(std::size_t count, std::string_view noun);

/// An order in which "w2" comes before "w10".
[[nodiscard]] bool natural_less(std::string_view a, std::string_view b);

}  // namespace monge::program
