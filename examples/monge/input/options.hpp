// What the user says about the input tables.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "input/text.hpp"

namespace monge::program {

enum class decimal_mark : char { point = '.', comma = ',' };

/// What the columns of a wide table stand for.
enum class wide_columns : std::uint8_t { bins, rates, levels };

/// The rows that have `value` in `column`.
struct selection {
  std::string column{};
  std::string value{};
};

/// Reads a cell that is `text` as `by`.
struct replacement {
  std::string text{};
  std::string by{};
};

/// What a saved model needs from new data.
struct model_inputs {
  std::vector<std::string> categories{};  ///< Among the covariates. The others are numbers.
  bool has_distribution = true;           ///< If so, it is read into `before`.
};

/// One member for each input option. An empty string is an option that was not given.
struct input_options {
  std::vector<std::string> files{};  ///< Files, folders, or "-" for standard input.
  std::vector<std::string> response_files{};
  std::string encoding{};
  std::optional<decimal_mark> decimal{};
  std::string date_format = "%Y-%m-%d";
  std::vector<std::string> missing{};
  std::vector<replacement> replace{};

  std::vector<std::string> unit{};  ///< Columns that together name a unit.
  /// A column, the covariate's value in it and, except in a prediction, the response's.
  std::vector<std::string> pair{};
  /// The values of further covariate distributions, in the column of `pair` or else of the first
  /// `select`.
  std::vector<std::string> predictors{};
  std::vector<selection> select{};
  std::vector<selection> skip{};
  std::string group{};
  std::string weight{};
  std::string by{};
  bool by_is_time = false;  ///< Whether `by` is the column of --time, which makes units series.
  std::vector<std::string> covariates{};
  bool has_outcome = false;  ///< Whether the last of them is the response, and the laws are not.
  std::string units_file{};
  std::string block{};
  std::string season{};
  bool keeps_order =
      false;  ///< Whether `variable::rows` is wanted also if there are several units.
  std::optional<model_inputs> prediction{};  ///< Set by a command that applies a saved model.

  std::vector<std::string> values{};  ///< Several columns are the coordinates of points.
  std::vector<std::string> bins{};    ///< The column of lower edges or labels, then of upper edges.
  std::string mass{};
  std::string rates{};
  std::string levels{};
  std::vector<std::string> response_values{};
  std::string response_mass{};
  std::string response_rates{};
  std::optional<wide_columns> wide{};
  double rates_per = 1;  ///< The person-years to which a rate refers.
  bool smooth = false;
  bool logarithmic = false;

  std::optional<std::array<double, 2>> domain{};
  std::optional<std::array<double, 2>> response_domain{};
  /// Where open bins are closed if no domain is given. Data may lie outside it. Like the domains of
  /// a data set, it is in logarithms if the measures are.
  std::optional<std::array<double, 2>> open_ends{};
  std::string label{};
  std::string response_label{};

  int threads = 0;  ///< For the command's own work. 0 asks for one per processor.
};

/// Every file and folder that is read, which no result may replace.
[[nodiscard]] inline std::vector<std::string> input_paths(const input_options& options) {
  std::vector<std::string> paths = options.files;
  paths.insert(paths.end(), options.response_files.begin(), options.response_files.end());
  if (!options.units_file.empty()) paths.push_back(options.units_file);
  return paths;
}

/// What the numbers in a row mean.
enum class table_form : std::uint8_t { samples, histogram, rates, quantiles };

[[nodiscard]] table_form form_of(const input_options& options);

[[nodiscard]] inline bool has_bins(table_form form) {
  return form == table_form::histogram || form == table_form::rates;
}

/// The options that are in effect. Refuses those that contradict each other or that describe no
/// distribution.
[[nodiscard]] input_options checked(input_options options);

enum class side_role : std::uint8_t { covariate, response, predictor };

/// One of the distributions that each unit has. A wide table names no columns.
struct side {
  side_role role;
  table_form form;
  /// The column of values, or of the lower edges or labels of bins; for points, one a coordinate.
  std::vector<std::string> positions;
  std::string upper;
  std::string mass;  ///< That of masses, rates or levels.
  std::optional<std::array<double, 2>> domain;
  std::string name{};  ///< What tells it from the others, such as "1983", unless `positions` do.
  std::vector<std::string> columns{};  ///< `positions` as the table spells them.

  [[nodiscard]] std::string quantity() const {
    return columns.size() > 3 ? count_of(columns.size(), "coordinate") : joined(columns, "and");
  }
  [[nodiscard]] std::string title() const { return name.empty() ? quantity() : name; }
};

/// The covariate, the response and the predictors, in that order, as far as there are any.
[[nodiscard]] std::vector<side> sides_of(const input_options& options);

enum class trait_use : std::uint8_t { by, group, weight, covariate };

/// A column that has one value for each unit.
struct trait {
  trait_use use;
  std::string column;
  bool is_text;
  bool is_listed = false;  ///< Whether it comes from the --units file.

  [[nodiscard]] const char* noun() const {
    return std::array{"category of --by", "group", "weight", "covariate"}.at(std::size_t(use));
  }
};

[[nodiscard]] std::vector<trait> traits_of(const input_options& options);

/// `text`, or what --replace puts in its place.
[[nodiscard]] inline std::string_view replaced(std::string_view text,
                                               const input_options& options) {
  for (const replacement& each : options.replace) {
    if (text == each.text) return each.by;
  }
  return text;
}

/// Whether a row holds a point in several dimensions.
[[nodiscard]] inline bool has_points(const input_options& options) {
  return options.values.size() > 1;
}

/// Whether the options say where the responses are.
[[nodiscard]] bool has_responses(const input_options& options);

}  // namespace monge::program
