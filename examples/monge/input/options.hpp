// What the user says about the input tables.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace monge::program {

enum class decimal_mark : char { point = '.', comma = ',' };

/// What the columns of a wide table stand for.
enum class wide_columns : std::uint8_t { bins, rates, levels };

/// Keeps the rows that have `value` in `column`.
struct selection {
  std::string column{};
  std::string value{};
};

/// One member for each input option. An empty string is an option that was not given.
struct input_options {
  std::vector<std::string> files{};  ///< Files, folders, or "-" for standard input.
  std::string encoding{};
  std::optional<decimal_mark> decimal{};

  std::vector<std::string> unit{};  ///< Columns that together name a unit.
  std::vector<std::string> pair{};  ///< A column, the covariate's value in it, the response's.
  std::vector<selection> select{};
  std::string group{};
  std::string weight{};

  std::string values{};
  std::vector<std::string> bins{};  ///< The column of lower edges or labels, then of upper edges.
  std::string mass{};
  std::string rates{};
  std::string levels{};
  std::optional<wide_columns> wide{};
  bool smooth = false;

  std::optional<std::array<double, 2>> domain{};
  std::optional<std::array<double, 2>> response_domain{};
  /// Where open bins are closed if no domain is given. Data may lie outside it.
  std::optional<std::array<double, 2>> open_ends{};
  std::string label{};
  std::string response_label{};

  int threads = 0;                    ///< 0 asks for one per processor.
  std::size_t block_bytes = 500'000;  ///< The text that a thread parses at a time.
};

/// Every file and folder that is read, which no result may replace.
[[nodiscard]] inline std::vector<std::string> input_paths(const input_options& options) {
  return options.files;
}

/// What the numbers in a row mean.
enum class table_form : std::uint8_t { samples, histogram, rates, quantiles };

/// Refuses options that contradict each other or that describe no distribution.
void check_options(const input_options& options);

[[nodiscard]] table_form form_of(const input_options& options);

/// The domain given for the covariates (side 0) or the responses (side 1).
[[nodiscard]] std::optional<std::array<double, 2>> domain_of(const input_options& options,
                                                             std::size_t side);

}  // namespace monge::program
