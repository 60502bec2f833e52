// The labels of blocks and seasons, such as years and months, as numbers in their order.
#pragma once

#include <monge/core/types.hpp>

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "input/table.hpp"

namespace monge::program {

/// The form in which two labels are the same: 1, 01, 1.0, Jan and JANUARY have one.
[[nodiscard]] std::string label_key(std::string_view text);

/// The column that --season names. Of a date, the month is that of any year.
[[nodiscard]] table_column season_column(const table_header& header, const std::string& name);

class time_labels {
 public:
  /// The number of the row's label, in the order of first appearance. Refuses a missing one.
  [[nodiscard]] index_t read(table& rows, table_column column);

  /// For each of those numbers, the label's place in the order of time, or else of the names.
  [[nodiscard]] std::vector<index_t> places() const;

  /// The labels as they were first written, in that order.
  [[nodiscard]] std::vector<std::string> names() const;

  /// Whether all are numbers, months or the four seasons, whose order in time is known.
  [[nodiscard]] bool are_ordered() const;

 private:
  std::map<std::string, index_t, std::less<>> by_text_;
  std::map<std::string, index_t> by_key_;
  std::vector<std::string> names_;
};

}  // namespace monge::program
