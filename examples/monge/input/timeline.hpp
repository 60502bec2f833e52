// The series of a data set that was read with --time, and the times of their steps.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "input/data_set.hpp"
#include "input/options.hpp"

namespace monge::program {

/// What a time counts. Dates that lie whole months apart count months.
enum class time_kind : std::uint8_t { number, span, quarter, month, day };

/// Evenly spaced times. Step 0 is the first, and the steps go on past the data.
struct timeline {
  time_kind kind = time_kind::number;
  double first =
      0;  ///< A number, a span's first year, or the quarters, months or days since an epoch.
  double stride = 1;
  int span_years = 0;    ///< From a span's first year to its last, as they are written.
  int day_of_month = 0;  ///< Where months were written as dates; 31 stands for the last day.

  /// Such as 1990, 1990-1994, 1990-Q2, 1990-06 or 1990-06-30.
  [[nodiscard]] std::string label(index_t step) const;

  /// For an axis: the number, or else the year with its fraction.
  [[nodiscard]] double position(index_t step) const;
};

struct time_series {
  std::string name;
  std::vector<index_t> laws;  ///< Places in the data set, from the oldest to the newest.
  timeline times;

  [[nodiscard]] index_t size() const { return std::ssize(laws); }
};

/// In the order of their names. Refuses a time that cannot be read, and a series whose times
/// repeat, have gaps or are uneven.
[[nodiscard]] std::vector<time_series> split_into_series(const data_set& data,
                                                         const input_options& options);

}  // namespace monge::program
