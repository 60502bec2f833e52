#include "input/numbers.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>

#include "input/text.hpp"

namespace monge::program {
namespace {

bool are_digits(std::string_view text) { return std::ranges::all_of(text, is_digit); }

/// Where one to three digits, the first not 0, are followed by one of `separators`.
std::size_t first_group_end(std::string_view text, std::string_view separators) {
  const std::size_t sign = text.starts_with('-') ? 1 : 0;
  const std::size_t end = text.find_first_of(separators);
  const bool is_group = end > sign && end <= sign + 3 && text[sign] != '0' &&
                        are_digits(text.substr(sign, end - sign));
  return is_group ? end : std::string::npos;
}

bool is_ambiguous(std::string_view text) {
  const std::size_t end = first_group_end(text, ".,");
  return end != std::string::npos && text.size() == end + 4 && are_digits(text.substr(end + 1));
}

/// A number whose thousands may be set apart by spaces, apostrophes or the other mark.
double parse_grouped(std::string text, decimal_mark mark) {
  std::size_t at =
      first_group_end(text, std::string{' ', '\'', static_cast<char>(other_mark(mark))});
  if (at == std::string::npos) return parse_plain(text, mark);
  constexpr std::size_t most_digits = 30;
  for (const char separator = text[at]; at < text.size() && text[at] == separator; at += 3) {
    text.erase(at, 1);
    if (at > most_digits || at + 3 > text.size() || !are_digits(text.substr(at, 3))) {
      return not_a_number;
    }
  }
  return at == text.size() || text[at] == static_cast<char>(mark) ? parse_plain(text, mark)
                                                                  : not_a_number;
}

/// With full-width digits, no-break spaces and typographic signs as their ASCII likenesses.
std::string to_ascii(std::string_view text) {
  if (std::ranges::all_of(text, is_visible_ascii)) return std::string(text);
  // Folding would turn 10 to the power 2, written with a superscript, into 102.
  for (const std::string_view script : {"\u00b2", "\u00b3", "\u00b9", "\xe2\x81", "\xe2\x82"}) {
    if (text.find(script) != std::string::npos) return {};
  }
  std::string ascii = fold(text);
  if (ascii.starts_with("\u2212")) ascii.replace(0, 3, "-");
  for (int group = 0; group < 10; ++group) {
    if (const std::size_t at = ascii.find("\u2019"); at != std::string::npos)
      ascii.replace(at, 3, "'");
  }
  return ascii;
}

void keep_first(std::optional<number_example>& kept, std::string_view text,
                const cell_place& place) {
  if (!kept) kept = {std::string(text), place};
}

}  // namespace

[[gnu::flatten]] double parse_plain(std::string_view text, decimal_mark mark) {
  double value = 0;
  const char* const end = text.data() + text.size();
  const fast_float::parse_options format(fast_float::chars_format::general,
                                         static_cast<char>(mark));
  const auto result = fast_float::from_chars_advanced(text.data(), end, value, format);
  return result.ptr == end && result.ec != std::errc::invalid_argument ? value : not_a_number;
}

void decimal_evidence::merge(const decimal_evidence& later) {
  if (!for_mark) for_mark = later.for_mark;
  if (!against_mark) against_mark = later.against_mark;
  if (!as_thousands) as_thousands = later.as_thousands;
  for (std::size_t i = 0; i < as_decimals.size(); ++i) {
    if (!as_decimals[i]) as_decimals[i] = later.as_decimals[i];
    has_integers[i] = has_integers[i] || later.has_integers[i];
  }
}

bool decimal_evidence::depends_on_mark() const {
  return for_mark || as_thousands ||
         std::ranges::any_of(as_decimals, [](const auto& example) { return example.has_value(); });
}

std::optional<number_example> decimal_evidence::unsettled(bool may_be_grouped) const {
  if (for_mark) return std::nullopt;
  for (std::size_t i = 0; i < as_decimals.size(); ++i) {
    if (may_be_grouped && as_decimals[i] && has_integers[i]) return as_decimals[i];
  }
  return as_thousands;
}

bool is_missing(std::string_view text) {
  if (text.empty() || text == "." || text == "NA") return true;
  const std::string word = fold(text);
  return word.empty() || word == "na" || word == "n/a" || word == "#n/a" || word == "null";
}

double number_reader::read_formatted(std::string_view text, const cell_place& place) {
  std::string number = to_ascii(text);
  if (number.starts_with('+') && !number.starts_with("+-")) number.erase(0, 1);
  const bool is_percentage = place.kind == field::mass && number.ends_with('%');
  if (is_percentage) number = trim(std::string_view(number).substr(0, number.size() - 1));

  double value = parse_grouped(number, mark_);
  if (std::isnan(value)) {
    value = parse_grouped(number, other_mark(mark_));
    if (!std::isnan(value)) keep_first(evidence_.against_mark, text, place);
  } else if (!is_proven_) {
    observe(number, place);
  }
  return is_percentage ? value / 100 : value;
}

/// Takes note of a number that was read with the assumed mark.
void number_reader::observe(std::string_view number, const cell_place& place) {
  const auto kind = static_cast<std::size_t>(place.kind);
  if (std::ranges::none_of(number, [](char c) { return c == '.' || c == ','; })) {
    evidence_.has_integers[kind] = true;
  } else if (!is_ambiguous(number)) {
    keep_first(evidence_.for_mark, number, place);
    is_proven_ = true;
  } else if (number[number.size() - 4] == static_cast<char>(mark_)) {
    keep_first(evidence_.as_decimals[kind], number, place);
  } else {
    keep_first(evidence_.as_thousands, number, place);
  }
}

}  // namespace monge::program
