// What a command found. Its report opens with this, and the console repeats it.
#pragma once

#include <string>
#include <vector>

#include "errors.hpp"
#include "output/console.hpp"
#include "output/folder.hpp"
#include "report/page.hpp"
#include "report/verdict.hpp"

namespace monge::program {

/// Empty sentences and tables are passed over.
struct passage {
  std::vector<std::string> sentences{};
  page_table table{};
};

struct run_digest {
  std::string work{};  ///< What was done, which is the console's first line.
  std::vector<passage> passages{};
  std::vector<verdict> verdicts{};
};

/// Sets the first sentence and the verdicts apart, and lists the other sentences and then `more`.
/// There must be a sentence and a verdict. The tables are left to the report's sections.
void open_report(page& report, const run_digest& digest, const std::vector<std::string>& more = {});

/// The end of every command: puts the results in place, and then prints the digest. Warnings are
/// printed even if the console is quiet.
[[nodiscard]] exit_status finish_run(output_folder& out, const run_digest& digest, bool converged,
                                     console& messages);

}  // namespace monge::program
