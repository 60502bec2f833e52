// From the bins as they were written to bins in order, with both ends known.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "input/gather.hpp"
#include "input/labels.hpp"

namespace monge::program {

struct bin {
  double lower;
  double upper;  ///< NaN until it is known.
  double mass;
  std::size_t line;
};

/// Orders and closes the bins of one distribution after another, and remembers what it assumed.
class bin_arranger {
 public:
  using ends = std::optional<std::array<double, 2>>;

  bin_arranger(gathered_rows& rows, const input_options& options);

  /// The bins of one side of a unit, in order and without totals. Each but the last has its upper
  /// end, and the first may be open. Refuses bins that are repeated or overlap.
  [[nodiscard]] std::vector<bin> arrange(const unit_rows& unit, std::size_t side);

  /// Closes the open ends of the bins that were last arranged: at the ends of `domain`, or else by
  /// rule. With `from_zero`, as for ages and incomes, a first bin that can start at zero does.
  void close(std::vector<bin>& bins, const ends& domain, bool from_zero);

  void add_notes(std::vector<std::string>& notes) const;

 private:
  /// Where open bins were closed, and by what rule.
  struct closures {
    std::set<std::array<double, 2>> bins{};
    std::set<std::string> rules{};

    void add(const bin& closed, const char* rule);
    [[nodiscard]] std::string note(std::string_view which, bool logarithmic) const;
  };

  [[nodiscard]] std::string at(const bin& each) const {
    return rows_->place(each.line, *unit_, side_);
  }
  void read_by_context(std::vector<bin>& bins) const;
  void drop_subtotals(std::vector<bin>& bins, bool are_rates);
  void drop_totals(std::vector<bin>& bins, bool are_rates);
  void end_bin(bin& current, const bin& next);
  void compare_edges(const std::vector<bin>& bins);

  gathered_rows* rows_;
  const input_options* options_;
  const unit_rows* unit_ = nullptr;
  std::size_t side_ = 0;
  label_style style_;  ///< All zero where bins have a column of upper edges.
  closures first_;
  closures last_;
  std::string first_gap_;
  std::vector<double> usual_edges_;
  std::string first_unusual_;
};

}  // namespace monge::program
