#include "output/csv.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace monge::program {
namespace {

/// From 000 to 999.
constexpr auto three_digits = [] {
  std::array<std::array<char, 3>, 1000> all{};
  for (std::size_t n = 0; n < all.size(); ++n)
    all[n] = {char('0' + n / 100), char('0' + n / 10 % 10), char('0' + n % 10)};
  return all;
}();

bool is_formula(std::string_view text) {
  const std::size_t start = text.find_first_not_of(' ');
  if (start == std::string::npos) return false;
  if (std::string_view("=+-@\t\r").find(text[start]) == std::string::npos) return false;
  const bool is_negative_number = text[0] == '-' && text.size() > 1 &&
                                  text.find_first_not_of("0123456789.", 1) == std::string::npos;
  return !is_negative_number;
}

}  // namespace

csv_writer::csv_writer(std::initializer_list<std::string_view> header) {
  for (const std::string_view name : header) text(name);
  end_row();
}

csv_writer& csv_writer::text(std::string_view value) {
  return is_formula(value) ? verbatim("'" + std::string(value)) : verbatim(value);
}

csv_writer& csv_writer::verbatim(std::string_view cell) {
  // Spreadsheets in many countries split at semicolons, and pandas can take # for a comment.
  if (cell.find_first_of(",;\t\"\r\n#") == std::string::npos) {
    content_ += cell;
  } else {
    std::string in_quotes(csv_write(nullptr, 0, cell.data(), cell.size()), '\0');
    csv_write(in_quotes.data(), in_quotes.size(), cell.data(), cell.size());
    content_ += in_quotes;
  }
  content_ += ',';
  return *this;
}

csv_writer& csv_writer::empty() {
  content_ += ',';
  return *this;
}

csv_writer& csv_writer::number(double value) {
  if (std::isnan(value)) return empty();
  std::array<char, 32> digits{};
  char* end = std::to_chars(digits.data(), digits.data() + digits.size() - 1, value).ptr;
  *end++ = ',';
  content_.append(digits.data(), end);
  return *this;
}

csv_writer& csv_writer::integer(std::int64_t value) {
  const fmt::format_int digits(value);
  content_.append(digits.data(), digits.size()) += ',';
  return *this;
}

csv_writer& csv_writer::fraction(double value) {
  if (value == 0) {
    content_.append("0,", 2);
    return *this;
  }
  if (!(value > 1e-6 && value < 0.999)) return number(value);
  const std::uint32_t billionths = (static_cast<std::uint32_t>(value * 2e9) + 1) / 2;
  content_.append("0.000000000,", 12);
  char* const digits = &content_[content_.size() - 10];
  std::memcpy(digits, three_digits[billionths / 1'000'000].data(), 3);
  std::memcpy(digits + 3, three_digits[billionths / 1000 % 1000].data(), 3);
  std::memcpy(digits + 6, three_digits[billionths % 1000].data(), 3);
  return *this;
}

void csv_writer::end_row() { content_.back() = '\n'; }

}  // namespace monge::program
