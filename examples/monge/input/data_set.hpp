// The distributions that the commands work on, and the function that reads them.
#pragma once

#include <monge/measure/empirical.hpp>
#include <monge/measure/piecewise.hpp>

#include <cstddef>
#include <iostream>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "input/options.hpp"

namespace monge::program {

/// One distribution for each unit: samples, or else histograms and quantile tables.
using distributions =
    std::variant<std::vector<empirical_measure<double>>, std::vector<piecewise_measure<double>>>;

/// The covariates or the responses.
struct variable {
  std::string name;  ///< For an axis: --label, or else such as "age (1983)".
  distributions measures;
  std::optional<interval<double>> domain;  ///< As given by the user; it holds all the data.
};

/// Units are in the natural order of their names, whatever the order of rows and files.
struct data_set {
  std::vector<std::string> units;  ///< Valid UTF-8 without control characters, not yet escaped.
  variable before;
  variable after;               ///< Of the same alternative as `before`; empty without responses.
  std::vector<index_t> groups;  ///< For each unit, a number from 0; empty without --group.
  std::vector<double> weights;  ///< For each unit; empty without --weight.
  bool smooth = false;          ///< Whether the bins were smoothed.
  /// Whether the measures and domains are natural logarithms of the data (--log).
  bool logarithmic = false;
  /// The levels at which every law of both sides is known. Beyond them some are censored, by an
  /// open bin that holds real mass or by a top code. Without responses, laws are taken as they were
  /// closed.
  interval<double> known_levels{0, 1};
  bool same_units = true;  ///< False only where the two sides are known to have different units.
  std::size_t rows = 0;    ///< The rows that were used.
  std::size_t missing_values = 0;  ///< The sample values that were skipped.
  std::vector<std::string> notes;  ///< Sentences on what was skipped or assumed. Show them.
};

/// Reads pairs if the options say where the responses are, and else single laws into `before`.
/// Throws std::invalid_argument that names the file, line and column of bad input.
[[nodiscard]] data_set read_data_set(const input_options& options,
                                     std::istream& standard_input = std::cin);

/// Returns `function(before, after)` for the two vectors of measures.
template <class Function>
decltype(auto) visit_pairs(const data_set& data, Function&& function) {
  return std::visit(
      [&]<class Measures>(const Measures& before) -> decltype(auto) {
        return function(before, std::get<Measures>(data.after.measures));
      },
      data.before.measures);
}

}  // namespace monge::program
