// model.json: all that `monge predict` needs. docs/prediction.md describes the format.
#pragma once

#include <monge/prediction/fitted_model.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace monge::program {

inline constexpr int model_file_version = 1;
inline constexpr std::uintmax_t model_file_bytes = 100'000'000;  ///< Larger files are refused.

struct saved_model {
  fitted_model<double> fitted;
  std::string covariate{};  ///< Names for axes.
  std::string response{};
  std::size_t pairs = 0;
  std::optional<double> rhat_max{};  ///< Of a map's chains.
  std::optional<double> ess_min{};
  // How the covariates were read, so that new ones are read alike.
  std::optional<std::array<double, 2>> given_domain{};
  bool smooth = false;
};

/// Every number is written with digits enough to read back exactly.
[[nodiscard]] std::string write_model(const saved_model& model);

/// Throws std::invalid_argument that says what is wrong with the file `name`. Only a fuzzer, which
/// could not get past it, has reason to skip the checksum.
[[nodiscard]] saved_model read_model(std::string_view text, std::string_view name,
                                     bool verify_checksum = true);

[[nodiscard]] saved_model load_model(const std::string& path);

}  // namespace monge::program
