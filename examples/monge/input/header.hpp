// Finding a table's header, which also settles its separator.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace monge::program {

enum class date_part : std::uint8_t { none, year, month, month_of_year };

/// A column, counted from 0, or a part of the dates in it.
struct table_column {
  std::size_t index = 0;
  date_part part = date_part::none;
};

struct table_header {
  std::string file{};
  std::size_t line = 0;
  char separator = ',';
  std::vector<std::string> names{};
  std::size_t cells = 0;       ///< Also counts the empty ones after the last name.
  std::size_t body_start = 0;  ///< The bytes of the file up to the header's end.
  std::size_t body_line = 0;

  /// The column that an option names, as in "age" or "date:month". It must be among those wanted.
  [[nodiscard]] table_column find(const std::string& name) const;

  [[nodiscard]] bool has(const std::string& name) const;

  /// `file, line 7, column "age"`.
  [[nodiscard]] std::string place(std::size_t at_line, std::size_t column) const;
};

/// What tells the header from the rows above it.
struct wanted_header {
  std::vector<std::string> columns{};
  /// For a wide table: whether these names include enough bins or levels.
  std::function<bool(std::span<const std::string>)> is_wide_enough{};
  std::string hint{};  ///< To end the message with, if there is no such row.
};

/// The first row in `start`, the first lines of a file, that is as wanted.
[[nodiscard]] table_header find_header(std::string_view start, const std::string& file,
                                       const wanted_header& wanted);

}  // namespace monge::program
