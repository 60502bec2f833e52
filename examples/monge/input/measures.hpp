// From the gathered rows of one distribution to the library's measure.
#pragma once

#include <monge/measure/empirical.hpp>
#include <monge/measure/piecewise.hpp>

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "input/bins.hpp"
#include "input/options.hpp"
#include "input/units.hpp"

namespace monge::program {

/// Checks one distribution after another, so that an error can name the line, and remembers what it
/// assumed. The result does not depend on the order of the rows.
class measure_builder {
 public:
  measure_builder(const gathered_rows& rows, const input_options& options);

  [[nodiscard]] empirical_measure<double> samples(const entry_store::series& written,
                                                  const unit_rows& unit, std::size_t side) const;

  /// A histogram, a life table's deaths or a quantile table.
  [[nodiscard]] piecewise_measure<double> piecewise(const entry_store::series& written,
                                                    const unit_rows& unit, std::size_t side);

  void add_notes(std::vector<std::string>& notes) const;

 private:
  [[nodiscard]] distribution_name name_of(const unit_rows& unit, std::size_t side) const;
  void check_total(double total, const unit_rows& unit, std::size_t side) const;
  piecewise_measure<double> from_bins(const entry_store::series& written, const unit_rows& unit,
                                      std::size_t side);
  piecewise_measure<double> from_quantiles(const entry_store::series& written,
                                           const unit_rows& unit, std::size_t side);

  const gathered_rows* rows_;
  const input_options* options_;
  std::array<std::string, 2> side_names_;
  bin_arranger arranger_;
  std::size_t closed_life_tables_ = 0;
  bool lacks_tails_ = false;
};

}  // namespace monge::program
