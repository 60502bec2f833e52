// A number or a category that describes each unit of a study.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>
#include <monge/inference/units.hpp>

#include <cmath>
#include <string>
#include <string_view>
#include <vector>

namespace monge {

/// A number for each unit, such as `{"age", {61, 47}}`, or else a category for each unit, such as
/// `{"arm", {0, 1}, {"control", "drug"}}`. The name appears in error messages.
struct unit_variable {
  std::string name{};
  std::vector<double> values{};           ///< One a pair. For a category, an index into the next.
  std::vector<std::string> categories{};  ///< Empty for a number.
};

/// The most categories that can be compared each with each. That makes 190 comparisons.
inline constexpr index_t max_compared_values = 20;

namespace detail {

inline void check_variable(std::string_view function, const unit_variable& variable,
                           const grouped_units& units) {
  check_size(function, variable.name, variable.values.size(), units.shares.size());
  const auto count = static_cast<double>(variable.categories.size());
  for (index_t i = 0; i < units.shares.size(); ++i) {
    const double value = variable.values[i];
    if (units.shares[i] == 0) continue;
    if (!is_finite(value)) {
      reject(function, variable.name, "[", i, "] is ", value, ", but may not be missing");
    }
    if (count > 0 && !(value >= 0 && value < count && value == std::floor(value))) {
      reject(function, variable.name, "[", i, "] is ", value, ", but must number one of its ",
             count, " categories from 0");
    }
  }
}

/// The units of each category, which must hold `fewest` independent groups.
[[nodiscard]] inline std::vector<grouped_units> units_by_category(std::string_view function,
                                                                  const unit_variable& variable,
                                                                  const grouped_units& units,
                                                                  index_t fewest) {
  if (variable.categories.size() == 1) {
    reject(function, "'", variable.name, "' is constant: it is '", variable.categories[0],
           "' for every unit");
  }
  std::vector<grouped_units> parts;
  for (std::size_t k = 0; k < variable.categories.size(); ++k) {
    parts.push_back(units.only([&](index_t i) { return variable.values[i] == double(k); }));
    const index_t groups = parts.back().groups;
    if (groups >= fewest) continue;
    reject(function, "'", variable.name, "' is '", variable.categories[k], "' for only ", groups,
           groups == 1 ? " independent unit" : " independent units", ", and it takes ", fewest,
           ": leave that category out, or merge it with another");
  }
  return parts;
}

/// The same for the arms of a study, which are to be compared.
[[nodiscard]] inline std::vector<grouped_units> units_by_arm(std::string_view function,
                                                             const unit_variable& by,
                                                             const grouped_units& units,
                                                             index_t fewest) {
  if (by.categories.empty()) reject(function, "'", by.name, "' has no categories to compare");
  if (std::ssize(by.categories) > max_compared_values) {
    reject(function, "'", by.name, "' has ", by.categories.size(), " values, past the limit of ",
           max_compared_values, " that can be compared");
  }
  check_variable(function, by, units);
  return units_by_category(function, by, units, fewest);
}

}  // namespace detail
}  // namespace monge
