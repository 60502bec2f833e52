// From the bins as they were written to bins in order, with both ends known.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "input/entry_store.hpp"
#include "input/units.hpp"

namespace monge::program {

using bin = entry;

/// One distribution, for messages.
struct distribution_name {
  const gathered_rows* rows;
  const unit_rows* unit;
  const std::string* side;  ///< Such as "year 1983", or empty.

  /// `file, line 7: in "SWE" (year 1983),`
  [[nodiscard]] std::string at(std::size_t line) const;
};

/// Orders and closes the bins of one distribution after another, and remembers what it assumed.
class bin_arranger {
 public:
  /// With `has_upper_column` a bin ends where it says. Otherwise it ends where the next begins,
  /// unless its label, plus `overhang`, leaves a gap.
  bin_arranger(bool has_upper_column, double overhang)
      : has_upper_column_(has_upper_column), overhang_(overhang) {}

  /// Refuses bins that are repeated or overlap.
  [[nodiscard]] std::vector<bin> arrange(std::vector<bin> bins, const distribution_name& name,
                                         const std::optional<std::array<double, 2>>& domain);

  void add_notes(std::vector<std::string>& notes) const;

 private:
  /// Where open bins were closed, and by what rule.
  struct closures {
    std::set<std::array<double, 2>> bins{};
    std::set<std::string> rules{};

    void add(const bin& closed, const char* rule);
    [[nodiscard]] std::string note(std::string_view which) const;
  };

  void end_bin(bin& current, const bin& next, const distribution_name& name);
  void close_first(std::vector<bin>& bins, const distribution_name& name,
                   const std::optional<std::array<double, 2>>& domain);
  void close_last(std::vector<bin>& bins, const distribution_name& name,
                  const std::optional<std::array<double, 2>>& domain);
  void compare_edges(const std::vector<bin>& bins, const distribution_name& name);

  bool has_upper_column_;
  double overhang_;
  closures first_;
  closures last_;
  std::string first_gap_;
  std::vector<double> usual_edges_;
  std::string first_unusual_;
};

}  // namespace monge::program
