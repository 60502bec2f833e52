// From the bins as they were written to bins in order, each of which ends where it should.
#pragma once

#include <string>
#include <vector>

#include "input/gather.hpp"

namespace monge::program {

/// Orders the bins of one distribution after another, and remembers what it assumed.
class bin_arranger {
 public:
  bin_arranger(gathered_rows& rows, const input_options& options)
      : rows_(rows),
        has_uppers_(options.bins.size() > 1),
        style_(has_uppers_ ? label_style() : label_style(rows.labels)) {}

  /// Puts the bins in order, without totals. Each but the last gets its upper end, and the first
  /// may be open. Refuses bins that are repeated or overlap.
  void arrange(series& law, bool are_rates);

  void add_notes(std::vector<std::string>& notes) const;

 private:
  [[nodiscard]] std::string at(const bin& each) const { return rows_.place(each.line, *law_); }
  void read_by_context(std::vector<bin>& bins) const;
  void drop_subtotals(std::vector<bin>& bins, bool are_rates);
  void drop_totals(std::vector<bin>& bins, bool are_rates);
  void end_bin(bin& current, const bin& next);
  void compare_edges(const std::vector<bin>& bins);

  gathered_rows& rows_;
  bool has_uppers_;
  label_style style_;
  const series* law_ = nullptr;
  std::string first_gap_;
  std::vector<double> usual_edges_;
  std::string first_unusual_;
};

}  // namespace monge::program
