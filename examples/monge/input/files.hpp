// The files that the command line names.
#pragma once

#include <string>
#include <vector>

namespace monge::program {

struct input_file {
  std::string path;  ///< "-" is standard input.
  std::string name;  ///< For messages.
  std::string unit;  ///< The shortest of "SWE", "SWE.Mx_1x1" and the path that tells all apart.
};

/// A folder stands for the .csv, .tsv and .txt files in it, which may end in .gz. Refuses a file
/// that is too large or given twice.
[[nodiscard]] std::vector<input_file> list_files(const std::vector<std::string>& arguments);

}  // namespace monge::program
