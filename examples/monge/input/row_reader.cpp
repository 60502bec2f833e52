#include "input/row_reader.hpp"

#include <algorithm>
#include <utility>

#include "limits.hpp"

namespace monge::program {
namespace {

constexpr unsigned char lenient = CSV_REPALL_NL | CSV_EMPTY_IS_NULL;

}  // namespace

row_reader::row_reader(std::string_view text, std::size_t first_line, char separator,
                       std::function<std::string()> more)
    : separator_(separator), more_(std::move(more)), rest_(text), next_line_(first_line) {
  csv_init(&parser_, lenient);
  csv_set_blk_size(&parser_, 1 << 14);
  csv_set_delim(&parser_, static_cast<unsigned char>(separator));
}

bool row_reader::next() {
  do {
    start_row();
    text_.clear();
    line_ = next_line_;
    while (!complete_) {
      const std::string_view line = take_line();
      if (line.empty() || text_.size() > limits::row_bytes) return !text_.empty();
      text_ += line;
      parse(line);
    }
    // A quotation mark inside a cell, as in 5" pipe, is harmless. Two stray ones could swallow the
    // rows between them, so a row of several lines has to follow the rules of CSV to the letter.
    if (next_line_ > line_ + 1) parse_again(text_, separator_, lenient | CSV_STRICT);
  } while (complete_ && width() == 0);
  return true;
}

std::size_t row_reader::width() const {
  std::size_t count = size();
  while (count > 0 && (*this)[count - 1].empty()) --count;
  return count;
}

void row_reader::split_at_gaps(std::size_t wanted) {
  std::string tabbed;
  std::string_view text = trim(text_);
  for (std::size_t gap = text.find("  "); gap != std::string::npos; gap = text.find("  ")) {
    tabbed.append(text.substr(0, gap)) += '\t';
    text = trim(text.substr(gap));
  }
  tabbed.append(text) += '\n';
  parse_again(tabbed, '\t', lenient);
  if (wanted > 0 && width() != wanted) parse_again(text_, aligned, lenient);
}

std::string_view row_reader::take_line() {
  if (rest_.empty() && more_) rest_ = block_ = more_();
  const std::string_view line = rest_.substr(0, rest_.find('\n') + 1);
  rest_.remove_prefix(line.size());
  if (!line.empty()) ++next_line_;
  return line;
}

void row_reader::start_row() {
  cells_.clear();
  starts_.resize(1);
  complete_ = false;
}

void row_reader::parse(std::string_view text) {
  const auto on_cell = [](void* cell, std::size_t length, void* reader) {
    auto& self = *static_cast<row_reader*>(reader);
    if (cell == nullptr && self.parser_.delim_char == aligned) return;  // One space of several.
    self.cells_ += std::string_view(static_cast<const char*>(cell), length);
    self.starts_.push_back(self.cells_.size());
  };
  const auto on_row_end = [](int /*terminator*/, void* reader) {
    static_cast<row_reader*>(reader)->complete_ = true;
  };
  csv_parse(&parser_, text.data(), text.size(), on_cell, on_row_end, this);
}

/// Parses `text` as the whole row.
void row_reader::parse_again(std::string_view text, char separator, unsigned char options) {
  start_row();
  csv_set_opts(&parser_, options);
  csv_set_delim(&parser_, static_cast<unsigned char>(separator));
  parse(text);
  csv_fini(&parser_, nullptr, nullptr, nullptr);
  csv_set_opts(&parser_, lenient);
  csv_set_delim(&parser_, static_cast<unsigned char>(separator_));
}

}  // namespace monge::program
