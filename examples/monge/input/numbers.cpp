#include "input/numbers.hpp"

#include <fast_float/fast_float.h>
#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <cmath>

#include "errors.hpp"
#include "input/text.hpp"

namespace monge::program {
namespace {

bool are_digits(std::string_view text) { return std::all_of(text.begin(), text.end(), is_digit); }

decimal_mark other_mark(decimal_mark mark) {
  return mark == decimal_mark::point ? decimal_mark::comma : decimal_mark::point;
}

/// Where one to three digits, the first not 0, are followed by one of `separators`.
std::size_t first_group_end(std::string_view text, std::string_view separators) {
  const std::size_t sign = text.starts_with('-') ? 1 : 0;
  const std::size_t end = text.find_first_of(separators);
  const bool is_group = end > sign && end <= sign + 3 && text[sign] != '0' &&
                        are_digits(text.substr(sign, end - sign));
  return is_group ? end : std::string::npos;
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

/// With full-width digits, no-break spaces and typographic signs as their ASCII likenesses, and
/// without a plus sign.
std::string to_ascii(std::string_view text) {
  std::string ascii(text);
  if (!std::all_of(text.begin(), text.end(), is_visible_ascii)) {
    // Folding would turn 10 to the power 2, written with a superscript, into 102.
    for (const std::string_view script : {"\u00b2", "\u00b3", "\u00b9", "\xe2\x81", "\xe2\x82"}) {
      if (text.find(script) != std::string::npos) return {};
    }
    ascii = fold(text);
    boost::replace_first(ascii, "\u2212", "-");
    boost::replace_all(ascii, "\u2019", "'");
  }
  if (ascii.starts_with('+') && !ascii.starts_with("+-")) ascii.erase(0, 1);
  return ascii;
}

/// Removes a percent sign from the end, and returns what to divide by.
double take_percent_sign(std::string& number) {
  if (!number.ends_with('%')) return 1;
  number = trim(std::string_view(number).substr(0, number.size() - 1));
  return 100;
}

}  // namespace

bool is_missing(std::string_view text) {
  return is_one_of(text, {"", ".", "NA", "NaN"}) ||
         is_one_of(fold(text), {"", "na", "n/a", "#n/a", "nan", "<na>", "null"});
}

double parse_plain(std::string_view text, decimal_mark mark) {
  double value = 0;
  const char* const end = text.data() + text.size();
  const fast_float::parse_options format(fast_float::chars_format::general,
                                         static_cast<char>(mark));
  const auto result = fast_float::from_chars_advanced(text.data(), end, value, format);
  return result.ptr == end && result.ec != std::errc::invalid_argument ? value : not_a_number;
}

double parse_any(std::string_view text) {
  std::string number = to_ascii(text);
  const double divisor = take_percent_sign(number);
  const double value = parse_grouped(number, decimal_mark::point);
  return (std::isnan(value) ? parse_grouped(number, decimal_mark::comma) : value) / divisor;
}

bool is_ambiguous(std::string_view number) {
  const std::size_t end = first_group_end(number, ".,");
  return end != std::string::npos && number.size() == end + 4 && are_digits(number.substr(end + 1));
}

std::optional<decimal_mark> proven_mark(std::string_view text) {
  if (text.find_first_of(".,") == std::string::npos) return std::nullopt;
  std::string number = to_ascii(text);
  take_percent_sign(number);
  const bool takes_point = !std::isnan(parse_grouped(number, decimal_mark::point));
  const bool takes_comma = !std::isnan(parse_grouped(number, decimal_mark::comma));
  if (takes_point == takes_comma) return std::nullopt;
  return takes_point ? decimal_mark::point : decimal_mark::comma;
}

number_reader::number_reader(const table_header& header, std::optional<decimal_mark> given)
    : header_(&header),
      mark_(given.value_or(header.separator == ';' ? decimal_mark::comma : decimal_mark::point)),
      is_given_(given.has_value()) {}

void number_reader::expect(decimal_mark mark) {
  if (!is_given_ && !was_used_) mark_ = mark;
}

double number_reader::read(std::string_view text, const cell_place& place) {
  const double value = parse_plain(text, mark_);
  if (std::isnan(value)) return read_formatted(text, place);
  if (std::isfinite(value)) observe(text, place);
  return value;
}

double number_reader::read_formatted(std::string_view text, const cell_place& place) {
  std::string number = to_ascii(text);
  const double divisor = place.kind == field::mass ? take_percent_sign(number) : 1;
  double value = parse_grouped(number, mark_);
  if (std::isnan(value)) {
    value = parse_grouped(number, other_mark(mark_));
    if (std::isnan(value)) return value;
    change_mark(text, place);
  }
  observe(number, place);
  return value / divisor;
}

void number_reader::change_mark(std::string_view number, const cell_place& place) {
  mark_ = other_mark(mark_);
  if (!is_given_ && !was_used_) return;
  const std::string_view its_mark = mark_ == decimal_mark::point ? "point" : "comma";
  std::string reason =
      fmt::format("the numbers above it were read otherwise; give --decimal {}", its_mark);
  if (is_given_) reason = "--decimal says otherwise";
  if (proof_)
    reason = fmt::format("{} on line {} does not", quote(proof_->text), proof_->place.line);
  refuse("{}: {} has a decimal {}, but {}", header_->place(place.line, place.column), quote(number),
         its_mark, reason);
}

/// Takes note of what a number that was read with the assumed mark says about it.
void number_reader::observe(std::string_view number, const cell_place& place) {
  if (is_given_ || proof_) return;
  const auto kind = static_cast<std::size_t>(place.kind);
  if (std::none_of(number.begin(), number.end(), [](char c) { return c == '.' || c == ','; })) {
    has_integers_[kind] = true;
    return;
  }
  was_used_ = true;
  const auto keep = [&](std::optional<example>& first) {
    if (!first) first = {std::string(number), place};
  };
  if (!is_ambiguous(number)) {
    keep(proof_);
  } else if (number[number.size() - 4] == static_cast<char>(mark_)) {
    keep(as_decimals_[kind]);
  } else if (place.kind != field::label) {  // In 10,000 to 14,999 the mark is as it seems.
    keep(as_thousands_);
  }
}

void number_reader::finish() const {
  if (proof_) return;
  // A number that was read as a decimal is in doubt if its column also holds bare integers, as in
  // 987, 1.083. Between commas, though, a point is a decimal point: that is what CSV means.
  std::optional<example> doubt = as_thousands_;
  for (std::size_t i = 0; i < as_decimals_.size() && !doubt; ++i) {
    if (header_->separator != ',' && has_integers_[i]) doubt = as_decimals_[i];
  }
  if (!doubt) return;
  refuse(
      "{}: {} is ambiguous, as its mark may set off thousands or decimals; say which with "
      "--decimal point or --decimal comma",
      header_->place(doubt->place.line, doubt->place.column), quote(doubt->text));
}

}  // namespace monge::program
