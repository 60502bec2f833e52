#include "output/csv.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>

namespace monge::program {
namespace {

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
  if (value != 0 && !(value > 1e-6 && value < 0.999)) return number(value);
  // The digits of 10^9 + n are a 1 and then those of n, with its leading zeros.
  std::array<char, 12> cell{'0'};
  std::to_chars(&cell[1], &cell[11], static_cast<std::uint32_t>(std::lrint((1 + value) * 1e9)));
  cell[1] = value == 0 ? ',' : '.';
  cell[11] = ',';
  content_.append(cell.data(), value == 0 ? 2 : cell.size());
  return *this;
}

void csv_writer::end_row() { content_.back() = '\n'; }

}  // namespace monge::program
