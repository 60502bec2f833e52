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

/// A sample in the order of its rows.
struct ordered_rows {
  std::vector<double> values;
  std::vector<index_t> blocks;   ///< In the order of time; empty without --block.
  std::vector<index_t> seasons;  ///< Indices into `data_set::seasons`; empty without --season.
};

/// A sample of points, one a row, in an order that does not depend on that of the table.
struct point_rows {
  matrix<double> points;
  vector<double> masses;  ///< All positive, and 1 without --mass.
};

/// The covariates or the responses.
struct variable {
  std::string name;  ///< For an axis: --label, or else such as "age (1983)".
  distributions measures;
  std::optional<interval<double>> domain;  ///< As given by the user; it holds all the data.
  /// For each law, the number of observations that its masses count, or 0 where they are not
  /// counts. Empty for samples without masses and for quantile tables.
  std::vector<index_t> counts{};
  /// For each unit, if there is only one or `keeps_order` is set, and the laws are draws.
  std::vector<ordered_rows> rows{};
  /// With several --values, their columns, and each unit's points in place of its measure.
  std::vector<std::string> coordinates{};
  std::vector<point_rows> clouds{};
};

/// A number or a category for each pair.
struct unit_column {
  std::string name;
  std::vector<double> values;           ///< For a category, indices into `categories`.
  std::vector<std::string> categories;  ///< In natural order; empty for a number.
};

/// A cell of the column of --time.
struct unit_time {
  std::string text;
  std::string place;  ///< Its file, line and column.
};

/// Units are in the natural order of their names, whatever the order of rows and files. With --by,
/// a unit is listed once for each of its categories.
struct data_set {
  std::vector<std::string> units;  ///< Valid UTF-8 without control characters, not yet escaped.
  variable before;                 ///< Empty where the covariates are only numbers and categories.
  variable after;  ///< Of the same alternative as `before`; empty without responses.
  std::vector<variable> predictors;  ///< One for each --predictor, of that alternative too.
  std::optional<unit_column> by;     ///< Always a category.
  std::vector<unit_time> times;      ///< With --time, in place of `by`.
  std::vector<unit_column> covariates;
  std::vector<std::string> seasons;  ///< The labels of --season,
  bool seasons_are_ordered = false;  ///< and whether their order is that of time.
  /// A number from 0 that the pairs of one --group share or, with --by, the pairs of one unit.
  /// Empty without either option.
  std::vector<index_t> groups;
  std::vector<double> weights;  ///< For each unit; empty without --weight.
  bool smooth = false;          ///< Whether the bins were smoothed.
  /// Whether the measures and domains are natural logarithms of the data (--log).
  bool logarithmic = false;
  /// The levels at which every law of both sides is known. Beyond them some are censored, by an
  /// open bin that holds real mass or by a top code. Without responses, laws are taken as they were
  /// closed.
  interval<double> known_levels{0, 1};
  /// Where the bins start and end, empty ones included, if that is the same for all the laws.
  std::optional<interval<double>> bin_range;
  /// Whether every law is a life table that starts at age 0, so that its mean is life expectancy.
  bool life_tables_from_birth = false;
  bool same_units = true;  ///< False for an outcome, and for labels that differ in their units.
  std::size_t rows = 0;    ///< The rows that were used.
  std::size_t missing_values = 0;  ///< The sample values or points that were skipped.
  std::vector<std::string> notes;  ///< Sentences on what was skipped or assumed. Show them.
};

/// Reads pairs if the options say where the responses are, and else single laws: into `after` if
/// there are covariates to fit them on, and into `before` if not. Throws std::invalid_argument that
/// names the file, line and column of bad input.
[[nodiscard]] data_set read_data_set(const input_options& given,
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
