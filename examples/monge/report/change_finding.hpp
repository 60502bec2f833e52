// What the estimate of the change says, in words, as a table and as a figure.
#pragma once

#include <monge/inference/change.hpp>

#include <string>
#include <vector>

#include "report/page.hpp"
#include "report/wording.hpp"

namespace monge::program {

/// A change is stated only where its p-value, which allows for all the others, is at most 5%.
class change_finding {
 public:
  /// Both must outlive this. A change in logarithms is told as a percentage.
  change_finding(const study& about, const change_estimate<double>& change)
      : about_(&about), change_(&change) {}

  [[nodiscard]] std::string headline() const;

  /// What else changed, and what the comparison rests on.
  [[nodiscard]] std::vector<std::string> details() const;

  [[nodiscard]] page_table table() const;

  void add_section(page& report) const;

 private:
  [[nodiscard]] bool testable() const;
  [[nodiscard]] std::string mean_sentence() const;
  [[nodiscard]] std::string spread_sentence() const;
  [[nodiscard]] std::string levels_sentence() const;
  void add_figure(page& report) const;

  const study* about_;
  const change_estimate<double>* change_;
};

}  // namespace monge::program
