// What the report of a fit opens with, which the console repeats.
#pragma once

#include <string>
#include <vector>

#include "output/console.hpp"
#include "report/page.hpp"
#include "report/verdict.hpp"

namespace monge::program {

/// Empty sentences and tables are passed over.
struct fit_digest {
  std::vector<std::string> change{};
  page_table change_table{};
  std::vector<std::string> map{};
  page_table map_table{};
  std::vector<verdict> verdicts{};
};

/// A warning is printed even if the console is quiet.
void print(const verdict& judgement, console& messages);

void print(const fit_digest& digest, console& messages);

}  // namespace monge::program
