// CSV text that spreadsheets, pandas and R read as it was meant.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace monge::program {

/// csv_writer csv{"unit", "x"}; csv.text(name).number(x).end_row(); std::move(csv).finish();
class csv_writer {
 public:
  csv_writer() = default;
  csv_writer(std::initializer_list<std::string_view> header);

  /// Quoted where needed. Text that a spreadsheet would run as a formula gets a leading apostrophe.
  csv_writer& text(std::string_view value);

  /// The same without an apostrophe, for text that is known to be no formula.
  csv_writer& verbatim(std::string_view cell);

  /// The start of a row, as another writer made it.
  csv_writer& cells(std::string_view written) {
    content_ += written;
    return *this;
  }

  /// A cell with nothing in it.
  csv_writer& empty();

  /// The shortest digits that read back as `value`, or an empty cell for NaN.
  csv_writer& number(double value);

  csv_writer& integer(std::int64_t value);

  /// A number in [0, 1] to at least nine decimals, several times faster than `number`.
  csv_writer& fraction(double value);

  void end_row();

  [[nodiscard]] std::size_t size() const { return content_.size(); }
  void reserve(std::size_t bytes) { content_.reserve(bytes); }

  [[nodiscard]] std::string finish() && { return std::move(content_); }

 private:
  std::string content_;  // Each cell is followed by a comma, which `end_row` replaces.
};

}  // namespace monge::program
