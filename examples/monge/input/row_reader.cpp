#include "input/row_reader.hpp"

#include <boost/endian/conversion.hpp>

#include <array>
#include <bit>
#include <cstdint>

namespace monge::program {
namespace {

constexpr unsigned char parser_options = CSV_REPALL_NL | CSV_EMPTY_IS_NULL;

constexpr std::size_t scan_bytes = 32;

/// A bit for each of the first `scan_bytes` bytes that is a separator, line end or quotation mark.
std::uint32_t find_marks(std::string_view rest, char separator) {
  std::array<char, scan_bytes> padded;
  const char* text = rest.data();
  if (rest.size() < scan_bytes) {
    padded = {};
    rest.copy(padded.data(), scan_bytes);
    text = padded.data();
  }
  std::array<unsigned char, scan_bytes> is_mark;
  for (std::size_t i = 0; i < scan_bytes; ++i) {  // A few vector instructions.
    is_mark[i] = int{text[i] == separator} | int{text[i] == '\n'} | int{text[i] == '"'};
  }
  // The product brings the lowest bits of eight bytes together in its top byte.
  const auto eight = [&](std::size_t at) {
    return (boost::endian::load_little_u64(&is_mark[at]) * 0x0102040810204080 >> 56) << at;
  };
  return static_cast<std::uint32_t>(eight(0) | eight(8) | eight(16) | eight(24));
}

}  // namespace

row_reader::row_reader(std::string_view text, std::size_t first_line, char separator)
    : separator_(separator), rest_(text), rest_line_(first_line) {
  csv_init(&parser_, parser_options);
  csv_set_blk_size(&parser_, 1 << 14);
  csv_set_delim(&parser_, static_cast<unsigned char>(separator));
}

bool row_reader::next() {
  while (!rest_.empty() && (cut_line() || parse_row())) {
    if (!(*this)[0].empty() || width() > 0 || misquoted_) return true;
  }
  return false;
}

std::size_t row_reader::width() const {
  std::size_t count = size();
  while (count > 0 && (*this)[count - 1].empty()) --count;
  return count;
}

void row_reader::split_at_gaps() {
  std::string tabbed;
  std::string_view text = trim(row_);
  for (std::size_t gap = text.find("  "); gap != std::string::npos; gap = text.find("  ")) {
    tabbed.append(text.substr(0, gap)) += '\t';
    text = trim(text.substr(gap));
  }
  tabbed.append(text) += '\n';
  split(tabbed, '\t');
}

bool row_reader::cut_line() {
  if (separator_ == aligned) return false;
  const char* const line = rest_.data();
  std::size_t count = 0;
  std::size_t quotes = 0;
  std::size_t length = 0;  // With the line's end.
  for (std::size_t from = 0; length == 0; from += scan_bytes) {
    if (from >= rest_.size()) return false;
    if (starts_.size() <= count + scan_bytes) starts_.resize(2 * (count + scan_bytes));
    for (auto marks = find_marks(rest_.substr(from), separator_); marks != 0; marks &= marks - 1) {
      const std::size_t at = from + static_cast<std::size_t>(std::countr_zero(marks));
      if (line[at] == '"') {
        ++quotes;
        continue;
      }
      starts_[++count] = at + 1;
      if (line[at] != '\n') continue;
      length = at + 1;
      break;
    }
  }
  cells_ = line;
  size_ = count;

  has_quotes_ = quotes > 0;
  for (std::size_t column = 0; column < count && quotes > 0; ++column) {
    const std::string_view cell = raw_cell(column);
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') quotes -= 2;
  }
  if (quotes > 0) return false;  // Some do more than enclose a cell.
  take_row(length, 1);
  return true;
}

void row_reader::take_row(std::size_t length, std::size_t lines) {
  row_ = {rest_.data(), length};
  line_ = rest_line_;
  rest_.remove_prefix(length);
  rest_line_ += lines;
  misquoted_ = false;
}

void row_reader::start_parsing() {
  copies_.clear();
  starts_.assign(1, 0);
  has_quotes_ = false;
  complete_ = false;
}

bool row_reader::parse_row() {
  start_parsing();
  std::size_t length = 0;
  std::size_t lines = 0;
  for (; !complete_; ++lines) {
    const std::size_t end = rest_.find('\n', length);
    if (end == std::string::npos) return false;
    parse(rest_.substr(length, end + 1 - length));
    length = end + 1;
  }
  take_row(length, lines);

  // A quotation mark inside a cell, as in 5" pipe, is harmless. Two stray ones could swallow the
  // rows between them, so a row of several lines has to follow the rules of CSV to the letter.
  if (lines > 1) {
    csv_set_opts(&parser_, parser_options | CSV_STRICT);
    split(row_, separator_);
    misquoted_ = !complete_;

    csv_set_opts(&parser_, parser_options);
  }
  return true;
}

/// Parses `text` as the whole row.
void row_reader::split(std::string_view text, char separator) {
  start_parsing();
  csv_set_delim(&parser_, static_cast<unsigned char>(separator));
  parse(text);
  csv_fini(&parser_, nullptr, nullptr, nullptr);
  csv_set_delim(&parser_, static_cast<unsigned char>(separator_));
}

void row_reader::parse(std::string_view text) {
  const auto on_cell = [](void* cell, std::size_t length, void* reader) {
    auto& self = *static_cast<row_reader*>(reader);
    if (cell == nullptr && self.parser_.delim_char == aligned) return;  // One space of several.
    self.copies_.append(std::string_view(static_cast<const char*>(cell), length)) += ',';
    self.starts_.push_back(self.copies_.size());
  };
  const auto on_row_end = [](int /*terminator*/, void* reader) {
    static_cast<row_reader*>(reader)->complete_ = true;
  };
  csv_parse(&parser_, text.data(), text.size(), on_cell, on_row_end, this);
  cells_ = copies_.data();
  size_ = starts_.size() - 1;
}

}  // namespace monge::program
