// The change between the two sides of a data set, and tables of such curves.
#pragma once

#include <monge/inference.hpp>
#include <monge/regression/fit.hpp>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "input/data_set.hpp"
#include "output/csv.hpp"

namespace monge::program {

[[nodiscard]] data_set without_logarithms(data_set data);

/// Of `options`, the seed, the threads and the progress are read.
[[nodiscard]] change_options change_options_of(const data_set& data, const fit_options& options);

[[nodiscard]] unit_variable to_unit_variable(const unit_column& column);

/// On the scale of the measures.
[[nodiscard]] change_estimate<double> change_of(const data_set& data, const fit_options& options);

[[nodiscard]] map_points<double> unchanged_map_of(const data_set& data, bool correct_for_sampling,
                                                  std::uint64_t seed);

/// Curves with their bands. After the `leading` columns come differences in the data's own units.
/// If the measures are logarithms, the ratios that were tested follow.
class bands_table {
 public:
  bands_table(std::initializer_list<std::string_view> leading, bool logarithmic);

  /// A row for each place, which starts with the `keys` and that place.
  void add(std::initializer_list<std::string_view> keys, const vector<double>& places,
           const curve_bands<double>& in_own_units, const curve_bands<double>& as_measured,
           const vector<double>& p_values);

  void add(std::initializer_list<std::string_view> keys,
           const change_estimate<double>& in_own_units,
           const change_estimate<double>& as_measured) {
    add(keys, as_measured.levels, in_own_units.bands, as_measured.bands, as_measured.p_values);
  }

  [[nodiscard]] std::string finish() && { return std::move(csv_).finish(); }

 private:
  csv_writer csv_;
  bool logarithmic_;
};

[[nodiscard]] std::string change_table(const data_set& data, const fit_options& options,
                                       const change_estimate<double>& change);

}  // namespace monge::program
