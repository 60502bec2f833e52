// model.json as a file. The library writes and reads what is in it.
#pragma once

#include <monge/io/saved_model.hpp>

#include <cmath>
#include <cstdint>
#include <fstream>
#include <string>

namespace monge::program {

inline constexpr std::uintmax_t model_file_bytes = 100'000'000;  ///< Larger files are refused.

/// The text of the file.
[[nodiscard]] std::string write_model(const saved_model& model);

/// Refuses a file that is missing or too large to be a model.
[[nodiscard]] std::ifstream open_model(const std::string& path);

/// Throws std::invalid_argument that says what is wrong with the file.
[[nodiscard]] saved_model read_model(const std::string& path);

/// An interval on the model's scale, which may be logarithmic, in the data's own units.
[[nodiscard]] inline interval<double> in_own_units(const saved_model& saved,
                                                   const interval<double>& ends) {
  return saved.fitted.logarithmic ? interval<double>{std::exp(ends.lower), std::exp(ends.upper)}
                                  : ends;
}

}  // namespace monge::program
