#include "input/text.hpp"

#include <fmt/format.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>
#include <unicode/ustring.h>

#include <cstdint>
#include <stdexcept>

namespace monge::program {
namespace {

using normal_form = const icu::Normalizer2* (*)(UErrorCode&);

std::string normalize(std::string_view text, normal_form form, bool keeps_marks = true) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* normalizer = form(status);
  if (U_FAILURE(status) != 0) throw std::runtime_error(u_errorName(status));
  const icu::UnicodeString normal =
      normalizer->normalize(icu::UnicodeString::fromUTF8(text), status);

  icu::UnicodeString kept;
  bool after_blank = false;
  for (std::int32_t i = 0; i < normal.length(); i = normal.moveIndex32(i, 1)) {
    const UChar32 c = normal.char32At(i);
    if (!keeps_marks && u_charType(c) == U_NON_SPACING_MARK) continue;
    // Besides blanks: the byte-order mark, and the two code points that XML forbids.
    const bool is_blank = u_isUWhiteSpace(c) != 0 || u_charType(c) == U_CONTROL_CHAR ||
                          c == 0xFEFF || c == 0xFFFE || c == 0xFFFF;
    if (!is_blank && after_blank && kept.length() > 0) kept.append(u' ');
    if (!is_blank) kept.append(c);
    after_blank = is_blank;
  }
  std::string result;
  return kept.toUTF8String(result);
}

/// The digits at the start of `text`, less leading zeros. Removes them all from `text`.
std::string_view take_digits(std::string_view& text) {
  const std::string_view number = text.substr(0, count_digits(text));
  text.remove_prefix(number.size());
  return number.substr(std::min(number.find_first_not_of('0'), number.size()));
}

}  // namespace

bool is_utf8(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  u_strFromUTF8(nullptr, 0, nullptr, text.data(), static_cast<std::int32_t>(text.size()), &status);
  return status != U_INVALID_CHAR_FOUND;
}

std::string clean(std::string_view text) {
  if (all_of(text, is_visible_ascii)) return std::string(text);
  return normalize(text, icu::Normalizer2::getNFCInstance);
}

std::string fold(std::string_view text) {
  return normalize(text, icu::Normalizer2::getNFKCCasefoldInstance);
}

std::string loose_form(std::string_view text) {
  std::string form = fold(text);
  if (form.size() > 1 && form.ends_with('.')) form.pop_back();
  const std::size_t mark = count_digits(form);
  const bool has_mark = mark > 0 && (form[mark] == '.' || form[mark] == ',');
  if (has_mark && form.find_first_not_of('0', mark + 1) == std::string::npos) form.resize(mark);
  return form;
}

std::string without_accents(std::string_view text) {
  return normalize(text, icu::Normalizer2::getNFDInstance, /*keeps_marks=*/false);
}

std::string_view encoding_hint(std::string_view text) {
  return is_utf8(text) ? ""
                       : ". This is not UTF-8: name the encoding, as in --encoding windows-1252";
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 60;
  return fmt::format("\"{}{}\"", clean(text.substr(0, longest)),
                     text.size() > longest ? "..." : "");
}

std::string quote_list(std::span<const std::string> texts, std::size_t most) {
  std::string list;
  for (std::size_t i = 0; i < std::min(texts.size(), most); ++i) {
    list += (i == 0 ? "" : ", ") + quote(texts[i]);
  }
  return texts.size() > most ? list + " and others" : list;
}

std::string joined(const std::vector<std::string>& items, std::string_view conjunction) {
  std::string text;
  for (std::size_t k = 0; k < items.size(); ++k) {
    if (k > 0) text += k + 1 < items.size() ? ", " : fmt::format(" {} ", conjunction);
    text += items[k];
  }
  return text;
}

std::string with_commas(std::size_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

bool natural_less(std::string_view a, std::string_view b) {
  const bool tie_break = a < b;  // Between "01" and "1".
  while (!a.empty() && !b.empty()) {
    if (is_digit(a.front()) && is_digit(b.front())) {
      const std::string_view x = take_digits(a);
      const std::string_view y = take_digits(b);
      if (x != y) return x.size() == y.size() ? x < y : x.size() < y.size();
    } else if (a.front() == b.front()) {
      a.remove_prefix(1);
      b.remove_prefix(1);
    } else {
      return a < b;
    }
  }
  return a.empty() && b.empty() ? tie_break : a.empty();
}

}  // namespace monge::program
