// Reading a table in order to write it again with further columns.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "input/options.hpp"
#include "input/table.hpp"
#include "output/csv.hpp"

namespace monge::program {

/// Steps through all the rows of one file, those without any text too.
class row_copier {
 public:
  /// `options` must outlive it. `columns` are those that the header must have.
  row_copier(const std::string& path, std::vector<std::string> columns,
             const input_options& options);

  [[nodiscard]] table& rows() { return table_; }

  /// The header's line with further columns. Refuses a name that it has already.
  [[nodiscard]] std::string header(const std::vector<std::string>& added) const;

  [[nodiscard]] bool next();

  /// Whether the row has no text, in which case `rows()` is not at it.
  [[nodiscard]] bool is_empty() const { return empty_rows_ > 0; }

  /// The row's cells, as many as the header has.
  void write_cells(csv_writer& csv) const;

 private:
  table table_;
  std::size_t empty_rows_ = 0;  ///< Those before the table's row, counting the present one.
  bool has_row_ = true;
};

/// Some rows that got no results, and why, in words that follow "3 rows".
struct empty_rows {
  std::size_t count = 0;
  std::string cause{};
};

/// Names each cause that has any rows. Empty if none has.
[[nodiscard]] std::string empty_rows_sentence(const std::vector<empty_rows>& causes);

}  // namespace monge::program
